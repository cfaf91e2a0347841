//! From Moss's forms to IR. Every value is a managed pointer to a cell, or null for `nil`.

use std::collections::HashMap;
use std::mem::offset_of;

use lindworm::{
    Function, FunctionBuilder, IntPredicate, Module, ModuleBuilder, Type, Value, Variable,
};

use crate::Outcome;
use crate::heap::Cell;
use crate::syntax::Form;

/// The function that evaluates a program's last form.
pub const MAIN: &str = "moss.";

const NUMBER: usize = offset_of!(Cell, number);
const HEAD: usize = offset_of!(Cell, head);
const TAIL: usize = offset_of!(Cell, tail);

type Functions<'a> = HashMap<(&'a str, usize), Function>;

/// A program is any number of `(fn name (parameters) body)`, and then one expression.
pub fn compile(program: &[Form]) -> Outcome<Module> {
    let (last, definitions) = program.split_last().ok_or("the program is empty")?;
    let mut definitions: Vec<_> = definitions.iter().map(definition).collect::<Outcome<_>>()?;
    definitions.push(("", &[], last));

    let mut module = ModuleBuilder::new();
    let last_frame = module.declare_global("last_frame", Type::PTR);
    let mut functions = Functions::new();
    for &(name, parameters, _) in &definitions {
        let ty = module.function_type(Type::MANAGED, &vec![Type::MANAGED; parameters.len()]);
        let function = module.declare(&format!("{MAIN}{name}"), ty);
        module.set_managed(function, last_frame);
        functions.insert((name, parameters.len()), function);
    }
    for (name, parameters, body) in definitions {
        let mut compiler = Compiler {
            f: module.define(functions[&(name, parameters.len())]),
            scope: Vec::new(),
            functions: &functions,
        };
        for (index, parameter) in parameters.iter().enumerate() {
            let variable = compiler.f.variable(compiler.f.parameter(index));
            compiler.scope.push((word(parameter)?, variable));
        }
        let result = compiler.value(body)?;
        compiler.f.ret(result);
        compiler.f.finish()?;
    }
    Ok(Module::build(module)?)
}

fn definition(form: &Form) -> Outcome<(&str, &[Form], &Form)> {
    match form {
        Form::List(list)
            if let [head, name, Form::List(parameters), body] = &list[..]
                && word(head)? == "fn" =>
        {
            Ok((word(name)?, parameters, body))
        }
        _ => Err("only the last form may be other than `(fn name (parameters) body)`".into()),
    }
}

fn word(form: &Form) -> Outcome<&str> {
    match form {
        Form::Word(word) => Ok(word),
        Form::Text(text) => Err(format!("expected a word, not \"{text}\"").into()),
        _ => Err("expected a word".into()),
    }
}

struct Compiler<'a> {
    f: FunctionBuilder<'a>,
    scope: Vec<(&'a str, Variable)>,
    functions: &'a Functions<'a>,
}

impl<'a> Compiler<'a> {
    fn value(&mut self, form: &'a Form) -> Outcome<Value> {
        match form {
            &Form::Number(number) => Ok(self.cell(&[(NUMBER, self.f.int(Type::I64, number))])),
            Form::List(list) => {
                let (head, rest) = list.split_first().ok_or("`()` means nothing")?;
                self.list(word(head)?, rest)
            }
            _ if word(form)? == "nil" => Ok(self.f.zero(Type::MANAGED)),
            _ => {
                let name = word(form)?;
                let found = self.scope.iter().rfind(|entry| entry.0 == name);
                Ok(self
                    .f
                    .get(found.ok_or(format!("`{name}` is not defined"))?.1))
            }
        }
    }

