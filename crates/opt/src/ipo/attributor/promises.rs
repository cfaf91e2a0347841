//! `nounwind`, `nofree`, `nosync`, `willreturn`, `norecurse`, and the absence of `convergent`.

use lindworm_analysis::effects::CallFacts;
use lindworm_ir::attributes::AttributeKind::{Convergent, MustProgress, NoRecurse, WillReturn};
use lindworm_ir::attributes::MemoryEffects;
use lindworm_ir::{Global, Inst};

use super::memory::MEMORY;
use super::solver::{Kind, Lattice, Position, Solver};
use crate::ipo::behaviour::{PROMISES, broken_promises, promises};

/// The bit that follows those of the promises.
pub const CONVERGES: u64 = 1 << PROMISES.len();

/// The promises that a function may break.
///
/// `willreturn` and `norecurse` cannot be proved from themselves, so a cycle of calls breaks them.
pub static BROKEN: Kind = Kind {
    lattice: Lattice::Hazards,
    known: |program, function, _| {
        let list = program.module.function(function).attributes;
        let has = |kind| program.module.attributes.function_has(list, kind);
        promises(|kind| !has(kind)) | if has(Convergent) { CONVERGES } else { 0 }
    },
    update: |solver, function, _| {
        let member = &solver.program[function];
        // A function that must make progress, and has no way to but by ending, leaves its loops. The
        // promise does not bind its callees.
        let loops_end = member.editor.function_has(MustProgress)
            && !MemoryEffects(solver.ask(&MEMORY, function, Position::Function)).writes();
        let by_shape = promises(|kind| match kind {
            WillReturn => member.is_recursive || member.flow.has_cycles() && !loops_end,
            kind => kind == NoRecurse && member.is_recursive,
        });
        let insts = member.editor.insts();
        solver.meet_over(insts, |solver, it| by_shape | by(solver, function, it))
    },
};

fn by(solver: &mut Solver, function: Global, inst: Inst) -> u64 {
    let (program, editor) = (solver.program, &solver.program[function].editor);
    let converges = editor.opcode(inst).is_call()
        && CallFacts::of(program.module, editor, inst).has(Convergent);
    let stated = broken_promises(editor, inst) | if converges { CONVERGES } else { 0 };
    match program.exact_callee(editor, inst) {
        Some(callee) if stated != 0 => stated & solver.ask(&BROKEN, callee, Position::Function),
        _ => stated,
    }
}
