//! `reassociate`: regroups chains of one integer operation so that early values combine first.
//!
//! What does not change in a loop then forms a subexpression that `licm` can move, and literals come
//! last, where they fold. The chain loses its flags. Floating-point arithmetic is left alone.

use lindworm_analysis::Flow;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Flags, Inst, Sort, Value};
use smallvec::{SmallVec, smallvec};

use crate::support::dead_code::remove_with_operands;
use crate::support::simplify::simplify;

const MAX_TERMS: usize = 16;

pub fn run(editor: &mut Editor, flow: &mut Flow) {
    flow.update(editor);
    let is_root = |&inst: &Inst| {
        let opcode = editor.opcode(inst);
        opcode.is_int_binary()
            && opcode.is_commutative()
            && editor
                .only_user(inst)
                .is_none_or(|user| !continues(editor, user, inst.into()))
    };
    for root in editor.insts().filter(is_root).collect::<Vec<_>>() {
        if editor.is_placed(root) {
            regroup(editor, flow, root);
        }
    }
}

/// Whether an operand is a link of the same chain as its user.
fn continues(editor: &Editor, user: Inst, operand: Value) -> bool {
    let link = editor.made_by(operand, editor.opcode(user));
    link.is_some_and(|link| {
        editor.has_one_use(link) && editor.block_of(link) == editor.block_of(user)
    })
}

fn regroup(editor: &mut Editor, flow: &Flow, root: Inst) {
    let mut terms: SmallVec<[Value; MAX_TERMS]> = SmallVec::new();
    let mut pending: SmallVec<[Value; MAX_TERMS]> =
        smallvec![editor.operand(root, 1), editor.operand(root, 0)];
    while let Some(value) = pending.pop() {
        match value
            .as_inst()
            .filter(|_| continues(editor, root, value) && terms.len() + pending.len() < MAX_TERMS)
        {
            Some(link) => pending.extend(editor.operands(link).iter().rev().copied()),
            None => terms.push(value),
        }
    }
    let rank = |term: &Value| {
        term.as_inst()
            .map_or(u32::MAX, |inst| flow.rank(editor.block_of(inst)))
    };
    let literals = terms
        .iter()
        .filter(|term| term.as_constant().is_some())
        .count();
    if terms.len() < 3 || terms.is_sorted_by_key(rank) && literals < 2 {
        return;
    }
    terms.order_by_key(rank);
    let (operation, variables) = (
        editor.operation(root).with_flags(Flags::empty()),
        terms.len() - literals,
    );
    let mut join = |lhs, rhs| {
        simplify(editor, operation, &[lhs, rhs])
            .unwrap_or_else(|| editor.at(root).push(operation, &[lhs, rhs]).into())
    };
    let literal = terms[variables..].iter().copied().reduce(&mut join);
    let result = terms[..variables]
        .iter()
        .copied()
        .chain(literal)
        .reduce(join)
        .expect("there are terms");
    editor.replace_uses(root, result);
    remove_with_operands(editor, root);
}
