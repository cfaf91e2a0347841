//! `lindworm run`

use std::ffi::OsString;
use std::path::PathBuf;

use lindworm_code::{Code, SymbolModel};
use lindworm_driver::{Stage, Timings};
use lindworm_ir::{Error, Result};
use lindworm_jit::Linker;

use crate::build::{self, Build};

use crate::system;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    build: Build,

    /// Make a shared library's symbols available; may be repeated
    #[arg(long, value_name = "LIBRARY")]
    load: Vec<PathBuf>,

    /// Run the IR in the interpreter, which stops at undefined behaviour
    #[arg(long, conflicts_with = "load")]
    interpret: bool,

    /// What `main` gets after the module's name
    #[arg(last = true, value_name = "ARGS")]
    program_arguments: Vec<OsString>,
}

/// Returns only if the program could not be started.
pub fn main(arguments: &Arguments) -> Result<()> {
    let (build, timings) = (&arguments.build, Timings::new(arguments.build.time));
    let input = build.input()?;
    let mut words = vec![build.inputs[0].clone().into_os_string()];
    words.extend_from_slice(&arguments.program_arguments);
    let mut job = build.open(&input, build.options(SymbolModel::Jit), &timings)?;
    if arguments.interpret {
        input.blame(job.load())?;
        build::report(&job, &input);
        std::process::exit(input.blame(crate::interpret::run(job.module(), &words))?);
    }
    let code = build::compile(job, &input)?;
    input.blame(start(code, &arguments.load, &words, &timings))
}

/// Links code in this process, runs its `main` and exits with its status.
pub fn start(
    code: Code,
    libraries: &[PathBuf],
    words: &[OsString],
    timings: &Timings,
) -> Result<()> {
    let explain = |error: lindworm_jit::Error| Error::new(error.message());
    let linker = Linker::new();
    for library in libraries {
        // SAFETY: Running this library is what the user asked for.
        unsafe { linker.load_library(library) }.map_err(explain)?;
    }
    let program = timings
        .measure(Stage::Output, || linker.load(code))
        .map_err(explain)?;
    crate::report(format_args!("{timings}"));
    system::restore(&words[0]);
    system::as_outermost_frame(|| {
        // SAFETY: Running this program is what the user asked for.
        let status = unsafe { program.run_main(words) }.map_err(explain)?;
        system::exit(status)
    })
}
