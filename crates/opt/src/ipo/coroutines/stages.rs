//! The strongly connected components of a coroutine's blocks, by Kosaraju's method. Linear time.

use lindworm_ir::Block;
use lindworm_ir::edit::Editor;
use lindworm_ir::graph::{Graph, Walk};

/// Blocks that lead to each other share a stage, and no edge leads to an earlier one.
pub struct Stages {
    numbers: Vec<Option<usize>>,
    /// For each stage, whether it has a cycle.
    repeats: Vec<bool>,
}

impl Stages {
    pub fn new(editor: &Editor) -> Self {
        let (mut graph, mut walk) = (Graph::default(), Walk::default());
        let (count, successors) = (editor.block_count(), |block| editor.successors(block));
        graph.compute_among(count, editor.blocks_by_id(), successors);
        walk.compute(&graph);
        let (mut numbers, mut repeats) = (vec![None; count], Vec::new());
        let mut pending = Vec::new();
        for &first in walk.order() {
            if numbers[first.index()].is_some() {
                continue;
            }
            pending.push(first);
            while let Some(block) = pending.pop() {
                if walk.reaches(block) && numbers[block.index()].is_none() {
                    numbers[block.index()] = Some(repeats.len());
                    pending.extend(graph.predecessors(block));
                }
            }
            repeats.push(walk.starts_cycle(first));
        }
        Self { numbers, repeats }
    }

    /// A block that nothing reaches has none.
    pub fn of(&self, block: Block) -> Option<usize> {
        self.numbers[block.index()]
    }

    /// Whether a path leads from a block back to it.
    pub fn is_in_cycle(&self, block: Block) -> bool {
        self.of(block).is_some_and(|stage| self.repeats[stage])
    }
}
