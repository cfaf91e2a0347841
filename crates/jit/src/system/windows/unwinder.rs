//! Tells Windows' unwinder about a module's frames. The module's *image* starts with its code.

use std::ffi::c_void;

use lindworm_code::{Code, Role};
use lindworm_target::host::owner_of;
use windows_sys::Win32::System::Diagnostics::Debug::{RtlAddFunctionTable, RtlDeleteFunctionTable};

use crate::error::Fault;
use crate::module::Image;
use crate::system::Placed;

unsafe extern "system-unwind" {
    fn RaiseException(code: u32, flags: u32, count: u32, arguments: *const usize);
}

unsafe extern "system" {
    fn RtlPcToFileHeader(address: usize, base: &mut usize) -> usize;
}

pub fn encode_frames(code: &mut Code) -> Result<(), Fault> {
    code.encode_windows_frames().map_err(Fault::Unwinding)
}

/// Lets exceptions and panics pass through a module until it is dropped. Each entry has the offsets
/// of a function's start, end and unwind codes.
pub struct Frames(Box<[[u32; 3]]>);

impl Frames {
    /// # Safety
    ///
    /// The module's tables must be well formed, and stay until the drop.
    pub unsafe fn register(module: &Placed) -> Option<Frames> {
        let mut entries: Vec<[u32; 3]> = Vec::new();
        let sections = module.code.sections().iter().zip(module.sections);
        for (section, &address) in sections.filter(|it| it.0.role == Role::FunctionTable) {
            // SAFETY: The section has been written there, and holds only entries.
            entries.extend(unsafe {
                std::slice::from_raw_parts(address as *const [u32; 3], section.bytes.len() / 12)
            });
        }
        entries.sort_unstable();
        let frames = (!entries.is_empty()).then(|| Frames(entries.into()))?;
        // SAFETY: The entries do not move, and are taken out before they are freed.
        let is_added = unsafe {
            RtlAddFunctionTable(
                frames.0.as_ptr().cast(),
                frames.0.len() as u32,
                module.base as _,
            )
        };
        assert!(is_added, "no memory for a table of functions");
        Some(frames)
    }
}

impl Drop for Frames {
    fn drop(&mut self) {
        // SAFETY: The table was added.
        unsafe { RtlDeleteFunctionTable(self.0.as_ptr().cast()) };
    }
}

/// Stands in for `_CxxThrowException`. The description of a type holds offsets into its image, and the
/// runtime's function finds only the images that are files.
///
/// # Safety
///
/// The arguments must be as that function needs them.
pub(super) unsafe extern "C-unwind" fn throw(object: *mut c_void, description: usize) {
    const CXX_EXCEPTION: u32 = 0xe06d_7363;
    const CANNOT_CONTINUE: u32 = 1;
    const VERSION: usize = 0x1993_0520;
    // SAFETY: The first call only looks the address up, and the caller vouches for the rest.
    unsafe {
        let base = owner_of(description).map(|owner| Image::of(owner).code.start);
        let base = base.unwrap_or_else(|| RtlPcToFileHeader(description, &mut 0));
        let arguments = [VERSION, object.expose_provenance(), description, base];
        RaiseException(CXX_EXCEPTION, CANNOT_CONTINUE, 4, arguments.as_ptr());
    }
}
