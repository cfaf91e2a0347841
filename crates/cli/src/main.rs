//! The `lindworm` command.

mod build;
mod compile;
mod files;
mod run;
mod verify;

use std::io::Write;
use std::process::ExitCode;

use clap::Parser;

/// LLVM's IR and back end, without LLVM. Input is LLVM IR, as text or bitcode.
#[derive(Parser)]
#[command(name = "lindworm", version)]
enum Command {
    /// Compile a module to an ELF object
    Compile(compile::Arguments),
    /// Compile a module into memory and run its `main`
    Run(run::Arguments),
    /// Check that a module is valid
    Verify(verify::Arguments),
}

/// Writes to standard error. If that is closed, there is nobody left to tell.
fn report(message: std::fmt::Arguments<'_>) {
    let _ = std::io::stderr().write_fmt(message);
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Compile(arguments) => compile::main(&arguments),
        Command::Run(arguments) => run::main(&arguments),
        Command::Verify(arguments) => verify::main(&arguments),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report(format_args!("{error}\n"));
            ExitCode::FAILURE
        }
    }
}
