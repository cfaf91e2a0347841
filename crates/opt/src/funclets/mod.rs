//! Funclets: how they go through the passes, and the shape that the back end needs. Linear time.
//!
//! In that shape the blocks of each funclet follow its pad, after all of the function's own. A
//! `catchswitch` has no code, so the phis that it would have to set go through memory.

mod bundles;
mod cleanups;
mod owners;

pub(crate) use bundles::without_bundles;
pub use cleanups::cleanups_to_landing_pads;
use lindworm_analysis::Flow;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{
    Align, Block, Body, Constant, Error, Global, Inst, Module, Opcode, Operation, Result, Sort,
    Type, Value, gc,
};
use rustc_hash::FxHashSet;

const SLOT_ALIGN: Align = Align::of_power(3);

fn starts_funclet(opcode: Opcode) -> bool {
    matches!(opcode, Opcode::CatchPad | Opcode::CleanupPad)
}

pub(crate) fn has_funclets(body: &Body) -> bool {
    body.insts().any(|inst| starts_funclet(body.opcode(inst)))
}

/// Whether a personality is the one whose funclets we understand.
pub(crate) fn is_microsofts(module: &Module, personality: Option<Constant>) -> bool {
    let routine = personality.and_then(|it| it.as_global());
    routine.is_some_and(|it| module.globals[it].name() == b"__CxxFrameHandler3")
}

/// Whether an open function has funclets of that personality.
pub(crate) fn is_among_funclets(editor: &Editor) -> bool {
    let is_first = |block| starts_funclet(editor.opcode(editor.first_non_phi(block)));
    is_microsofts(editor.module, editor.personality) && editor.blocks().any(is_first)
}

/// Refuses managed code with Microsoft's personality, which would be handed tables of another kind.
pub fn check_unmanaged(module: &Module) -> Result<()> {
    let is_both = |&function: &Global| {
        gc::is_managed_function(module, function)
            && is_microsofts(module, module.function(function).personality)
    };
    match module.defined_functions().find(is_both) {
        Some(function) => Err(Error::unsupported("`__CxxFrameHandler3` beside safepoints")
            .in_function(module.globals[function].name())),
        None => Ok(()),
    }
}

/// The body in that shape, if it has funclets.
pub fn with_funclets_apart(module: &Module, function: Global, body: &Body) -> Result<Option<Body>> {
    let needs_funclet = cleanups::has_landing_pads_for_funclets(module, function, body);
    let personality = module.function(function).personality;
    let named = |error: Error| error.in_function(module.globals[function].name());
    let lands = |inst| body.opcode(inst) == Opcode::LandingPad;
    if !needs_funclet && is_microsofts(module, personality) && body.insts().any(lands) {
        return Err(named(Error::unsupported(
            "with `__CxxFrameHandler3`, a `landingpad` with clauses or beside funclets",
        )));
    }
    if personality.is_none() || !needs_funclet && !has_funclets(body) {
        return Ok(None);
    }
    let mut editor = Editor::open(module, function, body.clone());
    if needs_funclet {
        cleanups::landing_pads_to_funclet(&mut editor);
    } else {
        shield_switches(&mut editor);
    }
    let owners = owners::settle(&mut editor).map_err(named)?;
    let mut reached = Vec::from_iter(editor.blocks().filter(|it| owners.contains_key(it)));
    let is_affected = |&&block: &&Block| {
        is_switch(&editor, block) || editor.predecessors(block).any(|it| is_switch(&editor, it))
    };
    let phis = Vec::from_iter(
        reached
            .iter()
            .filter(is_affected)
            .flat_map(|&block| editor.phis(block)),
    );
    demote_phis(&mut editor, phis);
    reached.order_by_key(|block| (owners[block], owners[block] != *block));
    for pair in reached.windows(2) {
        editor.move_block_after(pair[1], pair[0]);
    }
    Ok(Some(editor.finish()))
}

fn is_switch(editor: &Editor, block: Block) -> bool {
    editor.opcode(editor.terminator(block)) == Opcode::CatchSwitch
}

