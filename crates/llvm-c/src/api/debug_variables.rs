//! The variables, labels and expressions of debug information.

use lindworm_ir::metadata::dwarf::*;
use lindworm_ir::metadata::{Field, Node, NodeKind};

use super::debug_builder::DIBuilder;
use super::debug_draft::{Draft, Link};
use crate::prelude::*;

pub fn LLVMDIBuilderCreateExpression(
    cx: &mut Context,
    _builder: &DIBuilder,
    elements: LongList<u64>,
) -> Metadata {
    cx.add_node(Node::expression(elements))
}

pub fn LLVMDIBuilderCreateConstantValueExpression(
    cx: &mut Context,
    _builder: &DIBuilder,
    value: u64,
) -> Metadata {
    cx.add_node(Node::expression(&[DW_OP_constu, value, DW_OP_stack_value]))
}

fn variable<'a>(
    cx: &'a mut Context,
    kind: NodeKind,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
) -> Draft<'a> {
    Draft::new(cx, kind)
        .link(Field::Scope, scope)
        .text(Field::Name, name)
        .place(file, line)
}

pub fn LLVMDIBuilderCreateGlobalVariableExpression(
    cx: &mut Context,
    builder: &mut DIBuilder,
    scope: Link,
    name: &[u8],
    linkage_name: &[u8],
    file: Link,
    line: u32,
    ty: Link,
    is_local: bool,
    expression: Link,
    declaration: Link,
    alignment: u32,
) -> Metadata {
    let expression = expression.unwrap_or_else(|| cx.add_node(Node::expression(&[])));
    let global = variable(cx, NodeKind::GlobalVariable, scope, name, file, line)
        .text(Field::LinkageName, linkage_name)
        .link(Field::Type, ty)
        .number(Field::IsLocal, is_local)
        .link(Field::Declaration, declaration)
        .number(Field::Align, alignment)
        .distinct(true)
        .add();
    let pair = Draft::new(cx, NodeKind::GlobalVariableExpression)
        .link(Field::Variable, global)
        .link(Field::Expression, expression)
        .add();
    builder.list_in_unit(Field::Globals, pair)
}

pub fn LLVMDIBuilderCreateTempGlobalVariableFwdDecl(
    cx: &mut Context,
    _builder: &DIBuilder,
    scope: Link,
    name: &[u8],
    linkage_name: &[u8],
    file: Link,
    line: u32,
    ty: Link,
    is_local: bool,
    declaration: Link,
    alignment: u32,
) -> Metadata {
    variable(cx, NodeKind::GlobalVariable, scope, name, file, line)
        .text(Field::LinkageName, linkage_name)
        .link(Field::Type, ty)
        .number(Field::IsLocal, is_local)
        .number(Field::IsDefinition, false)
        .link(Field::Declaration, declaration)
        .number(Field::Align, alignment)
        .add_temporary()
}

fn local(cx: &Context, builder: &mut DIBuilder, node: Metadata, is_preserved: bool) -> Metadata {
    if is_preserved {
        builder.retain(cx, node);
    }
    node
}

pub fn LLVMDIBuilderCreateAutoVariable(
    cx: &mut Context,
    builder: &mut DIBuilder,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
    ty: Link,
    is_preserved: bool,
    flags: LLVMDIFlags,
    alignment: u32,
) -> Metadata {
    let node = variable(cx, NodeKind::LocalVariable, scope, name, file, line)
        .link(Field::Type, ty)
        .number(Field::Flags, flags)
        .number(Field::Align, alignment)
        .add();
    local(cx, builder, node, is_preserved)
}

pub fn LLVMDIBuilderCreateParameterVariable(
    cx: &mut Context,
    builder: &mut DIBuilder,
    scope: Link,
    name: &[u8],
    position: u32,
    file: Link,
    line: u32,
    ty: Link,
    is_preserved: bool,
    flags: LLVMDIFlags,
) -> Metadata {
    let node = variable(cx, NodeKind::LocalVariable, scope, name, file, line)
        .number(Field::Arg, position)
        .link(Field::Type, ty)
        .number(Field::Flags, flags)
        .add();
    local(cx, builder, node, is_preserved)
}

pub fn LLVMDIBuilderCreateLabel(
    cx: &mut Context,
    builder: &mut DIBuilder,
    scope: Link,
    name: &[u8],
    file: Link,
    line: u32,
    is_preserved: bool,
) -> Metadata {
    let node = variable(cx, NodeKind::Label, scope, name, file, line).add();
    local(cx, builder, node, is_preserved)
}
