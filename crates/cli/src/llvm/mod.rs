//! The commands that stand in for LLVM's tools.

mod convert;
mod filecheck;
mod flags;
mod link;
mod llc;
mod lli;
mod opt;
mod safepoints;
mod watch;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::Parser;
use lindworm_ir::Result;

pub const HELP: &str = "\
In place of LLVM's tools, also through a link of the same name:
  opt        Run passes on a module
  llc        Compile a module to assembly or an object
  lli        Run a module
  llvm-as    Turn text into bitcode
  llvm-dis   Turn bitcode into text
  llvm-link  Link modules into one
  FileCheck  Match a text against the CHECK lines of a file";

type Tool = fn(&[OsString]) -> ExitCode;

const TOOLS: &[(&str, Tool)] = &[
    ("opt", |words| run(words, opt::main)),
    ("llc", |words| run(words, llc::main)),
    ("lli", |words| run(words, lli::main)),
    ("llvm-as", |words| run(words, convert::assemble)),
    ("llvm-dis", |words| run(words, convert::disassemble)),
    ("llvm-link", |words| run(words, link::main)),
    ("FileCheck", filecheck::main),
];

fn run<A: Parser>(words: &[OsString], main: fn(A) -> Result<()>) -> ExitCode {
    match flags::parse(words) {
        Ok(arguments) => crate::conclude(main(arguments)),
        Err(status) => status,
    }
}

pub fn tool_names() -> impl Iterator<Item = &'static str> {
    TOOLS.iter().map(|tool| tool.0)
}

/// The tool that a program's path names, with or without a version as in `opt-22`.
pub fn tool_name(program: &OsString) -> Option<&'static str> {
    let name = Path::new(program).file_name()?.to_str()?;
    let name = name
        .strip_suffix(std::env::consts::EXE_SUFFIX)
        .unwrap_or(name);
    let name = name.trim_end_matches(|character| matches!(character, '0'..='9' | '-'));
    tool_names().find(|&tool| tool == name)
}

/// Runs the tool that the program's name or its first argument asks for, if either does.
pub fn dispatch(words: &[OsString]) -> Option<ExitCode> {
    let (name, arguments) = match tool_name(words.first()?) {
        Some(name) => (name, &words[1..]),
        None => (words.get(1)?.to_str()?, &words[2..]),
    };
    let (_, main) = TOOLS.iter().find(|tool| tool.0 == name)?;
    Some(main(arguments))
}
