//! What differs by system: names as bytes, tools in a folder, and stopping a test.

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[cfg(unix)]
mod unix {
    use std::ffi::OsString;
    use std::os::unix::ffi::OsStringExt;
    use std::os::unix::fs::PermissionsExt;
    use std::path::Path;
    use std::{fs, io};

    pub fn name_from_bytes(bytes: Vec<u8>) -> OsString {
        OsString::from_vec(bytes)
    }

    pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
        std::os::unix::fs::symlink(program, link)
    }

    pub fn make_executable(script: &Path) -> io::Result<()> {
        fs::set_permissions(script, fs::Permissions::from_mode(0o755))
    }

    pub fn stop(child: &mut std::process::Child) {
        // SAFETY: `kill` touches no memory, and the id is that of a child not yet waited for.
        unsafe { libc::kill(child.id() as i32, libc::SIGTERM) };
    }
}

#[cfg(windows)]
mod windows {
    use std::ffi::OsString;
    use std::path::Path;
    use std::{fs, io};

    pub fn name_from_bytes(bytes: Vec<u8>) -> OsString {
        String::from_utf8_lossy(&bytes).into_owned().into()
    }

    /// Links need a privilege. The shell finds a program by its name without the extension.
    pub fn link_program(program: &Path, link: &Path) -> io::Result<()> {
        fs::copy(program, link.with_added_extension("exe")).map(drop)
    }

    /// The shell runs any file that starts with `#!`.
    pub fn make_executable(_script: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn stop(child: &mut std::process::Child) {
        _ = child.kill();
    }
}
