//! Turns variables into SSA, after Braun and others (2013), with worklists for their recursion.
//!
//! The graph is complete by now, so no block needs sealing. A variable gets a phi at each block
//! where it is live, and then the phis that merge only one value are replaced by it. One that lives
//! through many blocks is read by way of its `Shortcuts`, and gets phis only where writes meet.

use lindworm_ir::graph::Graph;
use lindworm_ir::{Module, Value};
use smallvec::SmallVec;

use super::shortcuts::Shortcuts;
use super::variables::{Merge, Variables};
use crate::draft::Draft;

impl Variables {
    /// Places or replaces every phi that a read has made.
    pub fn finish(&mut self, module: &Module, draft: &mut Draft) {
        if self.merges.is_empty() {
            return;
        }
        self.find_operands(draft);
        let is_needed = self.replace_trivial(module, draft);
        for (merge, _) in self.merges.iter().zip(is_needed).filter(|it| it.1) {
            draft.lead(merge.phi, merge.block);
        }
    }

    /// Reads each phi's variable in its predecessors, which may make more phis.
    fn find_operands(&mut self, draft: &mut Draft) {
        let mut graph = Graph::default();
        graph.compute_from(draft.open.block_count(), |block| {
            let terminator = draft.open.terminator(block).into_iter();
            terminator.flat_map(|terminator| draft.open.destinations(terminator))
        });
        let mut shortcuts = Shortcuts::new(&graph, self.types.len());
        let (mut operands, mut done): (SmallVec<[Value; 8]>, _) = (SmallVec::new(), 0);
        while let Some(&merge) = self.merges.get(done) {
            operands.clear();
            let source = shortcuts.source(merge, &self.writers[merge.variable as usize]);
            let sources = match source {
                Some(_) => source.as_slice(),
                None => graph.predecessors(merge.block),
            };
            for &from in sources {
                operands.extend([self.read(draft, merge.variable, from), from.into()]);
            }
            draft.open.set_operands(merge.phi, &operands);
            done += 1;
        }
    }

    /// Returns, for each merge, whether its phi is left.
    fn replace_trivial(&self, module: &Module, draft: &mut Draft) -> Vec<bool> {
        let count = self.merges.len();
        let mut merge_of = vec![None; draft.open.inst_count()];
        for (index, merge) in self.merges.iter().enumerate() {
            merge_of[merge.phi.index()] = Some(index as u32);
        }
        let merge_of = |value: Value| Some(merge_of[value.as_inst()?.index()]? as usize);
        let mut users = vec![SmallVec::<[u32; 4]>::new(); count];
        for (index, merge) in (0..).zip(&self.merges) {
            for used in draft.open.operands(merge.phi).iter() {
                merge_of(*used).inspect(|&used| users[used].push(index));
            }
        }
        // Later merges lie nearer to the writes, so they go first.
        let mut pending: Vec<u32> = (0..count as u32).collect();
        let (mut is_needed, mut is_pending) = (vec![true; count], vec![true; count]);
        while let Some(index) = pending.pop().map(|index| index as usize) {
            is_pending[index] = false;
            let Some(value) = self.sole_value(module, draft, self.merges[index]) else {
                continue;
            };
            draft.open.forward(self.merges[index].phi, value);
            is_needed[index] = false;
            let mut affected = std::mem::take(&mut users[index]);
            affected.retain(|user| is_needed[*user as usize]);
            for &user in &affected {
                if !std::mem::replace(&mut is_pending[user as usize], true) {
                    pending.push(user);
                }
            }
            if let Some(heir) = merge_of(value) {
                users[heir].extend(affected);
            }
        }
        is_needed
    }

    /// The one value that a phi merges besides itself, unless it merges more.
    fn sole_value(&self, module: &Module, draft: &mut Draft, merge: Merge) -> Option<Value> {
        let mut sole = None;
        for position in (0..draft.open.operands(merge.phi).len()).step_by(2) {
            let value = draft.open.resolve(draft.open.operand(merge.phi, position));
            if value != merge.phi.into() && sole.replace(value).is_some_and(|other| other != value)
            {
                return None;
            }
        }
        Some(sole.unwrap_or_else(|| module.zero(self.types[merge.variable as usize]).into()))
    }
}
