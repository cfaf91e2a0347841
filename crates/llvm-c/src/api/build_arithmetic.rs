//! Building what only computes: arithmetic, casts, comparisons, and the parts of values.

use std::cmp::Ordering;

use lindworm_ir::{FloatPredicate, verify};

use super::builder::Builder;
use super::expressions::{or_bit_cast, pointer_cast, shuffle};
use super::opcodes::{self, member};
use crate::prelude::*;

pub fn binary(
    cx: &mut Context,
    opcode: Opcode,
    flags: Flags,
    builder: &Builder,
    left: Value,
    right: Value,
    name: Name,
) -> Value {
    let operation = Operation::new(opcode, cx.type_of(left)).with_flags(flags);
    builder.compute(cx, operation, &[left, right], name)
}

family! { binary:
    LLVMBuildAdd(Opcode::Add, Flags::empty());
    LLVMBuildSub(Opcode::Sub, Flags::empty());
    LLVMBuildMul(Opcode::Mul, Flags::empty());
    LLVMBuildUDiv(Opcode::UDiv, Flags::empty());
    LLVMBuildSDiv(Opcode::SDiv, Flags::empty());
    LLVMBuildURem(Opcode::URem, Flags::empty());
    LLVMBuildSRem(Opcode::SRem, Flags::empty());
    LLVMBuildShl(Opcode::Shl, Flags::empty());
    LLVMBuildLShr(Opcode::LShr, Flags::empty());
    LLVMBuildAShr(Opcode::AShr, Flags::empty());
    LLVMBuildAnd(Opcode::And, Flags::empty());
    LLVMBuildOr(Opcode::Or, Flags::empty());
    LLVMBuildXor(Opcode::Xor, Flags::empty());
    LLVMBuildFAdd(Opcode::FAdd, Flags::empty());
    LLVMBuildFSub(Opcode::FSub, Flags::empty());
    LLVMBuildFMul(Opcode::FMul, Flags::empty());
    LLVMBuildFDiv(Opcode::FDiv, Flags::empty());
    LLVMBuildFRem(Opcode::FRem, Flags::empty());
    LLVMBuildNSWAdd(Opcode::Add, Flags::NO_SIGNED_WRAP);
    LLVMBuildNUWAdd(Opcode::Add, Flags::NO_UNSIGNED_WRAP);
    LLVMBuildNSWSub(Opcode::Sub, Flags::NO_SIGNED_WRAP);
    LLVMBuildNUWSub(Opcode::Sub, Flags::NO_UNSIGNED_WRAP);
    LLVMBuildNSWMul(Opcode::Mul, Flags::NO_SIGNED_WRAP);
    LLVMBuildNUWMul(Opcode::Mul, Flags::NO_UNSIGNED_WRAP);
    LLVMBuildExactUDiv(Opcode::UDiv, Flags::EXACT);
    LLVMBuildExactSDiv(Opcode::SDiv, Flags::EXACT);
}

pub fn LLVMBuildBinOp(
    cx: &mut Context,
    builder: &Builder,
    number: LLVMOpcode,
    left: Value,
    right: Value,
    name: Name,
) -> Value {
    let opcode = Some(opcodes::opcode(number)).filter(|it| it.is_binary());
    binary(
        cx,
        opcode.or_stop("expected a binary opcode"),
        Flags::empty(),
        builder,
        left,
        right,
        name,
    )
}

pub fn negation(
    cx: &mut Context,
    flags: Flags,
    builder: &Builder,
    value: Value,
    name: Name,
) -> Value {
    let zero = cx.ir.zero(cx.type_of(value));
    binary(cx, Opcode::Sub, flags, builder, zero.into(), value, name)
}

family! { negation:
    LLVMBuildNeg(Flags::empty());
    LLVMBuildNSWNeg(Flags::NO_SIGNED_WRAP);
    LLVMBuildNUWNeg(Flags::NO_UNSIGNED_WRAP);
}

pub fn LLVMBuildNot(cx: &mut Context, builder: &Builder, value: Value, name: Name) -> Value {
    let ones = super::constants::LLVMConstAllOnes(cx, cx.type_of(value));
    binary(
        cx,
        Opcode::Xor,
        Flags::empty(),
        builder,
        value,
        ones.into(),
        name,
    )
}

pub fn unary(
    cx: &mut Context,
    opcode: Opcode,
    builder: &Builder,
    value: Value,
    name: Name,
) -> Value {
    builder.compute(
        cx,
        Operation::new(opcode, cx.type_of(value)),
        &[value],
        name,
    )
}

family! { unary:
    LLVMBuildFNeg(Opcode::FNeg);
    LLVMBuildFreeze(Opcode::Freeze);
}

pub fn cast(
    cx: &mut Context,
    opcode: Opcode,
    builder: &Builder,
    value: Value,
    ty: Type,
    name: Name,
) -> Value {
    match cx.type_of(value) == ty {
        true => value,
        false => builder.compute(cx, Operation::new(opcode, ty), &[value], name),
    }
}

