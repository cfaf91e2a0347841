//! Managed pointers, under a collector that moves every object at every safepoint.
//!
//! A managed pointer stays good. What a managed function casts it to dangles after the next one.

use lindworm_ir::{Body, Global, Inst, gc};

use crate::datum::lanewise;
use crate::{Datum, Interpreter, Outcome};

impl Interpreter<'_> {
    /// The operand of a cast to or from a managed pointer, as the other side sees it.
    pub(crate) fn cross_over(&mut self, body: &Body, cast: Inst, operand: Datum) -> Outcome<Datum> {
        let (module, function) = (self.module, self.frame().function);
        if !gc::is_address_cast(module, body, cast) || !gc::is_managed_function(module, function) {
            return Ok(operand);
        }
        let becomes_managed = gc::is_managed(&module.types, body.ty(cast));
        lanewise(&[operand], |lane| {
            Ok(match lane[0].known().map(|it| it as u64) {
                Some(address) if becomes_managed => u128::from(self.memory.behind(address)).into(),
                Some(address) => u128::from(self.memory.view(address)).into(),
                None => lane[0].clone(),
            })
        })
    }

    /// Collects, if a call is a safepoint.
    pub(crate) fn pass_safepoint(&mut self, body: &Body, call: Inst, callee: Global) {
        let (module, function) = (self.module, self.frame().function);
        let is_leaf = |list| {
            module
                .attributes
                .string(module.attributes.function(list), gc::LEAF)
                .is_some()
        };
        if gc::is_managed_function(module, function)
            && !module.globals[callee].is_reserved()
            && !is_leaf(module.function(callee).attributes)
            && !is_leaf(body.call(call).attributes)
        {
            self.memory.move_managed_objects();
        }
    }
}
