//! The instructions and pseudo-instructions that selection produces.
//!
//! A form has everything but its register operands. Those come in the order in which they were
//! selected: defs, uses, the registers of a memory operand, jump targets.

use lindworm_code::{Referent, RelocationKind};
use lindworm_codegen::Tracking;
use lindworm_ir::Global;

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
    /// What an opcode needs, and allows, beyond its bytes.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Traits: u8 {
        /// `REX.W` or `VEX.W`
        const WIDE = 1;
        /// A register operand may be a byte, so that 4 to 7 need a REX prefix.
        const BYTES = 1 << 1;
        const LOCKED = 1 << 2;
        /// It is an SSE instruction, and takes VEX in a function that has AVX.
        const VECTOR = 1 << 3;
        /// With VEX, it names its first source apart from its result.
        const MERGES = 1 << 4;
        /// `VEX.L`: it works on 256 bits.
        const LONG = 1 << 5;
        /// It is a packed instruction whose operands may change places.
        const COMMUTES = 1 << 6;
        /// It exists only with VEX.
        const EXTENDED = 1 << 7;
    }
}

/// An opcode with its prefixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Op {
    /// `66`, `F2`, `F3`, or zero.
    pub prefix: u8,
    /// What the opcode follows: nothing, `0F`, `0F 38` or `0F 3A`.
    pub map: u8,
    pub code: u8,
    pub traits: Traits,
    /// For a packed instruction, how many bytes it can read from any address; or zero.
    pub reads: u8,
}

impl Op {
    pub const fn plain(code: u8) -> Self {
        Self {
            prefix: 0,
            map: 0,
            code,
            traits: Traits::empty(),
            reads: 0,
        }
    }

    pub const fn escaped(code: u8) -> Self {
        Self {
            map: 1,
            ..Self::plain(code)
        }
    }

    /// `F3 0F code`, on integer registers.
    pub const fn repeated(code: u8) -> Self {
        Self {
            prefix: 0xf3,
            ..Self::escaped(code)
        }
    }

    pub const fn sse(prefix: u8, code: u8) -> Self {
        Self {
            prefix,
            ..Self::escaped(code).with(Traits::VECTOR)
        }
    }

    pub const fn with(self, more: Traits) -> Self {
        Self {
            traits: self.traits.union(more),
            ..self
        }
    }

    pub const fn has(self, traits: Traits) -> bool {
        self.traits.contains(traits)
    }

    pub const fn wide(self) -> Self {
        self.with(Traits::WIDE)
    }

    pub const fn on_bytes(self) -> Self {
        self.with(Traits::BYTES)
    }

    pub const fn locked(self) -> Self {
        self.with(Traits::LOCKED)
    }

    /// The size of an integer instruction that was made by [`sized`](Self::sized).
    pub const fn size(self) -> Size {
        match self.prefix {
            _ if self.has(Traits::WIDE) => Size::Quad,
            0x66 => Size::Word,
            _ if self.has(Traits::BYTES) => Size::Byte,
            _ => Size::Double,
        }
    }

    /// The form for another size of a 32-bit instruction, whose byte form is one opcode lower.
    pub const fn sized(self, size: Size) -> Self {
        match size {
            Size::Byte => Self {
                code: self.code - 1,
                ..self.on_bytes()
            },
            Size::Word => Self {
                prefix: 0x66,
                ..self
            },
            Size::Double => self,
            Size::Quad => self.wide(),
        }
    }
}

/// `mov register, register/memory`
pub const LOAD: Op = Op::plain(0x8b);
/// `mov register/memory, register`
pub const STORE: Op = Op::plain(0x89);
pub const LEA: Op = Op::plain(0x8d).wide();
pub const VZEROUPPER: &[u8] = &[0xc5, 0xf8, 0x77];
pub const ENDBR64: &[u8] = &[0xf3, 0x0f, 0x1e, 0xfa];
/// The prefix of an indirect jump or call whose target needs no `endbr64`.
pub const NOTRACK: u8 = 0x3e;
pub const TEST: Op = Op::plain(0x85);
pub const IMUL: Op = Op::escaped(0xaf);
pub const MOVZX_BYTE: Op = Op::escaped(0xb6).on_bytes();
pub const MOVZX_WORD: Op = Op::escaped(0xb7);
pub const MOVSXD: Op = Op::plain(0x63).wide();
pub const MOVAPS: Op = Op::sse(0, 0x28);
pub const MOVUPS_LOAD: Op = Op::sse(0, 0x10);
pub const MOVUPS_STORE: Op = Op::sse(0, 0x11);
pub const MOVSD_LOAD: Op = Op::sse(0xf2, 0x10);
pub const MOVSD_STORE: Op = Op::sse(0xf2, 0x11);
/// The group of `not`, `neg`, `mul` and `div`.
pub const UNARY: Op = Op::plain(0xf7);

