//! Finds where each source variable is, at every instruction of the finished code.
//!
//! It follows *facts* through the allocated program: that a location holds a virtual register, that
//! it holds a variable's operand, or that a variable will be wherever its operand is put. A move
//! copies facts, a write destroys them, and a block starts with those that all ways into it agree on.
//! So a variable is never shown in a place that might hold something else.
//!
//! The number of facts at a point is bounded, which keeps the time linear.

use lindworm_code::Moment;
use lindworm_ir::{Block, Inst, Sort, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::emit::Trace;
use super::function::{Function, Kind};
use super::moves::{Move, Source};
use super::resolve::{Action, Program};
use super::{Describe, Flow};
use crate::variables::{Binding, Operand, Piece, Sighting, Variables};
use crate::{Location, RegisterSet, Virtual};

const MAX_FACTS: usize = 384;

/// Each round but the last takes facts away. Code that needs more gets no locations.
const MAX_ROUNDS: usize = 16;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Fact {
    Holds(Location, Virtual),
    /// The description with this number applies to what a location holds.
    Describes(Location, u32),
    /// It applies to an operand, wherever that is.
    Follows(Operand, u32),
}

impl Fact {
    fn location(self) -> Option<Location> {
        match self {
            Self::Holds(location, _) | Self::Describes(location, _) => Some(location),
            Self::Follows(..) => None,
        }
    }

    fn moved_to(self, location: Location) -> Self {
        match self {
            Self::Holds(_, part) => Self::Holds(location, part),
            Self::Describes(_, description) => Self::Describes(location, description),
            Self::Follows(..) => self,
        }
    }
}

/// From the oldest.
#[derive(Clone, Default)]
struct Facts(Vec<Fact>);

impl Facts {
    fn add(&mut self, fact: Fact) {
        if !self.0.contains(&fact) {
            self.0.push(fact);
        }
    }

    /// Adds what follows from each fact.
    fn derive(&mut self, consequence: impl Fn(Fact) -> Option<Fact>) {
        let new = Vec::from_iter(self.0.iter().copied().filter_map(consequence));
        new.into_iter().for_each(|fact| self.add(fact));
    }

    /// Keeps the facts that hold on another way too, and says whether any has gone.
    fn keep_shared(&mut self, other: &Self) -> bool {
        let alike = self
            .0
            .iter()
            .zip(&other.0)
            .take_while(|(own, other)| own == other)
            .count();
        if alike == self.0.len() {
            return false;
        }
        let rest = FxHashSet::from_iter(&other.0[alike..]);
        self.0
            .extract_if(alike.., |fact| !rest.contains(&*fact))
            .count()
            > 0
    }

    fn overwrite(&mut self, location: Location) {
        self.0.retain(|fact| fact.location() != Some(location));
    }

    fn destroy(&mut self, registers: RegisterSet) {
        self.0.retain(|fact| !matches!(fact.location(), Some(Location::Register(it)) if registers.contains(it)));
    }
}

struct Tracker<'a, T: Describe> {
    function: &'a Function<T>,
    program: &'a Program,
    variables: &'a Variables,
    /// The bindings of each block as it was recorded.
    bindings: FxHashMap<Block, Vec<&'a Binding>>,
    /// Which virtual registers a record names.
    is_named: Vec<bool>,
    copies: FxHashMap<Virtual, Value>,
    copied: FxHashSet<Value>,
}

/// Fills in the variables' sightings.
pub fn find<T: Describe>(
    function: &Function<T>,
    program: &Program,
    sources: &[(Block, Inst)],
    trace: &[Trace],
    variables: &mut Variables,
) {
    let mut tracker = Tracker {
        function,
        program,
        variables,
        bindings: FxHashMap::default(),
        is_named: vec![false; function.classes.len()],
        copies: variables.copies.iter().copied().collect(),
        copied: variables.copies.iter().map(|it| it.1).collect(),
    };
    let blocks: FxHashMap<Inst, Block> =
        sources.iter().map(|&(block, inst)| (inst, block)).collect();
    for binding in &variables.bindings {
        if let Some(&block) = blocks.get(&binding.before) {
            tracker.bindings.entry(block).or_default().push(binding);
        }
        for way in binding.ways {
            if let Some((_, Operand::Part(part))) = way {
                tracker.is_named[part.index()] = true;
            }
        }
    }
    if !tracker.bindings.is_empty()
        && let Some(starts) = tracker.solve()
    {
        variables.sightings = tracker.replay(&starts, trace);
    }
}

/// What a walk through a block reports.
#[derive(Clone, Copy)]
enum Stage {
    /// An action with code is about to run.
    Before,
    /// It has destroyed what it overwrites.
    During,
    After,
}

