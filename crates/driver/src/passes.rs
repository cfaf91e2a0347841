//! A job that ends with passes, and not with code.

use lindworm_ir::attributes::Attribute;
use lindworm_ir::{Module, Result};
use lindworm_target::Processor;

use crate::{Job, vetting};

impl Job<'_> {
    /// Stops short of code, with the module after some passes in the syntax of `-passes=`.
    /// Its bodies must be loaded. The functions then name the processor that the passes assumed.
    pub fn run_passes(self, passes: &str) -> Result<Module> {
        self.run_passes_without(passes, &[])
    }

    /// The same, where the default pipelines leave out some passes on functions.
    pub fn run_passes_without(self, passes: &str, omitted: &[&'static str]) -> Result<Module> {
        let pipeline: lindworm_opt::Pipeline = passes.parse()?;
        vetting::check_processor(self.target, &self.options.processor)?;
        vetting::check_optimizable(&self.module)?;
        lindworm_opt::check_all_hidden_roots(&self.module)?;
        let mut context = self.context();
        context.omitted = omitted.into();
        let mut module = self.module.into_owned();
        state_processor(&mut module, &self.options.processor);
        pipeline.run(&mut module, &mut context, &mut ())?;
        lindworm_opt::vouch_for_roots(&mut module);
        module.settle();
        // The presets are trusted here as they are on the way to code.
        if cfg!(debug_assertions) || !pipeline.is_preset() {
            lindworm_ir::verify::verify(&module)?;
        }
        Ok(module)
    }
}

/// Writes a processor and its features into each definition's attributes.
fn state_processor(module: &mut Module, processor: &Processor) {
    for function in module.defined_functions().collect::<Vec<_>>() {
        let (store, list) = (&module.attributes, module.function(function).attributes);
        let set = store.function(list);
        let (name, lists) = processor.of_function(module, set);
        let features = Vec::from_iter(lists.into_iter().filter(|it| !it.is_empty())).join(&b',');
        let stated = [("target-cpu", name), ("target-features", &features)].into_iter();
        let stated = stated
            .filter(|(_, value)| !value.is_empty())
            .map(|(key, value)| Attribute::string(key, value));
        let set = store.set(store.members(set).iter().cloned().chain(stated));
        module.function_mut(function).attributes = store.with_function(list, set);
    }
}
