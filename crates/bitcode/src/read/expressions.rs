//! Constant expressions, those that LLVM has retired included.
//!
//! A retired expression is interned like any other, a comparison with its predicate's number as a
//! third operand. It never leaves the reader: `expand` turns each use into instructions.

use lindworm_ir::verify::check_instruction;
use lindworm_ir::{
    Body, Constant, ConstantKind, Detail, Expression, Flags, FloatPredicate, IntPredicate, Module,
    Opcode, Operation, Result, Type, Value, sign_extend,
};
use smallvec::SmallVec;

use super::attributes::read_range;
use super::tables::{Tables, entry, unknown};
use crate::codes::{FIRST_INT_PREDICATE, binary_opcode, cast_opcode, constant, decode_flags};
use crate::invalid;
use crate::stream::Fields;

/// An expression without its operands.
#[derive(Clone, Copy)]
pub struct Plan {
    operation: Operation,
    source_type: Type,
    in_range: Option<(i64, i64)>,
    predicate: Option<u64>,
}

/// The comparison with this predicate.
#[inline]
pub fn comparison(predicate: u64) -> Result<(Opcode, Detail)> {
    Ok(match predicate.checked_sub(FIRST_INT_PREDICATE) {
        Some(index) => (
            Opcode::ICmp,
            entry(IntPredicate::ALL, index, "predicate")?.into(),
        ),
        None => (
            Opcode::FCmp,
            entry(FloatPredicate::ALL, predicate, "predicate")?.into(),
        ),
    })
}

/// Reads an expression's record, and appends the numbers of its operands.
pub fn plan(
    module: &Module,
    tables: &Tables<'_>,
    ty: Type,
    code: u32,
    mut fields: Fields<'_>,
    operands: &mut Vec<u64>,
) -> Result<Plan> {
    let mut plan = Plan {
        operation: Operation::new(Opcode::GetElementPtr, ty),
        source_type: Type::VOID,
        in_range: None,
        predicate: None,
    };
    let operation = &mut plan.operation;
    let mut take = |opcode, numbers: &[u64]| {
        operands.extend_from_slice(numbers);
        opcode
    };
    match (code, fields.0) {
        (constant::BINARY, &[number, left, right, ref flags @ ..]) => {
            let opcode = binary_opcode(number, module.types.scalar(ty).is_float());
            operation.opcode = take(opcode.ok_or_else(|| unknown("opcode"))?, &[left, right]);
            operation.flags = decode_flags(operation.opcode, Fields(flags).or_zero());
        }
        (constant::CAST, &[number, _, value]) => {
            operation.opcode = take(
                cast_opcode(number).ok_or_else(|| unknown("cast"))?,
                &[value],
            );
        }
        (constant::UNARY, &[0, value]) => operation.opcode = take(Opcode::FNeg, &[value]),
        (constant::SELECT, all) => operation.opcode = take(Opcode::Select, all),
        (constant::EXTRACT_ELEMENT, &[_, vector, _, index]) => {
            operation.opcode = take(Opcode::ExtractElement, &[vector, index]);
        }
        (constant::INSERT_ELEMENT, &[vector, lane, _, index]) => {
            operation.opcode = take(Opcode::InsertElement, &[vector, lane, index]);
        }
        (constant::SHUFFLE, all) | (constant::RESIZING_SHUFFLE, [_, all @ ..]) => {
            operation.opcode = take(Opcode::ShuffleVector, all);
        }
        (constant::COMPARE, &[_, left, right, predicate]) => {
            let (opcode, detail) = comparison(predicate)?;
            (operation.opcode, operation.detail) = (take(opcode, &[left, right]), detail);
            plan.predicate = Some(predicate);
        }
        (
            constant::GEP
            | constant::IN_RANGE_GEP
            | constant::OLD_GEP
            | constant::OLD_IN_BOUNDS_GEP
            | constant::OLD_IN_RANGE_GEP,
            _,
        ) => {
            plan.source_type = tables.ty(fields.next()?)?;
            operation.detail = plan.source_type.into();
            operation.flags = match code {
                constant::OLD_GEP => Flags::empty(),
                constant::OLD_IN_BOUNDS_GEP => Flags::IN_BOUNDS,
                // The old `inrange` marked an index, and has no counterpart.
                constant::OLD_IN_RANGE_GEP => decode_flags(operation.opcode, fields.next()? & 1),
                _ => decode_flags(operation.opcode, fields.next()?),
            };
            if code == constant::IN_RANGE_GEP {
                let range = read_range(&mut fields)?;
                let bound = |number: &num_bigint::BigUint| {
                    let low = number.iter_u64_digits().next().unwrap_or(0);
                    sign_extend(low.into(), range.bits.min(64)) as i64
                };
                plan.in_range = Some((bound(&range.lower), bound(&range.upper)));
            }
            operands.extend(fields.0.iter().skip(1).step_by(2));
        }
        _ => return Err(unknown("kind of constant")),
    }
    Ok(plan)
}

impl Plan {
    /// Checks the expression as an instruction of `checked`, and interns it.
    pub fn build(
        self,
        module: &Module,
        operands: &[Constant],
        checked: &mut Body,
    ) -> Result<Constant> {
        let values: SmallVec<[Value; 8]> = operands.iter().map(|&it| it.into()).collect();
        checked.reset(&[]);
        checked.start_block();
        let inst = checked.push(self.operation, &values);
        check_instruction(module, checked, inst).map_err(|error| invalid(&error))?;
        if let Some(simpler) = self.simplify(module, operands) {
            return Ok(simpler);
        }
        let predicate = self.predicate.map(|it| module.int(Type::I32, it as i64));
        let expression = Expression {
            opcode: self.operation.opcode,
            flags: self.operation.flags,
            operands: operands.iter().copied().chain(predicate).collect(),
            source_type: self.source_type,
            in_range: self.in_range,
        };
        Ok(module.expression(self.operation.ty, &expression))
    }

    /// Removes what only typed pointers needed, and finds the splats of scalable vectors.
    fn simplify(self, module: &Module, operands: &[Constant]) -> Option<Constant> {
        let (&first, rest) = operands.split_first()?;
        let ty = self.operation.ty;
        match self.operation.opcode {
            Opcode::BitCast | Opcode::GetElementPtr if self.in_range.is_none() => {
                let stays = rest.iter().all(|&index| module.is_zero(index));
                (stays && module.constant_type(first) == ty).then_some(first)
            }
            Opcode::ShuffleVector if module.is_zero(rest[1]) => match module.constant(first) {
                ConstantKind::Expression(inner)
                    if inner.opcode == Opcode::InsertElement
                        && module.is_zero(inner.operands[2]) =>
                {
                    Some(module.splat(ty, inner.operands[1]))
                }
                _ => None,
            },
            _ => None,
        }
    }
}

/// Whether a constant is an expression that can now only be an instruction.
pub fn is_retired(module: &Module, constant: Constant) -> bool {
    use Opcode::*;
    let ConstantKind::Expression(expression) = module.constant(constant) else {
        return false;
    };
    let remains = [
        GetElementPtr,
        Add,
        Sub,
        Xor,
        Trunc,
        PtrToInt,
        PtrToAddr,
        IntToPtr,
        BitCast,
        AddrSpaceCast,
        ExtractElement,
        InsertElement,
        ShuffleVector,
    ];
    !remains.contains(&expression.opcode)
}
