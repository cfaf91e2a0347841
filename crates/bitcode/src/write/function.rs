//! A function's block: its tables, its debug information, and the numbering of its operands.

use lindworm_ir::metadata::Field;
use lindworm_ir::{
    Body, ConstantKind, DebugOperand, DebugRecord, DebugRecordKind, Error, Global, Inst, Metadata,
    Opcode, Result, Type, Value, ValueKind,
};
use rustc_hash::FxHashMap;

use super::metadata::{attachments, of_value};
use super::numbering::{Numbered, Numbering};
use super::{constants, instructions};
use crate::codes::{block, inst, metadata, simple};
use crate::stream::{Abbreviation, BlockWriter, Encoding::*};

pub const NAME_ABBREVIATIONS: &[Abbreviation] = &[
    (simple::VALUE_NAME, &[Chunked(8), Array, Char6]),
    (simple::VALUE_NAME, &[Chunked(8), Array, Fixed(8)]),
    (simple::BLOCK_NAME, &[Chunked(8), Array, Char6]),
    (simple::BLOCK_NAME, &[Chunked(8), Array, Fixed(8)]),
];

/// The blocks of all bodies, in order.
pub fn blocks(numbering: &mut Numbering<'_>) -> Result<Vec<BlockWriter>> {
    let (module, shared_count) = (numbering.module, numbering.constants.list().len());
    let mut blocks = Vec::new();
    // For each function, the others that take the addresses of its blocks.
    let mut users = FxHashMap::<Global, Numbered<u64>>::default();
    for function in module.defined_functions() {
        let data = &module.globals[function];
        let block = BodyWriter::write(numbering, function, data.body().expect("a loaded body"));
        blocks.push(block.map_err(|error| error.in_function(data.name()))?);
        let user = numbering.constant(function.into());
        for &constant in &numbering.constants.list()[shared_count..] {
            if let ConstantKind::BlockAddress(owner, _) = module.constant(constant)
                && owner != function
            {
                users.entry(owner).or_default().add(user);
            }
        }
        numbering.constants.truncate(shared_count);
    }
    for (function, block) in module.defined_functions().zip(&mut blocks) {
        if let Some(users) = users.get(&function) {
            block.record(inst::BLOCK_ADDRESS_USERS, users.list());
        }
    }
    Ok(blocks)
}

/// Metadata that names a body's own values.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Local<'a> {
    One(Inst),
    List(&'a [Value]),
}

/// One body, while it is being written.
pub struct BodyWriter<'a, 'm> {
    pub numbering: &'a mut Numbering<'m>,
    pub body: &'m Body,
    pub out: BlockWriter,
    /// The record being put together.
    pub numbers: Vec<u64>,
    /// The number that the next result gets.
    pub next_value: u64,
    /// The number of each argument and result.
    value_numbers: Vec<u64>,
    locals: Numbered<Local<'m>>,
}

/// The format has no way to name one there: it would be read back as some other value.
fn has_block_in_bundle(body: &Body, inst: Inst) -> bool {
    let has_block =
        |(_, operands): (_, &[Value])| operands.iter().any(|it| it.as_block().is_some());
    body.opcode(inst).is_call() && body.call_parts(inst).each_bundle().any(has_block)
}

impl<'a, 'm> BodyWriter<'a, 'm> {
    fn write(
        numbering: &'a mut Numbering<'m>,
        function: Global,
        body: &'m Body,
    ) -> Result<BlockWriter> {
        let mut writer = Self {
            numbering,
            body,
            out: BlockWriter::inheriting(block::FUNCTION, instructions::ABBREVIATIONS),
            numbers: Vec::new(),
            next_value: 0,
            value_numbers: Vec::with_capacity(body.inst_count()),
            locals: Numbered::default(),
        };
        writer
            .out
            .record(inst::BLOCK_COUNT, &[body.block_count() as u64]);
        writer.write_constants()?;
        writer.write_local_metadata();
        let mut last_location = None;
        for inst in body.insts() {
            if has_block_in_bundle(body, inst) {
                let error = Error::new("bitcode cannot hold a block in an operand bundle");
                return Err(error.in_function(writer.numbering.module.globals[function].name()));
            }
            writer.write_instruction(inst);
            writer.next_value += u64::from(body.ty(inst) != Type::VOID);
            if let Some(location) = body.location(inst) {
                writer.write_location(location, last_location.replace(location));
            }
            for record in body.debug_records_before(inst) {
                writer.write_debug_record(record);
            }
        }
        writer.write_names();
        writer.write_attachments(function);
        Ok(writer.out)
    }

