//! Atomic accesses. They work on the bits of their type, and what the target has no instruction
//! for becomes a loop around a `cmpxchg`.

use lindworm_ir::{Access, Error, IntPredicate, Opcode, Result, RmwOperation, SyncScope, Type};

use crate::{Address, Emitter, Target, Term};

impl<T: Target> Emitter<'_, T> {
    /// The integer type of an access, if the processor can make it atomic.
    fn atomic_type(&self, ty: Type, access: Access) -> Result<Type> {
        let bits = self.bits(ty);
        let fits = matches!(bits, 8 | 16 | 32 | 64 | 128);
        if fits && access.align.bytes() >= u64::from(bits / 8) {
            return Ok(Type::int(bits));
        }
        let align = access.align.bytes();
        Err(Error::unsupported(format!(
            "an atomic access to {bits} bits with alignment {align}"
        )))
    }

    pub(crate) fn atomic_load(
        &mut self,
        ty: Type,
        address: Address,
        access: Access,
    ) -> Result<Term> {
        let integer = self.atomic_type(ty, access)?;
        let bits = T::atomic_load(self, integer, address, access.ordering);
        Ok(self.bitcast(bits, ty))
    }

    pub(crate) fn atomic_store(
        &mut self,
        value: Term,
        address: Address,
        access: Access,
    ) -> Result<()> {
        match self.atomic_type(value.ty, access)? {
            Type::I128 => drop(self.update_in_loop(RmwOperation::Xchg, value, address)),
            _ => {
                let bits = self.as_integer(value);
                T::atomic_store(self, bits, address, access.ordering);
            }
        }
        Ok(())
    }

    /// A `fence`, `cmpxchg` or `atomicrmw`.
    pub(crate) fn atomic(
        &mut self,
        opcode: Opcode,
        operands: &[Term],
        access: Access,
        ty: Type,
    ) -> Result<Term> {
        if opcode == Opcode::Fence {
            if access.scope != SyncScope::SINGLE_THREAD {
                T::fence(self, access.ordering);
            }
            return Ok(Term::VOID);
        }
        let (address, value) = (self.address(operands[0]), operands[1]);
        self.atomic_type(value.ty, access)?;
        let bits = self.as_integer(value);
        if opcode == Opcode::CmpXchg {
            let new = self.as_integer(operands[2]);
            let outcome = T::compare_exchange(self, bits, new, address);
            return Ok(self.join(ty, &outcome));
        }
        Ok(
            match T::atomic_update(self, access.operation, bits, address) {
                Some(old) => self.bitcast(old, ty),
                None => self.update_in_loop(access.operation, value, address),
            },
        )
    }

    fn update_in_loop(&mut self, operation: RmwOperation, value: Term, address: Address) -> Term {
        // A torn first guess only costs one more round.
        let guess = self.load(Type::int(self.bits(value.ty)), address);
        let [old] = self.do_while([guess], |emitter, [expected]| {
            let old = emitter.bitcast(expected, value.ty);
            let new = emitter.updated(operation, old, value);
            let new = emitter.as_integer(new);
            let [found, swapped] = T::compare_exchange(emitter, expected, new, address);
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
