//! `switch`: a binary search whose leaves are jump tables or a few comparisons.

use lindworm_ir::{Inst, IntPredicate, Opcode};

use super::word_bits;
use crate::{CodeLabel, Selector, Target, Term};

/// Up to this many cases are compared one by one.
const FEW: usize = 4;
/// A table may have this many entries for each case.
const SPARSENESS: u64 = 8;

type Case = (u64, CodeLabel);

impl<T: Target> Selector<'_, T> {
    pub(super) fn switch(&mut self, inst: Inst) {
        let (body, [key]) = (self.body, self.operands(inst));
        let default = body.block_operand(inst, 1);
        let key = self.computed(key);
        if word_bits(key.ty).is_none() || body.cases(inst).len() <= FEW {
            for (case, block) in body.cases(inst) {
                let case = self.term(case);
                let matches = self.compare(IntPredicate::Eq, key, case);
                self.branch_if(matches, block.into());
            }
            return self.go_to(default);
        }
        let literal = |case| self.module.as_unsigned(case).expect("a literal") as u64;
        let cases = body
            .cases(inst)
            .map(|(case, to)| (literal(case), to.into()));
        let mut cases: Vec<Case> = cases.collect();
        cases.sort_unstable_by_key(|&(case, _)| case);
        let key = self.extend(key, false);
        self.search(key, &cases, default.into());
    }

    /// Recurses only as deep as the logarithm of the number of cases.
    fn search(&mut self, key: Term, cases: &[Case], default: CodeLabel) {
        let (lowest, highest) = (cases[0].0, cases[cases.len() - 1].0);
        if cases.len() <= FEW {
            for &(case, label) in cases {
                let matches = self.compare_with(IntPredicate::Eq, key, case as i64);
                self.branch_if(matches, label);
            }
            T::jump(self, default);
        } else if highest - lowest < SPARSENESS * cases.len() as u64 {
            let mut table = vec![default; (highest - lowest) as usize + 1];
            for &(case, label) in cases {
                table[(case - lowest) as usize] = label;
            }
            let index = self.binary_with(Opcode::Sub, key, lowest as i64);
            let outside = self.compare_with(IntPredicate::Uge, index, table.len() as i64);
            self.branch_if(outside, default);
            let index = self.register(index);
            T::jump_through_table(self, index, &table);
        } else {
            let (lower, upper) = cases.split_at(cases.len() / 2);
            let is_upper = self.compare_with(IntPredicate::Uge, key, upper[0].0 as i64);
            let upper_label = self.code.new_label();
            self.branch_if(is_upper, upper_label);
            self.search(key, lower, default);
            self.label(upper_label);
            self.search(key, upper, default);
        }
    }
}
