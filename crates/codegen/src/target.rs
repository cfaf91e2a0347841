//! What a target supplies: selection for operations on single parts, and the encoding of its forms.
//!
//! A *word* is an integer or pointer of up to 64 bits. Its bits above its width are undefined.
//! A *native float* is a `float`, `double` or `x86_fp80`. Everything else is legalized first.

use lindworm_code::Referent;
use lindworm_ir::{
    FloatPredicate, Global, IntPredicate, Intrinsic, Opcode, Ordering, RmwOperation, Type,
};

use crate::EncodeDirectly;
use crate::{
    Abi, Address, Assembler, Class, CodeLabel, Condition, Cursor, Dialect, Emitter, Location,
    Operand, Register, Term, ThreadAccess, Variadic, Virtual,
};

/// A processor that we compile for.
pub trait Target:
    SelectInteger + SelectFloat + SelectVector + SelectMemory + SelectControl + EncodeDirectly + Dialect
{
}

/// Turns instructions into bytes once their operands have places.
pub trait Encode: Abi + Sized + 'static {
    /// An instruction or pseudo-instruction, without its register operands.
    type Form: Copy + PartialEq;

    /// The byte that fills the gap between the instructions and the constant pool.
    const PADDING: u8;
    /// The alignment of every function.
    const FUNCTION_ALIGN: u32;

    /// What does nothing, but must stand where an indirect jump lands if targets are marked.
    const LANDING: Self::Form;
    /// Whether that includes a jump through a table.
    const TRACKS_TABLES: bool;
    /// The shortest instruction that does nothing.
    const NO_OPERATION: &[u8];

    /// The length of a call through a register.
    const CALL_BYTES: u16;

    /// Encodes the prologue, before the frame's size is known.
    fn start_function(code: &mut Assembler);

    /// Completes the prologue, now that it is.
    fn finish_function(code: &mut Assembler);

    /// Encodes a form, whose operands are in the order in which it was selected.
    fn encode(code: &mut Assembler, form: &Self::Form, operands: &[Location]);

    /// Puts its number into a [late instruction](Assembler::late_instruction), unless it does not fit.
    fn complete(_instruction: &mut [u8], _number: i32) -> bool {
        unreachable!("this target has only whole late fields")
    }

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
    /// Counts the ones, where [`SelectInteger::counts_ones`] says so.
    CountOnes,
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
    fn integer(emitter: &mut Emitter<Self>, bits: u64) -> Virtual;

    /// Extends the low `bits` of a word to all 64.
    fn extend(emitter: &mut Emitter<Self>, word: Virtual, bits: u32, signed: bool) -> Virtual;

    /// Any binary instruction on words of `bits`.
    fn binary(
        emitter: &mut Emitter<Self>,
        opcode: Opcode,
        bits: u32,
        operands: [Term; 2],
    ) -> Virtual;

    /// Whether there is an instruction for [`WordOperation::CountOnes`].
    fn counts_ones(emitter: &Emitter<Self>) -> bool;

    /// An operation on a whole word.
    fn unary(emitter: &mut Emitter<Self>, operation: WordOperation, word: Virtual) -> Virtual;

    /// A word of `bits` rotated, if there is an instruction for that width.
    fn rotate(
        emitter: &mut Emitter<Self>,
        left: bool,
        bits: u32,
        operands: [Term; 2],
    ) -> Option<Virtual>;

    /// An `add`, `sub` or `mul` and whether it overflowed, if the processor tells for that width.
    fn checked(
        emitter: &mut Emitter<Self>,
        opcode: Opcode,
        signed: bool,
        bits: u32,
        operands: [Term; 2],
    ) -> Option<[Virtual; 2]>;

    /// An `add` or `sub` of two pairs of words, each with its low word first.
    fn add_pairs(
        emitter: &mut Emitter<Self>,
        opcode: Opcode,
        lhs: [Virtual; 2],
        rhs: [Virtual; 2],
    ) -> [Virtual; 2];

    /// The same, and then whether it overflowed.
    fn checked_pairs(
        emitter: &mut Emitter<Self>,
        opcode: Opcode,
        signed: bool,
        lhs: [Virtual; 2],
        rhs: [Virtual; 2],
    ) -> [Virtual; 3];

    /// The low and high word of a product.
    fn multiply_wide(
        emitter: &mut Emitter<Self>,
        signed: bool,
        operands: [Virtual; 2],
    ) -> [Virtual; 2];
}

