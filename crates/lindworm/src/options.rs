//! How to compile.

use std::num::NonZeroUsize;

use lindworm_code::SymbolModel;
use lindworm_driver::{Settings, Target};

use crate::Result;

/// How to compile an object. Objects are position-independent.
#[derive(Clone, Debug, Default)]
pub struct Options {
    target: Option<String>,
    threads: Option<NonZeroUsize>,
}

impl Options {
    /// For the module's own target or else the host, with a thread for each processor.
    pub fn new() -> Self {
        Self::default()
    }

    /// Compiles for this triple, such as `x86_64-linux-gnu`, whatever a module that was read
    /// says. One that was built must have been built for it.
    #[must_use]
    pub fn target(mut self, triple: &str) -> Self {
        self.target = Some(triple.to_owned());
        self
    }

    /// Uses at most this many threads; zero means one for each processor. The output is the same.
    #[must_use]
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = NonZeroUsize::new(count);
        self
    }

    pub(crate) fn settings(&self, module: &lindworm_ir::Module) -> Result<Settings> {
        let asked = self.target.as_deref().map(str::parse).transpose()?;
        Ok(Settings {
            threads: self.threads,
            ..Settings::new(Target::choose(asked, module)?, SymbolModel::Pic)
        })
    }
}
