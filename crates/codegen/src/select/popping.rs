//! Conventions in which the callee pops its arguments.
//!
//! A tail call's stack arguments end where the caller's own do. If any has more of them, the prologue
//! first leaves a gap below the caller's, so that storing them overwrites nothing of the frame.

use lindworm_ir::{AttributeList, Error, Inst, Intrinsic, Result, Type};

use super::Selector;
use crate::emitter::popped_bytes;
use crate::{Address, Cursor, Signing, Target};

impl<T: Target> Selector<'_, '_, T> {
    /// Works out the gap, and what the function's returns pop.
    #[cold]
    pub(super) fn plan_popping(&mut self) -> Result<()> {
        let (module, body) = (self.module, self.body);
        let own = module.function(self.function);
        let lists = [own.attributes, AttributeList::EMPTY];
        let own_bytes = self.popped_for(module.globals[self.function].value_type, lists)?;
        let mut most = own_bytes;
        for inst in body.insts().filter(|&it| body.opcode(it).is_call()) {
            let call = body.call(inst);
            if call.tail.is_some() && call.convention == own.convention {
                let callee = body
                    .operand(inst, 0)
                    .as_global()
                    .map(|it| &module.globals[it]);
                let callee = callee
                    .filter(|it| it.value_type == call.function_type)
                    .and_then(|it| it.as_function());
                let declared = callee.map_or(AttributeList::EMPTY, |it| it.attributes);
                most = most.max(self.popped_for(call.function_type, [call.attributes, declared])?);
            }
        }
        // A signature is checked against the stack pointer of the entry.
        if most > own_bytes && self.emitter.code.requests.signing != Signing::Never {
            return Err(Error::unsupported(
                "with a signed return address, a tail call that needs more stack",
            ));
        }
        let frame = &mut self.emitter.code.frame;
        (frame.argument_gap, frame.popped) = ((most - own_bytes).into(), most);
        Ok(())
    }

    fn popped_for(&mut self, function_type: Type, lists: [AttributeList; 2]) -> Result<u16> {
        let (module, emitter) = (self.module, &mut *self.emitter);
        let signature = module.types.signature(function_type);
        emitter.check_type(signature.result)?;
        let mut arguments = Vec::new();
        for (position, &ty) in signature.parameters.iter().enumerate() {
            let sets = lists.map(|list| module.attributes.parameter(list, position));
            arguments.push((ty, emitter.treatment(ty, sets)?));
        }
        let cursor = Cursor::for_arguments(emitter.convention, signature.variadic);
        let cursor = emitter.rehearse(cursor, signature.result, arguments.into_iter())?;
        Ok(popped_bytes::<T>(&cursor) as u16)
    }

    /// Ahead of an `invoke`. An exception leaves the stack pointer where the last tail call put it.
    #[inline]
    pub(super) fn save_stack_pointer(&mut self, invoke: Inst) {
        if let Some(slot) = self.entry.stack_pointer_slot
            && self.body.opcode(invoke) == lindworm_ir::Opcode::Invoke
        {
            let pointer = self
                .emitter
                .frame_intrinsic(Intrinsic::StackSave, &[], Type::PTR);
            self.emitter
                .store(pointer.expect("every target has one"), Address::frame(slot));
        }
    }

    /// At a landing pad.
    pub(super) fn restore_stack_pointer(&mut self) {
        if let Some(slot) = self.entry.stack_pointer_slot {
            let pointer = self.emitter.load(Type::PTR, Address::frame(slot));
            T::intrinsic(
                self.emitter,
                Intrinsic::StackRestore,
                &[pointer],
                Type::VOID,
            );
        }
    }
}
