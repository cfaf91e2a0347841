//! Slices and strings: a pointer, a length and, for a slice, a capacity.

use lindworm::{IntPredicate, Value};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use crate::tree::Expression;
use crate::types::{Kind, Ty};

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

impl<'p> Lowerer<'_, 'p> {
    fn check_bound(&mut self, bound: Bound, value: Value, limit: Value) {
        let predicate = if let Bound::Index = bound {
            IntPredicate::Uge
        } else {
            IntPredicate::Ugt
        };
        let is_outside = self.f.icmp(predicate, value, limit);
        self.fail_when(
            is_outside,
            "panicBounds",
            &[self.word(bound as u64), value, limit],
        );
    }

    pub fn check_index(&mut self, index: Value, length: Value) {
        self.check_bound(Bound::Index, index, length);
    }

    /// The element type, and the first address and the length of a slice, string or array pointer.
    pub fn elements(&mut self, ty: Ty, value: &[Value]) -> (Ty, Value, Value) {
        match self.types.pointee(ty).map(|it| self.types.kind(it)) {
            Some(&Kind::Array(element, length)) => (element, value[0], self.word(length)),
            _ => (self.types.element(ty), value[0], value[1]),
        }
    }

    pub fn slice(
        &mut self,
        whole: &'p Expression,
        bounds: &'p [Option<Box<Expression>>; 3],
    ) -> Parts {
        let value = self.value(whole);
        let (element, mut first, mut length) = self.elements(whole.ty, &value);
        let (mut capacity, is_slice) = (value.get(2).copied().unwrap_or(length), value.len() == 3);
        let [low, high, max] = bounds
            .each_ref()
            .map(|it| it.as_ref().map(|it| self.scalar(it)));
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
            capacity = max;
        }
        if let Some(high) = high {
            let bound = if is_slice {
                Bound::HighAndCapacity
            } else {
                Bound::HighAndLength
            };
            self.check_bound(max.map_or(bound, |_| Bound::HighAndMax), high, capacity);
            length = high;
        }
        if let Some(low) = low {
            self.check_bound(
                max.map_or(Bound::LowAndHigh, |_| Bound::LowAndHighOfThree),
                low,
                length,
            );
            // The heap counts the address just after an object as that object's.
            first = self.element(element, first, low);
            (length, capacity) = (self.f.sub(length, low), self.f.sub(capacity, low));
        }
        if value.len() == 2 {
            smallvec![first, length]
        } else {
            smallvec![first, length, capacity]
        }
    }

    /// The size and layout of a slice's elements.
    fn element_facts(&mut self, ty: Ty) -> [Value; 2] {
        let element = self.types.element(ty);
        [
            self.shape(element).size,
            self.unit.layout_of(element).into(),
        ]
        .map(|it| self.word(it))
    }

    pub fn make_slice(&mut self, ty: Ty, length: Value, capacity: Value) -> Parts {
        let [size, layout] = self.element_facts(ty);
        smallvec![
            self.runtime("makeSlice", &[length, capacity, size, layout])[0],
            length,
            capacity
        ]
    }

    /// A slice with more elements, in a larger array if need be.
    fn lengthen(&mut self, ty: Ty, slice: &[Value], count: Value) -> Parts {
        let (length, [size, layout]) = (self.f.add(slice[1], count), self.element_facts(ty));
        let is_full = self.f.icmp(IntPredicate::Ugt, length, slice[2]);
        let grown = self.replaced_when(is_full, &[slice[0], slice[2]], |this| {
            if size == this.word(0) {
                let has_wrapped = this.f.icmp(IntPredicate::Slt, length, this.word(0));
                this.fail_when(has_wrapped, "panicGrowth", &[]);
            }
            let grown = this.runtime(
                "growSlice",
                &[slice[0], slice[1], slice[2], length, size, layout],
            );
            this.mark_last_call_cold();
            grown
        });
        smallvec![grown[0], length, grown[1]]
    }

    pub fn append(&mut self, ty: Ty, slice: &[Value], values: &[Parts]) -> Parts {
        let element = self.types.element(ty);
        let values = Vec::from_iter(values.iter().map(|it| {
            if values.len() > 1 {
                self.own(element, it.clone())
            } else {
                it.clone()
            }
        }));
        let longer = self.lengthen(ty, slice, self.word(values.len() as u64));
        let (end, size) = (
            self.element(element, longer[0], slice[1]),
            self.shape(element).size,
        );
        for (index, value) in (0..).zip(&values) {
            let address = self.offset(end, index * size);
            self.store(element, value, address);
        }
        longer
    }

    fn move_elements(&mut self, ty: Ty, to: Value, from: Value, count: Value) {
        let size = self.shape(self.types.element(ty)).size;
        let bytes = self.f.mul(count, self.word(size));
        self.move_bytes(to, from, bytes);
    }

    pub fn append_all(&mut self, ty: Ty, slice: &[Value], more: &[Value]) -> Parts {
        let longer = self.lengthen(ty, slice, more[1]);
        let end = self.element(self.types.element(ty), longer[0], slice[1]);
        self.move_elements(ty, end, more[0], more[1]);
        longer
    }

    pub fn copy(&mut self, ty: Ty, to: &[Value], from: &[Value]) -> Value {
        let is_shorter = self.f.icmp(IntPredicate::Slt, to[1], from[1]);
        let count = self.f.select(is_shorter, to[1], from[1]);
        self.move_elements(ty, to[0], from[0], count);
        count
    }
}
