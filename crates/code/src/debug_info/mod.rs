//! DWARF 5, from a module's debug metadata and what the back end notes about each function.
//!
//! Each compile unit is written apart, with only the entries that its functions and variables
//! lead to. An entry is made when it is first named and filled in from a worklist, so nothing
//! recurses on the metadata.

mod codeview;
mod describe;
mod functions;
mod lines;
mod location;
mod operations;
mod sections;
mod shapes;
mod tree;

use gimli::{DwAt, constants::*};
use lindworm_ir::metadata::{Field, Node, NodeKind, dwarf};
use lindworm_ir::{Metadata, Module, Result};
use rustc_hash::FxHashMap;

use crate::{Code, DebugFacts, SymbolId};
pub use codeview::write_codeview;
use lines::Lines;
use sections::{Sections, Table};
use tree::{Entry, ROOT, Tree, Value};

/// A deeper scope is merged into the one around it, since debuggers recurse on entries.
const MAX_DEPTH: u32 = 100;

/// A compiled function that has a subprogram.
pub struct DescribedFunction {
    pub start: SymbolId,
    pub length: u32,
    pub subprogram: Metadata,
    pub facts: DebugFacts,
}

/// Where a global variable is.
#[derive(Clone, Copy)]
pub enum GlobalPlace {
    Shared(SymbolId),
    InThread(SymbolId),
}

/// Adds the debug sections, unless no unit asks for them. `addresses` has the symbol of each
/// `DIGlobalVariableExpression` that has one.
pub fn write(
    module: &Module,
    code: &mut Code,
    functions: &[DescribedFunction],
    addresses: &FxHashMap<Metadata, GlobalPlace>,
) -> Result<()> {
    let store = &module.metadata;
    let mut by_unit: FxHashMap<_, Vec<_>> = FxHashMap::default();
    for function in functions {
        let unit = store
            .node(function.subprogram)
            .map(|it| it.get(Field::Unit));
        by_unit.entry(unit.flatten()).or_default().push(function);
    }
    let is_listed = code.listing.is_some();
    let (mut sections, mut tree) = (
        Sections::new(module, is_listed),
        Tree::with_room(store.count()),
    );
    // An assembler writes one line table, which all units share.
    let mut shared_lines = None;
    for &id in store.named_nodes("llvm.dbg.cu") {
        let node = store.node_of(id, NodeKind::CompileUnit);
        let Some(node) = node.filter(|it| it.number(Field::EmissionKind) != dwarf::NoDebug) else {
            continue;
        };
        let own_lines = || Lines::new(node.get(Field::File), is_listed);
        let lines = shared_lines.take().unwrap_or_else(own_lines);
        let mut writer = UnitWriter::new(module, node, lines, &mut tree, &mut sections);
        let own = by_unit.remove(&Some(id)).unwrap_or_default();
        // A type may be local to a later function than the first that names it.
        let place = |function| Some((function, writer.place_function(function)?));
        let placed: Vec<_> = own.into_iter().filter_map(place).collect();
        for (function, (entry, node)) in placed {
            writer.add_function(function, entry, node, code.target.architecture);
            writer.fill_all();
        }
        for pair in writer.list(node, Field::Globals) {
            writer.add_global(pair, addresses.get(&pair).copied());
        }
        for field in [Field::Enums, Field::RetainedTypes] {
            for retained in writer.list(node, field) {
                writer.entry(retained);
            }
        }
        for import in writer.list(node, Field::Imports) {
            writer.entry(import);
        }
        shared_lines = writer.finish();
    }
    if let (Some(lines), Some(listing)) = (shared_lines, &mut code.listing) {
        lines.add_to(module, listing);
    }
    sections.add_to(code)
}

