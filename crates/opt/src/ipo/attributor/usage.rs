//! `captures`, `readnone`, `readonly`, `writeonly` and `nofree`: what becomes of a pointer.

use super::solver::{Kind, Lattice, Position};
use crate::ipo::behaviour::Usage;

/// A packed [`Usage`] of an argument, a stack slot or an allocation.
pub static USAGE: Kind = Kind {
    lattice: Lattice::Hazards,
    known: |_, _, _| Usage::ANY.pack(),
    update: |solver, function, position| {
        let editor = &solver.program[function].editor;
        match position {
            Position::Value(pointer) if editor.ty(pointer).is_pointer() => {
                Usage::of(editor, pointer, solver).pack()
            }
            _ => Usage::ANY.pack(),
        }
    },
};
