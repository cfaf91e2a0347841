//! Lets allocas whose lifetimes never overlap share a slot.
//!
//! An alloca is live from a `lifetime.start` on every path up to a `lifetime.end`. Each is given
//! the one range of instructions, in layout order, that covers all of that. Functions that call
//! `setjmp` never come here.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use lindworm_ir::{Block, Inst, Intrinsic, Opcode, Sort};

use super::Selector;
use crate::{STACK_ALIGN, Target};

/// Once the walks have seen this many blocks for each instruction, the other allocas do not share.
const EFFORT: usize = 16;

/// A lifetime marker: where it is, and whether it starts the lifetime.
type Marker = (Inst, bool);

impl<T: Target> Selector<'_, '_, T> {
    /// Places those of some allocas that have markers.
    pub(super) fn share_allocas(&mut self, is_included: impl Fn(Inst) -> bool) {
        let body = self.body;
        let mut markers = Vec::<(Inst, Marker)>::new();
        for inst in body
            .insts()
            .filter(|&inst| body.opcode(inst) == Opcode::Call)
        {
            if let Some(marker @ (Intrinsic::LifetimeStart | Intrinsic::LifetimeEnd)) =
                self.module.intrinsic(body.operand(inst, 0))
                && let Some(alloca) = body.operand(inst, 1).as_inst()
                && is_included(alloca)
            {
                markers.push((alloca, (inst, marker == Intrinsic::LifetimeStart)));
            }
        }
        markers.order_by_key(|it| it.0);
        let (mut visited, mut budget) =
            (vec![None; body.block_count()], EFFORT * body.inst_count());
        let lifetime = |own: &[(Inst, Marker)]| {
            let (alloca, markers) = (own[0].0, Vec::from_iter(own.iter().map(|it| it.1)));
            Some((
                self.lifetime(alloca, &markers, &mut visited, &mut budget)?,
                self.shareable_bytes(alloca)?,
                alloca,
            ))
        };
        let mut lifetimes: Vec<_> = markers
            .chunk_by(|a, b| a.0 == b.0)
            .filter_map(lifetime)
            .collect();
        lifetimes.order();

        let mut free = BTreeMap::<u64, Vec<i32>>::new();
        let mut busy = BinaryHeap::<Reverse<(usize, u64, i32)>>::new();
        for ((start, end), bytes, alloca) in lifetimes {
            while let Some(&Reverse((_, size, offset))) =
                busy.peek().filter(|slot| slot.0.0 < start)
            {
                busy.pop();
                free.entry(size).or_default().push(offset);
            }
            let fitting = free.range(bytes..).next().map(|(&size, _)| size);
            let (size, offset) = match fitting.and_then(|size| free.remove_entry(&size)) {
                Some((size, mut offsets)) => {
                    let offset = offsets.pop().expect("no list is empty");
                    free.extend((!offsets.is_empty()).then_some((size, offsets)));
                    (size, offset)
                }
                None => (
                    bytes,
                    self.emitter
                        .code
                        .frame
                        .allocate(bytes, bytes.min(STACK_ALIGN.into()) as u32),
                ),
            };
            busy.push(Reverse((end, size, offset)));
            self.tables.placed_allocas.insert(alloca, offset);
        }
    }

    /// The size of the slot for a static alloca: 8, or a multiple of 16 that is aligned so.
    fn shareable_bytes(&self, alloca: Inst) -> Option<u64> {
        let is_in_entry = self
            .body
            .block_range(Block::ENTRY)
            .contains(&alloca.index());
        let bytes = self.static_bytes(alloca).filter(|_| is_in_entry)?;
        let align = self.body.allocation(alloca).align.bytes();
        match bytes.max(align) {
            _ if align > self.emitter.code.frame.slot_align() => None,
            ..=8 => Some(8),
            more => more.checked_next_multiple_of(STACK_ALIGN.into()),
        }
    }

    /// The first and last instruction at which an alloca may be live.
    fn lifetime(
        &self,
        alloca: Inst,
        markers: &[Marker],
        visited: &mut [Option<Inst>],
        budget: &mut usize,
    ) -> Option<(usize, usize)> {
        let body = self.body;
        let starts = markers.iter().filter(|&&(_, starts)| starts);
        let mut pending: Vec<_> = starts
            .map(|&(inst, _)| (body.block_of(inst), inst.index()))
            .collect();
        let (mut first, mut last) = (pending.first()?.1, 0);
        while let Some((block, from)) = pending.pop() {
            *budget = budget.checked_sub(1)?;
            let end = body.block_range(block).end;
            // A later start in the block has a walk of its own.
            let next = markers.get(markers.partition_point(|&(inst, starts)| {
                inst.index() < from || inst.index() == from && starts
            }));
            let stop = next
                .map(|(inst, _)| inst.index())
                .filter(|&stop| stop < end);
            (first, last) = (first.min(from), last.max(stop.unwrap_or(end - 1)));
            for successor in body.successors(block).filter(|_| stop.is_none()) {
                if visited[successor.index()].replace(alloca) != Some(alloca) {
                    pending.push((successor, body.block_range(successor).start));
                }
            }
        }
        Some((first, last))
    }
}
