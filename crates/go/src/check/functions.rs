//! Functions: declared ones, literals, and the wrappers that the source only implies.

use std::mem;

use rustc_hash::{FxHashMap, FxHashSet};

use super::declarations::Syntax;
use super::scope::{Entity, Generic};
use super::{Checker, flow};
use crate::source::{Error, Position, Result, leak};
use crate::syntax::{self, Block, Identifier, entries};
use crate::tree::{DeclarationId, Expression, Form, Function, FunctionId, Label, Statement};
use crate::types::{Kind, Signature, Ty};

/// A function of the source whose body is being checked.
#[derive(Default)]
pub struct Frame {
    pub function: FunctionId,
    pub labels: FxHashMap<&'static str, flow::UserLabel>,
    /// The statements that `break` may leave, innermost last.
    pub enclosing: Vec<flow::Enclosing>,
    /// The label on the statement that is about to be checked.
    pub own_label: Option<&'static str>,
    pub has_passed_label: bool,
    /// The statements that some `break` leaves, those that call `panic`, and the right `fallthrough`s.
    pub broken: FxHashSet<Position>,
    pub panics: FxHashSet<Position>,
    pub fallthroughs: FxHashSet<Position>,
    closure_count: usize,
}

impl Checker {
    pub(super) fn frame(&mut self) -> &mut Frame {
        self.context
            .frames
            .last_mut()
            .expect("statements are in functions")
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.context.label_count += 1;
        self.context.label_count
    }

