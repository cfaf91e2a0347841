//! One function: its entry, its branches, and its ways out.

use lindworm::{Block, FunctionBuilder, IntPredicate, ModuleBuilder, Type, Value};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

use super::declarations::Code;
use super::nil_checks::NilChecks;
use super::shape::Shape;
use super::variables::Storage;
use super::{Parts, Unit};
use crate::escape::Facts;
use crate::source::{Position, Result};
use crate::tree::{Body, Expression, Function, Label, LocalId};
use crate::types::{Ty, Types};

/// What a function with `defer` has.
#[derive(Clone, Copy)]
pub struct Deferring {
    /// The address of the runtime's list of its deferred calls.
    frame: Value,
    /// Where a call arrives that a recovered panic has left.
    pub landing: Block,
    /// Runs the deferred calls, and returns.
    exit: Block,
}

pub struct Lowerer<'u, 'p> {
    pub f: FunctionBuilder<'u>,
    pub unit: &'u mut Unit<'p>,
    pub types: &'static Types,
    pub code: Code,
    pub body: &'static Body,
    pub source: &'static Function,
    pub facts: &'static Facts,
    pub storage: FxHashMap<LocalId, Storage>,
    labels: FxHashMap<Label, Block>,
    /// The values of the calls that have been made ahead of the expressions around them.
    pub hoisted: FxHashMap<*const Expression, Parts>,
    pub deferring: Option<Deferring>,
    pub position: Position,
    pub nil_checks: NilChecks,
    /// How many pointers its objects have on the stack.
    pub root_count: u64,
}

pub fn define(unit: &mut Unit, module: &mut ModuleBuilder, code: Code) -> Result<()> {
    let mut lowerer = Lowerer::new(unit, module, code);
    let (parameters, result) = lowerer.unit.function_of(code.instance, code.id);
    let arguments = lowerer.parameters(&parameters, result);
    match &lowerer.source.statements {
        None => {
            let value = lowerer.stand_in(&arguments.concat(), result);
            lowerer.give_back(result, &value);
        }
        Some(statements) => {
            lowerer.enter(arguments);
            match (code.id == 0)
                .then(|| lowerer.unit.leftovers.remove(&code.instance.number))
                .flatten()
            {
                Some(leftovers) => lowerer.store_leftovers(leftovers),
                None => lowerer.statements(statements),
            }
            lowerer.leave();
        }
    }
    lowerer.finish()
}

impl<'u, 'p> Lowerer<'u, 'p> {
    pub fn new(unit: &'u mut Unit<'p>, module: &'u mut ModuleBuilder, code: Code) -> Self {
        let source = &code.instance.body.functions[code.id];
        Self {
            f: module.define(code.function),
            types: unit.types,
            facts: unit
                .program
                .facts(code.instance)
                .expect("no analysis is waiting"),
            unit,
            code,
            body: &code.instance.body,
            source,
            storage: FxHashMap::default(),
            labels: FxHashMap::default(),
            hoisted: FxHashMap::default(),
            deferring: None,
            position: source.position,
            nil_checks: NilChecks::default(),
            root_count: 0,
        }
    }

    /// The value of each parameter.
    pub fn parameters(&mut self, types: &[Ty], result: Ty) -> Vec<Parts> {
        let mut next = 1 + usize::from(!self.shape(result).is_flat());
        let parameter = |&ty: &Ty| {
            let first = next;
            next += self.shape(ty).leaves.as_ref().map_or(1, Vec::len);
            (first..next).map(|it| self.f.parameter(it)).collect()
        };
        types.iter().map(parameter).collect()
    }

    fn enter(&mut self, arguments: Vec<Parts>) {
        self.describe_function();
        for (&local, value) in self.source.parameters.iter().zip(arguments) {
            self.declare_parameter(local, &value);
        }
        self.unpack_closure();
        self.source
            .results
            .iter()
            .for_each(|&local| self.declare_zero(local));
        if let Some(local) = self.source.claim {
            let code = self.f.ptrtoint(self.f.function(), Type::I64);
            let claim = self.runtime("claim", &[code]);
            self.declare(local, &claim);
        }
        if let Some(local) = self.source.frame {
            self.declare_zero(local);
            let frame = self.address_of_variable(local);
            self.runtime("enterFrame", &[frame]);
            self.deferring = Some(Deferring {
                frame,
                landing: self.f.block(),
                exit: self.f.block(),
            });
            let personality = self.f.variadic_type(Type::I32, &[]);
            let personality = self.f.declare("__gcc_personality_v0", personality);
            self.f.set_personality(self.code.function, personality);
        }
        // Recursion can go on for as long as a loop.
        let may_recur = self.code.instance.is_recursive.get() || self.facts.calls_unknown;
        if may_recur && !self.code.instance.package.is_standard {
            self.poll();
        }
    }

