//! Operands and the lists of uses. Only instructions, arguments and blocks have such lists.

use smallvec::SmallVec;

use super::{Editor, Link, NONE};
use crate::{Block, Inst, Opcode, Operation, Value};

/// One operand of one instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Use {
    /// The instruction.
    pub user: Inst,
    /// Which of its operands.
    pub position: usize,
}

impl Editor<'_> {
    /// The head of the list that `user`'s operand belongs in.
    #[inline(always)]
    fn list_head(&mut self, user: Inst, operand: Value) -> Option<&mut u32> {
        if let Some(inst) = operand.as_inst() {
            return Some(&mut self.nodes[inst.index()].first_use);
        }
        let block = &mut self.blocks[operand.as_block()?.index()];
        if self.table.opcode(user) == Opcode::Phi {
            return Some(&mut block.first_mention);
        }
        self.flow_version += 1;
        Some(&mut block.first_edge)
    }

    #[inline(always)]
    pub(super) fn link(&mut self, user: Inst, slot: usize) {
        self.link_to(user, slot, self.table.operand_pool()[slot]);
    }

    /// The same, for a caller who knows what the slot holds.
    #[inline(always)]
    pub(super) fn link_to(&mut self, user: Inst, slot: usize, operand: Value) {
        let Some(head) = self.list_head(user, operand) else {
            return;
        };
        let next = std::mem::replace(head, slot as u32);
        let previous = NONE;
        self.links[slot] = Link {
            user,
            previous,
            next,
        };
        if let Some(next) = self.links.get_mut(next as usize) {
            next.previous = slot as u32;
        }
    }

    #[inline(always)]
    pub(super) fn unlink(&mut self, user: Inst, slot: usize) {
        let operand = self.table.operand_pool()[slot];
        if operand.as_constant().is_none() {
            self.unlink_local(user, slot, operand);
        }
    }

    #[inline(always)]
    fn unlink_local(&mut self, user: Inst, slot: usize, operand: Value) {
        let Link { previous, next, .. } = self.links[slot];
        let Some(head) = self.list_head(user, operand) else {
            return;
        };
        match previous {
            NONE => *head = next,
            _ => self.links[previous as usize].next = next,
        }
        if let Some(next) = self.links.get_mut(next as usize) {
            next.previous = previous;
        }
        if let Some(inst) = operand.as_inst() {
            match self.links.get(self.nodes[inst.index()].first_use as usize) {
                None => self.touch(inst),
                Some(&Link {
                    user, next: NONE, ..
                }) => self.touch(user),
                Some(_) => {}
            }
        }
    }

    #[inline]
    pub(super) fn slots(&self, first: u32) -> impl Iterator<Item = (usize, Inst)> + Clone + '_ {
        let mut slot = first as usize;
        std::iter::from_fn(move || {
            let link = self.links.get(slot)?;
            Some((std::mem::replace(&mut slot, link.next as usize), link.user))
        })
    }

    #[inline]
    pub(super) fn as_use(&self, (slot, user): (usize, Inst)) -> Use {
        let position = slot - self.operand_range(user).start;
        Use { user, position }
    }

    /// The instructions that use a value, once for each use.
    #[inline]
    pub fn users(&self, inst: Inst) -> impl Iterator<Item = Inst> + Clone + '_ {
        self.slots(self.nodes[inst.index()].first_use)
            .map(|(_, user)| user)
    }

    /// The uses of a value.
    #[inline]
    pub fn uses(&self, inst: Inst) -> impl Iterator<Item = Use> + Clone + '_ {
        self.slots(self.nodes[inst.index()].first_use)
            .map(|slot| self.as_use(slot))
    }

    /// Whether anything uses a value.
    #[inline]
    pub fn is_used(&self, inst: Inst) -> bool {
        self.nodes[inst.index()].first_use != NONE
    }

    /// The user of a value that has exactly one use.
    #[inline]
    pub fn only_user(&self, inst: Inst) -> Option<Inst> {
        let link = self
            .links
            .get(self.nodes[inst.index()].first_use as usize)?;
        (link.next == NONE).then_some(link.user)
    }

    /// Whether a value is an argument or instruction with exactly one use.
    #[inline]
    pub fn has_one_use(&self, value: impl Into<Value>) -> bool {
        let inst = value.into().as_inst();
        inst.is_some_and(|inst| self.only_user(inst).is_some())
    }

    /// The block where a use reads its value: for a phi, the one that the value comes from.
    #[inline]
    pub fn block_of_use(&self, Use { user, position }: Use) -> Block {
        match self.opcode(user) {
            Opcode::Phi => self.block_operand(user, position + 1),
            _ => self.block_of(user),
        }
    }

    #[inline]
    pub(super) fn set_slot(&mut self, user: Inst, slot: usize, value: Value) {
        self.unlink(user, slot);
        self.table.operand_pool_mut()[slot] = value;
        self.link_to(user, slot, value);
        self.touch(user);
    }

    /// Changes one operand.
    #[inline]
    pub fn set_operand(&mut self, inst: Inst, position: usize, value: impl Into<Value>) {
        let slots = self.operand_range(inst);
        assert!(position < slots.len(), "the instruction has this operand");
        self.set_slot(inst, slots.start + position, value.into());
    }

    /// Gives an instruction a new list of operands, of any length.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.truncate_operands(inst, 0);
        self.push_operands(inst, operands);
    }

    /// Makes an instruction another one with the same value. It must not be or become a phi.
    pub fn rewrite(&mut self, inst: Inst, operation: Operation, operands: &[Value]) {
        self.set_operation(inst, operation);
        self.set_operands(inst, operands);
    }

    /// Drops all but the first operands.
    pub fn truncate_operands(&mut self, inst: Inst, count: usize) {
        let slots = self.operand_range(inst);
        for slot in slots.start + count..slots.end {
            self.unlink(inst, slot);
        }
        self.table
            .set_operand_range(inst, slots.start..slots.start + count);
        self.touch(inst);
    }

    /// Appends operands, in amortized constant time for each.
    pub fn push_operands(&mut self, inst: Inst, more: &[Value]) {
        let old = self.operand_range(inst);
        let count = old.len() + more.len();
        let mut start = old.start;
        if count > self.nodes[inst.index()].room as usize {
            let room = count + old.len();
            start = self.table.grow_pool(room);
            self.links.resize(start + room, Link::UNUSED);
            self.nodes[inst.index()].room = room as u32;
            for (from, to) in old.clone().zip(start..) {
                self.table.operand_pool_mut()[to] = self.table.operand_pool()[from];
                self.link(inst, to);
                self.unlink(inst, from);
            }
        }
        for (slot, &operand) in (start + old.len()..).zip(more) {
            self.table.operand_pool_mut()[slot] = operand;
            self.link_to(inst, slot, operand);
        }
        self.table.set_operand_range(inst, start..start + count);
        self.touch(inst);
    }

    /// Drops two operands of a phi or switch. The last two take their place.
    pub fn remove_pair(&mut self, inst: Inst, position: usize) {
        let last = self.operands(inst).len() - 2;
        if position != last {
            self.set_operand(inst, position, self.operand(inst, last));
            self.set_operand(inst, position + 1, self.operand(inst, last + 1));
        }
        self.truncate_operands(inst, last);
    }

    /// Makes all that use `old` use `new`, debug records included.
    pub fn replace_uses(&mut self, old: Inst, new: impl Into<Value>) {
        let mut new = new.into();
        if new == old.into() {
            // Only code that never runs can be defined as itself.
            new = self.module.poison(self.ty(old)).into();
        }
        let mut slot = std::mem::replace(&mut self.nodes[old.index()].first_use, NONE) as usize;
        while let Some(&Link { user, next, .. }) = self.links.get(slot) {
            self.table.operand_pool_mut()[slot] = new;
            self.link_to(user, slot, new);
            self.touch(user);
            slot = next as usize;
        }
        self.records.forward(old, new);
    }

    /// Makes the uses of `old` that pass a test use `new`.
    pub fn replace_uses_if(
        &mut self,
        old: Inst,
        new: impl Into<Value>,
        mut test: impl FnMut(&Self, Use) -> bool,
    ) {
        let chosen: SmallVec<[Use; 8]> = self.uses(old).filter(|&it| test(self, it)).collect();
        let new = new.into();
        for Use { user, position } in chosen {
            self.set_operand(user, position, new);
        }
    }

    /// Removes an instruction, and makes all that used it use `new`.
    #[inline]
    pub fn replace(&mut self, old: Inst, new: impl Into<Value>) {
        self.replace_uses(old, new);
        self.remove(old);
    }
}
