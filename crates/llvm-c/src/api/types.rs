//! Types.

use lindworm_ir::{FunctionType, StructType, TargetType, VectorType, verify};
use rustc_hash::FxHashSet;

use crate::prelude::*;

pub fn plain(ty: Type, _context: ContextRef) -> Type {
    ty
}

family! { plain:
    LLVMInt1TypeInContext(Type::I1);
    LLVMInt8TypeInContext(Type::I8);
    LLVMInt16TypeInContext(Type::I16);
    LLVMInt32TypeInContext(Type::I32);
    LLVMInt64TypeInContext(Type::I64);
    LLVMInt128TypeInContext(Type::I128);
    LLVMHalfTypeInContext(Type::HALF);
    LLVMBFloatTypeInContext(Type::BFLOAT);
    LLVMFloatTypeInContext(Type::FLOAT);
    LLVMDoubleTypeInContext(Type::DOUBLE);
    LLVMX86FP80TypeInContext(Type::X86_FP80);
    LLVMFP128TypeInContext(Type::FP128);
    LLVMPPCFP128TypeInContext(Type::PPC_FP128);
    LLVMVoidTypeInContext(Type::VOID);
    LLVMLabelTypeInContext(Type::LABEL);
    LLVMX86AMXTypeInContext(Type::X86_AMX);
    LLVMTokenTypeInContext(Type::TOKEN);
    LLVMMetadataTypeInContext(Type::METADATA);
    LLVMInt1Type(Type::I1, GLOBAL);
    LLVMInt8Type(Type::I8, GLOBAL);
    LLVMInt16Type(Type::I16, GLOBAL);
    LLVMInt32Type(Type::I32, GLOBAL);
    LLVMInt64Type(Type::I64, GLOBAL);
    LLVMInt128Type(Type::I128, GLOBAL);
    LLVMHalfType(Type::HALF, GLOBAL);
    LLVMBFloatType(Type::BFLOAT, GLOBAL);
    LLVMFloatType(Type::FLOAT, GLOBAL);
    LLVMDoubleType(Type::DOUBLE, GLOBAL);
    LLVMX86FP80Type(Type::X86_FP80, GLOBAL);
    LLVMFP128Type(Type::FP128, GLOBAL);
    LLVMPPCFP128Type(Type::PPC_FP128, GLOBAL);
    LLVMVoidType(Type::VOID, GLOBAL);
    LLVMLabelType(Type::LABEL, GLOBAL);
    LLVMX86AMXType(Type::X86_AMX, GLOBAL);
}

pub fn LLVMGetTypeKind(cx: &Context, ty: Type) -> LLVMTypeKind {
    match cx.ir.types.kind(ty) {
        TypeKind::Int(_) => LLVMIntegerTypeKind,
        TypeKind::Pointer(_) => LLVMPointerTypeKind,
        TypeKind::Vector(vector) if vector.scalable => LLVMScalableVectorTypeKind,
        TypeKind::Vector(_) => LLVMVectorTypeKind,
        TypeKind::Array(..) => LLVMArrayTypeKind,
        TypeKind::Struct(_) => LLVMStructTypeKind,
        TypeKind::Function(_) => LLVMFunctionTypeKind,
        TypeKind::Target(_) => LLVMTargetExtTypeKind,
        TypeKind::Simple | TypeKind::Float => match ty {
            Type::HALF => LLVMHalfTypeKind,
            Type::BFLOAT => LLVMBFloatTypeKind,
            Type::FLOAT => LLVMFloatTypeKind,
            Type::DOUBLE => LLVMDoubleTypeKind,
            Type::X86_FP80 => LLVMX86_FP80TypeKind,
            Type::FP128 => LLVMFP128TypeKind,
            Type::PPC_FP128 => LLVMPPC_FP128TypeKind,
            Type::LABEL => LLVMLabelTypeKind,
            Type::METADATA => LLVMMetadataTypeKind,
            Type::TOKEN => LLVMTokenTypeKind,
            Type::X86_AMX => LLVMX86_AMXTypeKind,
            _ => LLVMVoidTypeKind,
        },
    }
}

pub fn LLVMTypeIsSized(cx: &Context, ty: Type) -> bool {
    verify::is_sized(&cx.ir.types, ty)
}

pub fn LLVMGetTypeContext(ty: Scoped<Type>) -> ContextRef {
    ContextRef(ty.0)
}

fn spelled(cx: &Context, ty: Type) -> String {
    let spelling = cx.ir.types.display(ty);
    match cx.ir.types.as_struct(ty) {
        Some(StructType { name: Some(_), .. }) => {
            format!("{spelling} = type {}", spelling.fields())
        }
        _ => spelling.to_string(),
    }
}

