//! What must hold for every input that a reader accepts.

pub mod mutate;

use lindworm::{Level, Options};
use lindworm_ir::{Module, Result};

/// Reads an input. If it is valid, it must survive both formats. Valid or not, compiling it for
/// either target, at either level, gives an object or an error.
pub fn exercise(input: &[u8], read: fn(&[u8]) -> Result<Module>) {
    let Ok(module) = read(input) else {
        // This reads one body at a time, so it compiles those before the first error.
        let _ = lindworm::compile(input, &Options::new());
        return;
    };
    round_trip(&module);
    for triple in ["x86_64-linux-gnu", "aarch64-linux-gnu"] {
        for level in [Level::O0, Level::O2] {
            let _ = lindworm::compile(input, &Options::new().target(triple).level(level));
        }
    }
}

fn round_trip(module: &Module) {
    let text = lindworm_text::print(module);
    if let Err(error) = lindworm_text::read(text.as_bytes()) {
        panic!("the printed text does not read: {error}");
    }
    if let Ok(bitcode) = lindworm_bitcode::write(module)
        && let Err(error) = lindworm_bitcode::read(&bitcode)
    {
        panic!("the written bitcode does not read: {error}");
    }
}
