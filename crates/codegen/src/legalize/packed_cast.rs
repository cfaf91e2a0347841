//! Casts of whole vector parts, for a tier that optimizes. What a target has no instruction for is
//! made of casts that it has. Each conversion to a float still rounds once.

use std::cmp::Ordering;

use lindworm_ir::{FloatPredicate, IntPredicate, Intrinsic, Opcode, Type};

use super::float::Format;
use crate::emitter::Parts;
use crate::{Address, Class, Emitter, Fill, Fit, Target, Term, VectorOperation, Virtual};

/// The bits of 2^52 and 2^84 as `double`s. A number in the low bits of one counts ones or 2^32s.
const ONES: i64 = 0x433 << 52;
const HIGH_HALVES: i64 = 0x453 << 52;

impl<T: Target> Emitter<'_, T> {
    pub(super) fn packed_cast(&mut self, opcode: Opcode, term: Term, to: Type) -> Option<Term> {
        use Opcode::*;
        let (source, result) = (self.packing(term.ty), self.packing(to));
        if term.as_constant().is_some() {
            return None;
        }
        if opcode == Trunc && result.lane == Type::I1 && self.is_packed(term.ty) {
            let lowest = self.binary_with(And, term, 1);
            return Some(self.compare_with(IntPredicate::Eq, lowest, 1));
        }
        if !self.is_packed(to) || !source.is_exact() && source.lane != Type::I1 {
            return None;
        }
        match opcode {
            SiToFp | UiToFp => self.lanes_to_floats(opcode == SiToFp, term, to),
            FpToSi | FpToUi => self.floats_to_lanes(opcode == FpToSi, term, to),
            SExt if source.lane == Type::I1 => Some(self.mask(term, result.lane_bits)),
            ZExt if source.lane == Type::I1 => {
                let mask = self.mask(term, result.lane_bits);
                Some(self.binary_with(And, mask, 1))
            }
            PtrToInt | IntToPtr if source.lane_bits == result.lane_bits => {
                Some(self.computed(term).retyped(to))
            }
            FpExt if (source.lane, result.lane) == (Type::HALF, Type::DOUBLE) => {
                let singles = self.cast_lanes(FpExt, term, Type::FLOAT)?;
                self.widen_lanes(FpExt, singles, to)
            }
            ZExt => self.extend_lanes(Fill::Zeros, term, to),
            SExt => self.extend_lanes(Fill::Signs, term, to),
            FpExt => self.widen_lanes(opcode, term, to),
            Trunc => Some(self.truncate_lanes(term, to, Fit::Unknown)),
            FpTrunc => self.narrow_floats(opcode, term, to),
            _ => None,
        }
    }

    /// The same, to as many lanes of another type.
    pub(super) fn cast_lanes(&mut self, opcode: Opcode, term: Term, lane: Type) -> Option<Term> {
        self.packed_cast(opcode, term, self.module.types.with_scalar(term.ty, lane))
    }

    /// A `zext` or `sext` from one packed vector to another.
    pub(super) fn extend_lanes(&mut self, fill: Fill, term: Term, to: Type) -> Option<Term> {
        let (mut halves, result) = (self.halves(term), self.packing(to));
        for bits in (self.lane_bits(term.ty).ilog2()..result.lane_bits.ilog2()).map(|log| 1 << log)
        {
            let doubled: Option<Vec<_>> = halves
                .iter()
                .map(|&half| T::double_lanes(self, fill, bits, half))
                .collect();
            let Some(doubled) = doubled else {
                return self.widen_lanes(
                    if fill == Fill::Zeros {
                        Opcode::ZExt
                    } else {
                        Opcode::SExt
                    },
                    term,
                    to,
                );
            };
            halves = doubled
                .into_iter()
                .flatten()
                .take((result.count * bits).div_ceil(64) as usize)
                .collect();
        }
        Some(self.join_halves(to, &halves))
    }

    fn widen_lanes(&mut self, opcode: Opcode, term: Term, to: Type) -> Option<Term> {
        let (source, result, halves) = (self.packing(term.ty), self.packing(to), self.halves(term));
        let taken = result.class.bytes() * source.lane_bits / result.lane_bits;
        let widen = |index: u32| {
            let (half, start) = (halves[(index * taken / 16) as usize], index * taken % 16);
            let bytes =
                std::array::from_fn(|at| (at < taken as usize).then_some(start as u8 + at as u8));
            let low = T::shuffle(self, [half; 2], bytes)?;
            T::widen(self, opcode, [source.lane, result.lane], low, result.class)
        };
        let count = result.bytes().div_ceil(result.class.bytes());
        let parts: Parts = (0..count).map(widen).collect::<Option<_>>()?;
        Some(self.join_parts(to, &parts))
    }

    /// Loads a vector and casts it to wider lanes. Each part of the result loads just its own lanes,
    /// which saves moving them down.
    pub(crate) fn load_widened(
        &mut self,
        opcode: Opcode,
        from: Type,
        address: Address,
        to: Type,
    ) -> Option<Term> {
        let (source, result) = (self.packing(from), self.packing(to));
        let count = 8 * result.class.bytes() / result.lane_bits;
        let bytes = count * source.lane_bits / 8;
        if result.class != Class::WideVector
            || source.lane_bits >= result.lane_bits
            || source.count <= count
            || !source.count.is_multiple_of(count)
        {
            return None;
        }
        let [narrow, wide] =
            [source.lane, result.lane].map(|lane| self.module.types.vector(lane, count));
        let mut parts = Parts::new();
        for offset in (0..source.bytes()).step_by(bytes as usize) {
            let loaded = self.load(narrow, address.plus(offset));
            let widened = self.cast(opcode, loaded, wide);
            parts.push(self.register(widened));
        }
        Some(self.join_parts(to, &parts))
    }

    /// A `trunc` from one packed vector to another, by halving the lanes again and again.
    pub(crate) fn truncate_lanes(&mut self, mut term: Term, to: Type, mut fit: Fit) -> Term {
        let wanted = self.lane_bits(to);
        while term.ty != to {
            let bits = self.lane_bits(term.ty);
            if T::NARROWS_BY_SATURATING && (bits, wanted, fit) == (32, 8, Fit::Unknown) {
                (term, fit) = (self.binary_with(Opcode::And, term, 0xff), Fit::Unsigned);
            }
            // What fits in a quarter of the width leaves the sign of a half alone.
            let own_fit = if fit == Fit::Unsigned && 2 * wanted < bits {
                Fit::Signed
            } else {
                fit
            };
            let ty = self.integers_like(to, bits / 2);
            let sources = match self.packing(ty).class {
                Class::WideVector => self.parts(term),
                _ => self.halves(term),
            };
            let narrow =
                |pair: &[Virtual]| T::narrow(self, bits, own_fit, [pair[0], pair[pair.len() - 1]]);
            let parts: Parts = sources.chunks(2).map(narrow).collect();
            term = self.join_parts(ty, &parts);
        }
        term
    }

    fn narrow_floats(&mut self, opcode: Opcode, term: Term, to: Type) -> Option<Term> {
        let (source, result) = (self.packing(term.ty), self.packing(to));
        let parts = self.parts(term).into_iter();
        let narrow = |part| T::narrow_floats(self, opcode, [source.lane, result.lane], part);
        let mut halves: Parts = parts.map(narrow).collect::<Option<_>>()?;
        if source.class == Class::Vector {
            let low_bytes = std::array::from_fn(|at| Some((at + at / 8 * 8) as u8));
            let join = |pair: &[Virtual]| match *pair {
                [first, second] => T::shuffle(self, [first, second], low_bytes),
                _ => Some(pair[0]),
            };
            halves = halves.chunks(2).map(join).collect::<Option<_>>()?;
        }
        Some(self.join_halves(to, &halves))
    }

    fn lanes_to_floats(&mut self, signed: bool, term: Term, to: Type) -> Option<Term> {
        let (source, result) = (self.packing(term.ty), self.packing(to));
        let [extension, conversion] = match signed {
            true => [Opcode::SExt, Opcode::SiToFp],
            false => [Opcode::ZExt, Opcode::UiToFp],
        };
        match result.lane {
            Type::FLOAT | Type::DOUBLE => {}
            // Whatever a `float` would round is too large for a `half` anyway.
            Type::HALF => {
                let singles = self.cast_lanes(conversion, term, Type::FLOAT)?;
                return self.narrow_floats(Opcode::FpTrunc, singles, to);
            }
            _ => return None,
        }
        if source.lane_bits < 32 {
            let words = self.cast_lanes(extension, term, Type::I32)?;
            return self.lanes_to_floats(true, words, to);
        }
        let direct = match source.lane_bits.cmp(&result.lane_bits) {
            Ordering::Less => self.widen_lanes(conversion, term, to),
            Ordering::Equal => self.on_parts(
                VectorOperation::Convert(conversion),
                source.lane,
                &[term],
                to,
            ),
            Ordering::Greater => return None,
        };
        match (source.lane_bits, result.lane) {
            _ if direct.is_some() => direct,
            (64, _) => Some(self.long_lanes_to_doubles(signed, term, to)),
            _ if signed => None,
            (_, Type::DOUBLE) => {
                let long = self.cast_lanes(Opcode::ZExt, term, Type::I64)?;
                let raised = self.binary_with(Opcode::Or, long, ONES).retyped(to);
                let excess = self.float(to, ONES as u128);
                Some(self.binary(Opcode::FSub, raised, excess))
            }
            // Each half converts exactly, so only their sum rounds.
            _ => {
                let low = self.binary_with(Opcode::And, term, 0xffff);
                let high = self.binary_with(Opcode::LShr, term, 16);
                let [low, high] = [low, high].map(|half| self.cast(Opcode::SiToFp, half, to));
                let scale = self.float(to, Format::of(Type::FLOAT).power_of_two(16));
                let high = self.binary(Opcode::FMul, high, scale);
                Some(self.binary(Opcode::FAdd, high, low))
            }
        }
    }

    /// Puts each half of a lane into the significand of a constant, and takes the constants away.
    fn long_lanes_to_doubles(&mut self, signed: bool, term: Term, to: Type) -> Term {
        let bias = i64::from(signed) << 31;
        let low = self.binary_with(Opcode::And, term, u32::MAX.into());
        let low = self.binary_with(Opcode::Or, low, ONES).retyped(to);
        let high = self.binary_with(Opcode::LShr, term, 32);
        let high = self
            .binary_with(Opcode::Xor, high, HIGH_HALVES | bias)
            .retyped(to);
        let excess = self.float(to, (HIGH_HALVES | bias | 1 << 20) as u128);
        let high = self.binary(Opcode::FSub, high, excess);
        self.binary(Opcode::FAdd, high, low)
    }

    fn floats_to_lanes(&mut self, signed: bool, term: Term, to: Type) -> Option<Term> {
        let (source, bits) = (self.packing(term.ty), self.lane_bits(to));
        let opcode = if signed {
            Opcode::FpToSi
        } else {
            Opcode::FpToUi
        };
        let wider = match source.lane {
            Type::HALF => Some(Type::FLOAT),
            Type::FLOAT if bits == 64 => Some(Type::DOUBLE),
            Type::FLOAT | Type::DOUBLE => None,
            _ => return None,
        };
        if let Some(wider) = wider {
            let term = self.cast_lanes(Opcode::FpExt, term, wider)?;
            return self.floats_to_lanes(signed, term, to);
        }
        if bits < 32 {
            let words = self.floats_to_lanes(true, term, self.integers_like(to, 32))?;
            return Some(self.truncate_lanes(
                words,
                to,
                if signed { Fit::Signed } else { Fit::Unsigned },
            ));
        }
        let alike = self.integers_like(to, source.lane_bits);
        if let Some(direct) = self.on_parts(
            VectorOperation::Convert(opcode),
            source.lane,
            &[term],
            alike,
        ) {
            return Some(self.truncate_lanes(direct, to, Fit::Unknown));
        }
        match (bits, signed) {
            (64, _) => None,
            (_, true) => self.narrow_floats(opcode, term, to),
            (_, false) => {
                let middle = self.float(term.ty, Format::of(source.lane).power_of_two(31));
                let is_large = self.compare_floats(FloatPredicate::Oge, term, middle);
                let excess = self.choose(is_large, middle, self.zero(term.ty));
                let reduced = self.binary(Opcode::FSub, term, excess);
                let low = self.floats_to_lanes(true, reduced, to)?;
                let top = self.choose(is_large, self.int(to, i32::MIN.into()), self.zero(to));
                Some(self.binary(Opcode::Xor, low, top))
            }
        }
    }

    /// `fptosi.sat` or `fptoui.sat`.
    pub(super) fn saturate_lanes(
        &mut self,
        intrinsic: Intrinsic,
        term: Term,
        to: Type,
    ) -> Option<Term> {
        use FloatPredicate::*;
        let (source, signed) = (self.packing(term.ty), intrinsic == Intrinsic::FpToSiSat);
        if !self.is_packed(to) || !matches!(source.lane, Type::FLOAT | Type::DOUBLE) {
            return None;
        }
        let (format, bits) = (Format::of(source.lane), self.lane_bits(to));
        if bits > source.lane_bits {
            let doubles = self.cast_lanes(Opcode::FpExt, term, Type::DOUBLE)?;
            return self.saturate_lanes(intrinsic, doubles, to);
        }
        if bits == source.lane_bits
            && let Some(direct) = self.on_parts(
                VectorOperation::Intrinsic(intrinsic),
                source.lane,
                &[term],
                to,
            )
        {
            return Some(direct);
        }
        let digits = bits - u32::from(signed);
        let above = format.power_of_two(digits);
        let lowest = self.float(term.ty, if signed { above | format.sign() } else { 0 });
        // A NaN becomes the lower limit, which is right if that is zero.
        let mut clamped = self.prefer_float(Ogt, term, lowest);
        if signed {
            let is_number = self.compare_floats(Oeq, term, term);
            clamped = self.choose(is_number, clamped, self.zero(term.ty));
        }
        if digits <= format.precision() {
            // The float just below the power of two truncates to the greatest integer.
            let highest = self.float(term.ty, above - 1);
            let clamped = self.prefer_float(Olt, clamped, highest);
            return self.floats_to_lanes(signed, clamped, to);
        }
        let converted = self.floats_to_lanes(signed, clamped, to)?;
        let above = self.float(term.ty, above);
        let is_large = self.compare_floats(Oge, term, above);
        let [_, greatest] = self.extremes(to, signed);
        Some(self.choose(is_large, greatest, converted))
    }
}
