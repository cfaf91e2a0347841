//! Turns an allocation into a program: a location for each operand, and the moves in between.
//!
//! A group that is ever in its slot is stored either after each of its defs or each time that it
//! gives up a register, whichever is rarer. Groups whose lives do not overlap share a slot.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use lindworm_ir::{Block, Sort};

use super::Describe;
use super::function::{Function, Kind};
use super::layout::Arrangement;
use super::lists::Lists;
use super::liveness::{Liveness, Mention};
use super::moves::{Move, Sequencer, Source};
use super::occupancy::Occupancy;
use super::spans::{Span, positions};
use crate::{Class, Frame, Location, Register, Virtual};

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Move(Move),
    /// The instruction with this index.
    Run(usize),
}

pub struct Program {
    pub actions: Vec<Action>,
    /// Each block's actions. If it has a terminator, the last one runs that.
    pub blocks: Vec<Range<usize>>,
    /// Indexed as the function's operands are. Those of copies and targets are not set.
    pub locations: Vec<Location>,
}

/// A group going from one register to another. `None` is its slot.
#[derive(Clone, Copy)]
struct Change {
    group: Virtual,
    from: Option<Register>,
    to: Option<Register>,
}

struct Resolver<'a, T: Describe> {
    function: &'a Function<T>,
    liveness: &'a Liveness,
    /// Where each group has a register, in rising order.
    runs: Lists<(Span, Register)>,
    /// The groups that are not in one register throughout.
    split: Vec<Virtual>,
    /// The register of each that is.
    homes: Vec<Option<Register>>,
    /// Each with where it happens. Site `2i` is the gap before instruction `i`, and site `2i + 1`
    /// comes just after it. An edge's site is the first of its target, or the last of its source.
    changes: Vec<(u32, Change)>,
    slots: Vec<i32>,
}

pub fn resolve<T: Describe>(
    function: &Function<T>,
    arrangement: &Arrangement,
    liveness: &Liveness,
    occupancy: &Occupancy,
    frame: &mut Frame,
) -> Program {
    let count = function.classes.len();
    let is_homeless = |group: &Virtual| occupancy.homes[group.index()].is_none();
    let homeless: Vec<Virtual> = liveness.groups().filter(is_homeless).collect();
    let mut runs = Vec::new();
    occupancy.for_each_run(|group, span, register| runs.push((group.0, (span, register))));
    for &group in &homeless {
        let pin = |mention: &Mention| {
            let (start, end) = (mention.position, mention.position + 1);
            Some((group.0, (Span { start, end }, mention.pin()?)))
        };
        runs.extend(liveness.mentions(group).iter().filter_map(pin));
    }

    let mut resolver = Resolver {
        function,
        liveness,
        runs: Lists::default(),
        split: Vec::new(),
        homes: occupancy.homes.clone(),
        changes: Vec::new(),
        slots: vec![0; count],
    };
    resolver.runs.group(count, &runs);
    for group in &homeless {
        resolver
            .runs
            .of_mut(group.index())
            .order_by_key(|(span, _)| span.start);
    }
    let in_slots = resolver.find_changes_in_blocks(arrangement, &homeless);
    if !resolver.split.is_empty() || !in_slots.is_empty() {
        resolver.find_changes_on_edges(arrangement);
        resolver.place_stores(&in_slots);
        resolver.share_slots(in_slots, frame);
        resolver.changes.sort_by_key(|&(site, _)| site);
    }
    resolver.write_program(frame)
}

