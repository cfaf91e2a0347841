//! Inline assembly.

mod constraint;
mod empty;
mod fragment;
mod place;
mod template;

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{Error, InlineAsm, Inst, Opcode, Result, Type};

use self::constraint::Constraint;
use crate::{Selector, Target, Term};

/// An input or output of a template.
#[derive(Clone, Copy)]
struct AsmOperand<'a> {
    constraint: Constraint<'a>,
    /// The value of an input, or the address of an indirect operand.
    argument: Option<Term>,
    /// The type of the value.
    ty: Type,
}

impl<T: Target> Selector<'_, T> {
    pub(super) fn inline_asm(&mut self, asm: &InlineAsm, inst: Inst) -> Result<Term> {
        let constraints = String::from_utf8_lossy(&asm.constraints);
        let operands = self.asm_operands(&constraints, inst);
        let labels = match self.body.opcode(inst) {
            Opcode::CallBr => self.body.destinations(inst).count() - 1,
            _ => 0,
        };
        let results;
        if template::is_empty(&asm.template) {
            results = self.empty_asm(&operands)?;
        } else if asm.can_unwind {
            return Err(Error::unsupported("inline assembly that unwinds"));
        } else {
            (results, self.asm_exit) = self.fragment(asm, &constraints, &operands, labels)?;
        }
        Ok(self.join(self.body.ty(inst), &results))
    }

    fn asm_operands<'c>(&mut self, constraints: &'c str, inst: Inst) -> Vec<AsmOperand<'c>> {
        let (module, body, ty) = (self.module, self.body, self.body.ty(inst));
        let mut result_types = match module.types.as_struct(ty) {
            Some(structure) => structure.fields.iter(),
            None => std::slice::from_ref(&ty).iter(),
        };
        let mut arguments = body.call_parts(inst).arguments.iter().enumerate();
        let mut operands = Vec::new();
        for constraint in constraint::operands(constraints) {
            let (argument, ty) = if constraint.has_argument() {
                let (position, &value) = arguments.next().expect("an argument for each input");
                let set = module
                    .attributes
                    .parameter(body.call(inst).attributes, position);
                let pointee = module.attributes.ty(set, AttributeKind::ElementType);
                let term = self.term(value);
                (Some(term), pointee.unwrap_or(term.ty))
            } else {
                (None, *result_types.next().expect("a type for each output"))
            };
            operands.push(AsmOperand {
                constraint,
                argument,
                ty,
            });
        }
        operands
    }
}
