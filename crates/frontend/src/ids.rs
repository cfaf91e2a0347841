//! The ids that users hold. Each carries the stamp of the builder that made it, so one that strays
//! into another module or function is an error there, and never some other value.

use lindworm_ir as ir;

use crate::misuse::Fallback;

/// Tells builders apart. It never reaches the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Stamp(pub u32);

impl Stamp {
    /// For what is the same in every module.
    pub const ANY: Self = Self(0);
    pub const INVALID: Self = Self(1);
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident($raw:ty) = $fallback:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub struct $name(pub(crate) $raw, pub(crate) Stamp);

        impl Fallback for $name {
            const FALLBACK: Self = Self($fallback, Stamp::INVALID);
        }
    )*};
}

ids! {
    /// An IR type. Scalars belong to no module; [`ModuleBuilder`](crate::ModuleBuilder) makes the
    /// others. Two types of one module are the same if their ids are equal.
    Type(ir::Type) = ir::Type::VOID;
    /// A constant of a module, or a parameter or instruction of one function.
    ///
    /// An instruction without a result, such as a store, has one too, for the `set_` methods.
    Value(Option<ir::Value>) = None;
    /// A basic block of one function.
    Block(ir::Block) = ir::Block::ENTRY;
    /// A mutable variable of one function. It has no address, and becomes SSA values.
    Variable(u32) = 0;
    /// A function of a module. As a [`Value`] it is its address.
    Function(ir::Global) = ir::Global::from_index(0);
    /// A function, variable, alias or ifunc of a module. As a [`Value`] it is its address.
    Global(ir::Global) = ir::Global::from_index(0);
    /// A metadata string, constant or tuple of a module.
    Metadata(Option<ir::Metadata>) = None;
    /// A source type, as a debugger shows it.
    DebugType(Option<ir::Metadata>) = None;
}

impl From<Function> for Global {
    fn from(function: Function) -> Self {
        Self(function.0, function.1)
    }
}

impl From<Global> for Value {
    fn from(global: Global) -> Self {
        Self(Some(global.0.into()), global.1)
    }
}

impl From<Function> for Value {
    fn from(function: Function) -> Self {
        Global::from(function).into()
    }
}

impl Value {
    /// Whether this is a constant, which any function of its module may use.
    pub fn is_constant(self) -> bool {
        self.0.is_some_and(|raw| raw.as_constant().is_some())
    }
}

macro_rules! scalar_types {
    ($($name:ident $spelling:literal),*) => {$(
        #[doc = concat!("`", $spelling, "`")]
        pub const $name: Self = Self(ir::Type::$name, Stamp::ANY);
    )*};
}

impl Type {
    scalar_types! {
        VOID "void", I1 "i1", I8 "i8", I16 "i16", I32 "i32", I64 "i64", I128 "i128", PTR "ptr",
        HALF "half", BFLOAT "bfloat", FLOAT "float", DOUBLE "double", X86_FP80 "x86_fp80",
        FP128 "fp128", TOKEN "token", METADATA "metadata"
    }

    /// The integer type of 1 to 2^23 bits. Any other width is an error where it is used.
    pub const fn int(bits: u32) -> Self {
        match bits {
            1..=ir::Type::MAX_INT_BITS => Self(ir::Type::int(bits), Stamp::ANY),
            _ => Self::FALLBACK,
        }
    }

    /// The pointer type of an address space below 2^24.
    pub const fn pointer(address_space: u32) -> Self {
        match address_space {
            ..=ir::Type::MAX_ADDRESS_SPACE => Self(ir::Type::pointer(address_space), Stamp::ANY),
            _ => Self::FALLBACK,
        }
    }

    /// The width of an integer type.
    pub fn int_bits(self) -> Option<u32> {
        self.0.int_bits()
    }

    /// The width of a floating-point type.
    pub fn float_bits(self) -> Option<u32> {
        self.0.float_bits()
    }

    /// The address space of a pointer type.
    pub fn address_space(self) -> Option<u32> {
        self.0.address_space()
    }

    /// Whether this is a vector type.
    pub fn is_vector(self) -> bool {
        self.0.is_vector()
    }

    /// Whether this is a struct or array type.
    pub fn is_aggregate(self) -> bool {
        self.0.is_aggregate()
    }
}
