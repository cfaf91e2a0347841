//! Constrained floating point: operations that depend on the rounding mode, or whose exceptions count.
//!
//! Each is its plain operation in the `-O0` tier, which never moves, merges or drops an instruction.

use lindworm_ir::{FloatPredicate, Intrinsic, Opcode, Type};

use super::float::Format;
use crate::emitter::Terms;
use crate::{Emitter, Step, Target, Term};

fn plain_opcode(intrinsic: Intrinsic) -> Option<Opcode> {
    use Intrinsic::*;
    Some(match intrinsic {
        ConstrainedFAdd => Opcode::FAdd,
        ConstrainedFSub => Opcode::FSub,
        ConstrainedFMul => Opcode::FMul,
        ConstrainedFDiv => Opcode::FDiv,
        ConstrainedFRem => Opcode::FRem,
        ConstrainedFpExt => Opcode::FpExt,
        ConstrainedFpTrunc => Opcode::FpTrunc,
        ConstrainedFpToSi => Opcode::FpToSi,
        ConstrainedFpToUi => Opcode::FpToUi,
        ConstrainedSiToFp => Opcode::SiToFp,
        ConstrainedUiToFp => Opcode::UiToFp,
        ConstrainedFCmp | ConstrainedFCmpSignaling => Opcode::FCmp,
        _ => return None,
    })
}

fn plain_intrinsic(intrinsic: Intrinsic) -> Option<Intrinsic> {
    macro_rules! pairs {
        ($($constrained:ident $plain:ident),*) => {
            match intrinsic {
                $(Intrinsic::$constrained => Some(Intrinsic::$plain),)*
                _ => None,
            }
        };
    }
    pairs!(
        ConstrainedAcos Acos, ConstrainedAsin Asin, ConstrainedAtan Atan, ConstrainedAtan2 Atan2,
        ConstrainedCeil Ceil, ConstrainedCos Cos, ConstrainedCosh Cosh, ConstrainedExp Exp,
        ConstrainedExp2 Exp2, ConstrainedFloor Floor, ConstrainedFma Fma, ConstrainedFMulAdd FMulAdd,
        ConstrainedLdexp Ldexp, ConstrainedLlRint LlRint, ConstrainedLlRound LlRound,
        ConstrainedLog Log, ConstrainedLog10 Log10, ConstrainedLog2 Log2, ConstrainedLRint LRint,
        ConstrainedLRound LRound, ConstrainedMaximum Maximum, ConstrainedMaxNum MaxNum,
        ConstrainedMinimum Minimum, ConstrainedMinNum MinNum, ConstrainedNearbyInt NearbyInt,
        ConstrainedPow Pow, ConstrainedPowi Powi, ConstrainedRint Rint, ConstrainedRound Round,
        ConstrainedRoundEven RoundEven, ConstrainedSin Sin, ConstrainedSinh Sinh,
        ConstrainedSqrt Sqrt, ConstrainedTan Tan, ConstrainedTanh Tanh, ConstrainedTrunc Trunc
    )
}

/// Whether an intrinsic is a constrained operation.
pub(crate) fn is_constrained(intrinsic: Intrinsic) -> bool {
    plain_opcode(intrinsic).is_some() || plain_intrinsic(intrinsic).is_some()
}

