//! The builder of debug information: units, scopes, imports and macros.

use lindworm_ir::metadata::dwarf::{self, *};
use lindworm_ir::metadata::{Field, NodeKind};
use rustc_hash::FxHashMap;

use super::debug_draft::{Draft, Link};
use crate::ffi::Object;
use crate::prelude::*;

pub struct DIBuilder {
    module: ModuleRef,
    unit: Link,
    /// What finalizing puts in the unit's lists.
    members: Vec<(Field, Metadata)>,
    /// What it puts in each subprogram's, and in each file of macros.
    retained: FxHashMap<Metadata, Vec<Metadata>>,
    owners: Vec<Metadata>,
}

impl Object for DIBuilder {
    fn scope(&self) -> Option<Scope> {
        Some(self.module.scope)
    }
}

impl DIBuilder {
    pub(crate) fn list_in_unit(&mut self, field: Field, member: Metadata) -> Metadata {
        self.members.push((field, member));
        member
    }

    fn list_in(&mut self, owner: Metadata, member: Metadata) {
        let added = || {
            self.owners.push(owner);
            Vec::new()
        };
        self.retained
            .entry(owner)
            .or_insert_with(added)
            .push(member);
    }

    /// Keeps a node in its subprogram, whatever the optimizer does. Says whether it has one.
    pub(crate) fn retain(&mut self, cx: &Context, node: Metadata) -> bool {
        let mut scope = cx.metadata_node(node).get(Field::Scope);
        while let Some(id) = scope.filter(|&it| cx.metadata_node(it).kind.is_local_scope()) {
            if cx.metadata_node(id).kind == NodeKind::Subprogram {
                self.list_in(id, node);
                return true;
            }
            scope = cx.metadata_node(id).get(Field::Scope);
        }
        false
    }
}

pub fn LLVMCreateDIBuilder(module: ModuleRef) -> Box<DIBuilder> {
    Box::new(DIBuilder {
        module,
        unit: None,
        members: Vec::new(),
        retained: FxHashMap::default(),
        owners: Vec::new(),
    })
}

family! { LLVMCreateDIBuilder: LLVMCreateDIBuilderDisallowUnresolved(); }

pub fn LLVMDisposeDIBuilder(_builder: Option<Box<DIBuilder>>) {}

/// Makes a list a node's field, unless it is empty. Each member comes once.
fn set_list(
    cx: &mut Context,
    owner: Metadata,
    field: Field,
    members: impl Iterator<Item = Metadata>,
) {
    let mut seen = rustc_hash::FxHashSet::default();
    let members = Vec::from_iter(
        members
            .map(|it| cx.resolve(it))
            .filter(|&it| seen.insert(it))
            .map(Some),
    );
    if !members.is_empty() {
        let tuple = cx.add_tuple(&members);
        cx.change_node(owner, |node| node.set(field, tuple));
    }
}

pub fn LLVMDIBuilderFinalizeSubprogram(cx: &mut Context, builder: &DIBuilder, owner: Metadata) {
    let field = match cx.metadata_node(owner).kind {
        NodeKind::MacroFile => Field::Nodes,
        _ => Field::RetainedNodes,
    };
    set_list(
        cx,
        owner,
        field,
        builder.retained.get(&owner).into_iter().flatten().copied(),
    );
}

pub fn LLVMDIBuilderFinalize(cx: &mut Context, builder: &DIBuilder) {
    let Some(unit) = builder.unit else { return };
    for &owner in &builder.owners {
        LLVMDIBuilderFinalizeSubprogram(cx, builder, owner);
    }
    for field in [Field::Enums, Field::Globals, Field::Imports, Field::Macros] {
        set_list(
            cx,
            unit,
            field,
            builder
                .members
                .iter()
                .filter(|it| it.0 == field)
                .map(|it| it.1),
        );
    }
}

/// The API numbers the languages in DWARF's order, but has `Metal` after `Hylo`.
fn language(number: LLVMDWARFSourceLanguage) -> u64 {
    let mut all = Vec::from_iter(
        dwarf::LANGUAGES
            .0
            .iter()
            .map(|it| it.1)
            .filter(|&it| it != DW_LANG_Metal),
    );
    all.insert(LLVMDWARFSourceLanguageMetal as usize, DW_LANG_Metal);
    super::opcodes::member(&all, number)
}

