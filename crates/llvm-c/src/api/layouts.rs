//! Data layouts, and the sizes that they give types.

use lindworm_ir::Layout;

use crate::context::TargetData;
use crate::prelude::*;

pub fn LLVMGetModuleDataLayout(cx: &Context, module: ModuleRef) -> Lent<TargetData> {
    Lent::of(&cx.module(module.index).layout)
}

pub fn LLVMSetModuleDataLayout(module: ModuleRef, data: &TargetData) {
    let data = data.clone();
    module.scope.change().module_mut(module.index).layout = data;
}

pub fn LLVMCreateTargetData(text: Name) -> Box<TargetData> {
    Box::new(super::modules::parse_layout(text))
}

pub fn LLVMDisposeTargetData(_data: Option<Box<TargetData>>) {}

pub fn LLVMCopyStringRepOfTargetData(data: &TargetData) -> Message {
    Message::new(data.0.as_str())
}

pub fn LLVMByteOrder(data: &TargetData) -> LLVMByteOrdering {
    if data.0.is_big_endian() {
        LLVMBigEndian
    } else {
        LLVMLittleEndian
    }
}

pub fn LLVMPointerSizeForAS(data: &TargetData, address_space: u32) -> u32 {
    data.0.pointer_bits(address_space).div_ceil(8)
}

pub fn LLVMPointerSize(data: &TargetData) -> u32 {
    LLVMPointerSizeForAS(data, 0)
}

pub fn LLVMIntPtrTypeForASInContext(
    _context: ContextRef,
    data: &TargetData,
    address_space: u32,
) -> Type {
    Type::int(data.0.pointer_bits(address_space))
}

pub fn LLVMIntPtrTypeInContext(context: ContextRef, data: &TargetData) -> Type {
    LLVMIntPtrTypeForASInContext(context, data, 0)
}

family! { LLVMIntPtrTypeForASInContext: LLVMIntPtrTypeForAS(GLOBAL); }
family! { LLVMIntPtrTypeInContext: LLVMIntPtrType(GLOBAL); }

fn layout(cx: &mut Context, data: &TargetData, ty: Type) -> Layout {
    cx.use_layout(&data.0);
    cx.ir
        .types
        .layout(ty)
        .map_err(Error::from)
        .or_stop("the type has no size")
}

pub fn LLVMSizeOfTypeInBits(cx: &mut Context, data: &TargetData, ty: Type) -> c_ulonglong {
    let size = layout(cx, data, ty).size;
    cx.ir.types.bit_width(ty).unwrap_or(8 * size)
}

pub fn LLVMStoreSizeOfType(cx: &mut Context, data: &TargetData, ty: Type) -> c_ulonglong {
    layout(cx, data, ty).store_size
}

pub fn LLVMABISizeOfType(cx: &mut Context, data: &TargetData, ty: Type) -> c_ulonglong {
    layout(cx, data, ty).size
}

pub fn LLVMABIAlignmentOfType(cx: &mut Context, data: &TargetData, ty: Type) -> u32 {
    layout(cx, data, ty).align as u32
}

family! { LLVMABIAlignmentOfType: LLVMCallFrameAlignmentOfType(); }

pub fn LLVMPreferredAlignmentOfType(cx: &mut Context, data: &TargetData, ty: Type) -> u32 {
    layout(cx, data, ty).preferred_align as u32
}

pub fn LLVMPreferredAlignmentOfGlobal(cx: &mut Context, data: &TargetData, global: Global) -> u32 {
    let layout = layout(cx, data, cx.ir.globals[global].value_type);
    let variable = &cx.ir.globals[global];
    (match variable.align.map(Align::bytes) {
        Some(stated) if variable.section.is_some() => stated,
        Some(stated) => stated.max(layout.align),
        None if layout.size > 16 && !variable.is_declaration() => layout.preferred_align.max(16),
        None => layout.preferred_align,
    }) as u32
}

fn offsets<'a>(cx: &'a mut Context, data: &TargetData, ty: Type) -> &'a [u64] {
    super::types::shape(cx, ty);
    cx.use_layout(&data.0);
    cx.ir
        .types
        .field_offsets(ty)
        .map_err(Error::from)
        .or_stop("the type has no size")
}

pub fn LLVMElementAtOffset(
    cx: &mut Context,
    data: &TargetData,
    ty: Type,
    offset: c_ulonglong,
) -> u32 {
    offsets(cx, data, ty)
        .partition_point(|&it| it <= offset)
        .saturating_sub(1) as u32
}

pub fn LLVMOffsetOfElement(
    cx: &mut Context,
    data: &TargetData,
    ty: Type,
    index: u32,
) -> c_ulonglong {
    *offsets(cx, data, ty)
        .get(index as usize)
        .or_stop("the struct has no such field")
}
