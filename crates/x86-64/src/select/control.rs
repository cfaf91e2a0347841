//! Branches, selects, calls and returns.

use lindworm_codegen::{
    Address, Callee, Class, CodeLabel, Condition, MachineCall, Operand, Register, SelectControl,
    SelectVector, Term, Variadic, Virtual,
};
use lindworm_ir::{Intrinsic, Type};
use smallvec::SmallVec;

use super::condition::compare;
use super::{Emitter, intrinsic, variadic, vendor};
use crate::X86;
use crate::form::Form;
use crate::registers::{R10, SCRATCH, first_vectors};

fn has_wide(emitter: &Emitter, operands: &[Operand]) -> bool {
    emitter.optimizes
        && operands
            .iter()
            .any(|operand| emitter.class(operand.virtual_register()) == Class::WideVector)
}

impl SelectControl for X86 {
    fn test(emitter: &mut Emitter, condition: Condition) -> Virtual {
        let (comparison, outcome, uses) = compare(emitter, condition);
        let result = emitter.temporary(Class::Int);
        // A register of its own can be cleared before the comparison.
        let def = if emitter.optimizes {
            result.early()
        } else {
            result.def()
        };
        emitter.emit(Form::Set(comparison, outcome), &[def], &uses);
        result
    }

    fn choose(
        emitter: &mut Emitter,
        condition: Condition,
        [then, otherwise]: [Virtual; 2],
    ) -> Virtual {
        let (comparison, outcome, mut uses) = compare(emitter, condition);
        uses.insert_from_slice(0, &[otherwise.read(), then.read()]);
        let result = emitter.update(Form::Choose(comparison, outcome), &uses);
        emitter.note_zero_from(
            result,
            emitter.zero_from(then).max(emitter.zero_from(otherwise)),
        );
        result
    }

    fn branch(emitter: &mut Emitter, condition: Condition, to: CodeLabel) {
        let (comparison, outcome, mut uses) = compare(emitter, condition);
        uses.push(to.target());
        emitter.emit(Form::Branch(comparison, outcome), &[], &uses);
    }

    #[inline]
    fn jump(emitter: &mut Emitter, to: CodeLabel) {
        emitter.emit(Form::Jump, &[], &[to.target()]);
    }

    fn jump_through_table(emitter: &mut Emitter, index: Virtual, table: &[CodeLabel]) {
        emitter.update(Form::JumpThroughTable, &index.with_targets(table));
    }

    fn jump_to_address(emitter: &mut Emitter, address: Virtual, labels: &[CodeLabel]) {
        emitter.emit(Form::JumpToAddress, &[], &address.with_targets(labels));
    }

    fn call(emitter: &mut Emitter, call: MachineCall) {
        let mut uses = SmallVec::<[Operand; 8]>::from_slice(call.arguments);
        if let Callee::Indirect(address) | Callee::Patchable(Some(address), _) = call.callee {
            let is_taken = uses.iter().any(|argument| argument.fixed == Some(SCRATCH));
            uses.push(address.read().at(if is_taken { R10 } else { SCRATCH }));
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
            _ if call.cursor.convention.is_frameless && !call.tail => {
                Form::CallWithoutFrame(callee)
            }
            _ => Form::Call {
                callee,
                vectors: call.cursor.variadic.then_some(call.cursor.vectors),
                tail: call.tail,
                popped: call.popped,
                safepoint: call.safepoint,
                tracking: call.tracking,
                is_wide: has_wide(emitter, call.arguments),
            },
        };
        let mut clobbered = call.cursor.convention.clobbered;
        // Microsoft's convention keeps only the lower halves of wide registers.
        if call.cursor.convention.is_microsofts
            && emitter.optimizes
            && !call.tail
            && X86::has_wide_parts(emitter.features)
        {
            clobbered |= first_vectors(15);
        }
        emitter.emit_clobbering(form, call.results, &uses, clobbered);
    }

    fn leave(emitter: &mut Emitter, results: &[Operand]) {
        let is_wide = has_wide(emitter, results);
        emitter.emit(Form::Return { is_wide }, &[], results);
    }

    fn enter_funclet(emitter: &mut Emitter) {
        emitter.emit(Form::EnterFunclet, &[], &[]);
    }

    fn leave_funclet(emitter: &mut Emitter, next: Option<CodeLabel>, is_catch: bool) {
        emitter.emit(
            Form::LeaveFunclet(is_catch),
            &[],
            next.map(CodeLabel::target).as_slice(),
        );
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

    fn own_intrinsic(
        emitter: &mut Emitter,
        name: &[u8],
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        vendor::select(emitter, name, arguments, ty)
    }
}
