//! C functions by their source signature, and the oracle's answers for those who want them.

use std::sync::Arc;

use lindworm_abi::{self as abi, CSignature, CType, Disposition};
use lindworm_ir::{self as ir, Result};

use crate::{Attribute, Function, ModuleBuilder, Position, Type};

/// A source signature with its lowering.
pub(crate) struct CFunction {
    pub signature: CSignature,
    pub lowering: abi::Lowering,
}

/// The IR form of a C signature on a module's target: what clang would declare.
///
/// The builder applies this itself, in [`declare_c`](ModuleBuilder::declare_c) and
/// [`call_c`](crate::FunctionBuilder::call_c).
///
/// ```
/// use lindworm::{CSignature, CType, Disposition, ModuleBuilder};
///
/// let point = CType::structure(&[CType::FLOAT, CType::FLOAT, CType::FLOAT]);
/// let signature = CSignature::new(CType::VOID, &[point]);
///
/// let linux = ModuleBuilder::for_target("x86_64-linux-gnu");
/// let lowering = linux.lower(&signature)?;
/// assert_eq!(linux.type_name(lowering.function_type), "void (<2 x float>, float)");
///
/// let windows = ModuleBuilder::for_target("x86_64-pc-windows-msvc");
/// let lowering = windows.lower(&signature)?;
/// assert_eq!(lowering.parameters[0].disposition, Disposition::ByReference);
/// # Ok::<(), lindworm::Error>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lowering {
    /// The type to declare the function with, and to call it as.
    pub function_type: Type,
    /// What the declaration and every call must state.
    pub attributes: Vec<(Position, Attribute)>,
    /// How the result travels.
    pub result: Passing,
    /// How each parameter travels, and each extra argument after its promotion.
    pub parameters: Vec<Passing>,
}

/// How one parameter or result of a C function travels.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Passing {
    /// In which way.
    pub disposition: Disposition,
    /// The IR values that a direct value is cut into, each with the offset of its bytes. One may
    /// reach past the C value's end. A result of two parts is returned as a struct.
    pub parts: Vec<(u64, Type)>,
    /// The first IR parameter that it takes, if it takes any.
    pub first_slot: Option<usize>,
}

/// C functions.
impl ModuleBuilder {
    /// Declares a function by its C signature, or finds the one that has this name and is passed
    /// the same values in the same way.
    ///
    /// [`call`](crate::FunctionBuilder::call), [`parameter`](crate::FunctionBuilder::parameter)
    /// and [`ret`](crate::FunctionBuilder::ret) then deal in the source's values, and do what the
    /// target's ABI asks. A scalar is an IR value. An aggregate is given as its address or as an
    /// IR value, and received as the address of a copy that the receiver may change.
    ///
    /// ```
    /// use lindworm::{CSignature, CType, Jit, Module, ModuleBuilder, Type};
    ///
    /// let div_t = CType::structure(&[CType::I32, CType::I32]);
    /// let two_ints = [CType::I32, CType::I32];
    /// let mut module = ModuleBuilder::new();
    /// let div = module.declare_c("div", &CSignature::new(div_t.clone(), &two_ints));
    /// let rest = module.declare_c("rest", &CSignature::new(CType::I32, &two_ints));
    ///
    /// let mut f = module.define(rest);
    /// let both = f.call(div, &[f.parameter(0), f.parameter(1)]);
    /// let address = f.c_field(&div_t, both, 1);
    /// let remainder = f.load(Type::I32, address);
    /// f.ret(remainder);
    /// f.finish()?;
    ///
    /// let loaded = Jit::new().add(&Module::build(module)?)?;
    /// let rest = loaded.routine::<unsafe extern "C" fn(i32, i32) -> i32>("rest")?;
    /// assert_eq!(unsafe { rest(17, 5) }, 2);
    /// # Ok::<(), lindworm::Error>(())
    /// ```
    #[track_caller]
    pub fn declare_c(&mut self, name: &str, signature: &CSignature) -> Function {
        self.change("declare_c", |module| {
            let count = signature.parameters().len();
            ensure!(
                signature.named_count().is_none_or(|named| named == count),
                "extra arguments belong to a call, not to a declaration"
            );
            let (source, found) = (module.c_function(signature)?, module.find_function(name));
            let function = module.declare_function(name, source.lowering.function_type)?;
            if found.is_some() {
                let known = module.source_signature(function);
                let is_same = known.is_some_and(|known| known.passes_like(&source));
                ensure!(is_same, "`{name}` has another signature");
            } else {
                module.ir.function_mut(function).attributes = source.lowering.attributes;
                module.functions.entry(function).or_default().source = Some(Arc::new(source));
            }
            Ok(Function(function, module.stamp))
        })
    }

    /// The IR type of a C value. A struct's fields keep their numbers, unless something in it is
    /// [`aligned`](CType::aligned). A union is a struct of integers, and a `bool` member an `i8`.
    #[track_caller]
    pub fn c_type(&self, ty: &CType) -> Type {
        self.attempt("c_type", || Ok(self.wrap_type(self.raw_c_type(ty)?)))
    }

    /// Asks the oracle how the module's target passes the values of a C signature.
    pub fn lower(&self, signature: &CSignature) -> crate::Result<Lowering> {
        self.error().map_or(Ok(()), Err)?;
        let function = self.c_function(signature).map_err(crate::public_error)?;
        let lowering = function.lowering;
        let passing = |passing: &abi::Passing| {
            let part = |part: &abi::Part| (part.offset, self.wrap_type(part.ty));
            Passing {
                disposition: passing.disposition,
                parts: passing.parts.iter().map(part).collect(),
                first_slot: passing.first_slot,
            }
        };
        let (table, list) = (&self.ir.attributes, lowering.attributes);
        let slots = (0..).map(Position::Parameter).zip(table.parameters(list));
        let mut attributes = Vec::new();
        for (position, &set) in slots.chain([(Position::Result, &table.result(list))]) {
            for member in table.members(set) {
                attributes.push((position, self.wrap_attribute(member)));
            }
        }
        Ok(Lowering {
            function_type: self.wrap_type(lowering.function_type),
            attributes,
            result: passing(&lowering.result),
            parameters: lowering.parameters.iter().map(passing).collect(),
        })
    }

    fn wrap_attribute(&self, attribute: &ir::attributes::Attribute) -> Attribute {
        match *attribute {
            ir::attributes::Attribute::Type(kind, ty) => {
                Attribute::typed(kind.name(), self.wrap_type(ty))
            }
            _ => Attribute::new(Ok(attribute.clone())),
        }
    }

    pub(crate) fn raw_c_type(&self, ty: &CType) -> Result<ir::Type> {
        self.abi.check(ty)?;
        self.c_types.borrow_mut().ir_type(&self.ir.types, ty)
    }

    pub(crate) fn c_function(&self, signature: &CSignature) -> Result<CFunction> {
        let map = &mut self.c_types.borrow_mut();
        Ok(CFunction {
            lowering: abi::lower(self.abi, &self.ir, map, signature)?,
            signature: signature.clone(),
        })
    }

    pub(crate) fn source_signature(&self, function: ir::Global) -> Option<Arc<CFunction>> {
        self.functions.get(&function)?.source.clone()
    }
}

impl CFunction {
    fn passes_like(&self, other: &Self) -> bool {
        let values = |it: &Self| {
            let all = it.lowering.parameters.iter().chain([&it.lowering.result]);
            all.map(|passing| passing.ty).collect::<Vec<_>>()
        };
        self.lowering.attributes == other.lowering.attributes && values(self) == values(other)
    }
}
