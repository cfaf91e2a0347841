//! Marked branch targets: x86's indirect branch tracking, and Arm's branch target identification.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{AttributeList, Opcode};

use super::Selector;
use super::switch::FEW;
use crate::{Target, Tracking};

impl<T: Target> Selector<'_, '_, T> {
    /// Finds the blocks that an indirect jump may enter. A tier that optimizes finds its own.
    pub(super) fn find_landings(&mut self) {
        let (body, landings) = (self.body, &mut self.tables.landings);
        landings.clear();
        if !self.emitter.code.requests.marks_targets || self.emitter.optimizes {
            return;
        }
        landings.resize(body.block_count(), false);
        let tracks_tables = T::TRACKS_TABLES && !self.emitter.code.requests.avoids_jump_tables;
        for terminator in body.blocks().map(|block| body.terminator(block)) {
            let direct = match body.opcode(terminator) {
                Opcode::Invoke => 1,
                Opcode::Switch if tracks_tables && body.cases(terminator).len() > FEW => 0,
                _ => continue,
            };
            for block in body.destinations(terminator).skip(direct) {
                landings[block.index()] = true;
            }
        }
        for &(_, block) in &body.labels {
            landings[block.index()] = true;
        }
    }

    /// What the attributes of a call and of its callee change about the marks.
    #[inline]
    pub(super) fn tracking(&self, lists: [AttributeList; 2]) -> Tracking {
        let table = &self.module.attributes;
        let has = |kind| lists.iter().any(|&list| table.function_has(list, kind));
        if !self.emitter.code.requests.marks_targets {
            Tracking::Usual
        } else if has(AttributeKind::ReturnsTwice) {
            Tracking::ReturnsByJump
        } else if has(AttributeKind::NoCfCheck) {
            Tracking::Unchecked
        } else {
            Tracking::Usual
        }
    }
}
