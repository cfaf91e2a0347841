//! The numbers that bitcode gives to blocks, records, opcodes and flags.

use lindworm_ir::{Flags, Linkage, Opcode, Type};

macro_rules! codes {
    ($($(#[$doc:meta])* $group:ident { $($name:ident = $code:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        pub mod $group {
            $(pub const $name: u32 = $code;)*
        }
    )*};
}

codes! {
    /// The kinds of block.
    block {
        INFO = 0, MODULE = 8, ATTRIBUTE_LISTS = 9, ATTRIBUTE_GROUPS = 10, CONSTANTS = 11,
        FUNCTION = 12, IDENTIFICATION = 13, NAMES = 14, METADATA = 15, ATTACHMENTS = 16,
        TYPES = 17, BUNDLE_TAGS = 21, METADATA_KINDS = 22, STRINGS = 23, SYNC_SCOPES = 26,
    }
    /// The records of blocks that have only one or two kinds.
    simple {
        PRODUCER = 1, EPOCH = 2, ATTRIBUTE_LIST = 2, ATTRIBUTE_GROUP = 3, VALUE_NAME = 1,
        BLOCK_NAME = 2, BUNDLE_TAG = 1, SYNC_SCOPE = 1, STRINGS = 1,
    }
    /// The records of the module's block.
    module {
        VERSION = 1, TRIPLE = 2, DATA_LAYOUT = 3, ASSEMBLY = 4, SECTION = 5, VARIABLE = 7,
        FUNCTION = 8, COLLECTOR = 11, COMDAT = 12, ALIAS = 14, SOURCE_FILENAME = 16, IFUNC = 18,
    }
    /// The forms that an attribute takes in a group.
    attribute {
        FLAG = 0, INT = 1, KEY = 3, KEY_VALUE = 4, UNTYPED = 5, TYPED = 6, RANGE = 7, RANGES = 8,
    }
    /// The records of the type table, apart from [`SIMPLE_TYPES`](super::SIMPLE_TYPES).
    ty {
        COUNT = 1, OPAQUE = 6, INTEGER = 7, TYPED_POINTER = 8, ARRAY = 11, VECTOR = 12, MMX = 17,
        LITERAL_STRUCT = 18, NAME = 19, NAMED_STRUCT = 20, FUNCTION = 21, POINTER = 25,
        TARGET = 26,
    }
    /// The records of a block of constants.
    constant {
        SET_TYPE = 1, NULL = 2, UNDEF = 3, INTEGER = 4, WIDE_INTEGER = 5, FLOAT = 6,
        AGGREGATE = 7, STRING = 8, C_STRING = 9, BINARY = 10, CAST = 11, OLD_GEP = 12,
        SELECT = 13, EXTRACT_ELEMENT = 14, INSERT_ELEMENT = 15, SHUFFLE = 16, COMPARE = 17,
        RESIZING_SHUFFLE = 19, OLD_IN_BOUNDS_GEP = 20, BLOCK_ADDRESS = 21, DATA = 22,
        OLDER_ASM = 23, OLD_IN_RANGE_GEP = 24, UNARY = 25, POISON = 26,
        DSO_LOCAL_EQUIVALENT = 27, OLD_ASM = 28, NO_CFI = 29, ASM = 30, IN_RANGE_GEP = 31,
        GEP = 32, OLD_POINTER_AUTH = 33, POINTER_AUTH = 34,
    }
    /// The records of metadata, apart from the specialised nodes.
    metadata {
        VALUE = 2, TUPLE = 3, NAME = 4, DISTINCT_TUPLE = 5, KIND = 6, NAMED_LIST = 10,
        ATTACHMENT = 11, STRINGS = 35, GLOBAL_ATTACHMENT = 36, INDEX_OFFSET = 38, INDEX = 39,
        ARGUMENT_LIST = 46,
    }
    /// The records of a function's block.
    inst {
        BLOCK_COUNT = 1, BINARY = 2, CAST = 3, EXTRACT_ELEMENT = 6, INSERT_ELEMENT = 7,
        SHUFFLE = 8, RET = 10, BR = 11, SWITCH = 12, INVOKE = 13, UNREACHABLE = 15, PHI = 16,
        ALLOCA = 19, LOAD = 20, VA_ARG = 23, EXTRACT_VALUE = 26, INSERT_VALUE = 27, COMPARE = 28,
        SELECT = 29, INDIRECT_BR = 31, SAME_LOCATION = 33, CALL = 34, LOCATION = 35, FENCE = 36,
        OLD_ATOMIC_RMW = 38, RESUME = 39, ATOMIC_LOAD = 41, GEP = 43, STORE = 44,
        ATOMIC_STORE = 45, CMPXCHG = 46, LANDING_PAD = 47, CLEANUP_RET = 48, CATCH_RET = 49,
        CATCH_PAD = 50, CLEANUP_PAD = 51, CATCH_SWITCH = 52, BUNDLE = 55, UNARY = 56,
        CALL_BR = 57, FREEZE = 58, ATOMIC_RMW = 59, BLOCK_ADDRESS_USERS = 60, DEBUG_VALUE = 61,
        DEBUG_DECLARE = 62, DEBUG_ASSIGN = 63, DEBUG_SIMPLE_VALUE = 64, DEBUG_LABEL = 65,
        DEBUG_DECLARE_VALUE = 66,
    }
}

