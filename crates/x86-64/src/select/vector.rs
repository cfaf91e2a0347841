//! Vector registers: changing the width of their lanes, moving scalars in and out, masked memory.

use lindworm_codegen::{
    Address, Class, Fill, Fit, SelectFloat, SelectVector, Term, VectorOperation, Virtual,
};
use lindworm_ir::{Opcode, Type};
use lindworm_target::x86::Extensions;

use super::memory::access;
use super::packed::*;
use super::shuffle::{Bytes, interleave, shuffle, shuffle_wide};
use super::{Emitter, can_use, compare, from_source, lanewise};
use crate::X86;
use crate::form::{Form, Immediate};
use crate::table::*;

/// The instruction that loads, or stores, the lanes that a mask picks.
fn masked_move(emitter: &Emitter, lane: Type, mask: Virtual, store: bool) -> Option<Op> {
    let op = match (lane, store) {
        (Type::I32, false) => VMASKMOVPS,
        (Type::I64, false) => VMASKMOVPD,
        (Type::I32, true) => VMASKMOVPS_INTO,
        (Type::I64, true) => VMASKMOVPD_INTO,
        _ => return None,
    };
    can_use(emitter, op).then(|| sized(emitter, op, emitter.class(mask)))
}

fn extend_lanes(
    emitter: &mut Emitter,
    signed: bool,
    [from, to]: [u32; 2],
    source: Virtual,
    class: Class,
) -> Option<Virtual> {
    let ops = match [from, to] {
        [8, 16] => [PMOVZXBW, PMOVSXBW],
        [8, 32] => [PMOVZXBD, PMOVSXBD],
        [8, 64] => [PMOVZXBQ, PMOVSXBQ],
        [16, 32] => [PMOVZXWD, PMOVSXWD],
        [16, 64] => [PMOVZXWQ, PMOVSXWQ],
        [32, 64] => [PMOVZXDQ, PMOVSXDQ],
        _ => return None,
    };
    let op = ops[usize::from(signed)];
    can_use(emitter, op).then(|| from_source(emitter, class, sized(emitter, op, class), source))
}

impl SelectVector for X86 {
    const NARROWS_BY_SATURATING: bool = true;

    fn has_wide_parts(features: Self::Features) -> bool {
        features.has(Extensions::AVX2)
    }

    fn vector(
        emitter: &mut Emitter,
        operation: VectorOperation,
        lane: Type,
        parts: &[Virtual],
    ) -> Option<Virtual> {
        lanewise::select(emitter, operation, lane, parts)
    }

    fn sign_bits(emitter: &mut Emitter, lane_bits: u32, part: Virtual) -> Virtual {
        let op = match lane_bits {
            8 => PMOVMSKB,
            32 => MOVMSKPS,
            _ => MOVMSKPD,
        };
        let class = emitter.class(part);
        let bits = from_source(emitter, Class::Int, sized(emitter, op, class), part);
        emitter.note_zero_from(bits, 8 * class.bytes() / lane_bits);
        bits
    }

    fn widen(
        emitter: &mut Emitter,
        opcode: Opcode,
        lanes: [Type; 2],
        half: Virtual,
        class: Class,
    ) -> Option<Virtual> {
        let op = match (opcode, lanes) {
            (Opcode::ZExt | Opcode::SExt, _) => {
                let widths = lanes.map(|lane| emitter.bits(lane));
                return extend_lanes(emitter, opcode == Opcode::SExt, widths, half, class);
            }
            (Opcode::FpExt, [Type::FLOAT, Type::DOUBLE]) => CVTPS2PD,
            (Opcode::FpExt, [Type::HALF, Type::FLOAT]) if can_use(emitter, VCVTPH2PS) => VCVTPH2PS,
            (Opcode::SiToFp, [Type::I32, Type::DOUBLE]) => CVTDQ2PD,
            _ => return None,
        };
        let op = sized(emitter, op, class);
        Some(from_source(emitter, class, op, half))
    }

    fn double_lanes(
        emitter: &mut Emitter,
        fill: Fill,
        bits: u32,
        half: Virtual,
    ) -> Option<[Virtual; 2]> {
        if can_use(emitter, PMOVZXBW) {
            return None;
        }
        let upper = match fill {
            Fill::Zeros => zero(emitter, half),
            Fill::Signs => {
                let zero = zero(emitter, half);
                compare::greater(emitter, bits, [zero, half])
            }
            Fill::Copies => half,
        };
        Some([false, true].map(|high| binary(emitter, interleave(bits / 8, high), [half, upper])))
    }