impl<T: Describe> Tracker<'_, T> {
    /// The facts at the start of each block that can be reached.
    fn solve(&self) -> Option<Vec<Option<Facts>>> {
        let count = self.function.blocks.len();
        let (mut starts, mut is_due) = (vec![None::<Facts>; count], vec![false; count]);
        (starts[0], is_due[0]) = (Some(Facts::default()), true);
        for _ in 0..MAX_ROUNDS {
            for block in self.function.block_ids() {
                if !std::mem::take(&mut is_due[block.index()]) {
                    continue;
                }
                let mut facts = starts[block.index()].clone()?;
                self.walk(block, &mut facts, |_, _| {});
                for next in self.function.distinct_successors(block) {
                    is_due[next.index()] |= match &mut starts[next.index()] {
                        Some(known) => known.keep_shared(&facts),
                        unseen => unseen.replace(facts.clone()).is_none(),
                    };
                }
            }
            if !is_due.contains(&true) {
                return Some(starts);
            }
        }
        None
    }

    /// Takes facts from the start of a block to its end.
    fn walk(&self, block: Block, facts: &mut Facts, mut report: impl FnMut(Stage, &Facts)) {
        let own = self
            .function
            .block(block)
            .recorded
            .and_then(|it| self.bindings.get(&it));
        let mut bindings = own.into_iter().flatten().peekable();
        let actions = &self.program.actions[self.program.blocks[block.index()].clone()];
        let source = |action: &Action| match *action {
            Action::Run(index) => self.function.insts[index].source,
            Action::Move(_) => None,
        };
        let mut upcoming = 0;
        for (position, &action) in actions.iter().enumerate() {
            self.trim(facts);
            // The moves before an instruction count as part of it.
            upcoming = upcoming.max(position);
            while actions
                .get(upcoming)
                .is_some_and(|it| matches!(it, Action::Move(_)))
            {
                upcoming += 1;
            }
            let reached = actions.get(upcoming).and_then(source);
            while let Some(binding) = bindings.next_if(|it| Some(it.before) <= reached) {
                self.bind(binding, facts);
            }
            match action {
                Action::Move(each) => {
                    report(Stage::Before, facts);
                    self.transfer(each, facts);
                    report(Stage::After, facts);
                }
                Action::Run(index) => self.run(index, facts, &mut report),
            }
        }
        bindings.for_each(|binding| self.bind(binding, facts));
    }

    fn piece(&self, description: u32) -> Piece {
        self.variables.descriptions[description as usize].1
    }

    fn bind(&self, binding: &Binding, facts: &mut Facts) {
        facts.0.retain(|&fact| match fact {
            Fact::Holds(..) => true,
            Fact::Describes(_, it) | Fact::Follows(_, it) => {
                !self.piece(it).overlaps(binding.piece)
            }
        });
        for (description, operand) in binding.ways.into_iter().flatten() {
            let count = facts.0.len();
            facts.derive(|fact| match fact {
                Fact::Holds(location, part) if operand == Operand::Part(part) => {
                    Some(Fact::Describes(location, description))
                }
                _ => None,
            });
            // Only an edge gives a register to a value that has none of its own.
            let may_come =
                !matches!(operand, Operand::Value(value) if !self.copied.contains(&value));
            if facts.0.len() == count && may_come {
                facts.add(Fact::Follows(operand, description));
            }
        }
        self.trim(facts);
    }

    /// Drops the facts that are least likely to be in scope: old ones about deeply inlined code.
    fn trim(&self, facts: &mut Facts) {
        if facts.0.len() <= MAX_FACTS {
            return;
        }
        let staleness = |(age, &fact): (usize, &Fact)| match fact {
            Fact::Holds(..) => (age, age),
            Fact::Describes(_, it) => (age * self.piece(it).depth, age),
            Fact::Follows(_, it) => (2 * age * self.piece(it).depth, age),
        };
        let mut ranked = Vec::from_iter(facts.0.iter().rev().enumerate().map(staleness));
        ranked.order();
        ranked.truncate(MAX_FACTS * 3 / 4);
        ranked.order_by_key(|&(_, age)| std::cmp::Reverse(age));
        facts.0 = ranked
            .iter()
            .map(|&(_, age)| facts.0[facts.0.len() - 1 - age])
            .collect();
    }

    fn transfer(&self, Move { to, from, .. }: Move, facts: &mut Facts) {
        match from {
            Source::At(from) => {
                facts.overwrite(to);
                facts.derive(|fact| (fact.location() == Some(from)).then(|| fact.moved_to(to)));
            }
            Source::Exchanged(other) => {
                for fact in &mut facts.0 {
                    match fact.location() {
                        Some(location) if location == to => *fact = fact.moved_to(other),
                        Some(location) if location == other => *fact = fact.moved_to(to),
                        _ => {}
                    }
                }
            }
            Source::Remade(inst) => {
                facts.overwrite(to);
                let def = self.function.insts[inst as usize].defs().start;
                self.define(self.function.value(def), to, facts);
            }
        }
    }

    fn run(&self, index: usize, facts: &mut Facts, report: &mut impl FnMut(Stage, &Facts)) {
        let (inst, locations) = (&self.function.insts[index], &self.program.locations);
        if let Some(form) = inst.form() {
            report(Stage::Before, facts);
            facts.destroy(inst.clobbers | T::scratch(form));
            // The epilogue takes the frame and the saved registers away.
            if T::flow(form) == Flow::Returns {
                facts.0.clear();
            }
        }
        // The moves of a copy have been made.
        if !matches!(inst.kind, Kind::Copy) {
            inst.defs().for_each(|def| facts.overwrite(locations[def]));
        }
        if inst.form().is_some() {
            report(Stage::During, facts);
        }
        for def in inst.defs() {
            let part = self.function.value(def);
            if self.is_named[part.index()] {
                facts
                    .0
                    .retain(|&fact| !matches!(fact, Fact::Holds(_, held) if held == part));
            }
            // One that nothing reads may have no place.
            if locations[def] != Location::Slot(0) {
                self.define(part, locations[def], facts);
            }
        }
        if inst.form().is_some() {
            report(Stage::After, facts);
        }
    }

    fn define(&self, part: Virtual, location: Location, facts: &mut Facts) {
        let copied = self.copies.get(&part).map(|&value| Operand::Value(value));
        if self.is_named[part.index()] {
            facts.add(Fact::Holds(location, part));
        } else if copied.is_none() {
            return;
        }
        facts.derive(|fact| match fact {
            Fact::Follows(operand, description)
                if operand == Operand::Part(part) || Some(operand) == copied =>
            {
                Some(Fact::Describes(location, description))
            }
            _ => None,
        });
    }

    /// Walks the blocks in the order of their code.
    fn replay(&self, starts: &[Option<Facts>], trace: &[Trace]) -> Vec<Sighting> {
        let mut log = Log::default();
        let mut events = trace.iter().copied();
        while let Some(event) = events.next() {
            let (block, mut offset) = match event {
                Trace::Block(block, offset) => (block, offset),
                Trace::End(offset) => {
                    log.update(Moment::at(offset), &Facts::default(), self.variables);
                    break;
                }
                Trace::Action(_) | Trace::Merged => unreachable!("a block's walk takes these"),
            };
            let mut facts = starts[block.index()].clone().unwrap_or_default();
            let (mut end, mut is_merged) = (offset, false);
            self.walk(block, &mut facts, |stage, facts| match stage {
                Stage::Before => {
                    // Nothing has been moved yet when the merged instruction starts.
                    if !is_merged {
                        log.update(Moment::at(offset), facts, self.variables);
                    }
                    (end, is_merged) = match events.next() {
                        Some(Trace::Action(end)) => (end, false),
                        _ => (offset, true),
                    };
                }
                Stage::During if end > offset + 1 => log.update(
                    Moment {
                        offset,
                        has_begun: true,
                    },
                    facts,
                    self.variables,
                ),
                Stage::During => {}
                Stage::After => offset = end,
            });
            log.update(Moment::at(offset), &facts, self.variables);
        }
        // The prologue leaves the arguments' registers alone.
        if let Some(&Trace::Block(_, entry)) = trace.first() {
            for sighting in &mut log.sightings {
                if sighting.extent.0 == Moment::at(entry)
                    && matches!(sighting.location, Some(Location::Register(_)))
                {
                    sighting.extent.0 = Moment::default();
                }
            }
        }
        log.sightings
    }
}

