//! Makes the code for sums, trip counts and run-time checks, at the end of a block.

use lindworm_analysis::dependence::{Check, Sweep};
use lindworm_analysis::integers::Width;
use lindworm_analysis::recurrence::{Assumption, Extension, Recurrence, Sum, Term};
use lindworm_analysis::trips::{Limit, Test};
use lindworm_ir::Opcode::*;
use lindworm_ir::edit::{Editor, Place};
use lindworm_ir::{Constant, Flags, IntPredicate, Intrinsic, Opcode, Operation, Type, Value};

use crate::support::simplify::simplify;

/// Adds instructions without flags, and only where nothing simpler will do.
pub struct Expander<'a, 'm> {
    pub editor: &'a mut Editor<'m>,
    place: Place,
}

impl<'a, 'm> Expander<'a, 'm> {
    pub fn new(editor: &'a mut Editor<'m>, place: impl Into<Place>) -> Self {
        Self {
            editor,
            place: place.into(),
        }
    }

    fn make(&mut self, operation: Operation, operands: &[Value]) -> Value {
        simplify(self.editor, operation, operands)
            .unwrap_or_else(|| self.editor.at(self.place).push(operation, operands).into())
    }

    pub fn literal(&self, number: i64) -> Value {
        self.editor.module.int(Type::I64, number).into()
    }

    pub fn binary(&mut self, opcode: Opcode, lhs: Value, rhs: Value) -> Value {
        self.make(
            Operation::new(opcode, self.editor.value_type(lhs)),
            &[lhs, rhs],
        )
    }

    pub fn binary_with(&mut self, opcode: Opcode, lhs: Value, rhs: i64) -> Value {
        let rhs = self.editor.module.int(self.editor.value_type(lhs), rhs);
        self.binary(opcode, lhs, rhs.into())
    }

    pub fn compare(&mut self, predicate: IntPredicate, lhs: Value, rhs: Value) -> Value {
        self.make(Operation::new(ICmp, Type::I1).with(predicate), &[lhs, rhs])
    }

    fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        self.make(
            Operation::new(Select, self.editor.value_type(yes)),
            &[condition, yes, no],
        )
    }

    pub fn freeze(&mut self, value: Value) -> Value {
        self.make(
            Operation::new(Freeze, self.editor.value_type(value)),
            &[value],
        )
    }

    fn cast(&mut self, opcode: Opcode, value: Value, ty: Type) -> Value {
        match self.editor.value_type(value) == ty {
            true => value,
            false => self.make(Operation::new(opcode, ty), &[value]),
        }
    }

    pub fn least(&mut self, first: Value, second: Value) -> Value {
        self.editor
            .at(self.place)
            .intrinsic(Intrinsic::UMin, &[Type::I64], &[first, second])
            .into()
    }

    fn add_terms(&mut self, terms: &[Term], constant: i64) -> Value {
        let mut total = self.literal(0);
        for term in terms {
            let cast = match term.extension {
                _ if self.editor.value_type(term.value).is_pointer() => PtrToInt,
                Extension::Signed => SExt,
                Extension::Unsigned => ZExt,
            };
            let value = self.cast(cast, term.value, Type::I64);
            total = match term.factor {
                -1 => self.binary(Sub, total, value),
                factor => {
                    let multiple = self.binary_with(Mul, value, factor);
                    self.binary(Add, multiple, total)
                }
            };
        }
        self.binary_with(Add, total, constant)
    }

    /// A sum as an `i64`.
    pub fn number(&mut self, sum: &Sum) -> Value {
        self.add_terms(&sum.terms, sum.constant)
    }

    /// A sum whose first term is a pointer, as one.
    pub fn address(&mut self, sum: &Sum) -> Value {
        let index = self.add_terms(&sum.terms[1..], 0);
        let base = self.advance(sum.terms[0].value, index, 1);
        self.advance(base, self.literal(sum.constant), 1)
    }

    /// A pointer or an integer after so many steps.
    pub fn advance(&mut self, start: Value, count: Value, step: i64) -> Value {
        let (types, ty) = (&self.editor.module.types, self.editor.value_type(start));
        if !ty.is_pointer() {
            let count = self.cast(Trunc, count, ty);
            let distance = self.binary_with(Mul, count, step);
            return self.binary(Add, distance, start);
        }
        let (element, index) = match step {
            // A larger step could be past the limit on the size of a type.
            2..=0xffff_ffff => (types.array(Type::I8, step as u64), count),
            _ => (Type::I8, self.binary_with(Mul, count, step)),
        };
        self.make(
            Operation::new(GetElementPtr, ty)
                .with(element)
                .with_flags(Flags::empty()),
            &[start, index],
        )
    }

    /// The value of a type that a recurrence has in a round.
    pub fn in_round(&mut self, line: &Recurrence, ty: Type, round: Value) -> Value {
        let start = match ty.is_pointer() {
            true => self.address(&line.start),
            false => {
                let number = self.number(&line.start);
                self.cast(Trunc, number, ty)
            }
        };
        self.advance(start, round, line.step)
    }

    /// In how many rounds a test certainly passes. If it is exact, it fails in the next.
    pub fn passing_rounds(&mut self, test: &Test) -> Value {
        use IntPredicate::*;
        let (ty, rises) = (Type::int(test.width.0), test.counter.step > 0);
        let [start, bound] = [&test.counter.start, &test.bound].map(|sum| {
            let number = self.number(sum);
            self.cast(Trunc, number, ty)
        });
        let distance = match test.approaches() {
            true => self.number(&test.bound.clone().plus(&test.counter.start, -1)),
            false => self.number(&Sum::from(end_of_range(test)).plus(&test.counter.start, -1)),
        };
        let distance = self.binary_with(Mul, distance, if rises { 1 } else { -1 });
        let distance = self.cast(Trunc, distance, ty);
        let distance = self.cast(ZExt, distance, Type::I64);
        let stride = test.counter.step.unsigned_abs() as i64;
        if test.predicate == Ne {
            return self.binary_with(UDiv, distance, stride);
        }
        let is_strict = test.approaches() && matches!(test.predicate, Ult | Ugt | Slt | Sgt);
        let room = self.binary_with(Add, distance, -i64::from(is_strict));
        let later = self.binary_with(UDiv, room, stride);
        let (rounds, starts) = (
            self.binary_with(Add, later, 1),
            self.compare(test.predicate, start, bound),
        );
        self.select(starts, rounds, self.literal(0))
    }

    /// In how many rounds a limit certainly lets the loop go on. It is frozen, since another exit
    /// may be taken before its test is ever made.
    pub fn allowed_rounds(&mut self, limit: &Limit) -> Value {
        let rounds = match *limit {
            Limit::Counted(ref test) => self.passing_rounds(test),
            Limit::Fixed(condition, true) => {
                self.select(condition, self.literal(-1), self.literal(0))
            }
            Limit::Fixed(condition, false) => {
                self.select(condition, self.literal(0), self.literal(-1))
            }
        };
        self.freeze(rounds)
    }

    /// Whether all of some conditions hold. Those about accesses that never run may be poison.
    pub fn all(&mut self, conditions: impl IntoIterator<Item = Value>) -> Value {
        conditions
            .into_iter()
            .fold(Constant::TRUE.into(), |all, condition| {
                let condition = self.freeze(condition);
                self.binary(And, condition, all)
            })
    }

    /// Whether a number lies outside the `length` numbers from `start`, wrapping round.
    fn is_outside(&mut self, number: Value, start: Value, length: Value) -> Value {
        let offset = self.binary(Sub, number, start);
        self.compare(IntPredicate::Uge, offset, length)
    }

    /// The lowest address of a sweep up to a last round, and how many bytes it covers.
    fn extent(&mut self, sweep: &Sweep, last: Value) -> (Value, Value) {
        let first = self.add_terms(&sweep.line.start.terms, sweep.bytes.start);
        let moved = self.binary_with(Mul, last, sweep.line.step.abs());
        let lowest = if sweep.line.step < 0 {
            self.binary(Sub, first, moved)
        } else {
            first
        };
        (
            lowest,
            self.binary_with(Add, moved, sweep.bytes.end - sweep.bytes.start),
        )
    }

    /// Whether a check holds, if the loop gets as far as a last round.
    pub fn check(&mut self, check: &Check, last: Value) -> Value {
        match check {
            Check::Distance(distance, bad) => {
                let distance = self.number(distance);
                self.is_outside(
                    distance,
                    self.literal(bad.start),
                    self.literal(bad.end - bad.start),
                )
            }
            Check::Apart(first, second) => {
                let (first, second) = (self.extent(first, last), self.extent(second, last));
                let sides = [
                    self.is_outside(first.0, second.0, second.1),
                    self.is_outside(second.0, first.0, first.1),
                ];
                self.binary(And, sides[0], sides[1])
            }
        }
    }

    /// Whether an assumption holds up to a last round.
    pub fn assumption(&mut self, assumption: &Assumption, last: Value) -> Value {
        let Assumption {
            line,
            width,
            extension,
        } = assumption;
        let bias = if *extension == Extension::Signed {
            width.sign()
        } else {
            0
        };
        let first = self.add_terms(
            &line.start.terms,
            line.start.constant.wrapping_add(bias as i64),
        );
        let most = self.literal(width.mask() as i64);
        let room = if line.step < 0 {
            first
        } else {
            self.binary(Sub, most, first)
        };
        let rounds = self.binary_with(UDiv, room, line.step.unsigned_abs().max(1) as i64);
        let sides = [
            self.compare(IntPredicate::Ule, first, most),
            self.compare(IntPredicate::Ule, last, rounds),
        ];
        self.binary(And, sides[0], sides[1])
    }
}

/// The last number that a counter reaches before it wraps, as its test reads it.
fn end_of_range(test: &Test) -> i64 {
    let least = if test.predicate.is_signed() {
        Width::sign(test.width)
    } else {
        0
    };
    least.wrapping_sub(u64::from(test.counter.step > 0)) as i64
}
