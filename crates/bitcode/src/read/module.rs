//! The module's block: everything but the bodies, of which it notes where they lie.

use lindworm_ir::upgrade::upgrade_data_layout;
use lindworm_ir::{AttributeList, DataLayout, Module, Result, SyncScope};

use super::attributes::{Groups, read_groups, read_lists};
use super::constants::ConstantReader;
use super::globals::GlobalReader;
use super::metadata::MetadataReader;
use super::tables::{Tables, Values};
use super::types::read_types;
use crate::codes::{MODULE_VERSION, block, metadata, module, simple};
use crate::stream::{BlockInfo, Entry, Fields, Record, Span};
use crate::{damaged, invalid};

/// A module as far as it has been read.
#[derive(Default)]
pub struct ModuleReader<'a> {
    pub module: Module,
    pub tables: Tables<'a>,
    pub values: Values,
    globals: GlobalReader<'a>,
    groups: Groups,
    /// As the file states it.
    data_layout: String,
    /// How many bodies have been met.
    body_count: usize,
    record: Record,
}

impl<'a> ModuleReader<'a> {
    /// Reads the module at `span`, whose names are in `strings`.
    pub fn read(bytes: &'a [u8], span: Span, strings: &'a [u8]) -> Result<Self> {
        let mut reader = Self::default();
        reader.globals.strings = strings;
        // A guess at the number of names, which spares hashing most of them twice.
        reader.module.globals.make_room(strings.len() / 32);
        reader.tables.bytes = bytes;
        reader.globals.allowance = reader.tables.allowance();
        reader.tables.attribute_lists = vec![AttributeList::EMPTY];
        reader.tables.sync_scopes = vec![SyncScope::SINGLE_THREAD, SyncScope::SYSTEM];
        let (no_info, mut record) = (BlockInfo::default(), Record::default());
        let mut block = no_info.open(bytes, span);
        loop {
            match block.next(&mut record)? {
                Entry::Record(code) => reader.read_record(code, record.fields())?,
                Entry::Block(span) if span.id == block::FUNCTION => reader.place_body(span)?,
                Entry::Block(span) => reader.read_block(span)?,
                Entry::End => break,
            }
        }
        reader.globals.finish(&mut reader.module, &reader.values)?;
        if reader.body_count != reader.globals.defined.len() {
            return Err(damaged("a body is missing"));
        }
        Ok(reader)
    }

    /// Bodies come in the order of their functions.
    fn place_body(&mut self, span: Span) -> Result<()> {
        let function = self.globals.defined.get(self.body_count);
        let function = function.ok_or_else(|| damaged("a body has no function"))?;
        self.tables
            .bodies
            .resize(self.module.globals.id_count(), None);
        self.tables.bodies[function.index()] = Some(span);
        self.body_count += 1;
        Ok(())
    }

    fn read_record(&mut self, code: u32, fields: Fields<'_>) -> Result<()> {
        let text = || String::from_utf8_lossy(&fields.bytes().collect::<Vec<_>>()).into_owned();
        match code {
            module::VERSION if fields.0 != [MODULE_VERSION] => {
                Err(damaged("its version is not that of LLVM 14 to 22"))
            }
            module::TRIPLE => {
                self.module.triple = text();
                self.set_data_layout()
            }
            module::DATA_LAYOUT => {
                self.data_layout = text();
                self.set_data_layout()
            }
            module::ASSEMBLY => {
                let assembly = &mut self.module.assembly;
                *assembly = fields.bytes().collect();
                if assembly.last().is_some_and(|&last| last != b'\n') {
                    assembly.push(b'\n');
                }
                Ok(())
            }
            module::SOURCE_FILENAME => {
                self.module.source_filename = fields.bytes().collect();
                Ok(())
            }
            _ => {
                let (module, values) = (&mut self.module, &mut self.values);
                self.globals
                    .read_record(module, &self.tables, values, code, fields)
            }
        }
    }

    fn set_data_layout(&mut self) -> Result<()> {
        if !self.values.list.is_empty() {
            return Err(damaged("the target is stated too late"));
        }
        let text = upgrade_data_layout(&self.data_layout, &self.module.triple);
        let layout = DataLayout::parse(&text).map_err(|error| invalid(&error))?;
        self.module.types.set_data_layout(layout);
        Ok(())
    }

    fn read_block(&mut self, span: Span) -> Result<()> {
        let Self {
            module,
            tables,
            values,
            record,
            ..
        } = self;
        match span.id {
            block::INFO => tables.block_info = BlockInfo::read(tables.bytes, span)?,
            block::TYPES => {
                (tables.types, tables.typed_pointers) =
                    read_types(&mut module.types, tables.open(span), record)?;
            }
            block::ATTRIBUTE_GROUPS => {
                self.groups = read_groups(&module.attributes, tables, tables.open(span), record)?;
            }
            block::ATTRIBUTE_LISTS => {
                tables.attribute_lists = read_lists(
                    &module.attributes,
                    tables,
                    &self.groups,
                    tables.open(span),
                    record,
                )?;
            }
            block::CONSTANTS => {
                let mut constants = ConstantReader::default();
                constants.read(module, tables, values, span, record)?;
                tables.labels.add_module_level(constants.labels.into_iter());
            }
            block::METADATA => {
                let mut reader = MetadataReader::default();
                reader.read(module, tables, values, span, record)?;
                reader.apply_late(module, tables, values)?;
                tables.metadata.extend(reader.all());
            }
            block::METADATA_KINDS => {
                for (record, number) in self.read_names(span, metadata::KIND)? {
                    let kind = self
                        .module
                        .metadata
                        .kind(record.get(1..).unwrap_or_default());
                    self.tables.metadata_kinds.insert(number, kind);
                }
            }
            block::BUNDLE_TAGS => {
                let names = self.read_names(span, simple::BUNDLE_TAG)?;
                let tags = names.iter().map(|(name, _)| self.module.intern_text(name));
                self.tables.bundle_tags = tags.collect();
            }
            block::SYNC_SCOPES => {
                let names = self.read_names(span, simple::SYNC_SCOPE)?;
                let scopes = names.iter().map(|(name, _)| self.module.sync_scope(name));
                self.tables.sync_scopes = scopes.collect::<Result<_>>()?;
            }
            _ => {}
        }
        Ok(())
    }

    /// Each record of a block as characters, with its first number.
    fn read_names(&mut self, span: Span, wanted: u32) -> Result<Vec<(Vec<u8>, u64)>> {
        let (mut block, mut names) = (self.tables.open(span), Vec::new());
        while let Some(code) = block.next_record(&mut self.record)? {
            if code == wanted {
                let mut fields = self.record.fields();
                names.push((fields.bytes().collect(), fields.or_zero()));
            }
        }
        Ok(names)
    }
}
