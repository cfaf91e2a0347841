//! Rounding and choosing among floats without a branch or a call, for a tier that optimizes.

use lindworm_ir::{Flags, FloatPredicate, Intrinsic, Opcode, Type};

use super::float::Format;
use crate::{Emitter, Target, Term, VectorOperation};

impl<T: Target> Emitter<'_, T> {
    /// The lane of a `float`, a `double` or a vector of either, if we optimize.
    fn native_lane(&self, ty: Type) -> Option<Type> {
        Some(self.module.types.scalar(ty))
            .filter(|&lane| self.optimizes && matches!(lane, Type::FLOAT | Type::DOUBLE))
    }

    /// The left operand if `olt` or `ogt` holds of the two, and otherwise the right; if there is an
    /// instruction for that.
    pub(crate) fn prefer_directly(
        &mut self,
        predicate: FloatPredicate,
        lhs: Term,
        rhs: Term,
    ) -> Option<Term> {
        let lane = self.native_lane(lhs.ty)?;
        self.on_parts(
            VectorOperation::Prefer(predicate),
            lane,
            &[lhs, rhs],
            lhs.ty,
        )
    }

    /// The same in any case.
    pub(super) fn prefer_float(&mut self, predicate: FloatPredicate, lhs: Term, rhs: Term) -> Term {
        self.prefer_directly(predicate, lhs, rhs)
            .unwrap_or_else(|| {
                let holds = self.compare_floats(predicate, lhs, rhs);
                self.choose(holds, lhs, rhs)
            })
    }

    /// An intrinsic, if its fast-math flags make it cheaper.
    pub(crate) fn relaxed(
        &mut self,
        intrinsic: Intrinsic,
        flags: Flags,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        use Intrinsic::*;
        let lane = self.native_lane(ty)?;
        let predicate = match intrinsic {
            VectorReduceFAdd | VectorReduceFMul if flags.contains(Flags::REASSOCIATE) => {
                return self.reduce(intrinsic, arguments, ty, true);
            }
            MinNum | MinimumNum | Minimum => FloatPredicate::Olt,
            MaxNum | MaximumNum | Maximum => FloatPredicate::Ogt,
            _ => return None,
        };
        let operation = match intrinsic {
            _ if !flags.contains(Flags::NO_SIGNED_ZEROS) => return None,
            _ if flags.contains(Flags::NO_NANS) => VectorOperation::Prefer(predicate),
            Minimum | Maximum => return None,
            _ => VectorOperation::PreferNumber(predicate),
        };
        self.on_parts(operation, lane, arguments, ty)
    }

    /// What truncates to the `round` of a float, or of each lane.
    pub(super) fn nudged_outward(&mut self, term: Term) -> Option<Term> {
        let format = Format::of(self.native_lane(term.ty)?);
        // With a whole half, the float just below a half would reach one.
        let nearly_half = self.float(
            term.ty,
            format.power_of_two(0) - (1 << format.fraction_bits) - 1,
        );
        let nudge = self.copy_sign(nearly_half, term);
        Some(self.binary(Opcode::FAdd, term, nudge))
    }

    /// An intrinsic that rounds each lane to a whole number, where the target has no instruction.
    pub(super) fn round_lanes(&mut self, intrinsic: Intrinsic, term: Term) -> Option<Term> {
        use FloatPredicate::{Ogt, Olt};
        let format = Format::of(self.native_lane(term.ty)?);
        let one = format.power_of_two(0);
        if intrinsic == Intrinsic::Round {
            let nudged = self.nudged_outward(term)?;
            return self.on_each_lane(Intrinsic::Trunc, &[nudged], term.ty);
        }
        // From this size on, a float has no fraction; so adding it drops that of a smaller one.
        let whole = self.float(term.ty, format.power_of_two(format.fraction_bits));
        let magnitude = self.magnitude(term);
        let (source, shift) = match intrinsic {
            Intrinsic::Trunc => (magnitude, whole),
            _ => (term, self.copy_sign(whole, term)),
        };
        let shifted = self.binary(Opcode::FAdd, source, shift);
        let mut rounded = self.binary(Opcode::FSub, shifted, shift);
        let correction = match intrinsic {
            Intrinsic::Floor | Intrinsic::Trunc => Some((Ogt, Opcode::FSub)),
            Intrinsic::Ceil => Some((Olt, Opcode::FAdd)),
            _ => None,
        };
        if let Some((predicate, opcode)) = correction {
            let (went_astray, one) = (
                self.compare_floats(predicate, rounded, source),
                self.float(term.ty, one),
            );
            let step = self.choose(went_astray, one, self.zero(term.ty));
            rounded = self.binary(opcode, rounded, step);
        }
        let (rounded, is_small) = (
            self.copy_sign(rounded, term),
            self.compare_floats(Olt, magnitude, whole),
        );
        Some(self.choose(is_small, rounded, term))
    }

    /// A vector of `half` as one of `float`, if the target converts whole parts.
    pub(super) fn promoted_lanes(&mut self, vector: Term) -> Option<Term> {
        let is_half = self.optimizes && self.packing(vector.ty).lane == Type::HALF;
        let vector = is_half.then(|| self.computed(vector))?;
        self.cast_lanes(Opcode::FpExt, vector, Type::FLOAT)
    }

    /// Arithmetic on such a vector.
    pub(super) fn half_binary(&mut self, opcode: Opcode, lhs: Term, rhs: Term) -> Option<Term> {
        let (left, right) = (self.promoted_lanes(lhs)?, self.promoted_lanes(rhs)?);
        let result = self.binary(opcode, left, right);
        self.cast_lanes(Opcode::FpTrunc, result, Type::HALF)
    }
}
