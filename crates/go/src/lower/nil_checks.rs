//! Checks for nil. A variable that never changes needs none where it is known to have passed one.

use lindworm::{Block, IntPredicate, Value};

use super::function::Lowerer;
use crate::source::Position;
use crate::tree::{Expression, Form, LocalId};

/// Only the latest variables that have passed are remembered.
const MAX_REMEMBERED: usize = 16;

#[derive(Default)]
pub struct NilChecks {
    /// The block that the checks share, for each statement that has any.
    failures: Vec<(Position, Block)>,
    /// The variables that are not nil on any way to here.
    pub passed: Vec<LocalId>,
}

impl Lowerer<'_, '_> {
    pub fn is_nil(&mut self, pointer: Value) -> Value {
        self.f.icmp(
            IntPredicate::Eq,
            pointer,
            self.f.zero(self.f.type_of(pointer)),
        )
    }

    pub fn check_not_nil(&mut self, pointer: Value) {
        let failure = match self.nil_checks.failures.last() {
            Some(&(position, block)) if position == self.position => block,
            _ => {
                self.nil_checks
                    .failures
                    .push_mut((self.position, self.f.block()))
                    .1
            }
        };
        let (is_nil, rest) = (self.is_nil(pointer), self.f.block());
        self.f.cond_br(is_nil, failure, rest);
        self.f.switch_to(rest);
    }

    /// The value of a pointer that is about to be followed.
    pub fn followed(&mut self, pointer: &'static Expression) -> Value {
        let address = self.scalar(pointer);
        match pointer.form {
            Form::Address(_) => {}
            Form::Local(local)
                if self
                    .nil_checks
                    .passed
                    .iter()
                    .rev()
                    .take(MAX_REMEMBERED)
                    .any(|&it| it == local) => {}
            Form::Local(local) => {
                self.check_not_nil(address);
                self.note_not_nil(local);
            }
            _ => self.check_not_nil(address),
        }
        address
    }

    pub fn note_not_nil(&mut self, local: LocalId) {
        let facts = self.facts.locals[local];
        self.nil_checks
            .passed
            .extend((!facts.is_assigned && !facts.is_addressed).then_some(local));
    }

    /// Does some work that not every way goes through.
    pub fn perhaps<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let known = self.nil_checks.passed.len();
        let result = work(self);
        self.nil_checks.passed.truncate(known);
        result
    }

    pub fn finish_nil_checks(&mut self) {
        let last = self.position;
        for (position, block) in std::mem::take(&mut self.nil_checks.failures) {
            self.f.switch_to(block);
            self.set_position(position);
            self.fail("panicNil", &[]);
        }
        self.set_position(last);
    }
}
