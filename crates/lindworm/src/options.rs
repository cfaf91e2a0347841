//! How to compile.

use std::num::NonZeroUsize;

use lindworm_driver as driver;

use crate::Level;

/// How to optimize or compile a module. Objects are position-independent.
#[derive(Clone, Debug, Default)]
pub struct Options {
    target: Option<String>,
    pub(crate) rest: driver::Options,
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
        self.rest.level = level;
        self
    }

    /// Compiles for this processor, such as `x86-64-v3`, the functions that name none.
    /// `native` is this machine's. Compiling fails if the target has no such processor.
    #[must_use]
    pub fn cpu(mut self, name: &str) -> Self {
        self.rest.processor.set_name(name);
        self
    }

    /// Adds features to, or takes them from, every function's own, as in `+avx2,-fma`.
    /// Compiling fails if the target has no such feature.
    #[must_use]
    pub fn features(mut self, list: &str) -> Self {
        self.rest.processor.features = list.to_owned();
        self
    }

    /// Gives each function and variable a section of its own, so that a linker can drop unused ones.
    #[must_use]
    pub fn separate_sections(mut self, enabled: bool) -> Self {
        self.rest.function_sections = enabled;
        self.rest.data_sections = enabled;
        self
    }

    /// Uses at most this many threads; zero means one for each processor. The output is the same.
    #[must_use]
    pub fn threads(mut self, count: usize) -> Self {
        self.rest.threads = NonZeroUsize::new(count);
        self
    }

    /// Has [`Jit::compile`](crate::Jit::compile) collect [remarks](crate::Compiled::remarks).
    #[must_use]
    pub fn remarks(mut self, enabled: bool) -> Self {
        self.rest.wants_remarks = enabled;
        self
    }

    /// A text that differs wherever a module's code could: with the release of lindworm, these
    /// options or this machine's processor. Make it part of a cache's key, with the module.
    pub fn fingerprint(&self) -> String {
        let (rest, processor) = (&self.rest, &self.rest.processor);
        let cpu = if processor.is_host {
            "native"
        } else {
            &processor.name
        };
        format!(
            "lindworm {} {:?} target={:?} cpu={cpu:?} features={:?} sections={} on {} {}",
            env!("CARGO_PKG_VERSION"),
            rest.level,
            self.target.as_deref().unwrap_or_default(),
            processor.features,
            rest.function_sections,
            lindworm_target::host::TRIPLE,
            lindworm_target::host::features().join(","),
        )
    }

    pub(crate) fn for_driver(&self) -> lindworm_ir::Result<driver::Options> {
        let target = self
            .target
            .as_deref()
            .map(driver::target_named)
            .transpose()?;
        Ok(driver::Options {
            target,
            ..self.rest.clone()
        })
    }
}
