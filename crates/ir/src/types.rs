//! Types.
//!
//! The id of an integer, pointer or other scalar type says all there is to know about it, so the
//! common questions need no table. Compound types are interned in the module's [`Types`].

use std::fmt;
use std::sync::OnceLock;

use crate::DataLayout;
use crate::layout::CachedLayout;
use crate::store::Interner;

const PAYLOAD_BITS: u32 = 28;

const SIMPLE: u32 = 0;
const FLOAT: u32 = 1;
const INT: u32 = 2;
const POINTER: u32 = 3;
const VECTOR: u32 = 4;
const ARRAY: u32 = 5;
const STRUCT: u32 = 6;
const FUNCTION: u32 = 7;
const TARGET: u32 = 8;

/// A type. Two types are the same if and only if their ids are equal.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);

/// Each type that is written as one keyword, with its width if it is a floating-point type.
const KEYWORDS: [(&str, u32); 12] = [
    ("void", 0),
    ("label", 0),
    ("metadata", 0),
    ("token", 0),
    ("x86_amx", 0),
    ("half", 16),
    ("bfloat", 16),
    ("float", 32),
    ("double", 64),
    ("x86_fp80", 80),
    ("fp128", 128),
    ("ppc_fp128", 128),
];

#[allow(missing_docs, reason = "each is named after LLVM's keyword")]
impl Type {
    pub const VOID: Self = Self::new(SIMPLE, 0);
    pub const LABEL: Self = Self::new(SIMPLE, 1);
    pub const METADATA: Self = Self::new(SIMPLE, 2);
    pub const TOKEN: Self = Self::new(SIMPLE, 3);
    pub const X86_AMX: Self = Self::new(SIMPLE, 4);
    pub const HALF: Self = Self::new(FLOAT, 5);
    pub const BFLOAT: Self = Self::new(FLOAT, 6);
    pub const FLOAT: Self = Self::new(FLOAT, 7);
    pub const DOUBLE: Self = Self::new(FLOAT, 8);
    pub const X86_FP80: Self = Self::new(FLOAT, 9);
    pub const FP128: Self = Self::new(FLOAT, 10);
    pub const PPC_FP128: Self = Self::new(FLOAT, 11);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const I128: Self = Self::int(128);
    pub const PTR: Self = Self::pointer(0);
}

impl Type {
    /// The widest integer type that LLVM allows.
    pub const MAX_INT_BITS: u32 = 1 << 23;
    /// The highest address space that LLVM allows.
    pub const MAX_ADDRESS_SPACE: u32 = (1 << 24) - 1;

    const fn new(tag: u32, payload: u32) -> Self {
        Self(tag << PAYLOAD_BITS | payload)
    }

    #[inline]
    const fn tag(self) -> u32 {
        self.0 >> PAYLOAD_BITS
    }

    #[inline]
    const fn payload(self) -> u32 {
        self.0 & ((1 << PAYLOAD_BITS) - 1)
    }

    /// The integer type of a width from 1 to [`MAX_INT_BITS`](Self::MAX_INT_BITS).
    #[inline]
    pub const fn int(bits: u32) -> Self {
        debug_assert!(bits >= 1 && bits <= Self::MAX_INT_BITS);
        Self::new(INT, bits)
    }

    /// The pointer type of an address space up to [`MAX_ADDRESS_SPACE`](Self::MAX_ADDRESS_SPACE).
    #[inline]
    pub const fn pointer(address_space: u32) -> Self {
        debug_assert!(address_space <= Self::MAX_ADDRESS_SPACE);
        Self::new(POINTER, address_space)
    }

    /// The width of an integer type.
    #[inline]
    pub fn int_bits(self) -> Option<u32> {
        self.is_int().then_some(self.payload())
    }

    /// The width of a floating-point type.
    #[inline]
    pub fn float_bits(self) -> Option<u32> {
        self.is_float().then(|| KEYWORDS[self.payload() as usize].1)
    }

    /// The address space of a pointer type.
    #[inline]
    pub fn address_space(self) -> Option<u32> {
        self.is_pointer().then_some(self.payload())
    }

