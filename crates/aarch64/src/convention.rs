//! The conventions of the AAPCS64, and how `llc` applies them to any IR type.

use lindworm_codegen::{
    Abi, Convention, Conventions, Cursor, Passing, Register, RegisterSet, Registers, Requests,
    Spot, StackGuard, Stated, VariadicList, VectorPassing,
};
use lindworm_ir::{CallingConvention, Result, Type, VectorType};
use lindworm_target::{Architecture, System};

use crate::AArch64;
use crate::features::Features;
use crate::registers::{HALF_SAVED, v, x};

/// How many registers of each bank take arguments, and results.
pub(crate) const ARGUMENTS: u8 = 8;
const REGISTERS: Registers = Registers {
    integers: &[x(0), x(1), x(2), x(3), x(4), x(5), x(6), x(7)],
    vectors: &[v(0), v(1), v(2), v(3), v(4), v(5), v(6), v(7)],
};

const WORKING: RegisterSet = RegisterSet::range(x(0), x(15))
    .union(RegisterSet::range(v(0), v(7)))
    .union(RegisterSet::range(v(16), v(30)));

const AAPCS: Convention = Convention {
    arguments: REGISTERS,
    results: REGISTERS,
    float_results: ARGUMENTS,
    returns_x87: false,
    nest: x(15),
    result_pointer: Some(x(8)),
    returned_pointer: None,
    shadow_bytes: 0,
    packs_stack: false,
    aligns_pairs: true,
    is_microsofts: false,
    list: VariadicList::Record {
        bytes: 32,
        registers: RegisterSet::range(x(0), x(8)).union(RegisterSet::range(v(0), v(ARGUMENTS - 1))),
        implicit_floats: RegisterSet::EMPTY,
    },
    clobbered: WORKING,
    working: WORKING,
    saved: RegisterSet::range(x(19), x(28)).union(HALF_SAVED),
    held: RegisterSet::EMPTY,
    stack_guard: StackGuard::Global,
    holds_wide_vectors: false,
    callee_pops: false,
    guarantees_tail_calls: false,
    is_frameless: false,
    own_rule: None,
};

const PRESERVE_MOST: Convention = Convention {
    held: RegisterSet::range(x(9), x(15)),
    ..AAPCS
};

/// The prologue would bring back only the low halves of `v8` to `v15`.
const PRESERVE_ALL: Convention = Convention {
    held: PRESERVE_MOST.held.union(RegisterSet::range(v(8), v(31))),
    saved: RegisterSet::range(x(19), x(28)),
    ..AAPCS
};

const TAIL: Convention = Convention {
    callee_pops: true,
    guarantees_tail_calls: true,
    ..AAPCS
};

const PRESERVE_NONE: Convention = Convention {
    clobbered: WORKING.union(AAPCS.saved),
    saved: RegisterSet::EMPTY,
    own_rule: Some(preserving_none),
    ..AAPCS
};

const GHC: Convention = Convention {
    guarantees_tail_calls: true,
    is_frameless: true,
    own_rule: Some(for_ghc),
    ..PRESERVE_NONE
};

/// A convention as Apple varies it.
const fn apples(usual: Convention) -> Convention {
    Convention {
        packs_stack: true,
        aligns_pairs: false,
        list: VariadicList::Pointer,
        ..usual
    }
}

/// That of the functions that give a C++ `thread_local`'s address.
const THREAD_WRAPPER: Convention = Convention {
    held: RegisterSet::range(x(1), x(14)).union(RegisterSet::range(v(0), v(31))),
    ..PRESERVE_ALL
};

const ON_MACOS: Conventions = &[
    (CallingConvention::C, apples(AAPCS)),
    (CallingConvention::FAST, apples(AAPCS)),
    (CallingConvention::COLD, apples(AAPCS)),
    (CallingConvention::PRESERVE_MOST, apples(PRESERVE_MOST)),
    (CallingConvention::PRESERVE_ALL, apples(PRESERVE_ALL)),
    (CallingConvention::TAIL, apples(TAIL)),
    // `cxx_fast_tlscc`
    (CallingConvention(17), apples(THREAD_WRAPPER)),
    (CallingConvention::GHC, GHC),
];

/// Words start in the registers that C's functions keep. Narrow integers still go where C has them.
fn preserving_none(cursor: &mut Cursor, piece: Type, bytes: u32, passing: Passing) -> Option<Spot> {
    const WORDS: [u8; 24] = [
        20, 21, 22, 23, 24, 25, 26, 27, 28, 0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12, 13, 14, 9, 15,
    ];
    let register = match piece.int_bits() {
        Some(..=16) => cursor.next_among(REGISTERS.integers),
        None if !piece.is_pointer() => return None,
        _ => cursor.next_among(&WORDS.map(x)),
    };
    register.or_else(|| match passing {
        Passing::ByValue { .. } | Passing::ResultPointer => None,
        _ => Some(cursor.next_slot(piece, bytes)),
    })
}

/// The registers of GHC's abstract machine.
fn for_ghc(cursor: &mut Cursor, piece: Type, bytes: u32, _: Passing) -> Option<Spot> {
    let register = match (piece, bytes) {
        _ if is_word(piece) => cursor.next_among(&[19, 20, 21, 22, 23, 24, 25, 26, 27, 28].map(x)),
        (Type::FLOAT, _) => cursor.next_among(&[8, 9, 10, 11].map(v)),
        (_, 8) => cursor.next_among(&[12, 13, 14, 15].map(v)),
        _ => cursor.next_among(&[v(4), v(5)]),
    };
    Some(register.unwrap_or_else(|| cursor.next_slot(piece, bytes)))
}