    /// Numbers the arguments, the constants and the results, and writes the constants.
    fn write_constants(&mut self) -> Result<()> {
        let (body, numbering) = (self.body, &mut *self.numbering);
        let first_constant = numbering.constants.list().len();
        self.value_numbers
            .extend((first_constant as u64..).take(body.argument_count()));
        numbering.constants.skip(body.argument_count());
        for inst in body.insts() {
            let operands = match body.opcode(inst) {
                Opcode::ExtractValue => &body.operands(inst)[..1],
                Opcode::InsertValue => &body.operands(inst)[..2],
                _ => body.operands(inst),
            };
            for constant in operands.iter().filter_map(|it| it.as_constant()) {
                numbering.constant(constant);
            }
        }
        self.next_value = numbering.constants.next_number();
        if numbering.constants.list().len() > first_constant {
            self.out.block(constants::block(numbering, first_constant)?);
        }
        let mut number = self.next_value;
        for inst in body.insts() {
            self.value_numbers.push(number);
            number += u64::from(body.ty(inst) != Type::VOID);
        }
        Ok(())
    }

    /// The number of a value; of a block or of metadata, its number among those.
    pub fn number(&mut self, value: Value) -> u64 {
        match value.kind() {
            ValueKind::Inst(inst) => self.value_numbers[inst.index()],
            ValueKind::Constant(constant) => self.numbering.constant(constant),
            ValueKind::Block(block) => block.index() as u64,
            ValueKind::Metadata(id) => self.numbering.metadata(id),
            ValueKind::Wrapped(inst) => self.local(Local::One(inst)),
        }
    }

    /// The distance back to a value, which wraps around at 32 bits.
    pub fn distance(&mut self, value: Value) -> u64 {
        self.next_value.wrapping_sub(self.number(value)) & u64::from(u32::MAX)
    }

    fn local(&mut self, local: Local<'m>) -> u64 {
        self.numbering.metadata.list().len() as u64 + self.locals.add(local)
    }

    /// The number of a value as metadata.
    fn described(&mut self, value: Value) -> u64 {
        let shared = of_value(self.numbering.module, value).map(Value::from);
        self.number(
            shared
                .or(value.as_inst().map(Value::wrapped))
                .unwrap_or(value),
        )
    }

    /// Whether a record can give its value by distance, without metadata.
    fn is_simple(record: &DebugRecord) -> bool {
        let is_earlier = |value: Value| value.as_inst().is_some_and(|it| it <= record.before);
        record.kind == DebugRecordKind::Value
            && matches!(record.operand, DebugOperand::One(value) if is_earlier(value))
    }

    fn debug_operand(&mut self, record: &'m DebugRecord) -> u64 {
        match &record.operand {
            DebugOperand::One(value) => self.described(*value),
            DebugOperand::List(values) => {
                for &value in values {
                    self.described(value);
                }
                self.local(Local::List(values))
            }
        }
    }

    fn write_local_metadata(&mut self) {
        let body = self.body;
        for &operand in body.insts().flat_map(|inst| body.operands(inst)) {
            if let ValueKind::Wrapped(inst) = operand.kind() {
                self.local(Local::One(inst));
            }
        }
        for record in &body.debug_records {
            if record.kind != DebugRecordKind::Label && !Self::is_simple(record) {
                self.debug_operand(record);
            }
            if let Some(rest) = &record.assignment {
                self.described(rest.address);
            }
        }
        if self.locals.list().is_empty() {
            return;
        }
        let mut out = BlockWriter::new(block::METADATA, &[]);
        for local in self.locals.list().to_vec() {
            match local {
                Local::One(inst) => {
                    let numbers = [self.numbering.ty(body.ty(inst)), self.number(inst.into())];
                    out.record(metadata::VALUE, &numbers);
                }
                Local::List(values) => {
                    let numbers: Vec<_> = values.iter().map(|&it| self.described(it)).collect();
                    out.record(metadata::ARGUMENT_LIST, &numbers);
                }
            }
        }
        self.out.block(out);
    }

