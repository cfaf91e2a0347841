//! Pages from the system.

use std::ops::Range;
use std::{io, ptr};

use crate::system::{self, Rights};

/// Zeroed pages, writable at first, that are unmapped when dropped.
pub struct Mapping {
    start: usize,
    size: usize,
}

impl Mapping {
    pub fn private(size: usize) -> io::Result<Mapping> {
        Mapping::near(None, size)
    }

    /// The same, after another mapping if there is room.
    pub fn near(other: Option<&Mapping>, size: usize) -> io::Result<Mapping> {
        let start = system::map(other.map_or(0, |it| it.start + it.size), size)?;
        Ok(Mapping { start, size })
    }

    /// Pages for code, on a system where those are of a kind of their own.
    pub fn for_code(size: usize) -> io::Result<Option<Mapping>> {
        Ok(system::map_code_apart(size)
            .transpose()?
            .map(|start| Mapping { start, size }))
    }

    /// A mapping, and a second view of at least its first `shared` bytes.
    pub fn twice(shared: usize, size: usize) -> io::Result<[Mapping; 2]> {
        Ok(system::map_twice(shared, size)?.map(|(start, size)| Mapping { start, size }))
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

    /// Takes away the right to write the pages of code, and of the constants that follow it. Only
    /// the code can then be run.
    pub fn seal(&mut self, code: Range<usize>, constants_end: usize) -> io::Result<()> {
        assert!(self.start <= code.start && constants_end <= self.start + self.size);
        let parts = [
            (code.end..constants_end, Rights::Read),
            (code, Rights::Execute),
        ];
        for (pages, rights) in parts.into_iter().filter(|it| !it.0.is_empty()) {
            // SAFETY: The pages are ours, and nothing borrows them.
            unsafe { system::protect(pages, rights) }?;
        }
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: The pages are ours, and every module in them is gone.
        unsafe { system::unmap(self.start, self.size) };
    }
}
