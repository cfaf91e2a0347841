//! What both vectorizers need: which operations work lane by lane, and how to make them on vectors.

use lindworm_ir::edit::{Cursor, Editor};
use lindworm_ir::{Flags, Inst, Intrinsic, Opcode, Operation, Type, Value};
use lindworm_target::costs::LaneWork;
use smallvec::SmallVec;

/// Whether a type can be a lane.
pub fn is_lane(ty: Type) -> bool {
    matches!(
        ty,
        Type::I1
            | Type::I8
            | Type::I16
            | Type::I32
            | Type::I64
            | Type::FLOAT
            | Type::DOUBLE
            | Type::PTR
    )
}

pub fn bits_of(ty: Type) -> u32 {
    ty.int_bits().or(ty.float_bits()).unwrap_or(64)
}

/// The operands that become vectors, if an instruction can work on each lane of some.
pub fn lane_operands<'a>(editor: &'a Editor, inst: Inst) -> Option<&'a [Value]> {
    use Intrinsic::*;
    let operands = editor.operands(inst);
    let varying = match (editor.opcode(inst), editor.intrinsic(inst)) {
        (Opcode::Call, _) if !editor.bundles(inst).is_empty() => return None,
        (_, Some(Abs | Ctlz | Cttz)) => &operands[1..2],
        (_, Some(UMin | UMax | SMin | SMax | UAddSat | USubSat | SAddSat | SSubSat))
        | (_, Some(Ctpop | BSwap | BitReverse | FShl | FShr | FpToSiSat | FpToUiSat))
        | (_, Some(Sqrt | FAbs | CopySign | Fma | FMulAdd | MinNum | MaxNum | Minimum | Maximum))
        | (_, Some(Floor | Ceil | Trunc | Rint | NearbyInt | Round | RoundEven)) => &operands[1..],
        (Opcode::ICmp | Opcode::FCmp | Opcode::Select | Opcode::FNeg | Opcode::Freeze, _) => {
            operands
        }
        (opcode, _) if opcode.is_binary() || opcode.is_cast() => operands,
        _ => return None,
    };
    let fits = is_lane(editor.ty(inst)) && varying.iter().all(|&it| is_lane(editor.value_type(it)));
    fits.then_some(varying)
}

/// An instruction's work with lanes of these types, for the target to price.
pub fn work(
    editor: &Editor,
    inst: Inst,
    from: Type,
    to: Type,
    is_uniform: impl Fn(Value) -> bool,
) -> LaneWork {
    let last = *editor.operands(inst).last().expect("it has operands");
    LaneWork {
        opcode: editor.opcode(inst),
        intrinsic: editor.intrinsic(inst),
        from,
        to,
        is_uniform: is_uniform(last),
        is_constant: last.as_constant().is_some(),
    }
}

/// An operation or an intrinsic like a scalar instruction's, on vectors. It keeps only fast-math flags.
pub fn widened(
    cursor: &mut Cursor,
    like: Inst,
    (operation, intrinsic): (Operation, Option<Intrinsic>),
    operands: &[Value],
) -> Value {
    let flags = operation.flags & Flags::FAST;
    let Some(intrinsic) = intrinsic else {
        return cursor.push(operation.with_flags(flags), operands).into();
    };
    let mut arguments: SmallVec<[Value; 4]> = operands.into();
    if cursor.editor.operands(like).len() > 1 + operands.len() {
        // Whether one input gives poison. In a narrower lane it must not.
        arguments.push(lindworm_ir::Constant::FALSE.into());
    }
    let overloads = [operation.ty, cursor.editor.value_type(operands[0])];
    let count = 1 + usize::from(matches!(
        intrinsic,
        Intrinsic::FpToSiSat | Intrinsic::FpToUiSat
    ));
    let call = cursor.intrinsic(intrinsic, &overloads[..count], &arguments);
    cursor.editor.set_flags(call, flags);
    call.into()
}

