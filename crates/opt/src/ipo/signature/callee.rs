//! Gives a body its new parameters and result.

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Align, Block, Body, Inst, Opcode, Type, Value};

use super::{Change, Passing, Piece, accesses};
use crate::support::{dead_code, ssa};

pub(super) fn rewrite_body(editor: &mut Editor, flow: &mut Flow, change: &Change) -> Body {
    let plan = &change.plan;
    if plan.changes_result() {
        rewrite_returns(editor, flow, change);
    }
    dead_code::remove_unneeded(editor);
    let mut parameters = Vec::new();
    for (argument, passing) in editor.arguments().zip(&plan.parameters) {
        match passing {
            Passing::Kept => parameters.push(argument),
            Passing::Dropped => {}
            Passing::Loaded(pieces) => parameters.extend(receive(editor, argument, pieces)),
        }
    }
    editor.finish_part(&parameters, &editor.blocks().collect::<Vec<_>>())
}

/// Replaces the loads through a parameter by a stand-in for each new one.
fn receive(editor: &mut Editor, pointer: Inst, pieces: &[Piece]) -> Vec<Inst> {
    let mut stand_ins = Vec::new();
    for piece in pieces {
        let (start, poison) = (
            editor.first_non_phi(Block::ENTRY),
            editor.module.poison(piece.ty),
        );
        let stand_in = editor.at(start).freeze(poison.into());
        let stand_in = stand_in.as_inst().expect("an instruction");
        editor.name_after(stand_in, pointer, &format!(".{}.val", piece.offset));
        stand_ins.push(stand_in);
    }
    for load in accesses(editor, pointer, Opcode::Load).expect("it was planned") {
        let index = pieces.iter().position(|it| it.offset == load.piece.offset);
        editor.replace_uses(load.inst, stand_ins[index.expect("it was planned")]);
        dead_code::remove_with_operands(editor, load.inst);
    }
    stand_ins
}

/// Leads each output's stores to a stack slot, returns what the slots hold, and promotes them.
fn rewrite_returns(editor: &mut Editor, flow: &mut Flow, change: &Change) {
    let (module, plan) = (editor.module, &change.plan);
    let mut slots = Vec::new();
    for &(parameter, piece) in &plan.outputs {
        let slot = editor.add_alloca(piece.ty, piece.align);
        editor.name_after(slot, Inst::from_index(parameter), "");
        let stores = accesses(editor, Inst::from_index(parameter), Opcode::Store);
        for store in stores.expect("it was planned") {
            if store.piece.offset == piece.offset {
                editor.set_operand(store.inst, 1, slot);
            }
        }
        slots.push(slot);
    }
    let result = module.types.signature(change.function_type).result;
    let ends: Vec<Inst> = editor.blocks().map(|it| editor.terminator(it)).collect();
    for ret in ends {
        if editor.opcode(ret) != Opcode::Ret {
            continue;
        }
        if result == Type::VOID {
            editor.set_operands(ret, &[]);
            continue;
        }
        let mut fields: Vec<Value> = editor.operands(ret).to_vec();
        fields.retain(|_| plan.keeps_result);
        let mut cursor = editor.at(ret);
        for (&slot, (_, piece)) in slots.iter().zip(&plan.outputs) {
            fields.push(cursor.load(piece.ty, slot.into(), Align::ONE).into());
        }
        let mut whole = module.poison(result).into();
        for (index, field) in (0..).zip(fields) {
            whole = cursor.insert_value(whole, field, index);
        }
        editor.set_operands(ret, &[whole]);
    }
    if !slots.is_empty() {
        flow.update(editor);
        ssa::promote(editor, flow, &slots);
    }
}
