//! The stack protector: a canary between the locals and the return address, checked before either
//! is trusted again.
//!
//! Long arrays lie next to the canary, then short ones, then the other allocas, then spills. So
//! what runs off the end of an array meets only other arrays on its way there.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{AttributeList, Block, Inst, IntPredicate, Intrinsic, Opcode, Type, TypeKind};
use rustc_hash::FxHashSet;

use crate::requests::Protector;
use crate::{Address, Selector, Target, Term};

/// How likely an alloca is to overflow, from the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Risk {
    LongArray,
    ShortArray,
    Other,
}

impl<T: Target> Selector<'_, T> {
    /// Gives the canary the first slot, if the function needs one.
    pub(super) fn reserve_canary(&mut self) {
        let is_alloca = |inst| self.body.opcode(inst) == Opcode::Alloca;
        let is_needed = match self.code.requests.protector {
            Protector::Never => false,
            Protector::WithAllocas => self.body.insts().any(is_alloca),
            Protector::Always => true,
        };
        self.entry.canary = is_needed.then(|| self.code.frame.allocate(8, 8));
    }

    /// Stores the canary, and lays out the allocas below it.
    pub(super) fn protect_frame(&mut self, canary: i32) {
        let guard = self.stack_guard();
        self.store(guard, Address::frame(canary));

        let rated = |inst| {
            let bytes = self.static_bytes(inst)?;
            Some((self.risk(inst, bytes), inst, bytes))
        };
        let mut allocas: Vec<_> = self
            .body
            .block_insts(Block::ENTRY)
            .filter_map(rated)
            .collect();
        allocas.sort_unstable();
        for alike in allocas.chunk_by(|one, other| one.0 == other.0) {
            if self.optimizes {
                self.share_allocas(|alloca| alike.binary_search_by_key(&alloca, |it| it.1).is_ok());
            }
            for &(_, alloca, bytes) in alike {
                if !self.tables.placed_allocas.contains_key(&alloca) {
                    let offset =
                        self.reserve_slot(bytes, self.body.allocation(alloca).align.bytes());
                    self.tables.placed_allocas.insert(alloca, offset);
                }
            }
        }
    }

    fn risk(&self, alloca: Inst, bytes: u64) -> Risk {
        let of_array = |bytes| match bytes >= self.code.requests.large_array_bytes {
            true => Risk::LongArray,
            false => Risk::ShortArray,
        };
        if self.module.as_unsigned(self.body.operand(alloca, 0)) != Some(1) {
            return of_array(bytes);
        }
        let (types, mut risk) = (&self.module.types, Risk::Other);
        let (mut next, mut pending) = (Some(self.body.allocation(alloca).ty), Vec::new());
        let mut seen = FxHashSet::default();
        while let Some(ty) = next.take().or_else(|| pending.pop()) {
            match types.kind(ty) {
                TypeKind::Array(..) => {
                    risk = risk.min(of_array(types.layout(ty).map_or(0, |layout| layout.size)));
                }
                TypeKind::Struct(structure) if seen.insert(ty) => pending.extend(structure.fields),
                _ => {}
            }
        }
        risk
    }

    fn stack_guard(&mut self) -> Term {
        T::intrinsic(self, Intrinsic::StackGuard, &[], Type::PTR).expect("every target has one")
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
            let canary = self.load(Type::PTR, Address::frame(slot));
            let guard = self.stack_guard();
            let smashed = self.compare(IntPredicate::Ne, canary, guard);
            self.when(smashed, Term::VOID, |selector| {
                selector.call_runtime("__stack_chk_fail", &[], Type::VOID)
            });
        }
    }
}
