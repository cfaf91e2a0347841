//! Calls and returns.

use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::{Block, Body, Global, Inst, Intrinsic, Type};

use crate::datum::width;
use crate::machine::Frame;
use crate::memory::{Kind, size_of};
use crate::{
    Datum, Interpreter, Outcome, constrained, intrinsics, promises, undefined, unsupported,
};

const MAX_DEPTH: usize = 100_000;

impl Interpreter<'_> {
    pub(crate) fn enter(&mut self, function: Global, arguments: Vec<Datum>) -> Outcome<()> {
        let module = self.module;
        let Some(body) = module.globals[function].body() else {
            return unsupported("a call of a function without a body");
        };
        if self.frames.len() >= MAX_DEPTH {
            return unsupported(format!("a call past the limit of {MAX_DEPTH} deep"));
        }
        let (mut values, mut slots) = (Vec::with_capacity(body.inst_count()), Vec::new());
        for (index, argument) in arguments
            .into_iter()
            .take(body.argument_count())
            .enumerate()
        {
            let set = module
                .attributes
                .parameter(module.function(function).attributes, index);
            let mut argument = promises::passed(module, set, argument)?;
            if let Some(ty) = module.attributes.ty(set, AttributeKind::ByVal) {
                let copy = self.memory.allocate(size_of(module, ty)?, Kind::Stack)?;
                self.memory.copy(
                    copy,
                    argument.definite("a `byval` argument")? as u64,
                    size_of(module, ty)?,
                )?;
                slots.push(copy);
                argument = u128::from(copy).into();
            } else if module.attributes.has(set, AttributeKind::NoAlias) {
                argument = self.memory.loans.lend(argument);
            }
            values.push(argument);
        }
        values.resize(body.inst_count(), Datum::Poison);
        let inst = Inst::from_index(body.argument_count());
        self.frames.push(Frame {
            function,
            body,
            values,
            block: Block::ENTRY,
            inst,
            slots,
            dynamic_slots: Vec::new(),
            variadic: 0,
            history: Default::default(),
            scoped: Default::default(),
        });
        Ok(())
    }

    pub(crate) fn start_call(&mut self, body: &Body, call: Inst) -> Outcome<()> {
        let (module, parts, site) = (self.module, body.call_parts(call), body.call(call));
        let address = self.operand(parts.callee)?.definite("a callee")? as u64;
        let Some(&callee) = self
            .globals
            .get(&address)
            .filter(|&&it| module.globals[it].as_function().is_some())
        else {
            return undefined("a call of what is no function");
        };
        let pass = |(index, &value)| {
            promises::passed(
                module,
                module.attributes.parameter(site.attributes, index),
                self.operand(value)?,
            )
        };
        let arguments = parts
            .arguments
            .iter()
            .enumerate()
            .map(pass)
            .collect::<Outcome<Vec<_>>>()?;
        self.pass_safepoint(body, call, callee);
        match module.function(callee).intrinsic {
            Some(intrinsic) => {
                let result = self.call_intrinsic(body, call, intrinsic, &arguments)?;
                self.finish_call(result)
            }
            None if module.globals[callee].body().is_some() => {
                self.call_defined(body, call, callee, arguments)
            }
            None => self.call_external(module.globals[callee].name(), body.ty(call), &arguments),
        }
    }

    fn call_defined(
        &mut self,
        body: &Body,
        call: Inst,
        callee: Global,
        arguments: Vec<Datum>,
    ) -> Outcome<()> {
        let (module, ty) = (self.module, body.ty(call));
        let signature = module.types.signature(module.globals[callee].value_type);
        let mut passed = body
            .call_parts(call)
            .arguments
            .iter()
            .zip(&signature.parameters);
        let is_misread = |found: Type, wanted: Type| {
            found != wanted && !(found.is_scalar() && wanted.is_scalar())
        };
        if passed.any(|(&value, &wanted)| is_misread(body.type_of(module, value), wanted))
            || ty != Type::VOID && is_misread(signature.result, ty)
        {
            return undefined("a function is called as one of another type");
        }
        if !signature.variadic {
            return self.enter(callee, arguments);
        }
        let rest = self.pack_arguments(body, call, &arguments, signature.parameters.len())?;
        self.enter(callee, arguments)?;
        self.frame().variadic = rest;
        self.frame().slots.push(rest);
        Ok(())
    }

    fn call_external(&mut self, name: &[u8], ty: Type, arguments: &[Datum]) -> Outcome<()> {
        let numbers: Vec<Datum> = arguments
            .iter()
            .map(|it| self.memory.loans.expose(it))
            .collect();
        if self.call_exception_runtime(name, &numbers)? {
            return Ok(());
        }
        let result = self.call_library(name, &numbers)?;
        self.finish_call(match ty {
            Type::VOID => Datum::VOID,
            _ => Datum::wrapped(result.into(), width(self.module, ty)?),
        })
    }

    fn call_intrinsic(
        &mut self,
        body: &Body,
        call: Inst,
        intrinsic: Intrinsic,
        arguments: &[Datum],
    ) -> Outcome<Datum> {
        let (module, ty) = (self.module, body.ty(call));
        if let Some(result) = self.effect(intrinsic, arguments)? {
            return Ok(result);
        }
        match body.call_parts(call).arguments.first() {
            _ if intrinsic == Intrinsic::MaskedLoad => {
                self.access_lanes(ty, [0, 1, 2].map(|at| &arguments[at]), false)
            }
            Some(&vector) if intrinsic == Intrinsic::MaskedStore => self
                .access_lanes(
                    body.type_of(module, vector),
                    [1, 2, 0].map(|at| &arguments[at]),
                    true,
                )
                .map(|_| Datum::VOID),
            _ if constrained::plain_name(intrinsic).is_some() => {
                constrained::compute(module, body, call, intrinsic, arguments)
            }
            Some(&first) if ty != Type::VOID => intrinsics::compute(
                module,
                intrinsic,
                body.type_of(module, first),
                ty,
                arguments,
            ),
            _ => unsupported(intrinsic.name()),
        }
    }

    /// Frees all but so many of the frame's dynamic slots.
    pub(crate) fn restore_stack(&mut self, kept: usize) {
        let slots = &mut self.frame().dynamic_slots;
        for slot in slots.split_off(kept.min(slots.len())) {
            self.memory.release(slot);
        }
    }

    pub(crate) fn drop_frame(&mut self) {
        let (module, frame) = (
            self.module,
            self.frames.pop().expect("a function is running"),
        );
        for slot in frame.slots.into_iter().chain(frame.dynamic_slots) {
            self.memory.release(slot);
        }
        let sets = module
            .attributes
            .parameters(module.function(frame.function).attributes);
        for (&set, argument) in sets.iter().zip(&frame.values) {
            if module.attributes.has(set, AttributeKind::NoAlias) {
                self.memory.loans.end(argument);
            }
        }
    }

    pub(crate) fn finish_call(&mut self, result: Datum) -> Outcome<()> {
        let (module, Frame { body, inst, .. }) = (self.module, self.frame());
        let result = promises::passed(
            module,
            module.attributes.result(body.call(*inst).attributes),
            result,
        )?;
        self.go_on(result)
    }

    pub(crate) fn leave(&mut self, result: Datum) -> Outcome<Option<Datum>> {
        let module = self.module;
        let result = promises::passed(
            module,
            module
                .attributes
                .result(module.function(self.frame().function).attributes),
            result,
        )?;
        self.drop_frame();
        match self.frames.is_empty() {
            true => Ok(Some(result)),
            false => self.finish_call(result).map(|()| None),
        }
    }
}
