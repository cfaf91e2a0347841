//! `lindworm-go`: a compiler for sequential Go. `docs/go.md` is its manual.

extern crate alloc;

mod check;
mod constant;
mod link;
mod lower;
mod runtime;
mod source;
mod tree;
mod types;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io, thread};

use clap::{Args, Parser, ValueEnum};
use lindworm::{Jit, Level, Module, Options};
use lindworm_output::signals;

use source::Sources;

/// Room for the deepest nesting that the checker accepts.
const FRONT_END_STACK: usize = 256 << 20;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Compiles sequential Go programs of one package.
#[derive(Parser)]
#[command(name = "lindworm-go", version)]
enum Action {
    /// Compile a program in memory and run it
    Run {
        #[command(flatten)]
        input: Input,
        /// The program's own arguments
        #[arg(last = true)]
        arguments: Vec<OsString>,
    },
    /// Compile a program to an executable, which `cc` links
    Build {
        #[command(flatten)]
        input: Input,
        /// Where to write, or - for standard output [default: the first file's name without .go, or with .ll]
        #[arg(short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Write LLVM IR, before any optimization, in place of an executable
        #[arg(long)]
        emit_llvm: bool,
    },
}

#[derive(Args)]
struct Input {
    /// How much to optimize
    #[arg(short = 'O', value_name = "LEVEL", default_value = "0")]
    effort: Effort,
    /// Add debug information
    #[arg(short = 'g')]
    is_described: bool,
    /// The files of the package main
    #[arg(required = true, value_name = "FILE.go")]
    files: Vec<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Effort {
    #[value(name = "0")]
    None,
    #[value(name = "2")]
    Full,
}

impl Input {
    fn level(&self) -> Level {
        match self.effort {
            Effort::None => Level::O0,
            Effort::Full => Level::O2,
        }
    }

    fn compile(&self) -> Outcome<Module> {
        let read = |path: &PathBuf| match fs::read(path) {
            Ok(bytes) => Ok((path.display().to_string(), bytes)),
            Err(error) => Err(format!("{}: {error}", path.display())),
        };
        let files = self.files.iter().map(read).collect::<Result<_, _>>()?;
        let front_end = || {
            let sources = Sources::load(files)?;
            let program = check::check(&sources)?;
            let module = lower::lower(&program, &sources, self.is_described)?;
            // Freeing the trees would take a tenth of the front end's time.
            std::mem::forget((program, sources));
            Ok(module)
        };
        thread::scope(|scope| {
            let thread = thread::Builder::new()
                .stack_size(FRONT_END_STACK)
                .spawn_scoped(scope, front_end)?;
            thread
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }
}

fn run(input: &Input, mut arguments: Vec<OsString>) -> Outcome<()> {
    let jit = Jit::with_level(input.level());
    jit.set_debugger_support(input.is_described);
    runtime::symbols().for_each(|(name, address)| jit.define(name, address));
    let loaded = jit.add(&input.compile()?)?;
    arguments.insert(0, input.files[0].with_extension("").into());
    // SAFETY: The program is checked Go, this is the only one, and it ends the process.
    unsafe {
        runtime::add_stack_maps(loaded.stack_maps())?;
        loaded.run_main(&arguments)?;
    }
    Ok(())
}

fn build(input: &Input, output: Option<PathBuf>, emit_llvm: bool) -> Outcome<()> {
    let first = Path::new(input.files[0].file_name().unwrap_or_default());
    let output = output.unwrap_or_else(|| first.with_extension(if emit_llvm { "ll" } else { "" }));
    let is_output = |file| {
        fs::canonicalize(file)
            .is_ok_and(|it| fs::canonicalize(&output).is_ok_and(|other| it == other))
    };
    if input.files.iter().any(is_output) {
        return Err(format!(
            "{}: the output would replace a source file",
            output.display()
        )
        .into());
    }
    let module = input.compile()?;
    signals::survive_the_file_size_limit();
    let (bytes, permissions) = if emit_llvm {
        (module.to_string().into_bytes(), 0o666)
    } else {
        let object = module.compile(&Options::new().level(input.level()))?;
        (signals::holding_interrupts(|| link::link(&object))?, 0o777)
    };
    let written = lindworm_output::write(&output, permissions, |file| file.write_all(&bytes));
    Ok(written.map_err(|error| format!("{}: cannot write it: {error}", output.display()))?)
}

fn main() -> ExitCode {
    let outcome = match Action::parse() {
        Action::Run { input, arguments } => run(&input, arguments),
        Action::Build {
            input,
            output,
            emit_llvm,
        } => build(&input, output, emit_llvm),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            _ = writeln!(io::stderr(), "{error}");
            ExitCode::FAILURE
        }
    }
}
