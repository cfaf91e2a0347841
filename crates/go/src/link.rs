//! Links executables.

use std::fs;
use std::process::Command;

use crate::Outcome;

/// The runtime, as the build script compiled it.
const RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.o"));

/// The executable that `cc` makes of a program's object and the runtime.
pub fn link(object: &[u8]) -> Outcome<Vec<u8>> {
    let blame = |error| format!("cannot use {}: {error}", std::env::temp_dir().display());
    let scratch = tempfile::tempdir().map_err(blame)?;
    let [result, program, runtime] =
        ["result", "program.o", "runtime.o"].map(|name| scratch.path().join(name));
    fs::write(&program, object).map_err(blame)?;
    fs::write(&runtime, RUNTIME).map_err(blame)?;
    let mut linker = Command::new("cc");
    linker.args([&program, &runtime]);
    linker.args(["-lm", "-pthread", "-o"]).arg(&result);

    match linker.status() {
        Ok(status) if status.success() => Ok(fs::read(result).map_err(blame)?),
        Ok(_) => Err("cc could not link the program".into()),
        Err(error) => Err(format!("cannot run cc: {error}").into()),
    }
}
