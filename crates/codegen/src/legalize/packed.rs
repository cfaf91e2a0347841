//! Vector operations on whole parts, for a tier that optimizes. Each answers `None` where the
//! target has nothing better than going lane by lane.
//!
//! A comparison gives a *mask*: a vector of the operands' lane width whose lanes are all ones or
//! all zeros. It stands for its vector of `i1` until something needs that.

use std::cmp::Ordering;

use lindworm_ir::{ConstantKind, IntPredicate, Opcode, Type, TypeKind};
use smallvec::SmallVec;

use crate::emitter::{Parts, Place, Terms};
use crate::{Class, Emitter, Fill, Fit, Origin, Target, Term, VectorOperation};

impl<T: Target> Emitter<'_, T> {
    /// Whether a type is a vector whose parts hold its lanes as memory does, and we optimize.
    pub(crate) fn is_packed(&self, ty: Type) -> bool {
        self.optimizes && ty.is_vector() && self.packing(ty).is_exact()
    }

    /// The vector of as many integers of `bits` as a vector type has lanes.
    pub(crate) fn integers_like(&self, ty: Type, bits: u32) -> Type {
        self.module.types.with_scalar(ty, Type::int(bits))
    }

    /// Applies an operation of the target's to the corresponding parts of operands of one size.
    pub(crate) fn on_parts(
        &mut self,
        operation: VectorOperation,
        lane: Type,
        operands: &[Term],
        ty: Type,
    ) -> Option<Term> {
        let parts: SmallVec<[Parts; 3]> = operands.iter().map(|&term| self.parts(term)).collect();
        let apply = |index: usize| {
            let own: Parts = parts.iter().map(|parts| parts[index]).collect();
            T::vector(self, operation, lane, &own)
        };
        let results: Parts = (0..parts[0].len()).map(apply).collect::<Option<_>>()?;
        Some(self.join_parts(ty, &results))
    }

    /// The bits of each lane of a constant whose lanes are all the same integer.
    pub(crate) fn splat_of(&self, vector: Term) -> Option<u128> {
        match self.module.constant(vector.as_constant()?) {
            ConstantKind::Splat(lane) => self.module.as_unsigned(lane),
            _ => None,
        }
    }

    fn stand_for(&mut self, mask: Term) -> Term {
        Term::at(
            self.integers_like(mask.ty, 1),
            Place::Mask(self.list(&[mask])),
        )
    }

    /// The mask that a vector of `i1` has at hand.
    pub(super) fn own_mask(&self, term: Term) -> Option<Term> {
        match term.place() {
            Place::Mask(index) => Some(self.listed(index, 1)[0]),
            Place::Register(part) => match self.origin(part)? {
                Origin::Mask(same) if same.ty == term.ty => self.own_mask(same),
                _ => None,
            },
            _ => None,
        }
    }

    /// A vector of `i1` as a mask with lanes of `bits`.
    pub(super) fn mask(&mut self, term: Term, bits: u32) -> Term {
        let ty = self.integers_like(term.ty, bits);
        if let Some(mask) = self.own_mask(term) {
            return match bits.cmp(&self.lane_bits(mask.ty)) {
                Ordering::Less => self.truncate_lanes(mask, ty, Fit::Signed),
                Ordering::Equal => mask,
                Ordering::Greater => self
                    .extend_lanes(Fill::Copies, mask, ty)
                    .unwrap_or_else(|| self.cast(Opcode::SExt, mask, ty)),
            };
        }
        if term.as_constant().is_some() {
            return self.map_lanes(&[term], ty, |emitter, lanes, ty| {
                emitter.resize(lanes[0], ty, true)
            });
        }
        let bytes = self.computed(term).retyped(self.integers_like(term.ty, 8));
        let ones = self.binary_with(Opcode::And, bytes, 1);
        let mask = self.negate(ones);
        self.cast(Opcode::SExt, mask, ty)
    }

    /// The parts of the vector of `i1` that a mask stands for.
    pub(crate) fn mask_parts(&mut self, term: Term) -> Parts {
        let bytes = self.mask(term, 8);
        let parts = self.parts(bytes);
        if let [part] = parts[..] {
            self.note_origin(part, Origin::Mask(term));
        }
        parts
    }

    pub(super) fn packed_compare(
        &mut self,
        operation: VectorOperation,
        lhs: Term,
        rhs: Term,
    ) -> Option<Term> {
        let packing = self.is_packed(lhs.ty).then(|| self.packing(lhs.ty))?;
        let ty = self.integers_like(lhs.ty, packing.lane_bits);
        let lane = if packing.lane.is_pointer() {
            Type::I64
        } else {
            packing.lane
        };
        let mask = self.on_parts(operation, lane, &[lhs, rhs], ty)?;
        Some(self.stand_for(mask))
    }

    /// The lane width of the first mask that any of these vectors of `i1` has.
    fn mask_bits(&self, terms: &[Term]) -> Option<u32> {
        let mask = terms.iter().find_map(|&term| self.own_mask(term))?;
        Some(self.packing(mask.ty).lane_bits)
    }

    /// `and`, `or` or `xor`, if an operand has a mask.
    pub(super) fn combine_masks(&mut self, opcode: Opcode, lhs: Term, rhs: Term) -> Option<Term> {
        let bits = self
            .mask_bits(&[lhs, rhs])
            .filter(|_| matches!(opcode, Opcode::And | Opcode::Or | Opcode::Xor))?;
        let (lhs, rhs) = (self.mask(lhs, bits), self.mask(rhs, bits));
        let mask = self.binary(opcode, lhs, rhs);
        Some(self.stand_for(mask))
    }

    pub(super) fn packed_choose(
        &mut self,
        condition: Term,
        then: Term,
        otherwise: Term,
    ) -> Option<Term> {
        let packing = self.packing(then.ty);
        if packing.lane == Type::I1 {
            let bits = self.mask_bits(&[condition, then, otherwise])?;
            let is_false = otherwise == self.zero(otherwise.ty);
            let then = self.mask(then, bits);
            let otherwise = if is_false {
                self.zero(then.ty)
            } else {
                self.mask(otherwise, bits)
            };
            let mask = self.packed_choose(condition, then, otherwise)?;
            return Some(self.stand_for(mask));
        }
        let mask = self
            .is_packed(then.ty)
            .then(|| self.mask(condition, packing.lane_bits))?;
        let lane = Type::int(packing.lane_bits);
        if otherwise == self.zero(otherwise.ty) {
            return self.on_parts(
                VectorOperation::Binary(Opcode::And),
                lane,
                &[mask, then],
                then.ty,
            );
        }
        self.on_parts(
            VectorOperation::Choose,
            lane,
            &[mask, then, otherwise],
            then.ty,
        )
    }

    /// The integer whose bits are the signs of a packed vector's lanes.
    pub(crate) fn gather_signs(&mut self, vector: Term) -> Term {
        // Only the signs of a mask are gathered, so the vector can stand in for its own, unless it would
        // have to be truncated first.
        let signs = match self.lane_bits(vector.ty) {
            16 => self.is_negative(vector),
            _ => self.stand_for(vector),
        };
        self.as_integer(signs)
    }

    /// The vector of `i1` whose lanes are the bits of a word.
    pub(super) fn spread_bits(&mut self, word: Term, ty: Type) -> Option<Term> {
        let count = self.packing(ty).count;
        if !self.optimizes || self.packing(ty).lane != Type::I1 || !(2..=32).contains(&count) {
            return None;
        }
        let lane = Type::int(count.next_power_of_two().max(8));
        let vector = self.module.types.with_scalar(ty, lane);
        let word = self.computed(word).retyped(lane);
        let copies = self.join_lanes(vector, &vec![word; count as usize]);
        let weights: Terms = (0..count).map(|index| self.int(lane, 1 << index)).collect();
        let weights = self.join_lanes(vector, &weights);
        let picked = self.binary(Opcode::And, copies, weights);
        Some(self.compare(IntPredicate::Eq, picked, weights))
    }

    /// The sign bits of a mask's parts, each part's as one integer.
    pub(super) fn mask_fields(&mut self, term: Term) -> Option<Terms> {
        let mut mask = self.own_mask(term)?;
        if self.packing(mask.ty).lane_bits == 16 {
            mask = self.mask(term, 8);
        }
        let packing = self.packing(mask.ty);
        let field = Type::int(8 * packing.class.bytes() / packing.lane_bits);
        let parts = self.parts(mask).into_iter();
        parts
            .map(|part| {
                Some(Term::new(
                    field,
                    T::sign_bits(self, packing.lane_bits, part),
                ))
            })
            .collect()
    }

    /// A `shufflevector` of vectors of `i1`, if one has a mask.
    pub(super) fn shuffle_masks(
        &mut self,
        sources: [Term; 2],
        indices: &[Option<u32>],
        ty: Type,
    ) -> Option<Term> {
        let bits = self.mask_bits(&sources)?;
        let masks = sources.map(|source| self.mask(source, bits));
        // A lane that may be anything must still be all ones or all zeros.
        let indices: Vec<_> = indices.iter().map(|index| index.or(Some(0))).collect();
        let mask = self.packed_shuffle(masks, &indices, self.integers_like(ty, bits))?;
        Some(self.stand_for(mask))
    }

    /// `or`, `and`, `xor` or `add` over a vector of `i1` that has a mask.
    pub(super) fn reduce_bits(&mut self, opcode: Opcode, vector: Term) -> Option<Term> {
        let opcode = match opcode {
            Opcode::Add => Opcode::Xor,
            Opcode::Mul => Opcode::And,
            _ => opcode,
        };
        let mut mask = self.own_mask(vector)?;
        while self.part_count(mask.ty) > 1
            && let Some([lower, upper]) = self.split_lanes(mask)
        {
            mask = self.binary(opcode, lower, upper);
        }
        let vector = self.stand_for(mask);
        let bits = self.as_integer(vector);
        Some(match opcode {
            Opcode::Or => self.compare_with(IntPredicate::Ne, bits, 0),
            Opcode::And => self.compare_with(IntPredicate::Eq, bits, -1),
            _ => {
                let count = self.count_ones(bits);
                self.resize(count, Type::I1, false)
            }
        })
    }

    /// A `getelementptr` on vectors, whose indices after the first lead into no struct.
    pub(crate) fn packed_pointers(
        &mut self,
        mut source: Type,
        operands: &[Term],
        ty: Type,
    ) -> Option<Term> {
        // A collector must find the pointers, and cannot in integers.
        let is_plain = self.is_packed(ty) && !self.may_be_root(ty);
        let (types, longs) = (
            &self.module.types,
            is_plain.then(|| self.integers_like(ty, 64))?,
        );
        let mut sum = self.long_lanes(operands[0], longs);
        for (position, &index) in operands[1..].iter().enumerate() {
            if position > 0 {
                let TypeKind::Array(element, _) = types.kind(source) else {
                    return None;
                };
                source = element;
            }
            let index = self.long_lanes(index, longs);
            let offsets = self.binary_with(Opcode::Mul, index, self.size(source) as i64);
            sum = self.binary(Opcode::Add, sum, offsets);
        }
        Some(self.computed(sum).retyped(ty))
    }

    /// A pointer or a signed index, or a vector of either, as a vector of `i64`.
    fn long_lanes(&mut self, term: Term, longs: Type) -> Term {
        if !term.ty.is_vector() {
            let lane = self.resize(term, Type::I64, true);
            let lane = self.computed(lane);
            return self.join_lanes(longs, &vec![lane; self.packing(longs).count as usize]);
        }
        match self.lane_bits(term.ty).cmp(&64) {
            Ordering::Less => self.cast(Opcode::SExt, term, longs),
            Ordering::Equal => self.computed(term).retyped(longs),
            Ordering::Greater => self.cast(Opcode::Trunc, term, longs),
        }
    }

    /// The parts of a packed vector whose lanes fill them, with those of the mask for it.
    fn with_mask(&mut self, vector: Term, enabled: Term) -> Option<(Type, Parts, Parts)> {
        let packing = self.is_packed(vector.ty).then(|| self.packing(vector.ty))?;
        let is_full = self
            .bits(vector.ty)
            .is_multiple_of(8 * packing.class.bytes());
        let mask = is_full.then(|| self.mask(enabled, packing.lane_bits))?;
        Some((
            Type::int(packing.lane_bits),
            self.parts(vector),
            self.parts(mask),
        ))
    }

    pub(super) fn packed_masked_load(
        &mut self,
        pointer: Term,
        enabled: Term,
        others: Term,
    ) -> Option<Term> {
        let ((lane, _, masks), address) = (self.with_mask(others, enabled)?, self.address(pointer));
        let bytes = self.class(masks[0]).bytes();
        let load =
            |(index, mask): (u32, _)| T::masked_load(self, lane, mask, address.plus(index * bytes));
        let parts: Parts = (0..).zip(masks).map(load).collect::<Option<_>>()?;
        let loaded = self.join_parts(others.ty, &parts);
        let is_done = others == self.zero(others.ty)
            || others
                .as_constant()
                .is_some_and(|it| self.module.is_undefined(it));
        Some(if is_done {
            loaded
        } else {
            self.choose(enabled, loaded, others)
        })
    }

    pub(super) fn packed_masked_store(
        &mut self,
        values: Term,
        pointer: Term,
        enabled: Term,
    ) -> Option<Term> {
        let ((lane, parts, masks), address) =
            (self.with_mask(values, enabled)?, self.address(pointer));
        let bytes = self.class(masks[0]).bytes();
        for (index, (part, mask)) in (0_u32..).zip(parts.into_iter().zip(masks)) {
            T::masked_store(self, lane, [part, mask], address.plus(index * bytes))?;
        }
        Some(Term::VOID)
    }

    pub(super) fn packed_gather(
        &mut self,
        pointers: Term,
        enabled: Term,
        others: Term,
    ) -> Option<Term> {
        let (packing, wide) = (self.packing(others.ty), self.packing(pointers.ty));
        if wide.class != Class::WideVector
            || !wide.count.is_multiple_of(4)
            || !packing.is_exact()
            || packing.lane_bits < 32
        {
            return None;
        }
        let mask = self.mask(enabled, packing.lane_bits);
        // Four pointers fill a wide part, and what they point to a wide part or a half.
        let [old, masks] = [others, mask].map(|term| {
            if packing.lane_bits == 64 {
                self.parts(term)
            } else {
                self.halves(term)
            }
        });
        let operands = self.parts(pointers).into_iter().zip(masks).zip(old);
        let gather = |((pointers, mask), old)| T::gather(self, [old, mask, pointers]);
        let parts: Parts = operands.map(gather).collect::<Option<_>>()?;
        Some(if packing.lane_bits == 64 {
            self.join_parts(others.ty, &parts)
        } else {
            self.join_halves(others.ty, &parts)
        })
    }
}
