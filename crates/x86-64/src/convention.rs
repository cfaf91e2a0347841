//! The conventions of the System V ABI and of Windows, and how `llc` applies them to any IR type.

use lindworm_codegen::{
    Abi, Convention, Conventions, Cursor, Passing, Register, RegisterSet, Registers, Requests,
    Spot, StackGuard, Stated, VariadicList, VectorPassing,
};
use lindworm_ir::{CallingConvention, Result, Type, VectorType};
use lindworm_target::x86::{Extensions, Features};
use lindworm_target::{Architecture, System};

use crate::X86;
use crate::registers::*;

pub(crate) const INTEGER_ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, R8, R9];
pub(crate) const VECTOR_ARGUMENTS: u8 = 8;

const WORKING_INTEGERS: RegisterSet = RegisterSet::of(&[RAX, RCX, RDX, RSI, RDI, R8, R9, R10]);

const SYSTEM_V: Convention = Convention {
    arguments: Registers {
        integers: &INTEGER_ARGUMENTS,
        vectors: &[
            xmm(0),
            xmm(1),
            xmm(2),
            xmm(3),
            xmm(4),
            xmm(5),
            xmm(6),
            xmm(7),
        ],
    },
    results: Registers {
        integers: &[RAX, RDX, RCX],
        vectors: &[xmm(0), xmm(1), xmm(2), xmm(3)],
    },
    float_results: 2,
    returns_x87: true,
    nest: R10,
    result_pointer: None,
    returned_pointer: Some(RAX),
    shadow_bytes: 0,
    packs_stack: false,
    aligns_pairs: false,
    is_microsofts: false,
    list: VariadicList::Record {
        bytes: 24,
        registers: RegisterSet::of(&INTEGER_ARGUMENTS)
            .union(RegisterSet::of(&[RAX]))
            .union(first_vectors(VECTOR_ARGUMENTS)),
        implicit_floats: first_vectors(VECTOR_ARGUMENTS),
    },
    clobbered: WORKING_INTEGERS
        .union(RegisterSet::of(&[SCRATCH]))
        .union(first_vectors(16)),
    working: WORKING_INTEGERS.union(first_vectors(15)),
    saved: RegisterSet::of(&[RBX, RBP, R12, R13, R14, R15]),
    held: RegisterSet::EMPTY,
    // Where glibc and musl keep it.
    stack_guard: StackGuard::ThreadOffset(0x28),
    holds_wide_vectors: false,
    callee_pops: false,
    guarantees_tail_calls: false,
    is_frameless: false,
    own_rule: None,
};

const FAST: Convention = Convention {
    float_results: 3,
    ..SYSTEM_V
};

const PRESERVE_MOST: Convention = Convention {
    held: WORKING_INTEGERS,
    ..SYSTEM_V
};

const COLD: Convention = Convention {
    held: RegisterSet::of(&[RCX, RDX, RSI, RDI, R8, R9, R10, SCRATCH]).union(first_vectors(16)),
    ..SYSTEM_V
};

const PRESERVE_ALL: Convention = Convention {
    held: WORKING_INTEGERS.union(first_vectors(16)),
    holds_wide_vectors: true,
    ..SYSTEM_V
};

const TAIL: Convention = Convention {
    callee_pops: true,
    guarantees_tail_calls: true,
    ..SYSTEM_V
};

const PRESERVE_NONE: Convention = Convention {
    clobbered: SYSTEM_V
        .clobbered
        .union(RegisterSet::of(&[RBX, R12, R13, R14, R15])),
    saved: RegisterSet::of(&[RBP]),
    own_rule: Some(preserving_none),
    ..SYSTEM_V
};

const GHC: Convention = Convention {
    saved: RegisterSet::EMPTY,
    guarantees_tail_calls: true,
    is_frameless: true,
    own_rule: Some(for_ghc),
    ..PRESERVE_NONE
};

const WINDOWS_WORKING: RegisterSet =
    RegisterSet::of(&[RAX, RCX, RDX, R8, R9, R10]).union(first_vectors(6));

const WINDOWS: Convention = Convention {
    arguments: Registers {
        integers: &[RCX, RDX, R8, R9],
        vectors: &[xmm(0), xmm(1), xmm(2), xmm(3)],
    },
    shadow_bytes: 32,
    returns_x87: false,
    is_microsofts: true,
    list: VariadicList::Shadowed,
    clobbered: WINDOWS_WORKING.union(RegisterSet::of(&[SCRATCH])),
    working: WINDOWS_WORKING,
    saved: SYSTEM_V
        .saved
        .union(RegisterSet::of(&[RSI, RDI]))
        .union(RegisterSet::range(xmm(6), xmm(15))),
    stack_guard: StackGuard::Global,
    ..SYSTEM_V
};

/// Linux's unwinder brings back only what System V keeps, so callers rely on no more.
const WINDOWS_ON_LINUX: Convention = Convention {
    returns_x87: SYSTEM_V.returns_x87,
    clobbered: SYSTEM_V.clobbered,
    stack_guard: SYSTEM_V.stack_guard,
    ..WINDOWS
};

