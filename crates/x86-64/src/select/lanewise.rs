//! The operations that do the same to each lane of a vector register.

use lindworm_codegen::{VectorOperation, Virtual};
use lindworm_ir::{FloatPredicate, IntPredicate, Intrinsic, Opcode, Type};
use lindworm_target::x86::Extensions;

use super::float::{by_format, fused_multiply_add, rounding_mode};
use super::packed::*;
use super::{Emitter, can_use, has};
use crate::form::Form;
use crate::table::*;

pub fn select(
    emitter: &mut Emitter,
    operation: VectorOperation,
    lane: Type,
    parts: &[Virtual],
) -> Option<Virtual> {
    match (operation, lane.int_bits(), parts) {
        (VectorOperation::Binary(opcode), Some(bits), &[lhs, rhs]) => {
            arithmetic(emitter, opcode, bits, [lhs, rhs])
        }
        (VectorOperation::MultiplyShort, _, &[lhs, rhs]) => {
            Some(binary(emitter, PMADDWD, [lhs, rhs]))
        }
        (VectorOperation::Shift(opcode, amount), Some(bits), &[source]) => {
            shift_lanes(emitter, opcode, bits, source, amount)
        }
        (VectorOperation::Compare(predicate), Some(bits), &[lhs, rhs]) => {
            compare(emitter, predicate, bits, [lhs, rhs])
        }
        (VectorOperation::Intrinsic(intrinsic), Some(bits), _) => {
            integer_intrinsic(emitter, intrinsic, bits, parts)
        }
        (VectorOperation::Convert(Opcode::SiToFp), Some(32), &[source]) => {
            Some(unary(emitter, CVTDQ2PS, source))
        }
        (VectorOperation::Choose, Some(bits), &[mask, then, otherwise]) => {
            Some(choose(emitter, bits, [mask, then, otherwise]))
        }
        _ if matches!(lane, Type::FLOAT | Type::DOUBLE) => {
            on_floats(emitter, operation, lane, parts)
        }
        _ => None,
    }
}

/// One of some instructions, of which the first is for lanes of `narrowest` bits and each other for
/// twice the width of the one before; if there is one, and it may be used.
fn by_width(emitter: &Emitter, bits: u32, narrowest: u32, choices: &[Op]) -> Option<Op> {
    let op = *choices.get((bits / narrowest).checked_ilog2()? as usize)?;
    can_use(emitter, op).then_some(op)
}

fn arithmetic(
    emitter: &mut Emitter,
    opcode: Opcode,
    bits: u32,
    operands: [Virtual; 2],
) -> Option<Virtual> {
    let (narrowest, choices): (u32, &[Op]) = match opcode {
        Opcode::And => return Some(binary(emitter, PAND, operands)),
        Opcode::Or => return Some(binary(emitter, POR, operands)),
        Opcode::Xor => return Some(binary(emitter, PXOR, operands)),
        Opcode::Add => (8, &[PADDB, PADDW, PADDD, PADDQ]),
        Opcode::Sub => (8, &[PSUBB, PSUBW, PSUBD, PSUBQ]),
        Opcode::Mul => (16, &[PMULLW, PMULLD]),
        Opcode::Shl => (32, &[VPSLLVD, VPSLLVQ]),
        Opcode::LShr => (32, &[VPSRLVD, VPSRLVQ]),
        Opcode::AShr => (32, &[VPSRAVD]),
        _ => return None,
    };
    match by_width(emitter, bits, narrowest, choices) {
        Some(op) => Some(binary(emitter, op, operands)),
        None if opcode == Opcode::Mul && emitter.optimizes => {
            Some(multiply(emitter, bits, operands))
        }
        None => None,
    }
}

