//! The operations that do the same to each lane of a vector register.

use lindworm_codegen::{VectorOperation, Virtual};
use lindworm_ir::{Intrinsic, Opcode, Type};

use super::extreme::{self, Extreme};
use super::float::{by_format, fused_multiply_add, rounding_mode};
use super::packed::*;
use super::{Emitter, can_use, compare, multiply, shift};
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
        (VectorOperation::MultiplyShort | VectorOperation::MultiplyPairs, _, &[lhs, rhs]) => {
            Some(binary(emitter, PMADDWD, [lhs, rhs]))
        }
        (VectorOperation::MultiplyHalves(signed), _, &[lhs, rhs]) => {
            let op = if signed { PMULDQ } else { PMULUDQ };
            can_use(emitter, op).then(|| binary(emitter, op, [lhs, rhs]))
        }
        (VectorOperation::MultiplyHigh(signed), Some(bits), &[lhs, rhs]) => {
            multiply::high(emitter, signed, bits, [lhs, rhs])
        }
        (VectorOperation::SumDistances, _, &[lhs, rhs]) => {
            Some(binary(emitter, PSADBW, [lhs, rhs]))
        }
        (VectorOperation::Average, Some(bits), &[lhs, rhs]) => {
            let op = by_width(emitter, bits, 8, &[PAVGB, PAVGW])?;
            Some(binary(emitter, op, [lhs, rhs]))
        }
        (VectorOperation::Shift(opcode, amount), Some(bits), &[source]) => {
            Some(shift::by_number(emitter, opcode, bits, source, amount))
        }
        (VectorOperation::ShiftAll(opcode), Some(bits), &[lhs, rhs]) => {
            shift::all(emitter, opcode, bits, [lhs, rhs])
        }
        (VectorOperation::Compare(predicate), Some(bits), &[lhs, rhs]) => {
            Some(compare::integers(emitter, predicate, bits, [lhs, rhs]))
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

fn arithmetic(
    emitter: &mut Emitter,
    opcode: Opcode,
    bits: u32,
    operands: [Virtual; 2],
) -> Option<Virtual> {
    for [own, other] in [operands, [operands[1], operands[0]]] {
        match (opcode, emitter.uniform_lane(other, 64)) {
            (Opcode::Add, Some(0)) => return Some(own),
            (Opcode::And, Some(mask)) if let Some(lane) = emitter.uniform_lane(own, 64) => {
                return Some(constant(emitter, own, 64, lane & mask));
            }
            (Opcode::Xor, Some(u64::MAX)) => return Some(not(emitter, own)),
            (Opcode::And, _) if let Some(opposite) = complement_of(emitter, own) => {
                return Some(binary(emitter, PANDN, [opposite, other]));
            }
            _ => {}
        }
    }
    let op = match opcode {
        Opcode::And => PAND,
        Opcode::Or => POR,
        Opcode::Xor => PXOR,
        Opcode::Add => by_width(emitter, bits, 8, &[PADDB, PADDW, PADDD, PADDQ])?,
        Opcode::Sub => by_width(emitter, bits, 8, &[PSUBB, PSUBW, PSUBD, PSUBQ])?,
        Opcode::Mul => return multiply::low(emitter, bits, operands),
        Opcode::Shl | Opcode::LShr | Opcode::AShr if emitter.optimizes => {
            return shift::each(emitter, opcode, bits, operands);
        }
        _ => return None,
    };
    Some(binary(emitter, op, operands))
}

/// Flips the negative lanes, and adds one to them.
fn absolute(emitter: &mut Emitter, bits: u32, source: Virtual) -> Option<Virtual> {
    let signs = shift::by_number(emitter, Opcode::AShr, bits, source, bits as u8 - 1);
    let flipped = binary(emitter, PXOR, [source, signs]);
    arithmetic(emitter, Opcode::Sub, bits, [flipped, signs])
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
    let Some(op) = by_width(emitter, bits, 8, choices) else {
        return (intrinsic == Abs).then(|| absolute(emitter, bits, parts[0]))?;
    };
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
            compare::floats(emitter, packed([CMPPS, CMPPD]), predicate, [lhs, rhs])?
        }
        (VectorOperation::Prefer(predicate), &[lhs, rhs]) => {
            Extreme::new(lane, predicate).or_second(emitter, [lhs, rhs])
        }
        (VectorOperation::PreferNumber(predicate), &[lhs, rhs]) => {
            Extreme::new(lane, predicate).or_number(emitter, [lhs, rhs])
        }
        (VectorOperation::Intrinsic(intrinsic), &[lhs, rhs]) => {
            extreme::intrinsic(emitter, intrinsic, lane, [lhs, rhs])?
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
