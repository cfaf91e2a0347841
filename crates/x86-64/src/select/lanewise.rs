//! The operations that do the same to each lane of a vector register.

use lindworm_codegen::{VectorOperation, Virtual};
use lindworm_ir::{FloatPredicate, IntPredicate, Intrinsic, Opcode, Type};
use lindworm_target::x86::Extensions;

use super::float::{by_format, fused_multiply_add, rounding_mode};
use super::packed::*;
use super::{Selector, can_use, has};
use crate::form::Form;
use crate::table::*;

pub fn select(
    selector: &mut Selector,
    operation: VectorOperation,
    lane: Type,
    parts: &[Virtual],
) -> Option<Virtual> {
    match (operation, lane.int_bits(), parts) {
        (VectorOperation::Binary(opcode), Some(bits), &[lhs, rhs]) => {
            arithmetic(selector, opcode, bits, [lhs, rhs])
        }
        (VectorOperation::MultiplyShort, _, &[lhs, rhs]) => {
            Some(binary(selector, PMADDWD, [lhs, rhs]))
        }
        (VectorOperation::Shift(opcode, amount), Some(bits), &[source]) => {
            shift_lanes(selector, opcode, bits, source, amount)
        }
        (VectorOperation::Compare(predicate), Some(bits), &[lhs, rhs]) => {
            compare(selector, predicate, bits, [lhs, rhs])
        }
        (VectorOperation::Intrinsic(intrinsic), Some(bits), _) => {
            integer_intrinsic(selector, intrinsic, bits, parts)
        }
        (VectorOperation::Convert(Opcode::SiToFp), Some(32), &[source]) => {
            Some(unary(selector, CVTDQ2PS, source))
        }
        (VectorOperation::Choose, Some(bits), &[mask, then, otherwise]) => {
            Some(choose(selector, bits, [mask, then, otherwise]))
        }
        _ if matches!(lane, Type::FLOAT | Type::DOUBLE) => {
            on_floats(selector, operation, lane, parts)
        }
        _ => None,
    }
}

/// One of some instructions, of which the first is for lanes of `narrowest` bits and each other for
/// twice the width of the one before; if there is one, and it may be used.
fn by_width(selector: &Selector, bits: u32, narrowest: u32, choices: &[Op]) -> Option<Op> {
    let op = *choices.get((bits / narrowest).checked_ilog2()? as usize)?;
    can_use(selector, op).then_some(op)
}

fn arithmetic(
    selector: &mut Selector,
    opcode: Opcode,
    bits: u32,
    operands: [Virtual; 2],
) -> Option<Virtual> {
    let (narrowest, choices): (u32, &[Op]) = match opcode {
        Opcode::And => return Some(binary(selector, PAND, operands)),
        Opcode::Or => return Some(binary(selector, POR, operands)),
        Opcode::Xor => return Some(binary(selector, PXOR, operands)),
        Opcode::Add => (8, &[PADDB, PADDW, PADDD, PADDQ]),
        Opcode::Sub => (8, &[PSUBB, PSUBW, PSUBD, PSUBQ]),
        Opcode::Mul => (16, &[PMULLW, PMULLD]),
        Opcode::Shl => (32, &[VPSLLVD, VPSLLVQ]),
        Opcode::LShr => (32, &[VPSRLVD, VPSRLVQ]),
        Opcode::AShr => (32, &[VPSRAVD]),
        _ => return None,
    };
    match by_width(selector, bits, narrowest, choices) {
        Some(op) => Some(binary(selector, op, operands)),
        None if opcode == Opcode::Mul && selector.optimizes => {
            Some(multiply(selector, bits, operands))
        }
        None => None,
    }
}

/// Multiplies the even and the odd lanes apart, with an instruction for twice the width.
fn multiply(selector: &mut Selector, bits: u32, operands: [Virtual; 2]) -> Virtual {
    let (op, half, [lower, raise]) = match bits {
        8 => (PMULLW, 8, [PSRLW_NUMBER, PSLLW_NUMBER]),
        _ => (PMULUDQ, 32, [PSRLQ_NUMBER, PSLLQ_NUMBER]),
    };
    let uppers = operands.map(|part| shift(selector, lower, part, half as u8));
    let low = binary(selector, op, operands);
    if bits == 64 {
        let crosses = [[uppers[0], operands[1]], [uppers[1], operands[0]]]
            .map(|pair| binary(selector, op, pair));
        let sum = binary(selector, PADDQ, crosses);
        let raised = shift(selector, raise, sum, 32);
        return binary(selector, PADDQ, [low, raised]);
    }
    let even = with_constant(selector, PAND, low, 2 * half, (1 << half) - 1);
    let odd = binary(selector, op, uppers);
    let odd = shift(selector, raise, odd, half as u8);
    binary(selector, POR, [even, odd])
}

