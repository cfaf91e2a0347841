//! Constants.
//!
//! The constructors give each constant one form. An aggregate of zeros is [`ConstantKind::Zero`],
//! a vector of equal lanes is a splat, and an array of plain numbers is its bytes.

use num_bigint::BigUint;

use crate::store::Interner;
use crate::{Constant, Flags, Global, Label, Module, Opcode, Type, TypeKind, Value};

/// Writers spell out a splat of what is no number lane by lane, as LLVM does, up to so many lanes.
pub const MAX_SPELLED_LANES: u64 = 1 << 16;

/// A constant expression: an instruction that the linker evaluates.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Expression {
    /// What it computes.
    pub opcode: Opcode,
    /// As on the instruction.
    pub flags: Flags,
    /// As on the instruction.
    pub operands: Box<[Constant]>,
    /// The type that a `getelementptr` indexes; otherwise `void`.
    pub source_type: Type,
    /// The `inrange` of a `getelementptr`.
    pub in_range: Option<(i64, i64)>,
}

impl Expression {
    /// An expression without flags.
    pub fn new(opcode: Opcode, operands: &[Constant]) -> Self {
        Self {
            opcode,
            flags: Flags::empty(),
            operands: operands.into(),
            source_type: Type::VOID,
            in_range: None,
        }
    }
}

/// The callee of an inline assembly call.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct InlineAsm {
    /// The type of the calls to it.
    pub function_type: Type,
    /// The assembly text.
    pub template: Box<[u8]>,
    /// The operands' constraints and the clobbers, separated by commas.
    pub constraints: Box<[u8]>,
    /// `sideeffect`
    pub side_effects: bool,
    /// `alignstack`
    pub align_stack: bool,
    /// `inteldialect`
    pub intel_dialect: bool,
    /// `unwind`
    pub can_unwind: bool,
}

