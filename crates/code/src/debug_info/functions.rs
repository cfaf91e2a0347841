//! A compiled function: its lines, the code in each of its scopes, and its variables.

use std::ops::Range;

use gimli::constants::*;
use lindworm_ir::metadata::{Field, Node, NodeKind, dwarf};
use lindworm_ir::{Metadata, Sort};
use lindworm_target::Architecture;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::lines::Row;
use super::{DescribedFunction, Entry, MAX_DEPTH, Table, UnitWriter, Value};
use crate::{FrameVariable, Moment, SymbolId};

/// A scope, and the call that it was inlined at.
type ScopeKey = (Metadata, Option<Metadata>);

struct Scope {
    entry: Entry,
    parent: usize,
    /// Its code.
    runs: SmallVec<[Range<u32>; 2]>,
}

/// The scopes that have code. The function's own is the first.
struct Scopes {
    all: Vec<Scope>,
    by_key: FxHashMap<ScopeKey, usize>,
}

fn key(location: &Node) -> Option<ScopeKey> {
    Some((location.get(Field::Scope)?, location.get(Field::InlinedAt)))
}

impl<'a> UnitWriter<'a> {
    /// Makes the entry of a function that has code.
    pub(super) fn place_function(
        &mut self,
        function: &DescribedFunction,
    ) -> Option<(Entry, &'a Node)> {
        let node = self.module.metadata.node(function.subprogram);
        let node = node.filter(|_| function.length > 0)?;
        let parent = self.container(node);
        let entry = self.tree.add(parent, DW_TAG_subprogram);
        self.compiled.insert(function.subprogram, entry);
        Some((entry, node))
    }

    pub(super) fn add_function(
        &mut self,
        function: &DescribedFunction,
        entry: Entry,
        node: &'a Node,
        architecture: Architecture,
    ) {
        let store = &self.module.metadata;
        self.unfilled.push((entry, node));
        self.functions.push((function.start, function.length));
        self.set_run(entry, function.start, 0..function.length);
        if function
            .facts
            .variables
            .iter()
            .any(|it| it.holder.is_some())
        {
            let base = match function.facts.omits_frame_pointer {
                true => architecture.facts().stack_pointer,
                false => architecture.facts().frame_pointer,
            };
            self.set_expression(entry, DW_AT_frame_base, &[DW_OP_reg0.0 + base]);
        }

        let rows = &function.facts.locations;
        let ends = rows
            .iter()
            .skip(1)
            .map(|row| row.0)
            .chain([function.length]);
        let runs = rows.iter().zip(ends).filter(|(row, end)| row.0 < *end);
        let runs = runs.filter_map(|(&(start, id), end)| Some((start..end, store.node(id)?)));
        let mut scopes = Scopes {
            all: vec![Scope {
                entry,
                parent: 0,
                runs: SmallVec::new(),
            }],
            by_key: FxHashMap::with_capacity_and_hasher(rows.len(), FxBuildHasher),
        };
        scopes.by_key.insert((function.subprogram, None), 0);
        self.start_lines(function.start, node);
        // Most locations have the scope of the one before.
        let (mut last, mut scope, mut file) = (None, 0, None);
        let mut is_in_prologue = true;
        for (run, location) in runs {
            if let Some(key) = key(location).filter(|&key| last.replace(key) != Some(key)) {
                scope = self.scope(&mut scopes, key);
                file = self.file_of(key.0);
            }
            let (offset, line) = (run.start, location.number(Field::Line));
            let column = location.number(Field::Column);
            self.lines.add_row(
                Row {
                    offset,
                    file,
                    line,
                    column,
                },
                is_in_prologue && line != 0,
            );
            is_in_prologue &= line == 0;
            scopes.cover(scope, run);
        }
        self.lines.end_function(function.length);

        self.add_variables(&scopes, function);
        self.add_imports(&scopes, node);
        for scope in &scopes.all[1..] {
            if let [run] = &scope.runs[..] {
                self.set_run(scope.entry, function.start, run.clone());
            } else {
                let list = self.sections.add_runs(function.start, &scope.runs);
                self.set(
                    scope.entry,
                    DW_AT_ranges,
                    Value::Offset(Table::Ranges, list),
                );
            }
        }
    }

    fn set_run(&mut self, entry: Entry, function: SymbolId, run: Range<u32>) {
        self.set(
            entry,
            DW_AT_high_pc,
            Value::Length(function, run.start, run.end),
        );
        self.set(entry, DW_AT_low_pc, Value::Address(function, run.start));
    }

    /// The prologue belongs to the line that opens the function.
    fn start_lines(&mut self, function: SymbolId, subprogram: &Node) {
        self.lines.start_function(function);
        let lines = [Field::ScopeLine, Field::Line].map(|field| subprogram.number(field));
        let row = Row {
            offset: 0,
            file: self.lines.file(subprogram.get(Field::File)),
            line: lines.into_iter().find(|&line| line != 0).unwrap_or(0),
            column: 0,
        };
        self.lines.add_row(row, false);
    }

    fn file_of(&mut self, scope: Metadata) -> Option<u32> {
        self.lines
            .file(self.module.metadata.node(scope)?.get(Field::File))
    }

