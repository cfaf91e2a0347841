//! A shared library's thread-local, reached as code that is linked with the library reaches it.

use std::ffi::{c_int, c_void};

unsafe extern "C" {
    fn __tls_get_addr(index: &LibraryVariable) -> *mut u8;
}

/// The `tls_index` of the ELF ABI.
#[repr(C)]
pub struct LibraryVariable {
    library: usize,
    offset: usize,
}

struct Search {
    address: usize,
    found: Option<LibraryVariable>,
}

impl LibraryVariable {
    /// Finds the variable whose copy in the running thread is at an address.
    pub fn of(address: usize) -> Option<LibraryVariable> {
        let mut search = Search {
            address,
            found: None,
        };
        // SAFETY: `visit` expects this argument.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        search.found
    }

    pub fn address(&self) -> *mut u8 {
        // SAFETY: The loader gave out this number, and no library that we use is unloaded.
        unsafe { __tls_get_addr(self) }
    }
}

/// # Safety
///
/// Only the loader may call it, with a [`Search`].
unsafe extern "C" fn visit(
    library: *mut libc::dl_phdr_info,
    _: usize,
    search: *mut c_void,
) -> c_int {
    // SAFETY: The loader describes a library, and passes on the argument.
    let (library, search) = unsafe { (&*library, &mut *search.cast::<Search>()) };
    // SAFETY: It has that many headers.
    let headers =
        unsafe { std::slice::from_raw_parts(library.dlpi_phdr, library.dlpi_phnum.into()) };
    let Some(segment) = headers.iter().find(|header| header.p_type == libc::PT_TLS) else {
        return 0;
    };
    let offset = search.address.wrapping_sub(library.dlpi_tls_data.addr());
    if !library.dlpi_tls_data.is_null() && offset as u64 <= segment.p_memsz {
        search.found = Some(LibraryVariable {
            library: library.dlpi_tls_modid,
            offset,
        });
    }
    search.found.is_some().into()
}
