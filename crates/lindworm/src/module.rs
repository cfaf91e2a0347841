//! Finished modules, and what can be made of them.

use std::borrow::Cow;
use std::fmt;

use lindworm_code::{Code, SymbolModel};
use lindworm_driver::{Settings, Target, Timings};
use lindworm_ir::Linkage;

#[cfg(feature = "objects")]
use crate::Options;
use crate::{Error, Level, ModuleBuilder, Result};

/// A verified unit of LLVM IR. It prints as LLVM's text.
#[derive(Clone)]
pub struct Module {
    ir: lindworm_ir::Module,
    /// Whether a builder has worked one target's sizes and C calls into it.
    is_built: bool,
    /// The name of an internal function that the host calls, so that the optimizer must keep it.
    pub(crate) entry: Option<&'static str>,
}

impl Module {
    /// Finishes and verifies what a builder holds, or gives the first misuse of it.
    pub fn build(builder: ModuleBuilder) -> Result<Self> {
        let ir = lindworm_frontend::finish(builder)?;
        Ok(Self {
            ir,
            is_built: true,
            entry: None,
        })
    }

    /// Reads and verifies LLVM IR, as text or bitcode.
    #[cfg(feature = "formats")]
    pub fn read(input: impl AsRef<[u8]>) -> Result<Self> {
        Ok(Self {
            ir: lindworm_driver::read(input.as_ref())?.0,
            is_built: false,
            entry: None,
        })
    }

    /// The module as LLVM 22's bitcode.
    ///
    /// ```
    /// let module = lindworm::Module::read("@answer = global i32 42")?;
    /// let again = lindworm::Module::read(module.to_bitcode()?)?;
    /// assert!(again.to_string().contains("@answer = global i32 42"));
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    #[cfg(feature = "formats")]
    pub fn to_bitcode(&self) -> Result<Vec<u8>> {
        Ok(lindworm_bitcode::write(&self.ir)?)
    }

    /// Compiles the module to the bytes of an ELF object.
    #[cfg(feature = "objects")]
    pub fn compile(&self, options: &Options) -> Result<Vec<u8>> {
        let code = self.to_code(options.settings(&self.ir)?, options.level)?;
        Ok(lindworm_elf::write(&code))
    }

    pub(crate) fn ir(&self) -> &lindworm_ir::Module {
        &self.ir
    }

    pub(crate) fn to_code(&self, settings: Settings, level: Level) -> Result<Code> {
        let required = match settings.model {
            SymbolModel::Jit => Some(Target::host()?),
            _ => self.is_built.then_some(settings.target),
        };
        if let Some(target) = required
            && Target::choose(None, &self.ir)? != target
        {
            let (own, other) = (&self.ir.triple, target.triple());
            return Err(Error::new(format!("the module is for {own}, not {other}")));
        }
        if let Some(message) = lindworm_driver::unhonoured_hardening(&self.ir) {
            return Err(Error::new(message));
        }
        let mut module = Cow::Borrowed(&self.ir);
        if !settings.target.fits(&module) {
            settings.target.adopt(module.to_mut())?;
        }
        let timings = Timings::default();
        if let Some(passes) = level.passes() {
            let module = module.to_mut();
            let entry = self
                .entry
                .and_then(|name| module.globals.find(name.as_bytes()));
            let set_linkage = |module: &mut lindworm_ir::Module, linkage| {
                if let Some(entry) = entry {
                    module.globals[entry].linkage = linkage;
                }
            };
            set_linkage(module, Linkage::External);
            lindworm_driver::optimize(module, passes, &mut Default::default(), &timings)?;
            set_linkage(module, Linkage::Internal);
        }
        Ok(lindworm_driver::compile(&module, None, settings, &timings)?)
    }
}

#[cfg(feature = "formats")]
impl fmt::Display for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&lindworm_text::print(&self.ir))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Module").finish_non_exhaustive()
    }
}

/// Compiles LLVM IR, as text or bitcode, to the bytes of an ELF object.
///
/// This is faster than [`Module::read`] and [`Module::compile`], and needs less memory: at
/// [`Level::O0`], each function is read, verified, compiled and dropped in turn.
///
/// ```
/// let object = lindworm::compile("@answer = global i32 42", &lindworm::Options::new())?;
/// assert!(object.starts_with(b"\x7fELF"));
/// # Ok::<(), lindworm::Error>(())
/// ```
#[cfg(all(feature = "formats", feature = "objects"))]
pub fn compile(input: impl AsRef<[u8]>, options: &Options) -> Result<Vec<u8>> {
    let (mut module, source) = lindworm_driver::open(input.as_ref())?;
    let settings = options.settings(&module)?;
    settings.target.adopt(&mut module)?;
    let timings = Timings::default();
    if let Some(passes) = options.level.passes() {
        source.load_for_compiling(&mut module)?;
        lindworm_driver::optimize(&mut module, passes, &mut Default::default(), &timings)?;
    }
    let code = lindworm_driver::compile(&module, Some(&source), settings, &timings)?;
    Ok(lindworm_elf::write(&code))
}
