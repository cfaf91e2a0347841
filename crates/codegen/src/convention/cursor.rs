//! Placing the pieces of one call's arguments, or of its result, one after another.

use lindworm_ir::Type;

use super::{Convention, Registers, VariadicList};
use crate::Register;
use crate::RegisterSet;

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
    /// Among the stack arguments.
    Stack {
        /// How far into them.
        offset: u64,
        /// How many bytes it has there.
        bytes: u32,
    },
    /// What it points to is copied to this offset among them.
    Copy(u64),
    /// On the x87 stack, as an `x86_fp80`.
    FloatStack,
    /// In the frame pointer's register. A frame keeps it where the caller's frame pointer would be.
    FramePointer,
}

/// How much the pieces placed so far have used.
#[derive(Clone, Copy, Debug)]
pub struct Cursor {
    /// The convention that they go by.
    pub convention: &'static Convention,
    /// The registers that the next piece may take, unless they are used.
    pub registers: &'static Registers,
    /// Whether the function is variadic.
    pub variadic: bool,
    /// Whether the named arguments have all been placed.
    pub is_unnamed: bool,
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
    /// The registers that [`next_among`](Self::next_among) has given out.
    taken: RegisterSet,
}

impl Cursor {
    #[inline]
    pub(crate) fn for_arguments(convention: &'static Convention, variadic: bool) -> Self {
        Self {
            convention,
            registers: &convention.arguments,
            variadic,
            is_unnamed: false,
            integers: 0,
            vectors: 0,
            floats: 0,
            stack_bytes: convention.shadow_bytes.into(),
            stack_align: 0,
            second_half: None,
            packed_left: 0,
            taken: RegisterSet::EMPTY,
        }
    }

    #[inline]
    pub(crate) fn for_result(convention: &'static Convention) -> Self {
        Self {
            registers: &convention.results,
            ..Self::for_arguments(convention, false)
        }
    }

    pub(crate) fn start_unnamed(&mut self) {
        self.is_unnamed = true;
        if self.convention.list == VariadicList::Pointer {
            self.registers = &Registers {
                integers: &[],
                vectors: &[],
            };
        }
    }

    /// Takes the next integer register, if one is left.
    #[inline]
    pub fn next_integer(&mut self) -> Option<Spot> {
        let register = *self.registers.integers.get(usize::from(self.integers))?;
        self.integers += 1;
        Some(Spot::Register(register))
    }

    /// Takes the first of some registers that is free, for a rule whose lists overlap.
    pub fn next_among(&mut self, registers: &[Register]) -> Option<Spot> {
        let register = *registers.iter().find(|&&it| !self.taken.contains(it))?;
        self.taken.insert(register);
        Some(Spot::Register(register))
    }

    /// Takes the next vector register, if one is left.
    #[inline]
    pub fn next_vector(&mut self) -> Option<Spot> {
        let register = *self.registers.vectors.get(usize::from(self.vectors))?;
        self.vectors += 1;
        Some(Spot::Register(register))
    }

    /// Takes room on the stack for a piece whose register has this many bytes.
    pub fn next_slot(&mut self, piece: Type, register_bytes: u32) -> Spot {
        let bytes = match piece.int_bits().or(piece.float_bits()) {
            _ if !self.convention.packs_stack || self.is_unnamed => register_bytes,
            Some(bits @ (1 | 8 | 16)) => bits.div_ceil(8),
            Some(bits) => bits.div_ceil(8).next_power_of_two().max(4),
            None => register_bytes,
        };
        self.slot(bytes, bytes)
    }

    /// Takes room on the stack for a piece of this size and alignment.
    pub fn slot(&mut self, bytes: u32, align: u32) -> Spot {
        Spot::Stack {
            offset: self.push(bytes.into(), align),
            bytes,
        }
    }

    /// Takes whole words of the stack for a `byval` argument.
    pub fn copy(&mut self, bytes: u64, align: u32) -> Spot {
        Spot::Copy(self.push(bytes.max(8).next_multiple_of(8), align.max(8)))
    }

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
    /// The frame offset at which the other registers are saved, if the list is a record.
    pub save_area: i32,
}
