//! Functions, their parameters, and intrinsics.

use lindworm_ir::CallingConvention;

use crate::prelude::*;

pub fn LLVMAddFunction(cx: &mut Context, module: ModuleRef, name: Name, ty: Type) -> Global {
    cx.add_function(module.index, name, ty)
}

pub fn LLVMGetOrInsertFunction(
    cx: &mut Context,
    module: ModuleRef,
    name: &[u8],
    ty: Type,
) -> Global {
    cx.declare(module.index, name, ty)
}

pub(crate) fn convention(number: u32) -> CallingConvention {
    CallingConvention(
        number
            .try_into()
            .or_stop("there is no such calling convention"),
    )
}

pub fn LLVMGetFunctionCallConv(cx: &Context, function: Global) -> u32 {
    cx.function(function).convention.0.into()
}

pub fn LLVMSetFunctionCallConv(cx: &mut Context, function: Global, number: u32) {
    cx.function_mut(function).convention = convention(number);
}

pub fn LLVMGetGC(cx: &Context, function: Global) -> Chars {
    cx.function(function)
        .collector
        .map_or(Chars::NULL, |it| cx.keep(cx.ir.text(it)))
}

pub fn LLVMSetGC(cx: &mut Context, function: Global, name: Name) {
    cx.function_mut(function).collector = (!name.is_empty()).then(|| cx.ir.intern_text(name));
}

/// The constants that a function may have.
#[derive(Clone, Copy)]
pub enum Data {
    Personality,
    Prefix,
    Prologue,
}

pub fn data(cx: &Context, which: Data, function: Global) -> Option<Constant> {
    let function = cx.function(function);
    [function.personality, function.prefix, function.prologue][which as usize]
}

family! { data:
    LLVMGetPersonalityFn(Data::Personality);
    LLVMGetPrefixData(Data::Prefix);
    LLVMGetPrologueData(Data::Prologue);
}

pub fn has_data(cx: &Context, which: Data, function: Global) -> bool {
    data(cx, which, function).is_some()
}

family! { has_data:
    LLVMHasPersonalityFn(Data::Personality);
    LLVMHasPrefixData(Data::Prefix);
    LLVMHasPrologueData(Data::Prologue);
}

pub fn set_data(cx: &mut Context, which: Data, function: Global, value: Option<Constant>) {
    let it = cx.function_mut(function);
    *[&mut it.personality, &mut it.prefix, &mut it.prologue][which as usize] = value;
    cx.note_parts(function);
}

family! { set_data:
    LLVMSetPersonalityFn(Data::Personality);
    LLVMSetPrefixData(Data::Prefix);
    LLVMSetPrologueData(Data::Prologue);
}

fn parameters(cx: &Context, function: Global) -> &[Inst] {
    cx.open.arguments_of(cx.body(function))
}

pub fn LLVMCountParams(cx: &Context, function: Global) -> u32 {
    parameters(cx, function).len() as u32
}

pub fn LLVMGetParams(cx: &Context, function: Global, all: Out<Inst>) {
    all.fill(parameters(cx, function).iter().copied());
}

pub fn LLVMGetParam(cx: &Context, function: Global, index: u32) -> Inst {
    *parameters(cx, function)
        .get(index as usize)
        .or_stop("there is no such parameter")
}

pub fn LLVMGetFirstParam(cx: &Context, function: Global) -> Option<Inst> {
    parameters(cx, function).first().copied()
}

pub fn LLVMGetLastParam(cx: &Context, function: Global) -> Option<Inst> {
    parameters(cx, function).last().copied()
}

pub fn LLVMGetParamParent(cx: &Context, parameter: Inst) -> Option<Global> {
    cx.function_of(parameter.into())
}

pub fn neighbour(cx: &Context, step: isize, parameter: Inst) -> Option<Inst> {
    let (body, position) = cx
        .open
        .argument_place(parameter)
        .or_stop("expected a parameter");
    cx.open
        .arguments_of(body)
        .get(position.checked_add_signed(step)?)
        .copied()
}

family! { neighbour:
    LLVMGetNextParam(1);
    LLVMGetPreviousParam(-1);
}

/// An intrinsic's number is one more than its place in our table, and is not LLVM's.
fn number(intrinsic: Option<Intrinsic>) -> u32 {
    intrinsic.map_or(0, |it| it as u32 + 1)
}

fn intrinsic(number: u32) -> Intrinsic {
    let found = Intrinsic::ALL.get((number as usize).wrapping_sub(1));
    *found.or_stop("no intrinsic has this number; declare a processor's own by its name")
}

pub fn LLVMLookupIntrinsicID(name: &[u8]) -> u32 {
    number(Intrinsic::from_name(name))
}

pub fn LLVMGetIntrinsicID(cx: &Context, value: Value) -> u32 {
    number(cx.ir.intrinsic(value))
}

pub fn LLVMGetIntrinsicDeclaration(
    cx: &mut Context,
    module: ModuleRef,
    id: u32,
    overloads: LongList<Type>,
) -> Global {
    cx.declare_intrinsic(module.index, intrinsic(id), overloads)
}

pub fn LLVMIntrinsicGetType(
    cx: &Context,
    _context: ContextRef,
    id: u32,
    overloads: LongList<Type>,
) -> Type {
    cx.intrinsic_type(intrinsic(id), overloads)
}

pub fn LLVMIntrinsicGetName(cx: &Context, id: u32, length: Out<usize>) -> Chars {
    cx.keep_counted(intrinsic(id).name().as_bytes(), length)
}

pub fn LLVMIntrinsicCopyOverloadedName(
    cx: &Context,
    id: u32,
    overloads: LongList<Type>,
    length: Out<usize>,
) -> Message {
    let name = intrinsic(id).mangled_name(&cx.ir.types, overloads);
    length.set(name.len());
    Message::new(name)
}

pub fn LLVMIntrinsicCopyOverloadedName2(
    cx: &Context,
    _module: ModuleRef,
    id: u32,
    overloads: LongList<Type>,
    length: Out<usize>,
) -> Message {
    LLVMIntrinsicCopyOverloadedName(cx, id, overloads, length)
}

pub fn LLVMIntrinsicIsOverloaded(id: u32) -> bool {
    intrinsic(id).is_overloaded()
}
