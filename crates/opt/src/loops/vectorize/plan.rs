//! Finds the instructions of a loop that must become vectors, and whether all of them can.

use lindworm_analysis::Loop;
use lindworm_analysis::effects::{is_removable, is_speculatable};
use lindworm_analysis::recurrence::Assumption;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Inst, Opcode, Sort, Type, Value};
use lindworm_target::Machine;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Refusal;
use super::accesses::{self, Accesses};
use super::last::Last;
use super::narrow::{self, Lanes};
use super::reductions::{self, Reduction};
use crate::loops::fast_path::Handover;
use crate::support::lanes::{is_lane, lane_operands};

const MAX_SIZE: usize = 400;

/// What a phi that is no counter carries from round to round.
pub enum Carried {
    Reduction(Reduction),
    Last(Last),
    /// A value of the round before, which does not depend on it.
    Previous,
}

pub struct Plan<'a> {
    pub cycle: Loop<'a>,
    pub handover: Handover,
    /// For each of the handover's carried phis.
    pub carried: Vec<Carried>,

    /// The stores and all that they and the carried phis need, each after what leads to it.
    pub insts: Vec<Inst>,
    pub accesses: Accesses,
    pub assumptions: Vec<Assumption>,
    pub lanes: FxHashMap<Inst, Lanes>,
}

impl<'a> Plan<'a> {
    pub fn new(editor: &Editor, target: &Machine, cycle: Loop<'a>) -> Result<Self, Refusal> {
        for (count, inst) in cycle.insts(editor).enumerate() {
            check_effects(editor, inst)?;
            if count == MAX_SIZE {
                return Err("it is too long");
            }
        }
        let mut handover =
            Handover::new(editor, &cycle).ok_or("its rounds cannot be counted beforehand")?;
        let mut blocks = cycle.blocks().to_vec();
        blocks.order_by_key(|&block| cycle.flow.rank(block));
        let all: Vec<Inst> = blocks
            .iter()
            .flat_map(|&it| editor.block_insts(it))
            .collect();
        let classify = |&phi: &Inst| classify(editor, &cycle, &all, phi);
        let carried = handover
            .carried
            .iter()
            .map(classify)
            .collect::<Result<_, _>>()?;
        let (needed, mut accesses, assumptions) =
            find_needed(editor, &cycle, &all, &handover.carried)?;
        let insts: Vec<Inst> = all.into_iter().filter(|it| needed.contains(it)).collect();
        if insts.is_empty() {
            return Err("it stores nothing and sums up nothing");
        }
        accesses.arrange(editor, target, &cycle, &insts)?;
        if accesses.reads_ahead() {
            handover.keep_last_round();
        }
        let mut plan = Self {
            cycle,
            handover,
            carried,
            insts,
            accesses,
            assumptions,
            lanes: FxHashMap::default(),
        };
        plan.lanes = narrow::choose_lanes(editor, &plan);
        Ok(plan)
    }

    /// The phis that keep a value from the last round of some kind.
    pub fn lasts(&self) -> impl Iterator<Item = &Last> {
        self.carried.iter().filter_map(|it| match it {
            Carried::Last(last) => Some(last),
            _ => None,
        })
    }

    /// The type of the lanes in which an instruction's result is held.
    pub fn lane_type(&self, editor: &Editor, inst: Inst) -> Type {
        self.lanes
            .get(&inst)
            .map_or(editor.ty(inst), |it| it.result)
    }
}

fn check_effects(editor: &Editor, inst: Inst) -> Result<(), Refusal> {
    match editor.opcode(inst) {
        Opcode::Br | Opcode::CondBr => Ok(()),
        Opcode::Load | Opcode::Store if editor.access(inst).is_plain() => Ok(()),
        Opcode::Load | Opcode::Store => Err("an access is volatile or atomic"),
        Opcode::Switch => Err("it has a switch"),
        opcode if opcode.is_call() && lane_operands(editor, inst).is_none() => {
            Err("it makes a call")
        }
        _ if is_removable(editor.module, editor, inst) => Ok(()),
        _ => Err("an instruction in it has effects"),
    }
}

fn classify(editor: &Editor, cycle: &Loop, all: &[Inst], phi: Inst) -> Result<Carried, Refusal> {
    let next = editor.incoming_value(phi, cycle.latch);
    let position = |inst| all.iter().position(|&it| it == inst);
    let is_computed_first = next.as_inst().is_some_and(|next| {
        editor.opcode(next) != Opcode::Phi
            && editor
                .users(phi)
                .all(|user| position(user).is_none_or(|at| Some(at) > position(next)))
    });
    match is_computed_first && !cycle.is_invariant(editor, next) {
        true => Ok(Carried::Previous),
        false => match reductions::recognize(editor, cycle, all, phi) {
            Ok(reduction) => Ok(Carried::Reduction(reduction)),
            Err(refusal) => Last::recognize(editor, cycle, all, phi)
                .map(Carried::Last)
                .ok_or(refusal),
        },
    }
}

/// Whether a terminator chooses between two blocks of the loop.
pub fn is_fork(editor: &Editor, cycle: &Loop, inst: Inst) -> bool {
    editor.opcode(inst) == Opcode::CondBr && editor.destinations(inst).all(|to| cycle.contains(to))
}

/// Marks backwards from the stores, the forks and the carried phis.
fn find_needed(
    editor: &Editor,
    cycle: &Loop,
    all: &[Inst],
    carried: &[Inst],
) -> Result<(FxHashSet<Inst>, Accesses, Vec<Assumption>), Refusal> {
    let mut finder = accesses::Finder::new(editor, cycle);
    let is_root = |&&it: &&Inst| editor.opcode(it) == Opcode::Store || is_fork(editor, cycle, it);
    let mut pending: Vec<Value> = all
        .iter()
        .filter(is_root)
        .chain(carried)
        .map(|&it| it.into())
        .collect();
    let mut needed = FxHashSet::default();
    while let Some(value) = pending.pop() {
        let Some(inst) = value
            .as_inst()
            .filter(|&it| !cycle.is_invariant(editor, value) && needed.insert(it))
        else {
            continue;
        };
        let block = editor.block_of(inst);
        match editor.opcode(inst) {
            Opcode::CondBr => pending.push(editor.operand(inst, 0)),
            Opcode::Load | Opcode::Store => pending.extend(finder.add(inst)?),
            Opcode::Phi if !is_lane(editor.ty(inst)) => {
                return Err("a value in it cannot be a lane");
            }
            Opcode::Phi if block != cycle.header || carried.contains(&inst) => {
                pending.extend(editor.incoming(inst).map(|it| it.0))
            }
            Opcode::Phi if editor.ty(inst).is_int() => {}
            _ if !cycle.always_runs(block) && !is_speculatable(editor.module, editor, inst) => {
                return Err("an instruction under a condition may trap");
            }
            _ => pending.extend(
                lane_operands(editor, inst).ok_or("an instruction in it has no vector form")?,
            ),
        }
    }
    let (accesses, assumptions) = finder.finish();
    Ok((needed, accesses, assumptions))
}
