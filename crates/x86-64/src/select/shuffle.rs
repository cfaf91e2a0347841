//! Rearranging the bytes of one or two 16-byte registers.

use lindworm_codegen::{Class, Virtual};

use super::packed::*;
use super::{Emitter, can_use};
use crate::table::*;

/// For each byte of the result, its index in the two sources; `None` where it does not matter.
pub type Bytes = [Option<u8>; 16];

/// `punpckl` or `punpckh` for lanes of 1, 2, 4 or 8 bytes.
pub fn interleave(lane_bytes: u32, high: bool) -> Op {
    let ops = match high {
        true => [PUNPCKHBW, PUNPCKHWD, PUNPCKHDQ, PUNPCKHQDQ],
        false => [PUNPCKLBW, PUNPCKLWD, PUNPCKLDQ, PUNPCKLQDQ],
    };
    ops[lane_bytes.ilog2() as usize]
}

fn fits(bytes: &Bytes, pattern: impl Fn(u8) -> u8) -> bool {
    (0..)
        .zip(bytes)
        .all(|(at, byte)| byte.is_none_or(|from| from == pattern(at)))
}

/// The same in lanes of `size` bytes, if whole lanes move. One that does not matter is `None`.
fn in_lanes(bytes: &Bytes, size: u8) -> Option<Vec<Option<u8>>> {
    let first = |lane: &[Option<u8>]| lane.iter().flatten().next().map(|from| from / size);
    let lanes: Vec<_> = bytes.chunks(size.into()).map(first).collect();
    fits(bytes, |at| {
        lanes[usize::from(at / size)].unwrap_or(0) * size + at % size
    })
    .then_some(lanes)
}

/// The byte that picks four lanes, each among four.
fn picks(lanes: &[Option<u8>]) -> u8 {
    (0..)
        .zip(lanes)
        .map(|(at, lane)| (lane.unwrap_or(at) & 3) << (2 * at))
        .sum()
}

fn permute(emitter: &mut Emitter, source: Virtual, bytes: &Bytes) -> Option<Virtual> {
    if let Some(distance) = (0..16).find(|distance| fits(bytes, |at| at + distance)) {
        match distance {
            0 => return Some(source),
            4 | 8 | 12 => {}
            _ => return Some(shift(emitter, PSRLDQ, source, distance)),
        }
    }
    if let Some(lanes) = in_lanes(bytes, 4) {
        return Some(unary_with(emitter, PSHUFD, source, picks(&lanes)));
    }
    if can_use(emitter, PSHUFB) {
        let table = u128::from_le_bytes(bytes.map(|byte| byte.unwrap_or(0x80)));
        let table = emitter.part_with_bits(Class::Vector, [table, 0]);
        return Some(binary(emitter, PSHUFB, [source, table]));
    }
    // Words that stay in their own half of the register.
    let words = in_lanes(bytes, 2)?;
    let stays = (0..)
        .zip(&words)
        .all(|(at, word)| word.is_none_or(|from| from / 4 == at / 4));
    stays.then(|| {
        let low = unary_with(emitter, PSHUFLW, source, picks(&words[..4]));
        unary_with(emitter, PSHUFHW, low, picks(&words[4..]))
    })
}

pub fn shuffle(emitter: &mut Emitter, sources: [Virtual; 2], bytes: Bytes) -> Option<Virtual> {
    let from_side =
        |side: u8| bytes.map(|byte| byte.filter(|from| from / 16 == side).map(|from| from % 16));
    if from_side(1) == [None; 16] {
        return permute(emitter, sources[0], &bytes);
    }
    for (size, high) in [1, 2, 4, 8]
        .into_iter()
        .flat_map(|size| [(size, false), (size, true)])
    {
        if fits(&bytes, |at| {
            at / size % 2 * 16 + 8 * u8::from(high) + at / size / 2 * size + at % size
        }) {
            return Some(binary(emitter, interleave(size.into(), high), sources));
        }
    }
    let takes_two_each = |lanes: &Vec<Option<u8>>| {
        (0..)
            .zip(lanes)
            .all(|(at, lane)| lane.is_none_or(|from| from / 4 == at / 2))
    };
    if let Some(lanes) = in_lanes(&bytes, 4).filter(takes_two_each) {
        return Some(binary_with(emitter, SHUFPS, sources, picks(&lanes)));
    }
    let [first, second] =
        [0, 1].map(|side| permute(emitter, sources[usize::from(side)], &from_side(side)));
    let mask = u128::from_le_bytes(from_side(0).map(|byte| if byte.is_some() { 0xff } else { 0 }));
    let mask = emitter.part_with_bits(Class::Vector, [mask, 0]);
    Some(blend_bits(emitter, [mask, first?, second?]))
}
