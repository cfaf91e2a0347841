//! Refuses the managed pointers that no stack map could list: those after a `...`, and those that
//! a function without a `gc` strategy holds over a safepoint.
//!
//! A function that has no managed pointer costs one look at each instruction.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Body, Error, Global, Inst, Intrinsic, Module, Opcode, Result, Type, Value, gc};

use super::calls::{is_safepoint, may_collect};
use super::names::shown;
use super::{check, prepare, slots};

/// Fails if a collector could move an object without this function's pointer to it being updated.
pub fn check_roots(module: &Module, function: Global, body: &Body) -> Result<()> {
    if !may_have_managed(module, function, body) {
        return Ok(());
    }
    let mut types = gc::ManagedTypes::default();
    let mut holds = |inst| {
        let stored = match body.opcode(inst) {
            Opcode::Alloca | Opcode::Argument => gc::slot_type(module, function, body, inst),
            _ => None,
        };
        stored
            .into_iter()
            .chain([body.ty(inst)])
            .any(|ty| types.holds(&module.types, ty))
    };
    let is_managed = gc::is_managed_function(module, function);
    let own = module
        .attributes
        .function(module.function(function).attributes);
    let is_marked = is_managed
        || module.function(function).collector.is_some()
        || module.attributes.string(own, gc::LEAF).is_some();
    let is_variadic_call =
        |inst| variadic_arguments(module, body, inst).is_some_and(|it| !it.is_empty());
    let is_suspect = !is_marked
        || body
            .insts()
            .any(|it| body.opcode(it) == Opcode::VaArg || is_variadic_call(it));
    if !is_suspect || !(0..body.inst_count()).map(Inst::from_index).any(&mut holds) {
        return Ok(());
    }
    let mut editor = Editor::open(module, function, body.clone());
    prepare::remove_unreachable_blocks(&mut editor);
    check_variadic(&editor, is_managed, &mut types)
        .and_then(|()| {
            if is_marked {
                Ok(())
            } else {
                check_unmarked(&mut editor, &mut types)
            }
        })
        .map_err(|error| error.in_function(module.globals[function].name()))
}

/// A quick look, which clears a function whose values and slots are all plain scalars.
fn may_have_managed(module: &Module, function: Global, body: &Body) -> bool {
    let is_plain = |ty: Type| ty.compound_index().is_none() && ty != gc::POINTER;
    let attributes = module
        .attributes
        .parameter_kinds(module.function(function).attributes);
    attributes.contains(AttributeKind::ByVal)
        || body.opcodes_from(0).any(|(inst, opcode)| {
            !is_plain(body.ty(inst))
                || opcode == Opcode::Alloca && !is_plain(body.allocation(inst).ty)
        })
}

/// What a call, or the call in a statepoint, passes after its callee's `...`.
fn variadic_arguments<'a>(
    module: &Module,
    body: &'a lindworm_ir::InstTable,
    inst: Inst,
) -> Option<&'a [Value]> {
    let mut arguments = body
        .opcode(inst)
        .is_call()
        .then(|| body.call_parts(inst).arguments)?;
    // It becomes a call with named parameters.
    if module.intrinsic(body.operand(inst, 0)) == Some(Intrinsic::Deoptimize) {
        return None;
    }
    let mut ty = body.call(inst).function_type;
    if gc::is_statepoint(module, body, inst) {
        let count = module.as_unsigned(*arguments.get(3)?)? as usize;
        let callee = module.attributes.parameter(body.call(inst).attributes, 2);
        ty = module.attributes.ty(callee, AttributeKind::ElementType)?;
        arguments = arguments.get(5..)?.get(..count)?;
    }
    let signature = module.types.as_function(ty).filter(|it| it.variadic)?;
    arguments.get(signature.parameters.len()..)
}

/// They lie in registers' save areas and on the caller's stack, where nothing knows their types.
fn check_variadic(editor: &Editor, is_managed: bool, types: &mut gc::ManagedTypes) -> Result<()> {
    let module = editor.module;
    let mut holds = |value: Value| {
        value.as_inst().is_some() && types.holds(&module.types, editor.value_type(value))
    };
    let collects = |inst| may_collect(editor, inst) || gc::is_statepoint(module, editor, inst);
    let has_safepoints = is_managed && editor.insts().any(collects);
    for inst in editor.insts() {
        let lost = match editor.opcode(inst) {
            Opcode::VaArg if has_safepoints => Some(inst.into()).filter(|&it| holds(it)),
            _ => variadic_arguments(module, editor, inst)
                .filter(|_| collects(inst))
                .and_then(|rest| rest.iter().copied().find(|&it| holds(it))),
        };
        if let Some(pointer) = lost.and_then(Value::as_inst) {
            return Err(Error::new(format!(
                "{} is a managed pointer after a `...`, where no collector can find it; pass it as a named parameter",
                shown(editor, pointer)
            )));
        }
    }
    Ok(())
}

fn check_unmarked(editor: &mut Editor, types: &mut gc::ManagedTypes) -> Result<()> {
    let safepoints = Vec::from_iter(editor.insts().filter(|&it| is_safepoint(editor, it)));
    if safepoints.is_empty() {
        return Ok(());
    }
    slots::promote(editor, types);
    let mut lost = check::first_stale(editor, &safepoints).map(|(_, pointer)| pointer);
    if lost.is_none() {
        lost = slots::record(editor, &safepoints, types)?
            .into_iter()
            .flatten()
            .next();
    }
    lost.map_or(Ok(()), |holder| {
        Err(Error::new(format!(
            "{} holds a managed pointer over a call that may collect, but the function is not managed; \
             mark it with `set_managed` or a `gc` strategy, or mark the callee as a leaf",
            shown(editor, holder)
        )))
    })
}
