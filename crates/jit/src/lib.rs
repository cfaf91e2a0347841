//! Loads compiled code into the running process, and links it there.
//!
//! A [`Linker`] takes modules one after another. Each [`LoadedModule`] owns its memory and keeps
//! alive the modules that it refers to. `docs/jit.md` describes the rules.

mod error;
mod exports;
mod fallback;
mod layout;
mod link;
mod machine;
mod memory;
mod module;
mod process;
mod routine;
mod runtime;
mod start_up;
mod system;
mod thread_local;

pub use lindworm_ir::public::Error;
pub use memory::Allocator;
pub use module::LoadedModule;
pub use routine::{Routine, Signature, routine_of_type, stand_in};

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use lindworm_code::Code;
use lindworm_ir::public::Result;
use lindworm_target::host::Owner;

use exports::Exports;
use memory::Pool;
use process::Process;

/// A set of modules that can refer to each other, to the host and to shared libraries.
///
/// Clones share the set, and any number of threads may load at once.
#[derive(Clone, Default)]
pub struct Linker {
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    pool: Arc<Pool>,
    exports: Exports,
    /// The names that come before all others.
    preferred: Exports,
    resolver: Mutex<Option<Arc<Resolver>>>,
    process: Process,
    hides_process: AtomicBool,
    tell_debugger: AtomicBool,
    write_perf_map: AtomicBool,
}

/// Gives the address for a name that no module defines.
pub type Resolver = dyn Fn(&str) -> Option<*const u8> + Send + Sync;

impl Shared {
    fn table(&self, names: Names) -> &Exports {
        match names {
            Names::Preferred => &self.preferred,
            Names::Exported | Names::Unlisted => &self.exports,
        }
    }
}

impl Linker {
    /// Creates a linker with no modules.
    pub fn new() -> Linker {
        Linker::default()
    }

    /// The same, but its small modules share pages with those of all others that are made so.
    pub fn with_common_memory() -> Linker {
        static POOL: LazyLock<Arc<Pool>> = LazyLock::new(Arc::default);
        let shared = Shared {
            pool: Arc::clone(&POOL),
            exports: Exports::default(),
            preferred: Exports::default(),
            resolver: Mutex::default(),
            process: Process::default(),
            hides_process: false.into(),
            tell_debugger: false.into(),
            write_perf_map: false.into(),
        };
        Linker {
            shared: Arc::new(shared),
        }
    }

    /// A linker whose modules lie in memory of the host's.
    pub fn with_allocator(allocator: Arc<dyn Allocator>) -> Linker {
        let shared = Shared {
            pool: Arc::new(Pool::of(allocator)),
            ..Shared::default()
        };
        Linker {
            shared: Arc::new(shared),
        }
    }

    /// Lets later modules refer to a thread-local that another linker's module exports.
    pub fn import_thread_local(&self, module: &LoadedModule, name: &[u8]) {
        let symbol = module.0.directory.exports().filter(|it| it.0 == name);
        self.shared
            .exports
            .add_module(&Arc::downgrade(&module.0), symbol);
    }

    /// Sets whom to ask for a name that the IR uses, and that no module defines.
    pub fn set_resolver(&self, resolver: Arc<Resolver>) {
        // The old one may own modules, so it is dropped without the lock.
        let _old = lock(&self.shared.resolver).replace(resolver);
    }

    /// Sets whether the names that the IR uses are looked for in the process.
    pub fn set_process_symbols(&self, enabled: bool) {
        self.shared.hides_process.store(!enabled, Ordering::Relaxed);
    }

    /// Keeps a module's names from later modules.
    pub fn withdraw(&self, module: &LoadedModule) {
        module.0.withdraw();
    }

    /// Gives a name to something of the host's, for modules that are loaded from now on.
    pub fn define(&self, name: impl AsRef<[u8]>, address: *const u8) {
        let address = address.expose_provenance();
        self.shared.exports.add_host(name.as_ref(), address);
    }

    /// Makes a shared library's symbols available. It stays in the process for good.
    ///
    /// # Safety
    ///
    /// This runs the library's constructors.
    pub unsafe fn load_library(&self, path: impl AsRef<Path>) -> Result<()> {
        // SAFETY: The caller vouches for the library.
        Ok(unsafe { self.shared.process.load_library(path.as_ref()) }?)
    }

    /// Sets whether gdb is told about modules that are loaded from now on.
    pub fn set_debugger_support(&self, enabled: bool) {
        self.shared.tell_debugger.store(enabled, Ordering::Relaxed);
    }

    /// Sets whether functions that are loaded from now on are listed in `/tmp/perf-PID.map`.
    pub fn set_perf_map(&self, enabled: bool) {
        self.shared.write_perf_map.store(enabled, Ordering::Relaxed);
    }

    /// Copies a module into memory and links it, without running any of its code.
    pub fn load(&self, code: Code) -> Result<LoadedModule> {
        self.load_tied(code, &[], Names::Exported)
    }

    /// The same for a module that may point into others, which it then keeps alive.
    pub fn load_tied(
        &self,
        code: Code,
        ties: &[Arc<dyn Owner>],
        names: Names,
    ) -> Result<LoadedModule> {
        Ok(link::load(&self.shared, code, ties, names)?)
    }
}

/// Whether later modules can refer to a module's symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Names {
    /// They can.
    Exported,
    /// They can, and find them before any other definition.
    Preferred,
    /// They cannot.
    Unlisted,
}

impl std::fmt::Debug for Linker {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        formatter.debug_struct("Linker").finish_non_exhaustive()
    }
}

/// Ignores poisoning, so that modules can still be dropped while a panic unwinds.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs a module's destructors and exit handlers now, and not when it is dropped.
pub fn run_destructors(module: &LoadedModule) {
    if let Some(handle) = &module.0.handle {
        handle.finalize();
    }
}
