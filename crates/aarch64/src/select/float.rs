//! `float` and `double`, conversions with `half`, and constants in vector registers.

use lindworm_codegen::{Class, SelectFloat, Term, Virtual};
use lindworm_ir::{Intrinsic, Opcode, Type};

use super::{Emitter, compute};
use crate::form::{Form, Size};
use crate::opcodes::*;
use crate::{AArch64, immediate};

/// Whether a type is `double`, if it is that or `float`.
pub fn is_double(ty: Type) -> Option<bool> {
    matches!(ty, Type::FLOAT | Type::DOUBLE).then_some(ty == Type::DOUBLE)
}

/// The number by which instructions know a format.
fn format(ty: Type) -> u32 {
    is_double(ty).map_or(3, u32::from)
}

/// The scalar and the vector instruction for arithmetic.
pub fn arithmetic(opcode: Opcode) -> Option<[u32; 2]> {
    Some(match opcode {
        Opcode::FAdd => [FADD, neon::FADD],
        Opcode::FSub => [FSUB, neon::FSUB],
        Opcode::FMul => [FMUL, neon::FMUL],
        Opcode::FDiv => [FDIV, neon::FDIV],
        _ => return None,
    })
}

/// The same for an intrinsic of one or two arguments.
pub fn function(intrinsic: Intrinsic) -> Option<[u32; 2]> {
    use Intrinsic::*;
    Some(match intrinsic {
        FAbs => [FABS, neon::FABS],
        Sqrt => [FSQRT, neon::FSQRT],
        RoundEven => [FRINTN, neon::FRINTN],
        Ceil => [FRINTP, neon::FRINTP],
        Floor => [FRINTM, neon::FRINTM],
        Trunc => [FRINTZ, neon::FRINTZ],
        Round => [FRINTA, neon::FRINTA],
        Rint => [FRINTX, neon::FRINTX],
        NearbyInt => [FRINTI, neon::FRINTI],
        Maximum => [FMAX, neon::FMAX],
        Minimum => [FMIN, neon::FMIN],
        MaxNum => [FMAXNM, neon::FMAXNM],
        MinNum => [FMINNM, neon::FMINNM],
        _ => return None,
    })
}

/// An intrinsic on a `float` or `double` that is one instruction.
pub fn intrinsic(
    emitter: &mut Emitter,
    intrinsic: Intrinsic,
    arguments: &[Term],
    is_double: bool,
) -> Option<Virtual> {
    let opcode = match intrinsic {
        Intrinsic::Fma | Intrinsic::FMulAdd => FMADD,
        _ => function(intrinsic)?[0],
    };
    let uses: Vec<_> = arguments
        .iter()
        .map(|&term| emitter.register(term).read())
        .collect();
    let word = crate::form::Word::new(precise(opcode, is_double));
    Some(emitter.compute(Class::Float, Form::Pure(word), &uses))
}

/// The `movi` or `mvni` that makes these bits in each half of a vector.
fn repeating(bits: u64) -> Option<u32> {
    let with_byte =
        |opcode: u32, byte: u64| opcode | (byte as u32 >> 5) << 16 | (byte as u32 & 31) << 5;
    let bytes = bits.to_le_bytes();
    if bytes.iter().all(|byte| matches!(byte, 0 | 0xff)) {
        let mask = bytes
            .iter()
            .rfold(0, |mask, &byte| mask << 1 | u64::from(byte & 1));
        return Some(with_byte(neon::MOVI_64, mask));
    }
    let kinds = [
        (neon::MOVI_8, 8, bits),
        (neon::MOVI_16, 16, bits),
        (neon::MOVI_32, 32, bits),
        (neon::MVNI_32, 32, !bits),
    ];
    kinds.into_iter().find_map(|(opcode, width, bits)| {
        let lane = bits & ((1 << width) - 1);
        let place = lane.trailing_zeros() / 8 % 4;
        let byte = lane >> (8 * place);
        (bits.rotate_left(width) == bits && byte < 256)
            .then(|| with_byte(opcode | place << 13, byte))
    })
}

impl SelectFloat for AArch64 {
    const CONVERTS_HALF: bool = true;

    fn negate(emitter: &mut Emitter, term: Term) -> Option<Virtual> {
        let (opcode, class, lane) = match emitter.module.types.as_vector(term.ty) {
            None => (FNEG, Class::Float, term.ty),
            Some(vector) if emitter.bits(term.ty) <= 128 => {
                (neon::FNEG, Class::Vector, vector.element)
            }
            Some(_) => return None,
        };
        let (opcode, part) = (precise(opcode, is_double(lane)?), emitter.register(term));
        Some(compute(emitter, class, opcode, [part]))
    }

    fn convert_directly(
        emitter: &mut Emitter,
        term: Term,
        to: Type,
        signed: bool,
    ) -> Option<Virtual> {
        let (class, float, integer, opcodes) = match to.is_float() {
            true => (Class::Float, to, term.ty, [UCVTF, SCVTF]),
            false => (Class::Int, term.ty, to, [FCVTZU, FCVTZS]),
        };
        let opcode = precise(opcodes[usize::from(signed)], is_double(float)?);
        let (size, source) = (Size::exactly(integer.int_bits()?)?, emitter.register(term));
        Some(compute(emitter, class, size.of(opcode), [source]))
    }

    fn literal(emitter: &mut Emitter, class: Class, bits: u128) -> Option<Virtual> {
        let low = bits as u64;
        let scalar = |is_double| {
            Some(precise(FMOV_IMMEDIATE, is_double) | immediate::float(low, is_double)? << 13)
        };
        let word = match class {
            Class::Float => scalar(true)
                .or_else(|| scalar(false))
                .or_else(|| repeating(low))?,
            _ => repeating(low).filter(|_| bits >> 64 == low.into())?,
        };
        Some(emitter.compute(class, Form::Literal(word), &[]))
    }

    fn float_binary(emitter: &mut Emitter, opcode: Opcode, operands: [Term; 2]) -> Virtual {
        let opcode = arithmetic(opcode).expect("arithmetic")[0] | format(operands[0].ty) << 22;
        let parts = operands.map(|term| emitter.register(term));
        compute(emitter, Class::Float, opcode, parts)
    }

    fn convert(emitter: &mut Emitter, term: Term, to: Type) -> Virtual {
        Self::convert_directly(emitter, term, to, true).unwrap_or_else(|| {
            let (opcode, source) = (
                FCVT | format(term.ty) << 22 | format(to) << 15,
                emitter.register(term),
            );
            compute(emitter, Class::Float, opcode, [source])
        })
    }

    fn transfer(emitter: &mut Emitter, part: Virtual, to: Class) -> Virtual {
        match (emitter.class(part), to) {
            (Class::Int, _) => compute(emitter, to, FMOV_TO_VECTOR, [part]),
            (_, Class::Int) => compute(emitter, to, FMOV_FROM_VECTOR, [part]),
            _ => emitter.compute(to, Form::Reclass, &[part.read()]),
        }
    }
}
