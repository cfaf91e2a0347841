//! The operations on each lane that a target may lack, in terms of simpler ones on whole parts.
//!
//! Each answers `None` where going lane by lane is as good.

use lindworm_ir::{IntPredicate, Intrinsic, Opcode, Type, sign_extend};

use super::bits::LOWER_GROUPS;
use super::divide::unsigned_magic;
use crate::emitter::{Parts, Terms};
use crate::{Class, Emitter, Target, Term, VectorOperation};

impl<T: Target> Emitter<'_, T> {
    /// A binary instruction whose right operand is one number, if that makes it cheaper.
    pub(super) fn binary_with_splat(
        &mut self,
        opcode: Opcode,
        lhs: Term,
        rhs: Term,
    ) -> Option<Term> {
        use Opcode::*;
        let packing = self.is_packed(lhs.ty).then(|| self.packing(lhs.ty))?;
        let number = self.splat_of(rhs)?;
        let (opcode, amount) = match opcode {
            Shl | LShr | AShr => (opcode, number.min((packing.lane_bits - 1).into()) as u32),
            Mul if number.is_power_of_two() => (Shl, number.ilog2()),
            // Products of lanes this wide are slow, or take several instructions.
            Mul if packing.lane_bits >= 32 && number > 2 => {
                let (join, power) = [(Add, number - 1), (Sub, number + 1)]
                    .into_iter()
                    .find(|it| it.1.is_power_of_two() && it.1 < 1 << packing.lane_bits)?;
                let shifted = self.binary_with(Shl, lhs, power.ilog2().into());
                return Some(self.binary(join, shifted, lhs));
            }
            UDiv if number.is_power_of_two() => (LShr, number.ilog2()),
            URem if number.is_power_of_two() => {
                return Some(self.binary_with(And, lhs, (number - 1) as i64));
            }
            UDiv | SDiv => return self.divide_lanes(opcode == SDiv, lhs, number),
            URem | SRem => {
                let quotient = self.divide_lanes(opcode == SRem, lhs, number)?;
                let product = self.binary(Mul, quotient, rhs);
                return Some(self.binary(Sub, lhs, product));
            }
            _ => return None,
        };
        self.on_parts(
            VectorOperation::Shift(opcode, amount as u8),
            packing.lane,
            &[lhs],
            lhs.ty,
        )
    }

    pub(crate) fn high_products(&mut self, signed: bool, lhs: Term, rhs: Term) -> Option<Term> {
        let lane = self.packing(lhs.ty).lane;
        self.on_parts(
            VectorOperation::MultiplyHigh(signed),
            lane,
            &[lhs, rhs],
            lhs.ty,
        )
    }

    /// Division by a constant, as [for a word](super::divide).
    fn divide_lanes(&mut self, signed: bool, dividend: Term, divisor: u128) -> Option<Term> {
        use Opcode::*;
        let (ty, bits) = (dividend.ty, self.lane_bits(dividend.ty));
        let value = if signed {
            sign_extend(divisor, bits)
        } else {
            divisor as i128
        };
        let magnitude = Some(value.unsigned_abs() as u64).filter(|&magnitude| magnitude > 1)?;
        if !signed {
            let (shift, multiplier) = unsigned_magic(magnitude, bits);
            let high = self.high_products(false, dividend, self.int(ty, multiplier as i64))?;
            if multiplier >> bits == 0 {
                return Some(self.binary_with(LShr, high, shift.into()));
            }
            let rest = self.binary(Sub, dividend, high);
            let half = self.binary_with(LShr, rest, 1);
            let mean = self.binary(Add, half, high);
            return Some(self.binary_with(LShr, mean, (shift - 1).into()));
        }
        let (sign, log) = (
            self.binary_with(AShr, dividend, (bits - 1).into()),
            (magnitude - 1).ilog2() + 1,
        );
        let quotient = if magnitude.is_power_of_two() {
            let bias = self.binary_with(LShr, sign, (bits - log).into());
            let biased = self.binary(Add, dividend, bias);
            self.binary_with(AShr, biased, log.into())
        } else {
            let multiplier = (1_u128 << (bits - 1 + log)) / u128::from(magnitude) + 1;
            let high = self.high_products(true, dividend, self.int(ty, multiplier as i64))?;
            let corrected = self.binary(Add, high, dividend);
            let floor = self.binary_with(AShr, corrected, (log - 1).into());
            self.binary(Sub, floor, sign)
        };
        Some(if value < 0 {
            self.negate(quotient)
        } else {
            quotient
        })
    }

    /// Shifts narrow lanes each by its own amount, in one step for each bit of that.
    pub(super) fn shift_in_steps(
        &mut self,
        opcode: Opcode,
        mut lhs: Term,
        amounts: Term,
    ) -> Option<Term> {
        let is_shift = matches!(opcode, Opcode::Shl | Opcode::LShr | Opcode::AShr);
        let packing = (is_shift && self.is_packed(lhs.ty)).then(|| self.packing(lhs.ty))?;
        if packing.lane_bits > 16 || packing.count < 4 {
            return None;
        }
        if opcode == Opcode::Shl && self.is_listed(amounts) {
            let amounts = self.lanes(amounts).into_iter();
            let factors: Option<Terms> = amounts
                .map(|amount| Some(self.int(packing.lane, 1 << (self.immediate(amount)? & 15))))
                .collect();
            if let Some(factors) = factors {
                let factors = self.join_lanes(lhs.ty, &factors);
                return Some(self.binary(Opcode::Mul, lhs, factors));
            }
        }
        for step in (0..packing.lane_bits.ilog2()).map(|log| 1 << log) {
            let bit = self.binary_with(Opcode::And, amounts, step);
            let moves = self.compare_with(IntPredicate::Eq, bit, step);
            let moved = self.binary_with(opcode, lhs, step);
            lhs = self.choose(moves, moved, lhs);
        }
        Some(lhs)
    }

    /// An intrinsic that is the same operation on each lane.
    pub(super) fn packed_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        use Intrinsic::*;
        let source = arguments[0].ty;
        let lane = self.is_packed(source).then(|| self.packing(source).lane)?;
        let is_alike = |argument: &Term| argument.ty == source;
        let vectors: Terms = arguments.iter().copied().take_while(is_alike).collect();
        if ty == source
            && let Some(native) =
                self.on_parts(VectorOperation::Intrinsic(intrinsic), lane, &vectors, ty)
        {
            return Some(native);
        }
        Some(match (intrinsic, &vectors[..]) {
            // What these are written in works on vectors too.
            (
                SMax | SMin | UMax | UMin | Abs | FAbs | CopySign | FMulAdd | IsFpClass | SAddSat
                | SSubSat | SShlSat | UShlSat | SAddWithOverflow | UAddWithOverflow
                | SSubWithOverflow | USubWithOverflow,
                _,
            ) => self.arithmetic(intrinsic, arguments, ty)?,
            (
                Sqrt | Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt | MinNum
                | MaxNum | MinimumNum | MaximumNum | Minimum | Maximum,
                _,
            ) if lane == Type::HALF => {
                let singles: Terms = vectors
                    .iter()
                    .map(|&vector| self.promoted_lanes(vector))
                    .collect::<Option<_>>()?;
                let result = self.on_each_lane(intrinsic, &singles, singles[0].ty)?;
                self.cast_lanes(Opcode::FpTrunc, result, lane)?
            }
            (MinimumNum | MaximumNum, _) if matches!(lane, Type::FLOAT | Type::DOUBLE) => {
                self.arithmetic(intrinsic, arguments, ty)?
            }
            (USubSat, &[lhs, rhs]) => {
                let larger = self.packed_intrinsic(UMax, &[lhs, rhs], ty)?;
                self.binary(Opcode::Sub, larger, rhs)
            }
            (UAddSat, &[lhs, rhs]) => {
                let room = self.not(rhs);
                let smaller = self.packed_intrinsic(UMin, &[lhs, room], ty)?;
                self.binary(Opcode::Add, smaller, rhs)
            }
            (SMulWithOverflow | UMulWithOverflow, &[lhs, rhs]) => {
                let both = self.checked_products(intrinsic == SMulWithOverflow, lhs, rhs)?;
                self.join(ty, &both)
            }
            (SCmp | UCmp, &[lhs, rhs]) if self.is_packed(ty) => {
                let greater = if intrinsic == SCmp {
                    IntPredicate::Sgt
                } else {
                    IntPredicate::Ugt
                };
                let [below, above] = [greater.swapped(), greater].map(|predicate| {
                    let holds = self.compare(predicate, lhs, rhs);
                    self.cast(Opcode::SExt, holds, ty)
                });
                self.binary(Opcode::Sub, below, above)
            }
            (FShl | FShr, &[high, low, amounts]) => {
                self.funnel_shift_lanes(intrinsic == FShl, [high, low, amounts])
            }
            (BSwap | BitReverse, &[vector]) => {
                self.reverse_in_lanes(vector, intrinsic == BitReverse)?
            }
            (Ctpop | Ctlz | Cttz, &[vector]) => self.count_in_lanes(intrinsic, vector)?,
            (Floor | Ceil | Trunc | Round | RoundEven | Rint | NearbyInt, &[vector]) => {
                self.round_lanes(intrinsic, vector)?
            }
            (FpToSiSat | FpToUiSat, &[vector]) => self.saturate_lanes(intrinsic, vector, ty)?,
            _ => return None,
        })
    }

    fn checked_products(&mut self, signed: bool, lhs: Term, rhs: Term) -> Option<[Term; 2]> {
        let high = self.high_products(signed, lhs, rhs)?;
        let low = self.binary(Opcode::Mul, lhs, rhs);
        let expected = match signed {
            true => self.binary_with(Opcode::AShr, low, (self.lane_bits(low.ty) - 1).into()),
            false => self.zero(low.ty),
        };
        Some([low, self.compare(IntPredicate::Ne, high, expected)])
    }

    fn funnel_shift_lanes(&mut self, left: bool, [high, low, amounts]: [Term; 3]) -> Term {
        let bits = i64::from(self.lane_bits(high.ty));
        let (own, other, out, into) = match left {
            true => (high, low, Opcode::Shl, Opcode::LShr),
            false => (low, high, Opcode::LShr, Opcode::Shl),
        };
        let (kept, incoming) = match self
            .splat_of(amounts)
            .map(|amount| amount as i64 & (bits - 1))
        {
            Some(0) => return own,
            Some(amount) => (
                self.binary_with(out, own, amount),
                self.binary_with(into, other, bits - amount),
            ),
            None => {
                let amounts = self.binary_with(Opcode::And, amounts, bits - 1);
                let rest = self.binary_with(Opcode::Xor, amounts, bits - 1);
                // In two steps, because a shift by the whole width is poison.
                let other = self.binary_with(into, other, 1);
                (
                    self.binary(out, own, amounts),
                    self.binary(into, other, rest),
                )
            }
        };
        self.binary(Opcode::Or, kept, incoming)
    }

    /// Reverses the bytes of each lane and, if asked, the bits in each.
    fn reverse_in_lanes(&mut self, vector: Term, bits_too: bool) -> Option<Term> {
        let packing = self.packing(vector.ty);
        let bytes = self
            .computed(vector)
            .retyped(self.module.types.vector(Type::I8, packing.bytes()));
        let indices: Vec<_> = (0..packing.bytes())
            .map(|index| Some(index ^ (packing.lane_bits / 8 - 1)))
            .collect();
        let mut reversed = self
            .packed_shuffle([bytes; 2], &indices, bytes.ty)?
            .retyped(vector.ty);
        for group in LOWER_GROUPS.into_iter().filter(|_| bits_too) {
            let [lower, upper] = self.groups(reversed, group);
            let raised = self.binary_with(Opcode::Shl, lower, group.0);
            reversed = self.binary(Opcode::Or, raised, upper);
        }
        Some(reversed)
    }

    /// `ctpop`, `ctlz` or `cttz`. The zeros to be counted first become the only ones.
    fn count_in_lanes(&mut self, intrinsic: Intrinsic, mut vector: Term) -> Option<Term> {
        let packing = Some(self.packing(vector.ty)).filter(|packing| packing.count >= 4)?;
        let steps = |first: u32| (first..packing.lane_bits.ilog2()).map(|log| 1 << log);
        if intrinsic != Intrinsic::Ctpop {
            let ones = if intrinsic == Intrinsic::Cttz {
                let (below, opposite) =
                    (self.binary_with(Opcode::Add, vector, -1), self.not(vector));
                self.binary(Opcode::And, below, opposite)
            } else {
                for step in steps(0) {
                    let lower = self.binary_with(Opcode::LShr, vector, step);
                    vector = self.binary(Opcode::Or, vector, lower);
                }
                self.not(vector)
            };
            return self.packed_intrinsic(Intrinsic::Ctpop, &[ones], ones.ty);
        }
        for group in LOWER_GROUPS {
            let [lower, upper] = self.groups(vector, group);
            vector = self.binary(Opcode::Add, lower, upper);
        }
        for step in steps(3) {
            let upper = self.binary_with(Opcode::LShr, vector, step);
            vector = self.binary(Opcode::Add, vector, upper);
        }
        Some(self.binary_with(Opcode::And, vector, 0x7f))
    }

    /// A vector of type `ty` whose lanes add up to the same as all that an operation gives, which
    /// sums neighbours among narrower operands. They have a power of two of lanes, and at least eight.
    pub(crate) fn partial_sums(
        &mut self,
        operation: VectorOperation,
        operands: [Term; 2],
        ty: Type,
    ) -> Option<Term> {
        let (source, class) = (self.packing(operands[0].ty), self.packing(ty).class);
        let sums = self.on_parts(operation, source.lane, &operands, operands[0].ty)?;
        let mut parts: Parts = self.parts(sums);
        if source.bytes() == 8 {
            let used = self.part_with_bits(Class::Vector, [u64::MAX.into(); 2]);
            parts[0] = T::vector(
                self,
                VectorOperation::Binary(Opcode::And),
                Type::I64,
                &[parts[0], used],
            )?;
        }
        if source.class != class {
            let zero = self.part_with_bits(Class::Vector, [0; 2]);
            parts[0] = self.join_part([parts[0], zero]);
        }
        parts.resize(
            self.part_count(ty) as usize,
            self.part_with_bits(class, [0; 2]),
        );
        Some(self.join_parts(ty, &parts))
    }
}
