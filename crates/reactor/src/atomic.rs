//! Atomic accesses, under the names and orderings of Rust's.

use std::sync::atomic::Ordering;

use lindworm_frontend::{self as ir, RmwOperation};

use crate::{Atomic, Operand, Recorder, Val};

fn ordering(order: Ordering) -> ir::Ordering {
    match order {
        Ordering::Relaxed => ir::Ordering::Monotonic,
        Ordering::Acquire => ir::Ordering::Acquire,
        Ordering::Release => ir::Ordering::Release,
        Ordering::AcqRel => ir::Ordering::AcquireRelease,
        _ => ir::Ordering::SequentiallyConsistent,
    }
}

macro_rules! updates {
    ($($method:ident $signed:ident $unsigned:ident $meaning:literal;)*) => {$(
        #[doc = concat!($meaning, ", and gives what was there before.")]
        #[track_caller]
        pub fn $method(self, value: impl Operand<T>, order: Ordering) -> Val<'f, T> {
            let unsigned = RmwOperation::$unsigned;
            let operation = T::LAYOUT.choose(RmwOperation::$signed, unsigned, unsigned);
            self.zip(value, |f, at, value| f.atomic_rmw(operation, at, value, ordering(order)))
        }
    )*};
}

/// Atomics. An ordering that would make Rust panic is an error.
impl<'f, T: Atomic> Val<'f, *mut T> {
    updates! {
        swap Xchg Xchg "Writes a value";
        fetch_add Add Add "Adds a value";
        fetch_sub Sub Sub "Subtracts a value";
        fetch_and And And "Keeps the bits of a value";
        fetch_or Or Or "Sets the bits of a value";
        fetch_xor Xor Xor "Flips the bits of a value";
        fetch_min Min UMin "Keeps the lesser value";
        fetch_max Max UMax "Keeps the greater value";
    }

    /// Reads the value atomically.
    #[track_caller]
    pub fn atomic_load(self, order: Ordering) -> Val<'f, T> {
        let address = self.raw();
        let mut f = self.context.emit();
        let ty = f.ty(T::LAYOUT);
        let value = f.atomic_load(ty, address, ordering(order));
        drop(f);
        self.context.make(|_| value)
    }

    /// Writes a value atomically.
    #[track_caller]
    pub fn atomic_store(self, value: impl Operand<T>, order: Ordering) {
        let (address, value) = (self.raw(), value.record(self.context));
        (self.context.emit()).atomic_store(value, address, ordering(order));
    }

    /// Writes `new` if memory holds `current`. Gives what it held, and whether it was written.
    #[track_caller]
    pub fn compare_exchange(
        self,
        current: impl Operand<T>,
        new: impl Operand<T>,
        success: Ordering,
        failure: Ordering,
    ) -> (Val<'f, T>, Val<'f, bool>) {
        let (context, address) = (self.context, self.raw());
        let (current, new) = (current.record(context), new.record(context));
        let (success, failure) = (ordering(success), ordering(failure));
        let both = (context.emit()).cmpxchg(address, current, new, success, failure);
        let old = context.make(|f| f.extract_value(both, &[0]));
        (old, context.make(|f| f.extract_value(both, &[1])))
    }
}

impl<R> Recorder<'_, R> {
    /// Orders the accesses before it with those after it, as Rust's `fence` does.
    #[track_caller]
    pub fn fence(self, order: Ordering) {
        self.context.emit().fence(ordering(order));
    }
}
