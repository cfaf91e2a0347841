//! The terms of a function's values.

use lindworm_ir::{Inst, Opcode, Value};

use super::Selector;
use crate::emitter::Place;
use crate::{Target, Term};
use lindworm_ir::tally::Usage;

impl<T: Target> Selector<'_, '_, T> {
    /// The term for an operand.
    #[inline(always)]
    pub(crate) fn term(&mut self, value: Value) -> Term {
        let Some(inst) = value.as_inst() else {
            return value
                .as_constant()
                .map_or(Term::VOID, |c| self.emitter.constant(c));
        };
        let term = self.tables.terms[inst.index()];
        match term.place() {
            Place::Missing | Place::Awaited(_) => self.awaited_term(inst),
            _ => term,
        }
    }

    /// The terms for the first operands of an instruction.
    #[inline(always)]
    pub(super) fn operands<const N: usize>(&mut self, inst: Inst) -> [Term; N] {
        let mut terms = [Term::VOID; N];
        for (term, value) in terms.iter_mut().zip(self.body.first_operands::<N>(inst)) {
            *term = self.term(value);
        }
        terms
    }

    /// Reads a value whose definition lies further on in the layout.
    #[cold]
    fn awaited_term(&mut self, inst: Inst) -> Term {
        self.has_awaited = true;
        let ty = self.body.ty(inst);
        let variable = match self.tables.terms[inst.index()].place() {
            Place::Awaited(variable) => variable,

            _ => self.emitter.new_variable(ty),
        };
        self.tables.terms[inst.index()] = Term::at(ty, Place::Awaited(variable));
        self.emitter.read_variable(variable, ty)
    }

    /// Gives an instruction its result. What would be costly to redo at each use is computed now.
    #[inline(always)]
    pub(super) fn define(&mut self, inst: Inst, mut term: Term) {
        let usage = self.tables.survey.usage(inst);
        if self.emitter.optimizes {
            term = self.optimized(inst, term, usage);
        } else if usage.escapes || usage.count > 1 && term.is_costly() {
            term = self.settled(term, usage.escapes);
        }
        let old = std::mem::replace(&mut self.tables.terms[inst.index()], term);
        if let Place::Awaited(variable) = old.place() {
            self.emitter.set_variable(variable, term);
        }
    }

    /// An address stays symbolic while only addresses use it, so that each access can fold it.
    fn optimized(&mut self, inst: Inst, term: Term, usage: Usage) -> Term {
        let is_alone = usage.count == 1 && !usage.escapes;
        let is_address = !usage.as_number && !usage.by_phi;
        let waits = match term.place() {
            // A pointer's step waits for the end of its block, where the old pointer is no longer needed.
            Place::Offset(..) => {
                is_address || !usage.as_number && !usage.escapes && self.ends_with_jump()
            }
            Place::Address(index) if self.emitter.listed_address(index).index.is_some() => {
                let most = match usage.escapes {
                    // Its sum would be computed where the second index is, which may be in a loop.
                    true if self.tables.survey.is_indexed[inst.index()] => 0,
                    true => T::MOST_DISTANT_USES,
                    false => T::MOST_INDEXED_USES,
                };
                is_address && usage.count.min(u8::MAX.into()) <= most.into()
            }
            Place::Scaled(..) => is_alone && !usage.by_phi || is_address && !usage.escapes,
            Place::Condition(_) => is_alone,
            Place::Lanes(_) => is_alone && !usage.by_phi,
            _ => true,
        };
        if waits {
            term
        } else {
            self.emitter.computed(term)
        }
    }

    fn ends_with_jump(&self) -> bool {
        let last = Inst::from_index(self.body.block_range(self.block).end - 1);
        self.body.opcode(last) == Opcode::Br
    }

    fn settled(&mut self, term: Term, escapes: bool) -> Term {
        let term = match term.place() {
            Place::Address(index) if self.emitter.listed_address(index).index.is_none() => term,
            Place::Address(_) | Place::Condition(_) => self.emitter.computed(term),
            _ => term,
        };
        if escapes {
            self.emitter.keep_parts(term);
        }
        term
    }
}