struct UnitWriter<'a> {
    module: &'a Module,
    tree: &'a mut Tree,
    sections: &'a mut Sections,
    lines: Lines,
    /// The entries that others can refer to. A function's is its abstract one.
    shared: FxHashMap<Metadata, Entry>,
    /// The entries of compiled functions, their blocks, and the variables that may hold arrays' lengths.
    compiled: FxHashMap<Metadata, Entry>,
    unfilled: Vec<(Entry, &'a Node)>,
    /// Each compiled function's start and length.
    functions: Vec<(SymbolId, u32)>,
    /// The location expression that is being built.
    operations: Vec<u8>,
}

impl<'a> UnitWriter<'a> {
    fn new(
        module: &'a Module,
        node: &'a Node,
        lines: Lines,
        tree: &'a mut Tree,
        sections: &'a mut Sections,
    ) -> Self {
        tree.start_unit();
        let mut writer = Self {
            module,
            tree,
            sections,
            lines,
            shared: FxHashMap::default(),
            compiled: FxHashMap::default(),
            unfilled: Vec::new(),
            functions: Vec::new(),
            operations: Vec::new(),
        };
        writer.set_text(ROOT, DW_AT_producer, node, Field::Producer);
        if let language @ 1.. = node.number(Field::Language) {
            writer.set(ROOT, DW_AT_language, Value::Unsigned(language));
        }
        if let Some(file) = writer.linked(node, Field::File) {
            writer.set_text(ROOT, DW_AT_name, file, Field::Filename);
            writer.set_text(ROOT, DW_AT_comp_dir, file, Field::Directory);
        }
        writer
    }

    /// Done after each function, while its nodes are still in the cache.
    fn fill_all(&mut self) {
        while let Some((entry, node)) = self.unfilled.pop() {
            self.fill(entry, node);
        }
    }

    /// Gives the line table back if it is not written here.
    fn finish(mut self) -> Option<Lines> {
        self.fill_all();
        if !self.functions.is_empty() {
            let list = self.sections.add_functions(&self.functions);
            self.set(ROOT, DW_AT_ranges, Value::Offset(Table::Ranges, list));
            self.set(ROOT, DW_AT_low_pc, Value::Null);
        }
        let lines = self.sections[Table::Lines].position();
        self.set(ROOT, DW_AT_stmt_list, Value::Offset(Table::Lines, lines));
        self.tree.write(self.sections);
        if self.lines.is_listed() {
            return Some(self.lines);
        }
        self.lines
            .write(self.module, &mut self.sections[Table::Lines]);
        None
    }

    /// A new entry for a node, to be filled in later.
    fn add_node(&mut self, parent: Entry, node: &'a Node) -> Option<Entry> {
        let entry = self.tree.add(parent, describe::tag(node)?);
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
        let (mut missing, mut parent) = (Vec::new(), ROOT);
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
            _ => ROOT,
        }
    }

    fn linked(&self, node: &Node, field: Field) -> Option<&'a Node> {
        self.module.metadata.node(node.get(field)?)
    }

    /// The members of the tuple in a field.
    fn list(&self, node: &Node, field: Field) -> impl Iterator<Item = Metadata> + use<'a> {
        let tuple = self.linked(node, field).into_iter();
        tuple.flat_map(|tuple| tuple.operands.iter().copied().flatten())
    }

    fn set(&mut self, entry: Entry, name: DwAt, value: Value) {
        self.tree.set(entry, name, value);
    }

    fn set_text(&mut self, entry: Entry, name: DwAt, node: &Node, field: Field) {
        let text = node.get(field);
        if let Some(offset) = text.and_then(|id| self.sections.string(self.module, id)) {
            self.set(entry, name, Value::Offset(Table::Strings, offset));
        }
    }

    fn set_expression(&mut self, entry: Entry, name: DwAt, operations: &[u8]) {
        let operations = self.tree.keep(operations);
        self.set(entry, name, Value::Expression(operations));
    }
}

/// The definition of something that is declared elsewhere stands in the unit itself.
fn outer_scope(node: &Node) -> Option<Metadata> {
    let is_apart = node.get(Field::Declaration).is_some();
    node.get(Field::Scope).filter(|_| !is_apart)
}
