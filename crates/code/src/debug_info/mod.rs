//! DWARF 5, from a module's debug metadata and what the back end notes about each function.
//!
//! Each compile unit is written apart, with only the entries that its functions and variables
//! lead to. An entry is made when it is first named and filled in from a worklist, so nothing
//! recurses on the metadata. Entries nest at most [`MAX_DEPTH`] deep, since gimli does recurse.

mod describe;
mod functions;
mod location;
mod sections;

use gimli::write::{
    Address, AttributeValue, FileId, LineProgram, LineString, Range, RangeList, StringTable, Unit,
    UnitEntryId,
};
use gimli::{DwAt, DwTag, Encoding, Format, LineEncoding, constants::*};
use lindworm_ir::metadata::{Field, Node, NodeKind, dwarf};
use lindworm_ir::{Metadata, Module, Result};
use rustc_hash::FxHashMap;

use crate::{Code, DebugFacts, SymbolId};

const ENCODING: Encoding = Encoding {
    address_size: 8,
    format: Format::Dwarf32,
    version: 5,
};

/// A deeper scope is merged into the one around it.
const MAX_DEPTH: u32 = 100;

/// A compiled function that has a subprogram.
pub struct DescribedFunction {
    pub start: SymbolId,
    pub length: u32,
    pub subprogram: Metadata,
    pub facts: DebugFacts,
}

/// Adds the debug sections, unless no unit asks for them. `addresses` has the symbol of each
/// `DIGlobalVariableExpression` that has one.
pub fn write(
    module: &Module,
    code: &mut Code,
    functions: &[DescribedFunction],
    addresses: &FxHashMap<Metadata, SymbolId>,
) -> Result<()> {
    let store = &module.metadata;
    let mut by_unit: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for function in functions {
        let unit = store
            .node(function.subprogram)
            .map(|it| it.get(Field::Unit));
        by_unit.entry(unit.flatten()).or_default().push(function);
    }
    let mut output = gimli::write::Dwarf::new();
    for &id in store.named_nodes("llvm.dbg.cu") {
        let node = store.node_of(id, NodeKind::CompileUnit);
        let Some(node) = node.filter(|it| it.number(Field::EmissionKind) != dwarf::NoDebug) else {
            continue;
        };
        let mut writer = UnitWriter::new(module, node, &mut output.strings);
        let frame_pointer = code.architecture.facts().frame_pointer;
        for function in by_unit.remove(&Some(id)).unwrap_or_default() {
            writer.add_function(function, frame_pointer);
        }
        for pair in writer.list(node, Field::Globals) {
            writer.add_global(pair, addresses.get(&pair).copied());
        }
        for field in [Field::Enums, Field::RetainedTypes] {
            for retained in writer.list(node, field) {
                writer.entry(retained);
            }
        }
        output.units.add(writer.finish());
    }
    sections::add(code, &mut output)
}

/// An entry, with its distance from the unit's own.
#[derive(Clone, Copy)]
struct Entry {
    id: UnitEntryId,
    depth: u32,
}

struct UnitWriter<'a> {
    module: &'a Module,
    unit: Unit,
    strings: &'a mut StringTable,
    /// The entries that others can refer to. A function's is its abstract one.
    shared: FxHashMap<Metadata, Entry>,
    /// The entries of compiled functions and their blocks.
    compiled: FxHashMap<Metadata, Entry>,
    unfilled: Vec<(Entry, &'a Node)>,
    files: FxHashMap<Metadata, FileId>,
    ranges: Vec<Range>,
}

/// DWARF's strings end at a zero byte.
fn until_zero(text: &[u8]) -> Vec<u8> {
    text.iter().copied().take_while(|&byte| byte != 0).collect()
}

/// A file's directory and name, as a line table takes them.
fn path(module: &Module, file: Option<Metadata>) -> [LineString; 2] {
    let file = file.and_then(|file| module.metadata.node(file));
    [(Field::Directory, "."), (Field::Filename, "<unknown>")].map(|(field, otherwise)| {
        let text = file.map(|file| until_zero(module.metadata.text(file, field)));
        LineString::String(text.filter(|it| !it.is_empty()).unwrap_or(otherwise.into()))
    })
}

fn address(symbol: SymbolId, offset: u32) -> Address {
    Address::Symbol {
        symbol: symbol.index(),
        addend: offset.into(),
    }
}

impl<'a> UnitWriter<'a> {
    fn new(module: &'a Module, node: &'a Node, strings: &'a mut StringTable) -> Self {
        let [directory, name] = path(module, node.get(Field::File));
        let lines = LineProgram::new(
            ENCODING,
            LineEncoding::default(),
            directory,
            None,
            name,
            None,
        );
        let mut writer = Self {
            module,
            unit: Unit::new(ENCODING, lines),
            strings,
            shared: FxHashMap::default(),
            compiled: FxHashMap::default(),
            unfilled: Vec::new(),
            files: FxHashMap::default(),
            ranges: Vec::new(),
        };
        let root = writer.root();
        writer.set_text(root, DW_AT_producer, node, Field::Producer);
        if let language @ 1.. = node.number(Field::Language) {
            let language = AttributeValue::Language(gimli::DwLang(language as u16));
            writer.set(root, DW_AT_language, language);
        }
        if let Some(file) = writer.linked(node, Field::File) {
            writer.set_text(root, DW_AT_name, file, Field::Filename);
            writer.set_text(root, DW_AT_comp_dir, file, Field::Directory);
        }
        writer
    }

