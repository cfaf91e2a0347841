//! Vector instructions. The target is asked first; what it declines goes lane by lane.
//!
//! At `-O0`, lanes leave and enter a vector through scratch room in the frame, which needs nothing
//! from the target but loads and stores.

use lindworm_ir::{IntPredicate, Opcode, Type};

use crate::emitter::{Packing, Parts, Place, Terms};
use crate::{Address, Class, Emitter, Target, Term, VectorOperation};

impl<T: Target> Emitter<'_, T> {
    /// Puts a vector with packed lanes into scratch room.
    fn spread(&mut self, vector: Term) -> Address {
        let parts = self.halves(vector);
        let room = self.scratch(16 * parts.len() as u64);
        for (offset, part) in (0_u32..).step_by(16).zip(parts) {
            self.store_vector_part(part, 16, room.plus(offset));
        }
        room
    }

    /// The vector with packed lanes that lies in scratch room.
    fn collect(&mut self, ty: Type, room: Address) -> Term {
        let count = self.packing(ty).bytes().div_ceil(16);
        let part = |index: u32| T::load(self, Class::Vector, 16, room.plus(16 * index));
        let parts: Parts = (0..count).map(part).collect();
        self.join_halves(ty, &parts)
    }

    /// The type as which a packed lane is loaded and stored: it fills the lane's whole stride.
    fn container(packing: Packing) -> Type {
        match packing.stride {
            Some(stride) if packing.lane.is_int() => Type::int(8 * stride),
            _ => packing.lane,
        }
    }

    fn load_lane(&mut self, packing: Packing, address: Address) -> Term {
        self.load(Self::container(packing), address)
            .retyped(packing.lane)
    }

    fn store_lane(&mut self, packing: Packing, lane: Term, address: Address) {
        self.store(lane.retyped(Self::container(packing)), address);
    }

    /// Each lane of a vector.
    pub fn lanes(&mut self, vector: Term) -> Terms {
        let (module, packing) = (self.module, self.packing(vector.ty));
        let indices = 0..packing.count;
        if let Place::Lanes(first) = vector.place() {
            return Terms::from_slice(self.listed(first, packing.count));
        }
        if let Some(constant) = vector.as_constant().filter(|_| self.is_listed(vector)) {
            let lane = |index: u32| module.element(constant, index.into()).expect("a lane");
            return indices.map(|index| self.constant(lane(index))).collect();
        }
        let Some(stride) = packing.stride else {
            let (vector, each) = (self.computed(vector), self.part_count(packing.lane));
            return indices
                .map(|index| self.slice(vector, index * each, packing.lane))
                .collect();
        };
        if self.optimizes {
            let halves = self.halves(vector);
            return indices
                .map(|index| self.take_lane(packing, stride, &halves, index))
                .collect();
        }
        let room = self.spread(vector);
        indices
            .map(|index| self.load_lane(packing, room.plus(index * stride)))
            .collect()
    }

    /// The vector that has these lanes.
    pub fn join_lanes(&mut self, ty: Type, lanes: &[Term]) -> Term {
        let packing = self.packing(ty);
        let Some(stride) = packing.stride else {
            return self.join(ty, lanes);
        };
        if self.optimizes {
            return self.build_vector(ty, stride, lanes);
        }
        let room = self.scratch((stride * packing.count).into());
        for (index, &lane) in (0..).zip(lanes) {
            self.store_lane(packing, lane, room.plus(index * stride));
        }
        self.collect(ty, room)
    }

    /// Applies an operation to each lane. It is given the lanes, with any scalar operand as it is,
    /// and the type of its result. `ty` is a vector, or a struct of vectors.
    pub(crate) fn map_lanes(
        &mut self,
        operands: &[Term],
        ty: Type,
        mut operation: impl FnMut(&mut Self, &[Term], Type) -> Term,
    ) -> Term {
        self.apply_to_lanes(operands, ty, &mut operation)
    }

    /// One copy of this serves all operations.
    fn apply_to_lanes(
        &mut self,
        operands: &[Term],
        ty: Type,
        operation: &mut dyn FnMut(&mut Self, &[Term], Type) -> Term,
    ) -> Term {
        let types = &self.module.types;
        let vectors = types.as_struct(ty).map(|structure| structure.fields);
        let lane_type = vectors.map_or(types.scalar(ty), |vectors| {
            let lanes: Vec<_> = vectors.iter().map(|&ty| types.scalar(ty)).collect();
            types.literal_struct(&lanes, false)
        });
        let spread = |&operand: &Term| operand.ty.is_vector().then(|| self.lanes(operand));
        let spread: Vec<Option<Terms>> = operands.iter().map(spread).collect();
        let count = self
            .vector_type(vectors.map_or(ty, |vectors| vectors[0]))
            .lanes;
        let mut results = Terms::new();
        for index in 0..count as usize {
            let pick =
                |(lanes, &scalar): (&Option<Terms>, _)| lanes.as_ref().map_or(scalar, |l| l[index]);
            let lanes: Terms = spread.iter().zip(operands).map(pick).collect();
            results.push(operation(self, &lanes, lane_type));
        }
        let Some(vectors) = vectors else {
            return self.join_lanes(ty, &results);
        };
        let results: Vec<Terms> = results
            .into_iter()
            .map(|result| self.split(result))
            .collect();
        let field = |(field, &vector): (usize, &Type)| {
            let lanes: Terms = results.iter().map(|members| members[field]).collect();
            self.join_lanes(vector, &lanes)
        };
        let fields: Terms = vectors.iter().enumerate().map(field).collect();
        self.join(ty, &fields)
    }

    pub(super) fn vector_binary(&mut self, opcode: Opcode, lhs: Term, rhs: Term) -> Term {
        use Opcode::*;
        if let Some(result) = self
            .combine_masks(opcode, lhs, rhs)
            .or_else(|| self.binary_with_splat(opcode, lhs, rhs))
        {
            return result;
        }
        let packing = self.packing(lhs.ty);
        // These never let the undefined bits above a narrow lane's width reach the ones below.
        let ignores_upper_bits = matches!(opcode, Add | Sub | Mul | And | Or | Xor);
        if packing.is_exact() || packing.stride.is_some() && ignores_upper_bits {
            let lane = Self::container(packing);
            if let Some(result) =
                self.on_parts(VectorOperation::Binary(opcode), lane, &[lhs, rhs], lhs.ty)
            {
                return result;
            }
        }
        if let Some(result) = self
            .shift_in_steps(opcode, lhs, rhs)
            .or_else(|| self.half_binary(opcode, lhs, rhs))
        {
            return result;
        }
        self.map_lanes(&[lhs, rhs], lhs.ty, |emitter, lanes, _| {
            emitter.binary(opcode, lanes[0], lanes[1])
        })
    }

    pub(super) fn compare_vectors(
        &mut self,
        predicate: IntPredicate,
        lhs: Term,
        rhs: Term,
    ) -> Term {
        let ty = self.module.types.with_scalar(lhs.ty, Type::I1);
        let operation = VectorOperation::Compare(predicate);
        if let Some(packed) = self.packed_compare(operation, lhs, rhs) {
            return packed;
        }
        // A mask of bytes is a vector of `i1` as it stands.
        if self.packing(lhs.ty).lane == Type::I8
            && let Some(result) = self.on_parts(operation, Type::I8, &[lhs, rhs], ty)
        {
            return result;
        }
        self.map_lanes(&[lhs, rhs], ty, |emitter, lanes, _| {
            emitter.compare(predicate, lanes[0], lanes[1])
        })
    }

    /// The address of a packed lane. An index out of range gives poison, not a wild address.
    fn lane_address(
        &mut self,
        packing: Packing,
        stride: u32,
        room: Address,
        index: Term,
    ) -> Address {
        let (index, last) = (self.resize(index, Type::I64, false), packing.count - 1);
        if let Some(literal) = self.immediate(index) {
            return room.plus((literal as u64).min(last.into()) * u64::from(stride));
        }
        let index = self.prefer(IntPredicate::Ult, index, self.int(Type::I64, last.into()));
        self.indexed(room, index, stride.into())
    }

    /// For each lane in turn, whether `index` names it.
    fn lane_tests(&mut self, count: u32, index: Term) -> Terms {
        let index = self.resize(index, Type::I64, false);
        let test = |lane: u32| match self.immediate(index) {
            Some(literal) => self.int(Type::I1, (literal == lane.into()).into()),
            None => self.compare_with(IntPredicate::Eq, index, lane.into()),
        };
        (0..count).map(test).collect()
    }

    /// A lane's index, if it is known and in range and we optimize.
    fn known_lane(&self, packing: Packing, index: Term) -> Option<u32> {
        let index = self.module.as_unsigned(index.as_constant()?)?;
        (self.optimizes && index < packing.count.into()).then_some(index as u32)
    }

    pub(crate) fn extract_lane(&mut self, vector: Term, index: Term) -> Term {
        let packing = self.packing(vector.ty);
        if let (Some(stride), Some(index)) = (packing.stride, self.known_lane(packing, index)) {
            let halves = self.halves(vector);
            return self.take_lane(packing, stride, &halves, index);
        }
        if let Some(stride) = packing.stride {
            let room = self.spread(vector);
            let address = self.lane_address(packing, stride, room, index);
            return self.load_lane(packing, address);
        }
        let (lanes, tests) = (self.lanes(vector), self.lane_tests(packing.count, index));
        let pick = |other, (&lane, is_it)| self.choose(is_it, lane, other);
        lanes.iter().zip(tests).fold(lanes[0], pick)
    }

    pub(crate) fn insert_lane(&mut self, vector: Term, new: Term, index: Term) -> Term {
        let packing = self.packing(vector.ty);
        if let Some(result) = self
            .known_lane(packing, index)
            .and_then(|index| self.put_lane(vector, new, index))
        {
            return result;
        }
        if let Some(stride) = packing.stride {
            let room = self.spread(vector);
            let address = self.lane_address(packing, stride, room, index);
            self.store_lane(packing, new, address);
            return self.collect(vector.ty, room);
        }
        let (lanes, tests) = (self.lanes(vector), self.lane_tests(packing.count, index));
        let pick = |(old, is_it)| self.choose(is_it, new, old);
        let lanes: Terms = lanes.into_iter().zip(tests).map(pick).collect();
        self.join_lanes(vector.ty, &lanes)
    }

    pub(crate) fn shuffle(&mut self, sources: [Term; 2], mask: Term, ty: Type) -> Term {
        let count = self.vector_type(sources[0].ty).lanes as usize;
        let unspecified = self.may_be_root(ty).then_some(0);
        let indices: Vec<_> = self
            .lanes(mask)
            .into_iter()
            .map(|index| Some(self.immediate(index).or(unspecified)? as u32))
            .collect();
        if self.optimizes
            && let Some(result) = self
                .shuffle_masks(sources, &indices, ty)
                .or_else(|| self.packed_shuffle(sources, &indices, ty))
        {
            return result;
        }
        let mut spread: [Option<Terms>; 2] = [None, None];
        let mut lanes = Terms::new();
        for index in indices {
            let index = index.unwrap_or(0) as usize;
            let source =
                spread[index / count].get_or_insert_with(|| self.lanes(sources[index / count]));
            lanes.push(source[index % count]);
        }
        self.join_lanes(ty, &lanes)
    }

    /// The integer whose bits are a vector's lanes, side by side.
    pub(super) fn pack_lanes(&mut self, vector: Term) -> Term {
        let ty = Type::int(self.bits(vector.ty));
        let fields = match self
            .mask_fields(vector)
            .or_else(|| self.gather_bits(vector))
        {
            Some(groups) => groups,
            None => self
                .lanes(vector)
                .into_iter()
                .map(|lane| self.as_integer(lane))
                .collect(),
        };
        let (zero, width) = (self.zero(Type::I64), i64::from(self.bits(fields[0].ty)));
        let mut limbs = vec![zero; self.part_count(ty) as usize];
        for (start, field) in (0_i64..).step_by(width as usize).zip(fields) {
            let field = self.exact_limbs(field, false);
            let touched = limbs.iter_mut().zip(0..).skip(start as usize / 64);
            for (limb, index) in touched.take_while(|&(_, index)| 64 * index < start + width) {
                let bits = self.window(&field, 64 * index - start, zero);
                *limb = self.binary(Opcode::Or, *limb, bits);
            }
        }
        self.join_limbs(ty, &limbs)
    }

    /// The lanes of a vector of `i1`, sixteen at a time, if the target can gather them.
    fn gather_bits(&mut self, vector: Term) -> Option<Terms> {
        if self.packing(vector.ty).lane != Type::I1 {
            return None;
        }
        let halves = self.halves(vector);
        let gather = |half| {
            let raised = T::vector(
                self,
                VectorOperation::Shift(Opcode::Shl, 7),
                Type::I16,
                &[half],
            )?;
            Some(Term::new(Type::I16, T::sign_bits(self, 8, raised)))
        };
        halves.into_iter().map(gather).collect()
    }

    /// The vector whose lanes lie side by side in an integer.
    pub(super) fn unpack_lanes(&mut self, bits: Term, ty: Type) -> Term {
        if let Some(spread) = self.spread_bits(bits, ty) {
            return spread;
        }
        let (packing, limbs, zero) = (self.packing(ty), self.limbs(bits), self.zero(Type::I64));
        let mut lanes = Terms::new();
        for start in (0..packing.count).map(|index| index * packing.lane_bits) {
            let starts = (start..start + packing.lane_bits).step_by(64);
            let own: Terms = starts
                .map(|start| self.window(&limbs, start.into(), zero))
                .collect();
            let lane = self.join_limbs(Type::int(packing.lane_bits), &own);
            lanes.push(self.bitcast(lane, packing.lane));
        }
        self.join_lanes(ty, &lanes)
    }
}