/// An opcode whose ModRM byte holds three more of its bits in place of a register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Grouped(pub Op, pub u8);

pub const JUMP_INDIRECT: Grouped = Grouped(Op::plain(0xff), 4);
pub const FLD_EXTENDED: Grouped = Grouped(Op::plain(0xdb), 5);
pub const FSTP_EXTENDED: Grouped = Grouped(Op::plain(0xdb), 7);
pub const FNSTCW: Grouped = Grouped(Op::plain(0xd9), 7);

/// The eight arithmetic instructions that share their encodings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alu {
    Add,
    Or,
    Adc,
    Sbb,
    And,
    Sub,
    Xor,
    Cmp,
}

impl Alu {
    pub const ALL: [Self; 8] = [
        Self::Add,
        Self::Or,
        Self::Adc,
        Self::Sbb,
        Self::And,
        Self::Sub,
        Self::Xor,
        Self::Cmp,
    ];

    /// `op register/memory, register`
    pub const fn into_place(self, size: Size) -> Op {
        Op::plain(self as u8 * 8 + 1).sized(size)
    }

    /// `op register, register/memory`
    pub const fn op(self, size: Size) -> Op {
        Op::plain(self as u8 * 8 + 3).sized(size)
    }

    /// `op register/memory, value`, in its shortest encoding.
    pub fn with(self, size: Size, value: i32) -> (Grouped, Immediate) {
        let (code, immediate) = match i8::try_from(value) {
            Ok(_) if size != Size::Byte => (0x83, Immediate::sized(Size::Byte, value)),
            _ => (0x81, Immediate::sized(size, value)),
        };
        (Grouped(Op::plain(code).sized(size), self as u8), immediate)
    }
}

/// A number at the end of an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Immediate {
    pub value: i32,
    pub bytes: u8,
}

impl Immediate {
    pub const NONE: Self = Self { value: 0, bytes: 0 };

    pub const fn byte(value: u8) -> Self {
        Self::sized(Size::Byte, value as i32)
    }

    /// As wide as an instruction of this size takes, which is at most 32 bits.
    pub const fn sized(size: Size, value: i32) -> Self {
        let bytes = [1, 2, 4, 4][size as usize];
        Self { value, bytes }
    }
}

/// What a memory operand is relative to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// A register operand.
    Operand,
    Locals,
    Incoming,
    StackPointer,
    Pool,
    Symbol(Global),
}

/// A memory operand. Its base and index, if they are operands, are the last ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    pub anchor: Anchor,
    /// Zero if there is no index.
    pub scale: u8,
    pub offset: i32,
}

/// A segment register, by its prefix. `fs` has the thread pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Segment {
    Fs = 0x64,
    Gs = 0x65,
}

/// A condition code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Flag(pub u8);

impl Flag {
    pub const OVERFLOW: Self = Self(0);
    pub const BELOW: Self = Self(2);
    pub const ABOVE_OR_EQUAL: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const BELOW_OR_EQUAL: Self = Self(6);
    pub const ABOVE: Self = Self(7);
    pub const SIGN: Self = Self(8);
    pub const PARITY: Self = Self(10);
    pub const NO_PARITY: Self = Self(11);
    pub const LESS: Self = Self(12);
    pub const GREATER_OR_EQUAL: Self = Self(13);
    pub const LESS_OR_EQUAL: Self = Self(14);
    pub const GREATER: Self = Self(15);

    pub const fn inverse(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// What the flags must say after a comparison.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Flag(Flag),
    /// Equal, and no parity.
    OrderedEqual,
    /// Not equal, or parity.
    UnorderedUnequal,
}

impl Outcome {
    pub const fn inverse(self) -> Self {
        match self {
            Self::Flag(flag) => Self::Flag(flag.inverse()),
            Self::OrderedEqual => Self::UnorderedUnequal,
            Self::UnorderedUnequal => Self::OrderedEqual,
        }
    }
}

/// An instruction that sets the flags from one or two operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    /// The first against the last, which may be the same.
    Registers(Op),
    Immediate(Grouped, Immediate),
    /// The first and memory, in the order that the opcode says.
    Memory(Op, Memory),
    MemoryImmediate(Grouped, Memory, Immediate),
    X87,
}

