//! How to compile, for commands and libraries alike.

use std::num::NonZeroUsize;

use lindworm_code::SymbolModel;
use lindworm_target::{Processor, Target};

/// How much time to spend on better code.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Level {
    /// The code is ready soonest.
    #[default]
    O0,
    /// Values stay in registers, vectors use the processor's vector instructions, and the cheapest
    /// optimizations run.
    O1,
    /// The whole optimizer runs too: inlining, and the passes on memory, branches and loops.
    O2,
}

/// How to compile.
#[derive(Clone, Debug)]
pub struct Options {
    /// Without it, the module's own, or else the host.
    pub target: Option<Target>,
    /// What the code may assume about the processor.
    pub processor: Processor,
    /// How the code reaches symbols.
    pub model: SymbolModel,
    /// The passes and the tier.
    pub level: Level,
    /// Whether the level chooses only the tier, as in `llc`.
    pub skips_passes: bool,
    /// Whether the passes say what they did.
    pub wants_remarks: bool,
    /// At most this many threads; without it, one for each processor. The output is the same.
    pub threads: Option<NonZeroUsize>,
    /// Whether each function gets a section of its own.
    pub function_sections: bool,
    /// Whether each variable does.
    pub data_sections: bool,
    /// Whether the code is to be written as assembly.
    pub is_listed: bool,
    /// Without it, the module's own.
    pub code_model: Option<lindworm_ir::CodeModel>,
    /// The `"frame-pointer"` of functions that state none.
    pub frame_pointer: Option<String>,
}

/// A position-independent object, as fast as it can be made.
impl Default for Options {
    fn default() -> Self {
        Self {
            target: None,
            processor: Processor::default(),
            model: SymbolModel::Pic,
            level: Level::O0,
            skips_passes: false,
            wants_remarks: false,
            threads: None,
            function_sections: false,
            data_sections: false,
            is_listed: false,
            code_model: None,
            frame_pointer: None,
        }
    }
}

impl Options {
    pub(crate) fn passes(&self) -> Option<lindworm_opt::Level> {
        match self.level {
            _ if self.skips_passes => None,
            Level::O0 => None,
            Level::O1 => Some(lindworm_opt::Level::O1),
            Level::O2 => Some(lindworm_opt::Level::O2),
        }
    }
}
