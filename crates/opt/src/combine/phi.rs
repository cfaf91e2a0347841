//! Rules for phis, and for operations that are simpler on each value that a phi or select merges.

use lindworm_analysis::effects::is_speculatable;
use lindworm_ir::{Block, Constant, ConstantKind, Inst, Opcode, Type, Value};
use smallvec::SmallVec;

use super::Combiner;
use crate::support::pattern::{Op, Patterns};
use crate::support::simplify::is_never_poison;

/// Operations are not moved into a phi with more entries.
const MAX_ENTRIES: usize = 32;

/// How many of a block's earlier phis are compared with one.
const MAX_TWINS: usize = 8;

rules! {
    &mut Combiner;
    phi {
        feeds_only_itself;
        repeats_a_condition;
        has_a_twin;
    }
    merge_operand {
        moves_into_select "add (select a C D) E" "icmp (select a C D) E" "zext.8 (select a (add C 0) D)" "icmp (select a x C) D"
            "udiv (select a C D) E";
        moves_into_phi;
    }
}

/// The one value that a phi can have.
pub fn simplify(cx: &Combiner, phi: Inst) -> Option<Value> {
    let (mut only, mut has_undef, mut has_poison) = (None, false, false);
    for (value, _) in cx.incoming(phi).filter(|it| it.0 != phi.into()) {
        match value.as_constant().map(|it| cx.module.constant(it)) {
            Some(ConstantKind::Undef) => has_undef = true,
            Some(ConstantKind::Poison) => has_poison = true,
            _ if *only.get_or_insert(value) != value => return None,
            _ => {}
        }
    }
    let Some(only) = only else {
        return Some(cx.module.undef(cx.ty(phi)).into());
    };
    let is_there = || cx.flow.is_available(cx, only, cx.block_of(phi));
    (!has_undef && !has_poison || is_there() && (!has_undef || is_never_poison(cx, only)))
        .then_some(only)
}

/// A phi whose value only goes round a loop, as an unused counter's does, is dead.
fn feeds_only_itself(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let chain = std::iter::successors(cx.only_user(cx.inst), |&user| cx.only_user(user));
    let is_harmless =
        |&user: &Inst| cx.opcode(user) == Opcode::Phi || is_speculatable(cx.module, cx, user);
    let is_cycle = chain
        .take(4)
        .take_while(is_harmless)
        .any(|user| user == cx.inst);
    is_cycle.then(|| cx.module.poison(op.ty).into())
}

/// `phi [true, a's side], [false, the other side]` => `a`, after a branch on `a`
fn repeats_a_condition(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let &[first, from_first, second, from_second] = cx.operands(cx.inst) else {
        return None;
    };
    if op.ty != Type::I1 || cx.literal(first)? == cx.literal(second)? {
        return None;
    }
    let block = cx.block_of(cx.inst);
    let top = cx.flow.dominators().parent(block)?;
    let branch = cx.made_by(cx.terminator(top).into(), Opcode::CondBr)?;
    let follows = |position, from: Value| {
        let (side, from) = (
            cx.block_operand(branch, position),
            from.as_block().expect("a block"),
        );
        if side == block {
            from == top
        } else {
            cx.only_predecessor(side).is_some() && cx.flow.dominates(side, from)
        }
    };
    let on_true = match () {
        () if follows(1, from_first) && follows(2, from_second) => first,
        () if follows(2, from_first) && follows(1, from_second) => second,
        () => return None,
    };
    let (condition, place) = (cx.operand(branch, 0), cx.insertion_point(block));
    if on_true == Constant::TRUE.into() {
        return Some(condition);
    }
    (!cx.opcode(place).is_pad()).then(|| cx.editor.at(place).binary_with(Opcode::Xor, condition, 1))
}

/// Two phis with the same entries are one.
fn has_a_twin(cx: &mut Combiner, _: &Op) -> Option<Value> {
    let is_twin = |&other: &Inst| {
        cx.operands(other) == cx.operands(cx.inst) && cx.flags(other) == cx.flags(cx.inst)
    };
    cx.preceding(cx.inst)
        .take(MAX_TWINS)
        .find(is_twin)
        .map(Value::from)
}