/// An x86-64 instruction, or a fixed sequence that must not be split.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the fields are described with their variants")]
pub enum Form {
    /// `op first, last`
    Registers(Op, Immediate),
    /// `op first, last`, where the first is the ModRM byte's second field.
    Reversed(Op),
    /// `op first`
    Single(Grouped, Immediate),
    /// `op first, [memory]`, which only writes its register.
    Load(Op, Memory),
    /// The same, where the register is tied.
    Combine(Op, Memory),
    /// `op [memory], first`
    Store(Op, Memory),
    /// `op [memory]`
    OnMemory(Grouped, Memory, Immediate),
    /// These bytes. Any operands are fixed.
    Bytes(&'static [u8]),
    /// The first operand gets these bits.
    Integer(u64),
    /// The first operand gets an address, by `lea`, or from a table by `mov`.
    Symbol(Referent, RelocationKind),
    /// No code: the first operand, which is tied, is the last under another class.
    Reclass,
    /// `xorps first, first`
    Zero,
    /// `bswap first`
    ByteSwap(Size),
    /// Counts the leading or trailing zeros of the last operand into the first.
    CountZeros { leading: bool },
    /// `mul` or `imul last`, into `rax` and `rdx`. If `checked`, `dl` says whether it overflowed.
    Multiply {
        size: Size,
        signed: bool,
        checked: bool,
    },
    /// Divides `rax` by the last operand, into `rax` and `rdx`.
    Divide { size: Size, signed: bool },
    /// `op first, last`, and the second operand gets a flag.
    Checked(Op, Flag),
    /// `op first`, and the second operand gets a flag.
    SingleWithFlag(Grouped, Flag),
    /// An instruction whose ModRM byte names the operands at two positions; any others are fixed.
    /// Then the first operand's low byte may get a flag.
    Listed {
        op: Op,
        byte: Option<u8>,
        fields: [u8; 2],
        flag: Option<Flag>,
    },
    /// Two operations, the second with the first's carry: two tied defs, their uses, two more.
    Carrying(Alu, Alu),

    /// Compares the uses, and makes the def 0 or 1.
    Set(Comparison, Outcome),
    /// Moves the third operand to the first, which is tied, if comparing the rest has the outcome.
    Choose(Comparison, Outcome),
    /// Compares the uses, and jumps if they have the outcome.
    Branch(Comparison, Outcome),
    /// Jumps to the target.
    Jump,
    /// Jumps to the target that the first operand, which is tied, picks.
    JumpThroughTable,
    /// Jumps to the address in the first operand, which is one of the targets.
    JumpToAddress,
    /// Jumps to a fragment of inline assembly, which comes back. All operands are fixed.
    Fragment(u32),
    /// `ud2`
    Trap,
    /// Calls a symbol or the scratch register, with `vectors` in `al` if it is variadic.
    /// Operands in slots are results, which it pops from the x87 stack. If `is_wide`, an argument is
    /// in a 256-bit register.
    Call {
        callee: Option<Referent>,
        vectors: Option<u8>,
        tail: bool,
        is_wide: bool,
        safepoint: Option<std::num::NonZeroU32>,
        tracking: Tracking,
    },
    /// Returns. Operands in slots are results, which it pushes on the x87 stack.
    Return { is_wide: bool },

    /// `lock cmpxchg [memory], fourth`; the second operand says whether it swapped.
    CompareExchange(Size, Memory),
    /// `lock cmpxchg16b [rsi]`, with the scratch register for `rbx`; `cl` says whether it swapped.
    CompareExchangePair,
    /// Lowers the stack pointer by the last operand. The first gets the address of the room.
    GrowStack,
    /// `mov rsp, first`
    SetStack,
    /// The first operand gets the word at an offset in a segment: this one, or else the last operand.
    SegmentWord(Segment, i32),
    /// The first operand gets a thread-local's address, by the access that the kind belongs to.
    ThreadLocal(Global, RelocationKind),

    /// Loads from memory to the x87 stack, and pops to the first operand.
    X87Load(Grouped, Memory),
    /// Pushes the first operand on the x87 stack, and pops to memory.
    X87Store(Grouped, Memory),
    /// Pushes the second and third operand, runs `DE code`, and pops to the first.
    X87Binary(u8),
    /// Stores the operand, rounded toward zero, at this frame offset. It uses 12 bytes there.
    X87Truncate(i32),

    /// `op first, last but one, last`, with VEX.
    Three(Op),
    /// `vblendv first, second, third, fourth`
    Blend(Op),
    /// `vmaskmov` between the first operand and memory, under the second.
    MaskedMove(Op, Memory),
    /// `vpgather first, [last], second`, where the first two are tied. With a scale, the last has
    /// indices from the address before it.
    Gather(Op, Option<u8>),
    /// `vinsertf128 first, second, third, 1`
    JoinHalves,
    /// `vextractf128 first, second, 1`
    UpperHalf,
}
