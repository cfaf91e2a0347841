//! Calls, through the C ABI oracle, and the functions that the compiler itself supplies.

use lindworm::{Attribute, Position, Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use crate::tree::{Callee, Expression, FunctionId};
use crate::types::Ty;

impl<'p> Lowerer<'_, 'p> {
    /// The C arguments for a value.
    pub fn pack(&mut self, ty: Ty, value: &[Value]) -> Parts {
        let shape = self.shape(ty);
        match shape.is_huge() || (shape.is_aggregate && shape.leaves.is_some()) {
            true => smallvec![self.spill(ty, value)],
            false => value.into(),
        }
    }

    fn unpack(&mut self, ty: Ty, result: Value) -> Parts {
        let shape = self.shape(ty);
        match shape.leaves().len() {
            1 if !shape.is_aggregate => smallvec![result],
            _ => self.load(ty, result),
        }
    }

    pub fn call(&mut self, callee: Callee, arguments: &'p [Expression], ty: Ty) -> Parts {
        let mut packed = Vec::new();
        for argument in arguments {
            let value = self.value(argument);
            packed.extend(self.pack(argument.ty, &value));
        }
        let mut types = Vec::from_iter(arguments.iter().map(|it| it.ty));
        let (code, signature) = match callee {
            Callee::Static(id) => {
                let target = &self.unit.program.functions[id];
                if self.source.is_wrapper && target.recovers {
                    let code = self.unit.function(&mut self.f, id);
                    self.forward(code.into());
                }
                return self.call_static(id, &packed);
            }
            Callee::Value => {
                self.check_not_nil(packed[0]);
                (
                    self.f.load(Type::PTR, packed[0]),
                    self.unit.signature(true, &types[1..], ty),
                )
            }
            Callee::Interface(selector) => {
                types[0] = Ty::RAW_POINTER;
                (
                    self.method(packed.remove(0), selector),
                    self.unit.signature(false, &types, ty),
                )
            }
        };
        if self.source.is_wrapper {
            self.forward(code);
        }
        let result = match self.deferring {
            Some(deferring) => self
                .f
                .invoke_c(&signature, code, &packed, deferring.landing),
            None => self.f.call_c(&signature, code, &packed),
        };
        self.f.add_call_attribute(
            self.f.last_call(),
            Position::Function,
            Attribute::string("gc-managed-callee", ""),
        );
        self.unpack(ty, result)
    }

    /// If this wrapper has the right to recover, its callee gets that.
    fn forward(&mut self, callee: Value) {
        let arguments =
            [self.f.function().into(), callee].map(|it: Value| self.f.ptrtoint(it, Type::I64));
        self.runtime("forward", &arguments);
    }

    /// Calls a function of the package `runtime`, whose arguments are all leaves.
    pub fn runtime(&mut self, name: &str, arguments: &[Value]) -> Parts {
        self.call_static(self.unit.program.runtime[name], arguments)
    }

    pub fn mark_last_call_cold(&mut self) {
        self.f.add_call_attribute(
            self.f.last_call(),
            Position::Function,
            Attribute::flag("cold"),
        );
    }

    fn call_static(&mut self, id: FunctionId, arguments: &[Value]) -> Parts {
        let source = &self.unit.program.functions[id];
        if source.body.is_none()
            && let Some(value) = self.intrinsic(&source.name, arguments)
        {
            return value;
        }
        let function = self.unit.function(&mut self.f, id);
        // Of the host's functions, only the one that starts a panic unwinds.
        let result = match self.deferring.filter(|_| source.body.is_some()) {
            Some(deferring) => self.f.invoke(function, arguments, deferring.landing),
            None => self.f.call(function, arguments),
        };
        self.unpack(source.result, result)
    }

    fn intrinsic(&mut self, name: &str, arguments: &[Value]) -> Option<Parts> {
        Some(match name {
            "runtime.program" => self.call_static(self.unit.program.start, &[]),
            "runtime.typeOf" => smallvec![self.managed(arguments[0])],
            "runtime.dataOf" => smallvec![arguments[1]],
            "runtime.makeInterface" => {
                smallvec![self.f.addrspacecast(arguments[0], Type::PTR), arguments[1]]
            }
            "runtime.offset" => smallvec![self.f.gep(Type::I8, arguments[0], &arguments[1..])],
            "runtime.move" => {
                self.move_bytes(arguments[0], arguments[1], arguments[2]);
                Parts::new()
            }
            "runtime.stringAt" => arguments.into(),
            "runtime.codeOf" => {
                let code = self.f.load(Type::PTR, arguments[0]);
                smallvec![self.f.ptrtoint(code, Type::I64)]
            }
            "math.Abs" => smallvec![self.f.intrinsic("llvm.fabs", &[Type::DOUBLE], arguments)],
            "math.Sqrt" => smallvec![self.f.intrinsic("llvm.sqrt", &[Type::DOUBLE], arguments)],
            "math.Float32bits" => smallvec![self.f.bitcast(arguments[0], Type::I32)],
            "math.Float64bits" => smallvec![self.f.bitcast(arguments[0], Type::I64)],
            "math.Float32frombits" => smallvec![self.f.bitcast(arguments[0], Type::FLOAT)],
            "math.Float64frombits" => smallvec![self.f.bitcast(arguments[0], Type::DOUBLE)],
            _ => return None,
        })
    }
}
