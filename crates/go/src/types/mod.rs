//! Go's types. They are interned, so identical types have one id.

mod facts;
mod names;

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::source::RUNTIME;
use crate::tree::FunctionId;

pub use facts::MAX_NESTING;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Ty(u32);

macro_rules! basics {
    ($($variant:ident $constant:ident $name:literal $bits:literal,)*) => {
        /// The types without parts. The numbers of the typed ones are their kinds at run time.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum Basic { $($variant),* }

        impl Basic {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }

            pub fn bits(self) -> u32 {
                match self { $(Self::$variant => $bits),* }
            }
        }

        #[allow(dead_code)]
        impl Ty {
            $(pub const $constant: Self = Self(Basic::$variant as u32);)*
        }
    };
}

basics! {
    Bool BOOL "bool" 8,
    Int INT "int" 64,
    Int8 INT8 "int8" 8,
    Int16 INT16 "int16" 16,
    Int32 INT32 "int32" 32,
    Int64 INT64 "int64" 64,
    Uint UINT "uint" 64,
    Uint8 UINT8 "uint8" 8,
    Uint16 UINT16 "uint16" 16,
    Uint32 UINT32 "uint32" 32,
    Uint64 UINT64 "uint64" 64,
    Uintptr UINTPTR "uintptr" 64,
    Float32 FLOAT32 "float32" 32,
    Float64 FLOAT64 "float64" 64,
    Complex64 COMPLEX64 "complex64" 64,
    Complex128 COMPLEX128 "complex128" 128,
    String STRING "string" 128,
    RawPointer RAW_POINTER "rawPointer" 64,
    StackPointer STACK_POINTER "stackPointer" 64,
    UntypedBool UNTYPED_BOOL "untyped bool" 0,
    UntypedInt UNTYPED_INT "untyped int" 0,
    UntypedRune UNTYPED_RUNE "untyped rune" 0,
    UntypedFloat UNTYPED_FLOAT "untyped float" 0,
    UntypedComplex UNTYPED_COMPLEX "untyped complex" 0,
    UntypedString UNTYPED_STRING "untyped string" 0,
    Nil NIL "untyped nil" 0,
}

impl Basic {
    pub fn is_bool(self) -> bool {
        matches!(self, Self::Bool | Self::UntypedBool)
    }

    pub fn is_string(self) -> bool {
        matches!(self, Self::String | Self::UntypedString)
    }

    pub fn is_integer(self) -> bool {
        (Self::Int..=Self::Uintptr).contains(&self)
            || matches!(self, Self::UntypedInt | Self::UntypedRune)
    }

    pub fn is_unsigned(self) -> bool {
        (Self::Uint..=Self::Uintptr).contains(&self)
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::Float32 | Self::Float64 | Self::UntypedFloat)
    }

    pub fn is_complex(self) -> bool {
        matches!(
            self,
            Self::Complex64 | Self::Complex128 | Self::UntypedComplex
        )
    }

    pub fn is_numeric(self) -> bool {
        self.is_integer() || self.is_float() || self.is_complex()
    }

    pub fn is_ordered(self) -> bool {
        self.is_integer() || self.is_float() || self.is_string()
    }

    pub fn is_untyped(self) -> bool {
        self >= Self::UntypedBool
    }
}

impl Default for Ty {
    fn default() -> Self {
        Self::VOID
    }
}

impl Ty {
    /// The tuple of nothing.
    pub const VOID: Self = Self(Basic::ALL.len() as u32);
    /// `interface{}`
    pub const ANY: Self = Self(Self::VOID.0 + 1);

    pub fn is_untyped(self) -> bool {
        (Self::UNTYPED_BOOL.0..=Self::NIL.0).contains(&self.0)
    }

