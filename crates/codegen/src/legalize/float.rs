//! Floating-point arithmetic, comparisons and signs, for every format.

use lindworm_ir::{FloatPredicate, IntPredicate, Opcode, Type, truncate};

use crate::{Condition, Emitter, Target, Term, Test, VectorOperation};

/// The fields of a floating-point format.
#[derive(Clone, Copy)]
pub(super) struct Format {
    pub exponent_bits: u32,
    /// The bits below the exponent.
    pub fraction_bits: u32,
    /// The leading bit of a normal number, if the format stores it.
    leading_bit: u128,
}

impl Format {
    pub fn of(ty: Type) -> Self {
        let (exponent_bits, fraction_bits) = match ty {
            Type::HALF => (5, 10),
            Type::BFLOAT => (8, 7),
            Type::FLOAT => (8, 23),
            Type::DOUBLE => (11, 52),
            Type::X86_FP80 => (15, 64),
            _ => (15, 112),
        };
        Self {
            exponent_bits,
            fraction_bits,
            leading_bit: if ty == Type::X86_FP80 { 1 << 63 } else { 0 },
        }
    }

    pub fn bias(self) -> u32 {
        (1 << (self.exponent_bits - 1)) - 1
    }

    /// The bits of the significand, with the leading one.
    pub fn precision(self) -> u32 {
        self.fraction_bits + u32::from(self.leading_bit == 0)
    }

    pub fn sign(self) -> u128 {
        1 << (self.exponent_bits + self.fraction_bits)
    }

    /// The bits of `2^exponent`, or of infinity if that is too large.
    pub fn power_of_two(self, exponent: u32) -> u128 {
        let biased = exponent
            .saturating_add(self.bias())
            .min(2 * self.bias() + 1);
        u128::from(biased) << self.fraction_bits | self.leading_bit
    }

    fn quiet_bit(self) -> u128 {
        1 << (self.fraction_bits - 1 - u32::from(self.leading_bit != 0))
    }
}

/// Whether arithmetic on a type is done in `float`.
pub(super) fn is_short(ty: Type) -> bool {
    matches!(ty, Type::HALF | Type::BFLOAT)
}

