//! Puts faster loops in front of a loop, which then does the rounds that they leave.
//!
//! ```text
//! preheader:  count the rounds, check ─────────────┐
//! for each faster loop:                            │
//!     enough rounds left? ──┐                      │
//!     the loop              │                      │
//!     join ◄────────────────┘                      │
//! all rounds done? ────────────────────────────► rest: the loop itself
//!     └──────────────────────────────────────────────────┴──► exit
//! ```
//!
//! A faster loop runs only rounds in which no exit is taken, so it has no tests but its own. It
//! counts them from 0, and the counters of the loop itself follow from that.

use lindworm_analysis::Loop;
use lindworm_analysis::recurrence::{Recurrence, Recurrences};
use lindworm_analysis::trips::Trips;
use lindworm_ir::edit::{Editor, Use};
use lindworm_ir::metadata::Node;
use lindworm_ir::{Block, Flags, Inst, IntPredicate, MetadataKind, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::expander::Expander;

/// The hints that keep a loop from getting another fast path.
const FINISHED: [&str; 2] = ["llvm.loop.isvectorized", "llvm.loop.unroll.runtime.disable"];

/// What a value that is used after the loop is, once a faster loop has done the last round.
enum Outcome {
    /// What this carried phi would be next.
    Carried(usize),
    Counted(Recurrence),
}

/// How a loop's phis and results can be taken over.
pub struct Handover {
    /// The phis that count, with their steps.
    pub counters: Vec<(Inst, i64)>,
    /// The other phis.
    pub carried: Vec<Inst>,
    trips: Trips,
    /// If these are not known, the loop itself does the last round.
    results: Option<Vec<(Inst, Outcome)>>,
    /// Whether a whole round must follow the last one of a faster loop.
    spares_a_round: bool,
}

impl Handover {
    /// Fails if the rounds cannot be counted, or if the loop is to stay as it is.
    pub fn new(editor: &Editor, cycle: &Loop) -> Option<Self> {
        // A new loop could get a poll where this one has none.
        if editor.module.function(editor.function).collector.is_some() {
            return None;
        }
        let (trips, mut lines) = (Trips::of(editor, cycle)?, Recurrences::new(editor, *cycle));
        let mut handover = Self {
            counters: Vec::new(),
            carried: Vec::new(),
            trips,
            results: None,
            spares_a_round: false,
        };
        for phi in editor.phis(cycle.header) {
            match lines.of(phi.into()) {
                Some(line) => handover.counters.push((phi, line.step)),
                None => handover.carried.push(phi),
            }
        }
        handover.results = handover.find_results(editor, cycle);
        Some(handover)
    }

    /// How often the body runs at most, if that is a constant.
    pub fn constant_trips(&self) -> Option<u64> {
        self.trips.constant()
    }

    /// Leaves to the loop itself at least one round that gets as far as the latch, and for which the
    /// path's conditions hold too.
    pub fn keep_last_round(&mut self) {
        (self.results, self.spares_a_round) = (None, true);
    }

    fn find_results(&self, editor: &Editor, cycle: &Loop) -> Option<Vec<(Inst, Outcome)>> {
        self.trips.last.as_ref()?;
        let (exits, mut results) = (cycle.exits(editor), Vec::new());
        let mut lines = Recurrences::new(editor, *cycle);
        let carriers: FxHashMap<Value, usize> = (self.carried.iter().enumerate().rev())
            .map(|(position, &phi)| (editor.incoming_value(phi, cycle.latch), position))
            .collect();
        for inst in cycle.insts(editor) {
            let mut is_needed = false;
            for by in editor.uses(inst) {
                is_needed |= follows_latch(editor, cycle, &exits, by)?;
            }
            if is_needed {
                let outcome = match carriers.get(&inst.into()) {
                    Some(&position) => Outcome::Carried(position),
                    None => Outcome::Counted(lines.of(inst.into())?),
                };
                results.push((inst, outcome));
            }
        }
        Some(results)
    }
}

/// Whether a use is reached only by the latch's exit. `None` if it may be reached by another too.
fn follows_latch(editor: &Editor, cycle: &Loop, exits: &[(Use, Block)], by: Use) -> Option<bool> {
    let block = editor.block_of_use(by);
    if cycle.contains(block) {
        return Some(block == cycle.latch && !cycle.contains(editor.block_of(by.user)));
    }
    if exits.len() == 1 {
        return Some(true);
    }
    let is_latch = |from| from == cycle.latch;
    exits.iter().find_map(|&(_, exit)| {
        let is_above =
            cycle.flow.knows(exit) && cycle.flow.knows(block) && cycle.flow.dominates(exit, block);
        let mut sources = editor.predecessors(exit).take(exits.len() + 1);
        match () {
            () if !is_above => None,
            () if editor.only_predecessor(exit).is_some_and(is_latch) => Some(true),
            () => sources
                .all(|from| cycle.contains(from) && !is_latch(from))
                .then_some(false),
        }
    })
}

/// One faster loop while it is being made.
pub struct Stage {
    /// Runs once before it. It has its terminator.
    pub entry: Block,
    /// Its first block, which is open.
    pub header: Block,
    /// The number of the first of the rounds that it does at once.
    pub round: Inst,
    /// Runs once after it, and is open.
    pub after: Block,
    end: Value,
    width: u32,
}

/// The fast path of one loop while it is being made.
pub struct FastPath<'a> {
    cycle: Loop<'a>,
    handover: &'a Handover,
    /// The block where it goes on, which is open.
    block: Block,
    /// The block before the loop itself.
    rest: Block,
    /// How many rounds it may do, and the number of the one in which the latch leaves.
    rounds: Value,
    last_round: Option<Value>,
    /// How many rounds are done, and what the carried phis are then.
    pub done: Value,
    pub carried: Vec<Value>,
}

