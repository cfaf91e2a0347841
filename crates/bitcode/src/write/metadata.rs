//! The module's metadata. It includes all that bodies use, except what names their own values.

use lindworm_ir::metadata::{ABSENT, Field, MetadataData, Node, NodeKind};
use lindworm_ir::{Body, ConstantKind, Global, Metadata, MetadataKind, Module, Value};
use rustc_hash::FxHashSet;

use super::numbering::{Numbered, Numbering};
use super::words;
use crate::codes::{block, metadata};
use crate::layouts::{Item, LANGUAGE_NAME, POINTER_AUTH, layout};
use crate::stream::{Abbreviation, BitWriter, BlockWriter, Encoding::*};

const ABBREVIATIONS: &[Abbreviation] = &[
    (metadata::STRINGS, &[Chunked(6), Chunked(6), Blob]),
    (metadata::NAME, &[Array, Fixed(8)]),
    (metadata::TUPLE, &[Array, Chunked(6)]),
    (metadata::VALUE, &[Chunked(6), Chunked(6)]),
];

/// The metadata that stands for a debug record's operand, unless that is a local value.
pub fn of_value(module: &Module, value: Value) -> Option<Metadata> {
    let constant = value
        .as_constant()
        .map(|it| module.metadata.add_constant(it));
    constant.or(value.as_metadata())
}

fn used_by_body(module: &Module, body: &Body, used: &mut Vec<Metadata>) {
    used.extend(body.metadata.iter().map(|it| it.1));
    for inst in body.insts() {
        used.extend(body.operands(inst).iter().filter_map(|it| it.as_metadata()));
        // An instruction's location is written in place.
        let location = body.location(inst).map(|it| module.metadata.operands(it));
        used.extend(location.into_iter().flatten().flatten());
    }
    used.extend(body.attachments.iter().map(|it| it.node));
    for record in &body.debug_records {
        used.extend(
            [record.location, record.variable]
                .into_iter()
                .chain(record.expression),
        );
        used.extend(
            record
                .operand
                .values()
                .iter()
                .filter_map(|&it| of_value(module, it)),
        );
        if let Some(rest) = &record.assignment {
            let address = of_value(module, rest.address);
            used.extend(
                [rest.id, rest.address_expression]
                    .into_iter()
                    .chain(address),
            );
        }
    }
}

/// Numbers all metadata in use: the strings, then the rest, operands first where no cycle prevents it.
pub fn number(module: &Module, globals: &[Global]) -> Numbered<Metadata> {
    let store = &module.metadata;
    let mut roots: Vec<_> = store
        .named
        .iter()
        .flat_map(|it| &it.nodes)
        .copied()
        .collect();
    for data in globals.iter().map(|&global| &module.globals[global]) {
        roots.extend(data.metadata.iter().map(|it| it.1));
        if let Some(body) = data.body() {
            used_by_body(module, body, &mut roots);
        }
    }
    let (mut seen, mut order, mut path) = (FxHashSet::default(), Vec::new(), Vec::new());
    let enter = |id| (id, store.operands(id).iter().flatten());
    for root in roots {
        path.extend(seen.insert(root).then(|| enter(root)));
        while let Some((id, operands)) = path.last_mut() {
            match operands.find(|&&operand| seen.insert(operand)) {
                Some(&operand) => path.push(enter(operand)),
                None => {
                    order.push(*id);
                    path.pop();
                }
            }
        }
    }
    order.sort_by_key(|&id| store.string(id).is_none());
    let mut numbered = Numbered::default();
    for id in order {
        numbered.add(id);
    }
    numbered
}

pub fn kinds_block(module: &Module) -> BlockWriter {
    const ABBREVIATIONS: &[Abbreviation] = &[(metadata::KIND, &[Chunked(6), Array, Fixed(8)])];
    let mut out = BlockWriter::new(block::METADATA_KINDS, ABBREVIATIONS);
    for kind in module.metadata.kinds() {
        out.text(
            metadata::KIND,
            &[kind.index() as u64],
            module.metadata.kind_name(kind),
        );
    }
    out
}

/// A record of attachments: the number of what has them, if any, then pairs of kind and node.
pub fn attachments(
    numbering: &Numbering<'_>,
    holder: Option<u64>,
    attached: impl IntoIterator<Item = (MetadataKind, Metadata)>,
) -> Vec<u64> {
    let pair = |(kind, node): (MetadataKind, _)| [kind.index() as u64, numbering.metadata(node)];
    holder
        .into_iter()
        .chain(attached.into_iter().flat_map(pair))
        .collect()
}

