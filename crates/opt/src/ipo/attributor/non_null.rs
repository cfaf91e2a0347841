//! `nonnull`

use lindworm_analysis::address::{is_non_null, is_null_invalid};
use lindworm_analysis::alias::Location;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Flags, Opcode, Value};

use super::solver::{Kind, Lattice};
use super::values::{Property, certain_accesses, made_by};

/// Not 0 if a pointer may be null.
pub static NULLNESS: Property = Property {
    evident: |editor, pointer| match is_non_null(editor, pointer) || is_accessed(editor, pointer) {
        true => 0,
        false => u64::MAX,
    },
    kind: Kind {
        lattice: Lattice::Hazards,
        known: |program, function, position| NULLNESS.known(program, function, position),
        update: |solver, function, position| {
            let editor = &solver.program[function].editor;
            let element = made_by(editor, position, Opcode::GetElementPtr).filter(|&it| {
                editor.flags(it).contains(Flags::IN_BOUNDS)
                    && is_null_invalid(editor, editor.ty(it))
            });
            match element {
                Some(element) => NULLNESS.of(solver, function, editor.operand(element, 0)),
                None => NULLNESS.inherited(solver, function, position),
            }
        },
    },
};

fn is_accessed(editor: &Editor, pointer: Value) -> bool {
    let mut accesses = certain_accesses(editor, pointer).filter(|it| it.1 == pointer);
    is_null_invalid(editor, editor.value_type(pointer))
        && accesses.any(|(access, _)| Location::of(editor, access).size > Some(0))
}
