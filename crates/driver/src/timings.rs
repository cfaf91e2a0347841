//! Where the time of a compilation goes.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

/// A part of the way through.
#[derive(Clone, Copy, Debug)]
pub enum Stage {
    /// Reading and verifying what lies outside bodies.
    ReadModule,
    /// Decoding and verifying bodies.
    ReadBodies,
    /// Running the optimizer's passes.
    Optimize,
    /// Selecting, assigning registers and encoding.
    Generate,
    /// Laying out functions, data and tables.
    Assemble,
    /// Writing the object, or linking in memory.
    Output,
}

const NAMES: [&str; 6] = [
    "read the module level",
    "read and verify bodies",
    "optimize",
    "generate code",
    "lay out data and tables",
    "write or link",
];

/// The time spent in each stage, summed over threads. The default measures nothing.
#[derive(Debug, Default)]
pub struct Timings {
    enabled: bool,
    nanoseconds: [AtomicU64; NAMES.len()],
}

impl Timings {
    /// Timings that are measured only if `enabled`.
    pub fn new(enabled: bool) -> Self {
        Self {
            enabled,
            ..Self::default()
        }
    }

    /// Each stage's name, with its time so far.
    pub fn stages(&self) -> impl Iterator<Item = (&'static str, Duration)> + '_ {
        let time = |it: &AtomicU64| Duration::from_nanos(it.load(Ordering::Relaxed));
        NAMES.into_iter().zip(self.nanoseconds.iter().map(time))
    }

    /// Does some work, and counts its time toward a stage.
    #[inline]
    pub fn measure<R>(&self, stage: Stage, work: impl FnOnce() -> R) -> R {
        let start = self.enabled.then(Instant::now);
        let result = work();
        if let Some(start) = start {
            let elapsed = start.elapsed().as_nanos() as u64;
            self.nanoseconds[stage as usize].fetch_add(elapsed, Ordering::Relaxed);
        }
        result
    }
}

/// A table with a line for each stage, or nothing if nothing was measured.
impl fmt::Display for Timings {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let milliseconds = self
            .nanoseconds
            .each_ref()
            .map(|time| time.load(Ordering::Relaxed) as f64 / 1e6);
        let total: f64 = milliseconds.iter().sum();
        let rows = NAMES
            .into_iter()
            .zip(milliseconds)
            .chain([("total, over all threads", total)]);
        for (name, time) in rows.filter(|_| self.enabled) {
            writeln!(out, "{time:10.3} ms {:5.1}%  {name}", 100.0 * time / total)?;
        }
        Ok(())
    }
}
