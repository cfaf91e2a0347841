//! Debug records.

use lindworm_ir::{DebugOperand, DebugRecord, DebugRecordKind};

use super::debug_builder::DIBuilder;
use super::debug_draft::Link;
use crate::prelude::*;

fn add(
    cx: &mut Context,
    place: Place,
    kind: DebugRecordKind,
    value: Option<Value>,
    variable: Metadata,
    expression: Link,
    location: Metadata,
) -> Record {
    let record = DebugRecord {
        before: Inst::from_index(0),
        kind,
        operand: value.map_or(DebugOperand::List(Box::new([])), DebugOperand::One),
        variable,
        expression,
        location,
        assignment: None,
    };
    cx.open.add_record(place, record)
}

/// Nothing comes after a terminator.
fn end_of(cx: &Context, block: Block) -> Place {
    cx.open
        .terminator(block)
        .map_or(Place::End(block), Place::Before)
}

pub fn before(
    cx: &mut Context,
    kind: DebugRecordKind,
    _builder: &DIBuilder,
    value: Value,
    variable: Metadata,
    expression: Metadata,
    location: Metadata,
    next: Inst,
) -> Record {
    add(
        cx,
        next.into(),
        kind,
        Some(value),
        variable,
        Some(expression),
        location,
    )
}

family! { before:
    LLVMDIBuilderInsertDeclareRecordBefore(DebugRecordKind::Declare);
    LLVMDIBuilderInsertDbgValueRecordBefore(DebugRecordKind::Value);
}

pub fn at_end(
    cx: &mut Context,
    kind: DebugRecordKind,
    _builder: &DIBuilder,
    value: Value,
    variable: Metadata,
    expression: Metadata,
    location: Metadata,
    block: Block,
) -> Record {
    add(
        cx,
        end_of(cx, block),
        kind,
        Some(value),
        variable,
        Some(expression),
        location,
    )
}

family! { at_end:
    LLVMDIBuilderInsertDeclareRecordAtEnd(DebugRecordKind::Declare);
    LLVMDIBuilderInsertDbgValueRecordAtEnd(DebugRecordKind::Value);
}

pub fn LLVMDIBuilderInsertLabelBefore(
    cx: &mut Context,
    _builder: &DIBuilder,
    label: Metadata,
    location: Metadata,
    next: Inst,
) -> Record {
    add(
        cx,
        next.into(),
        DebugRecordKind::Label,
        None,
        label,
        None,
        location,
    )
}

pub fn LLVMDIBuilderInsertLabelAtEnd(
    cx: &mut Context,
    _builder: &DIBuilder,
    label: Metadata,
    location: Metadata,
    block: Block,
) -> Record {
    add(
        cx,
        end_of(cx, block),
        DebugRecordKind::Label,
        None,
        label,
        None,
        location,
    )
}

fn entry(cx: &Context, record: Record) -> &(DebugRecord, Place) {
    cx.open
        .record(record)
        .or_stop("the record has been removed")
}

pub fn LLVMGetFirstDbgRecord(cx: &Context, inst: Inst) -> Option<Record> {
    cx.open.records_at(inst.into()).first().copied()
}

pub fn LLVMGetLastDbgRecord(cx: &Context, inst: Inst) -> Option<Record> {
    cx.open.records_at(inst.into()).last().copied()
}

pub fn neighbour(cx: &Context, step: isize, record: Record) -> Option<Record> {
    let records = cx.open.records_at(entry(cx, record).1);
    let position = records.iter().position(|&it| it == record)?;
    records.get(position.checked_add_signed(step)?).copied()
}

family! { neighbour:
    LLVMGetNextDbgRecord(1);
    LLVMGetPreviousDbgRecord(-1);
}

pub fn LLVMDbgRecordGetDebugLoc(cx: &Context, record: Record) -> Metadata {
    entry(cx, record).0.location
}

pub fn LLVMDbgRecordGetKind(cx: &Context, record: Record) -> LLVMDbgRecordKind {
    match entry(cx, record).0.kind {
        DebugRecordKind::Label => LLVMDbgRecordLabel,
        DebugRecordKind::Declare | DebugRecordKind::DeclareValue => LLVMDbgRecordDeclare,
        DebugRecordKind::Value => LLVMDbgRecordValue,
        DebugRecordKind::Assign => LLVMDbgRecordAssign,
    }
}

pub fn LLVMDbgVariableRecordGetValue(cx: &Context, record: Record, index: u32) -> Option<Value> {
    let value = entry(cx, record).0.operand.values().get(index as usize);
    value.copied().filter(|it| it.as_metadata().is_none())
}

pub fn LLVMDbgVariableRecordGetVariable(cx: &Context, record: Record) -> Metadata {
    cx.resolve(entry(cx, record).0.variable)
}

pub fn LLVMDbgVariableRecordGetExpression(cx: &Context, record: Record) -> Link {
    entry(cx, record).0.expression
}

pub fn LLVMPrintDbgRecordToString(cx: &mut Context, record: Option<Record>) -> Message {
    Message::new(record.map_or("Printing <null> DbgRecord".into(), |it| cx.print_record(it)))
}
