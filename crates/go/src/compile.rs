//! The way from a request to a module, and on to an executable.

use std::path::Path;
use std::thread;

use clap::{Args, ValueEnum};
use lindworm::{Level, Module, Options};
use lindworm_output::signals;

use crate::check::Checker;
use crate::lower::{self, Settings};
use crate::machine::Machine;
use crate::program::Program;
use crate::source::{self, Package, Request, Sources, Toolchain, leak};
use crate::{Outcome, link};

/// Room for the deepest nesting that the parser and the checker accept.
const FRONT_END_STACK: usize = 256 << 20;

#[derive(Args)]
pub struct Flags {
    /// How much to optimize
    #[arg(short = 'O', value_name = "LEVEL", default_value = "0")]
    effort: Effort,
    /// Add debug information
    #[arg(short = 'g')]
    pub is_described: bool,
    /// More build tags
    #[arg(long, value_delimiter = ',', value_name = "TAG,...")]
    tags: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Effort {
    #[value(name = "0")]
    None,
    #[value(name = "2")]
    Full,
}

pub struct Compiled {
    /// The package that was asked for.
    pub root: &'static Package,
    pub root_files: Vec<&'static Path>,
    /// None for a package other than `main`, which is only checked.
    pub module: Option<Module>,
}

impl Flags {
    pub fn level(&self) -> Level {
        match self.effort {
            Effort::None => Level::O0,
            Effort::Full => Level::O2,
        }
    }

    pub fn toolchain(&self) -> Outcome<Toolchain> {
        Ok(Toolchain::new(&self.tags, Machine::wanted()?.architecture))
    }

    pub fn compile(&self, request: Request) -> Outcome<Compiled> {
        thread::scope(|scope| {
            let thread = thread::Builder::new()
                .stack_size(FRONT_END_STACK)
                .spawn_scoped(scope, || self.front_end(request))?;
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    fn front_end(&self, request: Request) -> Outcome<Compiled> {
        let (sources, errors) = source::load(request, &self.toolchain()?);
        let sources: &Sources = leak(sources);
        if !errors.is_empty() {
            return Err(sources.show(errors).into());
        }
        let (program, root) = (
            Box::leak(Box::new(Program::new(Checker::new(sources)))),
            &sources.packages[sources.root],
        );
        let settings = Settings {
            triple: Machine::wanted()?.triple,
            is_optimized: self.effort == Effort::Full,
            is_described: self.is_described,
        };
        let is_wanted = root.name == "main" && program.checker.errors.is_empty();
        let module = is_wanted
            .then(|| lower::lower(program, settings))
            .transpose();
        let mut errors = std::mem::take(&mut program.checker.errors);
        let root_files = root
            .files
            .iter()
            .map(|&it| Path::new(&sources.files[it].path))
            .collect();
        match module.map_err(|error| errors.push(error)) {
            Ok(module) if errors.is_empty() => Ok(Compiled {
                root,
                root_files,
                module,
            }),
            _ => Err(sources.show(errors).into()),
        }
    }

    pub fn executable(&self, module: &Module) -> Outcome<Vec<u8>> {
        Machine::require_host()?;
        let object = module.compile(&Options::new().level(self.level()))?;
        signals::holding_interrupts(|| link::link(&object))
    }
}
