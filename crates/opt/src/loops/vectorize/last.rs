//! Recognizes a phi that keeps a counter's value from the last round in which some condition held.
//!
//! Each lane keeps the number of its own last such round instead, counted from 1, or else 0. The
//! greatest of those gives the value back, whichever way the counter runs and even if it wraps.

use lindworm_analysis::Loop;
use lindworm_analysis::recurrence::{Recurrence, Recurrences};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, IntPredicate, Opcode, Type, Value};

use crate::loops::expander::Expander;

pub struct Last {
    pub ty: Type,
    /// What the phi is set to, and the line that this follows.
    pub value: Value,
    line: Recurrence,
    /// The selects and phis that choose between that and the phi.
    pub choices: Vec<Inst>,
}

impl Last {
    pub fn recognize(editor: &Editor, cycle: &Loop, all: &[Inst], phi: Inst) -> Option<Self> {
        let ty = editor.ty(phi);
        ty.int_bits().filter(|&bits| bits >= 8)?;
        let (mut choices, mut value) = (Vec::new(), None);
        let is_linked = |choices: &[Inst], operand: Value| {
            operand
                .as_inst()
                .is_some_and(|it| it == phi || choices.contains(&it))
        };
        let is_carried =
            |it| editor.opcode(it) == Opcode::Phi && editor.block_of(it) == cycle.header;
        for &inst in all.iter().filter(|&&it| !is_carried(it)) {
            let operands = editor.operands(inst);
            if !operands.iter().any(|&it| is_linked(&choices, it)) {
                continue;
            }
            // The phi is no `i1`, so it is not a select's condition.
            let arms: Vec<Value> = match editor.opcode(inst) {
                Opcode::Select => operands[1..].to_vec(),
                Opcode::Phi => editor.incoming(inst).map(|it| it.0).collect(),
                _ => return None,
            };
            for arm in arms.into_iter().filter(|&it| !is_linked(&choices, it)) {
                (*value.get_or_insert(arm) == arm).then_some(())?;
            }
            choices.push(inst);
        }
        let is_chosen = |it| is_linked(&choices, editor.incoming_value(it, cycle.latch));
        let is_closed = (editor.phis(cycle.header)).all(|other| is_chosen(other) == (other == phi));
        let value = value.filter(|_| is_closed)?;
        let line = Recurrences::new(editor, *cycle).of(value)?;
        Some(Self {
            ty,
            value,
            line,
            choices,
        })
    }

    /// Whether a lane can hold the number of every round up to the `last`, counted from 0.
    pub fn fits(&self, code: &mut Expander, last: Value) -> Option<Value> {
        let bits = self.ty.int_bits().filter(|&bits| bits < 64)?;
        Some(code.compare(IntPredicate::Ult, last, code.literal((1 << bits) - 1)))
    }

    /// The phi's value after the loop, from the greatest number in any lane.
    pub fn result(&self, editor: &mut Editor, block: Block, number: Value, first: Value) -> Value {
        let mut cursor = editor.at(block);
        let is_none = cursor.compare(
            IntPredicate::Eq,
            number,
            cursor.editor.module.zero(self.ty).into(),
        );
        let wide = cursor.cast(Opcode::ZExt, number, Type::I64);
        let round = cursor.binary_with(Opcode::Add, wide, -1);
        let found = Expander::new(editor, block).in_round(&self.line, self.ty, round);
        editor.at(block).select(is_none, first, found)
    }
}
