//! Pipelines in which passes of the user's own stand among lindworm's.

use std::fmt;

use lindworm_driver::{Stretch, split_pipeline};
use lindworm_ir::public::public_error;

use crate::{Module, Options, Result};

type Pass<'a> = Box<dyn FnMut(&Module, &str) -> Result<Module> + 'a>;

/// Passes of your own, by the names that a pipeline calls them.
///
/// ```
/// use lindworm::{Module, Options, Passes};
///
/// let module = Module::read(
///     "declare void @trace(i32)
///      define i32 @double(i32 %n) {
///        %square = mul i32 %n, %n
///        call void @trace(i32 %square)
///        %twice = add i32 %n, %n
///        ret i32 %twice
///      }",
/// )?;
/// let mut passes = Passes::new().with("drop-calls", |module, callee| {
///     let mut edits = module.edit();
///     let instructions = module.functions().flat_map(|function| function.instructions());
///     instructions.filter(|it| it.callee() == Some(callee)).for_each(|call| edits.remove(call));
///     edits.apply()
/// });
/// let quiet = passes.run(&module, "sroa,drop-calls<trace>,dce", &Options::new())?;
/// assert!(!quiet.to_string().contains("%square"));
/// # Ok::<(), lindworm::Error>(())
/// ```
#[derive(Default)]
pub struct Passes<'a> {
    names: Vec<String>,
    passes: Vec<Pass<'a>>,
}

impl<'a> Passes<'a> {
    /// None yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a pass, which hides any other of its name. It gets the whole module, wherever the
    /// pipeline nests it, and the text between `<` and `>` after its name.
    #[must_use]
    pub fn with(
        mut self,
        name: &str,
        pass: impl FnMut(&Module, &str) -> Result<Module> + 'a,
    ) -> Self {
        self.names.push(name.to_owned());
        self.passes.push(Box::new(pass));
        self
    }

    /// [`Module::run_passes`] for a pipeline that may name these too. Nothing runs if it has a mistake.
    pub fn run(&mut self, module: &Module, pipeline: &str, options: &Options) -> Result<Module> {
        let mut changed = None;
        for stretch in split_pipeline(pipeline, &self.names).map_err(public_error)? {
            let module = changed.as_ref().unwrap_or(module);
            changed = Some(match stretch {
                Stretch::BuiltIn(passes) => module.run_passes(&passes, options)?,
                Stretch::Own(index, parameters) => self.passes[index](module, &parameters)?,
            });
        }
        Ok(changed.unwrap_or_else(|| module.clone()))
    }
}

impl fmt::Debug for Passes<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Passes").field(&self.names).finish()
    }
}
