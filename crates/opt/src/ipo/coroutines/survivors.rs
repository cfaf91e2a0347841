//! Which stack slots survive a suspension, and so move to the coroutine's frame.
//!
//! What follows a `coro.end` runs when the frame may be gone, so no search goes past one.

use lindworm_analysis::effects::CallFacts;
use lindworm_analysis::escape::captured_by;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Intrinsic, MetadataKind, Opcode, Sort};
use rustc_hash::{FxHashMap, FxHashSet};

use super::stages::Stages;
use super::{calls_of, is_true};
use crate::support::ssa::{is_lifetime_marker, is_promotable};

/// Where the addresses within a slot go.
#[derive(Default)]
struct Trail {
    /// Their users, also once they have been in a variable.
    users: FxHashSet<Inst>,
    /// Those that put one in a variable, each with that variable.
    assignments: Vec<(Inst, Inst)>,
    /// The blocks in which one is put in other memory, or becomes a number.
    losses: Vec<Block>,
    /// The blocks in which a callee may keep one.
    captures: Vec<Block>,
}

pub struct Search<'a, 'm> {
    editor: &'a Editor<'m>,
    /// The blocks that start with a suspension, and those that start with an end.
    suspending: FxHashSet<Block>,
    ending: FxHashSet<Block>,
    /// Those that can follow a suspension, and those that only the ramp runs, as it returns.
    resumed: FxHashSet<Block>,
    returning: FxHashSet<Block>,
    /// Those that can run without a frame.
    early: FxHashSet<Block>,
    /// Whether the ramp can come to an end without suspending, and so may free the frame itself.
    may_finish_at_once: bool,
    stages: Stages,
    /// The stages that have a cycle through a suspension.
    suspending_cycles: FxHashSet<usize>,
}

impl<'a, 'm> Search<'a, 'm> {
    pub fn new(editor: &'a Editor<'m>, begin: Inst) -> Self {
        let resumed = resumed_blocks(editor);
        let mut ends = calls_of(editor, Intrinsic::CoroEnd);
        ends.retain(|&end| !is_true(editor.operand(end, 2)));
        let guarded = resumed
            .iter()
            .filter_map(|&block| Some(parting_ways(editor, block)?.0));
        let first = ends
            .into_iter()
            .map(|end| editor.block_of(end))
            .chain(guarded);
        let is_ramps = |block: &Block| !resumed.contains(block);
        let returning = spread(first.filter(is_ramps), |from| {
            editor.successors(from).filter(is_ramps)
        });
        let early = spread([Block::ENTRY].into_iter(), |from| {
            editor
                .successors(from)
                .filter(move |_| from != editor.block_of(begin))
        });
        let (stages, suspending) = (
            Stages::new(editor),
            blocks_of(editor, Intrinsic::CoroSuspend),
        );
        let ending = blocks_of(editor, Intrinsic::CoroEnd);
        let unsuspended = spread([Block::ENTRY].into_iter(), |from| {
            let successors = editor.successors(from);
            successors.filter(|to| !suspending.contains(to))
        });
        let may_finish_at_once = !unsuspended.is_disjoint(&ending);
        let repeated = suspending.iter().filter(|&&it| stages.is_in_cycle(it));
        Self {
            editor,
            suspending_cycles: repeated.filter_map(|&it| stages.of(it)).collect(),
            stages,
            suspending,
            ending,
            resumed,
            returning,
            early,
            may_finish_at_once,
        }
    }

    /// Whether what a slot holds may be needed after a suspension.
    pub fn outlasts(&self, slot: Inst) -> bool {
        let editor = self.editor;
        if editor
            .attachment(slot, MetadataKind::CORO_OUTSIDE_FRAME)
            .is_some()
        {
            return false;
        }
        if is_promotable(editor, slot) {
            return self.is_live(slot);
        }
        let mut markers = Vec::from_iter(editor.users(slot));
        markers.retain(|&user| is_lifetime_marker(editor, user));
        markers.order();
        let is_start = |user| editor.intrinsic(user) == Some(Intrinsic::LifetimeStart);
        if markers.iter().any(|&it| is_start(it)) {
            let starts = markers.iter().filter(|&&it| is_start(it));
            let starts = FxHashSet::from_iter(starts.map(|&it| editor.block_of(it)));
            // A slot has the same address in each of its lifetimes.
            return self.is_within_lifetime(&markers, is_start)
                || !starts.is_disjoint(&self.resumed) && self.is_address_kept(slot, &starts);
        }
        !self.is_ramps_result(slot)
    }