    /// The type that an untyped value takes where nothing asks for another.
    pub fn or_default(self) -> Self {
        match self {
            Self::UNTYPED_BOOL => Self::BOOL,
            Self::UNTYPED_INT => Self::INT,
            Self::UNTYPED_RUNE => Self::INT32,
            Self::UNTYPED_FLOAT => Self::FLOAT64,
            Self::UNTYPED_COMPLEX => Self::COMPLEX128,
            Self::UNTYPED_STRING => Self::STRING,
            _ => self,
        }
    }
}

/// The name of a field or method. One that is not exported is either the user's or the library's.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name {
    pub package: Option<usize>,
    pub text: Rc<str>,
}

impl Name {
    pub fn new(text: &str, package: usize) -> Self {
        Self {
            package: (!is_exported(text)).then_some(package.min(RUNTIME)),
            text: text.into(),
        }
    }
}

pub fn is_exported(name: &str) -> bool {
    name.starts_with(char::is_uppercase)
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: Name,
    pub ty: Ty,
    pub is_embedded: bool,
    pub tag: Option<Rc<[u8]>>,
}

/// A method that an interface asks for.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Selector {
    pub name: Name,
    pub ty: Ty,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Signature {
    pub parameters: Vec<Ty>,
    pub results: Vec<Ty>,
    pub is_variadic: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Basic(Basic),
    Named(usize),
    Pointer(Ty),
    Slice(Ty),
    Array(Ty, u64),
    Map(Ty, Ty),
    Function(Rc<Signature>),
    Struct(Rc<[Field]>),
    /// Its methods are sorted by name.
    Interface(Rc<[Selector]>),
    /// The results of a call.
    Tuple(Rc<[Ty]>),
}

impl Kind {
    /// The types that it is spelled with.
    fn parts(&self) -> Vec<Ty> {
        match self {
            Self::Basic(_) | Self::Named(_) => Vec::new(),
            Self::Pointer(only) | Self::Slice(only) | Self::Array(only, _) => vec![*only],
            Self::Map(key, element) => vec![*key, *element],
            Self::Function(signature) => [&signature.parameters[..], &signature.results].concat(),
            Self::Struct(fields) => fields.iter().map(|field| field.ty).collect(),
            Self::Interface(methods) => methods.iter().map(|method| method.ty).collect(),
            Self::Tuple(members) => members.to_vec(),
        }
    }
}

#[derive(Clone, Debug)]
pub struct Method {
    pub selector: Selector,
    pub function: FunctionId,
    pub takes_pointer: bool,
}

#[derive(Debug)]
pub struct Named {
    /// With its package, as `%T` shows it.
    pub name: String,
    /// None while its declaration is being checked.
    pub underlying: Option<Ty>,
    pub methods: FxHashMap<Name, Method>,
}

pub struct Types {
    kinds: Vec<Kind>,
    ids: FxHashMap<Kind, Ty>,
    named: Vec<Named>,
    /// For each type, how many its name spells out.
    part_counts: Vec<u32>,
    facts: RefCell<facts::Known>,
}

impl Types {
    pub fn new() -> Self {
        let mut types = Self {
            kinds: Vec::new(),
            ids: FxHashMap::default(),
            named: Vec::new(),
            part_counts: Vec::new(),
            facts: RefCell::default(),
        };
        for &basic in Basic::ALL {
            types.intern(Kind::Basic(basic));
        }
        types.intern(Kind::Tuple([].into()));
        types.intern(Kind::Interface([].into()));
        types
    }

    pub fn intern(&mut self, kind: Kind) -> Ty {
        *self.ids.entry(kind).or_insert_with_key(|kind| {
            self.kinds.push(kind.clone());
            let parts = kind.parts().into_iter();
            let counts = parts.map(|part| self.part_counts[part.0 as usize]);
            self.part_counts.push(counts.fold(1, u32::saturating_add));
            Ty(self.kinds.len() as u32 - 1)
        })
    }

    /// The types in the order of their making.
    pub fn nth(&self, index: usize) -> Option<Ty> {
        (index < self.kinds.len()).then_some(Ty(index as u32))
    }

    pub fn pointer(&mut self, target: Ty) -> Ty {
        self.intern(Kind::Pointer(target))
    }

