//! System registers, and with them the modes of floating point.

use lindworm_codegen::{Class, Term};
use lindworm_ir::{Intrinsic, Opcode, Type};

use crate::form::{Form, Word};
use crate::select::Emitter;

/// The registers that a program may reach, with the five numbers by which each can also be named.
const NAMED: [(&str, [u32; 5]); 14] = [
    ("cntfrq_el0", [3, 3, 14, 0, 0]),
    ("cntpct_el0", [3, 3, 14, 0, 1]),
    ("cntvct_el0", [3, 3, 14, 0, 2]),
    ("ctr_el0", [3, 3, 0, 0, 1]),
    ("dczid_el0", [3, 3, 0, 0, 7]),
    ("dit", [3, 3, 4, 2, 5]),
    ("fpcr", [3, 3, 4, 4, 0]),
    ("fpsr", [3, 3, 4, 4, 1]),
    ("id_aa64isar0_el1", [3, 0, 0, 6, 0]),
    ("id_aa64isar1_el1", [3, 0, 0, 6, 1]),
    ("id_aa64pfr0_el1", [3, 0, 0, 4, 0]),
    ("midr_el1", [3, 0, 0, 0, 0]),
    ("tpidr_el0", [3, 3, 13, 0, 2]),
    ("tpidrro_el0", [3, 3, 13, 0, 3]),
];

/// The fields of an `mrs` or `msr` for a name, or for `3:3:13:0:2` or `s3_3_c13_c0_2`.
fn fields(name: &str) -> Option<u32> {
    let numbers = match NAMED.iter().find(|it| it.0 == name) {
        Some(&(_, numbers)) => numbers,
        None => {
            let numbers = name
                .split([':', '_'])
                .map(|it| it.trim_start_matches(['s', 'c']).parse().ok());
            numbers.collect::<Option<Vec<u32>>>()?.try_into().ok()?
        }
    };
    let mut sized = numbers.into_iter().zip([2, 3, 4, 4, 3]);
    let fields = sized.try_fold(0, |fields, (number, bits)| {
        (number < 1 << bits).then_some(fields << bits | number)
    })?;
    (numbers[0] >= 2).then_some(fields << 5)
}

/// Reads a register as a word of type `ty`, or writes it.
pub fn access(emitter: &mut Emitter, name: &str, new: Option<Term>, ty: Type) -> Option<Term> {
    let [read, write] = match name {
        // The platform's register never holds a value. These are `mov`.
        "x18" | "w18" => [0xaa12_03e0, 0xaa00_03f2],
        _ => [0xd520_0000 | fields(name)?, 0xd500_0000 | fields(name)?],
    };
    let Some(new) = new else {
        return Some(Term::new(
            ty,
            emitter.compute(Class::Int, Form::Effect(Word::new(read)), &[]),
        ));
    };
    let new = emitter.resize(new, Type::I64, false);
    let place = if name.ends_with("18") {
        crate::form::M
    } else {
        crate::form::D
    };
    let new = emitter.register(new);
    emitter.emit(Form::Effect(Word(write, [place; 4])), &[], &[new.read()]);
    Some(Term::VOID)
}

/// The intrinsics that read or change the control register.
pub fn control(
    emitter: &mut Emitter,
    intrinsic: Intrinsic,
    arguments: &[Term],
    ty: Type,
) -> Option<Term> {
    /// C's `FLT_ROUNDS` is one more, modulo four, than the two bits from here.
    const ROUNDING: i64 = 22;
    /// The bits that are no mode.
    const RESERVED: i64 = !0x07ff_bf07;
    let old = access(emitter, "fpcr", None, Type::I64)?;
    let new = match (intrinsic, arguments) {
        (Intrinsic::GetRounding, _) => {
            let mode = emitter.binary_with(Opcode::LShr, old.retyped(ty), ROUNDING);
            let mode = emitter.binary_with(Opcode::Add, mode, 1);
            return Some(emitter.binary_with(Opcode::And, mode, 3));
        }
        (Intrinsic::GetFpMode, _) if ty.is_int() => return Some(emitter.resize(old, ty, false)),
        (Intrinsic::SetFpMode, &[modes]) if modes.ty.is_int() => modes,
        (Intrinsic::ResetFpMode, _) => emitter.binary_with(Opcode::And, old, RESERVED),
        (Intrinsic::SetRounding, &[mode]) => {
            let field = emitter.binary_with(Opcode::Sub, mode.retyped(Type::I64), 1);
            let field = emitter.binary_with(Opcode::And, field, 3);
            let field = emitter.binary_with(Opcode::Shl, field, ROUNDING);
            let others = emitter.binary_with(Opcode::And, old, !(3 << ROUNDING));
            emitter.binary(Opcode::Or, others, field)
        }
        _ => return None,
    };
    access(emitter, "fpcr", Some(new), Type::VOID)
}
