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
        (VectorOperation::Reduce(Intrinsic::VectorReduceAdd), Some(8), &[source]) => {
            let sums = with_constant(emitter, PSADBW, source, 8, 0);
            let upper = unary_with(emitter, PSHUFD, sums, 0b11_10_11_10);
            Some(binary(emitter, PADDB, [sums, upper]))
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

/// Looks each four bits up in a table, and adds up the bytes of each lane.
fn count_ones(emitter: &mut Emitter, bits: u32, source: Virtual) -> Option<Virtual> {
    if !can_use(emitter, PSHUFB) {
        return None;
    }
    let nibbles = [
        with_constant(emitter, PAND, source, 8, 0xf),
        shift::by_number(emitter, Opcode::LShr, 8, source, 4),
    ];
    let counts = table(
        emitter,
        source,
        std::array::from_fn(|nibble| nibble.count_ones() as u8),
    );
    let counts = nibbles.map(|nibbles| binary(emitter, PSHUFB, [counts, nibbles]));
    let bytes = binary(emitter, PADDB, counts);
    Some(match bits {
        8 => bytes,
        16 => with_constant(emitter, PMADDUBSW, bytes, 8, 1),
        32 => {
            let words = with_constant(emitter, PMADDUBSW, bytes, 8, 1);
            with_constant(emitter, PMADDWD, words, 16, 1)
        }
        _ => with_constant(emitter, PSADBW, bytes, 8, 0),
    })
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
        Ctpop => return count_ones(emitter, bits, parts[0]),
        _ => return None,
    };
    let Some(op) = by_width(emitter, bits, 8, choices) else {
        return match (intrinsic, parts) {
            (Abs, &[source]) => absolute(emitter, bits, source),
            (UMin | UMax, &[lhs, rhs]) if bits == 16 => {
                let excess = binary(emitter, PSUBUSW, [lhs, rhs]);
                Some(match intrinsic {
                    UMin => binary(emitter, PSUBW, [lhs, excess]),
                    _ => binary(emitter, PADDW, [excess, rhs]),
                })
            }
            _ => None,
        };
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
