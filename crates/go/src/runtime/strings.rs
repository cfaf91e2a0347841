//! Strings, and their conversions.

use alloc::string::String;
use alloc::vec::Vec;
use core::slice;

use super::{heap, layout, slices};

/// Two results.
#[repr(C)]
pub struct Pair<A, B>(pub A, pub B);

/// A Go string. In registers it is the same as its two fields.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Text {
    first: *mut u8,
    length: usize,
}

#[repr(C)]
pub struct Slice {
    first: *mut u8,
    length: usize,
    capacity: usize,
}

impl Text {
    /// The bytes, until the next allocation.
    pub unsafe fn bytes<'a>(self) -> &'a [u8] {
        if self.length == 0 {
            &[]
        } else {
            slice::from_raw_parts(self.first, self.length)
        }
    }

    pub fn of_static(bytes: &'static [u8]) -> Self {
        Self {
            first: bytes.as_ptr().cast_mut(),
            length: bytes.len(),
        }
    }

    /// A copy of bytes that are not in the heap.
    pub unsafe fn new(bytes: &[u8]) -> Self {
        let first = heap::allocate_keeping(bytes.len(), layout::PLAIN, &mut []);
        first.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        Self {
            first,
            length: bytes.len(),
        }
    }
}

/// A new object of some size that starts with these strings.
unsafe fn join<const N: usize>(parts: [Text; N], size: usize) -> *mut u8 {
    let mut firsts = parts.map(|part| part.first);
    let (object, mut length) = (heap::allocate_keeping(size, layout::PLAIN, &mut firsts), 0);
    for (part, first) in parts.into_iter().zip(firsts).filter(|it| it.0.length > 0) {
        object
            .add(length)
            .copy_from_nonoverlapping(first, part.length);
        length += part.length;
    }
    object
}

pub unsafe fn concatenate(left: Text, right: Text) -> Text {
    match (left.length, right.length) {
        (0, _) => right,
        (_, 0) => left,
        (first, second) => Text {
            first: join([left, right], first + second),
            length: first + second,
        },
    }
}

pub unsafe fn compare(left: Text, right: Text) -> isize {
    left.bytes().cmp(right.bytes()) as isize
}

pub unsafe fn equal_bytes(left: *mut u8, right: *mut u8, length: usize) -> bool {
    left == right
        || Text {
            first: left,
            length,
        }
        .bytes()
            == Text {
                first: right,
                length,
            }
            .bytes()
}

/// The first character of some bytes, unless they start with no valid one.
pub fn decode(bytes: &[u8]) -> Option<char> {
    bytes[..bytes.len().min(4)]
        .utf8_chunks()
        .next()?
        .valid()
        .chars()
        .next()
}

/// Each character, and each byte that is part of none.
pub fn characters(bytes: &[u8]) -> impl Iterator<Item = Result<char, u8>> {
    bytes.utf8_chunks().flat_map(|chunk| {
        chunk
            .valid()
            .chars()
            .map(Ok)
            .chain(chunk.invalid().iter().copied().map(Err))
    })
}

pub fn character(code: i64) -> char {
    u32::try_from(code)
        .ok()
        .and_then(char::from_u32)
        .unwrap_or(char::REPLACEMENT_CHARACTER)
}

pub unsafe fn decode_at(text: Text, index: usize) -> Pair<u32, usize> {
    match decode(&text.bytes()[index..]) {
        Some(character) => Pair(character.into(), index + character.len_utf8()),
        None => Pair(char::REPLACEMENT_CHARACTER.into(), index + 1),
    }
}

pub unsafe fn of_rune(code: i64) -> Text {
    Text::new(character(code).encode_utf8(&mut [0; 4]).as_bytes())
}

pub unsafe fn of_bytes(bytes: Text) -> Text {
    Text {
        first: join([bytes], bytes.length),
        length: bytes.length,
    }
}

pub unsafe fn of_runes(first: *const i32, length: usize) -> Text {
    Text::new(
        String::from_iter((0..length).map(|index| character((*first.add(index)).into())))
            .as_bytes(),
    )
}

pub unsafe fn to_bytes(text: Text) -> Slice {
    let capacity = slices::rounded_size(text.length);
    Slice {
        first: join([text], capacity),
        length: text.length,
        capacity,
    }
}

pub unsafe fn to_runes(text: Text) -> Slice {
    let runes = Vec::from_iter(
        characters(text.bytes()).map(|it| it.unwrap_or(char::REPLACEMENT_CHARACTER)),
    );
    let size = slices::rounded_size(4 * runes.len());
    let first = heap::allocate_keeping(size, layout::PLAIN, &mut []);
    first
        .cast::<char>()
        .copy_from_nonoverlapping(runes.as_ptr(), runes.len());
    Slice {
        first,
        length: runes.len(),
        capacity: size / 4,
    }
}

/// A character whose other case is more than one stays as it is.
pub unsafe fn change_case(code: i32, is_upper: bool) -> i32 {
    let character = character(code.into());
    let (mut upper, mut lower) = (character.to_uppercase(), character.to_lowercase());
    let changed = if is_upper {
        upper.next().filter(|_| upper.len() == 0)
    } else {
        lower.next()
    };
    changed.map_or(code, |it| it as i32)
}