fn shift_lanes(
    selector: &mut Selector,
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
            let shifted = shift_lanes(selector, Opcode::LShr, bits, source, amount)?;
            let sign = constant(selector, source, bits, 1 << (bits - 1) >> amount);
            let flipped = binary(selector, PXOR, [shifted, sign]);
            return arithmetic(selector, Opcode::Sub, bits, [flipped, sign]);
        }
    };
    let op = by_width(selector, bits.max(16), 16, choices)?;
    let shifted = shift(selector, op, source, amount);
    if bits == 8 {
        let kept = if opcode == Opcode::Shl {
            u8::MAX << amount
        } else {
            u8::MAX >> amount
        };
        return Some(with_constant(selector, PAND, shifted, 8, kept.into()));
    }
    if (opcode, bits) == (Opcode::LShr, 16) && amount >= 8 {
        selector.note_zero_from(shifted, 8);
    }
    Some(shifted)
}

fn compare(
    selector: &mut Selector,
    predicate: IntPredicate,
    bits: u32,
    [lhs, rhs]: [Virtual; 2],
) -> Option<Virtual> {
    use IntPredicate::*;
    Some(match predicate {
        Eq => match by_width(selector, bits, 8, &[PCMPEQB, PCMPEQW, PCMPEQD, PCMPEQQ]) {
            Some(op) => binary(selector, op, [lhs, rhs]),
            None => {
                let halves = compare(selector, Eq, 32, [lhs, rhs])?;
                let swapped = unary_with(selector, PSHUFD, halves, 0b10_11_00_01);
                binary(selector, PAND, [halves, swapped])
            }
        },
        Sgt => {
            let op = by_width(selector, bits, 8, &[PCMPGTB, PCMPGTW, PCMPGTD, PCMPGTQ])?;
            binary(selector, op, [lhs, rhs])
        }
        Ugt => {
            let signed =
                [lhs, rhs].map(|part| with_constant(selector, PXOR, part, bits, 1 << (bits - 1)));
            compare(selector, Sgt, bits, signed)?
        }
        Slt | Ult => compare(selector, predicate.swapped(), bits, [rhs, lhs])?,
        _ => {
            let opposite = compare(selector, predicate.inverse(), bits, [lhs, rhs])?;
            with_constant(selector, PXOR, opposite, 8, 0xff)
        }
    })
}

fn choose(selector: &mut Selector, bits: u32, [mask, then, otherwise]: [Virtual; 3]) -> Virtual {
    if !has(selector, Extensions::AVX2) {
        return blend_bits(selector, [mask, then, otherwise]);
    }
    let class = selector.class(mask);
    let op = sized(
        selector,
        if bits >= 32 { VBLENDVPS } else { VPBLENDVB },
        class,
    );
    selector.compute(
        class,
        Form::Blend(op),
        &[otherwise, then, mask].map(Virtual::read),
    )
}

fn integer_intrinsic(
    selector: &mut Selector,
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
    let op = by_width(selector, bits, 8, choices)?;
    Some(match *parts {
        [lhs, rhs] => binary(selector, op, [lhs, rhs]),
        _ => unary(selector, op, parts[0]),
    })
}

fn on_floats(
    selector: &mut Selector,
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
            binary(selector, packed(ops), [lhs, rhs])
        }
        (VectorOperation::CompareFloats(predicate), &[lhs, rhs]) => {
            compare_floats(selector, packed([CMPPS, CMPPD]), predicate, [lhs, rhs])?
        }
        (VectorOperation::Convert(Opcode::FpToSi), &[source]) if lane == Type::FLOAT => {
            unary(selector, CVTTPS2DQ, source)
        }
        (VectorOperation::Intrinsic(Intrinsic::Sqrt), &[source]) => {
            unary(selector, packed([SQRTPS, SQRTPD]), source)
        }
        (VectorOperation::Intrinsic(Intrinsic::Fma | Intrinsic::FMulAdd), &[a, b, addend])
            if can_use(selector, VFMADD231PS) =>
        {
            let op = sized(
                selector,
                packed([VFMADD231PS, VFMADD231PD]),
                selector.class(a),
            );
            fused_multiply_add(selector, op, [a, b, addend])
        }
        (VectorOperation::Intrinsic(intrinsic), &[source]) => {
            let mode = rounding_mode(selector, intrinsic)?;
            unary_with(selector, packed([ROUNDPS, ROUNDPD]), source, mode)
        }
        _ => return None,
    })
}

fn compare_floats(
    selector: &mut Selector,
    op: Op,
    predicate: FloatPredicate,
    [lhs, rhs]: [Virtual; 2],
) -> Option<Virtual> {
    use FloatPredicate::*;
    let (sides, join) = match predicate {
        Ogt | Oge | Ult | Ule => {
            return compare_floats(selector, op, predicate.swapped(), [rhs, lhs]);
        }
        One => ([Ord, Une], PAND),
        Ueq => ([Uno, Oeq], POR),
        _ => {
            let number = [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord]
                .iter()
                .position(|&each| each == predicate)?;
            return Some(binary_with(selector, op, [lhs, rhs], number as u8));
        }
    };
    let [first, second] = sides.map(|side| compare_floats(selector, op, side, [lhs, rhs]));
    Some(binary(selector, join, [first?, second?]))
}