    fn write_location(&mut self, location: Metadata, last: Option<Metadata>) {
        if last == Some(location) {
            return self.out.record(inst::SAME_LOCATION, &[]);
        }
        let node = self
            .numbering
            .module
            .metadata
            .node(location)
            .expect("a location");
        let link = |field| self.numbering.optional_metadata(node.get(field));
        let numbers = [
            node.number(Field::Line),
            node.number(Field::Column),
            link(Field::Scope),
            link(Field::InlinedAt),
            node.number(Field::IsImplicitCode),
            node.number(Field::AtomGroup),
            node.number(Field::AtomRank),
        ];
        self.out.record(inst::LOCATION, &numbers);
    }

    fn write_debug_record(&mut self, record: &'m DebugRecord) {
        let nodes = [record.location, record.variable]
            .into_iter()
            .chain(record.expression);
        let mut numbers: Vec<_> = nodes.map(|it| self.numbering.metadata(it)).collect();
        let code = match record.kind {
            _ if Self::is_simple(record) => inst::DEBUG_SIMPLE_VALUE,
            DebugRecordKind::Value => inst::DEBUG_VALUE,
            DebugRecordKind::Declare => inst::DEBUG_DECLARE,
            DebugRecordKind::DeclareValue => inst::DEBUG_DECLARE_VALUE,
            DebugRecordKind::Assign => inst::DEBUG_ASSIGN,
            DebugRecordKind::Label => inst::DEBUG_LABEL,
        };
        match code {
            inst::DEBUG_LABEL => {}
            inst::DEBUG_SIMPLE_VALUE => numbers.push(self.distance(record.operand.values()[0])),
            _ => numbers.push(self.debug_operand(record)),
        }
        if let Some(rest) = &record.assignment {
            numbers
                .extend([rest.id, rest.address_expression].map(|it| self.numbering.metadata(it)));
            numbers.push(self.described(rest.address));
        }
        self.out.record(code, &numbers);
    }

    fn write_names(&mut self) {
        let body = self.body;
        if !body.has_names() {
            return;
        }
        let mut out = BlockWriter::inheriting(block::NAMES, NAME_ABBREVIATIONS);
        for inst in body.arguments().chain(body.insts()) {
            if !body.name(inst).is_empty() && body.ty(inst) != Type::VOID {
                out.text(
                    simple::VALUE_NAME,
                    &[self.number(inst.into())],
                    body.name(inst),
                );
            }
        }
        for block in body.blocks().filter(|&it| !body.block_name(it).is_empty()) {
            out.text(
                simple::BLOCK_NAME,
                &[block.index() as u64],
                body.block_name(block),
            );
        }
        self.out.block(out);
    }

    fn write_attachments(&mut self, function: Global) {
        let (body, numbering) = (self.body, &*self.numbering);
        let own = numbering.module.globals[function]
            .metadata
            .iter()
            .chain(&body.metadata);
        let own = attachments(numbering, None, own.copied());
        if own.is_empty() && body.attachments.is_empty() {
            return;
        }
        let mut out = BlockWriter::new(block::ATTACHMENTS, &[]);
        if !own.is_empty() {
            out.record(metadata::ATTACHMENT, &own);
        }
        for group in body.attachments.chunk_by(|a, b| a.inst == b.inst) {
            let number = (group[0].inst.index() - body.argument_count()) as u64;
            let attached = group.iter().map(|it| (it.kind, it.node));
            out.record(
                metadata::ATTACHMENT,
                &attachments(numbering, Some(number), attached),
            );
        }
        self.out.block(out);
    }
}
