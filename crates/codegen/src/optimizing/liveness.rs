//! Where each group of virtual registers is live, and where it is mentioned.
//!
//! Instruction `i` reads at position `2i` and writes at `2i + 1`. Moves go in the *gap* between
//! `2i - 1` and `2i`. A fixed or tied use is such a move, so its value need only reach `2i - 1`, in
//! any place; a tied or early def starts at `2i`.
//!
//! Liveness is found for one group at a time, by walking back from its uses. The time is that of
//! the output: the number of pairs of a block and a group that is live into it.

use std::ops::Range;

use lindworm_ir::Block;
use lindworm_ir::graph::Graph;

use super::function::{Function, Kind, MachineInst};
use super::{Describe, Effect};
use crate::{Register, Role, Virtual};

/// A function with more live-in pairs than this for each instruction, and a good many in all, is
/// left to the `-O0` tier.
const PAIRS_PER_INSTRUCTION: usize = 48;
const PAIRS_ALWAYS_ALLOWED: usize = 200_000;

/// The positions from `start` up to, but without, `end`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

/// A register that would save a move.
#[derive(Clone, Copy, Debug)]
pub enum Hint {
    None,
    Fixed(Register),
    /// Wherever another group is at a position.
    Partner(Virtual, u32),
}

/// One def or use.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    pub position: u32,
    pub block: Block,
    pub is_def: bool,
    /// Whether the allocator has to find it a register. A fixed def already has one.
    pub needs_register: bool,
    pub hint: Hint,
}

impl Mention {
    pub fn inst(&self) -> usize {
        self.position as usize / 2
    }

    /// The register that a def is fixed to.
    pub fn pin(&self) -> Option<Register> {
        match self.hint {
            Hint::Fixed(register) if self.is_def => Some(register),
            _ => None,
        }
    }
}

/// A list for each of some numbered things, in one vector.
pub struct Lists<I> {
    starts: Vec<u32>,
    items: Vec<I>,
}

impl<I> Default for Lists<I> {
    fn default() -> Self {
        Self {
            starts: Vec::new(),
            items: Vec::new(),
        }
    }
}

impl<I: Copy> Lists<I> {
    /// Groups pairs by their number, keeping their order.
    pub fn group(&mut self, count: usize, pairs: &[(u32, I)]) {
        self.starts.clear();
        self.starts.resize(count + 2, 0);
        pairs
            .iter()
            .for_each(|&(owner, _)| self.starts[owner as usize + 2] += 1);
        (2..count + 2).for_each(|index| self.starts[index] += self.starts[index - 1]);
        self.items.clear();
        self.items.extend(pairs.iter().map(|&(_, item)| item));
        for &(owner, item) in pairs {
            let cursor = &mut self.starts[owner as usize + 1];
            self.items[*cursor as usize] = item;
            *cursor += 1;
        }
    }

    pub fn of(&self, owner: usize) -> &[I] {
        &self.items[self.starts[owner] as usize..self.starts[owner + 1] as usize]
    }
}

/// What the walk for the present group knows about a block.
#[derive(Clone, Copy)]
struct Visit {
    group: u32,
    /// The group's last span in the block.
    last_span: usize,
    is_live_out: bool,
}

#[derive(Default)]
pub struct Liveness {
    mentions: Lists<Mention>,
    /// In rising order. A def always starts a new span.
    spans: Lists<Span>,
    live_in: Lists<Virtual>,
    /// For a group that is only ever one constant, the instruction that makes it.
    pub constants: Vec<Option<u32>>,
    mention_pairs: Vec<(u32, Mention)>,
    live_pairs: Vec<(u32, Virtual)>,
    visits: Vec<Visit>,
    /// The present group's spans in the blocks that mention it, each with whether it starts a block.
    found: Vec<(Span, bool)>,
    /// A bit for each other block that it lives through, and the words that have any.
    passed: Vec<u64>,
    passed_words: Vec<usize>,
    pending: Vec<Block>,
}

pub fn positions(insts: &Range<usize>) -> Span {
    Span {
        start: 2 * insts.start as u32,
        end: 2 * insts.end as u32,
    }
}

impl Liveness {
    pub fn mentions(&self, group: Virtual) -> &[Mention] {
        self.mentions.of(group.index())
    }

