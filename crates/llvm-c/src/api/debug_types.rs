//! The types of debug information. Sizes, alignments and offsets are in bits.

use lindworm_ir::metadata::dwarf::*;
use lindworm_ir::metadata::{Field, NodeKind};

use super::debug_builder::DIBuilder;
use super::debug_draft::{Draft, Link};
use crate::prelude::*;

fn tagged<'a>(cx: &'a mut Context, kind: NodeKind, tag: impl Into<u64>, name: &[u8]) -> Draft<'a> {
    Draft::new(cx, kind)
        .number(Field::Tag, tag)
        .text(Field::Name, name)
}

fn derived<'a>(cx: &'a mut Context, tag: impl Into<u64>, name: &[u8], base: Link) -> Draft<'a> {
    tagged(cx, NodeKind::DerivedType, tag, name).link(Field::BaseType, base)
}

fn composite<'a>(cx: &'a mut Context, tag: impl Into<u64>, name: &[u8], scope: Link) -> Draft<'a> {
    tagged(cx, NodeKind::CompositeType, tag, name).scope(scope)
}

pub fn LLVMDIBuilderCreateBasicType(
    cx: &mut Context,
    _builder: &DIBuilder,
    name: &[u8],
    size: u64,
    encoding: DWARFTypeEncoding,
    flags: LLVMDIFlags,
) -> Metadata {
    tagged(cx, NodeKind::BasicType, DW_TAG_base_type, name)
        .sized(size, 0)
        .number(Field::Encoding, encoding)
        .flags(flags)
        .add()
}

pub type DWARFTypeEncoding = u32;

pub fn LLVMDIBuilderCreateUnspecifiedType(
    cx: &mut Context,
    _builder: &DIBuilder,
    name: &[u8],
) -> Metadata {
    tagged(cx, NodeKind::BasicType, DW_TAG_unspecified_type, name).add()
}

pub fn LLVMDIBuilderCreateNullPtrType(cx: &mut Context, builder: &DIBuilder) -> Metadata {
    LLVMDIBuilderCreateUnspecifiedType(cx, builder, b"decltype(nullptr)")
}

pub fn LLVMDIBuilderCreateSubroutineType(
    cx: &mut Context,
    _builder: &DIBuilder,
    _file: Link,
    types: &[Link],
    flags: LLVMDIFlags,
) -> Metadata {
    Draft::new(cx, NodeKind::SubroutineType)
        .list(Field::Types, types)
        .flags(flags)
        .add()
}

pub fn LLVMDIBuilderCreateEnumerator(
    cx: &mut Context,
    _builder: &DIBuilder,
    name: &[u8],
    value: i64,
    is_unsigned: bool,
) -> Metadata {
    Draft::new(cx, NodeKind::Enumerator)
        .text(Field::Name, name)
        .int(Field::Value, value)
        .number(Field::IsUnsigned, is_unsigned)
        .add()
}

pub fn LLVMDIBuilderCreateEnumeratorOfArbitraryPrecision(
    cx: &mut Context,
    _builder: &DIBuilder,
    name: &[u8],
    size: u64,
    words: In<u64>,
    is_unsigned: bool,
) -> Metadata {
    let ty =
        super::types::LLVMIntTypeInContext(super::contexts::GLOBAL, size.try_into().unwrap_or(0));
    let value =
        super::constants::LLVMConstIntOfArbitraryPrecision(cx, ty, size.div_ceil(64) as u32, words);
    Draft::new(cx, NodeKind::Enumerator)
        .text(Field::Name, name)
        .constant(Field::Value, value)
        .number(Field::IsUnsigned, is_unsigned)
        .add()
}

pub fn LLVMDIBuilderCreateEnumerationType(
    cx: &mut Context,
    builder: &mut DIBuilder,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
    size: u64,
    alignment: u32,
    elements: &[Link],
    base: Link,
) -> Metadata {
    let node = composite(cx, DW_TAG_enumeration_type, name, scope)
        .place(file, line)
        .sized(size, alignment)
        .list(Field::Elements, elements)
        .link(Field::BaseType, base)
        .add();
    builder.list_in_unit(Field::Enums, node)
}

