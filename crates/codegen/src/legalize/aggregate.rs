//! Structs and arrays as values.
//!
//! A small one is the parts of its members, so taking one out or putting one in emits nothing.
//! A large one that was loaded or built lies in a slot of its own, and moves as a block of bytes.

use lindworm_ir::{ConstantKind, Type};

use crate::emitter::{Parts, Place, Terms};
use crate::{Address, Base, Emitter, Target, Term};

/// An aggregate with more parts than this is large.
const SMALL_PARTS: u32 = 32;

impl<T: Target> Emitter<'_, T> {
    fn is_large(&mut self, ty: Type) -> bool {
        self.part_count(ty) > SMALL_PARTS
    }

    /// A slot for a large aggregate, and the term for what will lie in it.
    fn slot_for(&mut self, ty: Type) -> (Address, Term) {
        let offset = self.code.frame.allocate(self.size(ty), 16);
        (Address::frame(offset), Term::at(ty, Place::Stored(offset)))
    }

    pub(super) fn load_aggregate(&mut self, ty: Type, address: Address) -> Term {
        if self.is_large(ty) {
            let (slot, term) = self.slot_for(ty);
            self.copy_bytes(slot, address, self.size(ty));
            return term;
        }
        let parts = self.load_members(ty, address);
        self.join_parts(ty, &parts)
    }

    /// Loads the parts of any type.
    pub(crate) fn load_members(&mut self, ty: Type, address: Address) -> Parts {
        if !ty.is_aggregate() {
            let term = self.load(ty, address);
            return self.parts(term);
        }
        let members = self.members(ty);
        members
            .flat_map(|(ty, offset)| self.load_members(ty, address.plus(offset)))
            .collect()
    }

    pub(super) fn store_aggregate(&mut self, term: Term, address: Address) {
        let size = self.size(term.ty);
        let kind = term
            .as_constant()
            .map(|constant| self.module.constant(constant));
        match (term.place(), kind) {
            (Place::Stored(offset), _) => self.copy_bytes(address, Address::frame(offset), size),
            (_, Some(ConstantKind::Undef | ConstantKind::Poison)) => {}
            (_, Some(ConstantKind::Zero)) => self.fill_bytes(address, self.zero(Type::I8), size),
            (_, Some(ConstantKind::Data(bytes))) if bytes.len() as u64 == size => {
                let source = Address::new(Base::Pool, self.code.add_to_pool(bytes));
                self.copy_bytes(address, source, size);
            }
            _ => {
                for ((_, offset), member) in self.members(term.ty).zip(self.split(term)) {
                    self.store(member, address.plus(offset));
                }
            }
        }
    }

    /// The members of an aggregate, as [`members`](Self::members) lists them.
    pub(crate) fn split(&mut self, aggregate: Term) -> Terms {
        let mut skipped = 0;
        let members = self.members(aggregate.ty).zip(0..);
        let member = |((ty, _), index)| match aggregate.place() {
            Place::Register(_) | Place::Parts { .. } => {
                let member = self.slice(aggregate, skipped, ty);
                skipped += self.part_count(ty);
                member
            }
            _ => self.member(aggregate, index),
        };
        members.map(member).collect()
    }

    fn member(&mut self, aggregate: Term, index: u64) -> Term {
        let ty = self
            .module
            .types
            .element(aggregate.ty, index)
            .expect("a verified index");
        match aggregate.place() {
            Place::Constant(constant) => {
                self.constant(self.module.element(constant, index).expect("an aggregate"))
            }
            Place::Stored(offset) => {
                let address = Address::frame(offset).plus(self.member_offset(aggregate.ty, index));
                match ty.is_aggregate() && self.is_large(ty) {
                    true => Term::at(ty, Place::Stored(address.offset)),
                    false => self.load(ty, address),
                }
            }
            _ => {
                let skipped = self.parts_before(aggregate.ty, index);
                self.slice(aggregate, skipped, ty)
            }
        }
    }

    fn path_index(&self, index: Term) -> u64 {
        (self.immediate(index).expect("a literal index") as u32).into()
    }

    /// An `extractvalue`.
    pub(crate) fn extract_member(&mut self, aggregate: Term, path: &[Term]) -> Term {
        let step = |outer, &index| self.member(outer, self.path_index(index));
        path.iter().fold(aggregate, step)
    }

    /// An `insertvalue`. An aggregate that `is_spent` is never read again, and shares no slot.
    pub(crate) fn insert_member(
        &mut self,
        aggregate: Term,
        is_spent: bool,
        member: Term,
        path: &[Term],
    ) -> Term {
        let is_large = self.is_large(aggregate.ty);
        let (mut ty, mut position) = (aggregate.ty, 0);
        for &index in path {
            let index = self.path_index(index);
            position += match is_large {
                true => self.member_offset(ty, index),
                false => self.parts_before(ty, index).into(),
            };
            ty = self
                .module
                .types
                .element(ty, index)
                .expect("a verified index");
        }
        if is_spent && let Place::Stored(offset) = aggregate.place() {
            self.store(member, Address::frame(offset).plus(position));
            return aggregate;
        }
        if is_large {
            let (slot, result) = self.slot_for(aggregate.ty);
            self.store(aggregate, slot);
            self.store(member, slot.plus(position));
            return result;
        }
        let (mut parts, new) = (self.parts(aggregate), self.parts(member));
        parts[position as usize..][..new.len()].copy_from_slice(&new);
        self.join_parts(aggregate.ty, &parts)
    }
}
