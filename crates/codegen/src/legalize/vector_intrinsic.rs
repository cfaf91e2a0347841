//! The intrinsics that work across a vector's lanes: reductions, masked memory and rearrangements.

use lindworm_ir::{IntPredicate, Intrinsic, Opcode, Type};

use crate::emitter::Terms;
use crate::{Emitter, Target, Term, VectorOperation};

/// How a reduction combines two lanes.
enum Combiner {
    Instruction(Opcode),
    Intrinsic(Intrinsic),
}

fn combiner(reduction: Intrinsic) -> Option<Combiner> {
    use Intrinsic::*;
    Some(match reduction {
        VectorReduceAdd => Combiner::Instruction(Opcode::Add),
        VectorReduceMul => Combiner::Instruction(Opcode::Mul),
        VectorReduceAnd => Combiner::Instruction(Opcode::And),
        VectorReduceOr => Combiner::Instruction(Opcode::Or),
        VectorReduceXor => Combiner::Instruction(Opcode::Xor),
        VectorReduceFAdd => Combiner::Instruction(Opcode::FAdd),
        VectorReduceFMul => Combiner::Instruction(Opcode::FMul),
        VectorReduceSMax => Combiner::Intrinsic(SMax),
        VectorReduceSMin => Combiner::Intrinsic(SMin),
        VectorReduceUMax => Combiner::Intrinsic(UMax),
        VectorReduceUMin => Combiner::Intrinsic(UMin),
        VectorReduceFMax => Combiner::Intrinsic(MaxNum),
        VectorReduceFMin => Combiner::Intrinsic(MinNum),
        VectorReduceFMaximum => Combiner::Intrinsic(Maximum),
        VectorReduceFMinimum => Combiner::Intrinsic(Minimum),
        _ => return None,
    })
}