    /// The instructions that pack also saturate, so lanes that may not fit are brought into range first.
    fn narrow(emitter: &mut Emitter, bits: u32, fit: Fit, parts: [Virtual; 2]) -> Virtual {
        let unsigned =
            by_width(emitter, bits, 16, &[PACKUSWB, PACKUSDW]).filter(|_| fit != Fit::Signed);
        let mut prepare = |part| match (fit, unsigned) {
            _ if bits == 64 => part,
            (Fit::Signed, _) | (Fit::Unsigned, Some(_)) => part,
            (_, Some(_)) => with_constant(emitter, PAND, part, bits, (1 << (bits / 2)) - 1),
            (_, None) => {
                let raised = shift(emitter, PSLLD_NUMBER, part, 16);
                shift(emitter, PSRAD_NUMBER, raised, 16)
            }
        };
        let first = prepare(parts[0]);
        let parts = [
            first,
            if parts[0] == parts[1] {
                first
            } else {
                prepare(parts[1])
            },
        ];
        let packed = match bits {
            16 => binary(emitter, unsigned.unwrap_or(PACKSSWB), parts),
            32 => binary(emitter, unsigned.unwrap_or(PACKSSDW), parts),
            _ => binary_with(emitter, SHUFPS, parts, 0b10_00_10_00),
        };
        // Each half of a wide part packs by itself.
        match emitter.class(packed) {
            Class::WideVector => unary_with(emitter, VPERMQ, packed, 0b11_01_10_00),
            _ => packed,
        }
    }

    fn narrow_floats(
        emitter: &mut Emitter,
        opcode: Opcode,
        lanes: [Type; 2],
        part: Virtual,
    ) -> Option<Virtual> {
        /// Makes `vcvtps2ph` round as arithmetic does.
        const PRESENT_ROUNDING: u8 = 4;
        let sized = |op| sized(emitter, op, emitter.class(part));
        let form = match (opcode, lanes) {
            (Opcode::FpTrunc, [Type::DOUBLE, Type::FLOAT]) => {
                Form::Registers(sized(CVTPD2PS), Immediate::NONE)
            }
            (Opcode::FpToSi, [Type::DOUBLE, Type::I32]) => {
                Form::Registers(sized(CVTTPD2DQ), Immediate::NONE)
            }
            (Opcode::FpTrunc, [Type::FLOAT, Type::HALF]) if can_use(emitter, VCVTPS2PH) => {
                Form::Listed {
                    op: sized(VCVTPS2PH),
                    byte: Some(PRESENT_ROUNDING),
                    fields: [1, 0],
                    flag: None,
                }
            }
            _ => return None,
        };
        Some(emitter.compute(Class::Vector, form, &[part.read()]))
    }

    fn shuffle(emitter: &mut Emitter, halves: [Virtual; 2], bytes: Bytes) -> Option<Virtual> {
        Some(shuffle(emitter, halves, bytes))
    }

    fn shuffle_wide(
        emitter: &mut Emitter,
        parts: [Virtual; 2],
        bytes: [Option<u8>; 32],
    ) -> Option<Virtual> {
        shuffle_wide(emitter, parts, bytes)
    }

    fn splat(emitter: &mut Emitter, scalar: Virtual, lane: Type, class: Class) -> Virtual {
        let (mut vector, lane_bytes) = (
            Self::transfer(emitter, scalar, Class::Vector),
            emitter.bits(lane) / 8,
        );
        let op =
            [VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ][lane_bytes.ilog2() as usize];
        if can_use(emitter, op) {
            return from_source(emitter, class, sized(emitter, op, class), vector);
        }
        for size in [1, 2].into_iter().filter(|&size| size >= lane_bytes) {
            vector = binary(emitter, interleave(size, false), [vector; 2]);
        }
        unary_with(
            emitter,
            PSHUFD,
            vector,
            if lane_bytes == 8 { 0b01_00_01_00 } else { 0 },
        )
    }

    fn build(emitter: &mut Emitter, lane: Type, scalars: &[Option<Virtual>]) -> Virtual {
        let mut size = emitter.bits(lane) / 8;
        let mut groups: Vec<_> = scalars
            .iter()
            .map(|scalar| Some(Self::transfer(emitter, (*scalar)?, Class::Vector)))
            .collect();
        while groups.len() > 1 {
            let join = |pair: &[Option<Virtual>]| match *pair {
                [first, Some(second)] => Some(binary(
                    emitter,
                    interleave(size, false),
                    [first.unwrap_or(second), second],
                )),
                _ => pair[0],
            };
            groups = groups.chunks(2).map(join).collect();
            size *= 2;
        }
        groups[0].unwrap_or_else(|| Self::zero_vector(emitter, Class::Vector))
    }

