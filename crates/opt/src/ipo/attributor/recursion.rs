//! `norecurse` from callers: a function that only such functions call is one, whatever it calls.

use lindworm_ir::attributes::AttributeKind::NoRecurse;

use super::promises::BROKEN;
use super::solver::{Kind, Lattice, Position};
use crate::ipo::behaviour::promises;

/// 1 if a function may be entered while it runs. [`BROKEN`] must never ask for this, or a caller
/// and its callee would vouch for each other.
pub static RECURSES: Kind = Kind {
    lattice: Lattice::Hazards,
    known: |_, _, _| 1,
    update: |solver, function, _| {
        let member = &solver.program[function];
        let list = solver.program.module.function(function).attributes;
        let holds = match member.is_exact {
            true => {
                let broken = solver.ask(&BROKEN, function, Position::Function);
                broken & promises(|kind| kind == NoRecurse) == 0
            }
            false => solver
                .program
                .module
                .attributes
                .function_has(list, NoRecurse),
        };
        if holds || !member.has_known_callers || member.is_recursive {
            return (!holds).into();
        }
        solver.meet_over(&member.sites, |solver, site| {
            solver.ask(&RECURSES, site.caller, Position::Function)
        })
    },
};
