//! Memory for modules. No page is ever writable and executable through one mapping.
//!
//! A module gets a block for its code and constants, and a nearby one for its variables. Small
//! modules share [`chunks`]. A large one has pages of its own, which are sealed once written.

mod chunks;
mod fork;
mod mapping;
mod ranges;

use crate::lock;
use chunks::{Chunks, Share};
use mapping::Mapping;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{io, ptr, slice};

/// The size and alignment of a block, which grows as things are placed in it.
#[derive(Clone, Copy)]
pub struct Request {
    pub size: usize,
    pub alignment: usize,
}

impl Request {
    pub const EMPTY: Request = Request {
        size: 0,
        alignment: 1,
    };

    /// Makes room at the end, and returns its offset.
    pub fn place(&mut self, size: u64, alignment: u64) -> usize {
        let offset = self.size.next_multiple_of(alignment as usize);
        self.alignment = self.alignment.max(alignment as usize);
        // No system grants this much, and later sums cannot overflow.
        self.size = offset.saturating_add(size as usize).min(usize::MAX / 4);
        offset
    }
}

#[derive(Default)]
pub struct Pool {
    chunks: Mutex<Chunks>,
    /// Set once the system has refused to map pages twice, as emulators do.
    cannot_share: AtomicBool,
}

impl Pool {
    /// A debugger cannot put a breakpoint in a shared mapping, so it needs `own_pages`.
    pub fn allocate(
        self: &Arc<Self>,
        mut code: Request,
        data: Request,
        own_pages: bool,
    ) -> io::Result<Draft> {
        code.size = code.size.max(1);
        if !own_pages && chunks::suits(code, data) && !self.cannot_share.load(Ordering::Relaxed) {
            let share = lock(&self.chunks).take(code, data);
            match share {
                Ok(share) => return Ok(self.share_pages(share, code, data)),
                Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {}
                Err(_) => self.cannot_share.store(true, Ordering::Relaxed),
            }
        }
        let page = mapping::page_size();
        let alignment = page.max(code.alignment).max(data.alignment);
        let data_offset = code.size.next_multiple_of(alignment);
        let mapping = Mapping::private(alignment - page + data_offset + data.size)?;
        let code_address = mapping.start().next_multiple_of(alignment);
        Ok(Draft {
            memory: Memory::Own(mapping),
            code_address,
            writable_code_address: code_address,
            code_size: code.size,
            data_address: code_address + data_offset,
            data_size: data.size,
        })
    }

    fn share_pages(self: &Arc<Self>, share: Share, code: Request, data: Request) -> Draft {
        let mut draft = Draft {
            code_address: share.code_address,
            writable_code_address: share.writable_code_address,
            code_size: code.size,
            data_address: share.data_address,
            data_size: data.size,
            memory: Memory::Shared(Arc::clone(self), share),
        };
        let (code, data) = draft.blocks();
        code.fill(0);
        data.fill(0);
        draft
    }
}

/// A module's memory, which is given back when dropped.
pub enum Memory {
    Shared(Arc<Pool>, Share),
    Own(Mapping),
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Memory::Shared(pool, share) = self {
            lock(&pool.chunks).give_back(share);
        }
    }
}

/// Zeroed memory that a module is being written to.
pub struct Draft {
    memory: Memory,
    pub code_address: usize,
    writable_code_address: usize,
    code_size: usize,
    pub data_address: usize,
    data_size: usize,
}

impl Draft {
    /// The code and the data.
    pub fn blocks(&mut self) -> (&mut [u8], &mut [u8]) {
        let code = ptr::with_exposed_provenance_mut(self.writable_code_address);
        let data = ptr::with_exposed_provenance_mut(self.data_address);
        // SAFETY: Both blocks are writable, apart, and this draft's alone.
        unsafe {
            (
                slice::from_raw_parts_mut(code, self.code_size),
                slice::from_raw_parts_mut(data, self.data_size),
            )
        }
    }

    /// Makes the code ready to run.
    pub fn seal(mut self) -> io::Result<Memory> {
        if let Memory::Own(mapping) = &mut self.memory {
            mapping.make_executable(self.code_address..self.data_address)?;
        }
        crate::machine::publish(self.code_address..self.code_address + self.code_size);
        Ok(self.memory)
    }
}
