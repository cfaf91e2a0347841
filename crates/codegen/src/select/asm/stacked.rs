//! Operands on the x87 stack. They wait in the frame: the fragment pushes the inputs ahead of its
//! template, and leaves the stack empty after it.
//!
//! As in GCC, a template pops the inputs whose places are outputs or clobbered, and those lie on top.

use lindworm_ir::{Error, Opcode, Result, Sort, Type};

use super::AsmOperand;
use super::constraint::clobbered_names;
use crate::select::Selector;
use crate::{Address, Placed, Target, Term};

/// What surrounds a template that uses the stack.
#[derive(Default)]
pub struct Stacking {
    pub before: Vec<String>,
    pub after: Vec<String>,
    /// Where each output is left, by its depth.
    outputs: Vec<Address>,
}

impl<T: Target> Selector<'_, '_, T> {
    pub(super) fn stack_operands(
        &mut self,
        constraints: &str,
        operands: &[AsmOperand],
        places: &[Placed],
    ) -> Result<Stacking> {
        let (mut inputs, mut output_depths) = (Vec::new(), Vec::new());
        for (operand, place) in operands.iter().zip(places) {
            match *place {
                Placed::Stacked(depth) if operand.constraint.is_output => output_depths.push(depth),
                Placed::Stacked(depth) => inputs.push((depth, operand)),
                _ => {}
            }
        }
        inputs.order_by_key(|it| it.0);
        output_depths.order();
        let clobbered =
            Vec::from_iter(clobbered_names(constraints).filter_map(|name| T::stack_depth(&name)));
        let is_popped = |depth: &u8| output_depths.contains(depth) || clobbered.contains(depth);
        let input_depths = inputs.iter().map(|it| it.0);
        let kept_count = input_depths.clone().skip_while(is_popped).count();
        if !input_depths.clone().eq((0..8).take(inputs.len()))
            || !output_depths
                .iter()
                .copied()
                .eq((0..8).take(output_depths.len()))
            || input_depths.filter(is_popped).count() + kept_count != inputs.len()
        {
            return Err(Error::new(
                "operands on the x87 stack must lie on top of it, and those that are popped above the others",
            ));
        }

        let mut stacking = Stacking::default();
        for &(_, input) in inputs.iter().rev() {
            let value = self.asm_value(input);
            let (value, room) = (
                self.emitter.cast(Opcode::FpExt, value, Type::X86_FP80),
                self.emitter.scratch(16),
            );
            self.emitter.store(value, room);
            stacking
                .before
                .push(T::move_stacked(true, self.reach_directly(room).as_ref()));
        }
        for _ in output_depths {
            let room = self.emitter.scratch(16);
            stacking.outputs.push(room);
            stacking
                .after
                .push(T::move_stacked(false, self.reach_directly(room).as_ref()));
        }
        stacking
            .after
            .extend((0..kept_count).map(|_| T::move_stacked(false, None)));
        Ok(stacking)
    }

    pub(super) fn stacked_output(&mut self, stacking: &Stacking, depth: u8, ty: Type) -> Term {
        let value = self
            .emitter
            .load(Type::X86_FP80, stacking.outputs[usize::from(depth)]);
        self.emitter.cast(Opcode::FpTrunc, value, ty)
    }
}
