//! What the command does differently on each system.

#[cfg(target_os = "linux")]
mod inherit;

use std::ffi::OsStr;
use std::process::{Child, Command};

#[cfg(target_os = "linux")]
pub use inherit::{as_outermost_frame, restore};

/// Undoes what Rust's runtime has changed for a program that is to run in this process.
#[cfg(not(target_os = "linux"))]
pub fn restore(_name: &OsStr) {
    // SAFETY: The action is the system's own.
    #[cfg(unix)]
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
    }
}

/// Here an exception that the program does not catch reaches the command's own frames.
#[cfg(not(target_os = "linux"))]
pub fn as_outermost_frame<T>(work: impl FnOnce() -> T) -> T {
    work()
}

/// Ends the process as C's `exit` does. On Windows, Rust's would skip the exit handlers.
pub fn exit(status: i32) -> ! {
    // SAFETY: This is what returning from a C program's `main` does.
    unsafe { libc::exit(status) }
}

/// Some of a word's bytes, as a word.
///
/// # Safety
///
/// They must have been cut from it next to ASCII characters, or at its ends.
pub unsafe fn part_of_word(bytes: &[u8]) -> &OsStr {
    // SAFETY: The caller vouches for the cuts.
    unsafe { OsStr::from_encoded_bytes_unchecked(bytes) }
}

/// Lets [`kill_group`] reach what a command starts, where the system can.
pub fn in_own_group(command: &mut Command) -> &mut Command {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    command
}

pub fn kill_group(child: &mut Child) {
    // SAFETY: `kill` touches no memory, and the group is that of a child not yet waited for.
    #[cfg(unix)]
    unsafe {
        libc::kill(-(child.id() as i32), libc::SIGKILL);
    }
    _ = child.kill();
}