/// The bits beside the calling convention in a `call` or `callbr`, which starts at bit 1.
pub mod call {
    pub const TAIL: u64 = 1;
    pub const MUST_TAIL: u64 = 1 << 14;
    pub const EXPLICIT_TYPE: u64 = 1 << 15;
    pub const NO_TAIL: u64 = 1 << 16;
    pub const FAST_MATH: u64 = 1 << 17;
    /// An `invoke` has its convention at bit 0, and only this bit beside it.
    pub const INVOKE_EXPLICIT_TYPE: u64 = 1 << 13;
    /// Precedes an operand of a bundle that is metadata.
    pub const METADATA_OPERAND: u64 = 1 << 31;
}

/// The bits between the low five and the high three of an `alloca`'s alignment.
pub mod alloca {
    pub const IN_ALLOCA: u64 = 1 << 5;
    pub const EXPLICIT_TYPE: u64 = 1 << 6;
    pub const SWIFT_ERROR: u64 = 1 << 7;
}

/// The first bytes of a stream.
pub const MAGIC: [u8; 4] = *b"BC\xc0\xde";

/// The version of the module's block since LLVM 5: relative operands, and a table of strings.
pub const MODULE_VERSION: u64 = 2;

/// The place of a group that belongs to a function. The result is 0, and the parameters follow.
pub const FUNCTION_PLACE: u64 = u32::MAX as u64;

/// Marks a `memory` attribute that tells `errno` apart.
pub const MEMORY_VERSION: u64 = 1 << 56;

/// The number of the first predicate of `icmp`.
pub const FIRST_INT_PREDICATE: u64 = 32;

/// The types whose records have no fields.
pub const SIMPLE_TYPES: [(u32, Type); 12] = [
    (2, Type::VOID),
    (3, Type::FLOAT),
    (4, Type::DOUBLE),
    (5, Type::LABEL),
    (10, Type::HALF),
    (13, Type::X86_FP80),
    (14, Type::FP128),
    (15, Type::PPC_FP128),
    (16, Type::METADATA),
    (22, Type::TOKEN),
    (23, Type::BFLOAT),
    (24, Type::X86_AMX),
];

/// The linkages, by number.
pub const LINKAGES: [Option<Linkage>; 20] = {
    use Linkage::*;
    let mut table = [None; 20];
    (table[0], table[2], table[3]) = (Some(External), Some(Appending), Some(Internal));
    (table[7], table[8], table[9]) = (Some(ExternWeak), Some(Common), Some(Private));
    (table[12], table[16]) = (Some(AvailableExternally), Some(Weak));
    (table[17], table[18], table[19]) = (Some(WeakOdr), Some(LinkOnce), Some(LinkOnceOdr));
    table
};

/// The operations on two integers, by number.
pub const INT_BINARIES: [Opcode; 13] = {
    use Opcode::*;
    [
        Add, Sub, Mul, UDiv, SDiv, URem, SRem, Shl, LShr, AShr, And, Or, Xor,
    ]
};

