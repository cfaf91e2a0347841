//! Which values are live at each safepoint, in the order in which LLVM lists them.
//!
//! A backward data flow over ordered sets. Each sweep takes the blocks in postorder, so their number
//! follows the nesting of loops, and each costs the sum of the sets.

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::graph::Graph;
use lindworm_ir::{Block, Inst, Opcode};
use rustc_hash::FxHashMap;

/// A list of values for each safepoint.
pub type Sets = FxHashMap<Inst, Vec<Inst>>;

/// What to find out.
pub struct Question<'a> {
    /// Indexed by instruction: whether its value is of interest.
    pub is_tracked: &'a [bool],
    /// The safepoints, each with values that count as used just after it.
    pub safepoints: &'a Sets,
    /// Whether a safepoint's own pointer operands count as live at it.
    pub keeps_operands: bool,
    /// Whether an instruction's operands count as used.
    pub is_user: &'a dyn Fn(Inst) -> bool,
}

/// A set in order of insertion, whose removals leave gaps until it is next read.
struct OrderedSet {
    entries: Vec<Option<Inst>>,
    /// Indexed by instruction: one more than its index in `entries`, or else zero.
    positions: Vec<u32>,
}

impl OrderedSet {
    fn insert(&mut self, inst: Inst) {
        if self.positions[inst.index()] == 0 {
            self.entries.push(Some(inst));
            self.positions[inst.index()] = self.entries.len() as u32;
        }
    }

    fn extend(&mut self, insts: &[Inst]) {
        insts.iter().for_each(|&inst| self.insert(inst));
    }

    fn remove(&mut self, inst: Inst) {
        if let Some(index) = std::mem::take(&mut self.positions[inst.index()]).checked_sub(1) {
            self.entries[index as usize] = None;
        }
    }

    fn take(&mut self) -> Vec<Inst> {
        let members = Vec::from_iter(self.entries.drain(..).flatten());
        members
            .iter()
            .for_each(|inst| self.positions[inst.index()] = 0);
        members
    }

    fn members(&mut self) -> Vec<Inst> {
        let members = self.take();
        self.extend(&members);
        members
    }
}

struct Solver<'a> {
    editor: &'a Editor<'a>,
    question: &'a Question<'a>,
    set: OrderedSet,
}

/// The values that are live at each safepoint in a reachable block.
pub fn live_values(editor: &Editor, flow: &Flow, question: &Question) -> Sets {
    let set = OrderedSet {
        entries: Vec::new(),
        positions: vec![0; editor.inst_count()],
    };
    let mut solver = Solver {
        editor,
        question,
        set,
    };
    let order = flow.order();
    let live_out = solver.live_out(&flow.graph, order);
    let mut found = Sets::default();
    for &block in order {
        solver.set.extend(&live_out[block.index()]);
        solver.walk(block, Some(&mut found));
        solver.set.take();
    }
    found
}

impl Solver<'_> {
    fn live_out(&mut self, graph: &Graph, order: &[Block]) -> Vec<Vec<Inst>> {
        let editor = self.editor;
        let [mut used, mut live_in, mut live_out] =
            [(); 3].map(|()| vec![Vec::new(); editor.block_count()]);
        for &block in order {
            self.walk(block, None);
            used[block.index()] = self.set.take();
        }
        self.add_phi_operands(graph, order, &mut live_out);
        let defined_elsewhere = |block: Block, mut values: Vec<Inst>| {
            values.retain(|&it| !editor.is_placed(it) || editor.block_of(it) != block);
            values
        };
        for &block in order {
            self.set.extend(&used[block.index()]);
            self.set.extend(&live_out[block.index()]);
            live_in[block.index()] = defined_elsewhere(block, self.set.take());
        }
        let mut is_stale = vec![true; editor.block_count()];
        while order.iter().any(|block| is_stale[block.index()]) {
            for &block in order.iter().rev() {
                let index = block.index();
                if !std::mem::take(&mut is_stale[index]) {
                    continue;
                }
                self.set.extend(&live_out[index]);
                for successor in graph.successors(block) {
                    self.set.extend(&live_in[successor.index()]);
                }
                live_out[index] = self.set.members();
                self.set.extend(&used[index]);
                let new = defined_elsewhere(block, self.set.take());
                if new.len() != live_in[index].len() {
                    live_in[index] = new;
                    for predecessor in graph.predecessors(block) {
                        is_stale[predecessor.index()] = true;
                    }
                }
            }
        }
        live_out
    }

    /// A phi's operand is live at the end of the block that it comes from.
    fn add_phi_operands(&mut self, graph: &Graph, order: &[Block], live_out: &mut [Vec<Inst>]) {
        let mut on_edges = FxHashMap::<(Block, Block), Vec<Inst>>::default();
        for &block in order {
            for phi in self
                .editor
                .phis(block)
                .filter(|&it| (self.question.is_user)(it))
            {
                for (value, from) in self.editor.incoming(phi) {
                    if let Some(inst) = value
                        .as_inst()
                        .filter(|it| self.question.is_tracked[it.index()])
                    {
                        on_edges.entry((from, block)).or_default().push(inst);
                    }
                }
            }
        }
        for &block in order {
            for &successor in graph.successors(block) {
                self.set
                    .extend(&on_edges.remove(&(block, successor)).unwrap_or_default());
            }
            live_out[block.index()] = self.set.take();
        }
    }

    /// Takes the set from the end of a block to its start.
    fn walk(&mut self, block: Block, mut found: Option<&mut Sets>) {
        let (editor, question) = (self.editor, self.question);
        let last = editor.terminator(block);
        for inst in std::iter::once(last).chain(editor.preceding(last)) {
            let opcode = editor.opcode(inst);
            let held = opcode
                .is_call()
                .then(|| question.safepoints.get(&inst))
                .flatten();
            if let Some(held) = held.filter(|_| opcode == Opcode::Call) {
                self.set.extend(held);
            }
            self.set.remove(inst);
            if let Some(found) = found.as_mut().filter(|_| held.is_some()) {
                if question.keeps_operands {
                    self.use_operands(inst, |it| !editor.ty(it).is_aggregate());
                }
                found.insert(inst, self.set.members());
            }
            if opcode != Opcode::Phi && (question.is_user)(inst) {
                self.use_operands(inst, |_| true);
            }
        }
        let before = editor
            .only_predecessor(block)
            .map(|it| editor.terminator(it));
        if let Some(held) = before.and_then(|it| question.safepoints.get(&it)) {
            self.set.extend(held);
        }
    }

    fn use_operands(&mut self, inst: Inst, counts: impl Fn(Inst) -> bool) {
        for operand in self
            .editor
            .operands(inst)
            .iter()
            .filter_map(|it| it.as_inst())
        {
            if self.question.is_tracked[operand.index()] && counts(operand) {
                self.set.insert(operand);
            }
        }
    }
}
