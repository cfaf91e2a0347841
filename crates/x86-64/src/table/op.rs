//! A row's instruction at one width: what a form holds, and all that the encoder needs.

use std::fmt;

use super::rows::ROWS;
use super::{Operands, Reads, Row};
use crate::form::Flag;

/// The width of an integer operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Byte,
    Word,
    Double,
    Quad,
}

impl Size {
    /// The size that has exactly this many bits.
    pub fn exactly(bits: u32) -> Option<Self> {
        match bits {
            8 => Some(Self::Byte),
            16 => Some(Self::Word),
            32 => Some(Self::Double),
            64 => Some(Self::Quad),
            _ => None,
        }
    }

    pub const fn bytes(self) -> u8 {
        1 << self as u8
    }

    /// The size in which to compute `bits` when the upper ones do not matter.
    pub fn holding(bits: u32) -> Self {
        if bits <= 32 { Self::Double } else { Self::Quad }
    }
}

bitflags::bitflags! {
    /// What an encoding has beyond its opcode.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// `REX.W` or `VEX.W`
        const WIDE = 1;
        /// A register operand may be a byte, so that 4 to 7 need a REX prefix.
        const BYTES = 1 << 1;
        const LOCKED = 1 << 2;
        /// It takes VEX in a function that has AVX.
        const VECTOR = 1 << 3;
        /// With VEX, it names its first source apart from its result.
        const MERGES = 1 << 4;
        /// `VEX.L`: it works on 256 bits.
        const LONG = 1 << 5;
        /// It takes VEX in any function.
        const EXTENDED = 1 << 6;
    }
}

/// An instruction of the table. It carries its encoding, so that the `-O0` tier never looks there.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, align(4))]
pub struct Op {
    /// `66`, `F2`, `F3`, or zero.
    pub prefix: u8,
    /// What the opcode follows: nothing, `0F`, `0F 38` or `0F 3A`.
    pub map: u8,
    pub code: u8,
    /// The opcode's digit in the ModRM byte; or, without operands, any byte that follows it.
    pub extension: u8,
    pub traits: Traits,
    row: u16,
}

// It travels in one register.
const _: () = assert!(size_of::<Op>() == 8);

/// An encoding, as a row spells it.
#[derive(Clone, Copy)]
pub(super) struct Encoding(Op);

/// An encoding that never has VEX. The number's bytes are its prefix, escapes and opcode.
pub(super) const fn legacy(bytes: u32) -> Encoding {
    let (prefix, map) = match (bytes >> 8).to_be_bytes() {
        [_, prefix, 0x0f, 0x38] => (prefix, 2),
        [_, prefix, 0x0f, 0x3a] => (prefix, 3),
        [_, 0, prefix, 0x0f] => (prefix, 1),
        [_, 0, 0, prefix] => (prefix, 0),
        _ => panic!("an opcode has one prefix at most"),
    };
    Encoding(Op {
        prefix,
        map,
        code: bytes as u8,
        extension: 0,
        traits: Traits::empty(),
        row: 0,
    })
}

/// One that may have it.
pub(super) const fn sse(bytes: u32) -> Encoding {
    Encoding(legacy(bytes).0.with(Traits::VECTOR))
}

/// One that always has it.
pub(super) const fn vex(bytes: u32) -> Encoding {
    Encoding(sse(bytes).0.extended())
}

impl Encoding {
    /// `/digit`
    pub const fn digit(self, extension: u8) -> Self {
        Self(Op {
            extension,
            ..self.0
        })
    }

    /// The last byte of an instruction without operands.
    pub const fn then(self, extension: u8) -> Self {
        Self(Op {
            extension,
            ..self.0
        })
    }

    pub const fn wide(self) -> Self {
        Self(self.0.wide())
    }

    pub const fn long(self) -> Self {
        Self(self.0.long())
    }

    pub const fn on_bytes(self) -> Self {
        Self(self.0.with(Traits::BYTES))
    }

    pub const fn locked(self) -> Self {
        Self(self.0.with(Traits::LOCKED))
    }
}

impl Op {
    pub(super) const fn new(row: u16, operands: Operands, Encoding(op): Encoding) -> Self {
        match operands {
            Operands::RVM => Self {
                row,
                ..op.with(Traits::MERGES)
            },
            _ => Self { row, ..op },
        }
    }

    #[inline]
    pub fn row(self) -> &'static Row {
        &ROWS[usize::from(self.row)]
    }

    const fn with(self, more: Traits) -> Self {
        Self {
            traits: self.traits.union(more),
            ..self
        }
    }

    #[inline]
    pub const fn has(self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    /// The same on words of 64 bits.
    pub const fn wide(self) -> Self {
        self.with(Traits::WIDE)
    }

    /// The same on vectors of 256 bits.
    pub const fn long(self) -> Self {
        self.with(Traits::LONG)
    }

    /// The same with VEX.
    pub const fn extended(self) -> Self {
        self.with(Traits::EXTENDED)
    }

    /// The same on words of another size. The form for bytes is one opcode lower.
    pub const fn sized(self, size: Size) -> Self {
        match size {
            Size::Byte => Self {
                code: self.code - 1,
                ..self.with(Traits::BYTES)
            },
            Size::Word => Self {
                prefix: 0x66,
                ..self
            },
            Size::Double => self,
            Size::Quad => self.wide(),
        }
    }

    /// The size that [`sized`](Self::sized) gave it.
    pub const fn size(self) -> Size {
        match self.prefix {
            _ if self.has(Traits::WIDE) => Size::Quad,
            0x66 => Size::Word,
            _ if self.has(Traits::BYTES) => Size::Byte,
            _ => Size::Double,
        }
    }

    /// `cmovo` or `seto`, for another condition.
    pub const fn when(self, flag: Flag) -> Self {
        Self {
            code: self.code | flag.0,
            ..self
        }
    }

    /// How many bytes it reads, if its source may be anywhere in memory.
    pub fn bytes_read(self) -> Option<u8> {
        let vector = if self.has(Traits::LONG) { 32 } else { 16 };
        match self.row().reads {
            Reads::Kept => None,
            Reads::Sized => Some(self.size().bytes()),
            Reads::Bytes(bytes) => Some(bytes),
            Reads::Fraction(divisor) => Some(vector / divisor),
            Reads::Aligned => self.has(Traits::EXTENDED).then_some(vector),
        }
    }
}

impl fmt::Debug for Op {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} {:?}", self.row().mnemonic(), self.traits)
    }
}
