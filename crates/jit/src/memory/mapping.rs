//! Pages from the system.

use libc::{MAP_ANONYMOUS, MAP_NORESERVE, MAP_PRIVATE, MAP_SHARED};
use libc::{PROT_EXEC, PROT_READ, PROT_WRITE};
use std::ops::Range;
use std::{io, ptr};

/// Zeroed pages, writable at first, that are unmapped when dropped.
pub struct Mapping {
    start: usize,
    size: usize,
}

pub fn page_size() -> usize {
    // SAFETY: This only reads a value that the kernel gave the process at start-up.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

impl Mapping {
    pub fn private(size: usize) -> io::Result<Mapping> {
        Mapping::new(size, MAP_PRIVATE | MAP_NORESERVE)
    }

    /// The pages are anonymous, because perf consults its map for no other kind.
    pub fn shared(size: usize) -> io::Result<Mapping> {
        Mapping::new(size, MAP_SHARED)
    }

    fn new(size: usize, flags: i32) -> io::Result<Mapping> {
        let (protection, flags) = (PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS);
        // SAFETY: The kernel picks an address that nothing uses.
        let start = unsafe { libc::mmap(ptr::null_mut(), size, protection, flags, -1, 0) };
        check(start != libc::MAP_FAILED)?;
        let start = start.expose_provenance();
        Ok(Mapping { start, size })
    }

    pub fn start(&self) -> usize {
        self.start
    }

    /// Gives up the pages without unmapping them.
    pub fn into_raw(self) -> *mut u8 {
        ptr::with_exposed_provenance_mut(std::mem::ManuallyDrop::new(self).start)
    }

    /// # Safety
    ///
    /// The pages must come from [`Mapping::into_raw`], with this size.
    pub unsafe fn from_raw(start: *mut u8, size: usize) -> Mapping {
        Mapping {
            start: start.addr(),
            size,
        }
    }

    /// Replaces the first pages with a second view of a shared mapping.
    pub fn mirror(&mut self, shared: &Mapping) -> io::Result<()> {
        assert!(shared.size <= self.size);
        let flags = libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED;
        let (from, to) = (shared.start as *mut _, self.start as *mut libc::c_void);
        // SAFETY: An old size of zero leaves `shared` in place, and the pages replaced are ours.
        check(unsafe { libc::mremap(from, 0, shared.size, flags, to) } != libc::MAP_FAILED)
    }

    /// Takes away the right to write the pages of code, and of the constants that follow it. Only
    /// the code can then be run.
    pub fn seal(&mut self, code: Range<usize>, constants_end: usize) -> io::Result<()> {
        assert!(self.start <= code.start && constants_end <= self.start + self.size);
        let protect = |pages: Range<usize>, rights| {
            // SAFETY: The pages are ours, and nothing borrows them.
            check(unsafe { libc::mprotect(pages.start as *mut _, pages.len(), rights) } == 0)
        };
        protect(code.end..constants_end, PROT_READ)?;
        protect(code, PROT_READ | PROT_EXEC)
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: The pages are ours, and every module in them is gone.
        unsafe { libc::munmap(self.start as *mut _, self.size) };
    }
}

fn check(succeeded: bool) -> io::Result<()> {
    if succeeded {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}