/// Has some phis go through slots. None may take the result of its predecessor's `invoke`.
fn demote_phis(editor: &mut Editor, phis: Vec<Inst>) {
    let new_slot = |&phi: &Inst| Value::from(editor.add_alloca(editor.ty(phi), SLOT_ALIGN));
    let slots = Vec::from_iter(phis.iter().map(new_slot));
    for (&phi, &slot) in phis.iter().zip(&slots) {
        for (value, from) in sources(editor, phi) {
            let last = editor.terminator(from);
            editor.at(last).store(value, slot, SLOT_ALIGN);
        }
    }
    let demoted = FxHashSet::from_iter(phis.iter().copied());
    for (&phi, &slot) in phis.iter().zip(&slots) {
        let (block, ty) = (editor.block_of(phi), editor.ty(phi));
        if !is_switch(editor, block) {
            let first = editor.insertion_point(block);
            let load = editor.at(first).load(ty, slot, SLOT_ALIGN);
            editor.replace_uses(phi, load);
            continue;
        }
        for used in Vec::from_iter(editor.uses(phi).filter(|it| !demoted.contains(&it.user))) {
            load_for(editor, used, ty, slot);
        }
    }
    phis.into_iter().for_each(|phi| editor.remove(phi));
}

/// Has a use take its value from a slot.
fn load_for(editor: &mut Editor, used: Use, ty: Type, slot: Value) {
    let place = match editor.opcode(used.user) {
        Opcode::Phi => editor.terminator(editor.block_of_use(used)),
        _ => used.user,
    };
    let load = editor.at(place).load(ty, slot, SLOT_ALIGN);
    editor.set_operand(used.user, used.position, load);
}

/// Each block with code from which a phi is reached, perhaps through `catchswitch`es, and its value then.
fn sources(editor: &Editor, phi: Inst) -> Vec<(Value, Block)> {
    let mut pending = vec![(Value::from(phi), editor.block_of(phi))];
    let (mut found, mut seen) = (Vec::new(), FxHashSet::default());
    while let Some((value, to)) = pending.pop() {
        for from in editor.predecessors(to).filter(|&it| seen.insert(it)) {
            let source = (editor.value_on_edge(value, from, to), from);
            match is_switch(editor, from) {
                true => pending.push(source),
                false => found.push(source),
            }
        }
    }
    found
}

/// The phi of a `catchswitch` is loaded at each use, so no store may lie between the two, and no pad
/// may be the use. Otherwise the phis move to an empty cleanup that runs just ahead of the switch.
fn shield_switches(editor: &mut Editor) {
    let has_phis = |editor: &Editor, block| is_switch(editor, block) && editor.has_phis(block);
    if !editor.blocks().any(|it| has_phis(editor, it)) {
        return;
    }
    let mut flow = Flow::default();
    flow.update(editor);
    let needs_shield = |&block: &Block| {
        let mut phis = editor.phis(block);
        let comes_back = |phi| {
            let mut sources = sources(editor, phi).into_iter();
            sources.any(|(_, from)| flow.dominates(block, from))
        };
        has_phis(editor, block)
            && (phis.clone().take(1).any(comes_back)
                || phis.any(|phi| editor.users(phi).any(|it| editor.opcode(it).is_pad())))
    };
    for block in Vec::from_iter(editor.blocks().filter(needs_shield)) {
        let shield = editor.split_edges(&Vec::from_iter(editor.edges_into(block)), block);
        for phi in editor.phi_list(block) {
            editor.replace(phi, editor.operand(phi, 0));
        }
        let (jump, within) = (
            editor.terminator(shield),
            editor.operand(editor.terminator(block), 0),
        );
        let pad = editor
            .at(jump)
            .push(Operation::new(Opcode::CleanupPad, Type::TOKEN), &[within]);
        editor.rewrite(
            jump,
            Operation::new(Opcode::CleanupRet, Type::VOID),
            &[pad.into(), block.into()],
        );
    }
}