/// Multiplies the even and the odd lanes apart, with an instruction for twice the width.
fn multiply(emitter: &mut Emitter, bits: u32, operands: [Virtual; 2]) -> Virtual {
    let (op, half, [lower, raise]) = match bits {
        8 => (PMULLW, 8, [PSRLW_NUMBER, PSLLW_NUMBER]),
        _ => (PMULUDQ, 32, [PSRLQ_NUMBER, PSLLQ_NUMBER]),
    };
    let uppers = operands.map(|part| shift(emitter, lower, part, half as u8));
    let low = binary(emitter, op, operands);
    if bits == 64 {
        let crosses = [[uppers[0], operands[1]], [uppers[1], operands[0]]]
            .map(|pair| binary(emitter, op, pair));
        let sum = binary(emitter, PADDQ, crosses);
        let raised = shift(emitter, raise, sum, 32);
        return binary(emitter, PADDQ, [low, raised]);
    }
    let even = with_constant(emitter, PAND, low, 2 * half, (1 << half) - 1);
    let odd = binary(emitter, op, uppers);
    let odd = shift(emitter, raise, odd, half as u8);
    binary(emitter, POR, [even, odd])
}

fn shift_lanes(
    emitter: &mut Emitter,
    opcode: Opcode,
    bits: u32,
    source: Virtual,
    amount: u8,
) -> Option<Virtual> {
    let choices: &[Op] = match opcode {
        Opcode::Shl => &[PSLLW_NUMBER, PSLLD_NUMBER, PSLLQ_NUMBER],
        Opcode::LShr => &[PSRLW_NUMBER, PSRLD_NUMBER, PSRLQ_NUMBER],
        _ if matches!(bits, 16 | 32) => &[PSRAW_NUMBER, PSRAD_NUMBER],
        // Flipping the sign bit where it has landed, and subtracting it, extends it.
        _ => {
            let shifted = shift_lanes(emitter, Opcode::LShr, bits, source, amount)?;
            let sign = constant(emitter, source, bits, 1 << (bits - 1) >> amount);
            let flipped = binary(emitter, PXOR, [shifted, sign]);
            return arithmetic(emitter, Opcode::Sub, bits, [flipped, sign]);
        }
    };
    let op = by_width(emitter, bits.max(16), 16, choices)?;
    let shifted = shift(emitter, op, source, amount);
    if bits == 8 {
        let kept = if opcode == Opcode::Shl {
            u8::MAX << amount
        } else {
            u8::MAX >> amount
        };
        return Some(with_constant(emitter, PAND, shifted, 8, kept.into()));
    }
    if (opcode, bits) == (Opcode::LShr, 16) && amount >= 8 {
        emitter.note_zero_from(shifted, 8);
    }
    Some(shifted)
}

fn compare(
    emitter: &mut Emitter,
    predicate: IntPredicate,
    bits: u32,
    [lhs, rhs]: [Virtual; 2],
) -> Option<Virtual> {
    use IntPredicate::*;
    Some(match predicate {
        Eq => match by_width(emitter, bits, 8, &[PCMPEQB, PCMPEQW, PCMPEQD, PCMPEQQ]) {
            Some(op) => binary(emitter, op, [lhs, rhs]),
            None => {
                let halves = compare(emitter, Eq, 32, [lhs, rhs])?;
                let swapped = unary_with(emitter, PSHUFD, halves, 0b10_11_00_01);
                binary(emitter, PAND, [halves, swapped])
            }
        },
        Sgt => {
            let op = by_width(emitter, bits, 8, &[PCMPGTB, PCMPGTW, PCMPGTD, PCMPGTQ])?;
            binary(emitter, op, [lhs, rhs])
        }
        Ugt => {
            let signed =
                [lhs, rhs].map(|part| with_constant(emitter, PXOR, part, bits, 1 << (bits - 1)));
            compare(emitter, Sgt, bits, signed)?
        }
        Slt | Ult => compare(emitter, predicate.swapped(), bits, [rhs, lhs])?,
        _ => {
            let opposite = compare(emitter, predicate.inverse(), bits, [lhs, rhs])?;
            with_constant(emitter, PXOR, opposite, 8, 0xff)
        }
    })
}

fn choose(emitter: &mut Emitter, bits: u32, [mask, then, otherwise]: [Virtual; 3]) -> Virtual {
    if !has(emitter, Extensions::AVX2) {
        return blend_bits(emitter, [mask, then, otherwise]);
    }
    let class = emitter.class(mask);
    let op = sized(
        emitter,
        if bits >= 32 { VBLENDVPS } else { VPBLENDVB },
        class,
    );
    emitter.compute(
        class,
        Form::Blend(op),
        &[otherwise, then, mask].map(Virtual::read),
    )
}

