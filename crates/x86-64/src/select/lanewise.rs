//! The operations that do the same to each lane of a vector register.

use lindworm_codegen::{VectorOperation, Virtual};
use lindworm_ir::{FloatPredicate, IntPredicate, Intrinsic, Opcode, Type};
use lindworm_target::x86::Extensions;

use super::Selector;
use super::float::{fused_multiply_add, rounding_mode, sse_code};
use super::packed::*;
use crate::form::{Form, Op, Traits};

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
        (VectorOperation::MultiplyShort, _, &[lhs, rhs]) => Some(binary(
            selector,
            integer(0xf5).with(Traits::COMMUTES),
            [lhs, rhs],
        )),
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
            Some(unary(selector, Op::sse(0, 0x5b), source))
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

/// One of four instructions by the width of the lanes, if the processor has it.
fn by_width(selector: &Selector, bits: u32, choices: [Option<(Op, Extensions)>; 4]) -> Option<Op> {
    let (op, needs) = choices[bits.ilog2() as usize - 3]?;
    (needs.is_empty() || has(selector, needs)).then_some(op)
}

const fn sse2(code: u8) -> Option<(Op, Extensions)> {
    Some((integer(code), Extensions::empty()))
}

const fn sse4(code: u8) -> Option<(Op, Extensions)> {
    Some((later(code), Extensions::SSE4_1))
}

fn arithmetic(
    selector: &mut Selector,
    opcode: Opcode,
    bits: u32,
    operands: [Virtual; 2],
) -> Option<Virtual> {
    let avx2 = |code| {
        [
            None,
            None,
            Some((later(code), Extensions::AVX2)),
            Some((later(code).wide(), Extensions::AVX2)),
        ]
    };
    let choices = match opcode {
        Opcode::And => return Some(binary(selector, PAND, operands)),
        Opcode::Or => return Some(binary(selector, POR, operands)),
        Opcode::Xor => return Some(binary(selector, PXOR, operands)),
        Opcode::Add => [0xfc, 0xfd, 0xfe, 0xd4].map(sse2),
        Opcode::Sub => [0xf8, 0xf9, 0xfa, 0xfb].map(sse2),
        Opcode::Mul => [None, sse2(0xd5), sse4(0x40), None],
        Opcode::Shl => avx2(0x47),
        Opcode::LShr => avx2(0x45),
        Opcode::AShr if bits == 32 => avx2(0x46),
        _ => return None,
    };
    match by_width(selector, bits, choices) {
        Some(op) if opcode.is_commutative() => {
            Some(binary(selector, op.with(Traits::COMMUTES), operands))
        }
        Some(op) => Some(binary(selector, op, operands)),
        None if opcode == Opcode::Mul && selector.optimizes => {
            Some(multiply(selector, bits, operands))
        }
        None => None,
    }
}

/// Multiplies the even and the odd lanes apart, with an instruction for twice the width.
fn multiply(selector: &mut Selector, bits: u32, operands: [Virtual; 2]) -> Virtual {
    let (op, half) = if bits == 8 {
        (integer(0xd5), 8)
    } else {
        (integer(0xf4), 32)
    };
    let uppers = operands.map(|part| shift(selector, Shift::Right, 2 * half, part, half as u8));
    let low = binary(selector, op, operands);
    if bits == 64 {
        let crosses = [[uppers[0], operands[1]], [uppers[1], operands[0]]]
            .map(|pair| binary(selector, op, pair));
        let sum = binary(selector, integer(0xd4), crosses);
        let raised = shift(selector, Shift::Left, 64, sum, 32);
        return binary(selector, integer(0xd4), [low, raised]);
    }
    let even = with_constant(selector, PAND, low, 2 * half, (1 << half) - 1);
    let odd = binary(selector, op, uppers);
    let odd = shift(selector, Shift::Left, 2 * half, odd, half as u8);
    binary(selector, POR, [even, odd])
}

