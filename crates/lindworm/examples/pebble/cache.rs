//! Keeps optimized code in a folder, so that the next session need not compile it.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use lindworm::{ErrorKind, Jit, LoadedModule, Module, Options};

use crate::Outcome;

/// Adds a module to a JIT, and says whether its code was in the folder already.
pub fn add(
    jit: &Jit,
    module: &Module,
    options: &Options,
    folder: &Path,
) -> Outcome<(LoadedModule, bool)> {
    let mut key = DefaultHasher::new();
    (module.to_bitcode()?, options.fingerprint()).hash(&mut key);
    let path = folder.join(format!("{:016x}.o", key.finish()));
    if let Ok(object) = std::fs::read(&path) {
        // SAFETY: The folder is the user's own.
        match unsafe { jit.add_object(&object) } {
            Err(error) if *error.kind() == ErrorKind::UnusableObject => {}
            outcome => return Ok((outcome?, true)),
        }
    }
    let compiled = jit.compile(module, options)?;
    std::fs::create_dir_all(folder)?;
    // A session that reads it half written finds it damaged, and compiles.
    std::fs::write(path, compiled.to_object()?)?;
    Ok((jit.load(compiled)?, false))
}
