//! Landing pads, their clauses, and `resume`.

use lindworm_code::{Clause, LandingPad};
use lindworm_ir::{Constant, ConstantKind, Error, Inst, Result, Type};

use super::Selector;
use crate::emitter::Place;
use crate::{Class, CodeLabel, Step, Target, Term};

impl<T: Target> Selector<'_, '_, T> {
    /// Makes the label that has just been placed a landing pad, and gives the pad's value.
    pub(super) fn land(&mut self, inst: Inst, label: CodeLabel) -> Result<Term> {
        let (body, ty) = (self.body, self.body.ty(inst));
        let parts = [(); 2].map(|()| self.emitter.temporary(Class::Int));
        let defs = [0, 1].map(|at| parts[at].def().at(T::EXCEPTION_REGISTERS[at]));
        self.emitter.step(Step::Define, &defs, &[]);
        self.restore_stack_pointer();

        let clauses = body.operands(inst).iter();
        let clauses = clauses.map(|clause| self.clause(clause.as_constant().expect("a constant")));
        let pad = LandingPad {
            offset: 0,
            cleanup: body.mark(inst),
            clauses: clauses.collect::<Result<_>>()?,
        };
        self.emitter.code.add_landing_pad(label, pad);

        let classes = self.emitter.classes(ty);
        match classes[..] {
            [] | [Class::Int] | [Class::Int, Class::Int] => {
                Ok(self.emitter.join_parts(ty, &parts[..classes.len()]))
            }
            _ => Err(Error::unsupported("a `landingpad` of this type")),
        }
    }

    fn clause(&mut self, clause: Constant) -> Result<Clause> {
        let ty = self.module.constant_type(clause);
        if !ty.is_array() {
            return self.type_selector(clause).map(Clause::Catch);
        }
        let types = self.emitter.split(Term::at(ty, Place::Constant(clause)));
        // What is not a plain constant is no global, and is refused as the whole clause would be.
        let selector = |term: Term| self.type_selector(term.as_constant().unwrap_or(clause));
        types
            .into_iter()
            .map(selector)
            .collect::<Result<_>>()
            .map(Clause::Filter)
    }

    /// The number by which the personality routine says that it caught a type.
    pub(super) fn type_selector(&mut self, type_info: Constant) -> Result<u32> {
        let global = match self.module.constant(type_info) {
            ConstantKind::Global(global) => Some(global),
            ConstantKind::Zero => None,
            _ => return Err(Error::unsupported("an exception type that is not a global")),
        };
        let types = &mut self.emitter.code.function.exceptions.types;
        let known = types.iter().position(|&known| known == global);
        let position = known.unwrap_or_else(|| {
            types.push(global);
            types.len() - 1
        });
        Ok(1 + position as u32)
    }

    pub(super) fn resume(&mut self, exception: Term) -> Result<()> {
        let parts = self.emitter.parts(exception);
        let Some(&pointer) = parts
            .first()
            .filter(|&&part| self.emitter.class(part) == Class::Int)
        else {
            return Err(Error::unsupported("`resume` of this type"));
        };
        self.check_stack_guard();
        self.emitter.call_runtime(
            "_Unwind_Resume",
            &[Term::new(Type::PTR, pointer)],
            Type::VOID,
        );
        T::trap(self.emitter);
        Ok(())
    }
}
