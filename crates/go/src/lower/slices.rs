//! Slices and strings: a pointer, a length and, for a slice, a capacity.

use lindworm::{Flags, IntPredicate, Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use crate::tree::Expression;
use crate::types::{Basic, Ty};

/// Which comparison failed. The runtime's `panicBounds` has the messages, in this order.
#[derive(Clone, Copy)]
enum Bound {
    Index,
    HighAndLength,
    HighAndCapacity,
    LowAndHigh,
    MaxAndLength,
    MaxAndCapacity,
    HighAndMax,
    LowAndHighOfThree,
}

/// An index or a bound, as a word.
#[derive(Clone, Copy)]
pub struct Index {
    pub value: Value,
    is_unsigned: bool,
}

impl Lowerer<'_, '_> {
    pub fn index(&mut self, expression: &'static Expression) -> Index {
        let (value, is_unsigned) = (
            self.scalar(expression),
            self.types.is(expression.ty, Basic::is_unsigned),
        );
        Index {
            value: self.resize_integer(value, !is_unsigned, Type::I64),
            is_unsigned,
        }
    }

    fn check_bound(&mut self, bound: Bound, index: Index, limit: Value) {
        let predicate = if let Bound::Index = bound {
            IntPredicate::Uge
        } else {
            IntPredicate::Ugt
        };
        let is_outside = self.f.icmp(predicate, index.value, limit);
        let code = self.word((bound as u64) << 1 | u64::from(index.is_unsigned));
        self.fail_when(is_outside, "panicBounds", &[code, index.value, limit]);
    }

    pub fn check_index(&mut self, index: Index, length: Value) {
        self.check_bound(Bound::Index, index, length);
    }

    /// The first address and the length of a slice, a string, or an array behind a pointer.
    pub fn elements(&mut self, ty: Ty, value: &[Value]) -> (Value, Value) {
        let Some((_, length)) = self.types.array_behind(ty) else {
            return (value[0], value[1]);
        };
        self.check_not_nil(value[0]);
        (value[0], self.word(length))
    }

    pub fn slice(
        &mut self,
        whole: &'static Expression,
        bounds: &'static [Option<Box<Expression>>; 3],
    ) -> Parts {
        let value = self.value(whole);
        let [low, high, max] = bounds
            .each_ref()
            .map(|it| it.as_ref().map(|it| self.index(it)));
        let (mut first, mut length) = match (&whole.form, self.types.array_behind(whole.ty)) {
            (crate::tree::Form::Address(_), Some((_, length))) => (value[0], self.word(length)),
            _ => self.elements(whole.ty, &value),
        };
        let (mut capacity, is_slice) = (value.get(2).copied().unwrap_or(length), value.len() == 3);
        if let Some(max) = max {
            self.check_bound(
                if is_slice {
                    Bound::MaxAndCapacity
                } else {
                    Bound::MaxAndLength
                },
                max,
                capacity,
            );
            capacity = max.value;
        }
        if let Some(high) = high {
            let bound = if is_slice {
                Bound::HighAndCapacity
            } else {
                Bound::HighAndLength
            };
            self.check_bound(max.map_or(bound, |_| Bound::HighAndMax), high, capacity);
            length = high.value;
        }
        if let Some(low) = low.filter(|it| it.value != self.word(0)) {
            self.check_bound(
                max.map_or(Bound::LowAndHigh, |_| Bound::LowAndHighOfThree),
                low,
                length,
            );
            [length, capacity] = [length, capacity].map(|it| self.shortened(it, low.value));
            // An address just past an object is the next one's, so an empty rest stays at the start.
            let is_empty = self.f.icmp(
                IntPredicate::Eq,
                if value.len() == 2 { length } else { capacity },
                self.word(0),
            );
            let skipped = self.f.select(is_empty, self.word(0), low.value);
            first = self.element(self.types.element(whole.ty), first, skipped);
        }
        if value.len() == 2 {
            smallvec![first, length]
        } else {
            smallvec![first, length, capacity]
        }
    }

    fn shortened(&mut self, length: Value, count: Value) -> Value {
        let rest = self.f.sub(length, count);
        if !rest.is_constant() {
            self.f.set_flags(rest, Flags::NO_UNSIGNED_WRAP);
        }
        rest
    }

    pub fn make_slice(&mut self, call: &'static Expression, sizes: &'static [Expression]) -> Parts {
        let (element, values) = (
            self.types.element(call.ty),
            Vec::from_iter(sizes.iter().map(|it| self.index(it).value)),
        );
        let (length, capacity) = (values[0], values[values.len() - 1]);
        let known = sizes
            .iter()
            .map(Expression::as_i128)
            .collect::<Option<Vec<_>>>()
            .and_then(|it| u16::try_from(*it.last()?).ok());
        let first = match known {
            Some(count) if self.types.size(element) >> 16 == 0 => {
                let array = self.new_object(
                    self.types.array(element, count.into()),
                    self.facts.stays(call),
                );
                self.managed(array)
            }
            _ => {
                let arguments = [self.layout_of(element), length, capacity];
                self.runtime("makeSlice", &arguments)[0]
            }
        };
        smallvec![first, length, capacity]
    }

    /// A slice with more elements, in a larger array if need be.
    fn lengthen(&mut self, element: Ty, slice: &[Value], count: Value) -> Parts {
        let length = self.f.add(slice[1], count);
        let is_full = self.f.icmp(IntPredicate::Ugt, length, slice[2]);
        let grown = self.replaced_when(is_full, &[slice[0], slice[2]], |this| {
            let arguments = [
                slice[0],
                slice[1],
                slice[2],
                length,
                this.layout_of(element),
            ];
            this.runtime("growSlice", &arguments)
        });
        smallvec![grown[0], length, grown[1]]
    }

    pub fn append(&mut self, slice: &'static Expression, more: &'static [Expression]) -> Parts {
        let (element, old) = (self.types.element(slice.ty), self.value(slice));
        let values = Vec::from_iter(more.iter().map(|it| {
            if more.len() > 1 {
                self.owned_value(it)
            } else {
                self.value(it)
            }
        }));
        let longer = self.lengthen(element, &old, self.word(values.len() as u64));
        let end = self.element(element, longer[0], old[1]);
        for (index, value) in (0..).zip(&values) {
            let address = self.offset(end, index * self.types.size(element));
            self.store(element, value, address);
        }
        longer
    }

    pub fn bytes_in(&mut self, ty: Ty, count: Value) -> Value {
        self.f
            .mul(count, self.word(self.types.size(self.types.element(ty))))
    }

    pub fn append_all(&mut self, ty: Ty, slice: &[Value], more: &[Value]) -> Parts {
        let longer = self.lengthen(self.types.element(ty), slice, more[1]);
        let (end, size) = (
            self.element(self.types.element(ty), longer[0], slice[1]),
            self.bytes_in(ty, more[1]),
        );
        self.move_bytes(end, more[0], size);
        longer
    }

    pub fn copy(&mut self, ty: Ty, to: &[Value], from: &[Value]) -> Value {
        let is_shorter = self.f.icmp(IntPredicate::Slt, to[1], from[1]);
        let count = self.f.select(is_shorter, to[1], from[1]);
        let size = self.bytes_in(ty, count);
        self.move_bytes(to[0], from[0], size);
        count
    }
}
