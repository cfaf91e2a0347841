//! What each form does, as far as the `-O2` tier needs to know, and how memory folds into it.

use lindworm_codegen::{
    Assembler, Class, Describe, Effect, Encode, FlagUse, Flow, Location, Register, RegisterSet,
    Tested,
};

use crate::form::*;
use crate::form::{Arithmetic, Flag};
use crate::registers::*;
use crate::table::*;
use crate::{X86, encode};

/// The memory operand and size of a load that changes nothing but the bits above that size.
fn plain_load(form: &Form) -> Option<(Memory, u8)> {
    match *form {
        Form::Load(op, memory) if op.row().does == Does::Loads => Some((memory, op.bytes_read()?)),
        _ => None,
    }
}

/// The arithmetic instruction that a form is, and its immediate if it has one.
fn arithmetic(form: &Form) -> Option<(Alu, Size, Option<i32>)> {
    let (op, literal) = match *form {
        Form::Registers(op, _) => (op, None),
        Form::Single(op, immediate) => (op, Some(immediate.value)),
        _ => return None,
    };
    match op.row().does {
        Does::Arithmetic(alu) => Some((alu, op.size(), literal)),
        _ => None,
    }
}

/// Whether an instruction's source, of a class, may be its slot. That has no alignment to speak of.
fn reads_slot(op: Op, class: Class) -> bool {
    class == Class::Int
        || op
            .bytes_read()
            .is_some_and(|bytes| u32::from(bytes) <= class.bytes())
}

/// The comparison with one of its `count` operands read from memory.
fn fold_into_comparison(
    comparison: Comparison,
    position: usize,
    count: usize,
    (memory, bytes): (Memory, u8),
) -> Option<Comparison> {
    let (folded, size) = match (comparison, position, count) {
        (Comparison::Immediate(op, immediate), 0, 1) => (
            Comparison::MemoryImmediate(op, memory, immediate),
            op.size().bytes(),
        ),
        // A register is tested against itself to compare it with zero.
        (Comparison::Registers(op), 0, 1) => {
            let (compare, zero) = Alu::Cmp.with(op.size(), 0);
            (
                Comparison::MemoryImmediate(compare, memory, zero),
                op.size().bytes(),
            )
        }
        (Comparison::Registers(op), 1, 2) => (Comparison::Memory(op, memory), op.bytes_read()?),
        (Comparison::Registers(op), 0, 2) if op.row().does == Does::Arithmetic(Alu::Cmp) => (
            Comparison::Memory(Alu::Cmp.into_place(op.size()), memory),
            op.size().bytes(),
        ),
        _ => return None,
    };
    (size <= bytes).then_some(folded)
}

impl Describe for X86 {
    /// Those that arguments want come late, and those that must be saved last.
    #[rustfmt::skip]
    const ALLOCATION_ORDER: &[Register] = &[
        RAX, R10, SCRATCH, R9, R8, RCX, RDX, RSI, RDI, RBX, R14, R15, R12, R13, RBP,
        xmm(0), xmm(1), xmm(2), xmm(3), xmm(4), xmm(5), xmm(6), xmm(7),
        xmm(8), xmm(9), xmm(10), xmm(11), xmm(12), xmm(13), xmm(14),
    ];
    const FRAME_POINTER: Register = RBP;

    const JUMP: Form = Form::Jump;
    const LOOP_ALIGN: usize = 16;

