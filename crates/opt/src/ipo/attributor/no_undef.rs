//! `noundef`

use lindworm_ir::attributes::AttributeKind::{self, NoUndef};
use lindworm_ir::attributes::AttributeKinds;
use lindworm_ir::edit::Editor;
use lindworm_ir::{AttributeSet, ConstantKind, Global, Inst, MetadataKind, Opcode, Value};

use super::solver::{Kind, Lattice, Position, Solver};
use super::values::{Property, stated};

/// The attributes that make a value poison if it does not have them.
const POISONING: AttributeKinds = AttributeKinds::of(&[
    AttributeKind::NonNull,
    AttributeKind::Align,
    AttributeKind::Range,
    AttributeKind::NoFpClass,
]);

/// Not 0 if a value may be undef or poison.
pub static UNDEFINED: Property = Property {
    evident: |editor, value| {
        if is_defined(editor, value) {
            0
        } else {
            u64::MAX
        }
    },
    kind: Kind {
        lattice: Lattice::Hazards,
        known: |program, function, position| UNDEFINED.known(program, function, position),
        update,
    },
};

fn is_defined(editor: &Editor, value: Value) -> bool {
    use ConstantKind::*;
    let module = editor.module;
    let Some(inst) = value.as_inst() else {
        let kind = value.as_constant().map(|it| module.constant(it));
        let is_plain = matches!(
            kind,
            Some(Int(_) | WideInt(_) | Float(_) | Zero | Global(_))
        );
        return is_plain && editor.value_type(value).is_scalar();
    };
    matches!(editor.opcode(inst), Opcode::Alloca | Opcode::Freeze)
        || editor.attachment(inst, MetadataKind::NOUNDEF).is_some()
        || stated(editor, value)
            .iter()
            .any(|&set| module.attributes.has(set, NoUndef))
}

fn update(solver: &mut Solver, function: Global, position: Position) -> u64 {
    use Opcode::*;
    let (program, editor) = (solver.program, &solver.program[function].editor);
    if may_be_poisoned(solver, function, position) {
        return u64::MAX;
    }
    match position {
        Position::Value(inst) if program.exact_callee(editor, inst).is_none() => {
            match editor.opcode(inst) {
                Argument | Phi => UNDEFINED.inherited(solver, function, position),
                Add | Sub | Mul | And | Or | Xor | ICmp | Select | Trunc | ZExt | SExt => {
                    let operands = editor.operands(inst).iter();
                    solver.meet_over(operands, |solver, &it| UNDEFINED.of(solver, function, it))
                }
                _ => u64::MAX,
            }
        }
        _ => UNDEFINED.inherited(solver, function, position),
    }
}

/// Whether a flag, an attribute or metadata can make poison of a value on its way to a position.
fn may_be_poisoned(solver: &Solver, function: Global, position: Position) -> bool {
    let (program, member) = (solver.program, &solver.program[function]);
    let (editor, attributes) = (&member.editor, &program.module.attributes);
    let poisons = |set: AttributeSet| attributes.kinds(set).intersects(POISONING);
    let Position::Value(inst) = position else {
        return poisons(attributes.result(program.module.function(function).attributes));
    };
    let is_poisoned_by_caller = |argument: Inst| {
        member.sites.iter().any(|site| {
            let list = program[site.caller].editor.call(site.call).attributes;
            poisons(attributes.parameter(list, argument.index()))
        })
    };
    !editor.flags(inst).is_empty()
        || editor.attachment(inst, MetadataKind::RANGE).is_some()
        || stated(editor, inst.into()).into_iter().any(poisons)
        || editor.opcode(inst) == Opcode::Argument && is_poisoned_by_caller(inst)
}
