//! All that the JIT asks of the system that it runs on. Each system's module gives the same names:
//!
//! | Subject | Names |
//! |---|---|
//! | Pages | `page_size`, `map`, `map_twice`, `map_code_apart`, `protect`, `unmap`, `Writing`, `flush_instructions`, `at_fork` |
//! | Symbols | `Library`, `open_library`, `open_runtime`, `this_process`, `address_in`, `RUNTIME_LIBRARIES`, `find_elsewhere`, `LibraryVariable` |
//! | Start and end | `environment`, `capabilities`, `at_exit`, `finalize`, `at_thread_exit`, `adapted` |
//! | Thread-locals | `prepare_thread_exit`, `release_at_thread_exit`, `undisturbed` |
//! | Unwinding | `encode_frames`, `Frames` |
//! | Tools | `DebugObject`, `append_to_perf_map` |

#[cfg(target_os = "linux")]
mod linux;
#[cfg(target_os = "macos")]
mod macos;
#[cfg(not(target_os = "linux"))]
mod missing;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(target_os = "linux")]
pub use linux::*;
#[cfg(target_os = "macos")]
pub use macos::*;
#[cfg(not(target_os = "linux"))]
pub use missing::*;
#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

use std::io;

/// What a thread or a process calls as it ends.
pub type Handler = unsafe extern "C" fn(*mut std::ffi::c_void);

/// What pages may be used for, once they are written.
#[derive(Clone, Copy)]
pub enum Rights {
    Read,
    Execute,
}

/// Where a module has been put.
pub struct Placed<'a> {
    pub code: &'a lindworm_code::Code,
    /// The address of each section.
    pub sections: &'a [usize],
    /// Where its code starts.
    pub base: usize,
    /// Whether other modules share its pages.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub is_shared: bool,
}

fn check(succeeded: bool) -> io::Result<()> {
    if succeeded {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}
