//! Where each virtual register is live.
//!
//! Instruction `i` reads at position `2i` and writes at `2i + 1`. Moves go in the *gap* between
//! `2i - 1` and `2i`. A fixed or tied use is such a move, so its value need only reach `2i - 1`, in
//! any place; a tied or early def starts at `2i`.
//!
//! One sweep finds what each block does with each value. Values that enter a block are then carried
//! back to their defs, 64 at a time in the bits of a word. Only where a value starts or stops being
//! live between two neighbouring blocks is it looked at alone.

use std::collections::BinaryHeap;
use std::ops::Range;

use lindworm_ir::Block;
use lindworm_ir::graph::Graph;
use smallvec::SmallVec;

use super::Describe;
use super::function::Function;
use super::lists::Lists;
use crate::{Role, Virtual};

/// A function with more pairs of a block and a value that enters it than this for each instruction,
/// and a good many in all, is left to the `-O0` tier.
const PAIRS_PER_INSTRUCTION: usize = 48;
const PAIRS_ALWAYS_ALLOWED: usize = 200_000;
const BATCH: usize = u64::BITS as usize;
const NONE: u32 = u32::MAX;

/// The positions from `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// In rising order.
pub type Spans = SmallVec<[Span; 2]>;

pub fn positions(insts: &Range<usize>) -> Span {
    Span {
        start: 2 * insts.start as u32,
        end: 2 * insts.end as u32,
    }
}

/// A value from its def, or from the start of a block, to its last use in that block.
#[derive(Clone, Copy)]
struct Piece {
    value: Virtual,
    block: Block,
    span: Span,
    is_defined: bool,
}

/// What one block has to do with the values of a batch.
#[derive(Clone, Copy, Default)]
struct Masks {
    defined: u64,
    entering: u64,
    leaving: u64,
    is_pending: bool,
}

/// A value that is live on just one side of a block's start.
#[derive(Clone, Copy)]
enum Border {
    Starts(Virtual),
    Stops(Virtual),
}

/// The storage of the search, for one function after another.
#[derive(Default)]
pub struct Search {
    /// In the order of their blocks.
    pieces: Vec<Piece>,
    /// For each value, its latest piece, and its position in `travellers`.
    latest: Vec<u32>,
    numbers: Vec<u32>,
    /// The values that enter any block.
    travellers: Vec<Virtual>,
    /// One for each block, and one for the end of the function.
    masks: Vec<Masks>,
    /// The blocks that a value of the batch enters or leaves.
    reached: Vec<Block>,
    /// The blocks whose predecessors are behind. The last goes first, so few are taken twice.
    pending: BinaryHeap<Block>,
    borders: Vec<(u32, Border)>,
}

impl Search {
    /// The spans of each value. Fails if the function has too much that is live for too long.
    pub fn run<T: Describe>(
        &mut self,
        function: &Function<T>,
        graph: &Graph,
    ) -> Option<Vec<Spans>> {
        self.find_pieces(function);
        self.borders.clear();
        if !self.travellers.is_empty() {
            self.find_borders(
                graph,
                PAIRS_ALWAYS_ALLOWED + PAIRS_PER_INSTRUCTION * function.insts.len(),
            )?;
        }
        Some(self.join_pieces(function))
    }

    fn find_pieces<T: Describe>(&mut self, function: &Function<T>) {
        self.pieces.clear();
        self.pieces.reserve(2 * function.classes.len());
        self.travellers.clear();
        self.travellers.reserve(function.classes.len() / 2);
        for table in [&mut self.latest, &mut self.numbers] {
            table.clear();
            table.resize(function.classes.len(), NONE);
        }
        for block in function.block_ids() {
            let insts = function.block(block).insts.clone();
            for (index, inst) in insts.clone().zip(&function.insts[insts]) {
                let reads = 2 * index as u32;
                for used in inst.uses() {
                    let is_moved = used < inst.untied_uses().start
                        || function.operands[used].fixed.is_some()
                        || function.is_read_from_def(inst, used);
                    self.note_use(function.value(used), block, reads + u32::from(!is_moved));
                }
                for def in &function.operands[inst.defs()] {
                    let is_early = def.role == Role::TiedDef
                        || def.role == Role::EarlyDef && def.fixed.is_none();
                    let span = Span {
                        start: reads + u32::from(!is_early),
                        end: reads + 2,
                    };
                    self.add(Piece {
                        value: def.virtual_register(),
                        block,
                        span,
                        is_defined: true,
                    });
                }
            }
        }
    }

    #[inline]
    fn add(&mut self, piece: Piece) {
        self.latest[piece.value.index()] = self.pieces.len() as u32;
        self.pieces.push(piece);
    }

