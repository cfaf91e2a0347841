//! Passes on natural loops, and the shape that they want loops to have.

pub mod deletion;
pub mod indvars;
pub mod licm;
mod promotion;
pub mod rotate;
pub mod unroll;

use lindworm_analysis::Flow;
use lindworm_analysis::conditions::Comparison;
use lindworm_analysis::known_bits::counting_step;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Block, Flags, Inst, MetadataKind, Opcode, Value};
use smallvec::SmallVec;

type Edges = SmallVec<[Use; 4]>;

/// `loop-simplify`: gives each loop one block that leads into it and one that leads back, where the
/// edges allow that. Leaves the loops of `flow` up to date.
pub fn simplify(editor: &mut Editor, flow: &mut Flow) {
    flow.update_loops(editor);
    for &header in flow.nest.headers() {
        let (back, entering) = edges_into(editor, flow, header);
        let is_preheader = |edge: &Use| editor.opcode(edge.user) == Opcode::Br;
        if !matches!(&entering[..], [only] if is_preheader(only))
            && can_gather(editor, &entering, header)
        {
            let preheader = editor.split_edges(&entering, header);
            editor.name_block_after(preheader, header, ".preheader");
        }
        if back.len() > 1 && can_gather(editor, &back, header) {
            // Edges with different hints close different loops of the source.
            let hints_of = |edge: &Use| editor.attachment(edge.user, MetadataKind::LOOP);
            let hints =
                hints_of(&back[0]).filter(|&it| back.iter().all(|edge| hints_of(edge) == Some(it)));
            let latch = editor.split_edges(&back, header);
            editor.set_attachment(editor.terminator(latch), MetadataKind::LOOP, hints);
        }
    }
    flow.update_loops(editor);
}

/// The edges that lead back to a header, and those that enter its loop.
fn edges_into(editor: &Editor, flow: &Flow, header: Block) -> (Edges, Edges) {
    editor
        .edges_into(header)
        .partition(|edge| flow.nest.contains(header, editor.block_of(edge.user)))
}

fn can_gather(editor: &Editor, edges: &[Use], to: Block) -> bool {
    edges
        .iter()
        .all(|edge| editor.can_split_edge(editor.block_of(edge.user), to))
}

/// A loop with one way in and one way round.
#[derive(Clone, Copy)]
struct Loop<'a> {
    flow: &'a Flow,
    preheader: Block,
    header: Block,
    latch: Block,
}

/// A phi that a literal is added to each time round.
struct Counter {
    phi: Inst,
    next: Inst,
    start: Value,
    step: u64,
    flags: Flags,
}

impl<'a> Loop<'a> {
    fn new(editor: &Editor, flow: &'a Flow, header: Block) -> Option<Self> {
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

    fn blocks(&self) -> &'a [Block] {
        self.flow.nest.blocks(self.header)
    }

    fn contains(&self, block: Block) -> bool {
        self.flow.nest.contains(self.header, block)
    }

    /// Whether no cycle lies inside it.
    fn is_innermost(&self) -> bool {
        self.blocks()[1..]
            .iter()
            .all(|&block| !self.flow.starts_cycle(block))
    }

    fn is_invariant(&self, editor: &Editor, value: Value) -> bool {
        value
            .as_inst()
            .is_none_or(|inst| !self.contains(editor.block_of(inst)))
    }

    fn insts<'e>(&self, editor: &'e Editor) -> impl Iterator<Item = Inst> + use<'a, 'e> {
        self.blocks()
            .iter()
            .flat_map(|&block| editor.block_insts(block))
    }

    /// The edges that leave it, and where each goes.
    fn exits(&self, editor: &Editor) -> SmallVec<[(Use, Block); 4]> {
        let terminators = self.blocks().iter().map(|&block| editor.terminator(block));
        let edges = terminators.flat_map(|user| {
            let targets = editor.operands(user).iter().enumerate();
            targets.filter_map(move |(position, operand)| {
                Some((Use { user, position }, operand.as_block()?))
            })
        });
        edges.filter(|&(_, to)| !self.contains(to)).collect()
    }

    fn counter(&self, editor: &Editor, phi: Inst) -> Option<Counter> {
        let next = editor.incoming_value(phi, self.latch);
        let (step, flags) = counting_step(editor, phi, next)?;
        Some(Counter {
            phi,
            next: next.as_inst()?,
            start: editor.incoming_value(phi, self.preheader),
            step,
            flags,
        })
    }

    /// The test under which the latch goes round again, with the counter or its next value on the left.
    fn latch_test(&self, editor: &Editor) -> Option<(Counter, Comparison)> {
        let branch = editor.made_by(editor.terminator(self.latch).into(), Opcode::CondBr)?;
        let [yes, no] = [1, 2].map(|position| editor.block_operand(branch, position));
        let test = Comparison::of(editor, editor.operand(branch, 0))
            .filter(|_| self.contains(yes) != self.contains(no))?;
        let test = test.being(yes == self.header);
        let test = if self.is_invariant(editor, test.lhs) {
            test.swapped()
        } else {
            test
        };
        let stepped = editor
            .made_by(test.lhs, Opcode::Add)
            .map_or(test.lhs, |add| editor.operand(add, 0));
        let phi = editor
            .made_by(stepped, Opcode::Phi)
            .filter(|&it| editor.block_of(it) == self.header)?;
        let counter = self
            .counter(editor, phi)
            .filter(|it| test.lhs == it.phi.into() || test.lhs == it.next.into())?;
        self.is_invariant(editor, test.rhs)
            .then_some((counter, test))
    }
}
