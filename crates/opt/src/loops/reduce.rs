//! `loop-reduce`: computes an innermost loop's addresses from one counter.
//!
//! An address that follows a line, but takes extensions, products or sums to get there, becomes a
//! base from before the loop plus a multiple of the counter. Each base takes a register, so there
//! are only a few. The back end makes a variable of a multiple that no address can scale by.

use lindworm_analysis::address::strip_offsets;
use lindworm_analysis::recurrence::{Recurrence, Recurrences, Sum};
use lindworm_analysis::{Flow, Loop};
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Flags, Inst, Opcode, Type, Value};

use super::expander::Expander;
use crate::support::dead_code::{is_dead, remove_with_operands};

const MAX_BASES: usize = 6;
/// A longer loop has better uses for its registers.
const MAX_SIZE: usize = 200;

/// Says whether any address was changed.
pub fn run(editor: &mut Editor, flow: &mut Flow) -> bool {
    // A base may lie outside its object, where a collector could not follow it.
    editor.module.function(editor.function).collector.is_none()
        && super::for_innermost(editor, flow, reduce)
}

/// Whether an address is more than a base, a scaled counter and a constant.
fn takes_work(editor: &Editor, cycle: &Loop, address: Value) -> bool {
    let is_ready = |value: Value| {
        cycle.is_invariant(editor, value) || editor.made_by(value, Opcode::Phi).is_some()
    };
    let is_shifted = |value: Value| {
        let add = editor.made_by(value, Opcode::Add);
        add.is_some_and(|add| {
            is_ready(editor.operand(add, 0)) && editor.operand(add, 1).as_constant().is_some()
        })
    };
    let (base, _) = strip_offsets(editor, address);
    let step = editor
        .made_by(base, Opcode::GetElementPtr)
        .filter(|_| !is_ready(base));
    step.is_some_and(|step| {
        !editor
            .operands(step)
            .iter()
            .all(|&it| is_ready(it) || is_shifted(it))
    })
}

/// The addresses that are worth computing anew, and their lines.
fn addresses(editor: &Editor, cycle: &Loop) -> Vec<(Use, Recurrence)> {
    let mut lines = Recurrences::new(editor, *cycle);
    let addresses = cycle.insts(editor).filter_map(|user| {
        let position = [Opcode::Load, Opcode::Store]
            .iter()
            .position(|&it| it == editor.opcode(user))?;
        let address =
            Some(editor.operand(user, position)).filter(|&it| takes_work(editor, cycle, it))?;
        Some((
            Use { user, position },
            lines.of(address).filter(|line| line.step != 0)?,
        ))
    });
    addresses.collect()
}

fn reduce(editor: &mut Editor, cycle: Loop) {
    let is_call = |inst| editor.opcode(inst).is_call() && editor.intrinsic(inst).is_none();
    if cycle
        .insts(editor)
        .enumerate()
        .any(|(count, inst)| count > MAX_SIZE || is_call(inst))
    {
        return;
    }
    if addresses(editor, &cycle).is_empty() {
        return;
    }
    let (counter, first) = unit_counter(editor, &cycle);
    let mut bases: Vec<(Recurrence, Value)> = Vec::new();
    for (by, line) in addresses(editor, &cycle) {
        let mut start = line.start.plus(&first, line.step.wrapping_neg());
        let offset = std::mem::take(&mut start.constant);
        let line = Recurrence {
            start,
            step: line.step,
        };
        let known = bases
            .iter()
            .find(|it| it.0.step == line.step && it.0.start.distance_to(&line.start).is_some());
        let moving = match known {
            Some(known) => known.1,
            None if bases.len() == MAX_BASES => continue,
            None => {
                let base =
                    Expander::new(editor, editor.terminator(cycle.preheader)).address(&line.start);
                let moving = Expander::new(editor, editor.insertion_point(cycle.header))
                    .advance(base, counter, line.step);
                bases.push((line, moving));
                moving
            }
        };
        let (old, new) = (
            editor.operand(by.user, by.position),
            editor.at(by.user).offset(Flags::empty(), moving, offset),
        );
        editor.set_operand(by.user, by.position, new);
        if let Some(old) = old.as_inst().filter(|&it| is_dead(editor, it)) {
            remove_with_operands(editor, old);
        }
    }
}

/// A phi of 64 bits that counts up by one, which is made if need be, and its first value.
fn unit_counter(editor: &mut Editor, cycle: &Loop) -> (Value, Sum) {
    let mut lines = Recurrences::new(editor, *cycle);
    let found = editor.phis(cycle.header).find(|&phi| {
        editor.ty(phi) == Type::I64 && lines.of(phi.into()).is_some_and(|it| it.step == 1)
    });
    if let Some(phi) = found {
        rule_out_poison(editor, cycle, phi);
        let line = Recurrences::new(editor, *cycle).of(phi.into());
        return (phi.into(), line.expect("it still counts").start);
    }
    let (phi, zero) = (
        editor.add_phi(cycle.header, Type::I64),
        editor.module.zero(Type::I64),
    );
    let next = editor
        .at(editor.terminator(cycle.latch))
        .binary_with(Opcode::Add, phi.into(), 1);
    editor.push_operands(
        phi,
        &[
            zero.into(),
            cycle.preheader.into(),
            next,
            cycle.latch.into(),
        ],
    );
    (phi.into(), Sum::default())
}

/// Makes a counter a number in every round, since the addresses may have had nothing to do with it.
fn rule_out_poison(editor: &mut Editor, cycle: &Loop, counter: Inst) {
    let [start, next] = [cycle.preheader, cycle.latch].map(|it| editor.incoming_value(counter, it));
    if editor
        .module
        .as_unsigned(start)
        .is_some_and(|it| it <= u32::MAX.into())
    {
        return;
    }
    let frozen = Expander::new(editor, editor.terminator(cycle.preheader)).freeze(start);
    let position = editor.incoming_position(counter, cycle.preheader);
    editor.set_operand(counter, position.expect("an entry"), frozen);
    editor.set_flags(next.as_inst().expect("an `add`"), Flags::empty());
}
