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
    /// The size of the widest registers that hold vectors of any numbers, or 0 without any.
    pub fn vector_bytes(&self) -> u32 {
        match self {
            Self::X86_64(features) if features.has(Extensions::AVX2) => 32,
            Self::X86_64(_) | Self::AArch64 => 16,
            Self::Other => 0,
        }
    }
}

/// What a whole module is compiled for.
#[derive(Clone, Debug, Default)]
pub struct Compilation {
    /// The family of processors, if it is known.
    pub family: Option<Family>,
    /// The processor, for the functions that name none.
    pub processor: Processor,
}

/// How much of one function's code can stand in another that has other features.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fit {
    /// Whether the code would be as good there.
    pub is_as_fast: bool,
    /// Whether its processor's intrinsics and its assembly would compile there.
    pub has_all_features: bool,
    /// Whether its calls would pass vectors in the same registers.
    pub passes_alike: bool,
}

/// The features that every processor of a family has, and those that choose no instructions.
const BASELINE: &str =
    "64bit cmov cx8 fxsr mmx nopl sse sse2 x87 fmv fp-armv8 neon outline-atomics v8a";

impl Compilation {
    /// What a function with these attributes runs on.
    pub fn machine(&self, module: &Module, attributes: AttributeSet) -> Machine {
        match self.family {
            Some(Family::X86_64) => {
                let (name, lists) = self.processor.of_function(module, attributes);
                Machine::X86_64(Features::parse(name, lists, self.processor.uses_host(name)))
            }
            Some(Family::AArch64) => Machine::AArch64,
            _ => Machine::Other,
        }
    }

    /// How a callee's code fits in a caller, if the two are not for the same processor.
    pub fn fit(&self, module: &Module, callee: AttributeSet, caller: AttributeSet) -> Option<Fit> {
        Some(()).filter(|_| callee != caller)?;
        let [inner, outer] = [callee, caller].map(|set| self.processor.of_function(module, set));
        Some(()).filter(|_| inner != outer)?;
        let machines = [callee, caller].map(|set| self.machine(module, set));
        let is_implied = |name: &[u8]| {
            BASELINE.split(' ').any(|it| it.as_bytes() == name)
                || matches!(machines[1], Machine::X86_64(it) if it.implies(name))
        };
        let lists_all =
            added(inner.1).all(|name| is_implied(name) || added(outer.1).any(|it| it == name));
        let is_general = inner.0 == outer.0
            || inner.0.is_empty()
            || inner.0 == b"generic"
            || inner.0.starts_with(b"x86-64");
        let (is_as_fast, passes_alike) = match machines {
            [Machine::X86_64(inner), Machine::X86_64(outer)] => (
                inner.is_within(outer),
                inner.widest_argument() == outer.widest_argument(),
            ),
            [Machine::AArch64, _] => (true, true),
            _ => (lists_all && is_general, false),
        };
        Some(Fit {
            is_as_fast,
            has_all_features: is_as_fast && lists_all && is_general,
            passes_alike,
        })
    }
}

/// The names of the features that some lists add.
fn added(lists: [&[u8]; 2]) -> impl Iterator<Item = &[u8]> {
    let features = lists
        .into_iter()
        .flat_map(|list| list.split(|&byte| byte == b','));
    features.filter_map(|feature| feature.strip_prefix(b"+"))
}