/// The intrinsic that joins the lanes of a vector as an instruction joins two values.
pub fn reducing_intrinsic(editor: &Editor, inst: Inst) -> Option<Intrinsic> {
    use Intrinsic::*;
    let may_regroup = editor.flags(inst).contains(Flags::REASSOCIATE);
    let has_order = editor
        .flags(inst)
        .contains(Flags::NO_NANS | Flags::NO_SIGNED_ZEROS);
    Some(match (editor.opcode(inst), editor.intrinsic(inst)) {
        (Opcode::Add, _) => VectorReduceAdd,
        (Opcode::Mul, _) => VectorReduceMul,
        (Opcode::And, _) => VectorReduceAnd,
        (Opcode::Or, _) => VectorReduceOr,
        (Opcode::Xor, _) => VectorReduceXor,
        (Opcode::FAdd, _) if may_regroup => VectorReduceFAdd,
        (Opcode::FMul, _) if may_regroup => VectorReduceFMul,
        (_, Some(UMin)) => VectorReduceUMin,
        (_, Some(UMax)) => VectorReduceUMax,
        (_, Some(SMin)) => VectorReduceSMin,
        (_, Some(SMax)) => VectorReduceSMax,
        (_, Some(MinNum)) if has_order => VectorReduceFMin,
        (_, Some(MaxNum)) if has_order => VectorReduceFMax,
        (_, Some(Minimum)) => VectorReduceFMinimum,
        (_, Some(Maximum)) => VectorReduceFMaximum,
        _ => return None,
    })
}

/// Joins two values, or two vectors lane by lane, as a reducing intrinsic joins lanes.
pub fn join(cursor: &mut Cursor, reduction: Intrinsic, lhs: Value, rhs: Value) -> Value {
    use Intrinsic::*;
    let mut binary = |opcode, flags| cursor.binary(opcode, flags, lhs, rhs);
    let extreme = match reduction {
        VectorReduceAdd => return binary(Opcode::Add, Flags::empty()),
        VectorReduceMul => return binary(Opcode::Mul, Flags::empty()),
        VectorReduceAnd => return binary(Opcode::And, Flags::empty()),
        VectorReduceOr => return binary(Opcode::Or, Flags::empty()),
        VectorReduceXor => return binary(Opcode::Xor, Flags::empty()),
        VectorReduceFAdd => return binary(Opcode::FAdd, Flags::REASSOCIATE),
        VectorReduceFMul => return binary(Opcode::FMul, Flags::REASSOCIATE),
        VectorReduceUMin => UMin,
        VectorReduceUMax => UMax,
        VectorReduceSMin => SMin,
        VectorReduceSMax => SMax,
        VectorReduceFMin => MinNum,
        VectorReduceFMax => MaxNum,
        VectorReduceFMinimum => Minimum,
        _ => Maximum,
    };
    cursor
        .intrinsic(extreme, &[cursor.editor.value_type(lhs)], &[lhs, rhs])
        .into()
}

/// The value that a reduction ignores, unless it ignores a repeated value instead.
pub fn identity(editor: &Editor, reduction: Intrinsic, ty: Type) -> Option<Value> {
    let module = editor.module;
    let float = |number: f64| match ty {
        Type::FLOAT => module.float(ty, (number as f32).to_bits().into()),
        _ => module.float(ty, number.to_bits().into()),
    };
    let constant = match reduction {
        Intrinsic::VectorReduceAdd | Intrinsic::VectorReduceXor => module.zero(ty),
        Intrinsic::VectorReduceMul => module.int(ty, 1),
        Intrinsic::VectorReduceFAdd => float(-0.0),
        Intrinsic::VectorReduceFMul => float(1.0),
        _ => return None,
    };
    Some(constant.into())
}

/// All lanes of a vector joined.
pub fn reduce(cursor: &mut Cursor, reduction: Intrinsic, vector: Value) -> Value {
    let ty = cursor.editor.value_type(vector);
    if !matches!(
        reduction,
        Intrinsic::VectorReduceFAdd | Intrinsic::VectorReduceFMul
    ) {
        return cursor.intrinsic(reduction, &[ty], &[vector]).into();
    }
    let start = identity(
        cursor.editor,
        reduction,
        cursor.editor.module.types.scalar(ty),
    );
    let call = cursor.intrinsic(reduction, &[ty], &[start.expect("it has one"), vector]);
    cursor.editor.set_flags(call, Flags::REASSOCIATE);
    call.into()
}
