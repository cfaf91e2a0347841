//! Rules for loads, stores and stack slots that look no further than a few instructions.

use lindworm_analysis::alias::{Aliases, Location};
use lindworm_analysis::effects::{goes_on, reads_memory, writes_memory};
use lindworm_ir::edit::Change;
use lindworm_ir::{ConstantKind, Inst, Opcode, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::{Combiner, Reach};
use crate::support::pattern::{Op, Patterns};
use crate::support::ssa::is_lifetime_marker;

/// How many instructions a look backwards passes.
const WINDOW: usize = 8;

rules! {
    &mut Combiner;
    load {
        was_just_there;
    }
    store {
        stores_nothing;
        stores_before_bitcast;
        overwrites_last_store;
    }
    alloca {
        is_never_read;
    }
}

/// A load gives what was just stored or loaded at its address. A pipeline leaves this to `gvn`.
fn was_just_there(cx: &mut Combiner, op: &Op) -> Option<Value> {
    if cx.reach == Reach::Prune || !cx.access(cx.inst).is_plain() {
        return None;
    }
    let (location, mut aliases) = (Location::of(cx, cx.inst), Aliases::default());
    for inst in cx
        .preceding(cx.inst)
        .take(WINDOW)
        .collect::<SmallVec<[_; WINDOW]>>()
    {
        let value = match cx.opcode(inst) {
            Opcode::Load => Some(inst.into()),
            Opcode::Store => Some(cx.operand(inst, 0)),
            _ => None,
        };
        if let Some(value) =
            value.filter(|&it| cx.value_type(it) == op.ty && cx.access(inst).is_plain())
            && Location::of(cx, inst).offset_of(&location) == Some(0)
        {
            if value == inst.into() {
                cx.editor.keep_facts(inst, Change::StandsFor(cx.inst));
            }
            return Some(value);
        }
        if writes_memory(cx.module, cx, inst) && aliases.may_write(cx, inst, &location) {
            break;
        }
    }
    None
}

/// A store of poison or `undef` may leave what was there.
fn stores_nothing(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let kind = cx.module.constant(op.lhs.as_constant()?);
    (matches!(kind, ConstantKind::Poison | ConstantKind::Undef) && cx.access(cx.inst).is_plain())
        .then(|| cx.erase())?
}

/// A value that is reinterpreted only to be stored is stored as it was.
fn stores_before_bitcast(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let types = &cx.module.types;
    let is_bytes = |value| {
        types
            .bit_width(types.scalar(cx.value_type(value)))
            .is_some_and(|bits| bits % 8 == 0)
    };
    let is_address =
        |&it: &Value| (cx.value_type(it), cx.value_type(op.lhs)) == (Type::PTR, Type::I64);
    let address = || {
        cx.as_cast(op.lhs, Opcode::PtrToInt)
            .filter(is_address)
            .filter(|_| types.bit_width(Type::PTR) == Some(64))
    };
    let source = cx
        .as_cast(op.lhs, Opcode::BitCast)
        .filter(|&it| is_bytes(it) && is_bytes(op.lhs))
        .or_else(address)?;
    cx.access(cx.inst)
        .is_plain()
        .then(|| cx.change_operand(0, source))?
}

/// A store that is overwritten before anything could read it goes.
fn overwrites_last_store(cx: &mut Combiner, op: &Op) -> Option<Value> {
    let is_blind =
        |&inst: &Inst| !reads_memory(cx.module, cx, inst) && goes_on(cx.module, cx, inst);
    let is_same = |&inst: &Inst| {
        cx.opcode(inst) == Opcode::Store
            && cx.operand(inst, 1) == op.rhs
            && cx.value_type(cx.operand(inst, 0)) == cx.value_type(op.lhs)
    };
    let dead = cx
        .preceding(cx.inst)
        .take(WINDOW)
        .take_while(is_blind)
        .find(is_same)?;
    cx.editor.remove(dead);
    cx.changed()
}

/// A slot that is only written goes, with all that writes it.
fn is_never_read(cx: &mut Combiner, _: &Op) -> Option<Value> {
    remove_if_unread(cx, |_, _| false)
}

/// Removes the object that the instruction at hand makes, if it is only written and `is_release`d.
pub fn remove_if_unread(
    cx: &mut Combiner,
    is_release: impl Fn(&Combiner, Inst) -> bool,
) -> Option<Value> {
    const MAX_USES: usize = 256;
    let mut doomed: SmallVec<[Inst; 8]> = smallvec![cx.inst];
    let mut next = 0;
    while let Some(&pointer) = doomed.get(next) {
        next += 1;
        for operand in cx.uses(pointer) {
            let is_blind = match (cx.opcode(operand.user), operand.position) {
                (Opcode::GetElementPtr, 0) => true,
                (Opcode::Store, 1) => !cx.access(operand.user).volatile,
                (Opcode::Call, 1) => {
                    lindworm_analysis::alias::plain_transfer(cx, operand.user).is_some()
                        || is_lifetime_marker(cx, operand.user)
                        || is_release(cx, operand.user)
                }
                _ => false,
            };
            if !is_blind || doomed.len() == MAX_USES {
                return None;
            }
            doomed.push(operand.user);
        }
    }
    for &inst in doomed.iter().rev() {
        cx.editor.remove(inst);
    }
    cx.changed()
}
