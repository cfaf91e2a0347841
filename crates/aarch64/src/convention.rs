//! The AAPCS64, as `llc` applies it to any IR type.

use lindworm_code::Architecture;
use lindworm_codegen::{Convention, Cursor, Passing, Register, RegisterSet, Spot, VectorPassing};
use lindworm_ir::{CallingConvention, Type, VectorType};

use crate::AArch64;
use crate::features::Features;
use crate::registers::{v, x};

/// How many registers of each bank take arguments, and results.
pub(crate) const ARGUMENTS: u8 = 8;
const RESULT_POINTER: Register = x(8);
const NEST: Register = x(15);

fn is_word(piece: Type) -> bool {
    piece.is_int() || piece.is_pointer()
}

/// How many registers are taken in a piece's bank.
fn taken(cursor: &mut Cursor, piece: Type) -> &mut u8 {
    if is_word(piece) {
        &mut cursor.integers
    } else {
        &mut cursor.vectors
    }
}

fn next_register(cursor: &mut Cursor, piece: Type) -> Option<Spot> {
    let (bank, taken) = (if is_word(piece) { x } else { v }, taken(cursor, piece));
    (*taken < ARGUMENTS).then(|| {
        *taken += 1;
        Spot::Register(bank(*taken - 1))
    })
}

fn next_spot(cursor: &mut Cursor, piece: Type, bytes: u32) -> Spot {
    next_register(cursor, piece).unwrap_or_else(|| Spot::Stack(cursor.push(bytes.into(), bytes)))
}

/// A value of several words starts in an even register, or at a multiple of 16 bytes.
fn leading_word(cursor: &mut Cursor) -> Spot {
    cursor.integers = cursor.integers.next_multiple_of(2);
    next_register(cursor, Type::I64).unwrap_or_else(|| Spot::Stack(cursor.push(8, 16)))
}

/// An array lies wholly in registers, or else on the stack as it does in memory.
fn start_block(cursor: &mut Cursor, piece: Type, count: u32, align: u32) {
    let is_narrow = piece.int_bits().is_some_and(|bits| bits <= 32);
    if !is_narrow && u32::from(*taken(cursor, piece)) + count > ARGUMENTS.into() {
        *taken(cursor, piece) = ARGUMENTS;
        cursor.push(0, align.max(8));
        cursor.packed_left = count;
    }
}

fn next_packed(cursor: &mut Cursor, piece: Type, bytes: u32) -> Spot {
    cursor.packed_left -= 1;
    let offset = cursor.push(piece.float_bits().map_or(bytes, |bits| bits / 8).into(), 1);
    if cursor.packed_left == 0 {
        cursor.push(0, 8);
    }
    Spot::Stack(offset)
}

impl Convention for AArch64 {
    type Features = Features;

    const ARCHITECTURE: Architecture = Architecture::AArch64;
    const CHECKS_STACK_ALIGNMENT: bool = true;
    /// Past the saved frame pointer and the return address.
    const INCOMING_OFFSET: i32 = 16;
    const VARIADIC_REGISTERS: RegisterSet =
        RegisterSet::range(x(0), RESULT_POINTER).union(RegisterSet::range(v(0), v(ARGUMENTS - 1)));
    const EXCEPTION_REGISTERS: [Register; 2] = [x(0), x(1)];
    const RETURNED_POINTER: Option<Register> = None;
    const LONG_DOUBLE: Type = Type::FP128;
    const EXTENDS_BOOLEANS: bool = true;
    const LINKS_FRAMES: bool = true;

    fn is_flat(address_space: u32) -> bool {
        // These pointers have 32 bits.
        !matches!(address_space, 270 | 271)
    }

    fn features(_: &[u8], lists: [&[u8]; 2], _: bool) -> Features {
        Features::parse(lists)
    }

    fn also_preserved(convention: CallingConvention) -> Option<RegisterSet> {
        match convention {
            CallingConvention::C | CallingConvention::FAST | CallingConvention::COLD => {
                Some(RegisterSet::EMPTY)
            }
            CallingConvention::PRESERVE_MOST => Some(RegisterSet::range(x(9), x(15))),
            _ => None,
        }
    }

    fn vector_passing(_: Features, vector: VectorType, lane_bits: u32) -> VectorPassing {
        let bytes = |lane_bits: u32| vector.lanes.next_power_of_two() * lane_bits / 8;
        let (is_whole, widths) = (vector.lanes.is_power_of_two(), [8, 16, 32, 64]);
        let is_usual = widths.contains(&lane_bits);
        let fills_register = |&bits: &u32| matches!(bytes(bits), 8 | 16);
        let packed_bits = match vector.element.is_float() {
            true if vector.lanes == 1 && lane_bits == 16 => None,
            _ if is_usual && fills_register(&lane_bits) => Some(lane_bits),
            _ if is_usual && lane_bits == 64 && !is_whole => return VectorPassing::Doubles,
            _ if !is_whole => None,
            is_float if is_usual && (is_float || vector.lanes == 1 || bytes(lane_bits) > 16) => {
                Some(lane_bits)
            }
            _ if vector.lanes == 1 => None,
            _ => widths
                .into_iter()
                .filter(|&bits| bits > lane_bits)
                .find(fills_register),
        };
        packed_bits.map_or(VectorPassing::Lanes, |lane_bits| VectorPassing::Packed {
            lane_bits,
            register_bytes: bytes(lane_bits).clamp(8, 16),
        })
    }

    #[inline]
    fn argument(cursor: &mut Cursor, piece: Type, bytes: u32, passing: Passing) -> Spot {
        match passing {
            Passing::Plain => {}
            Passing::ResultPointer => return Spot::Register(RESULT_POINTER),
            Passing::Nest => return Spot::Register(NEST),
            Passing::Leading => return leading_word(cursor),
            Passing::Half => {
                return cursor.second_half.take().unwrap_or_else(|| {
                    let first = leading_word(cursor);
                    cursor.second_half = Some(next_spot(cursor, piece, bytes));
                    first
                });
            }
            Passing::ByValue { bytes, align } => {
                return Spot::Stack(cursor.push(bytes.max(8).next_multiple_of(8), align.max(8)));
            }
            Passing::Block { count, align } => start_block(cursor, piece, count, align),
        }
        match cursor.packed_left {
            0 => next_spot(cursor, piece, bytes),
            _ => next_packed(cursor, piece, bytes),
        }
    }

    #[inline]
    fn result(cursor: &mut Cursor, piece: Type, _: CallingConvention) -> Option<Spot> {
        next_register(cursor, piece)
    }
}
