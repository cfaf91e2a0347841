//! A compiled module as sections and symbols, with nothing left of the IR.

use lindworm_ir::ComdatSelection;
use lindworm_ir::Module;
use lindworm_target::Target;

use crate::{Directives, Frame, Interface, Listing, RelocationKind, UnwindStep};

macro_rules! id {
    ($(#[$documentation:meta])* $name:ident) => {
        $(#[$documentation])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// Its position in the list.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

id! {
    /// One of [`Code::sections`].
    SectionId
}
id! {
    /// One of [`Code::symbols`].
    SymbolId
}
id! {
    /// One of [`Code::groups`].
    GroupId
}

impl Symbol {
    /// Whether it only marks a place inside something else.
    pub fn is_marker(&self) -> bool {
        self.binding == Binding::Private && self.kind == SymbolKind::Unknown
    }
}

/// A string in [`Code::names`]. The default is the empty one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Name {
    start: u32,
    length: u32,
}

impl Name {
    /// Where it starts in [`Code::names`].
    pub fn offset(self) -> u32 {
        self.start
    }
}

/// What a section holds, which decides how it is mapped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SectionKind {
    /// Instructions.
    Text,
    /// Constants that hold no address.
    ReadOnly,
    /// Constants that the loader relocates.
    Relocated,
    /// Variables.
    Data,
    /// Variables that start as zeros, and take no room in a file.
    Zeros,
    /// The first values of thread-locals.
    ThreadData,
    /// Thread-locals that start as zeros.
    ThreadZeros,
    /// Pointers to functions that run at start-up, lowest priority first.
    Constructors(u32),
    /// Pointers to functions that run at exit, in the opposite order.
    Destructors(u32),
    /// Notes for the loader and other tools.
    Note,
    /// Unwind records, without a terminator: an assembler's, and those of [`Code::encode_frames`].
    Unwind,
    /// DWARF, which is never loaded.
    Debug,
    /// Anything else that is never loaded. Code for the JIT has none.
    Unloaded(Unloaded),
}

/// What a section that is not loaded is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unloaded {
    /// Data for tools that read the linked file.
    Data,
    /// The same, as notes.
    Note,
    /// The same, as strings that a linker may merge.
    Strings,
    /// The names of libraries that a linker is to add.
    Libraries,
    /// Data that a linker leaves out of its output.
    Excluded,
}

impl SectionKind {
    /// The priority of constructors and destructors that have none of their own.
    pub const DEFAULT_PRIORITY: u32 = 65535;

    /// Whether each thread has its own copy.
    pub fn is_thread_local(self) -> bool {
        matches!(self, Self::ThreadData | Self::ThreadZeros)
    }

    /// Whether a file records only its size.
    pub fn is_zeros(self) -> bool {
        matches!(self, Self::Zeros | Self::ThreadZeros)
    }
}

/// A field of a section that depends on an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where the field is, from the start of the section.
    pub offset: u32,
    /// What goes in the field.
    pub kind: RelocationKind,
    /// Whose address it is.
    pub symbol: SymbolId,
    /// What is added to the address.
    pub addend: i64,
    /// How many bytes after the field's start a distance counts from: on x86, the instruction's end.
    pub origin: u8,
}

impl Relocation {
    /// What to add if a distance is counted from the field's start.
    pub fn addend_from_field(&self) -> i64 {
        self.addend.wrapping_sub(self.origin.into())
    }
}

/// Why a section exists. An object format names it by this and by its kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It takes whatever has no reason to be elsewhere.
    Shared,
    /// It holds the one global, or the one priority, that [`Section::name`] gives.
    Single,
    /// The module asks for it by its [`Section::name`].
    Stated,
    /// A piece of inline assembly.
    Fragment,
    /// The tables that personality routines read.
    ExceptionTables,
    /// A table of stack maps.
    StackMaps,
    /// The protections that the code is ready for.
    Properties,
    /// The libraries that a linker is to add.
    Libraries,
    /// The front end's command line.
    CommandLine,
    /// One of DWARF's, by the name that follows `debug_` in the standard.
    Dwarf(&'static str),
    /// Windows' list of the functions that have unwind codes.
    FunctionTable,
    /// Those codes, with the tables for personality routines.
    UnwindCodes,
    /// Line tables for Microsoft's debuggers.
    CodeView,
}