pub fn LLVMDIBuilderCreateUnionType(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
    size: u64,
    alignment: u32,
    flags: LLVMDIFlags,
    elements: &[Link],
    language: u32,
    identifier: &[u8],
) -> Metadata {
    composite(cx, DW_TAG_union_type, name, scope)
        .place(file, line)
        .sized(size, alignment)
        .flags(flags)
        .list(Field::Elements, elements)
        .identity(language, identifier)
        .add()
}

pub fn LLVMDIBuilderCreateStructType(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
    size: u64,
    alignment: u32,
    flags: LLVMDIFlags,
    base: Link,
    elements: &[Link],
    language: u32,
    table_holder: Link,
    identifier: &[u8],
) -> Metadata {
    composite(cx, DW_TAG_structure_type, name, scope)
        .place(file, line)
        .sized(size, alignment)
        .flags(flags)
        .link(Field::BaseType, base)
        .list(Field::Elements, elements)
        .link(Field::VtableHolder, table_holder)
        .identity(language, identifier)
        .add()
}

pub fn LLVMDIBuilderCreateClassType(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
    size: u64,
    alignment: u32,
    offset: u64,
    flags: LLVMDIFlags,
    base: Link,
    elements: &[Link],
    table_holder: Link,
    template_parameters: Link,
    identifier: &[u8],
) -> Metadata {
    composite(cx, DW_TAG_class_type, name, scope)
        .place(file, line)
        .sized(size, alignment)
        .bits(Field::Offset, offset)
        .flags(flags)
        .link(Field::BaseType, base)
        .list(Field::Elements, elements)
        .link(Field::VtableHolder, table_holder)
        .link(Field::TemplateParams, template_parameters)
        .identity(0, identifier)
        .add()
}

pub fn array(
    cx: &mut Context,
    flags: LLVMDIFlags,
    _builder: &DIBuilder,
    size: u64,
    alignment: u32,
    element: Link,
    subscripts: &[Link],
) -> Metadata {
    composite(cx, DW_TAG_array_type, b"", None)
        .sized(size, alignment)
        .flags(flags)
        .link(Field::BaseType, element)
        .list(Field::Elements, subscripts)
        .add()
}

family! { array:
    LLVMDIBuilderCreateArrayType(LLVMDIFlagZero);
    LLVMDIBuilderCreateVectorType(LLVMDIFlagVector);
}

pub fn LLVMDIBuilderCreateDynamicArrayType(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    line: u32,
    file: Link,
    size: u64,
    alignment: u32,
    element: Link,
    subscripts: &[Link],
    location: Link,
    associated: Link,
    allocated: Link,
    rank: Link,
    stride: Link,
) -> Metadata {
    composite(cx, DW_TAG_array_type, name, scope)
        .place(file, line)
        .sized(size, alignment)
        .link(Field::BaseType, element)
        .list(Field::Elements, subscripts)
        .link(Field::DataLocation, location)
        .link(Field::Associated, associated)
        .link(Field::Allocated, allocated)
        .link(Field::Rank, rank)
        .link(Field::BitStride, stride)
        .add()
}

pub fn LLVMDIBuilderGetOrCreateSubrange(
    cx: &mut Context,
    _builder: &DIBuilder,
    lower_bound: i64,
    count: i64,
) -> Metadata {
    Draft::new(cx, NodeKind::Subrange)
        .int(Field::Count, count)
        .int(Field::LowerBound, lower_bound)
        .add()
}

pub fn LLVMDIBuilderCreateSubrangeType(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    line: u32,
    file: Link,
    size: u64,
    alignment: u32,
    flags: LLVMDIFlags,
    base: Link,
    lower_bound: Link,
    upper_bound: Link,
    stride: Link,
    bias: Link,
) -> Metadata {
    Draft::new(cx, NodeKind::SubrangeType)
        .text(Field::Name, name)
        .link(Field::Scope, scope)
        .place(file, line)
        .sized(size, alignment)
        .flags(flags)
        .link(Field::BaseType, base)
        .link(Field::LowerBound, lower_bound)
        .link(Field::UpperBound, upper_bound)
        .link(Field::Stride, stride)
        .link(Field::Bias, bias)
        .add()
}

