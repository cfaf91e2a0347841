//! Casts. Every conversion to a floating-point type rounds exactly once.

use lindworm_ir::{FloatPredicate, IntPredicate, Opcode, Type};

use super::float::{Format, is_short};
use crate::emitter::{scalar_class, word_bits};
use crate::{Class, Emitter, Target, Term};

/// The position of a type in the runtime's tables of names.
fn column(ty: Type) -> usize {
    match ty {
        Type::FLOAT => 0,
        Type::DOUBLE => 1,
        Type::X86_FP80 => 2,
        _ => 3,
    }
}

const TO_HALF: [&str; 4] = [
    "__truncsfhf2",
    "__truncdfhf2",
    "__truncxfhf2",
    "__trunctfhf2",
];
const TO_BFLOAT: [&str; 4] = [
    "__truncsfbf2",
    "__truncdfbf2",
    "__truncxfbf2",
    "__trunctfbf2",
];
const TO_QUAD: [&str; 3] = ["__extendsftf2", "__extenddftf2", "__extendxftf2"];
const FROM_QUAD: [&str; 3] = ["__trunctfsf2", "__trunctfdf2", "__trunctfxf2"];
/// These two are indexed first by whether the integer is signed.
const FROM_I128: [[&str; 4]; 2] = [
    [
        "__floatuntisf",
        "__floatuntidf",
        "__floatuntixf",
        "__floatuntitf",
    ],
    ["__floattisf", "__floattidf", "__floattixf", "__floattitf"],
];
const TO_I128: [[&str; 4]; 2] = [
    [
        "__fixunssfti",
        "__fixunsdfti",
        "__fixunsxfti",
        "__fixunstfti",
    ],
    ["__fixsfti", "__fixdfti", "__fixxfti", "__fixtfti"],
];

