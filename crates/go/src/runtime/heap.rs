//! Allocation, and when to collect.
//!
//! A pool hands out the objects of one run of free ones by moving `next` towards `limit`. Generated
//! code does that itself, and comes here for each new run.

use alloc::vec::Vec;
use core::ptr;

use super::collector::{self, Layout, Variable};
use super::pages::{PAGE, Pages, Pointers, Span};
use super::{Owned, system};

const DEFAULT_SIZE: usize = 16 << 20;
const MAX_OBJECT: usize = 1 << 40;
/// With less than this alive, the heap grows faster.
const LARGE: usize = 32 << 20;
const LEAST_IN_SPAN: usize = 8;
const POISON: u8 = 0xdb;

/// The sizes that Go's own allocator rounds to. Programs can see them in the capacities of slices.
const CLASSES: [usize; 67] = [
    8, 16, 24, 32, 48, 64, 80, 96, 112, 128, 144, 160, 176, 192, 208, 224, 240, 256, 288, 320, 352,
    384, 416, 448, 480, 512, 576, 640, 704, 768, 896, 1024, 1152, 1280, 1408, 1536, 1792, 2048,
    2304, 2688, 3072, 3200, 3456, 4096, 4864, 5376, 6144, 6528, 6784, 6912, 8192, 9472, 9728,
    10240, 10880, 12288, 13568, 14336, 16384, 18432, 19072, 20480, 21760, 24576, 27264, 28672,
    32768,
];

/// The class for each number of words.
static CLASS_OF_WORDS: [u8; CLASSES[CLASSES.len() - 1] / 8 + 1] = {
    let (mut table, mut words, mut class) = ([0; _], 0, 0);
    while class < CLASSES.len() {
        table[words] = class as u8;
        class += (8 * words == CLASSES[class]) as usize;
        words += 1;
    }
    table
};

#[repr(C)]
pub struct Pool {
    next: usize,
    limit: usize,
    pub size: usize,
    pub mask: u64,
    /// The first of its spans that have room.
    spans: *mut Span,
    has_footers: bool,
    is_listed: bool,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct Statistics {
    allocated_bytes: usize,
    allocated_count: usize,
    freed_bytes: usize,
    freed_count: usize,
    mapped_bytes: usize,
    next_collection: usize,
    collections: usize,
}

struct Heap {
    pages: Pages,
    variables: &'static [Variable],
    /// Those that have had a span.
    pools: Vec<*mut Pool>,
    /// Whole runs count as allocated.
    statistics: Statistics,
    initial_size: usize,
    /// Negative for never collecting.
    growth_percent: i32,
    /// In the stress mode, how many allocations there are to a collection.
    stress_period: usize,
}

static HEAP: Owned<Heap> = Owned::new(Heap {
    pages: Pages::EMPTY,
    variables: &[],
    pools: Vec::new(),
    statistics: Statistics {
        allocated_bytes: 0,
        allocated_count: 0,
        freed_bytes: 0,
        freed_count: 0,
        mapped_bytes: 0,
        next_collection: 0,
        collections: 0,
    },
    initial_size: 0,
    growth_percent: 100,
    stress_period: 0,
});

/// For each class, the pools for objects without pointers and for those with a footer.
static CLASS_POOLS: Owned<[[Pool; 2]; CLASSES.len()]> = Owned::new(
    [const {
        [const {
            Pool {
                next: 0,
                limit: 0,
                size: 0,
                mask: 0,
                spans: ptr::null_mut(),
                has_footers: false,
                is_listed: false,
            }
        }; 2]
    }; _],
);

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

pub unsafe fn start(variables: &'static [Variable]) {
    let heap = HEAP.get();
    let setting = |name, complaint| {
        let text = system::variable(name).filter(|value| !value.is_empty());
        text.map(|text| parse_size(text).unwrap_or_else(|| system::fatal(complaint)))
    };
    heap.initial_size = setting(
        c"LINDWORM_GO_HEAP",
        "LINDWORM_GO_HEAP must be a size, such as 1M",
    )
    .unwrap_or(DEFAULT_SIZE);
    heap.stress_period =
        setting(c"LINDWORM_GO_STRESS", "LINDWORM_GO_STRESS must be a number").unwrap_or(0);
    (heap.pages, heap.variables, heap.statistics.next_collection) =
        (Pages::new(), variables, heap.initial_size);
    for ([plain, footed], size) in CLASS_POOLS.get().iter_mut().zip(CLASSES) {
        (plain.size, footed.size, footed.has_footers) = (size, size, true);
    }
}

pub unsafe fn rounded_size(size: usize) -> usize {
    CLASS_OF_WORDS
        .get(size.div_ceil(8))
        .map_or(size.next_multiple_of(PAGE), |&class| {
            CLASSES[usize::from(class)]
        })
}

/// Zeroed memory of a size that is not zero, for values that each have a layout.
pub unsafe fn allocate(size: usize, layout: Option<&'static Layout>) -> usize {
    let layout = layout.filter(|it| it.has_pointers());
    let Some(&class) = CLASS_OF_WORDS.get(size.div_ceil(8) + usize::from(layout.is_some())) else {
        return allocate_large(size, layout);
    };
    let pool = &raw mut CLASS_POOLS.get()[usize::from(class)][usize::from(layout.is_some())];
    let (mut object, size) = ((*pool).next, (*pool).size);
    if object + size > (*pool).limit {
        object = refill(pool);
    } else {
        (*pool).next += size;
    }
    if let Some(layout) = layout {
        ((object + size - 8) as *mut &Layout).write(layout);
    }
    object
}

#[cold]
unsafe fn allocate_large(size: usize, layout: Option<&'static Layout>) -> usize {
    if size > MAX_OBJECT {
        system::fatal("out of memory");
    }
    let (heap, size) = (HEAP.get(), size.next_multiple_of(PAGE));
    heap.collect_if_due(size);
    heap.count(1, size);
    (*heap.pages.add_span(
        size,
        1,
        layout.map_or(Pointers::Masked(0), Pointers::Repeated),
        ptr::null_mut(),
    ))
    .start
}

/// Gives a pool a new run, and takes its first object.
#[inline(never)]
pub unsafe fn refill(pool: *mut Pool) -> usize {
    let heap = HEAP.get();
    heap.collect_if_due(0);
    if !core::mem::replace(&mut (*pool).is_listed, true) {
        heap.pools.push(pool);
    }
    let (size, most) = (
        (*pool).size,
        if heap.stress_period > 0 {
            1
        } else {
            usize::MAX
        },
    );
    let (span, first) = loop {
        let Some(span) = (*pool).spans.as_mut() else {
            let pointers = if (*pool).has_footers {
                Pointers::InFooter
            } else {
                Pointers::Masked((*pool).mask)
            };
            (*pool).spans = heap.pages.add_span(size, LEAST_IN_SPAN, pointers, pool);
            break (&mut *(*pool).spans, None);
        };
        match span.find(span.cursor, false) {
            first if first < span.count => break (span, Some(first)),
            _ => (*pool).spans = span.next,
        }
    };
    let index = first.unwrap_or(0);
    let (object, count) = (
        span.start + index * size,
        most.min(span.find(index, true) - index),
    );
    if first.is_some() {
        ptr::write_bytes(object as *mut u8, 0, count * size);
    }
    span.cursor = index + count;
    span.used_count = span.used_count.max(span.cursor);
    ((*pool).next, (*pool).limit) = (object + size, object + count * size);
    heap.count(count, size);
    object
}

pub unsafe fn collect() {
    HEAP.get().collect(0);
}

pub unsafe fn collection_count() -> usize {
    HEAP.get().statistics.collections
}

pub unsafe fn set_growth(percent: i32) -> i32 {
    core::mem::replace(&mut HEAP.get().growth_percent, percent)
}

pub unsafe fn statistics(into: &mut Statistics) {
    *into = HEAP.get().exact_statistics();
}

impl Heap {
    fn count(&mut self, count: usize, size: usize) {
        self.statistics.allocated_count += count;
        self.statistics.allocated_bytes += count * size;
    }