/// Selection for native floats.
pub trait SelectFloat: Encode {
    /// Whether [`convert`](Self::convert) also takes and gives a `half`.
    const CONVERTS_HALF: bool = false;

    /// An `fneg`, if there is an instruction for its type.
    fn negate(_emitter: &mut Emitter<Self>, _term: Term) -> Option<Virtual> {
        None
    }

    /// Any cast between an integer and a float, if there is an instruction for just these types.
    fn convert_directly(
        _emitter: &mut Emitter<Self>,
        _term: Term,
        _to: Type,
        _signed: bool,
    ) -> Option<Virtual> {
        None
    }

    /// An `and`, `or` or `xor` of the bits of two floats, if it can be done in their registers.
    fn combine_bits(
        _emitter: &mut Emitter<Self>,
        _opcode: Opcode,
        _parts: [Virtual; 2],
    ) -> Option<Virtual> {
        None
    }

    /// A vector register with these bits, if that needs no load.
    fn literal(_emitter: &mut Emitter<Self>, _class: Class, _bits: u128) -> Option<Virtual> {
        None
    }

    /// An `fadd`, `fsub`, `fmul` or `fdiv`.
    fn float_binary(emitter: &mut Emitter<Self>, opcode: Opcode, operands: [Term; 2]) -> Virtual;

    /// Converts between native floats, or between one and a signed `i64`, rounding as the casts do.
    fn convert(emitter: &mut Emitter<Self>, term: Term, to: Type) -> Virtual;

    /// Moves a part's low bits, as many as both classes hold, to a register of another class.
    fn transfer(emitter: &mut Emitter<Self>, part: Virtual, to: Class) -> Virtual;
}

/// Something that is done to each lane of vector parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorOperation {
    /// A binary instruction.
    Binary(Opcode),
    /// A `mul` of `i32` lanes that all fit in 16 signed bits; the first operand's are not negative.
    MultiplyShort,
    /// A `mul` of `i64` lanes that are all extensions of their low halves, by the sign if this says so.
    MultiplyHalves(bool),
    /// The upper half of each product, which is signed if this says so.
    MultiplyHigh(bool),
    /// Multiplies signed `i16` lanes, and adds each two neighbours into an `i32`.
    MultiplyPairs,
    /// Adds up the distances between unsigned `i8` lanes, each eight into an `i64`.
    SumDistances,
    /// The mean of unsigned lanes, rounded up.
    Average,
    /// A shift by the second part's lanes, which are all the same.
    ShiftAll(Opcode),
    /// The first float if this predicate, `olt` or `ogt`, holds of the two, and otherwise the second.
    /// The parts may be scalars.
    Prefer(FloatPredicate),
    /// The same, but a NaN gives way to the other operand.
    PreferNumber(FloatPredicate),
    /// A shift of every lane by one number, which is less than its width.
    Shift(Opcode, u8),
    /// An `icmp`, which gives all ones or all zeros.
    Compare(IntPredicate),
    /// An `fcmp`, likewise.
    CompareFloats(FloatPredicate),
    /// Where the first part's lane is all ones, the second's; where it is all zeros, the third's.
    Choose,
    /// A cast between integers and floats of one width.
    Convert(Opcode),
    /// A reduction of a whole half, into its first lane.
    Reduce(Intrinsic),
    /// An intrinsic, with those of its arguments that are vectors.
    Intrinsic(Intrinsic),
}

/// What lanes are extended with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fill {
    /// Zeros.
    Zeros,
    /// Their signs.
    Signs,
    /// Themselves: they are all ones or all zeros.
    Copies,
}

