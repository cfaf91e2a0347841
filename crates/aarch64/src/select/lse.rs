//! The atomic instructions of Armv8.1. Each acquires and releases, which serves every ordering.

use lindworm_codegen::{Address, Class, SelectMemory, Term, Virtual};
use lindworm_ir::{IntPredicate, Opcode, RmwOperation, Type};

use super::Emitter;
use crate::AArch64;
use crate::form::{D, Form, M, N, NOWHERE, Word};
use crate::registers::x;

const LDADDAL: u32 = 0x38e0_0000;
const CASAL: u32 = 0x08e0_fc00;
const CASPAL_X: u32 = 0x4860_fc00;

fn size(emitter: &Emitter, ty: Type) -> u32 {
    (emitter.bits(ty) / 8).ilog2() << 30
}

pub fn update(
    emitter: &mut Emitter,
    operation: RmwOperation,
    value: Term,
    address: Address,
) -> Option<Term> {
    let (number, value) = match operation {
        RmwOperation::Add => (0, value),
        RmwOperation::Sub => (
            0,
            emitter.binary(Opcode::Sub, emitter.zero(value.ty), value),
        ),
        // The instruction clears the bits that are set.
        RmwOperation::And => (1, emitter.binary_with(Opcode::Xor, value, -1)),
        RmwOperation::Xor => (2, value),
        RmwOperation::Or => (3, value),
        RmwOperation::Max => (4, value),
        RmwOperation::Min => (5, value),
        RmwOperation::UMax => (6, value),
        RmwOperation::UMin => (7, value),
        RmwOperation::Xchg => (8, value),
        _ => return None,
    };
    let form = Form::Effect(Word::new(LDADDAL | size(emitter, value.ty) | number << 12));
    let uses = [
        AArch64::address_of(emitter, address),
        emitter.register(value),
    ];
    Some(Term::new(
        value.ty,
        emitter.compute(Class::Int, form, &uses.map(Virtual::read)),
    ))
}

pub fn compare_exchange(
    emitter: &mut Emitter,
    [expected, new]: [Term; 2],
    address: Address,
) -> [Term; 2] {
    let (pointer, ty) = (AArch64::address_of(emitter, address), expected.ty);
    let old = match (&emitter.parts(expected)[..], &emitter.parts(new)[..]) {
        (&[expected], &[new]) => {
            let form = Form::Effect(Word(CASAL | size(emitter, ty), [M, NOWHERE, N, D]));
            Term::new(
                ty,
                emitter.update(form, &[expected, pointer, new].map(Virtual::read)),
            )
        }
        // Each pair must start in an even register.
        (expected, new) => {
            let (parts, old) = (
                [expected[0], expected[1], new[0], new[1], pointer],
                [(); 2].map(|()| emitter.temporary(Class::Int)),
            );
            let uses = [0, 1, 2, 3, 4].map(|at| parts[usize::from(at)].read().at(x(at)));
            let defs = [old[0].def().at(x(0)), old[1].def().at(x(1))];
            emitter.emit(Form::Fixed(CASPAL_X | 4 << N | 2), &defs, &uses);
            emitter.join_parts(ty, &old)
        }
    };
    [old, emitter.compare(IntPredicate::Eq, old, expected)]
}
