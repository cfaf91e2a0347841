//! The instruction checker: the number and types of one instruction's operands.

use super::failure;
use super::typing::{
    check_cast, element_pointer_type, field_type, is_first_class, is_sized, shape, storage_of,
};
use crate::{
    Access, ConstantKind, Error, Inst, InstTable, Module, Opcode, Ordering, Result, RmwOperation,
    Type, Value, VectorType,
};

#[cold]
fn mismatch(module: &Module, found: Type, wanted: Type) -> Error {
    let (found, wanted) = (module.types.display(found), module.types.display(wanted));
    failure(format_args!("expected type {wanted}, found {found}"))
}

#[inline]
pub(super) fn expect_type(module: &Module, found: Type, wanted: Type) -> Result<()> {
    if found == wanted {
        Ok(())
    } else {
        Err(mismatch(module, found, wanted))
    }
}

#[inline]
fn expect_value(module: &Module, body: &InstTable, value: Value, wanted: Type) -> Result<()> {
    ensure!(
        wanted != Type::LABEL || value.as_block().is_some(),
        "expected a block"
    );
    expect_type(module, body.type_of(module, value), wanted)
}

/// Checks the number and types of an instruction's operands, and its own type.
///
/// Its operands must name instructions that the body has. Nothing else in the body is looked at,
/// so a `ret` is not compared with its function.
pub fn check_instruction(module: &Module, body: &InstTable, inst: Inst) -> Result<()> {
    let (opcode, ty, types) = (body.opcode(inst), body.ty(inst), &module.types);
    let type_of = |value| body.type_of(module, value);
    let expect = |value, wanted| expect_value(module, body, value, wanted);
    let result = match (opcode, body.operands(inst)) {
        (Opcode::Load, &[address]) => {
            check_access(module, opcode, body.access(inst), ty, type_of(address))?;
            ty
        }
        (Opcode::Store, &[value, address]) => {
            check_access(
                module,
                opcode,
                body.access(inst),
                type_of(value),
                type_of(address),
            )?;
            Type::VOID
        }
        (Opcode::GetElementPtr, &[base, ref indices @ ..]) => {
            let indices = indices
                .iter()
                .map(|&index| (type_of(index), index.as_constant()));
            element_pointer_type(module, body.source_type(inst), type_of(base), indices)?
        }
        (Opcode::Br, &[target]) => expect(target, Type::LABEL).map(|()| Type::VOID)?,
        (Opcode::CondBr, &[condition, taken, other]) => {
            expect(condition, Type::I1)?;
            expect(taken, Type::LABEL)?;
            expect(other, Type::LABEL)?;
            Type::VOID
        }
        (Opcode::Alloca, &[count]) => {
            let element = body.allocation(inst).ty;
            ensure!(is_sized(types, element), "`alloca` needs a sized type");
            let may_be_local = element.is_scalar() || storage_of(types, element).1;
            ensure!(may_be_local, "this target type cannot be on the stack");
            ensure!(
                type_of(count).is_int(),
                "the count of an `alloca` must be an integer"
            );
            ensure!(ty.is_pointer(), "an `alloca` gives a pointer");
            ty
        }
        (Opcode::ICmp | Opcode::FCmp, &[left, right]) => {
            let compared = type_of(left);
            expect(right, compared)?;
            let lane = types.scalar(compared);
            let suits = lane.is_scalar() && lane.is_float() == (opcode == Opcode::FCmp);
            ensure!(
                suits,
                "`{}` cannot compare {}",
                opcode.keyword(),
                types.display(compared)
            );
            types.with_scalar(compared, Type::I1)
        }
        (Opcode::Call | Opcode::Invoke | Opcode::CallBr, [_, ..]) => {
            check_call(module, body, inst)?
        }
        (_, &[left, right]) if opcode.is_binary() => {
            expect(left, ty)?;
            expect(right, ty)?;
            let lane = types.scalar(ty);
            let suits = if opcode.is_int_binary() {
                lane.is_int()
            } else {
                lane.is_float()
            };
            ensure!(
                suits,
                "`{}` does not apply to {}",
                opcode.keyword(),
                types.display(ty)
            );
            ty
        }
        (_, &[value]) if opcode.is_cast() => {
            check_cast(types, opcode, type_of(value), ty).map(|()| ty)?
        }
        (Opcode::Phi, operands) if operands.len().is_multiple_of(2) => {
            ensure!(
                is_first_class(types, ty) && ty != Type::TOKEN,
                "invalid type for a `phi`"
            );
            for &[value, block] in operands.as_chunks().0 {
                expect(value, ty)?;
                expect(block, Type::LABEL)?;
            }
            ty
        }
        (Opcode::Ret, [] | [_]) | (Opcode::Unreachable, []) | (Opcode::Resume, [_]) => Type::VOID,
        _ => check_rarer(module, body, inst)?,
    };
    ensure!(
        !matches!(ty, Type::LABEL | Type::METADATA),
        "no instruction can give a {ty:?}"
    );
    expect_type(module, ty, result)
}

