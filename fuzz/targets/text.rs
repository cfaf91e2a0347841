//! Any bytes, through the text reader and all that follows it.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| lindworm_fuzz::exercise(input, lindworm_text::read));

libfuzzer_sys::fuzz_mutator!(|room: &mut [u8], size: usize, most: usize, seed: u32| {
    lindworm_fuzz::mutate::text(room, size, most, seed)
});
