//! `switch`: a binary search whose leaves are jump tables, bit masks or a few comparisons.

use lindworm_ir::{Inst, IntPredicate, Intrinsic, Opcode, Sort, Type};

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
        if self.emitter.optimizes && self.switch_on_order(inst).is_some() {
            return;
        }
        let (body, [key]) = (self.body, self.operands(inst));
        let default = body.block_operand(inst, 1);
        let is_complete = self.emitter.optimizes
            && body.opcode(Inst::from_index(body.block_range(default).start))
                == Opcode::Unreachable;
        let key = self.emitter.computed(key);
        if word_bits(key.ty).is_none() || body.cases(inst).len() <= FEW {
            let last = body.cases(inst).last().filter(|_| is_complete);
            for (case, block) in body.cases(inst).filter(|&it| Some(it) != last) {
                let case = self.term(case);
                let matches = self.emitter.compare(IntPredicate::Eq, key, case);
                self.emitter.branch_if(matches, self.edge(block));
                self.emitter.set_odds(CASE_ODDS);
            }
            return match last {
                Some((_, block)) => T::jump(self.emitter, self.edge(block)),
                None => self.go_to(default),
            };
        }
        let literal = |case| self.module.as_unsigned(case).expect("a literal") as u64;
        let cases = body
            .cases(inst)
            .map(|(case, to)| (literal(case), self.edge(to)));
        let mut cases: Vec<Case> = cases.collect();
        cases.order_by_key(|&(case, _)| case);
        let key = self.emitter.extend(key, false);
        self.search(key, &cases, self.edge(default), is_complete);
    }

    /// A switch on `llvm.scmp` or `llvm.ucmp` compares their operands.
    fn switch_on_order(&mut self, switch: Inst) -> Option<()> {
        let body = self.body;
        let call = body.operand(switch, 0).as_inst();
        let call = call.filter(|&it| body.opcode(it) == Opcode::Call)?;
        let less = match self.intrinsic_of(call)? {
            Intrinsic::SCmp => IntPredicate::Slt,
            Intrinsic::UCmp => IntPredicate::Ult,
            _ => return None,
        };
        word_bits(body.type_of(self.module, body.operand(call, 1)))?;
        let [if_less, if_equal, if_greater] = [-1, 0, 1].map(|order| {
            let mut cases = body.cases(switch);
            let case = cases.find(|it| self.module.as_signed(it.0) == Some(order));
            self.edge(case.map_or(body.block_operand(switch, 1), |it| it.1))
        });
        let [lhs, rhs] = [1, 2].map(|position| {
            let term = self.term(body.operand(call, position));
            self.emitter.computed(term)
        });
        for (predicate, label) in [(less, if_less), (IntPredicate::Eq, if_equal)] {
            let holds = self.emitter.compare(predicate, lhs, rhs);
            self.emitter.branch_if(holds, label);
            self.emitter.set_odds(CASE_ODDS);
        }
        T::jump(self.emitter, if_greater);
        Some(())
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
            let (tested, last) = cases.split_at(cases.len() - usize::from(is_complete));
            for &(case, label) in tested {
                let matches = self
                    .emitter
                    .compare_with(IntPredicate::Eq, key, case as i64);
                self.emitter.branch_if(matches, label);
                self.emitter.set_odds(CASE_ODDS);
            }
            T::jump(self.emitter, last.first().map_or(default, |it| it.1));
        } else if let Some(mut masks) = bit_masks(cases) {
            let last = masks.pop_if(|_| is_complete);
            let index = self.case_index(key, cases, default, is_complete);
            let lhs = self
                .emitter
                .binary(Opcode::Shl, self.emitter.int(Type::I64, 1), index);
            for (label, mask) in masks {
                let (test, rhs) = (Test::Mask(true), self.emitter.int(Type::I64, mask as i64));
                T::branch(self.emitter, Condition { test, lhs, rhs }, label);
            }
            T::jump(self.emitter, last.map_or(default, |it| it.0));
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
