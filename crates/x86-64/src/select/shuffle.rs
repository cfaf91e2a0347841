//! Rearranging the bytes of one or two registers.
//!
//! Nearly every instruction treats the halves of a wide register apart and alike, so what works for
//! 16 bytes also works on wide parts.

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

fn fits(bytes: &[Option<u8>], pattern: impl Fn(u8) -> u8) -> bool {
    (0..)
        .zip(bytes)
        .all(|(at, byte)| byte.is_none_or(|from| from == pattern(at)))
}

/// The same in lanes of `size` bytes, if whole lanes move. One that does not matter is `None`.
fn in_lanes(bytes: &[Option<u8>], size: u8) -> Option<Vec<Option<u8>>> {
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

/// One bit for each lane, which is set if it comes from the second of two sources of `count` lanes.
fn sides(lanes: &[Option<u8>], count: u8) -> u8 {
    (0..)
        .zip(lanes)
        .map(|(at, lane)| u8::from(lane.is_some_and(|from| from >= count)) << at)
        .sum()
}

/// The bytes that come from one of two sources of as many bytes as the result has.
fn from_side<const N: usize>(bytes: [Option<u8>; N], side: u8) -> [Option<u8>; N] {
    bytes.map(|byte| {
        byte.filter(|from| from / N as u8 == side)
            .map(|from| from % N as u8)
    })
}

/// The `punpck` that gives these bytes from two sources, the second of which starts at `second`.
fn unpacking(bytes: &Bytes, second: u8) -> Option<Op> {
    let mut kinds = [1, 2, 4, 8]
        .into_iter()
        .flat_map(|size| [(size, false), (size, true)]);
    let (size, high) = kinds.find(|&(size, high)| {
        fits(bytes, |at| {
            at / size % 2 * second + 8 * u8::from(high) + at / size / 2 * size + at % size
        })
    })?;
    Some(interleave(size.into(), high))
}

/// `pshufb`, which clears the bytes that do not matter.
fn look_up(emitter: &mut Emitter, source: Virtual, halves: [Bytes; 2]) -> Virtual {
    let indices = halves.map(|bytes| u128::from_le_bytes(bytes.map(|byte| byte.unwrap_or(0x80))));
    let indices = emitter.part_with_bits(emitter.class(source), indices);
    binary(emitter, PSHUFB, [source, indices])
}

/// A mask of the bytes that matter.
fn mask_of(emitter: &mut Emitter, like: Virtual, bytes: Bytes) -> Virtual {
    table(
        emitter,
        like,
        bytes.map(|byte| if byte.is_some() { 0xff } else { 0 }),
    )
}

fn permute(emitter: &mut Emitter, source: Virtual, bytes: &Bytes) -> Virtual {
    match (0..16).find(|distance| fits(bytes, |at| at + distance)) {
        Some(0) => return source,
        Some(4 | 8 | 12) | None => {}
        Some(distance) => return shift(emitter, PSRLDQ, source, distance),
    }
    if let Some(lanes) = in_lanes(bytes, 4) {
        return unary_with(emitter, PSHUFD, source, picks(&lanes));
    }
    if let Some(op) = unpacking(bytes, 0) {
        return binary(emitter, op, [source; 2]);
    }
    if can_use(emitter, PSHUFB) {
        return look_up(emitter, source, [*bytes; 2]);
    }
    match in_lanes(bytes, 2) {
        Some(words) => permute_words(emitter, source, &words),
        None => permute_bytes(emitter, source, bytes),
    }
}

/// With SSE2, words move only within their 8 bytes. Those that cross come from a swapped copy.
fn permute_words(emitter: &mut Emitter, source: Virtual, words: &[Option<u8>]) -> Virtual {
    let [staying, crossing] = [true, false].map(|stays| -> [_; 8] {
        std::array::from_fn(|at| {
            words[at].filter(|from| (usize::from(from / 4) == at / 4) == stays)
        })
    });
    let within = |emitter: &mut Emitter, mut part, words: [Option<u8>; 8]| {
        for (op, own) in [PSHUFLW, PSHUFHW].into_iter().zip(words.chunks(4)) {
            if picks(own) != picks(&[None; 4]) {
                part = unary_with(emitter, op, part, picks(own));
            }
        }
        part
    };
    let stayed = within(emitter, source, staying);
    if crossing == [None; 8] {
        return stayed;
    }
    let swapped = unary_with(emitter, PSHUFD, source, 0b01_00_11_10);
    let crossed = within(emitter, swapped, crossing);
    if staying == [None; 8] {
        return crossed;
    }
    let mask = mask_of(emitter, source, std::array::from_fn(|at| staying[at / 2]));
    blend_bits(emitter, [mask, stayed, crossed])
}

/// With SSE2, a byte moves with its word, and then to the other side of that if it must.
fn permute_bytes(emitter: &mut Emitter, source: Virtual, bytes: &Bytes) -> Virtual {
    let mut result = None;
    for (from_side, to_side) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let own: Bytes = std::array::from_fn(|at| {
            bytes[at].filter(|from| (from % 2, at % 2) == (from_side, to_side))
        });
        if own == [None; 16] {
            continue;
        }
        let words = std::array::from_fn(|at| {
            own[at / 2 * 2 + to_side].map(|from| from / 2 * 2 + at as u8 % 2)
        });
        let moved = permute(emitter, source, &words);
        let placed = match (from_side, to_side) {
            (0, 1) => shift(emitter, PSLLW_NUMBER, moved, 8),
            (1, 0) => shift(emitter, PSRLW_NUMBER, moved, 8),
            _ => moved,
        };
        let mask = mask_of(emitter, source, own);
        let kept = binary(emitter, PAND, [placed, mask]);
        result = Some(result.map_or(kept, |others| binary(emitter, POR, [others, kept])));
    }
    result.unwrap_or(source)
}

