//! Calls between Reactor's functions that pass vectors whole.
//!
//! To C and to Rust a [`Vector`](crate::Vector) is a struct, which travels in pieces or in memory. So
//! a function that takes or gives one has its code in an internal twin with IR's own types. Its
//! module's calls go straight there, and only the host's go through the outer function.

use lindworm_frontend::{Function, Linkage, ModuleBuilder, Type, Value, embedding};

use crate::emitter::{Context, Emitter};
use crate::layout::{Layout, Shape};

/// A larger value is better passed in memory.
const MOST_BYTES: usize = 256;

/// The twin of a function, if it should have one.
#[track_caller]
pub(crate) fn declare_twin(
    module: &mut ModuleBuilder,
    (outer, name): (Function, &str),
    parameters: &[&Layout],
    result: &Layout,
) -> Option<Function> {
    let all = || parameters.iter().copied().chain([result]);
    if !all().any(|it| matches!(it.shape, Shape::Vector(..)))
        || all().any(|it| it.size > MOST_BYTES)
    {
        return None;
    }
    let parameters = Vec::from_iter(parameters.iter().map(|it| it.ir_type(module)));
    let result = if result.size == 0 {
        Type::VOID
    } else {
        result.ir_type(module)
    };
    let twin = module.declare(
        &format!("{name}.whole"),
        module.function_type(result, &parameters),
    );
    embedding::set_twin(module, outer, twin);
    Some(twin)
}

/// Records the outer function, once the twin has its body.
pub(crate) fn forward(context: &Context, twin: Function, parameters: &[&Layout], result: &Layout) {
    let mut f = context.emit();
    f.set_linkage(twin, Linkage::Internal);
    let receive = |(index, layout): (usize, &&Layout)| {
        let parameter = f.parameter(index);
        f.receive(layout, parameter)
    };
    let arguments = Vec::from_iter(parameters.iter().enumerate().map(receive));
    let returned = f.call_twin(twin, result, &arguments);
    f.return_value(result, returned);
}

impl Emitter {
    pub(crate) fn call_twin(
        &mut self,
        twin: Function,
        result: &Layout,
        arguments: &[Value],
    ) -> Value {
        let returned = self.call(twin, arguments);
        match result.size {
            0 => self.zero(self.ty(result)),
            _ => returned,
        }
    }
}