/// Bytes that stay together.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Section {
    /// Why it exists.
    pub role: Role,
    /// The name that goes with its role, if one does. Other sections may have the same.
    pub name: Name,
    /// What it holds.
    pub kind: SectionKind,
    /// A power of two.
    pub alignment: u64,
    /// The group that it is kept or discarded with.
    pub group: Option<GroupId>,
    /// Whether a linker must keep it even when nothing refers to it.
    pub retained: bool,
    /// A symbol whose section it is kept or discarded with.
    pub follows: Option<SymbolId>,
    /// Its size in memory. Whatever lies past `bytes` is zero.
    pub size: u64,
    /// Its first bytes.
    pub bytes: Vec<u8>,
    /// The fields in `bytes` that depend on addresses.
    pub relocations: Vec<Relocation>,
}

impl Section {
    /// The name that the module gave it, if it gave one.
    pub fn stated_name(&self) -> Option<Name> {
        (self.role == Role::Stated).then_some(self.name)
    }

    /// Pads the section, and returns the offset of whatever comes next.
    pub(crate) fn align(&mut self, alignment: u64) -> u64 {
        self.alignment = self.alignment.max(alignment);
        self.size = self.size.next_multiple_of(alignment);
        self.size
    }

    /// Appends bytes after any pending zeros, and returns their offset.
    #[inline]
    pub fn append(&mut self, bytes: &[u8]) -> u32 {
        let offset = self.size;
        if self.bytes.len() as u64 != offset {
            self.bytes.resize(offset as usize, 0);
        }
        self.bytes.extend_from_slice(bytes);
        self.size = self.bytes.len() as u64;
        offset as u32
    }

    /// Appends a pointer to a symbol, and returns its offset.
    pub fn append_pointer(&mut self, symbol: SymbolId) -> u32 {
        self.align(8);
        let offset = self.append(&[0; 8]);
        self.relocations.push(Relocation {
            offset,
            kind: RelocationKind::Absolute64,
            symbol,
            addend: 0,
            origin: 0,
        });
        offset
    }

    /// Appends 32 bits that hold the distance from themselves to `offset` bytes into a symbol.
    pub(crate) fn append_distance(&mut self, symbol: SymbolId, offset: u32) {
        self.append_field(RelocationKind::Relative32, symbol, offset);
    }

    /// Appends 32 bits that refer to `offset` bytes into a symbol.
    #[inline]
    pub fn append_field(&mut self, kind: RelocationKind, symbol: SymbolId, offset: u32) {
        let field = self.append(&[0; 4]);
        self.relocations.push(Relocation {
            offset: field,
            kind,
            symbol,
            addend: offset.into(),
            origin: 0,
        });
    }
}

/// Who can refer to a symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// Only this module, and no tool needs the name.
    Private,
    /// Only this module.
    Local,
    /// Every module.
    Global,
    /// Every module. A definition gives way to another, and a missing one has the address zero.
    Weak,
}

impl Binding {
    /// Whether other modules never see it.
    pub fn is_local(self) -> bool {
        matches!(self, Self::Private | Self::Local)
    }
}

/// How a symbol looks from outside its shared library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolVisibility {
    /// Exported, and replaceable by another library's.
    Default,
    /// Not exported.
    Hidden,
    /// Exported, but never replaced.
    Protected,
}

/// What a symbol names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SymbolKind {
    /// A label, or something that another module defines.
    Unknown,
    /// A function.
    Function,
    /// A variable or constant.
    Data,
    /// A thread-local variable.
    ThreadLocal,
    /// A resolver, which the loader calls for the address of the real function.
    IndirectFunction,
}

