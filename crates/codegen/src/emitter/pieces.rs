//! Cuts arguments and results into the pieces that an [`Abi`](crate::Abi) places, and
//! puts them together again.

use lindworm_ir::attributes::{AttributeKind, AttributeKinds};
use lindworm_ir::{AttributeSet, Error, Opcode, Result, Type};
use smallvec::SmallVec;

use super::{Packing, Parts, Terms, scalar_class, word_bits};
use crate::{
    Class, Convention, Cursor, Emitter, Operand, Passing, Spot, Target, Term, VectorPassing,
    Virtual,
};

pub(crate) type PieceTypes = SmallVec<[Type; 4]>;
pub(crate) type ResultSpots = SmallVec<[(Type, Spot); 4]>;

/// The attributes that a [`Treatment`] depends on.
pub(super) const TREATED: AttributeKinds = {
    use AttributeKind::*;
    AttributeKinds::of(&[ZeroExt, SignExt, ByVal, StructRet, Nest, AlignStack])
};

/// A vector as it is passed in registers.
struct Packed {
    /// The vector with its lanes widened.
    widened: Type,
    /// The type that stands for a piece, and how many 16-byte parts one holds.
    piece: Type,
    parts_per_piece: u32,
}

/// What the attributes of a parameter or result ask for.
#[derive(Clone, Copy)]
pub(crate) struct Treatment {
    pub passing: Passing,
    /// Whether it is extended, and if so whether by its sign.
    pub extension: Option<bool>,
    /// The logarithm of its `alignstack`, if it has one.
    pub stack_align: Option<u8>,
}

/// Whether a value is passed as it is.
#[inline]
pub(crate) fn is_one_piece(ty: Type) -> bool {
    word_bits(ty).is_some() || ty.is_float()
}

impl Treatment {
    pub const RESULT_POINTER: Self = Self {
        passing: Passing::ResultPointer,
        extension: None,
        stack_align: None,
    };

    pub fn plain(ty: Type) -> Self {
        Self {
            passing: if ty == Type::I128 {
                Passing::Half
            } else {
                Passing::Plain
            },
            extension: None,
            stack_align: None,
        }
    }
}

