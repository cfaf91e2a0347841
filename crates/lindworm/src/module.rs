//! Finished modules, and what can be made of them.

use std::borrow::Cow;
use std::fmt;

use lindworm_code::SymbolModel;
use lindworm_driver::{self as driver, Job, Timings};
use lindworm_frontend::ties::Ties;
use lindworm_ir::Error;
use lindworm_ir::public::public_error;

#[cfg(feature = "objects")]
use crate::Options;
use crate::{ModuleBuilder, Result};

/// A verified unit of LLVM IR. It prints as LLVM's text.
#[derive(Clone)]
pub struct Module {
    pub(crate) ir: lindworm_ir::Module,
    /// Whether a builder or a pass has worked one target's sizes and C calls into it.
    pub(crate) is_built: bool,
    pub(crate) ties: Ties,
    pub(crate) warning: Option<String>,
}

impl Module {
    /// Finishes and verifies what a builder holds, or gives the first misuse of it.
    pub fn build(builder: ModuleBuilder) -> Result<Self> {
        let (ir, ties) = lindworm_frontend::finish(builder).map_err(public_error)?;
        for function in ir.defined_functions() {
            let body = ir.globals[function]
                .body()
                .expect("a built function has its body");
            driver::check_roots(&ir, function, body).map_err(public_error)?;
        }
        Ok(Self {
            ir,
            is_built: true,
            ties,
            warning: None,
        })
    }

    /// Reads and verifies LLVM IR, as text or bitcode.
    #[cfg(feature = "formats")]
    pub fn read(input: impl AsRef<[u8]>) -> Result<Self> {
        let (ir, warning) = driver::read(input.as_ref()).map_err(public_error)?;
        Ok(Self {
            ir,
            is_built: false,
            ties: Ties::default(),
            warning,
        })
    }

    /// Why debug information was dropped, if [`read`](Self::read) gave this module and dropped any.
    ///
    /// ```
    /// let module = lindworm::Module::read(
    ///     r#"!llvm.dbg.cu = !{!0}
    ///     !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1)
    ///     !1 = !DIFile(filename: "a.c", directory: "")"#,
    /// )?;
    /// assert!(module.warning().unwrap().contains("debug"));
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    pub fn warning(&self) -> Option<&str> {
        self.warning.as_deref()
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

    /// Compiles the module to the bytes of an object file. It must hold no address in this process.
    #[cfg(feature = "objects")]
    pub fn compile(&self, options: &Options) -> Result<Vec<u8>> {
        self.ties.check_none().map_err(public_error)?;
        let code = options
            .for_driver()
            .and_then(|options| self.job(options, &Timings::default())?.compile());
        code.and_then(driver::write_object).map_err(public_error)
    }

    /// The assembly for the object that [`compile`](Self::compile) would write. It may show
    /// addresses in this process.
    #[cfg(feature = "listings")]
    pub fn assembly(&self, options: &Options) -> Result<String> {
        let list = |mut options: driver::Options| {
            options.is_listed = true;
            let code = self.job(options, &Timings::default())?.compile()?;
            let mut text = Vec::new();
            let written = lindworm_elf::Object::new(code)?.write_assembly(&mut text);
            written.map_err(|error| Error::new(error.to_string()))?;
            Ok(String::from_utf8_lossy(&text).into_owned())
        };
        options.for_driver().and_then(list).map_err(public_error)
    }

    pub(crate) fn job<'a>(
        &'a self,
        options: driver::Options,
        timings: &'a Timings,
    ) -> lindworm_ir::Result<Job<'a>> {
        let required = match options.model {
            SymbolModel::Jit => Some(driver::target_named(lindworm_target::host::TRIPLE)?),
            _ => options.target.filter(|_| self.is_built),
        };
        if let Some(target) = required
            && driver::target_of(&self.ir)? != target
        {
            let own = &self.ir.triple;
            return Err(Error::new(format!("the module is for {own}, not {target}")));
        }
        Job::new(Cow::Borrowed(&self.ir), options, timings)
    }
}

/// Goes on building a module, such as a runtime that clang compiled. Its functions and variables
/// are there to be [found](ModuleBuilder::find_function). One that names no target is for the host.
impl From<Module> for ModuleBuilder {
    #[track_caller]
    fn from(module: Module) -> Self {
        lindworm_frontend::embedding::resume(module.ir, module.ties)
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

/// Compiles LLVM IR, as text or bitcode, to the bytes of an object file.
///
/// This is faster than [`Module::read`] and [`Module::compile`], and needs less memory: at
/// [`Level::O0`](crate::Level::O0), each function is read, verified, compiled and dropped in turn.
///
/// ```
/// let object = lindworm::compile("@answer = global i32 42", &lindworm::Options::new())?;
/// assert!(object.starts_with(b"\x7fELF"));
/// # Ok::<(), lindworm::Error>(())
/// ```
#[cfg(all(feature = "formats", feature = "objects"))]
pub fn compile(input: impl AsRef<[u8]>, options: &Options) -> Result<Vec<u8>> {
    let to_code = |options| Job::open(input.as_ref(), options, &Timings::default())?.compile();
    let code = options.for_driver().and_then(to_code);
    code.and_then(driver::write_object).map_err(public_error)
}
