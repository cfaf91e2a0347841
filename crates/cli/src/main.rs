//! The `lindworm` command.

mod allocator;
mod build;
mod compile;
mod crash;
mod files;
mod graph;
mod heap;

mod interpret;
mod linking;
mod llvm;
mod reduce;
mod run;
mod system;
mod testing;
mod verify;

use std::ffi::OsString;
use std::io::Write;
use std::process::ExitCode;

use clap::Parser;
use lindworm_ir::Result;
use lindworm_output::signals::{self, holding_interrupts};

#[global_allocator]
static ALLOCATOR: allocator::Allocator = allocator::Allocator;

/// LLVM's IR, optimizer and back end, without LLVM. Input is LLVM IR, as text or bitcode.
#[derive(Parser)]
#[command(name = "lindworm", version, after_help = llvm::HELP)]
enum Command {
    Compile(compile::Arguments),
    /// Compile modules into memory and run their `main`
    Run(run::Arguments),
    /// Check that a module is valid
    Verify(verify::Arguments),
    /// Shrink a module while a command still fails on it
    Reduce(reduce::Arguments),
    /// Draw a function's control flow, for Graphviz
    Graph(graph::Arguments),
    /// Run the RUN lines of test files
    Test(testing::Test),
    /// Write tests' CHECK lines from what their RUN lines print
    UpdateChecks(testing::UpdateChecks),
    /// Apply the edits of expected IR that failing Rust tests have recorded
    Remaster(testing::Remaster),
}

/// Writes to standard error. If that is closed, there is nobody left to tell.
fn report(message: std::fmt::Arguments<'_>) {
    let _ = std::io::stderr().write_fmt(message);
}

/// Shows the error, if there is one.
fn conclude(outcome: Result<()>) -> ExitCode {
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            report(format_args!("{error}\n"));
            ExitCode::FAILURE
        }
    }
}

fn dispatch(words: &[OsString]) -> ExitCode {
    if let Some(status) = llvm::dispatch(words) {
        return status;
    }
    // Setting up every command's flags would take as long as compiling a small module.
    if words.get(1).is_some_and(|word| word == "compile") {
        return conclude(compile::main(&compile::Arguments::parse_from(&words[1..])));
    }
    match Command::parse_from(words) {
        Command::Compile(arguments) => conclude(compile::main(&arguments)),
        Command::Run(arguments) => conclude(run::main(&arguments)),
        Command::Verify(arguments) => conclude(verify::main(&arguments)),
        Command::Reduce(arguments) => holding_interrupts(|| conclude(reduce::main(&arguments))),
        Command::Graph(arguments) => conclude(graph::main(&arguments)),
        Command::Test(arguments) => holding_interrupts(|| conclude(testing::test(&arguments))),
        Command::UpdateChecks(arguments) => {
            holding_interrupts(|| testing::update_checks(&arguments))
        }
        Command::Remaster(arguments) => conclude(testing::remaster(&arguments)),
    }
}

fn main() -> ExitCode {
    signals::survive_the_file_size_limit();
    let words: Vec<_> = std::env::args_os().collect();
    std::panic::catch_unwind(|| dispatch(&words)).unwrap_or_else(|_| crash::report(&words))
}
