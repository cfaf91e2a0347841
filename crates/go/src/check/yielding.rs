//! A range over a function, whose body becomes the closure that the function calls.
//!
//! One variable says what the loop is doing. A jump out of the body notes there where it was going,
//! and returns false. Once the function has returned, the jump goes on.

use rustc_hash::FxHashSet;

use super::Checker;
use super::flow::Own;
use crate::source::{Position, Result};
use crate::syntax::Range;
use crate::tree::{Comparison, Expression, Form, Label, Statement};
use crate::types::{Basic, Kind, Signature, Ty};

/// The states of a loop, which the runtime's `checkRound` and `checkLoop` know too.
const READY: i128 = 0;
const IN_BODY: i128 = 1;
const ENDED: i128 = 2;
const FIRST_EXIT: i128 = 3;

/// Redirects the jumps that leave a body.
struct Exits {
    inner_labels: FxHashSet<Label>,
    /// Where each goes, in the order of their states. None is a return.
    targets: Vec<Option<Label>>,
    state: Expression,
}

impl Exits {
    fn find_labels(&mut self, list: &mut [Statement]) {
        for statement in list {
            match statement {
                Statement::Label(label) => self.inner_labels.extend([*label]),
                Statement::Loop(inner) => self.inner_labels.extend([inner.next, inner.exit]),
                _ => {}
            }
            statement.for_each_part(self, |_, _| (), Self::find_labels);
        }
    }

    fn redirect(&mut self, list: &mut [Statement]) {
        for statement in list {
            statement.for_each_part(self, |_, _| (), Self::redirect);
            let target = match *statement {
                Statement::Return => None,
                Statement::Goto(label) if !self.inner_labels.contains(&label) => Some(label),
                _ => continue,
            };
            let index = self
                .targets
                .iter()
                .position(|&it| it == target)
                .unwrap_or_else(|| {
                    self.targets.push(target);
                    self.targets.len() - 1
                });
            *statement = Statement::Block(vec![
                set(&self.state, FIRST_EXIT + index as i128),
                Statement::Return,
            ]);
        }
    }
}

fn set(state: &Expression, value: i128) -> Statement {
    Statement::assign(
        state.clone(),
        Expression::integer(value, Ty::INT, state.position),
    )
}

impl Checker {
    /// The types of the values that a function yields, if it is one to range over.
    pub(super) fn yielded(&self, function: Ty) -> Option<Vec<Ty>> {
        let outer = self.types.signature(function);
        let (&[only], []) = (&outer.parameters[..], &outer.results[..]) else {
            return None;
        };
        let Kind::Function(inner) = self.types.core_kind(only) else {
            return None;
        };
        let gives_truth =
            matches!(inner.results[..], [result] if self.types.basic(result) == Some(Basic::Bool));
        (gives_truth && inner.parameters.len() <= 2).then(|| inner.parameters.clone())
    }

    pub(super) fn range_over_function(
        &mut self,
        syntax: &'static Range,
        subject: Expression,
        types: &[Ty],
        own: Own,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let position = subject.position;
        let state = self.keep(Expression::integer(READY, Ty::INT, position), out);
        let (exit, wanted) = (
            self.new_label(),
            self.types.signature(subject.ty).parameters[0],
        );
        let signature = Signature {
            parameters: types.into(),
            ..self.types.signature(wanted).clone()
        };
        let mut exits = Exits {
            inner_labels: FxHashSet::default(),
            targets: Vec::new(),
            state: state.clone(),
        };
        let closure = self.closure(&signature, ("-range", false), position, |this, function| {
            let statements = this.yielding_body(syntax, function, (own, exit), &mut exits)?;
            this.context.body.functions[function].statements = Some(statements);
            Ok(())
        })?;
        let arguments = vec![self.assign_to(closure, wanted)?];
        out.push(Statement::Evaluate(self.call_exactly(
            subject.into(),
            arguments,
            position,
        )));
        out.push(Statement::Evaluate(self.call_runtime(
            "checkLoop",
            vec![state.clone()],
            position,
        )?));
        let last = self.keep(state.clone(), out);
        out.push(set(&state, ENDED));
        for (value, target) in (FIRST_EXIT..).zip(exits.targets) {
            out.push(Statement::If(
                is_equal(&last, value, position),
                vec![target.map_or(Statement::Return, Statement::Goto)],
                Vec::new(),
            ));
        }
        out.push(Statement::Label(exit));
        Ok(())
    }

    fn yielding_body(
        &mut self,
        syntax: &'static Range,
        function: usize,
        (own, exit): (Own, Label),
        exits: &mut Exits,
    ) -> Result<Vec<Statement>> {
        let (position, next) = (exits.state.position, self.new_label());
        if let Form::Local(state) = exits.state.form {
            self.local(state, position);
        }
        let closure = &self.context.body.functions[function];
        let (parameters, result) = (closure.parameters.clone(), closure.results[0]);
        let check = self.call_runtime("checkRound", vec![exits.state.clone()], position)?;
        let mut statements = vec![
            Statement::At(position),
            Statement::Evaluate(check),
            set(&exits.state, IN_BODY),
        ];
        let values = parameters
            .into_iter()
            .map(|it| Some(self.local(it, position)))
            .collect();
        let assigned = self.round_variables(syntax, values, &mut statements)?;
        statements.push(assigned);
        let mut body = self.enclosed(own, exit, Some(next), |this| this.block(&syntax.body));
        exits.inner_labels.insert(next);
        exits.find_labels(&mut body);
        exits.redirect(&mut body);
        let result = self.local(result, position);
        let goes_on =
            Statement::assign(result.clone(), Expression::truth(true, result.ty, position));
        statements.extend([
            Statement::Block(body),
            Statement::Label(next),
            set(&exits.state, READY),
            goes_on,
        ]);
        Ok(statements)
    }
}

/// Whether an `int` has a value.
pub fn is_equal(number: &Expression, value: i128, position: Position) -> Expression {
    let constant = Expression::integer(value, Ty::INT, position);
    number.clone().wrap(Ty::BOOL, |it| {
        Form::Compare(Comparison::Equal, it, constant.into())
    })
}