/// The operands of the instruction at hand, if all but the first are constants.
fn with_constant_rest(cx: &Combiner) -> Option<SmallVec<[Value; 4]>> {
    let operands = cx.operands(cx.inst);
    operands[1..]
        .iter()
        .all(|it| it.as_constant().is_some())
        .then(|| operands.into())
}

/// `(select a, C, D) + E` => `select a, C + E, D + E`. A test may have one arm that is no literal.
fn moves_into_select(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let [condition, yes, no] = cx
        .as_select(op.lhs)
        .filter(|it| cx.value_type(it[0]) == Type::I1)?;
    let (operands, operation) = (with_constant_rest(cx)?, cx.operation(cx.inst));
    let on = |arm| [&[arm], &operands[1..]].concat();
    let results = [yes, no].map(|arm| super::simplify(cx, operation, &on(arm)));
    let is_sole = cx.has_one_use(op.lhs);
    let [yes, no] = match results {
        [Some(yes), Some(no)]
            if is_sole || op.opcode == Opcode::ICmp || op.opcode == Opcode::ExtractValue =>
        {
            [yes, no]
        }
        _ if !is_sole || op.opcode != Opcode::ICmp => return None,
        [Some(yes), None] => [yes, cx.make(operation, &on(no))],
        [None, Some(no)] => [cx.make(operation, &on(yes)), no],
        _ => return None,
    };
    Some(cx.select(condition, yes, no))
}

/// `(phi C, D, x) + E` => `phi C + E, D + E, x + E`; and members of a phi become phis of members.
fn moves_into_phi(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let phi = cx
        .made_by(op.lhs, Opcode::Phi)
        .filter(|&it| cx.incoming(it).len() <= MAX_ENTRIES)?;
    let (mut operands, operation, block) = (
        with_constant_rest(cx)?,
        cx.operation(cx.inst),
        cx.block_of(phi),
    );
    let takes_apart = op.opcode == Opcode::ExtractValue
        && cx
            .users(phi)
            .all(|it| cx.opcode(it) == Opcode::ExtractValue);
    if !takes_apart && (!cx.has_one_use(phi) || cx.block_of(cx.inst) != block) {
        return None;
    }
    let mut entries: SmallVec<[(Value, Option<Value>, Block); 4]> = SmallVec::new();
    let mut copies = 0;
    for (value, from) in cx.incoming(phi) {
        operands[0] = value;
        let is_promising =
            takes_apart || value.as_constant().is_some() || cx.as_extension(value).is_some();
        let simpler = is_promising
            .then(|| super::simplify(cx, operation, &operands))
            .flatten();
        let can_hold_copy = || match takes_apart {
            true => value != cx.terminator(from).into() && !cx.opcode(cx.terminator(from)).is_pad(),
            false => cx.only_successor(from).is_some() && is_speculatable(cx.module, cx, cx.inst),
        };
        let goes_back = cx.flow.rank(from) >= cx.flow.rank(block);
        copies += usize::from(
            simpler.is_none() && !(op.opcode == Opcode::ICmp && cx.as_extension(value).is_some()),
        );
        if simpler == Some(cx.inst.into()) || simpler.is_none() && (goes_back || !can_hold_copy()) {
            return None;
        }
        entries.push((value, simpler, from));
    }
    if copies == entries.len() || copies > 1 && !takes_apart {
        return None;
    }
    let merged = cx.editor.add_phi(block, op.ty);
    for (value, simpler, from) in entries {
        operands[0] = value;
        let repeated = cx
            .incoming_position(merged, from)
            .map(|at| cx.operand(merged, at));
        let copy = || {
            cx.editor
                .duplicate(cx.inst, cx.editor.terminator(from), &operands)
                .into()
        };
        let value = simpler.or(repeated).unwrap_or_else(copy);
        cx.editor.add_incoming(merged, value, from);
    }
    Some(merged.into())
}
