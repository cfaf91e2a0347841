//! The `-O0` tier: assigns registers and encodes each run as soon as it is selected.
//!
//! Registers hold values only within a block. A value that outlives its block is stored once, to a
//! slot of its own. So there is no liveness analysis and no flow graph: a count of the reads that are
//! left says when a register is free. Time is linear, and `setjmp`, landing pads and computed gotos
//! need nothing special.
//!
//! A run is a block, whose reads the tier counts. Or it is one IR instruction, and the selector
//! adds a *hold* for each read that is yet to be selected.
//!
//! Only the working registers are used, so the prologue is known before any block is.

mod direct;

use std::marker::PhantomData;

use crate::CodeLabel;
use crate::{
    Assembler, Class, Encode, Instruction, Location, Operand, Register, RegisterSet, Role, Run,
    Step, Tier, Virtual,
};

/// Stands for a value that has not been stored. Real slots lie below the frame pointer.
const NO_SLOT: i32 = 0;

/// Where a virtual register is now.
#[derive(Clone, Copy)]
struct State {
    reads_left: u32,
    slot: i32,
    register: Option<Register>,
    /// Where a later instruction will want it.
    hint: Option<Register>,
    class: Class,
    outlives_run: bool,
}

/// The `-O0` tier for the target `T`.
pub struct FastTier<T> {
    states: Vec<State>,
    working: RegisterSet,
    occupied: RegisterSet,
    occupants: [Virtual; 64],
    locations: Vec<Location>,
    /// The register for a value, by its [position](lindworm_ir::tally::Usage::argument) in a call.
    hints: [Register; 8],
    target: PhantomData<T>,
}

impl<T: Encode> Default for FastTier<T> {
    fn default() -> Self {
        // The lowest register is as good as no hint.
        let mut hints = [Register(0); 8];
        for (hint, &register) in hints[1..7]
            .iter_mut()
            .zip(T::CONVENTIONS[0].1.arguments.integers)
        {
            *hint = register;
        }
        Self {
            states: Vec::new(),
            working: RegisterSet::EMPTY,
            occupied: RegisterSet::EMPTY,
            occupants: [Virtual(0); 64],
            locations: Vec::new(),
            hints,
            target: PhantomData,
        }
    }
}

impl<T: Encode> Tier<T> for FastTier<T> {
    fn as_fast(&mut self) -> Option<&mut Self> {
        Some(self)
    }

    fn start(&mut self, code: &mut Assembler) {
        self.states.clear();
        self.occupied = RegisterSet::EMPTY;
        self.working = code.frame.working;
        T::start_function(code);
    }

    fn add_run(&mut self, run: &Run<T::Form>, code: &mut Assembler) {
        self.count_reads(run);
        self.encode_run(run, code);
    }

    fn finish(&mut self, code: &mut Assembler) -> bool {
        T::finish_function(code);
        true
    }
}

impl<T: Encode> FastTier<T> {
    /// Encodes a run whose reads have been counted.
    pub(crate) fn encode_run(&mut self, run: &Run<T::Form>, code: &mut Assembler) {
        if self.locations.len() < run.operands.len() {
            self.locations.resize(run.operands.len(), Location::Slot(0));
        }
        for (instruction, operands) in run.iter() {
            match &instruction.step {
                Step::Machine(form) => {
                    let is_done = !instruction.constrained
                        && match (instruction.def_count, operands) {
                            (1, &[def]) => self.encode_quickly(form, true, [def], code),
                            (1, &[def, first]) => {
                                self.encode_quickly(form, true, [def, first], code)
                            }
                            (1, &[def, first, second]) => {
                                self.encode_quickly(form, true, [def, first, second], code)
                            }
                            (0, &[first]) => self.encode_quickly(form, false, [first], code),
                            (0, &[first, second]) => {
                                self.encode_quickly(form, false, [first, second], code)
                            }
                            (0, &[first, second, third]) => {
                                self.encode_quickly(form, false, [first, second, third], code)
                            }
                            _ => false,
                        };
                    if !is_done {
                        self.encode_generally(form, instruction, operands, code);
                    }
                }
                &Step::Label(label) => self.bind(label, code),
                Step::Define => {
                    self.assign(instruction, operands, code);
                    self.settle(&operands[..instruction.def_count.into()], code);
                }
                Step::Unlikely | Step::Exact => {}
                Step::Assign => self.assign_variable(operands, code),
                Step::Copy => self.copy_variable(operands, code),
                &Step::Source(inst) => code.sources.push((code.offset(), inst)),
            }
        }
    }