    /// Whether the ramp uses a slot as it returns, and resumed code does not need it.
    ///
    /// An address that escapes could reach resumed code. But clang lends its result's slot to
    /// constructors, and reads it when a coroutine that never suspended has freed its frame.
    fn is_ramps_result(&self, slot: Inst) -> bool {
        let trail = self.trail(slot);
        let is_used_in = |blocks: &FxHashSet<Block>| {
            let mut homes = trail.users.iter().map(|&user| self.editor.block_of(user));
            homes.any(|block| blocks.contains(&block))
        };
        let mut escapes = trail.losses.iter().chain(&trail.captures);
        is_used_in(&self.returning)
            && !is_used_in(&self.resumed)
            && (self.may_finish_at_once || escapes.all(|block| self.returning.contains(block)))
    }

    /// Whether an address within a slot may be held over a suspension, for a lifetime that starts in
    /// one of these blocks.
    fn is_address_kept(&self, slot: Inst, starts: &FxHashSet<Block>) -> bool {
        let trail = self.trail(slot);
        let variables = FxHashSet::from_iter(trail.assignments.iter().map(|it| it.1));
        !trail.losses.is_empty()
            || variables.into_iter().any(|it| self.is_live(it))
            || self.is_suspended_between(&trail.captures, starts)
    }

    /// Whether a path leads from one of some blocks, over a suspension, to one of some others.
    fn is_suspended_between(&self, first: &[Block], later: &FxHashSet<Block>) -> bool {
        let stage = |&block: &Block| self.stages.of(block);
        let earliest = first.iter().filter_map(stage).min();
        let Some((earliest, latest)) = earliest.zip(later.iter().filter_map(stage).max()) else {
            return false;
        };
        // A slot that has one start needs no search.
        if latest <= earliest {
            return latest == earliest && self.suspending_cycles.contains(&latest);
        }
        let onward = |from| {
            let successors = self.editor.successors(from);
            successors.filter(|to| !self.ending.contains(to))
        };
        let passed = spread(first.iter().flat_map(|&it| onward(it)), onward);
        let suspensions = passed.intersection(&self.suspending).copied();
        !spread(suspensions, onward).is_disjoint(later)
    }

    /// Whether an address from before the slot moves to the frame is used after that.
    pub fn has_early_alias(&self, slot: Inst) -> bool {
        let editor = self.editor;
        let is_early = |inst| self.early.contains(&editor.block_of(inst));
        let is_late_load = |user| editor.opcode(user) == Opcode::Load && !is_early(user);
        let mut assignments = self.trail(slot).assignments.into_iter();
        assignments
            .any(|(store, variable)| is_early(store) && editor.users(variable).any(is_late_load))
    }

    fn trail(&self, slot: Inst) -> Trail {
        use Opcode::*;
        let (editor, mut trail, mut pending) = (self.editor, Trail::default(), vec![slot]);
        let mut is_variable = FxHashMap::default();
        while let Some(address) = pending.pop() {
            for user in editor.users(address) {
                let (is_new, block) = (trail.users.insert(user), editor.block_of(user));
                match editor.opcode(user) {
                    GetElementPtr | AddrSpaceCast | Freeze | Phi | Select if is_new => {
                        pending.push(user)
                    }
                    PtrToInt | InsertValue | InsertElement => trail.losses.push(block),
                    AtomicRmw | CmpXchg if editor.operands(user)[1..].contains(&address.into()) => {
                        trail.losses.push(block)
                    }
                    Call | Invoke | CallBr if may_keep(editor, user, address) => {
                        trail.captures.push(block)
                    }
                    Store if editor.operand(user, 0) == address.into() => {
                        let place = editor.made_by(editor.operand(user, 1), Alloca);
                        let variable = place.filter(|&place| {
                            *is_variable.entry(place).or_insert_with(|| {
                                let loads =
                                    editor.users(place).filter(|&it| editor.opcode(it) == Load);
                                is_promotable(editor, place)
                                    .then(|| pending.extend(loads))
                                    .is_some()
                            })
                        });
                        match variable {
                            Some(variable) => trail.assignments.push((user, variable)),
                            None => trail.losses.push(block),
                        }
                    }
                    _ => {}
                }
            }
        }
        trail
    }

