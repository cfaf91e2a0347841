//! Integers and strings under the verbs and flags of `fmt`.

use alloc::string::{String, ToString};
use alloc::{format, vec};

use super::output::{buffer, mark, put};
use super::strings::{self, Text};

/// As `Spec` in `packages/runtime/host.go`. A width or precision that is not given is negative.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Spec {
    pub width: isize,
    pub precision: isize,
    pub verb: u32,
    pub plus: bool,
    pub minus: bool,
    pub sharp: bool,
    pub space: bool,
    pub zero: bool,
}

impl Spec {
    pub fn sign(&self, is_negative: bool) -> &'static str {
        match (is_negative, self.plus, self.space) {
            (true, ..) => "-",
            (_, true, _) => "+",
            (_, _, true) => " ",
            _ => "",
        }
    }

    pub fn without_zeros(self) -> Self {
        Self {
            zero: false,
            ..self
        }
    }
}

/// Brings the text after a mark up to the width.
pub unsafe fn pad(spec: &Spec, mark: usize) {
    if spec.width > 0 {
        let missing =
            (spec.width as usize).saturating_sub(strings::characters(&buffer()[mark..]).count());
        let place = if spec.minus { buffer().len() } else { mark };
        buffer().splice(
            place..place,
            vec![if spec.zero && !spec.minus { b'0' } else { b' ' }; missing],
        );
    }
}

pub unsafe fn put_padded(spec: &Spec, parts: &[&str]) {
    let mark = mark();
    parts.iter().for_each(|part| put(part));
    pad(spec, mark);
}

pub unsafe fn print_integer(value: u64, is_signed: bool) {
    put(if is_signed {
        (value as i64).to_string()
    } else {
        value.to_string()
    });
}

pub unsafe fn integer(spec: &Spec, value: u64, is_signed: bool) {
    let (character, mut space) = (strings::character(value as i64), [0; 4]);
    let is_negative = is_signed && (value as i64) < 0;
    let magnitude = if is_negative {
        value.wrapping_neg()
    } else {
        value
    };
    let (digits, prefix) = match spec.verb as u8 {
        b'c' => return put_padded(spec, &[character.encode_utf8(&mut space)]),
        b'q' => {
            return put_padded(
                spec,
                &[&quoted(
                    character.encode_utf8(&mut space).as_bytes(),
                    '\'',
                    spec.plus,
                )],
            );
        }
        b'U' => {
            let is_shown = spec.sharp && u64::from(character) == value && is_printable(character);
            let shown = if is_shown {
                format!(" '{character}'")
            } else {
                String::new()
            };
            return put_padded(
                &spec.without_zeros(),
                &[
                    &format!("U+{value:00$X}", spec.precision.max(4) as usize),
                    &shown,
                ],
            );
        }
        b'b' => (format!("{magnitude:b}"), "0b"),
        b'o' | b'O' => (format!("{magnitude:o}"), "0"),
        b'x' => (format!("{magnitude:x}"), "0x"),
        b'X' => (format!("{magnitude:X}"), "0X"),
        _ => (magnitude.to_string(), ""),
    };
    let sign = spec.sign(is_negative);
    let least = match spec.precision {
        0 if magnitude == 0 => return put_padded(&spec.without_zeros(), &[]),
        ..0 if spec.zero && !spec.minus => spec.width - sign.len() as isize,
        precision => precision,
    };
    let zeros = "0".repeat((least - digits.len() as isize).max(0) as usize);
    let has_prefix = spec.sharp && !(prefix == "0" && (magnitude == 0 || !zeros.is_empty()));
    let octal = if spec.verb == u32::from('O') {
        "0o"
    } else {
        ""
    };
    put_padded(
        &spec.without_zeros(),
        &[
            sign,
            octal,
            if has_prefix { prefix } else { "" },
            &zeros,
            &digits,
        ],
    );
}

pub unsafe fn string(spec: &Spec, text: Text) {
    let (mut bytes, mark) = (text.bytes(), mark());
    let is_hexadecimal = matches!(spec.verb as u8, b'x' | b'X');
    if let Ok(precision) = usize::try_from(spec.precision) {
        let kept = strings::characters(bytes)
            .take(precision)
            .map(|it| it.map_or(1, char::len_utf8));
        bytes = &bytes[..if is_hexadecimal {
            precision.min(bytes.len())
        } else {
            kept.sum()
        }];
    }
    let is_plain = |it: Result<char, u8>| {
        it.is_ok_and(|it| it == '\t' || !(it.is_ascii_control() || it == '`' || it == '\u{feff}'))
    };
    match spec.verb as u8 {
        b'q' if spec.sharp && strings::characters(bytes).all(is_plain) => {
            [b"`", bytes, b"`"].into_iter().for_each(|it| put(it))
        }
        b'q' => put(quoted(bytes, '"', spec.plus)),
        verb @ (b'x' | b'X') => {
            for (index, byte) in bytes.iter().enumerate() {
                put(if spec.space && index > 0 { " " } else { "" });
                if spec.sharp && (spec.space || index == 0) {
                    put([b'0', verb]);
                }
                put(if verb == b'x' {
                    format!("{byte:02x}")
                } else {
                    format!("{byte:02X}")
                });
            }
        }
        _ => put(bytes),
    }
    pad(spec, mark);
}

/// Letters, marks, numbers, punctuation, symbols and the plain space.
fn is_printable(character: char) -> bool {
    // Rust escapes the same characters, and also marks unless they follow something.
    let pair = String::from_iter(['a', character]);
    matches!(character, ' '..='~')
        || (!character.is_whitespace() && pair.escape_debug().count() == 2)
}

fn quoted(bytes: &[u8], quote: char, is_ascii: bool) -> String {
    let mut text = String::from(quote);
    for item in strings::characters(bytes) {
        match item {
            Ok(it) if it == quote || it == '\\' => text.extend(['\\', it]),
            Ok(it) if is_printable(it) && (it.is_ascii() || !is_ascii) => text.push(it),
            Ok(it @ '\x07'..='\r') => text.extend(['\\', b"abtnvfr"[it as usize - 7].into()]),
            Ok(it @ ..='\x7f') => text += &format!("\\x{:02x}", it as u8),
            Ok(it @ ..='\u{ffff}') => text += &format!("\\u{:04x}", it as u32),
            Ok(it) => text += &format!("\\U{:08x}", it as u32),
            Err(byte) => text += &format!("\\x{byte:02x}"),
        }
    }
    text.push(quote);
    text
}
