//! From IR text to what a program prints.

use std::path::{Path, PathBuf};
use std::process::Command;

use lindworm_aarch64::AArch64;
use lindworm_codegen::{FastTier, OptimizingTier, Tier};
use lindworm_driver::{Job, Options, Timings};
use lindworm_target::{Architecture, System, Target};
use lindworm_x86_64::X86;
use tempfile::TempDir;

use crate::spill_all::{Hostile, SpillAll};

/// Something that makes an object from IR.
#[derive(Clone, Copy, Debug)]
pub enum BackEnd {
    Fast,
    /// With each allocation checked.
    Optimizing,
    SpillAll,
    /// The `-O0` tier, through assembly.
    FastListed,
    /// The `-O2` tier, through assembly.
    OptimizingListed,
    Llc,
}

impl BackEnd {
    fn is_listed(self) -> bool {
        matches!(self, Self::FastListed | Self::OptimizingListed)
    }
}

/// The back ends that need no other program.
pub const OURS: [BackEnd; 4] = [
    BackEnd::Fast,
    BackEnd::Optimizing,
    BackEnd::OptimizingListed,
    BackEnd::SpillAll,
];

/// Where seeded tests start. Set `LINDWORM_SEED` to try other inputs.
pub fn seed() -> u64 {
    std::env::var("LINDWORM_SEED").map_or(1, |text| text.parse().expect("a number"))
}

pub fn tier<T: Hostile>(back_end: BackEnd) -> fn() -> Box<dyn Tier<T>> {
    match back_end {
        BackEnd::SpillAll => || Box::new(SpillAll::default()),
        BackEnd::Optimizing | BackEnd::OptimizingListed => || Box::new(OptimizingTier::checked()),
        _ => || Box::new(FastTier::default()),
    }
}

pub fn object(
    text: &str,
    target: Architecture,
    back_end: BackEnd,
    threads: usize,
) -> lindworm_ir::Result<Vec<u8>> {
    object_for(text, Target::linux(target), back_end, threads)
}

pub fn object_for(
    text: &str,
    target: Target,
    back_end: BackEnd,
    threads: usize,
) -> lindworm_ir::Result<Vec<u8>> {
    let options = Options {
        target: Some(target),
        threads: threads.try_into().ok(),
        is_listed: back_end.is_listed(),
        ..Options::default()
    };
    let timings = Timings::default();
    let mut job = Job::open(text.as_bytes(), options, &timings)?;
    let code = match target.architecture {
        Architecture::X86_64 => job.compile_with(tier::<X86>(back_end)),
        Architecture::AArch64 => job.compile_with(tier::<AArch64>(back_end)),
    };
    let code = code?;
    if !job.options.is_listed {
        return lindworm_driver::write_object(code);
    }
    let mut text = Vec::new();
    lindworm_elf::Object::new(code)?
        .write_assembly(&mut text)
        .unwrap();
    Ok(text)
}

pub fn output(command: &mut Command) -> String {
    let done = command
        .output()
        .unwrap_or_else(|error| panic!("{command:?} does not start: {error}"));
    let [out, errors] = [&done.stdout, &done.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    let last_line = out.lines().last().unwrap_or_default();
    assert!(
        done.status.success(),
        "{command:?} ended with {} after `{last_line}`\n{errors}",
        done.status
    );
    out.into_owned()
}

/// A directory for one test's files. Code for AArch64 is linked by a cross compiler and run by qemu.
pub struct Workshop {
    pub target: Architecture,
    pub system: System,
    directory: TempDir,
    files: usize,
}

impl Drop for Workshop {
    /// A test that fails leaves its files to look at.
    fn drop(&mut self) {
        self.directory.disable_cleanup(std::thread::panicking());
    }
}

impl Workshop {
    pub fn new(target: Architecture) -> Self {
        let directory = TempDir::new().unwrap();
        Self {
            target,
            system: System::Linux,
            directory,
            files: 0,
        }
    }

    pub fn for_target(target: Target) -> Self {
        let mut workshop = Self::new(target.architecture);
        workshop.system = target.system;
        workshop
    }

    pub fn whole_target(&self) -> Target {
        Target {
            architecture: self.target,
            system: self.system,
        }
    }

    pub fn file(&mut self, extension: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        self.files += 1;
        let path = self
            .directory
            .path()
            .join(format!("{}.{extension}", self.files));
        std::fs::write(&path, bytes).unwrap();
        path
    }

    pub fn compile(&mut self, text: &str, back_end: BackEnd) -> PathBuf {
        if !matches!(back_end, BackEnd::Llc) {
            let extension = if back_end.is_listed() { "s" } else { "o" };
            return self.file(
                extension,
                object_for(text, self.whole_target(), back_end, 1).unwrap(),
            );
        }
        let (source, object) = (self.file("ll", text), self.file("o", ""));
        let flags = [
            "-O1",
            "-filetype=obj",
            "-relocation-model=pic",
            "-mtriple",
            &self.whole_target().to_string(),
            "-o",
        ];
        output(Command::new("llc-22").args(flags).args([&object, &source]));
        object
    }

    /// Links objects and C sources, with flags that may also name libraries.
    pub fn link(&mut self, inputs: &[&Path], flags: &[&str]) -> PathBuf {
        self.files += 1;
        let linked = self.directory.path().join(format!("linked{}", self.files));
        let compiler = match self.target {
            Architecture::X86_64 => "cc",
            Architecture::AArch64 => "aarch64-linux-gnu-gcc",
        };
        output(
            Command::new(compiler)
                .args(inputs)
                .args(flags)
                .args(["-lm", "-o"])
                .arg(&linked),
        );
        linked
    }

    pub fn run(&mut self, inputs: &[&Path], flags: &[&str]) -> String {
        if self.system != System::Linux {
            return crate::platforms::run(self, inputs);
        }
        let program = self.link(inputs, flags);
        match self.target {
            Architecture::X86_64 => output(&mut Command::new(program)),
            Architecture::AArch64 => output(
                Command::new("qemu-aarch64")
                    .args(["-L", "/usr/aarch64-linux-gnu"])
                    .arg(program),
            ),
        }
    }
}

/// Fails with the lines that differ. Each line names what it is about.
pub fn assert_same_lines(actual: &str, expected: &str, what: impl std::fmt::Debug) {
    let differing: Vec<_> = actual
        .lines()
        .zip(expected.lines())
        .filter(|(a, b)| a != b)
        .collect();
    let shown: Vec<_> = differing
        .iter()
        .take(25)
        .map(|(a, b)| format!("     got {a}\nexpected {b}"))
        .collect();
    assert!(
        differing.is_empty(),
        "{what:?}: {} lines differ\n{}",
        differing.len(),
        shown.join("\n")
    );
    assert_eq!(actual.lines().count(), expected.lines().count(), "{what:?}");
    assert!(!expected.is_empty());
}
