//! What the `-O2` tier needs to know about a target's forms and registers.

use crate::{Assembler, Class, Encode, Location, Register, RegisterSet};

/// What an instruction does besides writing its defs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Nothing, and it has no uses, so it can be run again anywhere in place of a reload.
    Constant {
        /// Whether it is worth a register to keep it out of a loop.
        costly: bool,
    },
    /// Nothing.
    Pure,
    /// It reads memory.
    Reads,
    /// Anything else.
    Writes,
}

/// Where control goes after an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// To the next instruction. If it has a target, an exception may go there.
    Continues,
    /// To its target.
    Jumps,
    /// To its target or to the next instruction.
    Branches,
    /// To one of its targets, through a table of its own.
    Switches,
    /// To one of its targets, whose address is in a register.
    Dispatches,
    /// Out of the function.
    Returns,
    /// Nowhere.
    Traps,
}

/// What an instruction does with the processor's flags. A move keeps them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlagUse<F> {
    /// Nothing.
    Keeps,
    /// It leaves in them the comparison of its uses from a position on. Forms that compare alike have
    /// the same form here.
    Compares(F, usize),
    /// Anything else.
    Changes,
}

/// What a branch tests of the instruction that it takes in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tested {
    /// A result, which stays.
    Result,
    /// A flag that was put in a register, and no longer is.
    Flag,
}

/// A target's answers to the `-O2` tier. Positions count all of an instruction's operands.
pub trait Describe: Encode {
    /// Every register that may hold a value, in the order in which to try them.
    const ALLOCATION_ORDER: &[Register];
    /// Among those, the one that is reserved when the frame needs a pointer.
    const FRAME_POINTER: Register;

    /// The form that [`Flow::Jumps`].
    const JUMP: Self::Form;
    /// The callee-saved registers of which calls keep only a [`Class::Float`].
    const HALF_SAVED: RegisterSet = RegisterSet::EMPTY;
    /// The alignment of a hot loop.
    const LOOP_ALIGN: usize = 1;
    /// Whether [`fold_operand`](Self::fold_operand) is offered more than loads.
    const FOLDS_COMPUTATIONS: bool = false;

    /// What a form does besides writing its defs.
    fn effect(form: &Self::Form) -> Effect;

    /// Where control goes after a form.
    fn flow(form: &Self::Form) -> Flow;

    /// The allocatable registers that a form overwrites at any time.
    fn scratch(_form: &Self::Form) -> RegisterSet {
        RegisterSet::EMPTY
    }

    /// The branch that is taken when this one is not.
    fn inverse(branch: &Self::Form) -> Self::Form;

    /// Whether the tied use and the one after it may change places.
    fn commutes(_form: &Self::Form) -> bool {
        false
    }

    /// If a form picks its tied use or the one after it, the form that picks the other one.
    fn opposite_choice(_form: &Self::Form) -> Option<Self::Form> {
        None
    }

    /// Whether a form reads everything before it writes, so that its tied def may also serve its other
    /// uses of the tied value.
    fn writes_last(_form: &Self::Form) -> bool {
        false
    }

    /// The form that does the same to the same operands with a plain def, if one is no dearer. A fold
    /// into a form that has one gives another that has.
    fn untied(_form: &Self::Form) -> Option<Self::Form> {
        None
    }

    /// Whether a form only gives its use another class of the same bank.
    fn is_reclass(form: &Self::Form) -> bool;

    /// Whether the last use, of this class and not tied, may be a slot.
    fn accepts_slot(_form: &Self::Form, _class: Class, _use_count: usize) -> bool {
        false
    }

    /// The form that also does what `source` does to make the use at `position`. That use goes, and
    /// the source's uses follow the others.
    fn fold_operand(
        form: &Self::Form,
        position: usize,
        use_count: usize,
        source: &Self::Form,
    ) -> Option<Self::Form>;

    /// The form that does a load, an operation with the loaded value tied, and the store of the
    /// result to the same place. It has the operation's other uses, then the load's.
    fn fold_update(
        _load: &Self::Form,
        _operation: &Self::Form,
        _store: &Self::Form,
    ) -> Option<Self::Form> {
        None
    }

    /// The form that does what `source` does and then branches on its flags, where `branch` only tests
    /// the source's last def. It has the source's operands, less that def if it [is a flag](Tested).
    fn fold_test(_source: &Self::Form, _branch: &Self::Form) -> Option<(Self::Form, Tested)> {
        None
    }

    /// Encodes a form whose tied use is still in `source`, if that is better than a move first.
    /// It must leave the flags alone.
    fn encode_untied(
        _code: &mut Assembler,
        _form: &Self::Form,
        _operands: &[Location],
        _source: Register,
    ) -> bool {
        false
    }

    /// Encodes the exchange of two integer registers.
    fn encode_exchange(code: &mut Assembler, registers: [Location; 2]);

    /// What a form does with the processor's flags.
    fn flags(_form: &Self::Form) -> FlagUse<Self::Form> {
        FlagUse::Changes
    }

    /// Encodes a form that [compares](FlagUse::Compares) without its comparison: the flags are set.
    fn encode_on_flags(_code: &mut Assembler, _form: &Self::Form, _operands: &[Location]) {
        unreachable!("no form of this target compares")
    }

    /// Whether a form clears the upper halves of the wide registers, if [`Assembler::has_wide_vectors`].
    fn clears_upper_halves(_form: &Self::Form) -> bool {
        false
    }

    /// Encodes this many bytes that do nothing.
    fn encode_padding(_code: &mut Assembler, bytes: usize) {
        assert_eq!(bytes, 0, "a target that aligns loops can pad");
    }
}
