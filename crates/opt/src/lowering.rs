//! What the back end cannot take, so that passes must lower it at every level.

use lindworm_ir::{Intrinsic, Module, Result};

use crate::{Context, Observer};

/// A module without any of these has no coroutine to split or lower.
const SIGNS: [Intrinsic; 10] = {
    use Intrinsic::*;
    [
        CoroId,
        CoroIdAsync,
        CoroIdRetcon,
        CoroIdRetconOnce,
        CoroDestroy,
        CoroDone,
        CoroNoop,
        CoroPromise,
        CoroResume,
        CoroSubfnAddr,
    ]
};

/// Whether a module may make or use coroutines. It needs no bodies.
pub fn has_coroutines(module: &Module) -> bool {
    SIGNS
        .iter()
        .any(|it| module.globals.find(it.name().as_bytes()).is_some())
}

/// Whether a module may have roots to list. It needs no bodies.
pub fn has_roots(module: &Module) -> bool {
    module
        .globals
        .find(Intrinsic::GcRoot.name().as_bytes())
        .is_some()
}

/// Whether a module has something that must be [lowered](lower) at every level. It needs no bodies.
pub fn needs_lowering(module: &Module) -> bool {
    has_coroutines(module) || has_roots(module)
}

/// Splits the coroutines and lists the shadow stack's roots, in a module whose bodies are loaded.
#[cfg(feature = "passes")]
pub fn lower(
    module: &mut Module,
    context: &mut Context,
    observer: &mut dyn Observer,
) -> Result<()> {
    use crate::table::{CORO_SPLIT, SHADOW_STACK_GC_LOWERING};

    for (pass, is_needed) in [
        (&CORO_SPLIT, has_coroutines(module)),
        (&SHADOW_STACK_GC_LOWERING, has_roots(module)),
    ] {
        if is_needed {
            pass.with("").run_on_module(module, context, observer)?;
        }
    }
    Ok(())
}

/// Refuses coroutines and the shadow stack, whose passes are left out.
#[cfg(not(feature = "passes"))]
pub fn lower(module: &mut Module, _: &mut Context, _: &mut dyn Observer) -> Result<()> {
    let construct = match (has_coroutines(module), has_roots(module)) {
        (true, _) => "`llvm.coro.*`",
        (_, true) => "`llvm.gcroot`",
        _ => return Ok(()),
    };
    Err(lindworm_ir::Error::unsupported(format!(
        "without the library's feature `passes`, {construct}"
    )))
}