    /// Puts a label here, with every live value in its slot.
    #[inline]
    pub(crate) fn bind(&mut self, label: CodeLabel, code: &mut Assembler) {
        for register in self.occupied {
            self.evict(register, code);
        }
        code.bind(label);
    }

    #[inline]
    pub(crate) fn count_reads(&mut self, run: &Run<T::Form>) {
        for data in &run.virtuals[self.states.len()..] {
            self.states.push(State {
                reads_left: 0,
                slot: NO_SLOT,
                register: None,
                hint: None,
                class: data.class,
                outlives_run: data.outlives_run,
            });
        }
        for operand in &run.operands {
            if operand.role == Role::Use {
                let state = &mut self.states[operand.virtual_register().index()];
                state.reads_left += 1;
                state.hint = operand.fixed;
            }
        }
    }

    #[inline(never)]
    fn encode_generally(
        &mut self,
        form: &T::Form,
        instruction: &Instruction<T::Form>,
        operands: &[Operand],
        code: &mut Assembler,
    ) {
        self.assign(instruction, operands, code);
        T::encode(code, form, &self.locations[..operands.len()]);
        self.settle(&operands[..instruction.def_count.into()], code);
    }

    /// Does the same for most instructions: those with at most one def, whose uses are in registers
    /// and that need no move. For any other it changes nothing, and returns false.
    #[inline(always)]
    fn encode_quickly<const N: usize>(
        &mut self,
        form: &T::Form,
        has_def: bool,
        operands: [Operand; N],
        code: &mut Assembler,
    ) -> bool {
        let (defs, uses) = operands.split_at(has_def.into());
        let (mut occupied, mut locations) = (self.occupied, [Location::Slot(0); N]);
        for (operand, location) in uses.iter().zip(&mut locations[defs.len()..]) {
            if operand.role == Role::Target {
                if occupied != RegisterSet::EMPTY {
                    return false;
                }
                *location = Location::Label(operand.label());
                continue;
            }
            let state = &self.states[operand.virtual_register().index()];
            let Some(register) = state.register else {
                return false;
            };
            if state.reads_left == 1 {
                occupied.remove(register);
            }
            *location = Location::Register(register);
        }
        let mut chosen = None;
        if let [def] = defs {
            let state = &self.states[def.virtual_register().index()];
            let free = (self.working & state.class.bank()) - occupied;
            let register = match (def.role, locations.get(1)) {
                (Role::Def, _) => state
                    .hint
                    .filter(|&hint| free.contains(hint))
                    .or(free.first()),
                (Role::TiedDef, Some(&Location::Register(source))) => {
                    Some(source).filter(|&source| free.contains(source))
                }
                _ => None,
            };
            let Some(register) = register else {
                return false;
            };
            let is_settled = state.reads_left > 0 && !state.outlives_run;
            chosen = Some((register, def.virtual_register(), is_settled));
        }
        for operand in uses.iter().filter(|operand| operand.role == Role::Use) {
            self.count_read(operand.virtual_register());
        }
        if let Some((register, value, _)) = chosen {
            self.occupy(register, value);
            locations[0] = Location::Register(register);
        }
        T::encode(code, form, &locations);
        if let Some((_, _, false)) = chosen {
            self.settle(defs, code);
        }
        true
    }

    /// Fills `locations` for an instruction, and emits the moves that must come before it.
    #[inline(never)]
    fn assign(
        &mut self,
        instruction: &Instruction<T::Form>,
        operands: &[Operand],
        code: &mut Assembler,
    ) {
        let def_count = usize::from(instruction.def_count);
        let (defs, uses) = operands.split_at(def_count);
        let (mut read, mut written) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        let mut read_twice = RegisterSet::EMPTY;
        if instruction.constrained {
            (read, written) = self.place_fixed_uses(defs, uses, code);
            written |= instruction.clobbers;
        }
        for (position, operand) in uses.iter().enumerate() {
            self.locations[def_count + position] = match (operand.role, operand.fixed) {
                (Role::Target, _) => {
                    self.save_all(code);
                    Location::Label(operand.label())
                }
                (_, Some(register)) => Location::Register(register),
                (_, None) => {
                    let location = self.read(operand.virtual_register(), read, code);
                    if let Location::Register(register) = location {
                        read_twice |= read & RegisterSet(1 << register.0);
                        read.insert(register);
                    }
                    location
                }
            };
        }
        self.vacate_all(written, read, code);
        for (position, operand) in defs.iter().enumerate() {
            let value = operand.virtual_register();
            let class = self.states[value.index()].class;
            let tie = (operand.role == Role::TiedDef).then(|| self.locations[def_count + position]);
            let unusable = self.occupied | written | read_twice;
            let location = match (operand.fixed, tie) {
                _ if class == Class::Memory => Location::Slot(self.slot(value, code)),
                (Some(register), _) => Location::Register(register),
                (_, Some(Location::Register(source))) if !unusable.contains(source) => {
                    Location::Register(source)
                }
                _ if operand.role == Role::Def => {
                    Location::Register(self.take(value, written, code))
                }
                _ => Location::Register(self.take(value, written | read, code)),
            };
            if let Some(source) = tie.filter(|&source| source != location) {
                T::encode_move(code, class, location, source);
            }
            if let Location::Register(register) = location {
                self.occupy(register, value);
                written.insert(register);
            }
            self.locations[position] = location;
        }
    }

