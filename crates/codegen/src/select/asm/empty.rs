//! Inline assembly whose template holds no instruction: barriers, and `black_box`.
//!
//! Such a template leaves every register as it was, so an output is the input that shares its
//! register, if any. No tier moves a store, so nothing has to be emitted but the inputs and a bar
//! to loads.

use lindworm_ir::{Error, Result, Type};

use super::AsmOperand;
use crate::emitter::Terms;
use crate::select::Selector;
use crate::{Step, Target, Term};

impl<T: Target> Selector<'_, '_, T> {
    /// Gives the direct outputs.
    pub(super) fn empty_asm(&mut self, operands: &[AsmOperand]) -> Result<Terms> {
        let inputs = operands.iter().filter_map(|operand| operand.argument);
        for input in inputs.filter(|input| input.as_constant().is_none()) {
            for part in self.emitter.parts(input) {
                self.emitter.step(Step::Define, &[], &[part.read()]);
            }
        }
        self.emitter.step(Step::Define, &[], &[]);
        let mut results = Terms::new();
        for (position, output) in operands.iter().enumerate() {
            if !output.constraint.is_output {
                continue;
            }
            let register = output.constraint.register::<T>();
            let feeds = |input: &&AsmOperand| {
                let input = input.constraint;
                let same_register = register.is_some() && input.register::<T>() == register;
                !input.is_output && (same_register || input.tie() == Some(position))
            };
            let source = match operands.iter().find(feeds) {
                Some(input) if !input.constraint.is_indirect => input.argument,
                None if output.constraint.name().is_none() => None,
                _ => return Err(output.constraint.refusal()),
            };
            match (output.argument, source) {
                (Some(pointer), Some(source)) => {
                    let address = self.emitter.address(pointer);
                    self.emitter.store(source, address);
                }
                (Some(_), None) => {}
                (None, _) => results.push(self.passed_through(source, output.ty)?),
            }
        }
        Ok(results)
    }

    fn passed_through(&mut self, source: Option<Term>, ty: Type) -> Result<Term> {
        Ok(match source {
            None => self.emitter.undefined(ty),
            Some(source) if source.ty == ty => self.emitter.computed(source),
            Some(source) if source.ty.is_aggregate() || ty.is_aggregate() => {
                return Err(Error::unsupported(
                    "an aggregate tied to another type in inline assembly",
                ));
            }
            Some(source) => {
                let bits = self.emitter.as_integer(source);
                let resized = self
                    .emitter
                    .resize(bits, Type::int(self.emitter.bits(ty)), false);
                self.emitter.bitcast(resized, ty)
            }
        })
    }
}
