//! The terms of a function's values, and the ways to get them into registers.

use lindworm_ir::{Inst, Opcode, Type, Value};
use smallvec::smallvec;

use super::survey::Usage;
use super::term::Variable;
use super::{Parts, Place};
use crate::{Address, Base, Condition, Selector, Step, Target, Term, Test, Virtual};

impl<T: Target> Selector<'_, T> {
    /// The term for an operand.
    #[inline(always)]
    pub(crate) fn term(&mut self, value: Value) -> Term {
        let Some(inst) = value.as_inst() else {
            return value.as_constant().map_or(Term::VOID, |c| self.constant(c));
        };
        let term = self.tables.terms[inst.index()];
        match term.place() {
            Place::Missing | Place::Awaited(_) => self.awaited_term(inst),
            _ => term,
        }
    }

    /// The terms for the first operands of an instruction.
    #[inline(always)]
    pub(super) fn operands<const N: usize>(&mut self, inst: Inst) -> [Term; N] {
        let mut terms = [Term::VOID; N];
        for (term, value) in terms.iter_mut().zip(self.body.first_operands::<N>(inst)) {
            *term = self.term(value);
        }
        terms
    }

    /// Reads a value whose definition lies further on in the layout.
    #[cold]
    fn awaited_term(&mut self, inst: Inst) -> Term {
        let ty = self.body.ty(inst);
        let is_huge = self.part_count(ty) > super::MAX_PARTS;
        let variable = match self.tables.terms[inst.index()].place() {
            Place::Awaited(variable) => variable,
            _ if is_huge => {
                self.refusal
                    .get_or_insert_with(super::shape::too_many_parts);
                return Term::at(ty, Place::Stored(0));
            }
            _ => self.new_variable(ty),
        };
        self.tables.terms[inst.index()] = Term::at(ty, Place::Awaited(variable));
        self.read_variable(variable, ty)
    }

    /// Gives an instruction its result. What would be costly to redo at each use is computed now.
    #[inline(always)]
    pub(super) fn define(&mut self, inst: Inst, mut term: Term) {
        let usage = self.tables.survey.usage(inst);
        if self.optimizes {
            term = self.optimized(term, usage);
        } else if usage.escapes || usage.count > 1 && term.is_costly() {
            term = self.settled(term, usage.escapes);
        }
        let old = std::mem::replace(&mut self.tables.terms[inst.index()], term);
        if let Place::Awaited(variable) = old.place() {
            self.set_variable(variable, term);
        }
    }

    /// An address stays symbolic while only addresses use it, so that each access can fold it.
    fn optimized(&mut self, term: Term, usage: Usage) -> Term {
        let is_alone = usage.count == 1 && !usage.escapes;
        let waits = match term.place() {
            Place::Offset(..) => !usage.as_number,
            Place::Address(index) if self.tables.addresses[index as usize].index.is_some() => {
                !usage.as_number && !usage.escapes && usage.count <= T::MOST_INDEXED_USES
            }
            Place::Scaled(..) => is_alone && !usage.by_phi || !usage.as_number && !usage.escapes,
            Place::Condition(_) => is_alone,
            Place::Lanes(_) => is_alone && !usage.by_phi,
            _ => true,
        };
        if waits { term } else { self.computed(term) }
    }

    fn settled(&mut self, term: Term, escapes: bool) -> Term {
        let term = match term.place() {
            Place::Address(index) if self.tables.addresses[index as usize].index.is_none() => term,
            Place::Address(_) | Place::Condition(_) => self.computed(term),
            _ => term,
        };
        match term.place() {
            Place::Register(part) | Place::Offset(part, _) if escapes => self.keep(part),
            Place::Parts { first, count } if escapes => {
                for index in first..first + count {
                    self.keep(self.tables.parts[index as usize]);
                }
            }
            _ => {}
        }
        term
    }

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
}
