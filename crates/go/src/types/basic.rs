//! The types without parts.

use super::Ty;

macro_rules! basics {
    ($($variant:ident $constant:ident $name:literal $bits:literal,)*) => {
        /// The typed ones up to `Complex128` are in the order of `reflect`'s kinds.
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

        #[allow(dead_code, reason = "the table is whole")]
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
    UnsafePointer UNSAFE_POINTER "unsafe.Pointer" 64,
    UntypedBool UNTYPED_BOOL "untyped bool" 8,
    UntypedInt UNTYPED_INT "untyped int" 0,
    UntypedRune UNTYPED_RUNE "untyped rune" 0,
    UntypedFloat UNTYPED_FLOAT "untyped float" 0,
    UntypedComplex UNTYPED_COMPLEX "untyped complex" 0,
    UntypedString UNTYPED_STRING "untyped string" 0,
    Generic GENERIC "generic function" 0,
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

impl Default for Ty {
    fn default() -> Self {
        Self::VOID
    }
}
