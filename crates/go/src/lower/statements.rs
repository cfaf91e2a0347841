//! Statements, apart from loops.

use lindworm::{Block, Value};
use rustc_hash::FxHashSet;

use super::Parts;
use super::function::Lowerer;
use super::places::Place;
use crate::tree::{Binary, Comparison, Expression, Form, Label, LocalId, Statement, Target, Unary};
use crate::types::{Basic, Ty};

/// A target whose operands have been computed.
enum Destination {
    Nowhere,
    New(LocalId),
    Place(&'static Expression),
    Entry(Ty, Value, Parts),
}

impl Lowerer<'_, '_> {
    pub fn statements(&mut self, list: &'static [Statement]) {
        let known = self.nil_checks.passed.len();
        for statement in list {
            // Only this list, and those within it, can jump to its labels.
            if let Statement::Label(_) = statement {
                self.nil_checks.passed.truncate(known);
            }
            self.statement(statement);
        }
        self.nil_checks.passed.truncate(known);
    }

    fn statement(&mut self, statement: &'static Statement) {
        match statement {
            Statement::At(_) | Statement::Label(_) => {}
            _ if !self.f.is_terminated() => {}
            Statement::Goto(_) | Statement::Return => return,
            _ => {
                let unreachable = self.f.block();
                self.f.switch_to(unreachable);
            }
        }
        match statement {
            Statement::At(position) => self.set_position(*position),
            Statement::Evaluate(expression) => _ = self.evaluate(expression),
            Statement::Assign(targets, values) => self.assign(targets, values),
            Statement::Update(operator, target, source) => self.update(*operator, target, source),
            Statement::Block(list) => self.in_scope(|this| this.statements(list)),
            Statement::If(condition, then, otherwise) => self.choose(condition, then, otherwise),
            Statement::Loop(body) => self.repeat(body),
            Statement::Switch(tests, default) => self.switch(tests, *default),
            Statement::Label(label) => {
                let block = self.label(*label);
                self.continue_in(block);
                if self.body.loop_labels.contains(label) {
                    self.poll_in_loop();
                }
            }
            Statement::Goto(label) => {
                let block = self.label(*label);
                self.jump(block);
            }
            Statement::Return => self.exit(),
        }
    }

    fn choose(
        &mut self,
        condition: &'static Expression,
        then: &'static [Statement],
        otherwise: &'static [Statement],
    ) {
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

    pub fn branch(&mut self, condition: &'static Expression, if_true: Block, if_false: Block) {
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
                self.perhaps(|this| this.branch(right, if_true, if_false));
            }
            _ => {
                let holds = self.evaluate(condition)[0];
                self.f.cond_br(holds, if_true, if_false);
            }
        }
    }

    /// The tag and the constant of a test, if it compares an integer in a temporary.
    fn as_case(&self, test: &'static Expression) -> Option<(&'static Expression, i128)> {
        let Form::Compare(Comparison::Equal, tag, case) = &test.form else {
            return None;
        };
        let is_tag =
            matches!(tag.form, Form::Local(local) if self.body.locals[local].name.is_empty());
        Some((&**tag, case.as_i128()?))
            .filter(|_| is_tag && self.types.is(tag.ty, Basic::is_integer))
    }

    fn switch(&mut self, tests: &'static [(Expression, Label)], default: Label) {
        let default = self.label(default);
        let cases: Option<Vec<_>> = tests.iter().map(|it| self.as_case(&it.0)).collect();
        if let Some(cases @ [(tag, _), ..]) = cases.as_deref() {
            let (tag, mut seen) = (self.scalar(tag), FxHashSet::default());
            let (ty, distinct) = (
                self.f.type_of(tag),
                cases
                    .iter()
                    .zip(tests)
                    .filter(|(case, _)| seen.insert(case.1)),
            );
            let cases = Vec::from_iter(
                distinct.map(|(case, test)| (self.f.int128(ty, case.1), self.label(test.1))),
            );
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

    fn update(
        &mut self,
        operator: Binary,
        target: &'static Expression,
        source: &'static Expression,
    ) {
        self.hoist(target);
        let (right, destination) = (self.evaluate(source), self.destination(target));
        // A map must not gain an entry from an operation that panics.
        if let Destination::Entry(ty, map, key) = &destination
            && !matches!(operator, Binary::Add | Binary::Subtract | Binary::Or)
        {
            let left = self.look_up(*ty, *map, key).0;
            let result = self.binary(operator, target.ty, &left, &right, source);
            return self.deliver(destination, target.ty, &result);
        }
        let place = self.resolve(destination);
        let left = self.read(target.ty, &place);
        let result = self.binary(operator, target.ty, &left, &right, source);
        self.write(target.ty, &place, &result);
    }

    fn destination(&mut self, target: &'static Expression) -> Destination {
        match &target.form {
            Form::MapIndex(map, key) => {
                Destination::Entry(map.ty, self.scalar(map), self.owned_value(key))
            }
            _ => Destination::Place(target),
        }
    }

    fn resolve(&mut self, destination: Destination) -> Place {
        match destination {
            Destination::Entry(ty, map, key) => Place::Memory(self.map_slot(ty, map, &key)),
            Destination::Place(place) => self.place(place),
            _ => unreachable!("it is an expression's"),
        }
    }

    fn deliver(&mut self, destination: Destination, ty: Ty, value: &[Value]) {
        match destination {
            Destination::Nowhere => {}
            Destination::New(local) => self.declare(local, value),
            _ => {
                let place = self.resolve(destination);
                self.write(ty, &place, value);
            }
        }
    }

    fn assign(&mut self, targets: &'static [Target], sources: &'static [Expression]) {
        match (targets, sources) {
            (
                [Target::New(local)],
                [
                    Expression {
                        form: Form::Zero, ..
                    },
                ],
            ) => return self.declare_zero(*local),
            ([Target::New(local)], [source]) => {
                let value = self.evaluate(source);
                if let Form::Address(_) = source.form {
                    self.note_not_nil(*local);
                }
                return if source.is_fresh() {
                    self.declare_owned(*local, &value)
                } else {
                    self.declare(*local, &value)
                };
            }
            _ => {}
        }
        for target in targets {
            if let Target::Place(place) = target {
                self.hoist(place);
            }
        }
        sources.iter().for_each(|source| self.hoist(source));
        let may_overlap = sources.len() > 1
            || matches!(
                targets,
                [Target::Place(Expression {
                    form: Form::MapIndex(..),
                    ..
                })]
            );
        let values = Vec::from_iter(sources.iter().map(|it| {
            if may_overlap {
                self.owned_value(it)
            } else {
                self.value(it)
            }
        }));
        let destinations = Vec::from_iter(targets.iter().map(|target| match target {
            Target::Blank => Destination::Nowhere,
            Target::New(local) => Destination::New(*local),
            Target::Place(place) => {
                if targets.len() > 1 && !matches!(place.form, Form::MapIndex(..)) {
                    self.hoist_operands(place);
                }
                self.destination(place)
            }
        }));
        for ((destination, value), source) in destinations.into_iter().zip(values).zip(sources) {
            self.deliver(destination, source.ty, &value);
        }
    }
}
