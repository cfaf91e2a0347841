//! From Pebble's forms to IR. Every value is an `i64`.

use std::collections::HashMap;

use lindworm::{
    CSignature, CType, Function, FunctionBuilder, IntPredicate, Module, ModuleBuilder, Type, Value,
    Variable,
};

use crate::Outcome;
use crate::syntax::Form;

/// How many parameters each function has.
pub type Arities = HashMap<String, usize>;

/// The size of the buffer that `print` formats into.
const LINE_BYTES: i64 = 256;

/// Keeps the user's names apart from the C library's.
pub fn symbol(name: &str) -> String {
    format!("pebble.{name}")
}

/// A module with one function.
pub fn compile(name: &str, parameters: &[&str], body: &[Form], known: &Arities) -> Outcome<Module> {
    let mut module = ModuleBuilder::new();
    let function = declare(&mut module, name, parameters.len());
    let mut compiler = Compiler {
        f: module.define(function),
        scope: Vec::new(),
        known,
    };
    for (index, name) in parameters.iter().enumerate() {
        let variable = compiler.f.variable(compiler.f.parameter(index));
        compiler.scope.push((name, variable));
    }
    let result = compiler.sequence(body)?;
    compiler.f.ret(result);
    compiler.f.finish()?;
    Ok(Module::build(module)?)
}

fn declare(module: &mut ModuleBuilder, name: &str, arity: usize) -> Function {
    let ty = module.function_type(Type::I64, &vec![Type::I64; arity]);
    module.declare(&symbol(name), ty)
}

struct Compiler<'a> {
    f: FunctionBuilder<'a>,
    scope: Vec<(&'a str, Variable)>,
    known: &'a Arities,
}

impl<'a> Compiler<'a> {
    fn number(&self, number: i64) -> Value {
        self.f.int(Type::I64, number)
    }

    fn lookup(&self, name: &str) -> Outcome<Variable> {
        let found = self.scope.iter().rfind(|entry| entry.0 == name);
        Ok(found.ok_or(format!("`{name}` is not defined"))?.1)
    }

    /// The value of the last form. Variables that the forms declare end with them.
    fn sequence(&mut self, forms: &'a [Form]) -> Outcome<Value> {
        let (outer, mut last) = (self.scope.len(), self.number(0));
        for form in forms {
            last = self.value(form)?;
        }
        self.scope.truncate(outer);
        Ok(last)
    }

    fn value(&mut self, form: &'a Form) -> Outcome<Value> {
        match form {
            Form::Number(number) => Ok(self.number(*number)),
            Form::Word(name) => Ok(self.f.get(self.lookup(name)?)),
            Form::Text(_) => Err("a string can only be a format".into()),
            Form::List(list) => match &list[..] {
                [Form::Word(head), rest @ ..] => self.list(head, rest),
                _ => Err("a list must start with a word".into()),
            },
        }
    }

    fn values(&mut self, forms: &'a [Form]) -> Outcome<Vec<Value>> {
        forms.iter().map(|form| self.value(form)).collect()
    }

    fn list(&mut self, head: &str, rest: &'a [Form]) -> Outcome<Value> {
        match (head, rest) {
            ("let", [Form::Word(name), value]) => {
                let value = self.value(value)?;
                self.scope.push((name, self.f.variable(value)));
                Ok(value)
            }
            ("set", [Form::Word(name), value]) => {
                let value = self.value(value)?;
                self.f.set(self.lookup(name)?, value);
                Ok(value)
            }
            ("if", [condition, _, _]) => self.choose(condition, &rest[1..]),
            ("while", [condition, body @ ..]) => self.repeat(condition, body),
            ("print", [Form::Text(format), values @ ..]) => self.print(format, values),
            _ => {
                let arguments = self.values(rest)?;
                self.apply(head, &arguments)
            }
        }
    }

    fn truth(&mut self, form: &'a Form) -> Outcome<Value> {
        let value = self.value(form)?;
        Ok(self.f.icmp(IntPredicate::Ne, value, self.number(0)))
    }

