//! The ways to get terms into registers, and to make terms of registers.

use lindworm_ir::{Opcode, Type, gc};
use smallvec::smallvec;

use super::{Parts, Place, Variable};
use crate::{Address, Base, Condition, Emitter, Step, Target, Term, Test, Virtual};

impl<T: Target> Emitter<'_, T> {
    /// The same value, in registers.
    pub(crate) fn computed(&mut self, term: Term) -> Term {
        let parts = self.parts(term);
        self.join_parts(term.ty, &parts)
    }

    /// The register of a term of one part.
    #[inline]
    pub fn register(&mut self, term: Term) -> Virtual {
        match term.place() {
            Place::Register(part) => part,
            _ => self.materialize(term),
        }
    }

    fn materialize(&mut self, term: Term) -> Virtual {
        match term.place() {
            Place::Constant(constant) => match constant.as_small() {
                Some((_, value)) => self.small_integer(term.ty, value),
                None => self.constant_parts(constant)[0],
            },
            Place::Scaled(word, shift) => {
                let operands = [
                    Term::new(Type::I64, word),
                    self.int(Type::I64, shift.into()),
                ];
                T::binary(self, Opcode::Shl, 64, operands)
            }
            // An addition can be tied, and so lets a loop's counter keep its register.
            Place::Offset(word, offset) if self.optimizes => {
                let operands = [
                    Term::new(Type::I64, word),
                    self.int(Type::I64, offset.into()),
                ];
                T::binary(self, Opcode::Add, 64, operands)
            }
            Place::Frame(_) | Place::Offset(..) | Place::Address(_) => {
                let address = self.address(term);
                T::address_of(self, address)
            }
            Place::Condition(index) => {
                let outcome = T::test(self, self.tables.conditions[index as usize]);
                self.note_zero_from(outcome, 1);
                outcome
            }
            Place::Mask(_) | Place::Lanes(_) => self.parts(term)[0],
            place => unreachable!("{place:?} is not one part"),
        }
    }

    /// The registers of any term.
    pub fn parts(&mut self, term: Term) -> Parts {
        match term.place() {
            Place::Parts { first, count } => {
                Parts::from_slice(&self.tables.parts[first as usize..][..count as usize])
            }
            Place::Constant(constant) => self.constant_parts(constant),
            Place::Mask(_) => self.mask_parts(term),
            Place::Lanes(_) => self.listed_parts(term),
            Place::Stored(offset) => self.load_members(term.ty, Address::frame(offset)),
            _ => smallvec![self.register(term)],
        }
    }

    /// Keeps terms for a place to point to, and gives the index of the first.
    pub(crate) fn list(&mut self, terms: &[Term]) -> u32 {
        self.tables.lists.extend_from_slice(terms);
        (self.tables.lists.len() - terms.len()) as u32
    }

    pub(crate) fn listed(&self, first: u32, count: u32) -> &[Term] {
        &self.tables.lists[first as usize..][..count as usize]
    }

    /// The term that has these parts.
    pub fn join_parts(&mut self, ty: Type, parts: &[Virtual]) -> Term {
        if let &[part] = parts {
            return Term::new(ty, part);
        }
        let (first, count) = (self.tables.parts.len() as u32, parts.len() as u32);
        self.tables.parts.extend_from_slice(parts);
        Term::at(ty, Place::Parts { first, count })
    }

    /// The term whose parts are those of these terms.
    pub fn join(&mut self, ty: Type, terms: &[Term]) -> Term {
        let parts: Parts = terms.iter().flat_map(|&term| self.parts(term)).collect();
        self.join_parts(ty, &parts)
    }

    /// The term of type `ty` whose parts start at part `skipped` of a term in registers.
    pub(crate) fn slice(&mut self, whole: Term, skipped: u32, ty: Type) -> Term {
        match (whole.place(), self.part_count(ty)) {
            (_, 0) => Term::VOID.retyped(ty),
            (Place::Parts { first, .. }, 1) => {
                Term::new(ty, self.tables.parts[(first + skipped) as usize])
            }
            (Place::Parts { first, .. }, count) => {
                let first = first + skipped;
                Term::at(ty, Place::Parts { first, count })
            }
            (Place::Register(_), _) => whole.retyped(ty),
            (place, _) => unreachable!("{place:?} is not in registers"),
        }
    }

    /// A value whose parts hold whatever their registers held.
    pub(crate) fn undefined(&mut self, ty: Type) -> Term {
        let mut parts = Parts::new();
        for class in self.classes(ty) {
            let part = self.temporary(class);
            self.step(Step::Define, &[part.def()], &[]);
            parts.push(part);
        }
        self.join_parts(ty, &parts)
    }

    /// Whether an unspecified value of this type must be null, because a collector may read it.
    pub(crate) fn may_be_root(&self, ty: Type) -> bool {
        self.is_managed && gc::ManagedTypes::default().holds(&self.module.types, ty)
    }

    /// The term for an address.
    #[inline]
    pub fn pointer(&mut self, address: Address) -> Term {
        let place = match (address.base, address.index, address.offset) {
            (Base::Frame, None, offset) => Place::Frame(offset),
            (Base::Register(word), None, 0) => Place::Register(word),
            (Base::Register(word), None, offset) => Place::Offset(word, offset),
            _ => {
                self.tables.addresses.push(address);
                Place::Address(self.tables.addresses.len() as u32 - 1)
            }
        };
        Term::at(Type::PTR, place)
    }

    /// The address that a pointer holds.
    #[inline(always)]
    pub fn address(&mut self, pointer: Term) -> Address {
        match pointer.place() {
            Place::Frame(offset) => Address::frame(offset),
            Place::Register(word) => Address::new(Base::Register(word), 0),
            Place::Offset(word, offset) => Address::new(Base::Register(word), offset),
            Place::Address(index) => self.tables.addresses[index as usize],
            _ => match self.near_global(pointer) {
                Some(global) => Address::new(Base::Symbol(global), 0),
                None => Address::new(Base::Register(self.register(pointer)), 0),
            },
        }
    }

    /// The `i1` that a condition gives.
    #[inline]
    pub(crate) fn outcome(&mut self, mut condition: Condition) -> Term {
        // A condition never waits on another, so computing one does not recurse.
        for operand in [&mut condition.lhs, &mut condition.rhs] {
            if matches!(operand.place(), Place::Condition(_)) {
                *operand = self.computed(*operand);
            }
        }
        self.tables.conditions.push(condition);
        let index = self.tables.conditions.len() as u32 - 1;
        Term::at(Type::I1, Place::Condition(index))
    }

    /// The condition that an `i1` is true.
    #[inline]
    pub(crate) fn condition(&self, term: Term) -> Condition {
        match term.place() {
            Place::Condition(index) => self.tables.conditions[index as usize],
            _ => Condition {
                test: Test::Bit(true),
                lhs: term,
                rhs: Term::VOID,
            },
        }
    }

    pub(crate) fn new_variable(&mut self, ty: Type) -> Variable {
        let first = self.run.virtuals.len() as u32;
        for class in self.classes(ty) {
            self.temporary(class);
        }
        let count = self.run.virtuals.len() as u32 - first;
        Variable { first, count }
    }

    pub(crate) fn set_variable(&mut self, variable: Variable, term: Term) {
        for (index, part) in (variable.first..).zip(self.parts(term)) {
            self.step(Step::Assign, &[Virtual(index).def()], &[part.read()]);
        }
    }

    pub(crate) fn read_variable(&mut self, variable: Variable, ty: Type) -> Term {
        let mut parts = Parts::new();
        for source in (variable.first..variable.first + variable.count).map(Virtual) {
            let part = self.temporary(self.class(source));
            self.step(Step::Copy, &[part.def()], &[source.read()]);
            parts.push(part);
        }
        self.join_parts(ty, &parts)
    }

    /// The address that a [`Place::Address`] stands for.
    #[inline]
    pub(crate) fn listed_address(&self, index: u32) -> Address {
        self.tables.addresses[index as usize]
    }

    /// Lets later blocks read the registers that a term has.
    #[inline]
    pub(crate) fn keep_parts(&mut self, term: Term) {
        match term.place() {
            Place::Register(part) | Place::Offset(part, _) => self.keep(part),
            Place::Parts { first, count } => {
                for index in first..first + count {
                    self.keep(self.tables.parts[index as usize]);
                }
            }
            _ => {}
        }
    }

    /// Notes that a loop keeps the product of a word and a number up to date.
    pub(crate) fn note_multiple(&mut self, word: Virtual, factor: i64, product: Term) {
        self.tables.multiples.insert((word, factor), product);
    }

    /// A product that has been noted so.
    pub(crate) fn known_multiple(&self, word: Term, factor: i64) -> Option<Term> {
        let Place::Register(register) = word.place() else {
            return None;
        };
        self.tables.multiples.get(&(register, factor)).copied()
    }
}
