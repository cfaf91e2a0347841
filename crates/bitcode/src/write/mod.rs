//! The writer.
//!
//! Everything is numbered in the order of its first use, so the bytes depend only on what the
//! module says. Globals, metadata and the module's constants are numbered first, as bodies count on
//! from them. Types and attributes are numbered while the rest is written, and written last.

mod attributes;
mod constants;
mod function;
mod globals;
mod instructions;
mod metadata;
mod numbering;
mod types;

use lindworm_ir::{Definition, Error, Module, Result};

use crate::codes::{MAGIC, MODULE_VERSION, block, module, simple};
use crate::stream::{Abbreviation, BlockWriter, Encoding::*};
use numbering::Numbering;

const PRODUCER: &str = concat!("lindworm ", env!("CARGO_PKG_VERSION"));

const STRINGS_ABBREVIATIONS: &[Abbreviation] = &[(simple::STRINGS, &[Blob])];

/// The bitcode of a module whose bodies are all loaded, as LLVM 22 reads it.
pub fn write(module: &Module) -> Result<Vec<u8>> {
    let is_deferred = |&it: &_| matches!(module.function(it).definition, Definition::Deferred);
    if let Some(function) = module.defined_functions().find(is_deferred) {
        let error = Error::new("the body must be loaded before it is written");
        return Err(error.in_function(module.globals[function].name()));
    }
    let mut identification = BlockWriter::new(block::IDENTIFICATION, &[]);
    identification.text(simple::PRODUCER, &[], PRODUCER.as_bytes());
    identification.record(simple::EPOCH, &[0]);
    let (mut names, mut strings) = (
        Vec::new(),
        BlockWriter::new(block::STRINGS, STRINGS_ABBREVIATIONS),
    );
    let mut stream = BlockWriter::stream(MAGIC);
    stream.block(identification);
    stream.block(module_block(module, &mut names)?);
    strings.blob(simple::STRINGS, &[], &names);
    stream.block(strings);
    Ok(stream.finish())
}

fn module_block(module: &Module, names: &mut Vec<u8>) -> Result<BlockWriter> {
    let numbering = &mut Numbering::new(module);
    let globals = globals::records(numbering, names);
    let constants = constants::block(numbering, numbering.globals.len())?;
    let metadata = metadata::block(numbering);
    let bodies = function::blocks(numbering)?;
    let [groups, lists] = attributes::blocks(numbering)?;

    let mut out = BlockWriter::new(block::MODULE, &[]);
    out.record(module::VERSION, &[MODULE_VERSION]);
    for inner in [block_info(), types::block(numbering), groups, lists] {
        out.block(inner);
    }
    let texts = [
        (module::TRIPLE, module.triple.as_bytes()),
        (
            module::DATA_LAYOUT,
            module.types.data_layout().as_str().as_bytes(),
        ),
        (module::ASSEMBLY, &module.assembly),
        (module::SOURCE_FILENAME, &module.source_filename),
    ];
    for (code, text) in texts.into_iter().filter(|(_, text)| !text.is_empty()) {
        out.text(code, &[], text);
    }
    for (code, numbers) in globals {
        out.record(code, &numbers);
    }
    let mut tags = BlockWriter::new(block::BUNDLE_TAGS, &[]);
    for &tag in numbering.bundle_tags.list() {
        tags.text(simple::BUNDLE_TAG, &[], module.text(tag));
    }
    let mut scopes = BlockWriter::new(block::SYNC_SCOPES, &[]);
    for &scope in numbering.sync_scopes.list() {
        scopes.text(simple::SYNC_SCOPE, &[], module.sync_scope_name(scope));
    }
    let tables = [
        constants,
        metadata::kinds_block(module),
        metadata,
        tags,
        scopes,
    ];
    tables
        .into_iter()
        .chain(bodies)
        .for_each(|inner| out.block(inner));
    Ok(out)
}

/// The abbreviations of the blocks that each body has.
fn block_info() -> BlockWriter {
    let mut info = BlockWriter::new(block::INFO, &[]);
    info.define_for(block::CONSTANTS, constants::ABBREVIATIONS);
    info.define_for(block::FUNCTION, instructions::ABBREVIATIONS);
    info.define_for(block::NAMES, function::NAME_ABBREVIATIONS);
    info
}

/// An alignment's logarithm plus one, or zero for none.
fn alignment(align: Option<lindworm_ir::Align>) -> u64 {
    align.map_or(0, |align| u64::from(align.log2()) + 1)
}

/// The words of an unsigned number, at least one, each as a signed number.
fn words(number: &num_bigint::BigUint) -> Vec<u64> {
    let mut words = number.to_u64_digits();
    words.resize(words.len().max(1), 0);
    words
        .iter()
        .map(|&word| crate::codes::encode_signed(word as i64))
        .collect()
}
