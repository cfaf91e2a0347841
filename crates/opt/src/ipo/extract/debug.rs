//! Debug information for an extracted function: a subprogram of its own, with copies of the scopes
//! and variables that its code was in.

use lindworm_ir::edit::Editor;
use lindworm_ir::metadata::{Field, Node, NodeKind};
use lindworm_ir::{Body, DebugRecordKind, Metadata, MetadataKind, MetadataStore, Module};
use rustc_hash::FxHashMap;

use super::region::Region;

/// `DISPFlagLocalToUnit | DISPFlagDefinition | DISPFlagOptimized`
const SUBPROGRAM_FLAGS: u64 = 0x1c;

/// The region's first location, or else line 0 of a function that has debug information.
pub fn call_location(editor: &Editor, region: &Region) -> Option<Metadata> {
    let first = region.insts(editor).find_map(|it| editor.location(it));
    first.or_else(|| editor.module.line_zero(editor.function))
}

/// Moves a body's debug information from the parent's subprogram to a new one, which it gives.
pub fn adopt(
    module: &Module,
    parent: Option<Metadata>,
    name: &[u8],
    body: &mut Body,
) -> Option<Metadata> {
    // An assignment's stores and records have to be in one function.
    body.attachments
        .retain(|it| it.kind != MetadataKind::ASSIGN_ID);
    for record in body
        .debug_records
        .iter_mut()
        .filter(|it| it.assignment.is_some())
    {
        (record.kind, record.assignment) = (DebugRecordKind::Value, None);
    }
    let (store, parent) = (&module.metadata, parent?);
    let subprogram = subprogram(store, store.node(parent)?, name);
    let mut mover = Mover {
        store,
        copies: FxHashMap::from_iter([(parent, subprogram)]),
    };
    for inst in body.insts() {
        let location = body.location(inst).map(|it| mover.moved(it));
        body.set_location(inst, location);
    }
    for record in &mut body.debug_records {
        record.location = mover.moved(record.location);
        record.variable = mover.moved(record.variable);
    }
    for attachment in body
        .attachments
        .iter_mut()
        .filter(|it| it.kind == MetadataKind::LOOP)
    {
        attachment.node = mover.moved_loop(attachment.node);
    }
    Some(subprogram)
}

fn subprogram(store: &MetadataStore, parent: &Node, name: &[u8]) -> Metadata {
    let signature = Node::new(NodeKind::SubroutineType).with(Field::Types, store.add_tuple([]));
    let node = Node::new(NodeKind::Subprogram)
        .with(Field::Name, store.add_string(name))
        .with(Field::LinkageName, store.add_string(name))
        .with(Field::Scope, parent.get(Field::File))
        .with(Field::File, parent.get(Field::File))
        .with(Field::Type, store.add(signature))
        .with(Field::Unit, parent.get(Field::Unit))
        .with_number(Field::Line, parent.number(Field::Line))
        .with_number(
            Field::KeyInstructions,
            parent.number(Field::KeyInstructions),
        )
        .with_number(Field::SubprogramFlags, SUBPROGRAM_FLAGS);
    store.add(node.into_distinct())
}

struct Mover<'m> {
    store: &'m MetadataStore,
    copies: FxHashMap<Metadata, Metadata>,
}

impl Mover<'_> {
    /// A location, scope, variable or label with the new subprogram wherever it had the old one.
    fn moved(&mut self, root: Metadata) -> Metadata {
        use NodeKind::*;
        let mut pending = vec![root];
        while let Some(&id) = pending.last() {
            let is_local = |it: &&Node| {
                matches!(
                    it.kind,
                    Location | LexicalBlock | LexicalBlockFile | LocalVariable | Label
                )
            };
            let node = self.store.node(id).filter(is_local);
            let Some(node) = node.filter(|_| !self.copies.contains_key(&id)) else {
                self.copies.entry(id).or_insert(id);
                pending.pop();
                continue;
            };
            let links =
                [Field::Scope, Field::InlinedAt].map(|field| Some((field, node.get(field)?)));
            let links = links.into_iter().flatten();
            match links.clone().find(|it| !self.copies.contains_key(&it.1)) {
                Some((_, outer)) => pending.push(outer),
                None => {
                    let mut copy = node.clone();
                    links.for_each(|(field, old)| copy.set(field, self.copies[&old]));
                    let is_changed = copy != *node;
                    if node.kind == LocalVariable {
                        copy.set_number(Field::Arg, 0);
                    }
                    self.copies
                        .insert(id, if is_changed { self.store.add(copy) } else { id });
                }
            }
        }
        self.copies[&root]
    }

    /// A loop's node names itself, and then its hints and where it starts and ends.
    fn moved_loop(&mut self, hints: Metadata) -> Metadata {
        if let Some(&copy) = self.copies.get(&hints) {
            return copy;
        }
        let (store, copy) = (self.store, self.store.reserve());
        self.copies.insert(hints, copy);
        let operands = store
            .operands(hints)
            .iter()
            .map(|it| it.map(|it| self.moved(it)));
        store.fill(copy, Node::tuple(operands).into_distinct());
        copy
    }
}
