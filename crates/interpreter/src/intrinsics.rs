//! The intrinsics that only compute.

use lindworm_ir::Intrinsic::{self, *};
use lindworm_ir::{Flags, Module, Opcode, Operation, Type, sign_extend};

use crate::datum::{lanewise, strict, width};
use crate::integer::{self, order, overflowing};
use crate::operations::Format;
use crate::{Datum, Outcome, operations, unsupported};

/// The result, of type `ty`, of an intrinsic whose first argument has the type `from`.
pub fn compute(
    module: &Module,
    intrinsic: Intrinsic,
    from: Type,
    ty: Type,
    arguments: &[Datum],
) -> Outcome<Datum> {
    let lane_type = module.types.scalar(from);
    let bits = width(module, lane_type)?;
    if let Some((opcode, is_signed)) = checked(intrinsic).filter(|_| ty.is_struct()) {
        let part = |result_bits, pick: fn((u128, bool, bool), bool) -> u128| {
            lanewise(arguments, |it| {
                Ok(strict([&it[0], &it[1]], result_bits, |[a, b]| {
                    Some(pick(overflowing(opcode, bits, a, b), is_signed))
                }))
            })
        };
        let overflow = part(1, |outcome, is_signed| {
            if is_signed { outcome.2 } else { outcome.1 }.into()
        })?;
        return Ok(Datum::Members(vec![
            part(bits, |outcome, _| outcome.0)?,
            overflow,
        ]));
    }
    if let Some(step) = reduction(intrinsic) {
        let (first, rest) = arguments[0]
            .members()
            .split_first()
            .expect("a vector has lanes");
        return rest
            .iter()
            .try_fold(first.clone(), |so_far, lane| match step {
                Ok(opcode) => integer::binary(opcode, Flags::empty(), bits, &so_far, lane),
                Err(extreme) => on_integers(extreme, bits, bits, &[so_far, lane.clone()]),
            });
    }
    if let Some((step, starts)) = float_reduction(intrinsic) {
        let mut lanes = arguments[..starts]
            .iter()
            .chain(arguments[starts].members());
        let first = lanes.next().expect("a vector has lanes").clone();
        return lanes.try_fold(first, |so_far, lane| match step {
            Ok(opcode) => operations::compute(
                module,
                Operation::new(opcode, ty),
                ty,
                &[so_far, lane.clone()],
            ),
            Err(extreme) => on_floats(extreme, Format::of(ty)?, bits, &[so_far, lane.clone()]),
        });
    }
    let result_bits = width(module, module.types.scalar(ty))?;
    lanewise(arguments, |lanes| match lane_type.is_float() {
        true if matches!(intrinsic, FpToSiSat | FpToUiSat) => Ok(saturate(
            intrinsic,
            Format::of(lane_type)?,
            result_bits,
            &lanes[0],
        )),
        true => on_floats(intrinsic, Format::of(lane_type)?, bits, lanes),
        false => on_integers(intrinsic, bits, result_bits, lanes),
    })
}

/// The operation of an intrinsic that minds overflow, and whether it is signed.
fn checked(intrinsic: Intrinsic) -> Option<(Opcode, bool)> {
    Some(match intrinsic {
        UAddWithOverflow | UAddSat => (Opcode::Add, false),
        SAddWithOverflow | SAddSat => (Opcode::Add, true),
        USubWithOverflow | USubSat => (Opcode::Sub, false),
        SSubWithOverflow | SSubSat => (Opcode::Sub, true),
        UMulWithOverflow => (Opcode::Mul, false),
        SMulWithOverflow => (Opcode::Mul, true),
        _ => return None,
    })
}

/// The instruction, or else the intrinsic, that joins the lanes in a reduction.
fn reduction(intrinsic: Intrinsic) -> Option<Result<Opcode, Intrinsic>> {
    Some(match intrinsic {
        VectorReduceAdd => Ok(Opcode::Add),
        VectorReduceMul => Ok(Opcode::Mul),
        VectorReduceAnd => Ok(Opcode::And),
        VectorReduceOr => Ok(Opcode::Or),
        VectorReduceXor => Ok(Opcode::Xor),
        VectorReduceSMax => Err(SMax),
        VectorReduceSMin => Err(SMin),
        VectorReduceUMax => Err(UMax),
        VectorReduceUMin => Err(UMin),
        _ => return None,
    })
}

/// The same for floats, with the number of arguments before the vector.
fn float_reduction(intrinsic: Intrinsic) -> Option<(Result<Opcode, Intrinsic>, usize)> {
    Some(match intrinsic {
        VectorReduceFAdd => (Ok(Opcode::FAdd), 1),
        VectorReduceFMul => (Ok(Opcode::FMul), 1),
        VectorReduceFMin => (Err(MinNum), 0),
        VectorReduceFMax => (Err(MaxNum), 0),
        VectorReduceFMinimum => (Err(Minimum), 0),
        VectorReduceFMaximum => (Err(Maximum), 0),
        _ => return None,
    })
}

