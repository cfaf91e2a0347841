//! Finds what a module uses, and numbers it in the order that LLVM does.

use lindworm_ir::attributes::Attribute;
use lindworm_ir::metadata::{MetadataData, NodeKind};
use lindworm_ir::{
    AttributeList, AttributeSet, Body, Comdat, Constant, ConstantKind, DebugRecord, Global,
    GlobalData, GlobalKind, Inst, Label, Metadata, MetadataKind, Module, Opcode, Type, TypeKind,
    Value, ValueKind,
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::locals::{LocalName, LocalNames};

#[derive(Default)]
pub struct Numbering {
    pub nameless_structs: Vec<Type>,
    pub struct_numbers: FxHashMap<Type, usize>,
    pub named_structs: Vec<Type>,
    pub comdats: Vec<Comdat>,
    pub nameless_globals: FxHashMap<Global, usize>,
    pub groups: Vec<AttributeSet>,
    pub group_numbers: FxHashMap<AttributeSet, usize>,
    pub nodes: Vec<Metadata>,
    pub node_numbers: FxHashMap<Metadata, usize>,
    pub labels: FxHashMap<Label, LocalName>,
}

pub type Attached = SmallVec<[(MetadataKind, Metadata); 4]>;

/// A global's attachments in printing order.
pub fn attached_to_global(data: &GlobalData) -> Attached {
    let mut attached = Attached::from_slice(&data.metadata);
    attached.sort_by_key(|it| it.0);
    attached
}

/// An instruction's attachments, its location included, in printing order.
pub fn attached_to_inst(body: &Body, inst: Inst) -> Attached {
    let location = body.location(inst).map(|node| (MetadataKind::DBG, node));
    let others = body
        .attachments_of(inst)
        .iter()
        .map(|it| (it.kind, it.node));
    let mut attached: Attached = location.into_iter().chain(others).collect();
    attached.sort_by_key(|it| it.0);
    attached
}

/// What a debug record's text has between its operand and its location.
pub fn record_nodes(record: &DebugRecord) -> impl Iterator<Item = Value> {
    let nodes = [Some(record.variable), record.expression]
        .into_iter()
        .flatten()
        .map(Value::from);
    let rest = record
        .assignment
        .iter()
        .flat_map(|it| [it.id.into(), it.address, it.address_expression.into()]);
    nodes.chain(rest)
}

/// The values and nodes of a debug record, in the order of its text.
fn record_parts(record: &DebugRecord) -> impl Iterator<Item = Value> {
    record
        .operand
        .values()
        .iter()
        .copied()
        .chain(record_nodes(record))
        .chain([record.location.into()])
}

/// The constants that a global refers to.
fn constants_of(data: &GlobalData) -> impl Iterator<Item = Constant> {
    let constants = match &data.kind {
        GlobalKind::Function(function) => {
            [function.personality, function.prefix, function.prologue]
        }
        GlobalKind::Variable(variable) => [variable.initializer, None, None],
        GlobalKind::Alias(target) | GlobalKind::IFunc(target) => [Some(*target), None, None],
    };
    constants.into_iter().flatten()
}

impl Numbering {
    pub fn new(module: &Module) -> Self {
        let mut globals: Vec<_> = module.globals.iter().collect();
        globals.sort_by_key(|(_, data)| match data.kind {
            GlobalKind::Variable(_) => 0,
            GlobalKind::Alias(_) => 1,
            GlobalKind::IFunc(_) => 2,
            GlobalKind::Function(_) => 3,
        });
        let (others, functions) =
            globals.split_at(globals.partition_point(|it| it.1.as_function().is_none()));
        let mut numbering = Self::default();
        let nameless = globals.iter().filter(|it| it.1.name().is_empty());
        numbering.nameless_globals = nameless.map(|it| it.0).zip(0..).collect();
        let mut seen = FxHashSet::default();
        let comdats = functions.iter().chain(others).filter_map(|it| it.1.comdat);
        numbering.comdats = comdats.filter(|&comdat| seen.insert(comdat)).collect();

        for (_, data) in others {
            numbering.add_nodes(module, attached_to_global(data).iter().map(|it| it.1));
            numbering.add_group(
                data.as_variable()
                    .map_or(AttributeSet::EMPTY, |it| it.attributes),
            );
        }
        numbering.add_nodes(
            module,
            module
                .metadata
                .named
                .iter()
                .flat_map(|list| list.nodes.iter().copied()),
        );
        for &(function, _) in functions {
            numbering.add_group(
                module
                    .attributes
                    .function(module.function(function).attributes),
            );
        }
        for (_, data) in functions {
            numbering.add_nodes(module, attached_to_global(data).iter().map(|it| it.1));
            if let Some(body) = data.body() {
                numbering.add_body(module, body);
            }
        }
        let structs = TypeFinder::find(module, &globals).into_iter();
        let is_nameless = |&ty: &Type| {
            module
                .types
                .as_struct(ty)
                .is_some_and(|it| it.name == Some(&[]))
        };
        (numbering.nameless_structs, numbering.named_structs) = structs.partition(is_nameless);
        numbering.struct_numbers = numbering
            .nameless_structs
            .iter()
            .copied()
            .zip(0..)
            .collect();
        numbering
    }

    fn add_group(&mut self, set: AttributeSet) {
        if set != AttributeSet::EMPTY && !self.group_numbers.contains_key(&set) {
            self.group_numbers.insert(set, self.groups.len());
            self.groups.push(set);
        }
    }

    /// Numbers nodes depth first. Expressions are always written in place.
    fn add_nodes(&mut self, module: &Module, roots: impl IntoIterator<Item = Metadata>) {
        let mut pending = SmallVec::<[Metadata; 16]>::new();
        for root in roots {
            pending.push(root);
            while let Some(id) = pending.pop() {
                let node = module
                    .metadata
                    .node(id)
                    .filter(|node| node.kind != NodeKind::Expression);
                if let Some(node) = node.filter(|_| !self.node_numbers.contains_key(&id)) {
                    self.node_numbers.insert(id, self.nodes.len());
                    self.nodes.push(id);
                    pending.extend(node.operands.iter().rev().flatten().copied());
                }
            }
        }
    }

    fn add_body(&mut self, module: &Module, body: &Body) {
        for inst in body.insts() {
            let records = body
                .debug_records_before(inst)
                .iter()
                .flat_map(record_parts);
            let values = records.chain(body.operands(inst).iter().copied());
            self.add_nodes(module, values.filter_map(Value::as_metadata));
            self.add_nodes(module, attached_to_inst(body, inst).iter().map(|it| it.1));
            if body.opcode(inst).is_call() {
                self.add_group(module.attributes.function(body.call(inst).attributes));
            }
        }
        if !body.labels.is_empty() {
            let names = LocalNames::new(body);
            self.labels.extend(
                body.labels
                    .iter()
                    .map(|&(label, block)| (label, names.block(block).clone())),
            );
        }
    }
}

/// Collects the identified structs in order of first use.
struct TypeFinder<'m> {
    module: &'m Module,
    seen_types: FxHashSet<Type>,
    seen_values: FxHashSet<Value>,
    seen_lists: FxHashSet<AttributeList>,
    structs: Vec<Type>,
}

