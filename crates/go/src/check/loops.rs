//! `for` statements.

use super::Checker;
use super::flow::Own;
use crate::source::Result;
use crate::syntax::{self, Block, For, Range};
use crate::tree::{Expression, Form, Header, Loop, Statement, Target, Unary};
use crate::types::{Basic, Direction, Kind, Ty};

/// From this version on, each round of a loop has its own variables.
const OWN_VARIABLES: u32 = 22;

impl Checker {
    fn loop_of(
        &mut self,
        header: Header,
        mut body: Vec<Statement>,
        block: &'static Block,
        own: Own,
        exit: usize,
    ) -> Statement {
        let next = self.new_label();
        body.push(Statement::Block(self.enclosed(
            own,
            exit,
            Some(next),
            |this| this.block(block),
        )));
        Statement::Loop(Box::new(Loop {
            header,
            body,
            next,
            exit,
        }))
    }

    /// `out` holds the statement that comes first.
    pub(super) fn for_statement(
        &mut self,
        syntax: &'static For,
        own: Own,
        out: &mut Vec<Statement>,
    ) {
        let mut renewed = Vec::new();
        if let Some(Statement::Assign(targets, _)) =
            out.last().filter(|_| self.file().version >= OWN_VARIABLES)
        {
            renewed.extend(targets.iter().filter_map(|it| {
                if let Target::New(local) = it {
                    Some(*local)
                } else {
                    None
                }
            }));
        }
        let (condition, mut post) = (
            syntax.condition.as_ref().and_then(|it| self.condition(it)),
            Vec::new(),
        );
        syntax
            .post
            .iter()
            .for_each(|it| self.statement(it, &mut post));
        let exit = self.new_label();
        out.push(self.loop_of(
            Header::While {
                condition,
                renewed,
                post,
            },
            Vec::new(),
            &syntax.body,
            own,
            exit,
        ));
    }

    pub(super) fn range(
        &mut self,
        syntax: &'static Range,
        own: Own,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let (subject, types) = self.range_subject(syntax)?;
        if let Some(extra) = syntax.places.get(types.len()) {
            fail!(
                extra.position,
                "a range over {} has no value for this",
                self.show(subject.ty)
            );
        }
        let (position, exit, mut body) = (subject.position, self.new_label(), Vec::new());
        let (header, values) = match self.types.core_kind(subject.ty) {
            Kind::Function(_) => {
                return self.range_over_function(syntax, subject, &types, own, out);
            }
            Kind::Channel(..) => {
                let received = self.keep(subject, out).wrap(types[0], Form::Receive);
                let mut pair = self.spread(
                    received.wrap(self.types.tuple(&[types[0], Ty::BOOL]), Form::WithOk),
                    &mut body,
                );
                let is_closed = pair
                    .remove(1)
                    .wrap(Ty::BOOL, |it| Form::Unary(Unary::Not, it));
                body.push(Statement::If(
                    is_closed,
                    vec![Statement::Goto(exit)],
                    Vec::new(),
                ));
                (
                    Header::While {
                        condition: None,
                        renewed: Vec::new(),
                        post: Vec::new(),
                    },
                    vec![pair.pop()],
                )
            }
            _ => {
                let is_wanted = |index| {
                    syntax
                        .places
                        .get(index)
                        .is_some_and(|it: &syntax::Expression| !it.is_blank())
                };
                let locals = [0, 1]
                    .map(|index| is_wanted(index).then(|| self.temporary(types[index], position)));
                // An array of which only the length counts is computed only if that makes a call.
                let length = self
                    .types
                    .array_behind(self.types.core(subject.ty))
                    .filter(|_| !is_wanted(1) && !subject.has_call());
                let subject =
                    length.map_or(subject, |it| Expression::integer(it.1, Ty::INT, position));
                (
                    Header::Range(subject, locals),
                    locals.map(|it| Some(self.local(it?, position))).into(),
                )
            }
        };
        let assigned = self.round_variables(syntax, values, out);
        body.extend(self.report(assigned));
        out.push(self.loop_of(header, body, &syntax.body, own, exit));
        Ok(())
    }

    /// What a loop ranges over, and the types of the values of each round.
    fn range_subject(&mut self, syntax: &'static Range) -> Result<(Expression, Vec<Ty>)> {
        let (types, subject) = (self.types, self.value(&syntax.subject)?);
        let subject = match syntax
            .places
            .first()
            .filter(|it| !syntax.declares && !it.is_blank())
        {
            Some(place) if subject.ty.is_untyped() && types.is(subject.ty, Basic::is_numeric) => {
                let ty = self.place(place)?.ty;
                let ty = if types.is_interface(ty) {
                    subject.ty.or_default()
                } else {
                    ty
                };
                self.settle(subject, ty)?
            }
            _ => self.with_default_type(subject)?,
        };
        let (core, position) = (types.core(subject.ty), subject.position);
        let values = match *types.kind(core) {
            Kind::Slice(element) => vec![Ty::INT, element],
            Kind::Basic(Basic::String) => vec![Ty::INT, Ty::INT32],
            Kind::Map(key, element) => vec![key, element],
            Kind::Channel(..) => vec![self.carried(&subject, Direction::Receiving)?],
            Kind::Basic(basic) if basic.is_integer() => self
                .require_version(22, "a range over an integer", position)
                .map(|()| vec![subject.ty])?,
            Kind::Function(_) if let Some(values) = self.yielded(core) => self
                .require_version(23, "a range over a function", position)
                .map(|()| values)?,
            _ if let Some((element, _)) = types.array_behind(core) => vec![Ty::INT, element],
            _ => fail!(
                position,
                "cannot range over a value of type {}",
                self.show(subject.ty)
            ),
        };
        Ok((subject, values))
    }

    /// The statement that starts each round. Variables that all rounds share are declared in `before`.
    pub(super) fn round_variables(
        &mut self,
        syntax: &'static Range,
        values: Vec<Option<Expression>>,
        before: &mut Vec<Statement>,
    ) -> Result<Statement> {
        let pairs = syntax
            .places
            .iter()
            .zip(values)
            .filter(|it| !it.0.is_blank());
        let (places, values): (Vec<_>, Vec<_>) = pairs
            .filter_map(|(place, value)| Some((place, value?)))
            .unzip();
        if !syntax.declares {
            return self.assign(places.into_iter(), values);
        }
        if places.is_empty() {
            fail!(
                syntax.subject.position,
                "no new variables on left side of :="
            );
        }
        let mut targets = Vec::new();
        for (place, value) in places.into_iter().zip(&values) {
            let Some(name) = place.as_name() else {
                fail!(place.position, "only names may stand on the left of :=");
            };
            let local = self.declare_variable(name, value.ty)?;
            targets.push(if self.file().version >= OWN_VARIABLES {
                Target::New(local)
            } else {
                before.push(Statement::declare(
                    local,
                    Expression::new(Form::Zero, value.ty, name.position),
                ));
                Target::Place(Expression::new(Form::Local(local), value.ty, name.position))
            });
        }
        Ok(Statement::Assign(targets, values))
    }
}
