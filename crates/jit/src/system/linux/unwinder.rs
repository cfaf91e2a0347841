//! Tells libgcc's unwinder about a module's frames.
//!
//! Before GCC 13, libgcc keeps what it is told in a list, which each removal searches. So once there
//! are many modules, neighbours in a chunk are registered as one table, and the list stays short.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, OnceLock};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use crate::lock;
use crate::system::Placed;
use crate::system::unix::unwind_records;

unsafe extern "C" {
    fn __register_frame(records: *const u8);
    fn __deregister_frame(records: *const u8);
    fn __register_frame_info(records: *const u8, entry: &Entry);
    fn __register_frame_info_table(table: *const u8, entry: &Entry);
    fn __deregister_frame_info(records_or_table: *const u8) -> *const Entry;
}

/// So many modules are registered singly before any are grouped.
const MANY: usize = 512;

/// Modules whose code starts within the same so many bytes are neighbours.
const WINDOW: usize = 1 << 16;

/// An unwinder reads an entry for a few instructions after it has let go of libgcc's lock. So one
/// that has been searched outlives its registration by this long.
const GRACE: Duration = Duration::from_secs(60);

/// Room for libgcc's `struct object`, whose layout is part of its ABI.
#[repr(C)]
struct Entry([AtomicUsize; 8]);

impl Entry {
    const UNWRITTEN: usize = 1;

    fn new() -> Box<Self> {
        Box::new(Self([const { AtomicUsize::new(Self::UNWRITTEN) }; 8]))
    }

    /// Its lowest address is worked out at the first search.
    fn was_searched(&self) -> bool {
        self.0[0].load(Relaxed) != usize::MAX
    }

    fn was_in_a_list(&self) -> bool {
        self.0[5].load(Relaxed) != Self::UNWRITTEN
    }
}

/// The modules of one window. libgcc's search needs entries not to overlap, so they are either all
/// in the table or all single.
#[derive(Default)]
struct Window {
    singles: usize,
    /// An empty list of records, then each module's, then null.
    table: Option<(Box<[usize]>, Box<Entry>)>,
}

#[derive(Default)]
struct Windows {
    by_number: FxHashMap<usize, Window>,
    module_count: usize,
    retired: VecDeque<(Instant, Box<Entry>)>,
}

static WINDOWS: LazyLock<Mutex<Windows>> = LazyLock::new(Mutex::default);

/// Lets exceptions and panics pass through a module until it is dropped.
pub struct Frames {
    records: usize,
    window: Option<usize>,
}

impl Frames {
    /// # Safety
    ///
    /// Well-formed `.eh_frame` records and a terminator must stay in the module until the drop.
    pub unsafe fn register(module: &Placed) -> Option<Frames> {
        let (records, shared_code) = (
            unwind_records(module)?,
            module.is_shared.then_some(module.base),
        );
        // SAFETY: The caller's promise is all that libgcc asks, here and below.
        let window = shared_code.filter(|_| unsafe { keeps_a_list(records) });
        let window = window.map(|code| code / WINDOW);
        // SAFETY: As above.
        if window.is_none_or(|number| unsafe { !lock(&WINDOWS).add(number, records) }) {
            // SAFETY: As above.
            unsafe { __register_frame(records as *const u8) };
        }
        Some(Frames { records, window })
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        // SAFETY: These records were registered, and are still there.
        unsafe {
            match self.window {
                Some(number) => lock(&WINDOWS).remove(number, self.records),
                None => __deregister_frame(self.records as *const u8),
            }
        }
    }
}

/// Whether the unwinder links its entries, which it shows on any records that are not registered.
unsafe fn keeps_a_list(records: usize) -> bool {
    static ANSWER: OnceLock<bool> = OnceLock::new();
    *ANSWER.get_or_init(|| {
        let entry = Entry::new();
        // SAFETY: The caller vouches for the records. Their code has not run, so no search ends there.
        unsafe {
            __register_frame_info(records as *const u8, &entry);
            __deregister_frame_info(records as *const u8);
        }
        entry.was_in_a_list()
    })
}

impl Windows {
    /// Says whether the records are now in a table. If not, the caller registers them.
    unsafe fn add(&mut self, number: usize, records: usize) -> bool {
        /// libgcc ignores a table whose first four bytes are zero, and one of these addresses has none.
        static NO_RECORDS: [u32; 2] = [0; 2];
        self.module_count += 1;
        let window = self.by_number.entry(number).or_default();
        let table = match &window.table {
            Some((old, _)) => [&old[..old.len() - 1], &[records, 0]].concat(),
            None if window.singles == 0 && self.module_count > MANY => {
                let addresses = NO_RECORDS
                    .each_ref()
                    .map(|it| (&raw const *it).expose_provenance());
                vec![addresses[usize::from(addresses[0] as u32 == 0)], records, 0]
            }
            None => {
                window.singles += 1;
                return false;
            }
        };
        // SAFETY: The caller vouches for the new records.
        unsafe { self.replace_table(number, Some(table)) };
        true
    }

    unsafe fn remove(&mut self, number: usize, records: usize) {
        self.module_count -= 1;
        let window = self
            .by_number
            .get_mut(&number)
            .expect("the module was added");
        let is_empty = match &window.table {
            Some((old, _)) => {
                let mut table = old.to_vec();
                table.retain(|&it| it != records);
                let is_empty = table.len() == 2;
                // SAFETY: All these records are still there.
                unsafe { self.replace_table(number, (!is_empty).then_some(table)) };
                is_empty
            }
            None => {
                // SAFETY: They were registered singly.
                unsafe { __deregister_frame(records as *const u8) };
                window.singles -= 1;
                window.singles == 0
            }
        };
        if is_empty {
            self.by_number.remove(&number);
        }
    }

    /// The new table comes before the old one goes, as other threads may be unwinding.
    unsafe fn replace_table(&mut self, number: usize, table: Option<Vec<usize>>) {
        let new = table.map(|table| (table.into_boxed_slice(), Entry::new()));
        let window = self.by_number.entry(number).or_default();
        let old = std::mem::replace(&mut window.table, new);
        if let Some((table, entry)) = &window.table {
            // SAFETY: The caller vouches for the records. The window keeps the table and the entry.
            unsafe { __register_frame_info_table(table.as_ptr().cast(), entry) };
        }
        let Some((table, entry)) = old else { return };
        // SAFETY: It was registered.
        unsafe { __deregister_frame_info(table.as_ptr().cast()) };
        if entry.was_searched() {
            let expired = self.retired.partition_point(|it| it.0.elapsed() > GRACE);
            self.retired.drain(..expired);
            self.retired.push_back((Instant::now(), entry));
        }
    }
}
