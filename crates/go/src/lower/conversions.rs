//! Conversions between numbers, strings, slices and pointers.

use std::cmp::Ordering;

use lindworm::{FloatPredicate, IntPredicate, Linkage, Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use crate::tree::{Binary, Expression, Form};
use crate::types::{Basic, Kind, Ty};

const TWO_TO_63: f64 = (1_u64 << 63) as f64;

impl Lowerer<'_, '_> {
    pub fn convert(
        &mut self,
        conversion: &'static Expression,
        operand: &'static Expression,
    ) -> Parts {
        let (types, ty) = (self.types, conversion.ty);
        let kinds = (types.kind(operand.ty), types.kind(ty));
        match kinds {
            (Kind::Basic(Basic::Uintptr), Kind::Basic(Basic::UnsafePointer)) => {
                return smallvec![self.pointer_from(operand)];
            }
            (Kind::Interface(_), _) => {}
            (_, Kind::Interface(_)) => return self.make_interface(conversion, operand),
            _ => {}
        }
        let (value, is_bytes) = (self.value(operand), |element: Ty| {
            types.basic(element) == Some(Basic::Uint8)
        });
        match kinds {
            (Kind::Interface(_), _) => self.convert_interface(operand.ty, &value, ty),
            (&Kind::Basic(from), &Kind::Basic(to)) if from.is_numeric() && to.is_numeric() => {
                let leaf = self.shape(ty).leaves()[0].1;
                value
                    .into_iter()
                    .map(|it| self.convert_number(it, from, to, leaf))
                    .collect()
            }
            (Kind::Basic(Basic::UnsafePointer), Kind::Basic(Basic::Uintptr)) => {
                smallvec![self.f.ptrtoint(value[0], Type::I64)]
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
            (Kind::Slice(_), to) if let Some((_, length)) = types.array_behind(ty) => {
                let is_short = self.f.icmp(IntPredicate::Ult, value[1], self.word(length));
                self.fail_when(is_short, "panicShortSlice", &[value[1], self.word(length)]);
                if let Kind::Pointer(_) = to {
                    smallvec![value[0]]
                } else {
                    self.load(ty, value[0])
                }
            }
            _ => value,
        }
    }

    /// The same as `value`, but a string of some bytes is not copied: it is only looked at.
    pub fn borrowed(&mut self, expression: &'static Expression) -> Parts {
        match &expression.form {
            Form::Convert(bytes)
                if *self.types.kind(bytes.ty) == Kind::Slice(Ty::UINT8)
                    && self.types.is(expression.ty, Basic::is_string) =>
            {
                self.value(bytes)[..2].into()
            }
            _ => self.value(expression),
        }
    }

    /// Whether a number is computed from a pointer within its own expression.
    fn has_pointer(&self, number: &Expression) -> bool {
        match &number.form {
            Form::Convert(pointer) => self.types.is_reference(pointer.ty),
            Form::Binary(Binary::Add, left, right) => {
                self.has_pointer(left) || self.has_pointer(right)
            }
            Form::Binary(_, left, _) => self.has_pointer(left),
            _ => false,
        }
    }

    /// `unsafe.Pointer(number)`. The optimizer may move an `inttoptr` past a safepoint, so arithmetic
    /// on a pointer stays that, and any other number goes through memory.
    fn pointer_from(&mut self, number: &'static Expression) -> Value {
        match &number.form {
            _ if !self.has_pointer(number) => {
                let (number, name) = (self.scalar(number), "go.address");
                let global = self.f.find_global(name).unwrap_or_else(|| {
                    let zero = self.f.zero(Type::I64);
                    self.f.global(name, zero)
                });
                self.f.set_linkage(global, Linkage::Internal);
                let store = self.f.store(number, global);
                self.f.set_volatile(store);
                self.load_anew(global.into())
            }
            Form::Binary(Binary::Add, left, right) => {
                let (pointer, offset) = if self.has_pointer(left) {
                    (left, right)
                } else {
                    (right, left)
                };
                let (pointer, offset) = (self.pointer_from(pointer), self.scalar(offset));
                self.f.gep(Type::I8, pointer, &[offset])
            }
            Form::Binary(operator, left, right) => {
                let (pointer, operand) = (self.pointer_from(left), self.value(right));
                let old = self.f.ptrtoint(pointer, Type::I64);
                let new = self.binary(*operator, number.ty, &[old], &operand, right)[0];
                let offset = self.f.sub(new, old);
                self.f.gep(Type::I8, pointer, &[offset])
            }
            Form::Convert(pointer) => self.scalar(pointer),
            _ => unreachable!("it has no pointer"),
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