pub fn LLVMDIBuilderCreateCompileUnit(
    cx: &mut Context,
    builder: &mut DIBuilder,
    source_language: LLVMDWARFSourceLanguage,
    file: Link,
    producer: &[u8],
    is_optimized: bool,
    flags: &[u8],
    runtime_version: u32,
    split_name: &[u8],
    emission: LLVMDWARFEmissionKind,
    split_id: u32,
    splits_inlining: bool,
    is_for_profiling: bool,
    system_root: &[u8],
    kit: &[u8],
) -> Metadata {
    if emission > 3 {
        stop!("{emission} is no kind of emission");
    }
    let unit = Draft::new(cx, NodeKind::CompileUnit)
        .number(Field::Language, language(source_language))
        .link(Field::File, file)
        .text(Field::Producer, producer)
        .number(Field::IsOptimized, is_optimized)
        .text(Field::Flags, flags)
        .number(Field::RuntimeVersion, runtime_version)
        .text(Field::SplitDebugFilename, split_name)
        .number(Field::EmissionKind, emission)
        .number(Field::DwoId, split_id)
        .number(Field::SplitDebugInlining, splits_inlining)
        .number(Field::DebugInfoForProfiling, is_for_profiling)
        .text(Field::Sysroot, system_root)
        .text(Field::Sdk, kit)
        .distinct(true)
        .add();
    let list = cx.list(builder.module.index, b"llvm.dbg.cu");
    cx.lists[list].nodes.push(unit);
    *builder.unit.insert(unit)
}

fn file<'a>(cx: &'a mut Context, name: &[u8], directory: &[u8]) -> Draft<'a> {
    Draft::new(cx, NodeKind::File)
        .text(Field::Filename, name)
        .text(Field::Directory, directory)
}

pub fn LLVMDIBuilderCreateFile(
    cx: &mut Context,
    _builder: &DIBuilder,
    name: &[u8],
    directory: &[u8],
) -> Metadata {
    file(cx, name, directory).add()
}

pub fn LLVMDIBuilderCreateFileWithChecksum(
    cx: &mut Context,
    _builder: &DIBuilder,
    name: &[u8],
    directory: &[u8],
    kind: LLVMChecksumKind,
    checksum: &[u8],
    source: &[u8],
) -> Metadata {
    file(cx, name, directory)
        .number(Field::ChecksumKind, kind + 1)
        .text(Field::Checksum, checksum)
        .text(Field::Source, source)
        .add()
}

pub fn LLVMDIBuilderCreateModule(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    macros: &[u8],
    include_path: &[u8],
    notes: &[u8],
) -> Metadata {
    Draft::new(cx, NodeKind::Module)
        .scope(scope)
        .text(Field::Name, name)
        .text(Field::ConfigMacros, macros)
        .text(Field::IncludePath, include_path)
        .text(Field::ApiNotes, notes)
        .add()
}

pub fn LLVMDIBuilderCreateNameSpace(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    exports_symbols: bool,
) -> Metadata {
    Draft::new(cx, NodeKind::Namespace)
        .scope(scope)
        .text(Field::Name, name)
        .number(Field::ExportSymbols, exports_symbols)
        .add()
}

pub fn LLVMDIBuilderCreateFunction(
    cx: &mut Context,
    builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    linkage_name: &[u8],
    file: Link,
    line: u32,
    ty: Link,
    is_local: bool,
    is_definition: bool,
    scope_line: u32,
    flags: LLVMDIFlags,
    is_optimized: bool,
) -> Metadata {
    let own_flags = u64::from(is_local) * DISPFlagLocalToUnit
        + u64::from(is_definition) * DISPFlagDefinition
        + u64::from(is_optimized) * DISPFlagOptimized;
    Draft::new(cx, NodeKind::Subprogram)
        .scope(scope)
        .text(Field::Name, name)
        .text(Field::LinkageName, linkage_name)
        .place(file, line)
        .link(Field::Type, ty)
        .number(Field::ScopeLine, scope_line)
        .number(Field::Flags, flags)
        .number(Field::SubprogramFlags, own_flags)
        .link(Field::Unit, builder.unit.filter(|_| is_definition))
        .distinct(is_definition)
        .add()
}