family! { cast:
    LLVMBuildTrunc(Opcode::Trunc);
    LLVMBuildZExt(Opcode::ZExt);
    LLVMBuildSExt(Opcode::SExt);
    LLVMBuildFPToUI(Opcode::FpToUi);
    LLVMBuildFPToSI(Opcode::FpToSi);
    LLVMBuildUIToFP(Opcode::UiToFp);
    LLVMBuildSIToFP(Opcode::SiToFp);
    LLVMBuildFPTrunc(Opcode::FpTrunc);
    LLVMBuildFPExt(Opcode::FpExt);
    LLVMBuildPtrToInt(Opcode::PtrToInt);
    LLVMBuildIntToPtr(Opcode::IntToPtr);
    LLVMBuildBitCast(Opcode::BitCast);
    LLVMBuildAddrSpaceCast(Opcode::AddrSpaceCast);
}

pub fn LLVMBuildCast(
    cx: &mut Context,
    builder: &Builder,
    number: LLVMOpcode,
    value: Value,
    ty: Type,
    name: Name,
) -> Value {
    let opcode = Some(opcodes::opcode(number)).filter(|it| it.is_cast());
    cast(
        cx,
        opcode.or_stop("expected the opcode of a cast"),
        builder,
        value,
        ty,
        name,
    )
}

pub fn resize(
    cx: &mut Context,
    opcode: Opcode,
    builder: &Builder,
    value: Value,
    ty: Type,
    name: Name,
) -> Value {
    cast(
        cx,
        or_bit_cast(cx, opcode, cx.type_of(value), ty),
        builder,
        value,
        ty,
        name,
    )
}

family! { resize:
    LLVMBuildZExtOrBitCast(Opcode::ZExt);
    LLVMBuildSExtOrBitCast(Opcode::SExt);
    LLVMBuildTruncOrBitCast(Opcode::Trunc);
}

pub fn LLVMBuildPointerCast(
    cx: &mut Context,
    builder: &Builder,
    value: Value,
    ty: Type,
    name: Name,
) -> Value {
    cast(
        cx,
        pointer_cast(cx, cx.type_of(value), ty),
        builder,
        value,
        ty,
        name,
    )
}

fn by_width(cx: &Context, from: Type, to: Type, [narrower, wider]: [Opcode; 2]) -> Opcode {
    let width = |ty| cx.ir.types.bit_width(cx.ir.types.scalar(ty));
    match width(to).cmp(&width(from)) {
        Ordering::Less => narrower,
        Ordering::Equal => Opcode::BitCast,
        Ordering::Greater => wider,
    }
}

fn int_resizing(is_signed: bool) -> [Opcode; 2] {
    [
        Opcode::Trunc,
        if is_signed {
            Opcode::SExt
        } else {
            Opcode::ZExt
        },
    ]
}

const FLOAT_RESIZING: [Opcode; 2] = [Opcode::FpTrunc, Opcode::FpExt];

pub fn LLVMBuildIntCast2(
    cx: &mut Context,
    builder: &Builder,
    value: Value,
    ty: Type,
    is_signed: bool,
    name: Name,
) -> Value {
    cast(
        cx,
        by_width(cx, cx.type_of(value), ty, int_resizing(is_signed)),
        builder,
        value,
        ty,
        name,
    )
}

pub fn LLVMBuildIntCast(
    cx: &mut Context,
    builder: &Builder,
    value: Value,
    ty: Type,
    name: Name,
) -> Value {
    LLVMBuildIntCast2(cx, builder, value, ty, true, name)
}

pub fn LLVMBuildFPCast(
    cx: &mut Context,
    builder: &Builder,
    value: Value,
    ty: Type,
    name: Name,
) -> Value {
    cast(
        cx,
        by_width(cx, cx.type_of(value), ty, FLOAT_RESIZING),
        builder,
        value,
        ty,
        name,
    )
}

pub fn LLVMGetCastOpcode(
    cx: &Context,
    value: Value,
    is_signed: bool,
    ty: Type,
    becomes_signed: bool,
) -> LLVMOpcode {
    let (types, source) = (&cx.ir.types, cx.type_of(value));
    let (from, to) = (types.scalar(source), types.scalar(ty));
    opcodes::opcode_number(match (types.kind(from), types.kind(to)) {
        _ if source == ty || types.with_scalar(source, to) != ty => Opcode::BitCast,
        (TypeKind::Int(_), TypeKind::Int(_)) => by_width(cx, from, to, int_resizing(is_signed)),
        (TypeKind::Float, TypeKind::Float) => by_width(cx, from, to, FLOAT_RESIZING),
        (TypeKind::Float, TypeKind::Int(_)) if becomes_signed => Opcode::FpToSi,
        (TypeKind::Float, TypeKind::Int(_)) => Opcode::FpToUi,
        (TypeKind::Int(_), TypeKind::Float) if is_signed => Opcode::SiToFp,
        (TypeKind::Int(_), TypeKind::Float) => Opcode::UiToFp,
        (TypeKind::Int(_), TypeKind::Pointer(_)) => Opcode::IntToPtr,
        (TypeKind::Pointer(_), TypeKind::Int(_) | TypeKind::Pointer(_)) => {
            pointer_cast(cx, from, to)
        }
        _ => stop!("no cast leads from the one type to the other"),
    })
}