fn check_call(module: &Module, body: &InstTable, inst: Inst) -> Result<Type> {
    let call = body.call(inst);
    let bundled: usize = body
        .bundles(inst)
        .iter()
        .map(|it| it.operand_count as usize)
        .sum();
    let destinations = body
        .operands(inst)
        .len()
        .checked_sub(1 + call.argument_count as usize + bundled);
    ensure!(
        matches!(
            (body.opcode(inst), destinations),
            (Opcode::Call, Some(0)) | (Opcode::Invoke, Some(2)) | (Opcode::CallBr, Some(1..))
        ),
        "the call has the wrong number of operands"
    );
    let Some(signature) = module.types.as_function(call.function_type) else {
        return Err(failure(format_args!("a call needs a function type")));
    };
    let parts = body.call_parts(inst);
    ensure!(
        body.type_of(module, parts.callee).is_pointer(),
        "the callee must be a pointer"
    );
    let (given, wanted) = (parts.arguments.len(), signature.parameters.len());
    ensure!(
        given == wanted || given > wanted && signature.variadic,
        "the call passes {given} arguments for {wanted} parameters"
    );
    for (&argument, &parameter) in parts.arguments.iter().zip(&signature.parameters) {
        expect_type(module, body.type_of(module, argument), parameter)?;
    }
    for &destination in parts.destinations {
        expect_value(module, body, destination, Type::LABEL)?;
    }
    Ok(signature.result)
}

#[inline]
fn check_access(
    module: &Module,
    opcode: Opcode,
    access: Access,
    ty: Type,
    address: Type,
) -> Result<()> {
    ensure!(
        address.is_pointer(),
        "`{}` needs a pointer",
        opcode.keyword()
    );
    ensure!(
        is_sized(&module.types, ty),
        "`{}` needs a sized type",
        opcode.keyword()
    );
    if access.ordering == Ordering::NotAtomic && matches!(opcode, Opcode::Load | Opcode::Store) {
        return Ok(());
    }
    check_atomic(module, opcode, access, ty)
}

