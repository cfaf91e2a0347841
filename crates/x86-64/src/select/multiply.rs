//! Products of lanes. Where a width has no instruction, the even and the odd lanes are multiplied
//! apart, with one for twice the width.

use lindworm_codegen::Virtual;
use lindworm_ir::Opcode;

use super::packed::*;
use super::shuffle::shuffle;
use super::{Emitter, can_use, shift};
use crate::table::*;

/// A `mul`.
pub fn low(emitter: &mut Emitter, bits: u32, operands: [Virtual; 2]) -> Option<Virtual> {
    if let Some(op) = by_width(emitter, bits, 16, &[PMULLW, PMULLD]) {
        return Some(binary(emitter, op, operands));
    }
    if !emitter.optimizes {
        return None;
    }
    Some(match bits {
        8 => {
            let (even, uppers) = (
                binary(emitter, PMULLW, operands),
                operands.map(|part| odd_lanes(emitter, 8, part)),
            );
            let even = with_constant(emitter, PAND, even, 16, 0xff);
            let odd = binary(emitter, PMULLW, uppers);
            let odd = shift(emitter, PSLLW_NUMBER, odd, 8);
            binary(emitter, POR, [even, odd])
        }
        32 => {
            let products = long_products(emitter, PMULUDQ, operands);
            alternate(emitter, products, 0)
        }
        _ => low_of_long(emitter, operands),
    })
}

/// The odd lanes of `bits`, in the place of the even ones. Bytes have zeros above them.
fn odd_lanes(emitter: &mut Emitter, bits: u32, part: Virtual) -> Virtual {
    match emitter.uniform_lane(part, 2 * bits) {
        Some(pair) => constant(emitter, part, 2 * bits, pair >> bits),
        None if bits == 8 => shift(emitter, PSRLW_NUMBER, part, 8),
        None => unary_with(emitter, PSHUFD, part, UPPER_HALVES),
    }
}

/// The whole products of the even and of the odd `i32` lanes.
fn long_products(emitter: &mut Emitter, op: Op, operands: [Virtual; 2]) -> [Virtual; 2] {
    let odd = operands.map(|part| match emitter.uniform_lane(part, 32) {
        Some(_) => part,
        None => odd_lanes(emitter, 32, part),
    });
    [operands, odd].map(|pair| binary(emitter, op, pair))
}

/// One half of each of those products, the lower or the upper, in the order of their lanes.
fn alternate(emitter: &mut Emitter, products: [Virtual; 2], half: u8) -> Virtual {
    let pick = |at: usize| {
        let at = at as u8;
        Some(at / 4 % 2 * 16 + at / 8 * 8 + half * 4 + at % 4)
    };
    shuffle(emitter, products, std::array::from_fn(pick))
}

fn low_of_long(emitter: &mut Emitter, [lhs, rhs]: [Virtual; 2]) -> Virtual {
    let [left, right] = [lhs, rhs].map(|part| odd_lanes(emitter, 32, part));
    let mut crosses = binary(emitter, PMULUDQ, [left, rhs]);
    if !is_zero(emitter, right) {
        let other = binary(emitter, PMULUDQ, [right, lhs]);
        crosses = binary(emitter, PADDQ, [crosses, other]);
    }
    let (raised, low) = (
        shift(emitter, PSLLQ_NUMBER, crosses, 32),
        binary(emitter, PMULUDQ, [lhs, rhs]),
    );
    binary(emitter, PADDQ, [low, raised])
}

/// The upper half of each product.
pub fn high(
    emitter: &mut Emitter,
    signed: bool,
    bits: u32,
    operands: [Virtual; 2],
) -> Option<Virtual> {
    let of_words = if signed { PMULHW } else { PMULHUW };
    Some(match bits {
        // With both bytes at the top of their words, the upper word of the product is all of theirs.
        8 => {
            let even = operands.map(|part| shift(emitter, PSLLW_NUMBER, part, 8));
            let odd = operands.map(|part| with_constant(emitter, PAND, part, 16, 0xff00));
            let [even, odd] = [even, odd].map(|pair| binary(emitter, of_words, pair));
            let halves = [
                shift(emitter, PSRLW_NUMBER, even, 8),
                with_constant(emitter, PAND, odd, 16, 0xff00),
            ];
            binary(emitter, POR, halves)
        }
        16 => binary(emitter, of_words, operands),
        32 if !signed || can_use(emitter, PMULDQ) => {
            let products = long_products(emitter, if signed { PMULDQ } else { PMULUDQ }, operands);
            alternate(emitter, products, 1)
        }
        // Read without its sign, a negative factor is 2^32 too large.
        32 => {
            let mut upper = high(emitter, false, bits, operands)?;
            for [own, other] in [operands, [operands[1], operands[0]]] {
                let signs = shift::by_number(emitter, Opcode::AShr, bits, own, 31);
                let excess = binary(emitter, PAND, [signs, other]);
                upper = binary(emitter, PSUBD, [upper, excess]);
            }
            upper
        }
        _ => return None,
    })
}
