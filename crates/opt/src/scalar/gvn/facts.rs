//! What the branches above a block say about values in it.

use lindworm_analysis::Flow;
use lindworm_analysis::conditions::{Comparison, each_consequence};
use lindworm_analysis::integers::Width;
use lindworm_analysis::ranges::Range;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Constant, Flags, FloatPredicate, Inst, IntPredicate, Opcode, Value};
use rustc_hash::FxHashMap;

use crate::scalar::jump_threading::only_case;

/// How many of the latest facts about a value are consulted.
const MAX_FACTS: usize = 8;

const NONE: u32 = u32::MAX;

/// A test of a value that holds in a block and in all that it dominates.
struct Fact {
    test: Comparison,
    from: Block,
    earlier: u32,
}

pub struct Facts {
    facts: Vec<Fact>,
    /// The latest fact about each value.
    latest: Vec<u32>,
    /// For a pair of floats, each test that holds of them, and from which block on.
    floats: FxHashMap<[Value; 2], Vec<(FloatPredicate, Block)>>,
}

impl Facts {
    pub fn new(editor: &Editor) -> Self {
        Self {
            facts: Vec::new(),
            latest: vec![NONE; editor.inst_count()],
            floats: FxHashMap::default(),
        }
    }

    /// Notes what the one edge into a block says.
    pub fn enter(&mut self, editor: &Editor, block: Block) {
        let Some(branch) = editor
            .only_predecessor(block)
            .map(|from| editor.terminator(from))
        else {
            return;
        };
        if editor.opcode(branch) != Opcode::CondBr {
            return only_case(editor, branch, block)
                .into_iter()
                .for_each(|test| self.add(block, test));
        }
        self.assume(
            editor,
            block,
            editor.operand(branch, 0),
            editor.block_operand(branch, 1) == block,
        );
    }

    /// Notes the value of a condition, for the rest of a block and all that it dominates.
    pub fn assume(&mut self, editor: &Editor, block: Block, condition: Value, holds: bool) {
        each_consequence(editor, condition, holds, |lhs, holds| {
            self.add(
                block,
                Comparison {
                    predicate: IntPredicate::Eq,
                    lhs,
                    rhs: Constant::bool(holds).into(),
                },
            );
            if let Some(test) = Comparison::of(editor, lhs).map(|test| test.being(holds)) {
                self.add(block, test);
                self.add(block, test.swapped());
            } else if let Some(test) = editor.made_by(lhs, Opcode::FCmp) {
                let ([x, y], stated) = (editor.first_operands(test), editor.float_predicate(test));
                let predicate = if holds { stated } else { stated.inverse() };
                for (pair, predicate) in [([x, y], predicate), ([y, x], predicate.swapped())] {
                    self.floats
                        .entry(pair)
                        .or_default()
                        .push((predicate, block));
                }
            }
        });
    }

    fn add(&mut self, from: Block, test: Comparison) {
        if let Some(latest) = test
            .lhs
            .as_inst()
            .and_then(|it| self.latest.get_mut(it.index()))
        {
            let earlier = std::mem::replace(latest, self.facts.len() as u32);
            self.facts.push(Fact {
                test,
                from,
                earlier,
            });
        }
    }

    /// The tests of a value that hold in a block. The walk never comes back to where others held.
    #[inline]
    fn about(
        &mut self,
        flow: &Flow,
        value: Value,
        block: Block,
    ) -> impl Iterator<Item = Comparison> {
        let mut first = None;
        if let Some(latest) = value
            .as_inst()
            .and_then(|it| self.latest.get_mut(it.index()))
        {
            while let Some(fact) = self
                .facts
                .get(*latest as usize)
                .filter(|it| !flow.dominates(it.from, block))
            {
                *latest = fact.earlier;
            }
            first = self.facts.get(*latest as usize);
        }
        let chain = std::iter::successors(first, |fact| self.facts.get(fact.earlier as usize));
        chain
            .take(MAX_FACTS)
            .filter(move |fact| flow.dominates(fact.from, block))
            .map(|fact| fact.test)
    }

    /// Replaces the operands that are known to equal an integer or null.
    #[inline]
    pub fn substitute(&mut self, editor: &mut Editor, flow: &Flow, inst: Inst) {
        let is_tested = |it: &Value| {
            it.as_inst()
                .is_some_and(|it| self.latest.get(it.index()).is_some_and(|&it| it != NONE))
        };
        if editor.operands(inst).iter().any(is_tested) {
            self.substitute_each(editor, flow, inst);
        }
    }

    fn substitute_each(&mut self, editor: &mut Editor, flow: &Flow, inst: Inst) {
        for position in 0..editor.operands(inst).len() {
            let operand = editor.operand(inst, position);
            let is_pinned = |test: &Comparison| {
                test.predicate == IntPredicate::Eq && test.rhs.as_small().is_some()
            };
            let pinned = self
                .about(flow, operand, editor.block_of(inst))
                .find(is_pinned);
            if let Some(test) = pinned.filter(|_| editor.opcode(inst) != Opcode::Alloca) {
                editor.set_operand(inst, position, test.rhs);
            }
        }
    }

    /// Notes the test of a phi that holds on every edge into its block, as a loop's does of its counter.
    pub fn enter_header(&mut self, editor: &Editor, header: Block) {
        for phi in editor
            .phis(header)
            .filter(|&it| editor.ty(it).is_int() && editor.incoming(it).len() == 2)
        {
            let mut tests = editor
                .incoming(phi)
                .map(|(value, from)| bound_on_edge(editor, value, from, header));
            if let (Some(Some(first)), Some(Some(second))) = (tests.next(), tests.next())
                && first == second
                && first
                    .1
                    .as_inst()
                    .is_none_or(|it| editor.block_of(it) != header)
            {
                self.add(
                    header,
                    Comparison {
                        predicate: first.0,
                        lhs: phi.into(),
                        rhs: first.1,
                    },
                );
            }
        }
    }