impl<'a> FastPath<'a> {
    /// Starts a path that is taken if there are `least` rounds, and if what `conditions` gives for the
    /// number of the last one holds.
    pub fn open(
        editor: &mut Editor,
        cycle: Loop<'a>,
        handover: &'a Handover,
        least: u32,
        conditions: impl FnOnce(&mut Expander, Value) -> Vec<Value>,
    ) -> Self {
        let rest = editor.split_edge(editor.edge(cycle.preheader, cycle.header));
        let (checks, block) = (editor.add_block_before(rest), editor.add_block_before(rest));
        editor.remove(editor.terminator(cycle.preheader));
        let (mut code, trips) = (Expander::new(editor, cycle.preheader), &handover.trips);
        let last_round = trips.last.as_ref().map(|test| code.passing_rounds(test));
        let last_round = last_round.map(|it| {
            if trips.may_stop_early {
                code.freeze(it)
            } else {
                it
            }
        });
        let mut rounds = last_round
            .map(|it| code.binary_with(Opcode::Add, it, handover.results.is_some().into()));
        for limit in &trips.others {
            let mut allowed = code.allowed_rounds(limit);
            if handover.spares_a_round {
                // None stays none.
                let fewer = code.binary_with(Opcode::Add, allowed, -1);
                allowed = code.least(allowed, fewer);
            }
            rounds = Some(rounds.map_or(allowed, |so_far| code.least(so_far, allowed)));
        }
        let rounds = rounds.expect("the loop has a limit");
        let is_long = code.compare(IntPredicate::Uge, rounds, code.literal(least.into()));
        editor.at(cycle.preheader).cond_br(is_long, checks, rest);
        let mut code = Expander::new(editor, checks);
        let last = code.binary_with(Opcode::Add, rounds, i64::from(handover.spares_a_round) - 1);
        let conditions = conditions(&mut code, last);
        let (holds, done) = (code.all(conditions), code.literal(0));
        editor.at(checks).cond_br(holds, block, rest);
        editor.forget_variables(cycle.blocks(), &[checks]);
        let carried = handover
            .carried
            .iter()
            .map(|&phi| editor.incoming_value(phi, rest))
            .collect();
        Self {
            cycle,
            handover,
            block,
            rest,
            rounds,
            last_round,
            done,
            carried,
        }
    }

    /// The block where the path goes on. It is open, and what it computes serves all later loops.
    pub fn block(&self) -> Block {
        self.block
    }

    /// A counter's value before the first round.
    pub fn start_of(&self, editor: &Editor, counter: Inst) -> Value {
        editor.incoming_value(counter, self.rest)
    }

    /// Starts a loop that does `width` rounds at once: a power of two, and less than any before.
    pub fn start_loop(&mut self, editor: &mut Editor, width: u32) -> Stage {
        let [entry, header, after] = [(); 3].map(|()| editor.add_block_before(self.rest));
        let end = Expander::new(editor, self.block).binary_with(
            Opcode::And,
            self.rounds,
            -i64::from(width),
        );
        editor.at(entry).br(header);
        let round = editor.add_phi(header, Type::I64);
        editor.add_incoming(round, self.done, entry);
        Stage {
            entry,
            header,
            round,
            after,
            end,
            width,
        }
    }

