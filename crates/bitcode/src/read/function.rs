//! A function's block, and the numbering of its operands.
//!
//! An operand is the distance back to a value. One that lies ahead gets a stand-in that holds its
//! number, and one sweep at the end replaces them all. The decoder refuses only what keeps it from
//! building the body. It knows the [usual](lindworm_ir::verify::usual) instructions when it sees
//! them, and lists the others for the verifier.

use lindworm_ir::tally::Tally;
use lindworm_ir::upgrade::Upgrades;
use lindworm_ir::verify::BodyVerifier;
use lindworm_ir::verify::usual::Object;
use lindworm_ir::{
    Attachment, Block, Body, BodyDecoder, Bundle, Global, Inst, Metadata, Module, Result, Type,
    Value, ValueKind,
};

use super::constants::ConstantReader;
use super::expand::expand_retired;
use super::labels::{self, LabelUses};
use super::metadata::MetadataReader;
use super::shapes::Shapes;
use super::tables::{Tables, Typed, Values, check_name, entry, unknown};
use crate::codes::{block, metadata, simple};
use crate::damaged;
use crate::stream::{Entry, Record, Span};

/// Marks the id of an instruction as a stand-in.
const FORWARD: usize = 1 << 28;

/// The stand-in for a value that is yet to be defined.
#[inline]
pub fn forward(number: u64) -> Result<Value> {
    let inst = (number < FORWARD as u64).then(|| Inst::from_index(FORWARD | number as usize));
    inst.map(Value::from).ok_or_else(|| unknown("value"))
}

/// The storage that is reused from body to body.
#[derive(Default)]
pub struct Buffers {
    pub operands: Vec<Value>,
    /// The bundles for the next call.
    pub bundles: Vec<Bundle>,
    pub bundle_operands: Vec<Value>,
    pub metadata: MetadataReader,
    /// The instructions that it leaves uncounted are also those that the verifier must look at.
    pub tally: Tally,
    /// What is known of each type, by its number.
    pub objects: Vec<Option<Object>>,
    constants: ConstantReader,
    name: Vec<u8>,
}

/// Decodes the bodies of one module, on one thread.
pub struct Decoder<'a> {
    tables: &'a Tables<'a>,
    upgrades: &'a Upgrades,
    for_printing: bool,
    /// The module's values are copied, so that any operand is one lookup.
    values: Values,
    module_value_count: usize,
    buffers: Buffers,
    record: Record,
    verifier: BodyVerifier,
    shapes: Shapes,
    /// Whether the tally holds for the last body.
    is_tallied: bool,
}

impl<'a> Decoder<'a> {
    pub fn new(
        tables: &'a Tables<'a>,
        values: &Values,
        upgrades: &'a Upgrades,
        for_printing: bool,
    ) -> Self {
        Self {
            tables,
            upgrades,
            for_printing,
            values: values.clone(),
            module_value_count: values.list.len(),
            buffers: Buffers::default(),
            record: Record::default(),
            verifier: BodyVerifier::default(),
            shapes: Shapes::of(&tables.block_info),
            is_tallied: false,
        }
    }

    /// Says whether the list of unusual instructions holds.
    fn read(&mut self, module: &Module, function: Global, body: &mut Body) -> Result<bool> {
        let span = self.tables.bodies.get(function.index()).copied().flatten();
        let span = span.ok_or_else(|| damaged("the function has no body"))?;
        let signature = module.types.signature(module.globals[function].value_type);
        let parameters = &signature.parameters;
        body.reset(parameters);
        self.values.truncate(self.module_value_count);
        let arguments = body.arguments().zip(parameters);
        self.values
            .list
            .extend(arguments.map(|(inst, &ty)| Typed::local(inst, ty)));
        self.buffers.tally.reset(64);
        self.buffers.metadata.clear();
        self.buffers.constants.labels.clear();
        self.buffers.bundles.clear();
        self.buffers.bundle_operands.clear();
        let mut reader = BodyReader {
            module,
            tables: self.tables,
            values: &mut self.values,
            buffers: &mut self.buffers,
            body,
            verifier: &self.verifier,
            result: signature.result,
            block_count: 0,
            block_start: 0,
            first_inst: 0,
            entry_end: 0,
            last_terminator: None,
            location: None,
            has_stand_ins: false,
            has_shared_labels: false,
        };
        reader.read(span, &self.shapes, &mut self.record, self.for_printing)?;
        let is_closed = reader.last_terminator == reader.body.insts().next_back();
        reader.finish(function)?;
        self.buffers.tally.finish(body.inst_count());
        Ok(is_closed && self.values.retired.is_empty())
    }
}

impl BodyDecoder for Decoder<'_> {
    fn decode(&mut self, module: &Module, function: Global, body: &mut Body) -> Result<()> {
        self.is_tallied = false;
        let decoded = self.read(module, function, body);
        let is_listed =
            decoded.map_err(|error| error.in_function(module.globals[function].name()))?;
        let unusual = is_listed.then_some(&self.buffers.tally.uncounted[..]);
        let is_unchanged =
            self.upgrades
                .finish_body(module, function, body, &mut self.verifier, unusual)?;
        self.is_tallied = is_listed && is_unchanged;
        Ok(())
    }

    fn skip_merging(&mut self) {
        self.buffers.metadata.graph.skips_merging = true;
    }

    fn tally(&self) -> Option<&Tally> {
        self.is_tallied.then_some(&self.buffers.tally)
    }
}