/// Where a symbol is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In another module.
    Undefined,
    /// In a section.
    Section {
        /// The section.
        section: SectionId,
        /// The distance from its start.
        offset: u64,
    },
    /// In zeros that the linker provides, shared by all who ask for the name.
    Common {
        /// A power of two.
        alignment: u64,
    },
}

/// An address that relocations or other modules refer to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// Its name, which a private symbol may lack.
    pub name: Name,
    /// Who can refer to it.
    pub binding: Binding,
    /// How it looks from outside a shared library.
    pub visibility: SymbolVisibility,
    /// What it names.
    pub kind: SymbolKind,
    /// Where it is.
    pub place: Place,
    /// How many bytes it covers.
    pub size: u64,
}

/// Sections that a linker keeps or discards together.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Group {
    /// Its name.
    pub name: Name,
    /// A symbol of the same name that this module defines, if there is one.
    pub symbol: Option<SymbolId>,
    /// Which groups of this name a linker keeps.
    pub selection: ComdatSelection,
}

/// A compiled module, for an object file or the JIT.
///
/// A [`CodeBuilder`](crate::CodeBuilder) makes one, or the reader of an object that was written
/// from one. So its ids and tables are well formed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    pub(crate) target: Target,
    pub(crate) source_file: Name,
    pub(crate) sections: Vec<Section>,
    pub(crate) symbols: Vec<Symbol>,
    pub(crate) groups: Vec<Group>,
    pub(crate) stack_maps: Option<SectionId>,
    pub(crate) warnings: Vec<String>,
    pub(crate) runs_stack: bool,
    pub(crate) frames: Vec<Frame>,
    pub(crate) steps: Vec<(u32, UnwindStep)>,
    pub(crate) listing: Option<Box<Listing>>,
    pub(crate) directives: Directives,
    /// Indexed by symbol, as far as it goes.
    interfaces: Vec<Option<Interface>>,
    names: Vec<u8>,
}

impl Code {
    /// Code with nothing in it.
    pub fn new(target: Target) -> Code {
        let mut names = Vec::with_capacity(128);
        names.push(0);
        Code {
            target,
            source_file: Name::default(),
            sections: Vec::new(),
            symbols: Vec::new(),
            groups: Vec::new(),
            stack_maps: None,
            warnings: Vec::new(),
            runs_stack: false,
            frames: Vec::new(),
            steps: Vec::new(),
            listing: None,
            directives: Directives::default(),
            interfaces: Vec::new(),
            names,
        }
    }

    /// Gives the tables about the size that a module needs. Growing them would leave as much again in
    /// holes, all of which the system has had to clear.
    pub(crate) fn make_room(&mut self, module: &Module) {
        /// A prologue and an epilogue.
        const USUAL_STEPS: usize = 6;
        const SPARE: usize = 8;
        let (mut name_bytes, mut functions) = (module.source_filename.len(), 0);
        for (_, data) in module.globals.iter() {
            name_bytes += data.name().len() + 1;
            functions += usize::from(data.as_function().is_some() && !data.is_declaration());
        }
        self.names.reserve(name_bytes + 16 * SPARE);
        self.symbols
            .reserve(module.globals.id_count() + functions + functions / 4 + SPARE);
        self.sections.reserve(module.comdats.len() + 2 * SPARE);
        self.groups.reserve(module.comdats.len());
        self.frames.reserve(functions);
        self.steps
            .reserve(USUAL_STEPS * (functions + functions / 8));
    }

    /// What it runs on.
    pub fn target(&self) -> Target {
        self.target
    }

    /// The file that the module came from; it may be empty.
    pub fn source_file(&self) -> Name {
        self.source_file
    }

    /// The sections, in order of first use.
    pub fn sections(&self) -> &[Section] {
        &self.sections
    }

    /// The id of each section so far.
    pub fn section_ids(&self) -> impl Iterator<Item = SectionId> + use<> {
        (0..self.sections.len() as u32).map(SectionId)
    }

    /// The id of each symbol so far.
    pub fn symbol_ids(&self) -> impl Iterator<Item = SymbolId> + use<> {
        (0..self.symbols.len() as u32).map(SymbolId)
    }