impl<'m> TypeFinder<'m> {
    fn find(module: &'m Module, globals: &[(Global, &GlobalData)]) -> Vec<Type> {
        let mut finder = Self {
            module,
            seen_types: FxHashSet::default(),
            seen_values: FxHashSet::default(),
            seen_lists: FxHashSet::default(),
            structs: Vec::new(),
        };
        for (_, data) in globals {
            finder.ty(data.value_type);
            if let Some(function) = data.as_function() {
                finder.attributes(function.attributes);
            }
            constants_of(data).for_each(|constant| finder.value(constant.into()));
            if let Some(body) = data.body() {
                body.insts().for_each(|inst| finder.inst(body, inst));
            }
        }
        let named = module.metadata.named.iter().flat_map(|list| &list.nodes);
        let attached = globals
            .iter()
            .flat_map(|(_, data)| data.metadata.iter().map(|it| &it.1));
        named
            .chain(attached)
            .for_each(|&id| finder.value(id.into()));
        finder.structs
    }

    fn inst(&mut self, body: &Body, inst: Inst) {
        self.ty(body.ty(inst));
        body.operands(inst)
            .iter()
            .for_each(|&operand| self.value(operand));
        match body.opcode(inst) {
            Opcode::GetElementPtr => self.ty(body.source_type(inst)),
            Opcode::Alloca => self.ty(body.allocation(inst).ty),
            opcode if opcode.is_call() => self.attributes(body.call(inst).attributes),
            _ => {}
        }
        body.attachments_of(inst)
            .iter()
            .for_each(|it| self.value(it.node.into()));
        let records = body
            .debug_records_before(inst)
            .iter()
            .flat_map(record_parts);
        records.for_each(|value| self.value(value));
    }

