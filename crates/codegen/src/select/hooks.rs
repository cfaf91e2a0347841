//! What profilers, tracers and sanitizers have a function do or carry.

use lindworm_code::Referent;
use lindworm_ir::{Inst, Intrinsic, MetadataKind, Type};

use super::Selector;
use crate::emitter::Terms;
use crate::requests::Hook;
use crate::{Target, Term};

impl<T: Target> Selector<'_, '_, T> {
    /// Calls the functions that attributes name for the entry, or for an exit.
    #[inline]
    pub(super) fn call_hooks(&mut self, hooks: [Option<Hook>; 2]) {
        for hook in hooks.into_iter().flatten() {
            self.call_hook(hook);
        }
    }

    #[cold]
    fn call_hook(&mut self, hook: Hook) {
        let depth = self.emitter.int(Type::I32, 0);
        // This also gives the function a frame pointer, through which x86's `mcount` finds the caller.
        let caller = self
            .emitter
            .frame_intrinsic(Intrinsic::ReturnAddress, &[depth], Type::PTR);
        let both = [
            self.emitter.constant(self.function.into()),
            caller.expect("the depth is a literal"),
        ];
        let arguments = &both[both.len() - usize::from(hook.argument_count)..];
        self.emitter
            .call_symbol(Referent::Named(hook.name), arguments, Type::VOID);
    }

    /// Calls the `"trap-func-name"` of a call to one of the traps, if it has that.
    pub(super) fn call_trap_function(&mut self, inst: Inst) -> Option<Term> {
        let (module, body) = (self.module, self.body);
        let set = module.attributes.function(body.call(inst).attributes);
        let name = module
            .attributes
            .string(set, "trap-func-name")
            .filter(|name| !name.is_empty())?;
        let widened = |&kind| {
            let kind = self.term(kind);
            self.emitter.extend(kind, false)
        };
        let arguments: Terms = body
            .call_parts(inst)
            .arguments
            .iter()
            .map(widened)
            .collect();
        Some(self.emitter.call_symbol(
            Referent::Named(module.intern_text(name)),
            &arguments,
            Type::VOID,
        ))
    }

    /// Adds what lies before the entry point: room for patches, then the words of `!func_sanitize`.
    pub(super) fn add_preamble(&mut self) {
        let (module, compiled) = (self.module, &mut self.emitter.code.function);
        let patched = self
            .emitter
            .code
            .requests
            .patch
            .map_or(0, |patch| patch.before);
        for _ in 0..patched {
            compiled.preamble.extend_from_slice(T::NO_OPERATION);
        }
        let mut attached = module.globals[self.function]
            .metadata
            .iter()
            .chain(&self.body.metadata);
        if let Some(&(_, node)) = attached.find(|it| it.0 == MetadataKind::FUNC_SANITIZE) {
            let words = module.metadata.operands(node).iter();
            for word in
                words.filter_map(|&word| module.as_unsigned(module.metadata.constant(word?)?))
            {
                compiled.preamble.extend((word as u32).to_le_bytes());
            }
        }
        if let Some(site) = compiled.patch_site.as_mut().filter(|_| patched > 0) {
            site.offset = -(compiled.preamble.len() as i32);
        }
    }

    pub(super) fn report_large_frame(&mut self) {
        if let Some(limit) = self.emitter.code.requests.quiet_frame_bytes
            && let bytes = self.emitter.code.frame.bytes()
            && bytes > limit
        {
            let warning =
                format!("the frame of {bytes} bytes is past the `warn-stack-size` of {limit}");
            self.emitter.code.function.warnings.push(warning);
        }
    }
}
