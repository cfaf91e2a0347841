//! `llc`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use lindworm_code::{Code, SymbolModel};
use lindworm_driver::{Job, Options, Timings, target_named};
use lindworm_ir::Result;

use super::convert::named_after;
use super::flags::Machine;
use crate::build::{self, FileType};
use crate::files::Input;

/// Compiles a module to assembly or an object.
#[derive(clap::Parser)]
#[command(name = "llc")]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(default_value = "-")]
    input: PathBuf,

    /// The file to write [default: the input's name with `.s` or `.o`]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,

    /// What to write
    #[arg(long, default_value = "asm")]
    filetype: FileType,

    /// The processor family, if there is no -mtriple
    #[arg(long, value_name = "NAME")]
    march: Option<String>,

    #[command(flatten)]
    generation: Generation,

    /// How far from the code variables may lie [default: the module's]
    #[arg(long, value_name = "MODEL", value_parser = ["tiny", "small", "kernel", "medium", "large"])]
    code_model: Option<String>,
    /// Show where the time went, on standard error
    #[arg(long)]
    time_passes: bool,

    #[command(flatten)]
    sections: build::Sections,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum RelocationModel {
    Static,
    Pic,
    DynamicNoPic,
}

/// The flags that `llc` and `lli` share.
#[derive(clap::Args)]
pub struct Generation {
    /// 0 uses the fast tier, and 1 to 3 the optimizing one
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2)]
    #[arg(value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,

    #[command(flatten)]
    machine: Machine,

    /// Whether an object is for a fixed address or position-independent
    #[arg(long, value_name = "MODEL", default_value = "static")]
    relocation_model: RelocationModel,

    /// Which functions keep a frame pointer, of those that do not say
    #[arg(long, value_name = "WHICH", value_parser = ["all", "non-leaf", "non-leaf-no-reserve", "reserved", "none"])]
    frame_pointer: Option<String>,
    /// Use at most this many threads; the output is the same [default: one for each processor]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Accepted for LLVM's sake: the input is always verified
    #[arg(long, alias = "verify-machineinstrs")]
    disable_verify: bool,
}

impl Generation {
    pub fn options(&self) -> Result<Options> {
        let model = match self.relocation_model {
            RelocationModel::Static | RelocationModel::DynamicNoPic => SymbolModel::Static,
            RelocationModel::Pic => SymbolModel::Pic,
        };
        let triple = self.machine.mtriple.as_deref();
        Ok(Options {
            target: triple.map(target_named).transpose()?,
            model,
            level: build::level(self.level),
            skips_passes: true,
            frame_pointer: self.frame_pointer.clone(),
            threads: self.threads,
            ..Options::default()
        })
    }

    /// Runs a job for as much of `-mcpu` and `-mattr` as its target knows.
    pub fn compile(&self, mut job: Job, input: &Input) -> Result<Code> {
        let (mut cpu, mut features) = (self.machine.mcpu.clone(), self.machine.mattr.clone());
        build::drop_unknown(job.target(), &mut cpu, &mut features);
        job.options.processor = build::processor(cpu.as_deref(), &features, job.options.model);
        build::compile(job, input)
    }
}

pub fn main(arguments: Arguments) -> Result<()> {
    crate::heap::use_huge_pages(&arguments.input);
    let mut options = arguments.generation.options()?;
    if let (None, Some(family)) = (options.target, arguments.march) {
        options.target = Some(target_named(&family.replace('-', "_"))?);
    }
    options.code_model = arguments
        .code_model
        .and_then(|it| lindworm_ir::CodeModel::from_keyword(it.as_bytes()));
    options.is_listed = arguments.filetype == FileType::Asm;
    arguments.sections.apply(&mut options);
    let timings = Timings::new(arguments.time_passes);
    let input = Input::open(&arguments.input)?;
    let job = build::open(&input, options, &timings)?;
    let code = arguments.generation.compile(job, &input)?;
    let extension = match arguments.filetype {
        FileType::Asm => "s",
        FileType::Obj | FileType::Null => "o",
    };
    let beside = || named_after(&arguments.input, &["ll", "bc"], extension);
    let output = arguments.output.unwrap_or_else(beside);
    build::finish(code, &input, arguments.filetype, &output, &timings)
}
