//! The order in which a program starts: the library's variables, the user's, `init` and `main`.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::Syntax;
use super::scope::Entity;
use super::{Checker, expression};
use crate::source::{MAIN, Position, Result};
use crate::tree::{Callee, Form, FunctionId, Statement};
use crate::types::{Signature, Ty};

/// The search for something that a variable needs, and that is still to come.
struct Search {
    variable: usize,
    pending: Vec<usize>,
    /// The functions that it has entered.
    seen: FxHashSet<usize>,
}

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
        let search = |variable: usize| {
            Some(Search {
                variable,
                pending: self.declarations[variable].references.clone(),
                seen: FxHashSet::default(),
            })
        };
        let mut searches = Vec::from_iter(variables.into_iter().map(search));
        let mut worth_trying = BTreeSet::from_iter(0..searches.len());
        let mut waiting: FxHashMap<usize, Vec<usize>> = FxHashMap::default();
        let (mut settled, mut order) = (FxHashSet::default(), Vec::new());
        while let Some(rank) = worth_trying.pop_first() {
            let mut search = searches[rank].take().expect("it is still to come");
            if let Some(needed) = self.next_need(&mut search, &settled) {
                waiting.entry(needed).or_default().push(rank);
                searches[rank] = Some(search);
            } else {
                settled.extend(search.seen.into_iter().chain([search.variable]));
                worth_trying.extend(waiting.remove(&search.variable).into_iter().flatten());
                order.extend(self.declarations[search.variable].initializer);
            }
        }
        if let Some(first) = searches.iter().flatten().next() {
            let declaration = &self.declarations[first.variable];
            fail!(
                self,
                declaration.position(),
                "initialization cycle for {}",
                declaration.name.name
            );
        }
        Ok(order)
    }

    /// Goes on to the next variable that is named, directly or through functions. What is `settled`
    /// is an initialized variable, or a function that needs only those.
    fn next_need(&self, search: &mut Search, settled: &FxHashSet<usize>) -> Option<usize> {
        while let Some(next) = search.pending.pop() {
            let declaration = &self.declarations[next];
            match declaration.syntax {
                _ if settled.contains(&next) => {}
                _ if declaration.initializer.is_some() => return Some(next),
                // It shares its value with the first of its line.
                Syntax::Variable(spec, place @ 1..) if !spec.values.is_empty() => {
                    search.pending.push(next - place);
                }
                Syntax::Function(_) if search.seen.insert(next) => {
                    search.pending.extend(&declaration.references);
                }
                _ => {}
            }
        }
        None
    }
}
