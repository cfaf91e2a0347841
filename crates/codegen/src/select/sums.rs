//! Vectors that are only ever added up. Their lanes may be grouped in any way, so an instruction
//! that sums neighbours can do the work of several.

use lindworm_ir::{Inst, Intrinsic, Opcode, Sort, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::Selector;
use crate::{Target, Term, VectorOperation};

/// The most values that are followed from one reduction.
const MOST_FOLLOWED: usize = 64;

impl<T: Target> Selector<'_, '_, T> {
    pub(super) fn find_sums(&mut self) {
        self.tables.summed.clear();
        for inst in self.body.insts() {
            if self.intrinsic_of(inst) == Some(Intrinsic::VectorReduceAdd) {
                let addends = self.addends(self.body.call_parts(inst).arguments[0]);
                self.tables.summed.extend(addends.into_iter().flatten());
            }
        }
    }

    /// What goes into a reduction's operand through `add`s and phis and nowhere else, if nothing but
    /// the reduction reads those.
    fn addends(&self, operand: Value) -> Option<Vec<Inst>> {
        let body = self.body;
        let passes_on = |inst| matches!(body.opcode(inst), Opcode::Add | Opcode::Phi);
        // Each with the number of its uses that have been met.
        let mut met: Vec<(Inst, usize)> = Vec::new();
        let mut pending: SmallVec<[Value; 8]> = smallvec![operand];
        while let Some(value) = pending.pop() {
            let Some(inst) = value.as_inst() else {
                continue;
            };
            if let Some((_, uses)) = met.iter_mut().find(|(other, _)| *other == inst) {
                *uses += 1;
                continue;
            }
            if met.len() == MOST_FOLLOWED || body.operands(inst).len() > MOST_FOLLOWED {
                return None;
            }
            met.push((inst, 1));
            match body.opcode(inst) {
                Opcode::Add => pending.extend_from_slice(body.operands(inst)),
                Opcode::Phi => {
                    // The survey counts one use for each block, however many edges it has.
                    let mut incoming: Vec<_> = body.incoming(inst).collect();
                    incoming.order_by_key(|&(_, from)| from);
                    incoming.dedup();
                    pending.extend(incoming.into_iter().map(|(value, _)| value));
                }
                _ => {}
            }
        }
        let mut addends = Vec::new();
        for (inst, uses) in met {
            let count = self.tables.survey.usage(inst).count;
            match (passes_on(inst), count as usize == uses) {
                (true, false) => return None,
                (false, true) => addends.push(inst),
                _ => {}
            }
        }
        Some(addends)
    }

    /// A vector whose lanes have the same sum as those of an instruction, if that is cheaper.
    pub(super) fn regrouped(&mut self, inst: Inst) -> Option<Term> {
        let ty = self.body.ty(inst);
        let packing = self.emitter.packing(ty);
        if packing.count < 8
            || !packing.count.is_power_of_two()
            || !self.tables.summed.contains(&inst)
        {
            return None;
        }
        if let Some(factors) = self
            .made_by(inst.into(), Opcode::Mul)
            .filter(|_| packing.lane == Type::I32)
        {
            let shorts = self.emitter.integers_like(ty, 16);
            let [lhs, rhs] = [0, 1].map(|side| self.as_short(factors[side], shorts));
            return self
                .emitter
                .partial_sums(VectorOperation::MultiplyPairs, [lhs?, rhs?], ty);
        }
        let operands = match self.extended_from(inst.into(), 8) {
            Some(bytes) => {
                let bytes = self.term(bytes);
                [bytes, self.emitter.zero(bytes.ty)]
            }
            None => self.distance(inst.into())?.map(|bytes| self.term(bytes)),
        };
        self.emitter
            .partial_sums(VectorOperation::SumDistances, operands, ty)
    }

    /// What an extension extends, as signed `i16` lanes, if those can hold it.
    fn as_short(&mut self, value: Value, shorts: Type) -> Option<Term> {
        let (opcode, source) = match self.made_by(value, Opcode::SExt) {
            Some(&[source]) if self.lane_bits(source) <= 16 => (Opcode::SExt, source),
            _ => (Opcode::ZExt, self.extended_from(value, 8)?),
        };
        let source = self.term(source);
        Some(self.emitter.cast(opcode, source, shorts))
    }

    /// The two vectors of bytes whose absolute difference a value is.
    fn distance(&self, value: Value) -> Option<[Value; 2]> {
        let inner = self
            .made_by(value, Opcode::ZExt)
            .map_or(value, |operands| operands[0]);
        let call = inner
            .as_inst()
            .filter(|&call| self.intrinsic_of(call) == Some(Intrinsic::Abs))?;
        let sides = self.made_by(self.body.call_parts(call).arguments[0], Opcode::Sub)?;
        Some([
            self.extended_from(sides[0], 8)?,
            self.extended_from(sides[1], 8)?,
        ])
    }
}
