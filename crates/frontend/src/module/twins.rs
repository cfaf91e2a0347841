//! Functions whose code is in an internal twin with another signature, as Reactor's are where they
//! take vectors. Users know only the outer function, so what they say of it must reach the twin.

use lindworm_ir::{self as ir, Error, Result};

use super::ModuleBuilder;

impl ModuleBuilder {
    pub(super) fn finish_twins(&mut self) -> Result<()> {
        let module = &mut self.ir;
        for &(outer, twin) in &self.twins {
            let (store, model) = (&module.attributes, module.function(outer));
            let own = store.function(model.attributes);
            let attributes = store.with_function(module.function(twin).attributes, own);
            let collector = model.collector;
            let function = module.function_mut(twin);
            (function.attributes, function.collector) = (attributes, collector);
            module.globals[twin].section = module.globals[outer].section;
        }
        let is_default = |function| processor(module, function) == [None; 2];
        if self.twins.is_empty() || module.defined_functions().all(is_default) {
            return Ok(());
        }
        module
            .defined_functions()
            .try_for_each(|caller| check_calls(module, caller, &self.twins))
    }
}

fn processor(module: &ir::Module, function: ir::Global) -> [Option<&[u8]>; 2] {
    let own = module
        .attributes
        .function(module.function(function).attributes);
    ["target-cpu", "target-features"].map(|key| module.attributes.string(own, key))
}

/// The processor decides which registers a vector goes in.
fn check_calls(
    module: &ir::Module,
    caller: ir::Global,
    twins: &[(ir::Global, ir::Global)],
) -> Result<()> {
    let operands = module.globals[caller]
        .body()
        .map_or(&[][..], |body| body.operand_pool());
    for callee in operands.iter().filter_map(|it| it.as_global()) {
        let is_twin = twins.binary_search_by_key(&callee, |it| it.1).is_ok();
        if is_twin && processor(module, callee) != processor(module, caller) {
            let reason = "it passes vectors to a function that is for another processor; \
                          call that one through its address";
            return Err(Error::new(reason).in_function(module.globals[caller].name()));
        }
    }
    Ok(())
}