    /// Brings each fixed use to its register.
    ///
    /// Returns the registers that other uses must leave alone, and those of the fixed defs.
    fn place_fixed_uses(
        &mut self,
        defs: &[Operand],
        uses: &[Operand],
        code: &mut Assembler,
    ) -> (RegisterSet, RegisterSet) {
        let (mut early, mut written) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        for (operand, register) in fixed(defs) {
            written.insert(register);
            if operand.role == Role::EarlyDef {
                early.insert(register);
            }
        }
        let mut reserved = early;
        fixed(uses).for_each(|(_, register)| reserved.insert(register));
        for register in early & self.occupied {
            self.vacate(register, reserved, code);
        }
        for (operand, register) in fixed(uses) {
            self.read_in(operand.virtual_register(), register, reserved, code);
        }
        (reserved, written)
    }

    /// Reads a value in one register, and leaves the `reserved` ones alone.
    #[inline(always)]
    pub(crate) fn read_in(
        &mut self,
        value: Virtual,
        register: Register,
        reserved: RegisterSet,
        code: &mut Assembler,
    ) {
        if self.states[value.index()].register != Some(register) {
            self.copy_to(value, register, reserved, code);
        }
        self.count_read(value);
    }

    #[inline(never)]
    fn copy_to(
        &mut self,
        value: Virtual,
        register: Register,
        reserved: RegisterSet,
        code: &mut Assembler,
    ) {
        if self.occupied.contains(register) {
            self.vacate(register, reserved, code);
        }
        let (class, from) = (self.states[value.index()].class, self.location(value));
        T::encode_move(code, class, Location::Register(register), from);
    }

    /// Frees the registers that an instruction writes, after it has read others.
    #[inline]
    pub(crate) fn vacate_all(
        &mut self,
        written: RegisterSet,
        read: RegisterSet,
        code: &mut Assembler,
    ) {
        for register in written & self.occupied {
            self.vacate(register, read | written, code);
        }
    }

    /// Stores the defs that outlive the block, and frees the registers of those that nothing reads.
    #[inline]
    fn settle(&mut self, defs: &[Operand], code: &mut Assembler) {
        for operand in defs {
            self.settle_value(operand.virtual_register(), code);
        }
    }

    #[inline]
    fn settle_value(&mut self, value: Virtual, code: &mut Assembler) {
        let state = self.states[value.index()];
        let Some(register) = state.register else {
            return;
        };
        if !self.working.contains(register) {
            return self.evict(register, code);
        }
        if state.outlives_run {
            self.save(register, code);
        }
        if state.reads_left == 0 {
            self.release(register);
        }
    }

    fn assign_variable(&mut self, operands: &[Operand], code: &mut Assembler) {
        let [variable, value] = [0, 1].map(|position| operands[position].virtual_register());
        let from = self.read(value, RegisterSet::EMPTY, code);
        let to = Location::Slot(self.slot(variable, code));
        T::encode_move(code, self.states[value.index()].class, to, from);
    }

    fn copy_variable(&mut self, operands: &[Operand], code: &mut Assembler) {
        let [value, variable] = [0, 1].map(|position| operands[position].virtual_register());
        let class = self.states[value.index()].class;
        let to = if class == Class::Memory {
            Location::Slot(self.slot(value, code))
        } else {
            let register = self.take(value, RegisterSet::EMPTY, code);
            self.occupy(register, value);
            Location::Register(register)
        };
        let from = Location::Slot(self.slot(variable, code));
        T::encode_move(code, class, to, from);
        self.settle(&operands[..1], code);
    }

