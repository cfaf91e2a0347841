//! Moving lanes into, out of and between vector registers, for a tier that optimizes.
//!
//! Most of it works on 16-byte *halves*. A vector that is built lane by lane stays a list of its
//! lanes until it is complete.

use lindworm_ir::{ConstantKind, Opcode, Type};

use crate::emitter::{Packing, Parts, Place, Terms};
use crate::{Class, Emitter, Fit, Target, Term, Virtual};

/// A longer vector is not kept as a list, which each `insertelement` copies.
const MOST_LISTED: u32 = 64;

/// The registers that one of `N` bytes draws on; and for each of its bytes, which of them and where.
type Drawn<const N: usize> = (Parts, [Option<(usize, u8)>; N]);

/// Finds the bytes of some lanes among the pieces of two vectors. Each piece has `N` bytes.
fn draw<const N: usize>(
    packing: Packing,
    pieces: &[Parts; 2],
    indices: &[Option<u32>],
) -> Drawn<N> {
    let (mut drawn, mut bytes) = (Parts::new(), [None; N]);
    let stride = packing.stride.expect("packed lanes") as usize;
    for (index, bytes) in indices.iter().zip(bytes.chunks_mut(stride)) {
        let Some(index) = index else {
            continue;
        };
        let offset = (index % packing.count) as usize * stride;
        let piece = pieces[(index / packing.count) as usize][offset / N];
        let source = drawn
            .iter()
            .position(|&other| other == piece)
            .unwrap_or(drawn.len());
        if source == drawn.len() {
            drawn.push(piece);
        }
        for (from, byte) in (offset % N..).zip(bytes) {
            *byte = Some((source, from as u8));
        }
    }
    (drawn, bytes)
}

