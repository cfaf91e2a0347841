//! Symbols in Windows' libraries, and those that programs link statically there.

use std::ffi::{CString, c_char};
use std::path::Path;
use std::sync::LazyLock;

use libloading::os::windows::LOAD_LIBRARY_SEARCH_DEFAULT_DIRS;
pub use libloading::os::windows::Library;

/// What a C or C++ compiler links without being asked, with the C library first.
pub const RUNTIME_LIBRARIES: [&str; 5] = match cfg!(target_env = "gnu") {
    true => [
        "msvcrt.dll",
        "ucrtbase.dll",
        "kernel32.dll",
        "libgcc_s_seh-1.dll",
        "libstdc++-6.dll",
    ],
    false => [
        "ucrtbase.dll",
        "vcruntime140.dll",
        "kernel32.dll",
        "ntdll.dll",
        "msvcp140.dll",
    ],
};

/// Loaded code may leave pointers into a library anywhere, so none is ever unloaded.
///
/// # Safety
///
/// This runs the library's constructors.
pub unsafe fn open_library(path: &Path) -> Result<Library, libloading::Error> {
    // SAFETY: The caller vouches for the library.
    let library = unsafe { Library::new(path) }?;
    library.pin().map(|()| library)
}

/// One of the `RUNTIME_LIBRARIES`. It is never taken from the working folder.
pub fn open_runtime(index: usize) -> Option<Library> {
    // SAFETY: These are the system's own libraries, which any process may load.
    let library = unsafe {
        Library::load_with_flags(RUNTIME_LIBRARIES[index], LOAD_LIBRARY_SEARCH_DEFAULT_DIRS)
    }
    .ok()?;
    library.pin().map(|()| library).ok()
}

pub fn this_process() -> Library {
    Library::this().expect("a process has a program")
}

pub fn address_in(library: &Library, name: &[u8]) -> Option<usize> {
    if name == b"_CxxThrowException" {
        return Some((super::unwinder::throw as *const ()).expose_provenance());
    }
    // `ntdll` has an `sprintf` and the like of its own, which know no floats.
    static KERNEL: LazyLock<Option<Library>> =
        LazyLock::new(|| Library::open_already_loaded("ntdll.dll").ok());
    let is_stunted = |&address: &usize| {
        find_linked(name).is_some()
            && KERNEL.as_ref().and_then(|it| exported(it, name)) == Some(address)
    };
    exported(library, name).filter(|it| !is_stunted(it))
}

fn exported(library: &Library, name: &[u8]) -> Option<usize> {
    // SAFETY: The symbol is only taken as an address.
    let symbol = unsafe { library.get::<*const u8>(name) }.ok()?;
    Some(symbol.into_raw()? as usize)
}

/// Lists functions of our own program by name. Only their addresses are taken.
macro_rules! linked {
    ($($(#[$condition:meta])? $name:ident)*) => {
        fn find_linked(name: &[u8]) -> Option<*const ()> {
            #[allow(clashing_extern_declarations, reason = "they are not called")]
            unsafe extern "C" {
                $($(#[$condition])? fn $name();)*
            }
            let functions = [$($(#[$condition])? (stringify!($name), $name as *const ())),*];
            functions.into_iter().find(|it| it.0.as_bytes() == name).map(|it| it.1)
        }
    };
}

// Rust brings the compiler's runtime and MinGW's unwinder, and the `libc` crate links the old form of `printf`.
linked! {
    __divti3 __udivti3 __modti3 __umodti3 __floattisf __floattidf __floatuntisf __floatuntidf
    __fixsfti __fixdfti __fixunssfti __fixunsdfti __powisf2 __powidf2 __extendhfsf2 __truncsfhf2 __truncdfhf2
    printf fprintf sprintf snprintf vprintf vfprintf vsprintf vsnprintf scanf fscanf sscanf
    #[cfg(target_env = "gnu")] _Unwind_Resume
    #[cfg(all(target_env = "gnu", not(target_abi = "llvm")))] __gcc_personality_seh0
}

pub fn find_elsewhere(name: &[u8]) -> Option<usize> {
    extern "C" fn round_even(x: f64) -> f64 {
        x.round_ties_even()
    }
    extern "C" fn round_even_float(x: f32) -> f32 {
        x.round_ties_even()
    }
    extern "C" fn exp10(x: f64) -> f64 {
        10_f64.powf(x)
    }
    extern "C" fn exp10_float(x: f32) -> f32 {
        10_f32.powf(x)
    }
    /// Each description of a C++ type points to this table, which exceptions never read.
    static TYPE_INFO_METHODS: usize = 0;
    let address = match name {
        b"roundeven" => round_even as *const (),
        b"roundevenf" => round_even_float as *const (),
        b"exp10" => exp10 as *const (),
        b"exp10f" => exp10_float as *const (),
        b"??_7type_info@@6B@" => (&raw const TYPE_INFO_METHODS).cast(),
        _ => find_linked(name)?,
    };
    Some(address.expose_provenance())
}

/// The variables as they were at the first call.
pub fn environment() -> *const *mut c_char {
    static LIST: LazyLock<Vec<usize>> = LazyLock::new(|| {
        let pairs = std::env::vars_os()
            .map(|(name, value)| [name.as_encoded_bytes(), value.as_encoded_bytes()].join(&b'='));
        let strings = pairs.filter_map(|pair| CString::new(pair).ok());
        strings
            .map(|it| it.into_raw().expose_provenance())
            .chain([0])
            .collect()
    });
    LIST.as_ptr().cast()
}
