//! `lindworm compile`

use std::path::PathBuf;

use lindworm_code::SymbolModel;
use lindworm_driver::{Timings, target_named};
use lindworm_ir::Result;

use crate::build::{self, Build, FileType, Sections};

/// Compile modules to one object, or to assembly
#[derive(clap::Parser)]
#[command(name = "compile", bin_name = "lindworm compile")]
pub struct Arguments {
    #[command(flatten)]
    build: Build,

    /// The file to write; `-` is standard output
    #[arg(short, value_name = "FILE")]
    output: PathBuf,

    /// Write assembly, not an object
    #[arg(short = 'S')]
    assembly: bool,

    /// The system to compile for [default: the module's, or else this one]
    #[arg(long, value_name = "TRIPLE")]
    target: Option<String>,

    #[command(flatten)]
    sections: Sections,
}

pub fn main(arguments: &Arguments) -> Result<()> {
    crate::heap::use_huge_pages(&arguments.build.inputs[0]);
    let (build, timings) = (&arguments.build, Timings::new(arguments.build.time));
    let mut options = build.options(SymbolModel::Pic);
    options.target = arguments.target.as_deref().map(target_named).transpose()?;
    options.is_listed = arguments.assembly;
    arguments.sections.apply(&mut options);
    let input = build.input()?;
    let code = build::compile(build.open(&input, options, &timings)?, &input)?;
    let file_type = if arguments.assembly {
        FileType::Asm
    } else {
        FileType::Obj
    };
    build::finish(code, &input, file_type, &arguments.output, &timings)
}
