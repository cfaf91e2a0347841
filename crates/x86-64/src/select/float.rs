//! `float` and `double` in SSE registers, and `x86_fp80` on the x87 stack.

use lindworm_codegen::{Class, SelectFloat, SelectVector, Term, Virtual};
use lindworm_ir::{Intrinsic, Opcode, Type};
use lindworm_target::x86::Extensions;

use super::memory::{load_extended, store_extended};
use super::packed::{has, later, with_byte};
use super::{Selector, from_source, two_address};
use crate::X86;
use crate::form::{Form, Grouped, Immediate, Op, Traits};

/// The scalar SSE instruction with this opcode, for a `float` or a `double`.
pub fn scalar(ty: Type, code: u8) -> Op {
    Op::sse(if ty == Type::FLOAT { 0xf3 } else { 0xf2 }, code)
}

/// The opcode that an arithmetic instruction has in its scalar and packed SSE forms.
pub fn sse_code(opcode: Opcode) -> Option<u8> {
    match opcode {
        Opcode::FAdd => Some(0x58),
        Opcode::FMul => Some(0x59),
        Opcode::FSub => Some(0x5c),
        Opcode::FDiv => Some(0x5e),
        _ => None,
    }
}

/// `a * b + addend`, rounded once, by the `231` form of an instruction for `float`.
pub fn fused_multiply_add(
    selector: &mut Selector,
    op: Op,
    lane: Type,
    [a, b, addend]: [Virtual; 3],
) -> Option<Virtual> {
    let form = Form::Three(if lane == Type::DOUBLE { op.wide() } else { op });
    has(selector, Extensions::FMA)
        .then(|| selector.update(form, &[addend, a, b].map(Virtual::read)))
}

/// The byte that makes a `round` instruction do an intrinsic, if there is that instruction.
pub fn rounding_mode(selector: &Selector, intrinsic: Intrinsic) -> Option<u8> {
    let mode = match intrinsic {
        Intrinsic::RoundEven => 8,
        Intrinsic::Floor => 9,
        Intrinsic::Ceil => 10,
        Intrinsic::Trunc => 11,
        Intrinsic::Rint => 4,
        Intrinsic::NearbyInt => 12,
        _ => return None,
    };
    has(selector, Extensions::SSE4_1).then_some(mode)
}

/// An intrinsic on a `float` or `double` that is one instruction.
pub fn intrinsic(
    selector: &mut Selector,
    intrinsic: Intrinsic,
    arguments: &[Term],
    ty: Type,
) -> Option<Virtual> {
    let (op, immediate) = match (intrinsic, arguments) {
        (Intrinsic::Fma | Intrinsic::FMulAdd, &[a, b, addend])
            if has(selector, Extensions::FMA) =>
        {
            let parts = [a, b, addend].map(|term| selector.register(term));
            return fused_multiply_add(selector, later(0xb9), ty, parts);
        }
        (Intrinsic::Sqrt, _) => (scalar(ty, 0x51), Immediate::NONE),
        _ => (
            with_byte(10 + u8::from(ty == Type::DOUBLE)),
            Immediate::byte(rounding_mode(selector, intrinsic)?),
        ),
    };
    let source = selector.register(arguments[0]);
    Some(selector.compute(
        Class::Float,
        Form::Registers(op.with(Traits::MERGES), immediate),
        &[source.read()],
    ))
}

/// The x87 reads and writes other formats only in memory.
fn convert_extended(selector: &mut Selector, term: Term, to: Type) -> Virtual {
    let room = selector.scratch(16);
    let code = |ty| Op::plain(if ty == Type::FLOAT { 0xd9 } else { 0xdd });
    if to == Type::X86_FP80 {
        selector.store(term, room);
        let fild = Grouped(Op::plain(0xdf), 5);
        let op = if term.ty.is_float() {
            Grouped(code(term.ty), 0)
        } else {
            fild
        };
        return load_extended(selector, op, room);
    }
    let source = selector.register(term);
    if to.is_float() {
        store_extended(selector, Grouped(code(to), 3), source, room);
    } else {
        selector.emit(Form::X87Truncate(room.offset), &[], &[source.read()]);
    }
    let result = selector.load(to, room);
    selector.register(result)
}

impl SelectFloat for X86 {
    fn float_binary(selector: &mut Selector, opcode: Opcode, operands: [Term; 2]) -> Virtual {
        let (ty, parts) = (operands[0].ty, operands.map(|term| selector.register(term)));
        if ty != Type::X86_FP80 {
            let code = sse_code(opcode).expect("arithmetic");
            return two_address(selector, scalar(ty, code), parts);
        }
        let form = Form::X87Binary(match opcode {
            Opcode::FAdd => 0xc1,
            Opcode::FMul => 0xc9,
            Opcode::FSub => 0xe9,
            _ => 0xf9,
        });
        selector.compute(Class::Memory, form, &parts.map(Virtual::read))
    }

    fn convert(selector: &mut Selector, term: Term, to: Type) -> Virtual {
        if term.ty == Type::X86_FP80 || to == Type::X86_FP80 {
            return convert_extended(selector, term, to);
        }
        let source = selector.register(term);
        match (term.ty.is_float(), to.is_float()) {
            (true, true) => from_source(
                selector,
                Class::Float,
                scalar(term.ty, 0x5a).with(Traits::MERGES),
                source,
            ),
            (true, false) => {
                from_source(selector, Class::Int, scalar(term.ty, 0x2c).wide(), source)
            }
            // It keeps the rest of its register, so it would wait for whatever was there.
            (false, _) => {
                let blank = Self::zero_vector(selector, Class::Float);
                two_address(selector, scalar(to, 0x2a).wide(), [blank, source])
            }
        }
    }

    fn transfer(selector: &mut Selector, part: Virtual, to: Class) -> Virtual {
        match (selector.class(part), to) {
            (Class::Int, _) => from_source(selector, to, Op::sse(0x66, 0x6e).wide(), part),
            (_, Class::Int) => selector.compute(
                to,
                Form::Reversed(Op::sse(0x66, 0x7e).wide()),
                &[part.read()],
            ),
            _ => {
                let result = selector.temporary(to);
                selector.emit(Form::Reclass, &[result.tied()], &[part.read()]);
                result
            }
        }
    }
}
