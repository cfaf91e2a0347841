//! Vector registers: changing the width of their lanes, moving scalars in and out, masked memory.

use lindworm_codegen::{Address, Class, SelectFloat, SelectVector, Term, VectorOperation, Virtual};
use lindworm_ir::{IntPredicate, Opcode, Type};
use lindworm_target::x86::Extensions;

use super::memory::access;
use super::packed::*;
use super::shuffle::{Bytes, interleave, shuffle};
use super::{Selector, can_use, from_source, lanewise};
use crate::X86;
use crate::form::{Form, Immediate};
use crate::table::*;

/// The instruction that loads, or stores, the lanes that a mask picks.
fn masked_move(selector: &Selector, lane: Type, mask: Virtual, store: bool) -> Option<Op> {
    let op = match (lane, store) {
        (Type::I32, false) => VMASKMOVPS,
        (Type::I64, false) => VMASKMOVPD,
        (Type::I32, true) => VMASKMOVPS_INTO,
        (Type::I64, true) => VMASKMOVPD_INTO,
        _ => return None,
    };
    can_use(selector, op).then(|| sized(selector, op, selector.class(mask)))
}

fn extend_lanes(
    selector: &mut Selector,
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
    if can_use(selector, op) {
        let op = sized(selector, op, class);
        return Some(from_source(selector, class, op, source));
    }
    for bits in (from.ilog2()..to.ilog2()).map(|log| 1 << log) {
        let mut upper = X86::zero_vector(selector, class);
        if signed {
            upper = lanewise::select(
                selector,
                VectorOperation::Compare(IntPredicate::Sgt),
                Type::int(bits),
                &[upper, source],
            )?;
        }
        source = binary(selector, interleave(bits / 8, false), [source, upper]);
    }
    Some(source)
}

impl SelectVector for X86 {
    fn has_wide_parts(features: Self::Features) -> bool {
        features.has(Extensions::AVX2)
    }

    fn vector(
        selector: &mut Selector,
        operation: VectorOperation,
        lane: Type,
        parts: &[Virtual],
    ) -> Option<Virtual> {
        lanewise::select(selector, operation, lane, parts)
    }

    fn sign_bits(selector: &mut Selector, lane_bits: u32, part: Virtual) -> Option<Virtual> {
        let op = match lane_bits {
            8 => PMOVMSKB,
            32 => MOVMSKPS,
            64 => MOVMSKPD,
            _ => return None,
        };
        let class = selector.class(part);
        let bits = from_source(selector, Class::Int, sized(selector, op, class), part);
        selector.note_zero_from(bits, 8 * class.bytes() / lane_bits);
        Some(bits)
    }

    fn widen(
        selector: &mut Selector,
        opcode: Opcode,
        lanes: [Type; 2],
        half: Virtual,
        class: Class,
    ) -> Option<Virtual> {
        let op = match (opcode, lanes) {
            (Opcode::ZExt | Opcode::SExt, _) => {
                let widths = lanes.map(|lane| selector.bits(lane));
                return extend_lanes(selector, opcode == Opcode::SExt, widths, half, class);
            }
            (Opcode::FpExt, [Type::FLOAT, Type::DOUBLE]) => CVTPS2PD,
            (Opcode::SiToFp, [Type::I32, Type::DOUBLE]) => CVTDQ2PD,
            _ => return None,
        };
        let op = sized(selector, op, class);
        Some(from_source(selector, class, op, half))
    }

