//! Runs short conditional code unconditionally, to save a branch.

use lindworm_analysis::address::{is_dereferenceable, store_size_of};
use lindworm_analysis::conditions::Comparison;
use lindworm_analysis::effects::is_speculatable;
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Constant, Inst, MetadataKind, Opcode, Type, Value};
use lindworm_target::Machine;
use lindworm_target::costs::BRANCH;
use smallvec::SmallVec;

use crate::support::merging::speculate;
use crate::support::weights::is_lopsided;

/// What it costs to run an instruction needlessly, if that is allowed.
fn cost(editor: &Editor, target: &Machine, inst: Inst) -> Option<u32> {
    let is_harmless = match editor.opcode(inst) {
        Opcode::Load => {
            let (access, size) = (
                editor.access(inst),
                store_size_of(editor.module, editor.ty(inst))?,
            );
            access.is_plain()
                && is_dereferenceable(editor, editor.operand(inst, 0), size, access.align)
        }
        _ => is_speculatable(editor.module, editor, inst),
    };
    is_harmless.then(|| target.speculation_cost(editor.module, editor, inst))
}

/// A block's instructions and their cost, if one edge leads to it and they are few and harmless.
fn harmless_code(
    editor: &Editor,
    target: &Machine,
    block: Block,
) -> Option<(SmallVec<[Inst; 8]>, u32)> {
    editor
        .only_predecessor(block)
        .filter(|_| !editor.has_label(block))?;
    let terminator = editor.terminator(block);
    let (mut code, mut total) = (SmallVec::new(), 0);
    for inst in editor.block_insts(block).take_while(|&it| it != terminator) {
        total += cost(editor, target, inst).filter(|_| code.len() < 8)?;
        code.push(inst);
    }
    Some((code, total))
}

/// Replaces a triangle or diamond by selects.
pub fn flatten(editor: &mut Editor, target: &Machine, branch: Inst) -> bool {
    try_flatten(editor, target, branch).is_some()
}

fn try_flatten(editor: &mut Editor, target: &Machine, branch: Inst) -> Option<()> {
    let (top, condition) = (editor.block_of(branch), editor.operand(branch, 0));
    let sides = [1, 2].map(|position| editor.block_operand(branch, position));
    let after = sides.map(|side| {
        editor
            .only_successor(side)
            .filter(|_| editor.only_predecessor(side).is_some())
    });
    let (join, sources) = match after {
        [Some(join), _] if join == sides[1] => (join, [sides[0], top]),
        [_, Some(join)] if join == sides[0] => (join, [top, sides[1]]),
        [Some(join), Some(other)] if join == other => (join, sides),
        _ => return None,
    };
    let (mut code, mut total) = (SmallVec::<[Inst; 8]>::new(), 0);
    for side in sources.into_iter().filter(|&it| it != top) {
        let (more, cost) = harmless_code(editor, target, side)?;
        code.extend(more);
        total += cost;
    }
    let arms = |editor: &Editor, phi| sources.map(|from| editor.incoming_value(phi, from));
    for phi in editor.phis(join) {
        let ([yes, no], ty) = (arms(editor, phi), editor.ty(phi));
        total += match ty {
            _ if yes == no => 0,
            _ if ty.is_pointer() || ty.int_bits().is_some_and(|bits| bits <= 64) => 1,
            Type::FLOAT | Type::DOUBLE => 3,
            _ => return None,
        };
        Some(()).filter(|_| total <= BRANCH)?;
    }
    if total > BRANCH || total > 1 && is_lopsided(editor, branch) || join == top {
        return None;
    }
    for inst in code {
        speculate(editor, inst, branch);
    }
    for phi in editor.phi_list(join) {
        let [yes, no] = arms(editor, phi);
        let chosen = if yes == no {
            yes
        } else {
            editor.at(branch).select(condition, yes, no)
        };
        for from in sources {
            editor.remove_pair(phi, editor.incoming_position(phi, from).expect("an entry"));
        }
        editor.add_incoming(phi, chosen, top);
    }
    editor.at(branch).br(join);
    editor.remove(branch);
    for side in sources.into_iter().filter(|&it| it != top) {
        editor.remove_block(side);
    }
    Some(())
}

/// Joins two branches in a row that share a destination, if they test one value against literals.
/// `instcombine` can then often make one test of the two.
pub fn join_tests(editor: &mut Editor, target: &Machine, branch: Inst) -> bool {
    let [_, yes, no] = editor.first_operands(branch);
    // Most branches fail this.
    let may_join = |lower: Value, shared: Value| {
        let inner = editor.terminator(lower.as_block().expect("a block"));
        matches!(*editor.operands(inner), [_, first, second] if first == shared || second == shared)
    };
    let candidates = [(1, may_join(yes, no)), (2, may_join(no, yes))];
    candidates.into_iter().any(|(position, may_join)| {
        may_join && try_join(editor, target, branch, position).is_some()
    })
}

#[inline(never)]
fn try_join(editor: &mut Editor, target: &Machine, branch: Inst, position: usize) -> Option<()> {
    let (top, lower, shared) = (
        editor.block_of(branch),
        editor.block_operand(branch, position),
        editor.block_operand(branch, 3 - position),
    );
    let inner = editor
        .made_by(editor.terminator(lower).into(), Opcode::CondBr)
        .filter(|_| lower != top)?;
    let inner_position = [1, 2]
        .into_iter()
        .find(|&at| editor.block_operand(inner, at) == shared)?;
    let (code, _) = harmless_code(editor, target, lower).filter(|it| it.0.len() <= 2)?;
    let (first, mut second) = (editor.operand(branch, 0), editor.operand(inner, 0));
    let arc = |test, holds| Comparison::of(editor, test)?.being(holds).as_arc(editor);
    let (subject, leaving) = arc(first, position == 2)?;
    let (other_subject, also_leaving) = arc(second, inner_position == 1)?;
    leaving
        .union(also_leaving)
        .filter(|_| subject == other_subject)?;
    let other = Some(editor.block_operand(inner, 3 - inner_position))
        .filter(|&it| it != shared && it != lower)?;
    if editor
        .phis(shared)
        .any(|phi| editor.incoming_value(phi, top) != editor.incoming_value(phi, lower))
    {
        return None;
    }
    for inst in code {
        speculate(editor, inst, branch);
    }
    let mut cursor = editor.at(branch);
    if inner_position == position {
        second = cursor.binary_with(Opcode::Xor, second, 1);
    }
    let both = match position {
        1 => cursor.select(first, second, Constant::FALSE.into()),
        _ => cursor.select(first, Constant::TRUE.into(), second),
    };
    editor.add_incoming_like(other, top, lower);
    editor.set_operand(branch, 0, both);
    editor.set_operand(branch, position, other);
    editor.set_attachment(branch, MetadataKind::PROF, None);
    editor.remove_block(lower);
    Some(())
}