/// One body, while it is being read.
pub struct BodyReader<'a> {
    pub module: &'a Module,
    pub tables: &'a Tables<'a>,
    pub values: &'a mut Values,
    pub buffers: &'a mut Buffers,
    pub body: &'a mut Body,
    pub verifier: &'a BodyVerifier,
    /// What the function returns.
    pub result: Type,
    /// How many blocks it says that it has.
    pub block_count: u64,
    /// The number of the first value of this block. Those from there on are available.
    pub block_start: usize,
    /// So are those below this number, which come before the entry block's terminator.
    pub entry_end: usize,
    /// The index of this block's first instruction; for the entry block, of the first argument.
    pub first_inst: usize,
    /// The first terminator after which no block was left to start.
    pub last_terminator: Option<Inst>,
    /// The last debug location stated.
    pub location: Option<Metadata>,
    pub has_stand_ins: bool,
    pub has_shared_labels: bool,
}

impl BodyReader<'_> {
    fn read(
        &mut self,
        span: Span,
        shapes: &Shapes,
        record: &mut Record,
        for_printing: bool,
    ) -> Result<()> {
        let (module, tables) = (self.module, self.tables);
        let mut block = tables.open(span);
        loop {
            self.read_shaped_records(shapes, &mut block)?;
            let span = match block.next(record)? {
                Entry::Record(code) => {
                    self.read_record(code, record.fields())?;
                    continue;
                }
                Entry::Block(span) => span,
                Entry::End => return Ok(()),
            };
            match span.id {
                block::CONSTANTS => {
                    let first = self.values.list.len();
                    self.buffers
                        .constants
                        .read(module, tables, self.values, span, record)?;
                    self.values.find_sure_constants(module, first);
                }
                block::METADATA => {
                    self.buffers
                        .metadata
                        .read(module, tables, self.values, span, record)?;
                }
                block::ATTACHMENTS => self.read_attachments(span, record)?,
                block::NAMES if for_printing => self.read_names(span, record)?,
                _ => {}
            }
        }
    }

    fn finish(&mut self, function: Global) -> Result<()> {
        if self.body.block_count() as u64 != self.block_count {
            return Err(damaged(
                "the body does not have the blocks that it declares",
            ));
        }
        if self.body.inst_count() >= FORWARD {
            return Err(damaged("the body is past the limit of 2^28 instructions"));
        }
        if self.has_stand_ins || self.buffers.metadata.has_locals() {
            self.replace_stand_ins()?;
        }
        let uses = LabelUses {
            used: &self.buffers.constants.labels,
            is_shared: self.has_shared_labels,
        };
        labels::bind(
            self.module,
            self.tables,
            self.values,
            function,
            uses,
            self.body,
        )?;
        if !self.values.retired.is_empty() {
            expand_retired(self.module, &self.values.retired, self.body)?;
        }
        Ok(())
    }

    fn replace_stand_ins(&mut self) -> Result<()> {
        let list = &self.values.list;
        let replace = |value: &mut Value| {
            let (ValueKind::Inst(inst) | ValueKind::Wrapped(inst)) = value.kind() else {
                return Ok(());
            };
            if inst.index() >= FORWARD {
                let real = entry(list, (inst.index() - FORWARD) as u64, "value")?.value;
                let real = real.as_inst().ok_or_else(|| unknown("value"))?;
                *value = value
                    .as_inst()
                    .map_or(Value::wrapped(real), |_| real.into());
            }
            Ok(())
        };
        self.body
            .operand_pool_mut()
            .iter_mut()
            .try_for_each(replace)?;
        let records = self.body.debug_records.iter_mut();
        records
            .flat_map(|record| record.values_mut())
            .try_for_each(replace)
    }

    #[inline(never)]
    fn read_attachments(&mut self, span: Span, record: &mut Record) -> Result<()> {
        let (module, tables, body) = (self.module, self.tables, &mut *self.body);
        let (mut block, nodes) = (tables.open(span), &self.buffers.metadata);
        while let Some(code) = block.next_record(record)? {
            let mut fields = record.fields();
            if code != metadata::ATTACHMENT {
                continue;
            }
            if fields.0.len().is_multiple_of(2) {
                let attach = |kind, node| body.metadata.push((kind, node));
                nodes.attachments(module, tables, fields.0, attach)?;
                continue;
            }
            let inst = body
                .argument_count()
                .saturating_add(fields.next()? as usize);
            let inst = (inst < body.inst_count()).then(|| Inst::from_index(inst));
            let inst = inst.ok_or_else(|| unknown("instruction"))?;
            nodes.attachments(module, tables, fields.0, |kind, node| match kind {
                lindworm_ir::MetadataKind::DBG => body.set_location(inst, Some(node)),
                _ => body.attachments.push(Attachment { inst, kind, node }),
            })?;
        }
        body.attachments.sort_by_key(|attachment| attachment.inst);
        Ok(())
    }

    #[inline(never)]
    fn read_names(&mut self, span: Span, record: &mut Record) -> Result<()> {
        let (mut block, name) = (self.tables.open(span), &mut self.buffers.name);
        while let Some(code) = block.next_record(record)? {
            let mut fields = record.fields();
            let number = fields.next()?;
            name.clear();
            name.extend(fields.bytes());
            check_name(name)?;
            if code == simple::BLOCK_NAME {
                let block = (number < self.body.block_count() as u64)
                    .then(|| Block::from_index(number as usize));
                self.body
                    .set_block_name(block.ok_or_else(|| unknown("block"))?, name);
            } else if code == simple::VALUE_NAME {
                let inst = entry(&self.values.list, number, "value")?.value.as_inst();
                self.body
                    .set_name(inst.ok_or_else(|| unknown("value"))?, name);
            }
        }
        Ok(())
    }
}
