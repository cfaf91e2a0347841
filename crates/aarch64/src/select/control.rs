//! Branches, selects, calls and returns.

use lindworm_codegen::{
    Address, Callee, Class, CodeLabel, Condition, MachineCall, Operand, Register, SelectControl,
    Term, Variadic, Virtual,
};
use lindworm_ir::{Intrinsic, Type};
use smallvec::SmallVec;

use super::condition::compare;
use super::{Emitter, intrinsic, variadic};
use crate::AArch64;
use crate::form::{Arm, Form};
use crate::registers::TAIL_CALLEE;
use crate::registers::x;

fn arm(emitter: &Emitter, term: Term) -> Arm {
    match emitter.immediate(term) {
        Some(number @ -1..=1) => Arm::Literal(number as i8),
        _ => Arm::Register,
    }
}

impl SelectControl for AArch64 {
    fn test(emitter: &mut Emitter, condition: Condition) -> Virtual {
        let (comparison, flag, uses) = compare(emitter, condition);
        emitter.compute(Class::Int, Form::Set(comparison, flag), &uses)
    }

    fn choose(emitter: &mut Emitter, condition: Condition, parts: [Virtual; 2]) -> Virtual {
        let (comparison, flag, mut uses) = compare(emitter, condition);
        uses.insert_from_slice(0, &parts.map(Virtual::read));
        let class = emitter.class(parts[0]);
        if class != Class::Int {
            let is_vector = class == Class::Vector;
            return emitter.compute(
                class,
                Form::ChooseFloat {
                    comparison,
                    flag,
                    is_vector,
                },
                &uses,
            );
        }
        let result = emitter.compute(
            class,
            Form::Choose(comparison, flag, [Arm::Register; 2]),
            &uses,
        );
        emitter.note_zero_from(
            result,
            emitter.zero_from(parts[0]).max(emitter.zero_from(parts[1])),
        );
        result
    }

    fn choose_words(
        emitter: &mut Emitter,
        mut condition: Condition,
        mut words: [Term; 2],
    ) -> Option<Virtual> {
        let mut arms = words.map(|word| arm(emitter, word));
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
                    let part = emitter.register(word);
                    registers.push(part.read());
                    emitter.zero_from(part)
                }
            });
        }
        let (comparison, flag, mut uses) = compare(emitter, condition);
        uses.insert_from_slice(0, &registers);
        let result = emitter.compute(Class::Int, Form::Choose(comparison, flag, arms), &uses);
        emitter.note_zero_from(result, zero_from);
        Some(result)
    }

    fn branch(emitter: &mut Emitter, condition: Condition, to: CodeLabel) {
        let (comparison, flag, mut uses) = compare(emitter, condition);
        uses.push(to.target());
        emitter.emit(Form::Branch(comparison, flag), &[], &uses);
    }

    #[inline]
    fn jump(emitter: &mut Emitter, to: CodeLabel) {
        emitter.emit(Form::Jump, &[], &[to.target()]);
    }

    fn jump_through_table(emitter: &mut Emitter, index: Virtual, table: &[CodeLabel]) {
        emitter.emit(Form::JumpThroughTable, &[], &index.with_targets(table));
    }

    fn jump_to_address(emitter: &mut Emitter, address: Virtual, labels: &[CodeLabel]) {
        emitter.emit(Form::JumpToAddress, &[], &address.with_targets(labels));
    }

    fn call(emitter: &mut Emitter, call: MachineCall) {
        let (mut uses, tail) = (
            SmallVec::<[Operand; 8]>::from_slice(call.arguments),
            call.tail,
        );
        if let Callee::Indirect(address) | Callee::Patchable(Some(address), _) = call.callee {
            // A convention that passes something in that register keeps none, and leaves `x19` free.
            uses.push(
                match uses
                    .iter()
                    .any(|argument| argument.fixed == Some(TAIL_CALLEE))
                {
                    true => address.read().at(x(19)),
                    false if tail => address.read().at(TAIL_CALLEE),
                    false => address.read(),
                },
            );
        }
        uses.extend(call.unwind.map(CodeLabel::target));
        let callee = match call.callee {
            Callee::Direct(referent) => Some(referent),
            _ => None,
        };
        let form = match call.callee {
            Callee::Patchable(address, bytes) => Form::Patchable {
                bytes,
                calls: address.is_some(),
                safepoint: call.safepoint,
            },
            _ if call.cursor.convention.is_frameless && !tail => Form::CallWithoutFrame(callee),
            _ => Form::Call {
                callee,
                tail,
                popped: call.popped,
                safepoint: call.safepoint,
                tracking: call.tracking,
            },
        };
        emitter.emit_clobbering(form, call.results, &uses, call.cursor.convention.clobbered);
    }

    fn leave(emitter: &mut Emitter, results: &[Operand]) {
        emitter.emit(Form::Return, &[], results);
    }

    fn plain_return_address(emitter: &mut Emitter, address: Virtual) -> Virtual {
        emitter.compute(Class::Int, Form::StripSignature, &[address.read()])
    }

    fn trap(emitter: &mut Emitter) {
        emitter.emit(Form::Trap, &[], &[]);
    }

    fn save_variadic(emitter: &mut Emitter, registers: &[(Register, Virtual)]) -> i32 {
        variadic::save(emitter, registers)
    }

    fn start_variadic(emitter: &mut Emitter, list: Address, variadic: Variadic) {
        variadic::start(emitter, list, variadic);
    }

    fn next_variadic(emitter: &mut Emitter, list: Address, ty: Type) -> Term {
        variadic::next(emitter, list, ty)
    }

    fn intrinsic(
        emitter: &mut Emitter,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        intrinsic::select(emitter, intrinsic, arguments, ty)
    }

    fn special_register(
        emitter: &mut Emitter,
        name: &str,
        new: Option<Term>,
        ty: Type,
    ) -> Option<Term> {
        super::system::access(emitter, name, new, ty)
    }

    fn own_intrinsic(
        emitter: &mut Emitter,
        name: &[u8],
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        super::vendor::select(emitter, name, arguments, ty)
    }
}
