//! `simplifycfg`: joins blocks, bypasses empty ones, and turns short branches into selects.
//!
//! It sweeps the blocks a few times, and each step costs about as much as the code that it moves.

mod common;
mod exceptions;
mod flatten;
mod switch;

use lindworm_analysis::Flow;
use lindworm_analysis::effects::{CallFacts, goes_on};
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Block, Inst, MetadataKind, Opcode};
use lindworm_target::Machine;
use smallvec::SmallVec;

use crate::support::dead_code::remove_with_operands;
use crate::support::frames::is_tied_to_return;
use crate::support::specialize::taken_successor;
use crate::{Context, Parameters};

const MAX_SWEEPS: usize = 6;

/// Blocks are taken last to first, and so a longer one would be moved again for each join above it.
/// It waits for a pass from the first.
const MAX_MOVED: usize = 64;

/// Which optional steps are taken, and for what.
#[derive(Clone, Copy)]
struct Options<'a> {
    hoists: bool,
    sinks: bool,
    /// Whether branches may become selects, which hides them from `jump-threading`.
    flattens: bool,
    target: &'a Machine,
}

pub fn run(editor: &mut Editor, context: &mut Context, parameters: &Parameters) {
    let Context {
        flow,
        target,
        first_unseen_call,
        ..
    } = context;
    let options = Options {
        hoists: parameters.switch("hoist-common-insts").unwrap_or(false),
        sinks: parameters.switch("sink-common-insts").unwrap_or(false),
        flattens: parameters.switch("speculate-blocks").unwrap_or(true),
        target,
    };
    flow.update(editor);
    let unseen = editor.calls_from(std::mem::replace(first_unseen_call, editor.inst_count()));
    for call in Vec::from_iter(unseen.filter(|&it| never_returns(editor, it))) {
        end_after(editor, call);
    }
    // What one sweep leaves, a later run takes. Only a new select often makes way for another.
    if !options.flattens || flow.order().len() == 1 {
        sweep(editor, flow, options, |_| true, |_, _| {});
        return flow.update(editor);
    }
    // The blocks near a change of this sweep, and of the last.
    let (mut stirred, mut is_due) = (vec![true; editor.block_count()], Vec::new());
    for _ in 0..MAX_SWEEPS {
        is_due.clone_from(&stirred);
        stirred.fill(false);
        let mut has_changed = false;
        let note = |editor: &Editor, block| {
            has_changed = true;
            stir(editor, flow, block, &mut stirred);
        };
        sweep(editor, flow, options, |it| is_due[it.index()], note);
        let block_count = editor.present_block_count();
        flow.update(editor);
        if !has_changed {
            break;
        }
        if block_count != editor.present_block_count() {
            stirred.fill(true);
        }
    }
}

/// Visits the blocks that are due from the last, and then the long ones that can be joined from the first.
fn sweep(
    editor: &mut Editor,
    flow: &Flow,
    options: Options,
    is_due: impl Fn(Block) -> bool,
    mut note_change: impl FnMut(&Editor, Block),
) {
    let mut visit = |editor: &mut Editor, block: Block, most_moved| {
        if simplify_fully(editor, flow, block, options, most_moved) {
            note_change(editor, block);
        }
    };
    for &block in flow.order().iter().rev().filter(|&&it| is_due(it)) {
        visit(editor, block, MAX_MOVED);
    }
    for &block in flow.order() {
        let next = editor
            .has_block(block)
            .then(|| editor.only_successor(block));
        if next
            .flatten()
            .is_some_and(|next| can_join(editor, block, next))
        {
            visit(editor, block, usize::MAX);
        }
    }
}

/// Marks the blocks that may have a step to take after a change to one: itself, its neighbours
/// before and after the change, and the few blocks that lead to those.
fn stir(editor: &Editor, flow: &Flow, block: Block, stirred: &mut [bool]) {
    const MAX_SIBLINGS: usize = 4;
    let before = [flow.graph.predecessors(block), flow.graph.successors(block)];
    let after = editor
        .has_block(block)
        .then(|| editor.successors(block).chain(editor.predecessors(block)));
    stirred[block.index()] = true;
    for neighbour in before
        .into_iter()
        .flatten()
        .copied()
        .chain(after.into_iter().flatten())
    {
        stirred[neighbour.index()] = true;
        for source in editor.predecessors(neighbour).take(MAX_SIBLINGS) {
            stirred[source.index()] = true;
        }
    }
}

