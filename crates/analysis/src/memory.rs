//! Which write each instruction comes after: a light form of memory SSA.
//!
//! Every instruction that may write starts a new state of all memory, and so does every block where
//! different states may meet. Finding the write that matters to a location is a walk up those
//! states, which a budget keeps short.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Opcode, Value};
use smallvec::SmallVec;

use crate::Flow;
use crate::alias::{Aliases, Location};
use crate::effects::writes_memory;

/// A state of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum State {
    /// After an instruction that may write.
    After(Inst),
    /// At the start of the function, or of a block where states meet.
    Start(Block),
}

impl State {
    /// The state as one word, for keys.
    pub fn id(self) -> Value {
        match self {
            Self::After(inst) => inst.into(),
            Self::Start(block) => block.into(),
        }
    }

    fn from_id(id: Value) -> Self {
        id.as_inst()
            .map_or_else(|| Self::Start(id.as_block().expect("a state")), Self::After)
    }
}

/// The state of memory at each instruction. Removing instructions leaves it valid.
pub struct MemoryStates {
    before: Vec<Value>,
    at_end: Vec<Value>,
    /// What the stores that walks have met write, and each one's position in that list.
    written: Vec<Location>,
    positions: Vec<u32>,
    /// The last search that passed the start of each block.
    visits: Vec<u32>,
    searches: u32,
    /// What the walks ask.
    pub aliases: Aliases,
}

impl MemoryStates {
    /// Numbers the states, in linear time.
    pub fn new(editor: &Editor, flow: &Flow) -> Self {
        let mut before = vec![Block::ENTRY.into(); editor.inst_count()];
        let mut at_end: Vec<Value> = vec![Block::ENTRY.into(); editor.block_count()];
        for &block in flow.order() {
            let mut arriving = flow
                .graph
                .predecessors(block)
                .iter()
                .map(|from| at_end[from.index()]);
            let agreed = arriving
                .next()
                .filter(|&first| arriving.all(|other| other == first));
            let mut state = agreed
                .filter(|_| !flow.starts_cycle(block))
                .unwrap_or(block.into());
            for inst in editor.block_insts(block) {
                before[inst.index()] = state;
                if writes_memory(editor.module, editor, inst) {
                    state = inst.into();
                }
            }
            at_end[block.index()] = state;
        }
        let visits = vec![0; editor.block_count()];
        Self {
            before,
            at_end,
            written: Vec::new(),
            positions: Vec::new(),
            visits,
            searches: 0,
            aliases: Aliases::default(),
        }
    }

    /// The state before an instruction that was there from the start.
    #[inline]
    pub fn before(&self, inst: Inst) -> State {
        State::from_id(self.before[inst.index()])
    }

    /// The state after a block's terminator.
    #[inline]
    pub fn at_end(&self, block: Block) -> State {
        State::from_id(self.at_end[block.index()])
    }

    /// An earlier state in which a location holds the same, as early as the budget allows.
    pub fn last_change(
        &mut self,
        editor: &Editor,
        flow: &Flow,
        mut state: State,
        location: &Location,
        budget: &mut u32,
    ) -> State {
        while *budget > 0 {
            *budget -= 1;
            state = match state {
                State::After(write) if self.changes(editor, write, location) => break,
                State::After(write) => self.before(write),
                State::Start(block) => match self.skip_merge(editor, flow, block, location, budget)
                {
                    Some(earlier) => earlier,
                    None => break,
                },
            };
        }
        state
    }

    #[inline(always)]
    fn changes(&mut self, editor: &Editor, write: Inst, location: &Location) -> bool {
        if !editor.is_placed(write) {
            return false;
        }
        if editor.opcode(write) != Opcode::Store || !editor.access(write).is_plain() {
            return self.aliases.may_write(editor, write, location);
        }
        let position = self.look_up(editor, write);
        self.aliases
            .may_alias(editor, &self.written[position], location)
    }

    /// A store's position in `written`. Its entry holds until a value that it names is replaced.
    #[inline]
    fn look_up(&mut self, editor: &Editor, store: Inst) -> usize {
        if self.positions.is_empty() {
            self.positions.resize(self.before.len(), u32::MAX);
        }
        let is_there = |value: Value| value.as_inst().is_none_or(|it| !editor.is_removed(it));
        let position = &mut self.positions[store.index()];
        if !self
            .written
            .get(*position as usize)
            .is_some_and(|it| is_there(it.base) && is_there(it.object))
        {
            *position = self.written.len() as u32;
            self.written.push(Location::of(editor, store));
        }
        *position as usize
    }

    /// Has a store's address read again, since it may have become simpler.
    pub fn forget(&mut self, store: Inst) {
        if let Some(position) = self.positions.get_mut(store.index()) {
            *position = u32::MAX;
        }
    }

    /// The state at the end of a block's immediate dominator, if no path from there changes a location.
    fn skip_merge(
        &mut self,
        editor: &Editor,
        flow: &Flow,
        merge: Block,
        location: &Location,
        budget: &mut u32,
    ) -> Option<State> {
        let top = self.at_end(flow.dominators().parent(merge)?);
        let is_fixed = flow.is_available(editor, location.base, merge);
        let mut pending: SmallVec<[Block; 16]> = SmallVec::from_slice(&[merge]);
        self.searches += 1;
        self.visits[merge.index()] = self.searches;
        while let Some(block) = pending.pop() {
            for &from in flow.graph.predecessors(block) {
                // Round a loop, an address that is computed inside it is another address.
                if !is_fixed && flow.rank(from) >= flow.rank(merge) {
                    return None;
                }
                let mut state = self.at_end(from);
                while state != top {
                    *budget = budget.checked_sub(1)?;
                    match state {
                        State::After(write) if self.changes(editor, write, location) => {
                            return None;
                        }
                        State::After(write) => state = self.before(write),
                        State::Start(inner) => {
                            if std::mem::replace(&mut self.visits[inner.index()], self.searches)
                                != self.searches
                            {
                                pending.push(inner);
                            }
                            break;
                        }
                    }
                }
                *budget =
                    budget.checked_sub(u32::from(flow.graph.predecessors(block).len() > 2))?;
            }
        }
        Some(top)
    }
}
