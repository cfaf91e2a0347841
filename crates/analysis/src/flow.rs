//! The control flow of a function that is being edited, computed when it is asked for.

use lindworm_ir::edit::Editor;
use lindworm_ir::graph::{Dominators, Graph};
use lindworm_ir::{Block, Inst, Opcode, Value};

use crate::Nest;

/// The graph, dominators and loops of one function. Each stays as it is until it is updated.
#[derive(Default)]
pub struct Flow {
    /// The edges, those from unreachable blocks included.
    pub graph: Graph,
    /// The dominator tree.
    pub dominators: Dominators,
    /// The loops, after [`update_loops`](Self::update_loops).
    pub nest: Nest,
    ranks: Vec<u32>,
    version: Option<u32>,
    nest_version: Option<u32>,
}

impl Flow {
    /// Forgets the function, to serve another one in the same storage.
    pub fn reset(&mut self) {
        (self.version, self.nest_version) = (None, None);
    }

    /// Brings the graph and the dominators up to date, and removes the blocks that never run.
    ///
    /// So passes never meet such blocks, in which a value can be defined as itself.
    pub fn update(&mut self, editor: &mut Editor) {
        if self.version == Some(editor.flow_version()) {
            return;
        }
        self.compute(editor);
        let is_dead = |&block: &Block| !self.dominators.is_reachable(block);
        let dead: Vec<Block> = editor.blocks().filter(is_dead).collect();
        let has_edges = dead
            .iter()
            .any(|&block| !self.graph.successors(block).is_empty());
        for block in dead {
            editor.remove_block(block);
        }
        if has_edges {
            self.compute_graph(editor);
        }
        self.version = Some(editor.flow_version());
    }

    fn compute_graph(&mut self, editor: &Editor) {
        self.graph.compute_from(editor.block_count(), |block| {
            let successors = editor.has_block(block).then(|| editor.successors(block));
            successors.into_iter().flatten()
        });
    }

    fn compute(&mut self, editor: &Editor) {
        self.compute_graph(editor);
        self.dominators.compute(&self.graph);
        self.ranks.clear();
        self.ranks.resize(editor.block_count(), u32::MAX);
        for (rank, block) in self.dominators.reverse_postorder().iter().enumerate() {
            self.ranks[block.index()] = rank as u32;
        }
    }

    /// [`update`](Self::update), and the loops too.
    pub fn update_loops(&mut self, editor: &mut Editor) {
        self.update(editor);
        if self.nest_version != self.version {
            self.nest.compute(&self.graph, &self.dominators);
            self.nest_version = self.version;
        }
    }

    /// The blocks in reverse postorder.
    #[inline]
    pub fn order(&self) -> &[Block] {
        self.dominators.reverse_postorder()
    }

    /// A block's position in [`order`](Self::order).
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.ranks[block.index()]
    }

    /// Whether a block existed at the last update.
    #[inline]
    pub fn knows(&self, block: Block) -> bool {
        self.ranks
            .get(block.index())
            .is_some_and(|&rank| rank != u32::MAX)
    }

    /// Whether every path from the entry to `lower` passes `upper`.
    #[inline]
    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        self.dominators.dominates(upper, lower)
    }

    /// Whether any edge goes backwards, as one in every cycle does.
    pub fn has_cycles(&self) -> bool {
        self.order().iter().any(|&block| self.starts_cycle(block))
    }

    /// Whether an edge goes back to a block.
    #[inline]
    pub fn starts_cycle(&self, block: Block) -> bool {
        let predecessors = self.graph.predecessors(block);
        predecessors
            .iter()
            .any(|&from| self.rank(from) >= self.rank(block))
    }

    /// Each block in order, with whether it may run more than once: a backward edge spans it.
    pub fn repetitions(&self) -> impl Iterator<Item = (Block, bool)> {
        self.order().iter().scan(None, |cycles_end, &block| {
            let sources = self
                .graph
                .predecessors(block)
                .iter()
                .map(|&from| self.rank(from));
            *cycles_end = sources.max().max(*cycles_end);
            Some((block, *cycles_end >= Some(self.rank(block))))
        })
    }

    /// Whether a value is defined on every path to the start of a block, outside that block.
    pub fn is_available(&self, editor: &Editor, value: Value, block: Block) -> bool {
        let Some(inst) = value
            .as_inst()
            .filter(|&it| editor.opcode(it) != Opcode::Argument)
        else {
            return true;
        };
        let home = editor.block_of(inst);
        match editor.opcode(inst) {
            Opcode::Invoke => self.is_after_return(editor, inst, block),
            Opcode::CallBr => false,
            _ => home != block && self.dominates(home, block),
        }
    }

    fn is_after_return(&self, editor: &Editor, invoke: Inst, block: Block) -> bool {
        let normal = editor
            .destinations(invoke)
            .next()
            .expect("an invoke returns somewhere");
        editor.only_predecessor(normal).is_some() && self.dominates(normal, block)
    }
}
