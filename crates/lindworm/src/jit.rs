//! Running modules in this process.

use std::path::Path;

use lindworm_code::SymbolModel;
use lindworm_driver::{Settings, Target};
use lindworm_jit::Linker;

use crate::{LoadedModule, Module, Result};

/// Compiles modules into this process, and links them to each other and to the host.
///
/// Clones share their symbols, and any number of threads may add modules at once.
#[derive(Clone, Debug, Default)]
pub struct Jit {
    linker: Linker,
}

impl Jit {
    /// A JIT whose modules see the symbols of the process.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives a name to a function or variable of the host's, for modules added from now on.
    pub fn define(&self, name: &str, address: *const u8) {
        self.linker.define(name, address);
    }

    /// Makes a shared library's symbols available. It stays in the process for good.
    ///
    /// # Safety
    ///
    /// This runs the library's constructors.
    pub unsafe fn load_library(&self, path: impl AsRef<Path>) -> Result<()> {
        // SAFETY: The caller vouches for the library.
        Ok(unsafe { self.linker.load_library(path) }?)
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
    pub fn add(&self, module: &Module) -> Result<LoadedModule> {
        let settings = Settings::new(Target::choose(None, module.ir())?, SymbolModel::Jit);
        Ok(self.linker.load(&module.to_code(settings)?)?)
    }
}
