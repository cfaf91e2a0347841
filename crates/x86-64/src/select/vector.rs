//! Vector registers: changing the width of their lanes, moving scalars in and out, masked memory.

use lindworm_codegen::{Address, Class, SelectFloat, SelectVector, Term, VectorOperation, Virtual};
use lindworm_ir::{IntPredicate, Opcode, Type};
use lindworm_target::x86::Extensions;

use super::memory::access;
use super::packed::*;
use super::shuffle::{Bytes, interleave, shuffle};
use super::{Emitter, can_use, from_source, lanewise};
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
    mut source: Virtual,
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
    if can_use(emitter, op) {
        let op = sized(emitter, op, class);
        return Some(from_source(emitter, class, op, source));
    }
    for bits in (from.ilog2()..to.ilog2()).map(|log| 1 << log) {
        let mut upper = X86::zero_vector(emitter, class);
        if signed {
            upper = lanewise::select(
                emitter,
                VectorOperation::Compare(IntPredicate::Sgt),
                Type::int(bits),
                &[upper, source],
            )?;
        }
        source = binary(emitter, interleave(bits / 8, false), [source, upper]);
    }
    Some(source)
}

impl SelectVector for X86 {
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

    fn sign_bits(emitter: &mut Emitter, lane_bits: u32, part: Virtual) -> Option<Virtual> {
        let op = match lane_bits {
            8 => PMOVMSKB,
            32 => MOVMSKPS,
            64 => MOVMSKPD,
            _ => return None,
        };
        let class = emitter.class(part);
        let bits = from_source(emitter, Class::Int, sized(emitter, op, class), part);
        emitter.note_zero_from(bits, 8 * class.bytes() / lane_bits);
        Some(bits)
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
            (Opcode::SiToFp, [Type::I32, Type::DOUBLE]) => CVTDQ2PD,
            _ => return None,
        };
        let op = sized(emitter, op, class);
        Some(from_source(emitter, class, op, half))
    }

    fn narrow(emitter: &mut Emitter, lane: Type, halves: [Virtual; 2]) -> Option<Virtual> {
        // The instructions that pack also saturate, so the lanes are brought into range first.
        let mut prepare = |half| match lane {
            Type::I16 if emitter.zero_from(half) <= 8 => half,
            Type::I16 => with_constant(emitter, PAND, half, 16, 0xff),
            Type::I32 => {
                let raised = shift(emitter, PSLLD_NUMBER, half, 16);
                shift(emitter, PSRAD_NUMBER, raised, 16)
            }
            Type::DOUBLE => unary(emitter, CVTPD2PS, half),
            _ => half,
        };
        let first = prepare(halves[0]);
        let halves = [
            first,
            if halves[0] == halves[1] {
                first
            } else {
                prepare(halves[1])
            },
        ];
        Some(match lane {
            Type::I16 => binary(emitter, PACKUSWB, halves),
            Type::I32 => binary(emitter, PACKSSDW, halves),
            Type::I64 => binary_with(emitter, SHUFPS, halves, 0b10_00_10_00),
            Type::DOUBLE => binary(emitter, interleave(8, false), halves),
            _ => return None,
        })
    }

    fn shuffle(emitter: &mut Emitter, halves: [Virtual; 2], bytes: Bytes) -> Option<Virtual> {
        shuffle(emitter, halves, bytes)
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
        let pextrw = Form::Registers(PEXTRW, Immediate::byte(offset as u8 / 2));
        let word = Term::new(Type::I32, emitter.compute(class, pextrw, &[half.read()]));
        let shifted = emitter.binary_with(Opcode::LShr, word, (offset % 2 * 8).into());
        emitter.register(shifted)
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
                return shuffle(emitter, [half, new], std::array::from_fn(pick));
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
        emitter.compute(
            Class::WideVector,
            Form::JoinHalves,
            &halves.map(Virtual::read),
        )
    }

    fn split_halves(emitter: &mut Emitter, wide: Virtual) -> [Virtual; 2] {
        let upper = emitter.compute(Class::Vector, Form::UpperHalf, &[wide.read()]);
        let halves = [Self::transfer(emitter, wide, Class::Vector), upper];
        for half in halves {
            emitter.note_zero_from(half, emitter.zero_from(wide));
        }
        halves
    }
}