impl<T: Describe> Resolver<'_, T> {
    #[inline]
    fn register(&self, group: Virtual, position: u32) -> Option<Register> {
        self.homes[group.index()].or_else(|| self.register_in_runs(group, position))
    }

    fn register_in_runs(&self, group: Virtual, position: u32) -> Option<Register> {
        let runs = self.runs.of(group.index());
        let &(span, register) = runs.get(runs.partition_point(|(span, _)| span.end <= position))?;
        (span.start <= position).then_some(register)
    }

    fn location(&self, group: Virtual, register: Option<Register>) -> Location {
        register.map_or(
            Location::Slot(self.slots[group.index()]),
            Location::Register,
        )
    }

    fn source(&self, group: Virtual, register: Option<Register>) -> Source {
        match self.liveness.constants[group.index()] {
            Some(inst) if register.is_none() => Source::Remade(inst),
            _ => Source::At(self.location(group, register)),
        }
    }

    /// Also gives the groups that need a slot.
    fn find_changes_in_blocks(
        &mut self,
        arrangement: &Arrangement,
        groups: &[Virtual],
    ) -> Vec<Virtual> {
        let starts_block =
            |inst: usize| self.function.block(arrangement.blocks[inst]).insts.start == inst;
        let mut in_slots = Vec::new();
        for &group in groups {
            let mut runs = self.runs.of(group.index());
            let home = runs.first().map(|&(_, register)| register);
            let (mut is_split, mut is_in_slot) = (false, false);
            for span in self.liveness.spans(group) {
                let (mut position, mut from) = (span.start, None);
                while position < span.end {
                    runs = &runs[runs
                        .iter()
                        .take_while(|(run, _)| run.end <= position)
                        .count()..];
                    let (to, end) = match runs.first() {
                        Some(&(run, register)) if run.start <= position => {
                            (Some(register), run.end)
                        }
                        Some((run, _)) => (None, run.start),
                        None => (None, span.end),
                    };
                    if position != span.start && from != to && !starts_block(position as usize / 2)
                    {
                        debug_assert!(position % 2 == 0, "places change only in gaps");
                        self.changes.push((position, Change { group, from, to }));
                    }
                    (is_split, is_in_slot) = (is_split || to != home, is_in_slot || to.is_none());
                    (position, from) = (end, to);
                }
            }
            if is_split {
                self.split.push(group);
            } else {
                self.homes[group.index()] = home;
            }
            if is_in_slot && self.liveness.constants[group.index()].is_none() {
                in_slots.push(group);
            }
        }
        in_slots
    }

    fn find_changes_on_edges(&mut self, Arrangement { graph, blocks, .. }: &Arrangement) {
        let extents = self.function.blocks.iter().map(|it| positions(&it.insts));
        let extents: Vec<Span> = extents.collect();
        // The register of the group at hand, at the start and at the end of each block.
        let (mut at_starts, mut at_ends) = (vec![None; extents.len()], vec![None; extents.len()]);
        // The blocks whose start, and those whose end, lies in a span.
        let covered = |span: &Span| {
            let [first, last] =
                [span.start, span.end - 1].map(|it| blocks[it as usize / 2].index());
            let entered = first + usize::from(extents[first].start < span.start)..last + 1;
            (
                entered,
                first..last + usize::from(extents[last].end == span.end),
            )
        };
        for &group in &self.split {
            let runs = self.runs.of(group.index());
            for (run, register) in runs {
                let (entered, left) = covered(run);
                at_starts[entered].fill(Some(*register));
                at_ends[left].fill(Some(*register));
            }
            for block in self
                .liveness
                .spans(group)
                .iter()
                .flat_map(|it| covered(it).0)
            {
                let (to, predecessors) = (
                    at_starts[block],
                    graph.predecessors(Block::from_index(block)),
                );
                for predecessor in predecessors {
                    let from = at_ends[predecessor.index()];
                    if from != to {
                        let site = match predecessors {
                            [_] => extents[block].start,
                            _ => extents[predecessor.index()].end - 1,
                        };
                        self.changes.push((site, Change { group, from, to }));
                    }
                }
            }
            for (entered, left) in runs.iter().map(|it| covered(&it.0)) {
                at_starts[entered].fill(None);
                at_ends[left].fill(None);
            }
        }
    }

    /// Decides which groups are stored after their defs, and drops the stores that are not needed.
    fn place_stores(&mut self, in_slots: &[Virtual]) {
        let function = self.function;
        let mut at_changes = vec![0.0; self.slots.len()];
        for &(site, change) in self
            .changes
            .iter()
            .filter(|(_, change)| change.to.is_none())
        {
            let block = function
                .blocks
                .partition_point(|block| block.insts.end <= site as usize / 2);
            at_changes[change.group.index()] += function.blocks[block].frequency;
        }
        let mut is_stored: Vec<bool> = self
            .liveness
            .constants
            .iter()
            .map(Option::is_some)
            .collect();
        let mut stores = Vec::new();
        for &group in in_slots {
            let (first, mut at_defs, spans) = (stores.len(), 0.0, self.liveness.spans(group));
            for def in self
                .liveness
                .mentions(group)
                .iter()
                .filter(|mention| mention.is_def)
            {
                let (block, gap) = (function.block(def.block), (def.position | 1) + 1);
                let span = spans[spans.partition_point(|span| span.end <= def.position)];
                let from = self.register(group, gap - 1);
                if def.inst() + 1 == block.insts.end {
                    // Nothing can follow a terminator.
                    at_defs = f32::INFINITY;
                } else if from.is_some() && span.end > gap {
                    at_defs += block.frequency;
                    stores.push((
                        gap,
                        Change {
                            group,
                            from,
                            to: None,
                        },
                    ));
                }
            }
            is_stored[group.index()] = at_defs <= at_changes[group.index()];
            if !is_stored[group.index()] {
                stores.truncate(first);
            }
        }
        self.changes
            .retain(|(_, change)| change.to.is_some() || !is_stored[change.group.index()]);
        self.changes.append(&mut stores);
    }

    fn share_slots(&mut self, mut groups: Vec<Virtual>, frame: &mut Frame) {
        groups.order_by_key(|&group| self.liveness.spans(group)[0].start);
        // For each size, the slots by when they fall free.
        let mut pools: [BinaryHeap<(Reverse<u32>, i32)>; 3] = Default::default();
        for group in groups {
            let (spans, bytes) = (
                self.liveness.spans(group),
                self.function.classes[group.index()].bytes(),
            );
            let pool = &mut pools[bytes.ilog2() as usize - 3];
            let is_free = pool
                .peek()
                .is_some_and(|&(Reverse(end), _)| end < spans[0].start);
            let freed = if is_free { pool.pop() } else { None };
            let slot = freed.map_or_else(|| frame.allocate(bytes.into(), bytes), |(_, slot)| slot);
            pool.push((Reverse(spans[spans.len() - 1].end), slot));
            self.slots[group.index()] = slot;
        }
    }

    /// Sets the locations of an instruction's operands, and adds the moves that bring its fixed and
    /// tied uses to theirs.
    fn place_operands(&self, index: usize, locations: &mut [Location], moves: &mut Vec<Move>) {
        let (function, reads) = (self.function, 2 * index as u32);
        let inst = &function.insts[index];
        let located = |operand, position| {
            let group = function.group(operand);
            self.location(group, self.register(group, position))
        };
        let mut bring = |used, class, to| {
            let group = function.group(used);
            let from = self.source(group, self.register(group, reads - 1));
            if from != Source::At(to) {
                moves.push(Move { class, to, from });
            }
            to
        };
        let class = |operand| function.classes[function.value(operand).index()];
        for def in inst.defs() {
            locations[def] = located(def, reads + 1);
        }
        for (def, used) in inst.ties() {
            if !matches!(inst.kind, Kind::Copy) || function.group(def) != function.group(used) {
                locations[used] = bring(used, class(def), locations[def]);
            }
        }
        for used in inst.untied_uses() {
            locations[used] = match function.operands[used].fixed {
                Some(register) => bring(used, class(used), Location::Register(register)),
                None if function.is_read_from_def(inst, used) => locations[inst.defs().start],
                None => located(used, reads),
            };
        }
    }

    fn write_program(&self, frame: &mut Frame) -> Program {
        let function = self.function;
        let mut changes = self.changes.iter().peekable();
        let as_move = |change: &Change| Move {
            class: function.classes[change.group.index()],
            to: self.location(change.group, change.to),
            from: self.source(change.group, change.from),
        };
        let mut add_changes = |site: usize, moves: &mut Vec<Move>| {
            while let Some((_, change)) = changes.next_if(|it| it.0 as usize == site) {
                moves.push(as_move(change));
            }
        };
        let mut locations = vec![Location::Slot(0); function.operands.len()];
        let mut actions = Vec::with_capacity(function.insts.len() * 3 / 2);
        let mut blocks = Vec::with_capacity(function.blocks.len());
        let (mut sequencer, mut moves, mut spare) = (Sequencer::default(), Vec::new(), None);
        let mut flush = |moves: &mut Vec<Move>, actions: &mut Vec<Action>| {
            let allocate =
                || {
                    Location::Slot(*spare.get_or_insert_with(|| {
                        frame.allocate(Class::WideVector.bytes().into(), 16)
                    }))
                };
            sequencer.order(moves, allocate, |each| actions.push(Action::Move(each)));
        };
        for block in &function.blocks {
            let start = actions.len();
            for index in block.insts.clone() {
                let inst = &function.insts[index];
                add_changes(2 * index, &mut moves);
                if inst.def_count + inst.use_count > 0 {
                    self.place_operands(index, &mut locations, &mut moves);
                }
                if !moves.is_empty() {
                    flush(&mut moves, &mut actions);
                }
                // A constant that starts without a register is made where it gets one.
                let is_unwanted = |def: usize| {
                    self.liveness.constants[function.group(def).index()].is_some()
                        && matches!(locations[def], Location::Slot(_))
                };
                if !matches!(inst.kind, Kind::Boundary) && !inst.defs().any(is_unwanted) {
                    actions.push(Action::Run(index));
                }
                add_changes(2 * index + 1, &mut moves);
                if !moves.is_empty() {
                    flush(&mut moves, &mut actions);
                }
            }
            blocks.push(start..actions.len());
        }
        Program {
            actions,
            blocks,
            locations,
        }
    }
}
