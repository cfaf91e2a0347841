//! Tells the `-O0` tier which virtual registers later IR instructions will read.

use lindworm_ir::tally::Usage;

use super::{Emitter, Place, Term};
use crate::{Base, FastTier, Run, Target, Virtual};

/// A value of more parts stays held, so that a use of one member takes no time for the others.
const MOST_RELEASED: u32 = 32;

impl<T: Target> Emitter<'_, T> {
    /// What has been emitted since the last step.
    #[inline]
    pub(crate) fn run(&self) -> &Run<T::Form> {
        &self.run
    }

    /// Has the tier encode that, once it has counted the reads.
    #[inline]
    pub(crate) fn encode_run(&mut self, tier: &mut FastTier<T>) {
        if !self.run.instructions.is_empty() {
            tier.encode_run(&self.run, &mut self.code);
            self.run.instructions.clear();
            self.run.operands.clear();
        }
    }

    /// Holds a term's registers for each of its uses.
    #[inline]
    pub(crate) fn hold(&self, term: Term, usage: Usage, tier: &mut FastTier<T>) {
        match term.place() {
            Place::Register(part) => tier.hold_value(part, usage),
            _ => self.each_part(term, &mut |part| tier.hold(part, usage.count)),
        }
    }

    /// Ends the hold of one use.
    #[inline]
    pub(crate) fn let_go(&self, term: Term, tier: &mut FastTier<T>) {
        match term.place() {
            Place::Register(part) => tier.count_read(part),
            Place::Frame(_) => {}
            Place::Parts { count, .. } if count > MOST_RELEASED => {}
            _ => self.each_part(term, &mut |part| tier.count_read(part)),
        }
    }

    /// Visits each virtual register that a use of a term may read.
    fn each_part(&self, term: Term, visit: &mut impl FnMut(Virtual)) {
        match term.place() {
            Place::Register(part) | Place::Offset(part, _) => visit(part),
            Place::Parts { first, count } => {
                let parts = &self.tables.parts[first as usize..][..count as usize];
                parts.iter().copied().for_each(visit);
            }
            Place::Address(index) => {
                let address = self.listed_address(index);
                if let Base::Register(base) = address.base {
                    visit(base);
                }
                if let Some((index, _)) = address.index {
                    visit(index);
                }
            }
            // A condition's operands are no conditions.
            Place::Condition(index) => {
                let condition = self.tables.conditions[index as usize];
                self.each_part(condition.lhs, visit);
                self.each_part(condition.rhs, visit);
            }
            Place::Missing
            | Place::Awaited(_)
            | Place::Constant(_)
            | Place::Frame(_)
            | Place::Stored(_) => {}
            Place::Scaled(..) | Place::Mask(_) | Place::Lanes(_) => {
                unreachable!("only an optimizing emitter makes these")
            }
        }
    }
}
