//! Vector registers: changing the width of their lanes, and moving scalars in and out.

use lindworm_codegen::{Class, Fill, Fit, SelectFloat, SelectVector, VectorOperation, Virtual};
use lindworm_ir::{Opcode, Type};

use super::lanewise::{self, sized};
use super::shuffle::{lane_field, shuffle};
use super::{Emitter, compute, float, packed, update};
use crate::AArch64;
use crate::form::Form;
use crate::opcodes::neon::*;

/// The bit that makes `fcvtl` and `fcvtn` work on `double`s.
const DOUBLES: u32 = 1 << 22;
/// The bit that makes an instruction that widens read the upper lanes.
const UPPER_LANES: u32 = 1 << 30;

fn extend_lanes(
    emitter: &mut Emitter,
    signed: bool,
    [from, to]: [u32; 2],
    source: Virtual,
) -> Virtual {
    let double = |source, log: u32| {
        packed(
            emitter,
            if signed { SSHLL } else { USHLL } | 1 << log << 16,
            [source],
        )
    };
    (from.ilog2()..to.ilog2()).fold(source, double)
}

impl SelectVector for AArch64 {
    fn vector(
        emitter: &mut Emitter,
        operation: VectorOperation,
        lane: Type,
        parts: &[Virtual],
    ) -> Option<Virtual> {
        lanewise::select(emitter, operation, lane, parts)
    }

    /// Gives each negative lane the weight of its bit, and adds the lanes up.
    fn sign_bits(emitter: &mut Emitter, lane_bits: u32, part: Virtual) -> Virtual {
        let count = 128 / lane_bits;
        let weights = (0..count)
            .map(|lane| 1 << (lane % 8) << (lane * lane_bits))
            .sum();
        let weights = emitter.part_with_bits(Class::Vector, [weights, 0]);
        let negative = packed(emitter, sized(CMLT_ZERO, lane_bits), [part]);
        let weighted = packed(emitter, AND, [negative, weights]);
        let sum = match lane_bits {
            8 => {
                let upper = packed(emitter, EXT | 8 << 11, [weighted; 2]);
                let pairs = packed(emitter, ZIP1, [weighted, upper]);
                packed(emitter, sized(ADDV, 16), [pairs])
            }
            64 => packed(emitter, ADDP_SCALAR, [weighted]),
            _ => packed(emitter, sized(ADDV, lane_bits), [weighted]),
        };
        let bits = Self::transfer(emitter, sum, Class::Int);
        emitter.note_zero_from(bits, count);
        bits
    }

    fn widen(
        emitter: &mut Emitter,
        opcode: Opcode,
        lanes: [Type; 2],
        half: Virtual,
        _: Class,
    ) -> Option<Virtual> {
        let widths = lanes.map(|lane| emitter.bits(lane));
        match (opcode, lanes) {
            (Opcode::FpExt, [Type::FLOAT, Type::DOUBLE]) => Some(packed(emitter, FCVTL, [half])),
            (Opcode::FpExt, [Type::HALF, Type::FLOAT]) => {
                Some(packed(emitter, FCVTL & !DOUBLES, [half]))
            }
            (Opcode::SiToFp | Opcode::UiToFp, [_, to]) if float::is_double(to).is_some() => {
                let integers = extend_lanes(emitter, opcode == Opcode::SiToFp, widths, half);
                lanewise::select(
                    emitter,
                    VectorOperation::Convert(opcode),
                    Type::int(widths[1]),
                    &[integers],
                )
            }
            _ => None,
        }
    }

    fn double_lanes(
        emitter: &mut Emitter,
        fill: Fill,
        bits: u32,
        half: Virtual,
    ) -> Option<[Virtual; 2]> {
        let opcode = if fill == Fill::Zeros { USHLL } else { SSHLL } | bits << 16;
        Some([opcode, opcode | UPPER_LANES].map(|opcode| packed(emitter, opcode, [half])))
    }

    fn narrow(emitter: &mut Emitter, bits: u32, _: Fit, parts: [Virtual; 2]) -> Virtual {
        packed(emitter, sized(UZP1, bits / 2), parts)
    }

    fn narrow_floats(
        emitter: &mut Emitter,
        _: Opcode,
        lanes: [Type; 2],
        part: Virtual,
    ) -> Option<Virtual> {
        let opcode = match lanes {
            [Type::DOUBLE, Type::FLOAT] => FCVTN,
            [Type::FLOAT, Type::HALF] => FCVTN & !DOUBLES,
            _ => return None,
        };
        Some(packed(emitter, opcode, [part]))
    }

    fn shuffle(
        emitter: &mut Emitter,
        halves: [Virtual; 2],
        bytes: [Option<u8>; 16],
    ) -> Option<Virtual> {
        Some(shuffle(emitter, halves, bytes))
    }

    fn splat(emitter: &mut Emitter, scalar: Virtual, lane: Type, _: Class) -> Virtual {
        let opcode = if lane.is_float() { DUP_LANE } else { DUP_WORD };
        packed(
            emitter,
            opcode | lane_field(emitter.bits(lane) / 8, 0),
            [scalar],
        )
    }

    fn build(emitter: &mut Emitter, lane: Type, scalars: &[Option<Virtual>]) -> Virtual {
        let Some(&first) = scalars.iter().flatten().next() else {
            return Self::zero_vector(emitter, Class::Vector);
        };
        let mut vector = Self::splat(emitter, first, lane, Class::Vector);
        for (index, scalar) in (0..).zip(scalars) {
            if let Some(scalar) = scalar.filter(|&scalar| scalar != first) {
                vector = Self::insert(emitter, [vector, scalar], lane, index).expect("any lane");
            }
        }
        vector
    }

    fn extract(emitter: &mut Emitter, half: Virtual, lane: Type, index: u32) -> Virtual {
        let bits = emitter.bits(lane);
        let place = lane_field(bits / 8, index);
        if lane.is_float() {
            return compute(emitter, Class::Float, DUP_SCALAR | place, [half]);
        }
        let word = compute(
            emitter,
            Class::Int,
            UMOV | (bits / 64) << 30 | place,
            [half],
        );
        emitter.note_zero_from(word, bits);
        word
    }

    fn insert(
        emitter: &mut Emitter,
        operands: [Virtual; 2],
        lane: Type,
        index: u32,
    ) -> Option<Virtual> {
        let opcode = if lane.is_float() { INS_LANE } else { INS_WORD };
        Some(update(
            emitter,
            opcode | lane_field(emitter.bits(lane) / 8, index),
            operands,
        ))
    }

    fn zero_vector(emitter: &mut Emitter, class: Class) -> Virtual {
        emitter.compute(class, Form::Literal(MOVI_64), &[])
    }
}
