//! Strength reduction of induction variables.
//!
//! Where a loop multiplies its counter by a constant, the product gets a variable of its own that
//! is stepped beside the counter. Factors of 2, 4 and 8 are left alone: an address does those.

use lindworm_analysis::integers::Width;
use lindworm_analysis::recurrence::counting_step;
use lindworm_ir::{Inst, Opcode, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Selector;
use super::survey::EdgeMove;
use crate::emitter::Variable;
use crate::{Target, Term};

/// Each product takes a register for the whole loop.
const MOST_PER_COUNTER: usize = 2;

#[derive(Clone, Copy)]
struct Multiple {
    factor: i64,
    variable: Variable,
    /// Its value in the present round, once the counter's block has been reached.
    value: Option<Term>,
    /// Its value in the next round, once the end of the latch has been reached.
    next: Option<Term>,
}

#[derive(Default)]
pub(super) struct Inductions {
    multiples: FxHashMap<Inst, SmallVec<[Multiple; MOST_PER_COUNTER]>>,
}

impl<T: Target> Selector<'_, '_, T> {
    /// What a value adds to a phi, if it is that phi plus a literal.
    fn step_of(&self, phi: Inst, value: Value) -> Option<i64> {
        let (step, _) = counting_step(self.module, self.body, phi, value)?;
        let step = Width(self.body.ty(phi).int_bits()?).signed(step);
        i32::try_from(step).ok().map(i64::from)
    }

    /// The value that an instruction multiplies, and by what.
    fn product(&self, inst: Inst) -> Option<(Value, i64)> {
        match (self.body.opcode(inst), self.body.operands(inst)) {
            (Opcode::Mul, &[value, factor]) => Some((value, factor.as_small()?.1.into())),
            (Opcode::GetElementPtr, &[_, index, ..]) => {
                let layout = self.module.types.layout(self.body.source_type(inst)).ok()?;
                Some((index, layout.size as i64))
            }
            _ => None,
        }
    }

    pub(super) fn find_inductions(&mut self) {
        let body = self.body;
        self.tables.inductions = Inductions::default();
        for inst in body.insts() {
            let Some((value, factor)) = self.product(inst).filter(|&(_, factor)| {
                !(0..=8).contains(&factor) || factor > 1 && factor.count_ones() > 1
            }) else {
                continue;
            };
            let is_counter = |&phi: &Inst| {
                body.opcode(phi) == Opcode::Phi
                    && body.ty(phi) == Type::I64
                    && body.operands(phi).len() == 4
            };
            let Some(phi) = value.as_inst().filter(is_counter) else {
                continue;
            };
            // Only a product in the counter's block or its step's is sure to be in the loop.
            let Some((_, latch)) = body
                .incoming(phi)
                .find(|&(value, _)| self.step_of(phi, value).is_some())
            else {
                continue;
            };
            let known = self
                .tables
                .inductions
                .multiples
                .get(&phi)
                .map_or(&[][..], |known| known);
            let is_new =
                known.len() < MOST_PER_COUNTER && known.iter().all(|other| other.factor != factor);
            if is_new && [body.block_of(phi), latch].contains(&body.block_of(inst)) {
                let variable = self.emitter.new_variable(Type::I64);
                self.tables
                    .inductions
                    .multiples
                    .entry(phi)
                    .or_default()
                    .push(Multiple {
                        factor,
                        variable,
                        value: None,
                        next: None,
                    });
            }
        }
    }

    fn multiples(&self, phi: Inst) -> SmallVec<[Multiple; MOST_PER_COUNTER]> {
        let known = self
            .tables
            .inductions
            .multiples
            .get(&phi)
            .filter(|_| self.emitter.optimizes);
        known.cloned().unwrap_or_default()
    }

    /// Reads the products of a phi, right after the phi itself.
    pub(super) fn read_multiples(&mut self, phi: Inst, counter: Term) {
        let mut multiples = self.multiples(phi);
        if multiples.is_empty() {
            return;
        }
        for multiple in &mut multiples {
            multiple.value = Some(self.emitter.read_variable(multiple.variable, Type::I64));
        }
        let register = self.emitter.register(counter);
        for multiple in &multiples {
            self.emitter.note_multiple(
                register,
                multiple.factor,
                multiple.value.expect("just read"),
            );
        }
        self.tables.inductions.multiples.insert(phi, multiples);
    }

    /// Steps the products before a latch's branch, so that its edge is left with nothing to do.
    pub(super) fn step_multiples_early(&mut self, edge: &EdgeMove) {
        let mut multiples = self.multiples(edge.phi);
        let Some(step) = self
            .step_of(edge.phi, edge.value)
            .filter(|_| !multiples.is_empty())
        else {
            return;
        };
        for multiple in &mut multiples {
            let next = multiple.value.map(|old| {
                self.emitter
                    .binary_with(Opcode::Add, old, step.wrapping_mul(multiple.factor))
            });
            multiple.next = next.map(|next| self.emitter.computed(next));
        }
        self.tables.inductions.multiples.insert(edge.phi, multiples);
    }

    /// Adds the values that the products of a phi take on an edge.
    pub(super) fn step_multiples(
        &mut self,
        edge: &EdgeMove,
        counter: Term,
        values: &mut SmallVec<[(Variable, Term); 8]>,
    ) {
        for multiple in self.multiples(edge.phi) {
            let stepped = multiple
                .next
                .filter(|_| self.step_of(edge.phi, edge.value).is_some());
            let next = stepped.unwrap_or_else(|| {
                self.emitter
                    .binary_with(Opcode::Mul, counter, multiple.factor)
            });
            values.push((multiple.variable, self.emitter.computed(next)));
        }
    }
}