    #[inline(always)]
    fn effect(form: &Form) -> Effect {
        match *form {
            Form::Integer(bits) => Effect::Constant {
                costly: i32::try_from(bits as i64).is_err() && u32::try_from(bits).is_err(),
            },
            Form::Zero => Effect::Constant { costly: false },
            Form::Symbol(..) => Effect::Constant { costly: true },
            Form::Load(op, Memory { anchor, scale, .. }) => match anchor {
                Anchor::Pool => Effect::Constant { costly: true },
                // The stack pointer moves.
                Anchor::StackPointer => Effect::Writes,
                _ if op.row().does != Does::Addresses => Effect::Reads,
                _ if anchor == Anchor::Operand || scale != 0 => Effect::Pure,
                _ => Effect::Constant {
                    costly: matches!(anchor, Anchor::Symbol(_)),
                },
            },
            Form::Set(comparison, _) | Form::Choose(comparison, _) => match comparison {
                Comparison::Memory(..) | Comparison::MemoryImmediate(..) => Effect::Reads,
                _ => Effect::Pure,
            },
            Form::Combine(..)
            | Form::UntiedCombine(..)
            | Form::Fused(..)
            | Form::Gather(..)
            | Form::SegmentWord(..)
            | Form::X87Load(..) => Effect::Reads,
            Form::Registers(op, _)
            | Form::Untied(op, _)
            | Form::Single(op, _)
            | Form::Three(op)
            | Form::Blend(op)
                if op.row().does == Does::Acts =>
            {
                Effect::Writes
            }
            Form::Listed { op, flag: None, .. } if op == PEXTRB => Effect::Pure,
            Form::Registers(..)
            | Form::Untied(..)
            | Form::UntiedSingle(..)
            | Form::Reversed(_)
            | Form::Reclass
            | Form::Single(..)
            | Form::ByteSwap(_)
            | Form::CountZeros { .. }
            | Form::Multiply { .. }
            | Form::Divide { .. }
            | Form::Checked(..)
            | Form::Carrying(..)
            | Form::CheckedPair(..)
            | Form::X87Binary(_)
            | Form::Three(_)
            | Form::Blend(_)
            | Form::JoinHalves
            | Form::UpperHalf => Effect::Pure,
            _ => Effect::Writes,
        }
    }

    #[inline(always)]
    fn flow(form: &Form) -> Flow {
        match form {
            Form::Jump => Flow::Jumps,
            Form::Branch(..) | Form::BranchAfter(..) => Flow::Branches,
            Form::JumpThroughTable => Flow::Switches,
            Form::JumpToAddress => Flow::Dispatches,
            Form::Return { .. } | Form::Call { tail: true, .. } => Flow::Returns,
            Form::Trap => Flow::Traps,
            _ => Flow::Continues,
        }
    }

    fn scratch(form: &Form) -> RegisterSet {
        match form {
            Form::CountZeros { .. }
            | Form::JumpThroughTable
            | Form::GrowStack
            | Form::Set(_, Outcome::OrderedEqual | Outcome::UnorderedUnequal) => {
                RegisterSet::of(&[SCRATCH])
            }
            _ => RegisterSet::EMPTY,
        }
    }

    fn inverse(branch: &Form) -> Form {
        match *branch {
            Form::Branch(comparison, outcome) => Form::Branch(comparison, outcome.inverse()),
            Form::BranchAfter(arithmetic, flag) => Form::BranchAfter(arithmetic, flag.inverse()),
            _ => unreachable!("only a branch has an inverse"),
        }
    }

    fn commutes(form: &Form) -> bool {
        match (arithmetic(form), *form) {
            (Some((alu, _, None)), _) => matches!(alu, Alu::Add | Alu::And | Alu::Or | Alu::Xor),
            (_, Form::Registers(op, Immediate::NONE)) => op.row().does == Does::Commutes,
            (_, Form::BranchAfter(Arithmetic::Registers(op), _)) => {
                Self::commutes(&Form::Registers(op, Immediate::NONE))
            }
            _ => false,
        }
    }

    fn opposite_choice(form: &Form) -> Option<Form> {
        match *form {
            Form::Choose(comparison, outcome) => Some(Form::Choose(comparison, outcome.inverse())),
            _ => None,
        }
    }

    fn writes_last(form: &Form) -> bool {
        matches!(form, Form::Registers(..) | Form::Choose(..))
    }

