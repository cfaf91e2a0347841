//! Joins input files into one module.

use std::path::{Path, PathBuf};

use lindworm_ir::link::{LinkOptions, Linker};
use lindworm_ir::{Module, Result};

use crate::files::Input;

/// Links more files into an input's module.
pub fn link_with(first: &Input, others: &[PathBuf]) -> Result<Module> {
    let mut linker = Linker::new(first.read()?);
    for path in others {
        add(&mut linker, path, LinkOptions::default(), true)?;
    }
    let module = linker.finish();
    first.blame(lindworm_ir::verify::verify(&module).map_err(lindworm_ir::Error::from))?;
    Ok(module)
}

/// Links a file into a module, which then needs verifying.
pub fn add(linker: &mut Linker, path: &Path, options: LinkOptions, warns: bool) -> Result<()> {
    let input = Input::open(path)?;
    for warning in input.blame(linker.add(&input.read()?, options))? {
        input.warn(warns.then_some(warning));
    }
    Ok(())
}
