//! Call instructions: who is called, with what, and whether by a jump.

use lindworm_code::Referent;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{AttributeList, Bundle, Error, Inst, Result, Tail};

use super::Selector;
use crate::emitter::{Arguments, Outgoing, Treatment};
use crate::{Callee, CodeLabel, Passing, Step, Target, Term};

impl<T: Target> Selector<'_, '_, T> {
    /// A `call`, or the call in an `invoke` or `callbr`.
    pub(super) fn call(&mut self, inst: Inst, unwind: Option<CodeLabel>) -> Result<Term> {
        if self.takes_shortcuts
            && let Some(result) = self.planned_call(inst, unwind)
        {
            return Ok(result);
        }
        let (module, call, parts) = (
            self.module,
            self.body.call(inst),
            self.body.call_parts(inst),
        );
        let result = self.body.ty(inst);
        let direct = parts
            .callee
            .as_global()
            .map(|global| (global, &module.globals[global]));
        let function = direct.and_then(|(_, data)| Some((data, data.as_function()?)));
        if let Some((data, function)) = function
            && data.is_reserved()
        {
            return self.call_intrinsic(inst, data.name(), function.intrinsic, unwind);
        }
        if direct.is_none()
            && let Some(asm) = self.called_assembly(inst)
        {
            return Ok(self.inline_asm(asm, inst)?.0);
        }
        self.check_bundles(parts.bundles)?;
        self.emitter.check_passed(result)?;
        let convention = self.emitter.convention_named(call.convention)?;

        let declared = function.filter(|(data, _)| data.value_type == call.function_type);
        let declared = declared.map_or(AttributeList::EMPTY, |(_, function)| function.attributes);
        self.check_stack_guard_before([call.attributes, declared]);
        let lists = [call.attributes, declared].map(|list| module.attributes.parameters(list));
        let mut arguments = Arguments::new();
        for (position, &argument) in parts.arguments.iter().enumerate() {
            let term = self.term(argument);
            let sets = lists.map(|sets| sets.get(position).copied().unwrap_or_default());
            arguments.push((term, self.emitter.treatment(term.ty, sets)?));
        }
        let callee = match direct {
            Some((global, data)) if data.thread_local.is_none() => {
                Callee::Direct(Referent::Global(global))
            }
            _ => {
                let pointer = self.term(parts.callee);
                Callee::Indirect(self.emitter.register(pointer))
            }
        };
        let is_cold = |list| module.attributes.function_has(list, AttributeKind::Cold);
        if self.emitter.optimizes && (is_cold(call.attributes) || is_cold(declared)) {
            self.emitter.step(Step::Unlikely, &[], &[]);
        }
        let signature = module.types.signature(call.function_type);
        let outgoing = Outgoing {
            callee,
            result,
            convention,
            variadic: signature.variadic,
            unnamed_count: arguments.len() - signature.parameters.len(),

            unwind,
            safepoint: None,
            tracking: self.tracking([call.attributes, declared]),
        };
        self.emitter.check_arguments(&outgoing, &arguments)?;
        if convention.is_frameless && unwind.is_some() {
            return Err(Error::unsupported("`invoke` in this calling convention"));
        }
        let is_jump = call.tail == Some(Tail::Must)
            || convention.guarantees_tail_calls
                && std::ptr::eq(convention, self.emitter.convention)
                && self.is_in_tail_position(inst)
            || self.emitter.optimizes
                && self.is_in_tail_position(inst)
                && convention.can_replace(self.emitter.convention)
                && self
                    .emitter
                    .fits_in_place(&outgoing, &arguments, self.entry.argument_room);
        match is_jump {
            true => self.tail_call(&outgoing, &mut arguments),
            false => Ok(self.emitter.emit_call(&outgoing, &mut arguments)),
        }
    }

    #[inline]
    pub(super) fn check_bundles(&self, bundles: &[Bundle]) -> Result<()> {
        let is_implied =
            |it: &Bundle| self.funclets.is_some() && self.module.text(it.tag) == b"funclet";
        let Some(bundle) = bundles.iter().find(|it| !is_implied(it)) else {
            return Ok(());
        };
        let tag = String::from_utf8_lossy(self.module.text(bundle.tag));
        Err(Error::unsupported(format!("the operand bundle `{tag}`")))
    }

    fn tail_call(&mut self, outgoing: &Outgoing, arguments: &mut Arguments) -> Result<Term> {
        if !self.entry.held.is_empty() {
            return Err(Error::unsupported("`musttail` in this calling convention"));
        }
        if outgoing.convention.is_microsofts {
            let is_copied = |it: &(Term, Treatment)| {
                !it.0.ty.is_scalar() || outgoing.convention.passes_by_address(it.0.ty, it.1.passing)
            };
            if arguments.iter().any(is_copied) {
                return Err(Error::unsupported(
                    "in this calling convention, `musttail` with an argument that is larger than a word",
                ));
            }
        }
        // The call overwrites this function's stack arguments, so copies of them are taken first.
        for (term, treatment) in arguments.iter_mut() {
            if let Passing::ByValue { bytes, .. } = treatment.passing {
                let (copy, source) = (
                    self.emitter.stack_slot(bytes, 16),
                    self.emitter.address(*term),
                );
                let destination = self.emitter.address(copy);
                self.emitter.copy_bytes(destination, source, bytes);
                *term = copy;
            }
        }
        self.call_hooks(self.emitter.code.requests.exit_hooks);
        self.check_stack_guard();
        let entry = &self.entry;
        Ok(self
            .emitter
            .emit_tail_call(outgoing, arguments, entry.result_pointer, &entry.forwarded))
    }
}
