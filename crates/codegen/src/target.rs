//! What a target supplies: selection for operations on single parts, and the encoding of its forms.
//!
//! A *word* is an integer or pointer of up to 64 bits. Its bits above its width are undefined.
//! A *native float* is a `float`, `double` or `x86_fp80`. Everything else is legalized first.

use lindworm_code::Referent;
use lindworm_ir::{Global, IntPredicate, Intrinsic, Opcode, Ordering, RmwOperation, Type};

use crate::{
    Address, Assembler, Class, CodeLabel, Condition, Convention, Cursor, Location, Operand,
    Register, RegisterSet, Selector, Term, Virtual,
};

/// A processor that we compile for.
pub trait Target:
    SelectInteger + SelectFloat + SelectVector + SelectMemory + SelectControl
{
}

/// Turns instructions into bytes once their operands have places.
pub trait Encode: Convention + Sized + 'static {
    /// An instruction or pseudo-instruction, without its register operands.
    type Form: Copy + PartialEq;

    /// The registers that a tier may use freely and that calls destroy. Scratch registers are not
    /// among them: any form may overwrite those, but no move to or from a register does.
    const CALLER_SAVED: RegisterSet;
    /// The byte that fills the gap between the instructions and the constant pool.
    const PADDING: u8;

    /// Encodes the prologue, before the frame's size is known.
    fn start_function(code: &mut Assembler);

    /// Completes the prologue, now that it is.
    fn finish_function(code: &mut Assembler);

    /// Encodes a form, whose operands are in the order in which it was selected.
    fn encode(code: &mut Assembler, form: &Self::Form, operands: &[Location]);

    /// Encodes a move.
    fn encode_move(code: &mut Assembler, class: Class, to: Location, from: Location);
}

/// An operation on one word: on all its 64 bits, unless stated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WordOperation {
    /// Counts the leading zeros of a word that is not zero.
    LeadingZerosOfNonZero,
    /// Counts the trailing zeros of a word that is not zero.
    TrailingZerosOfNonZero,
    /// Reverses the low four bytes.
    HalfByteSwap,
    /// Counts leading zeros; 64 for zero.
    LeadingZeros,
    /// Counts trailing zeros; 64 for zero.
    TrailingZeros,
    /// Reverses the bytes.
    ByteSwap,
}

/// Selection for words.
pub trait SelectInteger: Encode {
    /// A word with these bits.
    fn integer(selector: &mut Selector<Self>, bits: u64) -> Virtual;

    /// Extends the low `bits` of a word to all 64.
    fn extend(selector: &mut Selector<Self>, word: Virtual, bits: u32, signed: bool) -> Virtual;

    /// Any binary instruction on words of `bits`.
    fn binary(
        selector: &mut Selector<Self>,
        opcode: Opcode,
        bits: u32,
        operands: [Term; 2],
    ) -> Virtual;

    /// An operation on a whole word.
    fn unary(selector: &mut Selector<Self>, operation: WordOperation, word: Virtual) -> Virtual;

    /// A word of `bits` rotated, if there is an instruction for that width.
    fn rotate(
        selector: &mut Selector<Self>,
        left: bool,
        bits: u32,
        operands: [Term; 2],
    ) -> Option<Virtual>;

    /// An `add`, `sub` or `mul` and whether it overflowed, if the processor tells for that width.
    fn checked(
        selector: &mut Selector<Self>,
        opcode: Opcode,
        signed: bool,
        bits: u32,
        operands: [Term; 2],
    ) -> Option<[Virtual; 2]>;

    /// An `add` or `sub` of two pairs of words, each with its low word first.
    fn add_pairs(
        selector: &mut Selector<Self>,
        opcode: Opcode,
        lhs: [Virtual; 2],
        rhs: [Virtual; 2],
    ) -> [Virtual; 2];

    /// The low and high word of a product.
    fn multiply_wide(
        selector: &mut Selector<Self>,
        signed: bool,
        operands: [Virtual; 2],
    ) -> [Virtual; 2];
}

/// Selection for native floats.
pub trait SelectFloat: Encode {
    /// An `fadd`, `fsub`, `fmul` or `fdiv`.
    fn float_binary(selector: &mut Selector<Self>, opcode: Opcode, operands: [Term; 2]) -> Virtual;

    /// Converts between native floats, or between one and a signed `i64`, rounding as the casts do.
    fn convert(selector: &mut Selector<Self>, term: Term, to: Type) -> Virtual;

    /// Moves 64 bits between [`Class::Int`] and [`Class::Float`] or [`Class::Vector`].
    fn transfer(selector: &mut Selector<Self>, part: Virtual, to: Class) -> Virtual;
}

/// Selection for 16-byte parts of vectors. What answers `None` goes lane by lane.
pub trait SelectVector: Encode {
    /// A binary instruction on lanes of type `lane`.
    fn vector_binary(
        selector: &mut Selector<Self>,
        opcode: Opcode,
        lane: Type,
        operands: [Virtual; 2],
    ) -> Option<Virtual>;

    /// Compares bytes. The low bit of each byte of the result is the answer.
    fn compare_bytes(
        selector: &mut Selector<Self>,
        predicate: IntPredicate,
        operands: [Virtual; 2],
    ) -> Option<Virtual>;

    /// Gathers the low bit of each byte into a word.
    fn gather_bits(selector: &mut Selector<Self>, bytes: Virtual) -> Option<Virtual>;

