//! Picks 16 bytes among those of two registers: by one instruction with a fixed pattern where there
//! is one, and otherwise through a table.

use lindworm_codegen::{Class, Virtual};

use super::lanewise::sized;
use super::{Emitter, packed, update};
use crate::opcodes::neon::*;

/// The field that names a lane of `bytes`.
pub fn lane_field(bytes: u32, index: u32) -> u32 {
    ((2 * index + 1) * bytes) << 16
}

/// Which of both sources' lanes goes to a lane, given how many one register has.
type Pattern = fn(u32, u32) -> u32;

const PATTERNS: [(u32, Pattern); 6] = [
    (ZIP1, |lane, count| lane / 2 + lane % 2 * count),
    (ZIP2, |lane, count| (lane + count) / 2 + lane % 2 * count),
    (UZP1, |lane, _| 2 * lane),
    (UZP2, |lane, _| 2 * lane + 1),
    (TRN1, |lane, count| lane / 2 * 2 + lane % 2 * count),
    (TRN2, |lane, count| (lane | 1) + lane % 2 * count),
];

pub fn shuffle(
    emitter: &mut Emitter,
    [first, second]: [Virtual; 2],
    bytes: [Option<u8>; 16],
) -> Virtual {
    let period = if first == second { 16 } else { 32 };
    // Whether the bytes are those that a pattern of lanes of some size gives.
    let follows = |size: u32, source: &dyn Fn(u32) -> u32| {
        let agrees = |(at, byte): (u32, Option<u8>)| {
            byte.is_none_or(|byte| {
                u32::from(byte) % period == (source(at / size) * size + at % size) % period
            })
        };
        (0..).zip(bytes).all(agrees)
    };
    match (0..16).find(|start| follows(1, &|at| start + at)) {
        Some(0) => return first,
        Some(start) => return packed(emitter, EXT | start << 11, [first, second]),
        None => {}
    }
    for size in [8, 4, 2, 1] {
        let count = 16 / size;
        if let Some(index) = (0..count).find(|&index| follows(size, &|_| index)) {
            return packed(emitter, DUP_LANE | lane_field(size, index), [first]);
        }
        if let Some((opcode, _)) = PATTERNS
            .iter()
            .find(|(_, pattern)| follows(size, &|lane| pattern(lane, count)))
        {
            return packed(emitter, sized(*opcode, 8 * size), [first, second]);
        }
        let reversals = [(REV64, 8), (REV32, 4), (REV16, 2)];
        if let Some((opcode, _)) = reversals
            .iter()
            .find(|&&(_, group)| group > size && follows(size, &|lane| lane ^ (group / size - 1)))
        {
            return packed(emitter, sized(*opcode, 8 * size), [first]);
        }
    }
    // An index past the table gives zero in `tbl`, and keeps the byte in `tbx`.
    let indices = |emitter: &mut Emitter, start: u8| {
        let indices = bytes.map(|byte| (byte.unwrap_or(0) % period as u8).wrapping_sub(start));
        emitter.part_with_bits(Class::Vector, [u128::from_le_bytes(indices), 0])
    };
    let own = indices(emitter, 0);
    let picked = packed(emitter, TBL, [first, own]);
    if first == second {
        return picked;
    }
    let others = indices(emitter, 16);
    update(emitter, TBX, [picked, second, others])
}
