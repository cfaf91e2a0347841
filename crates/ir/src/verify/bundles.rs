//! The operand bundles that LLVM gives a meaning.

use super::body::Site;
use crate::{Intrinsic, Opcode, Result, Type, Value};

/// The operands of the call's bundle with this tag.
pub(super) fn bundle<'a>(site: Site<'a>, tag: &str) -> Option<&'a [Value]> {
    crate::gc::bundle(site.module, site.body, site.inst, tag)
}

/// The intrinsic whose call gives this value.
pub(super) fn producer(site: Site<'_>, value: Value) -> Option<Intrinsic> {
    let inst = value
        .as_inst()
        .filter(|&inst| site.body.opcode(inst).is_call())?;
    site.module.intrinsic(*site.body.operands(inst).first()?)
}

pub(super) fn check_bundles(site: Site<'_>) -> Result<()> {
    let Site {
        module, body, inst, ..
    } = site;
    let parts = body.call_parts(inst);
    let is_literal =
        |value, ty| body.type_of(module, value) == ty && module.as_unsigned(value).is_some();
    let mut seen = Vec::new();
    for (tag, operands) in parts.each_bundle() {
        let suits = match (module.text(tag), operands) {
            (b"deopt" | b"gc-transition" | b"gc-live", _) | (b"cfguardtarget", [_]) => true,
            (b"funclet", &[pad]) => pad.as_inst().is_some_and(|pad| {
                matches!(body.opcode(pad), Opcode::CatchPad | Opcode::CleanupPad)
            }),
            (b"ptrauth", &[key, discriminator]) => {
                let is_direct = parts
                    .callee
                    .as_global()
                    .is_some_and(|it| module.globals[it].as_function().is_some());
                is_literal(key, Type::I32)
                    && body.type_of(module, discriminator) == Type::I64
                    && !is_direct
            }
            (b"kcfi", &[hash]) => is_literal(hash, Type::I32),
            (b"preallocated", &[token]) => {
                producer(site, token) == Some(Intrinsic::CallPreallocatedSetup)
            }
            (b"clang.arc.attachedcall", &[function]) => {
                let returns = body.ty(inst).is_pointer() || body.ty(inst) == Type::VOID;
                returns
                    && function.as_global().is_some_and(|function| {
                        module.globals[function]
                            .name()
                            .ends_with(b"AutoreleasedReturnValue")
                    })
            }
            (b"convergencectrl", &[token]) => matches!(
                producer(site, token),
                Some(
                    Intrinsic::ConvergenceAnchor
                        | Intrinsic::ConvergenceEntry
                        | Intrinsic::ConvergenceLoop
                )
            ),
            (
                b"cfguardtarget"
                | b"funclet"
                | b"ptrauth"
                | b"kcfi"
                | b"preallocated"
                | b"clang.arc.attachedcall"
                | b"convergencectrl",
                _,
            ) => false,
            _ => continue,
        };
        let name = String::from_utf8_lossy(module.text(tag));
        ensure!(suits, "invalid operands in the \"{name}\" bundle");
        ensure!(
            !seen.contains(&tag),
            "a call can have only one \"{name}\" bundle"
        );
        seen.push(tag);
    }
    Ok(())
}
