//! Conversions between numbers, strings and slices.

use std::cmp::Ordering;

use lindworm::{FloatPredicate, IntPredicate, Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use crate::tree::Expression;
use crate::types::{Basic, Kind, Ty};

const TWO_TO_63: f64 = (1_u64 << 63) as f64;

impl<'p> Lowerer<'_, 'p> {
    pub fn convert(&mut self, operand: &'p Expression, ty: Ty) -> Parts {
        let (value, types) = (self.value(operand), self.types);
        let is_bytes = |element: Ty| types.basic(element) == Some(Basic::Uint8);
        match (types.kind(operand.ty), types.kind(ty)) {
            (Kind::Interface(_), _) => value,
            (_, Kind::Interface(_)) => self.make_interface(operand.ty, &value),
            (&Kind::Basic(from), &Kind::Basic(to)) if from.is_numeric() && to.is_numeric() => {
                let leaf = self.shape(ty).leaves()[0].1;
                value
                    .into_iter()
                    .map(|it| self.convert_number(it, from, to, leaf))
                    .collect()
            }
            (Kind::Basic(from), Kind::Basic(Basic::String)) if from.is_integer() => {
                let code = self.resize_integer(value[0], !from.is_unsigned(), Type::I64);
                self.runtime("stringOfRune", &[code])
            }
            (&Kind::Slice(element), Kind::Basic(_)) => self.runtime(
                if is_bytes(element) {
                    "stringOfBytes"
                } else {
                    "stringOfRunes"
                },
                &value,
            ),
            (Kind::Basic(_), &Kind::Slice(element)) => self.runtime(
                if is_bytes(element) {
                    "bytesOfString"
                } else {
                    "runesOfString"
                },
                &value,
            ),
            (Kind::Slice(_), &Kind::Pointer(array)) => {
                let &Kind::Array(_, length) = types.kind(array) else {
                    unreachable!("the checker saw an array")
                };
                let is_short = self.f.icmp(IntPredicate::Ult, value[1], self.word(length));
                self.fail_when(
                    is_short,
                    "panicArrayPointer",
                    &[value[1], self.word(length)],
                );
                smallvec![value[0]]
            }
            _ => value,
        }
    }

    fn convert_number(&mut self, value: Value, from: Basic, to: Basic, ty: Type) -> Value {
        match (from.is_integer(), to.is_integer()) {
            (true, true) => self.resize_integer(value, !from.is_unsigned(), ty),
            (true, false) if from.is_unsigned() => self.f.uitofp(value, ty),
            (true, false) => self.f.sitofp(value, ty),
            (false, false) => self.resize_float(value, ty),
            (false, true) => {
                let value = self.resize_float(value, Type::DOUBLE);
                let mut whole = self.truncate(value);
                if to.is_unsigned() && to.bits() == 64 {
                    let half = self.f.float(Type::DOUBLE, TWO_TO_63);
                    let (is_low, excess) = (
                        self.f.fcmp(FloatPredicate::Olt, value, half),
                        self.f.fsub(value, half),
                    );
                    let excess = self.truncate(excess);
                    let high = self.f.or(excess, self.word(1 << 63));
                    whole = self.f.select(is_low, whole, high);
                }
                self.resize_integer(whole, true, ty)
            }
        }
    }

    /// Out of range it gives the least number, as Go does on x86-64, and never poison.
    fn truncate(&mut self, value: Value) -> Value {
        let magnitude = self.f.intrinsic("llvm.fabs", &[Type::DOUBLE], &[value]);
        let fits = self.f.fcmp(
            FloatPredicate::Olt,
            magnitude,
            self.f.float(Type::DOUBLE, TWO_TO_63),
        );
        let whole = self.f.fptosi(value, Type::I64);
        self.f.select(fits, whole, self.word(1 << 63))
    }

    pub fn resize_integer(&mut self, value: Value, is_signed: bool, ty: Type) -> Value {
        match self.f.type_of(value).int_bits().cmp(&ty.int_bits()) {
            Ordering::Equal => value,
            Ordering::Greater => self.f.trunc(value, ty),
            Ordering::Less if is_signed => self.f.sext(value, ty),
            Ordering::Less => self.f.zext(value, ty),
        }
    }

    pub fn resize_float(&mut self, value: Value, ty: Type) -> Value {
        match self.f.type_of(value).float_bits().cmp(&ty.float_bits()) {
            Ordering::Equal => value,
            Ordering::Greater => self.f.fptrunc(value, ty),
            Ordering::Less => self.f.fpext(value, ty),
        }
    }
}
