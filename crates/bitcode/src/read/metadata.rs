//! Blocks of metadata. A body's own are numbered after the module's.

use lindworm_ir::metadata::{Field, FieldKind, Link, MetadataGraph, NamedMetadata, Node, NodeKind};
use lindworm_ir::{DebugOperand, Metadata, MetadataKind, Module, Result, Type, Value};
use rustc_hash::FxHashMap;

use super::constants::is_asm;
use super::function::forward;
use super::numbers::Numbers;
use super::tables::{Tables, Values, int_type, unknown, wide_number};
use crate::codes::metadata;
use crate::damaged;
use crate::layouts::{Item, layout};
use crate::stream::{Bits, Fields, Record, Span};

/// A record that is read only once all nodes have their ids.
pub enum Late {
    /// A name, and its list of nodes.
    Named(Box<[u8]>, Vec<u64>),
    /// A global, and pairs of kind and node.
    Attached(Vec<u64>),
}

/// The metadata that follows that of the [`Tables`].
#[derive(Default)]
pub struct MetadataReader {
    pub graph: MetadataGraph,
    count: u32,
    /// What names values of the body, by its number.
    locals: FxHashMap<u64, DebugOperand>,
    links: Vec<Link>,
    pub late: Vec<Late>,
}

impl MetadataReader {
    /// Forgets all that it has read.
    #[inline]
    pub fn clear(&mut self) {
        if self.count != 0 {
            self.graph.truncate(0);
            self.locals.clear();
            self.count = 0;
        }
        self.late.clear();
    }

    /// Whether any of it names a value of the body.
    pub fn has_locals(&self) -> bool {
        !self.locals.is_empty()
    }

    /// Everything read so far, in order.
    pub fn all(&self) -> impl Iterator<Item = Option<Metadata>> {
        (0..self.count).map(|slot| self.graph.get(slot))
    }

    fn link(&self, tables: &Tables<'_>, number: u64) -> Result<Link> {
        let link = match number.checked_sub(tables.metadata.len() as u64) {
            Some(slot) => u32::try_from(slot).ok().map(Link::Slot),
            None => tables.metadata[number as usize].map(Link::Ready),
        };
        link.ok_or_else(|| unknown("metadata node"))
    }

    fn optional_link(&self, tables: &Tables<'_>, number: u64) -> Result<Link> {
        number
            .checked_sub(1)
            .map_or(Ok(Link::Null), |number| self.link(tables, number))
    }

    /// The string, constant or node with this number.
    #[inline]
    pub fn get(&self, tables: &Tables<'_>, number: u64) -> Result<Metadata> {
        let found = self.graph.follow(self.link(tables, number)?);
        found.ok_or_else(|| unknown("metadata node"))
    }

    /// The node with this number.
    #[inline(always)]
    pub fn node(&self, module: &Module, tables: &Tables<'_>, number: u64) -> Result<Metadata> {
        let id = self.get(tables, number)?;
        module
            .metadata
            .node(id)
            .map(|_| id)
            .ok_or_else(|| unknown("metadata node"))
    }

    /// The value or the list of values with this number, as a debug record holds it.
    pub fn operand(
        &self,
        module: &Module,
        tables: &Tables<'_>,
        number: u64,
    ) -> Result<DebugOperand> {
        if let Some(local) = self.locals.get(&number) {
            return Ok(local.clone());
        }
        let id = self.get(tables, number)?;
        let constant = module.metadata.constant(id);
        Ok(DebugOperand::One(constant.map_or(id.into(), Value::from)))
    }

    /// The same where only one value may stand.
    pub fn value(&self, module: &Module, tables: &Tables<'_>, number: u64) -> Result<Value> {
        match self.operand(module, tables, number)? {
            DebugOperand::One(value) => Ok(value),
            DebugOperand::List(_) => Err(damaged("a list of values is misplaced")),
        }
    }

    /// Pairs of kind and node.
    pub fn attachments(
        &self,
        module: &Module,
        tables: &Tables<'_>,
        pairs: &[u64],
        mut attach: impl FnMut(MetadataKind, Metadata),
    ) -> Result<()> {
        for &[kind, node] in pairs.as_chunks().0 {
            attach(
                tables.metadata_kind(kind)?,
                self.node(module, tables, node)?,
            );
        }
        Ok(())
    }

