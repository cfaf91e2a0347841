//! Terms: values as the emitter holds them.

use lindworm_ir::{Constant, FloatPredicate, Global, IntPredicate, Type};
use smallvec::SmallVec;

use crate::Virtual;

pub(crate) type Parts = SmallVec<[Virtual; 4]>;
pub(crate) type Terms = SmallVec<[Term; 4]>;

/// What an address is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Base {
    /// A word.
    Register(Virtual),
    /// The top of the frame's locals.
    Frame,
    /// What the caller left on the stack: where a frame pointer would point, if the function has none.
    Incoming,
    /// The area for a call's stack arguments.
    Outgoing,
    /// The function's constant pool.
    Pool,
    /// A global that lies near the code.
    Symbol(Global),
}

/// `base + index * scale + offset`, where the scale is 1, 2, 4 or 8.
#[derive(Clone, Copy, Debug)]
pub struct Address {
    /// What it is relative to.
    pub base: Base,
    /// The index, of 64 bits, and its scale.
    pub index: Option<(Virtual, u8)>,
    /// At most 2^30 either way before a member's offset is added.
    pub offset: i32,
    /// Whether each access through it must stay one instruction of its own.
    pub is_volatile: bool,
}

impl Address {
    /// An address without an index.
    #[inline]
    pub fn new(base: Base, offset: i32) -> Self {
        let index = None;
        Self {
            base,
            index,
            offset,
            is_volatile: false,
        }
    }

    /// What the caller left on the stack.
    pub fn incoming(offset: i32) -> Self {
        Self::new(Base::Incoming, offset)
    }

    /// A slot of the frame.
    #[inline]
    pub fn frame(offset: i32) -> Self {
        Self::new(Base::Frame, offset)
    }

    /// The same place, for accesses that may not be merged.
    #[must_use]
    pub fn volatile(self) -> Self {
        Self {
            is_volatile: true,
            ..self
        }
    }

    /// The address of a member, in an object no larger than a frame may be.
    #[inline]
    #[must_use]
    pub fn plus(self, bytes: impl Into<u64>) -> Self {
        let offset = self.offset.wrapping_add(bytes.into() as i32);
        Self { offset, ..self }
    }
}

/// The question that a [`Condition`] asks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// An `icmp` of words.
    Int(IntPredicate),
    /// An `fcmp` of native floats, other than `true` and `false`.
    Float(FloatPredicate),
    /// Whether the lowest bit of the left operand is this.
    Bit(bool),
    /// Whether two words have a bit in common; or, if false, whether they have none.
    Mask(bool),
}

/// Something that a branch or select can depend on.
#[derive(Clone, Copy, Debug)]
pub struct Condition {
    /// The question.
    pub test: Test,
    /// The left operand.
    pub lhs: Term,
    /// The right operand.
    pub rhs: Term,
}

impl Condition {
    /// The condition that holds when this one does not.
    #[must_use]
    pub fn inverse(self) -> Self {
        let test = match self.test {
            Test::Int(predicate) => Test::Int(predicate.inverse()),
            Test::Float(predicate) => Test::Float(predicate.inverse()),
            Test::Bit(bit) => Test::Bit(!bit),
            Test::Mask(any) => Test::Mask(!any),
        };
        Self { test, ..self }
    }
}

/// Consecutive virtual registers that hold a value from one block to another, and can be set again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Variable {
    pub first: u32,
    pub count: u32,
}

/// Where a term's value is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Place {
    /// Its instruction has not been selected.
    Missing,
    /// Nor has it, but an earlier block uses it, so it will be put in this variable.
    Awaited(Variable),
    /// In one part.
    Register(Virtual),
    /// In any other number of parts, listed in a table.
    Parts { first: u32, count: u32 },
    /// It is a constant, of a type with the same parts.
    Constant(Constant),
    /// It is the address of this frame offset.
    Frame(i32),
    /// It is a word plus a number.
    Offset(Virtual, i32),
    /// It is a word shifted left by 1, 2 or 3.
    Scaled(Virtual, u8),
    /// It is any other address, listed in a table.
    Address(u32),
    /// It is the outcome of a condition, listed in a table.
    Condition(u32),
    /// It is a vector of `i1`, for which the mask listed in a table stands.
    Mask(u32),
    /// It is a vector, whose lanes are listed in a table from here.
    Lanes(u32),
    /// It is a large aggregate, which lies at this frame offset.
    Stored(i32),
}

