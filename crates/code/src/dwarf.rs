//! The number and pointer encodings that the unwind and exception tables share.

/// `DW_EH_PE_omit`: the field is absent.
pub const OMITTED: u8 = 0xff;
/// `DW_EH_PE_uleb128`.
pub const UNSIGNED: u8 = 0x01;
/// `DW_EH_PE_pcrel | DW_EH_PE_sdata4`: the distance from the field.
pub const DISTANCE: u8 = 0x1b;
/// `DW_EH_PE_pcrel`: the same in 64 bits.
pub const WIDE_DISTANCE: u8 = 0x10;
/// With `DW_EH_PE_indirect`: the distance to a pointer, which reaches into any library.
pub const DISTANCE_TO_POINTER: u8 = 0x9b;

/// Appends an unsigned LEB128 number.
pub fn push_unsigned(bytes: &mut Vec<u8>, mut value: u64) {
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

/// Appends a signed LEB128 number.
pub fn push_signed(bytes: &mut Vec<u8>, mut value: i64) {
    while !(-0x40..0x40).contains(&value) {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8 & 0x7f);
}

#[cfg(test)]
mod tests {
    use super::*;
    use gimli::{EndianSlice, LittleEndian, Reader};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn gimli_reads_the_numbers_back(bits: i64, shift in 0..64) {
            let mut bytes = Vec::new();
            push_signed(&mut bytes, bits >> shift);
            push_unsigned(&mut bytes, bits as u64 >> shift);
            let mut reader = EndianSlice::new(&bytes, LittleEndian);
            prop_assert_eq!(reader.read_sleb128(), Ok(bits >> shift));
            prop_assert_eq!(reader.read_uleb128(), Ok(bits as u64 >> shift));
            prop_assert!(reader.is_empty());
        }
    }
}
