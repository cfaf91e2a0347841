//! How often a loop goes round, in terms of values from before it.
//!
//! Each test that can end the loop gives a [`Limit`]: a number of rounds in which it certainly does
//! not. That is all that a faster copy of the loop needs, if the loop itself then does the rest.

use lindworm_ir::edit::Editor;
use lindworm_ir::fold::compare_integers;
use lindworm_ir::{Block, Flags, IntPredicate, Opcode, Value};
use smallvec::{SmallVec, smallvec};

use crate::Loop;
use crate::conditions::{Comparison, logical_sides};
use crate::effects::goes_on;
use crate::integers::Width;
use crate::recurrence::{Recurrence, Recurrences, Sum};

/// A loop with more tests is not counted.
const MAX_LIMITS: usize = 8;

/// The loop goes on while `counter predicate bound` holds.
#[derive(Clone, Debug)]
pub struct Test {
    /// Its step is not zero.
    pub counter: Recurrence,
    /// The test.
    pub predicate: IntPredicate,
    /// What the counter is compared with.
    pub bound: Sum,
    /// The width of both.
    pub width: Width,
    /// Whether the test fails once the counter reaches the bound, and does not wrap past it.
    pub is_exact: bool,
}

/// One condition for going on.
#[derive(Clone, Debug)]
pub enum Limit {
    /// A test of a counter.
    Counted(Test),
    /// A condition from before the loop, and what it has to be.
    Fixed(Value, bool),
}

impl Test {
    /// Whether the counter moves toward the bound, from a start that passes the test.
    pub fn approaches(&self) -> bool {
        use IntPredicate::*;
        self.predicate == Ne
            || (self.counter.step > 0) == matches!(self.predicate, Ult | Ule | Slt | Sle)
    }

    /// Whether the counter may step over the bound. That it then wraps in the end is undefined
    /// behaviour only if nothing else stops the loop.
    fn may_miss_bound(&self) -> bool {
        self.predicate == IntPredicate::Ne
            && self.counter.step.unsigned_abs() != 1
            && self.failing_round().is_none()
    }

    /// The number of the first round in which the test fails, if that is a known one.
    pub fn failing_round(&self) -> Option<u64> {
        let (width, step) = (self.width, self.counter.step);
        let distance = self.counter.start.distance_to(&self.bound)?;
        let (start, bound) = match self.predicate {
            _ if self.bound.terms.is_empty() => (self.counter.start.constant, self.bound.constant),
            IntPredicate::Ne => (0, distance),
            _ => return None,
        };
        let fails = |&round: &u64| {
            let counter = width.wrap(start.wrapping_add(step.wrapping_mul(round as i64)) as u64);
            !compare_integers(
                self.predicate,
                width.0,
                counter.into(),
                width.wrap(bound as u64).into(),
            )
        };
        let reached = width.wrap(distance.wrapping_mul(step.signum()) as u64) / step.unsigned_abs();
        let last = if self.approaches() { reached } else { 0 };
        [0, last, last.saturating_add(1)].into_iter().find(fails)
    }
}

/// The limits of a loop.
#[derive(Clone, Debug)]
pub struct Trips {
    /// The latch's test, if it has just one and that is exact.
    pub last: Option<Test>,
    /// All the others.
    pub others: SmallVec<[Limit; 2]>,
    /// Whether a round may end before the latch's test: by another exit, or in a call.
    pub may_stop_early: bool,
}

impl Trips {
    /// Fails unless each way out has a limit.
    pub fn of(editor: &Editor, cycle: &Loop) -> Option<Self> {
        let exits = cycle.exits(editor);
        let stops = |inst| !goes_on(editor.module, editor, inst);
        let mut trips = Self {
            last: None,
            others: SmallVec::new(),
            may_stop_early: exits.len() > 1 || cycle.insts(editor).any(stops),
        };
        let is_last =
            |test: &Test| test.is_exact && !(trips.may_stop_early && test.may_miss_bound());
        for (edge, _) in exits {
            let block = editor.block_of(edge.user);
            match &limits(editor, cycle, block)?[..] {
                [Limit::Counted(test)] if block == cycle.latch && is_last(test) => {
                    trips.last = Some(test.clone())
                }
                all => trips.others.extend(all.iter().cloned()),
            }
        }
        let is_counted = trips.last.is_some()
            || trips
                .others
                .iter()
                .any(|it| matches!(it, Limit::Counted(_)));
        (is_counted && trips.others.len() <= MAX_LIMITS).then_some(trips)
    }

