//! Huge pages for the heap of a command that compiles and then ends.
//!
//! A small compilation spends a fifth of its time in the faults that bring in its heap, 4 KB at a
//! time. This is only advice: whatever the system makes of it, the command does the same.

use std::path::Path;

/// Asks for huge pages for the next allocations: as many as compiling this file may need.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub fn use_huge_pages(input: &Path) {
    const HUGE_PAGE: usize = 2 << 20;
    /// More than the heap has free at the start, so that it grows.
    const FIRST: usize = 256 << 10;
    const RESERVED: usize = 32 << 20;
    /// A smaller input touches too few pages to pay for clearing a huge one.
    const SMALL_INPUT: usize = 24 << 10;
    let file = input.metadata().ok().filter(|it| it.is_file());
    let input_bytes = file.map_or(SMALL_INPUT, |it| it.len() as usize);
    if input_bytes < SMALL_INPUT || is_address_space_limited() {
        return;
    }
    // One large function takes up to thirty times its size as text, and more as bitcode. Room that
    // is never touched costs nothing.
    let room = input_bytes.saturating_mul(64).clamp(RESERVED, 1 << 30);
    // SAFETY: These calls only tune the allocator and advise the kernel. The advice covers room
    // that the first allocation makes the allocator reserve, and changes no memory's content.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
        libc::mallopt(libc::M_MMAP_MAX, 0);
        // Room that was given back would come again without the advice.
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        libc::mallopt(libc::M_TOP_PAD, room as i32);
        let next = std::hint::black_box(libc::malloc(FIRST));
        libc::mallopt(libc::M_TOP_PAD, RESERVED as i32);
        let skipped = (next.addr() + FIRST + 64).next_multiple_of(HUGE_PAGE) - next.addr();
        libc::madvise(next.wrapping_byte_add(skipped), room, libc::MADV_HUGEPAGE);
        // What lies below the first whole page stays allocated, and is never touched.
        std::hint::black_box(libc::realloc(next, skipped));
    }
}

/// Under `ulimit -v`, reserved room would be missing when the input is mapped.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn is_address_space_limited() -> bool {
    let mut limit = libc::rlimit {
        rlim_cur: 0,
        rlim_max: 0,
    };
    // SAFETY: It writes only to `limit`.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    limit.rlim_cur != libc::RLIM_INFINITY
}

/// Other allocators are left as they are.
#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn use_huge_pages(_input: &Path) {}
