//! Metadata: strings, tuples, attachments, named lists and module flags.

use lindworm_ir::metadata::Node;

use crate::ffi::Object;
use crate::prelude::*;

pub fn LLVMMDStringInContext2(cx: &Context, _context: ContextRef, text: &[u8]) -> Metadata {
    cx.ir.metadata.add_string(text)
}

pub fn LLVMMDStringInContext(cx: &Context, _context: ContextRef, text: ShortBytes) -> Value {
    cx.ir.metadata.add_string(text).into()
}

pub fn LLVMMDNodeInContext2(
    cx: &mut Context,
    _context: ContextRef,
    operands: LongList<Option<Metadata>>,
) -> Metadata {
    cx.add_tuple(operands)
}

pub fn LLVMMDNodeInContext(
    cx: &mut Context,
    _context: ContextRef,
    values: &[Option<Value>],
) -> Value {
    let mut operands = Vec::new();
    for value in values {
        match value.map(|it| LLVMValueAsMetadata(cx, it).0) {
            Some(local) if local.as_metadata().is_none() => return local,
            operand => operands.push(operand.and_then(Value::as_metadata)),
        }
    }
    let tuple = cx.add_tuple(&operands);
    cx.metadata_value(tuple)
}

family! { LLVMMDStringInContext: LLVMMDString(GLOBAL); }
family! { LLVMMDNodeInContext: LLVMMDNode(GLOBAL); }

pub fn LLVMMetadataAsValue(
    cx: &Context,
    _context: ContextRef,
    metadata: Option<AnyMetadata>,
) -> Value {
    let value = metadata.map_or_else(|| cx.ir.metadata.add_tuple([]).into(), |it| it.0);
    value
        .as_metadata()
        .map_or(value, |it| cx.metadata_value(it))
}

pub fn LLVMValueAsMetadata(cx: &Context, value: Value) -> AnyMetadata {
    AnyMetadata(match value.kind() {
        ValueKind::Constant(constant) => cx.ir.metadata.add_constant(constant).into(),
        ValueKind::Metadata(id) => cx.resolve(id).into(),
        ValueKind::Inst(inst) => Value::wrapped(inst),
        ValueKind::Wrapped(_) => value,
        ValueKind::Block(_) => stop!("a block cannot be metadata"),
    })
}

pub fn LLVMGetMDString(cx: &Context, value: Value, length: Out<u32>) -> Chars {
    match value.as_metadata().and_then(|it| cx.ir.metadata.string(it)) {
        Some(text) => cx.keep_counted(text, length),
        None => {
            length.set(0);
            Chars::NULL
        }
    }
}

/// A value as metadata counts as a node with that one operand.
pub(crate) fn node_operands(cx: &Context, value: Value) -> Vec<Option<Value>> {
    let unwrap = |id| cx.ir.metadata.constant(id).map(Value::from);
    match value.kind() {
        ValueKind::Wrapped(inst) => vec![Some(inst.into())],
        ValueKind::Metadata(id) if unwrap(id).is_some() => vec![unwrap(id)],
        ValueKind::Metadata(id) => {
            let operand = |id: Metadata| unwrap(id).unwrap_or_else(|| cx.metadata_value(id));
            cx.ir
                .metadata
                .operands(cx.resolve(id))
                .iter()
                .map(|it| it.map(operand))
                .collect()
        }
        _ => stop!("expected metadata as a value"),
    }
}

pub fn LLVMGetMDNodeNumOperands(cx: &Context, value: Value) -> u32 {
    node_operands(cx, value).len() as u32
}

pub fn LLVMGetMDNodeOperands(cx: &Context, value: Value, operands: Out<Option<Value>>) {
    operands.fill(node_operands(cx, value));
}

pub fn LLVMReplaceMDNodeOperandWith(
    cx: &mut Context,
    value: Value,
    index: u32,
    operand: Option<Metadata>,
) {
    cx.change_node(
        value.as_metadata().or_stop("expected metadata as a value"),
        |node| {
            *node
                .operands
                .get_mut(index as usize)
                .or_stop("there is no such operand") = operand;
        },
    );
}

pub fn LLVMTemporaryMDNode(
    cx: &mut Context,
    _context: ContextRef,
    operands: LongList<Option<Metadata>>,
) -> Metadata {
    cx.add_temporary(Node::tuple(operands.iter().copied()))
}

/// Its context frees it.
pub fn LLVMDisposeTemporaryMDNode(_node: Metadata) {}

pub fn LLVMMetadataReplaceAllUsesWith(
    cx: &mut Context,
    temporary: Metadata,
    replacement: Metadata,
) {
    cx.replace_node(temporary, replacement);
}

