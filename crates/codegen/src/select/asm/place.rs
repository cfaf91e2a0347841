//! Decides where each operand of a template goes. The text needs the registers' names before any
//! tier has run, so they are chosen here, and reach the tier as fixed operands.

use lindworm_code::name_in_assembly;
use lindworm_ir::{Error, Result, Type};

use super::AsmOperand;
use crate::select::Selector;
use crate::{Class, Placed, Register, RegisterSet, Target};

/// The constraints that accept a literal or a symbol.
const IMMEDIATE_CONSTRAINTS: &[u8] = b"insegXEFIJKLMNOSZz";

enum Wish {
    /// It needs no register.
    Settled(Placed),
    /// The register of the output at this position.
    Tied(usize),
    Register(RegisterSet),
    /// A register for the operand's address.
    Memory,
}

/// The registers that are spoken for.
pub struct Taken {
    inputs: RegisterSet,
    outputs: RegisterSet,
    /// Clobbers, and outputs that no input may share.
    exclusive: RegisterSet,
    /// The registers that cost nothing to use.
    usual: RegisterSet,
}

impl Taken {
    pub fn all(&self) -> RegisterSet {
        self.inputs | self.outputs | self.exclusive
    }

    /// Takes an integer register that no operand has.
    pub fn spare_word<T: Target>(&mut self) -> Result<Register> {
        self.take::<T>(Class::Int.bank(), true, true)
    }

    /// Prefers registers that cost nothing to use. An input shares an output's only if it must.
    fn take<T: Target>(
        &mut self,
        allowed: RegisterSet,
        is_output: bool,
        is_early: bool,
    ) -> Result<Register> {
        let usual = self.usual;
        let any = allowed & (usual | T::SCRATCH_REGISTERS | T::SPARE_REGISTERS);
        let shared = match (is_output, is_early) {
            (false, _) => any - self.inputs - self.exclusive,
            (true, false) => any - self.outputs - self.exclusive,
            (true, true) => RegisterSet::EMPTY,
        };
        let free = any - self.all();
        let register = match allowed.count() {
            1 => any.first(),
            _ => [free & usual, free & T::SPARE_REGISTERS, shared]
                .into_iter()
                .find_map(RegisterSet::first),
        };
        let register = register.ok_or_else(|| {
            Error::unsupported("inline assembly that needs reserved registers, or too many")
        })?;
        match (is_output, is_early) {
            (false, _) => self.inputs.insert(register),
            (true, false) => self.outputs.insert(register),
            (true, true) => self.exclusive.insert(register),
        }
        Ok(register)
    }
}

impl<T: Target> Selector<'_, '_, T> {
    pub(super) fn place_operands(
        &mut self,
        operands: &[AsmOperand],
        clobbers: RegisterSet,
    ) -> Result<(Vec<Placed>, Taken)> {
        let is_tied = |position| {
            operands
                .iter()
                .any(|input| input.constraint.tie() == Some(position))
        };
        let mut wishes = Vec::new();
        for (position, operand) in operands.iter().enumerate() {
            let wish = self.wish(operand, is_tied(position));
            wishes.push((position, wish.ok_or_else(|| operand.constraint.refusal())?));
        }
        // Those with the fewest choices go first, and ties last.
        wishes.sort_by_key(|(_, wish)| match wish {
            Wish::Register(allowed) => allowed.count(),
            Wish::Settled(_) | Wish::Memory => 64,
            Wish::Tied(_) => 65,
        });
        let (inputs, outputs) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        let mut taken = Taken {
            inputs,
            outputs,
            exclusive: clobbers,
            usual: self.emitter.convention.working | T::ALSO_ALLOCATED,
        };
        let mut places = vec![Placed::Number(0); operands.len()];
        for (position, wish) in wishes {
            let AsmOperand { constraint, ty, .. } = operands[position];
            places[position] = match wish {
                Wish::Settled(place) => place,
                Wish::Memory => Placed::Memory(taken.take::<T>(Class::Int.bank(), false, false)?),
                Wish::Register(allowed) => {
                    let is_early = constraint.is_early || is_tied(position);
                    let register = taken.take::<T>(allowed, constraint.is_output, is_early)?;
                    Placed::Register(register, self.emitter.bits(ty))
                }
                Wish::Tied(output) => match places.get(output) {
                    Some(&Placed::Register(register, _))
                        if self.fits(ty, register.whole_class()) =>
                    {
                        Placed::Register(register, self.emitter.bits(ty))
                    }
                    _ => return Err(constraint.refusal()),
                },
            };
        }
        Ok((places, taken))
    }

    fn wish(&mut self, operand: &AsmOperand, is_tied: bool) -> Option<Wish> {
        let AsmOperand {
            constraint,
            argument,
            ty,
        } = *operand;
        if let Some(output) = constraint.tie() {
            return Some(Wish::Tied(output));
        }
        let letters = || {
            constraint
                .letters()
                .filter(|&letter| T::registers_for(letter) == RegisterSet::EMPTY)
        };
        if let Some(value) = argument.filter(|_| !constraint.is_indirect)
            && (constraint.allows(b"gX")
                || letters().any(|letter| IMMEDIATE_CONSTRAINTS.contains(&letter)))
        {
            // Beside a register, a letter such as `I` or `e` has a range that only the assembler knows.
            let is_sure = constraint.code.len() == 1 && constraint.code != "g";
            if let Some(number) = value
                .ty
                .is_int()
                .then(|| self.emitter.immediate(value))
                .flatten()
                && (is_sure || constraint.allows(b"ing") && i32::try_from(number).is_ok())
            {
                let number = if value.ty.int_bits() == Some(1) {
                    number & 1
                } else {
                    number
                };
                return Some(Wish::Settled(Placed::Number(number)));
            }
            if let Some(global) = value
                .as_constant()
                .and_then(|constant| constant.as_global())
                && is_sure
            {
                return Some(Wish::Settled(Placed::Name(name_in_assembly(global))));
            }
        }
        let mut allowed = match (constraint.condition(), constraint.name()) {
            (Some(_), _) => Class::Int.bank(),
            (_, Some(_)) => RegisterSet::of(&[constraint.register::<T>()?]),
            _ => RegisterSet::EMPTY,
        };
        for letter in constraint.letters() {
            allowed |= T::registers_for(if b"gXp".contains(&letter) {
                b'r'
            } else {
                letter
            });
        }
        // A float goes in a vector register if it may, and an integer in an integer register.
        let mut classes = [Class::Int, Class::Vector];
        classes.rotate_left(usize::from(!ty.is_int() && !ty.is_pointer()));
        let banks = classes.into_iter().filter(|&class| self.fits(ty, class));
        let allowed = banks
            .map(|class| allowed & class.bank())
            .find(|&set| set != RegisterSet::EMPTY);
        let in_memory = constraint.allows(T::MEMORY_CONSTRAINTS) && argument.is_some() && !is_tied;
        match allowed {
            Some(allowed) if !(in_memory && constraint.is_indirect) => {
                Some(Wish::Register(allowed))
            }
            _ => in_memory.then_some(Wish::Memory),
        }
    }

    /// Whether one register of a bank can hold a value just as memory does.
    fn fits(&self, ty: Type, bank: Class) -> bool {
        let is_plain = match ty.is_vector() {
            true => self.emitter.packing(ty).is_exact(),
            false => ty.is_scalar() && ty != Type::X86_FP80,
        };
        let most = match bank {
            Class::Int => 64,
            _ if ty.is_vector() => T::WIDEST_VECTOR,
            _ if ty.is_float() => 128,
            _ => 64,
        };
        is_plain && self.emitter.bits(ty) <= most
    }
}