    /// Gives the module its named lists and its globals their attachments.
    pub fn apply_late(
        &mut self,
        module: &mut Module,
        tables: &Tables<'_>,
        values: &Values,
    ) -> Result<()> {
        for late in std::mem::take(&mut self.late) {
            match late {
                Late::Named(name, numbers) => {
                    let nodes = numbers.iter().map(|&it| self.node(module, tables, it));
                    let nodes = nodes.collect::<Result<_>>()?;
                    module.metadata.named.push(NamedMetadata { name, nodes });
                }
                Late::Attached(numbers) => {
                    let (mut fields, mut list) = (Fields(&numbers), Vec::new());
                    let global = values.constant(fields.next()?)?.as_global();
                    let global = global.ok_or_else(|| unknown("global"))?;
                    self.attachments(module, tables, fields.0, |kind, node| {
                        list.push((kind, node))
                    })?;
                    module.globals[global].metadata.append(&mut list);
                }
            }
        }
        Ok(())
    }

    fn next_slot(&mut self) -> u32 {
        self.count += 1;
        self.count - 1
    }

    fn define(&mut self, id: Metadata) {
        let slot = self.next_slot();
        self.graph.define(slot, id);
    }

    fn define_local(&mut self, tables: &Tables<'_>, operand: DebugOperand) {
        let number = tables.metadata.len() as u64 + u64::from(self.next_slot());
        self.locals.insert(number, operand);
    }

    /// Reads a block.
    pub fn read(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        values: &Values,
        span: Span,
        record: &mut Record,
    ) -> Result<()> {
        let mut block = tables.open(span);
        let mut name = Box::default();
        record.blob = 0..0;
        while let Some(code) = block.next_record(record)? {
            let mut fields = record.fields();
            match code {
                metadata::STRINGS => self.read_strings(module, fields, block.blob(record))?,
                metadata::VALUE => {
                    self.read_value(module, tables, values, fields.array::<2>()?[1])?
                }
                metadata::ARGUMENT_LIST => {
                    let list = fields.0.iter().map(|&it| self.value(module, tables, it));
                    self.define_local(tables, DebugOperand::List(list.collect::<Result<_>>()?));
                }
                metadata::NAME => name = fields.bytes().collect(),
                metadata::NAMED_LIST => {
                    self.late
                        .push(Late::Named(std::mem::take(&mut name), fields.0.into()));
                }
                metadata::GLOBAL_ATTACHMENT => self.late.push(Late::Attached(fields.0.into())),
                metadata::INDEX | metadata::INDEX_OFFSET => {}
                _ => {
                    let node = self.read_node(module, tables, code, fields)?;
                    let slot = self.next_slot();
                    self.graph
                        .define_node(&module.metadata, slot, node, &self.links);
                }
            }
        }
        let resolved = self.graph.resolve(&module.metadata);
        resolved.map_err(|_| unknown("metadata node"))
    }

    /// The blob holds the strings' lengths, then their characters.
    fn read_strings(&mut self, module: &Module, mut fields: Fields<'_>, blob: &[u8]) -> Result<()> {
        let wrong = || damaged("the metadata's strings are cut short");
        let [count, offset] = fields.array()?;
        let (lengths, mut characters) = blob.split_at_checked(offset as usize).ok_or_else(wrong)?;
        if count > offset * 8 / 6 {
            return Err(wrong());
        }
        let mut lengths = Bits::new(lengths, 0);
        for _ in 0..count {
            let text = characters.split_off(..lengths.chunked(6) as usize);
            self.define(
                self.graph
                    .add_string(&module.metadata, text.ok_or_else(wrong)?),
            );
        }
        Ok(())
    }

