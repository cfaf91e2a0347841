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
    let input = Input::open(&arguments.input)?;
    let (_, warning) = input.blame(lindworm_driver::read(input.bytes()))?;
    input.warn(warning);
    Ok(())
}
