//! Integer division, which has operands with no answer: it traps, takes a branch, or trusts them.

use lindworm_frontend::embedding::any_lane;
use lindworm_frontend::{IntPredicate, Value};

use crate::emitter::Emitter;
use crate::layout::{Class, Layout};
use crate::{Data, Integer, Lane, Operand, Val, Vector};

/// Which result of a division is wanted.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Quotient,
    Remainder,
}

impl Emitter {
    /// `/` or `%`, which trap where Rust's panic.
    pub fn divide(&mut self, wanted: Wanted, layout: &Layout, a: Value, b: Value) -> Value {
        let may_overflow = |lane| lane == -1 && layout.is(Class::Signed);
        if any_lane(self, b, may_overflow) != Some(false) {
            let has_no_answer = self.has_no_quotient(layout, a, b);
            self.trap_if(has_no_answer);
        }
        self.divide_unchecked(wanted, layout, a, b)
    }

    fn divide_unchecked(&mut self, wanted: Wanted, layout: &Layout, a: Value, b: Value) -> Value {
        if any_lane(self, b, |lane| lane == 0) == Some(true) {
            self.refuse("the divisor is zero");
        }
        match (wanted, layout.is(Class::Signed)) {
            (Wanted::Quotient, true) => self.sdiv(a, b),
            (Wanted::Quotient, false) => self.udiv(a, b),
            (Wanted::Remainder, true) => self.srem(a, b),
            (Wanted::Remainder, false) => self.urem(a, b),
        }
    }

    fn has_no_quotient(&mut self, layout: &Layout, a: Value, b: Value) -> Value {
        let mut equals = |value, number| {
            let number = self.int_like(value, number);
            self.icmp(IntPredicate::Eq, value, number)
        };
        let is_zero = equals(b, 0);
        if !layout.is(Class::Signed) {
            return is_zero;
        }
        let (is_least, negates) = (equals(a, -1 << (layout.lane_bits() - 1)), equals(b, -1));
        let overflows = self.and(is_least, negates);
        self.or(is_zero, overflows)
    }
}

/// Division with no test of its operands. Whoever calls the routine vouches that the divisor is not
/// zero, and that the quotient fits.
impl<T: Integer> Val<'_, T> {
    /// The quotient.
    #[track_caller]
    pub fn unchecked_div(self, other: impl Operand<T>) -> Self {
        self.zip(other, |f, a, b| {
            f.divide_unchecked(Wanted::Quotient, T::LAYOUT, a, b)
        })
    }

    /// The remainder.
    #[track_caller]
    pub fn unchecked_rem(self, other: impl Operand<T>) -> Self {
        self.zip(other, |f, a, b| {
            f.divide_unchecked(Wanted::Remainder, T::LAYOUT, a, b)
        })
    }
}

/// Division under a mask. A lane that is off is zero and never traps, whatever its operands are.
impl<'f, T: Integer + Lane, const N: usize> Val<'f, Vector<T, N>> {
    /// The quotients.
    #[track_caller]
    pub fn masked_div(self, other: impl Operand<Vector<T, N>>, mask: Val<Vector<bool, N>>) -> Self {
        self.divide_masked(Wanted::Quotient, other, mask)
    }

    /// The remainders.
    #[track_caller]
    pub fn masked_rem(self, other: impl Operand<Vector<T, N>>, mask: Val<Vector<bool, N>>) -> Self {
        self.divide_masked(Wanted::Remainder, other, mask)
    }

    #[track_caller]
    fn divide_masked(
        self,
        wanted: Wanted,
        other: impl Operand<Vector<T, N>>,
        mask: Val<Vector<bool, N>>,
    ) -> Self {
        let mask = self.sibling::<Vector<bool, N>>(mask).raw();
        self.zip(other, |f, a, b| {
            let (zero, one) = (f.int_like(a, 0), f.int_like(a, 1));
            let (a, b) = (f.select(mask, a, zero), f.select(mask, b, one));
            f.divide(wanted, Vector::<T, N>::LAYOUT, a, b)
        })
    }
}

/// Division that runs the branch `failed` where Rust gives `None`, as [`checked_add`](Self::checked_add) does.
impl<T: Integer + Lane> Val<'_, T> {
    /// The quotient, unless it overflows or `other` is zero.
    #[track_caller]
    pub fn checked_div(self, other: impl Operand<T>, failed: impl FnOnce()) -> Self {
        self.unchecked_div(self.checked_divisor(other, failed))
    }

    /// The remainder, unless the quotient overflows or `other` is zero.
    #[track_caller]
    pub fn checked_rem(self, other: impl Operand<T>, failed: impl FnOnce()) -> Self {
        self.unchecked_rem(self.checked_divisor(other, failed))
    }

    #[track_caller]
    fn checked_divisor(self, divisor: impl Operand<T>, failed: impl FnOnce()) -> Self {
        let divisor: Self = self.sibling(divisor);
        let is_bad: Val<bool> =
            self.zip::<T, _>(divisor, |f, a, b| f.has_no_quotient(T::LAYOUT, a, b));
        self.context.when(is_bad, failed);
        let one: Self = self.map(|f, value| f.int_like(value, 1));
        is_bad.select(one, divisor)
    }
}
