//! Says what lindworm was doing when it panicked.

use std::io::Write;

use crate::{Global, Module, spelling};

/// While it lives, a panic on this thread is followed by a line that names the work in hand.
#[must_use]
pub struct CrashNote<'a> {
    /// Such as "the pass" and "strip".
    worker: [&'a str; 2],
    function: Option<&'a [u8]>,
}

impl<'a> CrashNote<'a> {
    /// For a pass. It works on the whole module, unless [`on`](Self::on) follows.
    pub fn pass(name: &'a str) -> Self {
        Self {
            worker: ["the pass ", name],
            function: None,
        }
    }

    /// For another stage, such as "the back end".
    #[inline]
    pub fn stage(description: &'a str) -> Self {
        Self {
            worker: [description, ""],
            function: None,
        }
    }

    /// Names the function that is being worked on.
    #[inline]
    pub fn on(mut self, module: &'a Module, function: Global) -> Self {
        self.function = Some(module.globals[function].name());
        self
    }

    #[cold]
    fn show(&self) {
        let worker = self.worker.concat();
        let subject = match self.function {
            Some(name) => format!("the function @{}", spelling::name(name)),
            None => "the module".into(),
        };
        // If standard error is closed, there is nobody left to tell.
        let _ = writeln!(
            std::io::stderr(),
            "note: lindworm crashed in {worker}, on {subject}"
        );
    }
}

impl Drop for CrashNote<'_> {
    #[inline]
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.show();
        }
    }
}
