//! Finds symbols in loaded libraries, in the process, and in the system's runtime libraries.

use crate::error::Fault;
use crate::lock;
use libloading::os::unix::Library;
use std::error::Error as _;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

/// What `cc` and `c++` link without being asked, with the C library first.
const RUNTIME_LIBRARIES: [&str; 5] = [
    "libc.so.6",
    "libm.so.6",
    "libgcc_s.so.1",
    "libatomic.so.1",
    "libstdc++.so.6",
];

/// Loaded code may leave pointers into a library anywhere, so none is ever unloaded.
const FLAGS: i32 = libc::RTLD_NODELETE;

#[derive(Default)]
pub struct Process {
    loaded: Mutex<Vec<Arc<Library>>>,
    this: OnceLock<Arc<Library>>,
    runtime: [OnceLock<Option<Arc<Library>>>; RUNTIME_LIBRARIES.len()],
}

fn address_in(library: &Library, name: &[u8]) -> Option<usize> {
    // SAFETY: The symbol is only taken as an address.
    let symbol = unsafe { library.get::<*const u8>(name) }.ok()?;
    Some(symbol.into_raw().expose_provenance())
}

impl Process {
    /// # Safety
    ///
    /// This runs the library's constructors.
    pub unsafe fn load_library(&self, path: &Path) -> Result<(), Fault> {
        // Global, so that a library can use those before it, as on a linker's command line.
        // A name that is missing must be an error now, and not end the process at its first call.
        let flags = FLAGS | libc::RTLD_GLOBAL | libc::RTLD_NOW;
        // SAFETY: The caller vouches for the library.
        let library = unsafe { Library::open(Some(path), flags) };
        let library = library.map_err(|error| Fault::Library {
            path: path.to_owned(),
            reason: error.source().unwrap_or(&error).to_string(),
        })?;
        lock(&self.loaded).push(Arc::new(library));
        Ok(())
    }

    /// Looks only in the libraries that were loaded.
    pub fn find_in_libraries(&self, name: &[u8]) -> Option<usize> {
        let search = |library: &Arc<Library>| address_in(library, name);
        let in_c_library = || search(self.runtime_library(0)?);
        // A library also answers for the C library that it depends on, but the process may have
        // replaced that `malloc` or copied that `stdout`.
        let loaded = lock(&self.loaded).clone();
        let mut answers = loaded.iter().filter_map(search);
        answers.find(|&address| Some(address) != in_c_library())
    }

    /// For a thread-local, the address is the running thread's.
    pub fn find(&self, name: &[u8]) -> Option<usize> {
        let search = |library: &Arc<Library>| address_in(library, name);
        self.find_in_libraries(name)
            .or_else(|| search(self.this.get_or_init(|| Arc::new(Library::this()))))
            .or_else(|| {
                (1..RUNTIME_LIBRARIES.len()).find_map(|index| search(self.runtime_library(index)?))
            })
    }

    fn runtime_library(&self, index: usize) -> Option<&Arc<Library>> {
        let open = || {
            // SAFETY: These are the system's own libraries, which any process may load.
            let library =
                unsafe { Library::open(Some(RUNTIME_LIBRARIES[index]), FLAGS | libc::RTLD_LAZY) };
            library.ok().map(Arc::new)
        };
        self.runtime[index].get_or_init(open).as_ref()
    }
}
