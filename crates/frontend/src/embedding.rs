//! What a language that is embedded in Rust needs of the builder, beyond the promised API.

use std::panic::Location;

use lindworm_ir::ConstantKind;

use crate::misuse::Site;
use crate::{ModuleBuilder, Value};

/// Lays what goes wrong from now on to a call of the user's, and not to the builder's own caller.
#[inline]
pub fn act_for(builder: &ModuleBuilder, call: Option<(&'static str, &'static Location<'static>)>) {
    builder
        .principal
        .set(call.map(|(method, caller)| Site::at(method, caller)));
}

/// Whether a test holds for any lane of an integer constant. `None` for any other value.
pub fn any_lane(
    builder: &ModuleBuilder,
    value: Value,
    test: impl Fn(i128) -> bool,
) -> Option<bool> {
    let constant = value
        .is_constant()
        .then(|| builder.raw_constant(value).ok())??;
    let holds = |lane| builder.ir.as_signed(lane).map(&test);
    match builder.ir.constant(constant) {
        ConstantKind::Zero => Some(test(0)),
        ConstantKind::Splat(lane) => holds(lane),
        ConstantKind::Aggregate(lanes) => lanes
            .iter()
            .try_fold(false, |any, &lane| Some(any | holds(lane)?)),
        _ => holds(constant),
    }
}

/// Fails the builder, in the name of the call that it acts for.
pub fn refuse(builder: &ModuleBuilder, reason: &str) {
    builder.attempt("refuse", || Err(lindworm_ir::Error::new(reason)))
}
