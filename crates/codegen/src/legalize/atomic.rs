//! Atomic accesses. They work on the bits of their type, and what the target has no instruction
//! for becomes a loop around a `cmpxchg`. One of another size, or with less than its natural alignment,
//! calls libatomic.

use lindworm_ir::{Access, IntPredicate, Opcode, RmwOperation, SyncScope, Type};

use crate::{Address, Emitter, Step, Target, Term};

impl<T: Target> Emitter<'_, T> {
    /// The integer type of an access, if the processor can make it atomic.
    fn atomic_type(&self, ty: Type, access: Access) -> Option<Type> {
        let bits = self.bits(ty);
        let fits = matches!(bits, 8 | 16 | 32 | 64 | 128);
        (fits && access.align.bytes() >= u64::from(bits / 8)).then(|| Type::int(bits))
    }

    pub(crate) fn atomic_load(&mut self, ty: Type, address: Address, access: Access) -> Term {
        let Some(integer) = self.atomic_type(ty, access) else {
            let room = self.scratch(self.size(ty));
            self.call_libatomic("__atomic_load", ty, &[address, room], Type::VOID);
            return self.load(ty, room);
        };
        let bits = T::atomic_load(self, integer, address, access.ordering);
        self.bitcast(bits, ty)
    }

    pub(crate) fn atomic_store(&mut self, value: Term, address: Address, access: Access) {
        match self.atomic_type(value.ty, access) {
            None => {
                let new = self.stored_copy(value);
                self.call_libatomic("__atomic_store", value.ty, &[address, new], Type::VOID);
            }
            Some(Type::I128) => {
                let access = Access {
                    operation: RmwOperation::Xchg,
                    ..access
                };
                self.update_in_loop(value, address, access);
            }
            Some(_) => {
                let bits = self.as_integer(value);
                T::atomic_store(self, bits, address, access.ordering);
            }
        }
    }

    /// A `fence`, `cmpxchg` or `atomicrmw`.
    pub(crate) fn atomic(
        &mut self,
        opcode: Opcode,
        operands: &[Term],
        access: Access,
        ty: Type,
    ) -> Term {
        if opcode == Opcode::Fence {
            if access.scope != SyncScope::SINGLE_THREAD {
                T::fence(self, access.ordering);
            }
            // It may have no code, and must still hold back the loads before it.
            self.step(Step::Define, &[], &[]);
            return Term::VOID;
        }
        let (address, value) = (self.address(operands[0]), operands[1]);
        if opcode == Opcode::AtomicRmw {
            return self.atomic_update(value, address, access);
        }
        let [expected, new] = [value, operands[2]].map(|term| self.as_integer(term));
        let outcome = self.compare_exchange(expected, new, address, access);
        self.join(ty, &outcome)
    }

    /// An `atomicrmw`, which gives the old value.
    pub fn atomic_update(&mut self, value: Term, address: Address, access: Access) -> Term {
        let bits = self.as_integer(value);
        let is_direct = self.atomic_type(value.ty, access).is_some();
        match is_direct.then(|| T::atomic_update(self, access.operation, bits, address)) {
            Some(Some(old)) => self.bitcast(old, value.ty),
            _ => self.update_in_loop(value, address, access),
        }
    }

    fn compare_exchange(
        &mut self,
        expected: Term,
        new: Term,
        address: Address,
        access: Access,
    ) -> [Term; 2] {
        if self.atomic_type(new.ty, access).is_some() {
            return T::compare_exchange(self, expected, new, address);
        }
        let places = [address, self.stored_copy(expected), self.stored_copy(new)];
        let swapped = self.call_libatomic("__atomic_compare_exchange", new.ty, &places, Type::I1);
        [self.load(new.ty, places[1]), swapped]
    }

    fn stored_copy(&mut self, value: Term) -> Address {
        let room = self.scratch(self.size(value.ty));
        self.store(value, room);
        room
    }

    /// Calls one of the functions that take any size. It is asked for the strongest order.
    fn call_libatomic(
        &mut self,
        name: &'static str,
        accessed: Type,
        places: &[Address],
        result: Type,
    ) -> Term {
        const SEQUENTIALLY_CONSISTENT: i64 = 5;
        let mut arguments = vec![self.int(Type::I64, self.bits(accessed).div_ceil(8).into())];
        arguments.extend(places.iter().map(|&place| self.pointer(place)));
        // The one function with a result has an order for each outcome.
        let orders = if result == Type::VOID { 1 } else { 2 };
        arguments.extend((0..orders).map(|_| self.int(Type::I32, SEQUENTIALLY_CONSISTENT)));
        self.call_runtime(name, &arguments, result)
    }

    fn update_in_loop(&mut self, value: Term, address: Address, access: Access) -> Term {
        // A torn first guess only costs one more round.
        let guess = self.load(Type::int(self.bits(value.ty)), address);
        let [old] = self.do_while([guess], |emitter, [expected]| {
            let old = emitter.bitcast(expected, value.ty);
            let new = emitter.updated(access.operation, old, value);
            let new = emitter.as_integer(new);
            let [found, swapped] = emitter.compare_exchange(expected, new, address, access);
            ([found], emitter.not(swapped))
        });
        self.bitcast(old, value.ty)
    }

    fn updated(&mut self, operation: RmwOperation, old: Term, value: Term) -> Term {
        use RmwOperation::*;
        if old.ty.is_vector() {
            return self.map_lanes(&[old, value], old.ty, |emitter, lanes, _| {
                emitter.updated(operation, lanes[0], lanes[1])
            });
        }
        match operation {
            Xchg => value,
            Add => self.binary(Opcode::Add, old, value),
            Sub => self.binary(Opcode::Sub, old, value),
            And => self.binary(Opcode::And, old, value),
            Or => self.binary(Opcode::Or, old, value),
            Xor => self.binary(Opcode::Xor, old, value),
            FAdd => self.binary(Opcode::FAdd, old, value),
            FSub => self.binary(Opcode::FSub, old, value),
            Nand => {
                let both = self.binary(Opcode::And, old, value);
                self.not(both)
            }
            Max => self.prefer(IntPredicate::Sgt, old, value),
            Min => self.prefer(IntPredicate::Slt, old, value),
            UMax => self.prefer(IntPredicate::Ugt, old, value),
            UMin => self.prefer(IntPredicate::Ult, old, value),
            FMax | FMin => self.extreme(operation == FMin, false, old, value),
            FMaximum | FMinimum => self.extreme(operation == FMinimum, true, old, value),
            USubSat => self.saturating(Opcode::Sub, false, old, value),
            USubCond => {
                let [difference, borrows] = self.checked(Opcode::Sub, false, old, value);
                self.choose(borrows, old, difference)
            }
            UIncWrap => {
                let next = self.binary_with(Opcode::Add, old, 1);
                let wraps = self.compare(IntPredicate::Uge, old, value);
                self.choose(wraps, self.zero(old.ty), next)
            }
            // From zero, the previous number is the largest, and so never below the limit.
            UDecWrap => {
                let previous = self.binary_with(Opcode::Sub, old, 1);
                self.prefer(IntPredicate::Ult, previous, value)
            }
        }
    }
}
