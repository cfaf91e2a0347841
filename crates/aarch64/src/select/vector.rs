//! Vector registers: changing the width of their lanes, and moving scalars in and out.

use lindworm_codegen::{Class, SelectFloat, SelectVector, VectorOperation, Virtual};
use lindworm_ir::{Opcode, Type};

use super::lanewise::{self, sized};
use super::shuffle::{lane_field, shuffle};
use super::{Selector, compute, float, packed, update};
use crate::AArch64;
use crate::form::Form;
use crate::opcodes::neon::*;

fn extend_lanes(
    selector: &mut Selector,
    signed: bool,
    [from, to]: [u32; 2],
    source: Virtual,
) -> Virtual {
    let double = |source, log: u32| {
        packed(
            selector,
            if signed { SSHLL } else { USHLL } | 1 << log << 16,
            [source],
        )
    };
    (from.ilog2()..to.ilog2()).fold(source, double)
}

impl SelectVector for AArch64 {
    fn vector(
        selector: &mut Selector,
        operation: VectorOperation,
        lane: Type,
        parts: &[Virtual],
    ) -> Option<Virtual> {
        lanewise::select(selector, operation, lane, parts)
    }

    /// Gives each negative lane the weight of its bit, and adds the lanes up.
    fn sign_bits(selector: &mut Selector, lane_bits: u32, part: Virtual) -> Option<Virtual> {
        let count = 128 / lane_bits;
        let weights = (0..count)
            .map(|lane| 1 << (lane % 8) << (lane * lane_bits))
            .sum();
        let weights = selector.part_with_bits(Class::Vector, [weights, 0]);
        let negative = packed(selector, sized(CMLT_ZERO, lane_bits), [part]);
        let weighted = packed(selector, AND, [negative, weights]);
        let sum = match lane_bits {
            8 => {
                let upper = packed(selector, EXT | 8 << 11, [weighted; 2]);
                let pairs = packed(selector, ZIP1, [weighted, upper]);
                packed(selector, sized(ADDV, 16), [pairs])
            }
            64 => packed(selector, ADDP_SCALAR, [weighted]),
            _ => packed(selector, sized(ADDV, lane_bits), [weighted]),
        };
        let bits = Self::transfer(selector, sum, Class::Int);
        selector.note_zero_from(bits, count);
        Some(bits)
    }

    fn widen(
        selector: &mut Selector,
        opcode: Opcode,
        lanes: [Type; 2],
        half: Virtual,
        _: Class,
    ) -> Option<Virtual> {
        let widths = lanes.map(|lane| selector.bits(lane));
        match (opcode, lanes) {
            (Opcode::ZExt | Opcode::SExt, _) => {
                Some(extend_lanes(selector, opcode == Opcode::SExt, widths, half))
            }
            (Opcode::FpExt, [Type::FLOAT, Type::DOUBLE]) => Some(packed(selector, FCVTL, [half])),
            (Opcode::SiToFp | Opcode::UiToFp, [_, to]) if float::is_double(to).is_some() => {
                let integers = extend_lanes(selector, opcode == Opcode::SiToFp, widths, half);
                lanewise::select(
                    selector,
                    VectorOperation::Convert(opcode),
                    Type::int(widths[1]),
                    &[integers],
                )
            }
            _ => None,
        }
    }

    fn narrow(selector: &mut Selector, lane: Type, halves: [Virtual; 2]) -> Option<Virtual> {
        if lane == Type::DOUBLE {
            let low = packed(selector, FCVTN, [halves[0]]);
            return Some(update(selector, FCVTN2, [low, halves[1]]));
        }
        Some(packed(selector, sized(UZP1, lane.int_bits()? / 2), halves))
    }

    fn shuffle(
        selector: &mut Selector,
        halves: [Virtual; 2],
        bytes: [Option<u8>; 16],
    ) -> Option<Virtual> {
        Some(shuffle(selector, halves, bytes))
    }

    fn splat(selector: &mut Selector, scalar: Virtual, lane: Type, _: Class) -> Virtual {
        let opcode = if lane.is_float() { DUP_LANE } else { DUP_WORD };
        packed(
            selector,
            opcode | lane_field(selector.bits(lane) / 8, 0),
            [scalar],
        )
    }

    fn build(selector: &mut Selector, lane: Type, scalars: &[Option<Virtual>]) -> Virtual {
        let Some(&first) = scalars.iter().flatten().next() else {
            return Self::zero_vector(selector, Class::Vector);
        };
        let mut vector = Self::splat(selector, first, lane, Class::Vector);
        for (index, scalar) in (0..).zip(scalars) {
            if let Some(scalar) = scalar.filter(|&scalar| scalar != first) {
                vector = Self::insert(selector, [vector, scalar], lane, index).expect("any lane");
            }
        }
        vector
    }

    fn extract(selector: &mut Selector, half: Virtual, lane: Type, index: u32) -> Virtual {
        let bits = selector.bits(lane);
        let place = lane_field(bits / 8, index);
        if lane.is_float() {
            return compute(selector, Class::Float, DUP_SCALAR | place, [half]);
        }
        let word = compute(
            selector,
            Class::Int,
            UMOV | (bits / 64) << 30 | place,
            [half],
        );
        selector.note_zero_from(word, bits);
        word
    }

    fn insert(
        selector: &mut Selector,
        operands: [Virtual; 2],
        lane: Type,
        index: u32,
    ) -> Option<Virtual> {
        let opcode = if lane.is_float() { INS_LANE } else { INS_WORD };
        Some(update(
            selector,
            opcode | lane_field(selector.bits(lane) / 8, index),
            operands,
        ))
    }

    fn zero_vector(selector: &mut Selector, class: Class) -> Virtual {
        selector.compute(class, Form::Literal(MOVI_64), &[])
    }
}
