//! Runs the system's assembler.

use std::io;
use std::process::Command;

use lindworm_ir::{Error, Result};
use lindworm_target::Target;

use super::{CodeBuilder, FRAGMENT, frames};
use crate::SymbolModel;

impl CodeBuilder<'_> {
    pub(super) fn assemble(&mut self) -> Result<()> {
        let input = self.assembler_input();
        self.name_versions(&input)?;
        let assembler = &self.code.target.architecture.facts().assembler;
        let is_native = Target::host() == Some(Target::linux(self.code.target.architecture));
        let program = if is_native {
            "as"
        } else {
            assembler.foreign_name
        };
        match run(program, assembler.option, &input) {
            Ok(Ok(object)) if self.model == SymbolModel::Jit => {
                frames::check(&object).and_then(|()| self.import(&object))
            }
            Ok(Ok(object)) => self.import(&object),
            Ok(Err(complaints)) => Err(self.complaint(&complaints)),
            Err(cause) => {
                let message = format!(
                    "assembly needs `{program}` from GNU binutils, which could not be run: {cause}"
                );
                Err(self.blame(0, Error::new(message)))
            }
        }
    }

    /// The module's assembly comes first, since templates may use its macros.
    fn assembler_input(&self) -> Vec<u8> {
        let mut input = Vec::from(*b"# 1 \"module asm\"\n");
        for line in self.module.assembly.split(|&byte| byte == b'\n') {
            input.extend_from_slice(line);
            // That is LLVM's default, but not the assembler's.
            if line.trim_ascii() == b".intel_syntax" {
                input.extend_from_slice(b" noprefix");
            }
            input.push(b'\n');
        }
        let assembler = &self.code.target.architecture.facts().assembler;
        input.extend_from_slice(assembler.usual_syntax.as_bytes());
        input.extend_from_slice(&self.assembly.text);
        if self.model == SymbolModel::Jit {
            input.extend_from_slice(frames::MARK_START.as_bytes());
        }
        [self.stand_ins(&input), input].concat()
    }

    /// The first error among the assembler's complaints.
    fn complaint(&self, complaints: &str) -> Error {
        let mut errors = complaints
            .lines()
            .filter_map(|line| line.split_once(" Error: "));
        let (place, message) = errors.next().unwrap_or(("", complaints.trim()));
        let number = place
            .strip_prefix(FRAGMENT)
            .and_then(|rest| rest.split(':').next()?.parse().ok());
        match number {
            Some(number) => {
                self.blame(number, Error::new(format!("in inline assembly: {message}")))
            }
            None => Error::new(format!("in module assembly: {message}")),
        }
    }
}

/// The object, or what the assembler said instead.
fn run(program: &str, option: &str, input: &[u8]) -> io::Result<Result<Vec<u8>, String>> {
    let directory = tempfile::tempdir()?;
    let [source, object] = ["input.s", "output.o"].map(|name| directory.path().join(name));
    std::fs::write(&source, input)?;
    let mut command = Command::new(program);
    let output = command
        .env("LC_ALL", "C")
        .arg(option)
        .arg(&source)
        .arg("-o")
        .arg(&object)
        .output()?;
    Ok(match output.status.success() {
        true => Ok(std::fs::read(object)?),
        false => Err(String::from_utf8_lossy(&output.stderr).into_owned()),
    })
}
