//! C's types and their layout.
//!
//! An aggregate is flattened as it is made, so no classifier walks a type.

use std::ops::Range;
use std::sync::Arc;

use lindworm_ir::{MAX_NESTING, Sort, Type, gc};
use smallvec::{SmallVec, smallvec};

/// No convention looks inside a larger aggregate, unless it has at most [`FEW_LEAVES`].
const FLATTENED_SIZE: u64 = 64;
const FEW_LEAVES: u64 = 2;
const MAX_SIZE: u64 = 1 << 60;

/// A C type, laid out as C compilers do on 64-bit targets. It is cheap to clone.
///
/// A type that C could not have, such as one aligned to 3 bytes, is an error where it is used.
#[derive(Clone, Debug)]
pub struct CType(pub(crate) Kind);

#[derive(Clone, Debug)]
pub(crate) enum Kind {
    Void,
    Scalar(Scalar),
    Aggregate(Arc<Aggregate>),
    BitField(BitField),
    Invalid(&'static str),
}

/// A number, a pointer or a short vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Scalar {
    pub lane: Type,
    pub lanes: u32,
    pub is_signed: bool,
}

/// Some bits of a struct or union, from the byte that is the member's offset.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BitField {
    pub declared: Scalar,
    pub width: u32,
    /// How many low bits of that byte come before it.
    pub shift: u32,
}

/// A scalar somewhere inside an aggregate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Leaf {
    pub offset: u64,
    pub scalar: Scalar,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Struct,
    Packed,
    Union,
    Array(u64),
}

#[derive(Clone, Debug)]
pub(crate) struct Aggregate {
    pub form: Form,
    /// Each with its offset. An array has its element, once.
    pub members: Vec<(u64, CType)>,
    pub size: u64,
    pub align: u64,
    /// The alignment before any was asked of the type as a whole.
    pub member_align: u64,
    /// By offset, without repeats; `None` if there are too many to matter.
    pub leaves: Option<Vec<Leaf>>,
    pub holds_union: bool,
    pub holds_managed: bool,
    pub holds_bit_field: bool,
    pub is_complex: bool,
    depth: u32,
}

impl Scalar {
    /// Also its alignment.
    pub fn size(self) -> u64 {
        let bits = self.lane.int_bits().or(self.lane.float_bits());
        u64::from(bits.unwrap_or(64).div_ceil(8).next_power_of_two()) * u64::from(self.lanes)
    }

    pub fn is_vector(self) -> bool {
        self.lanes > 1
    }

    pub fn is_int(self) -> bool {
        self.lane.is_int() && !self.is_vector()
    }

    pub fn is_float(self) -> bool {
        self.lane.is_float() && !self.is_vector()
    }
}

impl CType {
    /// `void`, for a result.
    pub const VOID: Self = Self(Kind::Void);
    /// `bool`: an `i1` as a value, and a byte as a member.
    pub const BOOL: Self = Self::scalar(Type::I1, false);
    /// `int8_t`
    pub const I8: Self = Self::scalar(Type::I8, true);
    /// `uint8_t`
    pub const U8: Self = Self::scalar(Type::I8, false);
    /// `int16_t`
    pub const I16: Self = Self::scalar(Type::I16, true);
    /// `uint16_t`
    pub const U16: Self = Self::scalar(Type::I16, false);
    /// `int`
    pub const I32: Self = Self::scalar(Type::I32, true);
    /// `unsigned`
    pub const U32: Self = Self::scalar(Type::I32, false);
    /// `int64_t`
    pub const I64: Self = Self::scalar(Type::I64, true);
    /// `uint64_t` or `size_t`
    pub const U64: Self = Self::scalar(Type::I64, false);
    /// `__int128`
    pub const I128: Self = Self::scalar(Type::I128, true);
    /// `unsigned __int128`
    pub const U128: Self = Self::scalar(Type::I128, false);
    /// `_Float16`
    pub const HALF: Self = Self::scalar(Type::HALF, true);
    /// `float`
    pub const FLOAT: Self = Self::scalar(Type::FLOAT, true);
    /// `double`
    pub const DOUBLE: Self = Self::scalar(Type::DOUBLE, true);
    /// `long double` on x86-64, except in Microsoft's C.
    pub const X86_FP80: Self = Self::scalar(Type::X86_FP80, true);
    /// `_Float128`, which is `long double` on Linux for AArch64 and RISC-V.
    pub const FP128: Self = Self::scalar(Type::FP128, true);
    /// Any pointer.
    pub const PTR: Self = Self::scalar(Type::PTR, false);