/// One instruction on two sources, if there is one for them in this order.
fn in_one(emitter: &mut Emitter, [first, second]: [Virtual; 2], bytes: &Bytes) -> Option<Virtual> {
    if let Some(op) = unpacking(bytes, 16) {
        return Some(binary(emitter, op, [first, second]));
    }
    let takes_two_each = |lanes: &Vec<Option<u8>>| {
        (0..)
            .zip(lanes)
            .all(|(at, lane)| lane.is_none_or(|from| from / 4 == at / 2))
    };
    if let Some(lanes) = in_lanes(bytes, 4).filter(takes_two_each) {
        return Some(binary_with(emitter, SHUFPS, [first, second], picks(&lanes)));
    }
    let distance = (1..16).find(|distance| fits(bytes, |at| at + distance))?;
    can_use(emitter, PALIGNR).then(|| binary_with(emitter, PALIGNR, [second, first], distance))
}

pub fn shuffle(emitter: &mut Emitter, sources: [Virtual; 2], bytes: Bytes) -> Virtual {
    let own = [0, 1].map(|side| from_side(bytes, side));
    if let Some(unused) = own.iter().rposition(|bytes| *bytes == [None; 16]) {
        return permute(emitter, sources[1 - unused], &own[1 - unused]);
    }
    let swapped = bytes.map(|byte| byte.map(|from| from ^ 16));
    if let Some(result) = in_one(emitter, sources, &bytes)
        .or_else(|| in_one(emitter, [sources[1], sources[0]], &swapped))
    {
        return result;
    }
    let words = in_lanes(&bytes, 2).filter(|_| can_use(emitter, PBLENDW));
    if words.is_none() {
        if can_use(emitter, PSHUFB) {
            let picked = [0, 1].map(|side| look_up(emitter, sources[side], [own[side]; 2]));
            return binary(emitter, POR, picked);
        }
        if let Some(lanes) = in_lanes(&bytes, 4)
            && let Some(result) = two_of_each(emitter, sources, &lanes)
        {
            return result;
        }
    }
    let [first, second] = [0, 1].map(|side| permute(emitter, sources[side], &own[side]));
    if let Some(words) = words {
        return binary_with(emitter, PBLENDW, [first, second], sides(&words, 8));
    }
    let mask = mask_of(emitter, first, own[0]);
    blend_bits(emitter, [mask, first, second])
}

