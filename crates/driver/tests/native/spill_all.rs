//! A second tier, which holds the selector to its contract.
//!
//! It records a whole function, keeps every virtual register in a slot, and is as hostile as the
//! contract allows: a plain def shares a use's register, and between instructions every register
//! and the flags are overwritten.

use lindworm_aarch64::AArch64;
use lindworm_codegen::{
    Assembler, Class, Describe, Instruction, Location, Operand, Register, RegisterSet, Role, Run,
    Step, Target, Tier,
};
use lindworm_x86_64::X86;

/// What it takes to overwrite everything on a target.
pub trait Hostile: Describe + Target {
    const SCRATCH: RegisterSet;
    const SPOIL_FLAGS: &[u8];
}

impl Hostile for X86 {
    /// `r11` and `xmm15`.
    const SCRATCH: RegisterSet = RegisterSet::of(&[Register(11), Register(47)]);
    /// `cmp rbp, rsp`
    const SPOIL_FLAGS: &[u8] = &[0x48, 0x39, 0xe5];
}

impl Hostile for AArch64 {
    /// `x16`, `x17` and `v31`.
    const SCRATCH: RegisterSet = RegisterSet::of(&[Register(16), Register(17), Register(63)]);
    /// `cmp x29, x30`
    const SPOIL_FLAGS: &[u8] = &0xeb1e_03bf_u32.to_le_bytes();
}

pub struct SpillAll<T: Hostile> {
    recorded: Run<T::Form>,
    slots: Vec<Location>,
    working: RegisterSet,
}

impl<T: Hostile> Default for SpillAll<T> {
    fn default() -> Self {
        Self {
            recorded: Run::default(),
            slots: Vec::new(),
            working: RegisterSet::EMPTY,
        }
    }
}

impl<T: Hostile> Tier<T> for SpillAll<T> {
    fn start(&mut self, code: &mut Assembler) {
        *self = Self {
            working: code.frame.working,
            ..Self::default()
        };
    }

    fn add_run(&mut self, run: &Run<T::Form>, _: &mut Assembler) {
        let recorded = &mut self.recorded;
        recorded.instructions.extend(&run.instructions);
        recorded.operands.extend(&run.operands);
        recorded
            .virtuals
            .extend(&run.virtuals[recorded.virtuals.len()..]);
    }

    fn finish(&mut self, code: &mut Assembler) -> bool {
        let slot = |class: Class| Location::Slot(code.frame.allocate(class.bytes().into(), 16));
        self.slots = self
            .recorded
            .virtuals
            .iter()
            .map(|data| data.class)
            .map(slot)
            .collect();
        T::start_function(code);
        for (instruction, operands) in self.recorded.iter() {
            match instruction.step {
                Step::Label(label) => code.bind(label),
                Step::Source(_) | Step::Unlikely | Step::Exact => {}
                _ => self.run(instruction, operands, code),
            }
        }
        T::finish_function(code);
        true
    }
}

impl<T: Hostile> SpillAll<T> {
    fn home(&self, operand: &Operand) -> (Class, Location) {
        let index = operand.virtual_register().index();
        (self.recorded.virtuals[index].class, self.slots[index])
    }

    fn run(&self, instruction: &Instruction<T::Form>, operands: &[Operand], code: &mut Assembler) {
        let def_count = usize::from(instruction.def_count);
        let locations = self.assign(operands, def_count);
        for (operand, &location) in operands.iter().zip(&locations) {
            if let (Role::Use, Location::Register(_)) = (operand.role, location) {
                let (class, slot) = self.home(operand);
                T::encode_move(code, class, location, slot);
            }
        }
        let is_move = matches!(instruction.step, Step::Assign | Step::Copy);
        for (position, def) in operands[..def_count].iter().enumerate() {
            if is_move || def.role == Role::TiedDef {
                let (to, from) = (locations[position], locations[def_count + position]);
                T::encode_move(code, self.home(def).0, to, from);
            }
        }
        if let Step::Machine(form) = &instruction.step {
            T::encode(code, form, &locations);
        }
        for (def, &location) in operands[..def_count].iter().zip(&locations) {
            if let Location::Register(_) = location {
                let (class, slot) = self.home(def);
                T::encode_move(code, class, slot, location);
            }
        }
        for register in self.working | T::SCRATCH {
            // The saved frame pointer and the return address serve as junk.
            let to = Location::Register(register);
            T::encode_move(code, register.whole_class(), to, Location::Slot(0));
        }
        code.bytes(T::SPOIL_FLAGS);
    }

    /// Gives each operand the highest register that the contract allows.
    fn assign(&self, operands: &[Operand], def_count: usize) -> Vec<Location> {
        let fixed = |operands: &[Operand]| {
            RegisterSet::of(
                &operands
                    .iter()
                    .filter_map(|operand| operand.fixed)
                    .collect::<Vec<_>>(),
            )
        };
        let (defs, uses) = operands.split_at(def_count);
        let place = |operand: &Operand, taken: &mut RegisterSet, also_taken: RegisterSet| {
            if operand.role == Role::Target {
                return Location::Label(operand.label());
            }
            let (class, slot) = self.home(operand);
            let free = (self.working & class.bank()) - *taken - also_taken;
            let register = operand.fixed.or(free.last());
            register
                .inspect(|&register| taken.insert(register))
                .map_or(slot, Location::Register)
        };
        let early: Vec<_> = defs
            .iter()
            .copied()
            .filter(|def| def.role != Role::Def)
            .collect();
        let (mut read, mut written) = (fixed(uses) | fixed(&early), fixed(defs));
        let used: Vec<_> = uses
            .iter()
            .map(|operand| place(operand, &mut read, RegisterSet::EMPTY))
            .collect();
        let place_def = |def: &Operand| {
            let unshared = if def.role == Role::Def {
                RegisterSet::EMPTY
            } else {
                read
            };
            place(def, &mut written, unshared)
        };
        defs.iter().map(place_def).chain(used).collect()
    }
}
