//! Labels, jumps, and whether a function can run off its end.

use std::slice;

use gosyn::ast;
use gosyn::token::{Keyword, Operator};

use super::Checker;
use super::expressions::start_of;
use crate::source::Result;
use crate::tree::{Label, Statement};

pub struct UserLabel {
    label: Label,
    definition: Option<usize>,
    /// The offsets from which `goto` may reach it: within its block, past any variable before it.
    reach: std::ops::Range<usize>,
    gotos: Vec<usize>,
    is_used: bool,
}

/// A loop or switch.
pub struct Enclosing<'a> {
    name: Option<&'a str>,
    /// The offset of its `{`, by which it is known.
    brace: usize,
    exit: Label,
    next: Option<Label>,
}

pub fn without_empty_end(list: &[ast::Statement]) -> &[ast::Statement] {
    let last = list
        .iter()
        .rposition(|it| !matches!(it, ast::Statement::Empty(_)));
    &list[..last.map_or(0, |last| last + 1)]
}

impl<'a> Checker<'a> {
    pub(super) fn enter(
        &mut self,
        name: Option<&'a str>,
        brace: usize,
        exit: Label,
        next: Option<Label>,
    ) {
        self.frame().enclosing.push(Enclosing {
            name,
            brace,
            exit,
            next,
        });
    }

    fn user_label(&mut self, name: &'a str) -> &mut UserLabel {
        let label = self.new_label();
        let fresh = UserLabel {
            label,
            definition: None,
            reach: 0..0,
            gotos: Vec::new(),
            is_used: false,
        };
        self.frame().labels.entry(name).or_insert(fresh)
    }

    /// Notes from where each label of a block can be reached.
    pub(super) fn open_labels(&mut self, list: &'a [ast::Statement]) -> Result<()> {
        let mut start = list.first().map_or(0, super::statements::offset_of);
        for mut statement in list {
            while let ast::Statement::Label(labeled) = statement {
                let name = &labeled.name;
                let label = self.user_label(&name.name);
                label.reach = start..usize::MAX;
                if name.name != "_" && label.definition.replace(name.pos).is_some() {
                    fail!(
                        self,
                        self.at(name.pos),
                        "label {} already defined",
                        name.name
                    );
                }
                statement = &labeled.stmt;
            }
            match statement {
                ast::Statement::Declaration(ast::DeclStmt::Variable(group)) => start = group.pos0,
                ast::Statement::Assign(assignment) if assignment.op == Operator::Define => {
                    start = assignment.pos
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// After a block, no `goto` reaches its labels.
    pub(super) fn close_labels(&mut self, list: &'a [ast::Statement]) {
        for mut statement in list {
            while let ast::Statement::Label(labeled) = statement {
                let label = self.user_label(&labeled.name.name);
                label.reach.end = label.gotos.last().map_or(0, |last| last + 1);
                statement = &labeled.stmt;
            }
        }
    }

    pub(super) fn labeled(
        &mut self,
        syntax: &'a ast::LabeledStmt,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        if syntax.name.name != "_" {
            out.push(Statement::Label(self.user_label(&syntax.name.name).label));
            self.frame().own_label = Some(&syntax.name.name);
        }
        self.statement(&syntax.stmt, out)
    }

    pub(super) fn branch(
        &mut self,
        syntax: &'a ast::BranchStmt,
        out: &mut Vec<Statement>,
    ) -> Result<()> {
        let (name, word): (_, &str) =
            (syntax.ident.as_ref().map(|it| &*it.name), syntax.key.into());
        if let Some(name) = name {
            let label = self.user_label(name);
            label.is_used = true;
            if syntax.key == Keyword::Goto {
                label.gotos.push(syntax.pos);
                out.push(Statement::Goto(label.label));
                return Ok(());
            }
        }
        let frame = self.frame();
        let mut enclosing = frame
            .enclosing
            .iter()
            .rev()
            .filter(|it| name.is_none() || it.name == name);
        let target = match syntax.key {
            Keyword::FallThrough if frame.fallthroughs.contains(&syntax.pos) => return Ok(()),
            Keyword::Continue => enclosing.find_map(|it| it.next),
            Keyword::Break => enclosing.next().map(|it| {
                frame.broken.insert(it.brace);
                it.exit
            }),
            _ => None,
        };
        match target {
            Some(target) => out.push(Statement::Goto(target)),
            None => fail!(self, self.at(syntax.pos), "this {word} has nowhere to go"),
        }
        Ok(())
    }

    pub(super) fn check_labels(&mut self) -> Result<()> {
        for (name, label) in std::mem::take(&mut self.frame().labels) {
            let is_astray =
                |goto: &&usize| label.definition.is_none() || !label.reach.contains(goto);
            match (label.definition, label.gotos.iter().find(is_astray)) {
                (None, Some(&goto)) => fail!(self, self.at(goto), "label {name} not defined"),
                (_, Some(&goto)) => fail!(
                    self,
                    self.at(goto),
                    "goto {name} jumps into a block or over a variable's declaration"
                ),
                (Some(offset), _) if !label.is_used => {
                    fail!(self, self.at(offset), "label {name} defined and not used")
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether a checked list ends in a terminating statement.
    pub(super) fn terminates(&self, list: &[ast::Statement]) -> bool {
        let frame = self.context.frames.last().expect("a function is open");
        let all_end = |block: &ast::CaseBlock| {
            !frame.broken.contains(&block.pos.0)
                && block
                    .body
                    .iter()
                    .any(|clause| clause.tok == Keyword::Default)
                && block
                    .body
                    .iter()
                    .all(|clause| self.terminates(&clause.body))
        };
        match without_empty_end(list).last() {
            Some(ast::Statement::Return(_)) => true,
            Some(ast::Statement::Branch(branch)) => {
                matches!(branch.key, Keyword::Goto | Keyword::FallThrough)
            }
            Some(ast::Statement::Expr(statement)) => {
                frame.panics.contains(&start_of(&statement.expr))
            }
            Some(ast::Statement::Block(block)) => self.terminates(&block.list),
            Some(ast::Statement::Label(labeled)) => self.terminates(slice::from_ref(&labeled.stmt)),
            Some(ast::Statement::If(it)) => {
                self.terminates(&it.body.list)
                    && it
                        .else_
                        .as_ref()
                        .is_some_and(|it| self.terminates(slice::from_ref(it)))
            }
            Some(ast::Statement::For(it)) => {
                matches!(it.cond.as_deref(), None | Some(ast::Statement::Empty(_)))
                    && !frame.broken.contains(&it.body.pos.0)
            }
            Some(ast::Statement::Switch(it)) => all_end(&it.block),
            Some(ast::Statement::TypeSwitch(it)) => all_end(&it.block),
            _ => false,
        }
    }
}