    /// How often the body runs at most, if that is a constant.
    pub fn constant(&self) -> Option<u64> {
        self.last.as_ref()?.failing_round()?.checked_add(1)
    }
}

/// The test under which a block of a loop stays in it, if it has just one and runs in each round.
pub fn only_test(editor: &Editor, cycle: &Loop, block: Block) -> Option<Test> {
    match &limits(editor, cycle, block)?[..] {
        [Limit::Counted(test)] => Some(test.clone()),
        _ => None,
    }
}

fn limits(editor: &Editor, cycle: &Loop, block: Block) -> Option<SmallVec<[Limit; 2]>> {
    let branch = editor.made_by(editor.terminator(block).into(), Opcode::CondBr)?;
    let [stays, other] =
        [1, 2].map(|position| cycle.contains(editor.block_operand(branch, position)));
    if stays == other || !cycle.always_runs(block) {
        return None;
    }
    let mut pending: SmallVec<[Value; 4]> = smallvec![editor.operand(branch, 0)];
    let mut found = SmallVec::new();
    while let Some(condition) = pending.pop() {
        match logical_sides(editor, condition, stays) {
            _ if pending.len() + found.len() > MAX_LIMITS => return None,
            _ if cycle.is_invariant(editor, condition) => {
                found.push(Limit::Fixed(condition, stays))
            }
            Some(sides) => pending.extend(sides),
            None => found.push(Limit::Counted(test(
                editor,
                cycle,
                Comparison::of(editor, condition)?.being(stays),
            )?)),
        }
    }
    Some(found)
}

fn test(editor: &Editor, cycle: &Loop, comparison: Comparison) -> Option<Test> {
    use IntPredicate::*;
    let mut lines = Recurrences::new(editor, *cycle);
    let (left, right) = (lines.of(comparison.lhs)?, lines.of(comparison.rhs)?);
    let (Comparison { predicate, lhs, .. }, mut counter, bound) = match (left.step, right.step) {
        (_, 0) => (comparison, left, right),
        (0, _) => (comparison.swapped(), right, left),
        _ => return None,
    };
    let width = Width(editor.value_type(lhs).int_bits().unwrap_or(64));
    counter.step = width.signed(width.wrap(counter.step as u64));
    if counter.step == 0 || predicate == Eq {
        return None;
    }
    let takes_every_value =
        counter.step.unsigned_abs() == 1 && matches!(predicate, Ne | Ult | Ugt | Slt | Sgt);
    let mut test = Test {
        counter,
        predicate,
        bound: bound.start,
        width,
        is_exact: false,
    };
    test.is_exact = test.approaches()
        && (takes_every_value
            || test.failing_round().is_some()
            || never_wraps(editor, cycle, lhs, predicate));
    Some(test)
}

/// Whether a value is a counter's next, which would be poison if it wrapped as a test reads it.
fn never_wraps(editor: &Editor, cycle: &Loop, value: Value, predicate: IntPredicate) -> bool {
    let Some(step) = value.as_inst() else {
        return false;
    };
    let flags = match editor.opcode(step) {
        Opcode::GetElementPtr if !predicate.is_signed() => {
            Flags::NO_UNSIGNED_SIGNED_WRAP | Flags::NO_UNSIGNED_WRAP
        }
        Opcode::Add if predicate.is_signed() => Flags::NO_SIGNED_WRAP,
        Opcode::Add => Flags::NO_UNSIGNED_WRAP,
        _ => return false,
    };
    let phi = editor.made_by(editor.operand(step, 0), Opcode::Phi);
    editor.flags(step).intersects(flags)
        && phi.is_some_and(|phi| {
            editor.block_of(phi) == cycle.header && editor.incoming_value(phi, cycle.latch) == value
        })
}