    /// Those that lie within some instructions.
    pub fn mentions_in(&self, group: Virtual, insts: Range<usize>) -> &[Mention] {
        let all = self.mentions(group);
        let rest = &all[all.partition_point(|mention| mention.inst() < insts.start)..];
        &rest[..rest.partition_point(|mention| mention.inst() < insts.end)]
    }

    pub fn spans(&self, group: Virtual) -> &[Span] {
        self.spans.of(group.index())
    }

    pub fn live_in(&self, block: Block) -> &[Virtual] {
        self.live_in.of(block.index())
    }

    /// Every group that is mentioned.
    pub fn groups(&self) -> impl Iterator<Item = Virtual> {
        (0..self.constants.len() as u32)
            .map(Virtual)
            .filter(|&group| !self.mentions(group).is_empty())
    }

    /// Fails if the function has too much that is live for too long.
    pub fn compute<T: Describe>(&mut self, function: &Function<T>, graph: &Graph) -> Option<()> {
        self.find_constants(function);
        self.mention_pairs.clear();
        self.mention_pairs.reserve(function.operands.len());
        for block in function.block_ids() {
            for index in function.block(block).insts.clone() {
                self.note_mentions(function, block, index);
            }
        }
        self.mentions
            .group(function.classes.len(), &self.mention_pairs);

        let unvisited = Visit {
            group: u32::MAX,
            last_span: 0,
            is_live_out: false,
        };
        self.visits.clear();
        self.visits.resize(function.blocks.len(), unvisited);
        self.passed.resize(function.blocks.len().div_ceil(64), 0);
        self.live_pairs.clear();
        self.spans.items.clear();
        self.spans.starts.clear();
        self.spans.items.reserve(2 * function.classes.len());
        self.spans.starts.reserve(function.classes.len() + 1);
        self.spans.starts.push(0);
        let budget = PAIRS_ALWAYS_ALLOWED + PAIRS_PER_INSTRUCTION * function.insts.len();
        for group in (0..function.classes.len() as u32).map(Virtual) {
            if !self.mentions(group).is_empty() {
                self.walk(function, graph, group);
            }
            self.spans.starts.push(self.spans.items.len() as u32);
            (self.live_pairs.len() <= budget).then_some(())?;
        }
        self.live_in.group(function.blocks.len(), &self.live_pairs);
        assert!(
            self.live_in(Block::ENTRY).is_empty(),
            "every value is defined before it is read"
        );
        Some(())
    }

    fn find_constants<T: Describe>(&mut self, function: &Function<T>) {
        self.constants.clear();
        self.constants.resize(function.classes.len(), None);
        for (index, inst) in (0..).zip(&function.insts) {
            if matches!(function.effect(inst), Effect::Constant { .. }) {
                self.constants[function.value(inst.defs().start).index()] = Some(index);
            }
        }
        for (value, group) in function
            .groups
            .iter()
            .enumerate()
            .filter(|(value, group)| *value != group.index())
        {
            (self.constants[value], self.constants[group.index()]) = (None, None);
        }
        // A copy may go to a slot, and a constant can only be made in a register.
        let copies = function
            .insts
            .iter()
            .filter(|inst| matches!(inst.kind, Kind::Copy));
        for used in copies.flat_map(MachineInst::uses) {
            self.constants[function.value(used).index()] = None;
        }
    }

