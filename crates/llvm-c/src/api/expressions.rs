//! Constant expressions, and the folding that the builder does too.

use lindworm_ir::{Expression, VectorType, fold::fold, verify};
use smallvec::SmallVec;

use super::opcodes::{address_flags, opcode_number};
use crate::prelude::*;

/// Whether a constant names no global, whose properties might yet change.
fn is_literal(cx: &Context, constant: Constant) -> bool {
    use ConstantKind::*;
    match cx.ir.constant(constant) {
        Int(_) | WideInt(_) | Float(_) | Zero | Undef | Poison | Data(_) => true,
        Splat(lane) => is_literal(cx, lane),
        Aggregate(parts) => parts.iter().all(|&it| is_literal(cx, it)),
        _ => false,
    }
}

/// Whether the folder may trust the operands' types. If not, the verifier will say why.
fn is_well_typed(cx: &Context, operation: Operation, operands: &[Constant]) -> bool {
    let (types, opcode) = (&cx.ir.types, operation.opcode);
    let ty = |index: usize| cx.type_of(operands[index]);
    let lane = types.scalar(ty(0));
    match opcode {
        _ if opcode.is_int_binary() => ty(0) == ty(1) && lane.is_int(),
        _ if opcode.is_binary() || opcode == Opcode::FCmp => ty(0) == ty(1) && lane.is_float(),
        _ if opcode.is_cast() => verify::check_cast(types, opcode, ty(0), operation.ty).is_ok(),
        Opcode::ICmp => ty(0) == ty(1) && (lane.is_int() || lane.is_pointer()),
        Opcode::FNeg => lane.is_float(),
        Opcode::Select => {
            ty(1) == ty(2) && [Type::I1, types.with_scalar(ty(1), Type::I1)].contains(&ty(0))
        }
        Opcode::ExtractElement => ty(0).is_vector() && ty(1).is_int(),
        Opcode::InsertElement => ty(0).is_vector() && ty(1) == lane && ty(2).is_int(),
        Opcode::ShuffleVector => {
            let count = types.element_count(ty(0)).unwrap_or(0);
            let mut sources = (0..).map_while(|it| cx.ir.element(operands[2], it));
            let is_in_range = |it| {
                cx.ir
                    .as_unsigned(it)
                    .is_none_or(|it| it < u128::from(2 * count))
            };
            ty(0).is_vector() && ty(0) == ty(1) && count > 0 && sources.all(is_in_range)
        }
        Opcode::InsertValue => {
            let path = operands[2..].iter().filter_map(|&it| cx.ir.as_unsigned(it));
            verify::field_type(types, ty(0), path.map(|it| it as u64)).ok() == Some(ty(1))
        }
        _ => opcode == Opcode::ExtractValue,
    }
}

/// What an operation on constants is, if a constant can say it.
pub(crate) fn evaluate(cx: &Context, operation: Operation, operands: &[Value]) -> Option<Constant> {
    use Opcode::*;
    let constants = operands.iter().map(|it| it.as_constant());
    let operands: SmallVec<[Constant; 4]> = constants.collect::<Option<_>>()?;
    let opcode = operation.opcode;
    is_well_typed(cx, operation, &operands).then_some(())?;
    let only_moves = matches!(
        opcode,
        ExtractValue | InsertValue | ExtractElement | InsertElement
    );
    if (only_moves || operands.iter().all(|&it| is_literal(cx, it)))
        && let Some(folded) = fold(&cx.ir, operation, &operands)
    {
        return Some(folded);
    }
    if let Some(splat) = scalable_splat(cx, operation, &operands) {
        return Some(splat);
    }
    if matches!(opcode, Add | Sub | Xor) && cx.ir.is_zero(operands[1]) {
        return Some(operands[0]);
    }
    let is_expression = matches!(opcode, Add | Sub | Xor | Trunc | BitCast | AddrSpaceCast)
        || matches!(opcode, PtrToInt | PtrToAddr | IntToPtr);
    (is_expression && cx.folds_further(&operands)).then(|| expression(cx, operation, &operands))
}

fn expression(cx: &Context, operation: Operation, operands: &[Constant]) -> Constant {
    let expression = Expression {
        flags: operation.flags,
        ..Expression::new(operation.opcode, operands)
    };
    cx.expression(operation.ty, &expression)
}

