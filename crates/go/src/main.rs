//! `lindworm-go`: a compiler for Go. `docs/go.md` is its manual.

extern crate alloc;

mod check;
mod compile;
mod constant;
mod error;
mod escape;
mod link;
mod lower;
mod machine;
mod program;
mod runtime;
mod source;
mod syntax;
mod testing;
mod tree;
mod types;

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use clap::Parser;
use lindworm::Jit;
use lindworm_output::signals;

use compile::{Compiled, Flags};
use source::Request;

type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// Compiles Go 1.26, with the library of an installed Go.
#[derive(Parser)]
#[command(name = "lindworm-go", version)]
enum Action {
    /// Compile a program in memory and run it
    Run {
        #[command(flatten)]
        flags: Flags,
        /// The files of the package main, or its folder or import path
        #[arg(required = true, value_name = "FILE.go|PACKAGE")]
        inputs: Vec<PathBuf>,
        /// The program's own arguments
        #[arg(last = true)]
        arguments: Vec<OsString>,
    },
    /// Compile a program to an executable, which `cc` links, or check another package
    Build {
        #[command(flatten)]
        flags: Flags,
        /// The files of one package, or its folder or import path
        #[arg(default_value = ".", value_name = "FILE.go|PACKAGE")]
        inputs: Vec<PathBuf>,
        /// Where to write, or - for standard output [default: the name of the first file or of the package]
        #[arg(short, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Write LLVM IR, before any optimization, in place of an executable
        #[arg(long)]
        emit_llvm: bool,
    },
    /// Run the tests, examples and benchmarks of packages
    Test(testing::Options),
}

/// One input that is no file, and is not named as one, is a package.
fn request(inputs: &[PathBuf]) -> Request<'_> {
    match inputs {
        [only] if !only.is_file() && only.extension().is_none_or(|it| it != "go") => only
            .to_str()
            .map_or(Request::Files(inputs), Request::Package),
        _ => Request::Files(inputs),
    }
}

/// The first file without its extension, or the package's folder.
fn program_name(inputs: &[PathBuf], compiled: &Compiled) -> PathBuf {
    match request(inputs) {
        Request::Files(_) => inputs[0].with_extension(""),
        _ => compiled.root.folder.clone(),
    }
}

fn run(flags: &Flags, inputs: &[PathBuf], mut arguments: Vec<OsString>) -> Outcome<()> {
    let compiled = flags.compile(request(inputs))?;
    let Some(module) = &compiled.module else {
        return Err(format!("package {} is not a main package", compiled.root.name).into());
    };
    machine::Machine::require_host()?;
    let jit = Jit::with_level(flags.level());
    jit.set_debugger_support(flags.is_described);
    runtime::symbols().for_each(|(name, address)| jit.define(name, address));
    let loaded = jit.add(module)?;
    arguments.insert(0, program_name(inputs, &compiled).into());
    // SAFETY: The program is checked Go, this is the only one, and it ends the process, so its
    // stack maps stay loaded.
    unsafe {
        runtime::set_stack_maps(loaded.stack_maps());
        loaded.run_main(&arguments)?;
    }
    Ok(())
}

fn build(
    flags: &Flags,
    inputs: &[PathBuf],
    output: Option<PathBuf>,
    emit_llvm: bool,
) -> Outcome<()> {
    let compiled = flags.compile(request(inputs))?;
    let Some(module) = &compiled.module else {
        return Ok(());
    };
    let mut name = program_name(inputs, &compiled)
        .file_name()
        .unwrap_or_default()
        .to_owned();
    name.push(if emit_llvm { ".ll" } else { "" });
    let output = output.unwrap_or(name.into());
    let is_output = |file: &Path| {
        fs::canonicalize(file)
            .is_ok_and(|it| fs::canonicalize(&output).is_ok_and(|other| it == other))
    };
    if inputs
        .iter()
        .map(PathBuf::as_path)
        .chain(compiled.root_files.iter().copied())
        .any(is_output)
    {
        return Err(format!(
            "{}: the output would replace a source file",
            output.display()
        )
        .into());
    }
    signals::survive_the_file_size_limit();
    let (bytes, permissions) = if emit_llvm {
        (module.to_string().into_bytes(), 0o666)
    } else {
        (flags.executable(module)?, 0o777)
    };
    let written = lindworm_output::write(&output, permissions, |file| file.write_all(&bytes));
    std::mem::forget(compiled);
    Ok(written.map_err(|error| format!("{}: cannot write it: {error}", output.display()))?)
}

/// Go's flags are words after one dash. Ours take two, and either spelling is accepted.
fn arguments() -> impl Iterator<Item = OsString> {
    let mut are_ours = true;
    std::env::args_os().map(move |word| {
        are_ours &= word != "--" && word != "-args";
        match word.to_str().and_then(|it| it.strip_prefix('-')) {
            Some("args") => "--".into(),
            Some(flag)
                if are_ours
                    && testing::LONG_FLAGS.contains(&flag.split('=').next().unwrap_or(flag)) =>
            {
                format!("--{flag}").into()
            }
            _ => word,
        }
    })
}

fn main() -> ExitCode {
    let outcome = match Action::parse_from(arguments()) {
        Action::Run {
            flags,
            inputs,
            arguments,
        } => run(&flags, &inputs, arguments).map(|()| true),
        Action::Build {
            flags,
            inputs,
            output,
            emit_llvm,
        } => build(&flags, &inputs, output, emit_llvm).map(|()| true),
        Action::Test(options) => testing::test(&options),
    };
    match outcome.inspect_err(|error| _ = writeln!(io::stderr(), "{error}")) {
        Ok(true) => ExitCode::SUCCESS,
        _ => ExitCode::FAILURE,
    }
}
