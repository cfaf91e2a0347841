//! `loop-vectorize`: has an innermost loop do several rounds at once, one in each lane.
//!
//! `plan` finds what each instruction would become, `narrow` how few bits its lanes need, and `choose`
//! how many lanes pay. `widen` then puts a vector loop, and a narrower one for what that leaves, in
//! front of the loop, which stays as it is for the last rounds and for arrays that overlap.
//!
//! It reads nothing before the first byte of an array that the loop would read or after the last,
//! writes only what the loop would, and regroups floats only under `reassoc`. The time is linear in
//! the loop's size, with a bound on its accesses.

mod accesses;
mod choose;
mod last;
mod memory;
mod narrow;
mod plan;
mod reductions;
mod widen;

use lindworm_analysis::Loop;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::edit::Editor;
use lindworm_target::Machine;

use crate::Context;
use plan::Plan;

/// Why a loop stays as it is.
type Refusal = &'static str;

/// Says whether any loop was vectorized.
pub fn run(editor: &mut Editor, context: &mut Context) -> bool {
    let Context {
        flow,
        target,
        remarks,
        ..
    } = context;
    super::for_innermost(editor, flow, |editor, cycle| {
        if cycle.hint(editor, "isvectorized").is_some() {
            return;
        }
        let location = editor.location(editor.terminator(cycle.latch));
        let outcome = vectorize(editor, target, cycle);
        remarks.add("loop-vectorize", editor, location, || match outcome {
            Ok((lanes, parts)) => format!("vectorized a loop, with {parts} times {lanes} lanes"),
            Err(refusal) => format!("did not vectorize a loop: {refusal}"),
        });
    })
}

/// Gives the number of lanes, and how many vectors of them the loop does between two tests.
fn vectorize(editor: &mut Editor, target: &Machine, cycle: Loop) -> Result<(u32, u32), Refusal> {
    let (hint, has) = (
        |name| cycle.hint(editor, name),
        |kind| editor.function_has(kind),
    );
    let is_forced = hint("vectorize.enable") == Some(1) || hint("vectorize.width") > Some(1);
    if hint("vectorize.enable") == Some(0)
        || hint("vectorize.width") == Some(1)
        || hint("disable_nonforced").is_some() && !is_forced
    {
        return Err("a hint forbids it");
    }
    if target.vector_bytes() == 0 || has(AttributeKind::NoImplicitFloat) {
        return Err("the function may use no vector registers");
    }
    if !is_forced && (has(AttributeKind::OptSize) || has(AttributeKind::MinSize)) {
        return Err("the function is to stay small");
    }
    let plan = Plan::new(editor, target, cycle)?;
    let choice = choose::choose(editor, target, &plan, is_forced)?;
    widen::widen(editor, &plan, &choice);
    Ok((choice.lanes, choice.parts))
}