    /// The `using` declarations in the function's own blocks.
    fn add_imports(&mut self, scopes: &Scopes, subprogram: &Node) {
        for id in self.list(subprogram, Field::RetainedNodes) {
            if let Some(import) = self.module.metadata.node_of(id, NodeKind::ImportedEntity)
                && let Some(scope) = import.get(Field::Scope)
                && let Some(&index) = scopes.by_key.get(&(scope, None))
            {
                self.add_node(scopes.all[index].entry, import);
            }
        }
    }

    /// Finds or makes a scope and those around it.
    fn scope(&mut self, scopes: &mut Scopes, innermost: ScopeKey) -> usize {
        let store = &self.module.metadata;
        let (mut missing, mut next) = (SmallVec::<[_; 4]>::new(), Some(innermost));
        while let Some(own) = next.filter(|key| !scopes.by_key.contains_key(key)) {
            // Noted at once, so that a cycle ends the walk.
            scopes.by_key.insert(own, 0);
            missing.push(own);
            next = store.node(own.0).and_then(|node| match node.kind {
                NodeKind::Subprogram => key(store.node(own.1?)?),
                _ => Some((node.get(Field::Scope)?, own.1)),
            });
        }
        let mut parent = next.map_or(0, |key| scopes.by_key[&key]);
        for own in missing.into_iter().rev() {
            if let Some(entry) = self.add_scope(scopes.all[parent].entry, own) {
                let runs = SmallVec::new();
                scopes.all.push(Scope {
                    entry,
                    parent,
                    runs,
                });
                parent = scopes.all.len() - 1;
            }
            scopes.by_key.insert(own, parent);
        }
        parent
    }

    fn add_scope(&mut self, parent: Entry, (id, inlined_at): ScopeKey) -> Option<Entry> {
        let store = &self.module.metadata;
        let kind = store.node(id).filter(|_| parent.depth < MAX_DEPTH)?.kind;
        if kind == NodeKind::LexicalBlock {
            let entry = self.tree.add(parent, DW_TAG_lexical_block);
            self.compiled
                .extend(inlined_at.is_none().then_some((id, entry)));
            return Some(entry);
        }
        let call = store.node(inlined_at.filter(|_| kind == NodeKind::Subprogram)?)?;
        let (origin, entry) = (
            self.entry(id)?,
            self.tree.add(parent, DW_TAG_inlined_subroutine),
        );
        self.set(entry, DW_AT_abstract_origin, Value::Entry(origin));
        if let Some(file) = call.get(Field::Scope).and_then(|it| self.file_of(it)) {
            let [line, column] = [Field::Line, Field::Column].map(|field| call.number(field));
            self.set(entry, DW_AT_call_file, Value::Unsigned(file.into()));
            self.set(entry, DW_AT_call_line, Value::Unsigned(line));
            self.set(entry, DW_AT_call_column, Value::Unsigned(column));
        }
        Some(entry)
    }

    /// Parameters go first, in their order. A variable whose scope has no code is left out.
    fn add_variables(&mut self, scopes: &Scopes, function: &DescribedFunction) {
        let (store, records) = (&self.module.metadata, &function.facts.variables);
        let mut placed = Vec::with_capacity(records.len());
        let mut numbers: FxHashMap<_, _> =
            FxHashMap::with_capacity_and_hasher(records.len(), FxBuildHasher);
        for record in records {
            let location = store.node(record.location);
            let inlined_at = location.and_then(|it| it.get(Field::InlinedAt));
            if let Some(node) = store.node_of(record.variable, NodeKind::LocalVariable)
                && let Some(scope) = node.get(Field::Scope)
                && let Some(&scope) = scopes.by_key.get(&(scope, inlined_at))
            {
                let next = numbers.len();
                let number = *numbers.entry((record.variable, inlined_at)).or_insert(next);
                let order = (node.number(Field::Arg).wrapping_sub(1), number);
                placed.push((order, scope, node, record));
            }
        }
        placed.order_by_key(|it| it.0);
        let mut pieces = Vec::new();
        for same in placed.chunk_by(|one, other| one.0 == other.0) {
            let (_, scope, node, record) = same[0];
            let Scope { entry, runs, .. } = &scopes.all[scope];
            let code = runs
                .first()
                .zip(runs.last())
                .map_or(0..function.length, |(first, last)| first.start..last.end);
            let meets_scope = |piece: &&FrameVariable| {
                piece
                    .extent
                    .is_none_or(|(from, to)| from.offset < code.end && to > Moment::at(code.start))
            };
            pieces.clear();
            pieces.extend(
                same.iter()
                    .map(|it| it.3)
                    .filter(|it| it.holder.is_some())
                    .filter(meets_scope),
            );
            if let Some(entry) = self.add_node(*entry, node) {
                self.set_location(entry, function.start, &mut pieces);
                if node.number(Field::Flags) & dwarf::DIFlagArtificial != 0 {
                    self.compiled.insert(record.variable, entry);
                }
            }
        }
    }
}

impl Scopes {
    /// Adds a run of code to a scope and those around it.
    fn cover(&mut self, mut index: usize, run: Range<u32>) {
        while index != 0 {
            let scope = &mut self.all[index];
            match scope.runs.last_mut() {
                Some(last) if last.end == run.start => last.end = run.end,
                _ => scope.runs.push(run.clone()),
            }
            index = scope.parent;
        }
    }
}
