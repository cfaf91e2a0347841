//! A module in memory: finding its symbols, starting it and taking it down.

mod initialize;

use std::any::Any;
use std::ffi::{CString, OsStr, c_int};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once};
use std::{fmt, mem, ptr};

use lindworm_code::{Interface, Prototype, SymbolKind};
use lindworm_ir::public::Result;
use lindworm_target::host::{Listing, Owner};

use crate::error::{Fault, shown};
use crate::exports::Target;
use crate::memory::Memory;
use crate::runtime::Handle;
use crate::start_up::StartUp;
use crate::system::{DebugObject, Frames, environment};
use crate::thread_local::Variable;
use crate::{Names, Routine, Shared, Signature, lock};
use initialize::Entry;

/// A module that is linked and in memory.
///
/// Clones share it. When the last clone, routine and dependent module is gone, its destructors and
/// exit handlers run and its memory is freed.
#[derive(Clone)]
pub struct LoadedModule(pub(crate) Arc<Image>);

/// A symbol that the module defines.
pub(crate) struct Defined {
    pub name: Range<usize>,
    pub kind: SymbolKind,
    pub address: usize,
    pub size: u64,
    pub interface: Option<Interface>,
    pub is_exported: bool,
}

/// The module's symbols, sorted by name.
pub(crate) struct Directory {
    pub names: Box<[u8]>,
    pub symbols: Vec<Defined>,
}

impl Directory {
    fn name(&self, symbol: &Defined) -> &[u8] {
        &self.names[symbol.name.clone()]
    }

    fn find(&self, name: &[u8]) -> Option<&Defined> {
        let index = self
            .symbols
            .binary_search_by(|symbol| self.name(symbol).cmp(name));
        Some(&self.symbols[index.ok()?])
    }

    pub fn exports(&self) -> impl Iterator<Item = (&[u8], Target)> {
        let exported = self.symbols.iter().filter(|symbol| symbol.is_exported);
        exported.map(|symbol| {
            let target = Target {
                address: symbol.address,
                is_thread_local: symbol.kind == SymbolKind::ThreadLocal,
                interface: symbol.interface.clone(),
                size: Some(symbol.size),
            };
            (self.name(symbol), target)
        })
    }
}

/// What [`LoadedModule::on_unload`] was given.
type Farewell = Box<dyn FnOnce(&[u8]) + Send>;

/// The fields are dropped in this order, so the memory outlasts what points into it.
pub(crate) struct Image {
    pub linker: Arc<Shared>,
    pub names: Names,
    pub serial: u64,
    pub directory: Directory,
    pub start_up: StartUp,
    pub stack_maps: Option<Range<usize>>,
    pub code: Range<usize>,
    pub farewells: Mutex<Vec<Farewell>>,
    pub initialized: Once,
    /// Set once it is known that no start-up code is still to run, here or in what it uses.
    pub is_ready: AtomicBool,
    pub handle: Option<Box<Handle>>,
    pub _debug_object: Option<DebugObject>,
    pub _frames: Option<Frames>,
    pub _thread_locals: Vec<Arc<Variable>>,
    pub _listing: Listing,
    pub _memory: Memory,
    pub dependencies: Vec<Arc<Image>>,
}

impl LoadedModule {
    /// The address of a function or variable that the module defines, unless it is `private`.
    /// For a thread-local, it is the running thread's, or `None` if there is no memory for that.
    pub fn address(&self, name: impl AsRef<[u8]>) -> Option<*mut u8> {
        let symbol = self.0.directory.find(name.as_ref())?;
        let address: *mut u8 = ptr::with_exposed_provenance_mut(symbol.address);
        if symbol.kind != SymbolKind::ThreadLocal {
            return Some(address);
        }
        // SAFETY: Linking gives each thread-local the address of a `Variable` that the image or
        // one of its dependencies holds, and refuses one that lies in any other section.
        unsafe { &*address.cast::<Variable>() }.address()
    }

    /// The stack maps of the module's safepoints, in version 3 of LLVM's format and with their
    /// addresses filled in; empty if it has none. `lindworm-gc-runtime` reads them.
    pub fn stack_maps(&self) -> &[u8] {
        self.0.stack_maps()
    }

    /// Calls a closure with the [stack maps](Self::stack_maps) when the module really goes, which
    /// may be long after this handle is dropped. Its destructors have run by then, and its
    /// addresses are not yet free for other code.
    ///
    /// It runs on the thread that drops the last user, so hold no lock that it needs over a drop.
    pub fn on_unload(&self, farewell: impl FnOnce(&[u8]) + Send + 'static) {
        lock(&self.0.farewells).push(Box::new(farewell));
    }

    /// The instructions of the function at an address; none if they lie in another module.
    pub(crate) fn code_at(&self, address: usize) -> &[u8] {
        let there = self
            .0
            .directory
            .symbols
            .iter()
            .filter(|it| it.address == address);
        let functions = there.filter(|it| it.kind == SymbolKind::Function);
        let length = functions.map(|it| it.size as usize).max().unwrap_or(0);
        if !self.0.code.contains(&address) || length > self.0.code.end - address {
            return &[];
        }
        // SAFETY: They lie in the module's code, which is readable and never changes.
        unsafe { std::slice::from_raw_parts(ptr::with_exposed_provenance(address), length) }
    }

