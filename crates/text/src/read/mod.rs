//! The reader. It takes in the module level at once, and each body when it is asked for.

mod attributes;
mod body;
mod calls;
mod constants;
mod cursor;
mod expressions;
mod globals;
mod instructions;
mod literals;
mod locals;
mod memory;
mod metadata;
mod module;
mod parser;
mod skip;
mod tables;
mod types;
mod usual;
mod vouch;

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8};
use lindworm_ir::{BodyDecoder, BodySource, Error, Module, Result};

/// The text that a module's deferred bodies lie in.
pub struct Source<'a> {
    text: Cow<'a, [u8]>,
    symbols: parser::Symbols,
}

/// Reads and verifies a whole module, with the names of its values.
pub fn read(bytes: &[u8]) -> Result<Module> {
    let (mut module, source) = open(bytes)?;
    source.load(&mut module)?;
    Ok(module)
}

/// Reads and verifies a module apart from its bodies, which the [`Source`] decodes on demand.
///
/// The text is taken as bytes, unless a byte order mark says that it is UTF-16.
pub fn open(bytes: &[u8]) -> Result<(Module, Source<'_>)> {
    let text: Cow<'_, [u8]> = match Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding != UTF_8 => {
            encoding.decode(bytes).0.into_owned().into_bytes().into()
        }
        mark => bytes[mark.map_or(0, |(_, length)| length)..].into(),
    };
    if u32::try_from(text.len()).is_err() {
        return Err(Error::new("the text is past the limit of 4 GiB"));
    }
    let (module, symbols) = module::read_module_level(&text)?;
    Ok((module, Source { text, symbols }))
}

impl Source<'_> {
    /// Decodes and verifies every body that is still deferred, with the names of its values.
    pub fn load(&self, module: &mut Module) -> Result<()> {
        module.load_bodies(self, true)?;
        Ok(self.symbols.upgrades.finish_load(module)?)
    }

    /// The warning to show, if outdated or invalid debug information has been dropped so far.
    pub fn warning(&self) -> Option<String> {
        self.symbols.upgrades.warning()
    }
}

impl BodySource for Source<'_> {
    fn decoder(&self, for_printing: bool) -> Box<dyn BodyDecoder + '_> {
        Box::new(body::Decoder::new(&self.text, &self.symbols, for_printing))
    }
}
