//! `.symver`. For a definition, the assembler makes a second symbol, which is taken in like any
//! other. A reference gets the new name instead, and so must those of the compiled code.

use lindworm_ir::{Error, Result};

use crate::builder::CodeBuilder;
use crate::{Place, SymbolModel};

/// The name and the name with a version, from each such directive.
fn directives(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    text.split(|byte| b";\n".contains(byte))
        .filter_map(|statement| {
            let mut words = statement
                .split(|byte| byte.is_ascii_whitespace() || *byte == b',')
                .filter(|word| !word.is_empty());
            words.next().filter(|&word| word == b".symver")?;
            words.next().zip(words.next())
        })
}

impl CodeBuilder<'_> {
    pub(super) fn name_versions(&mut self, text: &[u8]) -> Result<()> {
        for (name, versioned) in directives(text) {
            let symbol = match self.global_in_assembly(name) {
                Some(global) => self.existing_symbol(global),
                None => self.symbol_by_name(name),
            };
            let is_reference =
                |id: &crate::SymbolId| self.code.symbols[id.index()].place == Place::Undefined;
            let is_label = || {
                text.windows(name.len() + 1)
                    .any(|it| it.strip_suffix(b":") == Some(name))
            };
            let Some(symbol) = symbol.filter(|it| is_reference(it) && !is_label()) else {
                continue;
            };
            if self.model == SymbolModel::Jit {
                return Err(Error::unsupported("in the JIT, `.symver` of a declaration"));
            }
            let mut halves = versioned.split(|&byte| byte == b'@');
            let [stem, version] =
                [halves.next(), halves.next_back()].map(Option::unwrap_or_default);
            self.code.symbol_mut(symbol).name = self.code.add_name(&[stem, b"@", version]);
        }
        Ok(())
    }
}