    fn extract(emitter: &mut Emitter, half: Virtual, lane: Type, index: u32) -> Virtual {
        let (offset, class) = (
            index * emitter.bits(lane) / 8,
            if lane.is_float() {
                Class::Float
            } else {
                Class::Int
            },
        );
        if emitter.bits(lane) >= 32 || offset == 0 {
            let picks = (0b11_10_01_00 >> (offset / 2)) as u8;
            let low = if offset == 0 {
                half
            } else {
                unary_with(emitter, PSHUFD, half, picks)
            };
            return Self::transfer(emitter, low, class);
        }
        let extracted = if lane == Type::I8 && can_use(emitter, PEXTRB) {
            let pextrb = Form::Listed {
                op: PEXTRB,
                byte: Some(offset as u8),
                fields: [1, 0],
                flag: None,
            };
            emitter.compute(class, pextrb, &[half.read()])
        } else {
            let pextrw = Form::Registers(PEXTRW, Immediate::byte(offset as u8 / 2));
            let word = emitter.compute(class, pextrw, &[half.read()]);
            emitter.note_zero_from(word, 16);
            if offset % 2 == 0 {
                return word;
            }
            let shifted = emitter.binary_with(Opcode::LShr, Term::new(Type::I32, word), 8);
            emitter.register(shifted)
        };
        emitter.note_zero_from(extracted, 8);
        extracted
    }

    fn insert(
        emitter: &mut Emitter,
        [half, scalar]: [Virtual; 2],
        lane: Type,
        index: u32,
    ) -> Option<Virtual> {
        let op = match lane {
            Type::I16 => PINSRW,
            Type::I8 if can_use(emitter, PINSRB) => PINSRB,
            Type::I32 if can_use(emitter, PINSRD) => PINSRD,
            Type::I64 if can_use(emitter, PINSRQ) => PINSRQ,
            _ => {
                let (size, new) = (
                    emitter.bits(lane) as u8 / 8,
                    Self::transfer(emitter, scalar, Class::Vector),
                );
                let pick = |at: usize| {
                    Some(if at as u8 / size == index as u8 {
                        16 + at as u8 % size
                    } else {
                        at as u8
                    })
                };
                return Some(shuffle(emitter, [half, new], std::array::from_fn(pick)));
            }
        };
        let form = Form::Registers(op, Immediate::byte(index as u8));
        Some(emitter.update(form, &[half.read(), scalar.read()]))
    }

    fn masked_load(
        emitter: &mut Emitter,
        lane: Type,
        mask: Virtual,
        address: Address,
    ) -> Option<Virtual> {
        let (op, result) = (
            masked_move(emitter, lane, mask, false)?,
            emitter.temporary(emitter.class(mask)),
        );
        access(
            emitter,
            |memory| Form::MaskedMove(op, memory),
            &[result.def()],
            [mask.read()],
            address,
        );
        Some(result)
    }

    fn masked_store(
        emitter: &mut Emitter,
        lane: Type,
        operands: [Virtual; 2],
        address: Address,
    ) -> Option<()> {
        let op = masked_move(emitter, lane, operands[1], true)?;
        access(
            emitter,
            |memory| Form::MaskedMove(op, memory),
            &[],
            operands.map(Virtual::read),
            address,
        );
        Some(())
    }

    fn gather(emitter: &mut Emitter, operands: [Virtual; 3]) -> Option<Virtual> {
        let class = emitter.class(operands[0]);
        let op = if class == Class::WideVector {
            VPGATHERQQ
        } else {
            VPGATHERQD
        };
        // It clears the mask as it goes.
        let defs = [(); 2].map(|()| emitter.temporary(class));
        emitter.emit(
            Form::Gather(op.long(), None),
            &defs.map(Virtual::tied),
            &operands.map(Virtual::read),
        );
        Some(defs[0])
    }

    fn zero_vector(emitter: &mut Emitter, class: Class) -> Virtual {
        emitter.compute(class, Form::Zero, &[])
    }

    fn join_halves(emitter: &mut Emitter, halves: [Virtual; 2]) -> Virtual {
        if is_zero(emitter, halves[1]) {
            return from_source(emitter, Class::WideVector, MOVAPS.extended(), halves[0]);
        }
        emitter.compute(
            Class::WideVector,
            Form::JoinHalves,
            &halves.map(Virtual::read),
        )
    }

    fn split_halves(emitter: &mut Emitter, wide: Virtual) -> [Virtual; 2] {
        let upper = emitter.compute(Class::Vector, Form::UpperHalf, &[wide.read()]);
        [Self::transfer(emitter, wide, Class::Vector), upper]
    }
}
