//! `lindworm compile`

use std::path::PathBuf;

use lindworm_code::SymbolModel;
use lindworm_driver::{Stage, Timings};
use lindworm_ir::Result;

use crate::build::Build;
use crate::files::{self, Input};

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    build: Build,

    /// The object to write; `-` is standard output
    #[arg(short, value_name = "FILE")]
    output: PathBuf,

    /// The system to compile for [default: the module's, or else this one]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,
}

pub fn main(arguments: &Arguments) -> Result<()> {
    let (build, timings) = (&arguments.build, Timings::new(arguments.build.time));
    let target = arguments.target.as_deref().map(str::parse).transpose()?;
    let code = build.compile(
        &Input::open(&build.input)?,
        target,
        SymbolModel::Pic,
        &timings,
    )?;
    let write = || files::write(&arguments.output, |out| lindworm_elf::write_to(&code, out));
    timings.measure(Stage::Output, write)?;
    crate::report(format_args!("{timings}"));
    std::mem::forget(code);
    Ok(())
}
