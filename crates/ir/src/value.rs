//! The ids of everything that an instruction can name.
//!
//! A [`Value`] is a tag in three bits and an index in the rest. A small integer carries its type
//! and its bits in the id itself, so most literals need no table, no hashing and no lock. Each
//! constant has exactly one id: two constants are the same if and only if their ids are equal.

use std::fmt;

use crate::{Metadata, Type};

const INDEX_BITS: u32 = 29;
const INDEX_MASK: u32 = (1 << INDEX_BITS) - 1;

const BLOCK: u32 = 1 << INDEX_BITS;
const METADATA: u32 = 2 << INDEX_BITS;
const WRAPPED: u32 = 3 << INDEX_BITS;
const GLOBAL: u32 = 4 << INDEX_BITS;
const INTERNED: u32 = 5 << INDEX_BITS;
/// Takes tags 6 and 7: three bits of type follow, then the signed value.
const SMALL: u32 = 6 << INDEX_BITS;

const SMALL_BITS: u32 = 27;
const SMALL_TYPES: [Type; 8] = [
    Type::I1,
    Type::I8,
    Type::I16,
    Type::I32,
    Type::I64,
    Type::I128,
    Type::PTR,
    Type::VOID,
];

macro_rules! dense_id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub(crate) u32);

        impl $name {
            /// The id at this position of its table.
            #[inline]
            pub const fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            /// The position in its table, and in any side table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use dense_id;

dense_id! {
    /// An instruction or an argument of a body. Arguments come first; then ids rise in layout order.
    Inst
}
dense_id! {
    /// A basic block of a body. Ids rise in layout order.
    Block
}
dense_id! {
    /// A function, variable, alias or ifunc of a module.
    Global
}
dense_id! {
    /// Stands for a block whose address is taken. Its function's body binds it to the block.
    Label
}
dense_id! {
    /// An interned string of a module: a section, a bundle's tag, a collector's name.
    Text
}

impl Block {
    /// The block where a function starts.
    pub const ENTRY: Self = Self(0);
}

/// A constant of a module. See [`Module::constant`](crate::Module::constant).
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Constant(u32);

impl Constant {
    /// `i1 false`
    pub const FALSE: Self = Self::small_unchecked(0, 0);
    /// `i1 true`
    pub const TRUE: Self = Self::small_unchecked(0, -1);
    /// `ptr null`
    pub const NULL: Self = Self::small_unchecked(6, 0);

    const fn small_unchecked(type_code: u32, value: i32) -> Self {
        Self(SMALL | type_code << SMALL_BITS | value as u32 & ((1 << SMALL_BITS) - 1))
    }

    /// The integer, already sign-extended from its type's width, if it fits in an id.
    #[inline]
    pub(crate) fn small(ty: Type, value: i64) -> Option<Self> {
        let type_code = match ty {
            Type::I1 => 0,
            Type::I8 => 1,
            Type::I16 => 2,
            Type::I32 => 3,
            Type::I64 => 4,
            Type::I128 => 5,
            _ => return None,
        };
        let limit = 1 << (SMALL_BITS - 1);
        (-limit..limit)
            .contains(&value)
            .then(|| Self::small_unchecked(type_code, value as i32))
    }

    /// `i1 true` or `i1 false`.
    #[inline]
    pub fn bool(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    /// The type and sign-extended value of a small integer, or of `ptr null`.
    ///
    /// This is the fast path only: larger integers answer `None`.
    #[inline]
    pub fn as_small(self) -> Option<(Type, i32)> {
        let unused = 32 - SMALL_BITS;
        let ty = SMALL_TYPES[(self.0 >> SMALL_BITS & 7) as usize];
        (self.0 >= SMALL).then_some((ty, (self.0 << unused) as i32 >> unused))
    }

    /// The global whose address this is.
    #[inline]
    pub fn as_global(self) -> Option<Global> {
        (self.0 & !INDEX_MASK == GLOBAL).then_some(Global(self.0 & INDEX_MASK))
    }

    /// The id as a number, for packing. It must never reach the output.
    #[inline]
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// The constant whose [`bits`](Self::bits) these are.
    #[inline]
    pub const fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    pub(crate) fn interned(index: u32) -> Self {
        Self(INTERNED | index)
    }

    /// The position among the module's interned constants, unless it is small or a global.
    #[inline]
    pub fn interned_index(self) -> Option<u32> {
        (self.0 & !INDEX_MASK == INTERNED).then_some(self.0 & INDEX_MASK)
    }
}

/// An operand.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value(u32);

/// What a [`Value`] names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ValueKind {
    /// An argument, or the result of an instruction.
    Inst(Inst),
    /// A block, of type `label`.
    Block(Block),
    /// Metadata as an argument: `metadata !3`.
    Metadata(Metadata),
    /// A local value as metadata: `metadata i32 %x`. It is not a use.
    Wrapped(Inst),
    /// A constant, which may be the address of a global.
    Constant(Constant),
}

impl Value {
    /// The most instructions, blocks, globals, constants or metadata that ids can name.
    pub const MAX_INDEX: u32 = INDEX_MASK;

    /// What this names.
    #[inline]
    pub fn kind(self) -> ValueKind {
        let index = self.0 & INDEX_MASK;
        match self.0 & !INDEX_MASK {
            0 => ValueKind::Inst(Inst(index)),
            BLOCK => ValueKind::Block(Block(index)),
            METADATA => ValueKind::Metadata(Metadata::from_index(index)),
            WRAPPED => ValueKind::Wrapped(Inst(index)),
            _ => ValueKind::Constant(Constant(self.0)),
        }
    }

    /// A local value as a metadata argument.
    pub fn wrapped(inst: Inst) -> Self {
        Self(WRAPPED | inst.0)
    }

    /// The argument or instruction that this names.
    #[inline]
    pub fn as_inst(self) -> Option<Inst> {
        (self.0 < BLOCK).then_some(Inst(self.0))
    }

    /// The block that this names.
    #[inline]
    pub fn as_block(self) -> Option<Block> {
        (self.0 & !INDEX_MASK == BLOCK).then_some(Block(self.0 & INDEX_MASK))
    }

    /// The metadata that this names.
    #[inline]
    pub fn as_metadata(self) -> Option<Metadata> {
        (self.0 & !INDEX_MASK == METADATA).then(|| Metadata::from_index(self.0 & INDEX_MASK))
    }

    /// The constant that this names.
    #[inline]
    pub fn as_constant(self) -> Option<Constant> {
        (self.0 >= GLOBAL).then_some(Constant(self.0))
    }

    /// The global whose address this is.
    #[inline]
    pub fn as_global(self) -> Option<Global> {
        Constant(self.0).as_global()
    }

    /// See [`Constant::as_small`].
    #[inline]
    pub fn as_small(self) -> Option<(Type, i32)> {
        Constant(self.0).as_small()
    }

    /// The value whose [`bits`](Self::bits) these are.
    #[inline]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }

    /// The id as a number, for sorting and hashing. It must never reach the output.
    #[inline]
    pub fn bits(self) -> u32 {
        self.0
    }
}

macro_rules! conversions {
    ($($from:ty => $to:ident: |$id:ident| $bits:expr;)*) => {$(
        impl From<$from> for $to {
            #[inline]
            fn from($id: $from) -> Self {
                $to($bits)
            }
        }
    )*};
}

conversions! {
    Inst => Value: |inst| inst.0;
    Block => Value: |block| BLOCK | block.0;
    Metadata => Value: |metadata| METADATA | metadata.index();
    Constant => Value: |constant| constant.0;
    Global => Value: |global| GLOBAL | global.0;
    Global => Constant: |global| GLOBAL | global.0;
}

impl fmt::Debug for Constant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.as_small(), self.as_global()) {
            (Some((ty, value)), _) => write!(formatter, "{ty:?} {value}"),
            (_, Some(global)) => global.fmt(formatter),
            _ => write!(formatter, "Constant({})", self.0 & INDEX_MASK),
        }
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.kind().fmt(formatter)
    }
}
