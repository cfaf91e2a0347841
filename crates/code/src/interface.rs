//! What the JIT checks when it links a name: whether it is code or data, and how it is called.

use lindworm_ir::{CallingConvention, GlobalData, Module, Type};
use smallvec::SmallVec;

/// What a module takes a symbol to be.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Interface {
    /// A variable or constant.
    Variable,
    /// A function that the IR names.
    Function(Prototype),
    /// A function of the C library or the compiler's runtime that the back end calls by itself.
    Runtime(Prototype),
}

/// A parameter or result, as far as a call can tell it from another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passed {
    /// No result.
    Void,
    /// An integer or pointer that needs two to the power of this many bytes.
    Int(u8),
    /// A floating-point number of this many bits.
    Float(u8),
    /// A vector of two to the power of this many bytes.
    Vector(u8),
    /// Something that front ends spell in several ways, with any number of parameters.
    Compound,
}

impl Passed {
    /// An integer of some width.
    pub const fn int(bits: u32) -> Self {
        Self::Int(bits.div_ceil(8).next_power_of_two().ilog2() as u8)
    }

    fn of(module: &Module, ty: Type) -> Self {
        match module.types.bit_width(ty) {
            _ if ty == Type::VOID => Self::Void,
            _ if ty.is_pointer() => Self::int(64),
            Some(bits) if ty.is_int() => Self::int(bits as u32),
            Some(bits) if ty.is_float() => Self::Float(bits as u8),
            Some(bits @ 65..) if ty.is_vector() => Self::Vector(bits.div_ceil(8).ilog2() as u8),
            _ => Self::Compound,
        }
    }
}

impl std::fmt::Display for Passed {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match *self {
            Self::Void => write!(out, "()"),
            Self::Int(log) => write!(out, "i{}", 8_u64 << log),
            Self::Float(bits) => write!(out, "f{bits}"),
            Self::Vector(log) => write!(out, "vector of {} bytes", 1_u64 << log),
            Self::Compound => write!(out, "_"),
        }
    }
}

/// The type of a function, apart from any module.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prototype {
    /// What it gives.
    pub result: Passed,
    /// What it takes before any `...`.
    pub parameters: SmallVec<[Passed; 8]>,
    /// Whether it has a `...`.
    pub is_variadic: bool,
    /// An alias or ifunc states none.
    pub convention: Option<CallingConvention>,
}

impl Prototype {
    /// That of a C function with no `...`.
    pub fn new(result: Passed, parameters: impl IntoIterator<Item = Passed>) -> Self {
        Self {
            result,
            parameters: parameters.into_iter().collect(),
            is_variadic: false,
            convention: Some(CallingConvention::C),
        }
    }

    /// The same from the IR's types.
    pub fn of_types(
        module: &Module,
        result: Type,
        parameters: impl IntoIterator<Item = Type>,
    ) -> Self {
        let parameters = parameters.into_iter().map(|ty| Passed::of(module, ty));
        Self::new(Passed::of(module, result), parameters)
    }

    /// That of a global, if its type is a function's.
    pub fn of_global(module: &Module, data: &GlobalData) -> Option<Self> {
        let signature = module.types.as_function(data.value_type)?;
        let parameters = signature.parameters.iter().copied();
        let is_for_windows = || module.types.data_layout().as_str().starts_with("e-m:w");
        let convention = data
            .as_function()
            .map(|function| match function.convention {
                CallingConvention::X86_64_SYSV if !is_for_windows() => CallingConvention::C,
                CallingConvention::WIN64 if is_for_windows() => CallingConvention::C,
                other => other,
            });
        Some(Self {
            convention,
            is_variadic: signature.variadic,
            ..Self::of_types(module, signature.result, parameters)
        })
    }

    /// Whether it is `void ()`, which clang declares when it lacks a function's real type.
    pub fn is_blank(&self) -> bool {
        self.result == Passed::Void && self.parameters.is_empty()
    }

    /// Whether the two may be the same function's. Nothing is known past a compound value.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let has_same_types = [self.result, other.result].contains(&Passed::Compound)
            || self.result == other.result && self.takes_the_same_as(other);
        has_same_types && self.is_called_like(other)
    }

    /// Whether a definition can take this call of the back end's, which may ignore a result.
    pub fn is_served_by(&self, definition: &Self) -> bool {
        (self.result == definition.result || self.result == Passed::Void)
            && self.parameters == definition.parameters
            && self.is_called_like(definition)
    }

    fn is_called_like(&self, other: &Self) -> bool {
        self.convention
            .zip(other.convention)
            .is_none_or(|(ours, theirs)| ours == theirs)
    }

    fn takes_the_same_as(&self, other: &Self) -> bool {
        let (mut ours, mut theirs) = (self.parameters.iter(), other.parameters.iter());
        loop {
            match (ours.next(), theirs.next()) {
                (None, None) | (Some(Passed::Compound), _) | (_, Some(Passed::Compound)) => {
                    return true;
                }
                (None, _) => return self.is_variadic,
                (_, None) => return other.is_variadic,
                (one, another) if one != another => return false,
                _ => {}
            }
        }
    }
}

impl std::fmt::Display for Prototype {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let mut list: Vec<_> = self.parameters.iter().map(Passed::to_string).collect();
        list.extend(self.is_variadic.then(|| "...".to_owned()));
        match self.convention {
            None | Some(CallingConvention::C) => {}
            Some(CallingConvention::FAST) => write!(out, "fastcc ")?,
            Some(CallingConvention::COLD) => write!(out, "coldcc ")?,
            Some(CallingConvention::PRESERVE_MOST) => write!(out, "preserve_mostcc ")?,
            Some(CallingConvention(number)) => write!(out, "cc{number} ")?,
        }
        write!(out, "fn({})", list.join(", "))?;
        match self.result {
            Passed::Void => Ok(()),
            result => write!(out, " -> {result}"),
        }
    }
}
