//! Modules, and objects from them.

use std::borrow::Cow;

use lindworm_code::Code;
use lindworm_driver::{Settings, Timings};

use crate::{Options, Result};

/// A verified unit of LLVM IR.
#[derive(Clone)]
pub struct Module(lindworm_ir::Module);

impl Module {
    /// Reads and verifies LLVM IR, as text or bitcode.
    pub fn read(input: impl AsRef<[u8]>) -> Result<Self> {
        Ok(Self(lindworm_driver::read(input.as_ref())?.0))
    }

    /// Compiles the module to the bytes of an ELF object.
    pub fn compile(&self, options: &Options) -> Result<Vec<u8>> {
        Ok(lindworm_elf::write(
            &self.to_code(options.settings(&self.0)?)?,
        ))
    }

    pub(crate) fn ir(&self) -> &lindworm_ir::Module {
        &self.0
    }

    pub(crate) fn to_code(&self, settings: Settings) -> Result<Code> {
        let mut module = Cow::Borrowed(&self.0);
        if !settings.target.fits(&module) {
            settings.target.adopt(module.to_mut())?;
        }
        Ok(lindworm_driver::compile(
            &module,
            None,
            settings,
            &Timings::default(),
        )?)
    }
}

/// Compiles LLVM IR, as text or bitcode, to the bytes of an ELF object.
///
/// This is faster than [`Module::read`] and [`Module::compile`], and needs less memory: each
/// function is read, verified, compiled and dropped in turn.
///
/// ```
/// let object = lindworm::compile("@answer = global i32 42", &lindworm::Options::new())?;
/// assert!(object.starts_with(b"\x7fELF"));
/// # Ok::<(), lindworm::Error>(())
/// ```
pub fn compile(input: impl AsRef<[u8]>, options: &Options) -> Result<Vec<u8>> {
    let (mut module, source) = lindworm_driver::open(input.as_ref())?;
    let settings = options.settings(&module)?;
    settings.target.adopt(&mut module)?;
    let code = lindworm_driver::compile(&module, Some(&source), settings, &Timings::default())?;
    Ok(lindworm_elf::write(&code))
}