    /// A pointer to an object that a collector may move. It keeps its type however it is passed,
    /// and cannot be in a union.
    pub const MANAGED: Self = Self::scalar(gc::POINTER, false);

    pub(crate) const fn scalar(lane: Type, is_signed: bool) -> Self {
        Self(Kind::Scalar(Scalar {
            lane,
            lanes: 1,
            is_signed,
        }))
    }

    /// A pointer into an address space, such as a collector's heap.
    pub fn pointer(address_space: u32) -> Self {
        if address_space > Type::MAX_ADDRESS_SPACE {
            return Self(Kind::Invalid("an address space must be below 2^24"));
        }
        Self::scalar(Type::pointer(address_space), false)
    }

    /// A SIMD vector of two or more numbers, 8 or 16 bytes in all, such as `__m128`.
    pub fn vector(lane: &Self, lanes: u32) -> Self {
        let is_number = |it: &Scalar| (it.is_int() && it.lane != Type::I1) || it.is_float();
        let vector = lane.as_scalar().filter(is_number);
        match vector.map(|lane| Scalar { lanes, ..lane }) {
            Some(vector) if lanes > 1 && matches!(vector.size(), 8 | 16) => {
                Self(Kind::Scalar(vector))
            }
            _ => Self(Kind::Invalid(
                "a C vector must be two or more numbers, 8 or 16 bytes in all",
            )),
        }
    }

    /// `_Complex`, of a floating-point type. Its two fields are the real and the imaginary part.
    pub fn complex(part: &Self) -> Self {
        if !part.as_scalar().is_some_and(Scalar::is_float) {
            return Self(Kind::Invalid(
                "the parts of a complex number must be floating-point",
            ));
        }
        let mut pair = Self::structure(&[part.clone(), part.clone()]);
        if let Kind::Aggregate(shared) = &mut pair.0 {
            Arc::make_mut(shared).is_complex = true;
        }
        pair
    }

    /// A field of a struct or union that has `width` bits of an integer type or `bool`.
    ///
    /// It is laid out as a named one is on Linux and macOS; there are none without a name or of no
    /// width. Windows and RISC-V are refused.
    pub fn bit_field(declared: &Self, width: u32) -> Self {
        let fits =
            |it: &Scalar| it.is_int() && (1..=it.lane.int_bits().unwrap_or(0)).contains(&width);
        Self(match declared.as_scalar().filter(fits) {
            Some(declared) => Kind::BitField(BitField {
                declared,
                width,
                shift: 0,
            }),
            None => {
                Kind::Invalid("a bit-field needs an integer type, and from 1 to all of its bits")
            }
        })
    }

    /// An array. As a parameter or result it is passed by value, like a struct that holds it.
    pub fn array(element: &Self, length: u64) -> Self {
        Self::aggregate(Form::Array(length), std::slice::from_ref(element))
    }

    /// A `struct`.
    pub fn structure(fields: &[Self]) -> Self {
        Self::aggregate(Form::Struct, fields)
    }

    /// A `struct` with `__attribute__((packed))`.
    pub fn packed(fields: &[Self]) -> Self {
        Self::aggregate(Form::Packed, fields)
    }

    /// A `union`.
    pub fn union(fields: &[Self]) -> Self {
        Self::aggregate(Form::Union, fields)
    }

    /// This struct or union with `__attribute__((aligned(bytes)))`.
    ///
    /// To align one field, wrap it in an aligned struct.
    #[must_use]
    pub fn aligned(self, bytes: u64) -> Self {
        match self.0 {
            Kind::Invalid(_) => self,
            _ if !bytes.is_power_of_two() || bytes > 1 << 28 => Self(Kind::Invalid(
                "an alignment must be a power of two, up to 2^28",
            )),
            Kind::Aggregate(mut shared) if !matches!(shared.form, Form::Array(_)) => {
                let aggregate = Arc::make_mut(&mut shared);
                aggregate.align = aggregate.align.max(bytes);
                aggregate.size = aggregate.size.next_multiple_of(aggregate.align);
                Self(Kind::Aggregate(shared))
            }
            _ => Self(Kind::Invalid("only a struct or union can be `aligned`")),
        }
    }

