//! `jump-threading`: leads an edge past a branch whose outcome is known on it.
//!
//! The outcome follows from the values that phis take on the edge, or from the branches just before
//! it. The block is copied for such edges if it is short. Loop headers are left alone.

use lindworm_analysis::Flow;
use lindworm_analysis::conditions::{Comparison, each_consequence};
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Block, Constant, Inst, IntPredicate, Opcode, Sort, Value};
use lindworm_target::Machine;
use smallvec::SmallVec;

use crate::support::duplicate::{copy_cost, copy_for_edges};
use crate::support::simplify::simplify;
use crate::support::specialize::taken_successor;
use crate::support::ssa::promote;

/// The most that a copy of a block may cost.
const MAX_COST: usize = 8;

/// How many branches before an edge are consulted.
const MAX_BRANCHES: usize = 3;

const MAX_DEPTH: u32 = 3;
const MAX_EDGES: usize = 128;

/// Says whether anything changed, after which another run may find more.
pub fn run(editor: &mut Editor, flow: &mut Flow, target: &Machine) -> bool {
    flow.update(editor);
    let (version, mut slots) = (editor.flow_version(), Vec::new());
    for &block in flow.order() {
        let is_conditional = matches!(
            editor.opcode(editor.terminator(block)),
            Opcode::CondBr | Opcode::Switch
        );
        if is_conditional
            && editor.predecessors(block).nth(1).is_some()
            && !flow.starts_cycle(block)
        {
            thread_block(editor, target, block, &mut slots);
        }
    }
    let changed = editor.flow_version() != version;
    promote(editor, flow, &slots);
    changed
}

fn thread_block(editor: &mut Editor, target: &Machine, block: Block, slots: &mut Vec<Inst>) {
    let terminator = editor.terminator(block);
    let condition = editor.operand(terminator, 0);
    if !may_depend_on_edge(editor, condition, block, 0) || editor.is_pad(block) {
        return;
    }
    let cases = editor.operands(terminator).len() / 2;
    if copy_cost(editor, target, block, MAX_COST + cases).is_none() || cases > MAX_EDGES {
        return;
    }
    let decide = |edge: Use| {
        let from =
            Some(editor.block_of(edge.user)).filter(|&from| editor.can_split_edge(from, block))?;
        let value = Edge::new(editor, from, block).value(condition, 0)?;
        Some((
            taken_successor(editor.module, editor, terminator, value)?,
            edge,
        ))
    };
    let mut known: Vec<(Block, Use)> = editor
        .edges_into(block)
        .take(MAX_EDGES)
        .filter_map(decide)
        .collect();
    known.order_by_key(|it| it.0);
    for group in known.chunk_by(|a, b| a.0 == b.0) {
        let edges: SmallVec<[Use; 4]> = group.iter().map(|it| it.1).collect();
        if editor.predecessors(block).nth(edges.len()).is_none() {
            return editor.branch_only_to(block, group[0].0);
        }
        copy_for_edges(editor, block, &edges, Some(group[0].0), slots);
    }
}

/// A quick test: a condition that uses a load or call of its own block is the same on every edge.
fn may_depend_on_edge(editor: &Editor, value: Value, block: Block, depth: u32) -> bool {
    let Some(inst) = value.as_inst() else {
        return false;
    };
    match editor.opcode(inst) {
        _ if editor.block_of(inst) != block => !editor.has_one_use(inst),
        Opcode::Phi => true,
        Opcode::Load | Opcode::Call => false,
        _ => {
            depth < MAX_DEPTH
                && editor
                    .operands(inst)
                    .iter()
                    .any(|&it| may_depend_on_edge(editor, it, block, depth + 1))
        }
    }
}

/// What is known on one edge.
struct Edge<'a, 'm> {
    editor: &'a Editor<'m>,
    from: Block,
    to: Block,
    conditions: SmallVec<[(Value, bool); 4]>,
    tests: SmallVec<[Comparison; 4]>,
}