fn check_atomic(module: &Module, opcode: Opcode, access: Access, ty: Type) -> Result<()> {
    use Ordering::*;
    use RmwOperation::*;
    let lane = module.types.scalar(ty);
    let (ordering_suits, type_suits) = match opcode {
        Opcode::Load => (
            !matches!(access.ordering, Release | AcquireRelease),
            lane.is_scalar(),
        ),
        Opcode::Store => (
            !matches!(access.ordering, Acquire | AcquireRelease),
            lane.is_scalar(),
        ),
        Opcode::CmpXchg => (
            access.ordering >= Monotonic
                && matches!(
                    access.failure_ordering,
                    Monotonic | Acquire | SequentiallyConsistent
                ),
            ty.is_int() || ty.is_pointer(),
        ),
        _ => (
            access.ordering >= Monotonic,
            match access.operation {
                Xchg => ty.is_scalar(),
                FAdd | FSub | FMax | FMin | FMaximum | FMinimum => lane.is_float(),
                _ => ty.is_int(),
            },
        ),
    };
    let (keyword, name) = (opcode.keyword(), module.types.display(ty));
    ensure!(ordering_suits, "invalid ordering for `{keyword}`");
    let is_fixed = !shape(&module.types, ty).is_some_and(|(_, scalable)| scalable);
    ensure!(
        type_suits && is_fixed,
        "this atomic `{keyword}` does not apply to {name}"
    );
    let bits = module.types.bit_width(ty).unwrap_or(0);
    ensure!(
        bits >= 8 && bits.is_power_of_two(),
        "an atomic's size must be a power of two bytes"
    );
    Ok(())
}

