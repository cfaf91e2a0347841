//! Labels, jumps, and whether a function can run off its end.

use std::{mem, slice};

use super::Checker;
use super::functions::Frame;
use crate::source::{Error, Position, Result};
use crate::syntax::{self, Action, Clause, Declaration, Identifier, Token};
use crate::tree::{Label, Statement};

pub struct UserLabel {
    label: Label,
    definition: Option<Position>,
    /// From where a `goto` may reach it: within its block, past any variable before it.
    reach_start: Position,
    /// Once its block has ended, how many of the `goto`s came before that.
    reachable_count: Option<usize>,
    gotos: Vec<Position>,
    is_used: bool,
}

/// The label on a statement, and the position by which the statement is known.
pub type Own = (Option<&'static str>, Position);

/// A loop, `switch` or `select`.
pub struct Enclosing {
    own: Own,
    exit: Label,
    next: Option<Label>,
}

impl Frame {
    /// Whether the statement at hand may run more than once in a call.
    pub fn may_repeat(&self) -> bool {
        self.has_passed_label || self.enclosing.iter().any(|it| it.next.is_some())
    }
}

/// The labels before a statement, and then the statement.
fn unlabeled(
    mut statement: &'static syntax::Statement,
    mut visit: impl FnMut(Identifier),
) -> &'static syntax::Statement {
    while let Action::Labeled(name, inner) = &statement.action {
        visit(*name);
        statement = inner;
    }
    statement
}

/// Where the `fallthrough` is that ends a clause.
pub fn falls_through(clause: &'static Clause) -> Option<Position> {
    let last = unlabeled(clause.statements.last()?, |_| ());
    matches!(last.action, Action::Branch(Token::Fallthrough, _)).then_some(last.position)
}

impl Checker {
    /// Does some work within a statement that `break` leaves. A loop has a `next`.
    pub(super) fn enclosed<T>(
        &mut self,
        own: Own,
        exit: Label,
        next: Option<Label>,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.frame().enclosing.push(Enclosing { own, exit, next });
        let result = work(self);
        self.frame().enclosing.pop();
        result
    }

    fn user_label(&mut self, name: &'static str) -> &mut UserLabel {
        let label = self.new_label();
        self.frame().labels.entry(name).or_insert(UserLabel {
            label,
            definition: None,
            reach_start: Position::default(),
            reachable_count: None,
            gotos: Vec::new(),
            is_used: false,
        })
    }

    /// Notes from where each label of a block can be reached.
    pub(super) fn open_labels(&mut self, list: &'static [syntax::Statement]) {
        let mut start = list.first().map(|it| it.position).unwrap_or_default();
        for statement in list {
            let statement = unlabeled(statement, |name| {
                let label = self.user_label(name.text);
                label.reach_start = start;
                if name.text != "_" && label.definition.replace(name.position).is_some() {
                    self.errors.push(Error::at(
                        name.position,
                        format!("label {} already defined", name.text),
                    ));
                }
            });
            match &statement.action {
                Action::Declare(list)
                    if matches!(list.first(), Some(Declaration::Variables(_))) =>
                {
                    start = statement.position
                }
                Action::Assign(Token::Define, ..) => start = statement.position,
                _ => {}
            }
        }
    }

    /// After a block, no `goto` reaches its labels.
    pub(super) fn close_labels(&mut self, list: &'static [syntax::Statement]) {
        for statement in list {
            unlabeled(statement, |name| {
                let label = self.user_label(name.text);
                label.reachable_count = Some(label.gotos.len());
            });
        }
    }

    pub(super) fn labeled(
        &mut self,
        name: Identifier,
        inner: &'static syntax::Statement,
        out: &mut Vec<Statement>,
    ) {
        if name.text != "_" {
            out.push(Statement::Label(self.user_label(name.text).label));
            let frame = self.frame();
            (frame.own_label, frame.has_passed_label) = (Some(name.text), true);
        }
        self.statement(inner, out);
    }

    pub(super) fn branch(
        &mut self,
        keyword: Token,
        name: Option<Identifier>,
        position: Position,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let name = name.map(|it| it.text);
        if let Some(name) = name {
            let label = self.user_label(name);
            label.is_used = true;
            if keyword == Token::Goto {
                label.gotos.push(position);
                let (target, goes_back) = (
                    label.label,
                    label.definition.is_some_and(|it| it < position),
                );
                self.context
                    .body
                    .loop_labels
                    .extend(goes_back.then_some(target));
                out.push(Statement::Goto(target));
                return Ok(());
            }
        }
        let frame = self.frame();
        let mut enclosing = frame
            .enclosing
            .iter()
            .rev()
            .filter(|it| name.is_none() || it.own.0 == name);
        let target = match keyword {
            Token::Fallthrough if frame.fallthroughs.contains(&position) => return Ok(()),
            Token::Continue => enclosing.find_map(|it| it.next),
            Token::Break => enclosing
                .next()
                .inspect(|it| _ = frame.broken.insert(it.own.1))
                .map(|it| it.exit),
            _ => None,
        };
        match target {
            Some(target) => out.push(Statement::Goto(target)),
            None => fail!(position, "this {} has nowhere to go", keyword.spelling()),
        }
        Ok(())
    }

    pub(super) fn check_labels(&mut self) {
        if !self.is_strict() {
            return;
        }
        for (name, label) in mem::take(&mut self.frame().labels) {
            let (inside, outside) = label.gotos.split_at(
                label
                    .reachable_count
                    .filter(|_| label.definition.is_some())
                    .unwrap_or(0),
            );
            let astray = inside
                .iter()
                .filter(|&&it| it < label.reach_start)
                .chain(outside);
            self.errors
                .extend(astray.map(|&goto| match label.definition {
                    None => Error::at(goto, format!("label {name} not defined")),
                    Some(_) => Error::at(
                        goto,
                        format!("goto {name} jumps into a block or over a variable's declaration"),
                    ),
                }));
            let unused = label.definition.filter(|_| !label.is_used);
            self.errors.extend(
                unused.map(|it| Error::at(it, format!("label {name} defined and not used"))),
            );
        }
    }

    /// Whether a checked list ends in a terminating statement.
    pub(super) fn terminates(&self, list: &'static [syntax::Statement]) -> bool {
        let (Some(last), Some(frame)) = (list.last(), self.context.frames.last()) else {
            return false;
        };
        let last = unlabeled(last, |_| ());
        let is_kept = !frame.broken.contains(&last.position);
        let all_end = |clauses: &'static [Clause]| {
            is_kept && clauses.iter().all(|it| self.terminates(&it.statements))
        };
        match &last.action {
            Action::Return(_) | Action::Branch(Token::Goto | Token::Fallthrough, _) => true,
            Action::Evaluate(call) => frame.panics.contains(&call.position),
            Action::Block(block) => self.terminates(&block.statements),
            Action::If(it) => {
                self.terminates(&it.then.statements)
                    && it
                        .otherwise
                        .as_ref()
                        .is_some_and(|it| self.terminates(slice::from_ref(it)))
            }
            Action::For(it) => it.condition.is_none() && is_kept,
            Action::Switch(it) => it.clauses.iter().any(Clause::is_default) && all_end(&it.clauses),
            Action::Select(clauses) => all_end(clauses),
            _ => false,
        }
    }
}