/// LLVM spells a scalable splat as a shuffle of one inserted lane.
fn scalable_splat(cx: &Context, operation: Operation, operands: &[Constant]) -> Option<Constant> {
    let &[source, _, mask] = operands else {
        return None;
    };
    let is_splat = operation.opcode == Opcode::ShuffleVector && cx.ir.is_zero(mask);
    let lane = match cx.ir.constant(source) {
        ConstantKind::Expression(it) if it.opcode == Opcode::InsertElement => {
            cx.ir.is_zero(it.operands[2]).then_some(it.operands[1])
        }
        _ => cx.ir.element(source, 0),
    };
    lane.filter(|_| is_splat)
        .map(|it| cx.ir.splat(operation.ty, it))
}

fn constant(cx: &Context, operation: Operation, operands: &[Constant]) -> Constant {
    if !is_well_typed(cx, operation, operands) {
        stop!(
            "the operands' types do not suit `{}`",
            operation.opcode.keyword()
        );
    }
    let values = Vec::from_iter(operands.iter().map(|&it| Value::from(it)));
    evaluate(cx, operation, &values).unwrap_or_else(|| expression(cx, operation, operands))
}

pub fn binary(
    cx: &Context,
    opcode: Opcode,
    flags: Flags,
    left: Constant,
    right: Constant,
) -> Constant {
    constant(
        cx,
        Operation::new(opcode, cx.type_of(left)).with_flags(flags),
        &[left, right],
    )
}

family! { binary:
    LLVMConstAdd(Opcode::Add, Flags::empty());
    LLVMConstNSWAdd(Opcode::Add, Flags::NO_SIGNED_WRAP);
    LLVMConstNUWAdd(Opcode::Add, Flags::NO_UNSIGNED_WRAP);
    LLVMConstSub(Opcode::Sub, Flags::empty());
    LLVMConstNSWSub(Opcode::Sub, Flags::NO_SIGNED_WRAP);
    LLVMConstNUWSub(Opcode::Sub, Flags::NO_UNSIGNED_WRAP);
    LLVMConstXor(Opcode::Xor, Flags::empty());
}

pub fn negation(cx: &Context, flags: Flags, value: Constant) -> Constant {
    binary(cx, Opcode::Sub, flags, cx.ir.zero(cx.type_of(value)), value)
}

family! { negation:
    LLVMConstNeg(Flags::empty());
    LLVMConstNSWNeg(Flags::NO_SIGNED_WRAP);
    LLVMConstNUWNeg(Flags::NO_UNSIGNED_WRAP);
}

pub fn LLVMConstNot(cx: &Context, value: Constant) -> Constant {
    let ones = super::constants::LLVMConstAllOnes(cx, cx.type_of(value));
    binary(cx, Opcode::Xor, Flags::empty(), value, ones)
}

pub fn cast(cx: &Context, opcode: Opcode, value: Constant, ty: Type) -> Constant {
    match cx.type_of(value) == ty {
        true => value,
        false => constant(cx, Operation::new(opcode, ty), &[value]),
    }
}

family! { cast:
    LLVMConstTrunc(Opcode::Trunc);
    LLVMConstPtrToInt(Opcode::PtrToInt);
    LLVMConstIntToPtr(Opcode::IntToPtr);
    LLVMConstBitCast(Opcode::BitCast);
    LLVMConstAddrSpaceCast(Opcode::AddrSpaceCast);
}

/// `opcode`, unless the lanes keep their width.
pub(crate) fn or_bit_cast(cx: &Context, opcode: Opcode, from: Type, to: Type) -> Opcode {
    let width = |ty| cx.ir.types.bit_width(cx.ir.types.scalar(ty));
    if width(from) == width(to) {
        Opcode::BitCast
    } else {
        opcode
    }
}

pub(crate) fn pointer_cast(cx: &Context, from: Type, to: Type) -> Opcode {
    match (cx.ir.types.scalar(from), cx.ir.types.scalar(to)) {
        (_, to) if to.is_int() => Opcode::PtrToInt,
        (from, to) if from != to => Opcode::AddrSpaceCast,
        _ => Opcode::BitCast,
    }
}

pub fn LLVMConstTruncOrBitCast(cx: &Context, value: Constant, ty: Type) -> Constant {
    cast(
        cx,
        or_bit_cast(cx, Opcode::Trunc, cx.type_of(value), ty),
        value,
        ty,
    )
}

pub fn LLVMConstPointerCast(cx: &Context, value: Constant, ty: Type) -> Constant {
    cast(cx, pointer_cast(cx, cx.type_of(value), ty), value, ty)
}

/// The type of a `getelementptr`.
pub(crate) fn address_type(
    cx: &Context,
    source: Type,
    base: Value,
    indices: &[Value],
) -> Result<Type> {
    let indices = indices.iter().map(|&it| (cx.type_of(it), it.as_constant()));
    verify::element_pointer_type(&cx.ir, source, cx.type_of(base), indices)
}