fn integer_intrinsic(
    emitter: &mut Emitter,
    intrinsic: Intrinsic,
    bits: u32,
    parts: &[Virtual],
) -> Option<Virtual> {
    use Intrinsic::*;
    let choices: &[Op] = match intrinsic {
        SMin => &[PMINSB, PMINSW, PMINSD],
        SMax => &[PMAXSB, PMAXSW, PMAXSD],
        UMin => &[PMINUB, PMINUW, PMINUD],
        UMax => &[PMAXUB, PMAXUW, PMAXUD],
        SAddSat => &[PADDSB, PADDSW],
        UAddSat => &[PADDUSB, PADDUSW],
        SSubSat => &[PSUBSB, PSUBSW],
        USubSat => &[PSUBUSB, PSUBUSW],
        Abs => &[PABSB, PABSW, PABSD],
        _ => return None,
    };
    let op = by_width(emitter, bits, 8, choices)?;
    Some(match *parts {
        [lhs, rhs] => binary(emitter, op, [lhs, rhs]),
        _ => unary(emitter, op, parts[0]),
    })
}

fn on_floats(
    emitter: &mut Emitter,
    operation: VectorOperation,
    lane: Type,
    parts: &[Virtual],
) -> Option<Virtual> {
    let packed = |ops| by_format(lane, ops);
    Some(match (operation, parts) {
        (VectorOperation::Binary(opcode), &[lhs, rhs]) => {
            let ops = match opcode {
                Opcode::FAdd => [ADDPS, ADDPD],
                Opcode::FMul => [MULPS, MULPD],
                Opcode::FSub => [SUBPS, SUBPD],
                Opcode::FDiv => [DIVPS, DIVPD],
                _ => return None,
            };
            binary(emitter, packed(ops), [lhs, rhs])
        }
        (VectorOperation::CompareFloats(predicate), &[lhs, rhs]) => {
            compare_floats(emitter, packed([CMPPS, CMPPD]), predicate, [lhs, rhs])?
        }
        (VectorOperation::Convert(Opcode::FpToSi), &[source]) if lane == Type::FLOAT => {
            unary(emitter, CVTTPS2DQ, source)
        }
        (VectorOperation::Intrinsic(Intrinsic::Sqrt), &[source]) => {
            unary(emitter, packed([SQRTPS, SQRTPD]), source)
        }
        (VectorOperation::Intrinsic(Intrinsic::Fma | Intrinsic::FMulAdd), &[a, b, addend])
            if can_use(emitter, VFMADD231PS) =>
        {
            let op = sized(
                emitter,
                packed([VFMADD231PS, VFMADD231PD]),
                emitter.class(a),
            );
            fused_multiply_add(emitter, op, [a, b, addend])
        }
        (VectorOperation::Intrinsic(intrinsic), &[source]) => {
            let mode = rounding_mode(emitter, intrinsic)?;
            unary_with(emitter, packed([ROUNDPS, ROUNDPD]), source, mode)
        }
        _ => return None,
    })
}

fn compare_floats(
    emitter: &mut Emitter,
    op: Op,
    predicate: FloatPredicate,
    [lhs, rhs]: [Virtual; 2],
) -> Option<Virtual> {
    use FloatPredicate::*;
    let (sides, join) = match predicate {
        Ogt | Oge | Ult | Ule => {
            return compare_floats(emitter, op, predicate.swapped(), [rhs, lhs]);
        }
        One => ([Ord, Une], PAND),
        Ueq => ([Uno, Oeq], POR),
        _ => {
            let number = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord]
                .iter()
                .position(|&each| each == predicate)?;
            return Some(binary_with(emitter, op, [lhs, rhs], number as u8));
        }
    };
    let [first, second] = sides.map(|side| compare_floats(emitter, op, side, [lhs, rhs]));
    Some(binary(emitter, join, [first?, second?]))
}
