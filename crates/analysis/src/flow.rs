//! The control flow of a function that is being edited, computed when it is asked for.

use std::cell::{Cell, OnceCell};

use lindworm_ir::edit::Editor;
use lindworm_ir::graph::{Dominators, Graph, Walk};
use lindworm_ir::{Block, Inst, Opcode, Value};

use crate::Nest;

/// The graph, dominators and loops of one function. Each stays as it is until it is updated.
#[derive(Default)]
pub struct Flow {
    /// The edges, those from unreachable blocks included.
    pub graph: Graph,
    walk: Walk,
    /// The tree is in one of these: unbuilt, until someone asks for it.
    unbuilt: Cell<Option<Box<Dominators>>>,
    dominators: OnceCell<Box<Dominators>>,
    /// The loops, after [`update_loops`](Self::update_loops).
    pub nest: Nest,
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
    #[inline]
    pub fn update(&mut self, editor: &mut Editor) {
        if self.version != Some(editor.flow_version()) {
            self.compute(editor);
            self.version = Some(editor.flow_version());
        }
    }

    fn compute_graph(&mut self, editor: &Editor) {
        let (count, successors) = (editor.block_count(), |block| editor.successors(block));
        let present = editor.blocks_by_id();
        self.graph.compute_among(count, present, successors);
    }

    fn compute(&mut self, editor: &mut Editor) {
        self.compute_graph(editor);
        self.walk.compute(&self.graph);
        if let Some(tree) = self.dominators.take() {
            self.unbuilt.set(Some(tree));
        }
        if self.order().len() < editor.present_block_count() {
            self.remove_unreachable(editor);
        }
    }

    fn remove_unreachable(&mut self, editor: &mut Editor) {
        let dead: Vec<Block> = editor
            .blocks()
            .filter(|&block| !self.knows(block))
            .collect();
        let has_edges = dead
            .iter()
            .any(|&block| !self.graph.successors(block).is_empty());
        editor.remove_blocks(&dead);
        if has_edges {
            self.compute_graph(editor);
        }
    }

    /// The dominator tree.
    #[inline]
    pub fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| {
            let mut tree = self.unbuilt.take().unwrap_or_default();
            tree.compute_after(&self.graph, &self.walk);
            tree
        })
    }

    /// [`update`](Self::update), and the loops too.
    pub fn update_loops(&mut self, editor: &mut Editor) {
        self.update(editor);
        if self.nest_version != self.version {
            let mut nest = std::mem::take(&mut self.nest);
            match self.has_cycles() {
                true => nest.compute(&self.graph, self.dominators()),
                false => nest.clear(self.graph.block_count()),
            }
            self.nest = nest;
            self.nest_version = self.version;
        }
    }

    /// The blocks in reverse postorder.
    #[inline]
    pub fn order(&self) -> &[Block] {
        self.walk.order()
    }

    /// A block's position in [`order`](Self::order).
    #[inline]
    pub fn rank(&self, block: Block) -> u32 {
        self.walk.rank(block)
    }

    /// Whether a block existed at the last update.
    #[inline]
    pub fn knows(&self, block: Block) -> bool {
        self.walk.reaches(block)
    }

    /// Whether every path from the entry to `lower` passes `upper`.
    #[inline]
    pub fn dominates(&self, upper: Block, lower: Block) -> bool {
        self.dominators().dominates(upper, lower)
    }

    /// Whether any edge goes backwards, as one in every cycle does.
    pub fn has_cycles(&self) -> bool {
        self.walk.has_cycles()
    }

    /// Whether an edge goes back to a block.
    #[inline]
    pub fn starts_cycle(&self, block: Block) -> bool {
        self.walk.starts_cycle(block)
    }

    /// Whether an edge goes back to a block from one that it dominates.
    pub fn starts_loop(&self, block: Block) -> bool {
        let is_latch = |&from: &Block| self.dominates(block, from);
        self.starts_cycle(block) && self.graph.predecessors(block).iter().any(is_latch)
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
