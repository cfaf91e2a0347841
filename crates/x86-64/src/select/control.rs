//! Branches, selects, calls and returns.

use lindworm_codegen::{
    Callee, Class, CodeLabel, Condition, MachineCall, Operand, Register, SelectControl, Term,
    Virtual,
};
use lindworm_ir::{Intrinsic, Type};
use smallvec::SmallVec;

use super::condition::compare;
use super::{Selector, intrinsic, variadic, vendor};
use crate::X86;
use crate::form::Form;
use crate::registers::{CALL_CLOBBERS, SCRATCH};

fn has_wide(selector: &Selector, operands: &[Operand]) -> bool {
    selector.optimizes
        && operands
            .iter()
            .any(|operand| selector.class(operand.virtual_register()) == Class::WideVector)
}

impl SelectControl for X86 {
    fn test(selector: &mut Selector, condition: Condition) -> Virtual {
        let (comparison, outcome, uses) = compare(selector, condition);
        selector.compute(Class::Int, Form::Set(comparison, outcome), &uses)
    }

    fn choose(
        selector: &mut Selector,
        condition: Condition,
        [then, otherwise]: [Virtual; 2],
    ) -> Virtual {
        let (comparison, outcome, mut uses) = compare(selector, condition);
        uses.insert_from_slice(0, &[otherwise.read(), then.read()]);
        let result = selector.update(Form::Choose(comparison, outcome), &uses);
        selector.note_zero_from(
            result,
            selector.zero_from(then).max(selector.zero_from(otherwise)),
        );
        result
    }

    fn branch(selector: &mut Selector, condition: Condition, to: CodeLabel) {
        let (comparison, outcome, mut uses) = compare(selector, condition);
        uses.push(to.target());
        selector.emit(Form::Branch(comparison, outcome), &[], &uses);
    }

    #[inline]
    fn jump(selector: &mut Selector, to: CodeLabel) {
        selector.emit(Form::Jump, &[], &[to.target()]);
    }

    fn jump_through_table(selector: &mut Selector, index: Virtual, table: &[CodeLabel]) {
        selector.update(Form::JumpThroughTable, &index.with_targets(table));
    }

    fn jump_to_address(selector: &mut Selector, address: Virtual, labels: &[CodeLabel]) {
        selector.emit(Form::JumpToAddress, &[], &address.with_targets(labels));
    }

    fn call(selector: &mut Selector, call: MachineCall) {
        let mut uses = SmallVec::<[Operand; 8]>::from_slice(call.arguments);
        let callee = match call.callee {
            Callee::Direct(referent) => Some(referent),
            Callee::Indirect(address) => {
                uses.push(address.read().at(SCRATCH));
                None
            }
        };
        uses.extend(call.unwind.map(CodeLabel::target));
        let form = Form::Call {
            callee,
            vectors: call.cursor.variadic.then_some(call.cursor.vectors),
            tail: call.tail,
            safepoint: call.safepoint,
            tracking: call.tracking,
            is_wide: has_wide(selector, call.arguments),
        };
        selector.emit_clobbering(form, call.results, &uses, CALL_CLOBBERS);
    }

    fn leave(selector: &mut Selector, results: &[Operand]) {
        let is_wide = has_wide(selector, results);
        selector.emit(Form::Return { is_wide }, &[], results);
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
        vendor::select(selector, name, arguments, ty)
    }
}
