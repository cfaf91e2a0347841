//! Ends the process with a reason, where a function has no way to report an error.
//!
//! A stop unwinds to the exported function, so that no lock is held when the client's handler runs.
//! A panic ends there too, and never reaches C.

use std::cell::Cell;
use std::ffi::CString;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use lindworm_ir::Error;

use super::Chars;

/// Stops the call in hand, and the process with it.
macro_rules! stop {
    ($($reason:tt)+) => {
        $crate::ffi::stop_because(format_args!($($reason)+))
    };
}

thread_local! {
    static REASON: Cell<Option<String>> = const { Cell::new(None) };
}

static HANDLER: Mutex<Option<extern "C" fn(Chars)>> = Mutex::new(None);

pub fn set_fatal_handler(handler: Option<extern "C" fn(Chars)>) {
    *crate::context::lock(&HANDLER) = handler;
}

#[cold]
pub fn stop_because(reason: std::fmt::Arguments) -> ! {
    REASON.set(Some(reason.to_string()));
    std::panic::resume_unwind(Box::new(()))
}

/// Does the work of a call from C, and ends the process if that unwinds.
#[inline]
pub fn guard<R>(function: &str, work: impl FnOnce() -> R) -> R {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => result,
        Err(_) => end_call(function),
    }
}

#[cold]
fn end_call(function: &str) -> ! {
    let reason = REASON.take();
    let reason = reason
        .as_deref()
        .unwrap_or("lindworm has a fault, or was given invalid IR");
    end(&format!("{function}: {reason}"))
}

fn end(message: &str) -> ! {
    let handler = *crate::context::lock(&HANDLER);
    match (handler, CString::new(message)) {
        (Some(handler), Ok(text)) => handler(Chars::of(&text)),
        _ => eprintln!("LLVM ERROR: {message}"),
    }
    std::process::abort()
}

pub fn lacking(function: &str) -> Error {
    Error::new(format!("lindworm does not have {function}"))
}

pub fn stop_lacking(function: &str) {
    end(lacking(function).message())
}

/// Stops for want of a value.
pub trait OrStop<T> {
    fn or_stop(self, reason: &str) -> T;
}

impl<T> OrStop<T> for Option<T> {
    #[inline]
    fn or_stop(self, reason: &str) -> T {
        self.unwrap_or_else(|| stop!("{reason}"))
    }
}

impl<T, E: Display> OrStop<T> for Result<T, E> {
    #[inline]
    fn or_stop(self, reason: &str) -> T {
        self.unwrap_or_else(|error| stop!("{reason}: {error}"))
    }
}
