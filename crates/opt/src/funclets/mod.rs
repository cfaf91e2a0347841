//! Brings a function with funclets into the shape that the back end needs. Linear time.
//!
//! The blocks of each funclet come to follow its pad, after all of the function's own. A `catchswitch`
//! has no code, so the phis that it would have to set go through memory.

mod cleanups;

pub use cleanups::cleanups_to_landing_pads;
use lindworm_analysis::Flow;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Align, Block, Body, Error, Global, Inst, Module, Opcode, Result, Type, Value};
use rustc_hash::{FxHashMap, FxHashSet};

const SLOT_ALIGN: Align = Align::of_power(3);

pub(crate) fn has_funclets(body: &Body) -> bool {
    body.insts()
        .any(|inst| matches!(body.opcode(inst), Opcode::CatchPad | Opcode::CleanupPad))
}

/// The body in that shape, if it has funclets.
pub fn with_funclets_apart(module: &Module, function: Global, body: &Body) -> Result<Option<Body>> {
    let needs_funclet = cleanups::has_landing_pads_for_funclets(module, function, body);
    if module.function(function).personality.is_none() || !needs_funclet && !has_funclets(body) {
        return Ok(None);
    }
    let mut editor = Editor::open(module, function, body.clone());
    if needs_funclet {
        cleanups::landing_pads_to_funclet(&mut editor);
    }
    let named = |error: Error| error.in_function(module.globals[function].name());
    let owners = find_owners(&editor).map_err(named)?;
    let (mut reached, unreached): (Vec<_>, Vec<_>) =
        editor.blocks().partition(|it| owners.contains_key(it));
    editor.remove_blocks(&unreached);
    let is_affected = |&&block: &&Block| {
        is_switch(&editor, block) || editor.predecessors(block).any(|it| is_switch(&editor, it))
    };
    let phis = Vec::from_iter(
        reached
            .iter()
            .filter(is_affected)
            .flat_map(|&block| editor.phis(block)),
    );
    check_switch_phis(&mut editor, &phis).map_err(named)?;
    demote_phis(&mut editor, phis);
    reached.sort_by_key(|block| (owners[block], owners[block] != *block));
    for pair in reached.windows(2) {
        editor.move_block_after(pair[1], pair[0]);
    }
    Ok(Some(editor.finish()))
}

fn is_switch(editor: &Editor, block: Block) -> bool {
    editor.opcode(editor.terminator(block)) == Opcode::CatchSwitch
}

/// For each block that can be reached, the entry or the block of the pad that it runs under.
fn find_owners(editor: &Editor) -> Result<FxHashMap<Block, Block>> {
    let (mut owners, mut seen) = (FxHashMap::default(), FxHashSet::default());
    let mut pending = vec![(Block::ENTRY, Block::ENTRY)];
    while let Some((block, inherited)) = pending.pop() {
        let owner = if editor.is_pad(block) {
            block
        } else {
            inherited
        };
        let last = editor.terminator(block);
        if *owners.entry(block).or_insert(owner) != owner {
            // Front ends share a dead end among funclets. It only traps, wherever it lies.
            let calls = |inst| editor.opcode(inst).is_call() && editor.intrinsic(inst).is_none();
            if editor.opcode(last) != Opcode::Unreachable || editor.block_insts(block).any(calls) {
                return Err(Error::unsupported(
                    "a block that belongs to several funclets",
                ));
            }
        }
        if !seen.insert(block) {
            continue;
        }
        let onward = match editor.opcode(last) {
            Opcode::CatchRet => {
                let parent = |inst: Inst| editor.operand(inst, 0).as_inst();
                let around = parent(last).and_then(parent).and_then(parent);
                around.map_or(Block::ENTRY, |pad| editor.block_of(pad))
            }
            _ => owner,
        };
        pending.extend(editor.successors(block).map(|next| (next, onward)));
    }
    Ok(owners)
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
/// may be the use.
fn check_switch_phis(editor: &mut Editor, phis: &[Inst]) -> Result<()> {
    let mut flow = Flow::default();
    flow.update(editor);
    for &phi in phis {
        let block = editor.block_of(phi);
        let returns = |&(_, from): &(Value, Block)| flow.dominates(block, from);
        let construct = match () {
            () if !is_switch(editor, block) => continue,
            () if sources(editor, phi).iter().any(returns) => "dominates an `invoke` of its own",
            () if editor.uses(phi).any(|it| editor.opcode(it.user).is_pad()) => {
                "is a pad's argument"
            }
            () => continue,
        };
        return Err(Error::unsupported(format!(
            "a phi at a `catchswitch` that {construct}"
        )));
    }
    Ok(())
}
