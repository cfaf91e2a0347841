//! Constant strings, arrays, structs and vectors.

use crate::prelude::*;

/// Nothing later looks inside a constant for wrong types, so they stop the call.
fn aggregate(cx: &Context, ty: Type, elements: &[Constant]) -> Constant {
    let types = &cx.ir.types;
    if types.element_count(ty) != Some(elements.len() as u64) {
        stop!(
            "`{}` does not have {} elements",
            types.display(ty),
            elements.len()
        );
    }
    for (index, &element) in (0..).zip(elements) {
        let found = cx.type_of(element);
        if types.element(ty, index) != Some(found) {
            stop!(
                "element {index} of `{}` cannot be `{}`",
                types.display(ty),
                types.display(found)
            );
        }
    }
    cx.ir.aggregate(ty, elements)
}

pub fn LLVMConstStringInContext2(
    cx: &Context,
    _context: ContextRef,
    text: &[u8],
    lacks_terminator: bool,
) -> Constant {
    let terminator: &[u8] = if lacks_terminator { &[] } else { &[0] };
    LLVMConstDataArray(cx, Type::I8, &[text, terminator].concat())
}

pub fn LLVMConstStringInContext(
    cx: &Context,
    context: ContextRef,
    text: ShortBytes,
    lacks_terminator: bool,
) -> Constant {
    LLVMConstStringInContext2(cx, context, text, lacks_terminator)
}

family! { LLVMConstStringInContext: LLVMConstString(GLOBAL); }

pub fn LLVMConstDataArray(cx: &Context, element: Type, bytes: &[u8]) -> Constant {
    let size = match element.int_bits().or(element.float_bits()) {
        Some(bits @ (8 | 16 | 32 | 64)) => bits as usize / 8,
        _ => stop!("the elements must be numbers of 8, 16, 32 or 64 bits"),
    };
    let count = bytes.len() / size;
    cx.ir.data(
        cx.ir.types.array(element, count as u64),
        &bytes[..count * size],
    )
}

pub fn LLVMIsConstantString(cx: &Context, value: Constant) -> bool {
    matches!(cx.ir.constant(value), ConstantKind::Data(_))
        && cx.ir.types.element(cx.type_of(value), 0) == Some(Type::I8)
}

pub fn LLVMGetRawDataValues(cx: &Context, value: Constant, length: Out<usize>) -> Chars {
    if let ConstantKind::Data(bytes) = cx.ir.constant(value) {
        return cx.keep_counted(bytes, length);
    }
    let mut bytes = Vec::new();
    for element in (0..).map_while(|index| cx.ir.element(value, index)) {
        let (ConstantKind::Int(bits) | ConstantKind::Float(bits)) = cx.ir.constant(element) else {
            stop!("expected an array or vector of numbers");
        };
        let width = cx.ir.types.bit_width(cx.type_of(element)).unwrap_or(0);
        bytes.extend(&bits.to_le_bytes()[..width as usize / 8]);
    }
    cx.keep_counted(&bytes, length)
}

family! { LLVMGetRawDataValues: LLVMGetAsString(); }

pub fn LLVMConstStructInContext(
    cx: &Context,
    _context: ContextRef,
    fields: &[Constant],
    is_packed: bool,
) -> Constant {
    let types = Vec::from_iter(fields.iter().map(|&it| cx.type_of(it)));
    cx.ir
        .aggregate(cx.ir.types.literal_struct(&types, is_packed), fields)
}

family! { LLVMConstStructInContext: LLVMConstStruct(GLOBAL); }

pub fn LLVMConstNamedStruct(cx: &Context, ty: Type, fields: &[Constant]) -> Constant {
    aggregate(cx, ty, fields)
}

/// As in LLVM, an array of numbers has their type, whatever the client says.
pub fn LLVMConstArray(cx: &Context, element: Type, elements: &[Constant]) -> Constant {
    let is_number = |&&it: &&Constant| super::classes::is_plain_number(cx, it);
    let element = elements
        .first()
        .filter(is_number)
        .map_or(element, |&it| cx.type_of(it));
    aggregate(
        cx,
        cx.ir.types.array(element, elements.len() as u64),
        elements,
    )
}

pub fn LLVMConstArray2(cx: &Context, element: Type, elements: LongList<Constant>) -> Constant {
    LLVMConstArray(cx, element, elements)
}

pub fn LLVMConstVector(cx: &Context, lanes: &[Constant]) -> Constant {
    let lane = cx.type_of(*lanes.first().or_stop("a vector needs a lane"));
    aggregate(cx, cx.ir.types.vector(lane, lanes.len() as u32), lanes)
}

pub fn LLVMGetAggregateElement(cx: &Context, value: Constant, index: u32) -> Option<Constant> {
    cx.ir.element(value, index.into())
}

family! { LLVMGetAggregateElement: LLVMGetElementAsConstant(); }

pub fn LLVMConstantPtrAuth(
    cx: &Context,
    pointer: Constant,
    key: Constant,
    discriminator: Constant,
    address: Constant,
) -> Constant {
    let parts = [pointer, key, discriminator, address, Constant::NULL];
    lindworm_ir::verify::check_pointer_auth(&cx.ir, &parts).or_stop("bad operands");
    cx.ir
        .make_constant(cx.type_of(pointer), ConstantKind::PtrAuth(&parts))
}

pub fn pointer_auth_part(cx: &Context, index: usize, value: Constant) -> Constant {
    match cx.ir.constant(value) {
        ConstantKind::PtrAuth(parts) => parts[index],
        _ => stop!("expected `ptrauth`"),
    }
}

family! { pointer_auth_part:
    LLVMGetConstantPtrAuthPointer(0);
    LLVMGetConstantPtrAuthKey(1);
    LLVMGetConstantPtrAuthDiscriminator(2);
    LLVMGetConstantPtrAuthAddrDiscriminator(3);
}