/// A sighting that has not ended.
struct Shown {
    sighting: Sighting,
    /// What it rests on, and the last round in which that held.
    fact: Fact,
    round: u32,
}

/// The sightings so far.
#[derive(Default)]
struct Log {
    sightings: Vec<Sighting>,
    open: FxHashMap<Piece, Shown>,
    /// What they were brought up to date with.
    facts: Vec<Fact>,
    /// How often that has happened.
    round: u32,
}

impl Log {
    /// A piece stays where it is shown for as long as it is there.
    fn update(&mut self, now: Moment, Facts(facts): &Facts, variables: &Variables) {
        if *facts == self.facts {
            return;
        }
        self.facts.clone_from(facts);
        self.round += 1;
        let mut others = Vec::new();
        for &fact in facts {
            let (Fact::Describes(_, description) | Fact::Follows(Operand::Fixed, description)) =
                fact
            else {
                continue;
            };
            let piece = variables.descriptions[description as usize].1;
            match self.open.get_mut(&piece) {
                Some(shown) if shown.fact == fact => shown.round = self.round,
                _ => others.push((piece, fact, description)),
            }
        }
        for (_, Shown { mut sighting, .. }) in
            self.open.extract_if(|_, shown| shown.round != self.round)
        {
            sighting.extent.1 = now;
            self.sightings
                .extend((sighting.extent.0 < now).then_some(sighting));
        }
        for (piece, fact, description) in others {
            let sighting = Sighting {
                description,
                location: fact.location(),
                extent: (now, now),
            };
            self.open.entry(piece).or_insert(Shown {
                sighting,
                fact,
                round: self.round,
            });
        }
    }
}
