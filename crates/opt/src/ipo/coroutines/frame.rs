//! Which stack slots move to a coroutine's frame, and where they lie in it.
//!
//! What follows a `coro.end` runs when the frame may be gone, so no search goes past one.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Error, Inst, Intrinsic, MetadataKind, Opcode, Result};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{HEADER_BYTES, calls_of, is_true};
use crate::support::ssa::{is_lifetime_marker, is_promotable};

/// A slot in the frame.
pub struct Field {
    pub slot: Inst,
    pub offset: u64,
    pub bytes: u64,
    /// Set if the frame's memory may lack the slot's alignment, so that the address is rounded up.
    pub rounding: Option<u64>,
}

pub struct Frame {
    pub begin: Inst,
    /// Each `coro.suspend`, by its index.
    pub suspensions: Vec<Inst>,
    pub fields: Vec<Field>,
    /// The carriers that stay on the stack, and become values again.
    pub carriers: Vec<Inst>,
    /// Where the index of the latest suspension lies.
    pub index: u64,
    pub bytes: u64,
    pub align: u64,
}

impl Frame {
    /// For a prepared body that starts with so many carriers.
    pub fn plan(editor: &Editor, carriers: usize) -> Result<Self> {
        let (module, begin) = (editor.module, calls_of(editor, Intrinsic::CoroBegin)[0]);
        let id = editor
            .operand(begin, 1)
            .as_inst()
            .filter(|&it| editor.intrinsic(it) == Some(Intrinsic::CoroId));
        let id =
            id.ok_or_else(|| Error::new("`llvm.coro.begin` needs the token of `llvm.coro.id`"))?;
        let given_align = module
            .as_unsigned(editor.operand(id, 1))
            .filter(|&it| it != 0)
            .unwrap_or(16) as u64;
        let promise = editor.made_by(editor.operand(id, 2), Opcode::Alloca);
        if promise.is_none() && editor.operand(id, 2).as_inst().is_some() {
            return Err(Error::new("a coroutine's promise must be an `alloca`"));
        }
        let suspensions = calls_of(editor, Intrinsic::CoroSuspend);
        let search = Search::new(editor);
        let slots = Vec::from_iter(
            editor
                .block_insts(Block::ENTRY)
                .filter(|&it| editor.opcode(it) == Opcode::Alloca),
        );
        let mut moved = Vec::from_iter(
            slots
                .iter()
                .copied()
                .filter(|&it| Some(it) == promise || search.outlasts(it)),
        );
        let carriers = slots[..carriers]
            .iter()
            .copied()
            .filter(|it| moved.binary_search(it).is_err())
            .collect();
        moved.sort_by_key(|&slot| {
            (
                Some(slot) != promise,
                std::cmp::Reverse(editor.allocation(slot).align.bytes()),
            )
        });

        let mut frame = Self {
            begin,
            suspensions,
            fields: Vec::new(),
            carriers,
            index: 0,
            bytes: HEADER_BYTES,
            align: 8,
        };
        for slot in moved {
            let (allocation, count) = (
                editor.allocation(slot),
                module.as_unsigned(editor.operand(slot, 0)),
            );
            let bytes = module
                .types
                .layout(allocation.ty)?
                .size
                .saturating_mul(count.unwrap_or(1) as u64);
            let wanted = allocation.align.bytes();
            let rounding = (wanted > given_align && Some(slot) != promise).then_some(wanted);
            let align = rounding.map_or(wanted, |_| given_align);
            let offset = frame.reserve(bytes.max(1).saturating_add(wanted - align), align)?;
            frame.fields.push(Field {
                slot,
                offset,
                bytes,
                rounding,
            });
        }
        frame.index = frame.reserve(4, 4)?;
        frame.bytes = frame.bytes.next_multiple_of(frame.align);
        Ok(frame)
    }

    fn reserve(&mut self, bytes: u64, align: u64) -> Result<u64> {
        const MAX_BYTES: u64 = 1 << 30;
        let offset = self.bytes.next_multiple_of(align);
        (self.bytes, self.align) = (offset.saturating_add(bytes), self.align.max(align));
        match self.bytes {
            ..=MAX_BYTES => Ok(offset),
            _ => Err(Error::new(
                "the coroutine's frame is past the limit of 1 GiB",
            )),
        }
    }
}

struct Search<'a, 'm> {
    editor: &'a Editor<'m>,
    /// The blocks that start with a suspension, and those that start with an end.
    suspending: FxHashSet<Block>,
    ending: FxHashSet<Block>,
    /// Those that can follow a suspension, and those that only the ramp runs, as it returns.
    resumed: FxHashSet<Block>,
    returning: FxHashSet<Block>,
}

impl<'a, 'm> Search<'a, 'm> {
    fn new(editor: &'a Editor<'m>) -> Self {
        let resumed = resumed_blocks(editor);
        let mut ends = calls_of(editor, Intrinsic::CoroEnd);
        ends.retain(|&end| !is_true(editor.operand(end, 2)));
        let guarded = resumed
            .iter()
            .filter_map(|&block| Some(parting_ways(editor, block)?.0));
        let first = ends
            .into_iter()
            .map(|end| editor.block_of(end))
            .chain(guarded);
        let is_ramps = |block: &Block| !resumed.contains(block);
        let returning = spread(first.filter(is_ramps), |from| {
            editor.successors(from).filter(is_ramps)
        });
        Self {
            editor,
            suspending: blocks_of(editor, Intrinsic::CoroSuspend),
            ending: blocks_of(editor, Intrinsic::CoroEnd),
            resumed,
            returning,
        }
    }