/// Gathers at most two lanes of 4 bytes from each source, and then puts them in order.
fn two_of_each(
    emitter: &mut Emitter,
    sources: [Virtual; 2],
    lanes: &[Option<u8>],
) -> Option<Virtual> {
    let (mut gathered, mut order) = ([None; 4], [None; 4]);
    for (at, &lane) in lanes.iter().enumerate() {
        let Some(from) = lane else {
            continue;
        };
        let slot = (from / 4 * 2..)
            .take(2)
            .find(|&slot| gathered[usize::from(slot)].is_none())?;
        (gathered[usize::from(slot)], order[at]) = (lane, Some(slot));
    }
    let together = binary_with(emitter, SHUFPS, sources, picks(&gathered));
    Some(unary_with(emitter, PSHUFD, together, picks(&order)))
}

/// Moves lanes of 4 bytes anywhere in a wide part.
fn permute_wide(emitter: &mut Emitter, source: Virtual, bytes: &[Option<u8>; 32]) -> Virtual {
    if fits(bytes, |at| at) {
        return source;
    }
    if let Some(lanes) = in_lanes(bytes, 8) {
        return unary_with(emitter, VPERMQ, source, picks(&lanes));
    }
    let index =
        |lane: &[Option<u8>]| u128::from(lane.iter().flatten().next().map_or(0, |from| from / 4));
    let half = |start: usize| {
        bytes[start..][..16]
            .rchunks(4)
            .fold(0, |bits, lane| bits << 32 | index(lane))
    };
    let indices = emitter.part_with_bits(Class::WideVector, [half(0), half(16)]);
    binary(emitter, VPERMD, [indices, source])
}

/// A wide shuffle as one that stays within halves, of two parts that are made of the sources' halves.
struct ByHalves {
    /// For each of the two parts, which of the sources' four halves goes into each of its own.
    parts: [[Option<u8>; 2]; 2],
    /// For each half of the result, its bytes among those of the same half of the two parts.
    bytes: [Bytes; 2],
}

impl ByHalves {
    /// Unless a half of the result draws on more than two.
    fn plan(bytes: &[Option<u8>; 32]) -> Option<Self> {
        let mut plan = Self {
            parts: [[None; 2]; 2],
            bytes: [[None; 16]; 2],
        };
        for (at, byte) in bytes.iter().enumerate() {
            let (half, Some(from)) = (at / 16, *byte) else {
                continue;
            };
            let is_open =
                |&part: &usize| plan.parts[part][half].is_none_or(|taken| taken == from / 16);
            let own = usize::from(from / 32);
            let part = [own, 1 - own].into_iter().find(is_open)?;
            plan.parts[part][half] = Some(from / 16);
            plan.bytes[half][at % 16] = Some(16 * part as u8 + from % 16);
        }
        Some(plan)
    }

    /// The source that a part is as it stands, if any.
    fn source(&self, part: usize) -> Option<usize> {
        (0..2).find(|&source| fits(&self.parts[part], |half| 2 * source as u8 + half))
    }

    /// The pattern that serves both halves, if one does.
    fn common(&self) -> Option<Bytes> {
        let [low, high] = self.bytes;
        let merged = std::array::from_fn(|at| low[at].or(high[at]));
        (0..16)
            .all(|at| high[at].is_none() || high[at] == merged[at])
            .then_some(merged)
    }