/// What a [`Constant`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ConstantKind<'a> {
    /// An integer of up to 128 bits, zero-extended.
    Int(u128),
    /// An integer of a wider type, zero-extended.
    WideInt(&'a BigUint),
    /// The bits of a floating-point number.
    Float(u128),
    /// `null`, `none` or `zeroinitializer`; never of an integer or floating-point type.
    Zero,
    /// `undef`
    Undef,
    /// `poison`
    Poison,
    /// The fields, elements or lanes of a struct, array or vector.
    Aggregate(&'a [Constant]),
    /// An array of numbers of 8, 16, 32 or 64 bits, each in little-endian order.
    Data(&'a [u8]),
    /// A vector with this in every lane.
    Splat(Constant),
    /// The address of a global.
    Global(Global),
    /// A constant expression.
    Expression(&'a Expression),
    /// The address of a block of this function.
    BlockAddress(Global, Label),
    /// `dso_local_equivalent @function`
    DsoLocalEquivalent(Global),
    /// `no_cfi @function`
    NoCfi(Global),
    /// `ptrauth`: pointer, key, discriminator, address discriminator, deactivation symbol.
    PtrAuth(&'a [Constant]),
    /// Inline assembly, of pointer type.
    InlineAsm(&'a InlineAsm),
}

/// A [`ConstantKind`] that owns its parts.
#[derive(Clone)]
enum Owned {
    Plain(ConstantKind<'static>),
    WideInt(BigUint),
    Aggregate(Box<[Constant]>),
    Data(Box<[u8]>),
    Expression(Box<Expression>),
    PtrAuth(Box<[Constant]>),
    InlineAsm(Box<InlineAsm>),
}

impl Owned {
    fn new(kind: ConstantKind<'_>) -> Self {
        use ConstantKind::*;
        match kind {
            WideInt(value) => Self::WideInt(value.clone()),
            Aggregate(elements) => Self::Aggregate(elements.into()),
            Data(bytes) => Self::Data(bytes.into()),
            Expression(expression) => Self::Expression(Box::new(expression.clone())),
            PtrAuth(operands) => Self::PtrAuth(operands.into()),
            InlineAsm(asm) => Self::InlineAsm(Box::new(asm.clone())),
            Int(bits) => Self::Plain(Int(bits)),
            Float(bits) => Self::Plain(Float(bits)),
            Zero => Self::Plain(Zero),
            Undef => Self::Plain(Undef),
            Poison => Self::Plain(Poison),
            Splat(lane) => Self::Plain(Splat(lane)),
            Global(global) => Self::Plain(Global(global)),
            BlockAddress(function, label) => Self::Plain(BlockAddress(function, label)),
            DsoLocalEquivalent(global) => Self::Plain(DsoLocalEquivalent(global)),
            NoCfi(global) => Self::Plain(NoCfi(global)),
        }
    }

    #[inline]
    fn kind(&self) -> ConstantKind<'_> {
        match self {
            Self::Plain(kind) => *kind,
            Self::WideInt(value) => ConstantKind::WideInt(value),
            Self::Aggregate(elements) => ConstantKind::Aggregate(elements),
            Self::Data(bytes) => ConstantKind::Data(bytes),
            Self::Expression(expression) => ConstantKind::Expression(expression),
            Self::PtrAuth(operands) => ConstantKind::PtrAuth(operands),
            Self::InlineAsm(asm) => ConstantKind::InlineAsm(asm),
        }
    }
}

/// A module's interned constants. [`Module`] has the methods that make and read them.
#[derive(Clone, Default)]
pub struct Constants(Interner<(Type, Owned)>);

impl Constants {
    pub(crate) fn settle(&mut self) {
        self.0.settle();
    }
}

impl Constants {
    fn intern(&self, ty: Type, kind: ConstantKind<'_>) -> Constant {
        let matches = |(other, owned): &(Type, Owned)| *other == ty && owned.kind() == kind;
        let make = || (ty, Owned::new(kind));
        Constant::interned(self.0.intern_with((ty, kind), matches, make))
    }
}

/// The low `bits` of a value, for `bits` from 1 to 128.
#[inline]
pub fn truncate(value: u128, bits: u32) -> u128 {
    value & u128::MAX >> (128 - bits)
}

/// The low `bits` of a value as a signed number, for `bits` from 1 to 128.
#[inline]
pub fn sign_extend(value: u128, bits: u32) -> i128 {
    (value << (128 - bits)) as i128 >> (128 - bits)
}

/// The size of an element that arrays hold as plain bytes.
fn data_element_bytes(element: Type) -> Option<usize> {
    let bits = element.int_bits().or(element.float_bits())?;
    matches!(bits, 8 | 16 | 32 | 64).then_some(bits as usize / 8)
}

impl Module {
    /// An integer, truncated or sign-extended to its type. A vector type gives a splat.
    #[inline]
    pub fn int(&self, ty: Type, value: i64) -> Constant {
        if let Some(bits @ ..=64) = ty.int_bits()
            && let Some(small) = Constant::small(ty, value << (64 - bits) >> (64 - bits))
        {
            return small;
        }
        self.int128(ty, value.into())
    }

    /// An integer, truncated or sign-extended to its type. A vector type gives a splat.
    pub fn int128(&self, ty: Type, value: i128) -> Constant {
        if let Some(vector) = self.types.as_vector(ty) {
            return self.splat(ty, self.int128(vector.element, value));
        }
        let bits = ty.int_bits().expect("an integer type");
        if bits > 128 {
            let magnitude = BigUint::from(value.unsigned_abs());
            let negated = || (BigUint::from(1_u8) << bits) - &magnitude;
            return self.wide_int(ty, &if value < 0 { negated() } else { magnitude });
        }
        let small = i64::try_from(sign_extend(value as u128, bits)).ok();
        let kind = ConstantKind::Int(truncate(value as u128, bits));
        let small = small.and_then(|value| Constant::small(ty, value));
        small.unwrap_or_else(|| self.constants.intern(ty, kind))
    }

    /// An integer of any width, truncated or zero-extended to its type.
    pub fn wide_int(&self, ty: Type, value: &BigUint) -> Constant {
        let bits = ty.int_bits().expect("an integer type");
        if value.bits() > bits.into() {
            return self.wide_int(ty, &(value & ((BigUint::from(1_u8) << bits) - 1_u8)));
        }
        match u128::try_from(value) {
            Ok(narrow) if bits <= 128 => self.int128(ty, narrow as i128),
            _ => self.constants.intern(ty, ConstantKind::WideInt(value)),
        }
    }

    /// The floating-point number with these bits. A vector type gives a splat.
    pub fn float(&self, ty: Type, bits: u128) -> Constant {
        if let Some(vector) = self.types.as_vector(ty) {
            return self.splat(ty, self.float(vector.element, bits));
        }
        let width = ty.float_bits().expect("a floating-point type");
        let kind = ConstantKind::Float(truncate(bits, width));
        self.constants.intern(ty, kind)
    }

    /// The value of a type whose bits are all zero.
    pub fn zero(&self, ty: Type) -> Constant {
        match ty {
            Type::PTR => Constant::NULL,
            _ if ty.is_int() => self.int(ty, 0),
            _ if ty.is_float() => self.float(ty, 0),
            _ => self.constants.intern(ty, ConstantKind::Zero),
        }
    }

    /// `undef`
    pub fn undef(&self, ty: Type) -> Constant {
        self.constants.intern(ty, ConstantKind::Undef)
    }

    /// `poison`
    pub fn poison(&self, ty: Type) -> Constant {
        self.constants.intern(ty, ConstantKind::Poison)
    }

    /// A vector with one value in every lane.
    pub fn splat(&self, ty: Type, lane: Constant) -> Constant {
        let kind = self.uniform(&[lane]).unwrap_or(ConstantKind::Splat(lane));
        self.constants.intern(ty, kind)
    }

    /// The single form for an aggregate that is all zero, all `undef` or all `poison`.
    fn uniform(&self, elements: &[Constant]) -> Option<ConstantKind<'static>> {
        if elements.iter().all(|&element| self.is_zero(element)) {
            return Some(ConstantKind::Zero);
        }
        let is_all = |kind: &ConstantKind| elements.iter().all(|&e| self.constant(e) == *kind);
        [ConstantKind::Undef, ConstantKind::Poison]
            .into_iter()
            .find(is_all)
    }

    /// A struct, array or vector. The caller has checked the elements against the type.
    pub fn aggregate(&self, ty: Type, elements: &[Constant]) -> Constant {
        if let Some(kind) = self.uniform(elements) {
            return self.constants.intern(ty, kind);
        }
        if ty.is_vector() && elements.iter().all(|&lane| lane == elements[0]) {
            return self.splat(ty, elements[0]);
        }
        match self.as_bytes(ty, elements) {
            Some(bytes) => self.data(ty, &bytes),
            None => self.constants.intern(ty, ConstantKind::Aggregate(elements)),
        }
    }

    fn as_bytes(&self, ty: Type, elements: &[Constant]) -> Option<Vec<u8>> {
        let TypeKind::Array(element, _) = self.types.kind(ty) else {
            return None;
        };
        let size = data_element_bytes(element)?;
        let mut bytes = Vec::with_capacity(size * elements.len());
        for &element in elements {
            let (ConstantKind::Int(bits) | ConstantKind::Float(bits)) = self.constant(element)
            else {
                return None;
            };
            bytes.extend_from_slice(&bits.to_le_bytes()[..size]);
        }
        Some(bytes)
    }

    /// An array of numbers of 8, 16, 32 or 64 bits, from exactly its little-endian bytes.
    pub fn data(&self, ty: Type, bytes: &[u8]) -> Constant {
        debug_assert!(ty.is_array());
        if bytes.iter().all(|&byte| byte == 0) {
            return self.zero(ty);
        }
        self.constants.intern(ty, ConstantKind::Data(bytes))
    }

    /// A constant expression with the result type `ty`, exactly as given.
    pub fn expression(&self, ty: Type, expression: &Expression) -> Constant {
        let kind = ConstantKind::Expression(expression);
        self.constants.intern(ty, kind)
    }

    /// The constant of any kind, in its one form.
    pub fn make_constant(&self, ty: Type, kind: ConstantKind<'_>) -> Constant {
        match kind {
            ConstantKind::Int(bits) => self.wide_int(ty, &bits.into()),
            ConstantKind::WideInt(value) => self.wide_int(ty, value),
            ConstantKind::Float(bits) => self.float(ty, bits),
            ConstantKind::Zero => self.zero(ty),
            ConstantKind::Aggregate(elements) => self.aggregate(ty, elements),
            ConstantKind::Data(bytes) => self.data(ty, bytes),
            ConstantKind::Splat(lane) => self.splat(ty, lane),
            ConstantKind::Global(global) => global.into(),
            _ => self.constants.intern(ty, kind),
        }
    }

    /// What a constant is.
    #[inline]
    pub fn constant(&self, constant: Constant) -> ConstantKind<'_> {
        if let Some((ty, value)) = constant.as_small() {
            let int = |bits| ConstantKind::Int(truncate(value as u128, bits));
            return ty.int_bits().map_or(ConstantKind::Zero, int);
        }
        match constant.as_global() {
            Some(global) => ConstantKind::Global(global),
            None => self.interned(constant).1.kind(),
        }
    }

    /// The type of a constant.
    #[inline(always)]
    pub fn constant_type(&self, constant: Constant) -> Type {
        if let Some((ty, _)) = constant.as_small() {
            return ty;
        }
        match constant.as_global() {
            Some(global) => Type::pointer(self.globals[global].address_space),
            None => self.interned(constant).0,
        }
    }

    #[inline]
    fn interned(&self, constant: Constant) -> &(Type, Owned) {
        &self.constants.0[constant.interned_index().expect("an interned constant")]
    }

    /// Whether all of a constant's bits are zero.
    #[inline]
    pub fn is_zero(&self, constant: Constant) -> bool {
        match self.constant(constant) {
            ConstantKind::Zero | ConstantKind::Int(0) | ConstantKind::Float(0) => true,
            ConstantKind::WideInt(value) => value.bits() == 0,
            _ => false,
        }
    }

    /// Whether a value is `undef` or `poison`.
    #[inline]
    pub fn is_undefined(&self, value: impl Into<Value>) -> bool {
        let interned = value
            .into()
            .as_constant()
            .filter(|it| it.interned_index().is_some());
        let kind = interned.map(|it| self.constant(it));
        matches!(kind, Some(ConstantKind::Undef | ConstantKind::Poison))
    }

    /// The zero-extended value of an integer literal of up to 128 bits.
    #[inline]
    pub fn as_unsigned(&self, value: impl Into<Value>) -> Option<u128> {
        let constant = value.into().as_constant()?;
        if let Some((ty, small)) = constant.as_small() {
            return ty.int_bits().map(|bits| truncate(small as u128, bits));
        }
        match self.constant(constant) {
            ConstantKind::Int(bits) => Some(bits),
            _ => None,
        }
    }

    /// The sign-extended value of an integer literal of up to 128 bits.
    #[inline]
    pub fn as_signed(&self, value: impl Into<Value>) -> Option<i128> {
        let constant = value.into().as_constant()?;
        if let Some((ty, small)) = constant.as_small() {
            return ty.is_int().then_some(small.into());
        }
        let bits = self.constant_type(constant).int_bits()?;
        Some(sign_extend(self.as_unsigned(constant)?, bits))
    }

    /// A field, element or lane of a constant, unless it is out of range or of an expression.
    pub fn element(&self, constant: Constant, index: u64) -> Option<Constant> {
        let ty = self.types.element(self.constant_type(constant), index)?;
        Some(match self.constant(constant) {
            ConstantKind::Zero => self.zero(ty),
            ConstantKind::Undef => self.undef(ty),
            ConstantKind::Poison => self.poison(ty),
            ConstantKind::Aggregate(elements) => elements[index as usize],
            ConstantKind::Splat(lane) => lane,
            ConstantKind::Data(bytes) => {
                let size = data_element_bytes(ty)?;
                let mut bits = [0; 8];
                bits[..size].copy_from_slice(&bytes[index as usize * size..][..size]);
                if ty.is_int() {
                    self.int(ty, i64::from_le_bytes(bits))
                } else {
                    self.float(ty, u64::from_le_bytes(bits).into())
                }
            }
            _ => return None,
        })
    }
}

/// Constants as users of others.
impl Module {
    /// The interned constants, from a position among them on.
    pub fn interned_constants(&self, first: usize) -> impl Iterator<Item = Constant> + use<> {
        (first as u32..self.constants.0.len()).map(Constant::interned)
    }

    /// The constants that one is made of, each time that it names them.
    pub fn constant_parts(&self, constant: Constant) -> Vec<Constant> {
        match self.constant(constant) {
            ConstantKind::Aggregate(parts) | ConstantKind::PtrAuth(parts) => parts.to_vec(),
            ConstantKind::Expression(expression) => expression.operands.to_vec(),
            ConstantKind::Splat(lane) => vec![lane],
            ConstantKind::BlockAddress(global, _)
            | ConstantKind::DsoLocalEquivalent(global)
            | ConstantKind::NoCfi(global) => vec![global.into()],
            _ => Vec::new(),
        }
    }

    /// Changes a part of a constant, for all that refer to that. It may then lack its one form, which
    /// a copy in another module has again. Where only a global can stand, nothing else replaces it.
    pub fn replace_constant_part(&mut self, constant: Constant, old: Constant, new: Constant) {
        let Some(index) = constant.interned_index() else {
            return;
        };
        let change = |parts: &mut [Constant]| {
            let places = parts.iter_mut().filter(|part| **part == old);
            places.for_each(|part| *part = new);
        };
        match &mut self.constants.0.distinct_mut(index).1 {
            Owned::Aggregate(parts) | Owned::PtrAuth(parts) => change(parts),
            Owned::Expression(expression) => change(&mut expression.operands),
            Owned::Plain(ConstantKind::Splat(lane)) => change(std::slice::from_mut(lane)),
            Owned::Plain(
                ConstantKind::BlockAddress(global, _)
                | ConstantKind::DsoLocalEquivalent(global)
                | ConstantKind::NoCfi(global),
            ) if Constant::from(*global) == old => *global = new.as_global().unwrap_or(*global),
            _ => {}
        }
        let (ty, owned) = &self.constants.0[index];
        let matches = |other: &(Type, Owned)| other.0 == *ty && other.1.kind() == owned.kind();
        self.constants
            .0
            .reintern(index, (*ty, owned.kind()), matches);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #[test]
        fn an_integer_has_one_id_however_it_is_made(
            bits in prop::sample::select(vec![1, 8, 16, 24, 32, 33, 64, 65, 128]),
            value in prop_oneof![any::<i64>(), -70_000_000..70_000_000_i64],
        ) {
            let (module, ty) = (Module::default(), Type::int(bits));
            let constant = module.int(ty, value);
            let unsigned = truncate(value as u128, bits);
            prop_assert_eq!(constant, module.int128(ty, value.into()));
            prop_assert_eq!(constant, module.wide_int(ty, &unsigned.into()));
            prop_assert_eq!(module.constant_type(constant), ty);
            prop_assert_eq!(module.as_unsigned(constant), Some(unsigned));
            prop_assert_eq!(module.as_signed(constant), Some(sign_extend(unsigned, bits)));
        }
    }

    #[test]
    fn aggregates_take_their_one_form() {
        let module = Module::default();
        let (zero, one) = (module.int(Type::I16, 0), module.int(Type::I16, 1));
        let array = module.types.array(Type::I16, 2);
        let vector = module.types.vector(Type::I16, 2);
        assert_eq!(module.aggregate(array, &[zero, zero]), module.zero(array));
        assert_eq!(module.aggregate(vector, &[one, one]), module.int(vector, 1));
        let mixed = module.aggregate(array, &[zero, one]);
        assert_eq!(module.constant(mixed), ConstantKind::Data(&[0, 0, 1, 0]));
        assert_eq!(module.element(mixed, 1), Some(one));
    }
}
