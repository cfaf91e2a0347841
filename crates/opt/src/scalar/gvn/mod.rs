//! `gvn` and `early-cse`: reuse values that are already there.
//!
//! One walk down the dominator tree numbers pure instructions by hashing, draws conclusions from
//! the branches above, and finds what loads would give. Each search has a budget, so the time is
//! linear. `early-cse` searches less far, and makes no phis.

mod facts;
mod loads;

use std::hash::{BuildHasher, Hash, Hasher};

use hashbrown::HashTable;
use lindworm_analysis::Flow;
use lindworm_analysis::effects::{CallFacts, is_pure, is_removable};
use lindworm_ir::edit::{Change, Editor};
use lindworm_ir::{Block, Inst, Intrinsic, Opcode, Value};
use rustc_hash::FxBuildHasher;

use crate::support::merging::same_operation;
use crate::support::simplify::simplify;
use facts::Facts;
use loads::Loads;

/// How hard loads are looked into.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Effort {
    Early,
    Full,
}

pub fn run(editor: &mut Editor, flow: &mut Flow, effort: Effort) {
    flow.update(editor);
    let mut numbering = Numbering {
        leaders: HashTable::with_capacity(editor.size() / 2),
        facts: Facts::new(editor),
        loads: Loads::new(editor, flow, effort),
        first_new: editor.next_inst(),
        flow,
    };
    for &block in flow.dominators().subtree(Block::ENTRY) {
        numbering.facts.enter(editor, block);
        if editor.has_phis(block) && flow.starts_cycle(block) {
            numbering.facts.enter_header(editor, block);
        }
        let mut next = editor.first(block);
        while let Some(inst) = next {
            next = editor.next(inst);
            if inst < numbering.first_new {
                numbering.visit(editor, block, inst);
            }
        }
    }
}

struct Numbering<'a> {
    flow: &'a Flow,
    /// The latest instruction of each kind, with its hash.
    leaders: HashTable<(u64, Inst)>,
    facts: Facts,
    loads: Loads<'a>,
    /// The states of memory are not known for instructions from this one on.
    first_new: Inst,
}

/// An instruction's operands, with those that may change places in the order of their ids.
fn sorted_operands(editor: &Editor, inst: Inst) -> impl Iterator<Item = Value> {
    let operands = editor.operands(inst);
    let swaps = editor.opcode(inst).is_commutative() && operands[0].bits() > operands[1].bits();
    (0..operands.len()).map(move |at| operands[at ^ usize::from(swaps)])
}

impl Numbering<'_> {
    fn visit(&mut self, editor: &mut Editor, block: Block, inst: Inst) {
        let opcode = editor.opcode(inst);
        if opcode == Opcode::Phi || opcode == Opcode::Br {
            return;
        }
        self.facts.substitute(editor, self.flow, inst);
        let simpler = editor
            .is_touched(inst)
            .then(|| simplify(editor, editor.operation(inst), editor.operands(inst)));
        let known = simpler.flatten().or_else(|| match opcode {
            Opcode::Load => self.loads.load(editor, inst),
            Opcode::Store => self.loads.store(editor, inst),
            Opcode::Call => self.call(editor, block, inst),
            _ if is_pure(editor.module, editor, inst) => self
                .facts
                .conclude(editor, self.flow, inst)
                .or_else(|| self.leader(editor, block, inst, false)),
            _ => None,
        });
        if let Some(value) = known {
            editor.replace(inst, value);
        }
    }

    fn call(&mut self, editor: &mut Editor, block: Block, call: Inst) -> Option<Value> {
        if editor.intrinsic(call) == Some(Intrinsic::Assume) {
            self.facts
                .assume(editor, block, editor.operand(call, 1), true);
        }
        if !editor.is_used(call) || !is_removable(editor.module, editor, call) {
            return None;
        }
        let facts = CallFacts::of(editor.module, editor, call);
        let is_repeatable = match facts.reads() {
            true => {
                facts.is_repeatable()
                    && !editor
                        .operand(call, 0)
                        .as_global()
                        .is_some_and(|it| editor.module.globals[it].is_reserved())
            }
            false => is_pure(editor.module, editor, call),
        };
        is_repeatable.then(|| self.leader(editor, block, call, facts.reads()))?
    }

    /// An earlier instruction that gives the same. If there is none, this one leads from now on.
    fn leader(
        &mut self,
        editor: &mut Editor,
        block: Block,
        inst: Inst,
        reads: bool,
    ) -> Option<Value> {
        let mut hasher = FxBuildHasher.build_hasher();
        (editor.opcode(inst), editor.ty(inst)).hash(&mut hasher);
        // The order of a pair does not count.
        match *editor.operands(inst) {
            [lhs, rhs] => {
                (lhs.bits().min(rhs.bits()), lhs.bits().max(rhs.bits())).hash(&mut hasher)
            }
            ref operands => operands.iter().for_each(|it| it.hash(&mut hasher)),
        }
        let hash = hasher.finish();
        let is_same = |&(other_hash, other): &(u64, Inst)| {
            other_hash == hash
                && same_operation(editor, other, inst)
                && sorted_operands(editor, other).eq(sorted_operands(editor, inst))
        };
        let entry = self
            .leaders
            .entry(hash, is_same, |entry| entry.0)
            .or_insert((hash, inst));
        let leader = &mut entry.into_mut().1;
        let is_valid = *leader != inst
            && self.flow.dominates(editor.block_of(*leader), block)
            && (!reads || self.loads.see_same_memory(*leader, inst));
        if !is_valid {
            *leader = inst;
            return None;
        }
        editor.keep_facts(*leader, Change::StandsFor(inst));
        Some((*leader).into())
    }
}
