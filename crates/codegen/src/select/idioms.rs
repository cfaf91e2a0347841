//! Instructions that are cheaper for what their operands were made of, when we optimize.
//!
//! An idiom reads past its operands. Those have been selected too, and go as dead code if nothing
//! else needs them.

use lindworm_ir::{ConstantKind, Flags, FloatPredicate, Inst, IntPredicate, Opcode, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use crate::{Fit, Target, Term, VectorOperation};

/// How far back a load may lie from the extension that takes it over.
const LOAD_REACH: usize = 32;

impl<'a, T: Target> Selector<'a, '_, T> {
    #[inline]
    pub(super) fn idiom(&mut self, inst: Inst) -> Option<Term> {
        let ty = self.body.ty(inst);
        match self.body.opcode(inst) {
            Opcode::Select if !ty.is_int() => self.extreme(inst).or_else(|| self.masked_step(inst)),
            Opcode::BitCast if ty.is_int() => self.gathered_signs(inst),
            _ if ty.is_vector() => self.vector_idiom(inst),
            _ => None,
        }
    }

    fn vector_idiom(&mut self, inst: Inst) -> Option<Term> {
        use Opcode::*;
        let (body, ty) = (self.body, self.body.ty(inst));
        if self.emitter.packing(ty).lane == Type::I1 {
            let source = self
                .sign_source(inst.into())
                .filter(|_| body.opcode(inst) == Trunc)?;
            let source = self.term(source);
            return Some(self.emitter.is_negative(source));
        }
        if !self.emitter.is_packed(ty) {
            return None;
        }
        if let Some(sums) = self.regrouped(inst) {
            return Some(sums);
        }
        match (body.opcode(inst), body.operands(inst)) {
            (Add, &[lhs, rhs]) => self.counted(lhs, rhs).or_else(|| self.counted(rhs, lhs)),
            (Sub, &[lhs, rhs]) => self.average_by_bits(lhs, rhs),
            (Mul, &[lhs, rhs]) => self.small_product([lhs, rhs], ty),
            (opcode @ (Shl | LShr | AShr), &[_, amounts]) if self.is_splat(amounts) => {
                let (operands, lane) = (self.operands::<2>(inst), self.emitter.packing(ty).lane);
                self.emitter
                    .on_parts(VectorOperation::ShiftAll(opcode), lane, &operands, ty)
            }
            (opcode, &[source]) if opcode.is_cast() && self.is_packed(source) => match opcode {
                Trunc => Some(self.truncation(inst, source)),
                ZExt if let Some(masked) = self.low_bits(source, ty) => Some(masked),
                UiToFp | SiToFp if let Some(converted) = self.small_conversion(inst, source) => {
                    Some(converted)
                }
                ZExt | SExt | FpExt | UiToFp | SiToFp => self.widened_load(inst, source),
                _ => None,
            },
            _ => None,
        }
    }

    /// The operands of the instruction that a value is, if it has this opcode.
    pub(super) fn made_by(&self, value: Value, opcode: Opcode) -> Option<&'a [Value]> {
        let inst = value
            .as_inst()
            .filter(|&inst| self.body.opcode(inst) == opcode)?;
        Some(self.body.operands(inst))
    }

    /// What a value is the `zext` of, if that has lanes of `bits`.
    pub(super) fn extended_from(&self, value: Value, bits: u32) -> Option<Value> {
        Some(self.made_by(value, Opcode::ZExt)?[0]).filter(|&source| self.lane_bits(source) == bits)
    }

    fn is_packed(&self, value: Value) -> bool {
        self.emitter
            .is_packed(self.body.type_of(self.module, value))
    }

    /// The number in each lane of a constant.
    fn splat_number(&self, value: Value) -> Option<i128> {
        match self.module.constant(value.as_constant()?) {
            ConstantKind::Zero => Some(0),
            ConstantKind::Splat(lane) => self.module.as_signed(lane),
            _ => None,
        }
    }

    fn is_splat(&self, value: Value) -> bool {
        self.made_by(value, Opcode::ShuffleVector)
            .is_some_and(|operands| self.splat_number(operands[2]).is_some())
    }

    /// `a < b ? a : b` and its like, on floats.
    fn extreme(&mut self, select: Inst) -> Option<Term> {
        use FloatPredicate::*;
        let [condition, then, otherwise] = self.body.first_operands(select);
        let compared = self.made_by(condition, Opcode::FCmp)?;
        let predicate = self.body.float_predicate(condition.as_inst()?);
        let predicate = match *compared {
            [lhs, rhs] if [lhs, rhs] == [then, otherwise] => predicate,
            [lhs, rhs] if [rhs, lhs] == [then, otherwise] => predicate.swapped(),
            _ => return None,
        };
        let (predicate, sides) = match predicate {
            Olt | Ogt => (predicate, [then, otherwise]),
            Uge | Ule => (predicate.inverse().swapped(), [otherwise, then]),
            _ => return None,
        };
        let [lhs, rhs] = sides.map(|side| self.term(side));
        self.emitter.prefer_directly(predicate, lhs, rhs)
    }

    /// `mask ? x + y : x` and its like, by masking `y`. A chain of these then waits for no select.
    fn masked_step(&mut self, select: Inst) -> Option<Term> {
        let (body, ty) = (self.body, self.body.ty(select));
        let [condition, then, otherwise] = body.first_operands(select);
        if !self.emitter.is_packed(ty) || !body.type_of(self.module, condition).is_vector() {
            return None;
        }
        let step_from = |stepped, kept| {
            let inst = self.only_for_its_user(stepped)?;
            match (body.opcode(inst), body.operands(inst)) {
                (
                    opcode @ (Opcode::Add | Opcode::Or | Opcode::Xor | Opcode::Sub),
                    &[from, step],
                ) if from == kept => Some((opcode, kept, step)),
                (opcode @ (Opcode::Add | Opcode::Or | Opcode::Xor), &[step, from])
                    if from == kept =>
                {
                    Some((opcode, kept, step))
                }
                _ => None,
            }
        };
        let (opcode, kept, step) =
            step_from(then, otherwise).or_else(|| step_from(otherwise, then))?;
        let ([condition, step], zero) = (
            [condition, step].map(|value| self.term(value)),
            self.emitter.zero(ty),
        );
        let masked = match kept == otherwise {
            true => self.emitter.choose(condition, step, zero),
            false => self.emitter.choose(condition, zero, step),
        };
        let kept = self.term(kept);
        Some(self.emitter.binary(opcode, kept, masked))
    }

    /// The packed vector whose signs a vector of `i1` holds.
    fn sign_source(&self, bits: Value) -> Option<Value> {
        let (body, inst) = (self.body, bits.as_inst()?);
        let source = match (body.opcode(inst), body.operands(inst)) {
            (Opcode::ICmp, &[source, zero])
                if body.int_predicate(inst) == IntPredicate::Slt
                    && self.splat_number(zero) == Some(0) =>
            {
                source
            }
            (Opcode::Trunc, &[shifted]) => {
                let operands = self
                    .made_by(shifted, Opcode::LShr)
                    .or(self.made_by(shifted, Opcode::AShr))?;
                (self.splat_number(operands[1])? + 1 == self.lane_bits(shifted).into())
                    .then_some(operands[0])?
            }
            _ => return None,
        };
        let source = self
            .made_by(source, Opcode::AShr)
            .map_or(source, |operands| operands[0]);
        (self.is_packed(source)
            && self
                .module
                .types
                .scalar(body.type_of(self.module, source))
                .is_int())
        .then_some(source)
    }

    /// A `bitcast` to an integer of the signs of a vector, which need no comparison.
    fn gathered_signs(&mut self, inst: Inst) -> Option<Term> {
        let bits = self.body.operand(inst, 0);
        let source = self
            .sign_source(bits)
            .filter(|_| self.lane_bits(bits) == 1)?;
        let source = self.term(source);
        Some(self.emitter.gather_signs(source))
    }

    /// `sum + zext(bits)`, by subtracting their mask.
    fn counted(&mut self, sum: Value, ones: Value) -> Option<Term> {
        let bits = self.extended_from(ones, 1)?;
        let (sum, bits) = (self.term(sum), self.term(bits));
        let mask = self.emitter.cast(Opcode::SExt, bits, sum.ty);
        Some(self.emitter.binary(Opcode::Sub, sum, mask))
    }

    /// A `mul` whose lanes are evidently no more than half as wide as their type.
    fn small_product(&mut self, mut factors: [Value; 2], ty: Type) -> Option<Term> {
        let lane = self.emitter.packing(ty).lane;
        if self
            .splat_number(factors[1])
            .is_some_and(|factor| factor.count_ones() == 1)
        {
            return None;
        }
        let ranges = factors.map(|factor| self.range(factor));
        let operation = match lane {
            Type::I32 if ranges.iter().all(|range| range.fits_signed(16)) => {
                factors.swap(0, ranges.iter().position(|range| range.fits_unsigned(15))?);
                VectorOperation::MultiplyShort
            }
            Type::I64 if ranges.iter().all(|range| range.fits_unsigned(32)) => {
                VectorOperation::MultiplyHalves(false)
            }
            Type::I64 if ranges.iter().all(|range| range.fits_signed(32)) => {
                VectorOperation::MultiplyHalves(true)
            }
            _ => return None,
        };
        let operands = factors.map(|factor| self.term(factor));
        self.emitter.on_parts(operation, lane, &operands, ty)
    }

    fn truncation(&mut self, inst: Inst, source: Value) -> Term {
        let (ty, flags) = (self.body.ty(inst), self.body.flags(inst));
        if let Some(narrow) = self
            .average(source, ty)
            .or_else(|| self.high_product(source, ty))
        {
            return narrow;
        }
        let fit = match self.range(source).fit(self.emitter.lane_bits(ty)) {
            _ if flags.contains(Flags::NO_SIGNED_WRAP) => Fit::Signed,
            Fit::Unknown if flags.contains(Flags::NO_UNSIGNED_WRAP) => Fit::Unsigned,
            evident => evident,
        };
        let source = self.term(source);
        self.emitter.truncate_lanes(source, ty, fit)
    }

    /// `(zext(a) + zext(b) + 1) >> 1`, in any order, where `a` and `b` have the type `ty`.
    fn average(&mut self, wide: Value, ty: Type) -> Option<Term> {
        let shifted = self
            .made_by(wide, Opcode::LShr)
            .filter(|operands| self.splat_number(operands[1]) == Some(1))?;
        let mut addends: SmallVec<[Value; 4]> = smallvec![];
        for &side in self.made_by(shifted[0], Opcode::Add)? {
            addends.extend_from_slice(self.made_by(side, Opcode::Add).unwrap_or(&[side]));
        }
        addends.remove(
            addends
                .iter()
                .position(|&addend| self.splat_number(addend) == Some(1))?,
        );
        let ([lhs, rhs], packing) = (
            <[Value; 2]>::try_from(&addends[..]).ok()?,
            self.emitter.packing(ty),
        );
        let sides = [
            self.extended_from(lhs, packing.lane_bits)?,
            self.extended_from(rhs, packing.lane_bits)?,
        ];
        let operands = sides.map(|side| self.term(side));
        self.emitter
            .on_parts(VectorOperation::Average, packing.lane, &operands, ty)
    }

    /// `(a | b) - ((a ^ b) >> 1)`
    fn average_by_bits(&mut self, either: Value, halved: Value) -> Option<Term> {
        let (sides, shifted) = (
            self.made_by(either, Opcode::Or)?,
            self.made_by(halved, Opcode::LShr)?,
        );
        let differing = self.made_by(shifted[0], Opcode::Xor)?;
        if self.splat_number(shifted[1]) != Some(1)
            || differing != sides && differing != [sides[1], sides[0]]
        {
            return None;
        }
        let operands = [sides[0], sides[1]].map(|side| self.term(side));
        let ty = operands[0].ty;
        self.emitter.on_parts(
            VectorOperation::Average,
            self.emitter.packing(ty).lane,
            &operands,
            ty,
        )
    }

    /// The upper half of the product of two extensions from the type `ty`.
    fn high_product(&mut self, wide: Value, ty: Type) -> Option<Term> {
        let bits = self.emitter.lane_bits(ty);
        let shifted = self
            .made_by(wide, Opcode::LShr)
            .or(self.made_by(wide, Opcode::AShr))?;
        let factors = self
            .made_by(shifted[0], Opcode::Mul)
            .filter(|_| self.splat_number(shifted[1]) == Some(bits.into()))?;
        let extension = self.body.opcode(factors[0].as_inst()?);
        let signed = extension == Opcode::SExt;
        let narrow = |factor| match self.splat_number(factor) {
            Some(number) => {
                let least = -i128::from(signed) << (bits - 1);
                (least..least + (1 << bits))
                    .contains(&number)
                    .then(|| self.module.int128(ty, number).into())
            }
            None => Some(self.made_by(factor, extension)?[0])
                .filter(|&source| self.lane_bits(source) == bits),
        };
        if !signed && extension != Opcode::ZExt {
            return None;
        }
        let [lhs, rhs] = [narrow(factors[0])?, narrow(factors[1])?].map(|factor| self.term(factor));
        self.emitter.high_products(signed, lhs, rhs)
    }

    /// The `zext` of a `trunc`, by masking its source.
    fn low_bits(&mut self, truncated: Value, ty: Type) -> Option<Term> {
        let source = Some(self.made_by(self.thawed(truncated), Opcode::Trunc)?[0])
            .filter(|&source| self.is_packed(source))?;
        let (bits, mut term) = (self.lane_bits(truncated), self.term(source));
        if !self.range(source).fits_unsigned(bits) {
            term = self.emitter.binary_with(Opcode::And, term, (1 << bits) - 1);
        }
        Some(match self.emitter.lane_bits(ty) < self.lane_bits(source) {
            true => self.emitter.truncate_lanes(term, ty, Fit::Signed),
            false => self.emitter.cast(Opcode::ZExt, term, ty),
        })
    }

    /// A conversion to floats of long lanes that evidently fit a signed `i32`.
    fn small_conversion(&mut self, inst: Inst, source: Value) -> Option<Term> {
        let (ty, range, bits) = (
            self.body.ty(inst),
            self.range(source),
            self.lane_bits(source),
        );
        let fits = match self.body.opcode(inst) {
            Opcode::SiToFp => bits == 64 && range.fits_signed(32),
            _ => {
                bits >= 32 && range.fits_unsigned(31)
                    || bits == 32 && self.body.flags(inst).contains(Flags::NON_NEGATIVE)
            }
        };
        let source = fits.then(|| self.term(source))?;
        let words =
            self.emitter
                .truncate_lanes(source, self.emitter.integers_like(ty, 32), Fit::Signed);
        Some(self.emitter.cast(Opcode::SiToFp, words, ty))
    }

    /// A cast to wider lanes of what is loaded just for it, if nothing has been written since.
    fn widened_load(&mut self, cast: Inst, source: Value) -> Option<Term> {
        let body = self.body;
        let load = self
            .only_for_its_user(source)
            .filter(|&load| body.opcode(load) == Opcode::Load && body.access(load).is_plain())?;
        let leaves_memory = |inst: Inst| match body.opcode(inst) {
            Opcode::Load => body.access(inst).is_plain(),
            Opcode::Call => body.ty(inst).is_vector() && self.intrinsic_of(inst).is_some(),
            opcode => !matches!(
                opcode,
                Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw | Opcode::VaArg
            ),
        };
        let between = load.index() + 1..cast.index();
        if between.len() > LOAD_REACH || !between.map(Inst::from_index).all(leaves_memory) {
            return None;
        }
        let [pointer] = self.operands(load);
        let address = self.emitter.address(pointer);
        self.emitter
            .load_widened(body.opcode(cast), body.ty(load), address, body.ty(cast))
    }
}
