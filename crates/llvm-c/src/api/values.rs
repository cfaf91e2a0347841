//! What all values have: types, names, operands and uses.

use crate::prelude::*;

pub fn LLVMTypeOf(cx: &Context, value: Value) -> Type {
    cx.type_of(value)
}

pub fn LLVMGetValueContext(value: Scoped<Value>) -> ContextRef {
    ContextRef(value.0)
}

pub fn LLVMGetValueName2(value: Scoped<Value>, length: Out<usize>) -> Chars {
    let mut cx = value.0.lock();
    let name = cx.name(value.1);
    cx.keep_counted(&name, length)
}

pub fn LLVMGetValueName(value: Scoped<Value>) -> Chars {
    let mut cx = value.0.lock();
    let name = cx.name(value.1);
    cx.keep(&name)
}

pub fn LLVMSetValueName2(cx: &mut Context, value: Value, name: &[u8]) {
    cx.rename(value, name);
}

pub fn LLVMSetValueName(cx: &mut Context, value: Value, name: Name) {
    cx.rename(value, name);
}

pub fn LLVMPrintValueToString(cx: &mut Context, value: Option<Value>) -> Message {
    Message::new(value.map_or("Printing <null> Value".into(), |it| cx.print_value(it)))
}

pub fn LLVMDumpValue(cx: &mut Context, value: Value) {
    eprintln!("{}", cx.print_value(value));
}

pub fn LLVMReplaceAllUsesWith(cx: &mut Context, old: Value, new: Value) {
    cx.replace_uses(old, new);
}

pub fn LLVMGetFirstUse(cx: &mut Context, value: Value) -> Option<UseRef> {
    cx.first_use(value)
}

pub fn LLVMGetNextUse(cx: &mut Context, handle: UseRef) -> Option<UseRef> {
    cx.next_use(handle)
}

pub fn LLVMGetUser(cx: &Context, handle: UseRef) -> Value {
    cx.user(handle)
}

pub fn LLVMGetUsedValue(cx: &Context, handle: UseRef) -> Value {
    cx.used_value(handle)
}

/// A vector of plain numbers has none, unlike ours.
fn constant_operands(cx: &Context, constant: Constant) -> Vec<Constant> {
    match (
        cx.ir.constant(constant),
        super::classes::LLVMGetValueKind(cx, constant.into()),
    ) {
        (_, LLVMConstantDataVectorValueKind | LLVMBlockAddressValueKind) => Vec::new(),
        (ConstantKind::Splat(lane), _) => {
            let lanes = cx.ir.types.element_count(cx.type_of(constant));
            vec![lane; lanes.unwrap_or(1) as usize]
        }
        _ => cx.constant_operands(constant),
    }
}

pub fn LLVMGetNumOperands(cx: &Context, value: Value) -> i32 {
    match value.kind() {
        ValueKind::Inst(inst) => cx.operand_count(inst) as i32,
        ValueKind::Constant(constant) => constant_operands(cx, constant).len() as i32,
        ValueKind::Block(_) => 0,
        _ => super::metadata::node_operands(cx, value).len() as i32,
    }
}

pub fn LLVMGetOperand(cx: &Context, value: Value, index: u32) -> Option<Value> {
    let index = index as usize;
    let found = match value.kind() {
        ValueKind::Inst(inst) => Some(Some(
            cx.open.operand(inst, cx.operand_position(inst, index)),
        )),
        ValueKind::Constant(it) => match cx.ir.constant(it) {
            // Walking a long array must not copy it for each element.
            ConstantKind::Aggregate(parts) => parts.get(index).map(|&it| Some(it.into())),
            _ => constant_operands(cx, it)
                .get(index)
                .map(|&it| Some(it.into())),
        },
        ValueKind::Block(_) => None,
        _ => super::metadata::node_operands(cx, value)
            .get(index)
            .copied(),
    };
    found.or_stop("there is no such operand")
}

pub fn LLVMGetOperandUse(cx: &mut Context, user: Value, index: u32) -> UseRef {
    let position = match user.as_inst() {
        Some(inst) => cx.operand_position(inst, index as usize),
        None => index as usize,
    };
    cx.use_handle((user, position))
}

pub fn LLVMSetOperand(cx: &mut Context, user: Value, index: u32, operand: Value) {
    if let Some(inst) = user.as_inst() {
        let position = cx.operand_position(inst, index as usize);
        return cx.open.set_operand(inst, position, operand);
    }
    let global = user
        .as_global()
        .or_stop("the operands of a constant cannot be changed");
    let old = cx
        .constant_operands(global.into())
        .get(index as usize)
        .copied();
    let new = operand.as_constant().or_stop("expected a constant");
    cx.replace_part_of_global(global, old.or_stop("there is no such operand"), new);
    cx.note_parts(global);
}
