//! Drops a switch's needless cases, and turns one with two destinations into a branch.

use lindworm_analysis::conditions::Arc;
use lindworm_analysis::integers::{Width, literal};
use lindworm_ir::edit::Editor;
use lindworm_ir::{Block, Inst, IntPredicate, MetadataKind, Opcode};

use super::is_dead_end;

pub fn simplify(editor: &mut Editor, switch: Inst) -> bool {
    drop_cases(editor, switch) || to_branch(editor, switch).is_some()
}

/// A case that goes where the default goes, or that never runs, needs no entry.
fn drop_cases(editor: &mut Editor, switch: Inst) -> bool {
    let (block, default, count) = (
        editor.block_of(switch),
        editor.block_operand(switch, 1),
        editor.operands(switch).len(),
    );
    for position in (2..count).step_by(2).rev() {
        let target = editor.block_operand(switch, position + 1);
        if target == default || is_dead_end(editor, target) {
            editor.remove_incoming(block, target);
            editor.remove_pair(switch, position);
            editor.set_attachment(switch, MetadataKind::PROF, None);
        }
    }
    editor.operands(switch).len() != count
}

/// If the cases of one destination form a range, and all else goes to one other, a test will do.
fn to_branch(editor: &mut Editor, switch: Inst) -> Option<()> {
    let (block, condition) = (editor.block_of(switch), editor.operand(switch, 0));
    let (width, default) = (
        Width::of_value(editor, condition)?,
        editor.block_operand(switch, 1),
    );
    let inside = editor.cases(switch).next()?.1;
    let is_covered =
        is_dead_end(editor, default) || editor.cases(switch).len() as u128 == 1 << width.0;
    let mut others = editor
        .cases(switch)
        .map(|it| it.1)
        .filter(|&it| it != inside);
    let outside: Block = if is_covered {
        others.next().unwrap_or(inside)
    } else {
        default
    };
    if others.any(|it| it != outside) {
        return None;
    }
    drop(others);
    if inside == outside {
        editor.branch_only_to(block, inside);
        return Some(());
    }
    let cases = editor.cases(switch).filter(|it| it.1 == inside);
    let numbers: Vec<u64> = cases
        .map(|it| literal(editor.module, it.0))
        .collect::<Option<_>>()?;
    let arc = Arc {
        start: *numbers.iter().min()?,
        count: numbers.len() as u128,
        width,
    };
    if numbers
        .iter()
        .any(|&it| u128::from(it - arc.start) >= arc.count)
    {
        return None;
    }
    let (module, ty) = (editor.module, editor.value_type(condition));
    let mut cursor = editor.at(switch);
    let test = match arc.count {
        1 => cursor.compare(
            IntPredicate::Eq,
            condition,
            module.int(ty, arc.start as i64).into(),
        ),
        count => {
            let index = cursor.binary_with(Opcode::Add, condition, arc.start.wrapping_neg() as i64);
            cursor.compare(
                IntPredicate::Ult,
                index,
                module.int(ty, count as i64).into(),
            )
        }
    };
    let mut dropped: Vec<Block> = editor.destinations(switch).collect();
    for kept in [inside, outside] {
        dropped.swap_remove(
            dropped
                .iter()
                .position(|&it| it == kept)
                .expect("it is a destination"),
        );
    }
    for target in dropped {
        editor.remove_incoming(block, target);
    }
    editor.at(switch).cond_br(test, inside, outside);
    editor.remove(switch);
    Some(())
}
