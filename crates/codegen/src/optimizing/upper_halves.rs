//! Where the upper halves of the wide registers may be in use, so that only there need a call or a
//! return clear them. Each block is looked at twice at most.

use lindworm_ir::Block;

use super::Describe;
use super::function::Function;
use super::resolve::{Action, Program};
use crate::Class;

/// For each instruction, whether some path to it uses a wide register and does not clear them after.
/// Empty if the function has none.
pub fn in_use<T: Describe>(function: &Function<T>, program: &Program) -> Vec<bool> {
    if !function.classes.contains(&Class::WideVector) {
        return Vec::new();
    }
    let is_wide = |operand| function.classes[function.value(operand).index()] == Class::WideVector;
    let (mut at_insts, mut at_entries) = (
        vec![false; function.insts.len()],
        vec![false; function.blocks.len()],
    );
    let mut pending: Vec<Block> = function.block_ids().collect();
    while let Some(block) = pending.pop() {
        let mut is_used = at_entries[block.index()];
        for action in &program.actions[program.blocks[block.index()].clone()] {
            match *action {
                Action::Move(each) => is_used |= each.class == Class::WideVector,
                Action::Run(index) => {
                    let inst = &function.insts[index];
                    at_insts[index] = is_used;
                    is_used &= !inst.form().is_some_and(T::clears_upper_halves);
                    is_used |= inst.defs().chain(inst.uses()).any(is_wide);
                }
            }
        }
        for successor in function.successors(block).filter(|_| is_used) {
            if !std::mem::replace(&mut at_entries[successor.index()], true) {
                pending.push(successor);
            }
        }
    }
    at_insts
}
