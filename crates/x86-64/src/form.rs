//! The instructions and pseudo-instructions that selection produces.
//!
//! A form has everything but its register operands. Those come in the order in which they were
//! selected: defs, uses, the registers of a memory operand, jump targets.

use lindworm_code::{Referent, RelocationKind};
use lindworm_codegen::Tracking;
use lindworm_ir::Global;
use lindworm_ir::IntPredicate;

use crate::table::{Alu, Op, Size};

/// The prefix of an indirect jump or call whose target needs no `endbr64`.
pub const NOTRACK: u8 = 0x3e;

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

    /// The one that `cmp` sets if a predicate holds.
    #[inline]
    pub fn of(predicate: IntPredicate) -> Self {
        match predicate {
            IntPredicate::Eq => Self::EQUAL,
            IntPredicate::Ne => Self::NOT_EQUAL,
            IntPredicate::Ugt => Self::ABOVE,
            IntPredicate::Uge => Self::ABOVE_OR_EQUAL,
            IntPredicate::Ult => Self::BELOW,
            IntPredicate::Ule => Self::BELOW_OR_EQUAL,
            IntPredicate::Sgt => Self::GREATER,
            IntPredicate::Sge => Self::GREATER_OR_EQUAL,
            IntPredicate::Slt => Self::LESS,
            IntPredicate::Sle => Self::LESS_OR_EQUAL,
        }
    }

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
    Immediate(Op, Immediate),
    /// The first and memory, in the order that the opcode says.
    Memory(Op, Memory),
    MemoryImmediate(Op, Memory, Immediate),
    X87,
}

/// What sets the flags for a branch while it computes its tied defs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// `op first, last`
    Registers(Op),
    /// `op first`
    Immediate(Op, Immediate),
    /// As [`Form::Carrying`].
    Pair(Alu, Alu),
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
    Single(Op, Immediate),
    /// `op first, [memory]`, which only writes its register.
    Load(Op, Memory),
    /// The same, where the register is tied.
    Combine(Op, Memory),
    /// `op [memory], first`
    Store(Op, Memory),
    /// `op [memory]`
    OnMemory(Op, Memory, Immediate),
    /// `op`, whose operands, if any, are fixed.
    Alone(Op),
    /// No code. Any operands are fixed.
    Nothing,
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
    SingleWithFlag(Op, Flag),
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
    /// The same, with a third def that gets a flag.
    CheckedPair(Alu, Alu, Flag),

    /// Compares the uses, and makes the def 0 or 1.
    Set(Comparison, Outcome),
    /// Moves the third operand to the first, which is tied, if comparing the rest has the outcome.
    Choose(Comparison, Outcome),
    /// Compares the uses, and jumps if they have the outcome.
    Branch(Comparison, Outcome),
    /// Does arithmetic on the operands before the target, and jumps if that sets the flag.
    BranchAfter(Arithmetic, Flag),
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
    /// Calls a symbol or the last register operand, with `vectors` in `al` if it is variadic.
    /// Operands in slots are results, which it pops from the x87 stack. If `is_wide`, an argument is
    /// in a 256-bit register.
    Call {
        callee: Option<Referent>,
        vectors: Option<u8>,
        tail: bool,
        popped: u16,
        is_wide: bool,
        safepoint: Option<std::num::NonZeroU32>,
        tracking: Tracking,
    },
    /// The same for a callee that keeps no frame pointer. That register takes the first word of the
    /// outgoing area, and waits in the second.
    CallWithoutFrame(Option<Referent>),
    /// So many bytes at a safepoint. If `calls`, they start with a call of the last register operand.
    Patchable {
        bytes: u16,
        calls: bool,
        safepoint: Option<std::num::NonZeroU32>,
    },
    /// Stores where to come back to in the buffer that `rdi` points to. `eax` is 0 now, and 1 then.
    SetJump,
    /// Goes back to the frame in that buffer.
    LongJump,
    /// Returns. Operands in slots are results, which it pushes on the x87 stack.
    Return { is_wide: bool },

    /// The prologue of a funclet.
    EnterFunclet,
    /// Its epilogue. If this says so, it returns the address of its target.
    LeaveFunclet(bool),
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
    X87Load(Op, Memory),
    /// Pushes the first operand on the x87 stack, and pops to memory.
    X87Store(Op, Memory),
    /// Pushes the second and third operand, runs `op`, and pops to the first.
    X87Binary(Op),
    /// Stores the operand, rounded toward zero, at this frame offset. It uses 12 bytes there.
    X87Truncate(i32),

    /// `op first, last but one, last`, with VEX.
    Three(Op),
    /// `op first, second, third`: a tied [`Registers`](Self::Registers) with VEX, freed of its tie.
    Untied(Op, Immediate),
    /// `op first, second, [memory]`, likewise.
    UntiedCombine(Op, Memory),
    /// `op first, second`, likewise.
    UntiedSingle(Op, Immediate),
    /// Adds the product of the third operand and memory to the first, which is tied.
    Fused(Op, Memory),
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