    fn untied(form: &Form) -> Option<Form> {
        let has_three = |op: Op| op.has(Traits::EXTENDED | Traits::MERGES);
        match *form {
            Form::Registers(op, immediate) if has_three(op) => Some(Form::Untied(op, immediate)),
            Form::Combine(op, memory) if has_three(op) => Some(Form::UntiedCombine(op, memory)),
            Form::Single(op, immediate) if op.has(Traits::EXTENDED) => {
                Some(Form::UntiedSingle(op, immediate))
            }
            _ => None,
        }
    }

    fn is_reclass(form: &Form) -> bool {
        *form == Form::Reclass
    }

    fn accepts_slot(form: &Form, class: Class, use_count: usize) -> bool {
        let compares_last = |comparison, count| match comparison {
            Comparison::Registers(op) => count == 2 && reads_slot(op, class),
            Comparison::Immediate(..) => true,
            _ => false,
        };
        match *form {
            Form::Registers(op, _) | Form::Untied(op, _) => reads_slot(op, class),
            Form::Set(comparison, _) | Form::Branch(comparison, _) => {
                compares_last(comparison, use_count)
            }
            Form::Choose(comparison, _) => compares_last(comparison, use_count - 2),
            Form::Multiply { .. }
            | Form::Divide { .. }
            | Form::Checked(..)
            | Form::CountZeros { .. } => true,
            _ => false,
        }
    }

    fn fold_operand(form: &Form, position: usize, use_count: usize, load: &Form) -> Option<Form> {
        let (memory, bytes) = plain_load(load)?;
        let fold = |comparison, others: usize| {
            fold_into_comparison(
                comparison,
                position.checked_sub(others)?,
                use_count - others,
                (memory, bytes),
            )
        };
        match *form {
            Form::Registers(op, Immediate::NONE)
                if position + 1 == use_count && op.bytes_read()? <= bytes =>
            {
                Some(if use_count == 1 {
                    Form::Load(op, memory)
                } else {
                    Form::Combine(op, memory)
                })
            }
            Form::Three(op)
                if use_count == 3
                    && position > 0
                    && op.row().does == Does::Commutes
                    && op.bytes_read()? <= bytes =>
            {
                Some(Form::Fused(op, memory))
            }
            Form::Set(comparison, outcome) => Some(Form::Set(fold(comparison, 0)?, outcome)),
            Form::Branch(comparison, outcome) => Some(Form::Branch(fold(comparison, 0)?, outcome)),
            Form::Choose(comparison, outcome) => Some(Form::Choose(fold(comparison, 2)?, outcome)),
            _ => None,
        }
    }

    fn fold_update(load: &Form, operation: &Form, store: &Form) -> Option<Form> {
        let ((memory, bytes), (alu, computed, literal)) =
            (plain_load(load)?, arithmetic(operation)?);
        let size = Size::exactly(8 * u32::from(bytes))?;
        if *store != Form::Store(MOV_INTO.sized(size), memory) || computed.bytes() < bytes {
            return None;
        }
        Some(match literal.map(|value| alu.with(size, value)) {
            Some((op, immediate)) => Form::OnMemory(op, memory, immediate),
            None => Form::Store(alu.into_place(size), memory),
        })
    }