pub fn LLVMDIBuilderCreateForwardDecl(
    cx: &mut Context,
    _builder: &DIBuilder,
    tag: u32,
    name: &[u8],
    scope: Link,
    file: Link,
    line: u32,
    language: u32,
    size: u64,
    alignment: u32,
    identifier: &[u8],
) -> Metadata {
    composite(cx, tag, name, scope)
        .place(file, line)
        .sized(size, alignment)
        .flags(LLVMDIFlagFwdDecl)
        .identity(language, identifier)
        .add()
}

pub fn LLVMDIBuilderCreateReplaceableCompositeType(
    cx: &mut Context,
    _builder: &DIBuilder,
    tag: u32,
    name: &[u8],
    scope: Link,
    file: Link,
    line: u32,
    language: u32,
    size: u64,
    alignment: u32,
    flags: LLVMDIFlags,
    identifier: &[u8],
) -> Metadata {
    composite(cx, tag, name, scope)
        .place(file, line)
        .sized(size, alignment)
        .flags(flags)
        .identity(language, identifier)
        .add_temporary()
}

pub fn LLVMReplaceArrays(
    cx: &mut Context,
    _builder: &DIBuilder,
    ty: Out<Metadata>,
    elements: &[Link],
) {
    let tuple = cx.add_tuple(elements);
    ty.update(|ty| {
        cx.expect_node(ty, &[NodeKind::CompositeType], "a composite type");
        cx.change_node(ty, |node| node.set(Field::Elements, tuple))
    });
}

pub fn LLVMDIBuilderCreateSetType(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
    size: u64,
    alignment: u32,
    base: Link,
) -> Metadata {
    derived(cx, DW_TAG_set_type, name, base)
        .scope(scope)
        .place(file, line)
        .sized(size, alignment)
        .add()
}

pub fn LLVMDIBuilderCreatePointerType(
    cx: &mut Context,
    _builder: &DIBuilder,
    pointee: Link,
    size: u64,
    alignment: u32,
    address_space: u32,
    name: &[u8],
) -> Metadata {
    derived(cx, DW_TAG_pointer_type, name, pointee)
        .sized(size, alignment)
        .number(Field::DwarfAddressSpace, address_space)
        .add()
}

pub fn LLVMDIBuilderCreateMemberPointerType(
    cx: &mut Context,
    _builder: &DIBuilder,
    pointee: Link,
    owner: Link,
    size: u64,
    alignment: u32,
    flags: LLVMDIFlags,
) -> Metadata {
    derived(cx, DW_TAG_ptr_to_member_type, b"", pointee)
        .sized(size, alignment)
        .flags(flags)
        .link(Field::ExtraData, owner)
        .add()
}

pub fn LLVMDIBuilderCreateQualifiedType(
    cx: &mut Context,
    _builder: &DIBuilder,
    tag: u32,
    base: Link,
) -> Metadata {
    derived(cx, tag, b"", base).add()
}

family! { LLVMDIBuilderCreateQualifiedType: LLVMDIBuilderCreateReferenceType(); }

pub fn LLVMDIBuilderCreateTypedef(
    cx: &mut Context,
    _builder: &DIBuilder,
    base: Link,
    name: &[u8],
    file: Link,
    line: u32,
    scope: Link,
    alignment: u32,
) -> Metadata {
    derived(cx, DW_TAG_typedef, name, base)
        .scope(scope)
        .place(file, line)
        .sized(0, alignment)
        .add()
}

pub fn LLVMDIBuilderCreateInheritance(
    cx: &mut Context,
    _builder: &DIBuilder,
    heir: Link,
    base: Link,
    offset: u64,
    pointer_offset: u32,
    flags: LLVMDIFlags,
) -> Metadata {
    let pointer_offset = cx.ir.int(Type::I32, pointer_offset.into());
    derived(cx, DW_TAG_inheritance, b"", base)
        .link(Field::Scope, heir)
        .bits(Field::Offset, offset)
        .flags(flags)
        .constant(Field::ExtraData, pointer_offset)
        .add()
}

