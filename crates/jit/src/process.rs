//! Finds symbols in loaded libraries, in the process, and in the system's runtime libraries.

use crate::error::Fault;
use crate::lock;
use crate::system::{self, Library, RUNTIME_LIBRARIES, address_in};
use std::error::Error as _;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};

#[derive(Default)]
pub struct Process {
    loaded: Mutex<Vec<Arc<Library>>>,
    this: OnceLock<Arc<Library>>,
    runtime: [OnceLock<Option<Arc<Library>>>; RUNTIME_LIBRARIES.len()],
}

impl Process {
    /// # Safety
    ///
    /// This runs the library's constructors.
    pub unsafe fn load_library(&self, path: &Path) -> Result<(), Fault> {
        // SAFETY: The caller vouches for the library.
        let library = unsafe { system::open_library(path) };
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
            .or_else(|| search(self.this.get_or_init(|| Arc::new(system::this_process()))))
            .or_else(|| {
                (0..RUNTIME_LIBRARIES.len()).find_map(|index| search(self.runtime_library(index)?))
            })
    }

    fn runtime_library(&self, index: usize) -> Option<&Arc<Library>> {
        self.runtime[index]
            .get_or_init(|| system::open_runtime(index).map(Arc::new))
            .as_ref()
    }
}