/// A typed value during selection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    /// Its type.
    pub ty: Type,
    /// Its [`Place`], packed. As two plain numbers, a term travels in registers, and no load has to
    /// wait for the several stores that would build an enum in memory.
    place: u64,
}

/// A packed place has its kind in the low bits, then a count or register, then a 32-bit number.
const KIND_BITS: u32 = 4;

impl Place {
    #[inline(always)]
    const fn pack(self) -> u64 {
        let (kind, short, long) = match self {
            Self::Missing => (0, 0, 0),
            Self::Awaited(Variable { first, count }) => (1, count, first),
            Self::Register(part) => (2, 0, part.0),
            Self::Parts { first, count } => (3, count, first),
            Self::Constant(constant) => (4, 0, constant.bits()),
            Self::Frame(offset) => (5, 0, offset as u32),
            Self::Offset(word, offset) => (6, word.0, offset as u32),
            Self::Address(index) => (7, 0, index),
            Self::Condition(index) => (8, 0, index),
            Self::Scaled(word, shift) => (9, word.0, shift as u32),
            Self::Mask(index) => (10, 0, index),
            Self::Lanes(index) => (11, 0, index),
            Self::Stored(offset) => (12, 0, offset as u32),
        };
        (long as u64) << 32 | (short << KIND_BITS | kind) as u64
    }

    #[inline(always)]
    fn unpack(packed: u64) -> Self {
        let (short, long) = (packed as u32 >> KIND_BITS, (packed >> 32) as u32);
        let (first, count) = (long, short);
        match packed & ((1 << KIND_BITS) - 1) {
            0 => Self::Missing,
            1 => Self::Awaited(Variable { first, count }),
            2 => Self::Register(Virtual(long)),
            3 => Self::Parts { first, count },
            4 => Self::Constant(Constant::from_bits(long)),
            5 => Self::Frame(long as i32),
            6 => Self::Offset(Virtual(short), long as i32),
            7 => Self::Address(long),
            8 => Self::Condition(long),
            9 => Self::Scaled(Virtual(short), long as u8),
            10 => Self::Mask(long),
            11 => Self::Lanes(long),
            _ => Self::Stored(long as i32),
        }
    }
}

/// The most virtual registers that a place can name.
pub(super) const MAX_VIRTUALS: usize = 1 << (32 - KIND_BITS);

impl Term {
    pub(crate) const MISSING: Self = Self::at(Type::VOID, Place::Missing);
    /// The result of something that has none.
    pub const VOID: Self = Self::at(Type::VOID, Place::Parts { first: 0, count: 0 });

    #[inline]
    pub(crate) const fn at(ty: Type, place: Place) -> Self {
        let place = place.pack();
        Self { ty, place }
    }

    #[inline(always)]
    pub(crate) fn place(self) -> Place {
        Place::unpack(self.place)
    }

    /// Whether each use would compute it again, and that may take more than one instruction.
    #[inline]
    pub(crate) fn is_costly(self) -> bool {
        matches!(self.place(), Place::Address(_) | Place::Condition(_))
    }

    #[inline]
    pub(crate) fn is_awaited(self) -> bool {
        matches!(self.place(), Place::Awaited(_))
    }

    /// A value of one part.
    #[inline]
    pub fn new(ty: Type, part: Virtual) -> Self {
        Self::at(ty, Place::Register(part))
    }

    /// The same parts under another type. Bits that the old type lacks are undefined.
    #[inline]
    #[must_use]
    pub fn retyped(self, ty: Type) -> Self {
        Self { ty, ..self }
    }

    #[inline]
    pub(crate) fn as_constant(self) -> Option<Constant> {
        match self.place() {
            Place::Constant(constant) => Some(constant),
            _ => None,
        }
    }
}