pub fn block(numbering: &mut Numbering<'_>) -> BlockWriter {
    let (module, store) = (numbering.module, &numbering.module.metadata);
    let mut out = BlockWriter::new(block::METADATA, ABBREVIATIONS);
    let all = numbering.metadata.list().to_vec();
    write_strings(
        &all.iter()
            .map_while(|&id| store.string(id))
            .collect::<Vec<_>>(),
        &mut out,
    );
    for id in all {
        match store.get(id).expect("reserved metadata is filled") {
            MetadataData::String(_) => {}
            MetadataData::Constant(constant) => {
                let numbers = [numbering.type_of(*constant), numbering.constant(*constant)];
                out.record(metadata::VALUE, &numbers);
            }
            MetadataData::Node(node) => {
                let code = match node.kind {
                    NodeKind::Tuple if node.distinct => metadata::DISTINCT_TUPLE,
                    kind => kind.code(),
                };
                out.record(code, &node_record(numbering, node));
            }
        }
    }
    for list in &store.named {
        out.text(metadata::NAME, &[], &list.name);
        let nodes: Vec<_> = list
            .nodes
            .iter()
            .map(|&it| numbering.metadata(it))
            .collect();
        out.record(metadata::NAMED_LIST, &nodes);
    }
    for (number, &global) in (0..).zip(&numbering.globals) {
        let data = &module.globals[global];
        if data.body().is_none() && !data.metadata.is_empty() {
            let numbers = attachments(numbering, Some(number), data.metadata.iter().copied());
            out.record(metadata::GLOBAL_ATTACHMENT, &numbers);
        }
    }
    out
}

/// One blob holds the lengths, then the characters.
fn write_strings(strings: &[&[u8]], out: &mut BlockWriter) {
    if strings.is_empty() {
        return;
    }
    let mut lengths = BitWriter::default();
    for text in strings {
        lengths.chunked(text.len() as u64, 6);
    }
    let lengths = lengths.finish();
    let numbers = [strings.len() as u64, lengths.len() as u64];
    out.blob(
        metadata::STRINGS,
        &numbers,
        &[lengths, strings.concat()].concat(),
    );
}

/// The width and the words of an integer operand; for null, those of a zero.
fn wide(module: &Module, operand: Option<Metadata>) -> (u64, Vec<u64>) {
    let constant = operand.and_then(|id| module.metadata.constant(id));
    let width = constant.and_then(|it| module.constant_type(it).int_bits());
    let words = match constant.map(|it| module.constant(it)) {
        Some(ConstantKind::Int(bits)) => words(&bits.into()),
        Some(ConstantKind::WideInt(number)) => words(number),
        _ => vec![0],
    };
    (width.unwrap_or(1).into(), words)
}

fn node_record(numbering: &Numbering<'_>, node: &Node) -> Vec<u64> {
    let (module, layout) = (numbering.module, layout(node.kind));
    let operands = || {
        node.operands
            .iter()
            .map(|&it| numbering.optional_metadata(it))
    };
    if node.kind == NodeKind::Tuple {
        return operands().collect();
    }
    let flag = layout.flag.map_or(0, |field| node.number(field));
    let mut numbers = vec![layout.marks | layout.size_mark | flag << 1 | u64::from(node.distinct)];
    numbers.extend(node.elements());
    for &item in layout.items {
        match item {
            // A field is an operand or a number, and reads as nothing when taken for the other.
            Item::Plain(field) => {
                numbers.push(numbering.optional_metadata(node.get(field)) | node.number(field));
            }
            Item::Required(field) => {
                numbers.push(numbering.optional_metadata(node.get(field)).wrapping_sub(1));
            }
            Item::Optional(field) => numbers.push(node.number(field).wrapping_sub(ABSENT)),
            Item::Word(field) => numbers.push(node.number(field) & u64::from(u32::MAX)),
            Item::Wide(field) => {
                let (width, words) = wide(module, node.get(field));
                numbers.push((words.len() as u64) << 32 | width);
                numbers.extend(words);
            }
            Item::Width => numbers.push(wide(module, node.get(Field::Value)).0),
            Item::Words => numbers.extend(wide(module, node.get(Field::Value)).1),
            Item::Language => numbers.push(match node.number(Field::SourceLanguageName) {
                0 => node.number(Field::Language),
                name => name | LANGUAGE_NAME,
            }),
            Item::PointerAuth => {
                let parts = POINTER_AUTH
                    .iter()
                    .map(|&(field, start, _)| node.number(field) << start);
                numbers.push(parts.sum());
            }
            Item::Operands => numbers.extend(operands()),
            Item::Unused => numbers.push(0),
        }
    }
    numbers
}