    /// Ends a loop at its open last block, with what the carried phis are after it.
    pub fn end_loop(&mut self, editor: &mut Editor, stage: Stage, last: Block, carried: &[Value]) {
        let (width, location) = (
            editor.module.int(Type::I64, stage.width.into()),
            editor.location(editor.terminator(self.cycle.latch)),
        );
        let mut cursor = editor.at(last).located(location);
        let next = cursor.binary(
            Opcode::Add,
            Flags::NO_UNSIGNED_WRAP,
            stage.round.into(),
            width.into(),
        );
        let goes_on = cursor.compare(IntPredicate::Ne, next, stage.end);
        let branch = cursor.cond_br(goes_on, stage.header, stage.after);
        editor.add_incoming(stage.round, next, last);
        mark_finished(editor, branch);

        let join = editor.add_block_before(self.rest);
        let has_work = editor
            .at(self.block)
            .compare(IntPredicate::Ne, stage.end, self.done);
        editor.at(self.block).cond_br(has_work, stage.entry, join);
        editor.at(stage.after).br(join);
        for (value, &new) in self.carried.iter_mut().zip(carried) {
            let phi = editor.add_phi(join, editor.value_type(new));
            editor.push_operands(phi, &[*value, self.block.into(), new, stage.after.into()]);
            *value = phi.into();
        }
        (self.block, self.done) = (join, stage.end);
    }

    /// Leads the path to the loop itself, or past it if no round is left.
    pub fn close(self, editor: &mut Editor) {
        let Self {
            cycle,
            handover,
            block,
            rest,
            done,
            ..
        } = self;
        let resume = editor.add_block_before(rest);
        let mut values: Vec<(Inst, Value)> = handover
            .carried
            .iter()
            .copied()
            .zip(self.carried.clone())
            .collect();
        for &(phi, step) in &handover.counters {
            let start = self.start_of(editor, phi);
            values.push((
                phi,
                Expander::new(editor, resume).advance(start, done, step),
            ));
        }
        editor.at(resume).br(rest);
        for (phi, value) in values {
            let (start, merged) = (
                editor.incoming_value(phi, rest),
                editor.add_phi(rest, editor.ty(phi)),
            );
            for from in editor.predecessors(rest).collect::<Vec<_>>() {
                editor.add_incoming(merged, if from == resume { value } else { start }, from);
            }
            editor.set_operand(
                phi,
                editor.incoming_position(phi, rest).expect("an entry"),
                merged,
            );
        }
        mark_finished(editor, editor.terminator(cycle.latch));
        match handover.results.as_ref().zip(self.last_round) {
            Some((results, last_round)) => self.skip_loop(editor, results, last_round, resume),
            None => drop(editor.at(block).br(resume)),
        }
    }

    fn skip_loop(
        &self,
        editor: &mut Editor,
        results: &[(Inst, Outcome)],
        last_round: Value,
        resume: Block,
    ) {
        let (cycle, exits) = (&self.cycle, self.cycle.exits(editor));
        let chosen = |&(inst, _): &(Inst, Outcome)| {
            let uses = editor
                .uses(inst)
                .filter(|&by| follows_latch(editor, cycle, &exits, by) == Some(true));
            uses.collect::<Vec<_>>()
        };
        let uses: Vec<Vec<Use>> = results.iter().map(chosen).collect();
        let edge = exits
            .iter()
            .find(|it| editor.block_of(it.0.user) == cycle.latch);
        let landing = editor.split_edge(edge.expect("the latch has a test").0);
        for ((inst, outcome), uses) in results.iter().zip(uses) {
            let ty = editor.ty(*inst);
            let value = match outcome {
                Outcome::Carried(index) => self.carried[*index],
                Outcome::Counted(line) => {
                    Expander::new(editor, self.block).in_round(line, ty, last_round)
                }
            };
            let phi = editor.add_phi(landing, ty);
            editor.push_operands(
                phi,
                &[(*inst).into(), cycle.latch.into(), value, self.block.into()],
            );
            uses.into_iter()
                .for_each(|by| editor.set_operand(by.user, by.position, phi));
        }
        let is_over = editor
            .at(self.block)
            .compare(IntPredicate::Ugt, self.done, last_round);
        editor.at(self.block).cond_br(is_over, landing, resume);
    }
}

/// Gives a loop hints that say only that it needs nothing more.
fn mark_finished(editor: &mut Editor, latch: Inst) {
    let store = &editor.module.metadata;
    let (id, one) = (
        store.reserve(),
        store.add_constant(editor.module.int(Type::I32, 1)),
    );
    let [vectorized, unrolled] = FINISHED.map(|name| store.add_string(name));
    let operands = [
        id,
        store.add_tuple([vectorized, one]),
        store.add_tuple([unrolled]),
    ];
    store.fill(id, Node::tuple(operands.map(Some)).into_distinct());
    editor.set_attachment(latch, MetadataKind::LOOP, Some(id));
}
