//! The fixpoint engine.
//!
//! A fact is one [`Kind`] of property at one [`Position`]. Its *known* state holds whatever else
//! turns out to be true. Its *assumed* state starts at the best and only worsens, down to the known
//! one. Asking for a fact makes it if need be, and notes who asked; when it changes, those are
//! updated again. Once nothing changes, the assumptions support each other, and are true.
//!
//! A fact that needs more than its rounds retreats to its known state, which is always safe, and
//! those that relied on it follow as after any change. So the whole costs at most that many times
//! one update of each fact, and a long chain of calls is no reason to give up.

use std::collections::VecDeque;

use lindworm_ir::{Block, Global, Inst};
use rustc_hash::FxHashMap;

use crate::ipo::program::Program;

/// The best state of [`Lattice::Single`]: there is no value yet.
pub const NOTHING: u64 = u64::MAX - 1;

/// The worst state of [`Lattice::Single`].
pub const MANY: u64 = u64::MAX;

/// How the states of a kind of fact are ordered.
#[derive(Clone, Copy)]
pub enum Lattice {
    /// A bit for each thing that may happen.
    Hazards,
    /// A number of which more is better.
    Amount,
    /// [`NOTHING`], one 32-bit id, or [`MANY`].
    Single,
}

impl Lattice {
    pub fn best(self) -> u64 {
        match self {
            Self::Hazards => 0,
            Self::Amount => u64::MAX,
            Self::Single => NOTHING,
        }
    }

    pub fn worst(self) -> u64 {
        match self {
            Self::Hazards | Self::Single => u64::MAX,
            Self::Amount => 0,
        }
    }

    /// The best state that is no better than either.
    pub fn meet(self, first: u64, second: u64) -> u64 {
        match self {
            Self::Hazards => first | second,
            Self::Amount => first.min(second),
            Self::Single if first == NOTHING || first == second => second,
            Self::Single if second == NOTHING => first,
            Self::Single => MANY,
        }
    }

    /// A state, improved by what is known.
    fn at_least(self, state: u64, known: u64) -> u64 {
        match self {
            Self::Hazards => state & known,
            Self::Amount => state.max(known),
            Self::Single if known == MANY => state,
            Self::Single => known,
        }
    }
}

/// What in a function a fact is about.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Position {
    Function,
    Result,
    /// An argument or an instruction.
    Value(Inst),
    Block(Block),
}

/// A kind of fact. Each is a `static`, whose address tells it from the others.
pub struct Kind {
    pub lattice: Lattice,
    /// What the IR alone shows.
    pub known: fn(&Program, Global, Position) -> u64,
    /// What follows from other facts. It must not improve when they worsen.
    pub update: fn(&mut Solver, Global, Position) -> u64,
}

struct Fact {
    kind: &'static Kind,
    function: Global,
    position: Position,
    known: u64,
    assumed: u64,
    rounds: u32,
    is_queued: bool,
    /// The list of the facts that have asked for this one since it last changed.
    last_dependency: u32,
}

/// A link of such a list.
#[derive(Clone, Copy)]
struct Dependency {
    dependent: u32,
    previous: u32,
}

/// Ends a list.
const END: u32 = u32::MAX;

/// The facts about one function. A table for each keeps the look-ups of an update close together.
type Indices = FxHashMap<(*const Kind, Position), u32>;

pub struct Solver<'a, 'm> {
    pub program: &'a Program<'m>,
    facts: Vec<Fact>,
    indices: Vec<Indices>,
    dependencies: Vec<Dependency>,
    queue: VecDeque<u32>,
    updating: Option<u32>,
    max_rounds: u32,
}

/// The facts, once they hold.
pub struct Solution {
    states: Vec<u64>,
    indices: Vec<Indices>,
}

impl<'a, 'm> Solver<'a, 'm> {
    pub fn new(program: &'a Program<'m>, max_rounds: u32) -> Self {
        Self {
            program,
            facts: Vec::new(),
            indices: vec![Indices::default(); program.module.globals.id_count()],
            dependencies: Vec::new(),
            queue: VecDeque::new(),
            updating: None,
            max_rounds,
        }
    }

    /// The assumed state of a fact. The one being updated now depends on it.
    pub fn ask(&mut self, kind: &'static Kind, function: Global, position: Position) -> u64 {
        let next = self.facts.len() as u32;
        let index = *self.indices[function.index()]
            .entry((kind, position))
            .or_insert(next);
        if index == next {
            self.facts.push(Fact {
                kind,
                function,
                position,
                known: (kind.known)(self.program, function, position),
                assumed: kind.lattice.best(),
                rounds: 0,
                is_queued: false,
                last_dependency: END,
            });
            self.enqueue(index);
        }
        let fact = &mut self.facts[index as usize];
        if let Some(dependent) = self.updating.filter(|_| fact.assumed != fact.known) {
            let last = self.dependencies.get(fact.last_dependency as usize);
            if last.is_none_or(|it| it.dependent != dependent) {
                let link = self.dependencies.len() as u32;
                let previous = std::mem::replace(&mut fact.last_dependency, link);
                self.dependencies.push(Dependency {
                    dependent,
                    previous,
                });
            }
        }
        fact.assumed
    }

    /// The meet of a state for each item. It stops asking once the fact being updated can lose no more.
    pub fn meet_over<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut state_of: impl FnMut(&mut Self, T) -> u64,
    ) -> u64 {
        let Fact { kind, known, .. } = self.facts[self.updating.expect("an update") as usize];
        let mut state = kind.lattice.best();
        for item in items {
            state = kind.lattice.meet(state, state_of(self, item));
            if kind.lattice.at_least(state, known) == known {
                break;
            }
        }
        state
    }

    /// The assumed state of the fact being updated.
    pub fn assumed(&self) -> u64 {
        self.facts[self.updating.expect("an update") as usize].assumed
    }

    fn enqueue(&mut self, index: u32) {
        let fact = &mut self.facts[index as usize];
        if fact.assumed != fact.known && !std::mem::replace(&mut fact.is_queued, true) {
            self.queue.push_back(index);
        }
    }

    /// Updates facts until none changes, starting in the order in which they were asked for.
    pub fn solve(mut self) -> Solution {
        while let Some(index) = self.queue.pop_front() {
            self.update(index);
        }
        Solution {
            states: self.facts.iter().map(|fact| fact.assumed).collect(),
            indices: self.indices,
        }
    }

    fn update(&mut self, index: u32) {
        let fact = &mut self.facts[index as usize];
        (fact.is_queued, fact.rounds) = (false, fact.rounds + 1);
        let Fact {
            kind,
            function,
            position,
            known,
            assumed,
            rounds,
            ..
        } = *fact;
        self.updating = Some(index);
        let found = match rounds > self.max_rounds {
            true => known,
            false => (kind.update)(self, function, position),
        };
        let state = kind
            .lattice
            .at_least(kind.lattice.meet(assumed, found), known);
        if state != assumed {
            let fact = &mut self.facts[index as usize];
            fact.assumed = state;
            let mut link = std::mem::replace(&mut fact.last_dependency, END);
            while let Some(&Dependency {
                dependent,
                previous,
            }) = self.dependencies.get(link as usize)
            {
                self.enqueue(dependent);
                link = previous;
            }
        }
    }
}

impl Solution {
    /// The state of a fact; the worst, if nothing asked for it.
    pub fn get(&self, kind: &'static Kind, function: Global, position: Position) -> u64 {
        let index = self.indices[function.index()].get(&(kind, position));
        index.map_or(kind.lattice.worst(), |&index| self.states[index as usize])
    }
}
