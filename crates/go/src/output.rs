//! Links executables, and writes outputs whole or not at all.

use std::fs::{self, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{mem, ptr};

use crate::Outcome;

/// The runtime, as the build script compiled it.
const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

/// The executable that `cc` makes of a program's object and the runtime.
pub fn link(object: &[u8]) -> Outcome<Vec<u8>> {
    let held = HeldSignals::new();
    let blame = |error| format!("cannot use {}: {error}", std::env::temp_dir().display());
    let scratch = tempfile::tempdir().map_err(blame)?;
    let [result, program, runtime] =
        ["result", "program.o", "runtime.o"].map(|name| scratch.path().join(name));
    fs::write(&program, object).map_err(blame)?;
    fs::write(&runtime, RUNTIME).map_err(blame)?;
    let mut linker = Command::new("cc");
    linker.args([&program, &runtime]);
    linker.args(["-lm", "-pthread", "-o"]).arg(&result);
    let before = held.before;
    // SAFETY: Setting the mask is allowed between `fork` and `exec`.
    unsafe { linker.pre_exec(move || set_mask(&before)) };
    match linker.status() {
        Ok(status) if status.success() => Ok(fs::read(result).map_err(blame)?),
        Ok(_) => Err("cc could not link the program".into()),
        Err(error) => Err(format!("cannot run cc: {error}").into()),
    }
}

/// Writes to standard output for `-`. A file changes only once all of it is written.
pub fn write(path: &Path, bytes: &[u8], permissions: u32) -> io::Result<()> {
    // A device or a pipe cannot be replaced, and a link is to stay one.
    let path = match fs::metadata(path) {
        _ if path == "-" => return io::stdout().write_all(bytes).and(io::stdout().flush()),
        Ok(existing) if !existing.is_file() => return fs::write(path, bytes),
        Ok(_) => fs::canonicalize(path)?,
        Err(_) => std::path::absolute(path)?,
    };
    let _held = HeldSignals::new();
    let mut temporary = tempfile::Builder::new()
        .permissions(Permissions::from_mode(permissions))
        .tempfile_in(path.parent().unwrap_or(&path))?;
    temporary.as_file_mut().write_all(bytes)?;
    temporary.persist(&path)?;
    Ok(())
}

/// Makes an interrupt wait for the drop, by when no temporary file is left. The process has one
/// thread. A file that outgrows its limit gives an error from now on, as on a full disk.
struct HeldSignals {
    before: libc::sigset_t,
}

impl HeldSignals {
    fn new() -> Self {
        // SAFETY: A set of zeros is empty, and the calls write only to these two.
        unsafe {
            let (mut held, mut before) = (mem::zeroed(), mem::zeroed());
            for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGTERM] {
                libc::sigaddset(&mut held, signal);
            }
            libc::sigprocmask(libc::SIG_BLOCK, &held, &mut before);
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            Self { before }
        }
    }
}

impl Drop for HeldSignals {
    fn drop(&mut self) {
        _ = set_mask(&self.before);
    }
}

fn set_mask(mask: &libc::sigset_t) -> io::Result<()> {
    // SAFETY: The call only reads the set.
    match unsafe { libc::sigprocmask(libc::SIG_SETMASK, mask, ptr::null_mut()) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}
