//! Running modules in this process.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use lindworm_code::{Code, SymbolModel};
use lindworm_driver::{self as driver, Stage, Timings};
use lindworm_frontend::ties::Ties;
use lindworm_ir::public::public_error;
use lindworm_jit::{Linker, Names};
use lindworm_target::{Processor, Target};

use crate::{Level, LoadedModule, Module, Options, Result};

/// Compiles modules into this process, and links them to each other and to the host.
///
/// Clones share their symbols, and any number of threads may add modules at once.
#[derive(Clone, Debug)]
pub struct Jit {
    pub(crate) linker: Linker,
    level: Level,
    /// What tools call the routines that Reactor makes through this handle.
    #[cfg(feature = "reactor")]
    pub(crate) label: Option<Arc<str>>,
}

impl Default for Jit {
    fn default() -> Self {
        Self::with_level(Level::O0)
    }
}

impl Jit {
    /// A JIT whose modules see the symbols of the process, and are compiled at [`Level::O0`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The same at another level. Optimized code uses every instruction that this processor has.
    pub fn with_level(level: Level) -> Self {
        Self {
            linker: Linker::with_common_memory(),
            level,
            #[cfg(feature = "reactor")]
            label: None,
        }
    }

    /// Gives a name to a function or variable of the host's, for modules added from now on.
    /// An address in a loaded module has the name only while that lives, and its users keep it alive.
    pub fn define(&self, name: &str, address: *const u8) {
        self.linker.define(name, address);
    }

    /// Sets whom to ask for a name that a module uses, and that neither [`define`](Self::define)
    /// nor a living module gives. With `None`, the search goes on in the libraries and the process.
    ///
    /// It is not asked for thread-locals, or for the calls that the back end makes by itself. It may
    /// add modules to a JIT, but one that owns a clone of this JIT is never dropped. A module whose
    /// address it gives must still be loaded when it returns, and is then kept by the one that asked.
    pub fn set_resolver(
        &self,
        resolver: impl Fn(&str) -> Option<*const u8> + Send + Sync + 'static,
    ) {
        self.linker.set_resolver(Arc::new(resolver));
    }

    /// Sets whether modules added from now on see the symbols of the process, as they do at first.
    /// Without them, an undefined `time` or `index` is an error, and not the C library's.
    ///
    /// The calls that the back end makes by itself, such as `memcpy`, still find theirs.
    pub fn set_process_symbols(&self, enabled: bool) {
        self.linker.set_process_symbols(enabled);
    }

    /// Makes a shared library's symbols available. It stays in the process for good.
    ///
    /// All that it needs must be in the process or in earlier libraries: it cannot see the JIT's names.
    ///
    /// # Safety
    ///
    /// This runs the library's constructors.
    pub unsafe fn load_library(&self, path: impl AsRef<Path>) -> Result<()> {
        // SAFETY: The caller vouches for the library.
        unsafe { self.linker.load_library(path) }
    }

    /// Sets whether gdb is told of modules added from now on: their functions and frames, and
    /// their source lines and variables if they have debug information.
    pub fn set_debugger_support(&self, enabled: bool) {
        self.linker.set_debugger_support(enabled);
    }

    /// Sets whether functions added from now on are listed in `/tmp/perf-PID.map`, for `perf`.
    pub fn set_perf_map(&self, enabled: bool) {
        self.linker.set_perf_map(enabled);
    }

    /// Compiles and links a module, without running any of its code.
    ///
    /// A module for another target is refused. Later modules can refer to this one while it lives.
    /// Above [`Level::O0`], an internal function or variable may be optimized away.
    pub fn add(&self, module: &Module) -> Result<LoadedModule> {
        self.add_as(module, Names::Exported)
    }

    /// The same with a level, processor and number of threads for this module alone.
    ///
    /// Unless the options name a processor, optimized code uses every instruction that this one has.
    pub fn add_with(&self, module: &Module, options: &Options) -> Result<LoadedModule> {
        self.load(self.compile(module, options)?)
    }

    /// The first half of [`add_with`](Self::add_with), for the remarks and timings.
    pub fn compile(&self, module: &Module, options: &Options) -> Result<Compiled> {
        Compiled::new(module, options, Timings::new(true)).map_err(public_error)
    }

    /// The second half. The code may come from any JIT of this process.
    pub fn load(&self, compiled: Compiled) -> Result<LoadedModule> {
        self.load_as(compiled, Names::Exported)
    }

