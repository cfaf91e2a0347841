//! Pages from Windows.

use std::ops::Range;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{CloseHandle, INVALID_HANDLE_VALUE};
use windows_sys::Win32::System::Diagnostics::Debug::FlushInstructionCache;
use windows_sys::Win32::System::Memory::*;

use crate::system::{Rights, check};

pub fn page_size() -> usize {
    4096
}

/// Zeroed, writable pages.
pub fn map(_near: usize, size: usize) -> io::Result<usize> {
    // SAFETY: The system picks an address that nothing uses.
    let start =
        unsafe { VirtualAlloc(ptr::null(), size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
    check(!start.is_null()).map(|()| start.expose_provenance())
}

/// Two views of one section, both writable. Only the first may ever be made executable.
pub fn map_twice(_shared: usize, size: usize) -> io::Result<[(usize, usize); 2]> {
    // SAFETY: The section and its views are new, and the views keep it alive.
    unsafe {
        let section = CreateFileMappingW(
            INVALID_HANDLE_VALUE,
            ptr::null(),
            PAGE_EXECUTE_READWRITE,
            0,
            size as u32,
            ptr::null(),
        );
        check(!section.is_null())?;
        let view = |access| {
            MapViewOfFile(section, access, 0, 0, size)
                .Value
                .expose_provenance()
        };
        let views = [FILE_MAP_WRITE | FILE_MAP_EXECUTE, FILE_MAP_WRITE].map(view);
        let outcome = check(!views.contains(&0))
            .and_then(|()| set_rights(views[0]..views[0] + size, PAGE_READWRITE));
        CloseHandle(section);
        if outcome.is_err() {
            views
                .into_iter()
                .filter(|&view| view != 0)
                .for_each(|view| unmap(view, size));
        }
        outcome.map(|()| views.map(|view| (view, size)))
    }
}

/// Code needs no mapping of its own kind.
pub fn map_code_apart(_size: usize) -> Option<io::Result<usize>> {
    None
}

unsafe fn set_rights(pages: Range<usize>, rights: u32) -> io::Result<()> {
    // SAFETY: The caller vouches for the pages.
    check(unsafe { VirtualProtect(pages.start as *const _, pages.len(), rights, &mut 0) } != 0)
}

/// # Safety
///
/// The pages must be ours, and nothing may write to them any more.
pub unsafe fn protect(pages: Range<usize>, rights: Rights) -> io::Result<()> {
    let rights = match rights {
        Rights::Read => PAGE_READONLY,
        Rights::Execute => PAGE_EXECUTE_READ,
    };
    // SAFETY: The caller vouches for the pages.
    unsafe { set_rights(pages, rights) }
}

/// # Safety
///
/// The pages must be a whole mapping or view of ours that nothing uses.
pub unsafe fn unmap(start: usize, _size: usize) {
    // SAFETY: The caller vouches for the pages. The first call leaves a view alone.
    unsafe {
        if VirtualFree(start as *mut _, 0, MEM_RELEASE) == 0 {
            UnmapViewOfFile(MEMORY_MAPPED_VIEW_ADDRESS {
                Value: start as *mut _,
            });
        }
    }
}

/// Any thread may write new code at any time.
pub struct Writing;

impl Writing {
    pub fn start() -> Self {
        Self
    }
}

/// Emulators of x86-64 rely on this call.
pub fn flush_instructions(code: Range<usize>) {
    /// What `GetCurrentProcess` gives.
    const THIS_PROCESS: isize = -1;
    // SAFETY: Cleaning a cache changes no contents.
    unsafe { FlushInstructionCache(THIS_PROCESS as _, code.start as *const _, code.len()) };
}

/// # Safety
///
/// There is no `fork`, so the handlers never run.
pub unsafe fn at_fork(_handlers: [extern "C" fn(); 3]) {}