    fn finish(mut self) -> Unit {
        while let Some((entry, node)) = self.unfilled.pop() {
            self.fill(entry, node);
        }
        let (root, ranges) = (self.root(), std::mem::take(&mut self.ranges));
        if !ranges.is_empty() {
            self.set(
                root,
                DW_AT_low_pc,
                AttributeValue::Address(Address::Constant(0)),
            );
            self.set_ranges(root, ranges);
        }
        self.unit
    }

    fn root(&self) -> Entry {
        let id = self.unit.root();
        Entry { id, depth: 0 }
    }

    fn add(&mut self, parent: Entry, tag: DwTag) -> Entry {
        Entry {
            id: self.unit.add(parent.id, tag),
            depth: parent.depth + 1,
        }
    }

    /// A new entry for a node, to be filled in later.
    fn add_node(&mut self, parent: Entry, node: &'a Node) -> Option<Entry> {
        let entry = self.add(parent, describe::tag(node)?);
        self.unfilled.push((entry, node));
        Some(entry)
    }

    /// The one entry for a type, namespace or declaration, inside those for its scopes.
    fn entry(&mut self, id: Metadata) -> Option<Entry> {
        if let Some(&known) = self.shared.get(&id) {
            return Some(known);
        }
        let node = self.module.metadata.node(id)?;
        let parent = self.container(node);
        // The node may be its own scope's scope.
        let known = self.shared.get(&id).copied();
        let entry = known.or_else(|| self.add_node(parent, node))?;
        self.shared.insert(id, entry);
        Some(entry)
    }

    /// The entry that a node's own goes inside.
    fn container(&mut self, node: &Node) -> Entry {
        let (mut missing, mut parent) = (Vec::new(), self.root());
        let mut next = outer_scope(node);
        while let Some(id) = next.filter(|_| missing.len() < MAX_DEPTH as usize) {
            if let Some(&known) = self.compiled.get(&id).or(self.shared.get(&id)) {
                parent = known;
                break;
            }
            let scope = self.module.metadata.node(id);
            missing.extend(scope.map(|scope| (id, scope)));
            next = scope.and_then(outer_scope);
        }
        for (id, scope) in missing.into_iter().rev() {
            if parent.depth < MAX_DEPTH && !self.shared.contains_key(&id) {
                let entry = self.add_node(parent, scope);
                self.shared.extend(entry.map(|entry| (id, entry)));
                parent = entry.unwrap_or(parent);
            }
        }
        match parent.depth {
            ..MAX_DEPTH => parent,
            _ => self.root(),
        }
    }

    fn file(&mut self, file: Option<Metadata>) -> Option<FileId> {
        let lines = &mut self.unit.line_program;
        Some(*self.files.entry(file?).or_insert_with(|| {
            let [directory, name] = path(self.module, file);
            let directory = lines.add_directory(directory);
            lines.add_file(name, directory, None)
        }))
    }

    fn linked(&self, node: &Node, field: Field) -> Option<&'a Node> {
        self.module.metadata.node(node.get(field)?)
    }

    /// The members of the tuple in a field.
    fn list(&self, node: &Node, field: Field) -> impl Iterator<Item = Metadata> + use<'a> {
        let tuple = self.linked(node, field).into_iter();
        tuple.flat_map(|tuple| tuple.operands.iter().copied().flatten())
    }

    fn set(&mut self, entry: Entry, name: DwAt, value: AttributeValue) {
        self.unit.get_mut(entry.id).set(name, value);
    }

    fn set_text(&mut self, entry: Entry, name: DwAt, node: &Node, field: Field) {
        let text = until_zero(self.module.metadata.text(node, field));
        if !text.is_empty() {
            let text = self.strings.add(text);
            self.set(entry, name, AttributeValue::StringRef(text));
        }
    }

    fn set_ranges(&mut self, entry: Entry, ranges: Vec<Range>) {
        if let [Range::StartLength { begin, length }] = ranges[..]
            && entry.depth > 0
        {
            self.set(entry, DW_AT_low_pc, AttributeValue::Address(begin));
            return self.set(entry, DW_AT_high_pc, AttributeValue::Udata(length));
        }
        let list = self.unit.ranges.add(RangeList(ranges));
        self.set(entry, DW_AT_ranges, AttributeValue::RangeListRef(list));
    }
}

/// The definition of something that is declared elsewhere stands in the unit itself.
fn outer_scope(node: &Node) -> Option<Metadata> {
    let is_apart = node.get(Field::Declaration).is_some();
    node.get(Field::Scope).filter(|_| !is_apart)
}
