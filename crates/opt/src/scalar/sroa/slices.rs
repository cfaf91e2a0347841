//! Finds which bytes of a slot each instruction touches.

use std::ops::Range;

use lindworm_analysis::address::{constant_offset, size_of, store_size_of};
use lindworm_analysis::alias::plain_transfer;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::{Inst, Opcode, Sort, Type};
use smallvec::{SmallVec, smallvec};

use super::prepare::can_take_apart;
use crate::support::ssa::is_lifetime_marker;

/// One instruction's use of some bytes.
pub struct Slice {
    pub bytes: Range<u64>,
    pub by: Use,
    /// What is loaded or stored; `None` for a `memcpy`, `memmove` or `memset`.
    pub ty: Option<Type>,
}

/// All that uses a slot.
#[derive(Default)]
pub struct Uses {
    pub slices: Vec<Slice>,
    pub markers: SmallVec<[Inst; 4]>,
    /// The offsets from the slot, each after its base.
    pub addresses: SmallVec<[Inst; 16]>,
    /// Phis, selects and accesses of aggregates, which must be rewritten first.
    pub obstacles: SmallVec<[Inst; 2]>,
}

/// The uses of a slot, unless one is at an unknown offset or lets its address escape.
pub fn collect(editor: &Editor, slot: Inst) -> Option<Uses> {
    let (module, mut uses) = (editor.module, Uses::default());
    let size = size_of(module, editor.allocation(slot).ty)?;
    let mut pending: SmallVec<[(Inst, i64); 16]> = smallvec![(slot, 0)];
    while let Some((pointer, offset)) = pending.pop() {
        for by @ Use { user, position } in editor.uses(pointer) {
            let ty = match (editor.opcode(user), position) {
                (Opcode::Load | Opcode::Store, _) if !editor.access(user).is_plain() => {
                    return None;
                }
                (Opcode::Load, _) => Some(editor.ty(user)),
                (Opcode::Store, 1) => Some(editor.value_type(editor.operand(user, 0))),
                (Opcode::GetElementPtr, 0) => {
                    uses.addresses.push(user);
                    pending.push((user, offset.checked_add(constant_offset(editor, user)?)?));
                    continue;
                }
                (Opcode::Phi | Opcode::Select, _) => {
                    uses.obstacles.push(user);
                    continue;
                }
                (Opcode::Call, 1) if is_lifetime_marker(editor, user) => {
                    uses.markers.push(user);
                    continue;
                }
                (Opcode::Call, 1 | 2) => plain_transfer(editor, user).map(|_| None)?,
                _ => return None,
            };
            let length = match ty {
                Some(ty) => store_size_of(module, ty)?,
                None => module
                    .as_unsigned(editor.operand(user, 3))?
                    .try_into()
                    .ok()?,
            };
            if ty.is_some_and(|ty| can_take_apart(module, ty)) {
                uses.obstacles.push(user);
                continue;
            }
            let start = u64::try_from(offset).ok()?;
            let end = start
                .checked_add(length)
                .filter(|&end| end <= size && length > 0)?;
            uses.slices.push(Slice {
                bytes: start..end,
                by,
                ty,
            });
        }
    }
    let mut transfers: SmallVec<[Inst; 8]> = uses
        .slices
        .iter()
        .filter(|it| it.ty.is_none())
        .map(|it| it.by.user)
        .collect();
    transfers.order();
    let copies_within = transfers.windows(2).any(|pair| pair[0] == pair[1]);
    (!copies_within).then_some(uses)
}
