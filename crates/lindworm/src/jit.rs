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

    /// Compiles and links a module, without running any of its code.
    pub fn add(&self, module: &Module) -> Result<LoadedModule> {
        let settings = Settings::new(Target::choose(None, module.ir())?, SymbolModel::Jit);
        Ok(self.linker.load(&module.to_code(settings)?)?)
    }
}
