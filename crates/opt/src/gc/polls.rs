//! `place-safepoints`: inlines `@gc.safepoint_poll` at each managed function's entry and on the back
//! edges of its loops, so that no thread runs for long without reaching a safepoint.
//!
//! A loop needs no poll if each trip makes a call that may collect, or if it is evidently short.
//! Linear time.

use lindworm_analysis::Flow;
use lindworm_analysis::recurrence::counting_step;
use lindworm_ir::edit::Editor;
use lindworm_ir::{
    Block, Body, Error, Global, Inst, IntPredicate, Intrinsic, Module, Opcode, Result, Sort, Value,
    gc,
};

use super::calls::may_collect;
use super::prepare::remove_unreachable_blocks;
use crate::Parameters;
use crate::support::{inlinable, splice};

/// How many of a latch's dominators are searched for the test that makes its loop short.
const MAX_TESTS: usize = 64;

const POLL: &str = "gc.safepoint_poll";

pub fn place_safepoints(
    module: &Module,
    function: Global,
    body: &mut Body,
    parameters: &Parameters,
) -> Result<()> {
    if !gc::is_managed_function(module, function)
        || module.globals[function].name() == POLL.as_bytes()
    {
        return Ok(());
    }
    let (poll, poll_body) = find_poll(module)?;
    let trip_bits = super::number(parameters, "counted-loop-trip-width", 32)?;
    let mut editor = Editor::open(module, function, std::mem::take(body));
    remove_unreachable_blocks(&mut editor);
    let mut edges = back_edges(&mut editor, trip_bits);
    let mut places = vec![entry_place(&editor)];
    // A plain pointer that is made in a latch may be needed where the loop is left.
    let has_addresses = editor
        .insts()
        .any(|it| gc::is_address_cast(module, &editor, it));
    if has_addresses || parameters.switch("split-backedge") == Some(true) {
        places.extend(
            edges
                .into_iter()
                .map(|(latch, header)| split(&mut editor, latch, header)),
        );
    } else {
        edges.dedup_by_key(|&mut (latch, _)| latch);
        places.extend(edges.into_iter().map(|(latch, _)| editor.terminator(latch)));
    }
    let call = lindworm_ir::Call::new(module.globals[poll].value_type, 0);
    let calls = places
        .into_iter()
        .map(|place| editor.at(place).call(call, poll.into(), &[]));
    for call in Vec::from_iter(calls) {
        splice::inline_call(&mut editor, call, poll_body);
    }
    Flow::default().update(&mut editor);
    *body = editor.finish();
    Ok(())
}

fn find_poll(module: &Module) -> Result<(Global, &Body)> {
    let wanted = module.types.function(lindworm_ir::Type::VOID, &[], false);
    let poll = module
        .globals
        .find(POLL.as_bytes())
        .filter(|&it| module.globals[it].value_type == wanted);
    let found = poll.and_then(|poll| Some((poll, module.globals[poll].body()?)));
    let (poll, body) =
        found.ok_or_else(|| Error::new(format!("polls need a definition of `void @{POLL}()`")))?;
    let has_pads = module
        .function(poll)
        .personality
        .map(|_| "it has a personality");
    match has_pads.or_else(|| inlinable::body_obstacle(module, poll, body)) {
        Some(reason) => Err(Error::new(format!("`@{POLL}` cannot be inlined: {reason}"))),
        None => Ok((poll, body)),
    }
}

/// As late in the straight code at the entry as can be, but before any call that grows the stack
/// and before any managed pointer becomes a plain one.
fn entry_place(editor: &Editor) -> Inst {
    let next = |&inst: &Inst| {
        let onward = || {
            editor
                .only_successor(editor.block_of(inst))
                .filter(|&it| editor.only_predecessor(it).is_some())
        };
        editor.next(inst).or_else(|| editor.first(onward()?))
    };
    let mut straight = std::iter::successors(editor.first(Block::ENTRY), next);
    let is_last = |&inst: &Inst| {
        let is_plain_intrinsic = editor
            .intrinsic(inst)
            .is_some_and(|it| it != Intrinsic::GcStatepoint);
        next(&inst).is_none()
            || gc::is_address_cast(editor.module, editor, inst)
            || editor.opcode(inst).is_call() && !is_plain_intrinsic
    };
    straight.find(is_last).expect("the straight code ends")
}

