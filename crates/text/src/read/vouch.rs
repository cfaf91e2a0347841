//! Spares the verifier and the back end a look at the usual instructions, as they are read.
//!
//! The rules are [those of the verifier](lindworm_ir::verify::usual). An instruction that they do not
//! accept, or that has an operand from another block than the entry, is listed for both instead.

use lindworm_ir::tally::is_ordinary;
use lindworm_ir::verify::usual::is_plain_constant;
use lindworm_ir::{CallingConvention, Inst, Operation, Type, Value};

use super::body::BodyParser;

impl BodyParser<'_, '_> {
    /// Whether a value is sure to dominate an instruction of this block. A stand-in never is.
    #[inline(always)]
    fn is_at_hand(&self, used: Inst, user: Inst) -> bool {
        (self.first_inst..user.index()).contains(&used.index()) | (used.index() < self.entry_end)
    }

    /// Appends an instruction whose operands are values or plain constants, all of ordinary types.
    #[inline(always)]
    pub fn push_usual<const N: usize>(
        &mut self,
        operation: Operation,
        operands: [Value; N],
        is_valid: bool,
    ) -> Inst {
        let inst = self.body.push(operation, &operands);
        self.vouch(inst, &operands, is_valid);
        inst
    }

    /// Counts the uses of an instruction that is valid if they are at hand, or else lists it.
    #[inline(always)]
    pub fn vouch(&mut self, inst: Inst, operands: &[Value], is_valid: bool) {
        let used = || operands.iter().filter_map(|operand| operand.as_inst());
        if is_valid && used().all(|used| self.is_at_hand(used, inst)) {
            for used in used() {
                self.buffers.tally.count_early(used, self.first_inst);
            }
        } else {
            self.buffers.tally.uncounted.push(inst);
        }
    }

    /// Counts the uses of the `call` just read, if it is of a kind that the verifier has passed before.
    pub fn vouch_for_call(&mut self, inst: Inst) -> Option<()> {
        let (call, operands) = (self.body.call(inst), self.body.operands(inst));
        let signature = self.module.types.as_function(call.function_type)?;
        let is_sure = |operand: Value| match (operand.as_inst(), operand.as_constant()) {
            (Some(used), _) => self.is_at_hand(used, inst),
            (_, constant) => constant.is_some_and(|it| is_plain_constant(self.module, it)),
        };
        let is_usual = call.convention == CallingConvention::C
            && operands.len() == 1 + signature.parameters.len()
            && self.buffers.bundles.is_empty()
            && self.buffers.argument_types[..] == signature.parameters[..]
            && signature.parameters.iter().all(|&ty| is_ordinary(ty))
            && is_ordinary(signature.result)
            && self.verifier.is_usual_call(call)
            && operands.iter().all(|&operand| is_sure(operand))
            && self.body.type_of(self.module, operands[0]) == Type::PTR;
        for (position, operand) in is_usual.then_some(operands)?.iter().enumerate() {
            if let Some(used) = operand.as_inst() {
                let usage = self.buffers.tally.count_early(used, self.first_inst);
                usage.note_position(position);
            }
        }
        Some(())
    }
}