    /// Whether a load of a variable may see a store from before a suspension.
    fn is_live(&self, variable: Inst) -> bool {
        let editor = self.editor;
        let is_load = |user| editor.opcode(user) == Opcode::Load;
        let mut users = Vec::from_iter(editor.users(variable));
        users.order();
        let firsts: FxHashMap<Block, Inst> = users
            .iter()
            .rev()
            .map(|&it| (editor.block_of(it), it))
            .collect();
        let setting = FxHashSet::from_iter(
            users
                .iter()
                .filter(|&&it| !is_load(it))
                .map(|&it| editor.block_of(it)),
        );
        let needing = firsts
            .iter()
            .filter(|it| is_load(*it.1) && self.resumed.contains(it.0))
            .map(|it| *it.0);
        let live = spread(needing, |to| {
            let is_open = !self.ending.contains(&to) && !self.suspending.contains(&to);
            let setting = &setting;
            editor
                .predecessors(to)
                .filter(move |from| is_open && !setting.contains(from))
        });
        live.iter().any(|block| self.suspending.contains(block))
    }

    /// Whether a suspension may come between the start of a lifetime and its end.
    fn is_within_lifetime(&self, markers: &[Inst], is_start: impl Fn(Inst) -> bool) -> bool {
        let editor = self.editor;
        let lasts: FxHashMap<Block, Inst> = markers
            .iter()
            .map(|&it| (editor.block_of(it), it))
            .collect();
        let starting = lasts.iter().filter(|it| is_start(*it.1)).map(|it| *it.0);
        let goes_on = |to: &Block| {
            !lasts.contains_key(to) && !self.ending.contains(to) && !self.suspending.contains(to)
        };
        let alive = spread(starting, |from| editor.successors(from).filter(goes_on));
        alive
            .iter()
            .flat_map(|&from| editor.successors(from))
            .any(|to| self.suspending.contains(&to))
    }
}

/// Whether a call may keep or return an address.
fn may_keep(editor: &Editor, call: Inst, address: Inst) -> bool {
    let facts = CallFacts::of(editor.module, editor, call);
    let mut arguments = editor.call_parts(call).arguments.iter().enumerate();
    !is_lifetime_marker(editor, call)
        && arguments.any(|(index, &argument)| {
            argument == address.into() && !captured_by(editor, &facts, index).is_empty()
        })
}

/// The blocks that start with the calls of an intrinsic.
fn blocks_of(editor: &Editor, intrinsic: Intrinsic) -> FxHashSet<Block> {
    let calls = calls_of(editor, intrinsic).into_iter();
    calls.map(|call| editor.block_of(call)).collect()
}

/// Where a block leads the ramp and where it leads the other parts, if it asks which is running.
fn parting_ways(editor: &Editor, block: Block) -> Option<(Block, Block)> {
    let end = editor.terminator(block);
    let asked = editor.operands(end).first()?.as_inst()?;
    let mut ways = editor.successors(block);
    let is_question = editor.intrinsic(asked) == Some(Intrinsic::CoroIsInRamp);
    (is_question && editor.opcode(end) != Opcode::Switch).then(|| ways.next().zip(ways.next()))?
}

/// The blocks that `.resume` or `.destroy` may run before an end.
pub fn resumed_blocks(editor: &Editor) -> FxHashSet<Block> {
    let ending = &blocks_of(editor, Intrinsic::CoroEnd);
    spread(
        blocks_of(editor, Intrinsic::CoroSuspend).into_iter(),
        |from| {
            let only = parting_ways(editor, from).map(|ways| ways.1);
            editor
                .successors(from)
                .filter(move |to| !ending.contains(to) && only.is_none_or(|it| it == *to))
        },
    )
}

/// Some blocks, and all that steps lead to from them.
fn spread<I: Iterator<Item = Block>>(
    first: impl Iterator<Item = Block>,
    steps: impl Fn(Block) -> I,
) -> FxHashSet<Block> {
    let mut pending = Vec::from_iter(first);
    let mut found = FxHashSet::from_iter(pending.iter().copied());
    while let Some(block) = pending.pop() {
        pending.extend(steps(block).filter(|&next| found.insert(next)));
    }
    found
}
