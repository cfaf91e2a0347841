//! A natural loop in the shape that passes want.

use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Block, Inst, MetadataKind, Value};
use smallvec::SmallVec;

use crate::Flow;

/// Some operands of terminators.
pub type Edges = SmallVec<[Use; 4]>;

/// The edges that lead back to a header, and those that enter its loop. It needs only the dominators.
pub fn edges_into(editor: &Editor, flow: &Flow, header: Block) -> (Edges, Edges) {
    editor.edges_into(header).partition(|edge| {
        let from = editor.block_of(edge.user);
        flow.knows(from) && flow.dominates(header, from)
    })
}

/// A loop with one way in and one way round.
#[derive(Clone, Copy)]
pub struct Loop<'a> {
    /// The graph that it lies in.
    pub flow: &'a Flow,
    /// The block that leads into it, and nowhere else.
    pub preheader: Block,
    /// Its first block.
    pub header: Block,
    /// The block that leads back.
    pub latch: Block,
}

impl<'a> Loop<'a> {
    /// The loop with a header, if it has the shape.
    pub fn new(editor: &Editor, flow: &'a Flow, header: Block) -> Option<Self> {
        let (back, entering) = edges_into(editor, flow, header);
        let (&[back], &[entering]) = (&back[..], &entering[..]) else {
            return None;
        };
        let (preheader, latch) = (editor.block_of(entering.user), editor.block_of(back.user));
        editor.only_successor(preheader).map(|_| Self {
            flow,
            preheader,
            header,
            latch,
        })
    }

    /// Its blocks, each after its dominators.
    pub fn blocks(&self) -> &'a [Block] {
        self.flow.nest.blocks(self.header)
    }

    /// Whether it holds a block.
    #[inline]
    pub fn contains(&self, block: Block) -> bool {
        self.flow.nest.contains(self.header, block)
    }

    /// Whether no cycle lies inside it.
    pub fn is_innermost(&self) -> bool {
        self.blocks()[1..]
            .iter()
            .all(|&block| !self.flow.starts_cycle(block))
    }

    /// Whether a value is defined outside it.
    #[inline]
    pub fn is_invariant(&self, editor: &Editor, value: Value) -> bool {
        value
            .as_inst()
            .is_none_or(|inst| !self.contains(editor.block_of(inst)))
    }

    /// Whether one of its blocks runs in each round that reaches the latch.
    pub fn always_runs(&self, block: Block) -> bool {
        self.flow.dominates(block, self.latch)
    }

    /// Its instructions.
    pub fn insts<'e>(
        &self,
        editor: &'e Editor,
    ) -> impl Iterator<Item = Inst> + Clone + use<'a, 'e> {
        self.blocks()
            .iter()
            .flat_map(|&block| editor.block_insts(block))
    }

    /// The edges that leave it, and where each goes.
    pub fn exits(&self, editor: &Editor) -> SmallVec<[(Use, Block); 4]> {
        let terminators = self.blocks().iter().map(|&block| editor.terminator(block));
        let edges = terminators.flat_map(|user| {
            let targets = editor.operands(user).iter().enumerate();
            targets.filter_map(move |(position, operand)| {
                Some((Use { user, position }, operand.as_block()?))
            })
        });
        edges.filter(|&(_, to)| !self.contains(to)).collect()
    }

    /// The number in its `!llvm.loop` hint `llvm.loop.NAME`: 1 for a hint that has none.
    pub fn hint(&self, editor: &Editor, name: &str) -> Option<u64> {
        let (module, store) = (editor.module, &editor.module.metadata);
        let hints = editor.attachment(editor.terminator(self.latch), MetadataKind::LOOP)?;
        store.operands(hints).iter().find_map(|&hint| {
            let (key, rest) = store.operands(hint?).split_first()?;
            store
                .string((*key)?)?
                .strip_prefix(b"llvm.loop.")
                .filter(|&it| it == name.as_bytes())?;
            let number = rest
                .first()
                .and_then(|&it| module.as_unsigned(store.constant(it?)?));
            Some(number.map_or(1, |it| it as u64))
        })
    }
}
