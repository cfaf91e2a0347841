//! Calls of intrinsics: those that need the walk, and the way to the emitter for the others.

use lindworm_ir::{Error, FloatPredicate, Inst, Intrinsic, Opcode, Result, Value};

use super::Selector;
use crate::emitter::Terms;
use crate::legalize::is_constrained;
use crate::{CodeLabel, Target, Term};

/// Whether an intrinsic only informs the optimizer or a tool, and has no result that code can read.
fn emits_nothing(intrinsic: Intrinsic) -> bool {
    use Intrinsic::*;
    matches!(
        intrinsic,
        LifetimeStart
            | LifetimeEnd
            | Assume
            | NoAliasScopeDecl
            | InvariantEnd
            | DoNothing
            | SideEffect
            | FakeUse
            | PseudoProbe
            | VarAnnotation
            | CodeviewAnnotation
            | VaEnd
            | PcMarker
            | EhUnwindInit
    )
}

impl<T: Target> Selector<'_, '_, T> {
    /// A call of a function whose name is reserved. Without an `id`, it is the target's own.
    pub(super) fn call_intrinsic(
        &mut self,
        inst: Inst,
        name: &[u8],
        id: Option<Intrinsic>,
        unwind: Option<CodeLabel>,
    ) -> Result<Term> {
        use Intrinsic::*;
        let (values, ty) = (self.body.call_parts(inst).arguments, self.body.ty(inst));
        match id {
            Some(id) if emits_nothing(id) => return Ok(Term::VOID),
            Some(id @ (GcStatepoint | GcResult | GcRelocate)) => {
                return self.statepoint_intrinsic(id, inst, unwind);
            }
            Some(id @ (StackMap | Patchpoint | PatchpointVoid | Deoptimize)) => {
                return self.recorded_point(id, inst, unwind);
            }
            Some(Abs)
                if self.emitter.is_packed(ty)
                    && let Some(sums) = self.regrouped(inst) =>
            {
                return Ok(sums);
            }
            Some(Trap | DebugTrap | UbsanTrap)
                if let Some(done) = self.call_trap_function(inst) =>
            {
                return Ok(done);
            }
            _ => {}
        }
        let arguments: Terms = values.iter().map(|&value| self.term(value)).collect();
        let selected = match id {
            Some(EhTypeIdFor) if let Some(type_info) = values[0].as_constant() => {
                let number = self.type_selector(type_info)?;
                Some(self.emitter.int(ty, number.into()))
            }
            // `setjmp` is given this, and `longjmp` unwinds to the frame that has it as its base.
            Some(FrameAddress)
                if self.emitter.system.is_windows()
                    && !self.emitter.optimizes
                    && self.safepoints.is_none()
                    && self.emitter.immediate(arguments[0]) == Some(0) =>
            {
                let base = -(self.emitter.code.frame.shared_bytes.unwrap_or(0) as i32);
                Some(
                    self.emitter
                        .pointer(crate::Address::frame(base))
                        .retyped(ty),
                )
            }
            Some(VaStart) => self.entry.variadic.map(|variadic| {
                self.emitter.start_variadic(arguments[0], variadic);
                Term::VOID
            }),
            Some(id) if is_constrained(id) => {
                let predicate = values.get(2).and_then(|&it| self.named_predicate(it));
                self.emitter.constrained(id, predicate, &arguments, ty)
            }
            Some(id)
                if self.emitter.optimizes
                    && let Some(cheaper) =
                        self.emitter
                            .relaxed(id, self.body.flags(inst), &arguments, ty) =>
            {
                Some(cheaper)
            }
            Some(InitTrampoline) => self.rare_intrinsic(InitTrampoline, inst, &arguments)?,
            Some(id) => match self.emitter.intrinsic(id, &arguments, ty) {
                None => self.rare_intrinsic(id, inst, &arguments)?,
                done => done,
            },
            None => T::own_intrinsic(self.emitter, name, &arguments, ty),
        };
        selected.ok_or_else(|| {
            Error::unsupported(format!("the intrinsic `{}`", String::from_utf8_lossy(name)))
        })
    }

    /// The intrinsic that an instruction calls, if any.
    #[inline(always)]
    pub(super) fn intrinsic_of(&self, inst: Inst) -> Option<Intrinsic> {
        let callee =
            (self.body.opcode(inst) == Opcode::Call).then(|| self.body.operand(inst, 0))?;
        self.module.globals[callee.as_global()?]
            .as_function()?
            .intrinsic
    }

    fn named_predicate(&self, value: Value) -> Option<FloatPredicate> {
        FloatPredicate::from_keyword(self.module.metadata.string(value.as_metadata()?)?)
    }
}
