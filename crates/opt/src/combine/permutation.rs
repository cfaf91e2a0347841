//! Shifts and masks that only move bits about: rotations, byte swaps, and words that are loaded
//! a byte at a time.

use lindworm_analysis::address::strip_offsets;
use lindworm_analysis::effects::writes_memory;
use lindworm_analysis::integers::Width;
use lindworm_ir::Opcode::*;
use lindworm_ir::{Align, Flags, Inst, Intrinsic, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use crate::support::pattern::{Op, Patterns};

/// How many instructions the search for a byte swap looks at.
const MAX_STEPS: u32 = 48;

/// `(x << n) | (y >> (width - n))` => `fshl x, y, n`. If `n` may be zero, `y` must be `x`.
pub fn rotates(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let (x, left, y, right) = op.either_way(|high, low| {
        let ((x, left, _), (y, right, _)) = (cx.as_binary(high, Shl)?, cx.as_binary(low, LShr)?);
        cx.sole(high).and(cx.sole(low)).map(|_| (x, left, y, right))
    })?;
    if !op.width.0.is_power_of_two() {
        return None;
    }
    if let Some((left_by, right_by)) = cx.literal(left).zip(cx.literal(right)) {
        let fits = left_by.checked_add(right_by) == Some(op.width.0.into());
        return fits.then(|| cx.intrinsic(Intrinsic::FShl, &[x, y, left]));
    }
    let (intrinsic, amount) = match () {
        () if x != y => return None,
        () if is_rest_of(cx, right, left, op.width) => (Intrinsic::FShl, left),
        () if is_rest_of(cx, left, right, op.width) => (Intrinsic::FShr, right),
        () => return None,
    };
    Some(cx.intrinsic(intrinsic, &[x, x, amount]))
}

/// Whether two shift amounts add up to a multiple of the width, by the way that they are computed.
fn is_rest_of(cx: &Combiner, rest: Value, amount: Value, width: Width) -> bool {
    let bits = u64::from(width.0);
    let bare = |value| {
        let value = cx
            .as_cast(value, ZExt)
            .filter(|&it| cx.width(it) >= Some(Width(8)))
            .unwrap_or(value);
        cx.as_binary_with(value, And)
            .filter(|it| it.1 == bits - 1)
            .map_or(value, |it| it.0)
    };
    cx.as_binary(bare(rest), Sub)
        .is_some_and(|(minuend, subtracted, _)| {
            cx.literal(minuend).is_some_and(|it| it % bits == 0) && bare(subtracted) == bare(amount)
        })
}

/// Where each byte of a value comes from, the lowest first: a byte of another value, or zero.
type Bytes = [Option<(Value, u8)>; 8];

fn trace(cx: &Combiner, value: Value, budget: &mut u32) -> Option<Bytes> {
    *budget = budget.checked_sub(1)?;
    let count = cx
        .value_type(value)
        .int_bits()
        .filter(|bits| bits % 8 == 0 && *bits <= 64)? as usize
        / 8;
    let whole_bytes = |(x, amount, _): (Value, u64, _)| {
        (amount % 8 == 0 && amount < 64).then_some((x, amount as usize / 8))
    };
    let is_byte_mask = |mask: u64| {
        mask.to_le_bytes()
            .iter()
            .all(|byte| matches!(byte, 0 | 255))
    };
    let mut bytes: Bytes = if let Some((lhs, rhs, _)) = cx.as_binary(value, Or) {
        let (lhs, rhs) = (trace(cx, lhs, budget)?, trace(cx, rhs, budget)?);
        let are_apart = lhs
            .iter()
            .zip(&rhs)
            .all(|(a, b)| a.is_none() || b.is_none());
        are_apart.then(|| std::array::from_fn(|at| lhs[at].or(rhs[at])))?
    } else if let Some((x, by)) = cx.as_binary_with(value, Shl).and_then(whole_bytes) {
        let inner = trace(cx, x, budget)?;
        std::array::from_fn(|at| inner[at.checked_sub(by)?])
    } else if let Some((x, by)) = cx.as_binary_with(value, LShr).and_then(whole_bytes) {
        let inner = trace(cx, x, budget)?;
        std::array::from_fn(|at| *inner.get(at + by)?)
    } else if let Some((x, mask, _)) = cx
        .as_binary_with(value, And)
        .filter(|it| is_byte_mask(it.1))
    {
        let inner = trace(cx, x, budget)?;
        std::array::from_fn(|at| inner[at].filter(|_| mask.to_le_bytes()[at] != 0))
    } else if let Some(x) = cx.as_cast(value, ZExt).or(cx.as_cast(value, Trunc)) {
        trace(cx, x, budget)?
    } else {
        std::array::from_fn(|at| Some((value, at as u8)))
    };
    bytes[count..].fill(None);
    Some(bytes)
}

/// An `or` of shifted bytes that puts those of one value in reverse => `bswap`
pub fn swaps_bytes(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let count = matches!(op.ty.int_bits()?, 16 | 32 | 64).then_some(op.width.0 as u8 / 8)?;
    let is_root = cx.users(cx.inst).any(|user| cx.opcode(user) != Or);
    let bytes = trace(
        cx,
        Some(cx.inst.into()).filter(|_| is_root && op.literal.is_none())?,
        &mut { MAX_STEPS },
    )?;
    let (source, _) = bytes[0]?;
    let is_reversed = (0..count).all(|at| bytes[usize::from(at)] == Some((source, count - 1 - at)));
    let whole = is_reversed.then(|| cx.resize(ZExt, source, op.ty))?;
    Some(cx.intrinsic(Intrinsic::BSwap, &[whole]))
}

/// How far before an `or` its loads may stand.
const MAX_DISTANCE: usize = 64;

/// An `or` of shifted loads from neighbouring addresses => one load, and a `bswap` if they are in reverse
pub fn loads_a_word(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let is_root = op.literal.is_none() && cx.users(cx.inst).any(|user| cx.opcode(user) != Or);
    let bytes = (is_root && op.ty.is_int() && !cx.module.types.data_layout().is_big_endian())
        .then(|| trace(cx, cx.inst.into(), &mut { MAX_STEPS }))??;
    let count = bytes.iter().take_while(|it| it.is_some()).count();
    if !matches!(count, 2 | 4 | 8) || bytes[count..].iter().any(Option::is_some) {
        return None;
    }
    let place = |&(value, byte): &(Value, u8)| {
        let load = cx
            .made_by(value, Load)
            .filter(|&it| cx.access(it).is_plain() && cx.has_one_use(it))?;
        let (base, offset) = strip_offsets(cx, cx.operand(load, 0));
        Some((load, base, offset.checked_add(byte.into())?))
    };
    let places: SmallVec<[_; 8]> = bytes.iter().flatten().map(place).collect::<Option<_>>()?;
    let ((_, base, first), step) = (places[0], places[1].2.wrapping_sub(places[0].2));
    let follows = |(place, index): (&(Inst, Value, i64), i64)| {
        (place.1, place.2) == (base, first.wrapping_add(index * step))
    };
    if step.unsigned_abs() != 1
        || !places.iter().zip(0..).all(follows)
        || places.iter().all(|it| it.0 == places[0].0)
    {
        return None;
    }
    let is_member = |inst: &Inst| places.iter().any(|it| it.0 == *inst);
    let quiet = cx
        .preceding(cx.inst)
        .take(MAX_DISTANCE)
        .skip_while(|it| !is_member(it));
    let quiet: SmallVec<[Inst; 32]> = quiet
        .take_while(|&it| !writes_memory(cx.module, cx, it))
        .collect();
    let latest = *quiet
        .first()
        .filter(|_| places.iter().all(|it| quiet.contains(&it.0)))?;
    let mut cursor = cx.editor.at(latest);
    let address = cursor.offset(Flags::empty(), base, first.min(places[count - 1].2));
    let word = cursor
        .load(Type::int(8 * count as u32), address, Align::ONE)
        .into();
    let word = if step < 0 {
        cx.intrinsic(Intrinsic::BSwap, &[word])
    } else {
        word
    };
    Some(cx.cast(ZExt, word, op.ty))
}