impl<T: Target> Emitter<'_, T> {
    /// A constrained operation, unless we cannot compile it. A comparison has a `predicate`.
    pub(crate) fn constrained(
        &mut self,
        intrinsic: Intrinsic,
        predicate: Option<FloatPredicate>,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        let (opcode, plain) = (plain_opcode(intrinsic), plain_intrinsic(intrinsic));
        self.step(Step::Exact, &[], &[]);
        let numbers = arguments
            .iter()
            .copied()
            .filter(|term| term.ty != Type::VOID);
        let numbers: Terms = numbers.map(|term| self.computed(term)).collect();
        let predicate = match opcode {
            Some(Opcode::FCmp) => Some(predicate?),
            _ => None,
        };
        let mut is_supported = true;
        let mut scalar = |emitter: &mut Self, numbers: &[Term], ty: Type| {
            let result = match (opcode, numbers) {
                (Some(_), &[lhs, rhs]) if let Some(predicate) = predicate => {
                    let signals = intrinsic == Intrinsic::ConstrainedFCmpSignaling;
                    Some(emitter.compare_strictly(predicate, signals, [lhs, rhs]))
                }
                (Some(opcode), &[lhs, rhs]) => Some(emitter.binary(opcode, lhs, rhs)),
                (Some(opcode @ (Opcode::FpToSi | Opcode::FpToUi)), &[number]) => {
                    Some(emitter.truncate_strictly(opcode, number, ty))
                }
                (Some(opcode), _) => Some(emitter.cast(opcode, numbers[0], ty)),
                (None, _) => plain.and_then(|plain| emitter.arithmetic(plain, numbers, ty)),
            };
            is_supported &= result.is_some();
            let result = result.unwrap_or_else(|| emitter.undefined(ty));
            emitter.computed(result)
        };
        // One lane at a time, so that no padding lane raises an exception.

        let result = match ty.is_vector() {
            true => self.map_lanes(&numbers, ty, scalar),
            false => scalar(self, &numbers, ty),
        };

        is_supported.then_some(result)
    }

    /// An `fptosi` or `fptoui` that is invalid just if the whole part does not fit. The plain one
    /// converts to some wider type, and cuts that.
    fn truncate_strictly(&mut self, opcode: Opcode, number: Term, ty: Type) -> Term {
        let (number, bits) = (self.promoted(number), self.bits(ty));
        let fits = self.whole_part_fits(number, bits, opcode == Opcode::FpToSi);
        let overflows = self.not(fits);
        self.raise_invalid_if(overflows);
        let number = self.choose(fits, number, self.zero(number.ty));
        if bits > 64 {
            // The runtime's functions for other formats raise "inexact" in their own arithmetic.
            let quad = self.convert_float(number, Type::FP128);
            self.cast(opcode, quad, ty)
        } else if opcode == Opcode::FpToUi && bits == 64 {
            self.unsigned_quietly(number)
        } else {
            self.cast(opcode, number, ty)
        }
    }

    fn whole_part_fits(&mut self, number: Term, bits: u32, signed: bool) -> Term {
        let (format, exponent) = (Format::of(number.ty), bits - u32::from(signed));
        // The greatest magnitude that is too far below zero is one more than the least integer's.
        let too_low = match format.precision().checked_sub(exponent + 1) {
            _ if !signed => format.power_of_two(0),
            _ if exponent == 0 => format.power_of_two(1),
            _ if exponent > format.bias() => format.power_of_two(exponent),
            spare_bits => format.power_of_two(exponent) + (1 << spare_bits.unwrap_or(0)),
        };
        let [is_above, is_below] = [
            (FloatPredicate::Ogt, too_low | format.sign()),
            (FloatPredicate::Olt, format.power_of_two(exponent)),
        ]
        .map(|(predicate, limit)| {
            let limit = self.float(number.ty, limit);
            self.compare_floats(predicate, number, limit)
        });
        self.binary(Opcode::And, is_above, is_below)
    }

    /// The plain `fptoui` also converts as if to a signed number, which may be an invalid operation.
    fn unsigned_quietly(&mut self, number: Term) -> Term {
        if let Some(converted) = T::convert_directly(self, number, Type::I64, false) {
            return Term::new(Type::I64, converted);
        }
        let middle = self.float(number.ty, Format::of(number.ty).power_of_two(63));
        let is_large = self.compare_floats(FloatPredicate::Oge, number, middle);
        let is_large = self.computed(is_large);
        let excess = self.choose(is_large, middle, self.zero(number.ty));
        let reduced = self.binary(Opcode::FSub, number, excess);
        let low = self.cast(Opcode::FpToSi, reduced, Type::I64);
        let top = self.choose(
            is_large,
            self.int(Type::I64, i64::MIN),
            self.zero(Type::I64),
        );
        self.binary(Opcode::Xor, low, top)
    }

    /// An `fcmp` for which a quiet NaN is invalid just if it `signals`.
    fn compare_strictly(
        &mut self,
        predicate: FloatPredicate,
        signals: bool,
        [lhs, rhs]: [Term; 2],
    ) -> Term {
        if !signals && lhs.ty != Type::FP128 {
            return self.compare_floats(predicate, lhs, rhs);
        }
        let is_unordered = self.compare_floats(FloatPredicate::Uno, lhs, rhs);
        let is_unordered = self.computed(is_unordered);
        if signals {
            self.raise_invalid_if(is_unordered);
            return self.compare_floats(predicate, lhs, rhs);
        }
        // The runtime's functions for less and greater always signal, so they must see no NaN.
        let [lhs, rhs] = [lhs, rhs].map(|side| self.choose(is_unordered, self.zero(side.ty), side));
        let if_ordered = self.compare_floats(predicate, lhs, rhs);
        use FloatPredicate::*;
        let if_unordered = matches!(predicate, Uno | Ueq | Une | Ult | Ule | Ugt | Uge | True);
        self.choose(
            is_unordered,
            self.int(Type::I1, if_unordered.into()),
            if_ordered,
        )
    }

    /// Raises "invalid operation", by dividing zero by zero.
    fn raise_invalid_if(&mut self, condition: Term) {
        self.when(condition, Term::VOID, |emitter| {
            let zero = emitter.zero(Type::FLOAT);
            emitter.binary(Opcode::FDiv, zero, zero);
            Term::VOID
        });
    }
}