pub fn address(
    cx: &Context,
    flags: Flags,
    source_type: Type,
    base: Constant,
    indices: &[Constant],
) -> Constant {
    let values = Vec::from_iter(indices.iter().map(|&it| Value::from(it)));
    let ty = address_type(cx, source_type, base.into(), &values).or_stop("bad indices");
    match cx.ir.constant(base) {
        ConstantKind::Poison => cx.ir.poison(ty),
        ConstantKind::Undef => cx.ir.undef(ty),
        _ if ty == cx.type_of(base) && indices.iter().all(|&it| cx.ir.is_zero(it)) => base,
        _ => {
            let plain = Expression::new(Opcode::GetElementPtr, &[&[base], indices].concat());
            cx.expression(
                ty,
                &Expression {
                    flags,
                    source_type,
                    ..plain
                },
            )
        }
    }
}

family! { address:
    LLVMConstGEP2(Flags::empty());
    LLVMConstInBoundsGEP2(Flags::IN_BOUNDS);
}

pub fn LLVMConstGEPWithNoWrapFlags(
    cx: &Context,
    ty: Type,
    base: Constant,
    indices: &[Constant],
    flags: LLVMGEPNoWrapFlags,
) -> Constant {
    address(cx, address_flags(flags), ty, base, indices)
}

/// An offset from null, as a number. It suits any data layout.
fn offset(cx: &Context, source_type: Type, indices: &[Constant]) -> Constant {
    let plain = Expression::new(
        Opcode::GetElementPtr,
        &[&[Constant::NULL], indices].concat(),
    );
    let address = cx.expression(
        Type::PTR,
        &Expression {
            source_type,
            ..plain
        },
    );
    cast(cx, Opcode::PtrToInt, address, Type::I64)
}

pub fn LLVMSizeOf(cx: &Context, ty: Type) -> Constant {
    offset(cx, ty, &[cx.ir.int(Type::I32, 1)])
}

pub fn LLVMAlignOf(cx: &Context, ty: Type) -> Constant {
    let padded = cx.ir.types.literal_struct(&[Type::I1, ty], false);
    offset(
        cx,
        padded,
        &[cx.ir.int(Type::I64, 0), cx.ir.int(Type::I32, 1)],
    )
}

pub fn LLVMConstExtractElement(cx: &Context, vector: Constant, index: Constant) -> Constant {
    let lane = cx.ir.types.scalar(cx.type_of(vector));
    constant(
        cx,
        Operation::new(Opcode::ExtractElement, lane),
        &[vector, index],
    )
}

pub fn LLVMConstInsertElement(
    cx: &Context,
    vector: Constant,
    lane: Constant,
    index: Constant,
) -> Constant {
    constant(
        cx,
        Operation::new(Opcode::InsertElement, cx.type_of(vector)),
        &[vector, lane, index],
    )
}

/// The operation, and its mask as the IR has it: in `i32`s, and as scalable as the vector.
pub(crate) fn shuffle(cx: &Context, vector: Value, mask: Constant) -> (Operation, Constant) {
    let types = &cx.ir.types;
    let source = types
        .as_vector(cx.type_of(vector))
        .or_stop("expected a vector");
    let lanes = types
        .as_vector(cx.type_of(mask))
        .or_stop("the mask must be a vector")
        .lanes;
    let ty = types.vector_of(VectorType { lanes, ..source });
    let mask_type = types.with_scalar(ty, Type::I32);
    let pick = |index: u32| {
        let lane = cx.ir.element(mask, index.into());
        match lane.and_then(|it| cx.ir.as_unsigned(it)).map(i32::try_from) {
            Some(Ok(source)) => cx.ir.int(Type::I32, source.into()),
            None if lane.is_some_and(|it| cx.ir.is_undefined(it)) => cx.ir.poison(Type::I32),
            _ => stop!("the mask must have the numbers of lanes"),
        }
    };
    let mask = cx
        .ir
        .aggregate(mask_type, &Vec::from_iter((0..lanes).map(pick)));
    (Operation::new(Opcode::ShuffleVector, ty), mask)
}

pub fn LLVMConstShuffleVector(
    cx: &Context,
    left: Constant,
    right: Constant,
    mask: Constant,
) -> Constant {
    let (operation, mask) = shuffle(cx, left.into(), mask);
    constant(cx, operation, &[left, right, mask])
}

pub fn LLVMGetConstOpcode(cx: &Context, value: Constant) -> LLVMOpcode {
    match cx.ir.constant(value) {
        ConstantKind::Expression(expression) => opcode_number(expression.opcode),
        _ => stop!("expected a constant expression"),
    }
}
