//! `coro-split`: turns coroutines in the switched-resume form into plain functions.
//!
//! A coroutine becomes three: the *ramp*, which keeps its name and runs up to the first suspension,
//! and `.resume` and `.destroy`, which take the frame and go on from where its index says. It runs
//! before any other pass, on the front end's own code. A frame is never elided.
//!
//! The frame starts as LLVM's does, so handles pass between the two compilers' code: the address of
//! `.resume`, or null at the final suspension; that of `.destroy`; and then the promise.

mod frame;
mod handles;
mod parts;
mod prepare;
mod stages;
mod survivors;
mod trail;
mod zones;

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Align, Error, Global, Inst, Intrinsic, Module, Result, Value};

use super::new_function::{Names, define};
use crate::lowering::has_coroutines;
use frame::Frame;
use parts::Part;

const WORD: Align = Align::of_power(3);

/// Where the frame's two addresses end.
const HEADER_BYTES: u64 = 16;

/// Splits every coroutine, and lowers what is done with their handles.
pub fn run(module: &mut Module) -> Result<()> {
    if !has_coroutines(module) {
        return Ok(());
    }
    let mut names = Names::default();
    let is_coroutine = |intrinsic: Intrinsic| intrinsic.name().starts_with("llvm.coro.");
    for function in Vec::from_iter(module.defined_functions()) {
        let body = module.globals[function].body().expect("bodies are loaded");
        if body
            .operand_pool()
            .iter()
            .filter_map(|&it| module.intrinsic(it))
            .any(is_coroutine)
        {
            handles::lower(module, function, &mut names);
            split(module, function, &mut names)
                .map_err(|error| error.in_function(module.globals[function].name()))?;
        }
    }
    Ok(())
}

/// The intrinsic that a `call` or an `invoke` names.
fn called(editor: &Editor, call: Inst) -> Option<Intrinsic> {
    editor.module.intrinsic(editor.operand(call, 0))
}

/// The calls of an intrinsic, in layout order.
fn calls_of(editor: &Editor, intrinsic: Intrinsic) -> Vec<Inst> {
    editor
        .insts()
        .filter(|&it| editor.opcode(it).is_call() && called(editor, it) == Some(intrinsic))
        .collect()
}

fn is_true(value: Value) -> bool {
    value == lindworm_ir::Constant::TRUE.into()
}

fn split(module: &mut Module, function: Global, names: &mut Names) -> Result<()> {
    use Intrinsic::*;
    let body = module.globals[function].body().expect("bodies are loaded");
    let mentioned = Vec::from_iter(
        body.operand_pool()
            .iter()
            .filter_map(|&it| module.intrinsic(it)),
    );
    if let Some(other) = mentioned.iter().find(|it| {
        matches!(
            it,
            CoroIdAsync | CoroIdRetcon | CoroIdRetconOnce | CoroBeginCustomAbi
        )
    }) {
        return Err(Error::unsupported(format!(
            "the intrinsic `{}`",
            other.name()
        )));
    }
    if !mentioned.contains(&CoroBegin) {
        return Ok(());
    }
    if crate::funclets::has_funclets(body) {
        return Err(Error::unsupported("a funclet in a coroutine"));
    }
    if !body.labels.is_empty() {
        return Err(Error::unsupported("a `blockaddress` in a coroutine"));
    }
    let (body, carriers) = prepare::prepare(Editor::open(module, function, body.clone()))?;
    let open = || Editor::open(module, function, body.clone());
    let frame = Frame::plan(&open(), carriers)?;
    let parts = [Part::Resume, Part::Destroy];
    let ids = parts.map(|_| module.globals.reserve());
    let made = parts.map(|part| {
        parts::continuation(
            open(),
            &frame,
            part,
            &names.fresh(module, function, part.suffix()),
        )
    });
    let ramp = parts::ramp(open(), &frame, ids);
    for (id, data) in ids.into_iter().zip(made) {
        define(module, id, data);
    }
    module.set_body(function, Box::new(ramp));
    let (table, list) = (&module.attributes, module.function(function).attributes);
    let own = table.without(table.function(list), AttributeKind::PresplitCoroutine);
    module.function_mut(function).attributes = table.with_function(list, own);
    Ok(())
}
