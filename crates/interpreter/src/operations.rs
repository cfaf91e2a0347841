//! The instructions that only compute, apart from integer arithmetic.

use lindworm_ir::{Flags, FloatPredicate, Module, Opcode, Operation, Type, sign_extend};

use crate::datum::{lanewise, strict, width};
use crate::{Datum, Outcome, integer, unsupported};

/// The value of an instruction whose first operand has the type `from`.
pub fn compute(
    module: &Module,
    operation: Operation,
    from: Type,
    operands: &[Datum],
) -> Outcome<Datum> {
    let index = |operand: &Datum| {
        operand
            .known()
            .and_then(|it| usize::try_from(it).ok())
            .unwrap_or(usize::MAX)
    };
    let poison = || Datum::filled(module, operation.ty, &|_| Datum::Poison);
    match (operation.opcode, operands) {
        (Opcode::BitCast, [source]) => reinterpret(module, source, from, operation.ty),
        (Opcode::Select, [condition, yes, no]) if !from.is_vector() => match condition {
            Datum::Poison => poison(),
            _ => Ok(if condition.known() == Some(1) {
                yes
            } else {
                no
            }
            .clone()),
        },
        (Opcode::ExtractValue | Opcode::ExtractElement, [whole, path @ ..]) => {
            let member = path
                .iter()
                .try_fold(whole, |whole, step| whole.members().get(index(step)));
            member.map_or_else(poison, |member| Ok(member.clone()))
        }
        (Opcode::InsertValue | Opcode::InsertElement, [whole, part, path @ ..]) => {
            let mut result = whole.clone();
            let member = path
                .iter()
                .try_fold(&mut result, |whole, step| match whole {
                    Datum::Members(members) => members.get_mut(index(step)),
                    _ => None,
                });
            member
                .map(|member| *member = part.clone())
                .map_or_else(poison, |()| Ok(result))
        }
        (Opcode::ShuffleVector, [first, second, mask]) => {
            let lane = |source| {
                first
                    .members()
                    .iter()
                    .chain(second.members())
                    .nth(index(source))
                    .cloned()
            };
            Ok(Datum::Members(
                mask.members()
                    .iter()
                    .map(|it| lane(it).unwrap_or(Datum::Poison))
                    .collect(),
            ))
        }
        _ => {
            let (from, ty) = (module.types.scalar(from), module.types.scalar(operation.ty));
            lanewise(operands, |lanes| {
                scalar(module, Operation { ty, ..operation }, from, lanes)
            })
        }
    }
}

fn scalar(module: &Module, operation: Operation, from: Type, operands: &[Datum]) -> Outcome<Datum> {
    use Opcode::*;
    let Operation {
        opcode, flags, ty, ..
    } = operation;
    let (first, last) = (&operands[0], &operands[operands.len() - 1]);
    let (from_bits, bits) = (width(module, from)?, width(module, ty)?);
    Ok(match opcode {
        _ if opcode.is_int_binary() => integer::binary(opcode, flags, bits, first, last)?,
        ICmp => integer::compare(
            operation.int_predicate().expect("an icmp"),
            flags,
            from_bits,
            first,
            last,
        ),
        Trunc | ZExt | SExt | PtrToInt | PtrToAddr | IntToPtr | AddrSpaceCast => {
            integer::resize(opcode, flags, from_bits, bits, first)
        }
        Select => compute(module, operation, from, operands)?,
        FNeg => integer::binary(
            Xor,
            Flags::empty(),
            bits,
            first,
            &(1_u128 << (bits - 1)).into(),
        )?,
        SiToFp | UiToFp => {
            let format = Format::of(ty)?;
            strict([first], bits, |[number]| {
                let signed = sign_extend(number, from_bits);
                let converted = match (format, opcode) {
                    (Format::Single, SiToFp) => (signed as f32).into(),
                    (Format::Single, _) => (number as f32).into(),
                    (Format::Double, SiToFp) => signed as f64,
                    (Format::Double, _) => number as f64,
                };
                (signed >= 0 || !flags.contains(Flags::NON_NEGATIVE))
                    .then(|| format.write(converted))
            })
        }
        _ => floating(operation, Format::of(from)?, bits, [first, last])?,
    })
}