impl<T: Target> Emitter<'_, T> {
    /// Any cast. One to the term's own type does nothing.
    #[inline]
    pub fn cast(&mut self, opcode: Opcode, term: Term, to: Type) -> Term {
        use Opcode::*;
        match opcode {
            _ if term.ty == to => term,
            BitCast => self.bitcast(term, to),
            _ if to.is_vector()
                && let Some(packed) = self.packed_cast(opcode, term, to) =>
            {
                packed
            }
            _ if to.is_vector() => self.map_lanes(&[term], to, |emitter, lanes, to| {
                emitter.cast(opcode, lanes[0], to)
            }),
            FpExt | FpTrunc => self.convert_float(term, to),
            SiToFp | UiToFp => self.int_to_float(term, to, opcode == SiToFp),
            FpToSi | FpToUi => self.float_to_int(term, to, opcode == FpToSi),
            _ => self.resize(term, to, opcode == SExt),
        }
    }

    /// The bits of a scalar or vector, as an integer.
    pub fn as_integer(&mut self, term: Term) -> Term {
        self.bitcast(term, Type::int(self.bits(term.ty)))
    }

    /// The same bits under another scalar or vector type of the same width.
    pub fn bitcast(&mut self, term: Term, to: Type) -> Term {
        let from = term.ty;
        if from == to || word_bits(from).is_some() && word_bits(to).is_some() {
            return term.retyped(to);
        }
        if let (Some(source), Some(class)) = (self.plain_class(from), self.plain_class(to)) {
            let term = self.computed(term);
            if source == class {
                return term.retyped(to);
            }
            if self.bits(to) <= 64 {
                let part = self.register(term);
                return Term::new(to, T::transfer(self, part, class));
            }
        }
        if from.is_vector() && !self.packing(from).is_exact() {
            let bits = self.pack_lanes(term);
            return self.bitcast(bits, to);
        }
        if to.is_vector() && !self.packing(to).is_exact() {
            let bits = self.as_integer(term);
            return self.unpack_lanes(bits, to);
        }
        let room = self.scratch(self.bits(to).div_ceil(8).into());
        self.store(term, room);
        self.load(to, room)
    }

    /// The class of a type's parts, if they hold its bits in order and without gaps.
    fn plain_class(&self, ty: Type) -> Option<Class> {
        match ty.is_vector() {
            true => Some(self.packing(ty))
                .filter(|packing| packing.is_exact())
                .map(|packing| packing.class),
            false => Some(scalar_class(ty)),
        }
    }

    /// An `fpext` or `fptrunc`.
    pub(super) fn convert_float(&mut self, term: Term, to: Type) -> Term {
        match (term.ty, to) {
            (from, _) if from == to => term,
            (Type::HALF, Type::FLOAT | Type::DOUBLE) | (Type::FLOAT | Type::DOUBLE, Type::HALF)
                if T::CONVERTS_HALF =>
            {
                Term::new(to, T::convert(self, term, to))
            }
            (Type::HALF, _) if T::CONVERTS_HALF => {
                let single = self.convert_float(term, Type::FLOAT);
                self.convert_float(single, to)
            }
            (Type::HALF, _)
                if self.optimizes
                    && let half = self.register(term)
                    && let Some(single) = T::widen(
                        self,
                        Opcode::FpExt,
                        [Type::HALF, Type::FLOAT],
                        half,
                        Class::Float,
                    ) =>
            {
                self.convert_float(Term::new(Type::FLOAT, single), to)
            }
            (Type::FLOAT, Type::HALF)
                if self.optimizes
                    && let single = self.register(term)
                    && let Some(half) =
                        T::narrow_floats(self, Opcode::FpTrunc, [term.ty, to], single) =>
            {
                Term::new(to, T::transfer(self, half, Class::Float))
            }
            (Type::HALF, _) => {
                let single = self.call_runtime("__extendhfsf2", &[term], Type::FLOAT);
                self.convert_float(single, to)
            }
            (Type::BFLOAT, _) => {
                let bits = self.as_integer(term);
                let bits = self.resize(bits, Type::I32, false);
                let bits = self.binary_with(Opcode::Shl, bits, 16);
                let single = self.bitcast(bits, Type::FLOAT);
                self.convert_float(single, to)
            }
            (_, Type::BFLOAT) => self.round_to_bfloat(term),
            (from, Type::HALF) => self.call_runtime(TO_HALF[column(from)], &[term], to),
            (from, Type::FP128) => self.call_runtime(TO_QUAD[column(from)], &[term], to),
            (Type::FP128, _) => self.call_runtime(FROM_QUAD[column(to)], &[term], to),
            _ => Term::new(to, T::convert(self, term, to)),
        }
    }

    /// The runtime of GCC 12 has no such conversion, so it is done on the bits of a `float`.
    fn round_to_bfloat(&mut self, term: Term) -> Term {
        // Only the runtime's conversion knows of the rounding mode and the exceptions.
        if self.code.requests.is_strict {
            return self.call_runtime(TO_BFLOAT[column(term.ty)], &[term], Type::BFLOAT);
        }
        let bits = self.round_to_odd_float(term);
        let upper = self.binary_with(Opcode::LShr, bits, 16);
        let odd = self.binary_with(Opcode::And, upper, 1);
        let bias = self.binary_with(Opcode::Add, odd, 0x7fff);
        let rounded = self.binary(Opcode::Add, bits, bias);
        let rounded = self.binary_with(Opcode::LShr, rounded, 16);
        let (quiet, is_nan) = (self.binary_with(Opcode::Or, upper, 0x40), self.is_nan(term));
        let result = self.choose(is_nan, quiet, rounded);
        self.bitcast(result.retyped(Type::I16), Type::BFLOAT)
    }

    /// The bits of the `float` toward zero, made odd if inexact. Rounding that again does no harm.
    fn round_to_odd_float(&mut self, term: Term) -> Term {
        let nearest = self.convert_float(term, Type::FLOAT);
        let bits = self.as_integer(nearest);
        if term.ty == Type::FLOAT {
            return bits;
        }
        let back = self.convert_float(nearest, term.ty);
        let [back, exact] = [back, term].map(|term| self.magnitude(term));
        let [too_large, inexact] = [FloatPredicate::Ogt, FloatPredicate::One].map(|predicate| {
            let holds = self.compare_floats(predicate, back, exact);
            self.resize(holds, Type::I32, false)
        });
        let truncated = self.binary(Opcode::Sub, bits, too_large);
        self.binary(Opcode::Or, truncated, inexact)
    }

    pub(super) fn int_to_float(&mut self, term: Term, to: Type, signed: bool) -> Term {
        if let Some(converted) = T::convert_directly(self, term, to, signed) {
            return Term::new(to, converted);
        }
        let bits = self.bits(term.ty);
        if is_short(to) {
            // Whatever a `float` would round is too large for a `half` anyway.
            let exact = if to == Type::HALF || bits <= 24 {
                Type::FLOAT
            } else {
                Type::FP128
            };
            let term = if exact == Type::FP128 {
                self.keep_leading_bits(term, signed)
            } else {
                term
            };
            let wide = self.int_to_float(term, exact, signed);
            return self.convert_float(wide, to);
        }
        if bits > 128 {
            return self.huge_int_to_float(term, to, signed);
        }
        if bits > 64 || to == Type::FP128 {
            let term = self.resize(term, Type::I128, signed);
            return self.call_runtime(FROM_I128[usize::from(signed)][column(to)], &[term], to);
        }
        let word = self.extend(term, signed);
        if signed || bits < 64 {
            return Term::new(to, T::convert(self, word, to));
        }
        // Either way only one step can round, so the exceptions are those of the whole conversion.
        let is_large = self.is_negative(word);
        if to == Type::X86_FP80 {
            let wrapped = Term::new(to, T::convert(self, word, to));
            let range = self.float(to, Format::of(to).power_of_two(64));
            let correction = self.choose(is_large, range, self.zero(to));
            return self.binary(Opcode::FAdd, wrapped, correction);
        }
        let half = self.shift_out_sticky(word, self.int(Type::I64, 1));
        let small = self.choose(is_large, half, word);
        let small = Term::new(to, T::convert(self, small, to));
        let doubled = self.binary(Opcode::FAdd, small, small);
        self.choose(is_large, doubled, small)
    }

    /// A logical right shift that sets the lowest bit if any bit was lost, so rounding still sees it.
    fn shift_out_sticky(&mut self, term: Term, amount: Term) -> Term {
        let kept = self.binary(Opcode::LShr, term, amount);
        let back = self.binary(Opcode::Shl, kept, amount);
        let lost = self.compare(IntPredicate::Ne, back, term);
        let lost = self.resize(lost, term.ty, false);
        self.binary(Opcode::Or, kept, lost)
    }

    /// The leading `count` bits of an unsigned integer, the last one sticky, and how many follow.
    fn leading_bits(&mut self, term: Term, count: u32) -> [Term; 2] {
        let (zeros, most) = (self.leading_zeros(term, true), self.bits(term.ty) - count);
        let excess = self.saturating(Opcode::Sub, false, self.int(term.ty, most.into()), zeros);
        [self.shift_out_sticky(term, excess), excess]
    }

    /// An integer that an `fp128` holds exactly, and that rounds to a `bfloat` as `term` does.
    fn keep_leading_bits(&mut self, term: Term, signed: bool) -> Term {
        if self.bits(term.ty) <= 64 {
            return term;
        }
        let magnitude = if signed { self.absolute(term) } else { term };
        let [leading, excess] = self.leading_bits(magnitude, 64);
        let kept = self.binary(Opcode::Shl, leading, excess);
        if signed {
            self.with_sign_of(kept, term)
        } else {
            kept
        }
    }

    fn huge_int_to_float(&mut self, term: Term, to: Type, signed: bool) -> Term {
        let magnitude = if signed { self.absolute(term) } else { term };
        let [leading, excess] = self.leading_bits(magnitude, 127);
        let mut leading = self.resize(leading, Type::I128, false);
        // The direction of rounding may depend on the sign.
        if signed {
            leading = self.with_sign_of(leading, term);
        }
        let arguments = [
            self.int_to_float(leading, to, true),
            self.resize(excess, Type::I32, false),
        ];
        self.call_math(super::math::SCALE, &arguments, to)
    }

    fn float_to_int(&mut self, term: Term, to: Type, signed: bool) -> Term {
        let (term, bits) = (self.promoted(term), self.bits(to));
        if let Some(converted) = T::convert_directly(self, term, to, signed) {
            return Term::new(to, converted);
        }
        if bits > 128 {
            return self.float_to_huge_int(term, to);
        }
        if bits > 64 || term.ty == Type::FP128 {
            let name = TO_I128[usize::from(signed)][column(term.ty)];
            let result = self.call_runtime(name, &[term], Type::I128);
            return self.resize(result, to, signed);
        }
        let direct = Term::new(to, T::convert(self, term, Type::I64));
        if signed || bits < 64 {
            return direct;
        }
        let middle = self.float(term.ty, Format::of(term.ty).power_of_two(63));
        let reduced = self.binary(Opcode::FSub, term, middle);
        let reduced = Term::new(to, T::convert(self, reduced, Type::I64));
        let large = self.binary_with(Opcode::Xor, reduced, i64::MIN);
        let is_large = self.compare_floats(FloatPredicate::Oge, term, middle);
        self.choose(is_large, large, direct)
    }

    /// Shifts the significand of the same number as an `fp128` to where its exponent says.
    fn float_to_huge_int(&mut self, term: Term, to: Type) -> Term {
        let format = Format::of(Type::FP128);
        let quad = self.convert_float(term, Type::FP128);
        let bits = self.as_integer(quad);
        let exponent = self.binary_with(Opcode::LShr, bits, format.fraction_bits.into());
        let exponent = self.resize(exponent, Type::int(format.exponent_bits), false);
        let exponent = self.extend(exponent, false);
        let exponent = self.binary_with(Opcode::Sub, exponent, format.bias().into());

        let roomy = Type::int(self.bits(to) + format.fraction_bits);
        let fraction = self.resize(bits, Type::int(format.fraction_bits), false);
        let fraction = self.resize(fraction, roomy, false);
        let leading = self.bit(roomy, format.fraction_bits);
        let significand = self.binary(Opcode::Or, fraction, leading);
        let amount = self.resize(exponent, roomy, false);
        let scaled = self.binary(Opcode::Shl, significand, amount);
        let whole = self.binary_with(Opcode::LShr, scaled, format.fraction_bits.into());
        let whole = self.resize(whole, to, false);

        let whole = self.with_sign_of(whole, bits);
        let is_fraction = self.is_negative(exponent);
        self.choose(is_fraction, self.zero(to), whole)
    }

    /// `fptosi.sat` or `fptoui.sat`.
    pub(super) fn float_to_int_saturating(&mut self, term: Term, to: Type, signed: bool) -> Term {
        let term = self.promoted(term);
        let format = Format::of(term.ty);
        let above = format.power_of_two(self.bits(to) - u32::from(signed));
        let below = if signed { above | format.sign() } else { 0 };
        let [least, greatest] = self.extremes(to, signed);
        let mut result = self.float_to_int(term, to, signed);
        for (predicate, limit, bound) in [
            (FloatPredicate::Oge, above, greatest),
            (FloatPredicate::Ole, below, least),
            (FloatPredicate::Uno, 0, self.zero(to)),
        ] {
            let limit = self.float(term.ty, limit);
            let applies = self.compare_floats(predicate, term, limit);
            result = self.choose(applies, bound, result);
        }
        result
    }
}
