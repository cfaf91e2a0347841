//! The flows of statements.

use super::graph::{Sink, TO_HEAP, shifted};
use super::{Walk, location_of};
use crate::tree::{Expression, Form, Header, LocalId, Loop, Statement, Target};
use crate::types::Kind;

impl Walk<'_> {
    pub(super) fn statements(&mut self, list: &'static [Statement]) {
        list.iter().for_each(|it| self.statement(it));
    }

    fn statement(&mut self, statement: &'static Statement) {
        match statement {
            Statement::At(_) | Statement::Goto(_) | Statement::Return => {}
            Statement::Label(label) => {
                self.depth += usize::from(self.instance.body.loop_labels.contains(label))
            }
            Statement::Evaluate(expression) => self.expression(None, expression),
            Statement::Block(list) => self.statements(list),
            Statement::Switch(tests, _) => tests.iter().for_each(|it| self.expression(None, &it.0)),
            Statement::Loop(repeated) => self.repeat(repeated),
            Statement::If(condition, then, otherwise) => {
                self.expression(None, condition);
                self.statements(then);
                self.statements(otherwise);
            }
            Statement::Update(_, place, value) => {
                let sink = self.written(place);
                self.expression(sink, value);
            }
            Statement::Assign(targets, values) => {
                for (target, value) in targets.iter().zip(values) {
                    let sink = match target {
                        Target::Blank => None,
                        Target::New(local) => self.declare(*local),
                        Target::Place(place) => self.written(place),
                    };
                    self.expression(sink, value);
                }
            }
        }
    }

    fn declare(&mut self, local: LocalId) -> Sink {
        self.graph.0[location_of(local)].depth = self.depth;
        Some((location_of(local), 0))
    }

    /// The variable that a place lies within.
    pub(super) fn variable_of(&self, mut place: &Expression) -> Option<LocalId> {
        loop {
            place = match &place.form {
                Form::Local(local) => return Some(*local),
                Form::Field(whole, _) => whole,
                Form::Index(whole, _) if matches!(self.types.kind(whole.ty), Kind::Array(..)) => {
                    whole
                }
                _ => return None,
            }
        }
    }

    /// Where a value goes that is stored in a place.
    fn written(&mut self, place: &'static Expression) -> Sink {
        match &place.form {
            Form::MapIndex(map, key) => {
                self.expression(None, map);
                self.expression(TO_HEAP, key);
            }
            _ => self.expression(None, place),
        }
        let variable = self
            .variable_of(place)
            .inspect(|&it| self.facts.locals[it].is_assigned = true);
        variable.map_or(TO_HEAP, |it| Some((location_of(it), 0)))
    }

    fn repeat(&mut self, repeated: &'static Loop) {
        let (outer, carried) = (self.depth, self.temporary());
        match &repeated.header {
            Header::While {
                condition,
                renewed,
                post,
            } => {
                self.depth += 1;
                for &local in renewed {
                    // Its value lives on into the next round's variable.
                    self.declare(local);
                    self.graph.flow(Some((carried, 0)), location_of(local));
                }
                condition.iter().for_each(|it| self.expression(None, it));
                self.statements(post);
            }
            Header::Range(subject, variables) => {
                self.expression(Some((carried, 0)), subject);
                self.depth += 1;
                let is_direct = matches!(self.types.kind(subject.ty), Kind::Array(..));
                for &local in variables.iter().flatten() {
                    let sink = self
                        .declare(local)
                        .filter(|_| self.types.has_pointers(self.instance.body.locals[local].ty));
                    self.graph.flow(shifted(sink, (!is_direct).into()), carried);
                }
            }
        }
        self.statements(&repeated.body);
        self.depth = outer;
    }
}
