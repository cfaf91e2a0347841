//! Lists the declarations of all packages by their names, before any is checked.

use rustc_hash::FxHashMap;

use super::Checker;
use super::declarations::{ConstantSyntax, Declaration, Syntax};
use crate::source::{Error, Result};
use crate::syntax::{self, Form, Identifier, Values};
use crate::tree::DeclarationId;
use crate::types::is_exported;

impl Checker {
    pub(super) fn collect_declarations(&mut self) {
        for (index, file) in self.sources.files.iter().enumerate() {
            self.context.file = index;
            let syntax = file.syntax.expect("all files have been parsed");
            let wanted = &self.sources.packages[file.package].name;
            if syntax.package.text != wanted || wanted == "_" {
                let message = format!("package {} cannot stand here", syntax.package.text);
                self.errors
                    .push(Error::at(syntax.package.position, message));
            }
            syntax.declarations.iter().for_each(|it| self.collect(it));
        }
        for id in 0..self.declarations.len() {
            self.context.file = self.declarations[id].file;
            let outcome = self.attach_method(id);
            self.report(outcome);
        }
        for file in 0..self.sources.files.len() {
            self.context.file = file;
            self.collect_link_names();
            if self.is_strict() {
                self.check_import_names();
            }
        }
    }

    fn collect(&mut self, declaration: &'static syntax::Declaration) {
        match declaration {
            syntax::Declaration::Function(function) => {
                self.add(function.name, Syntax::Function(function))
            }
            syntax::Declaration::Type(ty) => self.add(ty.name, Syntax::Type(ty)),
            syntax::Declaration::Constants(lines) => {
                constants(lines)
                    .flatten()
                    .for_each(|it| self.add(it.name, Syntax::Constant(it)));
            }
            syntax::Declaration::Variables(line) => {
                line.names
                    .iter()
                    .enumerate()
                    .for_each(|(place, &name)| self.add(name, Syntax::Variable(line, place)));
            }
        }
    }

    fn add(&mut self, name: Identifier, syntax: Syntax) {
        let (id, file) = (self.declarations.len(), self.file());
        self.declarations
            .push(Declaration::new(name, self.context.file, syntax));
        let is_special = name.text == "init"
            || (name.text == "main" && self.sources.packages[file.package].name == "main");
        match syntax {
            Syntax::Function(function) if function.receiver.is_some() || name.text == "init" => {
                return;
            }
            Syntax::Function(_) => {}
            _ if is_special => {
                return self.errors.push(Error::at(
                    name.position,
                    format!("{} must be a function", name.text),
                ));
            }
            _ => {}
        }
        match (name.text != "_")
            .then(|| self.packages[file.package].insert(name.text, id))
            .flatten()
        {
            Some(old) if file.is_ours => {
                _ = self.packages[file.package].insert(self.declarations[old].set_aside(), old)
            }
            Some(old) => {
                self.packages[file.package].insert(name.text, old);
                self.errors.push(Error::at(
                    name.position,
                    format!("{} redeclared in this block", name.text),
                ));
            }
            None => {}
        }
    }

    fn attach_method(&mut self, id: DeclarationId) -> Result<()> {
        let Syntax::Function(syntax::Function {
            receiver: Some(receiver),
            name,
            ..
        }) = self.declarations[id].syntax
        else {
            return Ok(());
        };
        let Some(owner) = self.receiver_declaration(&receiver.ty) else {
            fail!(
                receiver.ty.position,
                "invalid receiver type: a method needs a type that this package defines"
            );
        };
        self.declarations[id].owner = Some(owner);
        let key = self.own_name(name.text);
        match (name.text != "_")
            .then(|| self.methods.entry(owner).or_default().insert(key, id))
            .flatten()
        {
            Some(old) if self.file().is_ours => {
                let text = self.declarations[old].set_aside();
                let key = self.own_name(text);
                self.methods.entry(owner).or_default().insert(key, old);
            }
            Some(_) => fail!(name.position, "method {} already declared", name.text),
            None => {}
        }
        Ok(())
    }

    /// The declaration of a receiver's type, behind any `*` and aliases.
    fn receiver_declaration(
        &self,
        mut syntax: &'static syntax::Expression,
    ) -> Option<DeclarationId> {
        let names = &self.packages[self.file().package];
        for step in 0..names.len() {
            let (base, parameters) = syntax.without_star().split_indices();
            let Form::Name(name) = base.without_parentheses().form else {
                break;
            };
            let id = *names.get(name)?;
            match self.declarations[id].syntax {
                Syntax::Type(ty) if ty.is_alias && parameters.is_empty() => syntax = &ty.ty,
                Syntax::Type(ty) if !ty.is_alias && (step == 0 || parameters.is_empty()) => {
                    return Some(id);
                }
                _ => break,
            }
        }
        None
    }

    fn collect_link_names(&mut self) {
        let file = self.file();
        for directive in file.syntax.iter().flat_map(|it| &it.directives) {
            let mut words = directive
                .text
                .strip_prefix("go:linkname ")
                .unwrap_or_default()
                .split_whitespace();
            let (Some(own), Some(other)) = (words.next(), words.next()) else {
                continue;
            };
            match self.packages[file.package].get(own) {
                Some(&id) if self.declarations[id].is_supplied_elsewhere() => {
                    _ = self.pulled.insert(id, other)
                }
                Some(&id) => _ = self.pushed.insert(other, id),
                None if self.is_strict() => self
                    .errors
                    .push(Error::at(directive.position, format!("undefined: {own}"))),
                None => {}
            }
        }
    }

    /// A name that an import gives may have no other meaning in its file or its package.
    fn check_import_names(&mut self) {
        let mut taken = FxHashMap::default();
        for (import, given, package) in self.imports(self.context.file) {
            let members = self.packages[package]
                .keys()
                .copied()
                .filter(|it| given == "." && is_exported(it));
            for name in members.chain([given]).filter(|&it| it != "_" && it != ".") {
                let declared = self.packages[self.file().package]
                    .get(name)
                    .map(|&it| self.declarations[it].name.position);
                let is_taken = taken.insert(name, package).is_some() || name == "init";
                if let Some(position) = declared.or(is_taken.then_some(import.position)) {
                    self.errors.push(Error::at(
                        position,
                        format!("{name} already has a meaning here, and is imported too"),
                    ));
                }
            }
        }
    }
}

/// The constants of each line of a group. A line without values repeats the last.
pub fn constants(
    lines: &'static [Values],
) -> impl Iterator<Item = impl Iterator<Item = ConstantSyntax>> {
    let mut last = None;
    lines.iter().enumerate().map(move |(iota, line)| {
        let model = *last.insert(
            last.filter(|_| line.values.is_empty() && line.ty.is_none())
                .unwrap_or(line),
        );
        line.names
            .iter()
            .enumerate()
            .map(move |(place, &name)| ConstantSyntax {
                name,
                ty: model.ty.as_ref(),
                value: model
                    .values
                    .get(place)
                    .filter(|_| model.values.len() == line.names.len()),
                iota,
            })
    })
}
