//! The instructions and pseudo-instructions that selection produces.
//!
//! A form has everything but its register operands. Those come in the order in which they were
//! selected: defs, uses, the registers of a memory operand or a comparison, jump targets.

use std::num::NonZeroU32;

use lindworm_code::Referent;
use lindworm_codegen::{ThreadAccess, Tracking};
use lindworm_ir::Global;

/// The width of an integer operation, named as its registers are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    W,
    X,
}

impl Size {
    /// The size that has exactly this many bits.
    pub fn exactly(bits: u32) -> Option<Self> {
        matches!(bits, 32 | 64).then(|| Self::holding(bits))
    }

    /// The size in which to compute `bits` when the upper ones do not matter.
    pub fn holding(bits: u32) -> Self {
        if bits <= 32 { Self::W } else { Self::X }
    }

    pub const fn bits(self) -> u8 {
        32 << self as u8
    }

    /// An opcode for this size, given the one for 32 bits.
    pub const fn of(self, opcode: u32) -> u32 {
        opcode | (self as u32) << 31
    }
}

/// Where the numbers of a destination, of two sources and of an addend go.
pub const D: u8 = 0;
pub const N: u8 = 5;
pub const M: u8 = 16;
pub const A: u8 = 10;
/// For an operand that has no field, as a tied use.
pub const NOWHERE: u8 = 32;

/// An instruction that lacks only its registers, and the bit at which each one's number goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Word(pub u32, pub [u8; 4]);

impl Word {
    /// With its operands in the order in which assembly has them.
    pub const fn new(bits: u32) -> Self {
        Self(bits, [D, N, M, A])
    }
}

/// The instructions whose second source may be shifted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Alu {
    Add = 0x0b00_0000,
    Sub = 0x4b00_0000,
    And = 0x0a00_0000,
    Or = 0x2a00_0000,
    Xor = 0x4a00_0000,
    AndNot = 0x0a20_0000,
    OrNot = 0x2a20_0000,
    XorNot = 0x4a20_0000,
    AddWithFlags = 0x2b00_0000,
    SubWithFlags = 0x6b00_0000,
    AndWithFlags = 0x6a00_0000,
}

impl Alu {
    /// Whether it adds or subtracts. Only those can extend a source, and only the others rotate one.
    pub fn is_arithmetic(self) -> bool {
        self as u32 & 1 << 24 != 0
    }
}

/// A shift or rotation, by its number in instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shift {
    Left,
    Right,
    RightSigned,
    Rotate,
}

/// The low bits of a register, extended to all 64.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Extension {
    pub bits: u8,
    pub signed: bool,
}

impl Extension {
    pub const NONE: Self = Self {
        bits: 64,
        signed: false,
    };

    /// Whether an `add` can do it to its second source.
    pub fn is_usual(self) -> bool {
        matches!(self.bits, 8 | 16 | 32)
    }

    /// Its field in an `add`, a load or a store.
    pub fn option(self) -> u32 {
        (u32::from(self.signed) << 2 | (self.bits.ilog2() - 3)) << 13
    }
}

/// What an instruction first does to its second source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Modifier {
    Shifted(Shift, u8),
    /// Extends it, then shifts it left by at most 4.
    Extended(Extension, u8),
}

impl Modifier {
    pub const NONE: Self = Self::Shifted(Shift::Left, 0);
}

/// What a load or store moves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Access {
    /// The logarithm of its size.
    pub log: u8,
    pub is_vector: bool,
    /// Whether a load extends the sign.
    pub signed: bool,
    /// Whether it may share an instruction with its neighbour.
    pub may_pair: bool,
}

/// What a memory operand is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// A register operand.
    Operand,
    /// Two register operands, without an offset. The second may be scaled by the size of the access.
    Indexed {
        extension: Extension,
        is_scaled: bool,
    },
    Locals,
    Incoming,
    StackPointer,
    Pool,
    /// A global. In a load or store, the address is a multiple of the size.
    Symbol(Global),
}

/// A memory operand. Its registers, if it has any, are the last operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub anchor: Anchor,
    pub offset: i32,
}

/// A condition code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag(pub u8);

impl Flag {
    pub const EQUAL: Self = Self(0);
    pub const NOT_EQUAL: Self = Self(1);
    pub const HIGHER_OR_SAME: Self = Self(2);
    pub const LOWER: Self = Self(3);
    pub const MINUS: Self = Self(4);
    pub const PLUS: Self = Self(5);
    pub const OVERFLOW: Self = Self(6);
    pub const NO_OVERFLOW: Self = Self(7);
    pub const HIGHER: Self = Self(8);
    pub const LOWER_OR_SAME: Self = Self(9);
    pub const GREATER_OR_EQUAL: Self = Self(10);
    pub const LESS: Self = Self(11);
    pub const GREATER: Self = Self(12);
    pub const LESS_OR_EQUAL: Self = Self(13);

    pub const fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }

    /// As the field of a conditional select or comparison.
    pub const fn field(self) -> u32 {
        (self.0 as u32) << 12
    }
}

