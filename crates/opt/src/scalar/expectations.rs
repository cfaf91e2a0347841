//! `lower-expect`: turns `llvm.expect` into branch weights.

use lindworm_analysis::conditions::Comparison;
use lindworm_ir::edit::Editor;
use lindworm_ir::fold::compare_integers;
use lindworm_ir::{Inst, Intrinsic, Opcode, Value};

use crate::support::weights::set_weights;

/// The weights that LLVM gives to an expected edge and to the other.
const LIKELY: [u32; 2] = [2000, 1];

/// Replaces each `llvm.expect` by its value, and weighs the branches that test it.
pub fn run(editor: &mut Editor) {
    for call in editor
        .calls()
        .filter(|&it| is_expectation(editor, it))
        .collect::<Vec<_>>()
    {
        lower_expectation(editor, call);
    }
}

#[inline]
fn is_expectation(editor: &Editor, inst: Inst) -> bool {
    matches!(
        editor.intrinsic(inst),
        Some(Intrinsic::Expect | Intrinsic::ExpectWithProbability)
    )
}

fn lower_expectation(editor: &mut Editor, call: Inst) {
    let [_, value, expected] = editor.first_operands(call);
    let tests = editor
        .users(call)
        .chain([call])
        .filter_map(|test| Some((test, expected_outcome(editor, test, call, expected)?)));
    let branches =
        tests.flat_map(|(test, outcome)| editor.users(test).map(move |user| (user, outcome)));
    let is_sure = editor.intrinsic(call) == Some(Intrinsic::Expect);
    for (branch, outcome) in branches
        .filter(|it| is_sure && editor.opcode(it.0) == Opcode::CondBr)
        .collect::<Vec<_>>()
    {
        set_weights(
            editor,
            branch,
            if outcome {
                LIKELY
            } else {
                [LIKELY[1], LIKELY[0]]
            },
        );
    }
    editor.replace(call, value);
}

fn expected_outcome(editor: &Editor, test: Inst, call: Inst, expected: Value) -> Option<bool> {
    let expected = editor.module.as_unsigned(expected)?;
    if test == call {
        return Some(expected != 0);
    }
    let test = Comparison::of(editor, test.into())?;
    Some(compare_integers(
        test.predicate,
        editor.ty(call).int_bits()?,
        expected,
        editor.module.as_unsigned(test.rhs)?,
    ))
}