pub fn LLVMDIBuilderCreateMemberType(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
    size: u64,
    alignment: u32,
    offset: u64,
    flags: LLVMDIFlags,
    ty: Link,
) -> Metadata {
    derived(cx, DW_TAG_member, name, ty)
        .scope(scope)
        .place(file, line)
        .sized(size, alignment)
        .bits(Field::Offset, offset)
        .flags(flags)
        .add()
}

pub fn LLVMDIBuilderCreateBitFieldMemberType(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
    size: u64,
    offset: u64,
    storage_offset: u64,
    flags: LLVMDIFlags,
    ty: Link,
) -> Metadata {
    derived(cx, DW_TAG_member, name, ty)
        .scope(scope)
        .place(file, line)
        .sized(size, 0)
        .bits(Field::Offset, offset)
        .flags(flags | LLVMDIFlagBitField)
        .int(Field::ExtraData, storage_offset as i64)
        .add()
}

pub fn LLVMDIBuilderCreateStaticMemberType(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
    ty: Link,
    flags: LLVMDIFlags,
    value: Option<Constant>,
    alignment: u32,
) -> Metadata {
    let value = value.map(|it| cx.ir.metadata.add_constant(it));
    derived(cx, DW_TAG_member, name, ty)
        .scope(scope)
        .place(file, line)
        .sized(0, alignment)
        .flags(flags | LLVMDIFlagStaticMember)
        .link(Field::ExtraData, value)
        .add()
}

pub fn LLVMDIBuilderCreateObjCIVar(
    cx: &mut Context,
    _builder: &DIBuilder,
    name: &[u8],
    file: Link,
    line: u32,
    size: u64,
    alignment: u32,
    offset: u64,
    flags: LLVMDIFlags,
    ty: Link,
    property: Link,
) -> Metadata {
    derived(cx, DW_TAG_member, name, ty)
        .scope(file)
        .place(file, line)
        .sized(size, alignment)
        .bits(Field::Offset, offset)
        .flags(flags)
        .link(Field::ExtraData, property)
        .add()
}

pub fn LLVMDIBuilderCreateObjCProperty(
    cx: &mut Context,
    _builder: &DIBuilder,
    name: &[u8],
    file: Link,
    line: u32,
    getter: &[u8],
    setter: &[u8],
    attributes: u32,
    ty: Link,
) -> Metadata {
    Draft::new(cx, NodeKind::ObjCProperty)
        .text(Field::Name, name)
        .place(file, line)
        .text(Field::Getter, getter)
        .text(Field::Setter, setter)
        .number(Field::Attributes, attributes)
        .link(Field::Type, ty)
        .add()
}

pub fn with_flags(
    cx: &mut Context,
    flags: LLVMDIFlags,
    _builder: &DIBuilder,
    ty: Metadata,
) -> Metadata {
    use NodeKind::*;
    let kinds = [
        BasicType,
        DerivedType,
        CompositeType,
        SubroutineType,
        SubrangeType,
        FixedPointType,
    ];
    cx.expect_node(ty, &kinds, "a type");
    let mut node = cx.metadata_node(ty).clone();
    node.set_number(Field::Flags, node.number(Field::Flags) | u64::from(flags));
    node.distinct = false;
    cx.add_node(node)
}

family! { with_flags: LLVMDIBuilderCreateArtificialType(LLVMDIFlagArtificial); }

pub fn LLVMDIBuilderCreateObjectPointerType(
    cx: &mut Context,
    builder: &DIBuilder,
    ty: Metadata,
    is_implicit: bool,
) -> Metadata {
    with_flags(
        cx,
        LLVMDIFlagObjectPointer | (u32::from(is_implicit) * LLVMDIFlagArtificial),
        builder,
        ty,
    )
}
