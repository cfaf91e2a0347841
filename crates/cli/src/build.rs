//! What the commands that compile have in common.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use lindworm_code::{Code, SymbolModel};
use lindworm_driver::{Settings, Stage, Target, Timings};
use lindworm_ir::Result;

use crate::files::Input;

#[derive(clap::Args)]
pub struct Build {
    /// The module, as text or bitcode; `-` is standard input
    pub input: PathBuf,

    /// How much to optimize
    #[arg(short = 'O', value_name = "LEVEL", default_value = "0", value_parser = ["0"])]
    pub level: String,

    /// Use at most this many threads; the output is the same [default: one for each processor]
    #[arg(long, value_name = "N")]
    pub threads: Option<NonZeroUsize>,

    /// Show where the time went, on standard error
    #[arg(long)]
    pub time: bool,
}

impl Build {
    /// Compiles an input for a target, or else for its own.
    pub fn compile(
        &self,
        input: &Input,
        target: Option<Target>,
        model: SymbolModel,
        timings: &Timings,
    ) -> Result<Code> {
        let opened = timings.measure(Stage::ReadModule, || lindworm_driver::open(input.bytes()));
        let (mut module, source) = input.blame(opened)?;
        let settings = Settings {
            target: input.blame(Target::choose(target, &module))?,
            model,
            threads: self.threads,
        };
        input.blame(settings.target.adopt(&mut module))?;
        let code = lindworm_driver::compile(&module, Some(&source), settings, timings);
        input.warn(source.warning());
        // The process ends soon, and freeing these piece by piece would only delay that.
        std::mem::forget((module, source));
        input.blame(code)
    }
}
