//! The reader. It takes in the module level at once, and each body when it is asked for.

mod attributes;
mod calls;
mod constants;
mod debug;
mod expand;
mod expressions;
mod function;
mod globals;
mod instructions;
mod labels;
mod legacy;
mod metadata;
mod module;
mod numbers;
mod operands;
mod shapes;
mod tables;
mod types;

use lindworm_ir::upgrade::{Upgrades, finish_module};
use lindworm_ir::{BodyDecoder, BodySource, Error, Module, Result};

use crate::codes::{MAGIC, block, simple};
use crate::damaged;
use crate::stream::{Block, BlockInfo, Fields, Record, Span};
use module::ModuleReader;
use tables::{Tables, Values};

/// The first bytes of the header that Apple's tools put before a stream.
const WRAPPER_MAGIC: [u8; 4] = 0x0b17_c0de_u32.to_le_bytes();

/// The bitcode that a module's deferred bodies lie in.
pub struct Source<'a> {
    tables: Tables<'a>,
    values: Values,
    upgrades: Upgrades,
}

/// Whether a file starts as bitcode does.
pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC) || bytes.starts_with(&WRAPPER_MAGIC)
}

/// Reads and verifies a whole module, with the names of its values.
pub fn read(bytes: &[u8]) -> Result<Module> {
    let (mut module, source) = open(bytes)?;
    source.load(&mut module)?;
    Ok(module)
}

/// Reads and verifies a module apart from its bodies, which the [`Source`] decodes on demand.
pub fn open(bytes: &[u8]) -> Result<(Module, Source<'_>)> {
    let bytes = unwrap(bytes).filter(|stream| stream.starts_with(&MAGIC));
    let bytes = bytes.ok_or_else(|| damaged("it does not start with the magic number"))?;
    let outline = Outline::read(bytes)?;
    let span = outline
        .module
        .ok_or_else(|| damaged("it holds no module"))?;
    let read = ModuleReader::read(bytes, span, outline.strings);
    let mut reader = read.map_err(|error| outline.explain(error))?;
    let upgrades = finish_module(&mut reader.module)?;
    reader.values.find_sure_constants(&reader.module, 0);
    let source = Source {
        upgrades,
        tables: reader.tables,
        values: reader.values,
    };
    Ok((reader.module, source))
}

/// The stream, without a wrapper's header.
fn unwrap(bytes: &[u8]) -> Option<&[u8]> {
    match bytes.as_chunks().0 {
        &[WRAPPER_MAGIC, _version, offset, size, ..] => {
            let [offset, size] = [offset, size].map(|word| u32::from_le_bytes(word) as usize);
            bytes.get(offset..)?.get(..size)
        }
        _ => Some(bytes),
    }
}

/// The outermost blocks.
#[derive(Default)]
struct Outline<'a> {
    producer: String,
    module: Option<Span>,
    strings: &'a [u8],
}

impl<'a> Outline<'a> {
    fn read(bytes: &'a [u8]) -> Result<Self> {
        let (mut outline, mut record) = (Self::default(), Record::default());
        let no_info = BlockInfo::default();
        for span in Block::outermost(bytes) {
            let span = span?;
            if span.id == block::MODULE && outline.module.replace(span).is_some() {
                return Err(Error::unsupported("bitcode with several modules"));
            }
            if span.id != block::IDENTIFICATION && span.id != block::STRINGS {
                continue;
            }
            let mut block = no_info.open(bytes, span);
            while let Some(code) = block.next_record(&mut record)? {
                match (span.id, code, record.numbers()) {
                    (block::STRINGS, simple::STRINGS, _) => {
                        outline.strings = &bytes[record.blob.clone()];
                    }
                    (_, simple::PRODUCER, name) => {
                        outline.producer = Fields(name).bytes().map(char::from).collect();
                    }
                    (_, simple::EPOCH, epoch) if epoch != [0] => {
                        return Err(outline.explain(damaged("it is of an unknown epoch")));
                    }
                    _ => {}
                }
            }
        }
        Ok(outline)
    }

    /// Names the producer, which may be the cause: a newer LLVM has records that we do not know.
    fn explain(&self, error: Error) -> Error {
        match self.producer.escape_debug().to_string() {
            name if name.is_empty() => error,
            name => Error::new(format!("{} (written by {name})", error.message())),
        }
    }
}

impl Source<'_> {
    /// Decodes and verifies every body that is still deferred, with the names of its values.
    pub fn load(&self, module: &mut Module) -> Result<()> {
        module.load_bodies(self, true)?;
        Ok(self.upgrades.finish_load(module)?)
    }

    /// The warning to show, if outdated or invalid debug information has been dropped so far.
    pub fn warning(&self) -> Option<String> {
        self.upgrades.warning()
    }
}

impl BodySource for Source<'_> {
    fn decoder(&self, for_printing: bool) -> Box<dyn BodyDecoder + '_> {
        let (tables, upgrades) = (&self.tables, &self.upgrades);
        Box::new(function::Decoder::new(
            tables,
            &self.values,
            upgrades,
            for_printing,
        ))
    }
}