    fn attributes(&mut self, list: AttributeList) {
        if !self.seen_lists.insert(list) {
            return;
        }
        let attributes = &self.module.attributes;
        let own = [attributes.function(list), attributes.result(list)];
        for attribute in own
            .iter()
            .chain(attributes.parameters(list))
            .flat_map(|&set| attributes.members(set))
        {
            if let Attribute::Type(_, ty) = *attribute {
                self.ty(ty);
            }
        }
    }

    fn value(&mut self, root: Value) {
        let module = self.module;
        let mut pending = SmallVec::<[Value; 16]>::from_elem(root, 1);
        while let Some(value) = pending.pop() {
            match value.kind() {
                ValueKind::Constant(constant)
                    if constant.interned_index().is_some() && self.seen_values.insert(value) =>
                {
                    self.ty(module.constant_type(constant));
                    let parts = match &module.constant(constant) {
                        ConstantKind::Aggregate(parts) | ConstantKind::PtrAuth(parts) => *parts,
                        ConstantKind::Expression(expression) => {
                            self.ty(expression.source_type);
                            &expression.operands
                        }
                        ConstantKind::Splat(lane) => {
                            pending.push((*lane).into());
                            continue;
                        }
                        _ => continue,
                    };
                    pending.extend(parts.iter().rev().map(|&part| Value::from(part)));
                }
                ValueKind::Metadata(id) if self.seen_values.insert(value) => {
                    match module.metadata.get(id) {
                        Some(MetadataData::Constant(constant)) => pending.push((*constant).into()),
                        _ => pending.extend(
                            module
                                .metadata
                                .operands(id)
                                .iter()
                                .rev()
                                .flatten()
                                .map(|&it| Value::from(it)),
                        ),
                    }
                }
                _ => {}
            }
        }
    }

    fn ty(&mut self, root: Type) {
        if root.compound_index().is_none() || !self.seen_types.insert(root) {
            return;
        }
        let mut pending = vec![root];
        while let Some(ty) = pending.pop() {
            let (first, rest): (_, &[Type]) = match self.module.types.kind(ty) {
                TypeKind::Array(element, _) => (Some(element), &[]),
                TypeKind::Vector(vector) => (Some(vector.element), &[]),
                TypeKind::Function(function) => (Some(function.result), &function.parameters),
                TypeKind::Target(target) => (None, &target.types),
                TypeKind::Struct(shape) => {
                    self.structs.extend(shape.name.map(|_| ty));
                    (None, shape.fields)
                }
                _ => continue,
            };
            let parts = first.into_iter().chain(rest.iter().copied());
            pending.extend(parts.rev().filter(|&part| self.seen_types.insert(part)));
        }
    }
}
