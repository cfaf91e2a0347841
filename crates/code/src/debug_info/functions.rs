//! A compiled function: its lines, the code in each of its scopes, and its variables.

use gimli::write::{AttributeValue, Expression, Range};
use gimli::{Register, constants::*};
use lindworm_ir::Metadata;
use lindworm_ir::metadata::{Field, Node, NodeKind};
use rustc_hash::FxHashMap;

use super::{DescribedFunction, Entry, MAX_DEPTH, UnitWriter, address};
use crate::FrameVariable;

/// A scope, and the call that it was inlined at.
type ScopeKey = (Metadata, Option<Metadata>);

struct Scope {
    entry: Entry,
    parent: usize,
    /// The start and end of each run of its code.
    runs: Vec<(u32, u32)>,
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
    pub(super) fn add_function(&mut self, function: &DescribedFunction, frame_pointer: u8) {
        let store = &self.module.metadata;
        let Some(node) = store
            .node(function.subprogram)
            .filter(|_| function.length > 0)
        else {
            return;
        };
        let parent = self.container(node);
        let entry = self.add_node(parent, node).expect("a subprogram has a tag");
        self.compiled.insert(function.subprogram, entry);
        let whole = range(function, (0, function.length));
        self.ranges.push(whole.clone());
        self.set_ranges(entry, vec![whole]);
        if function
            .facts
            .variables
            .iter()
            .any(|it| it.offset.is_some())
        {
            let mut base = Expression::new();
            base.op_reg(Register(frame_pointer.into()));
            self.set(entry, DW_AT_frame_base, AttributeValue::Exprloc(base));
        }

        let rows = &function.facts.locations;
        let ends = rows
            .iter()
            .skip(1)
            .map(|row| row.0)
            .chain([function.length]);
        let runs = rows.iter().zip(ends).filter(|(row, end)| row.0 < *end);
        let runs = runs.filter_map(|(&(start, id), end)| Some(((start, end), store.node(id)?)));
        self.add_lines(function, node, runs.clone());

        let mut scopes = Scopes {
            all: vec![Scope {
                entry,
                parent: 0,
                runs: Vec::new(),
            }],
            by_key: [((function.subprogram, None), 0)].into_iter().collect(),
        };
        for (run, location) in runs {
            let scope = key(location).map_or(0, |key| self.scope(&mut scopes, key));
            scopes.cover(scope, run);
        }
        self.add_variables(&scopes, &function.facts.variables);
        for scope in &scopes.all[1..] {
            let ranges = scope.runs.iter().map(|&run| range(function, run));
            self.set_ranges(scope.entry, ranges.collect());
        }
    }

    fn add_lines(
        &mut self,
        function: &DescribedFunction,
        subprogram: &Node,
        runs: impl Iterator<Item = ((u32, u32), &'a Node)>,
    ) {
        let start = address(function.start, 0);
        self.unit.line_program.begin_sequence(Some(start));
        let opening = [Field::ScopeLine, Field::Line].map(|field| subprogram.number(field));
        let opening = opening.into_iter().find(|&line| line != 0).unwrap_or(0);
        self.add_row(0, subprogram.get(Field::File), opening, 0);
        let mut is_in_prologue = true;
        for ((start, _), location) in runs {
            let (line, column) = (location.number(Field::Line), location.number(Field::Column));
            let scope = self.linked(location, Field::Scope);
            self.unit.line_program.row().prologue_end = is_in_prologue && line != 0;
            is_in_prologue &= line == 0;
            self.add_row(
                start,
                scope.and_then(|it| it.get(Field::File)),
                line,
                column,
            );
        }
        self.unit.line_program.end_sequence(function.length.into());
    }

    fn add_row(&mut self, offset: u32, file: Option<Metadata>, line: u64, column: u64) {
        let file = self.file(file);
        let row = self.unit.line_program.row();
        let file = file.unwrap_or(row.file);
        // A debugger stops once for each visit to a line.
        let is_new = offset == 0 || row.prologue_end || (row.file, row.line) != (file, line);
        row.is_statement = is_new && line != 0;
        (row.address_offset, row.file) = (offset.into(), file);
        (row.line, row.column) = (line, column);
        self.unit.line_program.generate_row();
    }

    /// Finds or makes a scope and those around it.
    fn scope(&mut self, scopes: &mut Scopes, innermost: ScopeKey) -> usize {
        let store = &self.module.metadata;
        let (mut missing, mut next) = (Vec::new(), Some(innermost));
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
                let runs = Vec::new();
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
            let entry = self.add(parent, DW_TAG_lexical_block);
            self.compiled
                .extend(inlined_at.is_none().then_some((id, entry)));
            return Some(entry);
        }
        let call = store.node(inlined_at.filter(|_| kind == NodeKind::Subprogram)?)?;
        let (origin, entry) = (self.entry(id)?, self.add(parent, DW_TAG_inlined_subroutine));
        self.set(
            entry,
            DW_AT_abstract_origin,
            AttributeValue::UnitRef(origin.id),
        );
        if let file @ Some(_) = self.file(
            self.linked(call, Field::Scope)
                .and_then(|it| it.get(Field::File)),
        ) {
            self.set(entry, DW_AT_call_file, AttributeValue::FileIndex(file));
            self.set(
                entry,
                DW_AT_call_line,
                AttributeValue::Udata(call.number(Field::Line)),
            );
        }
        Some(entry)
    }

    /// Parameters go first, in their order. A variable whose scope has no code is left out.
    fn add_variables(&mut self, scopes: &Scopes, records: &[FrameVariable]) {
        let store = &self.module.metadata;
        let mut positions = FxHashMap::default();
        let mut variables: Vec<(ScopeKey, &Node, Vec<FrameVariable>)> = Vec::new();
        for record in records {
            let inlined_at = store
                .node(record.location)
                .and_then(|it| it.get(Field::InlinedAt));
            let node = store.node_of(record.variable, NodeKind::LocalVariable);
            let Some((node, scope)) = node.and_then(|it| Some((it, it.get(Field::Scope)?))) else {
                continue;
            };
            let position = *positions
                .entry((record.variable, inlined_at))
                .or_insert_with(|| {
                    variables.push(((scope, inlined_at), node, Vec::new()));
                    variables.len() - 1
                });
            variables[position].2.extend(record.offset.map(|_| *record));
        }
        variables.sort_by_key(|(_, node, _)| node.number(Field::Arg).wrapping_sub(1));
        for (key, node, pieces) in variables {
            let scope = scopes
                .by_key
                .get(&key)
                .map(|&index| scopes.all[index].entry);
            if let Some(entry) = scope.and_then(|scope| self.add_node(scope, node)) {
                self.set_frame_location(entry, &pieces);
            }
        }
    }
}

impl Scopes {
    /// Adds a run of code to a scope and those around it.
    fn cover(&mut self, mut index: usize, (start, end): (u32, u32)) {
        while index != 0 {
            let scope = &mut self.all[index];
            match scope.runs.last_mut() {
                Some(last) if last.1 == start => last.1 = end,
                _ => scope.runs.push((start, end)),
            }
            index = scope.parent;
        }
    }
}

fn range(function: &DescribedFunction, (start, end): (u32, u32)) -> Range {
    Range::StartLength {
        begin: address(function.start, start),
        length: (end - start).into(),
    }
}
