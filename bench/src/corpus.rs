//! The programs in `corpus/`, built to IR, and the `lindworm` command that is measured on them.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Result, ensure};
use serde::Deserialize;

use crate::measure::{Cost, run};

#[derive(clap::Args)]
pub struct Arguments {
    /// Where the built corpus is kept; building it takes a few minutes, once
    #[arg(long, default_value = concat!(env!("CARGO_MANIFEST_DIR"), "/target/corpus"))]
    directory: PathBuf,
}

/// An entry of the corpus's manifest.
#[derive(Deserialize)]
pub struct Program {
    pub name: String,
    modules: HashMap<String, HashMap<String, String>>,
    link: Vec<String>,
    args: Vec<String>,
    expected: String,
}

#[derive(Deserialize)]
struct Manifest {
    programs: Vec<Program>,
}

pub struct Corpus {
    pub lindworm: PathBuf,
    pub programs: Vec<Program>,
    directory: PathBuf,
}

/// The command to measure: the one that `LINDWORM` names, or else a fresh release build.
pub fn build_command() -> Result<PathBuf> {
    if let Some(path) = std::env::var_os("LINDWORM") {
        return Ok(path.into());
    }
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    run(Command::new("cargo")
        .args(["build", "--release"])
        .current_dir(&root))?;
    Ok(root.join("target/release/lindworm"))
}

impl Arguments {
    /// Builds the command and the corpus, as far as they are out of date.
    pub fn prepare(self) -> Result<Corpus> {
        self.build(&[])
    }

    /// The same, with a corpus for AArch64 in a directory beside the host's.
    pub fn prepare_for_aarch64(mut self) -> Result<Corpus> {
        self.directory.as_mut_os_string().push("-aarch64");
        self.build(&["--target", "aarch64-linux-gnu"])
    }

    /// The same, with a corpus that has debug information.
    pub fn prepare_with_debug_info(mut self) -> Result<Corpus> {
        self.directory.as_mut_os_string().push("-debug");
        self.build(&["-g"])
    }

    fn build(self, flags: &[&str]) -> Result<Corpus> {
        let (bench, directory) = (Path::new(env!("CARGO_MANIFEST_DIR")), self.directory);
        let lindworm = build_command()?;
        run(Command::new(bench.join("corpus/build.py"))
            .arg(&directory)
            .args(flags)
            .args(["--reference-opt", "0"]))?;
        let manifest: Manifest =
            serde_json::from_slice(&std::fs::read(directory.join("manifest.json"))?)?;
        Ok(Corpus {
            lindworm,
            programs: manifest.programs,
            directory,
        })
    }
}

impl Corpus {
    /// The module of a form (`O0`, `raw` or `O2`) and kind (`bc` or `ll`).
    pub fn module(&self, program: &Program, form: &str, kind: &str) -> PathBuf {
        self.directory.join(&program.modules[form][kind])
    }

    /// Where one side of a comparison puts its object.
    pub fn object(&self, side: usize) -> PathBuf {
        self.directory.join(format!("measured-{side}.o"))
    }

    /// Links one side's object, runs it, and checks what it prints.
    pub fn execute(&self, program: &Program, side: usize) -> Result<Cost> {
        self.check(program, &mut Command::new(self.link("cc", program, side)?))
    }

    /// The same for AArch64, under qemu, where times mean nothing.
    pub fn emulate(&self, program: &Program, side: usize) -> Result<()> {
        let executable = self.link("aarch64-linux-gnu-gcc", program, side)?;
        self.check(
            program,
            Command::new("qemu-aarch64")
                .args(["-L", "/usr/aarch64-linux-gnu"])
                .arg(executable),
        )
        .map(drop)
    }

    fn link(&self, compiler: &str, program: &Program, side: usize) -> Result<PathBuf> {
        let (object, executable) = (self.object(side), self.object(side).with_extension(""));
        run(Command::new(compiler)
            .arg(object)
            .args(&program.link)
            .args(["-lm", "-o"])
            .arg(&executable))?;
        Ok(executable)
    }

    fn check(&self, program: &Program, command: &mut Command) -> Result<Cost> {
        let cost = run(command.args(&program.args))?;
        let expected = std::fs::read(self.directory.join(&program.expected))?;
        ensure!(
            cost.output == expected,
            "{} printed something else",
            program.name
        );
        Ok(cost)
    }
}
