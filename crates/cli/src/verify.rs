//! `lindworm verify`

use std::path::PathBuf;

use lindworm_ir::Result;

use crate::files::Input;

#[derive(clap::Args)]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    input: PathBuf,
}

pub fn main(arguments: &Arguments) -> Result<()> {
    Input::open(&arguments.input)?.read().map(drop)
}