    /// The type of a declared function or method, with all that it names complete.
    pub(super) fn function_type(&mut self, id: DeclarationId) -> Result<&'static Generic> {
        let entity = self.resolve(id)?;
        if !self.context.is_in_type {
            self.complete_types();
        }
        match entity {
            Entity::Function(_, generic) => Ok(generic),
            _ => Err(Error::REPORTED),
        }
    }

    pub(super) fn declare_function(
        &mut self,
        syntax: &'static syntax::Function,
        id: DeclarationId,
    ) -> Result<Entity> {
        self.context.is_in_type = true;
        let (parameters, receiver) = match &syntax.receiver {
            Some(receiver) => self
                .receiver(receiver, id)
                .map(|(parameters, ty)| (parameters, Some(ty)))?,
            None => (self.new_type_parameters(&syntax.type_parameters)?, None),
        };
        self.bind_type_parameters(&syntax.type_parameters, &parameters)?;
        let ty = self
            .types
            .intern(Kind::Function(self.signature(&syntax.signature)?));
        Ok(Entity::Function(
            id,
            leak(Generic {
                parameters,
                ty,
                receiver,
            }),
        ))
    }

    /// A method's type parameters are those of its type, under the names that its receiver gives.
    fn receiver(
        &mut self,
        syntax: &'static syntax::Field,
        id: DeclarationId,
    ) -> Result<(Vec<Ty>, Ty)> {
        let position = syntax.ty.position;
        let Entity::GenericType(generic) =
            self.resolve(self.declarations[id].owner.ok_or(Error::REPORTED)?)?
        else {
            let ty = self.type_of(&syntax.ty)?;
            if self
                .types
                .definition(
                    self.types
                        .pointee(ty)
                        .filter(|_| !self.types.has_name(ty))
                        .unwrap_or(ty),
                )
                .is_none()
            {
                fail!(position, "invalid receiver type {}", self.show(ty));
            }
            return Ok((Vec::new(), ty));
        };
        let names = receiver_parameters(syntax);
        if names.len() != generic.parameters.len() {
            fail!(
                position,
                "the receiver must name each of its type's {} parameters",
                generic.parameters.len()
            );
        }
        for (name, &parameter) in names.into_iter().zip(&generic.parameters) {
            self.bind(name, Entity::Type(parameter))?;
        }
        let is_pointer = !std::ptr::eq(syntax.ty.without_star(), syntax.ty.without_parentheses());
        Ok((
            generic.parameters.clone(),
            if is_pointer {
                self.types.pointer(generic.ty)
            } else {
                generic.ty
            },
        ))
    }

    /// Gives a declaration the body that some work makes, whose first function is open.
    pub(super) fn make_body(
        &mut self,
        id: DeclarationId,
        work: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (error_count, position) = (self.errors.len(), self.declarations[id].name.position);
        self.within(id, |this| {
            this.in_function(String::new(), position, true, |this, _| work(this))?;
            let body = mem::take(&mut this.context.body);
            if this.errors.len() == error_count && this.is_strict() {
                let unused = body.locals.iter().filter(|it| !it.is_used);
                this.errors.extend(unused.map(|it| {
                    Error::at(it.position, format!("declared and not used: {}", it.name))
                }));
            }
            this.declarations[id].body = Some(body);
            Ok(())
        })
    }

    /// Adds a function to the body, and does some work within it.
    pub(super) fn in_function<T>(
        &mut self,
        suffix: String,
        position: Position,
        has_frame: bool,
        work: impl FnOnce(&mut Self, FunctionId) -> Result<T>,
    ) -> Result<T> {
        let function = self.context.body.functions.len();
        self.context.body.functions.push(Function {
            suffix,
            position,
            ..Function::default()
        });
        self.context.open.push(function);
        self.context.frames.extend(has_frame.then(|| Frame {
            function,
            ..Frame::default()
        }));
        let result = self.scoped(|this| work(this, function));
        if has_frame {
            self.check_labels();
            self.context.frames.pop();
        }
        self.context.open.pop();
        result
    }

    pub(super) fn add_variables(&mut self, function: FunctionId, signature: &Signature) {
        let position = self.context.body.functions[function].position;
        let [parameters, results] = [&signature.parameters, &signature.results].map(|types| {
            Vec::from_iter(
                types
                    .iter()
                    .map(|&ty| self.new_local(function, ty, position)),
            )
        });
        let function = &mut self.context.body.functions[function];
        (function.parameters, function.results) = (parameters, results);
    }

    pub(super) fn check_function(&mut self, id: DeclarationId) -> Result<()> {
        let (Syntax::Function(syntax), None) =
            (self.declarations[id].syntax, &self.declarations[id].body)
        else {
            return Ok(());
        };
        let generic = self.function_type(id)?;
        self.make_body(id, |this| {
            this.check_heading(syntax, generic, id)?;
            let mut signature = this.types.signature(generic.ty).clone();
            signature.parameters.splice(..0, generic.receiver);
            this.add_variables(0, &signature);
            this.context.type_parameters.clone_from(&generic.parameters);
            let names = entries(&syntax.type_parameters)
                .filter_map(|it| it.0)
                .chain(syntax.receiver.iter().flat_map(receiver_parameters));
            for (name, &parameter) in names.zip(&generic.parameters) {
                this.bind(name, Entity::Type(parameter))?;
            }
            let block = match &syntax.body {
                None => return Ok(()),
                Some(syntax::Body::Parsed(block)) => block,
                Some(syntax::Body::Skipped(start, end)) => leak(syntax::parse_body(
                    this.file().between(*start, *end),
                    *start,
                )?),
            };
            this.function_body(0, syntax.receiver.as_slice(), &syntax.signature, block)
        })
    }

    fn check_heading(
        &mut self,
        syntax: &syntax::Function,
        generic: &Generic,
        id: DeclarationId,
    ) -> Result<()> {
        let (Identifier { text, position }, package) =
            (syntax.name, &self.sources.packages[self.file().package]);
        if syntax.body.is_none()
            && !package.is_standard
            && !self.pulled.contains_key(&id)
            && text != "_"
        {
            fail!(position, "missing function body");
        }
        let Some(receiver) = generic.receiver else {
            let is_plain = generic.parameters.is_empty()
                && *self.types.signature(generic.ty) == Signature::default();
            if (text == "init" || (text == "main" && package.name == "main")) && !is_plain {
                fail!(
                    position,
                    "{text} must be a function without parameters or results"
                );
            }
            return Ok(());
        };
        let base = self
            .types
            .pointee(receiver)
            .filter(|_| !self.types.has_name(receiver))
            .unwrap_or(receiver);
        match self.types.kind(base) {
            Kind::Pointer(_)
            | Kind::Interface(_)
            | Kind::Basic(crate::types::Basic::UnsafePointer) => {
                fail!(position, "invalid receiver type {}", self.show(receiver))
            }
            Kind::Struct(fields)
                if text != "_" && fields.iter().any(|it| it.name == self.own_name(text)) =>
            {
                fail!(
                    position,
                    "{} has both a field and a method {text}",
                    self.show(base)
                )
            }
            _ => Ok(()),
        }
    }

    fn function_body(
        &mut self,
        function: FunctionId,
        receiver: &'static [syntax::Field],
        signature: &'static syntax::Signature,
        block: &'static Block,
    ) -> Result<()> {
        let names = entries(receiver)
            .chain(entries(&signature.parameters))
            .chain(entries(&signature.results));
        let Function {
            parameters,
            results,
            ..
        } = &self.context.body.functions[function];
        for ((name, _), id) in names.zip([&parameters[..], results].concat()) {
            if let Some(name) = name {
                let local = &mut self.context.body.locals[id];
                (local.name, local.position) = (name.text, name.position);
                self.bind(name, Entity::Local(id))?;
            }
        }
        let error_count = self.errors.len();
        let mut statements = self.statements(&block.statements);
        if self.is_strict()
            && self.errors.len() == error_count
            && !signature.results.is_empty()
            && !self.terminates(&block.statements)
        {
            self.errors.push(Error::at(block.end, "missing return"));
        }
        statements.push(Statement::At(block.end));
        self.context.body.functions[function].statements = Some(statements);
        Ok(())
    }

    /// A function within the one at hand. Outside any, it is part of a constant and never runs.
    pub(super) fn closure(
        &mut self,
        signature: &Signature,
        (suffix, has_frame): (&str, bool),
        position: Position,
        work: impl FnOnce(&mut Self, FunctionId) -> Result<()>,
    ) -> Result<Expression> {
        let mut name = self.context.open.last().map_or(String::new(), |&it| {
            self.context.body.functions[it].suffix.clone()
        });
        match self.context.frames.last_mut().filter(|_| suffix.is_empty()) {
            Some(frame) => {
                frame.closure_count += 1;
                name += &format!(
                    ".{}{}",
                    if name.is_empty() { "func" } else { "" },
                    frame.closure_count
                );
            }
            None => name += suffix,
        }
        self.in_function(name, position, has_frame, |this, function| {
            this.add_variables(function, signature);
            work(this, function)?;
            Ok(Expression::new(
                Form::Closure(function),
                this.types.intern(Kind::Function(signature.clone())),
                position,
            ))
        })
    }

    pub(super) fn function_literal(
        &mut self,
        syntax: &'static syntax::Signature,
        block: &'static Block,
        position: Position,
    ) -> Result<Expression> {
        let signature = self.signature(syntax)?;
        self.closure(&signature, ("", true), position, |this, function| {
            this.function_body(function, &[], syntax, block)
        })
    }

    /// A closure that makes one call from its parameters, and returns its results if it has any.
    pub(super) fn wrapper(
        &mut self,
        signature: &Signature,
        suffix: &str,
        position: Position,
        call: impl FnOnce(&mut Self, Vec<Expression>) -> Result<Expression>,
    ) -> Result<Expression> {
        self.closure(signature, (suffix, true), position, |this, function| {
            let parameters = this.context.body.functions[function].parameters.clone();
            let arguments = parameters
                .into_iter()
                .map(|it| this.local(it, position))
                .collect();
            let (call, mut statements) = (call(this, arguments)?, Vec::new());
            if signature.results.is_empty() {
                statements.push(Statement::Evaluate(call));
            } else {
                let values = this.spread(call, &mut statements);
                this.return_values(values, &mut statements)?;
            }
            let function = &mut this.context.body.functions[function];
            (function.statements, function.is_wrapper) = (Some(statements), true);
            Ok(())
        })
    }
}

/// The `A` and `B` of `(t *T[A, B])`.
fn receiver_parameters(receiver: &syntax::Field) -> Vec<Identifier> {
    receiver
        .ty
        .without_star()
        .split_indices()
        .1
        .iter()
        .filter_map(syntax::Expression::as_name)
        .collect()
}