impl<T: Target> Emitter<'_, T> {
    /// An intrinsic that is not the same operation on each lane, if it is one that we have.
    pub(super) fn across_lanes(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        use Intrinsic::*;
        if combiner(intrinsic).is_some() {
            let is_ordered = matches!(intrinsic, VectorReduceFAdd | VectorReduceFMul);
            return self.reduce(intrinsic, arguments, ty, !is_ordered);
        }
        let packed = match (intrinsic, arguments) {
            (MaskedLoad, &[pointer, mask, others]) => {
                self.packed_masked_load(pointer, mask, others)
            }
            (MaskedStore, &[values, pointer, mask]) => {
                self.packed_masked_store(values, pointer, mask)
            }
            (MaskedGather, &[pointers, mask, others]) => self.packed_gather(pointers, mask, others),
            (VectorReverse, &[source]) if self.optimizes => {
                let indices: Vec<_> = (0..self.packing(ty).count).rev().map(Some).collect();
                self.packed_shuffle([source; 2], &indices, ty)
            }
            _ => None,
        };
        if packed.is_some() {
            return packed;
        }
        let lanes = match (intrinsic, arguments) {
            (MaskedLoad | MaskedGather | MaskedExpandLoad, &[pointers, mask, others]) => {
                let others = self.lanes(others);
                let places = self.lane_pointers(
                    intrinsic == MaskedExpandLoad,
                    pointers,
                    mask,
                    others[0].ty,
                )?;
                let load = |((pointer, enabled), other): ((Term, Term), Term)| {
                    self.when(enabled, other, |emitter| {
                        let address = emitter.address(pointer);
                        emitter.load(other.ty, address)
                    })
                };
                places.into_iter().zip(others).map(load).collect()
            }
            (MaskedStore | MaskedScatter | MaskedCompressStore, &[values, pointers, mask]) => {
                let values = self.lanes(values);
                let places = self.lane_pointers(
                    intrinsic == MaskedCompressStore,
                    pointers,
                    mask,
                    values[0].ty,
                )?;
                for ((pointer, enabled), value) in places.into_iter().zip(values) {
                    self.when(enabled, Term::VOID, |emitter| {
                        let address = emitter.address(pointer);
                        emitter.store(value, address);
                        Term::VOID
                    });
                }
                return Some(Term::VOID);
            }
            _ => self.rearranged(intrinsic, arguments, ty)?,
        };
        Some(self.join_lanes(ty, &lanes))
    }

    /// Combines the lanes, after the start value if there is one.
    pub(super) fn reduce(
        &mut self,
        reduction: Intrinsic,
        arguments: &[Term],
        ty: Type,
        in_any_order: bool,
    ) -> Option<Term> {
        let combiner = &combiner(reduction)?;
        let (&(mut vector), start) = arguments.split_last()?;
        if let Combiner::Instruction(opcode) = *combiner
            && let Some(result) = self.reduce_bits(opcode, vector)
        {
            return Some(result);
        }
        // The upper lanes fold onto the lower.
        while in_any_order && let Some([lower, upper]) = self.split_lanes(vector) {
            if self.bits(vector.ty) == 128
                && ty.is_int()
                && let Some(reduced) =
                    self.on_parts(VectorOperation::Reduce(reduction), ty, &[vector], vector.ty)
            {
                return Some(self.extract_lane(reduced, self.int(Type::I32, 0)));
            }
            vector = match *combiner {
                Combiner::Instruction(opcode) => self.binary(opcode, lower, upper),
                Combiner::Intrinsic(intrinsic) => {
                    self.on_each_lane(intrinsic, &[lower, upper], lower.ty)?
                }
            };
        }
        let mut lanes = start.iter().copied().chain(self.lanes(vector));
        let first = lanes.next()?;
        lanes.try_fold(first, |result, lane| match *combiner {
            Combiner::Instruction(opcode) => Some(self.binary(opcode, result, lane)),
            Combiner::Intrinsic(intrinsic) => self.arithmetic(intrinsic, &[result, lane], ty),
        })
    }

    /// Each lane's pointer and mask bit. If `dense`, only the enabled lanes take room in memory.
    fn lane_pointers(
        &mut self,
        dense: bool,
        pointers: Term,
        mask: Term,
        lane: Type,
    ) -> Option<Vec<(Term, Term)>> {
        let mask = self.lanes(mask);
        if pointers.ty.is_vector() {
            return Some(self.lanes(pointers).into_iter().zip(mask).collect());
        }
        let (bits, mut pointer) = (self.bits(lane), pointers);
        let stride = if dense {
            self.size(lane)
        } else {
            (bits / 8).into()
        };
        let place = |enabled| {
            let (own, start) = (pointer, self.address(pointer));
            let next = self.displaced(start, stride as i64);
            let next = self.pointer(next);
            pointer = if dense {
                self.choose(enabled, next, own)
            } else {
                next
            };
            (own, enabled)
        };
        bits.is_multiple_of(8)
            .then(|| mask.into_iter().map(place).collect())
    }

    fn rearranged(&mut self, intrinsic: Intrinsic, arguments: &[Term], ty: Type) -> Option<Terms> {
        use Intrinsic::*;
        let vector = self.module.types.as_vector(ty)?;
        let (count, indices) = (vector.lanes as usize, 0..i64::from(vector.lanes));
        Some(match (intrinsic, arguments) {
            (StepVector, []) => indices
                .map(|index| self.int(vector.element, index))
                .collect(),
            (VectorReverse, &[source]) => self.lanes(source).into_iter().rev().collect(),
            (VectorExtract, &[source, start]) => {
                let start = usize::try_from(self.immediate(start)?).ok()?;
                Terms::from_slice(self.lanes(source).get(start..)?.get(..count)?)
            }
            (VectorInsert, &[whole, inserted, start]) => {
                let start = usize::try_from(self.immediate(start)?).ok()?;
                let (mut lanes, new) = (self.lanes(whole), self.lanes(inserted));
                lanes
                    .get_mut(start..)?
                    .get_mut(..new.len())?
                    .copy_from_slice(&new);
                lanes
            }
            (GetActiveLaneMask, &[base, end]) => {
                let left = self.saturating(Opcode::Sub, false, end, base);
                let left = self.resize(left, Type::int(self.bits(left.ty).max(64)), false);
                indices
                    .map(|index| self.compare_with(IntPredicate::Ugt, left, index))
                    .collect()
            }
            _ => return None,
        })
    }
}
