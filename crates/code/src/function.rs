//! What a back end hands over for one function: bytes, and what the tables about them need.

use lindworm_ir::{Global, Label, Metadata, Text};

/// How compiled code reaches symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolModel {
    /// For an executable at a fixed address.
    Static,
    /// For a position-independent executable or a shared library.
    Pic,
    /// For this process: whatever the module does not define may be any distance away.
    Jit,
}

/// What a relocation in a function points at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// A global of the module.
    Global(Global),
    /// A function of the C library or the compiler's runtime, which the module may also name.
    Runtime(&'static str),
    /// A symbol that an attribute or a module flag names, and that the module may also have.
    Named(Text),
    /// A block whose address is taken, in this function or another.
    Label(Label),
    /// One of [`CompiledFunction::fragments`], in a jump. It comes back to the end of the field.
    Fragment(u32),
}

/// How the address of a referent is written into code or data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RelocationKind {
    /// The address, in 64 bits.
    Absolute64,
    /// The address, which must fit in 32 bits.
    Absolute32,
    /// The distance from the field, in 64 bits.
    Relative64,
    /// The distance from the field, in 32 bits.
    Relative32,
    /// The distance to a function or to a stub for it: `R_X86_64_PLT32`.
    Call32,
    /// The distance to a table entry that holds the address, in a `mov` with a REX prefix:
    /// `R_X86_64_REX_GOTPCRELX`. In the JIT, a thread-local's entry holds the argument for
    /// [`THREAD_LOCAL_HELPER`].
    TableEntry32,
    /// The same in any instruction, which a linker leaves as it is: `R_X86_64_GOTPCREL`.
    AnyTableEntry32,
    /// A thread-local's offset from the thread pointer: `R_X86_64_TPOFF32`.
    ThreadOffset32,
    /// For a debugger, a thread-local's offset in its module's block: `R_X86_64_DTPOFF64`.
    ThreadBlockOffset64,
    /// The distance to a table entry that holds that offset: `R_X86_64_GOTTPOFF`.
    ThreadOffsetEntry32,
    /// The distance to the argument for `__tls_get_addr`: `R_X86_64_TLSGD`.
    ThreadDescriptor32,
    /// On Windows, the distance from the start of the program or library.
    ImageOffset32,
    /// On Windows, the distance from the start of the section.
    SectionOffset32,
    /// On Windows, the number of the section, in 16 bits.
    SectionNumber16,
    /// A field of an AArch64 instruction.
    AArch64(InstructionField),
}

/// What goes into an AArch64 instruction. An address takes two: one for the distance to its page of
/// 4 KiB, and one for its offset in that page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InstructionField {
    /// The distance to a function or to a stub for it, in a `bl`.
    Call,
    /// The same in a `b`.
    Jump,
    /// The page of the address.
    Page,
    /// Its offset, in an `add`.
    Offset,
    /// Its offset, in a load or store. The number is the logarithm of the size.
    AccessOffset(u8),
    /// The page of a table entry that holds the address, as for [`RelocationKind::TableEntry32`].
    EntryPage,
    /// That entry's offset.
    EntryOffset,
    /// Bits 12 to 23 of a thread-local's offset from the thread pointer.
    ThreadHigh,
    /// Its low 12 bits.
    ThreadLow,
    /// The page of a table entry that holds that offset.
    ThreadEntryPage,
    /// That entry's offset.
    ThreadEntryOffset,
    /// The page of a thread-local's descriptor.
    DescriptorPage,
    /// Its offset, in the load of its function.
    DescriptorLoad,
    /// Its offset, in an `add`.
    DescriptorOffset,
    /// Nothing: it marks the call of that function.
    DescriptorCall,
}

impl RelocationKind {
    /// Whether it points to a table entry that holds the address.
    pub fn needs_table_entry(self) -> bool {
        use InstructionField::{EntryOffset, EntryPage};
        matches!(
            self,
            Self::TableEntry32 | Self::AnyTableEntry32 | Self::AArch64(EntryPage | EntryOffset)
        )
    }

