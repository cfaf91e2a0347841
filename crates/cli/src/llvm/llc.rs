//! `llc`

use std::num::NonZeroUsize;
use std::path::PathBuf;

use lindworm_code::SymbolModel;
use lindworm_driver::Timings;
use lindworm_ir::Result;

use super::convert::named_after;
use super::flags::Machine;
use crate::build::{self, FileType, Request};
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

    /// Use at most this many threads; the output is the same [default: one for each processor]
    #[arg(long, value_name = "N")]
    threads: Option<NonZeroUsize>,

    /// Accepted for LLVM's sake: the input is always verified
    #[arg(long, alias = "verify-machineinstrs")]
    disable_verify: bool,
}

impl Generation {
    pub fn request(&self) -> Result<Request> {
        let model = match self.relocation_model {
            RelocationModel::Static | RelocationModel::DynamicNoPic => SymbolModel::Static,
            RelocationModel::Pic => SymbolModel::Pic,
        };
        let triple = self.machine.mtriple.as_deref();
        Ok(Request {
            target: triple.map(str::parse).transpose()?,
            cpu: self.machine.mcpu.clone(),
            features: self.machine.mattr.clone(),
            is_lenient: true,
            threads: self.threads,
            ..Request::new(self.level, model)
        })
    }
}

pub fn main(arguments: Arguments) -> Result<()> {
    let mut request = arguments.generation.request()?;
    if let (None, Some(family)) = (request.target, arguments.march) {
        request.target = Some(family.replace('-', "_").parse()?);
    }
    request.sections = arguments.sections;
    let timings = Timings::new(arguments.time_passes);
    let code = request.compile(&Input::open(&arguments.input)?, &timings)?;
    let extension = match arguments.filetype {
        FileType::Asm => "s",
        FileType::Obj | FileType::Null => "o",
    };
    let beside = || named_after(&arguments.input, &["ll", "bc"], extension);
    let output = arguments.output.unwrap_or_else(beside);
    build::finish(code, arguments.filetype, &output, &timings)
}
