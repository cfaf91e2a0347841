//! Allocation, and when to collect.
//!
//! An object follows a header word: its size in words above, and its [layout](super::layout) below.
//! Generated code allocates by moving `NEXT` towards `LIMIT`, and comes here for each new page.

use core::ptr;

use lindworm_gc_runtime::{LastFrame, Safepoints};

use super::collector::{self, Variable};
use super::space::Space;
use super::system;

const DEFAULT_SIZE: usize = 16 << 20;
const MAX_OBJECT: usize = 8 * u32::MAX as usize;
/// With more than this alive, the heap grows less, and an empty space gives back its memory.
const LARGE: usize = 32 << 20;

#[unsafe(export_name = "lindworm_go_last_frame")]
pub static LAST_FRAME: LastFrame = LastFrame::new();
/// The address of the next object, after its header.
#[unsafe(export_name = "lindworm_go_next")]
pub static mut NEXT: usize = 0;
/// The most that `NEXT` may become. The bytes before it are zero.
#[unsafe(export_name = "lindworm_go_limit")]
pub static mut LIMIT: usize = 0;

pub struct Heap {
    pub current: Space,
    pub other: Space,
    pub safepoints: Safepoints,
    pub layouts: *const u32,
    pub variables: &'static [Variable],
    pub collections: usize,
    /// How many bytes the current space may hold before a collection.
    capacity: usize,
    initial_size: usize,
    is_stressed: bool,
}

static mut HEAP: Heap = Heap {
    current: Space::EMPTY,
    other: Space::EMPTY,
    safepoints: Safepoints::new(),
    layouts: ptr::null(),
    variables: &[],
    collections: 0,
    capacity: 0,
    initial_size: 0,
    is_stressed: false,
};

#[allow(clippy::deref_addrof)]
pub unsafe fn heap() -> &'static mut Heap {
    &mut *(&raw mut HEAP)
}

/// Tells the collector of code that the JIT has loaded.
pub unsafe fn add_stack_maps(maps: &[u8]) -> Result<(), lindworm_gc_runtime::Error> {
    heap().safepoints.add(maps)
}

fn parse_size(text: &[u8]) -> Option<usize> {
    let text = str::from_utf8(text).ok()?;
    let digits = text.trim_end_matches(char::is_alphabetic);
    let unit = ["", "K", "M", "G"]
        .iter()
        .position(|unit| unit.eq_ignore_ascii_case(&text[digits.len()..]))?;
    digits
        .parse::<usize>()
        .ok()?
        .checked_mul(1 << (10 * unit))
        .filter(|&size| size < 1 << 48)
}

pub unsafe fn start(layouts: *const u32, variables: &'static [Variable]) {
    let heap = heap();
    let setting = |name| system::variable(name).filter(|value| !value.is_empty());
    heap.initial_size = match setting(c"LINDWORM_GO_HEAP") {
        Some(text) => parse_size(text)
            .unwrap_or_else(|| system::fatal("LINDWORM_GO_HEAP must be a size, such as 1M")),
        None => DEFAULT_SIZE,
    };
    heap.is_stressed = setting(c"LINDWORM_GO_STRESS").is_some_and(|value| value != b"0");
    (heap.current, heap.other, heap.capacity) = (Space::new(), Space::new(), heap.initial_size);
    (heap.layouts, heap.variables) = (layouts, variables);
    if heap.safepoints.add_linked().is_err() {
        system::fatal("malformed stack maps");
    }
    NEXT = heap.current.start + 8;
}

pub unsafe fn allocate(size: usize, layout: usize) -> *mut u8 {
    allocate_keeping(size, layout as u32, &mut [])
}

/// A zeroed object. The pointers in `kept` are roots, and follow their objects.
#[inline]
pub unsafe fn allocate_keeping(size: usize, layout: u32, kept: &mut [*mut u8]) -> *mut u8 {
    if size > MAX_OBJECT {
        system::fatal("out of memory");
    }
    let size = size.next_multiple_of(8);
    if NEXT + size + 8 > LIMIT {
        make_room(size, kept);
    }
    let object = NEXT as *mut usize;
    NEXT += size + 8;
    *object.sub(1) = (size / 8) << 32 | layout as usize;
    object.cast()
}

#[inline(never)]
unsafe fn make_room(size: usize, kept: &mut [*mut u8]) {
    let heap = heap();
    if heap.is_stressed || NEXT + size - heap.current.start > heap.capacity {
        collect(heap, size, kept);
    }
    let (header, end, untouched) = (NEXT - 8, NEXT + size, heap.current.untouched);
    if end > heap.current.end {
        heap.current.extend(header, end);
    }
    ptr::write_bytes(
        header as *mut u8,
        0,
        heap.current.end.min(untouched).saturating_sub(header),
    );
    LIMIT = if heap.is_stressed {
        0
    } else {
        heap.current.end + 8
    };
}

unsafe fn collect(heap: &mut Heap, wanted: usize, kept: &mut [*mut u8]) {
    let old_end = NEXT - 8;
    let (end, root_bytes) = collector::evacuate(heap, old_end, kept);
    core::mem::swap(&mut heap.current, &mut heap.other);
    if heap.is_stressed {
        ptr::write_bytes(
            heap.other.start as *mut u8,
            0xdb,
            old_end - heap.other.start,
        );
    }
    // The room grows with the work of a collection, so that each byte pays a bounded share.
    let alive = end - heap.current.start + wanted;
    let work = alive + root_bytes;
    heap.capacity = alive + heap.initial_size.max((3 * work).min(2 * LARGE + work / 2));
    heap.other
        .clear(if alive > LARGE { 0 } else { heap.capacity });
    heap.collections += 1;
    NEXT = end + 8;
}

pub unsafe fn address_of(pointer: *mut u8) -> usize {
    pointer as usize
}
