//! Opens a module's functions for passes.

use lindworm_analysis::Flow;
use lindworm_analysis::effects::returns_twice;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Global, Module, Opcode, Type};

use crate::Context;
use crate::funclets::is_microsofts;

/// Whether the optimizer understands a function. It does not deal with funclets, coroutines that
/// are not split yet, preallocated arguments, blocks in bundles, or code whose safepoints are already explicit.
pub fn can_edit(module: &Module, function: Global) -> bool {
    is_understood(module, function, false)
}

/// The same for a function's turn, in which the passes also deal with Microsoft's funclets.
pub fn can_edit_in_turn(module: &Module, function: Global) -> bool {
    let takes_funclets = is_microsofts(module, module.function(function).personality);
    is_understood(module, function, takes_funclets)
}

fn is_understood(module: &Module, function: Global, takes_funclets: bool) -> bool {
    let data = module.function(function);
    let has = |kind| module.attributes.function_has(data.attributes, kind);
    let body = module.globals[function].body().expect("bodies are loaded");
    let bundles_block = |call| {
        body.call_parts(call)
            .each_bundle()
            .flat_map(|it| it.1)
            .any(|value| value.as_block().is_some())
    };
    // With `/EHa`, any instruction may throw between such marks.
    let marks_scope = |inst| {
        let is_intrinsic = |callee: Global| module.globals[callee].is_reserved();
        body.opcode(inst) == Opcode::Invoke
            && body.operand(inst, 0).as_global().is_some_and(is_intrinsic)
    };
    let is_unusual = |inst| {
        body.ty(inst) == Type::TOKEN && !(takes_funclets && body.opcode(inst).is_pad())
            || takes_funclets && marks_scope(inst)
            || body.opcode(inst) == Opcode::Alloca && body.allocation(inst).in_alloca
            || body.opcode(inst).is_call() && !body.bundles(inst).is_empty() && bundles_block(inst)
    };
    !has(AttributeKind::Naked)
        && !has(AttributeKind::PresplitCoroutine)
        && !body.insts().any(is_unusual)
}

/// Whether a function asks not to be optimized.
pub fn is_optnone(module: &Module, function: Global) -> bool {
    module
        .attributes
        .function_has(module.function(function).attributes, AttributeKind::OptNone)
}

/// Whether optional passes may change a function.
pub fn is_optimizable(module: &Module, function: Global) -> bool {
    !is_optnone(module, function) && can_edit(module, function)
}

/// Whether a function is so large that any one place in it is unlikely to matter much. Passes then
/// search less far, and copy less code.
pub fn is_large(editor: &Editor) -> bool {
    editor.size() > 800
}

/// Whether a call that returns twice lies in a cycle.
///
/// A variable that does not change between the two returns keeps its value. Held in SSA form, it
/// could share its place with a value that the next time round overwrites. So such a function keeps
/// its variables in memory: passes leave it alone.
pub fn returns_twice_in_cycle(editor: &Editor, flow: &Flow) -> bool {
    flow.has_cycles()
        && editor
            .calls()
            .any(|call| returns_twice(editor.module, editor, call))
        && flow
            .repetitions()
            .filter(|it| it.1)
            .flat_map(|it| editor.block_insts(it.0))
            .any(|inst| returns_twice(editor.module, editor, inst))
}

/// Edits a loaded body, for a pass that needs no target. Unreachable blocks are removed before and after.
pub fn edit<R>(
    module: &mut Module,
    function: Global,
    change: impl FnOnce(&mut Editor, &mut Flow) -> R,
) -> R {
    Context::default().edit(module, function, |editor, context| {
        change(editor, &mut context.flow)
    })
}