    /// A handle for one of the module's functions.
    ///
    /// It is an error if `F` has other numbers or pointers than the IR says, if the function's
    /// convention is not C's, or if the module or one that it uses
    /// still waits to be [initialized](Self::initialize). A struct in `F`, and what
    /// comes after it, is taken on trust.
    pub fn routine<F: Signature>(&self, name: impl AsRef<[u8]>) -> Result<Routine<F>> {
        crate::routine_of_type(self, name.as_ref(), &F::prototype())
    }

    /// The address of a function that can be called now, and in this way.
    pub(crate) fn callable(&self, name: &[u8], wanted: &Prototype) -> Result<usize, Fault> {
        let function = self.function(name)?;
        if let Some(Interface::Function(found)) = &function.interface
            && !wanted.agrees_with(found)
        {
            let [wanted, found] = [wanted, found].map(|it| format!("`{it}`"));
            return Err(Fault::Mismatch {
                name: shown(name),
                wanted,
                found,
            });
        }
        match self.0.is_ready.load(Ordering::Acquire) || self.0.check_readiness() {
            true => Ok(function.address),
            false => Err(Fault::NotInitialized(shown(name))),
        }
    }

    pub(crate) fn function(&self, name: &[u8]) -> Result<&Defined, Fault> {
        let is_function = |it: &&Defined| {
            matches!(it.kind, SymbolKind::Function | SymbolKind::IndirectFunction)
                && it.address != 0
        };
        let found = self.0.directory.find(name).filter(is_function);
        found.ok_or_else(|| Fault::NoSuchFunction(shown(name)))
    }

    /// Runs the ifunc resolvers and the constructors, and arranges for the destructors to run at
    /// the drop or at `exit`. It does so first for the modules that this one uses. Only the first
    /// call does anything.
    ///
    /// # Safety
    ///
    /// All of that code must be sound.
    pub unsafe fn initialize(&self) {
        static NO_ARGUMENTS: usize = 0;
        // SAFETY: The caller vouches for the code, and the list is empty and lasts for ever.
        unsafe { self.0.initialize(0, ptr::from_ref(&NO_ARGUMENTS).cast()) }
    }

    /// Initializes the module and calls its `main`, with `arguments` starting at `argv[0]`.
    ///
    /// Threads that it started may still be running, so the module stays loaded. Its destructors
    /// run when the process exits.
    ///
    /// # Safety
    ///
    /// As for [`LoadedModule::initialize`], and `main` must be sound too.
    pub unsafe fn run_main(self, arguments: &[impl AsRef<OsStr>]) -> Result<i32> {
        // `main` may leave out any of its parameters.
        let main = *Routine::<Entry>::new(self.function(b"main")?.address, self.clone());
        let strings = arguments
            .iter()
            .map(|argument| CString::new(argument.as_ref().as_encoded_bytes()));
        let strings: Vec<_> = strings
            .collect::<Result<_, _>>()
            .or(Err(Fault::ZeroInArgument))?;
        let pointers = strings
            .into_iter()
            .map(CString::into_raw)
            .chain([ptr::null_mut()]);
        let vector = Vec::from_iter(pointers).leak().as_mut_ptr();
        let count = arguments.len() as c_int;
        let module = mem::ManuallyDrop::new(self);
        // SAFETY: The caller vouches for the code, and the arguments are never freed.
        unsafe {
            module.0.initialize(count, vector);
            Ok(main(count, vector, environment()))
        }
    }
}

impl fmt::Debug for LoadedModule {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let names = self.0.directory.exports().map(|(name, _)| shown(name));
        let names: Vec<_> = names.collect();
        formatter.debug_tuple("LoadedModule").field(&names).finish()
    }
}

impl Owner for Image {}

impl Image {
    /// Only images are listed as owners.
    pub fn of(owner: Arc<dyn Owner>) -> Arc<Image> {
        let owner: Arc<dyn Any + Send + Sync> = owner;
        owner.downcast().expect("an owner is an image")
    }

    fn stack_maps(&self) -> &[u8] {
        self.stack_maps.as_ref().map_or(&[], |table| {
            let start = ptr::with_exposed_provenance(table.start);
            // SAFETY: The table is a whole section among the module's constants.
            unsafe { std::slice::from_raw_parts(start, table.len()) }
        })
    }

    pub fn withdraw(&self) {
        let names = self.directory.exports().map(|(name, _)| name);
        self.linker
            .table(self.names)
            .remove_module(self.serial, names);
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        self.withdraw();
        if let Some(handle) = &self.handle {
            handle.finalize();
        }
        let farewells = mem::take(&mut *lock(&self.farewells));
        for farewell in farewells {
            farewell(self.stack_maps());
        }
        // A chain of modules can be any length, so it is taken down in a loop. Each one's own
        // dependencies wait in the list while its destructors run.
        let mut pending = mem::take(&mut self.dependencies);
        while let Some(dependency) = pending.pop() {
            if let Some(mut image) = Arc::into_inner(dependency) {
                pending.append(&mut image.dependencies);
            }
        }
    }
}
