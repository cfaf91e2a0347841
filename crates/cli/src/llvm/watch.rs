//! What `opt` does around each pass: dumps, verification, remarks and timing.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use lindworm_ir::verify::{BodyVerifier, Fault, verify};
use lindworm_ir::{Error, Result};
use lindworm_opt::{Observer, Pipeline, Step, Subject};

use crate::report;

/// What to do around each pass. Everything is shown on standard error.
#[derive(clap::Args)]
pub struct Watch {
    /// Show the IR before each pass
    #[arg(long)]
    print_before_all: bool,

    /// Show the IR after each pass
    #[arg(long)]
    print_after_all: bool,

    /// Show the IR before these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_before: Vec<String>,

    /// Show the IR after these passes
    #[arg(long, value_name = "PASSES", value_delimiter = ',')]
    print_after: Vec<String>,

    /// Verify the IR after each pass
    #[arg(long)]
    verify_each: bool,

    /// Show what was inlined, vectorized, packed or outlined, and why not
    #[arg(long)]
    pub remarks: bool,

    /// Show the time that each pass took
    #[arg(long)]
    time_passes: bool,
}

pub fn broken(culprit: &str, error: &Error) -> Error {
    let blamed = Error::new(format!("{culprit} left invalid IR: {}", error.message()));
    match error.function() {
        Some(function) => blamed.in_function(function.as_bytes()),
        None => blamed,
    }
}

pub struct Watcher<'a> {
    watch: &'a Watch,
    started: Instant,
    times: BTreeMap<&'static str, Duration>,
}

fn dump(moment: &str, step: &Step, subject: Subject) {
    let (name, text) = match subject {
        Subject::Module(module) => ("[module]".into(), lindworm_text::print(module)),
        Subject::Function(module, function) => (
            lindworm_ir::spelling::name(module.globals[function].name()).to_string(),
            lindworm_text::print_function(module, function),
        ),
        // The printer takes bodies from a module, so an open one goes into a copy.
        Subject::Open(editor) => {
            let module = editor.snapshot();
            return dump(moment, step, Subject::Function(&module, editor.function));
        }
    };
    report(format_args!(
        "; *** IR Dump {moment} {step} on {name} ***\n{text}"
    ));
}

impl Watch {
    /// Fails if a flag names a pass that does not exist.
    pub fn watcher(&self) -> Result<Watcher<'_>> {
        for name in self.print_before.iter().chain(&self.print_after) {
            name.parse::<Pipeline>()?;
        }
        Ok(Watcher {
            watch: self,
            started: Instant::now(),
            times: BTreeMap::new(),
        })
    }

    fn prints_before(&self, pass: &str) -> bool {
        self.print_before_all || self.print_before.iter().any(|name| name == pass)
    }

    fn prints_after(&self, pass: &str) -> bool {
        self.print_after_all || self.print_after.iter().any(|name| name == pass)
    }
}

impl Observer for Watcher<'_> {
    fn before(&mut self, step: &Step, subject: Subject) {
        if self.watch.prints_before(step.pass.name) {
            dump("Before", step, subject);
        }
        self.started = Instant::now();
    }

    fn after(&mut self, step: &Step, subject: Subject) -> Result<()> {
        self.charge(step.pass.name);
        if self.watch.prints_after(step.pass.name) {
            dump("After", step, subject);
        }
        self.check(step.pass.name, || match subject {
            Subject::Module(module) => verify(module),
            Subject::Function(module, function) => {
                let body = module.globals[function].body().expect("a loaded function");
                BodyVerifier::default().verify(module, function, body)
            }
            Subject::Open(editor) => {
                let mut module = Cow::Borrowed(editor.module);
                if editor.personality != module.function(editor.function).personality {
                    module = Cow::Owned(editor.snapshot());
                }
                BodyVerifier::default().verify(&module, editor.function, &editor.finish())
            }
        })
    }
}

impl Watcher<'_> {
    /// Counts the time since the last event toward a pass.
    fn charge(&mut self, pass: &'static str) {
        if self.watch.time_passes {
            let started = std::mem::replace(&mut self.started, Instant::now());
            *self.times.entry(pass).or_default() += self.started - started;
        }
    }

    fn check(&self, pass: &str, verify: impl FnOnce() -> Result<(), Fault>) -> Result<()> {
        let verified = if self.watch.verify_each {
            verify()
        } else {
            Ok(())
        };
        verified.map_err(|fault| broken(&format!("the pass `{pass}`"), &fault.error))
    }

    /// Shows the times, if they were asked for.
    pub fn report(self) {
        if !self.watch.time_passes {
            return;
        }
        let total: Duration = self.times.values().sum();
        let mut rows: Vec<_> = self.times.into_iter().collect();
        rows.sort_by_key(|&(_, time)| std::cmp::Reverse(time));
        for (name, time) in rows.into_iter().chain([("total", total)]) {
            let share = 100.0 * time.div_duration_f64(total.max(Duration::from_nanos(1)));
            let milliseconds = 1e3 * time.as_secs_f64();
            report(format_args!(
                "{milliseconds:10.3} ms {share:5.1}%  {name}\n"
            ));
        }
    }
}