    fn narrow(selector: &mut Selector, lane: Type, halves: [Virtual; 2]) -> Option<Virtual> {
        // The instructions that pack also saturate, so the lanes are brought into range first.
        let mut prepare = |half| match lane {
            Type::I16 if selector.zero_from(half) <= 8 => half,
            Type::I16 => with_constant(selector, PAND, half, 16, 0xff),
            Type::I32 => {
                let raised = shift(selector, PSLLD_NUMBER, half, 16);
                shift(selector, PSRAD_NUMBER, raised, 16)
            }
            Type::DOUBLE => unary(selector, CVTPD2PS, half),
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
            Type::I16 => binary(selector, PACKUSWB, halves),
            Type::I32 => binary(selector, PACKSSDW, halves),
            Type::I64 => binary_with(selector, SHUFPS, halves, 0b10_00_10_00),
            Type::DOUBLE => binary(selector, interleave(8, false), halves),
            _ => return None,
        })
    }

    fn shuffle(selector: &mut Selector, halves: [Virtual; 2], bytes: Bytes) -> Option<Virtual> {
        shuffle(selector, halves, bytes)
    }

    fn splat(selector: &mut Selector, scalar: Virtual, lane: Type, class: Class) -> Virtual {
        let (mut vector, lane_bytes) = (
            Self::transfer(selector, scalar, Class::Vector),
            selector.bits(lane) / 8,
        );
        let op =
            [VPBROADCASTB, VPBROADCASTW, VPBROADCASTD, VPBROADCASTQ][lane_bytes.ilog2() as usize];
        if can_use(selector, op) {
            return from_source(selector, class, sized(selector, op, class), vector);
        }
        for size in [1, 2].into_iter().filter(|&size| size >= lane_bytes) {
            vector = binary(selector, interleave(size, false), [vector; 2]);
        }
        unary_with(
            selector,
            PSHUFD,
            vector,
            if lane_bytes == 8 { 0b01_00_01_00 } else { 0 },
        )
    }

    fn build(selector: &mut Selector, lane: Type, scalars: &[Option<Virtual>]) -> Virtual {
        let mut size = selector.bits(lane) / 8;
        let mut groups: Vec<_> = scalars
            .iter()
            .map(|scalar| Some(Self::transfer(selector, (*scalar)?, Class::Vector)))
            .collect();
        while groups.len() > 1 {
            let join = |pair: &[Option<Virtual>]| match *pair {
                [first, Some(second)] => Some(binary(
                    selector,
                    interleave(size, false),
                    [first.unwrap_or(second), second],
                )),
                _ => pair[0],
            };
            groups = groups.chunks(2).map(join).collect();
            size *= 2;
        }
        groups[0].unwrap_or_else(|| Self::zero_vector(selector, Class::Vector))
    }

    fn extract(selector: &mut Selector, half: Virtual, lane: Type, index: u32) -> Virtual {
        let (offset, class) = (
            index * selector.bits(lane) / 8,
            if lane.is_float() {
                Class::Float
            } else {
                Class::Int
            },
        );
        if selector.bits(lane) >= 32 || offset == 0 {
            let picks = (0b11_10_01_00 >> (offset / 2)) as u8;
            let low = if offset == 0 {
                half
            } else {
                unary_with(selector, PSHUFD, half, picks)
            };
            return Self::transfer(selector, low, class);
        }
        let pextrw = Form::Registers(PEXTRW, Immediate::byte(offset as u8 / 2));
        let word = Term::new(Type::I32, selector.compute(class, pextrw, &[half.read()]));
        let shifted = selector.binary_with(Opcode::LShr, word, (offset % 2 * 8).into());
        selector.register(shifted)
    }

    fn insert(
        selector: &mut Selector,
        [half, scalar]: [Virtual; 2],
        lane: Type,
        index: u32,
    ) -> Option<Virtual> {
        let op = match lane {
            Type::I16 => PINSRW,
            Type::I8 if can_use(selector, PINSRB) => PINSRB,
            Type::I32 if can_use(selector, PINSRD) => PINSRD,
            Type::I64 if can_use(selector, PINSRQ) => PINSRQ,
            _ => {
                let (size, new) = (
                    selector.bits(lane) as u8 / 8,
                    Self::transfer(selector, scalar, Class::Vector),
                );
                let pick = |at: usize| {
                    Some(if at as u8 / size == index as u8 {
                        16 + at as u8 % size
                    } else {
                        at as u8
                    })
                };
                return shuffle(selector, [half, new], std::array::from_fn(pick));
            }
        };
        let form = Form::Registers(op, Immediate::byte(index as u8));
        Some(selector.update(form, &[half.read(), scalar.read()]))
    }

    fn masked_load(
        selector: &mut Selector,
        lane: Type,
        mask: Virtual,
        address: Address,
    ) -> Option<Virtual> {
        let (op, result) = (
            masked_move(selector, lane, mask, false)?,
            selector.temporary(selector.class(mask)),
        );
        access(
            selector,
            |memory| Form::MaskedMove(op, memory),
            &[result.def()],
            [mask.read()],
            address,
        );
        Some(result)
    }

    fn masked_store(
        selector: &mut Selector,
        lane: Type,
        operands: [Virtual; 2],
        address: Address,
    ) -> Option<()> {
        let op = masked_move(selector, lane, operands[1], true)?;
        access(
            selector,
            |memory| Form::MaskedMove(op, memory),
            &[],
            operands.map(Virtual::read),
            address,
        );
        Some(())
    }

    fn gather(selector: &mut Selector, operands: [Virtual; 3]) -> Option<Virtual> {
        let class = selector.class(operands[0]);
        let op = if class == Class::WideVector {
            VPGATHERQQ
        } else {
            VPGATHERQD
        };
        // It clears the mask as it goes.
        let defs = [(); 2].map(|()| selector.temporary(class));
        selector.emit(
            Form::Gather(op.long(), None),
            &defs.map(Virtual::tied),
            &operands.map(Virtual::read),
        );
        Some(defs[0])
    }

    fn zero_vector(selector: &mut Selector, class: Class) -> Virtual {
        selector.compute(class, Form::Zero, &[])
    }

    fn join_halves(selector: &mut Selector, halves: [Virtual; 2]) -> Virtual {
        selector.compute(
            Class::WideVector,
            Form::JoinHalves,
            &halves.map(Virtual::read),
        )
    }

    fn split_halves(selector: &mut Selector, wide: Virtual) -> [Virtual; 2] {
        let upper = selector.compute(Class::Vector, Form::UpperHalf, &[wide.read()]);
        let halves = [Self::transfer(selector, wide, Class::Vector), upper];
        for half in halves {
            selector.note_zero_from(half, selector.zero_from(wide));
        }
        halves
    }
}
