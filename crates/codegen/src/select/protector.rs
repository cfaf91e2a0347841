//! The stack protector: a canary between the locals and the return address, checked before either
//! is trusted again.
//!
//! Long arrays lie next to the canary, then short ones, then the other allocas, then spills. So
//! what runs off the end of an array meets only other arrays on its way there.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{
    AttributeList, Block, Error, Inst, IntPredicate, Intrinsic, Opcode, Result, Sort, Type,
    TypeKind,
};

use super::Selector;
use crate::requests::Protector;
use crate::{Address, Target, Term};

/// How likely an alloca is to overflow, from the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Risk {
    LongArray,
    ShortArray,
    Other,
}

impl<T: Target> Selector<'_, '_, T> {
    /// Gives the canary the first slot, if the function needs one.
    pub(super) fn reserve_canary(&mut self) {
        let is_alloca = |inst| self.body.opcode(inst) == Opcode::Alloca;
        let is_needed = match self.emitter.code.requests.protector {
            Protector::Never => false,
            Protector::WithAllocas => self.body.insts().any(is_alloca),
            Protector::Always => true,
        };
        self.entry.canary = is_needed.then(|| self.emitter.code.frame.allocate(8, 8));
    }

    /// Stores the canary, and lays out the allocas below it.
    pub(super) fn protect_frame(&mut self, canary: i32) -> Result<()> {
        let guard = self.stack_guard().ok_or_else(|| {
            Error::unsupported("this `stack-protector-guard` or `stack-protector-guard-reg`")
        })?;
        self.emitter.store(guard, Address::frame(canary));

        let entry = self.body.block_insts(Block::ENTRY);
        let rated = |inst| {
            let bytes = self.static_bytes(inst)?;
            Some((self.risk(inst, bytes), inst, bytes))
        };
        let mut allocas: Vec<_> = entry.filter_map(rated).collect();
        allocas.order();
        for alike in allocas.chunk_by(|one, other| one.0 == other.0) {
            if self.emitter.optimizes {
                self.share_allocas(|alloca| alike.binary_search_by_key(&alloca, |it| it.1).is_ok());
            }
            for &(_, alloca, bytes) in alike {
                if !self.tables.placed_allocas.contains_key(&alloca) {
                    let offset = self
                        .emitter
                        .reserve_slot(bytes, self.body.allocation(alloca).align.bytes());
                    self.tables.placed_allocas.insert(alloca, offset);
                }
            }
        }
        Ok(())
    }

    fn risk(&mut self, alloca: Inst, bytes: u64) -> Risk {
        let array_bytes = match self.module.as_unsigned(self.body.operand(alloca, 0)) {
            Some(1) => self.longest_array(self.body.allocation(alloca).ty),
            _ => Some(bytes),
        };
        match array_bytes {
            Some(bytes) if bytes >= self.emitter.code.requests.large_array_bytes => Risk::LongArray,
            Some(_) => Risk::ShortArray,
            None => Risk::Other,
        }
    }

    /// The size of the largest array in a type. It recurses no deeper than types may nest.
    fn longest_array(&mut self, ty: Type) -> Option<u64> {
        let types = &self.module.types;
        match types.kind(ty) {
            TypeKind::Array(..) => Some(types.layout(ty).ok()?.size),
            TypeKind::Struct(_) if let Some(&known) = self.tables.longest_arrays.get(&ty) => known,
            TypeKind::Struct(structure) => {
                let longest = structure
                    .fields
                    .iter()
                    .filter_map(|&field| self.longest_array(field))
                    .max();
                self.tables.longest_arrays.insert(ty, longest);
                longest
            }
            _ => None,
        }
    }

    fn stack_guard(&mut self) -> Option<Term> {
        T::intrinsic(self.emitter, Intrinsic::StackGuard, &[], Type::PTR)
    }

    /// Checks the canary before a call that can only throw, since the unwinder trusts the frame.
    #[inline]
    pub(super) fn check_stack_guard_before(&mut self, lists: [AttributeList; 2]) {
        let table = &self.module.attributes;
        let has = |kind| lists.iter().any(|&list| table.function_has(list, kind));
        if self.entry.canary.is_some()
            && has(AttributeKind::NoReturn)
            && !has(AttributeKind::NoUnwind)
        {
            self.check_stack_guard();
        }
    }

    pub(super) fn check_stack_guard(&mut self) {
        if let Some(slot) = self.entry.canary {
            let canary = self.emitter.load(Type::PTR, Address::frame(slot));
            let guard = self.stack_guard().expect("the entry has loaded it");
            let smashed = self.emitter.compare(IntPredicate::Ne, canary, guard);
            self.emitter.when(smashed, Term::VOID, |emitter| {
                emitter.report_smashed_stack(canary)
            });
        }
    }
}
