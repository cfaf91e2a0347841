//! Calls.

use lindworm::{Attribute, Function, Position, Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::declarations::{Code, parameter_attributes};
use super::function::Lowerer;
use crate::constant::Constant;
use crate::program::Instance;
use crate::source::RUNTIME;
use crate::tree::{Callee, Expression, Form};
use crate::types::{Basic, Ty};

impl Lowerer<'_, '_> {
    pub fn call(
        &mut self,
        call: &'static Expression,
        callee: &Callee,
        arguments: &'static [Expression],
    ) -> Parts {
        let (mut values, mut kept) = (Vec::new(), Vec::new());
        for argument in arguments {
            match &argument.form {
                // An address that a system call gets as a number keeps its object alive.
                Form::Convert(pointer)
                    if self.types.basic(argument.ty) == Some(Basic::Uintptr)
                        && self.types.is_reference(pointer.ty) =>
                {
                    kept.push(self.scalar(pointer));
                    values.push(self.f.ptrtoint(kept[kept.len() - 1], Type::I64));
                }
                _ => values.extend(self.owned_value(argument)),
            }
        }
        let outer = self.position;
        self.set_position(call.position);
        let mut types = Vec::from_iter(arguments.iter().map(|it| it.ty));
        let result = match callee {
            Callee::Static(routine) => {
                let instance = self.unit.program.instance(routine);
                self.call_instance(instance, &values, call.ty)
            }
            Callee::Value => self.call_closure(values[0], &types[1..], call.ty, &values[1..]),
            Callee::Interface(selector) => {
                let code = self.method(types[0], values[0], *selector);
                types[0] = Ty::UNSAFE_POINTER;
                self.call_address(
                    code,
                    self.f.poison(Type::MANAGED),
                    &types,
                    call.ty,
                    &values[1..],
                )
            }
        };
        kept.into_iter().for_each(|it| self.keep_alive(it));
        self.set_position(outer);
        result
    }

    pub fn keep_alive(&mut self, pointer: Value) {
        self.f.intrinsic("llvm.fake.use", &[], &[pointer]);
    }

    pub fn call_closure(
        &mut self,
        closure: Value,
        parameters: &[Ty],
        result: Ty,
        arguments: &[Value],
    ) -> Parts {
        self.check_not_nil(closure);
        let code = self.f.load(Type::PTR, closure);
        self.call_address(code, closure, parameters, result, arguments)
    }

    fn call_address(
        &mut self,
        code: Value,
        closure: Value,
        parameters: &[Ty],
        result: Ty,
        arguments: &[Value],
    ) -> Parts {
        self.forward(code);
        let (parameters, returned) = self.unit.signature(&self.f, parameters, result);
        let ty = self.f.function_type(returned, &parameters);
        self.emit_call(closure, arguments, result, |this, arguments| {
            let value = match this.deferring {
                Some(deferring) => this
                    .f
                    .invoke_indirect(ty, code, arguments, deferring.landing),
                None => this.f.call_indirect(ty, code, arguments),
            };
            let managed = (
                Position::Function,
                Attribute::string("gc-managed-callee", ""),
            );
            for (position, attribute) in parameter_attributes(&parameters).chain([managed]) {
                this.f
                    .add_call_attribute(this.f.last_call(), position, attribute);
            }
            value
        })
    }

    /// If this wrapper has the right to recover, its callee gets that.
    fn forward(&mut self, callee: Value) {
        if self.source.is_wrapper {
            let arguments =
                [self.f.function().into(), callee].map(|it: Value| self.f.ptrtoint(it, Type::I64));
            self.runtime("forward", &arguments);
        }
    }

    /// Calls a function of the package `runtime`, whose arguments are all leaves.
    pub fn runtime(&mut self, name: &'static str, arguments: &[Value]) -> Parts {
        let instance = self.unit.runtime_instance(name);
        let result = self.unit.function_of(instance, 0).1;
        self.call_instance(instance, arguments, result)
    }

    /// Calls one without a result, even if it is intrinsic.
    pub fn call_runtime_code(&mut self, name: &'static str, arguments: &[Value]) -> Parts {
        let code = self.unit.runtime_code(&mut self.f, name);
        self.call_code(code, arguments, Ty::VOID)
    }

    fn call_instance(
        &mut self,
        instance: &'static Instance,
        arguments: &[Value],
        result: Ty,
    ) -> Parts {
        if let Some(value) = self.call_directly(instance, arguments, result) {
            return value;
        }
        let is_runtime =
            |it: &Instance| std::ptr::eq(it.package, &self.unit.sources.packages[RUNTIME]);
        if instance.name == "runtime.spawn" && !is_runtime(self.code.instance) {
            self.unit.functions.has_goroutines = true;
            self.unit.runtime_code(&mut self.f, "preempt");
        }
        let (code, callee) = (
            self.unit.code(&mut self.f, instance, 0),
            &instance.body.functions[0],
        );
        if callee.claim.is_some() || callee.is_wrapper {
            self.forward(code.function.into());
        }
        self.call_code(code, arguments, result)
    }

    /// Does what an intrinsic or a function of the host's does. None for any other.
    fn call_directly(
        &mut self,
        instance: &'static Instance,
        arguments: &[Value],
        result: Ty,
    ) -> Option<Parts> {
        if !instance.package.is_standard {
            return None;
        }
        if let Some(value) = self.intrinsic(&instance.name, arguments) {
            return Some(value);
        }
        let function = instance.body.functions[0]
            .statements
            .is_none()
            .then(|| self.unit.host_function(&mut self.f, instance))??;
        let value = self.f.call(function, arguments);
        self.number_last_call();
        Some(self.leaves_of(result, value))
    }

    /// The body of a function that is declared without one.
    pub fn stand_in(&mut self, arguments: &[Value], result: Ty) -> Parts {
        let instance = self.code.instance;
        match &*instance.name {
            "runtime.runProgram" => self.run_program(),
            "runtime.poll" if self.unit.functions.has_goroutines => self.check_time(),
            "runtime.poll" => {}
            _ if let Some(value) = self.call_directly(instance, arguments, result) => return value,
            name => {
                let name = self.constant(&Constant::text(name), Ty::STRING);
                self.fail("panicUnsupported", &name);
            }
        }
        Parts::new()
    }

    pub fn call_code(&mut self, code: Code, arguments: &[Value], result: Ty) -> Parts {
        self.emit_call(
            self.f.poison(Type::MANAGED),
            arguments,
            result,
            |this, arguments| this.call_or_invoke(code.function, arguments),
        )
    }

    fn call_or_invoke(&mut self, function: Function, arguments: &[Value]) -> Value {
        match self.deferring {
            Some(deferring) => self.f.invoke(function, arguments, deferring.landing),
            None => self.f.call(function, arguments),
        }
    }

    fn emit_call(
        &mut self,
        closure: Value,
        arguments: &[Value],
        result: Ty,
        call: impl FnOnce(&mut Self, &[Value]) -> Value,
    ) -> Parts {
        let room = (!self.shape(result).is_flat()).then(|| self.room(result));
        let all: smallvec::SmallVec<[Value; 12]> = [closure]
            .into_iter()
            .chain(room)
            .chain(arguments.iter().copied())
            .collect();
        let value = call(self, &all);
        self.number_last_call();
        room.map_or_else(|| self.leaves_of(result, value), |it| smallvec![it])
    }

    /// A backtrace finds the function and the line of a call in its stack map, wherever it is inlined.
    fn number_last_call(&mut self) {
        let line = self
            .unit
            .sources
            .file_at(self.position)
            .line_and_column(self.position)
            .0;
        let id = (self.code.number as u64 + 1) << 32 | u64::from(line);
        self.f.add_call_attribute(
            self.f.last_call(),
            Position::Function,
            Attribute::string("statepoint-id", &id.to_string()),
        );
    }

    fn leaves_of(&mut self, ty: Ty, returned: Value) -> Parts {
        match self.shape(ty).leaves().len() as u32 {
            1 => smallvec![returned],
            count => (0..count)
                .map(|index| self.f.extract_value(returned, &[index]))
                .collect(),
        }
    }
}