    fn choose(&mut self, condition: &'a Form, arms: &'a [Form]) -> Outcome<Value> {
        let (condition, result) = (self.truth(condition)?, self.f.variable(self.number(0)));
        let [if_true, if_false, join] = [(); 3].map(|()| self.f.block());
        self.f.cond_br(condition, if_true, if_false);
        for (block, arm) in [if_true, if_false].into_iter().zip(arms.chunks(1)) {
            self.f.switch_to(block);
            let value = self.sequence(arm)?;
            self.f.set(result, value);
            self.f.br(join);
        }
        self.f.switch_to(join);
        Ok(self.f.get(result))
    }

    fn repeat(&mut self, condition: &'a Form, body: &'a [Form]) -> Outcome<Value> {
        let [test, step, done] = [(); 3].map(|()| self.f.block());
        self.f.br(test);
        self.f.switch_to(test);
        let goes_on = self.truth(condition)?;
        self.f.cond_br(goes_on, step, done);
        self.f.switch_to(step);
        self.sequence(body)?;
        self.f.br(test);
        self.f.switch_to(done);
        Ok(self.number(0))
    }

    fn apply(&mut self, name: &str, arguments: &[Value]) -> Outcome<Value> {
        Ok(match (name, arguments) {
            ("+", &[left, right]) => self.f.add(left, right),
            ("-", &[left, right]) => self.f.sub(left, right),
            ("*", &[left, right]) => self.f.mul(left, right),
            ("/", &[left, right]) => self.divide(left, right, 0),
            ("%", &[left, right]) => self.divide(left, right, 1),
            ("<", &[left, right]) => self.compare(IntPredicate::Slt, left, right),
            ("=", &[left, right]) => self.compare(IntPredicate::Eq, left, right),
            ("hypot", &[x, y]) => self.hypot(x, y),
            _ if self.known.get(name) == Some(&arguments.len()) => {
                let callee = declare(&mut self.f, name, arguments.len());
                self.f.call(callee, arguments)
            }
            _ => Err(format!("no `{name}` takes {} values", arguments.len()))?,
        })
    }

    fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        let holds = self.f.icmp(predicate, left, right);
        self.f.zext(holds, Type::I64)
    }

    /// One field of the struct that C's `lldiv` returns.
    fn divide(&mut self, left: Value, right: Value, field: usize) -> Value {
        let (f, two) = (&mut self.f, [CType::I64, CType::I64]);
        let check = f.declare_c("check_division", &CSignature::new(CType::VOID, &two));
        f.call(check, &[left, right]);

        let lldiv_t = CType::structure(&two);
        let lldiv = f.declare_c("lldiv", &CSignature::new(lldiv_t.clone(), &two));
        let both = f.call(lldiv, &[left, right]);
        let address = f.c_field(&lldiv_t, both, field);
        f.load(Type::I64, address)
    }

    /// C's `cabs`, which takes a `double complex`.
    fn hypot(&mut self, x: Value, y: Value) -> Value {
        let (f, complex) = (&mut self.f, CType::complex(&CType::DOUBLE));
        let point = f.c_alloca(&complex);
        for (index, part) in [x, y].into_iter().enumerate() {
            let (part, field) = (
                f.sitofp(part, Type::DOUBLE),
                f.c_field(&complex, point, index),
            );
            f.store(part, field);
        }
        let cabs = f.declare_c("cabs", &CSignature::new(CType::DOUBLE, &[complex]));
        let length = f.call(cabs, &[point]);
        f.intrinsic("llvm.fptosi.sat", &[Type::I64, Type::DOUBLE], &[length])
    }

    /// Formats with C's `snprintf`, putting a value in the place of each `{}`.
    fn print(&mut self, format: &str, values: &'a [Form]) -> Outcome<Value> {
        if format.matches("{}").count() != values.len() {
            return Err("the format needs one `{}` for each value".into());
        }
        let (values, size) = (self.values(values)?, self.number(LINE_BYTES));
        let f = &mut self.f;
        let line = f.alloca(f.array_type(Type::I8, LINE_BYTES as u64));
        let format = f.c_string(format.replace('%', "%%").replace("{}", "%lld"));
        let signature = CSignature::new(CType::I32, &[CType::PTR, CType::U64, CType::PTR]);
        let snprintf = f.declare_c("snprintf", &signature.variadic(&[]));
        f.call(snprintf, &[&[line, size, format], &values[..]].concat());

        let show = f.declare_c("show", &CSignature::new(CType::VOID, &[CType::PTR]));
        f.call(show, &[line]);
        Ok(self.number(0))
    }
}
