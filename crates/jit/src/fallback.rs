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
