//! Values at run time.

use std::rc::Rc;

use lindworm_ir::{Module, Type, truncate};

use crate::{Outcome, undefined, unsupported};

/// Longer vectors and arrays cannot be values.
const MAX_MEMBERS: u64 = 1 << 16;

/// Nor can larger ones, in bytes.
const MAX_SIZE: u64 = 1 << 20;

/// A value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Datum {
    /// A number or an address.
    Bits {
        /// Zero-extended, and clear where `unknown` is set.
        value: u128,
        /// The bits that may be anything, because they come from `undef`.
        unknown: u128,
    },
    /// An address that is based on some `noalias` parameters.
    Lent {
        /// The address.
        address: u64,
        /// The parameters, by the numbers of their loans.
        loans: Rc<[u64]>,
    },
    /// A scalar that is poison.
    Poison,
    /// The lanes, elements or fields of a vector or aggregate; none for `void`.
    Members(Vec<Datum>),
}

impl From<u128> for Datum {
    fn from(value: u128) -> Self {
        Self::Bits { value, unknown: 0 }
    }
}

impl From<bool> for Datum {
    fn from(value: bool) -> Self {
        u128::from(value).into()
    }
}

/// The width of a scalar type that values can have.
pub(crate) fn width(module: &Module, ty: Type) -> Outcome<u32> {
    match module.types.bit_width(ty) {
        Some(bits @ ..=128) if ty.is_scalar() => Ok(bits as u32),
        _ => unsupported(format!("a value of type {ty:?}")),
    }
}

impl Datum {
    pub(crate) const VOID: Self = Self::Members(Vec::new());

    /// Some known bits, and others that may be anything.
    pub(crate) fn partly(value: u128, unknown: u128, bits: u32) -> Self {
        Self::Bits {
            value: truncate(value & !unknown, bits),
            unknown: truncate(unknown, bits),
        }
    }

    pub(crate) fn wrapped(value: u128, bits: u32) -> Self {
        Self::partly(value, 0, bits)
    }

    /// `undef` of a width.
    pub fn anything(bits: u32) -> Self {
        Self::partly(0, u128::MAX, bits)
    }

    /// A value of a type with what `scalar` gives for its width in each scalar.
    pub(crate) fn filled(
        module: &Module,
        ty: Type,
        scalar: &impl Fn(u32) -> Self,
    ) -> Outcome<Self> {
        let Some(count) = module.types.element_count(ty) else {
            return Ok(scalar(width(module, ty)?));
        };
        Self::collect(module, ty, count, |member, _| {
            Self::filled(module, member, scalar)
        })
    }

    /// A vector or aggregate of what `member` gives for each member's type and index.
    pub(crate) fn collect(
        module: &Module,
        ty: Type,
        count: u64,
        mut member: impl FnMut(Type, u64) -> Outcome<Self>,
    ) -> Outcome<Self> {
        if count > MAX_MEMBERS {
            return unsupported(format!("a value with more than {MAX_MEMBERS} members"));
        }
        if !module.types.layout(ty).is_ok_and(|it| it.size <= MAX_SIZE) {
            return unsupported("a value past the limit of 1 MiB");
        }
        let members = (0..count)
            .map(|index| member(module.types.element(ty, index).expect("a member"), index));
        members.collect::<Outcome<_>>().map(Self::Members)
    }

    /// The number, if every bit is known.
    pub fn known(&self) -> Option<u128> {
        match *self {
            Self::Bits { value, unknown: 0 } => Some(value),
            Self::Lent { address, .. } => Some(address.into()),
            _ => None,
        }
    }

    /// The number, where anything less definite is undefined behaviour.
    pub(crate) fn definite(&self, role: &str) -> Outcome<u128> {
        match (self.known(), self) {
            (Some(number), _) => Ok(number),
            (_, Self::Poison) => undefined(format!("{role} is poison")),
            _ => undefined(format!("{role} is undef")),
        }
    }

    pub(crate) fn members(&self) -> &[Self] {
        match self {
            Self::Members(members) => members,
            scalar => std::slice::from_ref(scalar),
        }
    }

    /// The loans that an address is based on.
    pub(crate) fn loans(&self) -> &[u64] {
        match self {
            Self::Lent { loans, .. } => loans,
            _ => &[],
        }
    }

    /// This address, based on what another is.
    pub(crate) fn based_on(self, base: &Self) -> Self {
        match (self.known(), base) {
            (Some(address), Self::Lent { loans, .. }) => Self::Lent {
                address: address as u64,
                loans: loans.clone(),
            },
            _ => self,
        }
    }

    /// Whether no part is poison or `undef`.
    pub(crate) fn is_definite(&self) -> bool {
        match self {
            Self::Members(members) => members.iter().all(Self::is_definite),
            scalar => scalar.known().is_some(),
        }
    }

    /// Whether this may stand where `source` was: it is the same, or more defined.
    pub fn refines(&self, source: &Self) -> bool {
        match (self, source) {
            (_, Self::Poison) => true,
            (&Self::Lent { address, .. }, _) => Self::from(u128::from(address)).refines(source),
            (_, Self::Lent { .. }) => self.known() == source.known(),
            (
                Self::Bits { value, unknown },
                Self::Bits {
                    value: wanted,
                    unknown: free,
                },
            ) => (unknown | value ^ wanted) & !free == 0,
            (Self::Members(own), Self::Members(wanted)) => {
                own.iter().zip(wanted).all(|(a, b)| a.refines(b))
            }
            _ => false,
        }
    }
}

/// Applies `compute` to the numbers of some scalars. Poison in any gives poison, and otherwise an
/// unknown bit in any gives an unknown result. `None` from `compute` is poison.
pub(crate) fn strict<const N: usize>(
    operands: [&Datum; N],
    bits: u32,
    compute: impl FnOnce([u128; N]) -> Option<u128>,
) -> Datum {
    if operands.contains(&&Datum::Poison) {
        return Datum::Poison;
    }
    if operands.iter().any(|operand| operand.known().is_none()) {
        return Datum::anything(bits);
    }
    let result = compute(operands.map(|operand| operand.known().expect("it is known")));
    result.map_or(Datum::Poison, |value| Datum::wrapped(value, bits))
}

/// Applies `scalar` to scalars, or to each lane of vectors. A scalar among vectors serves each lane.
pub(crate) fn lanewise(
    operands: &[Datum],
    mut scalar: impl FnMut(&[Datum]) -> Outcome<Datum>,
) -> Outcome<Datum> {
    let is_vector = |it: &&Datum| matches!(it, Datum::Members(lanes) if !lanes.is_empty());
    let Some(vector) = operands.iter().find(is_vector) else {
        return scalar(operands);
    };
    let lane = |index| -> Vec<Datum> {
        operands
            .iter()
            .map(|it| it.members().get(index).unwrap_or(it).clone())
            .collect()
    };
    let lanes = (0..vector.members().len()).map(|index| scalar(&lane(index)));
    lanes.collect::<Outcome<_>>().map(Datum::Members)
}