fn saturate(intrinsic: Intrinsic, format: Format, bits: u32, number: &Datum) -> Datum {
    strict([number], bits, |[number]| {
        let (number, most) = (format.read(number), u128::MAX >> (128 - bits));
        Some(match intrinsic {
            FpToUiSat => (number as u128).min(most),
            _ => (number as i128).clamp(!((most >> 1) as i128), (most >> 1) as i128) as u128,
        })
    })
}

fn first_three(arguments: &[Datum]) -> [&Datum; 3] {
    [0, 1, 2].map(|index| arguments.get(index).unwrap_or(&arguments[0]))
}

fn on_integers(
    intrinsic: Intrinsic,
    bits: u32,
    result_bits: u32,
    arguments: &[Datum],
) -> Outcome<Datum> {
    let is_set = move |number: u128, bit: u32| number >> bit & 1 != 0;
    let gather = |source: &dyn Fn(u32) -> bool| {
        (0..bits).fold(0, |result, bit| result | u128::from(source(bit)) << bit)
    };
    let compute: &dyn Fn([u128; 3]) -> Option<u128> = match intrinsic {
        Expect | ExpectWithProbability | SsaCopy => return Ok(arguments[0].clone()),
        UMin | SMin => &|[x, y, _]| {
            Some(if order(intrinsic == SMin, bits, x, y).is_le() {
                x
            } else {
                y
            })
        },
        UMax | SMax => &|[x, y, _]| {
            Some(if order(intrinsic == SMax, bits, x, y).is_ge() {
                x
            } else {
                y
            })
        },
        UCmp | SCmp => &|[x, y, _]| Some(order(intrinsic == SCmp, bits, x, y) as i128 as u128),
        Abs => &|[x, strict, _]| {
            (strict == 0 || x != 1 << (bits - 1)).then(|| sign_extend(x, bits).unsigned_abs())
        },
        Ctpop => &|[x, ..]| Some(x.count_ones().into()),
        Ctlz => &|[x, strict, _]| {
            (strict == 0 || x != 0)
                .then(|| (0..bits).rev().take_while(|&bit| !is_set(x, bit)).count() as u128)
        },
        Cttz => &|[x, strict, _]| {
            (strict == 0 || x != 0)
                .then(|| (0..bits).take_while(|&bit| !is_set(x, bit)).count() as u128)
        },
        BitReverse => &|[x, ..]| Some(gather(&|bit| is_set(x, bits - 1 - bit))),
        BSwap => &|[x, ..]| Some(gather(&|bit| is_set(x, bits - 8 - bit / 8 * 8 + bit % 8))),
        FShl | FShr => &|[high, low, amount]| {
            let amount = (amount % u128::from(bits)) as u32;
            let lowest = if intrinsic == FShl {
                bits - amount
            } else {
                amount
            };
            Some(gather(&|bit| {
                is_set(
                    if lowest + bit < bits { low } else { high },
                    (lowest + bit) % bits,
                )
            }))
        },
        UAddSat | USubSat | SAddSat | SSubSat => &|[x, y, _]| {
            let (opcode, is_signed) = checked(intrinsic)?;
            Some(match overflowing(opcode, bits, x, y) {
                (_, _, true) if is_signed => (1 << (bits - 1)) - u128::from(!is_set(x, bits - 1)),
                (_, true, _) if !is_signed => {
                    if opcode == Opcode::Add {
                        u128::MAX
                    } else {
                        0
                    }
                }
                (value, ..) => value,
            })
        },
        _ => return unsupported(intrinsic.name()),
    };
    Ok(strict(first_three(arguments), result_bits, compute))
}

fn on_floats(
    intrinsic: Intrinsic,
    format: Format,
    bits: u32,
    arguments: &[Datum],
) -> Outcome<Datum> {
    let compute: &dyn Fn([f64; 3]) -> f64 = match (intrinsic, format) {
        (FAbs, _) => &|[x, ..]| x.abs(),
        (CopySign, _) => &|[x, y, _]| x.copysign(y),
        (Sqrt, _) => &|[x, ..]| x.sqrt(),
        (Floor, _) => &|[x, ..]| x.floor(),
        (Ceil, _) => &|[x, ..]| x.ceil(),
        (Trunc, _) => &|[x, ..]| x.trunc(),
        (Round, _) => &|[x, ..]| x.round(),
        (RoundEven | Rint | NearbyInt, _) => &|[x, ..]| x.round_ties_even(),
        (MinNum, _) => &|[x, y, _]| x.min(y),
        (MaxNum, _) => &|[x, y, _]| x.max(y),
        (Minimum | Maximum, _) => &|[x, y, _]| match x.is_nan() || y.is_nan() {
            true => f64::NAN,
            false if x.total_cmp(&y).is_lt() == (intrinsic == Minimum) => x,
            false => y,
        },
        (FMulAdd, _) => &|[x, y, z]| format.read(format.write(x * y)) + z,
        (Fma, Format::Double) => &|[x, y, z]| x.mul_add(y, z),
        (Fma, Format::Single) => &|[x, y, z]| (x as f32).mul_add(y as f32, z as f32).into(),
        _ => return unsupported(intrinsic.name()),
    };
    Ok(strict(first_three(arguments), bits, |numbers| {
        Some(format.write(compute(numbers.map(|it| format.read(it)))))
    }))
}