pub fn LLVMPrintTypeToString(cx: &Context, ty: Option<Type>) -> Message {
    Message::new(ty.map_or("Printing <null> Type".into(), |it| spelled(cx, it)))
}

pub fn LLVMDumpType(cx: &Context, ty: Type) {
    eprintln!("{}", spelled(cx, ty));
}

pub fn LLVMIntTypeInContext(_context: ContextRef, bits: u32) -> Type {
    if !(1..=Type::MAX_INT_BITS).contains(&bits) {
        stop!("no integer type has {bits} bits");
    }
    Type::int(bits)
}

family! { LLVMIntTypeInContext: LLVMIntType(GLOBAL); }

pub fn LLVMGetIntTypeWidth(ty: Type) -> u32 {
    ty.int_bits().or_stop("expected an integer type")
}

pub fn LLVMFunctionType(
    cx: &Context,
    result: Type,
    parameters: &[Type],
    is_variadic: bool,
) -> Type {
    cx.ir.types.function(result, parameters, is_variadic)
}

pub(crate) fn signature(cx: &Context, ty: Type) -> &FunctionType {
    cx.ir
        .types
        .as_function(ty)
        .or_stop("expected a function type")
}

pub fn LLVMIsFunctionVarArg(cx: &Context, ty: Type) -> bool {
    signature(cx, ty).variadic
}

pub fn LLVMGetReturnType(cx: &Context, ty: Type) -> Type {
    signature(cx, ty).result
}

pub fn LLVMCountParamTypes(cx: &Context, ty: Type) -> u32 {
    signature(cx, ty).parameters.len() as u32
}

pub fn LLVMGetParamTypes(cx: &Context, ty: Type, parameters: Out<Type>) {
    parameters.fill(signature(cx, ty).parameters.iter().copied());
}

pub fn LLVMStructTypeInContext(
    cx: &Context,
    _context: ContextRef,
    fields: &[Type],
    is_packed: bool,
) -> Type {
    cx.within_limits(cx.ir.types.literal_struct(fields, is_packed))
}

family! { LLVMStructTypeInContext: LLVMStructType(GLOBAL); }

pub fn LLVMStructCreateNamed(cx: &mut Context, _context: ContextRef, wanted: Name) -> Type {
    let mut name = wanted.to_vec();
    while cx.structs.find(&name).is_some() {
        name = [wanted, format!(".{}", cx.struct_suffix).as_bytes()].concat();
        cx.struct_suffix += 1;
    }
    let ty = cx.ir.types.identified_struct(&name);
    cx.structs.insert(&name, ty);
    ty
}

pub fn LLVMGetTypeByName2(cx: &Context, _context: ContextRef, name: Name) -> Option<Type> {
    cx.structs.find(name)
}

pub fn LLVMGetTypeByName(cx: &Context, _module: ModuleRef, name: Name) -> Option<Type> {
    cx.structs.find(name)
}

pub(crate) fn shape(cx: &Context, ty: Type) -> StructType<'_> {
    cx.ir.types.as_struct(ty).or_stop("expected a struct type")
}

pub fn LLVMGetStructName(cx: &Context, ty: Type) -> Chars {
    let name = shape(cx, ty).name.filter(|it| !it.is_empty());
    name.map_or(Chars::NULL, |it| cx.keep(it))
}

pub fn LLVMStructSetBody(cx: &mut Context, ty: Type, fields: &[Type], is_packed: bool) {
    shape(cx, ty)
        .name
        .or_stop("a literal struct cannot be changed");
    let (mut pending, mut seen) = (fields.to_vec(), FxHashSet::default());
    while let Some(part) = pending.pop() {
        if part == ty {
            stop!("the struct would hold itself");
        }
        if part.compound_index().is_some() && seen.insert(part) {
            pending.extend(cx.type_parts(part));
        }
    }
    cx.ir.types.clear_fields(ty);
    cx.ir.types.set_fields(ty, fields, is_packed);
    cx.within_limits(ty);
}

pub fn LLVMCountStructElementTypes(cx: &Context, ty: Type) -> u32 {
    shape(cx, ty).fields.len() as u32
}

pub fn LLVMGetStructElementTypes(cx: &Context, ty: Type, fields: Out<Type>) {
    fields.fill(shape(cx, ty).fields.iter().copied());
}

pub fn LLVMStructGetTypeAtIndex(cx: &Context, ty: Type, index: u32) -> Type {
    *shape(cx, ty)
        .fields
        .get(index as usize)
        .or_stop("the struct has no such field")
}

