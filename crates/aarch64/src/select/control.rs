//! Branches, selects, calls and returns.

use lindworm_codegen::{
    Callee, Class, CodeLabel, Condition, MachineCall, Operand, Register, SelectControl, Term,
    Virtual,
};
use lindworm_ir::{Intrinsic, Type};
use smallvec::SmallVec;

use super::condition::compare;
use super::{Selector, intrinsic, variadic};
use crate::AArch64;
use crate::form::{Arm, Form};
use crate::registers::{CALLER_SAVED, TAIL_CALLEE};

fn arm(selector: &Selector, term: Term) -> Arm {
    match selector.immediate(term) {
        Some(number @ -1..=1) => Arm::Literal(number as i8),
        _ => Arm::Register,
    }
}

impl SelectControl for AArch64 {
    fn test(selector: &mut Selector, condition: Condition) -> Virtual {
        let (comparison, flag, uses) = compare(selector, condition);
        selector.compute(Class::Int, Form::Set(comparison, flag), &uses)
    }

    fn choose(selector: &mut Selector, condition: Condition, parts: [Virtual; 2]) -> Virtual {
        let (comparison, flag, mut uses) = compare(selector, condition);
        uses.insert_from_slice(0, &parts.map(Virtual::read));
        let class = selector.class(parts[0]);
        if class != Class::Int {
            let is_vector = class == Class::Vector;
            return selector.compute(
                class,
                Form::ChooseFloat {
                    comparison,
                    flag,
                    is_vector,
                },
                &uses,
            );
        }
        let result = selector.compute(
            class,
            Form::Choose(comparison, flag, [Arm::Register; 2]),
            &uses,
        );
        selector.note_zero_from(
            result,
            selector
                .zero_from(parts[0])
                .max(selector.zero_from(parts[1])),
        );
        result
    }

    fn choose_words(
        selector: &mut Selector,
        mut condition: Condition,
        mut words: [Term; 2],
    ) -> Option<Virtual> {
        let mut arms = words.map(|word| arm(selector, word));
        if arms == [Arm::Register; 2] {
            return None;
        }
        if matches!(arms[0], Arm::Literal(-1 | 1)) {
            (condition, words) = (condition.inverse(), [words[1], words[0]]);
            let then = if arms[1] == Arm::Literal(0) {
                arms[1]
            } else {
                Arm::Register
            };
            arms = [then, arms[0]];
        }
        let (mut registers, mut zero_from) = (SmallVec::<[Operand; 2]>::new(), 0);
        for (word, arm) in words.into_iter().zip(arms) {
            zero_from = zero_from.max(match arm {
                Arm::Literal(number) => 64 - i64::from(number).leading_zeros(),
                Arm::Register => {
                    let part = selector.register(word);
                    registers.push(part.read());
                    selector.zero_from(part)
                }
            });
        }
        let (comparison, flag, mut uses) = compare(selector, condition);
        uses.insert_from_slice(0, &registers);
        let result = selector.compute(Class::Int, Form::Choose(comparison, flag, arms), &uses);
        selector.note_zero_from(result, zero_from);
        Some(result)
    }

    fn branch(selector: &mut Selector, condition: Condition, to: CodeLabel) {
        let (comparison, flag, mut uses) = compare(selector, condition);
        uses.push(to.target());
        selector.emit(Form::Branch(comparison, flag), &[], &uses);
    }

    #[inline]
    fn jump(selector: &mut Selector, to: CodeLabel) {
        selector.emit(Form::Jump, &[], &[to.target()]);
    }

    fn jump_through_table(selector: &mut Selector, index: Virtual, table: &[CodeLabel]) {
        selector.emit(Form::JumpThroughTable, &[], &index.with_targets(table));
    }

    fn jump_to_address(selector: &mut Selector, address: Virtual, labels: &[CodeLabel]) {
        selector.emit(Form::JumpToAddress, &[], &address.with_targets(labels));
    }

    fn call(selector: &mut Selector, call: MachineCall) {
        let (mut uses, tail) = (
            SmallVec::<[Operand; 8]>::from_slice(call.arguments),
            call.tail,
        );
        let callee = match call.callee {
            Callee::Direct(referent) => Some(referent),
            Callee::Indirect(address) => {
                uses.push(if tail {
                    address.read().at(TAIL_CALLEE)
                } else {
                    address.read()
                });
                None
            }
        };
        uses.extend(call.unwind.map(CodeLabel::target));
        let form = Form::Call {
            callee,
            tail,
            safepoint: call.safepoint,
            tracking: call.tracking,
        };
        selector.emit_clobbering(form, call.results, &uses, CALLER_SAVED);
    }

    fn leave(selector: &mut Selector, results: &[Operand]) {
        selector.emit(Form::Return, &[], results);
    }

    fn plain_return_address(selector: &mut Selector, address: Virtual) -> Virtual {
        selector.compute(Class::Int, Form::StripSignature, &[address.read()])
    }

    fn trap(selector: &mut Selector) {
        selector.emit(Form::Trap, &[], &[]);
    }

    fn save_variadic(selector: &mut Selector, registers: &[(Register, Virtual)]) -> i32 {
        variadic::save(selector, registers)
    }

    fn next_variadic(selector: &mut Selector, list: Term, ty: Type) -> Option<Term> {
        variadic::next(selector, list, ty)
    }

    fn intrinsic(
        selector: &mut Selector,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        intrinsic::select(selector, intrinsic, arguments, ty)
    }

    fn own_intrinsic(
        selector: &mut Selector,
        name: &[u8],
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        super::vendor::select(selector, name, arguments, ty)
    }
}
