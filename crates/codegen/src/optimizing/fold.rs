//! Folds a load or a computation into its only user, and a load, operation and store into one
//! instruction. A branch takes in the arithmetic whose flags it can use.
//!
//! A load moves down only within its block, a short way, and never past anything that may write.

use lindworm_ir::Block;
use smallvec::SmallVec;

use super::function::{Function, Kind, MachineInst};
use super::{Describe, Effect, Tested};
use crate::Operand;

/// How far a load may move. Its address stays in registers all that way.
const REACH: usize = 24;

struct Folder<'a, T: Describe> {
    function: &'a mut Function<T>,
    counts: Vec<u32>,
    /// The instruction that defines each virtual register, once it has been passed.
    definitions: Vec<usize>,
    /// The first instruction after the last one that no load may pass.
    horizon: usize,
    block_start: usize,
}

/// Takes the count of each virtual register's uses.
pub fn fold_memory<T: Describe>(function: &mut Function<T>, counts: Vec<u32>) {
    let definitions = vec![usize::MAX; function.classes.len()];
    let mut folder = Folder {
        function,
        counts,
        definitions,
        horizon: 0,
        block_start: 0,
    };
    // Updates go first, or their loads would be taken for the operation alone.
    if !T::FOLDS_COMPUTATIONS {
        folder.sweep(Folder::fold_update);
    }
    folder.sweep(Folder::fold_operand);
    for block in folder.function.block_ids() {
        folder.fold_test(block);
    }
}

impl<T: Describe> Folder<'_, T> {
    fn sweep(&mut self, fold: impl Fn(&mut Self, usize) -> Option<()>) {
        for block in self.function.block_ids() {
            let range = self.function.block(block).insts.clone();
            (self.horizon, self.block_start) = (range.start, range.start);
            for index in range {
                while fold(self, index).is_some() && T::FOLDS_COMPUTATIONS {}
                let inst = &self.function.insts[index];
                for def in inst.defs() {
                    self.definitions[self.function.value(def).index()] = index;
                }
                if self.function.effect(inst) == Effect::Writes {
                    self.horizon = index + 1;
                }
            }
        }
    }

    /// The instruction that computes an operand only for `user`, if it may move there.
    fn movable(&self, operand: usize, user: usize) -> Option<(usize, MachineInst<T::Form>)> {
        let value = self.function.value(operand).index();
        let (index, nearest) = (
            self.definitions[value],
            self.block_start.max(user.saturating_sub(REACH)),
        );
        let is_free = self.counts[value] == 1 && self.function.operands[operand].fixed.is_none();
        let inst =
            (is_free && (nearest..user).contains(&index)).then(|| self.function.insts[index])?;
        let may_move = index >= self.horizon
            || T::FOLDS_COMPUTATIONS && self.function.effect(&inst) != Effect::Reads;
        (inst.def_count == 1 && may_move).then_some((index, inst))
    }

    fn operands(&self, indices: impl Iterator<Item = usize>) -> SmallVec<[Operand; 6]> {
        indices.map(|index| self.function.operands[index]).collect()
    }

    /// The tied use of an instruction, and then the one that could take its place.
    fn tied_candidates(&self, inst: &MachineInst<T::Form>) -> impl Iterator<Item = usize> + use<T> {
        let commutes = inst.use_count == 2 && inst.form().is_some_and(T::commutes);
        inst.uses().take(if inst.tie_count > 0 {
            1 + usize::from(commutes)
        } else {
            0
        })
    }

    fn fold_update(&mut self, index: usize) -> Option<()> {
        let store = *self
            .function
            .insts
            .get(index)
            .filter(|it| it.def_count == 0)?;
        let mut stored = store.uses();
        let (store_form, value) = (store.form()?, stored.next()?);
        let (operation_index, operation) = self.movable(value, index)?;
        for loaded in self.tied_candidates(&operation) {
            let Some((load_index, load)) = self.movable(loaded, index) else {
                continue;
            };
            let value = |operand| self.function.value(operand);
            if load.uses().map(value).eq(stored.clone().map(value))
                && let Some(form) = T::fold_update(load.form()?, operation.form()?, store_form)
            {
                let others = operation.uses().filter(|&used| used != loaded);
                let uses = self.operands(others.chain(load.uses()));
                self.function.rewrite(index, form, &uses);
                self.function.remove(operation_index);
                self.function.remove(load_index);
                return Some(());
            }
        }
        None
    }

    fn fold_test(&mut self, block: Block) -> Option<()> {
        let function = &mut *self.function;
        let insts = function.block(block).insts.clone();
        let index = insts.clone().last()?;
        let branch = function.insts[index];
        let tested = (branch.use_count == 1 && branch.def_count == 0)
            .then(|| function.value(branch.uses().start))?;
        let source_index = Some(self.definitions[tested.index()])
            .filter(|at| (insts.start.max(index.saturating_sub(REACH))..index).contains(at))?;
        let source = function.insts[source_index];
        let (form, kind) = T::fold_test(source.form()?, branch.form()?)?;
        let defines = |value| source.defs().any(|def| function.value(def) == value);
        let mut uses_between = function.insts[source_index + 1..index]
            .iter()
            .flat_map(MachineInst::uses);
        let is_flag = kind == Tested::Flag;
        if function.value(source.defs().end - 1) != tested
            || is_flag && self.counts[tested.index()] > 1
            || uses_between.any(|used| defines(function.value(used)))
        {
            return None;
        }
        let def_count = source.def_count - u32::from(is_flag);
        let first_operand = function.operands.len() as u32;
        let defs = source.defs().start..source.defs().start + def_count as usize;
        for operands in [defs, source.uses(), branch.targets()] {
            function.operands.extend_from_within(operands);
        }
        function.insts[index] = MachineInst {
            kind: Kind::Machine(form),
            first_operand,
            def_count,
            tie_count: source.tie_count,
            use_count: source.use_count,
            ..branch
        };
        function.remove(source_index);
        Some(())
    }

    fn is_offered(&self, source: &MachineInst<T::Form>) -> bool {
        match self.function.effect(source) {
            Effect::Reads => true,
            Effect::Writes => false,
            _ => T::FOLDS_COMPUTATIONS && source.form().is_some(),
        }
    }

    fn fold_operand(&mut self, index: usize) -> Option<()> {
        let is_sole = |used| self.counts[self.function.value(used).index()] == 1;
        let user = *self
            .function
            .insts
            .get(index)
            .filter(|it| it.uses().any(is_sole))?;
        let (form, use_count) = (user.form()?, user.use_count as usize);
        let commutes = self.tied_candidates(&user).count() == 2;
        for (position, used) in user.uses().enumerate().rev() {
            let position = match position < user.tie_count as usize {
                true if commutes => 1,
                true => continue,
                false => position,
            };
            if let Some((source_index, source)) = self.movable(used, index)
                && self.is_offered(&source)
                && let Some(folded) = T::fold_operand(form, position, use_count, source.form()?)
            {
                let others = user.uses().filter(|&other| other != used);
                let uses = self.operands(others.chain(source.uses()));
                self.function.rewrite(index, folded, &uses);
                self.function.remove(source_index);
                return Some(());
            }
        }
        None
    }
}
