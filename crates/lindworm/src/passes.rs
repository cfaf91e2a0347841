//! Running lindworm's passes on a module, and passes of the user's own among them.

use std::fmt;

use lindworm_driver::{self as driver, Stretch, Timings, split_pipeline};
use lindworm_ir::public::public_error;

use crate::{Level, Module, Options, Result};

/// Passes.
impl Module {
    /// A copy that is optimized at the options' level, for their target and processor.
    ///
    /// ```
    /// use lindworm::{Level, Module, Options};
    ///
    /// let module = Module::read("define i32 @six() { %n = mul i32 2, 3  ret i32 %n }")?;
    /// let optimized = module.optimize(&Options::new().level(Level::O2))?;
    /// assert!(optimized.to_string().contains("ret i32 6"));
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    pub fn optimize(&self, options: &Options) -> Result<Self> {
        match options.rest.level {
            Level::O0 => Ok(self.clone()),
            Level::O1 => self.run_passes("default<O1>", options),
            _ => self.run_passes("default<O2>", options),
        }
    }

    /// A copy that some passes have run on. They are named as for `opt -passes=`, such as
    /// `sroa,instcombine`, and the options give them their target and processor.
    ///
    /// The copy can be compiled only for that target, and its functions name that processor and
    /// those features. `native` is not written into them.
    pub fn run_passes(&self, passes: &str, options: &Options) -> Result<Self> {
        let run = |options| {
            let timings = Timings::default();
            let job = self.job(options, &timings)?;
            let target = job.target();
            let mut ir = job.run_passes(passes)?;
            if driver::target_named(&ir.triple).ok() != Some(target) {
                ir.triple = target.to_string();
            }
            Ok(Self {
                ir,
                is_built: true,
                ties: self.ties.clone(),
                warning: None,
            })
        };
        options.for_driver().and_then(run).map_err(public_error)
    }
}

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