    /// Whether what a slot holds may be needed after a suspension.
    fn outlasts(&self, slot: Inst) -> bool {
        let editor = self.editor;
        if editor
            .attachment(slot, MetadataKind::CORO_OUTSIDE_FRAME)
            .is_some()
        {
            return false;
        }
        let mut users = Vec::from_iter(editor.users(slot));
        users.sort_unstable();
        let is_start = |user| editor.intrinsic(user) == Some(Intrinsic::LifetimeStart);
        if is_promotable(editor, slot) {
            return self.is_live(&users, |user| editor.opcode(user) == Opcode::Load);
        }
        if users.iter().any(|&user| is_start(user)) {
            users.retain(|&user| is_lifetime_marker(editor, user));
            return self.is_within_lifetime(&users, is_start);
        }
        // Such a slot holds what the ramp returns.
        let users = self.indirect_users(slot);
        let is_used_in = |blocks: &FxHashSet<Block>| {
            users
                .iter()
                .any(|&user| blocks.contains(&editor.block_of(user)))
        };
        !is_used_in(&self.returning) || is_used_in(&self.resumed)
    }

    /// The users of a slot and of the addresses within it, also once those have been in a variable.
    fn indirect_users(&self, slot: Inst) -> FxHashSet<Inst> {
        let (editor, mut found, mut pending) = (self.editor, FxHashSet::default(), vec![slot]);
        let mut variables = FxHashSet::default();
        while let Some(address) = pending.pop() {
            for user in editor.users(address).filter(|&it| found.insert(it)) {
                match editor.opcode(user) {
                    Opcode::GetElementPtr | Opcode::Phi | Opcode::Select => pending.push(user),
                    Opcode::Store if editor.operand(user, 0) == address.into() => {
                        let variable = editor
                            .made_by(editor.operand(user, 1), Opcode::Alloca)
                            .filter(|&it| variables.insert(it) && is_promotable(editor, it));
                        let users = variable.into_iter().flat_map(|it| editor.users(it));
                        pending.extend(users.filter(|&it| editor.opcode(it) == Opcode::Load));
                    }
                    _ => {}
                }
            }
        }
        found
    }

    /// Whether a load may see a store from before a suspension. The users are in layout order.
    fn is_live(&self, users: &[Inst], is_load: impl Fn(Inst) -> bool) -> bool {
        let editor = self.editor;
        let firsts: FxHashMap<Block, Inst> = users
            .iter()
            .rev()
            .map(|&it| (editor.block_of(it), it))
            .collect();
        let setting = FxHashSet::from_iter(
            users
                .iter()
                .filter(|&&it| !is_load(it))
                .map(|&it| editor.block_of(it)),
        );
        let needing = firsts
            .iter()
            .filter(|it| is_load(*it.1) && self.resumed.contains(it.0))
            .map(|it| *it.0);
        let live = spread(needing, |to| {
            let is_open = !self.ending.contains(&to) && !self.suspending.contains(&to);
            let setting = &setting;
            editor
                .predecessors(to)
                .filter(move |from| is_open && !setting.contains(from))
        });
        live.iter().any(|block| self.suspending.contains(block))
    }

    /// Whether a suspension may come between the start of a lifetime and its end.
    fn is_within_lifetime(&self, markers: &[Inst], is_start: impl Fn(Inst) -> bool) -> bool {
        let editor = self.editor;
        let lasts: FxHashMap<Block, Inst> = markers
            .iter()
            .map(|&it| (editor.block_of(it), it))
            .collect();
        let starting = lasts.iter().filter(|it| is_start(*it.1)).map(|it| *it.0);
        let goes_on = |to: &Block| {
            !lasts.contains_key(to) && !self.ending.contains(to) && !self.suspending.contains(to)
        };
        let alive = spread(starting, |from| editor.successors(from).filter(goes_on));
        alive
            .iter()
            .flat_map(|&from| editor.successors(from))
            .any(|to| self.suspending.contains(&to))
    }
}

/// The blocks that start with the calls of an intrinsic.
fn blocks_of(editor: &Editor, intrinsic: Intrinsic) -> FxHashSet<Block> {
    let calls = calls_of(editor, intrinsic).into_iter();
    calls.map(|call| editor.block_of(call)).collect()
}

/// Where a block leads the ramp and where it leads the other parts, if it asks which is running.
fn parting_ways(editor: &Editor, block: Block) -> Option<(Block, Block)> {
    let end = editor.terminator(block);
    let asked = editor.operands(end).first()?.as_inst()?;
    let mut ways = editor.successors(block);
    let is_question = editor.intrinsic(asked) == Some(Intrinsic::CoroIsInRamp);
    (is_question && editor.opcode(end) != Opcode::Switch).then(|| ways.next().zip(ways.next()))?
}

/// The blocks that `.resume` or `.destroy` may run before an end.
pub fn resumed_blocks(editor: &Editor) -> FxHashSet<Block> {
    let ending = &blocks_of(editor, Intrinsic::CoroEnd);
    spread(
        blocks_of(editor, Intrinsic::CoroSuspend).into_iter(),
        |from| {
            let only = parting_ways(editor, from).map(|ways| ways.1);
            editor
                .successors(from)
                .filter(move |to| !ending.contains(to) && only.is_none_or(|it| it == *to))
        },
    )
}

/// Some blocks, and all that steps lead to from them.
fn spread<I: Iterator<Item = Block>>(
    first: impl Iterator<Item = Block>,
    steps: impl Fn(Block) -> I,
) -> FxHashSet<Block> {
    let mut pending = Vec::from_iter(first);
    let mut found = FxHashSet::from_iter(pending.iter().copied());
    while let Some(block) = pending.pop() {
        pending.extend(steps(block).filter(|&next| found.insert(next)));
    }
    found
}
