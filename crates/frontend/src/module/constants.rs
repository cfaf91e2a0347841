//! Constants.

use lindworm_ir::verify::{check_cast, check_inline_asm, is_first_class};
use lindworm_ir::{
    self as ir, Constant, ConstantKind, Expression, InlineAsm, MAX_NESTING, Opcode, Result,
};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert};

use crate::{AsmOptions, ModuleBuilder, Type, Value};

/// Constants. Where a number is given a vector type, it fills every lane.
impl ModuleBuilder {
    /// An integer, truncated or sign-extended to its type.
    #[track_caller]
    pub fn int(&self, ty: Type, value: i64) -> Value {
        self.constant("int", || Ok(self.ir.int(self.int_type(ty)?, value)))
    }

    /// An integer, truncated or sign-extended to its type.
    #[track_caller]
    pub fn int128(&self, ty: Type, value: i128) -> Value {
        self.constant("int128", || Ok(self.ir.int128(self.int_type(ty)?, value)))
    }

    /// `i1 true` or `i1 false`.
    pub fn bool(&self, value: bool) -> Value {
        self.wrap_constant(Constant::bool(value))
    }

    /// A floating-point number, rounded to the nearest of its type.
    #[track_caller]
    pub fn float(&self, ty: Type, value: f64) -> Value {
        fn bits_as<F: Float>(value: f64) -> u128
        where
            Double: FloatConvert<F>,
        {
            let exact = Double::from_bits(value.to_bits().into());
            exact.convert(&mut false).value.to_bits()
        }
        self.constant("float", || {
            let ty = self.float_type(ty)?;
            let bits = match self.ir.types.scalar(ty) {
                ir::Type::HALF => bits_as::<Half>(value),
                ir::Type::BFLOAT => bits_as::<BFloat>(value),
                ir::Type::FLOAT => (value as f32).to_bits().into(),
                ir::Type::DOUBLE => value.to_bits().into(),
                ir::Type::X86_FP80 => bits_as::<X87DoubleExtended>(value),
                _ => bits_as::<Quad>(value),
            };
            Ok(self.ir.float(ty, bits))
        })
    }

    /// The floating-point number with these low bits.
    #[track_caller]
    pub fn float_from_bits(&self, ty: Type, bits: u128) -> Value {
        self.constant("float_from_bits", || {
            let ty = self.float_type(ty)?;
            let width = self.ir.types.scalar(ty).float_bits().unwrap_or(128);
            Ok(self.ir.float(ty, ir::truncate(bits, width)))
        })
    }

    /// The value whose bits are all zero: 0, `null` or `zeroinitializer`; for a token, `none`.
    #[track_caller]
    pub fn zero(&self, ty: Type) -> Value {
        self.constant("zero", || Ok(self.ir.zero(self.value_type(ty)?)))
    }

    /// `undef`
    #[track_caller]
    pub fn undef(&self, ty: Type) -> Value {
        self.constant("undef", || Ok(self.ir.undef(self.value_type(ty)?)))
    }

    /// `poison`
    #[track_caller]
    pub fn poison(&self, ty: Type) -> Value {
        self.constant("poison", || Ok(self.ir.poison(self.value_type(ty)?)))
    }

    /// A struct, array or vector of constants.
    #[track_caller]
    pub fn aggregate(&self, ty: Type, elements: &[Value]) -> Value {
        self.constant("aggregate", || {
            let (types, ty, given) = (&self.ir.types, self.raw_type(ty)?, elements.len());
            let fits = types.element_count(ty) == Some(given as u64);
            ensure!(fits, "{} does not have {given} elements", types.display(ty));
            let checked = |(index, &element)| {
                let element = self.raw_constant(element)?;
                let wanted = types.element(ty, index).expect("the count is right");
                self.expect_type(self.ir.constant_type(element), wanted)?;
                Ok(element)
            };
            let elements: Vec<_> = (0..).zip(elements).map(checked).collect::<Result<_>>()?;
            Ok(self.ir.aggregate(ty, &elements))
        })
    }

    /// An array of `i8` with exactly these bytes.
    pub fn bytes(&self, bytes: &[u8]) -> Value {
        let ty = self.ir.types.array(ir::Type::I8, bytes.len() as u64);
        self.wrap_constant(self.ir.data(ty, bytes))
    }

    /// The address of a function or data in this process, for code that the JIT will run.
    ///
    /// If it lies in a loaded module, this one keeps that alive. A module with such an address
    /// cannot become an object or bitcode.
    #[track_caller]
    pub fn host_address<T>(&self, address: *const T) -> Value {
        let site = self.site("host_address");
        self.ties.borrow_mut().add(address.addr(), site);
        self.constant("host_address", || {
            let number = (self.ir).int(ir::Type::I64, address.expose_provenance() as i64);
            self.expression(ir::Type::PTR, Expression::new(Opcode::IntToPtr, &[number]))
        })
    }

