//! `verify-safepoint-ir`: reports a use of a managed pointer that a statepoint has made stale.
//!
//! That is the same as one being live after a statepoint, so it costs one liveness analysis. What
//! comes from constants alone never moves, and whether a pointer is null never changes.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Body, Error, Global, Inst, Module, Opcode, Result, Value, gc};

use super::liveness::{Question, Sets, live_values};
use super::names::shown;
use crate::Parameters;

pub fn verify_safepoints(
    module: &Module,
    function: Global,
    body: &mut Body,
    _: &Parameters,
) -> Result<()> {
    let statepoints = Vec::from_iter(
        body.insts()
            .filter(|&it| gc::is_statepoint(module, body, it)),
    );
    if statepoints.is_empty() {
        return Ok(());
    }
    let mut editor = Editor::open(module, function, body.clone());
    first_stale(&mut editor, &statepoints).map_or(Ok(()), |(statepoint, pointer)| {
        let (statepoint, pointer) = (shown(&editor, statepoint), shown(&editor, pointer));
        Err(Error::new(format!(
            "{pointer} is used unrelocated after the statepoint {statepoint}"
        )))
    })
}

/// The first of some calls after which an earlier managed pointer is still used, with that pointer.
pub fn first_stale(editor: &mut Editor, calls: &[Inst]) -> Option<(Inst, Inst)> {
    let flow = super::flow_of(editor);
    let (module, editor) = (editor.module, &*editor);
    let is_null = |value: &Value| value.as_constant().is_some_and(|it| module.is_zero(it));
    let tests_for_null = |inst| {
        editor.opcode(inst) == Opcode::ICmp
            && editor.int_predicate(inst).is_equality()
            && editor.operands(inst).iter().any(is_null)
    };
    let question = Question {
        is_tracked: &movable_values(editor),
        safepoints: &Sets::from_iter(calls.iter().map(|&it| (it, Vec::new()))),
        keeps_operands: false,
        is_user: &|inst| !tests_for_null(inst),
    };
    let live = live_values(editor, &flow, &question);
    calls
        .iter()
        .find_map(|&it| Some((it, *live.get(&it)?.first()?)))
}

/// Indexed by instruction: whether its value may hold a pointer into the collector's heap.
pub fn movable_values(editor: &Editor) -> Vec<bool> {
    use Opcode::*;
    let mut types = gc::ManagedTypes::default();
    let all = (0..editor.inst_count()).map(Inst::from_index);
    let holds = Vec::from_iter(
        all.clone()
            .map(|it| types.holds(&editor.module.types, editor.ty(it))),
    );
    let only_passes_on = |inst| {
        matches!(
            editor.opcode(inst),
            GetElementPtr
                | BitCast
                | Freeze
                | Phi
                | Select
                | ExtractElement
                | InsertElement
                | ShuffleVector
                | ExtractValue
                | InsertValue
        )
    };
    let mut pending = Vec::from_iter(all.filter(|&it| holds[it.index()] && !only_passes_on(it)));
    let mut is_movable = vec![false; holds.len()];
    while let Some(inst) = pending.pop() {
        if !std::mem::replace(&mut is_movable[inst.index()], true) {
            pending.extend(editor.users(inst).filter(|user| holds[user.index()]));
        }
    }
    is_movable
}
