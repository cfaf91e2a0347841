//! A body's debug locations and records, against its function's subprogram.

use rustc_hash::FxHashMap;

use super::debug_nodes::{check_node, fragment_fits};
use super::{Fault, Place};
use crate::metadata::{Field, Node, NodeKind};
use crate::{
    Body, DebugRecord, DebugRecordKind, Global, Inst, Metadata, MetadataKind, MetadataStore,
    Module, Opcode, Result,
};

/// Remembers where chains of scopes and of inlined calls end, so each is walked once.
#[derive(Default)]
pub(super) struct DebugChecker {
    ends: FxHashMap<Metadata, Option<Metadata>>,
    path: Vec<Metadata>,
}

fn subprogram_of(attached: &[(MetadataKind, Metadata)]) -> Option<Metadata> {
    attached
        .iter()
        .find(|it| it.0 == MetadataKind::DBG)
        .map(|it| it.1)
}

impl DebugChecker {
    pub(super) fn check(
        &mut self,
        module: &Module,
        function: Global,
        body: &Body,
    ) -> Result<(), Fault> {
        let own =
            subprogram_of(&module.globals[function].metadata).or(subprogram_of(&body.metadata));
        if own.is_none() && !body.has_locations() && body.debug_records.is_empty() {
            return Ok(());
        }
        if let Some(own) = own {
            ensure!(
                module.metadata.node_of(own, NodeKind::Subprogram).is_some(),
                "invalid `!dbg` on a function"
            );
        }
        self.ends.clear();
        let mut previous = None;
        for inst in body.insts() {
            let checked = match body.location(inst) {
                location if location.is_some() && location == previous => continue,
                Some(location) => self.check_location(module, location, own),
                None if own.is_some() => check_unplaced(module, body, inst),
                None => continue,
            };
            previous = body.location(inst);
            Place::Inst(inst).blame(checked)?;
        }
        for record in &body.debug_records {
            Place::Inst(record.before).blame(self.check_record(module, record, own))?;
        }
        for attachment in body
            .attachments
            .iter()
            .filter(|it| it.kind == MetadataKind::ASSIGN_ID)
        {
            let is_id = module
                .metadata
                .node_of(attachment.node, NodeKind::AssignId)
                .is_some();
            let assigns = matches!(
                body.opcode(attachment.inst),
                Opcode::Alloca | Opcode::Store | Opcode::Call
            );
            ensure!(is_id && assigns, "invalid `!DIAssignID` attachment");
        }
        Ok(())
    }

    /// The subprogram that a scope is in or, for a location, that its outermost call is in.
    fn subprogram(&mut self, store: &MetadataStore, start: Metadata) -> Option<Metadata> {
        let mut next = Some(start);
        let end = loop {
            let Some((id, node)) = next.and_then(|id| Some((id, store.node(id)?))) else {
                break None;
            };
            next = match node.kind {
                NodeKind::Subprogram => break Some(id),
                NodeKind::Location => node.get(Field::InlinedAt).or(node.get(Field::Scope)),
                NodeKind::LexicalBlock | NodeKind::LexicalBlockFile => node.get(Field::Scope),
                _ => break None,
            };
            // An entry made here and met again is a cycle, which ends nowhere.
            if let Some(&known) = self.ends.get(&id) {
                break known;
            }
            self.ends.insert(id, None);
            self.path.push(id);
        };
        self.ends.extend(self.path.drain(..).map(|id| (id, end)));
        end
    }

    fn check_location(
        &mut self,
        module: &Module,
        location: Metadata,
        own: Option<Metadata>,
    ) -> Result<()> {
        let node = module.metadata.node_of(location, NodeKind::Location);
        let outer = node.and_then(|node| node.get(Field::InlinedAt).or(node.get(Field::Scope)));
        let found = outer.and_then(|outer| self.subprogram(&module.metadata, outer));
        ensure!(found.is_some(), "invalid debug location");
        ensure!(
            own.is_none() || found == own,
            "the debug location is in another function"
        );
        Ok(())
    }

    fn check_record(
        &mut self,
        module: &Module,
        record: &DebugRecord,
        own: Option<Metadata>,
    ) -> Result<()> {
        let store = &module.metadata;
        self.check_location(module, record.location, own)?;
        let is_label = record.kind == DebugRecordKind::Label;
        let wanted = if is_label {
            NodeKind::Label
        } else {
            NodeKind::LocalVariable
        };
        let mut home = |node: Option<&Node>| self.subprogram(store, node?.get(Field::Scope)?);
        let (declared, placed) = (
            home(store.node_of(record.variable, wanted)),
            home(store.node(record.location)),
        );
        ensure!(
            declared.is_some() && declared == placed,
            "the debug record's variable is not of its location's function"
        );
        let expression = |id: Option<Metadata>| {
            store
                .node_of(id?, NodeKind::Expression)
                .filter(|_| id.is_some_and(|id| check_node(module, id).is_ok()))
        };
        let is_described = expression(record.expression)
            .is_some_and(|it| fragment_fits(module, record.variable, it));
        ensure!(
            is_label || is_described,
            "invalid expression in a debug record"
        );
        let is_empty = |id| store.node(id).is_some_and(|node| node.operands.is_empty());
        let is_value = |value: &crate::Value| value.as_metadata().is_none_or(is_empty);
        ensure!(
            record.operand.values().iter().all(is_value),
            "invalid value in a debug record"
        );
        if let Some(rest) = &record.assignment {
            let is_linked = store.node_of(rest.id, NodeKind::AssignId).is_some();
            let is_placed =
                is_value(&rest.address) && expression(Some(rest.address_expression)).is_some();
            ensure!(is_linked && is_placed, "invalid `#dbg_assign`");
        }
        Ok(())
    }
}

/// Checks an instruction that has no location, in a function that has debug information.
fn check_unplaced(module: &Module, body: &Body, inst: Inst) -> Result<()> {
    let callee = body
        .opcode(inst)
        .is_call()
        .then(|| body.operand(inst, 0).as_global());
    let may_be_inlined = callee
        .flatten()
        .map(|it| &module.globals[it])
        .is_some_and(|callee| {
            callee.as_function().is_some()
                && !callee.is_declaration()
                && !callee.linkage.is_interposable()
                && subprogram_of(&callee.metadata).is_some()
        });
    ensure!(
        !may_be_inlined,
        "a call that can be inlined needs a debug location"
    );
    Ok(())
}