    fn list(&mut self, head: &'a str, forms: &'a [Form]) -> Outcome<Value> {
        match (head, forms) {
            ("if", [condition, then, otherwise]) => self.choose(condition, [then, otherwise]),
            ("let", [name, value, body]) => {
                let value = self.value(value)?;
                self.scope.push((word(name)?, self.f.variable(value)));
                let result = self.value(body);
                self.scope.pop();
                result
            }
            ("via-host", [name, argument]) => {
                let (function, argument) = (self.function(word(name)?, 1)?, self.value(argument)?);
                let ty = self
                    .f
                    .function_type(Type::MANAGED, &[Type::PTR, Type::MANAGED]);
                let host = self.f.declare("via_host", ty);
                Ok(self.f.call(host, &[function.into(), argument]))
            }
            _ => {
                // Each value may move while the later ones are computed. Nothing here has to care.
                let values = forms.iter().map(|form| self.value(form));
                let values: Vec<_> = values.collect::<Outcome<_>>()?;
                self.apply(head, &values)
            }
        }
    }

    fn apply(&mut self, name: &'a str, values: &[Value]) -> Outcome<Value> {
        Ok(match (name, values) {
            ("cons", &[head, tail]) => self.cell(&[(HEAD, head), (TAIL, tail)]),
            ("head", &[cell]) => self.field(cell, HEAD, Type::MANAGED),
            ("tail", &[cell]) => self.field(cell, TAIL, Type::MANAGED),
            ("+" | "-" | "*" | "<", &[left, right]) => {
                let [left, right] = [left, right].map(|it| self.field(it, NUMBER, Type::I64));
                self.arithmetic(name, left, right)
            }
            _ => self.f.call(self.function(name, values.len())?, values),
        })
    }

    fn arithmetic(&mut self, operator: &str, left: Value, right: Value) -> Value {
        let number = match operator {
            "+" => self.f.add(left, right),
            "-" => self.f.sub(left, right),
            "*" => self.f.mul(left, right),
            _ => {
                let (holds, truth) = (self.f.icmp(IntPredicate::Slt, left, right), self.cell(&[]));
                return self.f.select(holds, truth, self.f.zero(Type::MANAGED));
            }
        };
        self.cell(&[(NUMBER, number)])
    }

    fn function(&self, name: &'a str, arity: usize) -> Outcome<Function> {
        let found = self.functions.get(&(name, arity));
        Ok(*found.ok_or(format!("no `{name}` takes {arity} values"))?)
    }

    /// Anything but `nil` is true.
    fn choose(&mut self, condition: &'a Form, arms: [&'a Form; 2]) -> Outcome<Value> {
        let (condition, nil) = (self.value(condition)?, self.f.zero(Type::MANAGED));
        let ([then, otherwise, end], result) =
            ([(); 3].map(|()| self.f.block()), self.f.variable(nil));
        let holds = self.f.icmp(IntPredicate::Ne, condition, nil);
        self.f.cond_br(holds, then, otherwise);
        for (block, arm) in [then, otherwise].into_iter().zip(arms) {
            self.f.switch_to(block);
            let value = self.value(arm)?;
            self.f.set(result, value);
            self.f.br(end);
        }
        self.f.switch_to(end);
        Ok(self.f.get(result))
    }

    fn cell(&mut self, fields: &[(usize, Value)]) -> Value {
        let ty = self.f.function_type(Type::MANAGED, &[]);
        let allocate = self.f.declare("allocate", ty);
        let cell = self.f.call(allocate, &[]);
        for &(offset, value) in fields {
            let address = self.address(cell, offset);
            self.f.store(value, address);
        }
        cell
    }

    fn address(&mut self, cell: Value, offset: usize) -> Value {
        self.f
            .gep(Type::I8, cell, &[self.f.int(Type::I64, offset as i64)])
    }

    /// Every field of `nil` is zero.
    fn field(&mut self, cell: Value, offset: usize, ty: Type) -> Value {
        let ([present, end], result) = (
            [(); 2].map(|()| self.f.block()),
            self.f.variable(self.f.zero(ty)),
        );
        let is_nil = self
            .f
            .icmp(IntPredicate::Eq, cell, self.f.zero(Type::MANAGED));
        self.f.cond_br(is_nil, end, present);
        self.f.switch_to(present);
        let address = self.address(cell, offset);
        let value = self.f.load(ty, address);
        self.f.set(result, value);
        self.f.br(end);
        self.f.switch_to(end);
        self.f.get(result)
    }
}
