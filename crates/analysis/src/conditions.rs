//! What the outcome of one comparison says about another.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Constant, IntPredicate, Opcode, Value};

use crate::integers::{Width, literal};

/// A test on two integers or pointers, which need not be an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Comparison {
    /// The test.
    pub predicate: IntPredicate,
    /// The left operand.
    pub lhs: Value,
    /// The right operand.
    pub rhs: Value,
}

impl Comparison {
    /// The test that an `icmp` makes.
    #[inline]
    pub fn of(editor: &Editor, value: Value) -> Option<Self> {
        let inst = editor.made_by(value, Opcode::ICmp)?;
        let [lhs, rhs] = editor.first_operands(inst);
        Some(Self {
            predicate: editor.int_predicate(inst),
            lhs,
            rhs,
        })
    }

    /// This test if `holds`, and otherwise its inverse.
    #[must_use]
    pub fn being(self, holds: bool) -> Self {
        let predicate = if holds {
            self.predicate
        } else {
            self.predicate.inverse()
        };
        Self { predicate, ..self }
    }

    /// The same test with its operands changed over.
    #[must_use]
    pub fn swapped(self) -> Self {
        Self {
            predicate: self.predicate.swapped(),
            lhs: self.rhs,
            rhs: self.lhs,
        }
    }

    /// The outcome of another test, given that this one holds.
    pub fn implies(self, editor: &Editor, other: Self) -> Option<bool> {
        let other = if other.lhs == self.rhs {
            other.swapped()
        } else {
            other
        };
        if (self.lhs, self.rhs) == (other.lhs, other.rhs) {
            let (given, asked) = (outcomes(self.predicate), outcomes(other.predicate));
            return (given & !asked == 0 || given & asked == 0).then_some(given & asked != 0);
        }
        let ((subject, given), (other_subject, asked)) =
            (self.as_arc(editor)?, other.as_arc(editor)?);
        match () {
            () if subject != other_subject => None,
            () if asked.contains(given) => Some(true),
            () => asked.complement().contains(given).then_some(false),
        }
    }

    /// A test against a literal, as a value and the set that it must lie in. Looks through an `add`.
    pub fn as_arc(self, editor: &Editor) -> Option<(Value, Arc)> {
        let bound = literal(editor.module, self.rhs)?;
        let arc = Arc::passing(self.predicate, bound, Width::of_value(editor, self.lhs)?);
        let add = editor.made_by(self.lhs, Opcode::Add);
        Some(
            match add.and_then(|add| Some((add, literal(editor.module, editor.operand(add, 1))?))) {
                Some((add, offset)) => (editor.operand(add, 0), arc.shifted(offset.wrapping_neg())),
                None => (self.lhs, arc),
            },
        )
    }
}

/// One bit for each way in which two numbers can stand: equal, or less or greater in each reading.
pub fn outcomes(predicate: IntPredicate) -> u8 {
    use IntPredicate::*;
    match predicate {
        Eq => 0b00001,
        Ult => 0b00110,
        Ugt => 0b11000,
        Slt => 0b01010,
        Sgt => 0b10100,
        _ => 0b11111 ^ outcomes(predicate.inverse()),
    }
}

/// The numbers that follow one, wrapping round.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arc {
    /// The first number.
    pub start: u64,
    /// How many there are, up to all of the width.
    pub count: u128,
    /// The numbers' width.
    pub width: Width,
}

impl Arc {
    /// The numbers that pass a test against a bound.
    pub fn passing(predicate: IntPredicate, bound: u64, width: Width) -> Self {
        use IntPredicate::*;
        let start = if predicate.is_signed() {
            width.sign()
        } else {
            0
        };
        let below = u128::from(width.wrap(bound.wrapping_sub(start)));
        match predicate {
            Eq => Self {
                start: bound,
                count: 1,
                width,
            },
            Ult | Slt => Self {
                start,
                count: below,
                width,
            },
            Ule | Sle => Self {
                start,
                count: below + 1,
                width,
            },
            _ => Self::passing(predicate.inverse(), bound, width).complement(),
        }
    }

    fn circle(self) -> u128 {
        1 << self.width.0
    }

