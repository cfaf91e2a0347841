//! What a target says about where arguments and results go.
//!
//! Shared code cuts a value of any type into *pieces*, as `llc` does: integers and pointers of up
//! to 64 bits, floating-point numbers, and vectors of a register's size. The target places them.

use lindworm_code::Architecture;
use lindworm_ir::{CallingConvention, Type, VectorType};

use crate::{Register, RegisterSet};

/// What an argument's attributes or type change about the place of a piece.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    /// Nothing.
    Plain,
    /// It is a half of an `i128` argument.
    Half,
    /// It is the first of the several words of an integer or vector.
    Leading,
    /// It is the first of an array whose pieces are all alike, as C's small structs become.
    Block {
        /// How many pieces the array has.
        count: u32,
        /// The alignment of its copy on the stack.
        align: u32,
    },
    /// `nest`
    Nest,
    /// `sret`, or the hidden pointer to a result that does not fit in registers.
    ResultPointer,
    /// `byval`: what it points to is copied to the stack.
    ByValue {
        /// The size of the copy.
        bytes: u64,
        /// Its alignment.
        align: u32,
    },
}

/// Where a piece goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spot {
    /// In a register.
    Register(Register),
    /// At this offset among the stack arguments.
    Stack(u64),
    /// On the x87 stack, as an `x86_fp80`.
    FloatStack,
}

/// How much the pieces placed so far have used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    /// Whether the function is variadic.
    pub variadic: bool,
    /// The number of integer registers.
    pub integers: u8,
    /// The number of vector registers.
    pub vectors: u8,
    /// The number of x87 registers.
    pub floats: u8,
    /// The bytes of stack.
    pub stack_bytes: u64,
    /// The largest alignment of anything on the stack.
    pub stack_align: u32,
    /// Where the second half of an `i128` goes, once the first is placed.
    pub second_half: Option<Spot>,
    /// How many pieces of a [`Passing::Block`] are yet to be packed on the stack.
    pub packed_left: u32,
}

impl Cursor {
    /// Takes room on the stack.
    pub fn push(&mut self, bytes: u64, align: u32) -> u64 {
        let offset = self.stack_bytes.next_multiple_of(align.into());
        self.stack_bytes = offset.saturating_add(bytes).min(1 << 62);
        self.stack_align = self.stack_align.max(align);
        offset
    }
}

/// What `va_start` needs to know about a variadic function.
#[derive(Clone, Copy, Debug)]
pub struct Variadic {
    /// What the named parameters used.
    pub named: Cursor,
    /// The frame offset at which the target saved the other registers.
    pub save_area: i32,
}

/// How a vector is cut into pieces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum VectorPassing {
    /// Each lane goes as a scalar.
    Lanes,
    /// Each lane, of 64 bits, goes as a `double`.
    Doubles,
    /// The lanes are widened to `lane_bits`, then packed into registers of `register_bytes`.
    Packed {
        /// The width of a lane in the register.
        lane_bits: u32,
        /// The size of each piece.
        register_bytes: u32,
    },
}

/// A target's calling conventions.
pub trait Convention {
    /// What a function's attributes say about the processor.
    type Features: Copy + Default;

    /// The processor, which decides what some attributes mean.
    const ARCHITECTURE: Architecture;
    /// Whether the processor faults on a stack pointer that is not aligned, so that no caller has one.
    const CHECKS_STACK_ALIGNMENT: bool;
    /// The offset of the first stack argument from [`Base::Incoming`](crate::Base::Incoming).
    const INCOMING_OFFSET: i32;
    /// Every register in which a variadic function may get something.
    const VARIADIC_REGISTERS: RegisterSet;
    /// Those of them that a `noimplicitfloat` function does not save.
    const IMPLICIT_FLOAT_REGISTERS: RegisterSet = RegisterSet::EMPTY;
    /// Where a landing pad finds the exception and the selector.
    const EXCEPTION_REGISTERS: [Register; 2];
    /// Where a function hands back the pointer to its result, if it does.
    const RETURNED_POINTER: Option<Register>;
    /// C's `long double`. No other target's is supported.
    const LONG_DOUBLE: Type;
    /// Whether an `i1` is passed and returned as 0 or 1, even without `zeroext`.
    const EXTENDS_BOOLEANS: bool;
    /// Whether a function that calls others joins the chain of frame pointers without being asked.
    const LINKS_FRAMES: bool;

    /// Whether pointers into an address space are ordinary 64-bit addresses.
    fn is_flat(address_space: u32) -> bool;

    /// Reads a processor's name and lists of features.
    fn features(cpu: &[u8], lists: [&[u8]; 2], is_host: bool) -> Self::Features;

    /// Whether optimized code for these features is encoded in the target's extended way.
    fn is_extended(_features: Self::Features) -> bool {
        false
    }

    /// The registers that a convention keeps beyond those that C keeps; `None` if unsupported.
    fn also_preserved(convention: CallingConvention) -> Option<RegisterSet>;

    /// How a vector whose lanes have `lane_bits` is passed and returned.
    fn vector_passing(
        features: Self::Features,
        vector: VectorType,
        lane_bits: u32,
    ) -> VectorPassing;

    /// Places the next piece of the arguments. A vector piece comes with its size.
    fn argument(cursor: &mut Cursor, piece: Type, bytes: u32, passing: Passing) -> Spot;

    /// Places the next piece of the result. If any gets no place, the result goes through memory.
    fn result(cursor: &mut Cursor, piece: Type, convention: CallingConvention) -> Option<Spot>;
}
