//! The floating-point environment and its control modes, through the C library. A target that has
//! instructions for them is asked first.

use lindworm_ir::{Intrinsic, Type};

use crate::{Emitter, Target, Term};

/// No target's `fenv_t` is larger.
const ENVIRONMENT_BYTES: u64 = 32;

impl<T: Target> Emitter<'_, T> {
    pub(super) fn environment(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        use Intrinsic::*;
        let name = match intrinsic {
            GetFpEnv => "fegetenv",
            SetFpEnv | ResetFpEnv => "fesetenv",
            GetFpMode => "fegetmode",
            SetFpMode | ResetFpMode => "fesetmode",
            _ => return None,
        };
        if matches!(intrinsic, ResetFpEnv | ResetFpMode) {
            // `FE_DFL_ENV` and `FE_DFL_MODE`
            return Some(self.call_runtime(name, &[self.int(Type::PTR, -1)], Type::VOID));
        }
        let state = arguments.first().map_or(ty, |state| state.ty);
        let room = self.scratch(self.size(state).max(ENVIRONMENT_BYTES));
        self.fill_bytes(room, self.zero(Type::I8), ENVIRONMENT_BYTES);
        if let &[state] = arguments {
            self.store(state, room);
        }
        let pointer = self.pointer(room);
        self.call_runtime(name, &[pointer], Type::VOID);
        Some(if ty == Type::VOID {
            Term::VOID
        } else {
            self.load(ty, room)
        })
    }
}