    /// The keyword of a type that is written as one, integers and pointers aside.
    pub fn keyword(self) -> Option<&'static str> {
        (self.tag() <= FLOAT).then(|| KEYWORDS[self.payload() as usize].0)
    }

    /// Whether this is an integer type.
    #[inline]
    pub fn is_int(self) -> bool {
        self.tag() == INT
    }

    /// Whether this is a floating-point type.
    #[inline]
    pub fn is_float(self) -> bool {
        self.tag() == FLOAT
    }

    /// Whether this is a pointer type.
    #[inline]
    pub fn is_pointer(self) -> bool {
        self.tag() == POINTER
    }

    /// Whether this is an integer, floating-point or pointer type.
    #[inline]
    pub fn is_scalar(self) -> bool {
        (FLOAT..=POINTER).contains(&self.tag())
    }

    /// Whether this is a vector type, fixed or scalable.
    #[inline]
    pub fn is_vector(self) -> bool {
        self.tag() == VECTOR
    }

    /// Whether this is an array type.
    #[inline]
    pub fn is_array(self) -> bool {
        self.tag() == ARRAY
    }

    /// Whether this is a struct type.
    #[inline]
    pub fn is_struct(self) -> bool {
        self.tag() == STRUCT
    }

    /// Whether this is an array or struct type.
    #[inline]
    pub fn is_aggregate(self) -> bool {
        self.is_array() || self.is_struct()
    }

    /// Whether this is a function type.
    #[inline]
    pub fn is_function(self) -> bool {
        self.tag() == FUNCTION
    }

    /// Whether this is a target extension type.
    #[inline]
    pub fn is_target(self) -> bool {
        self.tag() == TARGET
    }

    /// The position among the module's compound types, for side tables. Scalars have none.
    #[inline]
    pub fn compound_index(self) -> Option<usize> {
        (self.tag() >= VECTOR).then_some(self.payload() as usize)
    }

    /// The id as a number, for packing and hashing. It must never reach the output.
    #[inline]
    pub fn bits(self) -> u32 {
        self.0
    }

    /// The type whose [`bits`](Self::bits) these are.
    #[inline]
    pub fn from_bits(bits: u32) -> Self {
        Self(bits)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.tag(), self.payload()) {
            (SIMPLE | FLOAT, index) => formatter.write_str(KEYWORDS[index as usize].0),
            (INT, bits) => write!(formatter, "i{bits}"),
            (POINTER, 0) => formatter.write_str("ptr"),
            (POINTER, space) => write!(formatter, "ptr addrspace({space})"),
            (_, index) => write!(formatter, "Type({index})"),
        }
    }
}

/// `<lanes x element>` or `<vscale x lanes x element>`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorType {
    /// The type of a lane.
    pub element: Type,
    /// The number of lanes; the least number, if scalable.
    pub lanes: u32,
    /// Whether the lanes are multiplied by `vscale`.
    pub scalable: bool,
}

/// A struct type, literal or identified.
#[derive(Clone, Copy, Debug)]
pub struct StructType<'a> {
    /// `None` if literal. An identified struct that goes by a number has an empty name.
    pub name: Option<&'a [u8]>,
    /// Empty if opaque.
    pub fields: &'a [Type],
    /// Whether there is no padding.
    pub packed: bool,
    /// Whether it is identified and has been given no fields.
    pub opaque: bool,
}

/// The type of a function or call.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionType {
    /// What it returns, or `void`.
    pub result: Type,
    /// The fixed parameters.
    pub parameters: Box<[Type]>,
    /// Whether more arguments may follow.
    pub variadic: bool,
}

/// `target("name", types..., integers...)`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TargetType {
    /// Such as `spirv.Image`.
    pub name: Box<[u8]>,
    /// The type parameters.
    pub types: Box<[Type]>,
    /// The integer parameters.
    pub integers: Box<[u32]>,
}

