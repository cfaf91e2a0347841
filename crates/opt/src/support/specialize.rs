//! What a callee's instructions come to when some of their operands are constants.

use lindworm_ir::fold::{fold, fold_intrinsic, load_constant};
use lindworm_ir::{Block, Constant, Inst, InstTable, Module, Opcode, Value};
use smallvec::SmallVec;

/// The value of an instruction with these operands in place of its own, if constants decide it.
#[inline]
pub fn evaluate(
    module: &Module,
    table: &InstTable,
    inst: Inst,
    operands: &[Value],
) -> Option<Value> {
    let operation = table.operation(inst);
    let has = |constant: Constant| {
        operands
            .contains(&constant.into())
            .then_some(constant.into())
    };
    let decided = match operation.opcode {
        Opcode::Phi | Opcode::Alloca | Opcode::Store => return None,
        Opcode::And => has(Constant::FALSE),
        Opcode::Or => has(Constant::TRUE),
        Opcode::Select if operands[0] == Constant::TRUE.into() => Some(operands[1]),
        Opcode::Select if operands[0] == Constant::FALSE.into() => Some(operands[2]),
        _ => None,
    };
    if decided.is_some() || operands.iter().any(|it| it.as_constant().is_none()) {
        return decided;
    }
    let constants: SmallVec<[Constant; 4]> =
        operands.iter().filter_map(|it| it.as_constant()).collect();
    let folded = match operation.opcode {
        Opcode::Load if table.access(inst).is_plain() => {
            load_constant(module, constants[0], operation.ty)
        }
        Opcode::Call => fold_intrinsic(
            module,
            module.intrinsic(operands[0])?,
            operation.ty,
            &constants[1..],
        ),
        _ => fold(module, operation, &constants),
    };
    folded.map(Value::from)
}

/// Where a branch or switch goes on a condition, if that is a literal.
pub fn taken_successor(
    module: &Module,
    table: &InstTable,
    terminator: Inst,
    condition: Value,
) -> Option<Block> {
    let literal = module.as_unsigned(condition)?;
    match table.opcode(terminator) {
        Opcode::CondBr => Some(table.block_operand(terminator, 2 - literal as usize)),
        Opcode::Switch => {
            let case = table.cases(terminator).find(|case| case.0 == condition);
            Some(case.map_or(table.block_operand(terminator, 1), |case| case.1))
        }
        _ => None,
    }
}
