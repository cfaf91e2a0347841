//! Calls whose arguments and result each go in one register.
//!
//! Where those go follows from the function type, the convention and the attributes, so it is worked
//! out once for the module. Such a call emits exactly what the general [`call`](Selector::call) would.

use lindworm_code::Referent;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{AttributeList, Call, CallingConvention, Inst, Type};
use rustc_hash::FxHashMap;

use super::Selector;
use crate::emitter::{ResultSpots, Treatment, is_one_piece};
use crate::{Callee, CodeLabel, Cursor, MachineCall, Register, Spot, Step, Target, Term, Tracking};

const MAX_ARGUMENTS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct CallPlan {
    /// Each argument's register, and whether it is extended by its sign, if at all.
    arguments: [(Register, Option<bool>); MAX_ARGUMENTS],
    result: Option<Register>,
    cursor: Cursor,
    is_cold: bool,
}

/// By the function type, the convention, and the attributes of the call and of its callee.
pub(super) type CallPlans =
    FxHashMap<(Type, CallingConvention, [AttributeList; 2]), Option<CallPlan>>;

impl<T: Target> Selector<'_, '_, T> {
    /// Emits a call of a function, if it has a plan and nothing else needs doing.
    #[inline]
    pub(super) fn planned_call(&mut self, inst: Inst, unwind: Option<CodeLabel>) -> Option<Term> {
        let (body, call) = (self.body, self.body.call(inst));
        let (callee, arguments) = body.operands(inst).split_first()?;
        let global = callee.as_global()?;
        let data = &self.module.globals[global];
        let is_special = data.is_reserved()
            || data.value_type != call.function_type
            || data.thread_local.is_some()
            || call.tail.is_some()
            || !body.bundles(inst).is_empty()
            || self.entry.canary.is_some()
            || self.emitter.code.requests.marks_targets;
        let declared = data.as_function().filter(|_| !is_special)?.attributes;
        let key = (
            call.function_type,
            call.convention,
            [call.attributes, declared],
        );
        let plan = match self.tables.call_plans.get(&key) {
            Some(&plan) => plan?,
            None => {
                let plan = self.plan_call(call, key.2);
                (*self.tables.call_plans.entry(key).or_insert(plan))?
            }
        };
        let arguments = &arguments[..call.argument_count as usize];
        let mut terms = [Term::VOID; MAX_ARGUMENTS];
        let terms = &mut terms[..arguments.len()];
        for (term, &argument) in terms.iter_mut().zip(arguments) {
            *term = self.term(argument);
        }
        Some(self.follow_plan(
            &plan,
            Callee::Direct(Referent::Global(global)),
            terms,
            body.ty(inst),
            unwind,
        ))
    }

    #[inline]
    fn follow_plan(
        &mut self,
        plan: &CallPlan,
        callee: Callee,
        terms: &mut [Term],
        ty: Type,
        unwind: Option<CodeLabel>,
    ) -> Term {
        let emitter = &mut *self.emitter;
        if emitter.optimizes && plan.is_cold {
            emitter.step(Step::Unlikely, &[], &[]);
        }
        for (term, &(_, extension)) in terms.iter_mut().zip(&plan.arguments) {
            if extension.is_some() || term.ty == Type::I1 {
                let extended = emitter.extended(
                    *term,
                    Treatment {
                        extension,
                        ..Treatment::plain(term.ty)
                    },
                );
                emitter.cut(extended, |_, piece| *term = piece);
            }
        }
        let cursor = plan.cursor;
        emitter
            .code
            .frame
            .reserve_outgoing(cursor.stack_bytes, cursor.stack_align);
        let mut uses = [CodeLabel(0).target(); MAX_ARGUMENTS];
        for ((operand, &term), &(register, _)) in uses.iter_mut().zip(&*terms).zip(&plan.arguments)
        {
            *operand = emitter.register(term).read().at(register);
        }
        let result = plan
            .result
            .map(|register| emitter.expect(ty, Spot::Register(register)));
        let call = MachineCall {
            callee,
            arguments: &uses[..terms.len()],
            results: result.as_slice(),
            cursor,
            tail: false,
            unwind,
            safepoint: None,
            tracking: Tracking::Usual,
        };
        T::call(emitter, call);
        result.map_or(Term::VOID, |def| Term::new(ty, def.virtual_register()))
    }

    #[cold]
    fn plan_call(&mut self, call: &Call, lists: [AttributeList; 2]) -> Option<CallPlan> {
        let (attributes, signature) = (
            &self.module.attributes,
            self.module.types.signature(call.function_type),
        );
        let is_simple = |&ty: &Type| is_one_piece(ty) && ty != Type::X86_FP80;
        let fits = !signature.variadic
            && signature.parameters.len() <= MAX_ARGUMENTS
            && signature.parameters.iter().all(is_simple)
            && (signature.result == Type::VOID || is_simple(&signature.result));
        let convention = self
            .emitter
            .convention_named(call.convention)
            .ok()
            .filter(|_| fits)?;
        let in_register = |spot| match spot {
            Spot::Register(register) => Some(register),
            _ => None,
        };
        let (mut cursor, mut arguments) = (
            Cursor::for_arguments(convention, false),
            [Default::default(); MAX_ARGUMENTS],
        );
        for (position, &ty) in signature.parameters.iter().enumerate() {
            let sets = lists.map(|list| attributes.parameter(list, position));
            let treatment = self.emitter.treatment(ty, sets).ok()?;
            let spot = self
                .emitter
                .place_argument(&mut cursor, ty, treatment.passing);
            arguments[position] = (in_register(spot)?, treatment.extension);
        }
        let mut spots = ResultSpots::new();
        self.emitter
            .place_result(signature.result, convention, &mut spots)
            .then_some(())?;
        let result = match spots.first() {
            Some(&(_, spot)) => Some(in_register(spot)?),
            None => None,
        };
        let is_cold = lists
            .iter()
            .any(|&list| attributes.function_has(list, AttributeKind::Cold));
        Some(CallPlan {
            arguments,
            result,
            cursor,
            is_cold,
        })
    }
}
