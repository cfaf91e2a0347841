//! Simpler values for a vector of which only some lanes matter.

use lindworm_analysis::integers::low_bits;
use lindworm_ir::Opcode::*;
use lindworm_ir::{Value, gc};

use super::Combiner;
use super::vector::{Mask, as_shuffle, lane_count, shuffle};
use crate::support::pattern::Patterns;

const MAX_DEPTH: u32 = 4;

/// A simpler vector that agrees with `value` on the `demanded` lanes.
pub fn reduce_lanes(cx: &mut Combiner, value: Value, demanded: u64) -> Option<Value> {
    reduce(cx, value, demanded, 0)
}

fn reduce(cx: &mut Combiner, value: Value, demanded: u64, depth: u32) -> Option<Value> {
    let all = low_bits(lane_count(cx, value)?);
    if demanded & all == 0 {
        return Some(cx.module.poison(cx.value_type(value)).into()).filter(|&it| it != value);
    }
    let inst = value
        .as_inst()
        .filter(|_| demanded != all && depth < MAX_DEPTH)?;
    let (opcode, operation) = (cx.opcode(inst), cx.operation(inst));
    let inserted = (opcode == InsertElement)
        .then(|| cx.literal(cx.operand(inst, 2)).filter(|&it| it < 64))
        .flatten();
    if inserted.is_some_and(|lane| demanded >> lane & 1 == 0) {
        return Some(cx.operand(inst, 0));
    }
    cx.sole(value)?;
    let (positions, demanded) = match opcode {
        Call => {
            let (rules, name) = cx.target_rules(inst)?;
            // Its declaration may not say that it can go.
            return (rules.lanes)(cx, inst, name, demanded)
                .inspect(|&narrower| cx.editor.replace(inst, narrower));
        }
        ShuffleVector => {
            let (first, second, mask) = as_shuffle(cx, value)?;
            let needed: Mask = mask
                .iter()
                .zip(0..)
                .map(|(source, lane)| source.filter(|_| demanded >> lane & 1 != 0))
                .collect();
            return (needed != mask).then(|| shuffle(cx, first, Some(second), &needed));
        }
        InsertElement => (0..1, demanded & !(1 << inserted?)),
        // Dividing by a lane of poison is undefined behaviour, whatever becomes of the result.
        UDiv | SDiv | URem | SRem => return None,
        _ if gc::is_address_cast(cx.module, cx, inst) => return None,
        _ if opcode.is_binary() => (0..2, demanded),
        _ if opcode.is_cast() && lane_count(cx, cx.operand(inst, 0)) == lane_count(cx, value) => {
            (0..1, demanded)
        }
        _ => return None,
    };
    let mut operands = cx.operands(inst).to_vec();
    let (position, simpler) = positions
        .into_iter()
        .find_map(|at| Some((at, reduce(cx, operands[at], demanded, depth + 1)?)))?;
    operands[position] = simpler;
    Some(cx.make(operation, &operands))
}