    /// `sizeof`. For a bit-field, the number of bytes that its bits touch.
    pub fn size(&self) -> u64 {
        match &self.0 {
            Kind::Scalar(scalar) => scalar.size(),
            Kind::Aggregate(aggregate) => aggregate.size,
            Kind::BitField(bits) => (bits.shift + bits.width).div_ceil(8).into(),
            Kind::Void | Kind::Invalid(_) => 0,
        }
    }

    /// `alignof`
    pub fn align(&self) -> u64 {
        match &self.0 {
            Kind::Aggregate(aggregate) => aggregate.align,
            Kind::BitField(bits) => bits.declared.size(),
            _ => self.size().max(1),
        }
    }

    /// For a bit-field that [`field`](Self::field) gave, its bits, from the lowest at that offset.
    pub fn bits(&self) -> Option<Range<u32>> {
        match self.0 {
            Kind::BitField(bits) => Some(bits.shift..bits.shift + bits.width),
            _ => None,
        }
    }

    /// The offset and type of a field or element, if there is one at `index`.
    pub fn field(&self, index: usize) -> Option<(u64, &Self)> {
        let aggregate = self.as_aggregate()?;
        if let Form::Array(length) = aggregate.form {
            let (index, element) = (index as u64, &aggregate.members[0].1);
            return (index < length).then(|| (index * element.size(), element));
        }
        let (offset, field) = aggregate.members.get(index)?;
        Some((*offset, field))
    }

    /// Whether this is a struct, union or array.
    pub fn is_aggregate(&self) -> bool {
        self.as_aggregate().is_some()
    }

