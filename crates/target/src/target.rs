//! What a compilation is for: a processor that has a back end, and a system.

use std::fmt;

use lindworm_ir::{DataLayout, Error, Module, Result};

use crate::{Family, System, Triple};

/// A family of processors that has a back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Architecture {
    /// AMD64.
    X86_64,
    /// 64-bit Arm, little-endian.
    AArch64,
}

impl Architecture {
    /// Every one.
    pub const ALL: [Self; 2] = [Self::X86_64, Self::AArch64];

    /// It, among the families that a triple can name.
    pub fn family(self) -> Family {
        match self {
            Self::X86_64 => Family::X86_64,
            Self::AArch64 => Family::AArch64,
        }
    }
}

/// What we compile for. It prints as its usual triple.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Target {
    /// The processor.
    pub architecture: Architecture,
    /// The system.
    pub system: System,
}

impl Target {
    /// Those that we compile for.
    pub const SUPPORTED: [Self; 5] = [
        Self::linux(Architecture::X86_64),
        Self::linux(Architecture::AArch64),
        Self {
            architecture: Architecture::X86_64,
            system: System::MinGw,
        },
        Self {
            architecture: Architecture::X86_64,
            system: System::Windows,
        },
        Self {
            architecture: Architecture::AArch64,
            system: System::Darwin,
        },
    ];

    /// Linux on a processor.
    pub const fn linux(architecture: Architecture) -> Self {
        Self {
            architecture,
            system: System::Linux,
        }
    }

    /// The one that a triple names, if its processor has a back end. No system means Linux.
    pub fn named(triple: &str) -> Option<Self> {
        let Triple { family, system } = triple.parse().ok()?;
        let architecture = Architecture::ALL
            .into_iter()
            .find(|it| it.family() == family)?;
        Some(match system {
            System::Unstated => Self::linux(architecture),
            system => Self {
                architecture,
                system,
            },
        })
    }

    /// The one that this process runs on.
    pub fn host() -> Option<Self> {
        Self::named(crate::host::TRIPLE)
    }

    /// Its sizes and alignments.
    pub fn data_layout(self) -> &'static DataLayout {
        let (family, system) = (self.architecture.family(), self.system);
        Triple { family, system }.data_layout()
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
            let stated = stated.as_str();
            return Err(Error::new(format!(
                "the data layout `{stated}` does not suit {self}"
            )));
        }
        module.types.set_data_layout(self.data_layout().clone());
        Ok(())
    }
}

impl fmt::Display for Target {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let processor = match self.architecture {
            Architecture::X86_64 => "x86_64",
            Architecture::AArch64 => "aarch64",
        };
        let system = match self.system {
            System::Linux => "unknown-linux-gnu",
            System::Darwin => "apple-macosx",
            System::Windows => "pc-windows-msvc",
            System::MinGw => "pc-windows-gnu",
            System::Unstated => "unknown-unknown",
            System::Other => "unknown-none",
        };
        write!(out, "{processor}-{system}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_vendor_does_not_matter() {
        let triples = "x86_64 x86_64-- x86_64-unknown-elf x86_64-linux-gnu x86_64-redhat-linux \
            x86_64-alpine-linux-musl";
        for triple in triples.split(' ') {
            assert_eq!(
                Target::named(triple),
                Some(Target::linux(Architecture::X86_64)),
                "{triple}"
            );
        }
    }

    #[test]
    fn other_systems_are_described_too() {
        let target = Target::named("arm64-apple-macosx").unwrap();
        assert_eq!(target.to_string(), "aarch64-apple-macosx");
        assert!(target.data_layout().as_str().starts_with("e-m:o-"));
    }
}