    /// A vector register of this class whose bits are all zero.
    fn zero_vector(selector: &mut Selector<Self>, class: Class) -> Virtual;

    /// Joins two parts into a [`Class::WideVector`], for a convention that asks for one.
    fn join_halves(selector: &mut Selector<Self>, halves: [Virtual; 2]) -> Virtual;

    /// Splits a [`Class::WideVector`].
    fn split_halves(selector: &mut Selector<Self>, wide: Virtual) -> [Virtual; 2];
}

/// Selection for addresses and memory.
pub trait SelectMemory: Encode {
    /// An address as a word.
    fn address_of(selector: &mut Selector<Self>, address: Address) -> Virtual;

    /// The address of a label, or of a global that may be far away.
    fn symbol(selector: &mut Selector<Self>, referent: Referent) -> Virtual;

    /// The address of a thread-local in the running thread.
    fn thread_local(selector: &mut Selector<Self>, variable: Global) -> Virtual;

    /// Loads 1, 2, 4 or 8 bytes into a word, zero-extended; 4, 8 or 16 into a vector register; or
    /// an `x86_fp80`.
    fn load(selector: &mut Selector<Self>, class: Class, bytes: u32, address: Address) -> Virtual;

    /// Stores the low bytes of a term of one part. The sizes are those of [`load`](Self::load).
    fn store(selector: &mut Selector<Self>, term: Term, bytes: u32, address: Address);

    /// Grows the stack by a multiple of 16 bytes, and gives the address of the new room.
    fn grow_stack(selector: &mut Selector<Self>, bytes: Virtual) -> Virtual;

    /// Loads an integer of 1, 2, 4, 8 or 16 aligned bytes, atomically.
    fn atomic_load(
        selector: &mut Selector<Self>,
        ty: Type,
        address: Address,
        ordering: Ordering,
    ) -> Term;

    /// Stores such an integer of up to 8 bytes.
    fn atomic_store(
        selector: &mut Selector<Self>,
        value: Term,
        address: Address,
        ordering: Ordering,
    );

    /// An `atomicrmw` on such an integer, if it needs no loop.
    fn atomic_update(
        selector: &mut Selector<Self>,
        operation: RmwOperation,
        value: Term,
        address: Address,
    ) -> Option<Term>;

    /// A strong `cmpxchg` on such an integer: the old value, and whether it was the expected one.
    fn compare_exchange(
        selector: &mut Selector<Self>,
        expected: Term,
        new: Term,
        address: Address,
    ) -> [Term; 2];

    /// A `fence` among all threads.
    fn fence(selector: &mut Selector<Self>, ordering: Ordering);
}

/// What is called.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// A symbol.
    Direct(Referent),
    /// The address in a word.
    Indirect(Virtual),
}

/// A call whose stack arguments have been stored.
#[derive(Clone, Copy, Debug)]
pub struct MachineCall<'a> {
    /// What is called.
    pub callee: Callee,
    /// The arguments in registers.
    pub arguments: &'a [Operand],
    /// The results. Those that have no fixed register come from the x87 stack, in order.
    pub results: &'a [Operand],
    /// What the arguments used.
    pub cursor: Cursor,
    /// Whether it takes the place of this function's frame.
    pub tail: bool,
    /// Where exceptions go.
    pub unwind: Option<CodeLabel>,
}

/// Selection for conditions, jumps, calls, and the intrinsics that need the target.
pub trait SelectControl: Encode {
    /// A word that is exactly 1 if a condition holds, and otherwise 0.
    fn test(selector: &mut Selector<Self>, condition: Condition) -> Virtual;

    /// The first part if a condition holds, and otherwise the second.
    fn choose(selector: &mut Selector<Self>, condition: Condition, parts: [Virtual; 2]) -> Virtual;

    /// Jumps if a condition holds.
    fn branch(selector: &mut Selector<Self>, condition: Condition, to: CodeLabel);

    /// Jumps.
    fn jump(selector: &mut Selector<Self>, to: CodeLabel);

    /// Jumps to the label that an index, known to be in range, picks.
    fn jump_through_table(selector: &mut Selector<Self>, index: Virtual, table: &[CodeLabel]);

    /// Jumps to an address, which is that of one of the labels.
    fn jump_to_address(selector: &mut Selector<Self>, address: Virtual, labels: &[CodeLabel]);

    /// Calls.
    fn call(selector: &mut Selector<Self>, call: MachineCall);

    /// Returns. The operands are as [`MachineCall::results`], but read.
    fn leave(selector: &mut Selector<Self>, results: &[Operand]);

    /// Stops the program.
    fn trap(selector: &mut Selector<Self>);

    /// Stores a variadic function's unnamed register arguments, and gives the frame offset.
    fn save_variadic(selector: &mut Selector<Self>, registers: &[(Register, Virtual)]) -> i32;

    /// A `va_arg`, if there is one for that type.
    fn next_variadic(selector: &mut Selector<Self>, list: Term, ty: Type) -> Option<Term>;

    /// An intrinsic on scalars with the result type `ty`, if the target has its own way to do it.
    fn intrinsic(
        selector: &mut Selector<Self>,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term>;

    /// The register that inline assembly calls by this name, without its braces.
    fn named_register(name: &[u8]) -> Option<Register>;
}
