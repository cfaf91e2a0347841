//! Operands, and the lists of uses, which exist from the first time that one is asked for.
//!
//! Everything has such a list but the small integers. The newest use comes first.

use rustc_hash::FxHashMap;

use super::{NONE, OpenBodies, Use};
use crate::{Inst, Sort, Value};

/// An operand's place in the list of uses of what it names.
#[derive(Clone, Copy)]
struct Link {
    user: Inst,
    previous: u32,
    next: u32,
}

#[derive(Default)]
pub(super) struct Uses {
    heads: FxHashMap<Value, u32>,
    /// One for each operand in the pool.
    links: Vec<Link>,
}

impl Uses {
    /// Puts a slot in a value's list, where its link says.
    fn insert(&mut self, value: Value, slot: usize, link: Link) {
        if self.links.len() <= slot {
            self.links.resize(slot + 1, link);
        }
        self.links[slot] = link;
        match self.links.get_mut(link.previous as usize) {
            Some(previous) => previous.next = slot as u32,
            None => drop(self.heads.insert(value, slot as u32)),
        }
        if let Some(next) = self.links.get_mut(link.next as usize) {
            next.previous = slot as u32;
        }
    }

    fn link(&mut self, user: Inst, value: Value, slot: usize) {
        if value.as_small().is_none() {
            let next = self.heads.get(&value).copied().unwrap_or(NONE);
            self.insert(
                value,
                slot,
                Link {
                    user,
                    previous: NONE,
                    next,
                },
            );
        }
    }

    fn unlink(&mut self, value: Value, slot: usize) {
        if value.as_small().is_some() {
            return;
        }
        let Link { previous, next, .. } = self.links[slot];
        match self.links.get_mut(previous as usize) {
            Some(previous) => previous.next = next,
            None if next == NONE => drop(self.heads.remove(&value)),
            None => drop(self.heads.insert(value, next)),
        }
        if let Some(next) = self.links.get_mut(next as usize) {
            next.previous = previous;
        }
    }
}

impl OpenBodies {
    fn lists(&mut self) -> &mut Uses {
        self.uses.get_or_insert_with(|| {
            let (mut uses, table) = (Uses::default(), &self.table);
            let mut users = Vec::from_iter((0..table.inst_count()).map(Inst::from_index));
            // The pool is in the order of making, even where ids have been reused.
            users.order_by_key(|&user| table.operand_range(user).start);
            for user in users {
                for slot in table.operand_range(user) {
                    uses.link(user, table.operand_pool()[slot], slot);
                }
            }
            uses
        })
    }

    pub(super) fn link_operands(&mut self, user: Inst, first: usize) {
        if let Some(uses) = &mut self.uses {
            for slot in self.table.operand_range(user).skip(first) {
                uses.link(user, self.table.operand_pool()[slot], slot);
            }
        }
    }

    fn use_at(&mut self, slot: u32) -> Option<Use> {
        let user = self.lists().links.get(slot as usize)?.user;
        let position = slot as usize - self.operand_range(user).start;
        Some(Use { user, position })
    }

    /// The newest use of a value.
    pub fn first_use(&mut self, value: Value) -> Option<Use> {
        let slot = *self.lists().heads.get(&value)?;
        self.use_at(slot)
    }

    /// The next older use of the same value.
    pub fn next_use(&mut self, Use { user, position }: Use) -> Option<Use> {
        let slot = self.operand_range(user).nth(position)?;
        if self.operand_pool()[slot].as_small().is_some() {
            return None;
        }
        let next = self.lists().links[slot].next;
        self.use_at(next)
    }

    /// Changes one operand.
    pub fn set_operand(&mut self, inst: Inst, position: usize, value: Value) {
        let old = std::mem::replace(&mut self.table.operands_mut(inst)[position], value);
        if let Some(uses) = &mut self.uses {
            let slot = self.table.operand_range(inst).start + position;
            uses.unlink(old, slot);
            uses.link(inst, value, slot);
        }
    }

    /// Drops all of an instruction's operands.
    #[inline]
    pub(super) fn clear_operands(&mut self, inst: Inst) {
        let slots = self.operand_range(inst);
        if let Some(uses) = &mut self.uses {
            for slot in slots.clone() {
                uses.unlink(self.table.operand_pool()[slot], slot);
            }
        }
        self.table.set_operand_range(inst, slots.start..slots.start);
        if !self.rooms.is_empty() {
            self.rooms.remove(&inst);
        }
    }

    /// Gives an instruction a new list of operands, of any length.
    pub fn set_operands(&mut self, inst: Inst, operands: &[Value]) {
        self.clear_operands(inst);
        self.table.set_operands(inst, operands);
        self.link_operands(inst, 0);
    }

    /// Appends operands, in amortized constant time for each.
    pub fn push_operands(&mut self, inst: Inst, more: &[Value]) {
        /// A shorter list just moves, which is cheaper than noting its room.
        const SHORT: usize = 16;
        let old = self.operand_range(inst);
        let (count, mut start) = (old.len() + more.len(), old.start);
        if count <= SHORT
            || self
                .rooms
                .get(&inst)
                .is_none_or(|&room| count > room as usize)
        {
            let room = if count <= SHORT { count } else { 2 * count };
            start = self.table.grow_pool(room);
            if count > SHORT {
                self.rooms.insert(inst, room as u32);
            }
            for (from, to) in old.clone().zip(start..) {
                let value = self.operand_pool()[from];
                self.table.operand_pool_mut()[to] = value;
                if let Some(uses) = self.uses.as_mut().filter(|_| value.as_small().is_none()) {
                    uses.insert(value, to, uses.links[from]);
                }
            }
        }
        self.table.operand_pool_mut()[start + old.len()..][..more.len()].copy_from_slice(more);
        self.table.set_operand_range(inst, start..start + count);
        self.link_operands(inst, old.len());
    }

    /// Makes the operands and debug records that name `old` name `new`.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        if old == new {
            return;
        }
        while let Some(Use { user, position }) = self.first_use(old) {
            self.set_operand(user, position, new);
        }
        self.redirect_records(old, || new);
    }

    /// Has snapshots read every use of an instruction that is in no block, past or future, as a use
    /// of a value. This needs no lists.
    pub fn forward(&mut self, inst: Inst, value: Value) {
        if self.forwards.len() <= inst.index() {
            self.forwards.resize(self.table.inst_count(), None);
        }
        self.forwards[inst.index()] = Some(value);
    }

    /// What a value has been [forwarded](Self::forward) to in the end.
    pub fn resolve(&mut self, start: Value) -> Value {
        let next =
            |forwards: &[Option<Value>], value: Value| *forwards.get(value.as_inst()?.index())?;
        let mut end = start;
        while let Some(value) = next(&self.forwards, end) {
            end = value;
        }
        // Shortens the chain for the next search.
        let mut value = start;
        while let (Some(inst), Some(after)) = (value.as_inst(), next(&self.forwards, value)) {
            self.forwards[inst.index()] = Some(end);
            value = after;
        }
        end
    }
}