/// What sets the flags from the last one or two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// `cmp` or `tst` of two registers.
    Registers(Alu, Size, Modifier),
    /// `cmp` or `cmn`
    Immediate(Size, i32),
    /// `tst`, with the fields of its mask.
    Mask(Size, u32),
    /// `tst` of one bit.
    Bit(u8),
    /// `fcmp`. If `unordered_is_equal`, operands that are unordered count as equal.
    Floats {
        is_double: bool,
        unordered_is_equal: bool,
    },
    /// `fcmp` with zero.
    FloatWithZero { is_double: bool },
}

/// One of the two things that a conditional select chooses between. Only registers are operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arm {
    Register,
    /// 0, 1 or -1. Only the second arm may be other than zero.
    Literal(i8),
}

/// An AArch64 instruction, or a fixed sequence that must not be split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are described with their variants")]
pub enum Form {
    /// One instruction that only writes its def.
    Pure(Word),
    /// One instruction that does more.
    Effect(Word),
    /// One instruction without operands.
    Fixed(u32),
    /// One instruction that makes a constant in a vector register.
    Literal(u32),
    /// The def gets these bits.
    Integer(u64),
    /// `op first, second, third`
    Binary(Alu, Size, Modifier),
    /// Adds a number of up to 24 bits, or subtracts one.
    AddImmediate(Size, i32),
    /// A logical instruction with a mask that it can hold.
    Logical(Alu, Size, u64),
    /// `mvn`
    Not(Size),
    /// A shift by a number.
    Shift(Shift, Size, u8),
    /// Extends, then shifts left.
    Extend(Extension, u8),
    /// `mul`
    Multiply(Size),
    /// A move between vector registers of two classes. It vanishes if they are the same one.
    Reclass,
    /// An `adds` or `subs` of the two uses; the second def gets a flag.
    Checked(Alu, Size, Flag),
    /// Adds or subtracts two pairs of words. The first def is early.
    Carrying(Alu),
    /// The same, with a third def that gets a flag.
    CheckedPair(Alu, Flag),

    /// Compares the uses, and makes the def 0 or 1.
    Set(Comparison, Flag),
    /// Picks the first arm if the comparison sets the flag, and otherwise the second.
    Choose(Comparison, Flag, [Arm; 2]),
    /// The same between two floats or, if `is_vector`, two whole vector registers.
    ChooseFloat {
        comparison: Comparison,
        flag: Flag,
        is_vector: bool,
    },
    /// Compares the uses, and jumps if that sets the flag.
    Branch(Comparison, Flag),
    /// As [`Checked`](Self::Checked) without its second def, and jumps if that sets the flag.
    BranchAfter(Alu, Size, Flag),
    /// The same for [`CheckedPair`](Self::CheckedPair).
    BranchAfterPair(Alu, Flag),
    /// Jumps to the target.
    Jump,
    /// Jumps to the target that the first operand picks.
    JumpThroughTable,
    /// Jumps to the address in the first operand, which is one of the targets.
    JumpToAddress,
    /// Jumps to a fragment of inline assembly, which comes back. All operands are fixed.
    Fragment(u32),
    /// No code. All operands are fixed.
    Nothing,
    /// `brk`
    Trap,
    /// Calls a symbol, or else the last use.
    Call {
        callee: Option<Referent>,
        tail: bool,
        popped: u16,
        safepoint: Option<NonZeroU32>,
        tracking: Tracking,
    },
    /// The same for a callee that keeps no frame pointer, which waits in the outgoing area.
    CallWithoutFrame(Option<Referent>),
    /// So many bytes at a safepoint. If `calls`, they start with a call of the last use.
    Patchable {
        bytes: u16,
        calls: bool,
        safepoint: Option<NonZeroU32>,
    },
    /// The first operand gets the second, a return address, without its signature. It overwrites `x30`.
    StripSignature,
    /// Returns.
    Return,

    /// Loads the first operand.
    Load(Access, Memory),
    /// Stores the first operand.
    Store(Access, Memory),
    /// Stores zeros.
    StoreZero(Access, Memory),
    /// The def gets an address that has no register operand.
    Address(Memory),
    /// The def gets the address of a label, or that of a global from a table.
    Symbol(Referent),
    /// The def gets a thread-local's address. With a descriptor it is `x0`, and `x1` is destroyed.
    ThreadLocal(Global, ThreadAccess),
    /// Lowers the stack pointer by the use. The def gets the address of the room.
    GrowStack,

    /// An exclusive loop on `1 << log` bytes. The early def gets what the first use points to, and
    /// memory the result of an operation with the second use, or else that use itself.
    AtomicUpdate { log: u8, operation: Option<Alu> },
    /// The same for a `cmpxchg`: the old value and the success; the pointer, the expected and the
    /// new value.
    CompareExchange { log: u8 },
    /// The same on 16 bytes, where each value is two operands. All defs are early.
    CompareExchangePair,
}
