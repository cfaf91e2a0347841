//! Which numbers an instruction can hold, and how it holds them.

use crate::form::Size;

/// The fields of an `add` or `sub` with this number: 12 bits, which may be shifted left by 12.
#[inline]
pub fn arithmetic(number: u64) -> Option<u32> {
    match number {
        ..0x1000 => Some((number as u32) << 10),
        _ if number & !0xff_f000 == 0 => Some(1 << 22 | (number as u32) >> 2),
        _ => None,
    }
}

/// The fields of a logical instruction with this mask: a rotated run of ones, which repeats.
pub fn logical(size: Size, mask: u64) -> Option<u32> {
    let mask = match size {
        Size::W => (mask & 0xffff_ffff) * 0x1_0000_0001,
        Size::X => mask,
    };
    if mask == 0 || mask == u64::MAX {
        return None;
    }
    // Rotated so that a run starts at bit 0, the mask ends with the zeros between two runs.
    let rotation = (mask & mask.wrapping_add(1)).trailing_zeros() % 64;
    let aligned = mask.rotate_right(rotation);
    let ones = aligned.trailing_ones();
    let period = ones + aligned.leading_zeros();
    (mask.rotate_right(period) == mask).then(|| {
        let back = rotation.wrapping_neg() & (period - 1);
        let length = (2 * period).wrapping_neg() & 0x3f | (ones - 1);
        (period / 64) << 22 | back << 16 | length << 10
    })
}

/// The eight bits from which `fmov` makes the `float` or `double` with these bits.
pub fn float(bits: u64, is_double: bool) -> Option<u32> {
    let (width, repeated) = if is_double { (64, 8) } else { (32, 5) };
    let zeros = width - repeated - 8;
    let (low, exponent) = (
        bits >> zeros & 0x7f,
        bits >> (zeros + 6) & ((2 << repeated) - 1),
    );
    let is_small = exponent == 1 << repeated || exponent == (1 << repeated) - 1;
    let sign = bits >> (width - 1);
    (is_small && sign <= 1 && bits.trailing_zeros() >= zeros).then_some((sign << 7 | low) as u32)
}
