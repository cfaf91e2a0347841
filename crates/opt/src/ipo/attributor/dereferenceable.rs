//! `dereferenceable`
//!
//! Passes take it to hold for as long as the function runs. So it comes only from stack slots,
//! globals and other such promises, and never from an access, after which the memory may be freed.

use lindworm_analysis::address::{constant_offset, extent, strip_offsets};
use lindworm_ir::{Global, Opcode, Value};

use super::solver::{Kind, Lattice, Position, Solver};
use super::values::Property;

/// How many bytes can be read from a pointer.
pub static EXTENT: Property = Property {
    evident: |editor, pointer| match pointer.as_constant() {
        Some(_) => {
            let (base, offset) = strip_offsets(editor, pointer);
            rest(extent(editor, base).0, offset)
        }
        None => extent(editor, pointer).0,
    },
    kind: Kind {
        lattice: Lattice::Amount,
        known: |program, function, position| EXTENT.known(program, function, position),
        update,
    },
};

fn rest(extent: u64, offset: i64) -> u64 {
    match u64::try_from(offset) {
        Ok(_) if extent == u64::MAX => extent,
        Ok(offset) => extent.saturating_sub(offset),
        Err(_) => 0,
    }
}

fn update(solver: &mut Solver, function: Global, position: Position) -> u64 {
    let member = &solver.program[function];
    let Position::Value(inst) = position else {
        // Only a global is sure to outlast the call.
        return solver.meet_over(member.results(), |solver, result: Value| {
            result
                .as_constant()
                .map_or(0, |_| EXTENT.of(solver, function, result))
        });
    };
    match member.editor.opcode(inst) {
        Opcode::GetElementPtr => constant_offset(&member.editor, inst).map_or(0, |offset| {
            rest(
                EXTENT.of(solver, function, member.editor.operand(inst, 0)),
                offset,
            )
        }),
        // Its condition may be poison.
        Opcode::Select => 0,
        _ => EXTENT.inherited(solver, function, position),
    }
}