/// A column that does not fit is unknown.
pub(crate) fn short_column(column: u32) -> u16 {
    column.try_into().unwrap_or(0)
}

pub fn LLVMDIBuilderCreateLexicalBlock(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    file: Link,
    line: u32,
    column: u32,
) -> Metadata {
    Draft::new(cx, NodeKind::LexicalBlock)
        .scope(scope)
        .place(file, line)
        .number(Field::Column, short_column(column))
        .distinct(true)
        .add()
}

pub fn LLVMDIBuilderCreateLexicalBlockFile(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    file: Link,
    discriminator: u32,
) -> Metadata {
    Draft::new(cx, NodeKind::LexicalBlockFile)
        .link(Field::Scope, scope)
        .link(Field::File, file)
        .number(Field::Discriminator, discriminator)
        .add()
}

pub fn import(
    cx: &mut Context,
    tag: u64,
    builder: &mut DIBuilder,
    scope: Link,
    entity: Link,
    file: Link,
    line: u32,
    name: &[u8],
    elements: &[Link],
) -> Metadata {
    let elements = (!elements.is_empty()).then(|| cx.add_tuple(elements));
    let node = Draft::new(cx, NodeKind::ImportedEntity)
        .number(Field::Tag, tag)
        .link(Field::Scope, scope)
        .link(Field::Entity, entity)
        .place(file, line)
        .text(Field::Name, name)
        .link(Field::Elements, elements)
        .add();
    match builder.retain(cx, node) {
        true => node,
        false => builder.list_in_unit(Field::Imports, node),
    }
}

family! { import: LLVMDIBuilderCreateImportedDeclaration(dwarf::DW_TAG_imported_declaration); }

pub fn LLVMDIBuilderCreateImportedModuleFromModule(
    cx: &mut Context,
    builder: &mut DIBuilder,
    scope: Link,
    entity: Link,
    file: Link,
    line: u32,
    elements: &[Link],
) -> Metadata {
    import(
        cx,
        DW_TAG_imported_module,
        builder,
        scope,
        entity,
        file,
        line,
        b"",
        elements,
    )
}

family! { LLVMDIBuilderCreateImportedModuleFromModule: LLVMDIBuilderCreateImportedModuleFromAlias(); }

pub fn LLVMDIBuilderCreateImportedModuleFromNamespace(
    cx: &mut Context,
    builder: &mut DIBuilder,
    scope: Link,
    entity: Link,
    file: Link,
    line: u32,
) -> Metadata {
    import(
        cx,
        DW_TAG_imported_module,
        builder,
        scope,
        entity,
        file,
        line,
        b"",
        &[],
    )
}

fn list_macro(builder: &mut DIBuilder, parent: Link, node: Metadata) -> Metadata {
    match parent {
        Some(parent) => builder.list_in(parent, node),
        None => builder.members.push((Field::Macros, node)),
    }
    node
}

pub fn LLVMDIBuilderCreateMacro(
    cx: &mut Context,
    builder: &mut DIBuilder,
    parent: Link,
    line: u32,
    kind: LLVMDWARFMacinfoRecordType,
    name: &[u8],
    value: &[u8],
) -> Metadata {
    let node = Draft::new(cx, NodeKind::Macro)
        .number(Field::Type, kind)
        .number(Field::Line, line)
        .text(Field::Name, name)
        .text(Field::Value, value)
        .add();
    list_macro(builder, parent, node)
}

pub fn LLVMDIBuilderCreateTempMacroFile(
    cx: &mut Context,
    builder: &mut DIBuilder,
    parent: Link,
    line: u32,
    file: Link,
) -> Metadata {
    let node = Draft::new(cx, NodeKind::MacroFile)
        .place(file, line)
        .add_temporary();
    list_macro(builder, parent, node)
}

pub fn LLVMDIBuilderGetOrCreateArray(
    cx: &mut Context,
    _builder: &DIBuilder,
    elements: LongList<Link>,
) -> Metadata {
    cx.add_tuple(elements)
}

family! { LLVMDIBuilderGetOrCreateArray: LLVMDIBuilderGetOrCreateTypeArray(); }
