//! The stacks of goroutines, which never move or grow: only the pages that one touches take memory.
//!
//! The running stack always ends in a guard. Each guard splits a mapping, and Linux allows about
//! 65,000 of those, so only the stacks that ran most lately keep theirs.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::arch::naked_asm;
use core::ops::Range;
use core::ptr;

use lindworm_gc_runtime::LastFrame;

use super::{Owned, system};

/// The first stacks have Go's own limit. Addresses would run out if all did.
const LARGE: usize = 1 << 30;
const LARGE_COUNT: usize = 1024;
const SMALL: usize = 64 << 20;
const SMALL_IN_MAPPING: usize = 256;
/// No frame steps over it, since a large one touches each of its pages.
const GUARD: usize = 1 << 16;
const MAX_GUARDED: usize = 8192;
/// So many free stacks keep their memory.
const MAX_WARM: usize = 64;

#[unsafe(export_name = "lindworm_go_last_frame")]
pub static LAST_FRAME: LastFrame = LastFrame::new();

pub struct Stack {
    /// While it waits, its stack pointer and the value that `LAST_FRAME` had.
    pointer: usize,
    last_frame: LastFrame,
    addresses: Range<usize>,
    is_guarded: bool,
}

struct Stacks {
    current: *mut Stack,
    all: Vec<*mut Stack>,
    free: Vec<*mut Stack>,
    guarded: VecDeque<*mut Stack>,
    /// What is left of the last mapping.
    unused: Range<usize>,
    entry: Option<extern "C" fn()>,
}

static STACKS: Owned<Stacks> = Owned::new(Stacks {
    current: ptr::null_mut(),
    all: Vec::new(),
    free: Vec::new(),
    guarded: VecDeque::new(),
    unused: 0..0,
    entry: None,
});

impl Stack {
    pub unsafe fn last_frame(stack: *mut Self) -> &'static LastFrame {
        if stack == current() {
            &LAST_FRAME
        } else {
            &(*stack).last_frame
        }
    }
}

/// Leaves the thread's own stack for the first goroutine's. Each starts with this function.
pub unsafe fn start(entry: extern "C" fn()) -> ! {
    STACKS.get().entry = Some(entry);
    enter(create(), &mut 0);
    unreachable!("a program ends by exiting")
}

pub unsafe fn current() -> *mut Stack {
    STACKS.get().current
}

pub unsafe fn all() -> impl Iterator<Item = *mut Stack> {
    STACKS.get().all.clone().into_iter()
}

pub unsafe fn is_in_guard(address: usize) -> bool {
    current()
        .as_ref()
        .is_some_and(|it| address.wrapping_sub(it.addresses.start) < GUARD)
}

pub unsafe fn create() -> *mut Stack {
    let stacks = STACKS.get();
    let stack = stacks.free.pop().unwrap_or_else(|| {
        let (size, count) = if stacks.all.len() < LARGE_COUNT {
            (LARGE, 1)
        } else {
            (SMALL, SMALL_IN_MAPPING)
        };
        if stacks.unused.is_empty() {
            // A stack's mapping does not count against the limit on data.
            let (start, size) =
                system::reserve(size * count, system::PROT_READ_WRITE, system::MAP_GROWSDOWN);
            system::madvise(start, size, system::MADV_NOHUGEPAGE);
            stacks.unused = start..start + size;
        }
        let addresses = stacks.unused.start..stacks.unused.end.min(stacks.unused.start + size);
        stacks.unused.start = addresses.end;
        *stacks.all.push_mut(Box::into_raw(Box::new(Stack {
            pointer: 0,
            last_frame: LastFrame::new(),
            addresses,
            is_guarded: false,
        })))
    });
    // It looks as if `begin` had called `swap`. Tops that differ keep stacks apart in the cache.
    let mut words = [0; SAVED_WORDS];
    words[RETURN_WORD] = begin as *const u8 as usize;
    (*stack).pointer =
        (*stack).addresses.end - size_of_val(&words) - (stack as usize / 16 % 16) * 64;
    ((*stack).pointer as *mut [usize; SAVED_WORDS]).write(words);
    stack
}

