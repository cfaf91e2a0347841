//! Any bytes, through the bitcode reader and all that follows it.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| lindworm_fuzz::exercise(input, lindworm_bitcode::read));

libfuzzer_sys::fuzz_mutator!(|room: &mut [u8], size: usize, most: usize, seed: u32| {
    lindworm_fuzz::mutate::bitcode(room, size, most, seed)
});
