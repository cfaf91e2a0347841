//! Operations that do the same to each lane of a vector.

use lindworm_codegen::{VectorOperation, Virtual};
use lindworm_ir::{FloatPredicate, IntPredicate, Intrinsic, Opcode, Type};

use super::{Emitter, float, packed, update};
use crate::opcodes::neon::*;
use crate::opcodes::precise;

/// An opcode for integer lanes of `bits`, given the one for bytes.
pub fn sized(opcode: u32, bits: u32) -> u32 {
    opcode | (bits / 8).ilog2() << 22
}

pub fn select(
    emitter: &mut Emitter,
    operation: VectorOperation,
    lane: Type,
    parts: &[Virtual],
) -> Option<Virtual> {
    match (lane.int_bits(), float::is_double(lane)) {
        (Some(bits), _) => on_integers(emitter, operation, bits, parts),
        (_, Some(is_double)) => on_floats(emitter, operation, is_double, parts),
        _ => None,
    }
}

/// One instruction on one part or two.
fn apply(emitter: &mut Emitter, opcode: u32, parts: &[Virtual]) -> Virtual {
    match *parts {
        [part] => packed(emitter, opcode, [part]),
        _ => packed(emitter, opcode, [parts[0], parts[1]]),
    }
}

fn on_integers(
    emitter: &mut Emitter,
    operation: VectorOperation,
    bits: u32,
    parts: &[Virtual],
) -> Option<Virtual> {
    use VectorOperation::*;
    let opcode = match operation {
        Binary(Opcode::And) => AND,
        Binary(Opcode::Or) => ORR,
        Binary(Opcode::Xor) => EOR,
        Binary(Opcode::Add) => sized(ADD, bits),
        Binary(Opcode::Sub) => sized(SUB, bits),
        Binary(Opcode::Mul) | MultiplyShort if bits < 64 => sized(MUL, bits),
        MultiplyHalves(signed) => {
            let halves = [parts[0], parts[1]].map(|part| packed(emitter, sized(XTN, 32), [part]));
            return Some(packed(
                emitter,
                sized(if signed { SMULL } else { UMULL }, 32),
                halves,
            ));
        }
        MultiplyHigh(signed) if bits < 64 => {
            let opcodes = if signed {
                [SMULL, SMULL2]
            } else {
                [UMULL, UMULL2]
            };
            let products = opcodes.map(|opcode| apply(emitter, sized(opcode, bits), parts));
            return Some(packed(emitter, sized(UZP2, bits), products));
        }
        SumDistances => {
            let distances = apply(emitter, UABD, parts);
            let add_pairs = |sums, bits| packed(emitter, sized(UADDLP, bits), [sums]);
            return Some([8, 16, 32].into_iter().fold(distances, add_pairs));
        }
        Reduce(reduction) if bits < 64 => sized(across_lanes(reduction)?, bits),
        Average if bits < 64 => sized(URHADD, bits),
        Binary(Opcode::Shl) => sized(USHL, bits),
        Binary(opcode @ (Opcode::LShr | Opcode::AShr)) => {
            let amounts = packed(emitter, sized(NEG, bits), [parts[1]]);
            let shift = if opcode == Opcode::AShr { SSHL } else { USHL };
            return Some(packed(emitter, sized(shift, bits), [parts[0], amounts]));
        }
        Shift(_, 0) => return Some(parts[0]),
        Shift(Opcode::Shl, amount) => SHL | (bits + u32::from(amount)) << 16,
        Shift(Opcode::LShr, amount) => USHR | (2 * bits - u32::from(amount)) << 16,
        Shift(_, amount) => SSHR | (2 * bits - u32::from(amount)) << 16,
        Compare(predicate) => {
            return Some(compare(emitter, predicate, bits, [parts[0], parts[1]]));
        }
        Choose => return Some(update(emitter, BSL, [parts[0], parts[1], parts[2]])),
        Convert(Opcode::SiToFp) if bits >= 32 => precise(SCVTF, bits == 64),
        Convert(Opcode::UiToFp) if bits >= 32 => precise(UCVTF, bits == 64),
        Intrinsic(intrinsic) => return integer_intrinsic(emitter, intrinsic, bits, parts),
        _ => return None,
    };
    Some(apply(emitter, opcode, parts))
}

fn across_lanes(reduction: Intrinsic) -> Option<u32> {
    Some(match reduction {
        Intrinsic::VectorReduceAdd => ADDV,
        Intrinsic::VectorReduceSMax => SMAXV,
        Intrinsic::VectorReduceSMin => SMINV,
        Intrinsic::VectorReduceUMax => UMAXV,
        Intrinsic::VectorReduceUMin => UMINV,
        _ => return None,
    })
}

