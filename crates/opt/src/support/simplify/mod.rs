//! The rules that make nothing: the answer is a constant, or a value that the operands lead to.

pub mod comparison;
mod float;
pub mod integer;
mod other;

use lindworm_analysis::address::own_parameter;
use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::fold::{fold, fold_intrinsic, load_constant};
use lindworm_ir::{Constant, ConstantKind, MetadataKind, Opcode, Operation, Value};
use smallvec::SmallVec;

use crate::support::pattern::Op;

/// What an operation other than a phi comes to on these operands, if that needs no instruction.
#[inline]
pub fn simplify(editor: &Editor, operation: Operation, operands: &[Value]) -> Option<Value> {
    use Opcode::*;
    if operands.iter().all(|it| it.as_constant().is_some())
        && let Some(constant) = evaluate(editor, operation, operands)
    {
        return Some(constant.into());
    }
    let op = || Op::new(editor, operation, operands);
    match operation.opcode {
        opcode if opcode.is_int_binary() => {
            let swapped = [operands[1], operands[0]];
            let is_backwards = opcode.is_commutative() && operands[0].as_constant().is_some();
            integer::binary(
                editor,
                &Op::new(
                    editor,
                    operation,
                    if is_backwards { &swapped } else { operands },
                ),
            )
        }
        ICmp => comparison::compare(editor, &op()),
        Select => comparison::select(editor, &op()),
        Trunc | ZExt | SExt => integer::resize(editor, &op()),
        BitCast | PtrToInt | IntToPtr => other::reinterpret(editor, operation, operands[0]),
        Freeze => is_never_poison(editor, operands[0]).then_some(operands[0]),
        FAdd | FSub | FMul | FDiv | FNeg => float::arithmetic(editor, &op()),
        FCmp => float::comparison(editor, operation, [operands[0], operands[1]]),
        GetElementPtr => other::element_address(editor, operation, operands),
        ExtractValue => other::extract_value(editor, operands),
        ExtractElement => other::extract_element(editor, operands[0], operands[1]),
        _ => None,
    }
}

fn evaluate(editor: &Editor, operation: Operation, operands: &[Value]) -> Option<Constant> {
    let constants = || {
        operands
            .iter()
            .filter_map(|it| it.as_constant())
            .collect::<SmallVec<[_; 4]>>()
    };
    let module = editor.module;
    match operation.opcode {
        Opcode::Load if operation.access().is_plain() => {
            load_constant(module, constants()[0], operation.ty)
        }
        Opcode::Call => fold_intrinsic(
            module,
            module.intrinsic(operands[0])?,
            operation.ty,
            &constants()[1..],
        ),
        Opcode::Alloca | Opcode::Store => None,
        _ => fold(module, operation, &constants()),
    }
}

/// Whether a value is certainly neither poison nor `undef`, in any part.
pub fn is_never_poison(editor: &Editor, value: Value) -> bool {
    is_defined(editor, value, 3)
}

fn is_defined(editor: &Editor, value: Value, depth: u32) -> bool {
    use Opcode::*;
    let module = editor.module;
    let Some(inst) = value.as_inst() else {
        return match value.as_constant().map(|it| module.constant(it)) {
            Some(ConstantKind::Splat(lane)) => is_defined(editor, lane.into(), depth),
            Some(ConstantKind::Int(_) | ConstantKind::Float(_)) => true,
            Some(ConstantKind::Zero | ConstantKind::Global(_)) => true,
            _ => false,
        };
    };
    let passes_on = || {
        let mut operands = editor.operands(inst).iter();
        depth > 0
            && editor.flags(inst).is_empty()
            && operands.all(|&it| is_defined(editor, it, depth - 1))
    };
    match editor.opcode(inst) {
        Freeze | Alloca => true,
        Argument => module
            .attributes
            .has(own_parameter(editor, inst), AttributeKind::NoUndef),
        Load => editor.attachment(inst, MetadataKind::NOUNDEF).is_some(),
        Call | Invoke => CallFacts::of(module, editor, inst).result_has(AttributeKind::NoUndef),
        Add | Sub | Mul | And | Or | Xor | Trunc | ZExt | SExt | ICmp | Select | BitCast => {
            passes_on()
        }
        Shl | LShr | AShr => {
            let amount = module.as_unsigned(editor.operand(inst, 1));
            amount
                .zip(editor.ty(inst).int_bits())
                .is_some_and(|(by, bits)| by < bits.into())
                && passes_on()
        }
        Phi => {
            let mut entries = editor.incoming(inst);
            depth > 0
                && entries.len() <= 4
                && editor.flags(inst).is_empty()
                && entries.all(|it| is_defined(editor, it.0, depth - 1))
        }
        _ => false,
    }
}