fn never_returns(editor: &Editor, call: Inst) -> bool {
    editor.opcode(call) == Opcode::Call
        && CallFacts::of(editor.module, editor, call).has(AttributeKind::NoReturn)
        && !is_tied_to_return(editor, call)
}

/// Nothing after a call that never returns can run.
fn end_after(editor: &mut Editor, call: Inst) {
    let next = editor.next(call).filter(|_| editor.is_placed(call));
    if let Some(next) = next.filter(|&it| editor.opcode(it) != Opcode::Unreachable) {
        editor.make_unreachable(next);
    }
}

/// Takes every step at a block's terminator, and says whether there was any.
fn simplify_fully(
    editor: &mut Editor,
    flow: &Flow,
    block: Block,
    options: Options,
    most_moved: usize,
) -> bool {
    let mut changed = false;
    while editor.has_block(block)
        && (absorb_successor(editor, block, most_moved)
            || simplify_block(editor, flow, block, options))
    {
        changed = true;
    }
    changed
}

/// Takes one step other than a join, and says whether there was one.
fn simplify_block(editor: &mut Editor, flow: &Flow, block: Block, options: Options) -> bool {
    let terminator = editor.terminator(block);
    match editor.opcode(terminator) {
        Opcode::Br => {
            let next = editor.block_operand(terminator, 0);
            bypass(editor, flow, block, next) || options.sinks && common::sink(editor, next)
        }
        Opcode::CondBr => {
            let [condition, yes, no] = editor.first_operands(terminator);
            let sides = [yes, no].map(|it| it.as_block().expect("a block"));
            (condition.as_inst().is_none() || yes == no) && fold_branch(editor, terminator)
                || avoid_unreachable(editor, terminator, sides)
                || options.hoists && common::hoist(editor, terminator)
                || flatten::join_tests(editor, options.target, terminator)
                || options.flattens && flatten::flatten(editor, options.target, terminator)
        }
        Opcode::Switch => fold_branch(editor, terminator) || switch::simplify(editor, terminator),
        Opcode::Invoke => exceptions::simplify_invoke(editor, terminator),
        Opcode::Unreachable => shorten_dead_end(editor, terminator),
        _ => false,
    }
}

fn can_join(editor: &Editor, upper: Block, lower: Block) -> bool {
    lower != upper && editor.only_predecessor(lower) == Some(upper) && !editor.has_label(lower)
}

/// Joins a block with the one that only it leads to, from the top of a chain so that no code moves twice.
fn absorb_successor(editor: &mut Editor, block: Block, most_moved: usize) -> bool {
    let Some(next) = editor
        .only_successor(block)
        .filter(|&it| can_join(editor, block, it))
    else {
        return false;
    };
    let is_absorbed_later = editor.only_predecessor(block).is_some_and(|above| {
        editor.only_successor(above).is_some() && can_join(editor, above, block)
    });
    let fits = !is_absorbed_later && editor.block_insts(next).nth(most_moved).is_none();
    if fits {
        editor.merge_into_predecessor(next);
    }
    fits
}

