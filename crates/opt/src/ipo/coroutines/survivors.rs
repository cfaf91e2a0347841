//! Which stack slots survive a suspension, and so move to the coroutine's frame.
//!
//! What follows a `coro.end` runs when the frame may be gone, so no search goes past one.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Intrinsic, MetadataKind, Opcode, Sort};
use rustc_hash::{FxHashMap, FxHashSet};

use super::calls_of;
use super::stages::Stages;
use super::trail::{Trail, are_given_back};
use super::zones::{Zones, spread};
use crate::support::ssa::{is_lifetime_marker, is_promotable};

pub struct Search<'a, 'm> {
    editor: &'a Editor<'m>,
    pub zones: Zones,
    stages: Stages,
    /// The stages that have a cycle through a suspension.
    suspending_cycles: FxHashSet<usize>,
}

impl<'a, 'm> Search<'a, 'm> {
    pub fn new(editor: &'a Editor<'m>, begin: Inst) -> Self {
        let (zones, stages) = (Zones::new(editor, begin), Stages::new(editor));
        let suspending = zones.suspending.iter();
        let repeated = suspending.filter(|&&it| stages.is_in_cycle(it));
        Self {
            editor,
            suspending_cycles: repeated.filter_map(|&it| stages.of(it)).collect(),
            zones,
            stages,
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
                || !starts.is_disjoint(&self.zones.resumed) && self.is_address_kept(slot, &starts);
        }
        !self.is_ramps_result(slot)
    }

    /// Whether the ramp uses a slot as it returns, and resumed code does not need it.
    ///
    /// An address that escapes ahead of a suspension could reach resumed code. clang reads its
    /// result's slot when the frame may be gone, and may have lent it to a constructor by then.
    fn is_ramps_result(&self, slot: Inst) -> bool {
        let trail = Trail::of(self.editor, slot);
        let is_used_in = |blocks: &FxHashSet<Block>| {
            let mut homes = trail.users.iter().map(|&user| self.editor.block_of(user));
            homes.any(|block| blocks.contains(&block))
        };
        let is_waiting = |block: &Block| self.zones.waiting.contains(block);
        let loans = trail.loans.iter().copied();
        let loans = loans.filter(|loan| is_waiting(&self.editor.block_of(loan.user)));
        is_used_in(&self.zones.returning)
            && !is_used_in(&self.zones.resumed)
            && !trail.losses.iter().any(is_waiting)
            && are_given_back(self.editor, loans)
    }

    /// Whether an address within a slot may be held over a suspension, for a lifetime that starts in
    /// one of these blocks.
    fn is_address_kept(&self, slot: Inst, starts: &FxHashSet<Block>) -> bool {
        let trail = Trail::of(self.editor, slot);
        let variables = FxHashSet::from_iter(trail.assignments.iter().map(|it| it.1));
        let lending = Vec::from_iter(trail.loans.iter().map(|it| self.editor.block_of(it.user)));
        !trail.losses.is_empty()
            || variables.into_iter().any(|it| self.is_live(it))
            || self.is_suspended_between(&lending, starts)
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
            successors.filter(|to| !self.zones.ending.contains(to))
        };
        let passed = spread(first.iter().flat_map(|&it| onward(it)), onward);
        let suspensions = passed.intersection(&self.zones.suspending).copied();
        !spread(suspensions, onward).is_disjoint(later)
    }

    /// Whether an address that the slot has before it moves to the frame may be used after that.
    pub fn has_early_alias(&self, slot: Inst) -> bool {
        let (editor, trail) = (self.editor, Trail::of(self.editor, slot));
        let is_early = |inst| self.zones.early.contains(&editor.block_of(inst));
        let is_late = |inst| self.zones.late.contains(&editor.block_of(inst));
        let is_late_load = |user| editor.opcode(user) == Opcode::Load && is_late(user);
        // As the ramp returns, it looks up where the slot is.
        let is_told = |user| {
            self.zones.returning.contains(&editor.block_of(user))
                && editor.opcode(user) != Opcode::Phi
        };
        let is_either = |user| {
            is_early(user) && is_late(user) && !is_lifetime_marker(editor, user) && !is_told(user)
        };
        let is_handed_on =
            |(store, variable)| is_early(store) && editor.users(variable).any(is_late_load);
        trail.users.into_iter().any(is_either) || trail.assignments.into_iter().any(is_handed_on)
    }

    /// What may give the frame back: all that is done with the memory from a `coro.free` but to look
    /// at it, where no suspension follows. If nothing is, the frame goes by another name, and the
    /// `coro.free` itself stands for that.
    pub fn releases(&self) -> Vec<Inst> {
        use Opcode::*;
        let (editor, mut releases) = (self.editor, Vec::new());
        for free in calls_of(editor, Intrinsic::CoroFree) {
            let mut trail = Trail::of(editor, free);
            for (store, _) in trail.assignments {
                trail.users.remove(&store);
            }
            let mut users = Vec::from_iter(trail.users);
            users.retain(|&user| {
                !matches!(
                    editor.opcode(user),
                    GetElementPtr | BitCast | AddrSpaceCast | Freeze | Phi | Select | Load | ICmp
                )
            });
            releases.extend(users.is_empty().then_some(free));
            releases.extend(users);
        }
        releases.retain(|&it| !self.zones.waiting.contains(&editor.block_of(it)));
        releases.order();
        releases.dedup();
        releases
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
            .filter(|it| is_load(*it.1) && self.zones.resumed.contains(it.0))
            .map(|it| *it.0);
        let live = spread(needing, |to| {
            let is_open = !self.zones.ending.contains(&to) && !self.zones.suspending.contains(&to);
            let setting = &setting;
            editor
                .predecessors(to)
                .filter(move |from| is_open && !setting.contains(from))
        });
        live.iter()
            .any(|block| self.zones.suspending.contains(block))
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
            !lasts.contains_key(to)
                && !self.zones.ending.contains(to)
                && !self.zones.suspending.contains(to)
        };
        let alive = spread(starting, |from| editor.successors(from).filter(goes_on));
        alive
            .iter()
            .flat_map(|&from| editor.successors(from))
            .any(|to| self.zones.suspending.contains(&to))
    }
}