/// What a [`Type`] is.
#[derive(Clone, Copy, Debug)]
pub enum TypeKind<'a> {
    /// `void`, `label`, `metadata`, `token` or `x86_amx`: see [`Type::keyword`].
    Simple,
    /// One of the floating-point types.
    Float,
    /// An integer of this width.
    Int(u32),
    /// A pointer into this address space.
    Pointer(u32),
    /// A vector.
    Vector(VectorType),
    /// An array: its element type and its length.
    Array(Type, u64),
    /// A struct.
    Struct(StructType<'a>),
    /// A function.
    Function(&'a FunctionType),
    /// A target extension type.
    Target(&'a TargetType),
}

#[derive(Clone, PartialEq)]
enum Compound {
    Vector(VectorType),
    Array(Type, u64),
    Literal(Box<[Type]>, bool),
    Identified(Box<[u8]>, OnceLock<(Box<[Type]>, bool)>),
    Function(FunctionType),
    Target(Box<TargetType>),
}

#[derive(Clone)]
struct Entry {
    compound: Compound,
    layout: OnceLock<CachedLayout>,
}

impl From<Compound> for Entry {
    fn from(compound: Compound) -> Self {
        let layout = OnceLock::new();
        Self { compound, layout }
    }
}

/// A module's compound types, and the data layout that gives every type its size.
#[derive(Clone, Default)]
pub struct Types {
    entries: Interner<Entry>,
    data_layout: DataLayout,
}

impl Types {
    pub(crate) fn settle(&mut self) {
        self.entries.settle();
    }

    fn intern(
        &self,
        tag: u32,
        key: impl std::hash::Hash,
        matches: impl Fn(&Compound) -> bool,
        make: impl FnOnce() -> Compound,
    ) -> Type {
        let matches = |entry: &Entry| matches(&entry.compound);
        let index = self.entries.intern_with(key, matches, || make().into());
        Type::new(tag, index)
    }

    /// `<lanes x element>`.
    pub fn vector(&self, element: Type, lanes: u32) -> Type {
        self.vector_of(VectorType {
            element,
            lanes,
            scalable: false,
        })
    }

    /// A fixed or scalable vector type.
    pub fn vector_of(&self, vector: VectorType) -> Type {
        let make = || Compound::Vector(vector);
        self.intern(VECTOR, vector, |other| *other == make(), make)
    }

    /// `[length x element]`.
    pub fn array(&self, element: Type, length: u64) -> Type {
        let make = || Compound::Array(element, length);
        self.intern(ARRAY, (length, element), |other| *other == make(), make)
    }

    /// `{ fields }` or `<{ fields }>`.
    pub fn literal_struct(&self, fields: &[Type], packed: bool) -> Type {
        let matches = |other: &Compound| match other {
            Compound::Literal(others, is_packed) => **others == *fields && *is_packed == packed,
            _ => false,
        };
        let make = || Compound::Literal(fields.into(), packed);
        self.intern(STRUCT, fields, matches, make)
    }

    /// A new, opaque struct type that is equal to no other. The caller keeps names unique.
    pub fn identified_struct(&self, name: &[u8]) -> Type {
        let compound = Compound::Identified(name.into(), OnceLock::new());
        Type::new(STRUCT, self.entries.push_distinct(compound.into()))
    }

    /// Gives an opaque struct its fields. Returns `false`, and changes nothing, for any other type.
    pub fn set_fields(&self, ty: Type, fields: &[Type], packed: bool) -> bool {
        match self.compound(ty) {
            Some(Compound::Identified(_, body)) => body.set((fields.into(), packed)).is_ok(),
            _ => false,
        }
    }

    /// Makes an identified struct opaque again. Whatever holds it changes its layout too.
    pub fn clear_fields(&mut self, ty: Type) {
        if let Compound::Identified(_, body) = &mut self.entries.distinct_mut(ty.payload()).compound
            && body.take().is_some()
        {
            self.set_data_layout(self.data_layout.clone());
        }
    }

    /// The identified structs, with their names.
    pub fn identified_structs(&self) -> impl Iterator<Item = (&[u8], Type)> {
        (0..self.entries.len()).filter_map(|index| match &self.entries[index].compound {
            Compound::Identified(name, _) => Some((&**name, Type::new(STRUCT, index))),
            _ => None,
        })
    }

    /// Renames an identified struct.
    pub fn rename_struct(&mut self, ty: Type, name: &[u8]) {
        match &mut self.entries.distinct_mut(ty.payload()).compound {
            Compound::Identified(old, _) if ty.is_struct() => *old = name.into(),
            _ => panic!("only identified structs have names"),
        }
    }

    /// `result (parameters)` or `result (parameters, ...)`.
    pub fn function(&self, result: Type, parameters: &[Type], variadic: bool) -> Type {
        let matches = |other: &Compound| match other {
            Compound::Function(other) => {
                (other.result, &*other.parameters, other.variadic) == (result, parameters, variadic)
            }
            _ => false,
        };
        let make = || {
            Compound::Function(FunctionType {
                result,
                parameters: parameters.into(),
                variadic,
            })
        };
        self.intern(FUNCTION, (result, parameters), matches, make)
    }

    /// A target extension type.
    pub fn target(&self, target: &TargetType) -> Type {
        let matches =
            |other: &Compound| matches!(other, Compound::Target(other) if **other == *target);
        let make = || Compound::Target(Box::new(target.clone()));
        self.intern(TARGET, target, matches, make)
    }

    #[inline]
    fn compound(&self, ty: Type) -> Option<&Compound> {
        (ty.tag() >= VECTOR).then(|| &self.entries[ty.payload()].compound)
    }

    /// What a type is.
    #[inline]
    pub fn kind(&self, ty: Type) -> TypeKind<'_> {
        match self.compound(ty) {
            None => match ty.tag() {
                INT => TypeKind::Int(ty.payload()),
                POINTER => TypeKind::Pointer(ty.payload()),
                FLOAT => TypeKind::Float,
                _ => TypeKind::Simple,
            },
            Some(&Compound::Vector(vector)) => TypeKind::Vector(vector),
            Some(&Compound::Array(element, length)) => TypeKind::Array(element, length),
            Some(Compound::Literal(fields, packed)) => TypeKind::Struct(StructType {
                name: None,
                fields,
                packed: *packed,
                opaque: false,
            }),
            Some(Compound::Identified(name, body)) => TypeKind::Struct(StructType {
                name: Some(name),
                fields: body.get().map_or(&[], |(fields, _)| fields),
                packed: body.get().is_some_and(|&(_, packed)| packed),
                opaque: body.get().is_none(),
            }),
            Some(Compound::Function(function)) => TypeKind::Function(function),
            Some(Compound::Target(target)) => TypeKind::Target(target),
        }
    }

    /// The shape of a vector type.
    #[inline]
    pub fn as_vector(&self, ty: Type) -> Option<VectorType> {
        match ty.is_vector().then(|| self.compound(ty))? {
            Some(&Compound::Vector(vector)) => Some(vector),
            _ => None,
        }
    }

    /// The fields of a struct type.
    #[inline]
    pub fn as_struct(&self, ty: Type) -> Option<StructType<'_>> {
        match ty.is_struct().then(|| self.kind(ty))? {
            TypeKind::Struct(fields) => Some(fields),
            _ => None,
        }
    }

    /// The signature of a function type.
    #[inline]
    pub fn as_function(&self, ty: Type) -> Option<&FunctionType> {
        match self.compound(ty)? {
            Compound::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The signature of a type that is known to be a function type.
    #[inline]
    pub fn signature(&self, ty: Type) -> &FunctionType {
        self.as_function(ty).expect("a function type")
    }

    /// A vector's lane type, or else the type itself.
    #[inline]
    pub fn scalar(&self, ty: Type) -> Type {
        self.as_vector(ty).map_or(ty, |vector| vector.element)
    }

    /// `scalar`, or a vector of it with as many lanes as `shape` has.
    #[inline]
    pub fn with_scalar(&self, shape: Type, scalar: Type) -> Type {
        let with_lanes = |vector| {
            self.vector_of(VectorType {
                element: scalar,
                ..vector
            })
        };
        self.as_vector(shape).map_or(scalar, with_lanes)
    }

    /// The number of fields, elements or lanes of a struct, array or fixed vector.
    pub fn element_count(&self, ty: Type) -> Option<u64> {
        match self.kind(ty) {
            TypeKind::Vector(vector) if !vector.scalable => Some(vector.lanes.into()),
            TypeKind::Array(_, length) => Some(length),
            TypeKind::Struct(fields) => Some(fields.fields.len() as u64),
            _ => None,
        }
    }

    /// The type of a field, element or lane, if there is one at `index`.
    #[inline]
    pub fn element(&self, ty: Type, index: u64) -> Option<Type> {
        match self.kind(ty) {
            TypeKind::Vector(vector) => (index < vector.lanes.into()).then_some(vector.element),
            TypeKind::Array(element, length) => (index < length).then_some(element),
            TypeKind::Struct(fields) => fields.fields.get(index as usize).copied(),
            _ => None,
        }
    }

    /// The width of a scalar or vector; for a scalable vector, its least width.
    pub fn bit_width(&self, ty: Type) -> Option<u64> {
        match self.kind(ty) {
            TypeKind::Float => ty.float_bits().map(u64::from),
            TypeKind::Int(bits) => Some(bits.into()),
            TypeKind::Pointer(space) => Some(self.data_layout.pointer_bits(space).into()),
            TypeKind::Vector(vector) => {
                Some(self.bit_width(vector.element)? * u64::from(vector.lanes))
            }
            _ => None,
        }
    }

    /// The rules for sizes and alignments.
    #[inline]
    pub fn data_layout(&self) -> &DataLayout {
        &self.data_layout
    }

    /// Changes the rules for sizes and alignments.
    pub fn set_data_layout(&mut self, data_layout: DataLayout) {
        self.data_layout = data_layout;
        for index in 0..self.entries.len() {
            self.entries.distinct_mut(index).layout.take();
        }
    }

    #[inline]
    pub(crate) fn layout_cache(&self, compound: Type) -> &OnceLock<CachedLayout> {
        &self.entries[compound.payload()].layout
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn structure_decides_equality_except_for_identified_structs() {
        let types = Types::default();
        let pair = [Type::I32, Type::PTR];
        let literal = |packed| types.literal_struct(&pair, packed);
        assert_eq!(literal(false), literal(false));
        assert_ne!(literal(false), literal(true));
        assert_ne!(types.identified_struct(b""), types.identified_struct(b""));
        assert_ne!(types.array(Type::I8, 4), types.vector(Type::I8, 4));
    }

    #[test]
    fn an_opaque_struct_gets_its_fields_once() {
        let types = Types::default();
        let ty = types.identified_struct(b"node");
        assert!(types.as_struct(ty).unwrap().opaque);
        assert!(types.set_fields(ty, &[Type::I8], false));
        assert!(!types.set_fields(ty, &[Type::I16], false));
        assert_eq!(types.element(ty, 0), Some(Type::I8));
    }
}
