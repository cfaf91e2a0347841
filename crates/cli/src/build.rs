//! What the commands that compile have in common.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use lindworm_code::{Code, SymbolModel};
use lindworm_driver::{Passes, Processor, Remarks, Settings, Source, Stage, Target, Timings};
use lindworm_ir::{Error, Module, Result};

use crate::files::{self, Input};

/// The flags that `compile` and `run` share.
#[derive(clap::Args)]
pub struct Build {
    /// The module, as text or bitcode; `-` is standard input
    pub input: PathBuf,

    /// 0 compiles fastest; 1 optimizes cheaply; 2 and 3 optimize fully
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 0)]
    #[arg(value_parser = clap::value_parser!(u8).range(..=3))]
    pub level: u8,

    /// Use at most this many threads; the output is the same [default: one for each processor]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// The processor to compile for, such as `x86-64-v3` or `native` [default: each function's own]
    #[arg(long, value_name = "NAME")]
    pub cpu: Option<String>,

    /// Features to add or take away, such as `+avx2,-fma`
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub features: Vec<String>,

    /// Show what the optimizer inlined, and why not, on standard error
    #[arg(long)]
    pub remarks: bool,

    /// Show where the time went, on standard error
    #[arg(long)]
    pub time: bool,
}

impl Build {
    pub fn request(&self, model: SymbolModel) -> Request {
        Request {
            passes: match self.level {
                0 => None,
                1 => Some(Passes::O1),
                _ => Some(Passes::O2),
            },
            shows_remarks: self.remarks,
            threads: self.threads,
            cpu: self.cpu.clone(),
            features: self.features.clone(),
            ..Request::new(self.level, model)
        }
    }
}

/// The flags that let a linker's `--gc-sections` drop what is not used.
#[derive(Clone, Copy, Default, clap::Args)]
pub struct Sections {
    /// Give each function a section of its own
    #[arg(long)]
    function_sections: bool,

    /// Give each variable a section of its own
    #[arg(long)]
    data_sections: bool,
}

/// How a command wants a module compiled.
pub struct Request {
    /// The back end's level, from 0 to 3.
    pub level: u8,
    /// The optimizer's, if it runs.
    pub passes: Option<Passes>,
    pub shows_remarks: bool,
    pub model: SymbolModel,
    /// Without it, the module's own, or else the host.
    pub target: Option<Target>,
    /// As `-mcpu` names it.
    pub cpu: Option<String>,
    /// As `-mattr` lists them, such as `+avx2`.
    pub features: Vec<String>,
    /// Whether an unknown processor or feature gets only a warning, as from LLVM's tools.
    pub is_lenient: bool,
    pub threads: Option<NonZeroUsize>,
    pub sections: Sections,
}

impl Request {
    pub fn new(level: u8, model: SymbolModel) -> Self {
        Self {
            level,
            passes: None,
            shows_remarks: false,
            model,
            target: None,
            cpu: None,
            features: Vec::new(),
            is_lenient: false,
            threads: None,
            sections: Sections::default(),
        }
    }

    fn processor(&self, target: Target) -> Processor {
        let (mut cpu, mut features) = (self.cpu.clone(), self.features.clone());
        if self.is_lenient {
            drop_unknown(target, &mut cpu, &mut features);
        }
        let mut processor = Processor {
            features: features.join(","),
            is_host: self.model == SymbolModel::Jit,
            ..Processor::default()
        };
        if let Some(name) = cpu {
            processor.set_name(&name);
        }
        processor
    }

    /// The driver's settings, for every command. Gives the module its target's data layout.
    fn settings(&self, module: &mut Module) -> Result<Settings> {
        let target = Target::choose(self.target, module)?;
        let settings = Settings {
            threads: self.threads,
            optimizes: self.level > 0,
            function_sections: self.sections.function_sections,
            data_sections: self.sections.data_sections,
            processor: self.processor(target),
            ..Settings::new(target, self.model)
        };
        settings.target.adopt(module)?;
        Ok(settings)
    }

    /// Opens an input for its target. If the optimizer is to run, reads the bodies and runs it.
    fn prepare<'a>(
        &self,
        input: &'a Input,
        timings: &Timings,
    ) -> Result<(Module, Source<'a>, Settings)> {
        let open = || lindworm_driver::open(input.bytes());
        let (mut module, source) = timings.measure(Stage::ReadModule, open)?;
        let settings = self.settings(&mut module)?;
        if let Some(passes) = self.passes {
            timings.measure(Stage::ReadBodies, || source.load_for_compiling(&mut module))?;
            let mut remarks = Remarks::new(self.shows_remarks);
            lindworm_driver::optimize(&mut module, passes, &settings, &mut remarks, timings)?;
            crate::report(format_args!("{remarks}"));
        }
        Ok((module, source, settings))
    }

    /// Compiles an input. Without the optimizer, it reads one body at a time.
    pub fn compile(&self, input: &Input, timings: &Timings) -> Result<Code> {
        let (module, source, settings) = input.blame(self.prepare(input, timings))?;
        let code = lindworm_driver::compile(&module, Some(&source), settings, timings);
        input.warn(source.warning());
        // The process ends soon, and freeing these piece by piece would only delay that.
        std::mem::forget((module, source));
        for warning in code.iter().flat_map(Code::warnings) {
            input.warn(Some(warning.clone()));
        }
        input.blame(code)
    }

    /// Reads a whole input for its target, and optimizes it if that is asked for.
    pub fn read(&self, input: &Input, timings: &Timings) -> Result<Module> {
        let (mut module, source, _) = input.blame(self.prepare(input, timings))?;
        if self.passes.is_none() {
            input.blame(source.load(&mut module))?;
        }
        input.warn(source.warning());
        Ok(module)
    }

    /// Compiles a module whose bodies are loaded.
    pub fn compile_loaded(&self, mut module: Module, timings: &Timings) -> Result<Code> {
        let settings = self.settings(&mut module)?;
        lindworm_driver::compile(&module, None, settings, timings)
    }
}

/// Treats `-mcpu` and `-mattr` as LLVM's tools do: a bare feature is added, and what the target
/// lacks is left out with a warning.
pub fn drop_unknown(target: Target, cpu: &mut Option<String>, features: &mut Vec<String>) {
    let is_known = |outcome: Result<()>| {
        let warn = |error: &Error| {
            crate::report(format_args!(
                "warning: {}, and is ignored\n",
                error.message()
            ))
        };
        outcome.inspect_err(warn).is_ok()
    };
    cpu.take_if(|name| name.is_empty() || !is_known(target.check_processor(name)));
    features.retain(|feature| !feature.is_empty());
    features.retain_mut(|feature| {
        if !feature.starts_with(['+', '-']) {
            feature.insert(0, '+');
        }
        is_known(target.check_feature(feature))
    });
}

/// What to write compiled code as.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum FileType {
    /// Assembly
    Asm,
    /// An ELF object
    Obj,
    /// Nothing
    Null,
}

/// Writes the output, then the timings if they were measured.
pub fn finish(code: Code, file_type: FileType, path: &Path, timings: &Timings) -> Result<()> {
    timings.measure(Stage::Output, || match file_type {
        FileType::Asm => files::write(path, |out| lindworm_elf::write_assembly(&code, out)),
        FileType::Obj => files::write(path, |out| lindworm_elf::write_to(&code, out)),
        FileType::Null => Ok(()),
    })?;
    crate::report(format_args!("{timings}"));
    std::mem::forget(code);
    Ok(())
}
