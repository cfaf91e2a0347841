//! When each block of a coroutine can run: before the frame, before or after a suspension.
//!
//! What follows a `coro.end` runs when the frame may be gone, so no resumed code lies past one.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Intrinsic, Opcode};
use rustc_hash::FxHashSet;

use super::{calls_of, is_true};

/// Sets of blocks, which may overlap.
pub struct Zones {
    /// Those that start with a suspension.
    pub suspending: FxHashSet<Block>,
    /// Those that start with an end.
    pub ending: FxHashSet<Block>,
    /// Those that lead to a suspension.
    pub waiting: FxHashSet<Block>,
    /// Those that `.resume` or `.destroy` may run.
    pub resumed: FxHashSet<Block>,
    /// Those that only the ramp runs, as it returns.
    pub returning: FxHashSet<Block>,
    /// Those that can run without a frame.
    pub early: FxHashSet<Block>,
    /// Those that can run after `coro.begin`.
    pub late: FxHashSet<Block>,
}

impl Zones {
    /// For a body in which a block starts at each suspension and each end, and after `begin`.
    pub fn new(editor: &Editor, begin: Inst) -> Self {
        let suspending = blocks_of(editor, Intrinsic::CoroSuspend);
        let ending = blocks_of(editor, Intrinsic::CoroEnd);
        let resumed = spread(suspending.iter().copied(), |from| {
            let (ending, only) = (&ending, parting_ways(editor, from).map(|ways| ways.1));
            editor
                .successors(from)
                .filter(move |to| !ending.contains(to) && only.is_none_or(|it| it == *to))
        });

        let ends = calls_of(editor, Intrinsic::CoroEnd).into_iter();
        let ends = ends.filter(|&end| !is_true(editor.operand(end, 2)));
        let guarded = resumed
            .iter()
            .filter_map(|&block| Some(parting_ways(editor, block)?.0));
        let first = ends.map(|end| editor.block_of(end)).chain(guarded);
        let is_ramps = |block: &Block| !resumed.contains(block);
        let returning = spread(first.filter(is_ramps), |from| {
            editor.successors(from).filter(is_ramps)
        });

        let home = editor.block_of(begin);
        Self {
            waiting: spread(suspending.iter().copied(), |to| editor.predecessors(to)),
            early: spread([Block::ENTRY].into_iter(), |from| {
                editor.successors(from).filter(move |_| from != home)
            }),
            late: spread(editor.successors(home), |from| editor.successors(from)),
            suspending,
            ending,
            resumed,
            returning,
        }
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

/// Some blocks, and all that steps lead to from them.
pub fn spread<I: Iterator<Item = Block>>(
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
