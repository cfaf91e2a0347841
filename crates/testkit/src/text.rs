//! Text whose bytes need not be UTF-8, and which is written back as it came.
//!
//! The tools look only at ASCII, but must not lose a Latin-1 comment or a byte of a file's name.
//! So a stray byte goes into a string as one of the last 128 characters of Unicode, which are for
//! private use, and comes out as that byte again.

use std::borrow::Cow;
use std::ffi::{OsStr, OsString};

use encoding_rs::{Encoding, UTF_8};

const STRAY: u32 = 0x10_ff00;

pub fn from_bytes(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        text += chunk.valid();
        let strays = chunk.invalid().iter();
        text.extend(strays.filter_map(|&byte| char::from_u32(STRAY + u32::from(byte))));
    }
    text
}

pub fn to_bytes(text: &str) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    for character in text.chars() {
        match u32::from(character).checked_sub(STRAY) {
            Some(stray @ 0x80..) => bytes.push(stray as u8),
            _ => bytes.extend(character.encode_utf8(&mut [0; 4]).bytes()),
        }
    }
    bytes
}

pub fn from_name(name: impl AsRef<OsStr>) -> String {
    from_bytes(name.as_ref().as_encoded_bytes())
}

pub fn to_name(text: &str) -> OsString {
    crate::system::name_from_bytes(to_bytes(text))
}

/// A file's bytes without their byte order mark, and as UTF-8 if that says UTF-16.
pub fn unmarked(bytes: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(bytes) {
        Some((encoding, _)) if encoding != UTF_8 => {
            encoding.decode(bytes).0.into_owned().into_bytes().into()
        }
        mark => bytes[mark.map_or(0, |(_, length)| length)..].into(),
    }
}