    /// Without what the pools have not yet handed out.
    unsafe fn exact_statistics(&self) -> Statistics {
        let mut statistics = Statistics {
            mapped_bytes: self.pages.used_bytes(),
            ..self.statistics
        };
        for pool in self.pools.iter().map(|&it| &*it) {
            statistics.allocated_bytes -= pool.limit - pool.next;
            statistics.allocated_count -= (pool.limit - pool.next) / pool.size;
        }
        statistics
    }

    unsafe fn collect_if_due(&mut self, wanted: usize) {
        let Statistics {
            allocated_bytes,
            freed_bytes,
            allocated_count,
            next_collection,
            ..
        } = self.statistics;
        let is_full =
            self.growth_percent >= 0 && allocated_bytes - freed_bytes + wanted > next_collection;
        if is_full || allocated_count.checked_rem(self.stress_period) == Some(0) {
            self.collect(wanted);
        }
    }

    unsafe fn collect(&mut self, wanted: usize) {
        self.statistics = self.exact_statistics();
        for pool in self.pools.iter().map(|&it| &mut *it) {
            (pool.next, pool.limit, pool.spans) = (0, 0, ptr::null_mut());
        }
        let root_bytes = collector::mark(&self.pages, self.variables);
        let (count, bytes) = self.sweep();
        // The room grows with the work of a collection, so that each byte pays a bounded share.
        let work = bytes + wanted + root_bytes;
        let room = (work + 2 * work.min(LARGE)) / 100 * self.growth_percent.max(0) as usize;
        let statistics = &mut self.statistics;
        statistics.freed_count = statistics.allocated_count.saturating_sub(count);
        statistics.freed_bytes = statistics.allocated_bytes.saturating_sub(bytes);
        statistics.next_collection = bytes + wanted + room.max(self.initial_size);
        statistics.collections += 1;
    }

    /// Gives the spans with room back to their pools. Says how many objects and bytes are alive.
    unsafe fn sweep(&mut self) -> (usize, usize) {
        let (mut count, mut bytes, is_stressed) = (0, 0, self.stress_period > 0);
        self.pages.retain(|span| {
            let alive: usize = span.marks.iter().map(|it| it.count_ones() as usize).sum();
            (count, bytes) = (count + alive, bytes + alive * span.size);
            if is_stressed {
                poison(span);
            }
            if let Some(pool) = span
                .pool
                .as_mut()
                .filter(|_| 0 < alive && alive < span.count)
            {
                (span.cursor, span.next) = (0, pool.spans);
                pool.spans = span;
            }
            alive > 0
        });
        (count, bytes)
    }
}

/// A footer stays, so that a stray pointer leads the collector to no harm.
unsafe fn poison(span: &Span) {
    let size = span.size
        - if matches!(span.pointers, Pointers::InFooter) {
            8
        } else {
            0
        };
    for index in (0..span.used_count).filter(|&it| !span.is_marked(it)) {
        ptr::write_bytes((span.start + index * span.size) as *mut u8, POISON, size);
    }
}