    /// Links the code that [`Compiled::to_object`] saved, in this process or another, as
    /// [`add`](Self::add) would have linked its module.
    ///
    /// An object that is damaged, that something else wrote, or that needs more of the processor
    /// than this one has is an error of the kind [`ErrorKind::UnusableObject`](crate::ErrorKind).
    ///
    /// ```
    /// use lindworm::{Jit, Module, Options};
    ///
    /// let module = Module::read("define i32 @one() { ret i32 1 }")?;
    /// let object = Jit::new().compile(&module, &Options::new())?.to_object()?;
    ///
    /// let loaded = unsafe { Jit::new().add_object(&object) }?;
    /// assert_eq!(unsafe { loaded.routine::<unsafe extern "C" fn() -> i32>("one")?() }, 1);
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    ///
    /// # Safety
    ///
    /// Nobody may have forged the object. Its checksum finds only accidents, and the unwinder
    /// trusts its tables for the whole process.
    #[cfg(feature = "objects")]
    pub unsafe fn add_object(&self, object: &[u8]) -> Result<LoadedModule> {
        let (code, needed) = lindworm_elf::cache::read(object).map_err(public_error)?;
        let present = lindworm_target::host::features();
        if let Some(feature) = needed
            .split_terminator(',')
            .find(|it| !present.contains(it))
        {
            let message = format!("the object needs `{feature}`, which this processor lacks");
            let error = lindworm_ir::Error::new(message).of_kind(crate::ErrorKind::UnusableObject);
            return Err(public_error(error));
        }
        self.linker.load(code)
    }

    pub(crate) fn add_as(&self, module: &Module, names: Names) -> Result<LoadedModule> {
        let compiled = Compiled::new(
            module,
            &Options::new().level(self.level),
            Timings::default(),
        );
        self.load_as(compiled.map_err(public_error)?, names)
    }

    fn load_as(&self, Compiled { code, ties, .. }: Compiled, names: Names) -> Result<LoadedModule> {
        let loaded = self.linker.load_tied(code, ties.owners(), names)?;
        let possessions = ties.possessions().to_vec();
        if !possessions.is_empty() {
            loaded.on_unload(move |_| drop(possessions));
        }
        Ok(loaded)
    }
}

/// A module's code for this machine, from [`Jit::compile`]. It is not yet in executable memory.
pub struct Compiled {
    code: Code,
    ties: Ties,
    /// What it was compiled for.
    #[cfg_attr(not(feature = "objects"), expect(dead_code))]
    processor: Processor,
    remarks: String,
    timings: Timings,
}

impl Compiled {
    fn new(module: &Module, options: &Options, timings: Timings) -> lindworm_ir::Result<Self> {
        let mut job = module.job(for_this_machine(options)?, &timings)?;
        let (code, remarks) = (job.compile()?, job.remarks.to_string());
        let processor = job.options.processor.clone();
        drop(job);
        Ok(Self {
            code,
            processor,
            ties: module.ties.clone(),
            remarks,
            timings,
        })
    }

    /// The code as an ELF object for [`Jit::add_object`], to keep in a cache. Its module must hold no
    /// address in this process. For a linker, use [`Module::compile`] instead.
    #[cfg(feature = "objects")]
    pub fn to_object(&self) -> Result<Vec<u8>> {
        self.ties.check_none().map_err(public_error)?;
        let features = self.processor.needed_features().join(",");
        lindworm_elf::cache::write(self.code.clone(), &features).map_err(public_error)
    }

    /// What was inlined or vectorized, and why not, if [`Options::remarks`] asked for that.
    /// The wording is for people, and may change.
    pub fn remarks(&self) -> impl Iterator<Item = &str> {
        self.remarks.lines()
    }

    /// The stages of the compilation, each with its time summed over threads. Their names may change.
    pub fn timings(&self) -> impl Iterator<Item = (&'static str, Duration)> {
        let stages = self.timings.stages().take(Stage::Output as usize);
        stages.skip(Stage::Optimize as usize)
    }
}

impl fmt::Debug for Compiled {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Compiled").finish_non_exhaustive()
    }
}

fn for_this_machine(options: &Options) -> lindworm_ir::Result<driver::Options> {
    let mut options = options.for_driver()?;
    if let Some(other) = options.target.filter(|&it| Some(it) != Target::host()) {
        return Err(lindworm_ir::Error::new(format!(
            "the JIT cannot run code for {other}"
        )));
    }
    options.model = SymbolModel::Jit;
    (options.function_sections, options.data_sections) = (false, false);
    options.processor.is_host |= options.level != Level::O0 && options.processor.name.is_empty();
    Ok(options)
}
