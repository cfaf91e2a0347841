//! What one function runs on, as the optimizer sees it.

use lindworm_ir::{AttributeSet, Module};

use crate::x86::{Extensions, Features};
use crate::{Family, Processor};

/// A family of processors, with the features that one function may use.
#[derive(Clone, Copy, Debug, Default)]
pub enum Machine {
    /// x86-64.
    X86_64(Features),
    /// AArch64, which always has NEON.
    AArch64,
    /// One that we make no code for.
    #[default]
    Other,
}

impl Machine {
    /// That of a function with these attributes, in a compilation for a family and a processor.
    pub fn new(
        family: Option<Family>,
        processor: &Processor,
        module: &Module,
        attributes: AttributeSet,
    ) -> Self {
        match family {
            Some(Family::X86_64) => {
                let (name, lists) = processor.of_function(module, attributes);
                Self::X86_64(Features::parse(name, lists, processor.is_host))
            }
            Some(Family::AArch64) => Self::AArch64,
            _ => Self::Other,
        }
    }

    /// The size of the widest registers that hold vectors of any numbers, or 0 without any.
    pub fn vector_bytes(&self) -> u32 {
        match self {
            Self::X86_64(features) if features.has(Extensions::AVX2) => 32,
            Self::X86_64(_) | Self::AArch64 => 16,
            Self::Other => 0,
        }
    }
}
