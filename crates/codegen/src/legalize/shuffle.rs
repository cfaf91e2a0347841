//! Moving lanes into, out of and between vector registers, for a tier that optimizes.
//!
//! All of it works on 16-byte *halves*. A vector that is built lane by lane stays a list of its
//! lanes until it is complete.

use lindworm_ir::{ConstantKind, Type};

use crate::emitter::{Packing, Parts, Place, Terms};
use crate::{Class, Emitter, Target, Term, Virtual};

/// A longer vector is not kept as a list, which each `insertelement` copies.
const MOST_LISTED: u32 = 64;

impl<T: Target> Emitter<'_, T> {
    /// The 16-byte pieces that hold a packed vector's lanes.
    pub(crate) fn halves(&mut self, vector: Term) -> Parts {
        let (packing, parts) = (self.packing(vector.ty), self.parts(vector));
        if packing.class != Class::WideVector {
            return parts;
        }
        let halves = parts
            .into_iter()
            .flat_map(|part| T::split_halves(self, part));
        halves.take(packing.bytes().div_ceil(16) as usize).collect()
    }

    /// The packed vector whose lanes lie in these pieces.
    pub(crate) fn join_halves(&mut self, ty: Type, halves: &[Virtual]) -> Term {
        let packing = self.packing(ty);
        let halves = &halves[..packing.bytes().div_ceil(16) as usize];
        if packing.class != Class::WideVector {
            return self.join_parts(ty, halves);
        }
        let join = |pair: &[_]| T::join_halves(self, [pair[0], pair[pair.len() - 1]]);
        let parts: Parts = halves.chunks(2).map(join).collect();
        self.join_parts(ty, &parts)
    }

    /// The type as which the target moves a packed lane.
    fn carrier(packing: Packing, stride: u32) -> Type {
        match packing.lane {
            Type::FLOAT | Type::DOUBLE => packing.lane,
            _ => Type::int(8 * stride),
        }
    }

    fn carried(&mut self, lane: Term) -> Virtual {
        let is_short = lane.ty.float_bits() == Some(16);
        let lane = if is_short {
            self.as_integer(lane)
        } else {
            lane
        };
        self.register(lane)
    }

    pub(super) fn take_lane(
        &mut self,
        packing: Packing,
        stride: u32,
        halves: &[Virtual],
        index: u32,
    ) -> Term {
        let (carrier, offset) = (Self::carrier(packing, stride), index * stride);
        let lane = Term::new(
            carrier,
            T::extract(
                self,
                halves[offset as usize / 16],
                carrier,
                offset % 16 / stride,
            ),
        );
        if packing.lane.is_float() {
            self.bitcast(lane, packing.lane)
        } else {
            lane.retyped(packing.lane)
        }
    }

    fn is_undefined(&self, term: Term) -> bool {
        term.as_constant()
            .is_some_and(|constant| self.module.is_undefined(constant))
    }

    /// The vector that has these packed lanes.
    pub(super) fn build_vector(&mut self, ty: Type, stride: u32, lanes: &[Term]) -> Term {
        let packing = self.packing(ty);
        if let Some(parts) = self.literal_parts(ty, lanes) {
            return self.join_parts(ty, &parts);
        }
        let carrier = Self::carrier(packing, stride);
        if lanes.len() > 1 && lanes.iter().all(|&lane| lane == lanes[0]) {
            let scalar = self.carried(lanes[0]);
            let parts =
                vec![T::splat(self, scalar, carrier, packing.class); self.part_count(ty) as usize];
            return self.join_parts(ty, &parts);
        }
        let build = |lanes: &[Term]| {
            let scalars: Vec<_> = lanes
                .iter()
                .map(|&lane| (!self.is_undefined(lane)).then(|| self.carried(lane)))
                .collect();
            T::build(self, carrier, &scalars)
        };
        let halves: Parts = lanes.chunks((16 / stride) as usize).map(build).collect();
        self.join_halves(ty, &halves)
    }

    /// Whether a vector's lanes are at hand without taking them out of a register.
    pub(super) fn is_listed(&self, vector: Term) -> bool {
        match vector.place() {
            Place::Lanes(_) => true,
            Place::Constant(constant) => {
                !matches!(self.module.constant(constant), ConstantKind::Expression(_))
            }
            _ => false,
        }
    }

    /// An `insertelement` at a known index.
    pub(super) fn put_lane(&mut self, vector: Term, new: Term, index: u32) -> Option<Term> {
        let packing = self.packing(vector.ty);
        let stride = packing.stride.filter(|_| index < packing.count)?;
        if self.is_listed(vector) && packing.count <= MOST_LISTED {
            let mut lanes = self.lanes(vector);
            lanes[index as usize] = new;
            return Some(Term::at(vector.ty, Place::Lanes(self.list(&lanes))));
        }
        let (mut halves, offset, scalar) = (self.halves(vector), index * stride, self.carried(new));
        let half = &mut halves[offset as usize / 16];
        *half = T::insert(
            self,
            [*half, scalar],
            Self::carrier(packing, stride),
            offset % 16 / stride,
        )?;
        Some(self.join_halves(vector.ty, &halves))
    }

    /// A `shufflevector`, if each half of the result draws on at most two halves.
    pub(super) fn packed_shuffle(
        &mut self,
        sources: [Term; 2],
        indices: &[Option<u32>],
        ty: Type,
    ) -> Option<Term> {
        let packing = self.packing(sources[0].ty);
        let stride = packing.stride?;
        let is_used = |side: usize| {
            indices
                .iter()
                .flatten()
                .any(|&index| (index / packing.count) as usize == side)
        };
        if (0..2)
            .filter(|&side| is_used(side))
            .all(|side| self.is_listed(sources[side]))
        {
            return None;
        }
        let halves = [0, 1].map(|side| {
            if is_used(side) {
                self.halves(sources[side])
            } else {
                Parts::new()
            }
        });
        let shuffle = |indices: &[Option<u32>]| {
            let (mut drawn, mut bytes) = (Parts::new(), [None; 16]);
            for (index, bytes) in indices.iter().zip(bytes.chunks_mut(stride as usize)) {
                let Some(index) = index else {
                    continue;
                };
                let offset = index % packing.count * stride;
                let half = halves[(index / packing.count) as usize][offset as usize / 16];
                if !drawn.contains(&half) {
                    drawn.push(half);
                }
                let start = 16 * drawn.iter().take(2).position(|&other| other == half)? as u32
                    + offset % 16;
                (start..)
                    .zip(bytes)
                    .for_each(|(from, byte)| *byte = Some(from as u8));
            }
            match drawn[..] {
                [] => Some(T::zero_vector(self, Class::Vector)),
                _ => T::shuffle(self, [drawn[0], drawn[drawn.len() - 1]], bytes),
            }
        };
        let results: Parts = indices
            .chunks((16 / stride) as usize)
            .map(shuffle)
            .collect::<Option<_>>()?;
        Some(self.join_halves(ty, &results))
    }

    /// The lower and the upper half of the lanes of a vector that has a power of two of them.
    pub(super) fn split_lanes(&mut self, vector: Term) -> Option<[Term; 2]> {
        let packing = self.is_packed(vector.ty).then(|| self.packing(vector.ty))?;
        let count = Some(packing.count / 2)
            .filter(|_| packing.count > 1 && packing.count.is_power_of_two())?;
        let (ty, vector) = (
            self.module.types.vector(packing.lane, count),
            self.computed(vector),
        );
        let half = |start: u32| {
            let indices: Vec<_> = (start..start + count).map(Some).collect();
            self.packed_shuffle([vector; 2], &indices, ty)
        };
        let [lower, upper] = [0, count].map(half);
        Some([lower?, upper?])
    }

    /// The parts of a vector that is still a list of its lanes.
    pub(crate) fn listed_parts(&mut self, vector: Term) -> Parts {
        let lanes: Terms = self.lanes(vector);
        let built = self.join_lanes(vector.ty, &lanes);
        self.parts(built)
    }
}
