//! What each form does, as far as the `-O2` tier needs to know.

use lindworm_codegen::{
    Assembler, Class, Describe, Effect, Encode, Flow, Location, Register, RegisterSet, Tested,
};

use crate::form::{Anchor, Form};
use crate::registers::{self, v, x};
use crate::{AArch64, fold};

impl Describe for AArch64 {
    /// Those that arguments want come late, and those that must be saved last.
    #[rustfmt::skip]
    const ALLOCATION_ORDER: &[Register] = &[
        x(8), x(9), x(10), x(11), x(12), x(13), x(14), x(15),
        x(7), x(6), x(5), x(4), x(3), x(2), x(1), x(0),
        x(19), x(20), x(21), x(22), x(23), x(24), x(25), x(26), x(27), x(28),
        v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7),
        v(16), v(17), v(18), v(19), v(20), v(21), v(22), v(23),
        v(24), v(25), v(26), v(27), v(28), v(29), v(30),
        v(8), v(9), v(10), v(11), v(12), v(13), v(14), v(15),
    ];
    /// It never holds a value.
    const FRAME_POINTER: Register = x(registers::FRAME_POINTER);

    const HALF_SAVED: RegisterSet = registers::HALF_SAVED;
    const JUMP: Form = Form::Jump;
    const FOLDS_COMPUTATIONS: bool = true;

    fn effect(form: &Form) -> Effect {
        match *form {
            Form::Integer(bits) => Effect::Constant {
                costly: bits as i64 != (bits as i16).into(),
            },
            Form::Literal(_) | Form::Symbol(_) => Effect::Constant { costly: true },
            Form::Address(memory) => match memory.anchor {
                // The stack pointer moves.
                Anchor::StackPointer => Effect::Writes,
                anchor => Effect::Constant {
                    costly: matches!(anchor, Anchor::Symbol(_)),
                },
            },
            Form::Load(_, memory) if memory.anchor == Anchor::Pool => {
                Effect::Constant { costly: true }
            }
            Form::Load(..) => Effect::Reads,
            Form::Pure(_)
            | Form::Binary(..)
            | Form::AddImmediate(..)
            | Form::Logical(..)
            | Form::Not(_)
            | Form::Shift(..)
            | Form::Extend(..)
            | Form::Multiply(_)
            | Form::Reclass
            | Form::Checked(..)
            | Form::Carrying(_)
            | Form::CheckedPair(..)
            | Form::Set(..)
            | Form::Choose(..)
            | Form::ChooseFloat { .. } => Effect::Pure,
            _ => Effect::Writes,
        }
    }

    fn flow(form: &Form) -> Flow {
        match form {
            Form::Jump => Flow::Jumps,
            Form::Branch(..) | Form::BranchAfter(..) | Form::BranchAfterPair(..) => Flow::Branches,
            Form::JumpThroughTable => Flow::Switches,
            Form::JumpToAddress => Flow::Dispatches,
            Form::Return | Form::Call { tail: true, .. } => Flow::Returns,
            Form::Trap => Flow::Traps,
            _ => Flow::Continues,
        }
    }

    fn inverse(branch: &Form) -> Form {
        match *branch {
            Form::Branch(comparison, flag) => Form::Branch(comparison, flag.inverse()),
            Form::BranchAfter(alu, size, flag) => Form::BranchAfter(alu, size, flag.inverse()),
            Form::BranchAfterPair(alu, flag) => Form::BranchAfterPair(alu, flag.inverse()),
            _ => unreachable!("only a branch has an inverse"),
        }
    }

    fn encode_exchange(code: &mut Assembler, [first, second]: [Location; 2]) {
        let scratch = Location::Register(x(registers::SCRATCH));
        for (to, from) in [(scratch, first), (first, second), (second, scratch)] {
            Self::encode_move(code, Class::Int, to, from);
        }
    }

    fn is_reclass(form: &Form) -> bool {
        *form == Form::Reclass
    }

    fn fold_operand(form: &Form, position: usize, use_count: usize, source: &Form) -> Option<Form> {
        fold::operand(*form, position, use_count, *source)
    }

    fn fold_test(source: &Form, branch: &Form) -> Option<(Form, Tested)> {
        Some((fold::test(*source, *branch)?, Tested::Flag))
    }
}
