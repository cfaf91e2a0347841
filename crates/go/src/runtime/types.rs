//! Type descriptors, and comparing and hashing the values that they describe.

use core::slice;

use super::strings::{Pair, Text};

/// The basic types' numbers are the compiler's.
pub mod kind {
    pub const INT: usize = 1;
    pub const UINTPTR: usize = 11;
    pub const FLOAT32: usize = 12;
    pub const FLOAT64: usize = 13;
    pub const COMPLEX64: usize = 14;
    pub const COMPLEX128: usize = 15;
    pub const STRING: usize = 16;
    pub const RAW_POINTER: usize = 17;
    pub const POINTER: usize = 19;
    pub const MAP: usize = 20;
    pub const FUNCTION: usize = 21;
    pub const SLICE: usize = 22;
    pub const ARRAY: usize = 23;
    pub const STRUCT: usize = 24;
    pub const INTERFACE: usize = 25;
}

/// As `Type` in `packages/runtime/types.go`, which explains the fields.
#[repr(C)]
pub struct Type {
    pub kind: usize,
    pub size: usize,
    name: Text,
    element: *const Type,
    pub key: *const Type,
    pub length: usize,
    fields: *const Field,
    field_counts: [usize; 2],
    pub value_offset: usize,
    pub layout: usize,
}

#[repr(C)]
struct Field {
    name: Text,
    ty: &'static Type,
    offset: usize,
    is_exported: usize,
}

#[repr(C)]
struct Interface {
    ty: Option<&'static Type>,
    data: *mut u8,
}

impl Interface {
    /// The address of the value that it holds.
    fn value(&self, ty: &Type) -> *const u8 {
        if (kind::RAW_POINTER..=kind::FUNCTION).contains(&ty.kind) {
            (&raw const self.data).cast()
        } else {
            self.data
        }
    }
}

impl Type {
    /// The type and offset of each element, or of each field that is not blank.
    unsafe fn parts(&self) -> impl Iterator<Item = (&'static Type, usize)> {
        let elements = (0..self.length).map(|index| (&*self.element, index * (*self.element).size));
        let fields = (0..self.field_counts[0]).map(|index| &*self.fields.add(index));
        elements.chain(
            fields
                .filter(|it| it.name.bytes() != b"_")
                .map(|it| (it.ty, it.offset)),
        )
    }

    unsafe fn is_comparable(&self) -> bool {
        match self.kind {
            kind::MAP | kind::FUNCTION | kind::SLICE => false,
            kind::ARRAY => (*self.element).is_comparable(),
            kind::STRUCT => {
                (0..self.field_counts[0]).all(|index| (*self.fields.add(index)).ty.is_comparable())
            }
            _ => true,
        }
    }

    /// The parts of a floating-point or complex number.
    unsafe fn floats(&self, value: *const u8) -> [f64; 2] {
        match self.kind {
            kind::FLOAT32 => [(*value.cast::<f32>()).into(), 0.0],
            kind::FLOAT64 => [*value.cast(), 0.0],
            kind::COMPLEX64 => (*value.cast::<[f32; 2]>()).map(f64::from),
            _ => *value.cast(),
        }
    }
}

/// An error is a type that cannot be compared, in an interface.
pub unsafe fn equal(ty: &Type, left: *const u8, right: *const u8) -> Result<bool, &'static Type> {
    Ok(match ty.kind {
        kind::FLOAT32..=kind::COMPLEX128 => ty.floats(left) == ty.floats(right),
        kind::STRING => (*left.cast::<Text>()).bytes() == (*right.cast::<Text>()).bytes(),
        kind::ARRAY | kind::STRUCT => {
            let mut results = ty
                .parts()
                .map(|(ty, offset)| equal(ty, left.add(offset), right.add(offset)));
            return results
                .find(|it| !matches!(it, Ok(true)))
                .unwrap_or(Ok(true));
        }
        kind::INTERFACE => {
            let (left, right) = (&*left.cast::<Interface>(), &*right.cast::<Interface>());
            match (left.ty, right.ty) {
                (Some(ty), Some(other)) if !core::ptr::eq(ty, other) => false,
                (Some(ty), Some(_)) if !ty.is_comparable() => return Err(ty),
                (Some(ty), Some(_)) => return equal(ty, left.value(ty), right.value(ty)),
                (ty, other) => ty.is_none() && other.is_none(),
            }
        }
        _ => slice::from_raw_parts(left, ty.size) == slice::from_raw_parts(right, ty.size),
    })
}

pub unsafe fn compare(
    ty: &'static Type,
    left: *const u8,
    right: *const u8,
) -> Pair<bool, Option<&'static Type>> {
    let result = if ty.is_comparable() {
        equal(ty, left, right)
    } else {
        Err(ty)
    };
    Pair(matches!(result, Ok(true)), result.err())
}

pub unsafe fn unhashable_key(map: &Type, key: *const u8) -> Option<&'static Type> {
    unhashable(&*map.key, key)
}

unsafe fn unhashable(ty: &Type, value: *const u8) -> Option<&'static Type> {
    match ty.kind {
        kind::ARRAY | kind::STRUCT => ty
            .parts()
            .find_map(|(ty, offset)| unhashable(ty, value.add(offset))),
        kind::INTERFACE => {
            let interface = &*value.cast::<Interface>();
            let ty = interface.ty?;
            if ty.is_comparable() {
                unhashable(ty, interface.value(ty))
            } else {
                Some(ty)
            }
        }
        _ => None,
    }
}

#[derive(Default)]
pub struct Hasher {
    pub state: u64,
    /// Whether it has taken in an address, which a collection may change.
    pub has_address: bool,
}

impl Hasher {
    #[inline]
    pub fn word(&mut self, word: u64) {
        let product = u128::from(self.state ^ word ^ 0x243f_6a88_85a3_08d3) * 0x9e37_79b9_7f4a_7c15;
        self.state = product as u64 ^ (product >> 64) as u64;
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        let (words, rest) = bytes.as_chunks();
        words
            .iter()
            .for_each(|&word| self.word(u64::from_le_bytes(word)));
        self.word(
            rest.iter()
                .fold(1, |word, &byte| word << 8 | u64::from(byte)),
        );
    }

    pub unsafe fn value(&mut self, ty: &Type, value: *const u8) {
        match ty.kind {
            // Adding zero makes the two zeros alike.
            kind::FLOAT32..=kind::COMPLEX128 => ty
                .floats(value)
                .into_iter()
                .for_each(|it| self.word((it + 0.0).to_bits())),
            kind::STRING => self.bytes((*value.cast::<Text>()).bytes()),
            kind::ARRAY | kind::STRUCT => ty
                .parts()
                .for_each(|(ty, offset)| self.value(ty, value.add(offset))),
            kind::INTERFACE => {
                let interface = &*value.cast::<Interface>();
                interface
                    .ty
                    .into_iter()
                    .for_each(|ty| self.value(ty, interface.value(ty)));
            }
            _ if ty.size == 8 => {
                self.has_address |= ty.kind >= kind::RAW_POINTER;
                self.word(*value.cast());
            }
            _ => self.bytes(slice::from_raw_parts(value, ty.size)),
        }
    }
}
