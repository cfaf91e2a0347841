//! Calls and entries whose arguments and result each go in registers.
//!
//! Where those go follows from the function type, the convention and the attributes, so it is worked
//! out once for the module. Such a call emits exactly what the general [`call`](Selector::call) would.

use std::ops::Index;

use lindworm_code::Referent;
use lindworm_ir::Call;
use lindworm_ir::{AttributeList, CallingConvention, Global, Inst, Tail, Type};
use rustc_hash::FxHashMap;

use super::Selector;
use crate::emitter::{CallPlan, MAX_ARGUMENTS, Treatment};
use crate::{Callee, CodeLabel, MachineCall, RegisterSet, Spot, Step, Target, Term, Tracking};

/// The place of a plan among the module's.
#[derive(Clone, Copy)]
pub(super) struct PlanNumber(u32);

#[derive(Default)]
pub(super) struct CallPlans {
    list: Vec<CallPlan>,
    /// By the function type, the convention, and the attributes of the call and of its callee.
    numbers: FxHashMap<(Type, CallingConvention, [AttributeList; 2]), Option<PlanNumber>>,
    /// The last call of each global that had a plan.
    recent: Vec<Option<(Call, PlanNumber)>>,
}

impl Index<PlanNumber> for CallPlans {
    type Output = CallPlan;

    #[inline]
    fn index(&self, number: PlanNumber) -> &CallPlan {
        &self.list[number.0 as usize]
    }
}

impl<T: Target> Selector<'_, '_, T> {
    #[inline(always)]
    fn find_plan(
        &mut self,
        ty: Type,
        convention: CallingConvention,
        mut lists: [AttributeList; 2],
    ) -> Option<PlanNumber> {
        for list in &mut lists {
            if !self.emitter.bears_on_plans(*list) {
                *list = AttributeList::EMPTY;
            }
        }
        let plans = &mut self.tables.call_plans;
        if let Some(&known) = plans.numbers.get(&(ty, convention, lists)) {
            return known;
        }
        let number = self.emitter.plan(ty, convention, lists).map(|plan| {
            plans.list.push(plan);
            PlanNumber(plans.list.len() as u32 - 1)
        });
        plans.numbers.insert((ty, convention, lists), number);
        number
    }

    /// The function that a call names and its plan, if it has one and nothing else needs doing.
    #[inline(always)]
    pub(super) fn plan_of_call(&mut self, inst: Inst) -> Option<(Global, PlanNumber)> {
        let (body, call) = (self.body, self.body.call(inst));
        let callee = body.operand(inst, 0).as_global()?;
        let is_special = !body.bundles(inst).is_empty()
            || self.entry.canary.is_some()
            || self.emitter.code.requests.marks_targets;
        match self.tables.call_plans.recent.get(callee.index()) {
            _ if is_special => None,
            Some(&Some((ref last, number))) if last == call => Some((callee, number)),
            _ => Some((callee, self.plan_of_callee(callee, call)?)),
        }
    }

    #[inline(never)]
    fn plan_of_callee(&mut self, callee: Global, call: &Call) -> Option<PlanNumber> {
        let data = &self.module.globals[callee];
        let is_special = data.is_reserved()
            || data.value_type != call.function_type
            || data.thread_local.is_some()
            || call
                .tail
                .is_some_and(|tail| self.emitter.optimizes || tail == Tail::Must);
        let lists = [
            call.attributes,
            data.as_function().filter(|_| !is_special)?.attributes,
        ];
        let number = self.find_plan(call.function_type, call.convention, lists)?;
        let recent = &mut self.tables.call_plans.recent;
        if recent.len() <= callee.index() {
            recent.resize(self.module.globals.id_count(), None);
        }
        // Whether a tail call has a plan depends on the tier.
        recent[callee.index()] = call.tail.is_none().then_some((*call, number));
        Some(number)
    }

    /// The function's own plan, if its entry and its returns have nothing else to do.
    pub(super) fn plan_of_entry(&mut self) -> Option<PlanNumber> {
        let (function, requests) = (
            self.module.function(self.function),
            &self.emitter.code.requests,
        );
        let is_special = function.prologue.is_some()
            || requests.is_naked
            || self.entry.canary.is_some()
            || self.emitter.convention.held != RegisterSet::EMPTY
            || requests
                .entry_hooks
                .iter()
                .chain(&requests.exit_hooks)
                .any(Option::is_some);
        let ty = self.module.globals[self.function].value_type;
        self.emitter
            .check_type(self.module.types.signature(ty).result)
            .ok()
            .filter(|_| !is_special)?;
        self.find_plan(
            ty,
            function.convention,
            [function.attributes, AttributeList::EMPTY],
        )
    }

    /// Emits a call that has a plan.
    #[inline]
    pub(super) fn planned_call(&mut self, inst: Inst, unwind: Option<CodeLabel>) -> Option<Term> {
        let (callee, number) = self.plan_of_call(inst)?;
        let mut terms = [Term::VOID; MAX_ARGUMENTS];
        let terms = &mut terms[..self.tables.call_plans[number].arguments().len()];
        for (term, &argument) in terms.iter_mut().zip(&self.body.operands(inst)[1..]) {
            *term = self.term(argument);
        }
        let (emitter, plan) = (&mut *self.emitter, &self.tables.call_plans[number]);
        if emitter.optimizes && plan.is_cold {
            emitter.step(Step::Unlikely, &[], &[]);
        }
        for (term, passed) in terms.iter_mut().zip(plan.arguments()) {
            if passed.extension.is_some() || term.ty == Type::I1 {
                let treatment = Treatment {
                    extension: passed.extension,
                    ..Treatment::plain(term.ty)
                };
                let extended = emitter.extended(*term, treatment);
                emitter.cut(extended, |_, piece| *term = piece);
            }
        }
        let cursor = plan.cursor;
        emitter
            .code
            .frame
            .reserve_outgoing(cursor.stack_bytes, cursor.stack_align);
        let mut uses = [CodeLabel(0).target(); MAX_ARGUMENTS];
        for ((operand, &term), passed) in uses.iter_mut().zip(&*terms).zip(plan.arguments()) {
            *operand = emitter.register(term).read().at(passed.register);
        }
        let mut defs = [CodeLabel(0).target(); 2];
        for (def, (ty, register)) in defs.iter_mut().zip(plan.results()) {
            *def = emitter.expect(ty, Spot::Register(register));
        }
        let call = MachineCall {
            callee: Callee::Direct(Referent::Global(callee)),
            arguments: &uses[..terms.len()],
            results: &defs[..plan.results.len()],
            cursor,
            tail: false,
            popped: 0,
            unwind,
            safepoint: None,
            tracking: Tracking::Usual,
        };
        T::call(emitter, call);
        Some(emitter.returned(
            self.body.ty(inst),
            &defs.map(|def| def.virtual_register())[..plan.results.len()],
        ))
    }
}
