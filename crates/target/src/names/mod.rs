//! The names of processors and features that LLVM 22 knows.

mod aarch64;
mod x86_64;

use lindworm_ir::{Error, Result};

use crate::{Architecture, Target};

/// Features with their signs, in groups that each start with what a user can do about them.
pub type Refusals = &'static [(&'static str, &'static [&'static str])];

impl Target {
    /// The features that are refused. The others are sets of instructions, which code need not use,
    /// and hints for tuning.
    pub fn refused_features(self) -> Refusals {
        match self.architecture {
            Architecture::X86_64 => x86_64::REFUSED_FEATURES,
            Architecture::AArch64 => aarch64::REFUSED_FEATURES,
        }
    }

    /// The names of all its features.
    pub fn features(self) -> impl Iterator<Item = &'static str> {
        let known = match self.architecture {
            Architecture::X86_64 => x86_64::FEATURE_NAMES,
            Architecture::AArch64 => aarch64::FEATURE_NAMES,
        };
        known.split(' ')
    }

    /// Refuses the name of a processor that is not one of this target's.
    pub fn check_processor(self, name: &str) -> Result<()> {
        let known = match self.architecture {
            Architecture::X86_64 => x86_64::PROCESSOR_NAMES,
            Architecture::AArch64 => aarch64::PROCESSOR_NAMES,
        };
        if name == "native" || known.split(' ').any(|it| it == name) {
            return Ok(());
        }
        Err(Error::new(format!("`{name}` is not a processor of {self}")))
    }

    /// Refuses anything but `+` or `-` and the name of one of this target's features.
    pub fn check_feature(self, feature: &str) -> Result<()> {
        let message = match feature.strip_prefix(['+', '-']) {
            Some(name) if self.features().any(|it| it == name) => return Ok(()),
            Some(name) => format!("`{name}` is not a feature of {self}"),
            None => format!("the feature `{feature}` needs a `+` or `-` before its name"),
        };
        Err(Error::new(message))
    }
}
