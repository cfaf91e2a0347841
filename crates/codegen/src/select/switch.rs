//! `switch`: a binary search whose leaves are jump tables, bit masks or a few comparisons.

use lindworm_ir::{Inst, IntPredicate, Opcode, Type};

use super::Selector;
use crate::emitter::word_bits;
use crate::{CodeLabel, Condition, Target, Term, Test};

/// Up to this many cases are compared one by one.
pub(super) const FEW: usize = 4;
/// A table may have this many entries for each case.
const SPARSENESS: u64 = 8;

/// In 256ths: of one compared case being the key, and of the key lying outside a table.
const CASE_ODDS: u8 = 80;
const OUTSIDE_ODDS: u8 = 24;

type Case = (u64, CodeLabel);

/// For each label, its cases as bits above the lowest, if there are few labels and a word holds them.
fn bit_masks(cases: &[Case]) -> Option<Vec<(CodeLabel, u64)>> {
    let mut masks: Vec<(CodeLabel, u64)> = Vec::new();
    for &(case, label) in cases {
        let bit = 1_u64.checked_shl(u32::try_from(case - cases[0].0).ok()?)?;
        let known = masks.iter().position(|&(other, _)| other == label);
        match known {
            Some(position) => masks[position].1 |= bit,
            None if masks.len() < 3 => masks.push((label, bit)),
            None => return None,
        }
    }
    Some(masks)
}

impl<T: Target> Selector<'_, '_, T> {
    pub(super) fn switch(&mut self, inst: Inst) {
        let (body, [key]) = (self.body, self.operands(inst));
        let default = body.block_operand(inst, 1);
        let key = self.emitter.computed(key);
        if word_bits(key.ty).is_none() || body.cases(inst).len() <= FEW {
            for (case, block) in body.cases(inst) {
                let case = self.term(case);
                let matches = self.emitter.compare(IntPredicate::Eq, key, case);
                self.emitter.branch_if(matches, self.edge(block));
                self.emitter.set_odds(CASE_ODDS);
            }
            return self.go_to(default);
        }
        let literal = |case| self.module.as_unsigned(case).expect("a literal") as u64;
        let cases = body
            .cases(inst)
            .map(|(case, to)| (literal(case), self.edge(to)));
        let mut cases: Vec<Case> = cases.collect();
        cases.sort_unstable_by_key(|&(case, _)| case);
        let key = self.emitter.extend(key, false);
        let is_complete = self.emitter.optimizes
            && body.opcode(Inst::from_index(body.block_range(default).start))
                == Opcode::Unreachable;
        self.search(key, &cases, self.edge(default), is_complete);
    }

    /// The key's distance above the lowest case. It goes to the default if that is past the highest.
    fn case_index(
        &mut self,
        key: Term,
        cases: &[Case],
        default: CodeLabel,
        is_complete: bool,
    ) -> Term {
        let (lowest, highest) = (cases[0].0, cases[cases.len() - 1].0);
        let index = self
            .emitter
            .binary_with(Opcode::Add, key, lowest.wrapping_neg() as i64);
        let index = self.emitter.computed(index);
        if !is_complete {
            let outside =
                self.emitter
                    .compare_with(IntPredicate::Ugt, index, (highest - lowest) as i64);
            self.emitter.branch_if(outside, default);
            self.emitter.set_odds(OUTSIDE_ODDS);
        }
        index
    }

    /// Recurses only as deep as the logarithm of the number of cases. If they are complete, the key is
    /// one of them.
    fn search(&mut self, key: Term, cases: &[Case], default: CodeLabel, is_complete: bool) {
        let (lowest, highest) = (cases[0].0, cases[cases.len() - 1].0);
        if cases.len() <= FEW {
            for &(case, label) in cases {
                let matches = self
                    .emitter
                    .compare_with(IntPredicate::Eq, key, case as i64);
                self.emitter.branch_if(matches, label);
                self.emitter.set_odds(CASE_ODDS);
            }
            T::jump(self.emitter, default);
        } else if let Some(masks) = bit_masks(cases) {
            let index = self.case_index(key, cases, default, is_complete);
            let lhs = self
                .emitter
                .binary(Opcode::Shl, self.emitter.int(Type::I64, 1), index);
            for (label, mask) in masks {
                let (test, rhs) = (Test::Mask(true), self.emitter.int(Type::I64, mask as i64));
                T::branch(self.emitter, Condition { test, lhs, rhs }, label);
            }
            T::jump(self.emitter, default);
        } else if highest - lowest < SPARSENESS * cases.len() as u64
            && !self.emitter.code.requests.avoids_jump_tables
        {
            let mut table = vec![default; (highest - lowest) as usize + 1];
            for &(case, label) in cases {
                table[(case - lowest) as usize] = label;
            }
            let index = self.case_index(key, cases, default, is_complete);
            let index = self.emitter.register(index);
            T::jump_through_table(self.emitter, index, &table);
        } else {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let is_upper = self
                .emitter
                .compare_with(IntPredicate::Uge, key, upper[0].0 as i64);
            let upper_label = self.emitter.code.new_label();
            self.emitter.branch_if(is_upper, upper_label);
            self.search(key, lower, default, is_complete);
            self.emitter.label(upper_label);
            self.search(key, upper, default, is_complete);
        }
    }
}
