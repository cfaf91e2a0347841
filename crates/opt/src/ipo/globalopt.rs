//! `globalopt`: draws conclusions about the globals that only this module can name.
//!
//! A variable that is never written becomes a constant. A parameter for which every call passes
//! the same literal becomes that literal. One scan of the module finds both, so it can run first.

use lindworm_analysis::call_graph::References;
use lindworm_ir::attributes::AttributeKind;
use lindworm_ir::fold::split_address;
use lindworm_ir::{Body, Global, GlobalKind, Inst, Intrinsic, Module, Opcode, Value};
use smallvec::SmallVec;

use crate::editing::is_optnone;

/// How many `getelementptr`s lead from a variable to a load at most.
const MAX_STEPS: usize = 8;

struct Survey<'m> {
    module: &'m Module,
    references: References,
    /// Whether a global has any use but in a plain read, or as the callee of a plain call.
    is_exposed: Vec<bool>,
    /// For each function that has been called, the literal that each argument has been each time.
    arguments: Vec<Option<SmallVec<[Option<Value>; 4]>>>,
}

pub fn run(module: &mut Module) {
    if !module.globals.iter().any(|it| it.1.linkage.is_local()) || !module.assembly.is_empty() {
        return;
    }
    let Survey {
        is_exposed,
        arguments,
        ..
    } = Survey::of(module);
    for global in module
        .globals
        .ids()
        .filter(|it| !is_exposed[it.index()])
        .collect::<Vec<_>>()
    {
        let data = &mut module.globals[global];
        let is_placed = data.section.is_some() || data.thread_local.is_some();
        match (&mut data.kind, &arguments[global.index()]) {
            (GlobalKind::Variable(variable), _) => {
                variable.constant |= !is_placed
                    && !variable.externally_initialized
                    && variable.attributes == Default::default()
            }
            (_, Some(literals)) if literals.iter().any(Option::is_some) => {
                substitute(module, global, literals)
            }
            _ => {}
        }
    }
}

fn substitute(module: &mut Module, function: Global, literals: &[Option<Value>]) {
    let is_naked = module
        .attributes
        .function_has(module.function(function).attributes, AttributeKind::Naked);
    if is_naked || is_optnone(module, function) {
        return;
    }
    let mut body = module.take_body(function).expect("bodies are loaded");
    for inst in body.insts() {
        // A slot's size decides when it is made and freed.
        if body.opcode(inst) != Opcode::Alloca {
            for operand in body.operands_mut(inst) {
                *operand = operand
                    .as_inst()
                    .and_then(|it| *literals.get(it.index())?)
                    .unwrap_or(*operand);
            }
        }
    }
    module.set_body(function, body);
}

impl<'m> Survey<'m> {
    fn of(module: &'m Module) -> Self {
        let count = module.globals.id_count();
        let mut survey = Self {
            module,
            references: References::default(),
            is_exposed: vec![true; count],
            arguments: vec![None; count],
        };
        for (global, data) in module.globals.iter() {
            survey.is_exposed[global.index()] = !data.linkage.is_local();
        }
        for constant in module
            .metadata
            .ids()
            .filter_map(|id| module.metadata.constant(id))
        {
            survey.expose(constant.into());
        }
        for (global, data) in module.globals.iter() {
            let Self {
                references,
                is_exposed,
                ..
            } = &mut survey;
            references.in_header(module, global, &mut |named| {
                is_exposed[named.index()] = true
            });
            if let Some(variable) = super::globaldce::last_frame_variable(module, data) {
                is_exposed[variable.index()] = true;
            }
            if let Some(body) = data.body() {
                survey.visit_body(body);
            }
        }
        survey
    }

    fn expose(&mut self, value: Value) {
        let is_exposed = &mut self.is_exposed;
        self.references.in_value(self.module, value, &mut |named| {
            is_exposed[named.index()] = true
        });
    }

    /// The constant that an address is an offset from, and how many instructions lie between.
    #[inline]
    fn origin(body: &Body, mut address: Value) -> (Value, usize) {
        let mut steps = 0;
        while let Some(step) = address
            .as_inst()
            .filter(|&it| steps <= MAX_STEPS && body.opcode(it) == Opcode::GetElementPtr)
        {
            (address, steps) = (body.operand(step, 0), steps + 1);
        }
        (address, steps)
    }

    fn visit_body(&mut self, body: &Body) {
        let is_of_interest = |survey: &Self, value: &Value| match value.as_global() {
            Some(global) => !survey.is_exposed[global.index()],
            None => value
                .as_constant()
                .is_some_and(|it| it.interned_index().is_some()),
        };
        let is_step = |inst| {
            body.opcode(inst) == Opcode::GetElementPtr
                && is_of_interest(self, &body.operand(inst, 0))
        };
        let has_steps = body.insts().any(is_step);
        for inst in body.insts() {
            if has_steps
                || body
                    .operands(inst)
                    .iter()
                    .any(|it| is_of_interest(self, it))
            {
                self.visit(body, inst);
            }
        }
    }

    #[inline]
    fn visit(&mut self, body: &Body, inst: Inst) {
        let (module, operands) = (self.module, body.operands(inst));
        let harmless = match body.opcode(inst) {
            Opcode::Load => body.access(inst).is_plain().then_some(0),
            Opcode::GetElementPtr => (Self::origin(body, operands[0]).1 < MAX_STEPS).then_some(0),
            Opcode::Call | Opcode::Invoke => match module.intrinsic(operands[0]) {
                Some(Intrinsic::MemCpy | Intrinsic::MemMove) => module
                    .as_unsigned(operands[4])
                    .filter(|&it| it == 0)
                    .map(|_| 2),
                _ => self.note_call(body, inst).map(|()| 0),
            },
            _ => None,
        };
        for (position, &operand) in operands.iter().enumerate() {
            let Some(constant) = Self::origin(body, operand)
                .0
                .as_constant()
                .filter(|it| it.as_small().is_none())
            else {
                continue;
            };
            let is_plain = || {
                let global = split_address(module, constant).0.as_global();
                global.is_some_and(|it| {
                    module.globals[it].as_variable().is_some()
                        != (position == 0 && body.opcode(inst).is_call())
                })
            };
            if harmless != Some(position) || !is_plain() {
                self.expose(constant.into());
            }
        }
    }

    fn note_call(&mut self, body: &Body, call: Inst) -> Option<()> {
        let callee = body
            .operand(call, 0)
            .as_global()
            .filter(|it| !self.is_exposed[it.index()])?;
        let data = &self.module.globals[callee];
        data.as_function()
            .filter(|_| data.value_type == body.call(call).function_type)?;
        let passed = &body.call_parts(call).arguments[..self
            .module
            .types
            .signature(data.value_type)
            .parameters
            .len()];
        let is_literal = |value: &Value| self.module.as_unsigned(*value).is_some();
        let known = self.arguments[callee.index()].get_or_insert_with(|| {
            passed
                .iter()
                .map(|it| Some(*it).filter(is_literal))
                .collect()
        });
        for (known, value) in known.iter_mut().zip(passed) {
            known.take_if(|it| it != value);
        }
        Some(())
    }
}
