//! The part of the runtime that is written in Rust: the heap, the stacks, and the helping threads.
//!
//! It uses only `core`, `alloc`, the C library and `lindworm-gc-runtime`, and is compiled twice:
//! into this program for the JIT, and by the build script, from `standalone.rs`, for executables.
//! `packages/runtime/host.go` declares its functions to Go, and says what each does.
//!
//! # Safety
//!
//! One thread runs Go code, and only it touches the statics here that are not atomic. Each function
//! trusts generated code to pass pointers to live objects of the stated types. No object ever moves.

// The argument above covers each unsafe operation in these modules.
#![allow(unsafe_op_in_unsafe_fn, clippy::missing_safety_doc)]

mod backtrace;
mod collector;
mod heap;
mod pages;
mod process;
mod stacks;
mod system;
mod threads;
mod watches;

use core::cell::UnsafeCell;
use core::mem::offset_of;

pub use backtrace::set_stack_maps;
use collector::{Layout, Variable};
use heap::{Pool, Statistics};
use stacks::Stack;
use threads::Call;

/// Generated code has a pool for each size and mask of its objects up to this size.
pub const MAX_POOLED: usize = 512;
/// The size of a pool, and where the two fields are that start as more than zero.
pub const POOL_SIZE: usize = size_of::<Pool>();
pub const POOL_OBJECT_SIZE: usize = offset_of!(Pool, size);
pub const POOL_MASK: usize = offset_of!(Pool, mask);

/// A static that only the thread that runs Go touches.
struct Owned<T>(UnsafeCell<T>);

// SAFETY: No other thread calls `get`.
unsafe impl<T> Sync for Owned<T> {}

impl<T> Owned<T> {
    const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    /// No earlier reference may still be in use.
    #[allow(clippy::mut_from_ref, reason = "that is the caller's promise")]
    unsafe fn get(&self) -> &mut T {
        &mut *self.0.get()
    }
}

/// Gives each function the symbol that generated code calls, and lists them all for the JIT.
macro_rules! export {
    ($(
        $name:ident => $module:ident::$function:ident($($parameter:ident: $ty:ty),*)
            $(-> $result:ty)?;
    )*) => {
        $(
            #[allow(non_snake_case)]
            #[unsafe(export_name = concat!("lindworm_go_", stringify!($name)))]
            unsafe extern "C" fn $name($($parameter: $ty),*) $(-> $result)? {
                $module::$function($($parameter),*)
            }
        )*

        /// The name and address of each function and variable that generated code may use.
        pub fn symbols() -> impl Iterator<Item = (&'static str, *const u8)> {
            [
                ("lindworm_go_last_frame", stacks::LAST_FRAME.address()),
                ("lindworm_go_is_overdue", threads::IS_OVERDUE.as_ptr().cast_const().cast()),
                $((concat!("lindworm_go_", stringify!($name)), $name as *const u8)),*
            ].into_iter()
        }
    };
}

export! {
    start => process::start(
        count: i32, arguments: *const *const u8, entry: extern "C" fn(),
        variables: *const Variable, variable_count: usize
    ) -> i32;
    argumentAt => process::argument(index: usize) -> *const u8;
    settingAt => process::setting(index: usize) -> *const u8;
    clock => process::clock(which: i32) -> i64;
    systemCall => process::system_call(call: &mut Call);
    waitForInput => process::wait_for_input(file: i32, nanoseconds: i64);
    exception => process::exception() -> usize;
    goOn => process::go_on() -> usize;

    allocateValues => heap::allocate(size: usize, layout: Option<&'static Layout>) -> usize;
    refill => heap::refill(pool: *mut Pool) -> usize;
    roundedSize => heap::rounded_size(size: usize) -> usize;
    collect => heap::collect();
    collectionCount => heap::collection_count() -> usize;
    setGrowth => heap::set_growth(percent: i32) -> i32;
    readStatistics => heap::statistics(into: &mut Statistics);

    watch => watches::add(object: usize, kind: usize, record: usize) -> usize;
    unwatch => watches::remove(object: usize, kind: usize);
    nextDue => watches::next_due() -> usize;
    dueCount => watches::due_count() -> usize;

    newStack => stacks::create() -> *mut Stack;
    ownStack => stacks::current() -> *mut Stack;
    switchStack => stacks::switch(next: *mut Stack);
    leaveStack => stacks::leave(next: *mut Stack);
    returnAddresses => backtrace::return_addresses(stack: *mut Stack, first: *mut usize, room: usize) -> usize;
    callNumber => backtrace::call_number(address: usize) -> u64;

    startTicking => threads::start_ticking();
    resetTime => threads::reset_time();
    startCall => threads::start_call(call: *mut Call);
    isCallDone => threads::is_call_done(call: *const Call) -> i32;
    waker => threads::waker() -> i32;
    setSignal => threads::set_signal(number: i32, handling: usize) -> usize;
    takeSignals => threads::take_signals() -> u64;
}
