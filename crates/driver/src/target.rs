//! The choice of target, from a triple.

use std::str::FromStr;
use std::sync::LazyLock;

use lindworm_ir::{DataLayout, Error, Module, Result};
use target_lexicon::{Aarch64Architecture, Architecture, Environment, OperatingSystem, Triple};

/// A system that we compile for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    /// x86-64 Linux.
    X86_64,
    /// AArch64 Linux.
    AArch64,
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        // Most modules spell it so, and a JIT asks for each of them.
        if let Some(usual) = Self::ALL.into_iter().find(|it| it.triple() == text) {
            return Ok(usual);
        }
        let known = Triple::from_str(&without_vendor(text)).ok();
        known
            .as_ref()
            .and_then(Self::of)
            .ok_or_else(|| unsupported(text))
    }
}

/// Distributions put their own names in the vendor's place, which changes nothing.
fn without_vendor(triple: &str) -> String {
    match triple.split('-').collect::<Vec<_>>()[..] {
        [processor] => format!("{processor}-unknown-linux"),
        [processor, "linux", environment] => format!("{processor}-unknown-linux-{environment}"),
        [processor, _, "linux", ref rest @ ..] => {
            [&[processor, "unknown", "linux"], rest].concat().join("-")
        }
        _ => triple.trim_end_matches('-').to_owned(),
    }
}

fn unsupported(triple: &str) -> Error {
    Error::new(format!(
        "the target `{triple}` is not supported; lindworm compiles for x86_64-linux-gnu and aarch64-linux-gnu"
    ))
}

impl Target {
    /// Every target.
    pub const ALL: [Self; 2] = [Self::X86_64, Self::AArch64];

    fn of(triple: &Triple) -> Option<Self> {
        let is_linux = matches!(
            triple.operating_system,
            OperatingSystem::Linux | OperatingSystem::Unknown
        );
        match (triple.architecture, triple.environment) {
            _ if !is_linux => None,
            (_, Environment::Gnux32 | Environment::GnuIlp32) => None,
            (Architecture::X86_64, _) => Some(Self::X86_64),
            (Architecture::Aarch64(Aarch64Architecture::Aarch64), _) => Some(Self::AArch64),
            _ => None,
        }
    }

    /// Its processor.
    pub fn architecture(self) -> lindworm_code::Architecture {
        match self {
            Self::X86_64 => lindworm_code::Architecture::X86_64,
            Self::AArch64 => lindworm_code::Architecture::AArch64,
        }
    }

    /// The system that this process runs on.
    pub fn host() -> Result<Self> {
        Self::of(&target_lexicon::HOST)
            .ok_or_else(|| unsupported(&target_lexicon::HOST.to_string()))
    }

    /// The target that was asked for, or else the module's, or else the host.
    pub fn choose(asked: Option<Self>, module: &Module) -> Result<Self> {
        match (asked, module.triple.as_str()) {
            (Some(target), _) => Ok(target),
            (None, "") => Self::host(),
            (None, triple) => triple.parse(),
        }
    }

    /// Its usual triple.
    pub fn triple(self) -> &'static str {
        match self {
            Self::X86_64 => "x86_64-unknown-linux-gnu",
            Self::AArch64 => "aarch64-unknown-linux-gnu",
        }
    }

    /// Refuses the name of a processor that LLVM 22 does not know for this target.
    pub fn check_processor(self, name: &str) -> Result<()> {
        let known = match self {
            Self::X86_64 => lindworm_x86_64::PROCESSOR_NAMES,
            Self::AArch64 => lindworm_aarch64::PROCESSOR_NAMES,
        };
        if name == "native" || known.split(' ').any(|it| it == name) {
            return Ok(());
        }
        Err(Error::new(format!(
            "`{name}` is not a processor of {}",
            self.triple()
        )))
    }

    /// Refuses anything but `+` or `-` and the name of one of this target's features.
    pub fn check_feature(self, feature: &str) -> Result<()> {
        let known = match self {
            Self::X86_64 => lindworm_x86_64::FEATURE_NAMES,
            Self::AArch64 => lindworm_aarch64::FEATURE_NAMES,
        };
        let message = match feature.strip_prefix(['+', '-']) {
            Some(name) if known.split(' ').any(|it| it == name) => return Ok(()),
            Some(name) => format!("`{name}` is not a feature of {}", self.triple()),
            None => format!("the feature `{feature}` needs a `+` or `-` before its name"),
        };
        Err(Error::new(message))
    }

    /// Its sizes and alignments.
    pub fn data_layout(self) -> DataLayout {
        static LAYOUTS: LazyLock<[DataLayout; 2]> = LazyLock::new(|| {
            [lindworm_x86_64::DATA_LAYOUT, lindworm_aarch64::DATA_LAYOUT]
                .map(|text| DataLayout::parse(text).expect("well formed"))
        });
        LAYOUTS[self as usize].clone()
    }

    /// Whether a module already has this target's data layout.
    pub fn fits(self, module: &Module) -> bool {
        module.types.data_layout().as_str() == self.data_layout().as_str()
    }

    /// Gives a module this target's data layout, as `llc` does, unless it was made for another kind
    /// of machine. Bodies that are decoded afterwards take their unstated alignments from it.
    pub fn adopt(self, module: &mut Module) -> Result<()> {
        let stated = module.types.data_layout();
        if stated.is_big_endian() || stated.pointer_bits(0) != 64 {
            let (stated, triple) = (stated.as_str(), self.triple());
            return Err(Error::new(format!(
                "the data layout `{stated}` does not suit {triple}"
            )));
        }
        if !self.fits(module) {
            module.types.set_data_layout(self.data_layout());
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vendor_does_not_matter() {
        for triple in [
            "x86_64",
            "x86_64--",
            "x86_64-linux-gnu",
            "x86_64-redhat-linux",
            "x86_64-alpine-linux-musl",
        ] {
            assert_eq!(triple.parse().ok(), Some(Target::X86_64), "{triple}");
        }
    }

    #[test]
    fn other_systems_are_named_in_the_refusal() {
        for triple in [
            "sparc-sun-solaris",
            "x86_64-pc-windows-msvc",
            "x86_64-linux-gnux32",
            "aarch64_be-linux-gnu",
            "arm64-apple-macosx",
            "?",
        ] {
            assert!(
                triple
                    .parse::<Target>()
                    .unwrap_err()
                    .message()
                    .contains(triple)
            );
        }
    }
}
