//! Records a managed frame while it calls code that may keep no frame pointer.
//!
//! The function's attribute names a variable. During such a call it points to three words in the
//! frame: what it held before, the frame pointer, and the return address. So the records of a
//! thread form a list, by which a collector steps over the host's frames.

use lindworm_code::Referent;
use lindworm_ir::{Error, Global, Inst, Intrinsic, Opcode, Result, Type, Value, gc};

use crate::select::Selector;
use crate::{Address, Target, Term};

#[derive(Clone, Copy)]
pub struct LastFrame {
    variable: Global,
    /// The three words.
    record: Address,
    /// An exception skips the code that takes records off the list, so a landing pad has to do
    /// that. It may follow any call, so the first word is then set at the entry.
    is_linked_at_entry: bool,
}

impl<T: Target> Selector<'_, '_, T> {
    pub(super) fn prepare_last_frame(&mut self) -> Result<()> {
        let (module, body) = (self.module, self.body);
        let own = module
            .attributes
            .function(module.function(self.function).attributes);
        let Some(name) = module.attributes.string(own, gc::LAST_FRAME) else {
            return Ok(());
        };
        let is_variable = |&global: &Global| module.globals[global].as_variable().is_some();
        let variable = module
            .globals
            .find(name)
            .filter(is_variable)
            .ok_or_else(|| {
                let (attribute, name) = (gc::LAST_FRAME, String::from_utf8_lossy(name));
                Error::new(format!(
                    "\"{attribute}\" names `@{name}`, which is no variable of the module"
                ))
            })?;
        let has_pads = body.insts().any(|it| body.opcode(it) == Opcode::LandingPad);
        if self.managed().plan.statepoints.is_empty() && !has_pads {
            return Ok(());
        }
        let last_frame = LastFrame {
            variable,
            record: Address::frame(self.emitter.code.frame.allocate(24, 8)),
            is_linked_at_entry: has_pads,
        };
        if has_pads {
            let head = self.variable_address(last_frame);
            self.copy_word(last_frame.record, head);
        }
        self.managed().last_frame = Some(last_frame);
        Ok(())
    }

    fn variable_address(&mut self, last_frame: LastFrame) -> Address {
        let variable = self.term(last_frame.variable.into());
        self.emitter.address(variable)
    }

    fn copy_word(&mut self, to: Address, from: Address) {
        let word = self.emitter.load(Type::PTR, from);
        self.emitter.store(word, to);
    }

    /// Puts the frame on the list for the latest statepoint, unless its callee is managed.
    pub(super) fn record_last_frame(&mut self, statepoint: Inst, callee: Value) -> bool {
        let module = self.module;
        let stated = module
            .attributes
            .function(self.body.call(statepoint).attributes);
        let stays_managed = module
            .attributes
            .string(stated, gc::MANAGED_CALLEE)
            .is_some()
            || callee
                .as_global()
                .is_some_and(|it| gc::is_managed_function(module, it));
        let Some(last_frame) = self.managed().last_frame.filter(|_| !stays_managed) else {
            return false;
        };
        let (head, record) = (self.variable_address(last_frame), last_frame.record);
        if !last_frame.is_linked_at_entry {
            self.copy_word(record, head);
        }
        let level = self.emitter.int(Type::I32, 0);
        let frame = self
            .emitter
            .frame_intrinsic(Intrinsic::FrameAddress, &[level], Type::PTR);
        self.emitter
            .store(frame.expect("the function's own"), record.plus(8_u32));
        let label = module.new_label();
        self.managed().records.label_latest(label);
        let return_address = T::symbol(self.emitter, Referent::Label(label));
        self.emitter
            .store(Term::new(Type::PTR, return_address), record.plus(16_u32));
        let record = self.emitter.pointer(record);
        self.emitter.store(record, head);
        true
    }

    /// Takes this frame's record off the list, with any that came after it.
    pub(in crate::select) fn restore_last_frame(&mut self) {
        if let Some(last_frame) = self.safepoints.as_ref().and_then(|it| it.last_frame) {
            let head = self.variable_address(last_frame);
            self.copy_word(head, last_frame.record);
        }
    }
}
