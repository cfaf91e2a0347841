//! Chooses how many lanes a loop gets, and how many vectors of them between two tests.

use lindworm_analysis::dependence::{self, Check};
use lindworm_ir::Intrinsic;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Opcode, Type};
use lindworm_target::Machine;
use lindworm_target::costs::{LANE_MOVE, LaneWork};

use super::Refusal;
use super::accesses::{Way, element};
use super::memory::packed_record;
use super::plan::{Carried, Plan};
use super::reductions::Reduction;
use crate::support::lanes::{bits_of, work};

const MAX_CHECKS: usize = 12;
const MAX_LANES: u64 = 64;
/// The counter's step, its test and the branch.
const OVERHEAD: u32 = 2;
/// The most vectors between two tests, and what they may cost together.
const MAX_PARTS: u32 = 4;
const MAX_UNROLLED_COST: u32 = 64;

pub struct Choice {
    pub lanes: u32,
    pub parts: u32,
    /// The lanes of a second loop, for the rounds that the first leaves.
    pub tail: Option<u32>,
    pub checks: Vec<Check>,
}

pub fn choose(
    editor: &Editor,
    target: &Machine,
    plan: &Plan,
    is_forced: bool,
) -> Result<Choice, Refusal> {
    let asked = |name| {
        plan.cycle
            .hint(editor, name)
            .filter(|it| it.is_power_of_two())
            .map(|it| it.min(MAX_LANES) as u32)
    };
    let trips = plan.handover.constant_trips().unwrap_or(u64::MAX);
    let mut lanes = asked("vectorize.width").unwrap_or_else(|| natural_lanes(editor, target, plan));
    let checks = loop {
        match dependence::checks(editor, &plan.accesses.list, lanes) {
            _ if lanes < 2 => {
                return Err(
                    "a round may depend on what an earlier one stores, or there are too few",
                );
            }
            Some(checks) if u64::from(lanes) <= trips => break checks,
            _ => lanes /= 2,
        }
    };
    if checks.len() + plan.assumptions.len() > MAX_CHECKS {
        return Err("too many of its arrays may overlap");
    }
    let (scalar, vector) = costs(editor, target, plan, lanes);
    if !is_forced && vector + vector / 8 >= lanes * scalar {
        return Err("vectors would be no faster");
    }
    let registers = plan
        .insts
        .iter()
        .map(|&it| target.registers(held_type(editor, plan, it), lanes))
        .max();
    // A large function gets less code: fewer parts, and no second loop for just a few rounds.
    let is_large = crate::editing::is_large(editor);
    let most_parts = if is_large { MAX_PARTS / 2 } else { MAX_PARTS };
    let fitting = (most_parts / registers.unwrap_or(1)).min(MAX_UNROLLED_COST / vector);
    let fitting = u64::from(fitting).min(trips / u64::from(2 * lanes)).max(1);
    let parts = asked("interleave.count").unwrap_or(1 << fitting.ilog2());
    let tail = if lanes > 8 { (lanes / 4).max(8) } else { lanes };
    let is_left = trips % u64::from(lanes * parts) >= tail.into();
    Ok(Choice {
        lanes,
        parts,
        tail: (is_left && tail < lanes * parts && !(is_large && lanes * parts <= 8))
            .then_some(tail),
        checks,
    })
}

fn held_type(editor: &Editor, plan: &Plan, inst: Inst) -> Type {
    match editor.opcode(inst) {
        Opcode::Load | Opcode::Store => match plan.accesses.ways[plan.accesses.find(inst)] {
            Way::Field(group, _) => {
                packed_record(editor, plan, group).unwrap_or(element(editor, inst))
            }
            _ => element(editor, inst),
        },
        Opcode::CondBr => Type::I1,
        _ => plan.lane_type(editor, inst),
    }
}

/// As many as fill a register with the widest element that is loaded, stored or summed up, unless
/// a value in between would then need more than two.
fn natural_lanes(editor: &Editor, target: &Machine, plan: &Plan) -> u32 {
    let bytes = |ty| bits_of(ty).div_ceil(8);
    let elements = plan.accesses.list.iter().map(|it| element(editor, it.inst));
    let sums = plan
        .handover
        .carried
        .iter()
        .zip(&plan.carried)
        .filter(|it| !matches!(it.1, Carried::Previous));
    let outer = elements
        .chain(sums.map(|it| editor.ty(*it.0)))
        .map(bytes)
        .max();
    let inner = plan
        .insts
        .iter()
        .map(|&it| bytes(held_type(editor, plan, it)))
        .max();
    let lanes = target.vector_bytes() / outer.unwrap_or(1).max(inner.unwrap_or(1) / 2);
    if only_adds_up_narrow_numbers(editor, plan) {
        2 * lanes
    } else {
        lanes
    }
}

