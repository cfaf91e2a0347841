//! Decides where each operand of a template goes. The text needs the registers' names before any
//! tier has run, so they are chosen here, and reach the tier as fixed operands.

use lindworm_code::name_in_assembly;
use lindworm_ir::{ConstantKind, Opcode, Sort};
use lindworm_ir::{Error, Result, Type};

use super::AsmOperand;
use super::memory::sum;
use crate::select::Selector;
use crate::{Address, Reached};
use crate::{Class, Placed, Register, RegisterSet, Target};

/// The constraints that accept a literal or a symbol.
const IMMEDIATE_CONSTRAINTS: &[u8] = b"insegXEFIJKLMNOSZz";

enum Wish {
    /// It needs no register.
    Settled(Placed),
    /// The register of the output at this position.
    Tied(usize),
    Register(RegisterSet),
    /// Two registers for a value of two words: these, or else neighbours among those.
    Pair(Option<[Register; 2]>, RegisterSet),
    /// Any place on the x87 stack.
    Stacked,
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
    /// Those that must be saved first.
    spare: RegisterSet,
}

impl Taken {
    pub fn all(&self) -> RegisterSet {
        self.inputs | self.outputs | self.exclusive
    }

    /// Takes an integer register that no operand has.
    pub fn spare_word<T: Target>(&mut self) -> Result<Register> {
        self.take::<T>(Class::Int.bank(), true, true)
    }

    /// Takes two neighbours, of which the first is even.
    fn take_pair<T: Target>(
        &mut self,
        named: Option<[Register; 2]>,
        allowed: RegisterSet,
        is_output: bool,
        is_early: bool,
    ) -> Result<[Register; 2]> {
        let free = (allowed & self.usual) - self.all();
        let mut pairs = free.map(|low| [low, Register(low.0 + 1)]);
        let pair =
            named.or_else(|| pairs.find(|&[low, high]| low.0 % 2 == 0 && free.contains(high)));
        let [low, high] = pair
            .ok_or_else(too_many)?
            .map(|it| self.take::<T>(RegisterSet::of(&[it]), is_output, is_early));
        Ok([low?, high?])
    }

    /// Prefers registers that cost nothing to use. An input shares an output's only if it must.
    fn take<T: Target>(
        &mut self,
        allowed: RegisterSet,
        is_output: bool,
        is_early: bool,
    ) -> Result<Register> {
        let usual = self.usual;
        let any = allowed & (usual | T::SCRATCH_REGISTERS | self.spare);
        let shared = match (is_output, is_early) {
            (false, _) => any - self.inputs - self.exclusive,
            (true, false) => any - self.outputs - self.exclusive,
            (true, true) => RegisterSet::EMPTY,
        };
        let free = any - self.all();
        let register = match allowed.count() {
            1 => any.first(),
            _ => [free & usual, free & self.spare, shared]
                .into_iter()
                .find_map(RegisterSet::first),
        };
        let register = register.ok_or_else(too_many)?;
        match (is_output, is_early) {
            (false, _) => self.inputs.insert(register),
            (true, false) => self.outputs.insert(register),
            (true, true) => self.exclusive.insert(register),
        }
        Ok(register)
    }
}

fn too_many() -> Error {
    Error::unsupported("inline assembly that needs reserved registers, or too many")
}

/// The registers through which a template reaches memory, each with its address.
pub type Bases = Vec<(Register, Address)>;

impl<T: Target> Selector<'_, '_, T> {
    /// The registers that assembly may use once they are saved. Microsoft's convention adds some that
    /// are free to use elsewhere.
    pub(super) fn spare_registers(&self) -> RegisterSet {
        let free_elsewhere = T::CONVENTIONS[0].1.working | T::SCRATCH_REGISTERS;
        T::SPARE_REGISTERS | free_elsewhere & self.emitter.convention.saved
    }

