//! What `musttail` demands of a call and its caller.

use super::body::Site;
use crate::attributes::AttributeKind::*;
use crate::attributes::AttributeKinds;
use crate::{CallingConvention, Inst, Opcode, Result, Value};

const SWIFT_TAIL: CallingConvention = CallingConvention(20);

pub(super) fn check_must_tail(site: Site<'_>, is_intrinsic: bool) -> Result<()> {
    const PASSING: AttributeKinds = AttributeKinds::of(&[
        StructRet,
        ByVal,
        InAlloca,
        InReg,
        AlignStack,
        SwiftSelf,
        SwiftAsync,
        SwiftError,
        Preallocated,
        ByRef,
    ]);
    let Site {
        module,
        body,
        inst,
        function,
        ..
    } = site;
    let (call, caller, attributes) = (
        body.call(inst),
        module.function(function),
        &module.attributes,
    );
    let own = module.types.signature(module.globals[function].value_type);
    let called = module.types.signature(call.function_type);
    ensure!(
        own.variadic == called.variadic && own.result == called.result,
        "`musttail` needs the caller's result type and variadic form"
    );
    ensure!(
        caller.convention == call.convention,
        "`musttail` needs the caller's convention"
    );

    let mut following = body
        .block_range(site.block)
        .skip(inst.index() + 1 - body.block_range(site.block).start)
        .map(Inst::from_index);
    let (mut next, mut result) = (following.next(), Value::from(inst));
    if let Some(cast) =
        next.filter(|&it| body.opcode(it) == Opcode::BitCast && body.operands(it) == [result])
    {
        (next, result) = (following.next(), cast.into());
    }
    let returns_it = |&next: &Inst| {
        let is_result = |&value: &Value| value == result || module.is_undefined(value);
        body.opcode(next) == Opcode::Ret && body.operands(next).iter().all(is_result)
    };
    ensure!(
        next.is_some_and(|next| returns_it(&next)),
        "`musttail` must be followed by a `ret` of its result"
    );

    if matches!(call.convention, CallingConvention::TAIL | SWIFT_TAIL) {
        let used = attributes
            .parameter_kinds(caller.attributes)
            .union(attributes.parameter_kinds(call.attributes));
        let banned = AttributeKinds::of(&[InAlloca, InReg, SwiftError, Preallocated, ByRef]);
        ensure!(
            !used.intersects(banned) && !own.variadic,
            "this convention cannot tail-call with such parameters"
        );
        return Ok(());
    }
    ensure!(
        is_intrinsic || own.parameters == called.parameters,
        "`musttail` needs the caller's parameter types"
    );
    for index in 0..own.parameters.len() {
        let passing = |list| {
            let set = attributes.parameter(list, index);
            let is_copied = attributes.has(set, ByVal) || attributes.has(set, ByRef);
            attributes.filter(set, |it| {
                it.kind()
                    .is_some_and(|kind| PASSING.contains(kind) || is_copied && kind == Align)
            })
        };
        ensure!(
            passing(caller.attributes) == passing(call.attributes),
            "`musttail` needs the caller's parameter attributes"
        );
    }
    Ok(())
}
