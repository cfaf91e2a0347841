//! Where each group of virtual registers is live, and where it is mentioned.

use std::ops::Range;

use lindworm_ir::Block;

use super::function::{Function, Kind};
use super::lists::Lists;
use super::spans::{Span, Spans};
use super::{Describe, Effect};
use crate::{Register, Role, Virtual};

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

#[derive(Default)]
pub struct Liveness {
    mentions: Lists<Mention>,
    /// In rising order. A def always starts a new span.
    spans: Lists<Span>,

    /// For a group that is only ever one constant, the instruction that makes it.
    pub constants: Vec<Option<u32>>,
    mention_pairs: Vec<(u32, Mention)>,
}

impl Liveness {
    #[inline(always)]
    pub fn mentions(&self, group: Virtual) -> &[Mention] {
        self.mentions.of(group.index())
    }

    /// Those that lie within some instructions.
    pub fn mentions_in(&self, group: Virtual, insts: Range<usize>) -> &[Mention] {
        let all = self.mentions(group);
        let rest = &all[all.partition_point(|mention| mention.inst() < insts.start)..];
        &rest[..rest.partition_point(|mention| mention.inst() < insts.end)]
    }

    #[inline(always)]
    pub fn spans(&self, group: Virtual) -> &[Span] {
        self.spans.of(group.index())
    }

    /// Every group that is mentioned.
    pub fn groups(&self) -> impl Iterator<Item = Virtual> {
        (0..self.constants.len() as u32)
            .map(Virtual)
            .filter(|&group| !self.mentions(group).is_empty())
    }

    /// Takes the spans of each group from the coalescer.
    pub fn compute<T: Describe>(&mut self, function: &Function<T>, spans: &[Spans]) {
        self.find_constants(function);
        self.mention_pairs.clear();
        self.mention_pairs.reserve(function.operands.len());
        for block in function.block_ids() {
            for index in function.block(block).insts.clone() {
                let inst = &function.insts[index];
                if inst.def_count + inst.use_count > 0 {
                    self.note_mentions(function, block, index);
                }
            }
        }
        self.mentions
            .group(function.classes.len(), &self.mention_pairs);

        self.spans.restart(spans.len());
        for (group, spans) in spans.iter().enumerate() {
            if !spans.is_empty() {
                self.add_spans(group, spans);
            }
            self.spans.end_list();
        }
    }

    fn find_constants<T: Describe>(&mut self, function: &Function<T>) {
        self.constants.clear();
        self.constants.resize(function.classes.len(), None);
        let mut copied = Vec::new();
        for (index, inst) in (0..).zip(&function.insts) {
            if matches!(inst.kind, Kind::Copy) {
                copied.push(inst.uses());
            } else if inst.use_count == 0
                && matches!(function.effect(inst), Effect::Constant { .. })
            {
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
        for used in copied.into_iter().flatten() {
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

    /// Lists a group's spans so that two touch only where a def starts the second.
    fn add_spans(&mut self, group: usize, spans: &[Span]) {
        let mentions = self.mentions.of(group).iter();
        let mut defs = mentions
            .filter(|it| it.is_def)
            .map(|it| it.position)
            .peekable();
        for run in spans.chunk_by(|first, second| first.end == second.start) {
            let (mut start, end) = (run[0].start, run[run.len() - 1].end);
            while let Some(def) = defs.next_if(|&def| def < end) {
                if def > start {
                    self.spans.push(Span { start, end: def });
                    start = def;
                }
            }
            self.spans.push(Span { start, end });
        }
    }
}