    pub(super) fn place_operands(
        &mut self,
        operands: &[AsmOperand],
        clobbers: RegisterSet,
    ) -> Result<(Vec<Placed>, Bases, Taken)> {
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
        wishes.order_by_key(|(_, wish)| match wish {
            Wish::Pair(Some(_), _) => 0,
            Wish::Register(allowed) => allowed.count(),
            Wish::Pair(None, _) => 8,
            Wish::Settled(_) | Wish::Memory => 64,
            Wish::Tied(_) => 65,
            Wish::Stacked => 66,
        });
        let (inputs, outputs) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
        let mut taken = Taken {
            inputs,
            outputs,
            exclusive: clobbers,
            usual: self.emitter.convention.working | T::ALSO_ALLOCATED,
            spare: self.spare_registers(),
        };
        let (mut places, mut bases) = (vec![Placed::Number(0); operands.len()], Bases::new());
        for (position, wish) in wishes {
            let AsmOperand { constraint, ty, .. } = operands[position];
            let is_early = constraint.is_early || is_tied(position);
            places[position] = match wish {
                Wish::Settled(place) => place,
                Wish::Memory => {
                    Placed::Memory(self.reach(&operands[position], &mut bases, &mut taken)?)
                }
                Wish::Register(allowed) => {
                    let register = taken.take::<T>(allowed, constraint.is_output, is_early)?;
                    Placed::Register(register, self.emitter.bits(ty))
                }
                Wish::Pair(named, allowed) => Placed::Pair(taken.take_pair::<T>(
                    named,
                    allowed,
                    constraint.is_output,
                    is_early,
                )?),
                // It lies below the inputs that have their places.
                Wish::Stacked => {
                    let is_input = |(operand, place): &(&AsmOperand, &Placed)| {
                        !operand.constraint.is_output && matches!(place, Placed::Stacked(_))
                    };
                    Placed::Stacked(
                        operands.iter().zip(&places).filter(is_input).count().min(8) as u8
                    )
                }
                Wish::Tied(output) => match places.get(output) {
                    Some(&Placed::Register(register, _))
                        if self.fits(ty, register.whole_class()) =>
                    {
                        Placed::Register(register, self.emitter.bits(ty))
                    }
                    Some(&Placed::Pair(pair)) if ty == Type::I128 => Placed::Pair(pair),
                    Some(&Placed::Stacked(depth)) if is_stackable(ty) => Placed::Stacked(depth),
                    _ => return Err(constraint.refusal()),
                },
            };
        }
        Ok((places, bases, taken))
    }

    /// Operands at offsets from one address share its register.
    fn reach(
        &mut self,
        operand: &AsmOperand,
        bases: &mut Bases,
        taken: &mut Taken,
    ) -> Result<Reached> {
        let mut address = self.asm_address(operand);
        if let Some(reached) = self.reach_directly(address) {
            return Ok(reached);
        }
        let offset = if T::HAS_OFFSETS {
            std::mem::take(&mut address.offset)
        } else {
            0
        };
        let is_same = |other: Address| {
            (other.base, other.index, other.offset) == (address.base, address.index, address.offset)
        };
        let base = match bases.iter().find(|it| is_same(it.1)) {
            Some(&(register, _)) => register,
            None => {
                let register = taken.take::<T>(Class::Int.bank(), false, false)?;
                bases.push((register, address));
                register
            }
        };
        Ok(Reached {
            base: Some(base),
            offset: if offset == 0 {
                String::new()
            } else {
                offset.to_string()
            },
        })
    }