    pub(crate) fn as_scalar(&self) -> Option<Scalar> {
        match self.0 {
            Kind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub(crate) fn as_aggregate(&self) -> Option<&Aggregate> {
        match &self.0 {
            Kind::Aggregate(aggregate) => Some(aggregate),
            _ => None,
        }
    }

    fn aggregate(form: Form, fields: &[Self]) -> Self {
        let laid_out = Aggregate::lay_out(form, fields);
        Self(laid_out.map_or_else(Kind::Invalid, |it| Kind::Aggregate(Arc::new(it))))
    }
}

/// Whether a scalar type has a sign.
pub fn is_signed(ty: &CType) -> bool {
    ty.as_scalar().is_some_and(|scalar| scalar.is_signed)
}

/// The type that a bit-field is declared with.
pub fn declared_type(ty: &CType) -> Option<CType> {
    match ty.0 {
        Kind::BitField(bits) => Some(CType(Kind::Scalar(bits.declared))),
        _ => None,
    }
}

/// Whether a type is a `union`.
pub fn is_union(ty: &CType) -> bool {
    ty.as_aggregate().is_some_and(|it| it.form == Form::Union)
}

pub(crate) const STRAY_BIT_FIELD: &str = "a bit-field can only be a field of a struct or union";

impl BitField {
    /// Takes the first bits from `next` on that lie in one aligned unit of its type, or any if its
    /// struct is packed. Gives their first byte.
    fn place(&mut self, form: Form, next: u64) -> u64 {
        let unit = 8 * self.declared.size();
        let start = match form {
            Form::Struct if next % unit + u64::from(self.width) > unit => {
                next.next_multiple_of(unit)
            }
            Form::Struct | Form::Packed => next,
            Form::Union | Form::Array(_) => 0,
        };
        self.shift = (start % 8) as u32;
        start / 8
    }
}

impl Aggregate {
    fn lay_out(form: Form, fields: &[CType]) -> Result<Self, &'static str> {
        let bounded = |size: Option<u64>| {
            let size = size.filter(|&size| size <= MAX_SIZE);
            size.ok_or("a C type is past the limit of 2^60 bytes")
        };
        let (mut members, mut end, mut align) = (Vec::new(), 0_u64, 1);
        // The high bits of the last byte that a bit-field has left for the next.
        let mut spare_bits = 0;
        for field in fields {
            let mut field = field.clone();
            let offset = match (&mut field.0, form) {
                (Kind::Void, _) => return Err("a field or element cannot be `void`"),
                (Kind::Invalid(reason), _) => return Err(reason),
                (Kind::BitField(_), Form::Array(_)) => return Err(STRAY_BIT_FIELD),
                (Kind::BitField(bits), _) => bits.place(form, 8 * end - spare_bits),
                (_, Form::Struct) => end.next_multiple_of(field.align()),
                (_, Form::Packed) => end,
                (_, Form::Union | Form::Array(_)) => 0,
            };
            if form != Form::Packed {
                align = align.max(field.align());
            }
            end = end.max(bounded(offset.checked_add(field.size()))?);
            spare_bits = field
                .bits()
                .map_or(0, |bits| bits.end.wrapping_neg() % 8)
                .into();
            members.push((offset, field));
        }
        let size = match form {
            Form::Array(length) => bounded(end.checked_mul(length))?,
            _ => end.next_multiple_of(align),
        };
        let mut inner = fields.iter().filter_map(CType::as_aggregate);
        let depth = 1 + inner.clone().map(|it| it.depth).max().unwrap_or(0);
        if depth > MAX_NESTING {
            return Err("a C type nests past the limit of 256 levels");
        }
        let is_managed = |field: &CType| field.as_scalar().is_some_and(|it| it.lane == gc::POINTER);
        let holds_managed =
            fields.iter().any(is_managed) || inner.clone().any(|it| it.holds_managed);
        if holds_managed && form == Form::Union {
            return Err("a union cannot hold a managed pointer, since no collector could find it");
        }
        Ok(Self {
            form,
            holds_managed,
            holds_bit_field: fields.iter().any(|it| it.bits().is_some())
                || inner.clone().any(|it| it.holds_bit_field),
            is_complex: false,
            leaves: flatten(form, &members, size),
            members,
            size,
            align,
            member_align: align,
            holds_union: size > 0 && (form == Form::Union || inner.any(|it| it.holds_union)),
            depth,
        })
    }
}

fn flatten(form: Form, members: &[(u64, CType)], size: u64) -> Option<Vec<Leaf>> {
    let copies = match form {
        Form::Array(length) => length,
        _ => 1,
    };
    let mut leaves = Vec::new();
    for (start, member) in members.iter().filter(|it| size > 0 && it.1.size() > 0) {
        // A bit-field counts as the bytes that it touches, since it needs no alignment.
        let byte = |offset| Leaf {
            offset,
            scalar: CType::U8.as_scalar().expect("a number"),
        };
        let own: SmallVec<[Leaf; 1]> = match member.0 {
            Kind::Scalar(scalar) => smallvec![Leaf { offset: 0, scalar }],
            Kind::BitField(_) => (0..member.size()).map(byte).collect(),
            _ => SmallVec::new(),
        };
        let inner = match member.as_aggregate() {
            Some(aggregate) => &aggregate.leaves.as_ref()?[..],
            None => &own[..],
        };
        for (copy, leaf) in (0..copies).flat_map(|copy| inner.iter().map(move |it| (copy, it))) {
            let offset = start + copy * member.size() + leaf.offset;
            let leaf = Leaf { offset, ..*leaf };
            if !leaves.contains(&leaf) {
                leaves.push(leaf);
            }
            if size > FLATTENED_SIZE && leaves.len() as u64 > FEW_LEAVES {
                return None;
            }
        }
    }
    leaves.order_by_key(|leaf| leaf.offset);
    Some(leaves)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn layouts_are_those_of_c() {
        let fields = [CType::I8, CType::DOUBLE, CType::I16];
        let shape = |ty: CType| (ty.size(), ty.align(), ty.field(2).unwrap().0);
        assert_eq!(shape(CType::structure(&fields)), (24, 8, 16));
        assert_eq!(shape(CType::packed(&fields)), (11, 1, 9));
        assert_eq!(shape(CType::packed(&fields).aligned(4)), (12, 4, 9));
        assert_eq!(shape(CType::union(&fields).aligned(32)), (32, 32, 0));
        assert_eq!(shape(CType::array(&CType::X86_FP80, 3)), (48, 16, 32));
    }

    #[test]
    fn sharing_and_length_cost_nothing_and_depth_is_limited() {
        let mut ty = CType::FLOAT;
        for _ in 0..MAX_NESTING {
            ty = CType::union(&[ty.clone(), ty]);
        }
        assert_eq!(ty.as_aggregate().unwrap().leaves.as_ref().unwrap().len(), 1);
        assert!(matches!(CType::structure(&[ty]).0, Kind::Invalid(_)));
        assert_eq!(CType::array(&CType::U8, 1 << 50).size(), 1 << 50);
        assert_eq!(CType::array(&CType::structure(&[]), u64::MAX).size(), 0);
    }
}
