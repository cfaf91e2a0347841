//! What runs before `main`, and in which order.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Checker;
use super::declarations::Syntax;
use crate::source::{Error, PackageId, Result};
use crate::syntax::{self, Form, Token};
use crate::tree::{DeclarationId, Routine};

/// The functions of the library whose calls matter only for their results.
const PURE: [&str; 12] = [
    "errors.New",
    "fmt.Errorf",
    "internal/godebug.New",
    "internal/reflectlite.TypeOf",
    "reflect.TypeFor",
    "reflect.TypeOf",
    "reflect.ValueOf",
    "regexp.MustCompile",
    "strings.NewReplacer",
    "sync.OnceFunc",
    "sync.OnceValue",
    "sync.OnceValues",
];

/// The search for something that a variable needs, and that is still to come.
struct Search {
    variable: DeclarationId,
    pending: Vec<DeclarationId>,
    /// The functions that it has entered.
    seen: FxHashSet<DeclarationId>,
}

impl Checker {
    /// For each package, its variables and its functions `init`, in the order of the source.
    fn starters(&self) -> Vec<[Vec<DeclarationId>; 2]> {
        let mut starters = vec![[const { Vec::new() }; 2]; self.packages.len()];
        for (id, declaration) in self.declarations.iter().enumerate() {
            let [variables, functions] = &mut starters[self.package_of(id)];
            match declaration.syntax {
                Syntax::Variable(..) => variables.push(id),
                Syntax::Function(it) if it.receiver.is_none() && it.name.text == "init" => {
                    functions.push(id)
                }
                _ => {}
            }
        }
        starters
    }

    pub fn main_function(&self) -> Result<Routine> {
        let root = &self.sources.packages[self.sources.root];
        match self.packages[self.sources.root].get("main") {
            Some(&id) => Ok(Routine::Declared(id, Vec::new())),
            None => {
                let position = self.sources.files[root.files[0]]
                    .syntax
                    .map(|it| it.package.position);
                fail!(
                    position.unwrap_or_default(),
                    "function main is undeclared in the main package"
                )
            }
        }
    }

    /// What has to run whether or not the program names it.
    pub fn startup_roots(&self) -> Vec<Routine> {
        let mut roots = Vec::new();
        for ([variables, functions], package) in
            self.starters().into_iter().zip(&self.sources.packages)
        {
            let needed = variables
                .into_iter()
                .filter(|&it| package.is_checked_whole || self.may_have_effects(it));
            roots.extend(
                needed
                    .filter(|&it| self.initializer_of(it) == Some(it))
                    .map(Routine::Initializer),
            );
            roots.extend(
                functions
                    .into_iter()
                    .map(|it| Routine::Declared(it, Vec::new())),
            );
        }
        roots
    }

    /// All that may run before `main`, in order. It counts only the references of checked bodies.
    pub fn startup_order(&self) -> Vec<Routine> {
        let (starters, mut order) = (self.starters(), Vec::new());
        for &package in &self.sources.order {
            let [variables, functions] = &starters[package];
            order.extend(
                self.variable_order(variables, package)
                    .0
                    .into_iter()
                    .map(Routine::Initializer),
            );
            order.extend(
                functions
                    .iter()
                    .map(|&it| Routine::Declared(it, Vec::new())),
            );
        }
        order
    }

    pub(super) fn check_initialization_order(&mut self) {
        for (package, [variables, _]) in self.starters().into_iter().enumerate() {
            if self.sources.packages[package].is_checked_whole
                && let Some(stuck) = self.variable_order(&variables, package).1
            {
                let name = self.declarations[stuck].name;
                self.errors.push(Error::at(
                    name.position,
                    format!("initialization cycle for {}", name.text),
                ));
            }
        }
    }

