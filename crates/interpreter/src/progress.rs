//! Finds loops that run for ever without effect, and checks `mustprogress` and `willreturn`.
//!
//! By Brent's method: a frame's state is saved after 1, 2, 4 and so on backward jumps, and each such
//! jump compares with it. Nothing in memory may have changed meanwhile.

use lindworm_ir::Block;
use lindworm_ir::attributes::AttributeKind::{MustProgress, WillReturn};

use crate::machine::Frame;
use crate::{Datum, Interpreter, Outcome, Stop, undefined};

/// Shorter loops are not worth a copy of the frame.
const FIRST_SAVE: u64 = 32;

/// What a frame remembers of its past.
#[derive(Default)]
pub struct History {
    backward_jumps: u64,
    saved: Option<(Block, u64, Vec<Datum>)>,
}

impl Frame<'_> {
    fn repeats_itself(&self, changes: u64) -> bool {
        let phis = self.body.block_range(self.block).start..self.inst.index();
        self.history
            .saved
            .as_ref()
            .is_some_and(|(block, then, values)| {
                (*block, *then) == (self.block, changes)
                    && values[phis.clone()] == self.values[phis]
                    && *values == self.values
            })
    }
}

impl Interpreter<'_> {
    /// Called after each backward jump.
    pub(crate) fn check_progress(&mut self) -> Outcome<()> {
        let (changes, frame) = (self.memory.changes, self.frame());
        if frame.repeats_itself(changes) {
            return self.judge_endless_loop();
        }
        let history = &mut frame.history;
        history.backward_jumps += 1;
        if history.backward_jumps >= FIRST_SAVE && history.backward_jumps.is_power_of_two() {
            history.saved = Some((frame.block, changes, frame.values.clone()));
        }
        Ok(())
    }

    fn judge_endless_loop(&self) -> Outcome<()> {
        let module = self.module;
        let has = |frame: &Frame, kind| {
            module
                .attributes
                .function_has(module.function(frame.function).attributes, kind)
        };
        let (innermost, callers) = self.frames.split_last().expect("a function is running");
        let expects_return = |frame: &Frame| {
            module
                .attributes
                .function_has(frame.body.call(frame.inst).attributes, WillReturn)
        };
        match () {
            () if has(innermost, MustProgress) => {
                undefined("a `mustprogress` function makes no progress")
            }
            () if self.frames.iter().any(|it| has(it, WillReturn))
                || callers.iter().any(expects_return) =>
            {
                undefined("a `willreturn` call never returns")
            }
            () => Err(Stop::Endless),
        }
    }
}