/// The floating-point types that can be computed with.
#[derive(Clone, Copy)]
pub enum Format {
    Single,
    Double,
}

impl Format {
    pub fn of(ty: Type) -> Outcome<Self> {
        match ty {
            Type::FLOAT => Ok(Self::Single),
            Type::DOUBLE => Ok(Self::Double),
            _ => unsupported(format!("arithmetic on {ty:?}")),
        }
    }

    pub fn read(self, bits: u128) -> f64 {
        match self {
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits as u64),
        }
    }

    pub fn write(self, number: f64) -> u128 {
        match self {
            Self::Single => (number as f32).to_bits().into(),
            Self::Double => number.to_bits().into(),
        }
    }
}

fn floating(
    operation: Operation,
    from: Format,
    bits: u32,
    operands: [&Datum; 2],
) -> Outcome<Datum> {
    let Operation {
        opcode, flags, ty, ..
    } = operation;
    let to = if ty.is_float() { Format::of(ty)? } else { from };
    let is_allowed = |number: f64| {
        !(number.is_nan() && flags.contains(Flags::NO_NANS)
            || number.is_infinite() && flags.contains(Flags::NO_INFINITIES))
    };
    Ok(strict(operands, bits, |numbers| {
        let [lhs, rhs] = Some(numbers.map(|it| from.read(it)))
            .filter(|it| it.iter().all(|&it| is_allowed(it)))?;
        let half_span = 2_f64.powi(bits as i32 - 1);
        let result = match opcode {
            Opcode::FAdd => lhs + rhs,
            Opcode::FSub => lhs - rhs,
            Opcode::FMul => lhs * rhs,
            Opcode::FDiv => lhs / rhs,
            Opcode::FRem => lhs % rhs,
            Opcode::FpToSi => {
                return (-half_span..half_span)
                    .contains(&lhs.trunc())
                    .then_some(lhs as i128 as u128);
            }
            Opcode::FpToUi => {
                return (0.0..2.0 * half_span)
                    .contains(&lhs.trunc())
                    .then_some(lhs as u128);
            }
            Opcode::FCmp => {
                let outcomes = [
                    lhs == rhs,
                    lhs > rhs,
                    lhs < rhs,
                    lhs.is_nan() || rhs.is_nan(),
                ];
                let accepted = FloatPredicate::ALL
                    .iter()
                    .position(|&it| operation.with(it) == operation)?;
                return Some(
                    outcomes
                        .iter()
                        .zip(0..)
                        .any(|(&holds, bit)| holds && accepted >> bit & 1 != 0)
                        .into(),
                );
            }
            _ => lhs,
        };
        Some(to.write(result)).filter(|&it| is_allowed(to.read(it)))
    }))
}

/// The same bits as another scalar or vector type, with the first lane lowest.
pub fn reinterpret(module: &Module, source: &Datum, from: Type, to: Type) -> Outcome<Datum> {
    let (from_bits, to_bits) = (
        width(module, module.types.scalar(from))?,
        width(module, module.types.scalar(to))?,
    );
    let lane = |index: u64| {
        let (mut value, mut unknown, mut is_poison) = (0, 0, true);
        for bit in 0..to_bits {
            let position = index * u64::from(to_bits) + u64::from(bit);
            let (member, at) = (
                position / u64::from(from_bits),
                position % u64::from(from_bits),
            );
            match source.members()[member as usize] {
                Datum::Bits {
                    value: bits,
                    unknown: free,
                } => {
                    value |= (bits >> at & 1) << bit;
                    unknown |= (free >> at & 1) << bit;
                    is_poison = false;
                }
                // As through memory.
                _ => unknown |= 1 << bit,
            }
        }
        if is_poison {
            Datum::Poison
        } else {
            Datum::Bits { value, unknown }
        }
    };
    match module.types.element_count(to) {
        Some(count) => Datum::collect(module, to, count, |_, index| Ok(lane(index))),
        None => Ok(lane(0)),
    }
}
