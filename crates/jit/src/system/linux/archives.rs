//! What programs get from the static archives of glibc and GCC, where `dlsym` can't look.

unsafe extern "C" {
    fn __stack_chk_fail() -> !;
}

/// Before glibc 2.33, that includes the `stat` family.
pub fn find_elsewhere(name: &[u8]) -> Option<usize> {
    let function = match name {
        b"stat" | b"stat64" => libc::stat as *const (),
        b"fstat" | b"fstat64" => libc::fstat as *const (),
        b"lstat" | b"lstat64" => libc::lstat as *const (),
        b"fstatat" | b"fstatat64" => libc::fstatat as *const (),
        b"mknod" => libc::mknod as *const (),
        b"mknodat" => libc::mknodat as *const (),
        b"__stack_chk_fail_local" => __stack_chk_fail as *const (),
        b"__cpu_model" => return processor_model(c"__cpu_model"),
        b"__cpu_features2" => return Some(newer_features().as_ptr().expose_provenance()),
        [b'_', b'_', b'a', b't', b'o', b'm', b'i', b'c', b'_', ..] => return in_libatomic(name),
        b"__cpu_indicator_init" => return processor_model(c"__cpu_indicator_init"),
        _ => return None,
    };
    Some(function.expose_provenance())
}

/// libgcc_s has what `__builtin_cpu_supports` needs, but only for those who name its version.
fn processor_model(name: &std::ffi::CStr) -> Option<usize> {
    // SAFETY: Both strings end in a zero byte.
    let address = unsafe { libc::dlvsym(libc::RTLD_DEFAULT, name.as_ptr(), c"GCC_4.8.0".as_ptr()) };
    (!address.is_null()).then(|| address.expose_provenance())
}

/// Atomics of odd sizes and alignments are in a library that few processes have loaded. It stays.
fn in_libatomic(name: &[u8]) -> Option<usize> {
    let name = std::ffi::CString::new(name).ok()?;
    // SAFETY: Both strings end in a zero byte, and the handle is used only if it is one.
    let address = unsafe {
        let library = libc::dlopen(c"libatomic.so.1".as_ptr(), libc::RTLD_NOW);
        (!library.is_null()).then(|| libc::dlsym(library, name.as_ptr()))?
    };
    (!address.is_null()).then(|| address.expose_provenance())
}

/// The features from number 32 on, as libgcc numbers them. Only its static archive has this table.
fn newer_features() -> &'static [u32; 4] {
    static WORDS: std::sync::LazyLock<[u32; 4]> = std::sync::LazyLock::new(|| {
        let bits = present_features()
            .iter()
            .fold(0_u128, |bits, number| bits | 1 << (number - 32));
        [0, 32, 64, 96].map(|shift| (bits >> shift) as u32)
    });
    &WORDS
}

#[cfg(not(target_arch = "x86_64"))]
fn present_features() -> Vec<u32> {
    Vec::new()
}

#[cfg(target_arch = "x86_64")]
fn present_features() -> Vec<u32> {
    macro_rules! present {
        ($($number:literal: [$($name:tt)*];)*) => {
            [$(($number, true $(&& std::arch::is_x86_feature_detected!($name))*)),*]
        };
    }
    let all = present! {
        32: ["gfni"]; 33: ["vpclmulqdq"]; 34: ["avx512vnni"]; 35: ["avx512bitalg"]; 36: ["avx512bf16"];
        37: ["avx512vp2intersect"]; 40: ["adx"]; 46: ["cmpxchg16b"]; 49: ["f16c"]; 55: []; 57: ["lzcnt"];
        58: ["movbe"]; 69: ["rdrand"]; 70: ["rdseed"]; 71: ["rtm"]; 74: ["sha"]; 76: ["tbm"]; 78: ["vaes"];
        81: ["xsave"]; 82: ["xsavec"]; 83: ["xsaveopt"]; 84: ["xsaves"]; 93: ["avxvnni"]; 94: ["avx512fp16"];
        // The levels of the ABI.
        95: [];
        96: ["cmpxchg16b" "popcnt" "sse4.2"];
        97: ["avx2" "bmi1" "bmi2" "f16c" "fma" "lzcnt" "movbe"];
        98: ["avx512bw" "avx512cd" "avx512dq" "avx512vl"];
    };
    all.iter().filter(|it| it.1).map(|it| it.0).collect()
}