    /// Makes a value readable, loading it if need be into a register that is not `blocked`.
    #[inline]
    fn read(&mut self, value: Virtual, blocked: RegisterSet, code: &mut Assembler) -> Location {
        let location = match self.states[value.index()].register {
            Some(register) => Location::Register(register),
            None => self.reload(value, blocked, code),
        };
        self.count_read(value);
        location
    }

    fn reload(&mut self, value: Virtual, blocked: RegisterSet, code: &mut Assembler) -> Location {
        let (class, slot) = (self.states[value.index()].class, self.location(value));
        if class == Class::Memory {
            return slot;
        }
        self.states[value.index()].hint = None;
        let register = self.take(value, blocked, code);
        T::encode_move(code, class, Location::Register(register), slot);
        self.occupy(register, value);
        Location::Register(register)
    }

    #[inline]
    pub(crate) fn count_read(&mut self, value: Virtual) {
        let state = &mut self.states[value.index()];
        state.reads_left -= 1;
        if state.reads_left == 0
            && let Some(register) = state.register.take()
        {
            self.occupied.remove(register);
        }
    }

    fn location(&self, value: Virtual) -> Location {
        let state = &self.states[value.index()];
        state.register.map(Location::Register).unwrap_or_else(|| {
            assert!(
                state.slot != NO_SLOT,
                "a value is defined before it is read"
            );
            Location::Slot(state.slot)
        })
    }

    /// A free register for a value: its hint, or else the lowest, or else the oldest value's.
    #[inline]
    fn take(&mut self, value: Virtual, blocked: RegisterSet, code: &mut Assembler) -> Register {
        let state = &self.states[value.index()];
        let allowed = (self.working & state.class.bank()) - blocked;
        let free = allowed - self.occupied;
        let hint = state.hint.filter(|&hint| free.contains(hint));
        hint.or(free.first())
            .unwrap_or_else(|| self.evict_oldest(allowed, code))
    }

    #[cold]
    fn evict_oldest(&mut self, among: RegisterSet, code: &mut Assembler) -> Register {
        let age = |register: &Register| self.occupants[usize::from(register.0)].0;
        let oldest = among
            .min_by_key(age)
            .expect("the operands fit the registers");
        self.evict(oldest, code);
        oldest
    }

    #[inline]
    fn occupy(&mut self, register: Register, value: Virtual) {
        self.occupied.insert(register);
        self.occupants[usize::from(register.0 & 63)] = value;
        self.states[value.index()].register = Some(register);
    }

    #[inline]
    fn release(&mut self, register: Register) -> Virtual {
        let value = self.occupants[usize::from(register.0 & 63)];
        self.occupied.remove(register);
        self.states[value.index()].register = None;
        value
    }

    /// Frees a register. A value that has not been stored moves to one that is not `blocked`, or else
    /// to its slot.
    fn vacate(&mut self, register: Register, blocked: RegisterSet, code: &mut Assembler) {
        let State { class, slot, .. } =
            self.states[self.occupants[usize::from(register.0)].index()];
        let free = (self.working & class.bank()) - blocked - self.occupied;
        let Some(free) = free.first().filter(|_| slot == NO_SLOT) else {
            return self.evict(register, code);
        };
        let (to, from) = (Location::Register(free), Location::Register(register));
        T::encode_move(code, class, to, from);
        let value = self.release(register);
        self.occupy(free, value);
    }

    fn evict(&mut self, register: Register, code: &mut Assembler) {
        self.save(register, code);
        self.release(register);
    }

    #[inline]
    pub(crate) fn save_all(&mut self, code: &mut Assembler) {
        for register in self.occupied {
            self.save(register, code);
        }
    }

    /// Stores a register's value, unless it has been stored.
    ///
    /// Every live value is stored before any branch or label, so the store dominates each reload.
    fn save(&mut self, register: Register, code: &mut Assembler) {
        let value = self.occupants[usize::from(register.0)];
        let State { slot, class, .. } = self.states[value.index()];
        if slot == NO_SLOT {
            let to = Location::Slot(self.slot(value, code));
            T::encode_move(code, class, to, Location::Register(register));
        }
    }

    fn slot(&mut self, value: Virtual, code: &mut Assembler) -> i32 {
        let state = &mut self.states[value.index()];
        if state.slot == NO_SLOT {
            let bytes = state.class.bytes();
            state.slot = code.frame.allocate(bytes.into(), bytes);
        }
        state.slot
    }
}

fn fixed(operands: &[Operand]) -> impl Iterator<Item = (Operand, Register)> {
    operands
        .iter()
        .filter_map(|&operand| Some((operand, operand.fixed?)))
}
