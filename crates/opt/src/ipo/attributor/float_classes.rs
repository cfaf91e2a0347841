//! `nofpclass`

use lindworm_ir::attributes::AttributeKind::NoFpClass;
use lindworm_ir::edit::Editor;
use lindworm_ir::{ConstantKind, Flags, Intrinsic, Opcode, Type, Value};

use super::solver::{Kind, Lattice};
use super::values::{Property, stated};

/// The bits of `nofpclass`.
pub const ALL_CLASSES: u64 = 0x3ff;
const NAN: u64 = 0x003;
const INFINITE: u64 = 0x204;
const NORMAL: u64 = 0x108;
const SUBNORMAL: u64 = 0x090;
const ZERO: u64 = 0x060;
const NEGATIVE: u64 = 0x03c;
const POSITIVE: u64 = 0x3c0;

/// The classes that a number may be in.
pub static CLASSES: Property = Property {
    evident,
    kind: Kind {
        lattice: Lattice::Hazards,
        known: |program, function, position| CLASSES.known(program, function, position),
        update: |solver, function, position| CLASSES.inherited(solver, function, position),
    },
};

fn evident(editor: &Editor, value: Value) -> u64 {
    let module = editor.module;
    let Some(inst) = value.as_inst() else {
        return match (
            value.as_constant().map(|it| module.constant(it)),
            editor.value_type(value),
        ) {
            (Some(ConstantKind::Float(bits)), Type::FLOAT) => class(bits as u64, 8, 23),
            (Some(ConstantKind::Float(bits)), Type::DOUBLE) => class(bits as u64, 11, 52),
            _ => ALL_CLASSES,
        };
    };
    let mut excluded = match editor.opcode(inst) {
        Opcode::SiToFp => NAN | SUBNORMAL | ZERO & NEGATIVE,
        Opcode::UiToFp => NAN | SUBNORMAL | NEGATIVE,
        _ if editor.intrinsic(inst) == Some(Intrinsic::FAbs) => NEGATIVE,
        _ => 0,
    };
    for (flag, classes) in [(Flags::NO_NANS, NAN), (Flags::NO_INFINITIES, INFINITE)] {
        excluded |= if editor.flags(inst).contains(flag) {
            classes
        } else {
            0
        };
    }
    for set in stated(editor, value) {
        excluded |= module.attributes.int(set, NoFpClass).unwrap_or(0);
    }
    ALL_CLASSES & !excluded
}

/// The class of an IEEE number. The two kinds of NaN are not told apart.
fn class(bits: u64, exponent_bits: u32, fraction_bits: u32) -> u64 {
    let top = (1 << exponent_bits) - 1;
    let (exponent, fraction) = (
        bits >> fraction_bits & top,
        bits & ((1 << fraction_bits) - 1),
    );
    let magnitude = match (exponent, fraction) {
        (0, 0) => ZERO,
        (0, _) => SUBNORMAL,
        (_, 0) if exponent == top => INFINITE,
        _ if exponent == top => return NAN,
        _ => NORMAL,
    };
    let is_negative = bits >> (exponent_bits + fraction_bits) != 0;
    magnitude & if is_negative { NEGATIVE } else { POSITIVE }
}
