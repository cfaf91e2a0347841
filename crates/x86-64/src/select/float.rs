//! `float` and `double` in SSE registers, and `x86_fp80` on the x87 stack.

use lindworm_codegen::{Class, SelectFloat, SelectVector, Term, Virtual};
use lindworm_ir::{Intrinsic, Opcode, Type};

use super::memory::{load_extended, store_extended};
use super::{Emitter, can_use, extreme, from_source, packed, two_address};
use crate::X86;
use crate::form::{Form, Immediate};
use crate::table::*;

/// The first of two instructions for a `float`, or the second for a `double`.
pub fn by_format(ty: Type, [single, double]: [Op; 2]) -> Op {
    if ty == Type::FLOAT { single } else { double }
}

/// `a * b + addend`, rounded once, by the `231` form of an instruction.
pub fn fused_multiply_add(emitter: &mut Emitter, op: Op, [a, b, addend]: [Virtual; 3]) -> Virtual {
    emitter.update(Form::Three(op), &[addend, a, b].map(Virtual::read))
}

/// The byte that makes a `round` instruction do an intrinsic, if there is that instruction.
pub fn rounding_mode(emitter: &Emitter, intrinsic: Intrinsic) -> Option<u8> {
    let mode = match intrinsic {
        Intrinsic::RoundEven => 8,
        Intrinsic::Floor => 9,
        Intrinsic::Ceil => 10,
        Intrinsic::Trunc => 11,
        Intrinsic::Rint => 4,
        Intrinsic::NearbyInt => 12,
        _ => return None,
    };
    can_use(emitter, ROUNDSS).then_some(mode)
}

/// An intrinsic on a `float` or `double` that is one instruction.
pub fn intrinsic(
    emitter: &mut Emitter,
    intrinsic: Intrinsic,
    arguments: &[Term],
    ty: Type,
) -> Option<Virtual> {
    let (op, immediate) = match (intrinsic, arguments) {
        (Intrinsic::Fma | Intrinsic::FMulAdd, &[a, b, addend]) if can_use(emitter, VFMADD231SS) => {
            let parts = [a, b, addend].map(|term| emitter.register(term));
            return Some(fused_multiply_add(
                emitter,
                by_format(ty, [VFMADD231SS, VFMADD231SD]),
                parts,
            ));
        }
        (_, &[a, b]) if emitter.optimizes && [a.ty, b.ty] == [ty; 2] => {
            let parts = [a, b].map(|term| emitter.register(term));
            return extreme::intrinsic(emitter, intrinsic, ty, parts);
        }
        (Intrinsic::Sqrt, _) => (by_format(ty, [SQRTSS, SQRTSD]), Immediate::NONE),
        _ => (
            by_format(ty, [ROUNDSS, ROUNDSD]),
            Immediate::byte(rounding_mode(emitter, intrinsic)?),
        ),
    };
    let source = emitter.register(arguments[0]);
    Some(emitter.compute(
        Class::Float,
        Form::Registers(op, immediate),
        &[source.read()],
    ))
}

/// The x87 reads and writes other formats only in memory.
fn convert_extended(emitter: &mut Emitter, term: Term, to: Type) -> Virtual {
    let room = emitter.scratch(16);

    if to == Type::X86_FP80 {
        emitter.store(term, room);

        let op = if term.ty.is_float() {
            by_format(term.ty, [FLD_SINGLE, FLD_DOUBLE])
        } else {
            FILD
        };
        return load_extended(emitter, op, room);
    }
    let source = emitter.register(term);
    if to.is_float() {
        store_extended(
            emitter,
            by_format(to, [FSTP_SINGLE, FSTP_DOUBLE]),
            source,
            room,
        );
    } else {
        emitter.emit(Form::X87Truncate(room.offset), &[], &[source.read()]);
    }
    let result = emitter.load(to, room);
    emitter.register(result)
}

impl SelectFloat for X86 {
    fn combine_bits(emitter: &mut Emitter, opcode: Opcode, parts: [Virtual; 2]) -> Option<Virtual> {
        let op = match opcode {
            Opcode::And => PAND,
            Opcode::Or => POR,
            _ => PXOR,
        };
        Some(packed::binary(emitter, op, parts))
    }

    fn float_binary(emitter: &mut Emitter, opcode: Opcode, operands: [Term; 2]) -> Virtual {
        let (ty, parts) = (operands[0].ty, operands.map(|term| emitter.register(term)));
        let (ops, extended) = match opcode {
            Opcode::FAdd => ([ADDSS, ADDSD], FADDP),
            Opcode::FMul => ([MULSS, MULSD], FMULP),
            Opcode::FSub => ([SUBSS, SUBSD], FSUBP),
            _ => ([DIVSS, DIVSD], FDIVP),
        };
        if ty != Type::X86_FP80 {
            return packed::binary(emitter, by_format(ty, ops), parts);
        }
        emitter.compute(
            Class::Memory,
            Form::X87Binary(extended),
            &parts.map(Virtual::read),
        )
    }

    fn convert(emitter: &mut Emitter, term: Term, to: Type) -> Virtual {
        if term.ty == Type::X86_FP80 || to == Type::X86_FP80 {
            return convert_extended(emitter, term, to);
        }
        let source = emitter.register(term);
        match (term.ty.is_float(), to.is_float()) {
            (true, true) => from_source(
                emitter,
                Class::Float,
                by_format(term.ty, [CVTSS2SD, CVTSD2SS]),
                source,
            ),
            (true, false) => from_source(
                emitter,
                Class::Int,
                by_format(term.ty, [CVTTSS2SI, CVTTSD2SI]).wide(),
                source,
            ),
            // It keeps the rest of its register, so it would wait for whatever was there.
            (false, _) => {
                let blank = Self::zero_vector(emitter, Class::Float);
                two_address(
                    emitter,
                    by_format(to, [CVTSI2SS, CVTSI2SD]),
                    [blank, source],
                )
            }
        }
    }

    fn transfer(emitter: &mut Emitter, part: Virtual, to: Class) -> Virtual {
        match (emitter.class(part), to) {
            (Class::Int, _) => from_source(emitter, to, MOVQ, part),
            (_, Class::Int) => emitter.compute(to, Form::Reversed(MOVQ_INTO), &[part.read()]),
            _ => {
                let result = emitter.temporary(to);
                emitter.emit(Form::Reclass, &[result.tied()], &[part.read()]);
                result
            }
        }
    }
}
