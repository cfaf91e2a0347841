//! Statements, apart from loops.

use lindworm::{Block, Value};

use super::Parts;
use super::function::Lowerer;
use super::places::Place;
use crate::tree::{Comparison, Expression, Form, Label, LocalId, Statement, Target, Unary};
use crate::types::{Basic, Ty};

/// A target whose operands have been computed.
enum Destination<'p> {
    Nowhere,
    New(LocalId),
    Place(&'p Expression),
    Entry(Ty, Value, Parts),
}

impl<'p> Lowerer<'_, 'p> {
    pub fn statements(&mut self, list: &'p [Statement]) {
        list.iter().for_each(|statement| self.statement(statement));
    }

    pub fn statement(&mut self, statement: &'p Statement) {
        if self.f.is_terminated() {
            match statement {
                Statement::At(_) | Statement::Label(_) => {}
                Statement::Goto(_) | Statement::Return => return,
                _ => {
                    let unreachable = self.f.block();
                    self.f.switch_to(unreachable);
                }
            }
        }
        match statement {
            Statement::At(position) => self.set_position(*position),
            Statement::Evaluate(expression) => drop(self.evaluate(expression)),
            Statement::Assign(targets, values) => self.assign(targets, values),
            Statement::Update(operator, target, source) => {
                self.hoist(target);
                let right = self.evaluate(source);
                let place = self.destination(target);
                let place = self.resolve(place);
                let left = self.read(target.ty, &place);
                let result = self.binary(*operator, target.ty, &left, &right, source);
                self.write(target.ty, &place, &result);
            }
            Statement::Block(list) => self.in_scope(|this| this.statements(list)),
            Statement::If(condition, then, otherwise) => {
                let (first, rest) = (self.f.block(), self.f.block());
                let second = if otherwise.is_empty() {
                    rest
                } else {
                    self.f.block()
                };
                self.branch(condition, first, second);
                self.f.switch_to(first);
                self.in_scope(|this| this.statements(then));
                if second != rest {
                    self.jump(rest);
                    self.f.switch_to(second);
                    self.statements(otherwise);
                }
                self.continue_in(rest);
            }
            Statement::Loop(body) => self.repeat(body),
            Statement::Switch(tests, default) => self.switch(tests, *default),
            Statement::Label(label) => {
                let block = self.label(*label);
                self.continue_in(block);
            }
            Statement::Goto(label) => {
                let block = self.label(*label);
                self.jump(block);
            }
            Statement::Return => self.exit(),
            Statement::Defer(function) => {
                let arguments = [
                    self.deferring.expect("the checker noted it").frame,
                    self.evaluate(function)[0],
                ];
                self.runtime("push", &arguments);
            }
        }
    }

    pub fn branch(&mut self, condition: &'p Expression, if_true: Block, if_false: Block) {
        match &condition.form {
            Form::Unary(Unary::Not, operand) => self.branch(operand, if_false, if_true),
            Form::Logical(is_and, left, right) => {
                let second = self.f.block();
                if *is_and {
                    self.branch(left, second, if_false)
                } else {
                    self.branch(left, if_true, second)
                }
                self.f.switch_to(second);
                self.branch(right, if_true, if_false);
            }
            _ => {
                let holds = self.evaluate(condition)[0];
                self.f.cond_br(holds, if_true, if_false);
            }
        }
    }

    fn switch(&mut self, tests: &'p [(Expression, Label)], default: Label) {
        let default = self.label(default);
        // The left side of a comparison is the switch's tag if that is a temporary.
        let as_case = |test: &'p (Expression, Label)| match &test.0.form {
            Form::Compare(Comparison::Equal, tag, case)
                if self.types.is(tag.ty, Basic::is_integer) =>
            {
                match tag.form {
                    Form::Local(local) if self.unit.program.locals[local].name.is_empty() => {
                        Some((&**tag, case.constant()?, test.1))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        if let Some(cases) = tests.iter().map(as_case).collect::<Option<Vec<_>>>()
            && let Some(&(tag, ..)) = cases.first()
        {
            let mut seen = rustc_hash::FxHashSet::default();
            let distinct = cases.into_iter().filter(|case| seen.insert(case.1));
            let cases = Vec::from_iter(
                distinct
                    .map(|(_, case, label)| (self.constant(case, tag.ty)[0], self.label(label))),
            );
            let tag = self.scalar(tag);
            self.f.switch(tag, default, &cases);
            return;
        }
        for (condition, label) in tests {
            let (matched, next) = (self.label(*label), self.f.block());
            self.branch(condition, matched, next);
            self.f.switch_to(next);
        }
        self.f.br(default);
    }

    fn destination(&mut self, target: &'p Expression) -> Destination<'p> {
        match &target.form {
            Form::MapIndex(map, key) => {
                let (pointer, value) = (self.scalar(map), self.value(key));
                Destination::Entry(map.ty, pointer, self.own(key.ty, value))
            }
            _ => Destination::Place(target),
        }
    }

    fn resolve(&mut self, destination: Destination<'p>) -> Place {
        match destination {
            Destination::Entry(ty, map, key) => Place::Memory(self.map_slot(ty, map, &key)),
            Destination::Place(place) => self.place(place),
            _ => unreachable!("it is an expression's"),
        }
    }

    fn assign(&mut self, targets: &'p [Target], sources: &'p [Expression]) {
        if let (
            [Target::New(local)],
            [
                Expression {
                    form: Form::Zero, ..
                },
            ],
        ) = (targets, sources)
        {
            return self.declare_zero(*local);
        }
        for target in targets {
            if let Target::Place(place) = target {
                self.hoist(place);
            }
        }
        sources.iter().for_each(|source| self.hoist(source));
        let values = Vec::from_iter(sources.iter().map(|source| {
            let value = self.value(source);
            if sources.len() > 1 {
                self.own(source.ty, value)
            } else {
                value
            }
        }));
        let destinations = Vec::from_iter(targets.iter().map(|target| match target {
            Target::Blank => Destination::Nowhere,
            Target::New(local) => Destination::New(*local),
            Target::Place(place) if matches!(place.form, Form::MapIndex(..)) => {
                self.destination(place)
            }
            Target::Place(place) => {
                self.hoist_operands(place);
                Destination::Place(place)
            }
        }));
        for ((destination, value), source) in destinations.into_iter().zip(values).zip(sources) {
            match destination {
                Destination::Nowhere => {}
                Destination::New(local) => self.declare(local, &value),
                _ => {
                    let place = self.resolve(destination);
                    self.write(source.ty, &place, &value);
                }
            }
        }
    }
}
