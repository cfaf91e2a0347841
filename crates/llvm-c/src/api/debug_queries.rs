//! Reading debug information, and attaching it.

use lindworm_ir::metadata::{Field, MetadataData, Node, NodeKind, dwarf};

use super::debug_builder::short_column;
use super::debug_draft::Link;
use super::metadata::{LLVMGetModuleFlag, LLVMGlobalAddMetadata, LLVMGlobalSetMetadata};
use crate::prelude::*;

const DBG: u32 = 0;

pub fn LLVMDebugMetadataVersion() -> u32 {
    3
}

pub fn LLVMGetModuleDebugMetadataVersion(cx: &Context, module: ModuleRef) -> u32 {
    let flag = LLVMGetModuleFlag(cx, module, b"Debug Info Version");
    flag.and_then(|it| cx.ir.as_unsigned(cx.ir.metadata.constant(it)?))
        .unwrap_or(0) as u32
}

/// Instructions keep their handles.
pub fn LLVMStripModuleDebugInfo(cx: &mut Context, module: ModuleRef) -> bool {
    let mut has_changed = false;
    for global in Vec::from_iter(cx.globals_of(module.index)) {
        has_changed |= cx.ir.globals[global].subprogram().is_some();
        LLVMGlobalSetMetadata(cx, global, DBG, None);
        let insts = Vec::from_iter(
            cx.node(global)
                .body
                .into_iter()
                .flat_map(|it| cx.open.insts(it)),
        );
        for inst in insts {
            has_changed |= cx.open.location(inst).is_some();
            strip_instruction(cx, inst);
        }
    }
    let mut lists = std::mem::take(&mut cx.module_mut(module.index).lists);
    has_changed |= lists
        .extract_if(.., |it| cx.lists[*it].name.starts_with(b"llvm.dbg."))
        .count()
        > 0;
    cx.module_mut(module.index).lists = lists;
    has_changed
}

fn strip_instruction(cx: &mut Context, inst: Inst) {
    cx.open.set_location(inst, None);
    cx.open.remove_records(inst.into());
    cx.open.remove_attachment(inst, MetadataKind::ASSIGN_ID);
    let is_location = |cx: &Context, it: &Link| {
        it.is_some_and(|it| cx.ir.metadata.node_of(it, NodeKind::Location).is_some())
    };
    if let Some(&(_, properties)) = cx
        .open
        .attachments(inst)
        .iter()
        .find(|it| it.0 == MetadataKind::LOOP)
    {
        let mut operands = cx.metadata_node(properties).operands.clone();
        operands.retain(|it| !is_location(cx, it));
        cx.change_node(properties, |node| node.operands = operands);
    }
}

pub fn LLVMDIBuilderCreateDebugLocation(
    cx: &mut Context,
    _context: ContextRef,
    line: u32,
    column: u32,
    scope: Metadata,
    inlined_at: Link,
) -> Metadata {
    cx.add_node(Node::location(
        line,
        short_column(column),
        scope,
        inlined_at,
    ))
}

pub fn number(cx: &Context, field: Field, node: Metadata) -> u32 {
    cx.metadata_node(node).number(field) as u32
}

family! { number:
    LLVMDILocationGetLine(Field::Line);
    LLVMDILocationGetColumn(Field::Column);
    LLVMDITypeGetAlignInBits(Field::Align);
    LLVMDITypeGetLine(Field::Line);
    LLVMDIVariableGetLine(Field::Line);
    LLVMDISubprogramGetLine(Field::Line);
}

pub fn LLVMDITypeGetFlags(cx: &Context, ty: Metadata) -> LLVMDIFlags {
    number(cx, Field::Flags, ty)
}

pub fn link(cx: &Context, field: Field, node: Metadata) -> Link {
    cx.metadata_node(node).get(field)
}

family! { link:
    LLVMDILocationGetScope(Field::Scope);
    LLVMDILocationGetInlinedAt(Field::InlinedAt);
    LLVMDIGlobalVariableExpressionGetVariable(Field::Variable);
    LLVMDIGlobalVariableExpressionGetExpression(Field::Expression);
    LLVMDIVariableGetFile(Field::File);
    LLVMDIVariableGetScope(Field::Scope);
}

pub fn LLVMDIScopeGetFile(cx: &Context, scope: Metadata) -> Link {
    match cx.metadata_node(scope).kind {
        NodeKind::File => Some(scope),
        _ => link(cx, Field::File, scope),
    }
}

