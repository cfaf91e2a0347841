//! Running modules in this process.

use std::path::Path;

use lindworm_code::{Code, SymbolModel};
use lindworm_driver::Options;
use lindworm_ir::public::public_error;
use lindworm_jit::{Linker, Names};

use crate::{Level, LoadedModule, Module, Result};

/// Compiles modules into this process, and links them to each other and to the host.
///
/// Clones share their symbols, and any number of threads may add modules at once.
#[derive(Clone, Debug, Default)]
pub struct Jit {
    pub(crate) linker: Linker,
    level: Level,
}

impl Jit {
    /// A JIT whose modules see the symbols of the process, and are compiled at [`Level::O0`].
    pub fn new() -> Self {
        Self::default()
    }

    /// The same at another level. Optimized code uses every instruction that this processor has.
    pub fn with_level(level: Level) -> Self {
        Self {
            level,
            ..Self::default()
        }
    }

    /// Gives a name to a function or variable of the host's, for modules added from now on.
    /// An address in a loaded module has the name only while that lives, and its users keep it alive.
    pub fn define(&self, name: &str, address: *const u8) {
        self.linker.define(name, address);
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
        self.linker
            .load_tied(self.compile(module)?, module.ties.owners(), Names::Exported)
    }

    pub(crate) fn compile(&self, module: &Module) -> Result<Code> {
        let mut options = Options {
            model: SymbolModel::Jit,
            level: self.level,
            ..Options::default()
        };
        options.processor.is_host = self.level != Level::O0;
        module.to_code(options).map_err(public_error)
    }
}