fn shift_lanes(
    selector: &mut Selector,
    opcode: Opcode,
    bits: u32,
    source: Virtual,
    amount: u8,
) -> Option<Virtual> {
    let direction = match opcode {
        Opcode::Shl => Shift::Left,
        Opcode::LShr => Shift::Right,
        _ if matches!(bits, 16 | 32) => Shift::RightSigned,
        // Flipping the sign bit where it has landed, and subtracting it, extends it.
        _ => {
            let shifted = shift_lanes(selector, Opcode::LShr, bits, source, amount)?;
            let sign = constant(selector, source, bits, 1 << (bits - 1) >> amount);
            let flipped = binary(selector, PXOR, [shifted, sign]);
            return arithmetic(selector, Opcode::Sub, bits, [flipped, sign]);
        }
    };
    let shifted = shift(selector, direction, bits.max(16), source, amount);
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
        Eq => match by_width(
            selector,
            bits,
            [sse2(0x74), sse2(0x75), sse2(0x76), sse4(0x29)],
        ) {
            Some(op) => binary(selector, op.with(Traits::COMMUTES), [lhs, rhs]),
            None => {
                let halves = compare(selector, Eq, 32, [lhs, rhs])?;
                let swapped = unary_with(selector, PSHUFD, halves, 0b10_11_00_01);
                binary(selector, PAND, [halves, swapped])
            }
        },
        Sgt => {
            let quads = Some((later(0x37), Extensions::SSE4_2));
            let op = by_width(selector, bits, [sse2(0x64), sse2(0x65), sse2(0x66), quads])?;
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
        with_byte(if bits >= 32 { 0x4a } else { 0x4c }),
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
    let narrow = |code: u8| [sse2(code), sse2(code + 1), None, None];
    let ssse3 = |code| Some((later(code), Extensions::SSSE3));
    let choices = match intrinsic {
        SMin => [sse4(0x38), sse2(0xea), sse4(0x39), None],
        SMax => [sse4(0x3c), sse2(0xee), sse4(0x3d), None],
        UMin => [sse2(0xda), sse4(0x3a), sse4(0x3b), None],
        UMax => [sse2(0xde), sse4(0x3e), sse4(0x3f), None],
        SAddSat => narrow(0xec),
        UAddSat => narrow(0xdc),
        SSubSat => narrow(0xe8),
        USubSat => narrow(0xd8),
        Abs => [ssse3(0x1c), ssse3(0x1d), ssse3(0x1e), None],
        _ => return None,
    };
    let op = by_width(selector, bits, choices)?;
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
    let is_double = lane == Type::DOUBLE;
    let packed = |code| Op::sse(if is_double { 0x66 } else { 0 }, code);
    Some(match (operation, parts) {
        (VectorOperation::Binary(opcode), &[lhs, rhs]) => {
            let commutes = if opcode.is_commutative() {
                Traits::COMMUTES
            } else {
                Traits::empty()
            };
            binary(
                selector,
                packed(sse_code(opcode)?).with(commutes),
                [lhs, rhs],
            )
        }
        (VectorOperation::CompareFloats(predicate), &[lhs, rhs]) => {
            compare_floats(selector, packed(0xc2), predicate, [lhs, rhs])?
        }
        (VectorOperation::Convert(Opcode::FpToSi), &[source]) if !is_double => {
            unary(selector, Op::sse(0xf3, 0x5b), source)
        }
        (VectorOperation::Intrinsic(Intrinsic::Sqrt), &[source]) => {
            unary(selector, packed(0x51), source)
        }
        (VectorOperation::Intrinsic(Intrinsic::Fma | Intrinsic::FMulAdd), &[a, b, addend]) => {
            let op = sized(selector, later(0xb8), selector.class(a));
            fused_multiply_add(selector, op, lane, [a, b, addend])?
        }
        (VectorOperation::Intrinsic(intrinsic), &[source]) => {
            let mode = rounding_mode(selector, intrinsic)?;
            unary_with(selector, with_byte(8 + u8::from(is_double)), source, mode)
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