/// The edges that close a cycle and need a poll, with those of one block together.
fn back_edges(editor: &mut Editor, trip_bits: u32) -> Vec<(Block, Block)> {
    let mut flow = Flow::default();
    flow.update_loops(editor);
    let (editor, mut edges) = (&*editor, Vec::new());
    // For each block, the nearest of its dominators that has a call that may collect.
    let mut collecting: Vec<Option<Block>> = vec![None; editor.block_count()];
    for &block in flow.order() {
        let collects = |it| may_collect(editor, it) || gc::is_statepoint(editor.module, editor, it);
        let above = flow
            .dominators()
            .parent(block)
            .and_then(|it| collecting[it.index()]);
        collecting[block.index()] = editor
            .block_insts(block)
            .any(collects)
            .then_some(block)
            .or(above);
    }
    for latch in editor.blocks() {
        let mut headers = Vec::from_iter(
            editor
                .successors(latch)
                .filter(|&it| flow.rank(it) <= flow.rank(latch)),
        );
        headers.order();
        headers.dedup();
        for header in headers {
            let upwards =
                |&block: &Block| flow.dominators().parent(block).filter(|_| block != header);
            let mut passed = std::iter::successors(Some(latch), upwards).take(MAX_TESTS);
            let is_covered = flow.dominates(header, latch)
                && (collecting[latch.index()].is_some_and(|it| flow.dominates(header, it))
                    || passed
                        .any(|block| ends_soon(editor, &flow, [header, latch, block], trip_bits)));
            if !is_covered {
                edges.push((latch, header));
            }
        }
    }
    edges
}

/// Puts a block on the edges from a latch to a header, and gives its branch.
fn split(editor: &mut Editor, latch: Block, header: Block) -> Inst {
    if editor.only_successor(latch).is_some() || !editor.can_split_edge(latch, header) {
        return editor.terminator(latch);
    }
    let between = editor.split_edge(editor.edge(latch, header));
    let name = [
        editor.block_name(latch),
        b".",
        editor.block_name(header),
        b"_crit_edge",
    ]
    .concat();
    editor.set_block_name(between, &name);
    // A switch may have more edges to the header than the one that was split.
    match editor.successors(latch).any(|it| it == header) {
        true => editor.terminator(latch),
        false => editor.terminator(between),
    }
}

/// Whether a block, which each trip passes, leaves the loop within `2^bits` trips: it compares a
/// counter that goes up or down by one with a bound that stays the same.
fn ends_soon(editor: &Editor, flow: &Flow, [header, latch, block]: [Block; 3], bits: u32) -> bool {
    let judge = || {
        let branch = editor.made_by(editor.terminator(block).into(), Opcode::CondBr)?;
        let compare = editor.made_by(editor.operand(branch, 0), Opcode::ICmp)?;
        let stays =
            match [1, 2].map(|at| flow.nest.contains(header, editor.block_operand(branch, at))) {
                [true, false] => editor.int_predicate(compare),
                [false, true] => editor.int_predicate(compare).inverse(),
                _ => return None,
            };
        let [left, right] = editor.first_operands(compare);
        let sides = [(left, right, stays), (right, left, stays.swapped())];
        let is_fixed = |bound: Value| {
            bound
                .as_inst()
                .is_none_or(|it| !flow.nest.contains(header, editor.block_of(it)))
        };
        let (counter, bound, stays) = sides.into_iter().find(|&(_, bound, _)| is_fixed(bound))?;
        let (start, step) = induction(editor, header, latch, counter)?;
        Some(is_short(editor, [start, bound], step, stays, bits))
    };
    judge() == Some(true)
}

/// The first value and the step of a loop's counter, which `value` is before or after its step.
fn induction(editor: &Editor, header: Block, latch: Block, value: Value) -> Option<(Value, i128)> {
    let before = editor
        .made_by(value, Opcode::Add)
        .map_or(value, |add| editor.operand(add, 0));
    let phi = editor.made_by(before, Opcode::Phi)?;
    if editor.block_of(phi) != header || editor.incoming(phi).len() != 2 {
        return None;
    }
    let next = editor.incoming_value(phi, latch);
    let (start, _) = editor.incoming(phi).find(|&(_, from)| from != latch)?;
    let step = match counting_step(editor.module, editor, phi, next)?.0 {
        1 => 1,
        all if all.trailing_ones() == editor.ty(phi).int_bits()? => -1,
        _ => return None,
    };
    [before, next].contains(&value).then_some((start, step))
}

fn is_short(editor: &Editor, ends: [Value; 2], step: i128, stays: IntPredicate, bits: u32) -> bool {
    use IntPredicate::*;
    let width = editor.value_type(ends[0]).int_bits().unwrap_or(u32::MAX);
    let [start, bound] = ends.map(|it| editor.module.as_signed(it));
    // The counter takes every value in turn, so the loop ends if any fails the test.
    let is_extreme = |bound: i128| {
        bound == 0 && !stays.is_signed()
            || bound == -1
            || bound.unsigned_abs() + 1 >= 1 << (width - 1)
    };
    let can_fail = !matches!(stays, Ule | Uge | Sle | Sge)
        || bound.is_some_and(|it| width <= 64 && !is_extreme(it));
    let heads_for_bound = stays == Ne || (step > 0) == matches!(stays, Ult | Ule | Slt | Sle);
    let is_near = |(start, bound): (i128, i128)| {
        let distance = bound.saturating_sub(start).saturating_mul(step);
        start.min(bound) >= 0 && distance > 0 && distance.ilog2() < bits
    };
    can_fail && (width <= bits || heads_for_bound && start.zip(bound).is_some_and(is_near))
}
