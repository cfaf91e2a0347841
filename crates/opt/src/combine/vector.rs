//! Rules for `extractelement`, `insertelement` and `shufflevector`, on fixed vectors of up to 64 lanes.

use lindworm_analysis::effects::is_pure;
use lindworm_ir::Opcode::*;
use lindworm_ir::{Operation, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use super::demanded_lanes::reduce_lanes;
use crate::support::pattern::{Op, Patterns};

/// For each lane of a shuffle's result, the lane of its two operands that it takes, or poison.
pub type Mask = SmallVec<[Option<u32>; 16]>;

rules! {
    &mut Combiner;
    vector {
        index_has_64_bits;
        extracts_before_shuffle;
        extracts_before_cast;
        extracts_one_lane;
        inserts_nothing;
        shuffle_changes_nothing;
        shuffles_join;
        lanes_come_home;
        shuffles_one_scalar;
        shuffles_some_lanes;
    }
}

/// The number of lanes of a value, if rules deal with it.
pub fn lane_count(cx: &Combiner, value: Value) -> Option<u32> {
    let vector = cx.module.types.as_vector(cx.value_type(value))?;
    (!vector.scalable && vector.lanes <= 64).then_some(vector.lanes)
}

/// The operands of a shuffle.
pub fn as_shuffle(cx: &Combiner, value: Value) -> Option<(Value, Value, Mask)> {
    let [first, second, mask] = cx.first_operands(cx.made_by(value, ShuffleVector)?);
    let lanes = 0..lane_count(cx, first).and(lane_count(cx, value))?;
    let source =
        |lane: u32| cx.literal(cx.module.element(mask.as_constant()?, lane.into())?.into());
    Some((
        first,
        second,
        lanes.map(|lane| source(lane).map(|it| it as u32)).collect(),
    ))
}

/// A shuffle of one or two vectors.
pub fn shuffle(
    cx: &mut Combiner,
    first: Value,
    second: Option<Value>,
    mask: &[Option<u32>],
) -> Value {
    let (module, from) = (cx.module, cx.value_type(first));
    let lane = |source: &Option<u32>| {
        source.map_or(module.poison(Type::I32), |it| {
            module.int(Type::I32, it.into())
        })
    };
    let lanes: SmallVec<[_; 16]> = mask.iter().map(lane).collect();
    let vector_of = |element| module.types.vector(element, mask.len() as u32);
    let operands = [
        first,
        second.unwrap_or(module.poison(from).into()),
        module.aggregate(vector_of(Type::I32), &lanes).into(),
    ];
    cx.make(
        Operation::new(ShuffleVector, vector_of(module.types.scalar(from))),
        &operands,
    )
}

/// A vector that is poison in all lanes but one.
pub fn one_lane(cx: &mut Combiner, ty: Type, scalar: Value, lane: u32) -> Value {
    let operands = [
        cx.module.poison(ty).into(),
        scalar,
        cx.int(Type::I64, lane.into()),
    ];
    cx.make(Operation::new(InsertElement, ty), &operands)
}

fn extract(cx: &mut Combiner, vector: Value, lane: u64) -> Value {
    let ty = cx.module.types.scalar(cx.value_type(vector));
    cx.make(
        Operation::new(ExtractElement, ty),
        &[vector, cx.int(Type::I64, lane)],
    )
}

/// A literal index is an `i64`.
fn index_has_64_bits(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (position, index) = match op.opcode {
        ExtractElement => (1, op.rhs),
        InsertElement => (2, op.third),
        _ => return None,
    };
    let lane = cx
        .literal(index)
        .filter(|_| cx.value_type(index) != Type::I64)?;
    cx.change_operand(position, cx.int(Type::I64, lane))
}

/// A lane of a shuffle is a lane of one of its operands.
fn extracts_before_shuffle(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (first, second, mask) = as_shuffle(cx, op.lhs).filter(|_| op.opcode == ExtractElement)?;
    let (source, count) = ((*mask.get(op.literal? as usize)?)?, lane_count(cx, first)?);
    Some(extract(
        cx,
        if source < count { first } else { second },
        (source % count).into(),
    ))
}

/// A lane of a cast is the cast of a lane.
fn extracts_before_cast(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let cast = cx
        .sole(op.lhs)?
        .as_inst()
        .filter(|&it| op.opcode == ExtractElement && cx.opcode(it).is_cast())
        .filter(|&it| is_pure(cx.module, cx, it))?;
    let source = Some(cx.operand(cast, 0)).filter(|&it| {
        lane_count(cx, it).is_some() && lane_count(cx, it) == lane_count(cx, op.lhs)
    })?;
    let lane = extract(cx, source, op.literal?);
    Some(cx.cast(cx.opcode(cast), lane, op.ty))
}

/// The other lanes of a vector from which one is taken need not be computed.
fn extracts_one_lane(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let lane = op
        .literal
        .filter(|&it| op.opcode == ExtractElement && it < 64)?;
    let simpler = reduce_lanes(cx, op.lhs, 1 << lane)?;
    cx.change_operand(0, simpler)
}

/// Inserting poison, or a lane where it came from, leaves the vector as it may be.
fn inserts_nothing(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let is_own_lane = cx
        .made_by(op.rhs, ExtractElement)
        .is_some_and(|it| cx.operands(it) == [op.lhs, op.third]);
    (op.opcode == InsertElement
        && (is_own_lane || op.rhs == cx.module.poison(cx.value_type(op.rhs)).into()))
    .then_some(op.lhs)
}

/// A shuffle that leaves each lane where it is gives its operand.
fn shuffle_changes_nothing(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (first, second, mask) =
        as_shuffle(cx, cx.inst.into()).filter(|it| cx.value_type(it.0) == op.ty)?;
    let keeps = |start| {
        mask.iter()
            .zip(start..)
            .all(|(source, lane)| source.is_none_or(|it| it == lane))
    };
    keeps(0)
        .then_some(first)
        .or(keeps(mask.len() as u32).then_some(second))
}

/// A shuffle of a shuffle of one vector is one shuffle.
fn shuffles_join(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let ((_, _, outer), (source, _, inner)) =
        (as_shuffle(cx, cx.inst.into())?, as_shuffle(cx, op.lhs)?);
    let count = lane_count(cx, source)?;
    let through =
        |lane: &Option<u32>| lane.map_or(Some(None), |it| inner.get(it as usize).copied());
    let mask: Mask = outer.iter().map(through).collect::<Option<_>>()?;
    let has_one_source = mask.iter().flatten().all(|&lane| lane < count);
    (has_one_source && cx.has_one_use(op.lhs)).then(|| shuffle(cx, source, None, &mask))
}

/// Shuffles that take a vector apart and put each lane back give that vector.
fn lanes_come_home(cx: &mut Combiner, op: &Op) -> Option<Value> {
    const MAX_SHUFFLES: usize = 4;
    cx.made_by(op.lhs, ShuffleVector)
        .or(cx.made_by(op.rhs, ShuffleVector))
        .filter(|_| op.opcode == ShuffleVector)?;
    let earlier = |&(vector, lane): &(Value, u32)| {
        let [first, second, mask] = cx.first_operands(cx.made_by(vector, ShuffleVector)?);
        let (source, count) = (
            cx.literal(cx.module.element(mask.as_constant()?, lane.into())?.into())? as u32,
            lane_count(cx, first)?,
        );
        Some((if source < count { first } else { second }, source % count))
    };
    let origin = |lane| {
        std::iter::successors(Some((cx.inst.into(), lane)), earlier)
            .take(MAX_SHUFFLES + 1)
            .last()
    };
    let (source, _) =
        origin(0).filter(|it| cx.value_type(it.0) == op.ty && it.0 != cx.inst.into())?;
    (0..lane_count(cx, source)?)
        .all(|lane| origin(lane) == Some((source, lane)))
        .then_some(source)
}

/// A shuffle that only places the one lane that was inserted is an insertion.
fn shuffles_one_scalar(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (_, _, mask) = as_shuffle(cx, cx.inst.into())?;
    let [rest, scalar, index] = cx.first_operands(cx.made_by(op.lhs, InsertElement)?);
    let count = lane_count(cx, op.lhs)?;
    let inserted = cx.literal(index).filter(|&it| it < count.into())? as u32;
    let lane = mask.iter().position(|&it| it == Some(inserted))?;
    let is_poison = |source: Option<u32>| source.is_none_or(|it| it != inserted && it < count);
    let fits = rest == cx.module.poison(cx.value_type(rest)).into()
        && mask
            .iter()
            .enumerate()
            .all(|(at, &it)| at == lane || is_poison(it));
    fits.then(|| one_lane(cx, op.ty, scalar, lane as u32))
}

/// The lanes that a shuffle leaves out need not be computed, and lanes of poison are not named.
fn shuffles_some_lanes(cx: &mut Combiner, _: &Op) -> Option<Value> {
    let (first, second, mask) = as_shuffle(cx, cx.inst.into())?;
    let count = lane_count(cx, first)?;
    let inner = as_shuffle(cx, first).map(|it| it.2).unwrap_or_default();
    let has_second = second != cx.module.poison(cx.value_type(second)).into();
    let is_defined =
        |&lane: &u32| inner.get(lane as usize) != Some(&None) && (lane < count || has_second);
    let trimmed: Mask = mask.iter().map(|lane| lane.filter(is_defined)).collect();
    if trimmed != mask {
        return Some(shuffle(cx, first, Some(second), &trimmed));
    }
    [first, second]
        .into_iter()
        .enumerate()
        .find_map(|(position, operand)| {
            let own = mask
                .iter()
                .flatten()
                .filter(|&&lane| (lane / count) as usize == position);
            let simpler = reduce_lanes(
                cx,
                operand,
                own.fold(0, |lanes, lane| lanes | 1 << (lane % count)),
            )?;
            cx.change_operand(position, simpler)
        })
}
