//! Calling conventions. Each is a value, which is looked up for each function and for each call.
//!
//! Shared code cuts a value of any type into *pieces*, as `llc` does: integers and pointers of up
//! to 64 bits, floating-point numbers, and vectors of a register's size. The target's [`Abi`] has the
//! rules that place them, and a [`Convention`] the registers and the choices that those go by.

mod abi;
mod cursor;

use lindworm_ir::{CallingConvention, Type};

pub use abi::{Abi, VectorPassing};
pub use cursor::{Cursor, Passing, Spot, Variadic};

use crate::{Register, RegisterSet};

/// The conventions of one processor on one system. The first is C's, in which the runtime is called.
pub type Conventions = &'static [(CallingConvention, Convention)];

#[inline]
pub(crate) fn find(
    conventions: Conventions,
    name: CallingConvention,
) -> Option<&'static Convention> {
    conventions.iter().find(|it| it.0 == name).map(|it| &it.1)
}

/// What a caller and its callee agree on.
#[derive(Clone, Copy, Debug)]
pub struct Convention {
    /// The registers that take arguments.
    pub arguments: Registers,
    /// Those that take results.
    pub results: Registers,
    /// How many of those take a `float` or a `double`.
    pub float_results: u8,
    /// Whether an `x86_fp80` is returned on the x87 stack, and not through memory.
    pub returns_x87: bool,
    /// The register for `nest`.
    pub nest: Register,
    /// The register for the pointer to the result, unless that is an argument like any other.
    pub result_pointer: Option<Register>,
    /// Where a function hands that pointer back, if it does.
    pub returned_pointer: Option<Register>,
    /// The bytes that a caller leaves free below the stack arguments.
    pub shadow_bytes: u32,
    /// Whether a named scalar on the stack takes only its own size, and not a word.
    pub packs_stack: bool,
    /// Whether a value of several words starts in an even register, on AArch64.
    pub aligns_pairs: bool,
    /// Whether it is Microsoft's: the two banks count positions together, and whatever is larger
    /// than a word goes as the address of a copy.
    pub is_microsofts: bool,
    /// The form of a `va_list`, and with it the place of unnamed arguments.
    pub list: VariadicList,
    /// What a caller takes a call to destroy. It includes the registers of arguments and results.
    pub clobbered: RegisterSet,
    /// What a function may use at no cost, and so all that the `-O0` tier uses. Scratch registers are
    /// not among them: any form may overwrite those, but no move to or from a register does.
    pub working: RegisterSet,
    /// What the prologue saves if the function uses it, or if a callee's convention destroys it.
    /// Calls in C's convention keep these.
    pub saved: RegisterSet,
    /// What else a function must keep. It holds these as values from its entry to its returns.
    pub held: RegisterSet,
    /// Where the stack protector's guard lies, unless the module's flags say.
    pub stack_guard: StackGuard,
    /// Whether the vector registers among the `held` ones are kept at the width of the widest argument.
    pub holds_wide_vectors: bool,
    /// Whether the callee takes the stack arguments off the stack. A tail call may then have more.
    pub callee_pops: bool,
    /// Whether a `tail` call within the convention is a jump at every level.
    pub guarantees_tail_calls: bool,
    /// Whether the frame pointer's register is not kept, and no argument may go on the stack.
    pub is_frameless: bool,
    /// A rule that places arguments, and is asked ahead of the target's.
    pub own_rule: Option<Rule>,
}

/// Places a piece of so many bytes, or leaves it to the next rule.
pub type Rule = fn(&mut Cursor, Type, u32, Passing) -> Option<Spot>;

impl Convention {
    /// Whether a function of this convention can return to the caller of one of another.
    pub(crate) fn can_replace(&self, caller: &Self) -> bool {
        self.clobbered & caller.saved == RegisterSet::EMPTY
            && self.results == caller.results
            && self.shadow_bytes <= caller.shadow_bytes
            && !self.callee_pops
            && !caller.callee_pops
            && !self.is_frameless
    }

    /// Whether a piece goes as the address of a copy that the caller makes.
    #[inline]
    pub(crate) fn passes_by_address(&self, piece: Type, passing: Passing) -> bool {
        self.is_microsofts
            && (piece.is_vector()
                || matches!(piece, Type::X86_FP80 | Type::FP128)
                || matches!(passing, Passing::ByValue { .. }))
    }

    /// The type by which a piece of a larger value is placed. `llc` packs none into less than 32 bits.
    #[inline]
    pub(crate) fn member_as_placed(&self, piece: Type) -> Type {
        match self.packs_stack && matches!(piece.int_bits(), Some(..32)) {
            true => Type::I32,
            false => piece,
        }
    }

    /// Whether its calls need more than their arguments in the working registers.
    #[inline]
    pub(crate) fn is_unusual(&self) -> bool {
        self.callee_pops || self.own_rule.is_some()
    }
}

/// Registers of both banks, in the order in which they are taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    /// For integers and pointers.
    pub integers: &'static [Register],
    /// For floats and vectors.
    pub vectors: &'static [Register],
}

/// What a `va_list` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VariadicList {
    /// The target's record of how far the saved registers and the stack have been read. Unnamed
    /// arguments go where named ones would.
    Record {
        /// Its size.
        bytes: u32,
        /// Every register in which a variadic function may get something.
        registers: RegisterSet,
        /// Those of them that a `noimplicitfloat` function does not save.
        implicit_floats: RegisterSet,
    },
    /// A pointer to the next argument. Unnamed ones all go on the stack.
    Pointer,
    /// The same pointer. Unnamed arguments go where named ones would, and floats also in the integer
    /// register of their position. The callee stores those registers in the shadow space.
    Shadowed,
}

/// Where the C library keeps the stack protector's guard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackGuard {
    /// At this offset from the thread pointer.
    ThreadOffset(i32),
    /// In `__stack_chk_guard`.
    Global,
}