    /// Again and again, the earliest variable that needs no other that is still to come. Then any
    /// that needs itself.
    fn variable_order(
        &self,
        variables: &[DeclarationId],
        package: PackageId,
    ) -> (Vec<DeclarationId>, Option<DeclarationId>) {
        let search = |&variable: &DeclarationId| {
            // One that shares its value needs the first of its line.
            let first = self.initializer_of(variable).filter(|&it| it != variable);
            let pending = self.declarations[variable]
                .references
                .iter()
                .copied()
                .chain(first)
                .collect();
            Some(Search {
                variable,
                pending,
                seen: FxHashSet::default(),
            })
        };
        let mut searches = Vec::from_iter(variables.iter().map(search));
        let mut worth_trying = BTreeSet::from_iter(0..searches.len());
        let (mut waiting, mut needs) =
            (FxHashMap::<_, Vec<usize>>::default(), FxHashMap::default());
        let (mut settled, mut order) = (FxHashSet::default(), Vec::new());
        while let Some(rank) = worth_trying.pop_first() {
            let mut search = searches[rank].take().expect("it is still to come");
            if let Some(needed) = self.next_need(&mut search, &settled, package) {
                waiting.entry(needed).or_default().push(rank);
                needs.insert(search.variable, needed);
                searches[rank] = Some(search);
            } else {
                settled.extend(search.seen.into_iter().chain([search.variable]));
                worth_trying.extend(waiting.remove(&search.variable).into_iter().flatten());
                order.push(search.variable);
            }
        }
        let mut chain = std::iter::successors(
            searches.iter().flatten().next().map(|it| it.variable),
            |it| needs.get(it).copied(),
        );
        (order, chain.find(|&it| !settled.insert(it)))
    }

    /// Goes on to the next variable that is named, directly or through functions. What is `settled`
    /// is an initialized variable, or a function that needs only those.
    fn next_need(
        &self,
        search: &mut Search,
        settled: &FxHashSet<DeclarationId>,
        package: PackageId,
    ) -> Option<DeclarationId> {
        while let Some(next) = search.pending.pop() {
            match self.declarations[next].syntax {
                _ if self.package_of(next) != package || settled.contains(&next) => {}
                Syntax::Variable(..) => return Some(next),
                _ if search.seen.insert(next) => {
                    search.pending.extend(&self.declarations[next].references)
                }
                _ => {}
            }
        }
        None
    }

    /// Judges a variable's value by its syntax, so that one that nothing names need not be checked.
    fn may_have_effects(&self, id: DeclarationId) -> bool {
        let Syntax::Variable(line, _) = self.declarations[id].syntax else {
            return false;
        };
        let mut pending = Vec::from_iter(&line.values);
        while let Some(next) = pending.pop() {
            match &next.form {
                Form::Unary(Token::Arrow, _) => return true,
                Form::Call(call) if !self.is_pure(&call.callee, self.declarations[id].file) => {
                    return true;
                }
                Form::Call(call) => pending.extend(&call.arguments),
                Form::Composite(_, elements) => pending.extend(
                    elements
                        .iter()
                        .flat_map(|it| it.key.iter().chain([&it.value])),
                ),
                Form::Parenthesized(inner)
                | Form::Selector(inner, _)
                | Form::Assertion(inner, _)
                | Form::Unary(_, inner) => pending.push(inner),
                Form::Binary(_, left, right) => pending.extend([&**left, right]),
                Form::Index(whole, indices) => pending.extend(indices.iter().chain([&**whole])),
                Form::Slice(whole, bounds) => {
                    pending.extend(bounds.iter().flatten().chain([&**whole]))
                }
                _ => {}
            }
        }
        false
    }

    /// Whether a callee is a type, a built-in function that only computes, or one of `PURE`.
    fn is_pure(&self, callee: &syntax::Expression, file: usize) -> bool {
        let (package, name) = match &callee.without_star().split_indices().0.form {
            Form::Name(name) => (self.sources.files[file].package, *name),
            Form::Selector(whole, name) => match self
                .imports(file)
                .find(|it| matches!(whole.form, Form::Name(text) if text == it.1))
            {
                Some((.., package)) => (package, name.text),
                None => return false,
            },
            Form::ArrayType(..)
            | Form::SliceType(_)
            | Form::MapType(..)
            | Form::FunctionType(_) => return true,
            _ => return false,
        };
        match self.packages[package].get(name) {
            Some(&id) => {
                matches!(self.declarations[id].syntax, Syntax::Type(_))
                    || PURE.contains(&&*self.qualified_name(id))
            }
            None => {
                name != "copy"
                    && (self.universe.contains_key(name) || self.has_member(package, name))
            }
        }
    }
}