    /// The literal or symbol that an operand is, if its constraint takes that.
    fn immediate_operand(&self, operand: &AsmOperand) -> Option<Placed> {
        let AsmOperand { constraint, ty, .. } = *operand;
        let constant = operand.constant.filter(|_| !constraint.is_indirect)?;
        let is_immediate = |code: &str| {
            code == "Ws"
                || code.len() == 1
                    && IMMEDIATE_CONSTRAINTS.contains(&code.as_bytes()[0])
                    && T::registers_for(code) == RegisterSet::EMPTY
        };
        // With no other way out, the assembler judges the range.
        let is_sure = constraint.codes().all(is_immediate) && !constraint.allows(b"g");
        if let Some((global, offset)) = self.symbol_and_offset(constant) {
            return is_sure.then(|| Placed::Name(sum(&name_in_assembly(global), offset)));
        }
        let number = match self.module.constant(constant) {
            ConstantKind::Zero if ty.is_pointer() => 0,
            ConstantKind::Expression(cast) if cast.opcode == Opcode::IntToPtr => {
                self.module.as_signed(cast.operands[0])? as i64
            }
            _ if ty == Type::I1 => self.module.as_unsigned(constant)? as i64,
            _ => i64::try_from(self.module.as_signed(constant)?).ok()?,
        };
        let bits = self.emitter.bits(ty);
        if constraint
            .codes()
            .any(|code| T::accepts_number(code, number, bits))
        {
            // A port is a byte without a sign.
            let is_byte = bits == 8 && constraint.allows(b"N");
            return Some(Placed::Number(if is_byte { number & 0xff } else { number }));
        }
        is_sure.then_some(Placed::Number(number))
    }

    fn wish(&mut self, operand: &AsmOperand, is_tied: bool) -> Option<Wish> {
        let AsmOperand {
            constraint,
            argument,
            ty,
            ..
        } = *operand;
        if let Some(output) = constraint.tie() {
            return Some(Wish::Tied(output));
        }
        if let Some(place) = self.immediate_operand(operand) {
            return Some(Wish::Settled(place));
        }
        let in_memory = constraint.allows(T::MEMORY_CONSTRAINTS) && argument.is_some() && !is_tied;
        if in_memory && constraint.is_indirect {
            return Some(Wish::Memory);
        }
        let mut allowed = if constraint.condition().is_some() {
            Class::Int.bank()
        } else {
            RegisterSet::EMPTY
        };
        for register in constraint
            .names()
            .filter_map(|name| T::named_register(&name))
        {
            allowed.insert(register);
        }
        for code in constraint.codes() {
            allowed |= T::registers_for(if matches!(code, "g" | "X" | "p") {
                "r"
            } else {
                code
            });
        }
        // A float goes in a vector register if it may, and an integer in an integer register.
        let mut classes = [Class::Int, Class::Vector];
        classes.rotate_left(usize::from(!ty.is_int() && !ty.is_pointer()));
        let banks = classes.into_iter().filter(|&class| self.fits(ty, class));
        if let Some(allowed) = banks
            .map(|class| allowed & class.bank())
            .find(|&set| set != RegisterSet::EMPTY)
        {
            return Some(Wish::Register(allowed));
        }
        if ty == Type::I128 && allowed & Class::Int.bank() != RegisterSet::EMPTY {
            let named = constraint
                .codes()
                .find_map(T::pair_for)
                .or_else(|| constraint.names().find_map(|name| T::pair_for(&name)));
            return Some(Wish::Pair(named, allowed & Class::Int.bank()));
        }
        if is_stackable(ty) && T::LONG_DOUBLE == Type::X86_FP80 {
            let lettered = constraint
                .codes()
                .find_map(|code| ["t", "u"].iter().position(|&it| it == code))
                .map(|depth| depth as u8);
            if let Some(depth) =
                lettered.or_else(|| constraint.names().find_map(|name| T::stack_depth(&name)))
            {
                return Some(Wish::Settled(Placed::Stacked(depth)));
            }
            if constraint.allows(b"f") {
                return Some(if constraint.is_output {
                    Wish::Settled(Placed::Stacked(0))
                } else {
                    Wish::Stacked
                });
            }
        }
        in_memory.then_some(Wish::Memory)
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
            _ => 128,
        };
        is_plain && self.emitter.bits(ty) <= most && (ty == Type::I128 || ty.int_bits() <= Some(64))
    }
}

fn is_stackable(ty: Type) -> bool {
    matches!(ty, Type::FLOAT | Type::DOUBLE | Type::X86_FP80)
}
