//! What differs by system: permissions, and which signals there are.

#[cfg(unix)]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

#[cfg(unix)]
mod unix {
    use std::os::unix::fs::PermissionsExt;

    pub const INTERRUPTS: [libc::c_int; 4] =
        [libc::SIGINT, libc::SIGTERM, libc::SIGHUP, libc::SIGQUIT];
    pub const FILE_TOO_LARGE: Option<libc::c_int> = Some(libc::SIGXFSZ);

    pub fn builder(permissions: u32) -> tempfile::Builder<'static, 'static> {
        let mut builder = tempfile::Builder::new();
        builder.permissions(std::fs::Permissions::from_mode(permissions));
        builder
    }
}

#[cfg(windows)]
mod windows {
    pub const INTERRUPTS: [libc::c_int; 2] = [libc::SIGINT, libc::SIGTERM];
    pub const FILE_TOO_LARGE: Option<libc::c_int> = None;

    /// A file takes its rights from its folder.
    pub fn builder(_permissions: u32) -> tempfile::Builder<'static, 'static> {
        tempfile::Builder::new()
    }
}
