//! Chooses a reader by what the input holds, whatever its file is called.

use std::num::NonZeroUsize;

use lindworm_ir::{BodyDecoder, BodySource, Module, Result};

use crate::mistaken_for_ir;

/// The input that a module's deferred bodies lie in.
pub enum Source<'a> {
    /// LLVM's text format.
    Text(lindworm_text::Source<'a>),
    /// LLVM's bitcode.
    Bitcode(lindworm_bitcode::Source<'a>),
}

/// Reads and verifies a module apart from its bodies, which the [`Source`] decodes on demand.
pub fn open(bytes: &[u8]) -> Result<(Module, Source<'_>)> {
    if lindworm_bitcode::is_bitcode(bytes) {
        let (module, source) = lindworm_bitcode::open(bytes)?;
        return Ok((module, Source::Bitcode(source)));
    }
    let opened = lindworm_text::open(bytes);
    let (module, source) = opened.map_err(|error| mistaken_for_ir(bytes).unwrap_or(error))?;
    Ok((module, Source::Text(source)))
}

/// Reads and verifies a whole module. Also gives the warning, if reading had one.
pub fn read(bytes: &[u8]) -> Result<(Module, Option<String>)> {
    let (mut module, source) = open(bytes)?;
    source.load(&mut module)?;
    Ok((module, source.warning()))
}

impl Source<'_> {
    /// Decodes and verifies every body that is still deferred, with the names of its values.
    pub fn load(&self, module: &mut Module) -> Result<()> {
        match self {
            Self::Text(source) => source.load(module),
            Self::Bitcode(source) => source.load(module),
        }
    }

    /// The same for the optimizer. Only assembly and the statepoint rewrite's errors need names.
    pub(crate) fn load_for_compiling(
        &self,
        module: &mut Module,
        is_listed: bool,
        threads: Option<NonZeroUsize>,
    ) -> Result<()> {
        let needs_names = is_listed
            || module
                .globals
                .ids()
                .any(|it| lindworm_ir::gc::is_managed_function(module, it));
        module.load_bodies_on(threads, self, needs_names)?;
        self.load(module)
    }

    /// The warning to show, if debug information has been dropped so far.
    pub fn warning(&self) -> Option<String> {
        match self {
            Self::Text(source) => source.warning(),
            Self::Bitcode(source) => source.warning(),
        }
    }
}

impl BodySource for Source<'_> {
    fn decoder(&self, for_printing: bool) -> Box<dyn BodyDecoder + '_> {
        match self {
            Self::Text(source) => source.decoder(for_printing),
            Self::Bitcode(source) => source.decoder(for_printing),
        }
    }
}