/// Whether a loop only sums bytes or shorts into `i32`s. Processors add neighbours among those at once.
fn only_adds_up_narrow_numbers(editor: &Editor, plan: &Plan) -> bool {
    let is_narrow_load =
        |inst| editor.opcode(inst) == Opcode::Load && bits_of(editor.ty(inst)) <= 16;
    let is_sum = |(&phi, kind): (&Inst, &Carried)| {
        editor.ty(phi) == Type::I32
            && matches!(
                kind,
                Carried::Reduction(Reduction::By(Intrinsic::VectorReduceAdd))
            )
    };
    plan.accesses.list.iter().all(|it| is_narrow_load(it.inst))
        && plan.handover.carried.iter().zip(&plan.carried).all(is_sum)
        && plan
            .insts
            .iter()
            .all(|&it| bits_of(held_type(editor, plan, it)) <= 32)
}

/// What one round costs now, and what so many lanes would.
fn costs(editor: &Editor, target: &Machine, plan: &Plan, lanes: u32) -> (u32, u32) {
    let registers = |inst| target.registers(held_type(editor, plan, inst), lanes);
    let cost = |&inst: &Inst| match editor.opcode(inst) {
        Opcode::Load | Opcode::Store => {
            let vector = match plan.accesses.ways[plan.accesses.find(inst)] {
                Way::Whole => registers(inst),
                Way::Masked => 3 * registers(inst),
                Way::Fixed => 0,
                Way::Field(group, _) if packed_record(editor, plan, group).is_some() => {
                    3 * registers(inst)
                }
                Way::Field(group, _) => {
                    (1 + plan.accesses.groups[group].fields.len() as u32) * registers(inst)
                }
                Way::Strided => lanes * (1 + LANE_MOVE),
                Way::Gathered(gather) => lanes.div_ceil(gather.sharing) * (1 + 2 * LANE_MOVE),
            };
            (1, vector)
        }
        // A branch that depends on data is often guessed wrongly.
        Opcode::CondBr => (3, 2),
        Opcode::Phi if editor.block_of(inst) == plan.cycle.header => (0, registers(inst)),
        Opcode::Phi => (0, 2 * registers(inst)),
        _ => {
            let work = lane_work(editor, plan, inst);
            let is_gone = work.from == work.to && work.opcode.is_cast();
            (
                target.scalar_cost(work),
                if is_gone {
                    0
                } else {
                    target.vector_cost(work, lanes)
                },
            )
        }
    };
    plan.insts
        .iter()
        .map(cost)
        .fold((OVERHEAD, OVERHEAD), |sum, it| (sum.0 + it.0, sum.1 + it.1))
}

fn lane_work(editor: &Editor, plan: &Plan, inst: Inst) -> LaneWork {
    let (opcode, operands) = (editor.opcode(inst), editor.operands(inst));
    let first = operands[usize::from(matches!(opcode, Opcode::Call | Opcode::Select))];
    let held = first
        .as_inst()
        .map_or(editor.value_type(first), |it| plan.lane_type(editor, it));
    let from = plan.lanes[&inst].operands.filter(|_| !opcode.is_cast());
    let from = from.unwrap_or(if opcode.is_cast() {
        held
    } else {
        editor.value_type(first)
    });
    let work = work(editor, inst, from, plan.lane_type(editor, inst), |value| {
        plan.cycle.is_invariant(editor, value)
    });
    // The back end shifts and adds for a factor that is next to a power of two.
    let is_near_power =
        |it: u128| it > 2 && ((it - 1).is_power_of_two() || (it + 1).is_power_of_two());
    match opcode == Opcode::Mul
        && editor
            .module
            .as_unsigned(operands[1])
            .is_some_and(is_near_power)
    {
        true => LaneWork {
            opcode: Opcode::Shl,
            ..work
        },
        false => work,
    }
}
