//! Which operands have to stay what they are.

use super::Intrinsic;
use crate::attributes::AttributeKind;
use crate::{ConstantKind, Inst, InstTable, Module, Opcode, Type, Value};

/// Whether an operand may be replaced by any other value of its type, such as a phi, a select or
/// a new parameter. Every pass that merges, sinks or outlines instructions asks this.
pub fn may_become_variable(module: &Module, body: &InstTable, inst: Inst, position: usize) -> bool {
    let operands = body.operands(inst);
    let operand = operands[position];
    let ty = body.type_of(module, operand);
    if matches!(ty, Type::METADATA | Type::LABEL | Type::TOKEN) {
        return false;
    }
    if is_swift_error(body, operand) {
        return false;
    }
    match body.opcode(inst) {
        opcode if opcode.is_call() => call_operand_may_vary(module, body, inst, position),
        Opcode::ShuffleVector | Opcode::InsertValue => position < 2,
        Opcode::Switch | Opcode::ExtractValue => position == 0,
        Opcode::LandingPad => false,
        Opcode::Alloca => operand.as_constant().is_none(),
        Opcode::GetElementPtr if position >= 2 => {
            let step = |ty: Type, &index: &Value| {
                let field = module.as_unsigned(index).filter(|_| ty.is_struct());
                module.types.element(ty, field.unwrap_or(0) as u64)
            };
            let indexed = operands[2..position]
                .iter()
                .try_fold(body.source_type(inst), step);
            indexed.is_some_and(|ty| !ty.is_struct())
        }
        _ => true,
    }
}

fn is_swift_error(body: &InstTable, operand: Value) -> bool {
    let is_it = |inst| body.opcode(inst) == Opcode::Alloca && body.allocation(inst).swift_error;
    operand.as_inst().is_some_and(is_it)
}

fn call_operand_may_vary(module: &Module, body: &InstTable, inst: Inst, position: usize) -> bool {
    let (call, parts) = (body.call(inst), body.call_parts(inst));
    let callee = parts.callee.as_constant().map(|it| module.constant(it));
    let is_intrinsic = match callee {
        Some(ConstantKind::Global(global)) => module.globals[global].is_reserved(),
        Some(ConstantKind::InlineAsm(_)) => return false,
        _ => false,
    };
    let Some(argument) = position.checked_sub(1) else {
        return !is_intrinsic;
    };
    let is_constant = body.operand(inst, position).as_constant().is_some();
    if argument >= parts.arguments.len() {
        return !is_constant;
    }
    let stated = module.attributes.parameter(call.attributes, argument);
    if module.attributes.has(stated, AttributeKind::SwiftError) {
        return false;
    }
    let is_fixed = argument < module.types.signature(call.function_type).parameters.len();
    match module.intrinsic(parts.callee) {
        Some(
            Intrinsic::LifetimeStart
            | Intrinsic::LifetimeEnd
            | Intrinsic::GcRoot
            | Intrinsic::LocalEscape
            | Intrinsic::ThreadLocalAddress,
        ) => false,
        Some(intrinsic) if is_fixed => !intrinsic.is_immediate(argument),
        Some(Intrinsic::StackMap) => true,
        // The variadic part of an intrinsic, or one outside the table, may need any constant.
        _ => !(is_intrinsic && is_constant),
    }
}
