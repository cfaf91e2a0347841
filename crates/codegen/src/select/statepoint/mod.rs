//! Statepoints: calls during which a collector may move objects.
//!
//! Each root is stored to a slot of the frame before the call, and `gc.relocate` loads it again.
//! To a tier those are ordinary stores and loads around an ordinary call, so all that a target
//! adds is [`Assembler::safepoint`](crate::Assembler::safepoint) at the return address.

mod last_frame;
mod patchpoint;
mod plan;
mod record;

use std::num::NonZeroU32;

use lindworm_code::Referent;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{AttributeList, Error, Inst, Intrinsic, Result, Type, Value, gc};

use crate::emitter::{Arguments, Outgoing};
use crate::select::Selector;
use crate::{Address, Callee, CodeLabel, Target, Term};

/// The position of the first argument of the wrapped call among a statepoint's own.
const FIRST_ARGUMENT: usize = 5;

/// What the selector knows about a managed function's safepoints.
#[derive(Default)]
pub(super) struct Safepoints {
    plan: plan::Plan,
    records: record::Records,
    last_frame: Option<last_frame::LastFrame>,
}

impl<T: Target> Selector<'_, '_, T> {
    /// Prepares for the function's statepoints, at its entry.
    #[inline]
    pub(super) fn enter_managed(&mut self) -> Result<()> {
        if self.module.function(self.function).collector.is_none() {
            return Ok(());
        }
        self.safepoints = Some(Box::default());
        self.plan_statepoints()?;
        self.prepare_last_frame()
    }

    fn managed(&mut self) -> &mut Safepoints {
        self.safepoints.get_or_insert_default()
    }

    /// A call of `gc.statepoint`, `gc.result` or `gc.relocate`.
    pub(super) fn statepoint_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        inst: Inst,
        unwind: Option<CodeLabel>,
    ) -> Result<Term> {
        let ty = self.body.ty(inst);
        // What the plan lacks is never reached, or never used.
        let planned = match intrinsic {
            Intrinsic::GcStatepoint => match self.managed().plan.statepoints.remove(&inst) {
                Some(statepoint) => Some(self.statepoint(inst, &statepoint, unwind)?),
                None => None,
            },
            Intrinsic::GcResult => match self.managed().plan.results.get(&inst) {
                Some(&plan::Outcome::Direct(term)) => Some(term),
                Some(&plan::Outcome::Variable(variable)) => {
                    Some(self.emitter.read_variable(variable, ty))
                }
                None => None,
            },
            _ => match self.managed().plan.relocations.get(&inst).copied() {
                Some(relocation) if relocation.is_loaded(self.tables.survey.usage(inst)) => Some(
                    self.emitter
                        .load(ty, Address::frame(relocation.slot.offset)),
                ),
                _ => None,
            },
        };
        Ok(planned.unwrap_or_else(|| self.emitter.zero(ty)))
    }

    fn statepoint(
        &mut self,
        inst: Inst,
        planned: &plan::Statepoint,
        unwind: Option<CodeLabel>,
    ) -> Result<Term> {
        let module = self.module;
        let own = self.body.call_parts(inst).arguments;
        if module.as_unsigned(own[1]) != Some(0) {
            return Err(Error::unsupported("a statepoint with patch bytes"));
        }

        for &(value, offset) in &planned.stores {
            let term = self.term(value);
            self.emitter.store(term, Address::frame(offset));
        }
        let safepoint = self.record_statepoint(inst, planned)?;
        let leaves_managed_code = self.record_last_frame(inst, own[2]);
        let result = self.wrapped_call(inst, safepoint, unwind)?;
        if leaves_managed_code {
            self.restore_last_frame();
        }
        for &user in &planned.results {
            let results = &mut self.managed().plan.results;
            match results.get(&user) {
                Some(&plan::Outcome::Variable(variable)) => {
                    self.emitter.set_variable(variable, result)
                }
                _ => _ = results.insert(user, plan::Outcome::Direct(result)),
            }
        }
        Ok(self.emitter.zero(Type::TOKEN))
    }

    fn wrapped_call(
        &mut self,
        inst: Inst,
        safepoint: NonZeroU32,
        unwind: Option<CodeLabel>,
    ) -> Result<Term> {
        let (module, call) = (self.module, self.body.call(inst));
        let (table, own) = (&module.attributes, self.body.call_parts(inst).arguments);
        let function_type = table.ty(
            table.parameter(call.attributes, 2),
            AttributeKind::ElementType,
        );
        let function_type = function_type.expect("the verifier demands it");
        let declared = own[2].as_global().map(|global| &module.globals[global]);
        let declared = declared.filter(|data| data.value_type == function_type);
        let declared = declared.and_then(|data| data.as_function());
        let declared = declared.map_or(AttributeList::EMPTY, |function| function.attributes);

        let mut arguments = Arguments::new();
        for (position, &argument) in own[FIRST_ARGUMENT..own.len() - 2].iter().enumerate() {
            let sets = [
                table.parameter(call.attributes, FIRST_ARGUMENT + position),
                table.parameter(declared, position),
            ];
            let term = self.term(argument);
            arguments.push((term, self.emitter.treatment(term.ty, sets)?));
        }
        let is_cold = |list| table.function_has(list, AttributeKind::Cold);
        if self.emitter.optimizes && (is_cold(call.attributes) || is_cold(declared)) {
            self.emitter.step(crate::Step::Unlikely, &[], &[]);
        }
        let signature = module.types.signature(function_type);
        self.emitter
            .check_use(lindworm_ir::Opcode::Call, signature.result)?;
        self.emitter.check_passed(signature.result)?;
        let outgoing = Outgoing {
            callee: self.wrapped_callee(own[2]),
            result: signature.result,
            convention: self.emitter.convention_named(call.convention)?,
            unnamed_count: arguments.len().saturating_sub(signature.parameters.len()),
            variadic: signature.variadic
                || table
                    .string(table.function(call.attributes), gc::VARIADIC_CALLEE)
                    .is_some(),

            unwind,
            safepoint: Some(safepoint),
            tracking: self.tracking([call.attributes, declared]),
        };
        if outgoing.convention.is_unusual() {
            return Err(Error::unsupported(
                "a statepoint in this calling convention",
            ));
        }
        self.emitter.check_arguments(&outgoing, &arguments)?;
        Ok(self.emitter.emit_call(&outgoing, &mut arguments))
    }

    fn wrapped_callee(&mut self, callee: Value) -> Callee {
        match callee.as_global() {
            Some(global) if self.module.globals[global].thread_local.is_none() => {
                Callee::Direct(Referent::Global(global))
            }
            _ => {
                let pointer = self.term(callee);
                Callee::Indirect(self.emitter.register(pointer))
            }
        }
    }
}