fn kind(cx: &Context, number: u32) -> MetadataKind {
    cx.ir
        .metadata
        .kinds()
        .nth(number as usize)
        .or_stop("no kind of metadata has this number")
}

pub fn LLVMHasMetadata(cx: &Context, inst: Inst) -> i32 {
    (cx.open.location(inst).is_some() || !cx.open.attachments(inst).is_empty()).into()
}

pub fn LLVMGetMetadata(cx: &Context, inst: Inst, number: u32) -> Option<Value> {
    let node = match MetadataKind::from_index(number) {
        MetadataKind::DBG => cx.open.location(inst)?,
        kind => cx.open.attachments(inst).iter().find(|it| it.0 == kind)?.1,
    };
    Some(cx.metadata_value(node))
}

pub fn LLVMSetMetadata(cx: &mut Context, inst: Inst, number: u32, node: Option<Value>) {
    match (kind(cx, number), node.map(|it| cx.value_node(it))) {
        (MetadataKind::DBG, location) => cx.open.set_location(inst, location),
        (kind, Some(node)) => cx.open.attach(inst, kind, node),
        (kind, None) => cx.open.remove_attachment(inst, kind),
    }
}

pub fn LLVMGlobalAddMetadata(cx: &mut Context, global: Global, number: u32, node: Metadata) {
    let kind = kind(cx, number);
    cx.ir.globals[global].metadata.push((kind, node));
}

pub fn LLVMGlobalEraseMetadata(cx: &mut Context, global: Global, number: u32) {
    cx.ir.globals[global]
        .metadata
        .retain(|it| it.0.index() != number as usize);
}

pub fn LLVMGlobalSetMetadata(
    cx: &mut Context,
    global: Global,
    number: u32,
    node: Option<Metadata>,
) {
    LLVMGlobalEraseMetadata(cx, global, number);
    node.inspect(|&it| LLVMGlobalAddMetadata(cx, global, number, it));
}

pub fn LLVMGlobalClearMetadata(cx: &mut Context, global: Global) {
    cx.ir.globals[global].metadata.clear();
}

pub struct MetadataEntries(Scope, Vec<(MetadataKind, Metadata)>);

impl Object for MetadataEntries {
    fn scope(&self) -> Option<Scope> {
        Some(self.0)
    }
}

pub fn LLVMGlobalCopyAllMetadata(
    cx: &Context,
    value: Scoped<Value>,
    count: Out<usize>,
) -> Box<MetadataEntries> {
    let attached = match (value.1.as_global(), value.1.as_inst()) {
        (Some(global), _) => &cx.ir.globals[global].metadata,
        (_, Some(inst)) => cx.open.attachments(inst),
        _ => stop!("expected a global or an instruction"),
    };
    let mut entries = Vec::from_iter(attached.iter().map(|it| (it.0, cx.resolve(it.1))));
    // Despite its name, LLVM's function for instructions gives their locations too.
    let location = value.1.as_inst().and_then(|it| cx.open.location(it));
    entries.extend(location.map(|it| (MetadataKind::DBG, it)));
    entries.sort_by_key(|it| it.0);
    count.set(entries.len());
    Box::new(MetadataEntries(value.0, entries))
}

family! { LLVMGlobalCopyAllMetadata: LLVMInstructionGetAllMetadataOtherThanDebugLoc(); }

pub fn LLVMDisposeValueMetadataEntries(_entries: Option<Box<MetadataEntries>>) {}

fn entry<T>(entries: &[T], index: u32) -> &T {
    entries
        .get(index as usize)
        .or_stop("there is no such entry")
}

pub fn LLVMValueMetadataEntriesGetKind(entries: &MetadataEntries, index: u32) -> u32 {
    entry(&entries.1, index).0.index() as u32
}

pub fn LLVMValueMetadataEntriesGetMetadata(entries: &MetadataEntries, index: u32) -> Metadata {
    entry(&entries.1, index).1
}

pub fn LLVMGetFirstNamedMetadata(cx: &Context, module: ModuleRef) -> Option<NamedMDNodeRef> {
    cx.module(module.index)
        .lists
        .first()
        .copied()
        .map(NamedMDNodeRef::from_index)
}

pub fn LLVMGetLastNamedMetadata(cx: &Context, module: ModuleRef) -> Option<NamedMDNodeRef> {
    cx.module(module.index)
        .lists
        .last()
        .copied()
        .map(NamedMDNodeRef::from_index)
}

pub fn neighbour(cx: &Context, step: isize, list: NamedMDNodeRef) -> Option<NamedMDNodeRef> {
    let lists = &cx.module(cx.lists[list.index()].module).lists;
    let position = lists.iter().position(|&it| it == list.index())?;
    lists
        .get(position.checked_add_signed(step)?)
        .copied()
        .map(NamedMDNodeRef::from_index)
}