/// What is known about lanes that are being truncated.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fit {
    /// Nothing.
    Unknown,
    /// They keep their values as unsigned numbers.
    Unsigned,
    /// They keep their values as signed numbers.
    Signed,
}

/// Selection for parts of vectors. What answers `None` goes lane by lane.
///
/// A *half* is a part of [`Class::Vector`], whether or not it was ever half of a wide one. The lanes
/// that go in and out of one are `i8` to `i64`, `float` or `double`.
pub trait SelectVector: Encode {
    /// Whether [`narrow`](Self::narrow) has more to do for lanes that may not fit.
    const NARROWS_BY_SATURATING: bool = false;

    /// Whether optimized code keeps long vectors in parts of [`Class::WideVector`].
    fn has_wide_parts(_features: Self::Features) -> bool {
        false
    }

    /// An operation on parts of one class, whose lanes have the type `lane`.
    fn vector(
        emitter: &mut Emitter<Self>,
        operation: VectorOperation,
        lane: Type,
        parts: &[Virtual],
    ) -> Option<Virtual>;

    /// Gathers the top bit of each lane of 8, 32 or 64 bits into a word.
    fn sign_bits(emitter: &mut Emitter<Self>, lane_bits: u32, part: Virtual) -> Virtual;

    /// Casts the first lanes of a half from one type to a wider one, enough to fill a class.
    fn widen(
        emitter: &mut Emitter<Self>,
        opcode: Opcode,
        lanes: [Type; 2],
        half: Virtual,
        class: Class,
    ) -> Option<Virtual>;

    /// Extends the lower and the upper lanes of a half from `bits` to twice that, if such steps are
    /// better than [`widen`](Self::widen).
    fn double_lanes(
        emitter: &mut Emitter<Self>,
        fill: Fill,
        bits: u32,
        half: Virtual,
    ) -> Option<[Virtual; 2]>;

    /// Truncates the lanes of two parts from `bits` to half that, into one part of the same class.
    fn narrow(emitter: &mut Emitter<Self>, bits: u32, fit: Fit, parts: [Virtual; 2]) -> Virtual;

    /// Casts the floats of a part to a type of half the width, into the first lanes of a half.
    fn narrow_floats(
        emitter: &mut Emitter<Self>,
        opcode: Opcode,
        lanes: [Type; 2],
        part: Virtual,
    ) -> Option<Virtual>;

    /// A half of these among the 32 bytes of two. A byte that is not given may be anything.
    fn shuffle(
        emitter: &mut Emitter<Self>,
        halves: [Virtual; 2],
        bytes: [Option<u8>; 16],
    ) -> Option<Virtual>;

    /// The same among the 64 bytes of two wide parts, if that is better than going by halves.
    fn shuffle_wide(
        _emitter: &mut Emitter<Self>,
        _parts: [Virtual; 2],
        _bytes: [Option<u8>; 32],
    ) -> Option<Virtual> {
        None
    }

    /// A part with one scalar in every lane.
    fn splat(emitter: &mut Emitter<Self>, scalar: Virtual, lane: Type, class: Class) -> Virtual;

    /// A half with these scalars in its first lanes.
    fn build(emitter: &mut Emitter<Self>, lane: Type, scalars: &[Option<Virtual>]) -> Virtual;

    /// One lane of a half.
    fn extract(emitter: &mut Emitter<Self>, half: Virtual, lane: Type, index: u32) -> Virtual;

    /// A half with one lane replaced by a scalar.
    fn insert(
        emitter: &mut Emitter<Self>,
        operands: [Virtual; 2],
        lane: Type,
        index: u32,
    ) -> Option<Virtual>;

    /// Loads the lanes whose mask is all ones, and makes the others zero.
    fn masked_load(
        _emitter: &mut Emitter<Self>,
        _lane: Type,
        _mask: Virtual,
        _address: Address,
    ) -> Option<Virtual> {
        None
    }

    /// Stores the lanes of a part whose lanes in a mask are all ones.
    fn masked_store(
        _emitter: &mut Emitter<Self>,
        _lane: Type,
        _operands: [Virtual; 2],
        _address: Address,
    ) -> Option<()> {
        None
    }