    /// The bounds of a value in a block, if any fact bears on them.
    fn range(&mut self, editor: &Editor, flow: &Flow, value: Value, block: Block) -> Option<Range> {
        let mut tests = self.about(flow, value, block).peekable();
        let width = tests.peek().and(Width::of_value(editor, value))?;
        let narrow = |range: Range, test: Comparison| {
            range.passing(test.predicate, Range::of(editor, test.rhs, width))
        };
        Some(tests.fold(Range::of(editor, value, width), narrow))
    }

    /// The outcome of a test, if the facts tell it. Also makes a signed operation unsigned,
    /// if they allow that.
    pub fn conclude(&mut self, editor: &mut Editor, flow: &Flow, inst: Inst) -> Option<Value> {
        let (block, subject) = (editor.block_of(inst), editor.operand(inst, 0));
        let (opcode, flags) = match editor.opcode(inst) {
            Opcode::ICmp => {
                return self
                    .decide(editor, flow, inst)
                    .map(|holds| Constant::bool(holds).into());
            }
            Opcode::FCmp => {
                return self
                    .decide_floats(editor, flow, inst)
                    .map(|holds| Constant::bool(holds).into());
            }
            Opcode::SExt => (Opcode::ZExt, Flags::NON_NEGATIVE),
            Opcode::SDiv | Opcode::SRem
                if editor.module.as_signed(editor.operand(inst, 1))? <= 0 =>
            {
                return None;
            }
            Opcode::SDiv => (Opcode::UDiv, editor.flags(inst)),
            Opcode::SRem => (Opcode::URem, Flags::empty()),
            _ => return None,
        };
        if self.range(editor, flow, subject, block)?.is_non_negative() {
            editor.set_opcode(inst, opcode);
            editor.set_flags(inst, flags);
        }
        None
    }

    /// A predicate has a bit for each way in which two floats can compare: equal, greater, less, unordered.
    fn decide_floats(&self, editor: &Editor, flow: &Flow, inst: Inst) -> Option<bool> {
        let latest = self
            .floats
            .get(&editor.first_operands(inst))?
            .iter()
            .rev()
            .take(MAX_FACTS);
        let holding = latest.filter(|it| flow.dominates(it.1, editor.block_of(inst)));
        let possible = holding.fold(FloatPredicate::True as u8, |all, it| all & it.0 as u8);
        match possible & editor.float_predicate(inst) as u8 {
            0 => Some(false),
            passing => (passing == possible).then_some(true),
        }
    }

    /// `x - C <u n` holds where `x <=u n` does and `x` is at least `C`, as in a check of `a[i - 1]`.
    fn decide_below(
        &mut self,
        editor: &Editor,
        flow: &Flow,
        asked: Comparison,
        block: Block,
    ) -> Option<bool> {
        let add = editor
            .made_by(asked.lhs, Opcode::Add)
            .filter(|_| asked.predicate == IntPredicate::Ult)?;
        let [x, added] = editor.first_operands(add);
        let taken = u64::try_from(editor.module.as_signed(added)?.checked_neg()?)
            .ok()
            .filter(|&it| it > 0)?;
        let is_at_most = Comparison {
            predicate: IntPredicate::Ule,
            lhs: x,
            rhs: asked.rhs,
        };
        self.about(flow, x, block)
            .find_map(|test| test.implies(editor, is_at_most))
            .filter(|&holds| holds)?;
        (self.range(editor, flow, x, block)?.unsigned.0 >= taken).then_some(true)
    }

    fn decide(&mut self, editor: &Editor, flow: &Flow, inst: Inst) -> Option<bool> {
        let (asked, block) = (Comparison::of(editor, inst.into())?, editor.block_of(inst));
        let implied = self
            .about(flow, asked.lhs, block)
            .find_map(|test| test.implies(editor, asked));
        implied
            .or_else(|| self.decide_below(editor, flow, asked, block))
            .or_else(|| {
                let lhs = self.range(editor, flow, asked.lhs, block)?;
                let rhs = self
                    .range(editor, flow, asked.rhs, block)
                    .unwrap_or_else(|| Range::of(editor, asked.rhs, lhs.width));
                lhs.decide(asked.predicate, rhs)
            })
    }
}

/// The test that a value has passed on the way from one block to another.
fn bound_on_edge(
    editor: &Editor,
    value: Value,
    mut from: Block,
    mut to: Block,
) -> Option<(IntPredicate, Value)> {
    if editor.only_successor(from).is_some() {
        (from, to) = (editor.only_predecessor(from)?, from);
    }
    let branch = editor.made_by(editor.terminator(from).into(), Opcode::CondBr)?;
    let [is_yes, is_no] = [1, 2].map(|position| editor.block_operand(branch, position) == to);
    let test = Comparison::of(editor, editor.operand(branch, 0))
        .filter(|_| is_yes != is_no)?
        .being(is_yes);
    let test = Some(if test.rhs == value {
        test.swapped()
    } else {
        test
    })
    .filter(|it| it.lhs == value)?;
    // `0 <u n` is written `n != 0`.
    let is_below =
        test.predicate == IntPredicate::Ne && editor.module.as_unsigned(value) == Some(0);
    Some((
        if is_below {
            IntPredicate::Ult
        } else {
            test.predicate
        },
        test.rhs,
    ))
}