    fn read_value(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        values: &Values,
        number: u64,
    ) -> Result<()> {
        let Some(known) = values.list.get(number as usize) else {
            self.define_local(tables, DebugOperand::One(forward(number)?));
            return Ok(());
        };
        match known.value.as_constant() {
            None => self.define_local(tables, DebugOperand::One(known.value)),
            Some(constant) if is_asm(module, constant) => return Err(unknown("constant")),
            // Metadata has no place for the instructions that would compute it.
            Some(constant) if values.retired.contains(&constant) => {
                self.define(module.metadata.add_constant(module.poison(known.ty)));
            }
            Some(constant) => self.define(module.metadata.add_constant(constant)),
        }
        Ok(())
    }

    fn read_operands(&mut self, tables: &Tables<'_>, fields: Fields<'_>) -> Result<()> {
        self.links.clear();
        for &number in fields.0 {
            self.links.push(self.optional_link(tables, number)?);
        }
        Ok(())
    }

    /// A size or offset of zero has one form, which is null.
    fn unless_zero(&self, module: &Module, link: Link) -> Link {
        let id = self.graph.follow(link);
        match id.and_then(|id| module.metadata.constant(id)) {
            Some(constant) if module.is_zero(constant) => Link::Null,
            _ => link,
        }
    }

    /// Reads a node, and leaves its operands in `links`.
    fn read_node(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        code: u32,
        mut fields: Fields<'_>,
    ) -> Result<Node> {
        if code == metadata::TUPLE || code == metadata::DISTINCT_TUPLE {
            self.read_operands(tables, fields)?;
            let mut node = Node::new(NodeKind::Tuple);
            node.distinct = code == metadata::DISTINCT_TUPLE;
            return Ok(node);
        }
        let kind = NodeKind::from_code(code).ok_or_else(|| unknown("kind of metadata node"))?;
        let (layout, head) = (layout(kind), fields.next()?);
        if head & layout.marks != layout.marks {
            return Err(damaged(format_args!(
                "a {} is older than LLVM 14",
                kind.name()
            )));
        }
        self.links.clear();
        let mut node = match kind {
            NodeKind::Expression => Node::expression(fields.0),
            _ => self.read_fields(module, tables, kind, head, fields)?,
        };
        node.distinct = head & 1 != 0 || kind == NodeKind::CompileUnit;
        Ok(node)
    }

    #[inline]
    fn read_fields(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        kind: NodeKind,
        head: u64,
        mut fields: Fields<'_>,
    ) -> Result<Node> {
        let (layout, mut numbers) = (layout(kind), Numbers::new(kind));
        if let Some(flag) = layout.flag {
            numbers.set(flag, head >> 1 & 1);
        }
        self.links.resize(kind.operand_count(), Link::Null);
        let constant = |constant| Link::Ready(module.metadata.add_constant(constant));
        let wide = |bits, words| {
            int_type(bits).map(|ty| constant(module.wide_int(ty, &wide_number(words))))
        };
        let mut width = 0;
        for &item in layout.items {
            let rest = fields;
            let Some(number) = fields.optional() else {
                break;
            };
            let (field, link) = match item {
                Item::Plain(field) => match kind.field(field).expect("the layout's field") {
                    schema if schema.kind == FieldKind::Size => {
                        let size = match head & layout.size_mark {
                            0 => constant(module.int(Type::I64, number as i64)),
                            _ => self.optional_link(tables, number)?,
                        };
                        (field, self.unless_zero(module, size))
                    }
                    schema if schema.is_operand() => {
                        self.links[usize::from(schema.slot)] =
                            self.optional_link(tables, number)?;
                        continue;
                    }
                    schema => {
                        numbers.put(schema, number);
                        continue;
                    }
                },
                Item::Required(field) => (field, self.link(tables, number)?),
                Item::Wide(field) => {
                    let words = fields.take(number >> 32)?;
                    if words.iter().all(|&word| word == 0) {
                        continue;
                    }
                    (field, wide(number & u64::from(u32::MAX), words)?)
                }
                Item::Words => (Field::Value, wide(width, rest.0)?),
                Item::Width => {
                    width = number;
                    continue;
                }
                Item::Operands => {
                    self.read_operands(tables, rest)?;
                    continue;
                }
                _ => {
                    numbers.unpack(item, number);
                    continue;
                }
            };
            self.links[usize::from(kind.field(field).expect("the layout's field").slot)] = link;
        }
        Ok(numbers.into_node())
    }
}
