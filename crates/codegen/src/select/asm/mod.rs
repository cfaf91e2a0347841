//! Inline assembly.

#![cfg_attr(not(feature = "assembler"), allow(dead_code))]

mod constraint;
mod empty;
#[cfg(feature = "assembler")]
mod fragment;
#[cfg(feature = "assembler")]
mod memory;
#[cfg(feature = "assembler")]
mod place;
#[cfg(feature = "assembler")]
mod stacked;
mod template;

use lindworm_ir::Constant;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{ConstantKind, Error, InlineAsm, Inst, Opcode, Result, Type};

use self::constraint::Constraint;
use crate::select::Selector;
use crate::{Target, Term};

/// An input or output of a template.
#[derive(Clone, Copy)]
struct AsmOperand<'a> {
    constraint: Constraint<'a>,
    /// The value of an input, or the address of an indirect operand.
    argument: Option<Term>,
    /// The same, if it is a constant.
    constant: Option<Constant>,
    /// The type of the value.
    ty: Type,
}

impl<'a, T: Target> Selector<'_, 'a, T> {
    /// The assembly that an instruction calls, if it does.
    pub(super) fn called_assembly(&self, inst: Inst) -> Option<&'a InlineAsm> {
        match self
            .module
            .constant(self.body.operand(inst, 0).as_constant()?)
        {
            ConstantKind::InlineAsm(asm) => Some(asm),
            _ => None,
        }
    }

    /// Gives the result and, for a `callbr` that may jump, which of its labels it left for, from 1.
    pub(super) fn inline_asm(
        &mut self,
        asm: &InlineAsm,
        inst: Inst,
    ) -> Result<(Term, Option<Term>)> {
        self.check_bundles(self.body.call_parts(inst).bundles)?;
        let constraints = String::from_utf8_lossy(&asm.constraints);
        let mut operands = self.asm_operands(&constraints, inst);
        let labels = match self.body.opcode(inst) {
            Opcode::CallBr => self.body.destinations(inst).count() - 1,
            _ => 0,
        };
        let (results, exit) = if template::is_empty(&asm.template) {
            (self.empty_asm(&operands)?, None)
        } else if asm.can_unwind {
            return Err(Error::unsupported("inline assembly that unwinds"));
        } else {
            self.fragment(asm, &constraints, &mut operands, labels)?
        };
        Ok((self.emitter.join(self.body.ty(inst), &results), exit))
    }

    fn asm_operands<'c>(&mut self, constraints: &'c str, inst: Inst) -> Vec<AsmOperand<'c>> {
        let (module, body, ty) = (self.module, self.body, self.body.ty(inst));
        let mut result_types = match module.types.as_struct(ty) {
            Some(structure) => structure.fields.iter(),
            None => std::slice::from_ref(&ty).iter(),
        };
        let mut arguments = body.call_parts(inst).arguments.iter().enumerate();
        let mut operands = Vec::new();
        for constraint in constraint::operands(constraints, 0) {
            let mut constant = None;
            let (argument, ty) = if constraint.has_argument() {
                let (position, &value) = arguments.next().expect("an argument for each input");
                let set = module
                    .attributes
                    .parameter(body.call(inst).attributes, position);
                let pointee = module.attributes.ty(set, AttributeKind::ElementType);
                let term = self.term(value);
                constant = value.as_constant();
                (Some(term), pointee.unwrap_or(term.ty))
            } else {
                (None, *result_types.next().expect("a type for each output"))
            };
            operands.push(AsmOperand {
                constraint,
                argument,
                constant,
                ty,
            });
        }
        operands
    }
}

/// Only empty templates can do without the system's assembler.
#[cfg(not(feature = "assembler"))]
impl<T: Target> Selector<'_, '_, T> {
    #[cfg(not(feature = "assembler"))]
    fn fragment(
        &self,
        _: &InlineAsm,
        _: &str,
        _: &mut [AsmOperand],
        _: usize,
    ) -> Result<(crate::emitter::Terms, Option<Term>)> {
        Err(Error::unsupported(
            "assembly, without the library's feature `assembler`,",
        ))
    }

    pub(super) fn finish_fragments(&self) {}
}
