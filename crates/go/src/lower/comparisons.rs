//! Comparisons, and the least and greatest of values.

use lindworm::{FloatPredicate, IntPredicate, Type, Value};

use super::Parts;
use super::function::Lowerer;
use crate::constant::Constant;
use crate::tree::{Builtin, Comparison, Expression, Form};
use crate::types::{Basic, Kind, Ty};

/// Optimized code compares a string with a constant of up to this length in place.
const MAX_SPELLED_OUT: usize = 16;

fn predicates(comparison: Comparison) -> (IntPredicate, IntPredicate, FloatPredicate) {
    use IntPredicate::*;
    match comparison {
        Comparison::Less => (Slt, Ult, FloatPredicate::Olt),
        Comparison::LessOrEqual => (Sle, Ule, FloatPredicate::Ole),
        Comparison::Greater => (Sgt, Ugt, FloatPredicate::Ogt),
        Comparison::GreaterOrEqual => (Sge, Uge, FloatPredicate::Oge),
        Comparison::Equal => (Eq, Eq, FloatPredicate::Oeq),
        Comparison::NotEqual => (Ne, Ne, FloatPredicate::Une),
    }
}

impl Lowerer<'_, '_> {
    pub fn compare(
        &mut self,
        comparison: Comparison,
        left: &'static Expression,
        right: &'static Expression,
    ) -> Value {
        let (first, second, ty) = (self.borrowed(left), self.borrowed(right), left.ty);
        let is_with_nil =
            self.types.has_nil(ty) && [left, right].iter().any(|it| matches!(it.form, Form::Zero));
        let is_equal = match (comparison, right.constant()) {
            _ if is_with_nil => return self.f.icmp(predicates(comparison).1, first[0], second[0]),
            (Comparison::Equal | Comparison::NotEqual, _)
                if first.len() == 1 && self.types.basic(ty).is_some() =>
            {
                return self.order(comparison, ty, &first, &second);
            }
            (Comparison::Equal | Comparison::NotEqual, Some(Constant::String(bytes)))
                if bytes.is_empty()
                    || (self.unit.settings.is_optimized && bytes.len() <= MAX_SPELLED_OUT) =>
            {
                self.spells(&first, bytes)
            }
            (Comparison::Equal | Comparison::NotEqual, _) => self.equal(ty, &first, &second),
            _ => return self.order(comparison, ty, &first, &second),
        };
        if comparison == Comparison::Equal {
            is_equal
        } else {
            self.not(is_equal)
        }
    }

    fn order(&mut self, comparison: Comparison, ty: Ty, left: &[Value], right: &[Value]) -> Value {
        let (signed, unsigned, float) = predicates(comparison);
        match self.types.basic(ty) {
            Some(basic) if basic.is_float() => self.f.fcmp(float, left[0], right[0]),
            Some(basic) if basic.is_integer() && !basic.is_unsigned() => {
                self.f.icmp(signed, left[0], right[0])
            }
            Some(Basic::String) => {
                let order = self.runtime("compareStrings", &[left, right].concat())[0];
                self.f.icmp(signed, order, self.word(0))
            }
            _ => self.f.icmp(unsigned, left[0], right[0]),
        }
    }

    /// Whether a string has these bytes, by two loads that may overlap.
    fn spells(&mut self, text: &[Value], bytes: &[u8]) -> Value {
        let is_as_long = self
            .f
            .icmp(IntPredicate::Eq, text[1], self.word(bytes.len() as u64));
        let Some(width) = bytes.len().checked_ilog2().map(|it| 1 << it.min(3)) else {
            return is_as_long;
        };
        self.and_then(is_as_long, |this| {
            let [first, last] = [0, bytes.len() - width].map(|start| {
                let (ty, address) = (
                    Type::int(8 * width as u32),
                    this.offset(text[0], start as u64),
                );
                let wanted = bytes[start..][..width]
                    .iter()
                    .rev()
                    .fold(0, |word, &byte| word << 8 | i128::from(byte));
                let found = this.f.load(ty, address);
                this.f.set_align(found, 1);
                this.f
                    .icmp(IntPredicate::Eq, found, this.f.int128(ty, wanted))
            });
            this.f.and(first, last)
        })
    }

    fn equal(&mut self, ty: Ty, left: &[Value], right: &[Value]) -> Value {
        let shape = self.shape(ty);
        match self.types.kind(ty) {
            _ if !shape.is_flat() => {
                let (name, how) = match self.types.layout(ty).is_plain {
                    true => ("equalBytes", self.word(shape.size)),
                    false => ("equalValues", self.descriptor(ty)),
                };
                let arguments = [self.managed(left[0]), self.managed(right[0]), how];
                self.runtime(name, &arguments)[0]
            }
            _ if left.is_empty() => self.f.bool(true),
            Kind::Interface(it) if it.methods.is_empty() => {
                self.runtime("equalInterfaces", &[left, right].concat())[0]
            }
            Kind::Interface(_) => self.runtime("equalTables", &[left, right].concat())[0],
            Kind::Basic(Basic::String) => self.runtime("equalStrings", &[left, right].concat())[0],
            &Kind::Array(element, _) => self.equal(element, left, right),
            Kind::Struct(fields) => {
                let compared = fields
                    .iter()
                    .zip(&shape.field_leaves)
                    .filter(|it| it.0.name.text != "_");
                compared.fold(self.f.bool(true), |all, (field, leaves)| {
                    self.and_then(all, |this| {
                        this.equal(field.ty, &left[leaves.clone()], &right[leaves.clone()])
                    })
                })
            }
            Kind::Basic(basic) if basic.is_complex() => {
                let [real, imaginary] =
                    [0, 1].map(|it| self.f.fcmp(FloatPredicate::Oeq, left[it], right[it]));
                self.f.and(real, imaginary)
            }
            _ => self.order(Comparison::Equal, ty, left, right),
        }
    }

    /// `min` or `max` of two values.
    pub fn extreme(&mut self, builtin: Builtin, ty: Ty, left: &[Value], right: &[Value]) -> Parts {
        let (name, comparison) = match builtin {
            Builtin::Min => ("llvm.minimum", Comparison::Less),
            _ => ("llvm.maximum", Comparison::Greater),
        };
        if self.types.is(ty, Basic::is_float) {
            return smallvec::smallvec![self.f.intrinsic(
                name,
                &[self.f.type_of(left[0])],
                &[left[0], right[0]]
            )];
        }
        let is_beyond = self.order(comparison, ty, right, left);
        left.iter()
            .zip(right)
            .map(|(&left, &right)| self.f.select(is_beyond, right, left))
            .collect()
    }
}
