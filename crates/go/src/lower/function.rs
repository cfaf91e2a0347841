//! One function: its entry, its branches, and its ways out.

use std::rc::Rc;

use lindworm::{Block, FunctionBuilder, IntPredicate, ModuleBuilder, Type, Value};
use rustc_hash::FxHashMap;

use super::shape::Shape;
use super::variables::Storage;
use super::{Parts, Unit};
use crate::tree::{Expression, Function, FunctionId, Label, LocalId};
use crate::types::{Ty, Types};

/// What a function with `defer` has.
#[derive(Clone, Copy)]
pub struct Deferring {
    /// The runtime's record of the calls that are deferred.
    pub frame: Value,
    /// Where a panic in any call arrives.
    pub landing: Block,
    /// Runs the deferred calls, and returns.
    pub exit: Block,
}

pub struct Lowerer<'u, 'p> {
    pub f: FunctionBuilder<'u>,
    pub unit: &'u mut Unit<'p>,
    pub types: &'p Types,
    pub source: &'p Function,
    pub storage: FxHashMap<LocalId, Storage>,
    labels: FxHashMap<Label, Block>,
    /// The values of the calls that have been made ahead of the expressions around them.
    pub hoisted: FxHashMap<*const Expression, Parts>,
    pub deferring: Option<Deferring>,
    /// The panic that this call of the function may recover.
    pub claim: Option<Value>,
    /// The block that all of the function's checks for nil share.
    nil_failure: Option<Block>,
}

pub fn define(unit: &mut Unit, module: &mut ModuleBuilder, id: FunctionId) -> lindworm::Result<()> {
    let source = &unit.program.functions[id];
    let mut lowerer = Lowerer {
        f: module.define(unit.functions[&id]),
        types: unit.types,
        unit,
        source,
        storage: FxHashMap::default(),
        labels: FxHashMap::default(),
        hoisted: FxHashMap::default(),
        deferring: None,
        claim: None,
        nil_failure: None,
    };
    lowerer.enter();
    lowerer.statements(source.body.as_deref().unwrap_or_default());
    lowerer.leave();
    lowerer.f.finish()
}

impl Lowerer<'_, '_> {
    fn enter(&mut self) {
        self.describe_function();
        let mut next = usize::from(self.source.is_closure);
        for &local in &self.source.parameters {
            let ty = self.type_of(local);
            let shape = self.shape(ty);
            let count = if shape.is_aggregate {
                1
            } else {
                shape.leaves().len()
            };
            let given = Parts::from_iter((next..next + count).map(|it| self.f.parameter(it)));
            next += count;
            if shape.is_huge() {
                self.adopt(local, given[0]);
            } else if !shape.is_aggregate {
                self.declare(local, &given);
            } else if !self.is_in_heap(local) && (shape.leaves.is_none() || self.unit.is_described)
            {
                self.adopt(local, given[0]);
            } else {
                let value = self.load(ty, given[0]);
                self.declare(local, &value);
            }
        }
        if self.source.is_closure {
            self.unpack_closure();
        }
        self.source
            .results
            .iter()
            .for_each(|&local| self.declare_zero(local));
        if self.source.recovers && !self.source.is_wrapper {
            let code = self.f.ptrtoint(self.f.function(), Type::I64);
            self.claim = Some(self.runtime("claim", &[code])[0]);
        }
        if self.source.defers {
            let frame = self.runtime("newFrame", &[])[0];
            self.deferring = Some(Deferring {
                frame,
                landing: self.f.block(),
                exit: self.f.block(),
            });
            let personality = self.f.variadic_type(Type::I32, &[]);
            let (function, personality) = (
                self.f.function(),
                self.f.declare("__gcc_personality_v0", personality),
            );
            self.f.set_personality(function, personality);
        }
    }

    fn leave(&mut self) {
        if !self.f.is_terminated() {
            self.exit();
        }
        if let Some(block) = self.nil_failure {
            self.f.switch_to(block);
            self.fail("panicNil", &[]);
        }
        let Some(Deferring {
            frame,
            landing,
            exit,
        }) = self.deferring
        else {
            return;
        };
        self.f.switch_to(exit);
        self.runtime("runDeferred", &[frame]);
        self.deferring = None;
        self.runtime("leave", &[frame]);
        self.exit();
        self.f.switch_to(landing);
        self.f.landing_pad(true, &[]);
        self.runtime("catch", &[frame]);
        self.f.br(exit);
    }

    /// Returns what the results hold, after any deferred calls.
    pub fn exit(&mut self) {
        if let Some(deferring) = self.deferring {
            self.f.br(deferring.exit);
            return;
        }
        let (ty, results) = (self.source.result, &self.source.results);
        let shape = self.shape(ty);
        let values = Vec::from_iter(results.iter().map(|&local| {
            let place = self.variable(local);
            self.read(self.type_of(local), &place)
        }));
        let value = self.join(ty, values);
        match self.pack(ty, &value).first() {
            None => self.f.ret_void(),
            Some(_) if !shape.is_aggregate && value.len() > 1 => {
                let address = self.spill(ty, &value);
                self.f.ret(address)
            }
            Some(&only) => self.f.ret(only),
        };
    }

    pub fn type_of(&self, local: LocalId) -> Ty {
        self.unit.program.locals[local].ty
    }

    pub fn shape(&mut self, ty: Ty) -> Rc<Shape> {
        self.unit.shape(ty)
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
        work(self);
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

    /// Calls a function of the runtime's that panics.
    pub fn fail(&mut self, name: &str, arguments: &[Value]) {
        self.runtime(name, arguments);
        self.f.unreachable();
    }

    pub fn fail_when(&mut self, condition: Value, name: &str, arguments: &[Value]) {
        self.when(condition, |this| this.fail(name, arguments));
    }

    pub fn is_nil(&mut self, pointer: Value) -> Value {
        self.f.icmp(
            IntPredicate::Eq,
            pointer,
            self.f.zero(self.f.type_of(pointer)),
        )
    }

    pub fn check_not_nil(&mut self, pointer: Value) {
        let failure = *self.nil_failure.get_or_insert_with(|| self.f.block());
        let (is_nil, rest) = (self.is_nil(pointer), self.f.block());
        self.f.cond_br(is_nil, failure, rest);
        self.f.switch_to(rest);
    }

    pub fn word(&self, value: u64) -> Value {
        self.f.int(Type::I64, value as i64)
    }

    pub fn not(&mut self, value: Value) -> Value {
        self.f.xor(value, self.f.int(self.f.type_of(value), -1))
    }
}
