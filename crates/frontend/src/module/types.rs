//! Compound types, and what can be asked of any type.

use lindworm_ir::verify::{check_compound_type, check_nesting};
use lindworm_ir::{self as ir, Error, LayoutError, Result};

use crate::{ModuleBuilder, Type};

/// Types.
impl ModuleBuilder {
    /// `<lanes x element>`
    #[track_caller]
    pub fn vector_type(&self, element: Type, lanes: u32) -> Type {
        self.attempt("vector_type", || {
            self.checked(self.ir.types.vector(self.raw_type(element)?, lanes))
        })
    }

    /// `[length x element]`
    #[track_caller]
    pub fn array_type(&self, element: Type, length: u64) -> Type {
        self.attempt("array_type", || {
            self.checked(self.ir.types.array(self.raw_type(element)?, length))
        })
    }

    /// `{ fields }`
    #[track_caller]
    pub fn struct_type(&self, fields: &[Type]) -> Type {
        self.attempt("struct_type", || self.literal_struct(fields, false))
    }

    /// `<{ fields }>`, which has no padding.
    #[track_caller]
    pub fn packed_struct_type(&self, fields: &[Type]) -> Type {
        self.attempt("packed_struct_type", || self.literal_struct(fields, true))
    }

    /// `%name = type { fields }`, which is equal to no other type. The name must be new.
    #[track_caller]
    pub fn named_struct_type(&mut self, name: &str, fields: &[Type]) -> Type {
        self.change("named_struct_type", |module| {
            let is_new = !name.is_empty() && module.struct_names.insert(name.into());
            ensure!(is_new, "the name `{name}` is empty or taken");
            let (types, fields) = (&module.ir.types, module.raw_types(fields)?);
            let ty = types.identified_struct(name.as_bytes());
            types.set_fields(ty, &fields, false);
            check_nesting(types, &[ty]).map_err(|(_, error)| error)?;
            module.checked(ty)
        })
    }

    /// `result (parameters)`, with each value placed as LLVM would. For a function that C calls or
    /// defines, use [`declare_c`](Self::declare_c): an IR struct does not travel as a C one does.
    #[track_caller]
    pub fn function_type(&self, result: Type, parameters: &[Type]) -> Type {
        self.attempt("function_type", || {
            self.signature(result, parameters, false)
        })
    }

    /// `result (parameters, ...)`
    #[track_caller]
    pub fn variadic_type(&self, result: Type, parameters: &[Type]) -> Type {
        self.attempt("variadic_type", || self.signature(result, parameters, true))
    }

    /// The distance in bytes between neighbours in an array of a type.
    #[track_caller]
    pub fn size_of(&self, ty: Type) -> u64 {
        self.attempt("size_of", || {
            Ok(self.ir.types.layout(self.raw_type(ty)?)?.size)
        })
    }

    /// The alignment of a type, in bytes.
    #[track_caller]
    pub fn align_of(&self, ty: Type) -> u64 {
        let align = || Ok(self.natural_align(self.raw_type(ty)?)?.bytes());
        self.attempt("align_of", align).max(1)
    }

    /// The offset in bytes of a struct's field.
    #[track_caller]
    pub fn offset_of(&self, ty: Type, field: u32) -> u64 {
        self.attempt("offset_of", || {
            let ty = self.raw_type(ty)?;
            ensure!(ty.is_struct(), "this type is not a struct");
            let offset = self.ir.types.field_offsets(ty)?.get(field as usize);
            offset.copied().ok_or_else(|| Error::new("no such field"))
        })
    }

    /// The number of fields, elements or lanes of a struct, array or vector type.
    #[track_caller]
    pub fn element_count(&self, ty: Type) -> Option<u64> {
        self.attempt("element_count", || {
            Ok(self.ir.types.element_count(self.raw_type(ty)?))
        })
    }

    /// The type of a field, element or lane, if there is one at `index`.
    #[track_caller]
    pub fn element_type(&self, ty: Type, index: u64) -> Option<Type> {
        self.attempt("element_type", || {
            let element = self.ir.types.element(self.raw_type(ty)?, index);
            Ok(element.map(|element| self.wrap_type(element)))
        })
    }

    /// A type as the text format writes it.
    #[track_caller]
    pub fn type_name(&self, ty: Type) -> String {
        let name = || Ok(Some(self.ir.types.display(self.raw_type(ty)?).to_string()));
        self.attempt("type_name", name).unwrap_or_default()
    }

    pub(crate) fn natural_align(&self, ty: ir::Type) -> Result<ir::Align> {
        alignment(self.ir.types.layout(ty)?.align)
    }

    fn literal_struct(&self, fields: &[Type], packed: bool) -> Result<Type> {
        self.checked((self.ir.types).literal_struct(&self.raw_types(fields)?, packed))
    }

    fn signature(&self, result: Type, parameters: &[Type], variadic: bool) -> Result<Type> {
        let (result, parameters) = (self.raw_type(result)?, self.raw_types(parameters)?);
        self.checked(self.ir.types.function(result, &parameters, variadic))
    }

    fn checked(&self, ty: ir::Type) -> Result<Type> {
        check_compound_type(&self.ir.types, ty)?;
        if !ty.is_function() {
            self.ir.types.layout(ty).map_err(|error| match error {
                LayoutError::Unsized => Error::new("a field or element needs a size"),
                other => other.into(),
            })?;
        }
        Ok(self.wrap_type(ty))
    }
}

pub(crate) fn alignment(bytes: u64) -> Result<ir::Align> {
    let wrong = || {
        Error::new(format!(
            "an alignment of {bytes} is no power of two up to 2^32"
        ))
    };
    ir::Align::new(bytes).ok_or_else(wrong)
}