impl<T: Target> Emitter<'_, T> {
    /// The 16-byte pieces that hold a packed vector's lanes.
    pub(crate) fn halves(&mut self, vector: Term) -> Parts {
        let (packing, parts) = (self.packing(vector.ty), self.parts(vector));
        if packing.class != Class::WideVector {
            return parts;
        }
        let halves = parts.into_iter().flat_map(|part| self.split_part(part));
        halves.take(packing.bytes().div_ceil(16) as usize).collect()
    }

    /// The packed vector whose lanes lie in these pieces.
    pub(crate) fn join_halves(&mut self, ty: Type, halves: &[Virtual]) -> Term {
        let packing = self.packing(ty);
        let halves = &halves[..packing.bytes().div_ceil(16) as usize];
        if packing.class != Class::WideVector {
            return self.join_parts(ty, halves);
        }
        let join = |pair: &[_]| self.join_part([pair[0], pair[pair.len() - 1]]);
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

    /// A `shufflevector` of whole parts or halves, unless its lanes are at hand.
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
        if let Some(regular) = self
            .strided(sources, indices, ty)
            .or_else(|| self.interleaved(sources, indices, ty))
        {
            return Some(regular);
        }
        let pieces = |emitter: &mut Self, cut: fn(&mut Self, Term) -> Parts| {
            [0, 1].map(|side| {
                if is_used(side) {
                    cut(emitter, sources[side])
                } else {
                    Parts::new()
                }
            })
        };
        let is_wide = [packing, self.packing(ty)]
            .iter()
            .all(|it| it.class == Class::WideVector);
        let (halves, per_half) = (pieces(self, Self::halves), (16 / stride) as usize);
        let half =
            |emitter: &mut Self, indices| emitter.gather_half(draw(packing, &halves, indices));
        if !is_wide {
            let results: Parts = indices
                .chunks(per_half)
                .map(|indices| half(self, indices))
                .collect::<Option<_>>()?;
            return Some(self.join_halves(ty, &results));
        }
        let (parts, mut results) = (pieces(self, Self::parts), Parts::new());
        for indices in indices.chunks(2 * per_half) {
            let (drawn, bytes) = draw(packing, &parts, indices);
            let bytes = bytes.map(|byte: Option<(usize, u8)>| {
                byte.map(|(source, from)| (source as u8 & 1) * 32 + from)
            });
            let whole = match drawn[..] {
                [first] => T::shuffle_wide(self, [first; 2], bytes),
                [first, second] => T::shuffle_wide(self, [first, second], bytes),
                _ => None,
            };
            results.push(match whole {
                Some(whole) => whole,
                None => {
                    let (low, high) = indices.split_at(per_half.min(indices.len()));
                    let halves = [half(self, low)?, half(self, high)?];
                    self.join_part(halves)
                }
            });
        }
        Some(self.join_parts(ty, &results))
    }

    /// Makes a half from the first two that it draws on, and then takes in one more at a time.
    fn gather_half(&mut self, (drawn, bytes): Drawn<16>) -> Option<Virtual> {
        let Some(mut result) = drawn.first().copied() else {
            return Some(T::zero_vector(self, Class::Vector));
        };
        for next in 1..drawn.len().max(2) {
            let pick = |at: usize| match bytes[at]? {
                (0, from) if next == 1 => Some(from),
                (source, from) if source == next => Some(16 + from),
                (source, _) => (source < next).then_some(at as u8),
            };
            let other = drawn.get(next).copied().unwrap_or(result);
            result = T::shuffle(self, [result, other], std::array::from_fn(pick))?;
        }
        Some(result)
    }

    /// Interleaves four or eight runs of lanes, two at a time.
    fn interleaved(
        &mut self,
        sources: [Term; 2],
        indices: &[Option<u32>],
        ty: Type,
    ) -> Option<Term> {
        let packing = self.packing(ty);
        let is_made_of = |runs: usize| {
            let follows = |at: usize| {
                indices[at].is_some() && indices[at] == indices[at - runs].map(|index| index + 1)
            };
            indices.len().is_multiple_of(runs)
                && indices.len() >= 4 * runs
                && (runs..indices.len()).all(follows)
        };
        if !packing.is_exact() || packing.lane_bits > 32 || ![4, 8].into_iter().any(is_made_of) {
            return None;
        }
        let count = packing.count / 2;
        let [even, odd] = [0, 1].map(|start| {
            let own: Vec<_> = indices[start..].iter().step_by(2).copied().collect();
            self.packed_shuffle(sources, &own, self.module.types.vector(packing.lane, count))
        });
        let alternating: Vec<_> = (0..packing.count)
            .map(|at| Some(at / 2 + at % 2 * count))
            .collect();
        self.packed_shuffle([even?, odd?], &alternating, ty)
    }

    /// Takes every second, fourth or eighth of some narrow lanes, as a truncation of wider ones.
    fn strided(&mut self, sources: [Term; 2], indices: &[Option<u32>], ty: Type) -> Option<Term> {
        let (packing, &[Some(start), Some(second), ..]) = (self.packing(sources[0].ty), indices)
        else {
            return None;
        };
        let step = second
            .checked_sub(start)
            .filter(|&step| matches!(step, 2 | 4 | 8) && start < step)?;
        let (total, bits) = (step * indices.len() as u32, packing.lane_bits);
        let pays = match T::NARROWS_BY_SATURATING {
            true => total * bits >= 128,
            false => step > 2 && total * bits > 256,
        };
        let is_regular = (0..)
            .zip(indices)
            .all(|(at, index)| index.is_none_or(|index| index == start + at * step));
        if !pays
            || !is_regular
            || !matches!(bits, 8 | 16)
            || step * bits > 64
            || total > 2 * packing.count
        {
            return None;
        }
        let all: Vec<_> = (0..total).map(Some).collect();
        let whole =
            self.packed_shuffle(sources, &all, self.module.types.vector(packing.lane, total))?;
        let mut groups = whole.retyped(self.integers_like(ty, step * bits));
        if start > 0 {
            groups = self.binary_with(Opcode::LShr, groups, (start * bits).into());
        }
        let fit = if start + 1 == step {
            Fit::Unsigned
        } else {
            Fit::Unknown
        };
        Some(
            self.truncate_lanes(groups, self.integers_like(ty, bits), fit)
                .retyped(ty),
        )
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
