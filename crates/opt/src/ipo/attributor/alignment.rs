//! `align`

use lindworm_analysis::address::{element_offset, extent, strip_offsets};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Opcode, Value};

use super::solver::{Kind, Lattice};
use super::values::{Property, certain_accesses, made_by, stated};

/// A power of two that divides an address.
pub static ALIGNMENT: Property = Property {
    evident,
    kind: Kind {
        lattice: Lattice::Amount,
        known: |program, function, position| ALIGNMENT.known(program, function, position),
        update: |solver, function, position| {
            let editor = &solver.program[function].editor;
            let Some(element) = made_by(editor, position, Opcode::GetElementPtr) else {
                return ALIGNMENT.inherited(solver, function, position);
            };
            let mut strides = 0;
            match element_offset(editor, element, |_, stride| strides |= stride) {
                Some(offset) => {
                    let base = ALIGNMENT.of(solver, function, editor.operand(element, 0));
                    after(base, strides | offset as u64)
                }
                None => 0,
            }
        },
    },
};

/// The alignment that is left after adding an offset.
fn after(alignment: u64, offset: u64) -> u64 {
    match offset {
        0 => alignment,
        _ => alignment.min(1 << offset.trailing_zeros()),
    }
}

fn evident(editor: &Editor, pointer: Value) -> u64 {
    let (base, offset) = strip_offsets(editor, pointer);
    // A function's address may have its low bits set, whatever its code's alignment.
    let is_code = |it| editor.module.globals[it].as_variable().is_none();
    let own = match base.as_global().is_some_and(is_code) {
        true => 0,
        false => after(extent(editor, base).1, offset as u64),
    };
    let promised = stated(editor, pointer).map(|set| editor.module.attributes.alignment(set));
    let accesses = certain_accesses(editor, pointer).filter(|it| it.1 == pointer);
    let needed = accesses.map(|(access, _)| editor.access(access).align.bytes());
    promised
        .into_iter()
        .flatten()
        .chain(needed)
        .fold(own, u64::max)
}