    fn fold_test(source: &Form, branch: &Form) -> Option<(Form, Tested)> {
        let Form::Branch(comparison, Outcome::Flag(outcome @ (Flag::EQUAL | Flag::NOT_EQUAL))) =
            *branch
        else {
            return None;
        };
        let tests_bit =
            comparison == Comparison::Immediate(TEST_NUMBER.sized(Size::Byte), Immediate::byte(1));
        if tests_bit
            && let Form::Set(own @ (Comparison::Registers(_) | Comparison::Immediate(..)), holds) =
                *source
        {
            let holds = if outcome == Flag::EQUAL {
                holds.inverse()
            } else {
                holds
            };
            return Some((Form::Branch(own, holds), Tested::Flag));
        }
        let (work, flag) = match *source {
            Form::Checked(op, flag) if tests_bit => (Arithmetic::Registers(op), flag),
            Form::CheckedPair(low, high, flag) if tests_bit => (Arithmetic::Pair(low, high), flag),
            _ => {
                let (_, size, _) = arithmetic(source).filter(|(alu, ..)| {
                    matches!(alu, Alu::And | Alu::Or | Alu::Xor | Alu::Add | Alu::Sub)
                })?;
                let work = match *source {
                    Form::Single(op, immediate) => Arithmetic::Immediate(op, immediate),
                    Form::Registers(op, _) => Arithmetic::Registers(op),
                    _ => return None,
                };
                return (comparison == Comparison::Registers(TEST.sized(size)))
                    .then_some((Form::BranchAfter(work, outcome), Tested::Result));
            }
        };
        let flag = if outcome == Flag::EQUAL {
            flag.inverse()
        } else {
            flag
        };
        Some((Form::BranchAfter(work, flag), Tested::Flag))
    }

    fn encode_untied(
        code: &mut Assembler,
        form: &Form,
        operands: &[Location],
        source: Register,
    ) -> bool {
        let (size, index, offset) = match (arithmetic(form), operands) {
            (Some((Alu::Add, size, None)), &[_, _, Location::Register(other)]) => {
                (size, Some(other), 0)
            }
            (Some((Alu::Add, size, Some(value))), _) => (size, None, value),
            (Some((Alu::Sub, size, Some(value))), _) if value != i32::MIN => (size, None, -value),
            _ => return encode::encode_untied(code, form, operands, source.number()),
        };
        encode::sum(code, size, operands[0], source, index, offset);
        true
    }

    fn encode_exchange(code: &mut Assembler, [first, second]: [Location; 2]) {
        Self::encode(
            code,
            &Form::Registers(XCHG.wide(), Immediate::NONE),
            &[first, second],
        );
    }

    fn flags(form: &Form) -> FlagUse<Form> {
        let (comparison, first) = match *form {
            Form::Set(comparison, Outcome::Flag(_)) | Form::Branch(comparison, _) => {
                (comparison, 0)
            }
            Form::Choose(comparison, _) => (comparison, 2),
            Form::Load(op, _) if matches!(op.row().does, Does::Loads | Does::Addresses) => {
                return FlagUse::Keeps;
            }
            Form::Store(op, _) if op == MOV_INTO.sized(op.size()) => return FlagUse::Keeps,
            _ => return FlagUse::Changes,
        };
        match comparison {
            Comparison::Registers(_) | Comparison::Immediate(..) => {
                FlagUse::Compares(Form::Set(comparison, Outcome::Flag(Flag::EQUAL)), first)
            }
            _ => FlagUse::Changes,
        }
    }

    fn encode_on_flags(code: &mut Assembler, form: &Form, operands: &[Location]) {
        encode::on_flags(code, form, operands);
    }

    fn clears_upper_halves(form: &Form) -> bool {
        matches!(form, Form::Call { is_wide: false, .. })
    }

    fn encode_padding(code: &mut Assembler, bytes: usize) {
        encode::no_operations(code, bytes);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slot_is_never_an_operand_that_must_be_aligned() {
        let test = |op| Form::Set(Comparison::Registers(op), Outcome::Flag(Flag::EQUAL));
        let convert = |op| Form::Registers(op, Immediate::NONE);
        assert!(!X86::accepts_slot(&test(PTEST), Class::Vector, 2));
        assert!(!X86::accepts_slot(&convert(CVTTPS2DQ), Class::Vector, 1));
        assert!(X86::accepts_slot(&test(PTEST.extended()), Class::Vector, 2));
        assert!(X86::accepts_slot(&test(UCOMISD), Class::Float, 2));
    }
}