pub fn text(cx: &Context, field: Field, node: Metadata, length: Out<u32>) -> Chars {
    cx.keep_counted(cx.ir.metadata.text(cx.metadata_node(node), field), length)
}

family! { text:
    LLVMDIFileGetDirectory(Field::Directory);
    LLVMDIFileGetFilename(Field::Filename);
    LLVMDIFileGetSource(Field::Source);
}

pub fn LLVMDITypeGetName(cx: &Context, ty: Metadata, length: Out<usize>) -> Chars {
    cx.keep_counted(
        cx.ir.metadata.text(cx.metadata_node(ty), Field::Name),
        length,
    )
}

pub fn bits(cx: &Context, field: Field, ty: Metadata) -> u64 {
    let constant = link(cx, field, ty).and_then(|it| cx.ir.metadata.constant(it));
    constant.and_then(|it| cx.ir.as_unsigned(it)).unwrap_or(0) as u64
}

family! { bits:
    LLVMDITypeGetSizeInBits(Field::Size);
    LLVMDITypeGetOffsetInBits(Field::Offset);
}

/// Each kind of node, with the API's number for it and the tag that it implies.
const KINDS: [(NodeKind, LLVMMetadataKind, u64); 33] = [
    (NodeKind::Tuple, LLVMMDTupleMetadataKind, 0),
    (NodeKind::Location, LLVMDILocationMetadataKind, 0),
    (NodeKind::Expression, LLVMDIExpressionMetadataKind, 0),
    (
        NodeKind::GlobalVariableExpression,
        LLVMDIGlobalVariableExpressionMetadataKind,
        0,
    ),
    (NodeKind::Generic, LLVMGenericDINodeMetadataKind, 0),
    (
        NodeKind::Subrange,
        LLVMDISubrangeMetadataKind,
        dwarf::DW_TAG_subrange_type,
    ),
    (
        NodeKind::Enumerator,
        LLVMDIEnumeratorMetadataKind,
        dwarf::DW_TAG_enumerator,
    ),
    (NodeKind::BasicType, LLVMDIBasicTypeMetadataKind, 0),
    (NodeKind::DerivedType, LLVMDIDerivedTypeMetadataKind, 0),
    (NodeKind::CompositeType, LLVMDICompositeTypeMetadataKind, 0),
    (
        NodeKind::SubroutineType,
        LLVMDISubroutineTypeMetadataKind,
        dwarf::DW_TAG_subroutine_type,
    ),
    (
        NodeKind::File,
        LLVMDIFileMetadataKind,
        dwarf::DW_TAG_file_type,
    ),
    (
        NodeKind::CompileUnit,
        LLVMDICompileUnitMetadataKind,
        dwarf::DW_TAG_compile_unit,
    ),
    (
        NodeKind::Subprogram,
        LLVMDISubprogramMetadataKind,
        dwarf::DW_TAG_subprogram,
    ),
    (
        NodeKind::LexicalBlock,
        LLVMDILexicalBlockMetadataKind,
        dwarf::DW_TAG_lexical_block,
    ),
    (
        NodeKind::LexicalBlockFile,
        LLVMDILexicalBlockFileMetadataKind,
        dwarf::DW_TAG_lexical_block,
    ),
    (
        NodeKind::Namespace,
        LLVMDINamespaceMetadataKind,
        dwarf::DW_TAG_namespace,
    ),
    (
        NodeKind::Module,
        LLVMDIModuleMetadataKind,
        dwarf::DW_TAG_module,
    ),
    (
        NodeKind::TemplateTypeParameter,
        LLVMDITemplateTypeParameterMetadataKind,
        dwarf::DW_TAG_template_type_parameter,
    ),
    (
        NodeKind::TemplateValueParameter,
        LLVMDITemplateValueParameterMetadataKind,
        0,
    ),
    (
        NodeKind::GlobalVariable,
        LLVMDIGlobalVariableMetadataKind,
        dwarf::DW_TAG_variable,
    ),
    (
        NodeKind::LocalVariable,
        LLVMDILocalVariableMetadataKind,
        dwarf::DW_TAG_variable,
    ),
    (
        NodeKind::Label,
        LLVMDILabelMetadataKind,
        dwarf::DW_TAG_label,
    ),
    (
        NodeKind::ObjCProperty,
        LLVMDIObjCPropertyMetadataKind,
        dwarf::DW_TAG_APPLE_property,
    ),
    (
        NodeKind::ImportedEntity,
        LLVMDIImportedEntityMetadataKind,
        0,
    ),
    (NodeKind::Macro, LLVMDIMacroMetadataKind, 0),
    (NodeKind::MacroFile, LLVMDIMacroFileMetadataKind, 0),
    (
        NodeKind::CommonBlock,
        LLVMDICommonBlockMetadataKind,
        dwarf::DW_TAG_common_block,
    ),
    (NodeKind::StringType, LLVMDIStringTypeMetadataKind, 0),
    (
        NodeKind::GenericSubrange,
        LLVMDIGenericSubrangeMetadataKind,
        dwarf::DW_TAG_generic_subrange,
    ),
    (NodeKind::AssignId, LLVMDIAssignIDMetadataKind, 0),
    (
        NodeKind::SubrangeType,
        LLVMDISubrangeTypeMetadataKind,
        dwarf::DW_TAG_subrange_type,
    ),
    (
        NodeKind::FixedPointType,
        LLVMDIFixedPointTypeMetadataKind,
        0,
    ),
];

