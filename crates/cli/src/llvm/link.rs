//! `llvm-link`

use std::path::PathBuf;

use lindworm_ir::link::{LinkOptions, Linker};
use lindworm_ir::{Module, Result};

use super::convert::Output;
use crate::linking::add;

/// Links modules into one.
#[derive(clap::Parser)]
#[command(name = "llvm-link")]
pub struct Arguments {
    /// The modules, as text or bitcode; `-` is standard input
    #[arg(required = true)]
    inputs: Vec<PathBuf>,

    #[command(flatten)]
    output: Output,

    /// Link a module last, and let its definitions replace earlier ones; may be repeated
    #[arg(long = "override", value_name = "FILE")]
    overrides: Vec<PathBuf>,

    /// After the first module, take only the definitions that are needed
    #[arg(long)]
    only_needed: bool,

    /// Make what is taken after the first module internal
    #[arg(long)]
    internalize: bool,

    /// Show no warnings about linking
    #[arg(long)]
    suppress_warnings: bool,
}

pub fn main(arguments: Arguments) -> Result<()> {
    let mut module = Module::default();
    module.identifier = b"llvm-link".into();
    module.source_filename = b"llvm-link".into();
    let mut linker = Linker::new(module);
    for (index, path) in arguments
        .inputs
        .iter()
        .chain(&arguments.overrides)
        .enumerate()
    {
        let options = LinkOptions {
            overrides: index >= arguments.inputs.len(),
            only_needed: arguments.only_needed && index > 0,
            internalize: arguments.internalize && index > 0,
        };
        add(&mut linker, path, options, !arguments.suppress_warnings)?;
    }
    let module = linker.finish();
    lindworm_ir::verify::verify(&module)?;
    arguments.output.write(&module)
}
