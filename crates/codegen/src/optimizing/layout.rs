//! The order of the blocks: each loop in one piece, the likeliest successor next, cold code last.

use std::ops::Range;

use lindworm_ir::graph::Graph;
use lindworm_ir::{Block, Sort};
use smallvec::{SmallVec, smallvec};

use super::flow::Analysis;
use super::function::{Function, Kind, MachineBlock, MachineInst, retarget, target_block};
use super::simplify::Additions;
use super::{Describe, Flow};

/// A loop that runs less often is not aligned. Each test that guards one halves its estimate.
const ALIGNED_FREQUENCY: f32 = 0.1;

/// What is known about a function's blocks once they are in their final order.
pub struct Arrangement {
    pub graph: Graph,
    /// The block of each instruction.
    pub blocks: Vec<Block>,
    /// The instructions of the innermost loop around each block, without its cold ones.
    pub loops: Vec<Range<usize>>,
}

/// Orders the reachable blocks. A block follows all that lead to it, except round a cycle.
fn order<T: Describe>(function: &Function<T>, flow: &Analysis) -> Vec<Block> {
    let (reachable, loops) = (flow.walk.order(), &flow.loops);
    let is_warm = |block: Block| !function.block(block).is_cold;
    let onward = |from: Block| {
        let successors = flow.graph.successors(from).iter().copied();
        successors.filter(move |&to| flow.is_forward(from, to) && is_warm(to))
    };
    let mut waiting = vec![0_u32; function.blocks.len()];
    for to in reachable
        .iter()
        .copied()
        .filter(|&from| is_warm(from))
        .flat_map(onward)
    {
        waiting[to.index()] += 1;
    }
    // For each loop that is being laid out, outermost first, its blocks that wait for no other.
    let mut ready: SmallVec<[SmallVec<[Block; 4]>; 4]> = smallvec![smallvec![Block::ENTRY]];
    let mut placed = Vec::with_capacity(reachable.len());
    while let Some(innermost) = ready.last_mut() {
        let Some(block) = innermost.pop() else {
            ready.pop();
            continue;
        };
        placed.push(block);
        if loops.is_header(block) {
            ready.push(SmallVec::new());
        }
        let mut successors: SmallVec<[Block; 2]> = onward(block).rev().collect();
        successors.order_by(|&a, &b| {
            function
                .block(a)
                .frequency
                .total_cmp(&function.block(b).frequency)
        });
        for to in successors {
            waiting[to.index()] -= 1;
            if waiting[to.index()] == 0 {
                let depth = loops.depth(to) as usize - usize::from(loops.is_header(to));
                let level = depth.min(ready.len() - 1);
                ready[level].push(to);
            }
        }
    }
    placed.extend(reachable.iter().filter(|&&block| !is_warm(block)));
    assert_eq!(placed.len(), reachable.len(), "every block is placed");
    placed
}

/// Renumbers the blocks and instructions in their final order, and gives each block its boundaries.
pub fn arrange<T: Describe>(
    function: &mut Function<T>,
    flow: &Analysis,
    additions: Additions<T::Form>,
) -> Arrangement {
    let order = order(function, flow);
    let mut numbers = vec![Block::ENTRY; function.blocks.len()];
    for (number, block) in order.iter().enumerate() {
        numbers[block.index()] = Block::from_index(number);
    }
    let mut insts = Vec::with_capacity(function.insts.len() + 2 * order.len());
    let mut blocks = Vec::with_capacity(order.len());
    let mut inst_blocks = Vec::with_capacity(insts.capacity());
    for &block in &order {
        let (old, start) = (function.block(block), insts.len());
        let has_terminator =
            function.flow(block) != Flow::Continues || !function.targets(block).is_empty();
        let mut own = function.insts[old.insts.clone()].iter();
        let terminator = if has_terminator {
            own.next_back()
        } else {
            None
        };
        insts.push(MachineInst::bare(Kind::Boundary));
        insts.extend(own.filter(|inst| !matches!(inst.kind, Kind::Removed)));
        if let Some(added) = additions.get(block.index()).filter(|it| !it.is_empty()) {
            insts.extend(added);
        }
        insts.push(
            terminator
                .copied()
                .unwrap_or(MachineInst::bare(Kind::Boundary)),
        );
        inst_blocks.resize(insts.len(), numbers[block.index()]);
        blocks.push(MachineBlock {
            insts: start..insts.len(),
            next: old.next.map(|next| numbers[next.index()]),
            is_aligned: flow.loops.is_header(block)
                && !old.is_cold
                && old.frequency >= ALIGNED_FREQUENCY,
            ..old.clone()
        });
    }
    (function.insts, function.blocks) = (insts, blocks);
    for target in function.insts.iter().flat_map(MachineInst::targets) {
        let target = &mut function.operands[target];
        retarget(target, numbers[target_block(target).index()]);
    }
    let mut graph = Graph::default();
    graph.compute_from(order.len(), |block| function.distinct_successors(block));
    Arrangement {
        graph,
        blocks: inst_blocks,
        loops: loop_spans(function, flow, &order, &numbers),
    }
}

fn loop_spans<T: Describe>(
    function: &Function<T>,
    flow: &Analysis,
    order: &[Block],
    numbers: &[Block],
) -> Vec<Range<usize>> {
    let renumbered = |header: Option<Block>| header.map(|header| numbers[header.index()].index());
    let warm = || {
        order
            .iter()
            .enumerate()
            .filter(|&(number, _)| !function.blocks[number].is_cold)
    };
    let mut ends = vec![0; order.len()];
    for (number, &old) in warm().rev() {
        ends[number] = ends[number].max(function.blocks[number].insts.end);
        let around = if flow.loops.is_header(old) {
            flow.loops.parent(old)
        } else {
            flow.loops.innermost(old)
        };
        if let Some(header) = renumbered(around) {
            ends[header] = ends[header].max(ends[number]);
        }
    }
    let mut spans = vec![0..0; order.len()];
    for (number, &old) in warm() {
        if let Some(header) = renumbered(flow.loops.innermost(old)) {
            spans[number] = function.blocks[header].insts.start..ends[header];
        }
    }
    spans
}