impl<T: Target> Emitter<'_, T> {
    /// The float with these bits, or the vector with it in each lane.
    pub(super) fn float(&mut self, ty: Type, bits: u128) -> Term {
        let lane = self.module.float(self.module.types.scalar(ty), bits);
        self.constant(if ty.is_vector() {
            self.module.splat(ty, lane)
        } else {
            lane
        })
    }

    /// A `half` or `bfloat` as a `float`, and anything else as it is.
    pub(super) fn promoted(&mut self, term: Term) -> Term {
        if is_short(term.ty) {
            self.convert_float(term, Type::FLOAT)
        } else {
            term
        }
    }

    pub(super) fn float_binary(&mut self, opcode: Opcode, lhs: Term, rhs: Term) -> Term {
        let (ty, operands) = (lhs.ty, [lhs, rhs].map(|term| self.promoted(term)));
        let result = match (opcode, ty) {
            (Opcode::FRem, _) => self.call_math(super::math::REMAINDER, &operands, ty),
            (Opcode::FAdd, Type::FP128) => self.call_runtime("__addtf3", &operands, ty),
            (Opcode::FSub, Type::FP128) => self.call_runtime("__subtf3", &operands, ty),
            (Opcode::FMul, Type::FP128) => self.call_runtime("__multf3", &operands, ty),
            (Opcode::FDiv, Type::FP128) => self.call_runtime("__divtf3", &operands, ty),
            _ => Term::new(operands[0].ty, T::float_binary(self, opcode, operands)),
        };
        self.convert_float(result, ty)
    }

    /// An `fcmp`.
    pub(crate) fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        lhs: Term,
        rhs: Term,
    ) -> Term {
        if lhs.ty.is_vector() {
            if let Some(packed) =
                self.packed_compare(VectorOperation::CompareFloats(predicate), lhs, rhs)
            {
                return packed;
            }
            if let (Some(lhs), Some(rhs)) = (self.promoted_lanes(lhs), self.promoted_lanes(rhs)) {
                return self.compare_floats(predicate, lhs, rhs);
            }
            let ty = self.module.types.with_scalar(lhs.ty, Type::I1);
            return self.map_lanes(&[lhs, rhs], ty, |emitter, lanes, _| {
                emitter.compare_floats(predicate, lanes[0], lanes[1])
            });
        }
        match predicate {
            FloatPredicate::False => self.int(Type::I1, 0),
            FloatPredicate::True => self.int(Type::I1, 1),
            _ if lhs.ty == Type::FP128 => self.compare_quads(predicate, [lhs, rhs]),
            _ => {
                let (test, lhs, rhs) = (
                    Test::Float(predicate),
                    self.promoted(lhs),
                    self.promoted(rhs),
                );
                self.outcome(Condition { test, lhs, rhs })
            }
        }
    }

    fn compare_quads(&mut self, predicate: FloatPredicate, operands: [Term; 2]) -> Term {
        use FloatPredicate::*;
        let (name, versus_zero) = match predicate {
            Oeq => ("__eqtf2", IntPredicate::Eq),
            Ogt => ("__gttf2", IntPredicate::Sgt),
            Oge => ("__getf2", IntPredicate::Sge),
            Olt => ("__lttf2", IntPredicate::Slt),
            Ole => ("__letf2", IntPredicate::Sle),
            Ord => ("__unordtf2", IntPredicate::Eq),
            One => {
                let [less, greater] = [Olt, Ogt].map(|side| self.compare_quads(side, operands));
                return self.binary(Opcode::Or, less, greater);
            }
            _ => {
                let ordered = self.compare_quads(predicate.inverse(), operands);
                return self.not(ordered);
            }
        };
        let answer = self.call_runtime(name, &operands, Type::I32);
        self.compare_with(versus_zero, answer, 0)
    }

    pub(super) fn is_nan(&mut self, term: Term) -> Term {
        self.compare_floats(FloatPredicate::Uno, term, term)
    }

    /// Applies `and`, `or` or `xor` to the bits of a float, or of each lane, and a pattern.
    fn with_pattern(&mut self, opcode: Opcode, term: Term, pattern: u128) -> Term {
        let integers = self.integers_like(term.ty, self.lane_bits(term.ty));
        if self.optimizes && matches!(term.ty, Type::FLOAT | Type::DOUBLE) {
            let pattern = self.float(term.ty, truncate(pattern, self.bits(term.ty)));
            return self.combine_bits(opcode, term, pattern);
        }
        let pattern = self.constant(self.module.int128(integers, pattern as i128));
        let bits = self.bitcast(term, integers);
        let result = self.binary(opcode, bits, pattern);
        self.bitcast(result, term.ty)
    }

    fn sign_bit(&self, term: Term) -> u128 {
        Format::of(self.module.types.scalar(term.ty)).sign()
    }

    pub(crate) fn negate_float(&mut self, term: Term) -> Term {
        match T::negate(self, term) {
            Some(negated) => Term::new(term.ty, negated),
            None => self.with_pattern(Opcode::Xor, term, self.sign_bit(term)),
        }
    }

    pub(super) fn magnitude(&mut self, term: Term) -> Term {
        self.with_pattern(Opcode::And, term, !self.sign_bit(term))
    }

    fn combine_bits(&mut self, opcode: Opcode, lhs: Term, rhs: Term) -> Term {
        // The bits of a scalar stay in their vector register.
        if self.optimizes && matches!(lhs.ty, Type::FLOAT | Type::DOUBLE) {
            let parts = [lhs, rhs].map(|term| self.register(term));
            if let Some(part) = T::combine_bits(self, opcode, parts) {
                return Term::new(lhs.ty, part);
            }
        }
        let integers = self.integers_like(lhs.ty, self.lane_bits(lhs.ty));
        let [left, right] = [lhs, rhs].map(|term| self.bitcast(term, integers));
        let result = self.binary(opcode, left, right);
        self.bitcast(result, lhs.ty)
    }

    pub(super) fn copy_sign(&mut self, magnitude: Term, sign: Term) -> Term {
        let sign = self.with_pattern(Opcode::And, sign, self.sign_bit(sign));
        let magnitude = self.magnitude(magnitude);
        self.combine_bits(Opcode::Or, magnitude, sign)
    }

    /// The lesser or greater number, where -0 is less than +0.
    ///
    /// One NaN gives the other operand, unless `nan_wins`.
    pub(super) fn extreme(&mut self, least: bool, nan_wins: bool, lhs: Term, rhs: Term) -> Term {
        let (beats, merge) = match least {
            true => (FloatPredicate::Olt, Opcode::Or),
            false => (FloatPredicate::Ogt, Opcode::And),
        };
        let left_wins = self.compare_floats(beats, lhs, rhs);
        let winner = self.choose(left_wins, lhs, rhs);
        // Equal numbers differ at most in the sign of a zero.
        let (merged, tie) = (
            self.combine_bits(merge, lhs, rhs),
            self.compare_floats(FloatPredicate::Oeq, lhs, rhs),
        );
        let winner = self.choose(tie, merged, winner);
        if nan_wins {
            let unordered = self.compare_floats(FloatPredicate::Uno, lhs, rhs);
            let nan = self.binary(Opcode::FAdd, lhs, rhs);
            return self.choose(unordered, nan, winner);
        }
        let right_is_nan = self.is_nan(rhs);
        self.choose(right_is_nan, lhs, winner)
    }

    /// `is.fpclass`. Each class is a range of the number's bits, read as an unsigned integer.
    pub(super) fn is_in_class(&mut self, term: Term, classes: u32) -> Term {
        let format = Format::of(self.module.types.scalar(term.ty));
        let (sign, infinity) = (format.sign(), format.power_of_two(u32::MAX));
        let (quiet, normal) = (infinity | format.quiet_bit(), 1 << format.fraction_bits);
        let ranges = [
            (quiet, sign, 1, 1),
            (infinity + 1, quiet, 0, 0),
            (infinity, infinity + 1, 2, 9),
            (normal, infinity, 3, 8),
            (1, normal, 4, 7),
            (0, 1, 5, 6),
        ];
        let bits = self.bitcast(term, self.integers_like(term.ty, self.lane_bits(term.ty)));
        // Neighbouring classes are tested at once.
        let mut wanted: Vec<(u128, u128)> = Vec::new();
        for is_negative in [false, true] {
            for (start, end, negative_class, positive_class) in ranges.into_iter().rev() {
                let (sign, class) = if is_negative {
                    (sign, negative_class)
                } else {
                    (0, positive_class)
                };
                match wanted.last_mut() {
                    _ if classes >> class & 1 == 0 => {}
                    Some((first, length)) if start != 0 && *first + *length == sign | start => {
                        *length += end - start
                    }
                    _ => wanted.push((sign | start, end - start)),
                }
            }
        }
        let mut answer = self.int(self.integers_like(term.ty, 1), 0);
        for range in wanted {
            let [start, length] = [range.0, range.1]
                .map(|number| self.constant(self.module.int128(bits.ty, number as i128)));
            let distance = self.binary(Opcode::Sub, bits, start);
            let within = self.compare(IntPredicate::Ult, distance, length);
            answer = self.binary(Opcode::Or, answer, within);
        }
        answer
    }
}