    /// One type stands for itself.
    pub fn tuple(&mut self, members: &[Ty]) -> Ty {
        match members {
            &[only] => only,
            _ => self.intern(Kind::Tuple(members.into())),
        }
    }

    pub fn declare(&mut self, name: String) -> Ty {
        self.named.push(Named {
            name,
            underlying: None,
            methods: FxHashMap::default(),
        });
        self.intern(Kind::Named(self.named.len() - 1))
    }

    pub fn named(&self, ty: Ty) -> Option<&Named> {
        match *self.own_kind(ty) {
            Kind::Named(index) => Some(&self.named[index]),
            _ => None,
        }
    }

    pub fn named_mut(&mut self, ty: Ty) -> &mut Named {
        match *self.own_kind(ty) {
            Kind::Named(index) => &mut self.named[index],
            _ => unreachable!("the type has a name"),
        }
    }

    /// Gives a declared type its structure.
    pub fn define(&mut self, ty: Ty, underlying: Ty) {
        self.named_mut(ty).underlying = Some(underlying);
        self.facts.get_mut().forget_provisional();
    }

    /// How many types the name of this one spells out, with repeats.
    pub fn part_count(&self, ty: Ty) -> u32 {
        self.part_counts[ty.0 as usize]
    }

    pub fn has_name(&self, ty: Ty) -> bool {
        matches!(self.own_kind(ty), Kind::Named(_) | Kind::Basic(_))
    }

    pub fn underlying(&self, ty: Ty) -> Ty {
        self.named(ty)
            .and_then(|named| named.underlying)
            .unwrap_or(ty)
    }

    pub fn own_kind(&self, ty: Ty) -> &Kind {
        &self.kinds[ty.0 as usize]
    }

    /// The kind of the underlying type.
    pub fn kind(&self, ty: Ty) -> &Kind {
        self.own_kind(self.underlying(ty))
    }

    pub fn basic(&self, ty: Ty) -> Option<Basic> {
        match *self.kind(ty) {
            Kind::Basic(basic) => Some(basic),
            _ => None,
        }
    }

    pub fn is(&self, ty: Ty, test: impl Fn(Basic) -> bool) -> bool {
        self.basic(ty).is_some_and(test)
    }

    pub fn is_interface(&self, ty: Ty) -> bool {
        matches!(self.kind(ty), Kind::Interface(_))
    }

    pub fn pointee(&self, ty: Ty) -> Option<Ty> {
        match *self.kind(ty) {
            Kind::Pointer(target) => Some(target),
            _ => None,
        }
    }

    /// The type of an element of a slice, array, map or string.
    pub fn element(&self, ty: Ty) -> Ty {
        match *self.kind(ty) {
            Kind::Slice(element) | Kind::Array(element, _) | Kind::Map(_, element) => element,
            _ => Ty::UINT8,
        }
    }

    pub fn signature(&self, ty: Ty) -> Rc<Signature> {
        match self.kind(ty) {
            Kind::Function(signature) => signature.clone(),
            _ => unreachable!("the type is a function's"),
        }
    }

    /// The types of a struct's fields or of a tuple's members.
    pub fn members(&self, ty: Ty) -> Vec<Ty> {
        match self.kind(ty) {
            Kind::Struct(fields) => fields.iter().map(|field| field.ty).collect(),
            Kind::Tuple(members) => members.to_vec(),
            _ => Vec::new(),
        }
    }

    /// Whether a value is one pointer, which an interface holds as it is.
    pub fn is_pointer_shaped(&self, ty: Ty) -> bool {
        matches!(
            self.kind(ty),
            Kind::Pointer(_) | Kind::Map(..) | Kind::Function(_) | Kind::Basic(Basic::RawPointer)
        )
    }

    pub fn has_nil(&self, ty: Ty) -> bool {
        self.is_pointer_shaped(ty) || matches!(self.kind(ty), Kind::Slice(_) | Kind::Interface(_))
    }
}