fn row(node: &Node) -> &'static (NodeKind, LLVMMetadataKind, u64) {
    KINDS
        .iter()
        .find(|it| it.0 == node.kind)
        .expect("each kind is listed")
}

pub fn LLVMGetDINodeTag(cx: &Context, node: Metadata) -> u16 {
    let node = cx.metadata_node(node);
    node.number(Field::Tag).max(row(node).2) as u16
}

pub fn LLVMGetMetadataKind(cx: &Context, metadata: AnyMetadata) -> LLVMMetadataKind {
    match metadata
        .0
        .as_metadata()
        .and_then(|it| cx.ir.metadata.get(cx.resolve(it)))
    {
        Some(MetadataData::String(_)) => LLVMMDStringMetadataKind,
        Some(MetadataData::Constant(_)) => LLVMConstantAsMetadataMetadataKind,
        Some(MetadataData::Node(node)) => row(node).1,
        None => LLVMLocalAsMetadataMetadataKind,
    }
}

pub fn LLVMGetSubprogram(cx: &Context, function: Global) -> Link {
    cx.ir.globals[function]
        .subprogram()
        .map(|it| cx.resolve(it))
}

pub fn LLVMSetSubprogram(cx: &mut Context, function: Global, subprogram: Link) {
    LLVMGlobalSetMetadata(cx, function, DBG, subprogram);
}

pub fn LLVMGlobalAddDebugInfo(cx: &mut Context, global: Global, expression: Metadata) {
    LLVMGlobalAddMetadata(cx, global, DBG, expression);
}

pub fn LLVMDISubprogramReplaceType(cx: &mut Context, subprogram: Metadata, ty: Link) {
    cx.expect_node(subprogram, &[NodeKind::Subprogram], "a subprogram");
    cx.change_node(subprogram, |node| node.set(Field::Type, ty));
}

pub fn LLVMInstructionGetDebugLoc(cx: &Context, inst: Inst) -> Link {
    cx.open.location(inst)
}

pub fn LLVMInstructionSetDebugLoc(cx: &mut Context, inst: Inst, location: Link) {
    cx.open.set_location(inst, location);
}

/// The node that has the line of an instruction, function or variable.
fn source_of(cx: &Context, value: Value) -> Link {
    match value.as_global() {
        Some(global) => {
            LLVMGetSubprogram(cx, global).map(|it| link(cx, Field::Variable, it).unwrap_or(it))
        }
        None => cx.open.location(value.as_inst()?),
    }
}

pub fn source_number(cx: &Context, field: Field, value: Value) -> u32 {
    source_of(cx, value).map_or(0, |it| number(cx, field, it))
}

family! { source_number:
    LLVMGetDebugLocLine(Field::Line);
    LLVMGetDebugLocColumn(Field::Column);
}

pub fn source_text(cx: &Context, field: Field, value: Value, length: Out<u32>) -> Chars {
    let file_of = |node| {
        link(cx, Field::File, node).or_else(|| link(cx, Field::File, link(cx, Field::Scope, node)?))
    };
    match source_of(cx, value).and_then(file_of) {
        Some(file) => text(cx, field, file, length),
        None => cx.keep_counted(b"", length),
    }
}

family! { source_text:
    LLVMGetDebugLocDirectory(Field::Directory);
    LLVMGetDebugLocFilename(Field::Filename);
}
