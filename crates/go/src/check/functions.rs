//! Functions: declared ones, literals, and the wrappers that the source only implies.

use gosyn::ast;
use rustc_hash::{FxHashMap, FxHashSet};

use super::scope::Entity;
use super::type_syntax::entries;
use super::{Checker, expression, flow};
use crate::source::{MAIN, Position, Result};
use crate::tree::{Expression, Form, Function, FunctionId, Label, LocalId, Statement};
use crate::types::{Kind, Signature, Ty};

/// A function whose body is being checked.
#[derive(Default)]
pub struct Frame<'a> {
    pub function: FunctionId,
    pub labels: FxHashMap<&'a str, flow::UserLabel>,
    /// The statements that `break` may leave, innermost last.
    pub enclosing: Vec<flow::Enclosing<'a>>,
    /// The label on the statement that is about to be checked.
    pub own_label: Option<&'a str>,
    /// The offsets of the braces of the statements that some `break` leaves.
    pub broken: FxHashSet<usize>,
    /// The offsets of the statements that call `panic`.
    pub panics: FxHashSet<usize>,
    /// The offsets at which `fallthrough` is allowed.
    pub fallthroughs: FxHashSet<usize>,
    closure_count: usize,
}

impl<'a> Checker<'a> {
    pub(super) fn frame(&mut self) -> &mut Frame<'a> {
        self.context
            .frames
            .last_mut()
            .expect("statements are in functions")
    }

    pub(super) fn current_function(&self) -> FunctionId {
        // Outside a function only a constant or a type is checked, and its code is never run.
        self.context
            .frames
            .last()
            .map_or(FunctionId::MAX, |frame| frame.function)
    }

    pub(super) fn new_label(&mut self) -> Label {
        self.label_count += 1;
        self.label_count
    }

    pub(super) fn new_function(&mut self, name: String, position: Position) -> FunctionId {
        self.program.functions.push(Function {
            name,
            position,
            ..Function::default()
        });
        self.program.functions.len() - 1
    }

    pub(super) fn open_function(&mut self, function: FunctionId) {
        self.context.frames.push(Frame {
            function,
            ..Frame::default()
        });
        self.context.scopes.open();
    }

    pub(super) fn close_function(&mut self, body: Vec<Statement>) -> Result<()> {
        self.check_labels()?;
        self.context.scopes.close();
        let frame = self.context.frames.pop().expect("a function is open");
        self.program.functions[frame.function].body = Some(body);
        Ok(())
    }

    fn add_variables(&mut self, function: FunctionId, signature: &Signature) {
        let position = self.program.functions[function].position;
        let [parameters, results] = [&signature.parameters, &signature.results].map(|types| {
            Vec::from_iter(
                types
                    .iter()
                    .map(|&ty| self.new_local(function, "", ty, position)),
            )
        });
        for &result in &results {
            self.program.locals[result].is_assigned = true;
        }
        let function = &mut self.program.functions[function];
        function.result = self.program.types.tuple(&signature.results);
        (function.parameters, function.results) = (parameters, results);
    }

    /// Makes a function without its body. Its type leaves out the receiver.
    pub(super) fn declare_function(
        &mut self,
        syntax: &'a ast::FuncDecl,
    ) -> Result<(FunctionId, Ty)> {
        let mut signature = self.signature(&syntax.typ)?;
        let ty = self
            .program
            .types
            .intern(Kind::Function(signature.clone().into()));
        let mut name = self.qualified(&syntax.name.name);
        if let Some(receiver) = &syntax.recv {
            let receiver = self.type_of(&receiver.list[0].typ)?;
            signature.parameters.insert(0, receiver);
            name = format!(
                "{}.{}",
                self.types().name(receiver).trim_start_matches('*'),
                syntax.name.name
            );
        }
        let function = self.new_function(name, self.at(syntax.name.pos));
        self.add_variables(function, &signature);
        if self.package() != MAIN {
            let says =
                |directive: &str| syntax.docs.iter().any(|it| it.text.starts_with(directive));
            self.program.functions[function].is_leaf = says("//lindworm:leaf");
            self.program.functions[function].never_returns = says("//lindworm:noreturn");
        }
        Ok((function, ty))
    }

    pub(super) fn declared_body(
        &mut self,
        function: FunctionId,
        syntax: &'a ast::FuncDecl,
    ) -> Result<()> {
        let receiver = syntax.recv.as_ref().map_or(&[][..], |it| &it.list);
        match &syntax.body {
            Some(body) => self.body(function, receiver, &syntax.typ, body),
            None if self.package() == MAIN => {
                fail!(self, self.at(syntax.name.pos), "missing function body")
            }
            None => Ok(()),
        }
    }

    fn body(
        &mut self,
        function: FunctionId,
        receiver: &'a [ast::Field],
        ty: &'a ast::FuncType,
        block: &'a ast::BlockStmt,
    ) -> Result<()> {
        self.open_function(function);
        let names = entries(receiver)
            .chain(entries(&ty.params.list))
            .chain(entries(&ty.result.list));
        let data = &self.program.functions[function];
        let variables: Vec<LocalId> = [&data.parameters[..], &data.results].concat();
        for ((name, _), local) in names.zip(variables) {
            if let Some(name) = name {
                self.program.locals[local].name = name.name.as_str().into();
                self.program.locals[local].position = self.at(name.pos);
                self.bind(name, Entity::Local(local))?;
            }
        }
        let mut body = self.statements(&block.list)?;
        if !ty.result.list.is_empty() && !self.terminates(&block.list) {
            fail!(self, self.at(block.pos.1), "missing return");
        }
        body.push(Statement::At(self.at(block.pos.1)));
        self.close_function(body)
    }

    fn new_closure(&mut self, signature: &Signature, position: Position) -> Expression {
        let name = match self.context.frames.last_mut() {
            Some(frame) => {
                frame.closure_count += 1;
                format!(
                    "{}.func{}",
                    self.program.functions[frame.function].name, frame.closure_count
                )
            }
            None => self.qualified("wrapper"),
        };
        let function = self.new_function(name, position);
        self.add_variables(function, signature);
        self.program.functions[function].is_closure = true;
        let ty = self
            .program
            .types
            .intern(Kind::Function(signature.clone().into()));
        expression(Form::Closure(function), ty, position)
    }

    pub(super) fn function_literal(&mut self, syntax: &'a ast::FuncLit) -> Result<Expression> {
        let signature = self.signature(&syntax.typ)?;
        let closure = self.new_closure(&signature, self.at(syntax.typ.pos));
        self.body(closure_function(&closure), &[], &syntax.typ, &syntax.body)?;
        Ok(closure)
    }

    /// A closure that makes one call from its parameters, and returns its results if it has any.
    pub(super) fn wrapper(
        &mut self,
        signature: &Signature,
        position: Position,
        call: impl FnOnce(&mut Self, Vec<Expression>) -> Result<Expression>,
    ) -> Result<Expression> {
        let closure = self.new_closure(signature, position);
        let function = closure_function(&closure);
        self.program.functions[function].is_wrapper = true;
        self.open_function(function);
        let parameters = self.program.functions[function].parameters.clone();
        let arguments = parameters
            .into_iter()
            .map(|it| self.local(it, position))
            .collect();
        let (call, mut body) = (call(self, arguments)?, Vec::new());
        match signature.results.is_empty() {
            true => body.push(Statement::Evaluate(call)),
            false => {
                let values = self.spread(call, &mut body);
                self.return_values(values, &mut body)?;
            }
        }
        self.close_function(body)?;
        Ok(closure)
    }
}

pub fn closure_function(closure: &Expression) -> FunctionId {
    match closure.form {
        Form::Closure(function) => function,
        _ => unreachable!("the expression is a closure"),
    }
}