    /// Whether a stub that jumps to the address does as well.
    pub fn accepts_stub(self) -> bool {
        use InstructionField::{Call, Jump};
        matches!(self, Self::Call32 | Self::AArch64(Call | Jump))
    }
}

/// The C function that JIT code calls for a thread-local's address in the running thread.
pub const THREAD_LOCAL_HELPER: &str = "__lindworm_thread_local";

/// A field of a function's code that depends on an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fixup {
    /// Where the field is, from the start of the function.
    pub offset: u32,
    /// What goes in the field.
    pub kind: RelocationKind,
    /// Whose address it is.
    pub referent: Referent,
    /// What is added to the address.
    pub addend: i32,
    /// As [`Relocation::origin`](crate::Relocation::origin).
    pub origin: u8,
}

/// A change in how to find the caller's frame. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnwindStep {
    /// The canonical frame address is now `offset` bytes above a register.
    FrameAddress {
        /// The register.
        register: u8,
        /// The distance in bytes.
        offset: u32,
    },
    /// The canonical frame address is now `offset` bytes above the word at `slot` from a register.
    StoredFrameAddress {
        /// The register, below 32.
        register: u8,
        /// Where the word lies from it, below 64.
        slot: u8,
        /// The distance in bytes.
        offset: u16,
    },
    /// The caller's value of a register is now saved in the frame.
    Saved {
        /// The register.
        register: u8,
        /// How many bytes below the canonical frame address it lies.
        below: u32,
    },
    /// The register with this number holds the caller's value again.
    Reloaded(u8),
    /// The return address is now signed if it was not, and plain if it was.
    ToggleSignature,
    /// Remembers the rules, ahead of an epilogue.
    Remember,
    /// Brings back the remembered rules, after an epilogue.
    Restore,
}

/// A call whose exceptions go to a landing pad.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// The offset of the call instruction.
    pub start: u32,
    /// The offset just after it.
    pub end: u32,
    /// An index into [`Exceptions::pads`].
    pub pad: u32,
}

/// What a landing pad wants to see. The numbers are selectors: see [`Exceptions::types`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clause {
    /// Exceptions of one type.
    Catch(u32),
    /// Exceptions of any type but these.
    Filter(Vec<u32>),
}

/// Code that the unwinder enters.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LandingPad {
    /// Where it starts.
    pub offset: u32,
    /// Whether it also runs for exceptions that no clause wants.
    pub cleanup: bool,
    /// In the order in which they are tried.
    pub clauses: Vec<Clause>,
}

/// What a function's exception table says.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Exceptions {
    /// The invokes, by rising offset. Exceptions from any other call pass through.
    pub call_sites: Vec<CallSite>,
    /// Where they go.
    pub pads: Vec<LandingPad>,
    /// The type whose selector is `n` is at `n - 1`. `None` catches everything.
    pub types: Vec<Option<Global>>,
    /// Set in place of the calls and pads, if the function has funclets.
    pub funclets: Option<Box<crate::Funclets>>,
}

/// Where a debugger gets the word from which it finds a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Holder {
    /// It is in the register with this number in DWARF.
    Register(u8),
    /// It is in memory, so far from the frame's base.
    Slot(i32),
    /// It is the address that lies so far from the frame's base.
    FrameAddress(i32),
    /// It has these bits.
    Number(u64),
}

/// What one debug record says about a source variable, in some of the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameVariable {
    /// The `DILocalVariable`.
    pub variable: Metadata,
    /// The record's `DILocation`.
    pub location: Metadata,
    /// The record's `DIExpression`.
    pub expression: Option<Metadata>,
    /// Where the record's operand is, if that is known.
    pub holder: Option<Holder>,
    /// What must be added to that.
    pub addend: i32,
    /// The operand's width if it is an integer, above which the bits mean nothing; or else zero.
    pub bits: u8,
    /// Whether the expression gives the variable's address, as in a `#dbg_declare`.
    pub is_address: bool,
    /// Where it holds. Without it, in the whole function.
    pub extent: Option<(Moment, Moment)>,
}

