//! Finished modules, and what can be made of them.

use std::borrow::Cow;
use std::fmt;

use lindworm_code::{Code, SymbolModel};
use lindworm_driver::{Settings, Target, Timings};
use lindworm_frontend::host::Ties;
use lindworm_frontend::public_error;
use lindworm_ir::Error;

#[cfg(feature = "objects")]
use crate::Options;
use crate::{Level, ModuleBuilder, Result};

/// A verified unit of LLVM IR. It prints as LLVM's text.
#[derive(Clone)]
pub struct Module {
    ir: lindworm_ir::Module,
    /// Whether a builder has worked one target's sizes and C calls into it.
    is_built: bool,
    pub(crate) ties: Ties,
}

impl Module {
    /// Finishes and verifies what a builder holds, or gives the first misuse of it.
    pub fn build(builder: ModuleBuilder) -> Result<Self> {
        let (ir, ties) = lindworm_frontend::finish(builder).map_err(public_error)?;
        for function in ir.defined_functions() {
            let body = ir.globals[function]
                .body()
                .expect("a built function has its body");
            lindworm_driver::check_roots(&ir, function, body).map_err(public_error)?;
        }
        Ok(Self {
            ir,
            is_built: true,
            ties,
        })
    }

    /// Reads and verifies LLVM IR, as text or bitcode.
    #[cfg(feature = "formats")]
    pub fn read(input: impl AsRef<[u8]>) -> Result<Self> {
        Ok(Self {
            ir: lindworm_driver::read(input.as_ref())
                .map_err(public_error)?
                .0,
            is_built: false,
            ties: Ties::default(),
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
        self.ties.check_none().map_err(public_error)?;
        lindworm_bitcode::write(&self.ir).map_err(public_error)
    }

    /// Compiles the module to the bytes of an ELF object. It must hold no address in this process.
    #[cfg(feature = "objects")]
    pub fn compile(&self, options: &Options) -> Result<Vec<u8>> {
        self.ties.check_none().map_err(public_error)?;
        let settings = options.settings(&self.ir).map_err(public_error)?;
        let code = self
            .to_code(settings, options.level)
            .map_err(public_error)?;
        Ok(lindworm_elf::write(&code))
    }

    pub(crate) fn ir(&self) -> &lindworm_ir::Module {
        &self.ir
    }

    pub(crate) fn to_code(&self, settings: Settings, level: Level) -> lindworm_ir::Result<Code> {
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
        let mut module = Cow::Borrowed(&self.ir);
        if !settings.target.fits(&module) {
            settings.target.adopt(module.to_mut())?;
        }
        let timings = Timings::default();
        if let Some(passes) = level.passes() {
            lindworm_driver::optimize(
                module.to_mut(),
                passes,
                &settings,
                &mut Default::default(),
                &timings,
            )?;
        }
        lindworm_driver::compile(&module, None, settings, &timings)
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
    let code = stream_to_code(input.as_ref(), options).map_err(public_error)?;
    Ok(lindworm_elf::write(&code))
}

#[cfg(all(feature = "formats", feature = "objects"))]
fn stream_to_code(input: &[u8], options: &Options) -> lindworm_ir::Result<Code> {
    let (mut module, source) = lindworm_driver::open(input)?;
    let settings = options.settings(&module)?;
    settings.target.adopt(&mut module)?;
    let timings = Timings::default();
    if let Some(passes) = options.level.passes() {
        source.load_for_compiling(&mut module)?;
        lindworm_driver::optimize(
            &mut module,
            passes,
            &settings,
            &mut Default::default(),
            &timings,
        )?;
    }
    lindworm_driver::compile(&module, Some(&source), settings, &timings)
}
