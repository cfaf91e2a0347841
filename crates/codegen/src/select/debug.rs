//! What a debugger needs to know of the finished function. Nothing here changes its code.

use lindworm_code::FrameVariable;
use lindworm_ir::{DebugRecord, DebugRecordKind, MetadataKind};

use super::Selector;
use crate::emitter::Place;
use crate::{Base, Target};

impl<T: Target> Selector<'_, '_, T> {
    pub(super) fn note_debug_facts(&mut self) {
        let (body, own) = (self.body, &self.module.globals[self.function].metadata);
        let subprogram = (own.iter().chain(&body.metadata)).find(|it| it.0 == MetadataKind::DBG);
        let facts = &mut self.emitter.code.function.debug;
        if subprogram.is_none() && facts.subprogram.is_none() {
            return;
        }
        let mut facts = std::mem::take(facts);
        facts.subprogram = subprogram.map(|it| it.1);

        facts.locations.clear();
        let sources = self.emitter.code.sources.iter();
        let located = sources.filter_map(|&(offset, inst)| Some((offset, body.location(inst)?)));
        facts.locations.extend(located);
        // A decoder that skips merging gives equal locations different ids.
        let node = |id| self.module.metadata.node(id);
        facts
            .locations
            .dedup_by(|row, last| row.1 == last.1 || node(row.1) == node(last.1));

        facts.omits_frame_pointer = self.emitter.code.frame.omits_pointer;
        facts.variables.clear();
        let variable = |record: &DebugRecord| FrameVariable {
            variable: record.variable,
            location: record.location,
            expression: record.expression,
            offset: self.declared_offset(record),
        };
        facts
            .variables
            .extend(body.debug_records.iter().map(variable));
        self.emitter.code.function.debug = facts;
    }

    /// How far from the frame's base a `#dbg_declare`'s address is, if that never changes.
    fn declared_offset(&self, record: &DebugRecord) -> Option<i32> {
        let anchor = self.emitter.code.frame.anchor;
        let (DebugRecordKind::Declare, [address]) = (record.kind, record.operand.values()) else {
            return None;
        };
        match self.tables.terms[address.as_inst()?.index()].place() {
            Place::Frame(offset) => offset.checked_add(anchor.locals),
            Place::Address(index) => {
                let address = self.emitter.listed_address(index);
                let shift = match address.base {
                    Base::Frame => anchor.locals,
                    Base::Incoming => anchor.incoming,
                    _ => return None,
                };
                address
                    .offset
                    .checked_add(shift)
                    .filter(|_| address.index.is_none())
            }
            _ => None,
        }
    }
}
