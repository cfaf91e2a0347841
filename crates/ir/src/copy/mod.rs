//! The one copier of instructions, for inlining, extraction and linking.
//!
//! A [`Mapping`] says what each id in the original becomes. Within a module, only the values of
//! the body change; an [`Importer`] also carries types, constants and metadata to another module.

mod import;

pub use import::{Importer, Origins, Progress, StructsByName};

use crate::{
    Attachment, AttributeList, Body, Bundle, DebugRecord, Inst, InstTable, Label, Metadata,
    MetadataKind, Opcode, Operation, SyncScope, Text, Type, Value,
};

/// What the ids in an instruction become in its copy. Most stay as they are by default.
pub trait Mapping {
    /// Any operand: an instruction, a block, a constant or metadata. It may not be copied yet.
    fn value(&mut self, value: Value) -> Value;

    /// A type.
    fn ty(&mut self, ty: Type) -> Type {
        ty
    }

    /// A call's attributes.
    fn attributes(&mut self, list: AttributeList) -> AttributeList {
        list
    }

    /// A bundle's tag.
    fn text(&mut self, text: Text) -> Text {
        text
    }

    /// An attachment's node, a location, or part of a debug record.
    fn metadata(&mut self, metadata: Metadata) -> Metadata {
        metadata
    }

    /// An attachment's name.
    fn metadata_kind(&mut self, kind: MetadataKind) -> MetadataKind {
        kind
    }

    /// An atomic operation's scope.
    fn sync_scope(&mut self, scope: SyncScope) -> SyncScope {
        scope
    }

    /// The label of a block whose address is taken.
    fn label(&mut self, label: Label) -> Label {
        label
    }
}

/// A closure maps the values and leaves all else.
impl<F: FnMut(Value) -> Value> Mapping for F {
    fn value(&mut self, value: Value) -> Value {
        self(value)
    }
}

impl Body {
    /// Appends a copy of another body's instruction, with its name, metadata and debug records.
    pub fn copy_inst(&mut self, from: &Body, inst: Inst, map: &mut impl Mapping) -> Inst {
        let operation = self.copy_operation(from, inst, map);
        let copy = self.push(operation, from.operands(inst));
        for operand in self.operands_mut(copy) {
            *operand = map.value(*operand);
        }
        if !from.name(inst).is_empty() {
            self.set_name(copy, from.name(inst));
        }
        self.set_location(copy, from.location(inst).map(|it| map.metadata(it)));
        for attachment in from.attachments_of(inst) {
            self.attachments.push(Attachment {
                inst: copy,
                kind: map.metadata_kind(attachment.kind),
                node: map.metadata(attachment.node),
            });
        }
        for record in from.debug_records_before(inst) {
            self.debug_records.push(copy_record(record, copy, map));
        }
        copy
    }

    /// A copy of the whole body, in which instructions and blocks have the same ids.
    pub fn copied(&self, map: &mut impl Mapping) -> Body {
        let mut copy = Body::default();
        let parameters: Vec<_> = self.arguments().map(|it| map.ty(self.ty(it))).collect();
        copy.reset(&parameters);
        for argument in self.arguments().filter(|&it| !self.name(it).is_empty()) {
            copy.set_name(argument, self.name(argument));
        }
        for block in self.blocks() {
            copy.start_block();
            if !self.block_name(block).is_empty() {
                copy.set_block_name(block, self.block_name(block));
            }
            for inst in self.block_insts(block) {
                copy.copy_inst(self, inst, map);
            }
        }
        let labels = self.labels.iter();
        copy.labels = labels
            .map(|&(label, block)| (map.label(label), block))
            .collect();
        copy
    }
}

impl InstTable {
    /// Another table's operation, with its detail moved into this one.
    #[inline]
    pub(crate) fn copy_operation(
        &mut self,
        from: &Self,
        inst: Inst,
        map: &mut impl Mapping,
    ) -> Operation {
        let mut operation = from.operation(inst);
        operation.ty = map.ty(operation.ty);
        match operation.opcode {
            Opcode::Alloca => {
                let mut allocation = from.allocation(inst);
                allocation.ty = map.ty(allocation.ty);
                operation.with(self.add_allocation(allocation))
            }
            Opcode::Call | Opcode::Invoke | Opcode::CallBr => {
                let mut call = *from.call(inst);
                call.function_type = map.ty(call.function_type);
                call.attributes = map.attributes(call.attributes);
                let copy_bundle = |&bundle: &Bundle| Bundle {
                    tag: map.text(bundle.tag),
                    ..bundle
                };
                let bundles: Vec<_> = from.bundles(inst).iter().map(copy_bundle).collect();
                operation.with(self.add_call(call, &bundles))
            }
            Opcode::GetElementPtr => operation.with(map.ty(from.source_type(inst))),
            Opcode::Load | Opcode::Store | Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw
                if !operation.is_plain_access() =>
            {
                let mut access = from.access(inst);
                access.scope = map.sync_scope(access.scope);
                operation.with(access)
            }
            _ => operation,
        }
    }
}

/// A copy of a debug record that stands before another instruction.
pub fn copy_record(record: &DebugRecord, before: Inst, map: &mut impl Mapping) -> DebugRecord {
    let mut copy = DebugRecord {
        before,
        variable: map.metadata(record.variable),
        expression: record.expression.map(|it| map.metadata(it)),
        location: map.metadata(record.location),
        ..record.clone()
    };
    if let Some(assignment) = &mut copy.assignment {
        assignment.id = map.metadata(assignment.id);
        assignment.address_expression = map.metadata(assignment.address_expression);
    }
    for value in copy.values_mut() {
        *value = map.value(*value);
    }
    copy
}
