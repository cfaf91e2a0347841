//! What profilers, tracers and sanitizers have a function do or carry.

use lindworm_code::Referent;
use lindworm_ir::{Inst, Intrinsic, MetadataKind, Text, Type};

use super::Terms;
use crate::{Selector, Target, Term};

impl<T: Target> Selector<'_, T> {
    /// Calls the functions that attributes name for the entry, or for an exit.
    #[inline]
    pub(super) fn call_hooks(&mut self, hooks: [Option<Text>; 2]) {
        for hook in hooks.into_iter().flatten() {
            self.call_hook(hook);
        }
    }

    #[cold]
    fn call_hook(&mut self, hook: Text) {
        let depth = self.int(Type::I32, 0);
        // This also gives the function a frame pointer, through which x86's `mcount` finds the caller.
        let caller = self.frame_intrinsic(Intrinsic::ReturnAddress, &[depth], Type::PTR);
        let both = [
            self.constant(self.function.into()),
            caller.expect("the depth is a literal"),
        ];
        let name = self.module.text(hook);
        let arguments = match name.strip_prefix(b"\x01").unwrap_or(name) {
            b"__cyg_profile_func_enter" | b"__cyg_profile_func_exit" => &both[..],
            b"__cyg_profile_func_enter_bare" => &[],
            b"mcount" | b"_mcount" | b"__mcount" | b".mcount" => &both[1..],
            other => {
                let name = String::from_utf8_lossy(other);
                self.refuse(format!("the instrumentation function `{name}`"), Type::VOID);
                return;
            }
        };
        self.call_symbol(Referent::Named(hook), arguments, Type::VOID);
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
            self.extend(kind, false)
        };
        let arguments: Terms = body
            .call_parts(inst)
            .arguments
            .iter()
            .map(widened)
            .collect();
        Some(self.call_symbol(
            Referent::Named(module.intern_text(name)),
            &arguments,
            Type::VOID,
        ))
    }

    /// Adds what lies before the entry point: room for patches, then the words of `!func_sanitize`.
    pub(super) fn add_preamble(&mut self) {
        let (module, compiled) = (self.module, &mut self.code.function);
        let patched = self.code.requests.patch.map_or(0, |patch| patch.before);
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
        if let Some(limit) = self.code.requests.quiet_frame_bytes
            && let bytes = self.code.frame.bytes()
            && bytes > limit
        {
            let warning =
                format!("the frame of {bytes} bytes is past the `warn-stack-size` of {limit}");
            self.code.function.warnings.push(warning);
        }
    }
}
