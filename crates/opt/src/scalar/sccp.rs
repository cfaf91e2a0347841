//! `sccp`: sparse conditional constant propagation, after Wegman and Zadeck.
//!
//! It assumes that no block runs and no value varies until shown otherwise, so it finds constants
//! that go round loops. Each value changes at most twice.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, Opcode, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

use crate::support::dead_code::is_dead;
use crate::support::specialize::{evaluate, taken_successor};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Lattice {
    Unreached,
    Constant(Value),
    Varying,
}

struct Solver<'a, 'm> {
    editor: &'a Editor<'m>,
    values: Vec<Lattice>,
    runs: Vec<bool>,
    edges: FxHashSet<(Block, Block)>,
    pending: Vec<Inst>,
}

pub fn run(editor: &mut Editor) {
    let mut solver = Solver {
        editor,
        values: vec![Lattice::Unreached; editor.inst_count()],
        runs: vec![false; editor.block_count()],
        edges: FxHashSet::default(),
        pending: editor.block_insts(Block::ENTRY).collect(),
    };
    solver.values[..editor.argument_count()].fill(Lattice::Varying);
    solver.runs[0] = true;
    while let Some(inst) = solver.pending.pop() {
        solver.visit(inst);
    }
    let values = solver.values;
    for inst in editor.insts().collect::<Vec<_>>() {
        if let Lattice::Constant(constant) = values[inst.index()] {
            editor.replace_uses(inst, constant);
            if is_dead(editor, inst) {
                editor.remove(inst);
            }
        }
    }
    for block in editor.blocks().collect::<Vec<_>>() {
        let terminator = editor.terminator(block);
        let condition = editor.operands(terminator).first();
        if let Some(target) =
            condition.and_then(|&it| taken_successor(editor.module, editor, terminator, it))
        {
            editor.branch_only_to(block, target);
        }
    }
}

impl Solver<'_, '_> {
    fn state(&self, value: Value) -> Lattice {
        value
            .as_inst()
            .map_or(Lattice::Constant(value), |inst| self.values[inst.index()])
    }

    /// Lowers a value's state to agree with one more thing that it can be.
    fn meet(&mut self, inst: Inst, other: Lattice) {
        let (editor, old) = (self.editor, self.values[inst.index()]);
        if other == Lattice::Unreached || other == old || old == Lattice::Varying {
            return;
        }
        self.values[inst.index()] = if old == Lattice::Unreached {
            other
        } else {
            Lattice::Varying
        };
        self.pending.push(inst);
        self.pending.extend(
            editor
                .users(inst)
                .filter(|&user| editor.opcode(user) != Opcode::Phi),
        );
    }

    fn visit(&mut self, inst: Inst) {
        let (editor, block) = (self.editor, self.editor.block_of(inst));
        if !self.runs[block.index()] {
            return;
        }
        for by in editor
            .uses(inst)
            .filter(|by| editor.opcode(by.user) == Opcode::Phi)
        {
            if self
                .edges
                .contains(&(editor.block_of_use(by), editor.block_of(by.user)))
            {
                self.meet(by.user, self.values[inst.index()]);
            }
        }
        let operands = editor.operands(inst);
        if editor.opcode(inst) == Opcode::Phi || self.values[inst.index()] == Lattice::Varying {
            return;
        }
        if operands
            .iter()
            .any(|&it| self.state(it) == Lattice::Unreached)
        {
            return;
        }
        let known = |&operand: &Value| match self.state(operand) {
            Lattice::Constant(constant) => constant,
            _ => operand,
        };
        let operands: SmallVec<[Value; 4]> = operands.iter().map(known).collect();
        if editor.opcode(inst).is_terminator() {
            match operands
                .first()
                .and_then(|&it| taken_successor(editor.module, editor, inst, it))
            {
                Some(target) => return self.reach(block, target),
                None => editor
                    .successors(block)
                    .for_each(|target| self.reach(block, target)),
            }
        }
        let constant = evaluate(editor.module, editor, inst, &operands)
            .filter(|it| it.as_constant().is_some());
        self.meet(inst, constant.map_or(Lattice::Varying, Lattice::Constant));
    }

    fn reach(&mut self, from: Block, to: Block) {
        let editor = self.editor;
        if !self.edges.insert((from, to)) {
            return;
        }
        if !std::mem::replace(&mut self.runs[to.index()], true) {
            self.pending.extend(editor.block_insts(to));
        }
        for phi in editor.phis(to) {
            self.meet(phi, self.state(editor.incoming_value(phi, from)));
        }
    }
}