/// Each operation on floating-point numbers, after the one on integers whose number it shares.
pub const FLOAT_BINARIES: [(Opcode, Opcode); 5] = {
    use Opcode::*;
    [
        (Add, FAdd),
        (Sub, FSub),
        (Mul, FMul),
        (SDiv, FDiv),
        (SRem, FRem),
    ]
};

/// The binary operation with this number.
#[inline]
pub fn binary_opcode(number: u64, is_float: bool) -> Option<Opcode> {
    let opcode = *INT_BINARIES.get(number as usize)?;
    if !is_float {
        return Some(opcode);
    }
    Some(FLOAT_BINARIES.iter().find(|pair| pair.0 == opcode)?.1)
}

/// The cast with this number. [`Opcode`] has them in the same order.
#[inline]
pub fn cast_opcode(number: u64) -> Option<Opcode> {
    let casts = &Opcode::ALL[Opcode::Trunc as usize..=Opcode::PtrToAddr as usize];
    casts.get(number as usize).copied()
}

/// What each bit of an instruction's flags stands for, from bit 0 up.
#[inline]
pub fn flag_bits(opcode: Opcode) -> &'static [Flags] {
    use Opcode::*;
    match opcode {
        Add | Sub | Mul | Shl | Trunc => &[Flags::NO_UNSIGNED_WRAP, Flags::NO_SIGNED_WRAP],
        UDiv | SDiv | LShr | AShr => &[Flags::EXACT],
        Or => &[Flags::DISJOINT],
        ZExt | UiToFp => &[Flags::NON_NEGATIVE],
        ICmp => &[Flags::SAME_SIGN],
        GetElementPtr => &[
            Flags::IN_BOUNDS,
            Flags::NO_UNSIGNED_SIGNED_WRAP,
            Flags::NO_UNSIGNED_WRAP,
        ],
        FNeg | FAdd | FSub | FMul | FDiv | FRem | FpTrunc | FpExt | FCmp | Phi | Select | Call => {
            &[
                Flags::FAST,
                Flags::NO_NANS,
                Flags::NO_INFINITIES,
                Flags::NO_SIGNED_ZEROS,
                Flags::ALLOW_RECIPROCAL,
                Flags::CONTRACT,
                Flags::APPROXIMATE,
                Flags::REASSOCIATE,
            ]
        }
        _ => &[],
    }
}

/// The flags that these bits stand for.
#[inline(always)]
pub fn decode_flags(opcode: Opcode, bits: u64) -> Flags {
    let mut flags = Flags::empty();
    if bits != 0 {
        for (bit, flag) in flag_bits(opcode).iter().enumerate() {
            flags |= Flags::from_bits_retain(flag.bits() * (bits >> bit & 1) as u16);
        }
    }
    flags
}

/// A signed number, from its magnitude with the sign in the lowest bit.
#[inline]
pub fn decode_signed(number: u64) -> i64 {
    match (number & 1, (number >> 1) as i64) {
        (0, magnitude) => magnitude,
        (_, 0) => i64::MIN,
        (_, magnitude) => -magnitude,
    }
}

/// The inverse of [`decode_signed`].
pub fn encode_signed(number: i64) -> u64 {
    number.unsigned_abs() << 1 | u64::from(number < 0)
}

/// The inverse of [`decode_flags`].
pub fn encode_flags(opcode: Opcode, flags: Flags) -> u64 {
    let bits = flag_bits(opcode).iter().enumerate();
    // The bit for `fast` as a whole is only read.
    let set = bits.filter(|&(_, &flag)| flags.contains(flag) && flag != Flags::FAST);
    set.map(|(bit, _)| 1 << bit).sum()
}

/// The number of a binary operation or a cast.
pub fn opcode_number(opcode: Opcode) -> u64 {
    let float = FLOAT_BINARIES.iter().find(|pair| pair.1 == opcode);
    let first = if opcode.is_cast() {
        Opcode::Trunc
    } else {
        Opcode::Add
    };
    float.map_or(opcode, |pair| pair.0) as u64 - first as u64
}
