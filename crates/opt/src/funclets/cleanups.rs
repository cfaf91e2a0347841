//! Lets the passes work on a function whose funclets only clean up. Linear time.
//!
//! Ahead of the passes, its pads become landing pads, which they all understand. Ahead of the back end,
//! whatever is left of those becomes one funclet, which a slot tells where to start. In between, the
//! module is for no other reader. An exception that leaves a cleanup ends the program, so the funclet
//! needs none of the `invoke`s that inlining has brought into it.

use lindworm_ir::edit::{Copies, Editor, Use};
use lindworm_ir::{Block, Body, Global, Inst, Module, Opcode, Operation, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::bundles::remove_bundles;
use super::{SLOT_ALIGN, demote_phis, is_microsofts, load_for, owners};
use crate::editing::is_optnone;

/// What the landing pads give. Nothing but `resume` reads it.
const EXCEPTION: Type = Type::I32;

/// Converts each function that has cleanups and no handlers.
pub fn cleanups_to_landing_pads(module: &mut Module) {
    for function in Vec::from_iter(module.defined_functions()) {
        let body = module.globals[function].body().expect("bodies are loaded");
        let is_simple = |inst| match body.opcode(inst) {
            Opcode::CleanupPad => true,
            Opcode::LandingPad => false,
            _ => body.ty(inst) != Type::TOKEN,
        };
        if is_microsofts(module, module.function(function).personality)
            && !is_optnone(module, function)
            && module.function(function).collector.is_none()
            && super::has_funclets(body)
            && body.insts().all(is_simple)
        {
            let mut editor = Editor::open(module, function, body.clone());
            if owners::settle(&mut editor).is_ok() {
                convert(&mut editor);
                let body = editor.finish();
                module.set_body(function, Box::new(body));
            }
        }
    }
}

fn convert(editor: &mut Editor) {
    remove_bundles(editor);
    let exception = Value::from(editor.add_alloca(EXCEPTION, SLOT_ALIGN));
    let insts = Vec::from_iter(editor.insts());
    for &inst in &insts {
        if editor.opcode(inst) != Opcode::CleanupRet {
            continue;
        }
        let (opcode, operand) = match editor.operands(inst).get(1) {
            Some(&next) => (Opcode::Br, next),
            None => {
                let load = editor.at(inst).load(EXCEPTION, exception, SLOT_ALIGN);
                (Opcode::Resume, load.into())
            }
        };
        editor.rewrite(inst, Operation::new(opcode, Type::VOID), &[operand]);
    }
    for pad in insts {
        if editor.opcode(pad) != Opcode::CleanupPad {
            continue;
        }
        let block = editor.block_of(pad);
        editor.remove(pad);
        let edges = Vec::from_iter(
            editor
                .edges_into(block)
                .filter(|it| editor.opcode(it.user) == Opcode::Invoke),
        );
        if !edges.is_empty() {
            let landing = editor.split_edges(&edges, block);
            let jump = editor.terminator(landing);
            let landed = editor.at(jump).push(
                Operation::new(Opcode::LandingPad, EXCEPTION).with(true),
                &[],
            );
            editor.at(jump).store(landed.into(), exception, SLOT_ALIGN);
        }
    }
}

/// Whether a function is in the state between the two conversions.
pub(super) fn has_landing_pads_for_funclets(
    module: &Module,
    function: Global,
    body: &Body,
) -> bool {
    if !is_microsofts(module, module.function(function).personality) {
        return false;
    }
    let mut pads = body
        .insts()
        .filter(|&it| body.opcode(it).is_pad())
        .peekable();
    pads.peek().is_some()
        && pads.all(|it| body.opcode(it) == Opcode::LandingPad && body.operands(it).is_empty())
}

/// The blocks that some others lead to while no call throws.
fn reached(editor: &Editor, mut pending: Vec<Block>) -> Vec<Block> {
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some(block) = pending.pop() {
        if seen.insert(block) {
            found.push(block);
            pending.extend(
                editor
                    .successors(block)
                    .filter(|&next| !editor.is_pad(next)),
            );
        }
    }
    found
}

fn invokes_in(editor: &Editor, blocks: &[Block]) -> Vec<Inst> {
    let ends = blocks.iter().map(|&block| editor.terminator(block));
    ends.filter(|&end| editor.opcode(end) == Opcode::Invoke)
        .collect()
}

/// An `invoke`'s operand for its normal block. That for its pad follows.
fn normal_edge(editor: &Editor, invoke: Inst) -> Use {
    Use {
        user: invoke,
        position: editor.operands(invoke).len() - 2,
    }
}

fn pad_of(editor: &Editor, invoke: Inst) -> Block {
    editor.block_operand(invoke, normal_edge(editor, invoke).position + 1)
}

/// The result no longer has each definition dominate its uses. The `-O0` tier needs only that it has run.
pub(super) fn landing_pads_to_funclet(editor: &mut Editor) {
    // Each result gets a block in which it can be stored.
    for invoke in invokes_in(editor, &Vec::from_iter(editor.blocks())) {
        let edge = normal_edge(editor, invoke);
        if editor.is_used(invoke) {
            editor.split_edges(&[edge], editor.block_operand(invoke, edge.position));
        }
    }
    let own = reached(editor, vec![Block::ENTRY]);
    let invokes = invokes_in(editor, &own);
    let mut numbers = FxHashMap::default();
    let mut pads = Vec::from_iter(invokes.iter().map(|&it| pad_of(editor, it)));
    pads.retain(|&pad| {
        let next = numbers.len();
        *numbers.entry(pad).or_insert(next) == next
    });
    let Some(&first_pad) = pads.first() else {
        return;
    };
    let phis = pads.iter().flat_map(|&pad| editor.phis(pad)).collect();
    demote_phis(editor, phis);
    separate(editor, &own, &pads);

    let (module, inner) = (editor.module, reached(editor, pads.clone()));
    let entry = editor.add_block_before(first_pad);
    let token = editor.at(entry).push(
        Operation::new(Opcode::CleanupPad, Type::TOKEN),
        &[module.zero(Type::TOKEN).into()],
    );
    let number = |pad| Value::from(module.int(Type::I32, numbers[&pad] as i64));
    if pads.len() == 1 {
        editor.at(entry).br(first_pad);
    } else {
        let choice = Value::from(editor.add_alloca(Type::I32, SLOT_ALIGN));
        for &invoke in &invokes {
            let number = number(pad_of(editor, invoke));
            editor.at(invoke).store(number, choice, SLOT_ALIGN);
        }
        let mut operands = vec![
            editor.at(entry).load(Type::I32, choice, SLOT_ALIGN).into(),
            first_pad.into(),
        ];
        operands.extend(pads[1..].iter().flat_map(|&pad| [number(pad), pad.into()]));
        editor
            .at(entry)
            .push(Operation::new(Opcode::Switch, Type::VOID), &operands);
    }
    for invoke in invokes {
        editor.set_operand(invoke, normal_edge(editor, invoke).position + 1, entry);
    }
    for block in inner {
        let end = editor.terminator(block);
        match editor.opcode(end) {
            Opcode::Invoke => editor.invoke_to_call(end),
            Opcode::Resume => editor.rewrite(
                end,
                Operation::new(Opcode::CleanupRet, Type::VOID),
                &[token.into()],
            ),
            // Only a path that never runs leads from a cleanup to a return.
            Opcode::Ret => {
                editor.rewrite(end, Operation::new(Opcode::Unreachable, Type::VOID), &[])
            }
            _ => {}
        }
    }
    for pad in pads {
        editor.remove(editor.first_non_phi(pad));
    }
}

/// Gives the cleanups a copy of each block that the passes have made them share with the function.
fn separate(editor: &mut Editor, own: &[Block], pads: &[Block]) {
    let own = FxHashSet::from_iter(own.iter().copied());
    // Each block comes after the one that led to it, so an `invoke` is copied ahead of its store.
    let (shared, private): (Vec<_>, Vec<_>) = reached(editor, pads.to_vec())
        .into_iter()
        .partition(|it| own.contains(it));
    let Some(&last) = shared.last() else { return };
    let phis = shared
        .iter()
        .flat_map(|&block| editor.phis(block))
        .collect();
    demote_phis(editor, phis);
    for inst in Vec::from_iter(shared.iter().flat_map(|&block| editor.block_insts(block))) {
        demote_if_used_elsewhere(editor, inst);
    }
    let mut copies = Copies::default();
    editor.duplicate_blocks(&shared, last, &mut copies);
    for end in Vec::from_iter(private.iter().map(|&block| editor.terminator(block))) {
        for position in 0..editor.operands(end).len() {
            if let Some(to) = editor.operand(end, position).as_block() {
                editor.set_operand(end, position, copies.of_block(to));
            }
        }
    }
}

fn demote_if_used_elsewhere(editor: &mut Editor, value: Inst) {
    let (block, ty) = (editor.block_of(value), editor.ty(value));
    let uses = Vec::from_iter(
        editor
            .uses(value)
            .filter(|&it| editor.block_of_use(it) != block),
    );
    if uses.is_empty() {
        return;
    }
    let slot = Value::from(editor.add_alloca(ty, SLOT_ALIGN));
    for used in uses {
        load_for(editor, used, ty, slot);
    }
    let normal =
        || editor.insertion_point(editor.block_operand(value, normal_edge(editor, value).position));
    let next = editor.next(value).unwrap_or_else(normal);
    editor.at(next).store(value.into(), slot, SLOT_ALIGN);
}