impl<'a, 'm> Edge<'a, 'm> {
    fn new(editor: &'a Editor<'m>, from: Block, to: Block) -> Self {
        let mut edge = Self {
            editor,
            from,
            to,
            conditions: SmallVec::new(),
            tests: SmallVec::new(),
        };
        let steps = std::iter::successors(Some((from, to)), |&(upper, _)| {
            Some((editor.only_predecessor(upper)?, upper))
        });
        for (upper, lower) in steps.take(MAX_BRANCHES + 1) {
            let branch = editor.terminator(upper);
            match *editor.operands(branch) {
                [condition, yes, no] if editor.opcode(branch) == Opcode::CondBr && yes != no => {
                    each_consequence(editor, condition, yes == lower.into(), |value, holds| {
                        edge.conditions.push((value, holds));
                        edge.tests
                            .extend(Comparison::of(editor, value).map(|test| test.being(holds)));
                    });
                }
                _ => edge.tests.extend(only_case(editor, branch, lower)),
            }
        }
        edge
    }

    /// What a value of the block would be, in terms of values before the edge.
    fn value(&self, value: Value, depth: u32) -> Option<Value> {
        let editor = self.editor;
        let Some(inst) = value.as_inst().filter(|&it| editor.block_of(it) == self.to) else {
            return Some(self.refine(value));
        };
        match editor.opcode(inst) {
            Opcode::Phi => return Some(self.refine(editor.incoming_value(inst, self.from))),
            Opcode::Load | Opcode::Call => return None,
            _ if depth == MAX_DEPTH => return None,
            _ => {}
        }
        let known: SmallVec<[_; 3]> = editor
            .operands(inst)
            .iter()
            .map(|&it| self.value(it, depth + 1))
            .collect();
        let operands: SmallVec<[_; 3]> = known
            .iter()
            .zip(editor.operands(inst))
            .map(|(known, &own)| known.unwrap_or(own))
            .collect();
        let simpler = simplify(editor, editor.operation(inst), &operands);
        let is_earlier = |value: &Value| {
            value
                .as_inst()
                .is_none_or(|it| editor.block_of(it) != self.to)
        };
        simpler
            .filter(is_earlier)
            .map(|it| self.refine(it))
            .or_else(|| {
                let predicate = editor.operation(inst).int_predicate()?;
                self.outcome(Comparison {
                    predicate,
                    lhs: known[0]?,
                    rhs: known[1]?,
                })
            })
    }

    fn outcome(&self, asked: Comparison) -> Option<Value> {
        let holds = self
            .tests
            .iter()
            .find_map(|test| test.implies(self.editor, asked))?;
        Some(Constant::bool(holds).into())
    }

    /// A constant for a value from before the edge, if the branches tell one.
    fn refine(&self, value: Value) -> Value {
        let tested = self
            .conditions
            .iter()
            .find(|it| it.0 == value)
            .map(|it| Constant::bool(it.1).into());
        let is_pinned = |test: &&Comparison| {
            test.predicate == IntPredicate::Eq && test.lhs == value && test.rhs.as_small().is_some()
        };
        let pinned = || self.tests.iter().find(is_pinned).map(|test| test.rhs);
        tested
            .or_else(pinned)
            .or_else(|| self.outcome(Comparison::of(self.editor, value)?))
            .unwrap_or(value)
    }
}

/// The test that a short switch has made, if just one case leads to a block.
pub fn only_case(editor: &Editor, switch: Inst, target: Block) -> Option<Comparison> {
    if editor.opcode(switch) != Opcode::Switch
        || editor.operands(switch).len() > 64
        || editor.block_operand(switch, 1) == target
    {
        return None;
    }
    let mut cases = editor.cases(switch).filter(|case| case.1 == target);
    let rhs = cases.next().filter(|_| cases.next().is_none())?.0;
    Some(Comparison {
        predicate: IntPredicate::Eq,
        lhs: editor.operand(switch, 0),
        rhs,
    })
}