    /// Whether it holds every number.
    pub fn is_full(self) -> bool {
        self.count == self.circle()
    }

    /// The first number after it.
    pub fn end(self) -> u64 {
        self.width.wrap(self.start.wrapping_add(self.count as u64))
    }

    /// All other numbers.
    #[must_use]
    pub fn complement(self) -> Self {
        Self {
            start: self.end(),
            count: self.circle() - self.count,
            ..self
        }
    }

    /// Each number plus an offset.
    #[must_use]
    pub fn shifted(self, offset: u64) -> Self {
        Self {
            start: self.width.wrap(self.start.wrapping_add(offset)),
            ..self
        }
    }

    fn distance_to(self, other: Self) -> u128 {
        self.width.wrap(other.start.wrapping_sub(self.start)).into()
    }

    /// Whether it holds all the numbers of another.
    pub fn contains(self, other: Self) -> bool {
        self.is_full() || other.count == 0 || self.distance_to(other) + other.count <= self.count
    }

    /// The numbers in either, if they form one arc.
    pub fn union(self, other: Self) -> Option<Self> {
        let extend = |first: Self, second: Self| {
            let distance = if second.count == 0 {
                0
            } else {
                first.distance_to(second)
            };
            let count = (distance + second.count).clamp(first.count, first.circle());
            (distance <= first.count).then_some(Self { count, ..first })
        };
        extend(self, other).or_else(|| extend(other, self))
    }
}

/// The two sides of an `and` of conditions, or of the `select` that stands for one. With `or`
/// in place of `and` if `is_and` is false.
#[inline]
pub fn logical_sides(editor: &Editor, value: Value, is_and: bool) -> Option<[Value; 2]> {
    let inst = value.as_inst()?;
    match (editor.opcode(inst), is_and) {
        (Opcode::And, true) | (Opcode::Or, false) => Some(editor.first_operands(inst)),
        (Opcode::Select, _) => {
            let [condition, yes, no] = editor.first_operands(inst);
            let (other, decided) = if is_and { (yes, no) } else { (no, yes) };
            (decided == Constant::bool(!is_and).into()).then_some([condition, other])
        }
        _ => None,
    }
}

/// Calls `visit` with each condition whose value follows from that of `condition`, itself included.
pub fn each_consequence(
    editor: &Editor,
    condition: Value,
    holds: bool,
    mut visit: impl FnMut(Value, bool),
) {
    const MAX_CONSEQUENCES: usize = 8;
    let mut pending: smallvec::SmallVec<[(Value, bool); 4]> =
        smallvec::smallvec![(condition, holds)];
    for _ in 0..MAX_CONSEQUENCES {
        let Some((value, holds)) = pending.pop() else {
            return;
        };
        visit(value, holds);
        if let Some(sides) = logical_sides(editor, value, holds) {
            pending.extend(sides.map(|side| (side, holds)));
        } else if let Some(not) = editor.made_by(value, Opcode::Xor)
            && editor.operand(not, 1) == Constant::TRUE.into()
        {
            pending.push((editor.operand(not, 0), !holds));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use lindworm_ir::fold::compare_integers;

    fn members(arc: Arc) -> u32 {
        (0..arc.count as u64).fold(0, |set, at| set | 1 << arc.width.wrap(arc.start + at))
    }

    #[test]
    fn arcs_behave_as_their_sets() {
        let tests = IntPredicate::ALL
            .iter()
            .flat_map(|&test| (0..8).map(move |bound| (test, bound)));
        let arcs: Vec<_> = tests
            .clone()
            .map(|(test, bound)| Arc::passing(test, bound, Width(3)))
            .collect();
        for ((test, bound), &arc) in tests.zip(&arcs) {
            let passing = (0..8).filter(|&it| compare_integers(test, 3, it, bound.into()));
            assert_eq!(members(arc), passing.fold(0, |set, it| set | 1 << it));
            for other in arcs.iter().map(|it| it.shifted(3)) {
                assert_eq!(arc.contains(other), members(other) & !members(arc) == 0);
                assert!(
                    arc.union(other)
                        .is_none_or(|it| members(it) == members(arc) | members(other))
                );
            }
        }
    }
}
