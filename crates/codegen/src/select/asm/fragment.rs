//! Inline assembly that holds instructions. It becomes a *fragment*: text for the system's
//! assembler, which the function jumps to and which jumps back.

use lindworm_ir::{InlineAsm, Result, Type};

use super::stacked::Stacking;
use super::{AsmOperand, constraint, template};
use crate::Base;
use crate::emitter::{Operands, Terms};
use crate::select::Selector;
use crate::{Class, Placed, Register, RegisterSet, Step, Target, Term, Virtual};

impl<T: Target> Selector<'_, '_, T> {
    /// Gives the direct outputs. With `labels`, also which of them was jumped to, from 1.
    pub(super) fn fragment<'c>(
        &mut self,
        asm: &InlineAsm,
        constraints: &'c str,
        operands: &mut [AsmOperand<'c>],
        labels: usize,
    ) -> Result<(Terms, Option<Term>)> {
        let working = self.emitter.convention.working;
        let clobbers = constraint::clobbers::<T>(constraints, working | self.spare_registers())?;
        let mut placed = self.place_operands(operands, clobbers);
        for alternative in 1..constraint::alternative_count(constraints) {
            if placed.is_err() {
                for (operand, constraint) in operands
                    .iter_mut()
                    .zip(constraint::operands(constraints, alternative))
                {
                    operand.constraint = constraint;
                }
                placed = self.place_operands(operands, clobbers);
            }
        }
        let (places, bases, mut taken) = placed?;
        let stacking = self.stack_operands(constraints, operands, &places)?;
        let exit = (labels > 0).then(|| taken.spare_word::<T>()).transpose()?;
        let index = self.emitter.code.function.fragments.len() as u32;
        let unique = (self.function.index() as u64) << 32 | u64::from(index);
        let text = text::<T>(
            asm,
            operands,
            &places,
            &stacking,
            exit.map(|exit| (exit, labels)),
            unique,
        )?;
        self.emitter.code.function.fragments.push(text);

        let (mut defs, mut uses) = (Operands::new(), Operands::new());
        for (operand, place) in operands.iter().zip(&places) {
            match *place {
                Placed::Register(register, _) if operand.constraint.is_output => {
                    let class = self.class_in(register, operand.ty);
                    defs.push(self.emitter.temporary(class).def().at(register));
                }
                Placed::Register(register, _) => {
                    uses.push(self.asm_input(operand, register).read().at(register))
                }
                Placed::Pair(pair) if operand.constraint.is_output => {
                    defs.extend(
                        pair.map(|register| self.emitter.temporary(Class::Int).def().at(register)),
                    );
                }
                Placed::Pair(pair) => {
                    let value = self.asm_value(operand);
                    uses.extend(
                        self.emitter
                            .parts(value)
                            .into_iter()
                            .zip(pair)
                            .map(|(part, register)| part.read().at(register)),
                    );
                }
                Placed::Memory(_) | Placed::Stacked(_) | Placed::Number(_) | Placed::Name(_) => {}
            }
        }
        for (register, address) in bases {
            // A symbol that needs a register is not one that lies near.
            let pointer = match address.base {
                Base::Symbol(global) if T::HAS_OFFSETS && address.index.is_none() => {
                    self.emitter.constant(global.into())
                }
                _ => self.emitter.pointer(address),
            };
            uses.push(self.emitter.register(pointer).read().at(register));
        }
        let exit = exit.map(|register| self.emitter.temporary(Class::Int).def().at(register));
        defs.extend(exit);
        let fixed = defs.iter().chain(&uses).filter_map(|operand| operand.fixed);
        let is_unusual = |register| !(working | T::ALSO_ALLOCATED).contains(register);
        // What a `naked` function keeps for its caller is its own affair.
        let spare = if self.emitter.code.frame.is_absent {
            RegisterSet::EMPTY
        } else {
            taken.all() & self.spare_registers()
        };
        if fixed.clone().any(is_unusual) || spare != RegisterSet::EMPTY {
            self.emitter.step(Step::Exact, &[], &[]);
        }

        // A tier that sees a clobber also keeps the stack aligned, as for a call.
        let mut clobbers = clobbers | T::SCRATCH_REGISTERS;
        defs.iter()
            .filter_map(|def| def.fixed)
            .for_each(|register| clobbers.remove(register));
        let hold = |register: Register| (self.emitter.temporary(register.whole_class()), register);
        let saved: Vec<_> = spare.map(hold).collect();
        let held: Operands = saved
            .iter()
            .map(|&(part, register)| part.def().at(register))
            .collect();
        self.emitter.step(Step::Define, &held, &[]);
        self.emitter
            .emit_clobbering(T::fragment(index), &defs, &uses, clobbers);
        let restored: Operands = saved
            .iter()
            .map(|&(part, register)| part.read().at(register))
            .collect();
        self.emitter.emit(T::NOTHING, &[], &restored);

        let mut results = Terms::new();
        let mut parts = defs.iter().map(|def| def.virtual_register());
        let mut next = || parts.next().expect("a def for each output");
        for (output, place) in operands
            .iter()
            .zip(&places)
            .filter(|it| it.0.constraint.is_output)
        {
            let value = match *place {
                Placed::Register(..) => self.asm_output(next(), output.ty),
                Placed::Pair(_) => self.emitter.join_parts(output.ty, &[next(), next()]),
                Placed::Stacked(depth) => self.stacked_output(&stacking, depth, output.ty),
                _ => continue,
            };
            match output.argument {
                Some(pointer) => {
                    let address = self.emitter.address(pointer);
                    self.emitter.store(value, address);
                }
                None => results.push(value),
            }
        }
        Ok((
            results,
            exit.map(|def| Term::new(Type::I32, def.virtual_register())),
        ))
    }

