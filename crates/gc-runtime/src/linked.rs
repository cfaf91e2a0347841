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
#[unsafe(link_section = "lindworm_stack_maps")]
static mut EMPTY: Table = Table {
    start: ptr::dangling(),
    size: 0,
};

unsafe extern "C" {
    #[link_name = "__start_lindworm_stack_maps"]
    static START: [Table; 0];
    #[link_name = "__stop_lindworm_stack_maps"]
    static STOP: [Table; 0];
}

pub fn tables() -> impl Iterator<Item = &'static [u8]> {
    // The reference takes the empty entry out of an archive along with this function.
    core::hint::black_box(&raw const EMPTY);
    let (start, stop) = (&raw const START, &raw const STOP);
    let addresses = (start.expose_provenance()..stop.addr()).step_by(size_of::<Table>());
    // SAFETY: The section holds only entries, each for a table that lasts as long as this code.
    addresses.map(|address| unsafe {
        let table = &*ptr::with_exposed_provenance::<Table>(address);
        slice::from_raw_parts(table.start, table.size)
    })
}
