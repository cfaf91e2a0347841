//! Labels and jumps, and the loops and branches inside expansions.

use lindworm_ir::{IntPredicate, Opcode};

use crate::{CodeLabel, Emitter, Step, Target, Term};

impl<T: Target> Emitter<'_, T> {
    pub(crate) fn label(&mut self, label: CodeLabel) {
        self.step(Step::Label(label), &[], &[]);
    }

    #[inline]
    pub(crate) fn jump(&mut self, to: CodeLabel) {
        T::jump(self, to);
    }

    pub(crate) fn branch_if(&mut self, condition: Term, to: CodeLabel) {
        T::branch(self, self.condition(condition), to);
    }

    /// Says how many times in 256 the branch that has just been emitted is taken.
    pub(crate) fn set_odds(&mut self, odds: u8) {
        self.run.set_odds(odds);
    }

    /// The value of `then`, which runs only if `condition` holds, or else `otherwise`.
    pub fn when(
        &mut self,
        condition: Term,
        otherwise: Term,
        then: impl FnOnce(&mut Self) -> Term,
    ) -> Term {
        if let Some(known) = self.immediate(condition) {
            return if known & 1 != 0 {
                then(self)
            } else {
                otherwise
            };
        }
        let (result, end) = (self.new_variable(otherwise.ty), self.code.new_label());
        self.set_variable(result, otherwise);
        T::branch(self, self.condition(condition).inverse(), end);
        let value = then(self);
        self.set_variable(result, value);
        self.label(end);
        self.read_variable(result, otherwise.ty)
    }

    /// Runs `step` once or more. It gives the next state, and whether to go on with that.
    pub(crate) fn do_while<const N: usize>(
        &mut self,
        first: [Term; N],
        step: impl FnOnce(&mut Self, [Term; N]) -> ([Term; N], Term),
    ) -> [Term; N] {
        let variables = first.map(|term| self.new_variable(term.ty));
        let set = |emitter: &mut Self, state: [Term; N]| {
            for (variable, term) in variables.into_iter().zip(state) {
                emitter.set_variable(variable, term);
            }
        };
        set(self, first);
        let top = self.code.new_label();
        self.label(top);
        let state = std::array::from_fn(|at| self.read_variable(variables[at], first[at].ty));
        let (next, again) = step(self, state);
        set(self, next);
        self.branch_if(again, top);
        next
    }

    /// Counts a loop's counter down: its next value, and whether that is not yet zero.
    pub(crate) fn count_down(&mut self, counter: Term) -> (Term, Term) {
        let left = self.binary_with(Opcode::Sub, counter, 1);
        (left, self.compare_with(IntPredicate::Ne, left, 0))
    }
}
