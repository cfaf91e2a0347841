//! Tells macOS's unwinder about a module's frames.
//!
//! Since macOS 14 it asks a callback for the sections of code that the loader does not know. It reads
//! the image's header before it enters a frame, so records without an image would make it crash. Older
//! systems have only `__register_frame`, which takes the record of each function by itself.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_void};
use std::sync::{LazyLock, Mutex};

use lindworm_code::SectionKind;

use crate::lock;
use crate::system::Placed;
use crate::system::unix::unwind_records;

unsafe extern "C" {
    fn __register_frame(record: usize);
    /// Forgets what is known under an address: a registered record's, or an image's.
    fn __deregister_frame(key: usize);
}

/// The header of a library for AArch64 that has no load commands.
const HEADER: [u32; 8] = [0xfeed_facf, 0x0100_000c, 0, 6, 0, 0, 0, 0];

/// `unw_dynamic_unwind_sections`
#[derive(Clone, Copy)]
#[repr(C)]
struct Sections {
    header: usize,
    records: usize,
    record_bytes: usize,
    compact_table: [usize; 2],
}

type Finder = extern "C" fn(usize, &mut Sections) -> c_int;

/// The end of each module's code and its sections, by the code's start.
static MODULES: Mutex<BTreeMap<usize, (usize, Sections)>> = Mutex::new(BTreeMap::new());

extern "C" fn find_sections(address: usize, answer: &mut Sections) -> c_int {
    match lock(&MODULES).range(..=address).next_back() {
        Some((_, &(end, sections))) if address < end => {
            *answer = sections;
            1
        }
        _ => 0,
    }
}

/// Whether the unwinder asks [`find_sections`].
static IS_ASKED: LazyLock<bool> = LazyLock::new(|| {
    let name = c"__unw_add_find_dynamic_unwind_sections";
    // SAFETY: The function has this signature, and gives 0 if it has taken the callback.
    unsafe {
        let found = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
        let add = std::mem::transmute::<*mut c_void, Option<extern "C" fn(Finder) -> c_int>>(found);
        add.is_some_and(|add| add(find_sections) == 0)
    }
});

/// Lets exceptions and panics pass through a module until it is dropped.
pub struct Frames {
    code: usize,
    /// Its address is the key of what the unwinder remembers, so each module has its own.
    header: Box<[u32; 8]>,
    registered: Vec<usize>,
}

impl Frames {
    /// # Safety
    ///
    /// Well-formed `.eh_frame` records and a terminator must stay in the module until the drop.
    pub unsafe fn register(module: &Placed) -> Option<Frames> {
        let records = unwind_records(module)?;
        let (mut record, mut functions) = (records, Vec::new());
        // SAFETY: A record starts with its length, and then with zero unless it is a function's.
        let word = |address: usize| unsafe { (address as *const u32).read_unaligned() as usize };
        while word(record) != 0 {
            functions.extend((word(record + 4) != 0).then_some(record));
            record += 4 + word(record);
        }
        let placed = module.code.sections().iter().zip(module.sections);
        let texts = placed.filter(|it| it.0.kind == SectionKind::Text);
        let end = texts
            .map(|(text, start)| start + text.size as usize)
            .max()?;
        let mut frames = Frames {
            code: module.base,
            header: Box::new(HEADER),
            registered: Vec::new(),
        };
        if *IS_ASKED {
            let sections = Sections {
                header: frames.header.as_ptr().expose_provenance(),
                records,
                record_bytes: record - records,
                compact_table: [0; 2],
            };
            lock(&MODULES).insert(frames.code, (end, sections));
        } else {
            for &function in &functions {
                // SAFETY: The caller vouches for the records.
                unsafe { __register_frame(function) };
            }
            frames.registered = functions;
        }
        Some(frames)
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        lock(&MODULES).remove(&self.code);
        for &key in self.registered.iter().chain([&self.header.as_ptr().addr()]) {
            // SAFETY: The address is only compared.
            unsafe { __deregister_frame(key) };
        }
    }
}