/// Leads the edges into a block that only branches on straight to `next`.
fn bypass(editor: &mut Editor, flow: &Flow, block: Block, next: Block) -> bool {
    let terminator = editor.terminator(block);
    if editor
        .previous(terminator)
        .is_some_and(|it| editor.opcode(it) != Opcode::Phi)
        || block == next
        || block == Block::ENTRY
        || editor.has_label(block)
    {
        return false;
    }
    let edges: SmallVec<[Use; 8]> = editor.edges_into(block).collect();
    let only_feeds_next = |phi| {
        editor
            .uses(phi)
            .all(|it| editor.block_of(it.user) == next && editor.block_of_use(it) == block)
    };
    let can_lead = |edge: &Use| {
        let from = editor.block_of(edge.user);
        let agrees = |phi| {
            let passed = editor.value_on_edge(editor.incoming_value(phi, block), from, block);
            editor
                .incoming_position(phi, from)
                .is_none_or(|at| editor.operand(phi, at) == passed)
        };
        editor.opcode(edge.user) != Opcode::CallBr
            && !would_share_hints(editor, flow, edge.user, block)
            && editor.phis(next).all(agrees)
    };
    // A loop is easier to read with one way in and one way round.
    let keeps_loop_simple =
        edges.len() > 1 && (flow.starts_cycle(next) || flow.starts_cycle(block));
    // The time is kept linear: no list of edges is moved again and again down a chain.
    let is_wide_chain = edges.len() > 64 && editor.only_successor(next).is_some();
    if keeps_loop_simple
        || is_wide_chain
        || !editor.phis(block).all(only_feeds_next)
        || !edges.iter().all(can_lead)
    {
        return false;
    }
    for phi in editor.phi_list(next) {
        let value = editor.incoming_value(phi, block);
        for edge in &edges {
            let from = editor.block_of(edge.user);
            editor.add_incoming(phi, editor.value_on_edge(value, from, block), from);
        }
    }
    let hints = editor.attachment(terminator, MetadataKind::LOOP);
    for edge in edges {
        editor.set_operand(edge.user, edge.position, next);
        if hints.is_some() {
            editor.set_attachment(edge.user, MetadataKind::LOOP, hints);
        }
    }
    editor.remove_block(block);
    true
}

/// Whether a terminator would close two loops once it bypasses a block, so that the `!llvm.loop` of
/// one would speak of both.
fn would_share_hints(editor: &Editor, flow: &Flow, terminator: Inst, bypassed: Block) -> bool {
    let has_hints = |inst| editor.attachment(inst, MetadataKind::LOOP).is_some();
    let goes_to_cycle = |inst| {
        editor
            .destinations(inst)
            .any(|to| to != bypassed && flow.starts_cycle(to))
    };
    let onward = editor.terminator(bypassed);
    (has_hints(terminator) || has_hints(onward))
        && editor.opcode(terminator) == Opcode::CondBr
        && goes_to_cycle(terminator)
        && goes_to_cycle(onward)
}

/// Makes a branch or switch unconditional, and removes a condition that nothing else uses.
fn decide(editor: &mut Editor, terminator: Inst, target: Block) {
    let condition = editor.operand(terminator, 0).as_inst();
    editor.branch_only_to(editor.block_of(terminator), target);
    if let Some(condition) = condition
        .filter(|&it| editor.is_placed(it) && crate::support::dead_code::is_dead(editor, it))
    {
        remove_with_operands(editor, condition);
    }
}

/// A branch on a constant, or with only one place to go, goes straight there.
fn fold_branch(editor: &mut Editor, terminator: Inst) -> bool {
    let (condition, first) = (
        editor.operand(terminator, 0),
        editor.block_operand(terminator, 1),
    );
    let has_no_choice = || {
        editor.module.is_undefined(condition)
            || editor.destinations(terminator).all(|it| it == first)
    };
    let known = condition
        .as_constant()
        .and_then(|_| taken_successor(editor.module, editor, terminator, condition));
    let target = known.or_else(|| has_no_choice().then_some(first));
    target
        .map(|target| decide(editor, terminator, target))
        .is_some()
}

/// Whether reaching a block is undefined behaviour at once.
#[inline(always)]
fn is_dead_end(editor: &Editor, block: Block) -> bool {
    let end = editor.terminator(block);
    editor.opcode(end) == Opcode::Unreachable && editor.first_non_phi(block) == end
}

fn avoid_unreachable(editor: &mut Editor, branch: Inst, [yes, no]: [Block; 2]) -> bool {
    let target = [(yes, no), (no, yes)]
        .into_iter()
        .find(|it| is_dead_end(editor, it.0));
    target
        .map(|(_, other)| decide(editor, branch, other))
        .is_some()
}

/// What certainly leads to `unreachable` never runs either.
fn shorten_dead_end(editor: &mut Editor, end: Inst) -> bool {
    let is_passed =
        |&inst: &Inst| goes_on(editor.module, editor, inst) && !editor.opcode(inst).is_pad();
    editor
        .previous(end)
        .filter(is_passed)
        .map(|inst| editor.remove(inst))
        .is_some()
}