fn is_word(piece: Type) -> bool {
    piece.is_int() || piece.is_pointer()
}

fn next_register(cursor: &mut Cursor, piece: Type) -> Option<Spot> {
    if is_word(piece) {
        cursor.next_integer()
    } else {
        cursor.next_vector()
    }
}

fn next_spot(cursor: &mut Cursor, piece: Type, bytes: u32) -> Spot {
    next_register(cursor, piece).unwrap_or_else(|| cursor.next_slot(piece, bytes))
}

/// A value of several words starts in an even register (for Apple, in any but the last), or at a multiple of 16 bytes.
fn leading_word(cursor: &mut Cursor) -> Spot {
    if cursor.convention.aligns_pairs || cursor.integers == ARGUMENTS - 1 {
        cursor.integers = cursor.integers.next_multiple_of(2);
    }
    cursor.next_integer().unwrap_or_else(|| cursor.slot(8, 16))
}

/// An array lies wholly in registers, or else on the stack as it does in memory.
fn start_block(cursor: &mut Cursor, piece: Type, count: u32, align: u32) {
    let is_narrow = piece.int_bits().is_some_and(|bits| bits <= 32);
    let (taken, bank) = match is_word(piece) {
        true => (&mut cursor.integers, cursor.registers.integers),
        false => (&mut cursor.vectors, cursor.registers.vectors),
    };
    if !is_narrow && usize::from(*taken) + count as usize > bank.len() {
        *taken = bank.len() as u8;
        let is_packed = cursor.convention.packs_stack && !cursor.is_unnamed;
        cursor.push(0, if is_packed { align } else { align.max(8) });
        cursor.packed_left = count;
    }
}

fn next_packed(cursor: &mut Cursor, piece: Type, bytes: u32) -> Spot {
    cursor.packed_left -= 1;
    let spot = cursor.slot(piece.float_bits().map_or(bytes, |bits| bits / 8), 1);
    if cursor.packed_left == 0 && !cursor.convention.packs_stack {
        cursor.push(0, 8);
    }
    spot
}

impl Abi for AArch64 {
    type Features = Features;

    const ARCHITECTURE: Architecture = Architecture::AArch64;
    const CHECKS_STACK_ALIGNMENT: bool = true;
    /// Past the saved frame pointer and the return address.
    const INCOMING_OFFSET: i32 = 16;
    const CONVENTIONS: Conventions = &[
        (CallingConvention::C, AAPCS),
        (CallingConvention::FAST, AAPCS),
        (CallingConvention::COLD, AAPCS),
        (CallingConvention::PRESERVE_MOST, PRESERVE_MOST),
        (CallingConvention::PRESERVE_ALL, PRESERVE_ALL),
        (CallingConvention::PRESERVE_NONE, PRESERVE_NONE),
        (CallingConvention::TAIL, TAIL),
        (CallingConvention::GHC, GHC),
    ];
    const EXCEPTION_REGISTERS: [Register; 2] = [x(0), x(1)];

    const LONG_DOUBLE: Type = Type::FP128;
    const EXTENDS_BOOLEANS: bool = true;
    const LINKS_FRAMES: bool = true;

    fn conventions(system: System) -> Conventions {
        if system == System::Darwin {
            ON_MACOS
        } else {
            Self::CONVENTIONS
        }
    }

    fn read_requests(requests: &mut Requests, stated: Stated) -> Result<()> {
        crate::requests::read(requests, stated)
    }

    fn is_flat(address_space: u32) -> bool {
        // These pointers have 32 bits.
        !matches!(address_space, 270 | 271)
    }

    fn features(cpu: &[u8], lists: [&[u8]; 2], _: bool) -> Features {
        Features::parse(cpu, lists)
    }

    fn dwarf_number(register: Register) -> u8 {
        crate::registers::dwarf_number(register)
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
            Passing::ResultPointer if let Some(own) = cursor.convention.result_pointer => {
                return Spot::Register(own);
            }
            Passing::Plain | Passing::ResultPointer => {}
            Passing::Nest => return Spot::Register(cursor.convention.nest),
            Passing::Leading => return leading_word(cursor),
            Passing::Half => {
                return cursor.second_half.take().unwrap_or_else(|| {
                    let first = leading_word(cursor);
                    cursor.second_half = Some(next_spot(cursor, piece, bytes));
                    first
                });
            }
            Passing::ByValue { bytes, align } => return cursor.copy(bytes, align),
            Passing::Block { count, align } => start_block(cursor, piece, count, align),
        }
        match cursor.packed_left {
            0 => next_spot(cursor, piece, bytes),
            _ => next_packed(cursor, piece, bytes),
        }
    }

    #[inline]
    fn result(cursor: &mut Cursor, piece: Type) -> Option<Spot> {
        let is_scalar_float = matches!(piece, Type::FLOAT | Type::DOUBLE);
        if is_scalar_float && cursor.vectors >= cursor.convention.float_results {
            return None;
        }
        next_register(cursor, piece)
    }
}
