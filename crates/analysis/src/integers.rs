//! Integers of up to 64 bits, alone or in every lane of a vector. Wider ones are not analysed.

use lindworm_ir::edit::Editor;
use lindworm_ir::{Constant, ConstantKind, Module, Type, Value};

/// The width of an integer, from 1 to 64 bits. Numbers of that width are held zero-extended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Width(pub u32);

impl Width {
    /// The width of a type or of its lanes.
    #[inline]
    pub fn of(module: &Module, ty: Type) -> Option<Self> {
        module
            .types
            .scalar(ty)
            .int_bits()
            .filter(|&bits| bits <= 64)
            .map(Self)
    }

    /// The width of a value or of its lanes.
    #[inline]
    pub fn of_value(editor: &Editor, value: Value) -> Option<Self> {
        Self::of(editor.module, editor.value_type(value))
    }

    /// All its bits: the greatest unsigned number, and -1.
    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.0)
    }

    /// Its top bit: the least signed number.
    #[inline]
    pub fn sign(self) -> u64 {
        1 << (self.0 - 1)
    }

    /// A number cut to this width.
    #[inline]
    pub fn wrap(self, number: u64) -> u64 {
        number & self.mask()
    }

    /// A number read as signed.
    #[inline]
    pub fn signed(self, number: u64) -> i64 {
        (number << (64 - self.0)) as i64 >> (64 - self.0)
    }

    /// Whether a number fits as a signed one.
    #[inline]
    pub fn holds_signed(self, number: i128) -> bool {
        i128::from(self.signed(number as u64)) == number
    }

    /// Whether a number fits as an unsigned one.
    #[inline]
    pub fn holds_unsigned(self, number: i128) -> bool {
        (0..=self.mask().into()).contains(&number)
    }
}

/// The lowest `count` bits, for any count.
#[inline]
pub fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// The number that a value is, or has in every lane.
#[inline(always)]
pub fn literal(module: &Module, value: Value) -> Option<u64> {
    if let Some((ty, small)) = value.as_small() {
        let bits = ty.int_bits().filter(|&bits| bits <= 64)?;
        return Some(Width(bits).wrap(small as u64));
    }
    listed_literal(module, value.as_constant()?)
}

#[inline(never)]
fn listed_literal(module: &Module, constant: Constant) -> Option<u64> {
    Width::of(module, module.constant_type(constant))?;
    match module.constant(constant) {
        ConstantKind::Int(bits) => Some(bits as u64),
        ConstantKind::Zero => Some(0),
        ConstantKind::Splat(lane) => module.as_unsigned(lane).map(|bits| bits as u64),
        _ => None,
    }
}
