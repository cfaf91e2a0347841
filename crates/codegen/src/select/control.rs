//! Terminators, and the loops and branches inside expansions.

use lindworm_ir::{Block, Error, Inst, IntPredicate, Opcode, Result};
use smallvec::SmallVec;

use super::survey::EdgeMove;
use crate::{CodeLabel, Selector, Target, Term};

impl<T: Target> Selector<'_, T> {
    pub(super) fn terminator(&mut self, inst: Inst) -> Result<()> {
        let (body, opcode) = (self.body, self.body.opcode(inst));
        let mut moves = SmallVec::<[EdgeMove; 4]>::new();
        self.take_moves(&mut moves);
        if self.optimizes {
            moves
                .iter()
                .for_each(|edge| self.step_multiples_early(edge));
        }
        // A phi that takes a call's own result has to wait for it.
        let mut waiting = SmallVec::<[EdgeMove; 2]>::new();
        if self.optimizes && opcode != Opcode::Br {
            let skipped = match opcode {
                Opcode::IndirectBr => 0,
                Opcode::Invoke => 1,
                _ => usize::MAX,
            };
            self.open_edges(&moves, body.destinations(inst).skip(skipped));
        } else if !moves.is_empty() {
            waiting.extend(
                moves
                    .iter()
                    .copied()
                    .filter(|edge| edge.value == inst.into()),
            );
            moves.retain(|edge| edge.value != inst.into());
            self.set_phis(&moves);
        }
        match opcode {
            Opcode::Br => self.go_to(body.block_operand(inst, 0)),
            Opcode::CondBr => self.fork(inst),
            Opcode::Ret => {
                let result = body.operands(inst).first();
                let result = result.map_or(Term::VOID, |&value| self.term(value));
                self.leave(result);
            }
            Opcode::Invoke | Opcode::CallBr => {
                let mut destinations = body.destinations(inst);
                let normal = destinations.next().expect("a normal destination");
                let unwind = destinations.next().filter(|_| opcode == Opcode::Invoke);
                let result = self.call(inst, unwind.map(|pad| self.edge(pad)))?;
                self.define(inst, result);
                self.set_phis(&waiting);
                if let Some(exit) = self.asm_exit.take() {
                    for (number, label) in (1..).zip(body.destinations(inst).skip(1)) {
                        let is_taken = self.compare_with(IntPredicate::Eq, exit, number);
                        self.branch_if(is_taken, self.edge(label));
                    }
                }
                self.go_to(normal);
            }
            Opcode::Switch => self.switch(inst),
            Opcode::IndirectBr => {
                let [address] = self.operands(inst);
                let address = self.register(address);
                let labels: Vec<_> = body.destinations(inst).map(|to| self.edge(to)).collect();
                T::jump_to_address(self, address, &labels);
            }
            Opcode::Resume => {
                let [exception] = self.operands(inst);
                self.resume(exception)?;
            }
            Opcode::Unreachable => T::trap(self),
            _ => return Err(Error::unsupported(format!("`{}`", opcode.keyword()))),
        }
        if self.optimizes {
            self.close_edges(opcode);
        }
        Ok(())
    }

    /// Ends the block with a jump, unless its destination comes next.
    pub(super) fn go_to(&mut self, block: Block) {
        if self.following != Some(block) {
            T::jump(self, self.edge(block));
        }
    }

    pub(super) fn branch_if(&mut self, condition: Term, to: CodeLabel) {
        T::branch(self, self.condition(condition), to);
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
        let set = |selector: &mut Self, state: [Term; N]| {
            for (variable, term) in variables.into_iter().zip(state) {
                selector.set_variable(variable, term);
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