    /// Replaces the four lanes of a part, where a mask says, with what a wide part's pointers point to.
    fn gather(_emitter: &mut Emitter<Self>, _operands: [Virtual; 3]) -> Option<Virtual> {
        None
    }

    /// A vector register of this class whose bits are all zero.
    fn zero_vector(emitter: &mut Emitter<Self>, class: Class) -> Virtual;

    /// Joins two parts into a [`Class::WideVector`].
    fn join_halves(_emitter: &mut Emitter<Self>, _halves: [Virtual; 2]) -> Virtual {
        unreachable!("this target has no wide parts")
    }

    /// Splits a [`Class::WideVector`].
    fn split_halves(_emitter: &mut Emitter<Self>, _wide: Virtual) -> [Virtual; 2] {
        unreachable!("this target has no wide parts")
    }
}

/// Selection for addresses and memory.
pub trait SelectMemory: Encode {
    /// With more uses than this, an address with an index is better computed once. That is so where
    /// an access cannot have both an index and an offset.
    const MOST_INDEXED_USES: u8 = u8::MAX;
    /// The same where some lie in other blocks, so that two registers stay in use for one.
    const MOST_DISTANT_USES: u8 = 4;

    /// An address as a word.
    fn address_of(emitter: &mut Emitter<Self>, address: Address) -> Virtual;

    /// The address of a label, or of a global that may be far away.
    fn symbol(emitter: &mut Emitter<Self>, referent: Referent) -> Virtual;

    /// The address of a thread-local in the running thread.
    fn thread_local(emitter: &mut Emitter<Self>, variable: Global, access: ThreadAccess)
    -> Virtual;

    /// Loads 1, 2, 4 or 8 bytes into a word, zero-extended; 4, 8, 16 or 32 into a vector register; or
    /// an `x86_fp80`.
    fn load(emitter: &mut Emitter<Self>, class: Class, bytes: u32, address: Address) -> Virtual;

    /// Stores the low bytes of a term of one part. The sizes are those of [`load`](Self::load).
    fn store(emitter: &mut Emitter<Self>, term: Term, bytes: u32, address: Address);

    /// Grows the stack by a multiple of 16 bytes, and gives the address of the new room.
    fn grow_stack(emitter: &mut Emitter<Self>, bytes: Virtual) -> Virtual;

    /// Loads an integer of 1, 2, 4, 8 or 16 aligned bytes, atomically.
    fn atomic_load(
        emitter: &mut Emitter<Self>,
        ty: Type,
        address: Address,
        ordering: Ordering,
    ) -> Term;

    /// Stores such an integer of up to 8 bytes.
    fn atomic_store(emitter: &mut Emitter<Self>, value: Term, address: Address, ordering: Ordering);

    /// An `atomicrmw` on such an integer, if it needs no loop.
    fn atomic_update(
        emitter: &mut Emitter<Self>,
        operation: RmwOperation,
        value: Term,
        address: Address,
    ) -> Option<Term>;

    /// A strong `cmpxchg` on such an integer: the old value, and whether it was the expected one.
    fn compare_exchange(
        emitter: &mut Emitter<Self>,
        expected: Term,
        new: Term,
        address: Address,
    ) -> [Term; 2];

    /// A `fence` among all threads.
    fn fence(emitter: &mut Emitter<Self>, ordering: Ordering);
}

/// What is called.
#[derive(Clone, Copy, Debug)]
pub enum Callee {
    /// A symbol.
    Direct(Referent),
    /// The address in a word.
    Indirect(Virtual),
    /// So many bytes that tools may overwrite. They start with a call if there is an address, and do
    /// nothing else. The [safepoint](MachineCall::safepoint) is where they start.
    Patchable(Option<Virtual>, u16),
}