/// Checks an instruction that is not among the most frequent, and returns the type it should have.
fn check_rarer(module: &Module, body: &InstTable, inst: Inst) -> Result<Type> {
    let (opcode, ty, types) = (body.opcode(inst), body.ty(inst), &module.types);
    let type_of = |value| body.type_of(module, value);
    let expect = |value, wanted| expect_value(module, body, value, wanted);
    let expect_blocks = |blocks: &[Value]| {
        blocks
            .iter()
            .try_for_each(|&block| expect(block, Type::LABEL))
    };
    let vector_of = |value| {
        let vector = types.as_vector(type_of(value));
        vector.ok_or_else(|| failure(format_args!("`{}` needs a vector", opcode.keyword())))
    };
    let part_of = |aggregate, indices: &[Value]| {
        let index = |&index: &Value| module.as_unsigned(index).map_or(u64::MAX, |it| it as u64);
        ensure!(!indices.is_empty(), "`{}` needs an index", opcode.keyword());
        field_type(types, type_of(aggregate), indices.iter().map(index))
    };
    Ok(match (opcode, body.operands(inst)) {
        (Opcode::Switch, &[condition, default, ref cases @ ..])
            if cases.len().is_multiple_of(2) =>
        {
            ensure!(type_of(condition).is_int(), "`switch` needs an integer");
            expect(default, Type::LABEL)?;
            for &[case, block] in cases.as_chunks().0 {
                ensure!(
                    is_int_literal(module, case),
                    "a case must be an integer literal"
                );
                expect(case, type_of(condition))?;
                expect(block, Type::LABEL)?;
            }
            Type::VOID
        }
        (Opcode::IndirectBr, &[address, ref blocks @ ..]) => {
            ensure!(
                type_of(address).is_pointer(),
                "`indirectbr` needs a pointer"
            );
            expect_blocks(blocks).map(|()| Type::VOID)?
        }
        (Opcode::FNeg, &[value]) => {
            ensure!(
                types.scalar(ty).is_float(),
                "`fneg` needs a floating-point type"
            );
            type_of(value)
        }
        (Opcode::Freeze, &[value]) => type_of(value),
        (Opcode::Select, &[condition, chosen, other]) => {
            expect(other, type_of(chosen))?;
            ensure!(ty != Type::TOKEN, "`select` cannot choose a token");
            if type_of(condition) != Type::I1 {
                expect(condition, types.with_scalar(ty, Type::I1))?;
            }
            type_of(chosen)
        }
        (Opcode::Fence, []) => {
            ensure!(
                body.access(inst).ordering >= Ordering::Acquire,
                "invalid ordering for `fence`"
            );
            Type::VOID
        }
        (Opcode::CmpXchg, &[address, expected, new]) => {
            expect(new, type_of(expected))?;
            check_access(
                module,
                opcode,
                body.access(inst),
                type_of(new),
                type_of(address),
            )?;
            types.literal_struct(&[type_of(new), Type::I1], false)
        }
        (Opcode::AtomicRmw, &[address, value]) => {
            check_access(
                module,
                opcode,
                body.access(inst),
                type_of(value),
                type_of(address),
            )?;
            type_of(value)
        }
        (Opcode::VaArg, [_]) => {
            ensure!(is_first_class(types, ty), "invalid type for `va_arg`");
            ty
        }
        (Opcode::ExtractElement, &[vector, index]) => {
            ensure!(type_of(index).is_int(), "an index must be an integer");
            vector_of(vector)?.element
        }
        (Opcode::InsertElement, &[vector, lane, index]) => {
            ensure!(type_of(index).is_int(), "an index must be an integer");
            expect(lane, vector_of(vector)?.element)?;
            type_of(vector)
        }
        (Opcode::ShuffleVector, &[left, right, mask]) => {
            expect(right, type_of(left))?;
            let (source, shape) = (vector_of(left)?, vector_of(mask)?);
            ensure!(
                is_shuffle_mask(module, mask, shape, source),
                "invalid shuffle mask"
            );
            types.with_scalar(type_of(mask), source.element)
        }
        (Opcode::ExtractValue, &[aggregate, ref indices @ ..]) => part_of(aggregate, indices)?,
        (Opcode::InsertValue, &[aggregate, part, ref indices @ ..]) => {
            expect(part, part_of(aggregate, indices)?)?;
            type_of(aggregate)
        }
        (Opcode::LandingPad, clauses) => {
            ensure!(
                body.mark(inst) || !clauses.is_empty(),
                "`landingpad` needs a clause or `cleanup`"
            );
            for &clause in clauses {
                let suits = type_of(clause).is_pointer() || type_of(clause).is_array();
                let is_constant = clause.as_constant().is_some();
                ensure!(
                    suits && is_constant,
                    "a clause must be a constant pointer or array"
                );
            }
            ty
        }
        (Opcode::CatchPad | Opcode::CleanupPad, &[parent, ..]) => {
            expect(parent, Type::TOKEN).map(|()| Type::TOKEN)?
        }
        (Opcode::CatchSwitch, &[parent, ref blocks @ ..])
            if blocks.len() > usize::from(body.mark(inst)) =>
        {
            expect(parent, Type::TOKEN)?;
            expect_blocks(blocks).map(|()| Type::TOKEN)?
        }
        (Opcode::CatchRet, &[pad, ref blocks @ ..])
        | (Opcode::CleanupRet, &[pad, ref blocks @ ..])
            if blocks.len() == 1 || blocks.is_empty() && opcode == Opcode::CleanupRet =>
        {
            expect(pad, Type::TOKEN)?;
            expect_blocks(blocks).map(|()| Type::VOID)?
        }
        _ => {
            return Err(failure(format_args!(
                "`{}` has the wrong operands",
                opcode.keyword()
            )));
        }
    })
}

fn is_int_literal(module: &Module, value: Value) -> bool {
    let kind = value.as_constant().map(|it| module.constant(it));
    matches!(kind, Some(ConstantKind::Int(_) | ConstantKind::WideInt(_)))
}

fn is_shuffle_mask(module: &Module, mask: Value, shape: VectorType, source: VectorType) -> bool {
    let chooses = |&lane: &crate::Constant| {
        let limit = 2 * u128::from(source.lanes);
        module.is_undefined(lane) || module.as_unsigned(lane).is_some_and(|index| index < limit)
    };
    let lanes_suit = match mask.as_constant().map(|mask| module.constant(mask)) {
        Some(ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison) => true,
        Some(ConstantKind::Splat(lane)) => !shape.scalable && chooses(&lane),
        Some(ConstantKind::Aggregate(lanes)) => lanes.iter().all(chooses),
        _ => false,
    };
    lanes_suit && shape.element == Type::I32 && shape.scalable == source.scalable
}
