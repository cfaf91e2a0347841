//! The intrinsics that search, regroup or compact a vector's lanes.

use lindworm_ir::{IntPredicate, Intrinsic, Opcode, Type};

use crate::emitter::Terms;
use crate::{Emitter, Target, Term};

impl<T: Target> Emitter<'_, T> {
    /// One of those intrinsics, with the result type `ty`.
    pub(super) fn among_lanes(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        use Intrinsic::*;
        Some(match (intrinsic, arguments) {
            (CttzElts, &[vector, _]) => self.first_set_lane(vector, ty),
            (GetVectorLength, &[count, most, _]) => {
                let wide = Type::int(self.bits(count.ty).max(32));
                let [count, most] = [count, most].map(|it| self.resize(it, wide, false));
                let least = self.prefer(IntPredicate::Ult, count, most);
                self.resize(least, ty, false)
            }
            (VectorExtractLastActive, &[vector, mask, otherwise]) => {
                let lanes = self.lanes(vector).into_iter().zip(self.lanes(mask));
                lanes.fold(otherwise, |last, (lane, is_active)| {
                    self.choose(is_active, lane, last)
                })
            }
            (VectorMatch, &[vector, wanted, mask]) if ty.is_vector() => {
                let (mut found, count) = (self.zero(ty), self.packing(ty).count);
                for lane in self.lanes(wanted) {
                    let repeated = self.join_lanes(vector.ty, &vec![lane; count as usize]);
                    let is_equal = self.compare(IntPredicate::Eq, vector, repeated);
                    found = self.binary(Opcode::Or, found, is_equal);
                }
                self.binary(Opcode::And, found, mask)
            }
            (VectorCompress, &[vector, mask, others]) => self.compress(vector, mask, others),
            (VectorSpliceLeft | VectorSpliceRight, &[first, second, amount]) => {
                let (count, amount) = (self.packing(ty).count, self.immediate(amount)? as u32);
                let start = if intrinsic == VectorSpliceLeft {
                    amount
                } else {
                    count.checked_sub(amount)?
                };
                self.picked([first, second], start..start + count, ty)
            }
            (VectorPartialReduceAdd | VectorPartialReduceFAdd, &[sums, addends])
                if ty.is_vector() && addends.ty.is_vector() =>
            {
                let opcode = if intrinsic == VectorPartialReduceAdd {
                    Opcode::Add
                } else {
                    Opcode::FAdd
                };
                let count = self.packing(ty).count;
                let starts = (0..self.packing(addends.ty).count).step_by(count as usize);
                starts.fold(sums, |sums, start| {
                    let piece = self.picked([addends; 2], start..start + count, ty);
                    self.binary(opcode, sums, piece)
                })
            }
            (VectorInterleave2, &[even, odd]) => {
                let count = self.packing(even.ty).count;
                self.picked(
                    [even, odd],
                    (0..count).flat_map(|lane| [lane, count + lane]),
                    ty,
                )
            }
            _ if (VectorInterleave3..=VectorInterleave8).contains(&intrinsic) => {
                let sources: Vec<Terms> = arguments.iter().map(|&it| self.lanes(it)).collect();
                let row = |lane: usize| sources.iter().map(move |source| source[lane]);
                self.join_lanes(ty, &Terms::from_iter((0..sources[0].len()).flat_map(row)))
            }
            (_, &[vector]) if (VectorDeinterleave2..=VectorDeinterleave8).contains(&intrinsic) => {
                let fields = self.module.types.as_struct(ty)?.fields;
                let count = self.packing(vector.ty).count;
                let column = |(start, &field)| {
                    self.picked([vector; 2], (start..count).step_by(fields.len()), field)
                };
                let columns: Terms = (0..).zip(fields.iter()).map(column).collect();
                self.join(ty, &columns)
            }
            (VectorHistogramAdd, _) => self.histogram(None, arguments)?,
            (VectorHistogramUAddSat, _) => self.histogram(Some(UAddSat), arguments)?,
            (VectorHistogramUMax, _) => self.histogram(Some(UMax), arguments)?,
            (VectorHistogramUMin, _) => self.histogram(Some(UMin), arguments)?,
            (LoopDependenceRawMask | LoopDependenceWarMask, &[first, second, size])
                if ty.is_vector() =>
            {
                let [first, second] = [first, second].map(|it| it.retyped(Type::I64));
                let mut distance = self.binary(Opcode::Sub, second, first);
                if intrinsic == LoopDependenceRawMask {
                    distance = self.absolute(distance);
                }
                let (size, are_all_safe) = (
                    self.immediate(size)?,
                    self.compare_with(IntPredicate::Sle, distance, 0),
                );
                let unbounded = self.choose(are_all_safe, self.int(Type::I64, i64::MAX), distance);
                let lanes = 0..i64::from(self.packing(ty).count);
                let is_safe = |lane: i64| {
                    self.compare_with(IntPredicate::Sgt, unbounded, size.wrapping_mul(lane))
                };
                let lanes: Terms = lanes.map(is_safe).collect();
                self.join_lanes(ty, &lanes)
            }
            _ => return None,
        })
    }

    /// A `shufflevector` by numbers.
    fn picked(&mut self, sources: [Term; 2], indices: impl Iterator<Item = u32>, ty: Type) -> Term {
        let module = self.module;
        let indices = Vec::from_iter(indices.map(|index| module.int(Type::I32, index.into())));
        let mask = module.aggregate(
            module.types.vector(Type::I32, indices.len() as u32),
            &indices,
        );
        let mask = self.constant(mask);
        self.shuffle(sources, mask, ty)
    }

    fn first_set_lane(&mut self, mut vector: Term, ty: Type) -> Term {
        if self.lane_bits(vector.ty) > 1 {
            vector = self.compare(IntPredicate::Ne, vector, self.zero(vector.ty));
        }
        let bits = self.as_integer(vector);
        let position = self.trailing_zeros(bits, true);
        self.resize(position, ty, false)
    }

    /// Each lane is stored at the next free place, which moves on only if the lane is wanted.
    fn compress(&mut self, vector: Term, mask: Term, others: Term) -> Term {
        let (lanes, mask, others) = (self.lanes(vector), self.lanes(mask), self.lanes(others));
        let (lane_type, stride) = (lanes[0].ty, self.size(lanes[0].ty));
        let room = self.scratch(stride * lanes.len() as u64);
        let mut kept = self.zero(Type::I64);
        for (lane, is_wanted) in lanes.into_iter().zip(mask) {
            let place = self.indexed(room, kept, stride);
            self.store(lane, place);
            let step = self.resize(is_wanted, Type::I64, false);
            kept = self.binary(Opcode::Add, kept, step);
        }
        let filled = |(index, other): (u64, Term)| {
            let stored = self.load(lane_type, room.plus(index * stride));
            let is_kept = self.compare_with(IntPredicate::Ugt, kept, index as i64);
            self.choose(is_kept, stored, other)
        };
        let lanes: Terms = (0..).zip(others).map(filled).collect();
        self.join_lanes(vector.ty, &lanes)
    }

    /// Updates each active lane's bucket in turn: by an intrinsic, or else by adding.
    fn histogram(&mut self, update: Option<Intrinsic>, arguments: &[Term]) -> Option<Term> {
        let &[pointers, amount, mask] = arguments else {
            return None;
        };
        if amount.ty.is_vector() {
            return None;
        }
        for (pointer, is_active) in self.lanes(pointers).into_iter().zip(self.lanes(mask)) {
            self.when(is_active, Term::VOID, |emitter| {
                let address = emitter.address(pointer);
                let old = emitter.load(amount.ty, address);
                let new = match update {
                    Some(update) => emitter
                        .arithmetic(update, &[old, amount], amount.ty)
                        .expect("it is on integers"),
                    None => emitter.binary(Opcode::Add, old, amount),
                };
                emitter.store(new, address);
                Term::VOID
            });
        }
        Some(Term::VOID)
    }
}
