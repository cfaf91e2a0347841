//! Functions that programs get from static archives on some systems, where `dlsym` can't look.

unsafe extern "C" {
    fn __stack_chk_fail() -> !;
}

/// Finds what the shared libraries of some systems lack: before glibc 2.33 the `stat` family, and
/// before GCC 13 the conversions to bfloat.
pub fn find(name: &[u8]) -> Option<usize> {
    let function = match name {
        b"stat" | b"stat64" => libc::stat as *const (),
        b"fstat" | b"fstat64" => libc::fstat as *const (),
        b"lstat" | b"lstat64" => libc::lstat as *const (),
        b"fstatat" | b"fstatat64" => libc::fstatat as *const (),
        b"mknod" => libc::mknod as *const (),
        b"mknodat" => libc::mknodat as *const (),
        b"__stack_chk_fail_local" => __stack_chk_fail as *const (),
        b"__truncsfbf2" => float_to_bfloat as *const (),
        b"__truncdfbf2" => double_to_bfloat as *const (),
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

/// Rounds to nearest, ties to even. The result is the low half of a float register.
extern "C" fn float_to_bfloat(value: f32) -> f32 {
    const QUIET: u32 = 0x40;
    let bits = value.to_bits();
    f32::from_bits(if value.is_nan() {
        bits >> 16 | QUIET
    } else {
        (bits + 0x7fff + (bits >> 16 & 1)) >> 16
    })
}

/// Narrows to a float by rounding to odd, after which a second rounding is exact.
extern "C" fn double_to_bfloat(value: f64) -> f32 {
    let nearest = value as f32;
    if f64::from(nearest) == value || value.is_nan() {
        return float_to_bfloat(nearest);
    }
    let went_away_from_zero = f64::from(nearest).abs() > value.abs();
    let truncated = nearest.to_bits() - u32::from(went_away_from_zero);
    float_to_bfloat(f32::from_bits(truncated | 1))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bfloat_conversions_round_once_to_even() {
        let tie = 1.0 + 1.0 / 256.0;
        assert_eq!(float_to_bfloat(tie as f32).to_bits(), 0x3f80);
        assert_eq!(float_to_bfloat(1.0 + 3.0 / 256.0).to_bits(), 0x3f82);
        assert_eq!(double_to_bfloat(tie + 1e-12).to_bits(), 0x3f81);
        assert_eq!(double_to_bfloat(tie - 1e-12).to_bits(), 0x3f80);
        assert_eq!(double_to_bfloat(-1e300).to_bits(), 0xff80);
        assert_eq!(double_to_bfloat(1e-300).to_bits(), 0);
        assert_eq!(double_to_bfloat(f64::NAN).to_bits() & 0x7fc0, 0x7fc0);
    }
}