/// `llc` leaves no shadow space in the conventions that keep more registers.
const UNSHADOWED: Convention = Convention {
    shadow_bytes: 0,
    ..WINDOWS
};

const ON_WINDOWS: Conventions = &[
    (CallingConvention::C, WINDOWS),
    (
        CallingConvention::FAST,
        Convention {
            float_results: 3,
            ..WINDOWS
        },
    ),
    (
        CallingConvention::COLD,
        Convention {
            held: RegisterSet::of(&[RCX, RDX, R8, R9, R10, SCRATCH]).union(first_vectors(6)),
            ..UNSHADOWED
        },
    ),
    (
        CallingConvention::PRESERVE_MOST,
        Convention {
            held: RegisterSet::of(&[RAX, RCX, RDX, R8, R9, R10]),
            ..UNSHADOWED
        },
    ),
    (CallingConvention::WIN64, WINDOWS),
    (
        CallingConvention::X86_64_SYSV,
        Convention {
            returns_x87: false,
            stack_guard: StackGuard::Global,
            ..SYSTEM_V
        },
    ),
];

/// In Microsoft's convention, each of the first four pieces takes its position in both banks.
fn by_position(cursor: &mut Cursor, piece: Type, passing: Passing) -> Spot {
    if passing == Passing::Nest {
        return Spot::Register(cursor.convention.nest);
    }
    let (word, float) = (cursor.next_integer(), cursor.next_vector());
    let register = if piece.is_float() { float } else { word };
    register.unwrap_or_else(|| cursor.slot(8, 8))
}

/// Words start in the registers that C's functions keep. Narrow integers still go where C has them.
fn preserving_none(cursor: &mut Cursor, piece: Type, bytes: u32, passing: Passing) -> Option<Spot> {
    let register = match piece.int_bits() {
        Some(..=16) => cursor.next_among(&INTEGER_ARGUMENTS),
        None if !piece.is_pointer() => return None,
        _ => cursor.next_among(&[R12, R13, R14, R15, RDI, RSI, RDX, RCX, R8, R9, SCRATCH, RAX]),
    };
    register.or_else(|| match passing {
        Passing::ByValue { .. } | Passing::Nest => None,
        _ => Some(cursor.next_slot(piece, bytes)),
    })
}

/// The registers of GHC's abstract machine.
fn for_ghc(cursor: &mut Cursor, piece: Type, bytes: u32, _: Passing) -> Option<Spot> {
    let register = match piece {
        _ if piece.is_int() || piece.is_pointer() => {
            cursor.next_among(&[R13, RBP, R12, RBX, R14, RSI, RDI, R8, R9, R15])
        }
        Type::X86_FP80 => None,
        _ => cursor.next_among(&[1, 2, 3, 4, 5, 6].map(xmm)),
    };
    Some(match register {
        Some(Spot::Register(RBP)) => Spot::FramePointer,
        Some(spot) => spot,
        None => cursor.next_slot(piece, bytes),
    })
}

/// Whether 512-bit vectors go in halves: the processor is tuned to avoid their registers, and the
/// function does not ask for them.
fn passes_halves(cpu: &[u8], lists: [&[u8]; 2], stated: Stated) -> bool {
    const AVOIDING: [&str; 13] = [
        "x86-64-v4",
        "skylake",
        "skx",
        "cascadelake",
        "cooperlake",
        "cannonlake",
        "icelake",
        "rocketlake",
        "tigerlake",
        "sapphirerapids",
        "emeraldrapids",
        "graniterapids",
        "diamondrapids",
    ];
    let avoids = |cpu: &[u8]| {
        let mut names = AVOIDING.iter();
        cpu != b"skylake" && names.any(|name| cpu.starts_with(name.as_bytes()))
    };
    let mut has_short_forms = avoids(cpu) || matches!(cpu, b"znver4" | b"znver5" | b"novalake");
    let mut prefers_short = avoids(stated.text("tune-cpu").unwrap_or(cpu));
    for feature in lists
        .iter()
        .flat_map(|list| list.split(|&byte| byte == b','))
    {
        match feature {
            [sign, name @ ..] if name == b"avx512vl" => has_short_forms = *sign == b'+',
            [sign, name @ ..] if name == b"prefer-256-bit" => prefers_short = *sign == b'+',
            _ => has_short_forms |= feature.starts_with(b"+avx10"),
        }
    }
    let preferred = stated.number("prefer-vector-width");
    has_short_forms
        && preferred.map_or(prefers_short, |bits| bits < 512)
        && stated
            .number("min-legal-vector-width")
            .is_some_and(|bits| bits <= 256)
}

/// Both halves of an `i128` go in registers, or both on the stack.
fn first_half(cursor: &mut Cursor) -> Spot {
    let [first, second] = match usize::from(cursor.integers) + 2 <= cursor.registers.integers.len()
    {
        true => [(); 2].map(|()| cursor.next_integer().expect("two registers are left")),
        false => [16, 8].map(|align| cursor.slot(8, align)),
    };
    cursor.second_half = Some(second);
    first
}

