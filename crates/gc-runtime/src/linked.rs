//! The stack maps of the objects that are linked with this crate.
//!
//! Each object lists its tables in one section, whose ends the linker marks.

use core::{ptr, slice};

#[repr(C)]
struct Table {
    start: *const u8,
    size: usize,
}

/// Makes the section exist in a program without safepoints. It is mutable so that it is writable,
/// as the others are.
#[used]
#[cfg(not(windows))]
#[cfg_attr(not(target_os = "macos"), unsafe(link_section = "lindworm_stack_maps"))]
#[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__lindworm_maps"))]
static mut EMPTY: [usize; 2] = [0; 2];

#[cfg(not(any(windows, target_os = "macos")))]
unsafe extern "C" {
    #[link_name = "__start_lindworm_stack_maps"]
    static START: [usize; 0];
    #[link_name = "__stop_lindworm_stack_maps"]
    static STOP: [usize; 0];
}

#[cfg(target_os = "macos")]
unsafe extern "C" {
    #[link_name = "\x01section$start$__DATA$__lindworm_maps"]
    static START: [usize; 0];
    #[link_name = "\x01section$end$__DATA$__lindworm_maps"]
    static STOP: [usize; 0];
}

/// Windows' linkers sort the parts of a section by name, and the objects' is `$m`.
#[cfg(windows)]
#[unsafe(link_section = ".lwmaps$a")]
static START: [usize; 2] = [0; 2];

#[cfg(windows)]
#[unsafe(link_section = ".lwmaps$z")]
static STOP: [usize; 2] = [0; 2];

pub fn tables() -> impl Iterator<Item = &'static [u8]> {
    // The reference takes the empty entry out of an archive along with this function.
    #[cfg(not(windows))]
    core::hint::black_box(&raw const EMPTY);
    let (start, stop) = core::hint::black_box((&raw const START, &raw const STOP));
    let addresses = (start.expose_provenance()..stop.addr()).step_by(size_of::<Table>());
    // SAFETY: The section holds only zeros and entries, each for a table that lasts as long as this code.
    let tables =
        addresses.map(|address| unsafe { &*ptr::with_exposed_provenance::<Table>(address) });
    // SAFETY: The same.
    tables
        .filter(|table| !table.start.is_null())
        .map(|table| unsafe { slice::from_raw_parts(table.start, table.size) })
}
