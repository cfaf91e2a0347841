//! Brings a function into the shape that the rewrite needs. Linear time.

use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Block, Constant, Error, Inst, Opcode, Operation, Result, Type, Value, gc};
use rustc_hash::FxHashMap;

use super::names::Names;

/// Removes the blocks that never run, after deciding the branches on literals.
pub fn remove_unreachable_blocks(editor: &mut Editor) {
    for block in Vec::from_iter(editor.blocks()) {
        let end = editor.terminator(block);
        if editor.opcode(end) == Opcode::Switch {
            remove_default_cases(editor, end);
        } else if editor.opcode(end) == Opcode::CondBr {
            let is = |truth: Constant| editor.operand(end, 0) == truth.into();
            if is(Constant::TRUE) || is(Constant::FALSE) {
                let taken = editor.block_operand(end, if is(Constant::TRUE) { 1 } else { 2 });
                editor.branch_only_to(block, taken);
            }
        }
    }
    super::flow_of(editor);
}

fn remove_default_cases(editor: &mut Editor, switch: Inst) {
    let (block, default) = (editor.block_of(switch), editor.block_operand(switch, 1));
    for position in (2..editor.operands(switch).len()).step_by(2).rev() {
        if editor.block_operand(switch, position + 1) == default {
            editor.remove_pair(switch, position);
            editor.remove_incoming(block, default);
            editor.retain_attachments(switch, |kind| kind != lindworm_ir::MetadataKind::PROF);
        }
    }
}

/// Removes what would make pointers live longer than they need, or hide their bases.
pub fn simplify(editor: &mut Editor, names: &mut Names) {
    for block in Vec::from_iter(editor.blocks()) {
        fold_lone_phis(editor, names, block);
    }
    for inst in Vec::from_iter(editor.insts()) {
        match editor.opcode(inst) {
            // Otherwise both the old and the relocated operands would be kept over a safepoint.
            Opcode::CondBr => {
                let compare = editor.made_by(editor.operand(inst, 0), Opcode::ICmp);
                if let Some(compare) = compare.filter(|&it| editor.has_one_use(it)) {
                    editor.move_to(compare, inst);
                }
            }
            Opcode::GetElementPtr | Opcode::BitCast => match_lanes(editor, names, inst),
            _ => {}
        }
    }
}

fn has_one_predecessor(editor: &Editor, block: Block) -> bool {
    let mut predecessors = editor.predecessors(block);
    let first = predecessors.next();
    first.is_some() && predecessors.all(|other| Some(other) == first)
}

fn fold_lone_phis(editor: &mut Editor, names: &mut Names, block: Block) {
    if editor.has_phis(block) && has_one_predecessor(editor, block) {
        for phi in editor.phi_list(block) {
            names.release(editor, phi);
            editor.replace(phi, editor.operand(phi, 0));
        }
    }
}

/// Makes sure that only the vector instructions turn a managed pointer into lanes, or back.
fn match_lanes(editor: &mut Editor, names: &mut Names, inst: Inst) {
    let (module, ty, source) = (editor.module, editor.ty(inst), editor.operand(inst, 0));
    let is_alike = ty.is_vector() == editor.value_type(source).is_vector();
    if is_alike || !gc::is_managed(&module.types, ty) {
        return;
    }
    let (first, nothing) = (module.int(Type::I64, 0).into(), module.poison(ty).into());
    if !ty.is_vector() {
        return editor.rewrite(
            inst,
            Operation::new(Opcode::ExtractElement, ty),
            &[source, first],
        );
    }
    let insertion = Operation::new(Opcode::InsertElement, ty);
    if editor.opcode(inst) == Opcode::BitCast {
        return editor.rewrite(inst, insertion, &[nothing, source, first]);
    }
    if let Some(constant) = source.as_constant() {
        return editor.set_operand(inst, 0, module.splat(ty, constant));
    }
    let mask = module.zero(module.types.with_scalar(ty, Type::I32));
    let lane = editor.at(inst).push(insertion, &[nothing, source, first]);
    let operands = [lane.into(), nothing, mask.into()];
    let splat = editor
        .at(inst)
        .push(Operation::new(Opcode::ShuffleVector, ty), &operands);
    names.set(editor, lane, ".splatinsert");
    names.set(editor, splat, ".splat");
    editor.set_operand(inst, 0, splat);
}

/// Gives both successors of each of these invokes no other predecessor, and no phis.
pub fn isolate_successors(editor: &mut Editor, names: &mut Names, invokes: &[Inst]) -> Result<()> {
    for &invoke in invokes {
        let position = editor.operands(invoke).len() - 2;
        let normal = editor.block_operand(invoke, position);
        if editor.only_predecessor(normal).is_none() {
            let own = editor.split_edges(
                &[Use {
                    user: invoke,
                    position,
                }],
                normal,
            );
            names.derive_block(editor, own, normal, "");
        }
        fold_lone_phis(editor, names, editor.block_operand(invoke, position));

        let unwind = editor.block_operand(invoke, position + 1);
        if editor.opcode(editor.first_non_phi(unwind)) != Opcode::LandingPad {
            return Err(Error::unsupported("a safepoint that unwinds to a funclet"));
        }
        if editor.only_predecessor(unwind).is_none() {
            let edge = Use {
                user: invoke,
                position: position + 1,
            };
            split_landing_pad(editor, names, unwind, edge)?;
        }
        fold_lone_phis(editor, names, editor.block_operand(invoke, position + 1));
    }
    Ok(())
}

/// Gives each edge into a landing pad a copy of it, starting with `first`. The block itself becomes
/// an ordinary one.
fn split_landing_pad(
    editor: &mut Editor,
    names: &mut Names,
    block: Block,
    first: Use,
) -> Result<()> {
    let pad = editor.first_non_phi(block);
    if editor.ty(pad) == Type::TOKEN && editor.is_used(pad) {
        return Err(Error::unsupported(
            "a shared landing pad whose token is used",
        ));
    }
    let mut edges = Vec::from_iter(editor.edges_into(block).filter(|&edge| edge != first));
    edges.insert(0, first);
    let clauses = editor.operands(pad).to_vec();
    let mut copies: Vec<Value> = Vec::new();
    let mut new_sources = FxHashMap::default();
    for (index, Use { user, position }) in edges.into_iter().enumerate() {
        let own = editor.add_block_before(block);
        let suffix = if index == 0 { "" } else { ".split-lp" };
        names.derive_block(editor, own, block, suffix);
        let copy = editor.insert(own, editor.operation(pad), &clauses);
        names.set(editor, copy, &format!("lpad{suffix}"));
        let location = editor.location(pad);
        editor.set_location(copy, location);
        editor.at(own).located(location).br(block);
        editor.set_operand(user, position, own);
        new_sources.insert(editor.block_of(user), own);
        copies.extend([Value::from(copy), own.into()]);
    }
    for phi in editor.phi_list(block) {
        for position in (1..editor.operands(phi).len()).step_by(2) {
            editor.set_operand(
                phi,
                position,
                new_sources[&editor.block_operand(phi, position)],
            );
        }
    }
    if editor.is_used(pad) {
        let merged = editor.insert(pad, Operation::new(Opcode::Phi, editor.ty(pad)), &copies);
        names.set(editor, merged, "lpad.phi");
        editor.replace_uses(pad, merged);
    }
    names.release(editor, pad);
    editor.remove(pad);
    Ok(())
}
