//! The System V convention, as `llc` applies it to any IR type.

use lindworm_code::Architecture;
use lindworm_codegen::{Convention, Cursor, Passing, Register, RegisterSet, Spot, VectorPassing};
use lindworm_ir::{CallingConvention, Type, VectorType};
use lindworm_target::x86::{Extensions, Features};

use crate::X86;
use crate::registers::*;

pub(crate) const INTEGER_ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub(crate) const VECTOR_ARGUMENTS: u8 = 8;
const INTEGER_RESULTS: [Register; 3] = [RAX, RDX, RCX];

fn next_integer(cursor: &mut Cursor, registers: &[Register]) -> Option<Spot> {
    let register = *registers.get(usize::from(cursor.integers))?;
    cursor.integers += 1;
    Some(Spot::Register(register))
}

fn next_vector(cursor: &mut Cursor, available: u8) -> Option<Spot> {
    (cursor.vectors < available).then(|| {
        cursor.vectors += 1;
        Spot::Register(xmm(cursor.vectors - 1))
    })
}

/// Both halves of an `i128` go in registers, or both on the stack.
fn first_half(cursor: &mut Cursor) -> Spot {
    if usize::from(cursor.integers) + 2 <= INTEGER_ARGUMENTS.len() {
        let [first, second] = [(); 2].map(|()| next_integer(cursor, &INTEGER_ARGUMENTS));
        cursor.second_half = second;
        return first.expect("two registers are left");
    }
    let offset = cursor.push(16, 16);
    cursor.second_half = Some(Spot::Stack(offset + 8));
    Spot::Stack(offset)
}

impl Convention for X86 {
    type Features = Features;

    const ARCHITECTURE: Architecture = Architecture::X86_64;
    const CHECKS_STACK_ALIGNMENT: bool = false;
    /// Past the saved frame pointer and the return address.
    const INCOMING_OFFSET: i32 = 16;
    const VARIADIC_REGISTERS: RegisterSet = RegisterSet::of(&INTEGER_ARGUMENTS)
        .union(RegisterSet::of(&[RAX]))
        .union(first_vectors(VECTOR_ARGUMENTS));
    const IMPLICIT_FLOAT_REGISTERS: RegisterSet = first_vectors(VECTOR_ARGUMENTS);
    const EXCEPTION_REGISTERS: [Register; 2] = [RAX, RDX];
    const RETURNED_POINTER: Option<Register> = Some(RAX);
    const LONG_DOUBLE: Type = Type::X86_FP80;
    const EXTENDS_BOOLEANS: bool = false;
    const LINKS_FRAMES: bool = false;

    fn is_flat(address_space: u32) -> bool {
        // Segment-relative pointers, and 32-bit ones.
        !matches!(address_space, 256..=258 | 270 | 271)
    }

    fn features(cpu: &[u8], lists: [&[u8]; 2], is_host: bool) -> Features {
        Features::parse(cpu, lists, is_host)
    }

    fn is_extended(features: Features) -> bool {
        features.has(Extensions::AVX)
    }

    fn also_preserved(convention: CallingConvention) -> Option<RegisterSet> {
        match convention {
            CallingConvention::C | CallingConvention::FAST | CallingConvention::X86_64_SYSV => {
                Some(RegisterSet::EMPTY)
            }
            CallingConvention::PRESERVE_MOST => Some(CALLER_SAVED_INTEGERS),
            CallingConvention::COLD => {
                let integers = CALLER_SAVED_INTEGERS | RegisterSet::of(&[SCRATCH]);
                Some((integers - RegisterSet::of(&[RAX])) | first_vectors(16))
            }
            _ => None,
        }
    }

    fn vector_passing(features: Features, vector: VectorType, lane_bits: u32) -> VectorPassing {
        let bytes = |lane_bits: u32| vector.lanes.next_power_of_two() * lane_bits / 8;
        let fills_register = |&bits: &u32| (16..=features.widest_argument()).contains(&bytes(bits));
        let (is_whole, widths) = (vector.lanes.is_power_of_two(), [8, 16, 32, 64]);
        let few_halves = vector.element.is_float() && lane_bits == 16 && vector.lanes < 8;
        let packed_bits = if vector.lanes == 1 && !few_halves {
            None
        } else if widths.contains(&lane_bits) {
            Some(lane_bits).filter(|bits| is_whole || few_halves || fills_register(bits))
        } else {
            let mut wider = widths.into_iter().filter(|&bits| bits > lane_bits);
            wider.find(fills_register).filter(|_| is_whole)
        };
        packed_bits.map_or(VectorPassing::Lanes, |lane_bits| VectorPassing::Packed {
            lane_bits,
            register_bytes: bytes(lane_bits).clamp(16, features.widest_argument()),
        })
    }

    #[inline]
    fn argument(cursor: &mut Cursor, piece: Type, bytes: u32, passing: Passing) -> Spot {
        let in_register = match passing {
            Passing::Nest => Some(Spot::Register(R10)),
            Passing::Half => Some(
                cursor
                    .second_half
                    .take()
                    .unwrap_or_else(|| first_half(cursor)),
            ),
            Passing::ByValue { bytes, align } => {
                return Spot::Stack(cursor.push(bytes.max(8).next_multiple_of(8), align.max(8)));
            }
            _ if piece.is_int() || piece.is_pointer() => next_integer(cursor, &INTEGER_ARGUMENTS),
            _ if piece == Type::X86_FP80 || cursor.variadic && bytes > 16 => None,
            _ => next_vector(cursor, VECTOR_ARGUMENTS),
        };
        in_register.unwrap_or_else(|| Spot::Stack(cursor.push(bytes.into(), bytes)))
    }

    #[inline]
    fn result(cursor: &mut Cursor, piece: Type, convention: CallingConvention) -> Option<Spot> {
        let float_stack = |cursor: &mut Cursor| {
            cursor.floats += 1;
            (cursor.floats <= 2).then_some(Spot::FloatStack)
        };
        match piece {
            _ if piece.is_int() || piece.is_pointer() => next_integer(cursor, &INTEGER_RESULTS),
            Type::X86_FP80 => float_stack(cursor),
            Type::FLOAT | Type::DOUBLE => {
                let available = if convention == CallingConvention::FAST {
                    3
                } else {
                    2
                };
                next_vector(cursor, available).or_else(|| float_stack(cursor))
            }
            Type::FP128 => next_vector(cursor, 2),
            Type::HALF | Type::BFLOAT => next_vector(cursor, 3),
            _ => next_vector(cursor, 4),
        }
    }
}