fn compare(
    emitter: &mut Emitter,
    predicate: IntPredicate,
    bits: u32,
    [lhs, rhs]: [Virtual; 2],
) -> Virtual {
    use IntPredicate::*;
    let opcode = match predicate {
        Eq => CMEQ,
        Sgt => CMGT,
        Sge => CMGE,
        Ugt => CMHI,
        Uge => CMHS,
        Ne => {
            let equal = compare(emitter, Eq, bits, [lhs, rhs]);
            return packed(emitter, NOT, [equal]);
        }
        Slt | Sle | Ult | Ule => return compare(emitter, predicate.swapped(), bits, [rhs, lhs]),
    };
    packed(emitter, sized(opcode, bits), [lhs, rhs])
}

fn integer_intrinsic(
    emitter: &mut Emitter,
    intrinsic: Intrinsic,
    bits: u32,
    parts: &[Virtual],
) -> Option<Virtual> {
    use Intrinsic::*;
    let swap_bytes = |emitter: &mut Emitter, part| match bits {
        8 => part,
        16 => packed(emitter, REV16, [part]),
        32 => packed(emitter, REV32, [part]),
        _ => packed(emitter, REV64, [part]),
    };
    let opcode = match intrinsic {
        Abs => ABS,
        SAddSat => SQADD,
        UAddSat => UQADD,
        SSubSat => SQSUB,
        USubSat => UQSUB,
        BSwap => return Some(swap_bytes(emitter, parts[0])),
        BitReverse => {
            let bytes = packed(emitter, RBIT, [parts[0]]);
            return Some(swap_bytes(emitter, bytes));
        }
        Ctpop => {
            let counts = packed(emitter, CNT, [parts[0]]);
            let add_pairs = |counts, log: u32| packed(emitter, sized(UADDLP, 1 << log), [counts]);
            return Some((3..bits.ilog2()).fold(counts, add_pairs));
        }
        _ if bits == 64 => return None,
        SMax => SMAX,
        SMin => SMIN,
        UMax => UMAX,
        UMin => UMIN,
        Ctlz => CLZ,
        _ => return None,
    };
    Some(apply(emitter, sized(opcode, bits), parts))
}

fn on_floats(
    emitter: &mut Emitter,
    operation: VectorOperation,
    is_double: bool,
    parts: &[Virtual],
) -> Option<Virtual> {
    let opcode = match operation {
        VectorOperation::Binary(opcode) => float::arithmetic(opcode)?[1],
        VectorOperation::CompareFloats(predicate) => {
            return compare_floats(emitter, predicate, is_double, [parts[0], parts[1]]);
        }
        VectorOperation::Convert(Opcode::FpToSi)
        | VectorOperation::Intrinsic(Intrinsic::FpToSiSat) => FCVTZS,
        VectorOperation::Convert(Opcode::FpToUi)
        | VectorOperation::Intrinsic(Intrinsic::FpToUiSat) => FCVTZU,
        VectorOperation::Intrinsic(Intrinsic::Fma | Intrinsic::FMulAdd) => {
            return Some(update(
                emitter,
                precise(FMLA, is_double),
                [parts[2], parts[0], parts[1]],
            ));
        }
        VectorOperation::Intrinsic(intrinsic) => float::function(intrinsic)?[1],
        _ => return None,
    };
    Some(apply(emitter, precise(opcode, is_double), parts))
}

fn compare_floats(
    emitter: &mut Emitter,
    predicate: FloatPredicate,
    is_double: bool,
    [lhs, rhs]: [Virtual; 2],
) -> Option<Virtual> {
    use FloatPredicate::*;
    let mut holds = |predicate| compare_floats(emitter, predicate, is_double, [lhs, rhs]);
    let (opcode, parts) = match predicate {
        False | True => return None,
        Oeq => (precise(FCMEQ, is_double), [lhs, rhs]),
        Ogt => (precise(FCMGT, is_double), [lhs, rhs]),
        Oge => (precise(FCMGE, is_double), [lhs, rhs]),
        Olt => (precise(FCMGT, is_double), [rhs, lhs]),
        Ole => (precise(FCMGE, is_double), [rhs, lhs]),
        One => (ORR, [holds(Ogt)?, holds(Olt)?]),
        Ord => (ORR, [holds(Oge)?, holds(Olt)?]),
        _ => {
            let ordered = holds(predicate.inverse())?;
            return Some(packed(emitter, NOT, [ordered]));
        }
    };
    Some(packed(emitter, opcode, parts))
}
