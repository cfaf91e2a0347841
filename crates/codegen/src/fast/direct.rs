//! The tier's choices one at a time, for a selector that encodes instructions itself. They are the
//! same choices as for a run.

use lindworm_ir::tally::Usage;

use super::{FastTier, NO_SLOT, State};
use crate::{Assembler, Class, Encode, Location, Register, RegisterSet, Virtual};

impl<T: Encode> FastTier<T> {
    /// Expects so many more reads.
    #[inline(always)]
    pub(crate) fn hold(&mut self, value: Virtual, reads: u32) {
        self.states[value.index()].reads_left += reads;
    }

    /// The same for a register that is a whole value, and may be yet to be defined.
    #[inline]
    pub(crate) fn hold_value(&mut self, value: Virtual, usage: Usage) {
        self.hold(value, usage.count);
        if usage.argument != 0 {
            self.states[value.index()].hint = Some(self.hint(usage));
        }
    }

    /// Where a call will probably want a value.
    #[inline(always)]
    pub(crate) fn hint(&self, usage: Usage) -> Register {
        self.hints[usize::from(usage.argument & Usage::LAST_ARGUMENT)]
    }

    /// Reads a word, loading it if need be into a register that is not `blocked`.
    #[inline(always)]
    pub(crate) fn read_word(
        &mut self,
        word: Virtual,
        blocked: RegisterSet,
        code: &mut Assembler,
    ) -> Register {
        let state = &mut self.states[word.index()];
        let Some(register) = state.register else {
            return self.read_stored_word(word, blocked, code);
        };
        state.reads_left -= 1;
        if state.reads_left == 0 {
            state.register = None;
            self.occupied.remove(register);
        }
        register
    }

    #[inline(never)]
    fn read_stored_word(
        &mut self,
        word: Virtual,
        blocked: RegisterSet,
        code: &mut Assembler,
    ) -> Register {
        match self.read(word, blocked, code) {
            Location::Register(register) => register,
            _ => unreachable!("its class has registers"),
        }
    }

    /// A free register: the hint, or else the lowest, or else the oldest value's.
    #[inline(always)]
    pub(crate) fn take_register(
        &mut self,
        class: Class,
        hint: Register,
        blocked: RegisterSet,
        code: &mut Assembler,
    ) -> Register {
        let allowed = (self.working & class.bank()) - blocked;
        let free = allowed - self.occupied;
        match free.first() {
            Some(lowest) => std::hint::select_unpredictable(free.contains(hint), hint, lowest),
            None => self.evict_oldest(allowed, code),
        }
    }

    /// A register that holds the same as one that has been read, and that may be overwritten.
    #[inline(always)]
    pub(crate) fn take_tied(
        &mut self,
        source: Register,
        hint: Register,
        read: RegisterSet,
        code: &mut Assembler,
    ) -> Register {
        if !self.occupied.contains(source) {
            return source;
        }
        let copy = self.take_register(Class::Int, hint, read, code);
        T::encode_move(
            code,
            Class::Int,
            Location::Register(copy),
            Location::Register(source),
        );
        copy
    }

    /// The slot in which a value lies from its definition on, if it has one.
    pub(crate) fn lasting_slot(&self, value: Virtual) -> Option<i32> {
        let state = self.states.get(value.index())?;
        (state.outlives_run && state.slot != NO_SLOT).then_some(state.slot)
    }

    /// Where a variable lies.
    #[inline]
    pub(crate) fn home(&mut self, variable: Virtual, code: &mut Assembler) -> Location {
        Location::Slot(self.slot(variable, code))
    }

    /// Notes that the next virtual register has just been written, in a free register.
    #[inline(always)]
    pub(crate) fn define(
        &mut self,
        value: Virtual,
        class: Class,
        register: Register,
        usage: Usage,
        code: &mut Assembler,
    ) {
        debug_assert!(value.index() == self.states.len() && !self.occupied.contains(register));
        self.states.push(State {
            reads_left: usage.count,
            slot: NO_SLOT,
            register: Some(register),
            hint: None,
            class,
            outlives_run: usage.escapes,
        });
        self.occupied.insert(register);
        self.occupants[usize::from(register.0 & 63)] = value;
        if usage.escapes || usage.count == 0 || !self.working.contains(register) {
            self.settle_apart(value, code);
        }
    }

    #[inline(never)]
    fn settle_apart(&mut self, value: Virtual, code: &mut Assembler) {
        self.settle_value(value, code);
    }
}