/// What the marking of branch targets changes about a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tracking {
    /// Nothing.
    Usual,
    /// `nocf_check`: the callee may have no mark.
    Unchecked,
    /// `returns_twice`: the second return is a jump, so a mark follows the call.
    ReturnsByJump,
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
    /// What the arguments used, and their convention.
    pub cursor: Cursor,
    /// Whether it takes the place of this function's frame.
    pub tail: bool,
    /// The bytes that the callee pops. For a tail call, those to pop before it.
    pub popped: u16,
    /// Where exceptions go.
    pub unwind: Option<CodeLabel>,
    /// What to give to [`Assembler::safepoint`] right after the call instruction.
    pub safepoint: Option<std::num::NonZeroU32>,
    /// How it meets marked branch targets.
    pub tracking: Tracking,
}

/// Selection for conditions, jumps, calls, and the intrinsics that need the target.
pub trait SelectControl: Encode {
    /// A word that is exactly 1 if a condition holds, and otherwise 0.
    fn test(emitter: &mut Emitter<Self>, condition: Condition) -> Virtual;

    /// The first part if a condition holds, and otherwise the second.
    fn choose(emitter: &mut Emitter<Self>, condition: Condition, parts: [Virtual; 2]) -> Virtual;

    /// The same between two words, if it is better done before they are in registers.
    fn choose_words(
        _emitter: &mut Emitter<Self>,
        _condition: Condition,
        _words: [Term; 2],
    ) -> Option<Virtual> {
        None
    }

    /// Jumps if a condition holds.
    fn branch(emitter: &mut Emitter<Self>, condition: Condition, to: CodeLabel);

    /// Jumps.
    fn jump(emitter: &mut Emitter<Self>, to: CodeLabel);

    /// Jumps to the label that an index, known to be in range, picks.
    fn jump_through_table(emitter: &mut Emitter<Self>, index: Virtual, table: &[CodeLabel]);

    /// Jumps to an address, which is that of one of the labels.
    fn jump_to_address(emitter: &mut Emitter<Self>, address: Virtual, labels: &[CodeLabel]);

    /// Calls.
    fn call(emitter: &mut Emitter<Self>, call: MachineCall);

    /// Returns. The operands are as [`MachineCall::results`], but read.
    fn leave(emitter: &mut Emitter<Self>, results: &[Operand]);

    /// The prologue of a funclet, which then runs with its function's frame pointer.
    fn enter_funclet(_emitter: &mut Emitter<Self>) {
        unreachable!("this target has no system with funclets")
    }

    /// Returns from a funclet. The unwinder goes on at `next`; a catch handler tells it so.
    fn leave_funclet(_emitter: &mut Emitter<Self>, _next: Option<CodeLabel>, _is_catch: bool) {
        unreachable!("this target has no system with funclets")
    }

    /// A return address without any signature.
    fn plain_return_address(_emitter: &mut Emitter<Self>, address: Virtual) -> Virtual {
        address
    }

    /// Stops the program.
    fn trap(emitter: &mut Emitter<Self>);

    /// Stores a variadic function's unnamed register arguments, and gives the frame offset. This and
    /// the next two are for a [`VariadicList::Record`](crate::VariadicList::Record).
    fn save_variadic(emitter: &mut Emitter<Self>, registers: &[(Register, Virtual)]) -> i32;

    /// A `va_start`.
    fn start_variadic(emitter: &mut Emitter<Self>, list: Address, variadic: Variadic);

    /// A `va_arg` of a word, a `float` or a `double`.
    fn next_variadic(emitter: &mut Emitter<Self>, list: Address, ty: Type) -> Term;

    /// An intrinsic on scalars with the result type `ty`, if the target has its own way to do it.
    fn intrinsic(
        emitter: &mut Emitter<Self>,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term>;

    /// Reads, or writes, a register that `llvm.read_register` can name besides the two pointers.
    fn special_register(
        _emitter: &mut Emitter<Self>,
        _name: &str,
        _new: Option<Term>,
        _ty: Type,
    ) -> Option<Term> {
        None
    }

    /// An intrinsic of this target alone, by its whole name, if the call has the right types.
    fn own_intrinsic(
        _emitter: &mut Emitter<Self>,
        _name: &[u8],
        _arguments: &[Term],
        _ty: Type,
    ) -> Option<Term> {
        None
    }
}
