//! `select`, which becomes a call of the runtime with an array of its cases, and a switch.

use super::Checker;
use super::flow::Own;
use super::yielding::is_equal;
use crate::source::{Error, Position, Result};
use crate::syntax::{self, Action, Clause, Token};
use crate::tree::{Builtin, Expression, Form, Statement};
use crate::types::{Direction, Ty};

/// A case, once its channel and any value to send are in variables.
struct Communication {
    channel: Expression,
    /// The variable that is sent, or that gets what is received.
    value: Expression,
    is_sending: bool,
}

impl Checker {
    pub(super) fn select_statement(
        &mut self,
        clauses: &'static [Clause],
        own: Own,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let (position, case_type) = (own.1, self.runtime_type("waiter"));
        let statements = clauses.iter().filter_map(|it| it.communication.as_ref());
        let outcomes = Vec::from_iter(statements.map(|it| self.communication(it, out)));
        let cases = Vec::from_iter(outcomes.into_iter().map(|it| self.report(it)));
        let cases: Vec<_> = cases
            .into_iter()
            .collect::<Option<_>>()
            .ok_or(Error::REPORTED)?;
        let records = (0..)
            .zip(&cases)
            .map(|(index, case)| (index, self.case_record(case, case_type, position)));
        let array = Expression::new(
            Form::Composite(records.collect()),
            self.types.array(case_type, cases.len() as u64),
            position,
        );
        let blocks = Expression::truth(!clauses.iter().any(Clause::is_default), Ty::BOOL, position);
        let call = self.call_runtime(
            "choose",
            vec![self.slice_of(array, self.types.slice(case_type)), blocks],
            position,
        )?;
        let mut results = self.spread(call, out);
        let was_sent = Expression {
            ty: Ty::UNTYPED_BOOL,
            ..results.remove(1)
        };
        let (chosen, mut cases) = (self.keep(results.remove(0), out), (0..).zip(cases));
        self.clauses(clauses, (own, false), out, |this, clause| {
            let Some((statement, (index, case))) = clause
                .communication
                .as_ref()
                .and_then(|it| Some((it, cases.next()?)))
            else {
                return Ok(Default::default());
            };
            let assignment = match &statement.action {
                Action::Assign(Token::Define, left, _) => {
                    Some(this.define(left, vec![case.value, was_sent.clone()])?)
                }
                Action::Assign(_, left, _) => {
                    Some(this.assign(left.iter(), vec![case.value, was_sent.clone()])?)
                }
                _ => None,
            };
            Ok((
                vec![is_equal(&chosen, index, position)],
                assignment.into_iter().collect(),
            ))
        });
        Ok(())
    }

    fn communication(
        &mut self,
        statement: &'static syntax::Statement,
        out: &mut Vec<Statement>,
    ) -> Result<Communication> {
        let received = match &statement.action {
            Action::Send(sides) => {
                let [channel, value] = self.sending(sides)?;
                let (channel, ty) = (self.keep(channel, out), value.ty);
                return Ok(Communication {
                    channel,
                    value: self.keep(value.through(Builtin::Publish, ty), out),
                    is_sending: true,
                });
            }
            Action::Evaluate(only) => Some(only),
            Action::Assign(_, left, right) if left.len() <= 2 && right.len() == 1 => right.first(),
            _ => None,
        };
        let Some(syntax::Form::Unary(Token::Arrow, channel)) =
            received.map(|it| &it.without_parentheses().form)
        else {
            fail!(statement.position, "a case of select must send or receive");
        };
        let channel = self.value(channel)?;
        let zero = Expression::new(
            Form::Zero,
            self.carried(&channel, Direction::Receiving)?,
            statement.position,
        );
        Ok(Communication {
            channel: self.keep(channel, out),
            value: self.keep(zero, out),
            is_sending: false,
        })
    }

    /// The first fields of the runtime's `waiter`.
    fn case_record(&self, case: &Communication, ty: Ty, position: Position) -> Expression {
        let pointers = [case.channel.clone(), self.address_of(case.value.clone())]
            .map(|it| it.wrap(Ty::UNSAFE_POINTER, Form::Convert));
        let fields =
            pointers
                .into_iter()
                .chain([Expression::truth(case.is_sending, Ty::BOOL, position)]);
        Expression::new(Form::Composite((0..).zip(fields).collect()), ty, position)
    }
}
