//! Opens a module's functions for passes.

use lindworm_analysis::Flow;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Global, Module};

/// Whether optional passes may change a function.
pub fn is_optimizable(module: &Module, function: Global) -> bool {
    let has = |kind| {
        module
            .attributes
            .function_has(module.function(function).attributes, kind)
    };
    !has(AttributeKind::OptNone) && !has(AttributeKind::Naked)
}

/// Edits a loaded body, whose unreachable blocks are removed before and after.
pub fn edit<R>(
    module: &mut Module,
    function: Global,
    change: impl FnOnce(&mut Editor, &mut Flow) -> R,
) -> R {
    let body = module.take_body(function).expect("bodies are loaded");
    let (mut editor, mut flow) = (Editor::open(module, function, *body), Flow::default());
    flow.update(&mut editor);
    let result = change(&mut editor, &mut flow);
    flow.update(&mut editor);
    let body = editor.finish();
    module.set_body(function, Box::new(body));
    result
}