pub fn LLVMIsPackedStruct(cx: &Context, ty: Type) -> bool {
    shape(cx, ty).packed
}

pub fn LLVMIsOpaqueStruct(cx: &Context, ty: Type) -> bool {
    shape(cx, ty).opaque
}

pub fn LLVMIsLiteralStruct(cx: &Context, ty: Type) -> bool {
    shape(cx, ty).name.is_none()
}

pub fn LLVMGetElementType(cx: &Context, ty: Type) -> Type {
    match cx.ir.types.kind(ty) {
        TypeKind::Vector(VectorType { element, .. }) | TypeKind::Array(element, _) => element,
        _ => stop!("expected an array or vector type"),
    }
}

pub fn LLVMGetSubtypes(cx: &Context, ty: Type, subtypes: Out<Type>) {
    subtypes.fill(cx.type_parts(ty));
}

pub fn LLVMGetNumContainedTypes(cx: &Context, ty: Type) -> u32 {
    cx.type_parts(ty).len() as u32
}

pub fn LLVMArrayType2(cx: &Context, element: Type, length: u64) -> Type {
    cx.within_limits(cx.ir.types.array(element, length))
}

pub fn LLVMArrayType(cx: &Context, element: Type, length: u32) -> Type {
    LLVMArrayType2(cx, element, length.into())
}

pub fn LLVMGetArrayLength2(cx: &Context, ty: Type) -> u64 {
    let length = cx.ir.types.element_count(ty).filter(|_| ty.is_array());
    length.or_stop("expected an array type")
}

pub fn LLVMGetArrayLength(cx: &Context, ty: Type) -> u32 {
    LLVMGetArrayLength2(cx, ty) as u32
}

pub(crate) fn pointer(address_space: u32) -> Type {
    if address_space > Type::MAX_ADDRESS_SPACE {
        stop!("there is no address space {address_space}");
    }
    Type::pointer(address_space)
}

pub fn LLVMPointerType(_pointee: Type, address_space: u32) -> Type {
    pointer(address_space)
}

pub fn LLVMPointerTypeInContext(_context: ContextRef, address_space: u32) -> Type {
    pointer(address_space)
}

pub fn LLVMPointerTypeIsOpaque(_ty: Type) -> bool {
    true
}

pub fn LLVMGetPointerAddressSpace(cx: &Context, ty: Type) -> u32 {
    cx.ir
        .types
        .scalar(ty)
        .address_space()
        .or_stop("expected a pointer type")
}

pub fn vector(cx: &Context, scalable: bool, element: Type, lanes: u32) -> Type {
    cx.ir.types.vector_of(VectorType {
        element,
        lanes,
        scalable,
    })
}

family! { vector:
    LLVMVectorType(false);
    LLVMScalableVectorType(true);
}

pub fn LLVMGetVectorSize(cx: &Context, ty: Type) -> u32 {
    cx.ir
        .types
        .as_vector(ty)
        .or_stop("expected a vector type")
        .lanes
}

pub fn LLVMTargetExtTypeInContext(
    cx: &Context,
    _context: ContextRef,
    name: Name,
    types: &[Type],
    integers: &[u32],
) -> Type {
    let (name, types, integers) = (name.into(), types.into(), integers.into());
    cx.ir.types.target(&TargetType {
        name,
        types,
        integers,
    })
}

fn target(cx: &Context, ty: Type) -> &TargetType {
    match cx.ir.types.kind(ty) {
        TypeKind::Target(target) => target,
        _ => stop!("expected a target extension type"),
    }
}

pub fn LLVMGetTargetExtTypeName(cx: &Context, ty: Type) -> Chars {
    cx.keep(&target(cx, ty).name)
}

pub fn LLVMGetTargetExtTypeNumTypeParams(cx: &Context, ty: Type) -> u32 {
    target(cx, ty).types.len() as u32
}

pub fn LLVMGetTargetExtTypeTypeParam(cx: &Context, ty: Type, index: u32) -> Type {
    *target(cx, ty)
        .types
        .get(index as usize)
        .or_stop("there is no such parameter")
}

pub fn LLVMGetTargetExtTypeNumIntParams(cx: &Context, ty: Type) -> u32 {
    target(cx, ty).integers.len() as u32
}

pub fn LLVMGetTargetExtTypeIntParam(cx: &Context, ty: Type, index: u32) -> u32 {
    *target(cx, ty)
        .integers
        .get(index as usize)
        .or_stop("there is no such parameter")
}
