//! `lindworm reduce`: shrinks a module while a command still fails on it.
//!
//! Each kind of cut is tried on halves of its candidates, then quarters, and so on down to single
//! ones, as in Zeller's delta debugging. That repeats until a round gains nothing.

mod cuts;

use std::ffi::OsString;
use std::io::{Read, Seek};

use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use lindworm_ir::verify::verify;
use lindworm_ir::{Error, Module, Result};
use lindworm_output::signals;

use crate::files::{self, Input};
use cuts::{CUTS, Chooser, Cut};

#[derive(clap::Args)]
pub struct Arguments {
    /// The module, as text or bitcode
    input: PathBuf,

    /// The file to write, as text; it is replaced at each gain
    #[arg(short, value_name = "FILE")]
    output: PathBuf,

    /// Count a failure only if the command prints this
    #[arg(long, value_name = "TEXT")]
    matching: Option<String>,

    /// Stop the command after this long, which counts as no failure
    #[arg(long, value_name = "SECONDS", default_value_t = 60)]
    timeout: u64,

    /// The command. It gets each smaller module's file in place of `{}`, or else as its last argument
    #[arg(last = true, required = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

pub fn main(arguments: &Arguments) -> Result<()> {
    let input = Input::open(&arguments.input)?;
    let module = input.read()?;
    let (text, folder) = (
        lindworm_text::print(&module),
        tempfile::tempdir().map_err(cannot_run)?,
    );
    let judge = Judge {
        arguments,
        file: folder.path().join("candidate.ll"),
    };
    let Some(failure) = judge.failure(&text)? else {
        return input.blame(Err(Error::new(
            "the command does not fail on this module, so there is nothing to keep",
        )));
    };
    let mut reducer = Reducer {
        judge,
        failure,
        module,
        text,
    };
    let first_size = reducer.text.len();
    reducer.save()?;
    loop {
        let size = reducer.text.len();
        CUTS.iter().try_for_each(|&cut| reducer.try_all(cut))?;
        if reducer.text.len() >= size {
            crate::report(format_args!(
                "{first_size} bytes became {}\n",
                reducer.text.len()
            ));
            return Ok(());
        }
    }
}

fn cannot_run(error: std::io::Error) -> Error {
    Error::new(format!("cannot run the command: {error}"))
}

struct Judge<'a> {
    arguments: &'a Arguments,
    file: PathBuf,
}

impl Judge<'_> {
    /// How the command fails on a module, if it does.
    fn failure(&self, text: &str) -> Result<Option<ExitStatus>> {
        let (status, printed) = self.run(text).map_err(cannot_run)?;
        if signals::is_interrupted() {
            return Err(Error::new("the reduction was stopped"));
        }
        let wanted = self.arguments.matching.as_deref().unwrap_or_default();
        Ok(status.filter(|status| {
            !status.success() && String::from_utf8_lossy(&printed).contains(wanted)
        }))
    }

    fn run(&self, text: &str) -> std::io::Result<(Option<ExitStatus>, Vec<u8>)> {
        std::fs::write(&self.file, text)?;
        let mut words = self.arguments.command.clone();
        if !words.iter().any(|word| word == "{}") {
            words.push("{}".into());
        }
        words
            .iter_mut()
            .filter(|word| *word == "{}")
            .for_each(|word| *word = self.file.clone().into());
        let mut log = tempfile::tempfile()?;
        // A compiler saves its input at each crash, and a command that is killed cannot tidy up.
        let scratch = tempfile::tempdir()?;
        let mut command = Command::new(&words[0]);
        crate::system::in_own_group(&mut command)
            .args(&words[1..])
            .env("TMPDIR", scratch.path())
            .stdin(Stdio::null());
        let mut child = command
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .spawn()?;
        let (start, limit) = (Instant::now(), Duration::from_secs(self.arguments.timeout));
        while child.try_wait()?.is_none() {
            if start.elapsed() > limit || signals::is_interrupted() {
                crate::system::kill_group(&mut child);
                return child.wait().map(|_| (None, Vec::new()));
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        let mut printed = Vec::new();
        log.rewind()?;
        log.read_to_end(&mut printed)?;
        Ok((Some(child.wait()?), printed))
    }
}

struct Reducer<'a> {
    judge: Judge<'a>,
    /// How the command failed at first, and so has to fail on every smaller module.
    failure: ExitStatus,
    module: Module,
    text: String,
}

impl Reducer<'_> {
    fn save(&self) -> Result<()> {
        files::write(&self.judge.arguments.output, |out| {
            out.write_all(self.text.as_bytes())
        })
    }

    fn try_all(&mut self, cut: Cut) -> Result<()> {
        let mut counter = Chooser::new(0..0);
        cut(&mut self.module.clone(), &mut counter);
        let mut length = counter.seen();
        while length > 0 {
            let mut start = 0;
            loop {
                let (mut smaller, mut chooser) =
                    (self.module.clone(), Chooser::new(start..start + length));
                cut(&mut smaller, &mut chooser);
                if chooser.seen() <= start {
                    break;
                }
                // What is cut is gone, so the next candidates then have the same numbers.
                start += if self.adopt(smaller)? { 0 } else { length };
            }
            length /= 2;
        }
        Ok(())
    }

    fn adopt(&mut self, smaller: Module) -> Result<bool> {
        if verify(&smaller).is_err() {
            return Ok(false);
        }
        let text = lindworm_text::print(&smaller);
        let is_better =
            text.len() < self.text.len() && self.judge.failure(&text)? == Some(self.failure);
        if is_better {
            (self.module, self.text) = (smaller, text);
            self.save()?;
        }
        Ok(is_better)
    }
}
