//! `lli`

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::PathBuf;

use lindworm_code::SymbolModel;
use lindworm_driver::{Job, Timings};

use lindworm_ir::{Error, Module, Result};

use super::llc::Generation;
use crate::files::Input;

/// Compiles a module into memory and runs it. Whatever follows the module goes to the program.
#[derive(clap::Parser)]
#[command(name = "lli")]
pub struct Arguments {
    /// The module, as text or bitcode; `-` is standard input
    #[arg(default_value = "-")]
    input: PathBuf,

    /// What `main` gets after the module's name
    #[arg(last = true, value_name = "ARGS")]
    program_arguments: Vec<OsString>,

    /// Link another module with it; may be repeated
    #[arg(long, value_name = "FILE")]
    extra_module: Vec<PathBuf>,

    /// Make a shared library's symbols available; may be repeated
    #[arg(long, visible_alias = "dlopen", value_name = "LIBRARY")]
    load: Vec<PathBuf>,

    /// The function to call in place of `main`
    #[arg(long, value_name = "NAME")]
    entry_function: Option<String>,

    /// What the program gets as its own name
    #[arg(long, value_name = "NAME")]
    fake_argv0: Option<OsString>,

    #[command(flatten)]
    generation: Generation,

    /// Accepted for LLVM's sake: there is one JIT
    #[arg(long, value_name = "KIND", value_parser = ["mcjit", "orc", "orc-lazy"])]
    jit_kind: Option<String>,

    /// Accepted for LLVM's sake: the JIT reaches any address
    #[arg(long, value_name = "MODEL", value_parser = ["small", "medium", "large"])]
    code_model: Option<String>,

    /// Accepted for LLVM's sake: the whole module is compiled before it starts
    #[arg(long, alias = "force-interpreter")]
    disable_lazy_compilation: bool,
}

pub fn main(arguments: Arguments) -> Result<()> {
    let mut options = arguments.generation.options()?;
    options.model = SymbolModel::Jit;
    let (input, timings) = (Input::open(&arguments.input)?, Timings::default());
    let job = if arguments.extra_module.is_empty() && arguments.entry_function.is_none() {
        crate::build::open(&input, options, &timings)?
    } else {
        let mut module = crate::linking::link_with(&input, &arguments.extra_module)?;
        if let Some(entry) = &arguments.entry_function {
            input.blame(make_main(&mut module, entry))?;
        }
        input.blame(Job::new(Cow::Owned(module), options, &timings))?
    };
    let code = arguments.generation.compile(job, &input)?;
    let mut words = vec![arguments.fake_argv0.unwrap_or(arguments.input.into())];
    words.extend(arguments.program_arguments);
    input.blame(crate::run::start(code, &arguments.load, &words, &timings))
}

/// Gives a function the name `main`, and takes that name from any other.
fn make_main(module: &mut Module, entry: &str) -> Result<()> {
    let found = module.globals.find(entry.as_bytes());
    let function = found.filter(|&global| module.globals[global].body().is_some());
    let function =
        function.ok_or_else(|| Error::new(format!("the module defines no function @{entry}")))?;
    while let Err(holder) = module.globals.rename(function, b"main") {
        let renamed = module.globals.rename(holder, b"");
        renamed.expect("any number of globals may have no name");
    }
    Ok(())
}