impl<T: Target> Emitter<'_, T> {
    /// Refuses the type of a result if it would go in registers that we lack.
    #[inline]
    pub(crate) fn check_passed(&mut self, ty: Type) -> Result<()> {
        match ty.is_vector() || ty.is_aggregate() {
            true => self.check_pieces(ty),
            false => Ok(()),
        }
    }

    fn check_pieces(&mut self, ty: Type) -> Result<()> {
        let mut pieces = PieceTypes::new();
        self.piece_types(ty, &mut pieces);
        pieces
            .iter()
            .try_for_each(|&piece| self.check_register(piece))
    }

    /// Refuses a piece that goes in a register, if that is one which we lack.
    pub(crate) fn check_register(&self, piece: Type) -> Result<()> {
        match piece.is_vector() && self.packing(piece).bytes() > Class::WideVector.bytes() {
            true => Err(Error::unsupported("passing a vector in a 512-bit register")),
            false => Ok(()),
        }
    }

    /// Reads the attributes at a call and at its callee; the first to state something wins.
    #[inline]
    pub(crate) fn treatment(&mut self, ty: Type, sets: [AttributeSet; 2]) -> Result<Treatment> {
        use AttributeKind::*;

        let attributes = &self.module.attributes;
        let mut kinds = attributes.kinds(sets[0]);
        if sets[1] != sets[0] {
            kinds = kinds.union(attributes.kinds(sets[1]));
        }
        let mut treatment = Treatment::plain(ty);
        if !kinds.intersects(TREATED) {
            return Ok(treatment);
        }
        if kinds.contains(SignExt) || kinds.contains(ZeroExt) {
            treatment.extension = Some(kinds.contains(SignExt));
        }
        let stack_align = sets
            .into_iter()
            .find_map(|set| attributes.int(set, AlignStack));
        treatment.stack_align = stack_align.and_then(|bytes| Some(bytes.checked_ilog2()? as u8));
        if let Some(pointee) = sets.into_iter().find_map(|set| attributes.ty(set, ByVal)) {
            let layout = self.module.types.layout(pointee)?;
            let stated = |set| {
                attributes
                    .int(set, AlignStack)
                    .or(attributes.alignment(set))
            };
            let align = sets.into_iter().find_map(stated).unwrap_or(layout.align);
            treatment.passing = Passing::ByValue {
                bytes: layout.size,
                align: align.min(crate::MAX_FRAME_BYTES) as u32,
            };
        } else if kinds.contains(StructRet) {
            treatment.passing = Passing::ResultPointer;
        } else if kinds.contains(Nest) {
            treatment.passing = Passing::Nest;
        }
        Ok(treatment)
    }

    /// Extends an integer as `zeroext` or `signext` asks, to whole registers.
    #[inline]
    pub(crate) fn extended(&mut self, term: Term, treatment: Treatment) -> Term {
        match (treatment.extension, term.ty.int_bits()) {
            (Some(signed), Some(bits)) if bits != 32 => {
                self.resize(term, Type::int(bits.next_multiple_of(64)), signed)
            }
            _ => term,
        }
    }

    /// The type as which each lane of a vector that is not packed is passed.
    fn lane_as_passed(&self, ty: Type) -> Type {
        let Packing {
            lane, lane_bits, ..
        } = self.packing(ty);
        match T::vector_passing(self.features, self.vector_type(ty), lane_bits) {
            VectorPassing::Doubles => Type::DOUBLE,
            // `llc` gives a lane of several words as many as the next power of two.
            _ if lane.is_int() && lane_bits > 64 => Type::int(lane_bits.next_power_of_two()),
            _ => lane,
        }
    }

    /// How each piece of an argument is passed. Empty if each goes as the whole does.
    #[inline]
    pub(crate) fn marks(&mut self, ty: Type, treatment: Treatment) -> Vec<Passing> {
        let mut marks = Vec::new();
        if !is_one_piece(ty) && treatment.passing == Passing::Plain {
            self.mark_block(ty, treatment, &mut marks);
            if marks.is_empty() {
                self.mark_members(ty, &mut marks);
            }
        }
        marks
    }

    fn mark_block(&mut self, ty: Type, treatment: Treatment, marks: &mut Vec<Passing>) {
        if !ty.is_array() {
            return;
        }
        let (mut pending, mut leaves) = (vec![ty], Vec::new());
        while let Some(next) = pending.pop() {
            match next.is_aggregate() {
                true => pending.extend(self.members(next).map(|(member, _)| member)),
                false => leaves.push(if next.is_pointer() { Type::I64 } else { next }),
            }
        }
        if leaves.iter().all(|&leaf| leaf == leaves[0]) {
            let mut pieces = PieceTypes::new();
            self.piece_types(ty, &mut pieces);
            let own = self.module.types.layout(ty).expect("a checked type").align;
            let align = treatment.stack_align.map_or(own, |log| 1 << log).min(16) as u32;
            let count = pieces.len() as u32;
            marks.push(Passing::Block { count, align });
        }
    }

    fn mark_members(&mut self, ty: Type, marks: &mut Vec<Passing>) {
        if ty.is_aggregate() {
            return self
                .members(ty)
                .for_each(|(member, _)| self.mark_members(member, marks));
        }
        let (mut pieces, first) = (PieceTypes::new(), marks.len());
        self.piece_types(ty, &mut pieces);
        marks.resize(first + pieces.len(), Passing::Plain);
        if pieces.len() > 1 && word_bits(pieces[0]) > Some(32) {
            marks[first] = Passing::Leading;
        }
    }

    fn packed(&mut self, ty: Type) -> Option<Packed> {
        let (types, packing) = (&self.module.types, self.packing(ty));
        let passing = T::vector_passing(self.features, self.vector_type(ty), packing.lane_bits);
        let VectorPassing::Packed {
            lane_bits,
            register_bytes,
        } = passing
        else {
            return None;
        };

        let widened = || types.vector(Type::int(lane_bits), packing.count);
        Some(Packed {
            widened: if lane_bits == packing.lane_bits {
                ty
            } else {
                widened()
            },
            piece: types.vector(Type::I64, register_bytes / 8),
            parts_per_piece: register_bytes.div_ceil(16),
        })
    }

    /// Appends the type of each piece of a type.
    #[inline]
    pub(crate) fn piece_types(&mut self, ty: Type, pieces: &mut PieceTypes) {
        if is_one_piece(ty) {
            pieces.push(ty);
        } else if ty != Type::VOID {
            self.compound_piece_types(ty, pieces);
        }
    }

    fn compound_piece_types(&mut self, ty: Type, pieces: &mut PieceTypes) {
        if !ty.is_vector() && !ty.is_aggregate() {
            pieces.extend((0..self.part_count(ty)).map(|_| Type::I64));
        } else if ty.is_aggregate() {
            for (member, _) in self.members(ty) {
                self.piece_types(member, pieces);
            }
        } else if let Some(packed) = self.packed(ty) {
            let count = self
                .packing(packed.widened)
                .bytes()
                .div_ceil(16 * packed.parts_per_piece);
            pieces.extend((0..count).map(|_| packed.piece));
        } else {
            let lane = self.lane_as_passed(ty);
            (0..self.vector_type(ty).lanes).for_each(|_| self.piece_types(lane, pieces));
        }
    }

    /// Hands over each piece of a term.
    #[inline(always)]
    pub(crate) fn cut(&mut self, term: Term, mut take: impl FnMut(&mut Self, Term)) {
        if T::EXTENDS_BOOLEANS && term.ty == Type::I1 {
            let exact = self.resize(term, Type::I32, false);
            take(self, exact.retyped(Type::I1));
        } else if is_one_piece(term.ty) {
            take(self, term);
        } else if term.ty != Type::VOID {
            let mut pieces = Terms::new();
            self.cut_compound(term, &mut pieces);
            pieces.into_iter().for_each(|piece| take(self, piece));
        }
    }

    /// A vector's parts if they are wide, as the other type's are; and otherwise its halves.
    fn parts_like(&mut self, vector: Term, other: Type) -> (Parts, bool) {
        let is_wide = [vector.ty, other]
            .iter()
            .all(|&ty| self.packing(ty).class == Class::WideVector);
        (
            if is_wide {
                self.parts(vector)
            } else {
                self.halves(vector)
            },
            is_wide,
        )
    }

    fn cut_compound(&mut self, term: Term, pieces: &mut Terms) {
        let members = if term.ty.is_int() {
            self.limbs(term)
        } else if !term.ty.is_vector() {
            self.split(term)
        } else if let Some(packed) = self.packed(term.ty) {
            let widened = self.cast(Opcode::ZExt, term, packed.widened);
            let (parts, is_alike) = self.parts_like(widened, packed.piece);
            for parts in parts.chunks(if is_alike {
                packed.parts_per_piece as usize / 2
            } else {
                packed.parts_per_piece as usize
            }) {
                let piece = self.join_parts(packed.piece, parts);
                pieces.push(piece);
            }
            return;
        } else {
            let (lanes, passed) = (self.lanes(term), self.lane_as_passed(term.ty));
            let opcode = if passed.is_int() {
                Opcode::ZExt
            } else {
                Opcode::BitCast
            };
            let widen = |lane: Term| self.cast(opcode, lane, passed);
            lanes.into_iter().map(widen).collect()
        };
        for member in members {
            self.cut(member, |_, piece| pieces.push(piece));
        }
    }

    /// Makes a value from the next pieces.
    pub(crate) fn assemble(&mut self, ty: Type, pieces: &mut dyn Iterator<Item = Term>) -> Term {
        if is_one_piece(ty) {
            return pieces.next().expect("a piece");
        }
        if ty.is_aggregate() {
            let members = self.members(ty);
            let members: Terms = members.map(|(ty, _)| self.assemble(ty, pieces)).collect();
            return self.join(ty, &members);
        }
        let packed = if ty.is_vector() {
            self.packed(ty)
        } else {
            None
        };
        if ty.is_vector() && packed.is_none() {
            let (vector, passed) = (self.vector_type(ty), self.lane_as_passed(ty));
            let opcode = if passed.is_int() {
                Opcode::Trunc
            } else {
                Opcode::BitCast
            };
            let lanes = (0..vector.lanes).map(|_| {
                let lane = self.assemble(passed, pieces);
                self.cast(opcode, lane, vector.element)
            });
            let lanes: Terms = lanes.collect();
            return self.join_lanes(ty, &lanes);
        }
        let Some(Packed {
            widened,
            piece,
            parts_per_piece,
        }) = packed
        else {
            let limbs: Terms = pieces.take(self.part_count(ty) as usize).collect();
            return self.join(ty, &limbs);
        };
        let count = self.packing(widened).bytes().div_ceil(16 * parts_per_piece) as usize;
        let parts: Parts = pieces
            .take(count)
            .flat_map(|piece| self.parts_like(piece, widened).0)
            .collect();
        let whole = match self.packing(piece).class {
            Class::WideVector => self.join_parts(widened, &parts),
            _ => self.join_halves(widened, &parts),
        };
        self.cast(Opcode::Trunc, whole, ty)
    }

    /// The class of the register that a piece is passed in.
    #[inline]
    pub(super) fn piece_class(&mut self, piece: Type) -> Class {
        match piece.is_vector().then(|| self.packing(piece).bytes()) {
            None => scalar_class(piece),
            Some(..=16) => Class::Vector,
            Some(_) => Class::WideVector,
        }
    }

    #[inline]
    pub(crate) fn place_argument(
        &mut self,
        cursor: &mut Cursor,
        piece: Type,
        how: Passing,
    ) -> Spot {
        let bytes = match piece.is_vector() {
            true => self.packing(piece).bytes(),
            false => scalar_class(piece).bytes(),
        };
        if let Some(rule) = cursor.convention.own_rule
            && let Some(spot) = rule(cursor, piece, bytes, how)
        {
            return spot;
        }
        T::argument(cursor, piece, bytes, how)
    }

    /// Lists the place of each piece of a result. False if it has to go through memory.
    #[inline]
    pub(crate) fn place_result(
        &mut self,
        ty: Type,
        convention: &'static Convention,
        spots: &mut ResultSpots,
    ) -> bool {
        let (mut cursor, mut pieces) = (Cursor::for_result(convention), PieceTypes::new());
        self.piece_types(ty, &mut pieces);
        pieces.iter().all(|&piece| {
            let spot = T::result(&mut cursor, piece);
            spot.map(|spot| spots.push((piece, spot))).is_some()
        })
    }

    /// The register in which a piece goes to a spot.
    #[inline]
    pub(crate) fn send(&mut self, piece: Term, spot: Spot) -> Operand {
        let Spot::Register(register) = spot else {
            let extended = self.cast(Opcode::FpExt, piece, Type::X86_FP80);
            return self.register(extended).read();
        };
        let part = if self.piece_class(piece.ty) == Class::WideVector && !self.tables.has_wide_parts
        {
            let halves = self.parts(piece);
            T::join_halves(self, [halves[0], halves[1]])
        } else {
            self.register(piece)
        };
        part.read().at(register)
    }

    /// The def in which a piece arrives at a spot.
    #[inline]
    pub(crate) fn expect(&mut self, piece: Type, spot: Spot) -> Operand {
        match spot {
            Spot::Register(register) => {
                let class = self.piece_class(piece);
                self.temporary(class).def().at(register)
            }
            _ => self.temporary(Class::Memory).def(),
        }
    }

    /// The piece that has arrived in a def from [`expect`](Self::expect).
    #[inline]
    pub(crate) fn receive(&mut self, piece: Type, part: Virtual) -> Term {
        match self.class(part) {
            Class::WideVector if !self.tables.has_wide_parts => {
                let halves = T::split_halves(self, part);
                self.join_parts(piece, &halves)
            }
            Class::Memory => self.cast(Opcode::FpTrunc, Term::new(Type::X86_FP80, part), piece),
            _ => Term::new(piece, part),
        }
    }
}
