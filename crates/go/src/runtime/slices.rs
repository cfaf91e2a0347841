//! The arrays behind slices. Capacities grow as Go's do, since programs print them.

use core::ptr;

use super::heap;
use super::strings::Pair;

/// The sizes that Go's allocator rounds up to.
#[rustfmt::skip]
const SIZE_CLASSES: [u16; 68] = [
    0, 8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256, 288, 320,
    352, 384, 416, 448, 480, 512, 576, 640, 704, 768, 896, 1024, 1152, 1280, 1408, 1536, 1792, 2048,
    2304, 2688, 3072, 3200, 3456, 4096, 4864, 5376, 6144, 6528, 6784, 6912, 8192, 9472, 9728, 10240,
    10880, 12288, 13568, 14336, 16384, 18432, 19072, 20480, 21760, 24576, 27264, 28672, 32768,
];

pub fn rounded_size(bytes: usize) -> usize {
    match SIZE_CLASSES.get(SIZE_CLASSES.partition_point(|&class| usize::from(class) < bytes)) {
        Some(&class) => class.into(),
        None => bytes.next_multiple_of(8192),
    }
}

pub unsafe fn make(count: usize, size: usize, layout: usize) -> *mut u8 {
    heap::allocate(count * size, layout)
}

pub unsafe fn grow(
    first: *mut u8,
    length: usize,
    mut capacity: usize,
    wanted: usize,
    size: usize,
    layout: usize,
) -> Pair<*mut u8, usize> {
    const SMALL: usize = 256;
    if size == 0 || wanted > 2 * capacity {
        capacity = wanted;
    } else if capacity < SMALL {
        capacity *= 2;
    }
    while capacity < wanted {
        capacity += (capacity + 3 * SMALL) / 4;
    }
    capacity = rounded_size(capacity * size)
        .checked_div(size)
        .unwrap_or(capacity);
    let mut old = [first];
    let new = heap::allocate_keeping(capacity * size, layout as u32, &mut old);
    if length > 0 {
        ptr::copy_nonoverlapping(old[0], new, length * size);
    }
    Pair(new, capacity)
}
