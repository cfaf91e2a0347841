//! The vector operations that are one or two SSE2 instructions.

use lindworm_codegen::{Class, SelectVector, Virtual};
use lindworm_ir::{IntPredicate, Opcode, Type};

use super::float::sse_code;
use super::{Selector, from_source, two_address};
use crate::X86;
use crate::form::{Form, Grouped, Immediate, MOVAPS, Op};

const fn packed(code: u8) -> Op {
    Op::sse(0x66, code)
}

const PXOR: Op = packed(0xef);
const PCMPEQB: Op = packed(0x74);
const PCMPGTB: Op = packed(0x64);
const PMINUB: Op = packed(0xda);

fn binary_op(opcode: Opcode, lane: Type) -> Option<Op> {
    let by_width = |codes: [u8; 4]| Some(packed(codes[lane.int_bits()?.ilog2() as usize - 3]));
    match (opcode, lane) {
        (Opcode::And, _) => Some(packed(0xdb)),
        (Opcode::Or, _) => Some(packed(0xeb)),
        (Opcode::Xor, _) => Some(PXOR),
        (Opcode::Add, _) => by_width([0xfc, 0xfd, 0xfe, 0xd4]),
        (Opcode::Sub, _) => by_width([0xf8, 0xf9, 0xfa, 0xfb]),
        (Opcode::Mul, Type::I16) => Some(packed(0xd5)),
        (_, Type::FLOAT) => sse_code(opcode).map(Op::escaped),
        (_, Type::DOUBLE) => sse_code(opcode).map(packed),
        _ => None,
    }
}

impl SelectVector for X86 {
    fn vector_binary(
        selector: &mut Selector,
        opcode: Opcode,
        lane: Type,
        operands: [Virtual; 2],
    ) -> Option<Virtual> {
        Some(two_address(selector, binary_op(opcode, lane)?, operands))
    }

    fn compare_bytes(
        selector: &mut Selector,
        predicate: IntPredicate,
        [lhs, rhs]: [Virtual; 2],
    ) -> Option<Virtual> {
        Some(match predicate {
            IntPredicate::Eq => two_address(selector, PCMPEQB, [lhs, rhs]),
            IntPredicate::Sgt => two_address(selector, PCMPGTB, [lhs, rhs]),
            IntPredicate::Ule => {
                let least = two_address(selector, PMINUB, [lhs, rhs]);
                two_address(selector, PCMPEQB, [least, lhs])
            }
            IntPredicate::Slt | IntPredicate::Uge => {
                Self::compare_bytes(selector, predicate.swapped(), [rhs, lhs])?
            }
            _ => {
                let opposite = Self::compare_bytes(selector, predicate.inverse(), [lhs, rhs])?;
                let zero = Self::zero_vector(selector, Class::Vector);
                two_address(selector, PCMPEQB, [opposite, zero])
            }
        })
    }

    fn gather_bits(selector: &mut Selector, bytes: Virtual) -> Option<Virtual> {
        let psllw = Form::Single(Grouped(packed(0x71), 6), Immediate::byte(7));
        let signs = selector.update(psllw, &[bytes.read()]);
        Some(from_source(selector, Class::Int, packed(0xd7), signs))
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
        [from_source(selector, Class::Vector, MOVAPS, wide), upper]
    }
}
