//! CodeView, for Microsoft's debuggers: each function's name and extent, and its lines.
//!
//! A section is a list of subsections. A comdat function has a section of its own, whose lines name
//! files in the module's first one. Inlined code has the line of its outermost call.

use lindworm_ir::metadata::{Field, Node, NodeKind};
use lindworm_ir::{Metadata, Module};
use rustc_hash::FxHashMap;

use super::DescribedFunction;
use super::sections::until_zero;
use crate::{
    Binding, Code, Name, Place, Relocation, RelocationKind, Role, Section, SectionId, SectionKind,
    Symbol, SymbolId, SymbolKind,
};

const SIGNATURE: u32 = 4;
const SYMBOLS: u32 = 0xf1;
const LINES: u32 = 0xf2;
const STRINGS: u32 = 0xf3;
const FILES: u32 = 0xf4;
const S_END: u16 = 0x0006;
const S_GPROC32: u16 = 0x1110;
const S_COMPILE3: u16 = 0x113c;
const IS_STATEMENT: u32 = 1 << 31;
const LAST_LINE: u64 = 0xff_ffff;
/// A record's length has 16 bits.
const LONGEST_NAME: usize = 0xfe00;

/// The tables of files and of their paths.
#[derive(Default)]
struct Files {
    offsets: FxHashMap<Metadata, u32>,
    entries: Vec<u8>,
    paths: Vec<u8>,
}

impl Files {
    fn offset(&mut self, module: &Module, file: Metadata) -> u32 {
        *self.offsets.entry(file).or_insert_with(|| {
            let text = |field| {
                module
                    .metadata
                    .node(file)
                    .map_or(&[][..], |it| until_zero(module.metadata.text(it, field)))
            };
            let (directory, name) = (text(Field::Directory), text(Field::Filename));
            self.paths.push(0);
            // The entry has no checksum.
            self.entries.extend(
                [self.paths.len() as u32, 0]
                    .map(u32::to_le_bytes)
                    .as_flattened(),
            );
            if !directory.is_empty() && !matches!(name, [b'/' | b'\\', ..] | [_, b':', ..]) {
                self.paths.extend(directory);
                self.paths.push(if directory.starts_with(b"/") {
                    b'/'
                } else {
                    b'\\'
                });
            }
            self.paths.extend(name);
            self.entries.len() as u32 - 8
        })
    }
}

pub fn write_codeview(module: &Module, code: &mut Code, functions: &[DescribedFunction]) {
    let (first, mut files) = (new_section(code), Files::default());
    subsection(code.section_mut(first), SYMBOLS, |section| {
        record(section, S_COMPILE3, |section| {
            /// `CV_CFL_X64`
            const MACHINE: u16 = 0xd0;
            section.append(&[0; 4]);
            section.append(&MACHINE.to_le_bytes());
            section.append(&[0; 16]);
            section.append(b"lindworm\0");
        });
    });
    let named = named_functions(code);
    for function in functions {
        let Place::Section {
            section: text,
            offset,
        } = code.symbols[function.start.index()].place
        else {
            continue;
        };
        let start = *named.get(&(text, offset)).unwrap_or(&function.start);
        let group = code.sections[text.index()].group;
        let section = if group.is_some() {
            new_section(code)
        } else {
            first
        };
        let section = code.section_mut(section);
        section.group = group;
        subsection(section, SYMBOLS, |section| {
            describe(module, function, start, section)
        });
        subsection(section, LINES, |section| {
            list_lines(module, function, start, &mut files, section)
        });
    }
    files.paths.push(0);
    for (kind, bytes) in [(FILES, files.entries), (STRINGS, files.paths)] {
        subsection(code.section_mut(first), kind, |section| {
            _ = section.append(&bytes)
        });
    }
}

/// The symbols by which readers tell functions apart. None may stand for another object's code.
fn named_functions(code: &Code) -> FxHashMap<(SectionId, u64), SymbolId> {
    let symbols = code.symbol_ids().zip(&code.symbols);
    let place = |(id, symbol): (SymbolId, &Symbol)| {
        let Place::Section { section, offset } = symbol.place else {
            return None;
        };
        let is_own = match symbol.binding {
            Binding::Private => false,
            Binding::Weak => code.sections[section.index()].group.is_some(),
            _ => true,
        };
        (is_own && symbol.kind == SymbolKind::Function).then_some(((section, offset), id))
    };
    symbols.filter_map(place).collect()
}