    /// A constant pointer, moved by some bytes.
    #[track_caller]
    pub fn constant_offset(&self, pointer: impl Into<Value>, bytes: i64) -> Value {
        self.constant("constant_offset", || {
            let pointer = self.raw_constant(pointer.into())?;
            let ty = self.ir.constant_type(pointer);
            ensure!(ty.is_pointer(), "this constant is not a pointer");
            let operands = [pointer, self.ir.int(ir::Type::I64, bytes)];
            let mut offset = Expression::new(Opcode::GetElementPtr, &operands);
            offset.source_type = ir::Type::I8;
            self.expression(ty, offset)
        })
    }

    /// A constant pointer as an integer or another space's pointer, or a constant integer as a
    /// pointer or a narrower integer.
    #[track_caller]
    pub fn constant_cast(&self, value: impl Into<Value>, ty: Type) -> Value {
        self.constant("constant_cast", || {
            let (value, to) = (self.raw_constant(value.into())?, self.raw_type(ty)?);
            let from = self.ir.constant_type(value);
            let opcode = match (from.is_pointer(), to.is_pointer()) {
                _ if from == to => return Ok(value),
                (true, true) => Opcode::AddrSpaceCast,
                (true, false) => Opcode::PtrToInt,
                (false, true) => Opcode::IntToPtr,
                (false, false) => Opcode::Trunc,
            };
            check_cast(&self.ir.types, opcode, from, to)?;
            self.expression(to, Expression::new(opcode, &[value]))
        })
    }

    /// The difference of two constant integers, such as addresses that the linker will supply.
    #[track_caller]
    pub fn constant_sub(&self, left: Value, right: Value) -> Value {
        self.constant("constant_sub", || {
            let operands = [self.raw_constant(left)?, self.raw_constant(right)?];
            let [ty, other] = operands.map(|operand| self.ir.constant_type(operand));
            ensure!(ty.is_int(), "this constant is not an integer");
            self.expect_type(other, ty)?;
            self.expression(ty, Expression::new(Opcode::Sub, &operands))
        })
    }

    /// Inline assembly of a function type, to pass to
    /// [`call_indirect`](crate::FunctionBuilder::call_indirect).
    #[track_caller]
    pub fn inline_asm(
        &self,
        ty: Type,
        template: &str,
        constraints: &str,
        options: AsmOptions,
    ) -> Value {
        self.constant("inline_asm", || {
            let asm = InlineAsm {
                function_type: self.raw_function_type(ty)?,
                template: template.as_bytes().into(),
                constraints: constraints.as_bytes().into(),
                side_effects: options.has(AsmOptions::SIDE_EFFECTS),
                align_stack: options.has(AsmOptions::ALIGN_STACK),
                intel_dialect: options.has(AsmOptions::INTEL_DIALECT),
                can_unwind: options.has(AsmOptions::UNWIND),
            };
            check_inline_asm(&self.ir, &asm)?;
            Ok((self.ir).make_constant(ir::Type::PTR, ConstantKind::InlineAsm(&asm)))
        })
    }

    #[track_caller]
    fn constant(&self, method: &'static str, make: impl FnOnce() -> Result<Constant>) -> Value {
        self.attempt(method, || Ok(self.wrap_constant(make()?)))
    }

    fn expression(&self, ty: ir::Type, expression: Expression) -> Result<Constant> {
        let mut depths = self.depths.borrow_mut();
        let inner = expression.operands.iter().filter_map(|it| depths.get(it));
        let depth = 1 + inner.max().unwrap_or(&0);
        ensure!(
            depth <= MAX_NESTING,
            "this nests past the limit of {MAX_NESTING} levels"
        );
        let constant = self.ir.expression(ty, &expression);
        depths.insert(constant, depth);
        Ok(constant)
    }

    fn int_type(&self, ty: Type) -> Result<ir::Type> {
        self.type_that(ty, "an integer", |ty| self.ir.types.scalar(ty).is_int())
    }

    fn float_type(&self, ty: Type) -> Result<ir::Type> {
        self.type_that(ty, "a floating-point", |ty| {
            self.ir.types.scalar(ty).is_float()
        })
    }

    pub(crate) fn value_type(&self, ty: Type) -> Result<ir::Type> {
        self.type_that(ty, "a value's", |ty| {
            is_first_class(&self.ir.types, ty) && ty != ir::Type::METADATA
        })
    }

    pub(crate) fn raw_function_type(&self, ty: Type) -> Result<ir::Type> {
        self.type_that(ty, "a function", ir::Type::is_function)
    }

    fn type_that(&self, ty: Type, kind: &str, test: impl Fn(ir::Type) -> bool) -> Result<ir::Type> {
        let ty = self.raw_type(ty)?;
        ensure!(test(ty), "{} is not {kind} type", self.ir.types.display(ty));
        Ok(ty)
    }
}