    fn emit(&self, emitter: &mut Emitter, sources: [Virtual; 2]) -> Virtual {
        let parts = [0, 1].map(|part| match self.source(part) {
            Some(source) => sources[source],
            None => {
                let [low, high] = self.parts[part].map(|half| half.unwrap_or(0));
                binary_with(emitter, VPERM2I128, sources, high << 4 | low)
            }
        });
        if let Some(bytes) = self.common() {
            return shuffle(emitter, parts, bytes);
        }
        let used = (0..2).filter(|&part| self.parts[part] != [None; 2]);
        let picked: Vec<_> = used
            .map(|part| {
                look_up(
                    emitter,
                    parts[part],
                    self.bytes.map(|bytes| from_side(bytes, part as u8)),
                )
            })
            .collect();
        match picked[..] {
            [first, second] => binary(emitter, POR, [first, second]),
            _ => picked[0],
        }
    }
}

/// Mixes two sources within their halves, and only then moves what that gives across. So one slow
/// instruction does for two, in taking pairs apart and in making them.
fn crossing_last(
    emitter: &mut Emitter,
    sources: [Virtual; 2],
    bytes: &[Option<u8>; 32],
) -> Option<Virtual> {
    let moves = |side| !fits(&from_side(*bytes, side), |at| at);
    (moves(0) && moves(1)).then_some(())?;
    // For each quarter of the result, the half of the sources that it draws on.
    let half_of = |quarter: &[Option<u8>]| {
        let mut halves = quarter.iter().flatten().map(|from| from / 16 % 2);
        halves.next().filter(|&first| halves.all(|it| it == first))
    };
    let halves: Vec<u8> = bytes.chunks(8).map(half_of).collect::<Option<_>>()?;
    let pattern = |quarters: [usize; 2]| -> Bytes {
        std::array::from_fn(|at| {
            bytes[8 * quarters[at / 8] + at % 8].map(|from| from / 32 * 16 + from % 16)
        })
    };
    match halves[..] {
        [0, 1, 0, 1] if pattern([0, 2]) == pattern([1, 3]) => {
            let mixed = in_one(emitter, sources, &pattern([0, 2]))?;
            Some(unary_with(emitter, VPERMQ, mixed, 0b11_01_10_00))
        }
        [low, second, high, fourth] if (low, high) == (second, fourth) => {
            let mixed = [
                in_one(emitter, sources, &pattern([0, 1]))?,
                in_one(emitter, sources, &pattern([2, 3]))?,
            ];
            Some(binary_with(
                emitter,
                VPERM2I128,
                mixed,
                (2 + high) << 4 | low,
            ))
        }
        _ => None,
    }
}

pub fn shuffle_wide(
    emitter: &mut Emitter,
    sources: [Virtual; 2],
    bytes: [Option<u8>; 32],
) -> Option<Virtual> {
    let plan = ByHalves::plan(&bytes);
    let crossings = plan
        .as_ref()
        .map(|plan| (0..2).filter(|&part| plan.source(part).is_none()).count());
    let is_direct =
        crossings == Some(0) && plan.as_ref().is_some_and(|plan| plan.common().is_some());
    match in_lanes(&bytes, 4) {
        Some(_) if let Some(halves) = in_lanes(&bytes, 16).filter(|_| crossings != Some(0)) => {
            Some(binary_with(
                emitter,
                VPERM2I128,
                sources,
                halves[1].unwrap_or(0) << 4 | halves[0].unwrap_or(0),
            ))
        }
        Some(_) if !is_direct && let Some(result) = crossing_last(emitter, sources, &bytes) => {
            Some(result)
        }
        Some(lanes) if !is_direct => {
            let [first, second] = [0, 1].map(|side| {
                permute_wide(emitter, sources[usize::from(side)], &from_side(bytes, side))
            });
            Some(match sides(&lanes, 8) {
                0 => first,
                sides => binary_with(emitter, VPBLENDD, [first, second], sides),
            })
        }
        _ => {
            let plan = plan.filter(|plan| crossings < Some(2) || plan.common().is_some())?;
            Some(plan.emit(emitter, sources))
        }
    }
}
