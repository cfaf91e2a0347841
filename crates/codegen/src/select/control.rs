//! Terminators.

use lindworm_ir::{Block, Error, Inst, IntPredicate, Opcode, Result};
use smallvec::SmallVec;

use super::Selector;
use super::survey::EdgeMove;
use crate::{Target, Term};

impl<T: Target> Selector<'_, '_, T> {
    pub(super) fn terminator(&mut self, inst: Inst) -> Result<()> {
        let (body, opcode) = (self.body, self.body.opcode(inst));
        let mut moves = SmallVec::<[EdgeMove; 4]>::new();
        self.take_moves(&mut moves);
        if self.emitter.optimizes {
            moves
                .iter()
                .for_each(|edge| self.step_multiples_early(edge));
        }
        // A phi that takes a call's own result has to wait for it.
        let mut waiting = SmallVec::<[EdgeMove; 2]>::new();
        if self.emitter.optimizes && opcode != Opcode::Br {
            let skipped = match opcode {
                Opcode::IndirectBr => 0,
                Opcode::Invoke => 1,
                _ => usize::MAX,
            };
            self.open_edges(&moves, body.destinations(inst).skip(skipped));
            if opcode == Opcode::CondBr && !moves.is_empty() {
                self.compute_early(inst, &moves);
            }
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
                self.save_stack_pointer(inst);
                let (result, exit) = match self.called_assembly(inst) {
                    Some(asm) => self.inline_asm(asm, inst)?,
                    None => (self.call(inst, unwind.map(|pad| self.edge(pad)))?, None),
                };
                self.define(inst, result);
                self.set_phis(&waiting);
                if let Some(exit) = exit {
                    for (number, label) in (1..).zip(body.destinations(inst).skip(1)) {
                        let is_taken = self.emitter.compare_with(IntPredicate::Eq, exit, number);
                        self.emitter.branch_if(is_taken, self.edge(label));
                    }
                }
                self.go_to(normal);
            }
            Opcode::Switch => self.switch(inst),
            Opcode::IndirectBr => {
                let [address] = self.operands(inst);
                let address = self.emitter.register(address);
                let labels: Vec<_> = body.destinations(inst).map(|to| self.edge(to)).collect();
                T::jump_to_address(self.emitter, address, &labels);
            }
            Opcode::Resume => {
                let [exception] = self.operands(inst);
                self.resume(exception)?;
            }
            Opcode::Unreachable => T::trap(self.emitter),
            // The personality routine does the choosing.
            Opcode::CatchSwitch if self.funclets.is_some() => {}
            Opcode::CatchRet | Opcode::CleanupRet if self.funclets.is_some() => {
                let next = body.destinations(inst).next().map(Into::into);
                T::leave_funclet(self.emitter, next, opcode == Opcode::CatchRet);
            }
            _ => return Err(Error::unsupported(format!("`{}`", opcode.keyword()))),
        }
        if self.emitter.optimizes {
            self.close_edges(opcode)?;
        }
        Ok(())
    }

    /// Ends the block with a jump, unless its destination comes next.
    pub(super) fn go_to(&mut self, block: Block) {
        if self.following != Some(block) {
            self.emitter.jump(self.edge(block));
        }
    }
}