fn comparison(cx: &Context, opcode: Opcode, operand: Value) -> Operation {
    Operation::new(
        opcode,
        cx.ir.types.with_scalar(cx.type_of(operand), Type::I1),
    )
}

pub fn LLVMBuildICmp(
    cx: &mut Context,
    builder: &Builder,
    predicate: LLVMIntPredicate,
    left: Value,
    right: Value,
    name: Name,
) -> Value {
    let operation = comparison(cx, Opcode::ICmp, left).with(opcodes::int_predicate(predicate));
    builder.compute(cx, operation, &[left, right], name)
}

pub fn LLVMBuildFCmp(
    cx: &mut Context,
    builder: &Builder,
    predicate: LLVMRealPredicate,
    left: Value,
    right: Value,
    name: Name,
) -> Value {
    let operation = comparison(cx, Opcode::FCmp, left).with(member(FloatPredicate::ALL, predicate));
    builder.compute(cx, operation, &[left, right], name)
}

pub fn against_zero(
    cx: &mut Context,
    predicate: LLVMIntPredicate,
    builder: &Builder,
    value: Value,
    name: Name,
) -> Value {
    let zero = cx.ir.zero(cx.type_of(value));
    LLVMBuildICmp(cx, builder, predicate, value, zero.into(), name)
}

family! { against_zero:
    LLVMBuildIsNull(LLVMIntEQ);
    LLVMBuildIsNotNull(LLVMIntNE);
}

pub fn LLVMBuildPtrDiff2(
    cx: &mut Context,
    builder: &Builder,
    element: Type,
    left: Value,
    right: Value,
    name: Name,
) -> Value {
    let [left, right] =
        [left, right].map(|it| cast(cx, Opcode::PtrToInt, builder, it, Type::I64, b""));
    let bytes = binary(cx, Opcode::Sub, Flags::empty(), builder, left, right, b"");
    let size = super::expressions::LLVMSizeOf(cx, element);
    binary(
        cx,
        Opcode::SDiv,
        Flags::EXACT,
        builder,
        bytes,
        size.into(),
        name,
    )
}

pub fn LLVMBuildSelect(
    cx: &mut Context,
    builder: &Builder,
    condition: Value,
    yes: Value,
    no: Value,
    name: Name,
) -> Value {
    builder.compute(
        cx,
        Operation::new(Opcode::Select, cx.type_of(yes)),
        &[condition, yes, no],
        name,
    )
}

pub fn LLVMBuildExtractElement(
    cx: &mut Context,
    builder: &Builder,
    vector: Value,
    index: Value,
    name: Name,
) -> Value {
    let lane = cx.ir.types.scalar(cx.type_of(vector));
    builder.compute(
        cx,
        Operation::new(Opcode::ExtractElement, lane),
        &[vector, index],
        name,
    )
}

pub fn LLVMBuildInsertElement(
    cx: &mut Context,
    builder: &Builder,
    vector: Value,
    lane: Value,
    index: Value,
    name: Name,
) -> Value {
    let operation = Operation::new(Opcode::InsertElement, cx.type_of(vector));
    builder.compute(cx, operation, &[vector, lane, index], name)
}

pub fn LLVMBuildShuffleVector(
    cx: &mut Context,
    builder: &Builder,
    left: Value,
    right: Value,
    mask: Constant,
    name: Name,
) -> Value {
    let (operation, mask) = shuffle(cx, left, mask);
    builder.compute(cx, operation, &[left, right, mask.into()], name)
}

pub fn LLVMBuildExtractValue(
    cx: &mut Context,
    builder: &Builder,
    whole: Value,
    index: u32,
    name: Name,
) -> Value {
    let ty =
        verify::field_type(&cx.ir.types, cx.type_of(whole), [index.into()]).or_stop("bad index");
    let index = cx.ir.int(Type::I32, index.into());
    builder.compute(
        cx,
        Operation::new(Opcode::ExtractValue, ty),
        &[whole, index.into()],
        name,
    )
}

pub fn LLVMBuildInsertValue(
    cx: &mut Context,
    builder: &Builder,
    whole: Value,
    part: Value,
    index: u32,
    name: Name,
) -> Value {
    let operands = [whole, part, cx.ir.int(Type::I32, index.into()).into()];
    builder.compute(
        cx,
        Operation::new(Opcode::InsertValue, cx.type_of(whole)),
        &operands,
        name,
    )
}
