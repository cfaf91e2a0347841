//! What the commands that compile have in common.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use lindworm_code::{Code, SymbolModel};
use lindworm_driver::{Job, Level, Options, Stage, Timings};
use lindworm_ir::{Error, Result};
use lindworm_target::{Processor, Target};

use crate::files::{self, Input};

/// The flags that `compile` and `run` share.
#[derive(clap::Args)]
pub struct Build {
    /// The modules, as text or bitcode, which are linked into one; `-` is standard input
    #[arg(required = true)]
    pub inputs: Vec<PathBuf>,
    /// 0 compiles fastest; 1 optimizes cheaply; 2 optimizes fully, as do 3, s and z
    #[arg(short = 'O', value_name = "LEVEL", default_value = "0", value_parser = parse_level)]
    pub level: Level,

    /// Use at most this many threads; the output is the same [default: one for each processor]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// The processor for functions that name none, such as `x86-64-v3` or `native`
    #[arg(long, value_name = "NAME")]
    pub cpu: Option<String>,

    /// Features to add or take away, such as `+avx2,-fma`
    #[arg(long, value_name = "LIST", allow_hyphen_values = true)]
    pub features: Vec<String>,

    /// Show what the optimizer inlined or vectorized, and why not, on standard error
    #[arg(long)]
    pub remarks: bool,

    /// Show where the time went, on standard error
    #[arg(long)]
    pub time: bool,
}

fn parse_level(word: &str) -> Result<Level, &'static str> {
    match word {
        "0" => Ok(Level::O0),
        "1" => Ok(Level::O1),
        "2" | "3" | "s" | "z" => Ok(Level::O2),
        _ => Err("the levels are 0, 1, 2, 3, s and z"),
    }
}

impl Build {
    /// The first input. Messages about the linked module name it.
    pub fn input(&self) -> Result<Input> {
        Input::open(&self.inputs[0])
    }

    /// Starts a job on the first input, with the others linked into it.
    pub fn open<'a>(
        &self,
        first: &'a Input,
        options: Options,
        timings: &'a Timings,
    ) -> Result<Job<'a>> {
        if self.inputs.len() == 1 {
            return open(first, options, timings);
        }
        let module = timings.measure(Stage::ReadModule, || {
            crate::linking::link_with(first, &self.inputs[1..])
        })?;
        first.blame(Job::new(std::borrow::Cow::Owned(module), options, timings))
    }

    pub fn options(&self, model: SymbolModel) -> Options {
        Options {
            processor: processor(self.cpu.as_deref(), &self.features, model),
            model,
            level: self.level,
            wants_remarks: self.remarks,
            threads: self.threads,
            ..Options::default()
        }
    }
}

/// The level that `-O` names.
pub fn level(number: u8) -> Level {
    match number {
        0 => Level::O0,
        1 => Level::O1,
        _ => Level::O2,
    }
}

/// Code that runs at once may use all that this machine has, unless a processor is named.
pub fn processor(name: Option<&str>, features: &[String], model: SymbolModel) -> Processor {
    let mut processor = Processor {
        features: features.join(","),
        is_host: model == SymbolModel::Jit,
        spares_named: model != SymbolModel::Jit,
        ..Processor::default()
    };
    if let Some(name) = name {
        processor.set_name(name);
    }
    processor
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

impl Sections {
    pub fn apply(self, options: &mut Options) {
        options.function_sections = self.function_sections;
        options.data_sections = self.data_sections;
    }
}

/// Starts a job on an input.
pub fn open<'a>(input: &'a Input, options: Options, timings: &'a Timings) -> Result<Job<'a>> {
    input.blame(Job::open(input.bytes(), options, timings))
}

/// Shows what a job has had to say about its input.
pub fn report(job: &Job, input: &Input) {
    crate::report(format_args!("{}", job.remarks));
    input.warn(job.warning());
}

/// Runs a job to its end, and shows its remarks and warnings.
pub fn compile(mut job: Job, input: &Input) -> Result<Code> {
    let code = job.compile();
    report(&job, input);
    // The process ends soon, and freeing the module piece by piece would only delay that.
    std::mem::forget(job);
    for warning in code.iter().flat_map(Code::warnings) {
        input.warn(Some(warning.clone()));
    }
    input.blame(code)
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
    /// An object file
    Obj,
    /// Nothing
    Null,
}

/// Writes the output, then the timings if they were measured.
pub fn finish(
    code: Code,
    input: &Input,
    file_type: FileType,
    path: &Path,
    timings: &Timings,
) -> Result<()> {
    if code.target().system != lindworm_target::System::Linux {
        let bytes =
            input.blame(timings.measure(Stage::Output, || lindworm_driver::write_object(code)))?;
        if file_type == FileType::Obj {
            files::write(path, |out| out.write_all(&bytes))?;
        }
        crate::report(format_args!("{timings}"));
        return Ok(());
    }
    // ELF streams out, without a copy in memory.
    let mut object = input.blame(lindworm_elf::Object::new(code))?;
    timings.measure(Stage::Output, || match file_type {
        FileType::Asm => files::write(path, |out| object.write_assembly(out)),
        FileType::Obj => files::write(path, |out| object.write_to(out)),
        FileType::Null => Ok(()),
    })?;
    // As in `compile`, the process ends soon.
    std::mem::forget(object);
    crate::report(format_args!("{timings}"));
    Ok(())
}
