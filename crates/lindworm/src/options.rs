//! How to compile.

use std::num::NonZeroUsize;

use lindworm_code::SymbolModel;
use lindworm_driver::{Processor, Settings, Target};

use crate::Level;

/// How to compile an object. Objects are position-independent.
#[derive(Clone, Debug, Default)]
pub struct Options {
    target: Option<String>,
    threads: Option<NonZeroUsize>,
    pub(crate) level: Level,
    processor: Processor,
    separate_sections: bool,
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

    /// Compiles at this level, in place of [`Level::O0`].
    #[must_use]
    pub fn level(mut self, level: Level) -> Self {
        self.level = level;
        self
    }

    /// Compiles for this processor, such as `x86-64-v3`, the functions that name none.
    /// `native` is this machine's. Compiling fails if the target has no such processor.
    #[must_use]
    pub fn cpu(mut self, name: &str) -> Self {
        self.processor.set_name(name);
        self
    }

    /// Adds features to, or takes them from, every function's own, as in `+avx2,-fma`.
    /// Compiling fails if the target has no such feature.
    #[must_use]
    pub fn features(mut self, list: &str) -> Self {
        self.processor.features = list.to_owned();
        self
    }

    /// Gives each function and variable a section of its own, so that a linker can drop unused ones.
    #[must_use]
    pub fn separate_sections(mut self, enabled: bool) -> Self {
        self.separate_sections = enabled;
        self
    }

    /// Uses at most this many threads; zero means one for each processor. The output is the same.
    #[must_use]
    pub fn threads(mut self, count: usize) -> Self {
        self.threads = NonZeroUsize::new(count);
        self
    }

    pub(crate) fn settings(&self, module: &lindworm_ir::Module) -> lindworm_ir::Result<Settings> {
        let asked = self.target.as_deref().map(str::parse).transpose()?;
        Ok(Settings {
            threads: self.threads,
            optimizes: self.level != Level::O0,
            processor: self.processor.clone(),
            function_sections: self.separate_sections,
            data_sections: self.separate_sections,
            ..Settings::new(Target::choose(asked, module)?, SymbolModel::Pic)
        })
    }
}
