//! The one pipeline: open, choose the target, vet, load, optimize, generate.

use std::borrow::Cow;

use lindworm_code::Code;
use lindworm_codegen::{self as codegen, Compiler, Tier};
use lindworm_ir::{BodySource, Module, Result};
use lindworm_opt::{Context, Reader, Remarks};
use lindworm_target::{Architecture, Target};

use crate::requests;
use crate::{Level, Options, Stage, Timings, generate, target_of, vetting};

/// A module on its way to code.
pub struct Job<'a> {
    /// How to go on. The target is settled.
    pub options: Options,
    /// What the passes had to say.
    pub remarks: Remarks,
    pub(crate) target: Target,
    pub(crate) module: Cow<'a, Module>,
    pub(crate) timings: &'a Timings,
    #[cfg(feature = "readers")]
    source: Option<crate::Source<'a>>,
}

impl<'a> Job<'a> {
    /// Starts on a verified module, which is copied only if it must change.
    pub fn new(
        mut module: Cow<'a, Module>,
        options: Options,
        timings: &'a Timings,
    ) -> Result<Self> {
        let target = options.target.map_or_else(|| target_of(&module), Ok)?;
        if !target.fits(&module) {
            target.adopt(module.to_mut())?;
        }
        Ok(Self {
            options,
            remarks: Remarks::default(),
            target,
            module,
            timings,
            #[cfg(feature = "readers")]
            source: None,
        })
    }

    /// The module, as far as the job has got.
    pub fn module(&self) -> &Module {
        &self.module
    }

    /// What it compiles for.
    pub fn target(&self) -> Target {
        self.target
    }

    /// Runs the level's passes and its tier. Without passes, each body is read only in its turn.
    pub fn compile(&mut self) -> Result<Code> {
        let optimizes = self.options.level != Level::O0;
        match self.target.architecture {
            #[cfg(any(feature = "cross", target_arch = "x86_64"))]
            Architecture::X86_64 => {
                self.compile_by(&move |context| lindworm_x86_64::compiler(context, optimizes))
            }
            #[cfg(any(feature = "cross", target_arch = "aarch64"))]
            Architecture::AArch64 => {
                self.compile_by(&move |context| lindworm_aarch64::compiler(context, optimizes))
            }
            #[cfg(not(feature = "cross"))]
            _ => Err(lindworm_ir::Error::unsupported(format!(
                "without the library's feature `objects`, code for {}",
                self.target
            ))),
        }
    }

    /// The same with a tier of the caller's. Each thread makes its own.
    pub fn compile_with<T: codegen::Target>(
        &mut self,
        new_tier: fn() -> Box<dyn Tier<T>>,
    ) -> Result<Code> {
        assert_eq!(T::ARCHITECTURE, self.target.architecture);
        self.compile_by(&move |context| Box::new(Compiler::new(context, new_tier())))
    }

    fn compile_by(&mut self, new_compiler: &generate::NewCompiler) -> Result<Code> {
        if self.options.is_listed {
            crate::object::check_listable(self.target)?;
        }
        let is_streamed =
            self.options.passes().is_none() && !lindworm_opt::needs_lowering(&self.module);
        if !is_streamed {
            self.optimize(true)?;
        }
        if self.target.system.is_windows() {
            lindworm_opt::check_unmanaged(&self.module)?;
        }
        let recorders = lindworm_opt::unwound_recorders(&self.module);
        if !recorders.is_empty() {
            lindworm_opt::unlink_on_unwinding(
                self.module.to_mut(),
                &recorders,
                self.target.system.is_windows(),
            );
        }
        requests::mark_far_variables(&mut self.module, self.options.code_model);
        if let Some(kept) = &self.options.frame_pointer {
            requests::state_default(self.module.to_mut(), "frame-pointer", kept);
        }
        match generate::generate(self, new_compiler) {
            // Text may call an intrinsic without declaring it, which shows only once a body is read.
            Err(_) if is_streamed && lindworm_opt::needs_lowering(&self.module) => {
                self.compile_by(new_compiler)
            }
            outcome => outcome,
        }
    }

    pub(crate) fn context(&self) -> Context {
        let (family, options) = (self.target.architecture.family(), &self.options);
        Context::new(
            Some(family),
            options.processor.clone(),
            Remarks::new(options.wants_remarks),
        )
        .shared_among(options.threads)
    }

    /// Loads every body, and runs the passes of the level and those that no level can do without.
    fn optimize(&mut self, is_for_code: bool) -> Result<()> {
        #[cfg(feature = "readers")]
        if let Some(source) = &self.source {
            let load = || {
                source.load_for_compiling(
                    self.module.to_mut(),
                    self.options.is_listed,
                    self.options.threads,
                )
            };
            self.timings.measure(Stage::ReadBodies, load)?;
        }
        let mut context = self.context();
        let Some(passes) = self.options.passes() else {
            return lindworm_opt::lower(self.module.to_mut(), &mut context, &mut ());
        };
        vetting::check_optimizable(&self.module)?;
        let module = self.module.to_mut();
        let converts_cleanups = is_for_code && self.target.system.is_windows();
        let outcome = self.timings.measure(Stage::Optimize, || {
            if converts_cleanups {
                lindworm_opt::cleanups_to_landing_pads(module);
            }
            lindworm_opt::optimize(module, passes, Reader::BackEnd, &mut context, &mut ())
        });
        self.remarks = context.remarks;
        outcome
    }

    /// Where the bodies lie that are still deferred.
    pub(crate) fn source(&self) -> Option<&dyn BodySource> {
        #[cfg(feature = "readers")]
        if let Some(source) = &self.source {
            return Some(source);
        }
        None
    }
}

#[cfg(feature = "readers")]
impl<'a> Job<'a> {
    /// Starts on text or bitcode.
    pub fn open(bytes: &'a [u8], options: Options, timings: &'a Timings) -> Result<Self> {
        let (module, source) = timings.measure(Stage::ReadModule, || crate::open(bytes))?;
        let mut job = Self::new(Cow::Owned(module), options, timings)?;
        job.source = Some(source);
        Ok(job)
    }

    /// Stops short of code, with the whole module as the back end would get it.
    pub fn load(&mut self) -> Result<()> {
        if let Some(source) = self
            .source
            .as_ref()
            .filter(|_| self.options.passes().is_none())
        {
            source.load(self.module.to_mut())?;
        }
        if self.options.passes().is_some() || lindworm_opt::needs_lowering(&self.module) {
            self.optimize(false)?;
        }
        Ok(())
    }

    /// The reader's warning, if debug information has been dropped so far.
    pub fn warning(&self) -> Option<String> {
        self.source.as_ref()?.warning()
    }
}

#[cfg(all(test, feature = "readers"))]
mod tests {
    use super::*;

    #[test]
    fn passes_learn_the_width_of_vectors_from_the_processor() {
        let timings = Timings::default();
        let text = b"target triple = \"x86_64\" define void @f() { ret void }";
        for (name, bytes) in [("", 16), ("x86-64-v3", 32)] {
            let mut job = Job::open(text, Options::default(), &timings).unwrap();
            job.options.processor.set_name(name);
            let function = job.module.globals.find(b"f").unwrap();
            let machine = job.context().target_of(&job.module, function);
            assert_eq!(machine.vector_bytes(), bytes);
        }
    }
}
