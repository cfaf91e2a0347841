//! Encodes an allocated program.
//!
//! Blocks without code are skipped, branches are turned to fall through, and a jump to a small block
//! that branches is replaced by a copy of it. That rotates loops, and gives each handler of an
//! interpreter its own dispatch. The moves of a back edge go above its loop, and run into it.
//! A comparison that the flags still hold is left out. Jumps and padding are shortened afterwards.

use lindworm_ir::{Block, Inst};

use super::function::{Function, target_block};
use super::moves::{Move, Source};
use super::record::Recorder;
use super::resolve::{Action, Program};
use super::{Describe, FlagUse, Flow, upper_halves};
use crate::{Assembler, CodeLabel, Location, RegisterSet};

/// The most instructions that are copied to save a jump to a branch, and to a computed goto.
const COPIED_FOR_BRANCH: usize = 4;
const COPIED_FOR_DISPATCH: usize = 24;

/// How the code came out, for those who track variables.
#[derive(Clone, Copy)]
pub enum Trace {
    /// A block, or a copy of one, starts at this offset.
    Block(Block, u32),
    /// Its next action that has code ends here.
    Action(u32),
    /// That action is a move, and has become part of the instruction after it.
    Merged,
    /// The function's blocks end here.
    End(u32),
}

struct Encoder<'a, T: Describe> {
    function: &'a Function<T>,
    program: &'a Program,
    /// For each block, the first with code that control reaches from it.
    destinations: Vec<Block>,
    labels: Vec<CodeLabel>,
    /// The blocks with code, and whether each is aligned.
    emitted: Vec<(Block, bool)>,
    /// For each block, whether an indirect jump lands there. Empty unless such targets are marked.
    landings: Vec<bool>,
    /// For each instruction, whether upper halves are in use there. Empty if they never are.
    upper_halves: Vec<bool>,
    operands: Vec<Location>,
    source: Option<Inst>,
    trace: Option<Vec<Trace>>,
    /// The comparison that the flags hold, while its operands are unchanged.
    flags: Option<Held<'a, T::Form>>,
    /// For each block, how many edges lead to it; and what the flags hold there, if just one does.
    entries: Vec<(u32, Option<Held<'a, T::Form>>)>,
}

/// A comparison, with the places of its operands.
type Held<'a, F> = (F, &'a [Location]);

pub fn emit<T: Describe>(
    function: &Function<T>,
    program: &Program,
    recorder: &Recorder,
    code: &mut Assembler,
) -> Vec<Trace> {
    let selected = code.labels();
    let mut encoder = Encoder {
        function,
        program,
        destinations: Vec::new(),
        labels: function.blocks.iter().map(|_| code.new_label()).collect(),
        emitted: Vec::new(),
        landings: Vec::new(),
        upper_halves: upper_halves::in_use(function, program),
        operands: Vec::new(),
        source: None,
        flags: None,
        entries: vec![(0, None); function.blocks.len()],
        trace: code.variables.as_ref().map(|_| Vec::new()),
    };
    encoder.skip_empty_blocks();
    encoder.lift_back_edges();
    encoder.count_entries();
    if code.requests.marks_targets {
        encoder.find_landings();
    }
    code.frame.is_final = true;

    code.frame.has_calls = function.insts.iter().any(|inst| {
        inst.clobbers != RegisterSet::EMPTY
            && inst
                .form()
                .is_some_and(|form| T::flow(form) != Flow::Returns)
    });

    // The selector's labels are for landing pads and addresses of blocks, and follow their blocks.
    let mut laid_out = vec![None; recorder.block_count()];
    for (block, data) in function.block_ids().zip(&function.blocks) {
        if let Some(recorded) = data.recorded {
            laid_out[recorded.index()] = Some(encoder.label(block));
        }
    }
    encoder.encode(code);
    let cuts = code.shorten(T::LOOP_ALIGN, T::encode_padding);
    for event in encoder.trace.iter_mut().flatten() {
        if let Trace::Block(_, offset) | Trace::Action(offset) | Trace::End(offset) = event {
            cuts.follow(offset);
        }
    }
    for label in selected {
        // A block that is never reached may still have its address taken.
        let block = recorder
            .block_at(label)
            .and_then(|block| laid_out[block.index()]);
        code.bind_with(label, block.unwrap_or(encoder.label(Block::ENTRY)));
    }
    encoder.trace.unwrap_or_default()
}

