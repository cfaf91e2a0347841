//! Calls: by an IR type, by a C signature, and of intrinsics.

use lindworm_abi::{CSignature, CType, inspect};
use lindworm_ir::{
    self as ir, AttributeList, AttributeSet, Call, CallingConvention, Error, Intrinsic, Opcode,
    Operation, Result,
};
use smallvec::SmallVec;

use super::Operands;
use crate::marshal::Held;
use crate::module::CFunction;
use crate::{Block, Function, FunctionBuilder, Type, Value};

/// What is called, and how.
struct Callee {
    address: ir::Value,
    function_type: ir::Type,
    attributes: AttributeList,
    convention: CallingConvention,
}

impl Callee {
    fn at(address: ir::Value, function_type: ir::Type) -> Self {
        Self {
            address,
            function_type,
            attributes: AttributeList::EMPTY,
            convention: CallingConvention::C,
        }
    }
}

/// Calls.
///
/// Each `invoke` form is its `call`, but an exception goes to the block `unwind`, which starts
/// with a [`landing_pad`](Self::landing_pad). It ends the current block and enters a new one.
///
/// By a C signature, an aggregate result is the address of a stack slot that belongs to that one
/// call, and [`last_call`](Self::last_call) gives the instruction itself.
impl FunctionBuilder<'_> {
    /// Calls a function of this module, with its convention and its parameters' attributes.
    ///
    /// One that was [declared by its C signature](crate::ModuleBuilder::declare_c) takes and gives
    /// the source's values. After its `...` may come pointers, floating-point numbers, `i1`, and
    /// integers of 32 bits or more; [`call_c`](Self::call_c) passes any type there.
    #[track_caller]
    pub fn call(&mut self, function: Function, arguments: &[Value]) -> Value {
        self.emit("call", |f| f.call_function(function, arguments, None))
    }

    /// Calls an address by a C signature, which names the types of any extra arguments.
    #[track_caller]
    pub fn call_c(
        &mut self,
        signature: &CSignature,
        callee: impl Into<Value>,
        arguments: &[Value],
    ) -> Value {
        self.emit("call_c", |f| {
            f.call_address_as_c(signature, callee.into(), arguments, None)
        })
    }

    /// Calls an address or inline assembly by an IR function type, with no attributes.
    #[track_caller]
    pub fn call_indirect(
        &mut self,
        ty: Type,
        callee: impl Into<Value>,
        arguments: &[Value],
    ) -> Value {
        self.emit("call_indirect", |f| {
            let callee = Callee::at(f.operand(callee)?, f.raw_function_type(ty)?);
            f.call_or_invoke(&callee, &f.operands(arguments)?, None)
        })
    }

    /// [`call`](Self::call), with a block to unwind to.
    #[track_caller]
    pub fn invoke(&mut self, function: Function, arguments: &[Value], unwind: Block) -> Value {
        self.emit("invoke", |f| {
            f.call_function(function, arguments, Some(unwind))
        })
    }

    /// [`call_c`](Self::call_c), with a block to unwind to.
    #[track_caller]
    pub fn invoke_c(
        &mut self,
        signature: &CSignature,
        callee: impl Into<Value>,
        arguments: &[Value],
        unwind: Block,
    ) -> Value {
        self.emit("invoke_c", |f| {
            f.call_address_as_c(signature, callee.into(), arguments, Some(unwind))
        })
    }

    /// [`call_indirect`](Self::call_indirect), with a block to unwind to.
    #[track_caller]
    pub fn invoke_indirect(
        &mut self,
        ty: Type,
        callee: impl Into<Value>,
        arguments: &[Value],
        unwind: Block,
    ) -> Value {
        self.emit("invoke_indirect", |f| {
            let callee = Callee::at(f.operand(callee)?, f.raw_function_type(ty)?);
            f.call_or_invoke(&callee, &f.operands(arguments)?, Some(unwind))
        })
    }

    /// `callbr`: inline assembly that goes on at the first of `targets`, or jumps to another.
    #[track_caller]
    pub fn call_br(
        &mut self,
        ty: Type,
        asm: Value,
        arguments: &[Value],
        targets: &[Block],
    ) -> Value {
        self.emit("call_br", |f| {
            let callee = Callee::at(f.operand(asm)?, f.raw_function_type(ty)?);
            let (arguments, targets) = (f.operands(arguments)?, f.targets(targets)?);
            f.push_call(Opcode::CallBr, &callee, &arguments, &targets)
        })
    }

    /// Calls an intrinsic by its name without suffixes. The overloads are the types that the
    /// suffixes would spell: `llvm.smax.i32` is `"llvm.smax"` with `[Type::I32]`.
    ///
    /// A target's intrinsic that lindworm does not know can be declared and called by its full name.
    #[track_caller]
    pub fn intrinsic(&mut self, name: &str, overloads: &[Type], arguments: &[Value]) -> Value {
        self.emit("intrinsic", |f| {
            let known = Intrinsic::from_name(name.as_bytes()).filter(|it| it.name() == name);
            let unknown =
                || Error::new(format!("`{name}` is no intrinsic's name without suffixes"));
            let intrinsic = known.ok_or_else(unknown)?;
            ensure!(!intrinsic.is_debug(), "use `describe_memory` for `{name}`");
            f.call_intrinsic(intrinsic, &f.raw_types(overloads)?, &f.operands(arguments)?)
        })
    }

    /// The address of a new `va_list` over the extra arguments of this variadic function.
    #[track_caller]
    pub fn va_start(&mut self) -> Value {
        self.emit("va_start", |f| {
            let ty = f.ir.globals[f.function].value_type;
            ensure!(
                f.ir.types.signature(ty).variadic,
                "the function has no `...`"
            );
            // No target's list is larger than AAPCS64's four words.
            let ty = f.ir.types.array(ir::Type::I64, 4);
            let list = f.draft.slot(&f.module.ir, ty, f.natural_align(ty)?).into();
            f.call_intrinsic(Intrinsic::VaStart, &[ir::Type::PTR], &[list])?;
            Ok(list)
        })
    }

    /// Takes the next extra argument from a `va_list`: an `i32`, `i64`, pointer or `double`.
    #[track_caller]
    pub fn va_arg(&mut self, list: Value, ty: Type) -> Value {
        self.emit("va_arg", |f| {
            let operation = Operation::new(Opcode::VaArg, f.raw_type(ty)?);
            f.push(operation, &[f.pointer(list)?])
        })
    }

    /// The instruction of the latest call or invoke, for its attributes and other properties.
    #[track_caller]
    pub fn last_call(&self) -> Value {
        self.inspect("last_call", || {
            let call = self.last_call.map(|inst| self.wrap(inst.into()));
            call.ok_or_else(|| Error::new("nothing has been called yet"))
        })
    }

    fn call_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        overloads: &[ir::Type],
        arguments: &[ir::Value],
    ) -> Result<ir::Value> {
        let wrong = || Error::new(format!("`{}` has no such overload", intrinsic.name()));
        let ty = (intrinsic.signature(&self.ir.types, overloads)).ok_or_else(wrong)?;
        let declared = self.ir.declare_intrinsic(intrinsic, overloads);
        self.call_or_invoke(&Callee::at(declared.into(), ty), arguments, None)
    }

    fn call_function(
        &mut self,
        function: Function,
        arguments: &[Value],
        unwind: Option<Block>,
    ) -> Result<ir::Value> {
        let (function, arguments) = (self.raw_global(function)?, self.operands(arguments)?);
        self.module.functions.entry(function).or_default().is_called = true;
        let (declared, table) = (self.ir.function(function), &self.ir.attributes);
        let mut callee = Callee {
            address: function.into(),
            function_type: self.ir.globals[function].value_type,
            attributes: table.with_function(declared.attributes, AttributeSet::EMPTY),
            convention: declared.convention,
        };
        if self.ir.globals[function].is_reserved() {
            callee.attributes = AttributeList::EMPTY;
        }
        let Some(source) = self.source_signature(function) else {
            return self.call_or_invoke(&callee, &arguments, unwind);
        };
        let named = source.signature.named_count();
        let Some(extra) = named.and_then(|named| arguments.get(named..)) else {
            return self.call_as_c(&callee, &source, &arguments, unwind);
        };
        let extra = extra.iter().map(|&it| self.extra_type(it));
        let extra: Vec<_> = extra.collect::<Result<_>>()?;
        let source = self.c_function(&source.signature.clone().variadic(&extra))?;
        callee.attributes = source.lowering.attributes;
        self.call_as_c(&callee, &source, &arguments, unwind)
    }

    /// The C type of an extra argument, where its IR type leaves no doubt.
    fn extra_type(&self, argument: ir::Value) -> Result<CType> {
        let ty = self.ty(argument);
        ensure!(
            ty.is_scalar() && !matches!(ty, ir::Type::I8 | ir::Type::I16),
            "an extra argument of type {} needs `call_c`, with its C type",
            self.ir.types.display(ty)
        );
        lindworm_abi::TypeMap::default().c_type(&self.ir.types, ty, true)
    }

    fn call_address_as_c(
        &mut self,
        signature: &CSignature,
        address: Value,
        arguments: &[Value],
        unwind: Option<Block>,
    ) -> Result<ir::Value> {
        let source = self.c_function(signature)?;
        let mut callee = Callee::at(self.operand(address)?, source.lowering.function_type);
        callee.attributes = source.lowering.attributes;
        self.call_as_c(&callee, &source, &self.operands(arguments)?, unwind)
    }

    fn call_as_c(
        &mut self,
        callee: &Callee,
        CFunction {
            signature,
            lowering,
        }: &CFunction,
        arguments: &[ir::Value],
        unwind: Option<Block>,
    ) -> Result<ir::Value> {
        let (given, wanted) = (arguments.len(), lowering.parameters.len());
        ensure!(
            given == wanted,
            "the call passes {given} arguments for {wanted} parameters"
        );
        let mut values: SmallVec<[Held; 12]> = SmallVec::new();
        let described = signature.parameters().iter().zip(&lowering.parameters);
        for (index, (&argument, (ty, passing))) in arguments.iter().zip(described).enumerate() {
            let held = self.held(ty, argument);
            values.push(match held.map_err(|error| in_argument(index, &error))? {
                Held::Value(value) => {
                    let is_signed = inspect::is_signed(ty);
                    Held::Value(self.marshal().promote(value, is_signed, passing.ty))
                }
                address => address,
            });
        }
        let slots = self.marshal().arguments(lowering, &values);
        let returned = self.call_or_invoke(callee, &slots, unwind)?;
        let held = self.marshal().result(&lowering.result, &slots, returned);
        Ok(received(self, signature.result(), &lowering.result, held))
    }

    fn call_or_invoke(
        &mut self,
        callee: &Callee,
        arguments: &[ir::Value],
        unwind: Option<Block>,
    ) -> Result<ir::Value> {
        let Some(unwind) = unwind else {
            return self.push_call(Opcode::Call, callee, arguments, &[]);
        };
        let (unwind, normal) = (self.target(unwind)?, self.draft.open.add_block());
        let result = self.push_call(Opcode::Invoke, callee, arguments, &[normal.into(), unwind])?;
        self.draft.enter(normal);
        Ok(result)
    }

    fn push_call(
        &mut self,
        opcode: Opcode,
        callee: &Callee,
        arguments: &[ir::Value],
        targets: &[ir::Value],
    ) -> Result<ir::Value> {
        let call = Call {
            attributes: callee.attributes,
            convention: callee.convention,
            ..Call::new(callee.function_type, arguments.len())
        };
        let result = self.ir.types.signature(callee.function_type).result;
        let operation = Operation::new(opcode, result).with(self.draft.open.add_call(call, &[]));
        let mut operands = Operands::from_slice(&[callee.address]);
        operands.extend(arguments.iter().chain(targets).copied());
        let inst = self.draft.open.next_inst();
        let pushed = self.push(operation, &operands);
        let value =
            pushed.map_err(|error| self.wrong_argument(callee, arguments).unwrap_or(error))?;
        // In a described function, the verifier wants a location on every call.
        let location = self.some_location();
        self.draft.open.set_location(inst, location);
        self.last_call = Some(inst);
        Ok(value)
    }

    /// Names the first argument whose type is not its parameter's, if their numbers agree.
    #[cold]
    fn wrong_argument(&self, callee: &Callee, arguments: &[ir::Value]) -> Option<Error> {
        let signature = self.ir.types.signature(callee.function_type);
        if !signature.variadic && signature.parameters.len() != arguments.len() {
            return None;
        }
        let mut pairs = arguments
            .iter()
            .zip(signature.parameters.iter())
            .enumerate();
        pairs.find_map(|(index, (&argument, &wanted))| {
            let error = self.expect_type(self.ty(argument), wanted).err()?;
            Some(in_argument(index, &error))
        })
    }

    /// Ends the block by handing all the arguments to a function of this one's type.
    pub(crate) fn forward(&mut self, address: Value) {
        self.emit("forward", |f| {
            let own = f.ir.function(f.function);
            let callee = Callee {
                address: f.pointer(address)?,
                function_type: f.ir.globals[f.function].value_type,
                attributes: (f.ir.attributes).with_function(own.attributes, AttributeSet::EMPTY),
                convention: own.convention,
            };
            let arguments: Operands = f.draft.arguments().iter().map(|&it| it.into()).collect();
            let call = f.draft.open.next_inst();
            let result = f.push_call(Opcode::Call, &callee, &arguments, &[])?;
            f.draft.open.call_mut(call).tail = Some(crate::Tail::Must.raw());
            let results = Vec::from_iter((f.ty(result) != ir::Type::VOID).then_some(result));
            f.push(Operation::new(Opcode::Ret, ir::Type::VOID), &results)
        });
    }

    /// Checks what the user gives as a C value.
    pub(super) fn held(&self, ty: &CType, value: ir::Value) -> Result<Held> {
        if ty.is_aggregate() && self.ty(value).is_pointer() {
            return Ok(Held::At(value));
        }
        self.expect_type(self.ty(value), self.raw_c_type(ty)?)?;
        Ok(Held::Value(value))
    }

    /// Makes the parameters those of the C signature, if the function has one.
    pub(super) fn receive_parameters(&mut self) {
        let Some(source) = self.source.clone() else {
            return;
        };
        let described = source.signature.parameters().iter();
        let receive = |(ty, passing)| {
            let held = self.marshal().parameter(passing);
            received(self, ty, passing, held)
        };
        let parameters = described.zip(&source.lowering.parameters).map(receive);
        self.parameters = parameters.collect();
    }
}

#[cold]
fn in_argument(index: usize, error: &Error) -> Error {
    Error::new(format!("argument {index}: {}", error.message()))
}

/// A C value as users get it: an aggregate's address, or a scalar.
fn received(
    builder: &mut FunctionBuilder<'_>,
    ty: &CType,
    passing: &lindworm_abi::Passing,
    held: Held,
) -> ir::Value {
    match ty.is_aggregate() {
        true => builder.marshal().address(passing, held),
        false => builder.marshal().value(passing, held),
    }
}