unsafe extern "C" fn begin() {
    STACKS.get().entry.expect("it was given at the start")();
}

pub unsafe fn switch(next: *mut Stack) {
    let own = current();
    (&raw mut (*own).last_frame).copy_from(&LAST_FRAME, 1);
    enter(next, &raw mut (*own).pointer);
}

/// Switches for good. Nothing reuses this stack before it has been left.
pub unsafe fn leave(next: *mut Stack) {
    let stacks = STACKS.get();
    if let Some(index) = stacks.free.len().checked_sub(MAX_WARM) {
        let cold = &(*stacks.free[index]).addresses;
        system::madvise(cold.start, cold.len(), system::MADV_DONTNEED);
    }
    (*stacks.current).last_frame = LastFrame::new();
    stacks.free.push(stacks.current);
    enter(next, &mut 0);
}

unsafe fn enter(next: *mut Stack, saved: *mut usize) {
    let stacks = STACKS.get();
    if !(*next).is_guarded {
        if stacks.guarded.len() == MAX_GUARDED
            && let Some(oldest) = stacks.guarded.pop_front()
        {
            set_guard(&mut *oldest, false);
        }
        set_guard(&mut *next, true);
        stacks.guarded.push_back(next);
    }
    stacks.current = next;
    LAST_FRAME
        .address()
        .cast_mut()
        .cast::<LastFrame>()
        .copy_from(&raw const (*next).last_frame, 1);
    swap(saved, (*next).pointer);
}

unsafe fn set_guard(stack: &mut Stack, is_guarded: bool) {
    stack.is_guarded = is_guarded;
    if system::mprotect(
        stack.addresses.start,
        GUARD,
        if is_guarded {
            system::PROT_NONE
        } else {
            system::PROT_READ_WRITE
        },
    ) != 0
    {
        system::fatal("cannot protect the end of a stack");
    }
}

/// How many words a new stack starts with, and which is the address that `swap` returns to.
const SAVED_WORDS: usize = if cfg!(target_arch = "aarch64") { 20 } else { 8 };
const RETURN_WORD: usize = if cfg!(target_arch = "aarch64") { 11 } else { 6 };

/// Saves the registers that calls keep and then the stack pointer, and loads another's.
#[cfg(target_arch = "x86_64")]
#[unsafe(naked)]
unsafe extern "C" fn swap(saved: *mut usize, next: usize) {
    naked_asm!(
        "push rbp; push rbx; push r12; push r13; push r14; push r15",
        "mov [rdi], rsp; mov rsp, rsi",
        "pop r15; pop r14; pop r13; pop r12; pop rbx; pop rbp",
        "ret",
    )
}

#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn swap(saved: *mut usize, next: usize) {
    naked_asm!(
        "stp x19, x20, [sp, #-160]!; stp x21, x22, [sp, #16]; stp x23, x24, [sp, #32]",
        "stp x25, x26, [sp, #48]; stp x27, x28, [sp, #64]; stp x29, x30, [sp, #80]",
        "stp d8, d9, [sp, #96]; stp d10, d11, [sp, #112]",
        "stp d12, d13, [sp, #128]; stp d14, d15, [sp, #144]",
        "mov x2, sp; str x2, [x0]; mov sp, x1",
        "ldp d12, d13, [sp, #128]; ldp d14, d15, [sp, #144]",
        "ldp d8, d9, [sp, #96]; ldp d10, d11, [sp, #112]",
        "ldp x25, x26, [sp, #48]; ldp x27, x28, [sp, #64]; ldp x29, x30, [sp, #80]",
        "ldp x21, x22, [sp, #16]; ldp x23, x24, [sp, #32]; ldp x19, x20, [sp], #160",
        "ret",
    )
}