    /// What the linkers of Windows and macOS are told besides.
    pub fn directives(&self) -> &Directives {
        &self.directives
    }

    /// The symbols, in order of first use.
    pub fn symbols(&self) -> &[Symbol] {
        &self.symbols
    }

    /// What the IR says of the symbol at an index. Only code for the JIT records it.
    pub fn interface(&self, symbol: usize) -> Option<&Interface> {
        self.interfaces.get(symbol)?.as_ref()
    }

    /// Notes what the IR says of a symbol.
    pub fn set_interface(&mut self, symbol: SymbolId, interface: Interface) {
        self.interfaces.resize(self.symbols.len(), None);
        self.interfaces[symbol.index()] = Some(interface);
    }

    /// The comdat groups, each of which has a section.
    pub fn groups(&self) -> &[Group] {
        &self.groups
    }

    /// The first group of which a linker is to keep neither any one copy nor all.
    pub fn choosy_group(&self) -> Option<&Group> {
        use ComdatSelection::{Any, NoDeduplicate};
        self.groups
            .iter()
            .find(|it| !matches!(it.selection, Any | NoDeduplicate))
    }

    /// The stack maps of the functions that no linker discards: in the JIT, all of them.
    pub fn stack_maps(&self) -> Option<SectionId> {
        self.stack_maps
    }

    /// What the functions' attributes ask to have reported, in their order.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// Whether it runs code on the stack, as trampolines are.
    pub fn runs_stack(&self) -> bool {
        self.runs_stack
    }

    /// Every name, each followed by a zero byte, starting with the empty one.
    pub fn names(&self) -> &[u8] {
        &self.names
    }

    /// The bytes of a name.
    pub fn name(&self, name: Name) -> &[u8] {
        &self.names[name.start as usize..][..name.length as usize]
    }

    /// Adds the name that is made of some pieces.
    pub fn add_name(&mut self, pieces: &[&[u8]]) -> Name {
        let start = self.names.len();
        for piece in pieces {
            self.names.extend_from_slice(piece);
        }
        let length = self.names.len() - start;
        self.names.push(0);
        Name {
            start: start as u32,
            length: length as u32,
        }
    }

    /// Adds an empty section.
    pub fn add_section(&mut self, role: Role, name: Name, kind: SectionKind) -> SectionId {
        self.sections.push(Section {
            role,
            name,
            kind,
            alignment: 1,
            group: None,
            retained: false,
            follows: None,
            size: 0,
            bytes: Vec::new(),
            relocations: Vec::new(),
        });
        SectionId(self.sections.len() as u32 - 1)
    }

    /// Adds a symbol that is not defined yet.
    pub fn add_symbol(&mut self, name: Name, binding: Binding) -> SymbolId {
        self.symbols.push(Symbol {
            name,
            binding,
            visibility: SymbolVisibility::Default,
            kind: SymbolKind::Unknown,
            place: Place::Undefined,
            size: 0,
        });
        SymbolId(self.symbols.len() as u32 - 1)
    }

    /// Adds a private, nameless symbol for a place in a section.
    pub fn add_marker(&mut self, section: SectionId, offset: u64) -> SymbolId {
        let symbol = self.add_symbol(Name::default(), Binding::Private);
        self.symbol_mut(symbol).place = Place::Section { section, offset };
        symbol
    }

    /// Adds a group.
    pub fn push_group(&mut self, group: Group) -> GroupId {
        self.groups.push(group);
        GroupId(self.groups.len() as u32 - 1)
    }

    /// Says which section has the [stack maps](Self::stack_maps).
    pub fn set_stack_maps(&mut self, section: Option<SectionId>) {
        self.stack_maps = section;
    }

    /// A section, to fill in.
    pub fn section_mut(&mut self, section: SectionId) -> &mut Section {
        &mut self.sections[section.index()]
    }

    /// A symbol, to fill in.
    pub fn symbol_mut(&mut self, symbol: SymbolId) -> &mut Symbol {
        &mut self.symbols[symbol.index()]
    }
}
