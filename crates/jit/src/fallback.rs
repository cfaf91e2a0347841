//! Functions that programs get from static archives on some systems, where the loader can't look.

/// Finds what the shared libraries of some systems lack, such as the conversions to bfloat before GCC 13.
pub fn find(name: &[u8]) -> Option<usize> {
    let function = match name {
        b"__truncsfbf2" => float_to_bfloat as *const (),
        b"__truncdfbf2" => double_to_bfloat as *const (),
        _ => return crate::system::find_elsewhere(name),
    };
    Some(function.expose_provenance())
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
