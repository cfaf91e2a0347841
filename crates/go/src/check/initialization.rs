//! The order in which a program starts: the library's variables, the user's, `init` and `main`.

use rustc_hash::FxHashSet;

use super::declarations::Syntax;
use super::scope::Entity;
use super::{Checker, expression};
use crate::source::{MAIN, Position, Result};
use crate::tree::{Callee, Form, FunctionId, Statement};
use crate::types::{Signature, Ty};

impl Checker<'_> {
    pub(super) fn make_start(&mut self) -> Result<()> {
        let mut calls = self.initializers()?;
        let Some(&main) = self.packages[MAIN].get("main") else {
            let offset = self.sources.files[0].syntax.pkg_name.pos as u32;
            fail!(
                self,
                Position { file: 0, offset },
                "function main is undeclared in the main package"
            );
        };
        let is_init = |syntax| match syntax {
            Syntax::Function(it) => it.recv.is_none() && it.name.name == "init",
            _ => false,
        };
        let inits = self.declarations.iter().filter(|it| is_init(it.syntax));
        for declaration in inits.chain([&self.declarations[main]]) {
            match declaration.entity {
                Some(Entity::Function(function, ty))
                    if *self.types().signature(ty) == Signature::default() =>
                {
                    calls.push(function)
                }
                _ => fail!(
                    self,
                    declaration.position(),
                    "{} must be a function without parameters or results",
                    declaration.name.name
                ),
            }
        }
        let position = self.declarations[main].position();
        let call = |function| {
            Statement::Evaluate(expression(
                Form::Call(Callee::Static(function), Vec::new()),
                Ty::VOID,
                position,
            ))
        };
        self.program.start = self.new_function("main.start".to_owned(), position);
        self.program.functions[self.program.start].body =
            Some(calls.into_iter().map(call).collect());
        Ok(())
    }

    /// Again and again, the earliest variable that needs no other that is still to come.
    fn initializers(&self) -> Result<Vec<FunctionId>> {
        let indices = 0..self.declarations.len();
        let mut variables =
            Vec::from_iter(indices.filter(|&it| self.declarations[it].initializer.is_some()));
        variables.sort_by_key(|&it| self.sources.files[self.declarations[it].file].package == MAIN);
        let mut waiting =
            Vec::from_iter(variables.into_iter().rev().map(|it| (it, self.needs(it))));
        let (mut done, mut order) = (FxHashSet::default(), Vec::new());
        while let Some(&(first, _)) = waiting.last() {
            let Some(ready) = waiting
                .iter()
                .rposition(|it| it.1.iter().all(|need| done.contains(need)))
            else {
                let declaration = &self.declarations[first];
                fail!(
                    self,
                    declaration.position(),
                    "initialization cycle for {}",
                    declaration.name.name
                );
            };
            let (index, _) = waiting.remove(ready);
            done.insert(index);
            order.extend(self.declarations[index].initializer);
        }
        Ok(order)
    }

    /// The initialized variables that a declaration names, itself or through functions.
    fn needs(&self, index: usize) -> Vec<usize> {
        let mut pending = self.declarations[index].references.clone();
        let (mut seen, mut needs) = (FxHashSet::default(), Vec::new());
        while let Some(next) = pending.pop() {
            let declaration = &self.declarations[next];
            match declaration.syntax {
                _ if !seen.insert(next) => {}
                _ if declaration.initializer.is_some() => needs.push(next),
                Syntax::Variable(spec, place) if !spec.values.is_empty() => {
                    needs.push(next - place)
                }
                Syntax::Function(_) => pending.extend(&declaration.references),
                _ => {}
            }
        }
        needs
    }
}