    fn note_mentions<T: Describe>(&mut self, function: &Function<T>, block: Block, index: usize) {
        let inst = &function.insts[index];
        let (reads, is_copy) = (2 * index as u32, matches!(inst.kind, Kind::Copy));
        let (constants, pairs) = (&self.constants, &mut self.mention_pairs);
        let mut note = |operand, position, needs_register, hint| {
            let is_def = operand < inst.uses().start;
            let mention = Mention {
                position,
                block,
                is_def,
                needs_register,
                hint,
            };
            pairs.push((function.group(operand).0, mention));
        };
        let is_real =
            |&(def, used): &(usize, usize)| !is_copy || function.group(def) != function.group(used);
        let is_constant = |operand| constants[function.group(operand).index()].is_some();
        for (def, used) in inst.ties().filter(is_real) {
            note(
                used,
                reads - 1,
                false,
                Hint::Partner(function.group(def), reads),
            );
        }
        let untied = inst.untied_uses();
        for used in untied.clone() {
            if let Some(register) = function.operands[used].fixed {
                note(used, reads - 1, false, Hint::Fixed(register));
            }
        }
        for used in untied.filter(|&used| function.operands[used].fixed.is_none()) {
            if function.is_read_from_def(inst, used) {
                continue;
            }
            let class = function.classes[function.value(used).index()];
            let accepts_slot = |form| T::accepts_slot(form, class, inst.use_count as usize);
            let may_be_slot = used + 1 == inst.uses().end && inst.form().is_some_and(accepts_slot);
            note(used, reads, !may_be_slot || is_constant(used), Hint::None);
        }
        for (def, used) in inst.ties().filter(is_real) {
            note(
                def,
                reads,
                !is_copy,
                Hint::Partner(function.group(used), reads - 1),
            );
        }
        for def in inst.defs() {
            match (function.operands[def].role, function.operands[def].fixed) {
                (Role::TiedDef, _) => {}
                (_, Some(register)) => note(def, reads + 1, false, Hint::Fixed(register)),
                (Role::EarlyDef, _) => note(def, reads, true, Hint::None),
                _ => note(
                    def,
                    reads + 1,
                    inst.form().is_some() && !is_constant(def),
                    Hint::None,
                ),
            }
        }
    }

    fn walk<T: Describe>(&mut self, function: &Function<T>, graph: &Graph, group: Virtual) {
        let extent = |block: Block| positions(&function.block(block).insts);
        let (found, pending) = (&mut self.found, &mut self.pending);
        found.clear();
        for mention in self.mentions.of(group.index()) {
            let visit = &mut self.visits[mention.block.index()];
            if mention.is_def {
                let (start, end) = (mention.position, (mention.position | 1) + 1);
                found.push((Span { start, end }, false));
            } else if visit.group == group.0 {
                let last = &mut found[visit.last_span].0;
                last.end = last.end.max(mention.position + 1);
            } else {
                let (start, end) = (extent(mention.block).start, mention.position + 1);
                found.push((Span { start, end }, true));
                pending.push(mention.block);
            }
            *visit = Visit {
                group: group.0,
                last_span: found.len() - 1,
                is_live_out: false,
            };
        }
        while let Some(block) = pending.pop() {
            self.live_pairs.push((block.index() as u32, group));
            for &predecessor in graph.predecessors(block) {
                let visit = &mut self.visits[predecessor.index()];
                if visit.group != group.0 {
                    *visit = Visit {
                        group: group.0,
                        last_span: found.len(),
                        is_live_out: true,
                    };
                    let (word, bit) = (predecessor.index() / 64, predecessor.index() % 64);
                    if self.passed[word] == 0 {
                        self.passed_words.push(word);
                    }
                    self.passed[word] |= 1 << bit;
                    pending.push(predecessor);
                } else if !std::mem::replace(&mut visit.is_live_out, true) {
                    found[visit.last_span].0.end = extent(predecessor).end;
                }
            }
        }
        self.collect_spans(function);
    }

    /// Lists the present group's spans in rising order, joining those that run into the next block.
    fn collect_spans<T: Describe>(&mut self, function: &Function<T>) {
        let (spans, first) = (
            &mut self.spans.items,
            *self.spans.starts.last().expect("a start") as usize,
        );
        let mut add = |(span, starts_block): (Span, bool)| match spans[first..].last_mut() {
            Some(last) if starts_block && last.end == span.start => last.end = span.end,
            _ => spans.push(span),
        };
        if !self.found.is_sorted_by_key(|(span, _)| span.start) {
            self.found.sort_unstable_by_key(|(span, _)| span.start);
        }
        let mut found = self.found.iter().copied().peekable();
        self.passed_words.sort_unstable();
        for word in self.passed_words.drain(..) {
            let mut bits = std::mem::take(&mut self.passed[word]);
            while bits != 0 {
                let whole =
                    positions(&function.blocks[64 * word + bits.trailing_zeros() as usize].insts);
                while let Some(earlier) = found.next_if(|(span, _)| span.start < whole.start) {
                    add(earlier);
                }
                add((whole, true));
                bits &= bits - 1;
            }
        }
        found.for_each(add);
    }
}
