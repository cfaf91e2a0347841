//! Memory for modules. No page is ever writable and executable through one mapping.
//!
//! A module gets three blocks near each other: for its code, its constants and its variables. Small
//! modules share [`chunks`]. A large one has pages of its own, which are sealed once written.

mod chunks;
mod fork;
mod mapping;
mod ranges;

use crate::{lock, system};
use chunks::{Chunks, Share};

pub use mapping::Mapping;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{io, ptr, slice};

/// The blocks of a module, as indices. They lie in this order.
pub const CODE: usize = 0;
pub const CONSTANTS: usize = 1;
pub const DATA: usize = 2;

/// Something for each block.
pub type Blocks<T> = [T; 3];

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

/// Memory that the host supplies. It makes the code executable once a module is loaded.
///
/// # Safety
///
/// Each block must be writable, aligned and unshared, and must last as long as the allocator.
pub unsafe trait Allocator: Send + Sync + std::panic::RefUnwindSafe {
    /// The addresses for a module's code, constants and variables, given each one's size and
    /// alignment. They should lie within 2 GiB of each other.
    fn allocate(&self, blocks: [(usize, usize); 3]) -> io::Result<[usize; 3]>;
}

#[derive(Default)]
pub struct Pool {
    /// Replaces all the rest.
    allocator: Option<Arc<dyn Allocator>>,
    chunks: Mutex<Chunks>,
    /// Set once the system has refused to map pages twice, as emulators do.
    cannot_share: AtomicBool,
}

impl Pool {
    pub fn of(allocator: Arc<dyn Allocator>) -> Self {
        Self {
            allocator: Some(allocator),
            ..Self::default()
        }
    }

    /// A debugger cannot put a breakpoint in a shared mapping, so it needs `own_pages`.
    pub fn allocate(
        self: &Arc<Self>,
        mut requests: Blocks<Request>,
        own_pages: bool,
    ) -> io::Result<Draft> {
        requests[CODE].size = requests[CODE].size.max(1);
        let sizes = requests.map(|request| request.size);
        if let Some(allocator) = &self.allocator {
            let addresses = allocator.allocate(requests.map(|it| (it.size, it.alignment)))?;
            let draft = Draft {
                memory: Memory::Hosts {
                    _allocator: Arc::clone(allocator),
                },
                addresses,
                writable_addresses: addresses,
                sizes,
            };
            return Ok(draft.zeroed());
        }
        if !own_pages && chunks::suits(requests) && !self.cannot_share.load(Ordering::Relaxed) {
            let share = lock(&self.chunks).take(requests);
            match share {
                Ok(share) => return Ok(self.share_pages(share, sizes)),
                Err(error) if error.kind() == io::ErrorKind::OutOfMemory => {}
                Err(_) => self.cannot_share.store(true, Ordering::Relaxed),
            }
        }
        let page = system::page_size();
        let alignment = requests
            .iter()
            .fold(page, |most, it| most.max(it.alignment));
        let [code, constants, _] = sizes.map(|size| size.next_multiple_of(alignment));
        let apart = Mapping::for_code(alignment - page + code)?;
        let code = if apart.is_some() { 0 } else { code };
        let size = alignment - page + code + constants + sizes[DATA];
        let mapping = Mapping::near(apart.as_ref(), size.max(1))?;
        let [first, start] = [apart.as_ref().unwrap_or(&mapping), &mapping]
            .map(|it| it.start().next_multiple_of(alignment));
        let addresses = [first, start + code, start + code + constants];
        Ok(Draft {
            memory: Memory::Own(mapping, apart),
            addresses,
            writable_addresses: addresses,
            sizes,
        })
    }

    fn share_pages(self: &Arc<Self>, share: Share, sizes: Blocks<usize>) -> Draft {
        let draft = Draft {
            addresses: share.addresses,
            writable_addresses: share.writable_addresses,
            sizes,
            memory: Memory::Shared(Arc::clone(self), share),
        };
        draft.zeroed()
    }
}

/// A module's memory, which is given back when dropped.
pub enum Memory {
    Shared(Arc<Pool>, Share),
    /// With the code apart, if the system needs that.
    Own(Mapping, Option<Mapping>),
    Hosts {
        _allocator: Arc<dyn Allocator>,
    },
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
    pub addresses: Blocks<usize>,
    writable_addresses: Blocks<usize>,
    sizes: Blocks<usize>,
}

impl Draft {
    fn zeroed(mut self) -> Self {
        for block in [CODE, CONSTANTS, DATA] {
            self.block(block).fill(0);
        }
        self
    }

    pub fn block(&mut self, block: usize) -> &mut [u8] {
        let start = ptr::with_exposed_provenance_mut(self.writable_addresses[block]);
        // SAFETY: The block is writable there, and this draft's alone.
        unsafe { slice::from_raw_parts_mut(start, self.sizes[block]) }
    }

    pub fn ranges(&self) -> Blocks<Range<usize>> {
        std::array::from_fn(|block| {
            self.addresses[block]..self.addresses[block] + self.sizes[block]
        })
    }

    /// Makes the code ready to run.
    pub fn seal(mut self) -> io::Result<Memory> {
        let [code, constants, data] = self.addresses;
        if let Memory::Own(mapping, apart) = &mut self.memory {
            mapping.seal(
                if apart.is_some() { constants } else { code }..constants,
                data,
            )?;
        }
        system::flush_instructions(code..code + self.sizes[CODE]);
        Ok(self.memory)
    }
}