/// A point in a function's code: where an instruction starts, or just after it has begun.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// The offset of the instruction.
    pub offset: u32,
    /// Whether it has begun. In an outer frame, a debugger looks inside the call.
    pub has_begun: bool,
}

impl Moment {
    /// The start of the instruction at an offset.
    pub fn at(offset: u32) -> Self {
        Self {
            offset,
            has_begun: false,
        }
    }
}

/// How a function's code relates to its source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DebugFacts {
    /// Its `DISubprogram`. Without one, the rest is ignored.
    pub subprogram: Option<Metadata>,
    /// Each `DILocation` with the offset from which it holds, in rising order.
    pub locations: Vec<(u32, Metadata)>,
    /// The first mention of each variable is in the order of the records.
    pub variables: Vec<FrameVariable>,
    /// Whether the frame's base is the stack pointer, and not the frame pointer.
    pub omits_frame_pointer: bool,
}

/// Where tools may overwrite no-operations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatchSite {
    /// The distance from the entry point.
    pub offset: i32,
    /// The section that lists it.
    pub list: Text,
}

/// One compiled function. A worker reuses the buffers from one function to the next.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct CompiledFunction {
    /// The instructions, then the constants and jump tables that they read.
    pub bytes: Vec<u8>,
    /// How many of the bytes are instructions.
    pub instruction_bytes: u32,
    /// The alignment that the bytes need.
    pub alignment: u32,
    /// What lies just before the entry point, after any prefix data.
    pub preamble: Vec<u8>,
    /// Set if it has a patchable entry.
    pub patch_site: Option<PatchSite>,
    /// Whether it signs its return address with AArch64's key B, and not A.
    pub signs_with_second_key: bool,
    /// Whether it runs code that it has put on the stack.
    pub runs_stack: bool,
    /// What its attributes ask to have reported.
    pub warnings: Vec<String>,
    /// The fields that depend on addresses.
    pub fixups: Vec<Fixup>,
    /// In the JIT, how the function calls each [`Referent::Runtime`].
    pub runtime_calls: Vec<(&'static str, crate::Prototype)>,
    /// The offset of each block whose address is taken.
    pub labels: Vec<(Label, u32)>,
    /// The assembler's input for each piece of inline assembly that holds instructions.
    pub fragments: Vec<Vec<u8>>,
    /// Each step with the offset from which it holds, in rising order.
    pub unwind: Vec<(u32, UnwindStep)>,
    /// Empty unless the function has landing pads.
    pub exceptions: Exceptions,
    /// Empty unless the function has debug information.
    pub debug: DebugFacts,
    /// Without records unless the function has statepoints.
    pub stack_map: crate::StackMap,
    /// Set if it is to be written as assembly.
    pub outline: Option<Box<crate::Outline>>,
}

/// The assembler's directive for the step.
impl std::fmt::Display for UnwindStep {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::FrameAddress { register, offset } => {
                write!(out, ".cfi_def_cfa {register}, {offset}")
            }
            Self::StoredFrameAddress {
                register,
                slot,
                offset,
            } => {
                let bytes =
                    stored_frame_address(register, slot, offset).map(|byte| byte.to_string());
                write!(out, ".cfi_escape {}", bytes.join(", "))
            }
            Self::Saved { register, below } => write!(out, ".cfi_offset {register}, -{below}"),
            Self::Reloaded(register) => write!(out, ".cfi_restore {register}"),
            Self::ToggleSignature => write!(out, ".cfi_negate_ra_state"),
            Self::Remember => write!(out, ".cfi_remember_state"),
            Self::Restore => write!(out, ".cfi_restore_state"),
        }
    }
}

/// `DW_CFA_def_cfa_expression`, with `breg`, `deref`, `const2u` and `plus`.
pub(crate) fn stored_frame_address(register: u8, slot: u8, offset: u16) -> [u8; 9] {
    let [low, high] = offset.to_le_bytes();
    [0x0f, 7, 0x70 + register, slot, 0x06, 0x0a, low, high, 0x22]
}
