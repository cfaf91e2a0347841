//! How far the address of a function's own object gets. The order of instructions is ignored.

use lindworm_ir::attributes::{AttributeKind, CaptureComponents, Captures};
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Inst, Opcode};
use smallvec::{SmallVec, smallvec};

use crate::effects::CallFacts;

/// An object with more uses counts as escaped.
const MAX_USES: usize = 512;
const MAX_MERGES: usize = 16;

/// Which pointers may lead to an object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exposure {
    /// Only its own, plus offsets.
    Private,
    /// Also phis and selects.
    Merged,
    /// Any.
    Escaped,
}

/// What a call may keep or return of a pointer that is its argument.
pub fn captured_by(editor: &Editor, facts: &CallFacts, argument: usize) -> CaptureComponents {
    let attributes = &editor.module.attributes;
    let [own, callee] = facts.parameter(argument).map(|set| {
        match attributes
            .int(set, AttributeKind::Captures)
            .map(Captures::unpack)
        {
            _ if attributes.has(set, AttributeKind::ByVal) => CaptureComponents::empty(),
            Some(captures) => captures.result | captures.other,
            None => CaptureComponents::all(),
        }
    });
    own & callee
}

/// Follows the uses of an object's address.
pub fn exposure(editor: &Editor, object: Inst) -> Exposure {
    let mut pending: SmallVec<[Inst; 16]> = smallvec![object];
    let (mut merges, mut budget) = (SmallVec::<[Inst; MAX_MERGES]>::new(), MAX_USES);
    while let Some(pointer) = pending.pop() {
        for Use { user, position } in editor.uses(pointer) {
            budget -= 1;
            match editor.opcode(user) {
                _ if budget == 0 => return Exposure::Escaped,
                Opcode::Load | Opcode::Store if editor.access(user).volatile => {
                    return Exposure::Escaped;
                }
                Opcode::Load | Opcode::ICmp => {}
                Opcode::Store if position == 1 => {}
                Opcode::AtomicRmw | Opcode::CmpXchg if position == 0 => {}
                Opcode::GetElementPtr if editor.ty(user).is_pointer() => pending.push(user),
                Opcode::Phi | Opcode::Select if merges.contains(&user) => {}
                Opcode::Phi | Opcode::Select if merges.len() < MAX_MERGES => {
                    merges.push(user);
                    pending.push(user);
                }
                Opcode::Call | Opcode::Invoke
                    if (1..=editor.call(user).argument_count as usize).contains(&position)
                        && !captured_by(
                            editor,
                            &CallFacts::of(editor.module, editor, user),
                            position - 1,
                        )
                        .intersects(CaptureComponents::PROVENANCE) => {}
                _ => return Exposure::Escaped,
            }
        }
    }
    if merges.is_empty() {
        Exposure::Private
    } else {
        Exposure::Merged
    }
}

/// Whether anything may compare the address of an object that is [`Exposure::Private`], and so tell
/// it from another object.
pub fn is_address_observed(editor: &Editor, object: Inst) -> bool {
    let mut pending: SmallVec<[Inst; 16]> = smallvec![object];
    while let Some(pointer) = pending.pop() {
        for Use { user, position } in editor.uses(pointer) {
            match editor.opcode(user) {
                Opcode::GetElementPtr => pending.push(user),
                Opcode::ICmp => return true,
                Opcode::Call | Opcode::Invoke => {
                    let facts = CallFacts::of(editor.module, editor, user);
                    if captured_by(editor, &facts, position - 1)
                        .contains(CaptureComponents::ADDRESS)
                    {
                        return true;
                    }
                }
                _ => {}
            }
        }
    }
    false
}