    fn class_in(&self, register: Register, ty: Type) -> Class {
        match (register.whole_class(), self.emitter.bits(ty)) {
            (Class::Int, _) => Class::Int,
            (_, 129..) => Class::WideVector,
            (_, ..=64) if ty.is_float() => Class::Float,
            _ => Class::Vector,
        }
    }

    /// The value of an input, which may have to be loaded.
    pub(super) fn asm_value(&mut self, input: &AsmOperand) -> Term {
        let argument = input.argument.expect("an input has an argument");
        if !input.constraint.is_indirect {
            return argument;
        }
        let address = self.emitter.address(argument);
        self.emitter.load(input.ty, address)
    }

    fn asm_input(&mut self, input: &AsmOperand, register: Register) -> Virtual {
        let mut value = self.asm_value(input);
        if value.ty == Type::I128 {
            value = self.emitter.bitcast(value, Type::FP128);
        }
        let class = self.class_in(register, value.ty);
        if class == Class::Int && !value.ty.is_pointer() {
            value = self.emitter.as_integer(value);
        }
        match self.emitter.parts(value)[..] {
            [low, high] => T::join_halves(self.emitter, [low, high]),
            [part] if self.emitter.class(part) != class => T::transfer(self.emitter, part, class),
            [part, ..] => part,
            [] => unreachable!("it fits a register"),
        }
    }

    fn asm_output(&mut self, part: Virtual, ty: Type) -> Term {
        match (self.emitter.class(part), &self.emitter.classes(ty)[..]) {
            (class, &[wanted]) if class == wanted => Term::new(ty, part),
            (Class::Int, _) => self
                .emitter
                .bitcast(Term::new(Type::int(self.emitter.bits(ty)), part), ty),
            (Class::Vector, _) if ty == Type::I128 => {
                self.emitter.bitcast(Term::new(Type::FP128, part), ty)
            }
            (Class::WideVector, _) => {
                let halves = T::split_halves(self.emitter, part);
                self.emitter.join_parts(ty, &halves)
            }
            (_, classes) => Term::new(ty, T::transfer(self.emitter, part, classes[0])),
        }
    }
}

/// The template with what follows it: the ways out to a `callbr`'s labels, and the reading of flags.
fn text<T: Target>(
    asm: &InlineAsm,
    operands: &[AsmOperand],
    places: &[Placed],
    stacking: &Stacking,
    exit: Option<(Register, usize)>,
    unique: u64,
) -> Result<Vec<u8>> {
    let label = |number: usize| format!(".Llindworm.{unique}.{number}");
    let mut named = places.to_vec();
    named.extend(
        (1..=exit.map_or(0, |(_, labels)| labels)).map(|number| Placed::Name(label(number))),
    );
    let (before, after) = match asm.intel_dialect {
        true => (".intel_syntax noprefix\n", "\n.att_syntax\n"),
        false => ("", "\n"),
    };
    let mut lines = Vec::new();
    if let Some((register, labels)) = exit {
        for number in 0..=labels {
            lines.extend((number > 0).then(|| label(number) + ":"));
            lines.extend([T::set_number(register, number), T::jump_to(&label(0))]);
        }
        lines.push(label(0) + ":");
    }
    for (operand, place) in operands.iter().zip(places) {
        if let (Some(condition), &Placed::Register(register, _)) =
            (operand.constraint.condition(), place)
        {
            lines.push(T::set_if(condition, register));
        }
    }
    lines.extend_from_slice(&stacking.after);
    let pushes: String = stacking
        .before
        .iter()
        .map(|line| format!("{line};"))
        .collect();
    let body = template::expand::<T>(asm, &named, unique)?;
    Ok([
        pushes.as_bytes(),
        before.as_bytes(),
        &body,
        after.as_bytes(),
        lines.join("\n").as_bytes(),
    ]
    .concat())
}