impl<'a, T: Describe> Encoder<'a, T> {
    /// A block's actions that have code.
    fn actions(&self, block: Block) -> impl DoubleEndedIterator<Item = Action> + use<'a, T> {
        let function = self.function;
        let has_code = move |action: &Action| match *action {
            Action::Move(_) => true,
            Action::Run(index) => function.insts[index].form().is_some(),
        };
        let actions = &self.program.actions[self.program.blocks[block.index()].clone()];
        actions.iter().copied().filter(has_code)
    }

    fn skip_empty_blocks(&mut self) {
        let function = self.function;
        let mut destinations: Vec<Option<Block>> = vec![None; function.blocks.len()];
        destinations[0] = Some(Block::ENTRY);
        let mut chain = Vec::new();
        for mut block in function.block_ids() {
            // A cycle of empty blocks ends at the one that is met again, which jumps to itself.
            while destinations[block.index()].is_none() {
                destinations[block.index()] = Some(block);
                if let Some(next) = function
                    .block(block)
                    .next
                    .filter(|_| self.actions(block).next().is_none())
                {
                    chain.push(block);
                    block = next;
                }
            }
            let end = destinations[block.index()];
            chain
                .drain(..)
                .for_each(|skipped| destinations[skipped.index()] = end);
        }
        self.destinations = destinations.into_iter().flatten().collect();
        let mut is_aligned = vec![false; function.blocks.len()];
        for (data, destination) in function.blocks.iter().zip(&self.destinations) {
            is_aligned[destination.index()] |= data.is_aligned;
        }
        // Nothing runs into the handlers of an interpreter, so their padding is free.
        for block in function
            .block_ids()
            .filter(|&block| function.flow(block) == Flow::Dispatches)
        {
            for handler in function.successors(block) {
                is_aligned[self.destinations[handler.index()].index()] = true;
            }
        }
        let kept = function
            .block_ids()
            .filter(|block| self.destinations[block.index()] == *block);
        self.emitted = kept
            .map(|block| (block, is_aligned[block.index()]))
            .collect();
    }

    /// Puts a block that only makes the moves of a loop's usual back edge just before the header. The
    /// branch that ends the loop is then the only jump in each round.
    fn lift_back_edges(&mut self) {
        let function = self.function;
        // For each block, the one that goes before it; and whether it is such a one.
        let mut lifted: Vec<Option<Block>> = vec![None; function.blocks.len()];
        let mut is_lifted = vec![false; function.blocks.len()];
        for pair in self.emitted.windows(2) {
            let (latch, edge) = (pair[0].0, pair[1].0);
            let Some(next) = function.block(edge).next else {
                continue;
            };
            let header = self.destinations[next.index()];
            if header <= latch
                && header != Block::ENTRY
                && function.flow(latch) == Flow::Branches
                && function
                    .successors(latch)
                    .any(|to| self.destinations[to.index()] == edge)
                && !function.block(edge).is_cold
                && 2.0 * function.block(edge).frequency > function.block(header).frequency
                && self
                    .actions(edge)
                    .all(|action| matches!(action, Action::Move(_)))
                && lifted[header.index()].is_none()
                && !is_lifted[header.index()]
                && !pair[1].1
            {
                (lifted[header.index()], is_lifted[edge.index()]) = (Some(edge), true);
            }
        }
        for (block, is_aligned) in std::mem::take(&mut self.emitted) {
            match lifted[block.index()] {
                Some(edge) => self.emitted.extend([(edge, is_aligned), (block, false)]),
                None if is_lifted[block.index()] => {}
                None => self.emitted.push((block, is_aligned)),
            }
        }
    }

    fn count_entries(&mut self) {
        for &(block, _) in &self.emitted {
            for to in self.function.successors(block) {
                self.entries[self.destinations[to.index()].index()].0 += 1;
            }
        }
    }

    /// Hands what the flags hold after a branch to the blocks that only it leads to.
    fn pass_flags(&mut self, sides: [Block; 2]) {
        for side in sides {
            if let (1, flags) = &mut self.entries[self.destinations[side.index()].index()] {
                *flags = self.flags;
            }
        }
    }

    fn find_landings(&mut self) {
        let function = self.function;
        self.landings = vec![false; function.blocks.len()];
        for block in function.block_ids() {
            let is_indirect = match function.flow(block) {
                // The unwinder jumps to a landing pad.
                Flow::Continues | Flow::Dispatches => true,
                Flow::Switches => T::TRACKS_TABLES,
                _ => false,
            };
            for target in &function.operands[function.targets(block)] {
                let landing = self.destinations[target_block(target).index()];
                self.landings[landing.index()] |= is_indirect;
            }
        }
    }

    fn label(&self, block: Block) -> CodeLabel {
        self.labels[self.destinations[block.index()].index()]
    }

    fn encode(&mut self, code: &mut Assembler) {
        T::start_function(code);
        for position in 0..self.emitted.len() {
            let (block, is_aligned) = self.emitted[position];
            if is_aligned {
                code.reserve_padding(T::LOOP_ALIGN);
            }
            code.bind(self.labels[block.index()]);
            if self.landings.get(block.index()) == Some(&true) {
                T::encode(code, &T::LANDING, &[]);
            }
            let following = self
                .emitted
                .get(position + 1)
                .map(|&(following, _)| following);
            let mut onward = self.encode_block(block, following, code);
            if let Some(next) = onward.filter(|&next| self.is_worth_copying(block, next, following))
            {
                onward = self.encode_block(next, following, code);
            }
            if let Some(next) = onward {
                T::encode(code, &T::JUMP, &[Location::Label(self.label(next))]);
            }
        }
        self.note(Trace::End(code.offset()));
        T::finish_function(code);
    }

    #[inline]
    fn note(&mut self, event: Trace) {
        if let Some(trace) = &mut self.trace {
            trace.push(event);
        }
    }

    fn is_worth_copying(&self, from: Block, block: Block, following: Option<Block>) -> bool {
        let function = self.function;
        let falls_through = || {
            function
                .successors(block)
                .any(|to| Some(self.destinations[to.index()]) == following)
        };
        let most = match function.flow(block) {
            _ if function.block(from).is_cold => 0,
            Flow::Dispatches => COPIED_FOR_DISPATCH,
            Flow::Branches if falls_through() => COPIED_FOR_BRANCH,
            _ => 0,
        };
        most > 0 && self.actions(block).nth(most).is_none()
    }

    /// Encodes a block, and says where it still has to jump to.
    fn encode_block(
        &mut self,
        block: Block,
        following: Option<Block>,
        code: &mut Assembler,
    ) -> Option<Block> {
        let function = self.function;
        let mut next = function
            .block(block)
            .next
            .map(|next| self.destinations[next.index()]);
        let mut actions = self.actions(block).peekable();
        self.flags = self.entries[block.index()].1;
        self.note(Trace::Block(block, code.offset()));
        while let Some(action) = actions.next() {
            if let Action::Move(each) = action {
                self.overwrite(each.to);
                // Making a constant may take arithmetic, and an exchange also changes its source.
                self.flags.take_if(|_| !matches!(each.from, Source::At(_)));
            }
            match (action, actions.peek()) {
                (Action::Move(each), Some(&Action::Run(index)))
                    if self.encode_untied(each, index, code) =>
                {
                    actions.next();
                    self.note(Trace::Merged);
                }
                (Action::Move(Move { class, to, from }), _) => match from {
                    Source::At(from) => T::encode_move(code, class, to, from),
                    Source::Exchanged(other) => T::encode_exchange(code, [to, other]),
                    Source::Remade(inst) => T::encode(
                        code,
                        function.insts[inst as usize].form().expect("a constant"),
                        &[to],
                    ),
                },
                (Action::Run(index), _) => {
                    let mut form = *self.prepare(index, code);
                    if T::flow(&form) == Flow::Branches {
                        let target = &function.operands[function.insts[index].targets().start];
                        let (taken, other) = (
                            target_block(target),
                            function.block(block).next.expect("a way on"),
                        );
                        let is_likelier =
                            function.block(other).frequency > function.block(taken).frequency;
                        let taken = Some(self.destinations[taken.index()]);
                        if taken == following || next != following && is_likelier {
                            *self.operands.last_mut().expect("a target") =
                                Location::Label(self.label(other));
                            (form, next) = (T::inverse(&form), taken);
                        }
                        self.encode_inst(index, &form, code);
                        self.pass_flags([target_block(target), other]);
                    } else {
                        self.encode_inst(index, &form, code);
                    }
                }
            }
            self.note(Trace::Action(code.offset()));
        }
        next.filter(|_| next != following)
    }

    /// Encodes a prepared instruction, without a comparison that the flags still hold.
    fn encode_inst(&mut self, index: usize, form: &T::Form, code: &mut Assembler) {
        let (inst, locations) = (&self.function.insts[index], &self.program.locations);
        let after = match T::flags(form) {
            FlagUse::Compares(kind, first) => Some((kind, &locations[inst.uses()][first..])),
            FlagUse::Keeps => {
                T::encode(code, form, &self.operands);
                return self.overwrite_defs(index);
            }
            FlagUse::Changes => None,
        };
        if after.is_some() && after == self.flags {
            T::encode_on_flags(code, form, &self.operands);
        } else {
            T::encode(code, form, &self.operands);
        }
        self.flags = after;
        self.overwrite_defs(index);
    }

    fn overwrite(&mut self, location: Location) {
        self.flags
            .take_if(|(_, compared)| compared.contains(&location));
    }

    #[inline(always)]
    fn overwrite_defs(&mut self, index: usize) {
        if self.flags.is_none() {
            return;
        }
        for def in self.function.insts[index].defs() {
            self.overwrite(self.program.locations[def]);
        }
    }

    /// Gathers an instruction's operands, and notes its source.
    #[inline(always)]
    fn prepare(&mut self, index: usize, code: &mut Assembler) -> &'a T::Form {
        let (function, inst) = (self.function, &self.function.insts[index]);
        if let Some(source) = inst.source.filter(|_| inst.source != self.source) {
            code.sources.push((code.offset(), source));
            self.source = inst.source;
        }
        code.has_wide_vectors = self.upper_halves.get(index) == Some(&true);
        self.operands.clear();
        self.operands.extend(
            self.program.locations[inst.defs().start..inst.uses().end]
                .iter()
                .copied(),
        );
        for target in &function.operands[inst.targets()] {
            // The tables of exceptions know a landing pad by the selector's label.
            self.operands.push(Location::Label(
                match function.block(target_block(target)).pad {
                    Some(label) => label,
                    None => self.label(target_block(target)),
                },
            ));
        }
        inst.form().expect("it has code")
    }

    /// Encodes a move and the instruction whose tied def it sets up as one, if the target can.
    fn encode_untied(&mut self, each: Move, index: usize, code: &mut Assembler) -> bool {
        let inst = &self.function.insts[index];
        let is_tied = (inst.def_count, inst.tie_count) == (1, 1);
        let Source::At(Location::Register(source)) = each.from else {
            return false;
        };
        let locations = &self.program.locations;
        if !is_tied
            || locations[inst.defs().start] != each.to
            || locations[inst.untied_uses()].contains(&each.to)
        {
            return false;
        }
        let form = self.prepare(index, code);
        T::encode_untied(code, form, &self.operands, source)
    }
}