family! { neighbour:
    LLVMGetNextNamedMetadata(1);
    LLVMGetPreviousNamedMetadata(-1);
}

pub fn LLVMGetNamedMetadata(
    cx: &Context,
    module: ModuleRef,
    name: &[u8],
) -> Option<NamedMDNodeRef> {
    cx.find_list(module.index, name)
        .map(NamedMDNodeRef::from_index)
}

pub fn LLVMGetOrInsertNamedMetadata(
    cx: &mut Context,
    module: ModuleRef,
    name: &[u8],
) -> NamedMDNodeRef {
    NamedMDNodeRef::from_index(cx.list(module.index, name))
}

pub fn LLVMGetNamedMetadataName(cx: &Context, list: NamedMDNodeRef, length: Out<usize>) -> Chars {
    cx.keep_counted(&cx.lists[list.index()].name, length)
}

pub fn LLVMGetNamedMetadataNumOperands(cx: &Context, module: ModuleRef, name: Name) -> u32 {
    cx.list_nodes(module.index, name).len() as u32
}

pub fn LLVMGetNamedMetadataOperands(
    cx: &Context,
    module: ModuleRef,
    name: Name,
    nodes: Out<Value>,
) {
    nodes.fill(
        cx.list_nodes(module.index, name)
            .into_iter()
            .map(|it| cx.metadata_value(it)),
    );
}

pub fn LLVMAddNamedMetadataOperand(
    cx: &mut Context,
    module: ModuleRef,
    name: Name,
    node: Option<Value>,
) {
    let (list, node) = (
        cx.list(module.index, name),
        node.map(|it| cx.value_node(it)),
    );
    cx.lists[list].nodes.extend(node);
}

const FLAGS: &[u8] = b"llvm.module.flags";

struct Flag {
    behavior: LLVMModuleFlagBehavior,
    key: Metadata,
    value: Metadata,
}

pub struct FlagEntries(Scope, Vec<Flag>);

impl Object for FlagEntries {
    fn scope(&self) -> Option<Scope> {
        Some(self.0)
    }
}

fn flags(cx: &Context, module: ModuleRef) -> Vec<Flag> {
    let store = &cx.ir.metadata;
    let flag = |node| {
        let &[Some(behavior), Some(key), Some(value)] = store.operands(node) else {
            return None;
        };
        let behavior = (cx.ir.as_unsigned(store.constant(behavior)?)? as u32).checked_sub(1)?;
        store.string(key).map(|_| Flag {
            behavior,
            key,
            value,
        })
    };
    cx.list_nodes(module.index, FLAGS)
        .into_iter()
        .filter_map(flag)
        .collect()
}

pub fn LLVMGetModuleFlag(cx: &Context, module: ModuleRef, key: &[u8]) -> Option<Metadata> {
    let found = flags(cx, module)
        .into_iter()
        .find(|it| cx.ir.metadata.string(it.key) == Some(key));
    found.map(|it| it.value)
}

pub fn LLVMAddModuleFlag(
    cx: &mut Context,
    module: ModuleRef,
    behavior: LLVMModuleFlagBehavior,
    key: &[u8],
    value: Metadata,
) {
    let store = &cx.ir.metadata;
    let behavior = store.add_constant(cx.ir.int(Type::I32, i64::from(behavior) + 1));
    let node = cx.add_tuple(&[behavior, store.add_string(key), value].map(Some));
    let list = cx.list(module.index, FLAGS);
    cx.lists[list].nodes.push(node);
}

pub fn LLVMCopyModuleFlagsMetadata(
    cx: &Context,
    module: ModuleRef,
    count: Out<usize>,
) -> Box<FlagEntries> {
    let flags = flags(cx, module);
    count.set(flags.len());
    Box::new(FlagEntries(module.scope, flags))
}

pub fn LLVMDisposeModuleFlagsMetadata(_entries: Option<Box<FlagEntries>>) {}

pub fn LLVMModuleFlagEntriesGetFlagBehavior(
    entries: &FlagEntries,
    index: u32,
) -> LLVMModuleFlagBehavior {
    entry(&entries.1, index).behavior
}

pub fn LLVMModuleFlagEntriesGetKey(
    cx: &Context,
    entries: &FlagEntries,
    index: u32,
    length: Out<usize>,
) -> Chars {
    cx.keep_counted(
        cx.ir
            .metadata
            .string(entry(&entries.1, index).key)
            .unwrap_or_default(),
        length,
    )
}

pub fn LLVMModuleFlagEntriesGetMetadata(entries: &FlagEntries, index: u32) -> Metadata {
    entry(&entries.1, index).value
}
