//! `float` and `double` in SSE registers, and `x86_fp80` on the x87 stack.

use lindworm_codegen::{Class, SelectFloat, SelectVector, Term, Virtual};
use lindworm_ir::{Intrinsic, Opcode, Type};

use super::memory::{load_extended, store_extended};
use super::{Selector, can_use, from_source, two_address};
use crate::X86;
use crate::form::{Form, Immediate};
use crate::table::*;

/// The first of two instructions for a `float`, or the second for a `double`.
pub fn by_format(ty: Type, [single, double]: [Op; 2]) -> Op {
    if ty == Type::FLOAT { single } else { double }
}

/// `a * b + addend`, rounded once, by the `231` form of an instruction.
pub fn fused_multiply_add(
    selector: &mut Selector,
    op: Op,
    [a, b, addend]: [Virtual; 3],
) -> Virtual {
    selector.update(Form::Three(op), &[addend, a, b].map(Virtual::read))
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
    can_use(selector, ROUNDSS).then_some(mode)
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
            if can_use(selector, VFMADD231SS) =>
        {
            let parts = [a, b, addend].map(|term| selector.register(term));
            return Some(fused_multiply_add(
                selector,
                by_format(ty, [VFMADD231SS, VFMADD231SD]),
                parts,
            ));
        }
        (Intrinsic::Sqrt, _) => (by_format(ty, [SQRTSS, SQRTSD]), Immediate::NONE),
        _ => (
            by_format(ty, [ROUNDSS, ROUNDSD]),
            Immediate::byte(rounding_mode(selector, intrinsic)?),
        ),
    };
    let source = selector.register(arguments[0]);
    Some(selector.compute(
        Class::Float,
        Form::Registers(op, immediate),
        &[source.read()],
    ))
}

/// The x87 reads and writes other formats only in memory.
fn convert_extended(selector: &mut Selector, term: Term, to: Type) -> Virtual {
    let room = selector.scratch(16);

    if to == Type::X86_FP80 {
        selector.store(term, room);

        let op = if term.ty.is_float() {
            by_format(term.ty, [FLD_SINGLE, FLD_DOUBLE])
        } else {
            FILD
        };
        return load_extended(selector, op, room);
    }
    let source = selector.register(term);
    if to.is_float() {
        store_extended(
            selector,
            by_format(to, [FSTP_SINGLE, FSTP_DOUBLE]),
            source,
            room,
        );
    } else {
        selector.emit(Form::X87Truncate(room.offset), &[], &[source.read()]);
    }
    let result = selector.load(to, room);
    selector.register(result)
}

impl SelectFloat for X86 {
    fn float_binary(selector: &mut Selector, opcode: Opcode, operands: [Term; 2]) -> Virtual {
        let (ty, parts) = (operands[0].ty, operands.map(|term| selector.register(term)));
        let (ops, extended) = match opcode {
            Opcode::FAdd => ([ADDSS, ADDSD], FADDP),
            Opcode::FMul => ([MULSS, MULSD], FMULP),
            Opcode::FSub => ([SUBSS, SUBSD], FSUBP),
            _ => ([DIVSS, DIVSD], FDIVP),
        };
        if ty != Type::X86_FP80 {
            return two_address(selector, by_format(ty, ops), parts);
        }
        selector.compute(
            Class::Memory,
            Form::X87Binary(extended),
            &parts.map(Virtual::read),
        )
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
                by_format(term.ty, [CVTSS2SD, CVTSD2SS]),
                source,
            ),
            (true, false) => from_source(
                selector,
                Class::Int,
                by_format(term.ty, [CVTTSS2SI, CVTTSD2SI]).wide(),
                source,
            ),
            // It keeps the rest of its register, so it would wait for whatever was there.
            (false, _) => {
                let blank = Self::zero_vector(selector, Class::Float);
                two_address(
                    selector,
                    by_format(to, [CVTSI2SS, CVTSI2SD]),
                    [blank, source],
                )
            }
        }
    }

    fn transfer(selector: &mut Selector, part: Virtual, to: Class) -> Virtual {
        match (selector.class(part), to) {
            (Class::Int, _) => from_source(selector, to, MOVQ, part),
            (_, Class::Int) => selector.compute(to, Form::Reversed(MOVQ_INTO), &[part.read()]),
            _ => {
                let result = selector.temporary(to);
                selector.emit(Form::Reclass, &[result.tied()], &[part.read()]);
                result
            }
        }
    }
}
