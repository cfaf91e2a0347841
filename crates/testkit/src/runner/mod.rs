//! Runs the `RUN:` lines of test files, in parallel, by the rules of LLVM's `lit`.
//!
//! Commands run in `bash`. Besides the runner's tools, they find `not` and `count`.
//!
//! ```
//! use lindworm_testkit::runner::Runner;
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("a.test"), "RUN: echo %greeting | grep hello")?;
//! let runner = Runner::new().substitution("%greeting", "hello");
//! let summary = runner.run([folder.path()], &mut std::io::sink())?;
//! assert!(summary.is_success(), "{summary}");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod condition;
mod execute;
pub(crate) mod script;
pub(crate) mod substitute;

use std::fmt;
use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use crate::{Error, Result};

/// How a test ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// Every command succeeded.
    Passed,
    /// A command failed, or the file is no test that can be run.
    Failed,
    /// Its `REQUIRES:` or `UNSUPPORTED:` ruled it out.
    Unsupported,
    /// It failed, as its `XFAIL:` says.
    ExpectedFailure,
    /// It passed in spite of its `XFAIL:`.
    UnexpectedPass,
}

/// Each status with its word in the progress lines and in the summary.
const STATUSES: [(Status, &str, &str); 5] = [
    (Status::Passed, "PASS", "passed"),
    (Status::Failed, "FAIL", "failed"),
    (Status::Unsupported, "UNSUPPORTED", "unsupported"),
    (Status::ExpectedFailure, "XFAIL", "failed as expected"),
    (Status::UnexpectedPass, "XPASS", "passed unexpectedly"),
];

impl Status {
    /// Whether it makes the whole run fail.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failed | Self::UnexpectedPass)
    }

    fn word(self) -> &'static str {
        STATUSES[self as usize].1
    }
}

/// What became of one test.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// The test.
    pub path: PathBuf,
    /// How it ended.
    pub status: Status,
    /// The commands that ran, each with what it printed.
    pub log: String,
}

/// What became of all the tests. It prints as the failures' logs and the totals.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// In order of path.
    pub outcomes: Vec<Outcome>,
}

impl Summary {
    /// Whether no test failed or passed unexpectedly.
    pub fn is_success(&self) -> bool {
        !self.outcomes.iter().any(|it| it.status.is_failure())
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Outcome { path, status, log } in &self.outcomes {
            if status.is_failure() {
                writeln!(out, "--- {}: {}\n{log}", status.word(), path.display())?;
            }
        }
        let totals = STATUSES.iter().filter_map(|(status, _, words)| {
            let count = self
                .outcomes
                .iter()
                .filter(|it| it.status == *status)
                .count();
            (count > 0).then(|| format!("{count} {words}"))
        });
        out.write_str(&totals.collect::<Vec<_>>().join(", "))
    }
}

/// What tests find around them, and how they are run.
#[derive(Clone, Debug, Default)]
pub struct Runner {
    tools: Vec<(String, PathBuf)>,
    substitutions: Vec<(String, String)>,
    features: Vec<String>,
    extensions: Vec<String>,
    threads: Option<NonZeroUsize>,
    timeout: Option<Duration>,
    stop: Option<fn() -> bool>,
}

impl Runner {
    /// A runner with a thread for each processor and no time limit.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets commands call a program by a name, ahead of any on the `PATH`.
    #[must_use]
    pub fn tool(mut self, name: &str, program: impl Into<PathBuf>) -> Self {
        self.tools.push((name.into(), program.into()));
        self
    }

    /// Replaces a mark such as `%cc` in commands. The replacement is read by the shell.
    #[must_use]
    pub fn substitution(mut self, mark: &str, replacement: &str) -> Self {
        self.substitutions.push((mark.into(), replacement.into()));
        self
    }

    /// Makes a word true in `REQUIRES:`, `UNSUPPORTED:`, `XFAIL:` and `%if`.
    #[must_use]
    pub fn feature(mut self, name: &str) -> Self {
        self.features.push(name.into());
        self
    }

    /// Takes the files with this extension from folders. With none given, `ll` and `test`.
    #[must_use]
    pub fn extension(mut self, extension: &str) -> Self {
        self.extensions.push(extension.into());
        self
    }

    /// Runs at most this many tests at once; zero means one for each processor.
    #[must_use]
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = NonZeroUsize::new(count);
        self
    }

    /// Fails a test that takes longer than this.
    #[must_use]
    pub fn timeout(mut self, limit: Duration) -> Self {
        self.timeout = Some(limit);
        self
    }

    /// Ends the run with an error, and removes its temporary files, soon after this gives `true`:
    /// for example, after an interrupt.
    #[must_use]
    pub fn stop_when(mut self, condition: fn() -> bool) -> Self {
        self.stop = Some(condition);
        self
    }

    fn must_stop(&self) -> bool {
        self.stop.is_some_and(|condition| condition())
    }

    /// Runs files, and the tests in folders apart from those in any called `Inputs`.
    ///
    /// A line goes to `progress` as each test ends. It is an error if there are no tests.
    pub fn run(
        &self,
        paths: impl IntoIterator<Item = impl AsRef<Path>>,
        progress: &mut dyn Write,
    ) -> Result<Summary> {
        let tests = self.discover(paths.into_iter().map(|it| it.as_ref().into()).collect())?;
        let tools = execute::tool_folder(&self.tools).map_err(Error::new)?;
        let threads = self.threads.or(std::thread::available_parallelism().ok());
        let (next, (sender, receiver)) = (AtomicUsize::new(0), mpsc::channel());
        let mut outcomes = Vec::new();
        std::thread::scope(|scope| {
            let count = threads.map_or(1, usize::from).min(tests.len());
            for sender in std::iter::repeat_n(sender, count) {
                let (tests, next, tools) = (&tests, &next, tools.path());
                scope.spawn(move || {
                    while let Some(test) = tests.get(next.fetch_add(1, Ordering::Relaxed))
                        && !self.must_stop()
                    {
                        let _ = sender.send(execute::run(self, test, tools));
                    }
                });
            }
            for outcome in receiver {
                let (word, path) = (outcome.status.word(), outcome.path.display());
                let (done, total) = (outcomes.len() + 1, tests.len());
                let _ = writeln!(progress, "{word}: {path} ({done} of {total})");
                outcomes.push(outcome);
            }
        });
        if self.must_stop() {
            return Err(Error::new("the run was stopped"));
        }
        outcomes.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(Summary { outcomes })
    }

    fn discover(&self, paths: Vec<PathBuf>) -> Result<Vec<PathBuf>> {
        let (mut folders, mut tests): (Vec<_>, Vec<_>) =
            paths.into_iter().partition(|it| it.is_dir());
        let is_wanted = |extension: &std::ffi::OsStr| match &self.extensions[..] {
            [] => extension == "ll" || extension == "test",
            given => given.iter().any(|given| extension == given.as_str()),
        };
        while let Some(folder) = folders.pop() {
            let unreadable = |error| Error::in_file(&folder, error);
            for entry in folder.read_dir().map_err(unreadable)? {
                let entry = entry.map_err(unreadable)?;
                let name = entry.file_name();
                if name == "Inputs" || name.as_encoded_bytes().starts_with(b".") {
                    continue;
                }
                if entry.file_type().map_err(unreadable)?.is_dir() {
                    folders.push(entry.path());
                } else if entry.path().extension().is_some_and(is_wanted) {
                    tests.push(entry.path());
                }
            }
        }
        tests.sort();
        tests.dedup();
        if tests.is_empty() {
            return Err(Error::new("there are no tests to run"));
        }
        Ok(tests)
    }
}