    #[inline]
    fn note_use(&mut self, value: Virtual, block: Block, end: u32) {
        match self.pieces.get_mut(self.latest[value.index()] as usize) {
            Some(piece) if piece.block == block => piece.span.end = piece.span.end.max(end),
            _ => {
                if self.numbers[value.index()] == NONE {
                    self.numbers[value.index()] = self.travellers.len() as u32;
                    self.travellers.push(value);
                }
                // Its start is that of whatever enters the block.
                self.add(Piece {
                    value,
                    block,
                    span: Span { start: end, end },
                    is_defined: false,
                });
            }
        }
    }

    fn find_borders(&mut self, graph: &Graph, mut budget: usize) -> Option<()> {
        let seed = |piece: &Piece| {
            let number = Some(self.numbers[piece.value.index()]).filter(|&it| it != NONE)?;
            Some((
                number / u64::BITS,
                (piece.block, (number % u64::BITS) as u8, piece.is_defined),
            ))
        };
        let (mut seeds, batches) = (Lists::default(), self.travellers.len().div_ceil(BATCH));
        let mut pairs = Vec::with_capacity(self.pieces.len());
        pairs.extend(self.pieces.iter().filter_map(seed));
        seeds.group(batches, &pairs);
        self.reached.reserve(graph.block_count());
        self.masks.clear();
        self.masks.resize(graph.block_count() + 1, Masks::default());
        for batch in 0..batches {
            self.reached.clear();
            for &(block, bit, is_defined) in seeds.of(batch) {
                match is_defined {
                    true => self.masks[block.index()].defined |= 1 << bit,
                    false => self.reach(block, 1 << bit, 0),
                }
            }
            self.carry_back(graph);
            assert_eq!(
                self.masks[0].entering, 0,
                "every value is defined before it is read"
            );
            budget = budget.checked_sub(self.note_borders(batch))?;
            let seeded = seeds.of(batch).iter().map(|seed| &seed.0);
            for block in self.reached.iter().chain(seeded) {
                self.masks[block.index()] = Masks::default();
            }
        }
        Some(())
    }

    #[inline]
    fn reach(&mut self, block: Block, entering: u64, leaving: u64) {
        let masks = &mut self.masks[block.index()];
        if masks.entering | masks.leaving == 0 {
            self.reached.push(block);
        }
        if entering & !masks.entering != 0 && !std::mem::replace(&mut masks.is_pending, true) {
            self.pending.push(block);
        }
        masks.entering |= entering;
        masks.leaving |= leaving;
    }

    fn carry_back(&mut self, graph: &Graph) {
        while let Some(block) = self.pending.pop() {
            let masks = &mut self.masks[block.index()];
            masks.is_pending = false;
            let live = masks.entering;
            for &from in graph.predecessors(block) {
                self.reach(from, live & !self.masks[from.index()].defined, live);
            }
        }
    }

    /// Also says how many times a value of the batch enters a block.
    fn note_borders(&mut self, batch: usize) -> usize {
        let values = |mut bits: u64| {
            let members = &self.travellers[batch * BATCH..];
            std::iter::from_fn(move || {
                let &value = members
                    .get(bits.trailing_zeros() as usize)
                    .filter(|_| bits != 0)?;
                bits &= bits - 1;
                Some(value)
            })
        };
        let mut pairs = 0;
        for block in self.reached.iter().map(|block| block.index()) {
            let Masks {
                entering, leaving, ..
            } = self.masks[block];
            let above = block
                .checked_sub(1)
                .map_or(0, |above| self.masks[above].leaving);
            for value in values(entering & !above) {
                self.borders.push((block as u32, Border::Starts(value)));
            }
            for value in values(leaving & !self.masks[block + 1].entering) {
                self.borders.push((block as u32 + 1, Border::Stops(value)));
            }
            pairs += entering.count_ones() as usize;
        }
        pairs
    }

    /// Goes through the blocks in order. The last span of a live value is open: its end comes later.
    fn join_pieces<T: Describe>(&self, function: &Function<T>) -> Vec<Spans> {
        let mut spans = Vec::new();
        spans.resize_with(function.classes.len(), Spans::new);
        let extend = |spans: &mut Spans, end| spans.last_mut().expect("it is live").end = end;
        let mut borders = Lists::default();
        borders.group(function.blocks.len() + 1, &self.borders);
        let (mut pieces, mut start) = (self.pieces.iter().peekable(), 0);
        for block in 0..=function.blocks.len() {
            for &border in borders.of(block) {
                match border {
                    Border::Starts(value) => spans[value.index()].push(Span { start, end: start }),
                    Border::Stops(value) => extend(&mut spans[value.index()], start),
                }
            }
            while let Some(piece) = pieces.next_if(|piece| piece.block.index() == block) {
                match piece.is_defined {
                    true => spans[piece.value.index()].push(piece.span),
                    false => extend(&mut spans[piece.value.index()], piece.span.end),
                }
            }
            start = function
                .blocks
                .get(block)
                .map_or(start, |block| positions(&block.insts).end);
        }
        spans
    }
}