fn new_section(code: &mut Code) -> SectionId {
    let id = code.add_section(Role::CodeView, Name::default(), SectionKind::Debug);
    code.section_mut(id).align(4);
    code.section_mut(id).append(&SIGNATURE.to_le_bytes());
    id
}

fn pad(section: &mut Section) {
    section.align(4);
    section.append(&[]);
}

fn subsection(section: &mut Section, kind: u32, fill: impl FnOnce(&mut Section)) {
    section.append(&kind.to_le_bytes());
    let field = section.append(&[0; 4]) as usize;
    fill(section);
    let length = (section.bytes.len() - field - 4) as u32;
    section.bytes[field..][..4].copy_from_slice(&length.to_le_bytes());
    pad(section);
}

fn record(section: &mut Section, kind: u16, fill: impl FnOnce(&mut Section)) {
    let field = section.append(&[0; 2]) as usize;
    section.append(&kind.to_le_bytes());
    fill(section);
    pad(section);
    let length = (section.bytes.len() - field - 2) as u16;
    section.bytes[field..][..2].copy_from_slice(&length.to_le_bytes());
}

fn append_address(section: &mut Section, symbol: SymbolId) {
    section.append_field(RelocationKind::SectionOffset32, symbol, 0);
    let offset = section.append(&[0; 2]);
    section.relocations.push(Relocation {
        offset,
        kind: RelocationKind::SectionNumber16,
        symbol,
        addend: 0,
        origin: 0,
    });
}

/// A subprogram's name, after those of the namespaces and classes that it lies in.
fn qualified_name(module: &Module, subprogram: Metadata) -> Vec<u8> {
    const MOST_SCOPES: usize = 64;
    let store = &module.metadata;
    let outer = |node: &&Node| store.node(node.get(Field::Scope)?);
    let scopes = std::iter::successors(store.node(subprogram), outer).take(MOST_SCOPES);
    let name = |node: &Node| match node.kind {
        NodeKind::Subprogram | NodeKind::Namespace | NodeKind::CompositeType => {
            Some(until_zero(store.text(node, Field::Name))).filter(|it| !it.is_empty())
        }
        _ => None,
    };
    let mut names = Vec::from_iter(scopes.filter_map(name));
    names.reverse();
    names.join(&b"::"[..])
}

fn describe(module: &Module, function: &DescribedFunction, start: SymbolId, section: &mut Section) {
    let name = qualified_name(module, function.subprogram);
    record(section, S_GPROC32, |section| {
        // Three links that the linker fills in, the length, the body's extent, and no type.
        section.append(
            [0, 0, 0, function.length, 0, 0, 0]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        append_address(section, start);
        section.append(&[0]);
        section.append(&name[..name.len().min(LONGEST_NAME)]);
        section.append(&[0]);
    });
    record(section, S_END, |_| {});
}

/// The file and the line of a `DILocation`'s outermost call, or of a subprogram.
fn source(module: &Module, id: Metadata) -> Option<(Metadata, u32)> {
    let store = &module.metadata;
    let outer = |node: &&Node| store.node(node.get(Field::InlinedAt)?);
    let node = std::iter::successors(store.node(id), outer)
        .take(store.count())
        .last()?;
    let file = node
        .get(Field::File)
        .or_else(|| store.node(node.get(Field::Scope)?)?.get(Field::File))?;
    let line = node.number(Field::Line);
    (1..=LAST_LINE)
        .contains(&line)
        .then_some((file, line as u32))
}

fn list_lines(
    module: &Module,
    function: &DescribedFunction,
    start: SymbolId,
    files: &mut Files,
    section: &mut Section,
) {
    append_address(section, start);
    section.append(&[0; 2]);
    section.append(&function.length.to_le_bytes());
    let mut rows: Vec<(u32, (Metadata, u32))> = Vec::new();
    for &(offset, id) in [(0, function.subprogram)]
        .iter()
        .chain(&function.facts.locations)
    {
        let Some(place) = source(module, id) else {
            continue;
        };
        rows.pop_if(|last| last.0 == offset);
        if rows.last().is_none_or(|last| last.1 != place) {
            rows.push((offset, place));
        }
    }
    for block in rows.chunk_by(|one, other| one.1.0 == other.1.0) {
        let count = block.len() as u32;
        section.append(
            [files.offset(module, block[0].1.0), count, 12 + 8 * count]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        for &(offset, (_, line)) in block {
            section.append(
                [offset, line | IS_STATEMENT]
                    .map(u32::to_le_bytes)
                    .as_flattened(),
            );
        }
    }
}