    fn leave(&mut self) {
        if !self.f.is_terminated() {
            self.exit();
        }
        self.finish_nil_checks();
        if let Some(Deferring {
            frame,
            landing,
            exit,
        }) = self.deferring
        {
            self.f.switch_to(exit);
            self.runtime("leaveFrame", &[frame]);
            self.deferring = None;
            self.exit();
            self.f.switch_to(landing);
            self.f.landing_pad(true, &[]);
            self.runtime("land", &[frame]);
            self.f.br(exit);
        }
    }

    pub fn finish(mut self) -> Result<()> {
        self.finish_nil_checks();
        Ok(self.f.finish()?)
    }

    /// Returns what the results hold, after any deferred calls.
    pub fn exit(&mut self) {
        if let Some(deferring) = self.deferring {
            self.f.br(deferring.exit);
            return;
        }
        let types = Vec::from_iter(self.source.results.iter().map(|&it| self.type_of(it)));
        let values = Vec::from_iter(self.source.results.iter().map(|&local| {
            let place = self.variable(local);
            self.read(self.type_of(local), &place)
        }));
        let ty = self.types.tuple(&types);
        let value = self.join(ty, values);
        self.give_back(ty, &value);
    }

    pub fn give_back(&mut self, ty: Ty, value: &[Value]) {
        match *value {
            _ if self.f.is_terminated() => return,
            [] => self.f.ret_void(),
            [_] if !self.shape(ty).is_flat() => {
                self.store(ty, value, self.f.parameter(1));
                self.f.ret_void()
            }
            [only] => self.f.ret(only),
            _ => {
                let mut whole = self.f.poison(
                    self.f
                        .struct_type(&Vec::from_iter(value.iter().map(|&it| self.f.type_of(it)))),
                );
                for (index, &leaf) in (0..).zip(value) {
                    whole = self.f.insert_value(whole, leaf, &[index]);
                }
                self.f.ret(whole)
            }
        };
    }

    /// Lets another goroutine run, if this one's time is up.
    pub fn poll(&mut self) {
        match self.unit.settings.is_optimized {
            // Only in the end is it known whether there can be another.
            true => _ = self.call_runtime_code("poll", &[]),
            false => self.check_time(),
        }
    }

    pub fn check_time(&mut self) {
        let flag = self.f.declare_global("lindworm_go_is_overdue", Type::I8);
        let flag = self.f.load(Type::I8, flag);
        self.f.set_volatile(flag);
        let is_overdue = self.f.icmp(IntPredicate::Ne, flag, self.f.zero(Type::I8));
        self.when(is_overdue, |this| _ = this.runtime("preempt", &[]));
    }

    pub fn type_of(&self, local: LocalId) -> Ty {
        self.body.locals[local].ty
    }

    pub fn shape(&mut self, ty: Ty) -> &'static Shape {
        self.unit.shape(&self.f, ty)
    }

    pub fn label(&mut self, label: Label) -> Block {
        *self.labels.entry(label).or_insert_with(|| self.f.block())
    }

    /// Goes on in a block, which the code so far falls into.
    pub fn continue_in(&mut self, block: Block) {
        self.jump(block);
        self.f.switch_to(block);
    }

    pub fn jump(&mut self, block: Block) {
        if !self.f.is_terminated() {
            self.f.br(block);
        }
    }

    /// Does some work only if a condition holds.
    pub fn when(&mut self, condition: Value, work: impl FnOnce(&mut Self)) {
        let (then, rest) = (self.f.block(), self.f.block());
        self.f.cond_br(condition, then, rest);
        self.f.switch_to(then);
        self.perhaps(work);
        self.continue_in(rest);
    }

    /// The leaves that some work gives if a condition holds, and otherwise the given ones.
    pub fn replaced_when(
        &mut self,
        condition: Value,
        otherwise: &[Value],
        work: impl FnOnce(&mut Self) -> Parts,
    ) -> Parts {
        let variables = Vec::from_iter(otherwise.iter().map(|&leaf| self.f.variable(leaf)));
        self.when(condition, |this| {
            for (&variable, leaf) in variables.iter().zip(work(this)) {
                this.f.set(variable, leaf);
            }
        });
        variables
            .into_iter()
            .map(|variable| self.f.get(variable))
            .collect()
    }

    /// `first && second`
    pub fn and_then(&mut self, first: Value, second: impl FnOnce(&mut Self) -> Value) -> Value {
        self.replaced_when(first, &[self.f.bool(false)], |this| smallvec![second(this)])[0]
    }

    /// Calls a function of the runtime's that panics.
    pub fn fail(&mut self, name: &'static str, arguments: &[Value]) {
        self.runtime(name, arguments);
        self.f.unreachable();
    }

    pub fn fail_when(&mut self, condition: Value, name: &'static str, arguments: &[Value]) {
        self.when(condition, |this| this.fail(name, arguments));
    }

    pub fn word(&self, value: u64) -> Value {
        self.f.int(Type::I64, value as i64)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.f.xor(value, self.f.int(self.f.type_of(value), -1))
    }
}