impl Abi for X86 {
    type Features = Features;

    const ARCHITECTURE: Architecture = Architecture::X86_64;
    const CHECKS_STACK_ALIGNMENT: bool = false;
    /// Past the saved frame pointer and the return address.
    const INCOMING_OFFSET: i32 = 16;
    const CONVENTIONS: Conventions = &[
        (CallingConvention::C, SYSTEM_V),
        (CallingConvention::FAST, FAST),
        (CallingConvention::COLD, COLD),
        (CallingConvention::PRESERVE_MOST, PRESERVE_MOST),
        (CallingConvention::X86_64_SYSV, SYSTEM_V),
        (CallingConvention::PRESERVE_ALL, PRESERVE_ALL),
        (CallingConvention::PRESERVE_NONE, PRESERVE_NONE),
        (CallingConvention::TAIL, TAIL),
        (CallingConvention::GHC, GHC),
        (CallingConvention::WIN64, WINDOWS_ON_LINUX),
    ];
    const EXCEPTION_REGISTERS: [Register; 2] = [RAX, RDX];

    const LONG_DOUBLE: Type = Type::X86_FP80;
    const EXTENDS_BOOLEANS: bool = false;
    const LINKS_FRAMES: bool = false;

    fn conventions(system: System) -> Conventions {
        if system.is_windows() {
            ON_WINDOWS
        } else {
            Self::CONVENTIONS
        }
    }

    fn read_requests(requests: &mut Requests, stated: Stated) -> Result<()> {
        crate::requests::read(requests, stated)
    }

    fn is_flat(address_space: u32) -> bool {
        // Segment-relative pointers, and 32-bit ones.
        !matches!(address_space, 256..=258 | 270 | 271)
    }

    fn features(cpu: &[u8], lists: [&[u8]; 2], is_host: bool) -> Features {
        Features::parse(cpu, lists, is_host)
    }

    fn tuned(features: Features, cpu: &[u8], lists: [&[u8]; 2], stated: Stated) -> Features {
        match features.widest_argument() > 32 && passes_halves(cpu, lists, stated) {
            true => features.passing_halves(),
            false => features,
        }
    }

    fn dwarf_number(register: Register) -> u8 {
        crate::registers::dwarf_number(register)
    }

    fn is_extended(features: Features) -> bool {
        features.has(Extensions::AVX)
    }

    fn vector_passing(features: Features, vector: VectorType, lane_bits: u32) -> VectorPassing {
        // A mask of 64 lanes has rules of its own with AVX-512, and is refused as a whole register is.
        let is_long_mask =
            lane_bits == 1 && vector.lanes >= 64 && features.has(Extensions::AVX_512);
        let widest = if is_long_mask {
            64
        } else {
            features.widest_argument()
        };
        let bytes = |lane_bits: u32| vector.lanes.next_power_of_two() * lane_bits / 8;
        let fills_register = |&bits: &u32| (16..=widest).contains(&bytes(bits));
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
            register_bytes: bytes(lane_bits).clamp(16, widest),
        })
    }

    #[inline]
    fn argument(cursor: &mut Cursor, piece: Type, bytes: u32, passing: Passing) -> Spot {
        if cursor.convention.is_microsofts {
            return by_position(cursor, piece, passing);
        }
        let in_register = match passing {
            Passing::Nest => Some(Spot::Register(cursor.convention.nest)),
            Passing::ResultPointer if let Some(own) = cursor.convention.result_pointer => {
                Some(Spot::Register(own))
            }
            Passing::Half => Some(
                cursor
                    .second_half
                    .take()
                    .unwrap_or_else(|| first_half(cursor)),
            ),
            Passing::ByValue { bytes, align } => return cursor.copy(bytes, align),
            _ if piece.is_int() || piece.is_pointer() => cursor.next_integer(),
            _ if piece == Type::X86_FP80 || cursor.variadic && bytes > 16 => None,
            _ => cursor.next_vector(),
        };
        in_register.unwrap_or_else(|| cursor.next_slot(piece, bytes))
    }

    #[inline]
    fn result(cursor: &mut Cursor, piece: Type) -> Option<Spot> {
        let among_first =
            |cursor: &mut Cursor, count| (cursor.vectors < count).then(|| cursor.next_vector())?;
        let float_stack = |cursor: &mut Cursor| {
            cursor.floats += 1;
            (cursor.floats <= 2).then_some(Spot::FloatStack)
        };
        match piece {
            _ if piece.is_int() || piece.is_pointer() => cursor.next_integer(),
            Type::X86_FP80 if !cursor.convention.returns_x87 => None,
            Type::X86_FP80 => float_stack(cursor),
            Type::FLOAT | Type::DOUBLE => {
                among_first(cursor, cursor.convention.float_results).or_else(|| float_stack(cursor))
            }

            Type::FP128 => among_first(cursor, 2),
            Type::HALF | Type::BFLOAT => among_first(cursor, 3),
            _ => cursor.next_vector(),
        }
    }
}
