//! Floating-point numbers as text, for `strconv`, `fmt` and `print`. The digits are Rust's.

use alloc::format;
use alloc::string::{String, ToString};

use super::format::{Spec, put_padded};
use super::output::put;
use super::strings::{Pair, Text};

/// The digits and the exponent of a number that is not negative: the shortest, or a given count.
fn digits(value: f64, count: Option<usize>, bits: usize) -> (String, isize) {
    let text = match count {
        Some(count) => format!("{value:.0$e}", (count - 1).min(800)),
        None if bits == 32 => format!("{:e}", value as f32),
        None => format!("{value:e}"),
    };
    let (digits, exponent) = text.split_once('e').unwrap_or_default();
    let mut digits = digits.replace('.', "");
    digits += &"0".repeat(count.unwrap_or(0).saturating_sub(digits.len()));
    (digits, exponent.parse().unwrap_or(0))
}

fn scientific(digits: &str, exponent: isize) -> String {
    let point = if digits.len() > 1 { "." } else { "" };
    format!("{}{point}{}e{exponent:+03}", &digits[..1], &digits[1..])
}

fn positional(digits: &str, exponent: isize) -> String {
    match usize::try_from(exponent) {
        Err(_) => format!("0.{}{digits}", "0".repeat(exponent.unsigned_abs() - 1)),
        Ok(last) if last + 1 >= digits.len() => {
            format!("{digits}{}", "0".repeat(last + 1 - digits.len()))
        }
        Ok(last) => format!("{}.{}", &digits[..=last], &digits[last + 1..]),
    }
}

/// The significand as an integer, and the power of two that scales it.
fn binary(value: f64, bits: usize) -> (u64, isize) {
    let (raw, width, bias) = if bits == 32 {
        ((value as f32).to_bits().into(), 23, 150)
    } else {
        (value.to_bits(), 52, 1075)
    };
    let exponent = (raw >> width) as isize;
    (
        raw & ((1 << width) - 1) | u64::from(exponent > 0) << width,
        exponent.max(1) - bias,
    )
}

fn hexadecimal(value: f64, precision: Option<usize>) -> String {
    let (significand, scale) = binary(value, 64);
    let shift = significand.leading_zeros().saturating_sub(3) % 61;
    let (mut significand, mut exponent) = (
        significand << shift,
        if value == 0.0 {
            0
        } else {
            scale + 60 - shift as isize
        },
    );
    if let Some(dropped) = precision.filter(|&it| it < 15).map(|it| 60 - 4 * it) {
        significand = (significand + (1 << (dropped - 1)) - 1 + (significand >> dropped & 1))
            >> dropped
            << dropped;
        if significand >> 61 != 0 {
            (significand, exponent) = (significand >> 1, exponent + 1);
        }
    }
    let all = format!("{:015x}", significand & ((1 << 60) - 1));
    let fraction = format!("{:0<1$}", all.trim_end_matches('0'), precision.unwrap_or(0));
    format!(
        "0x{}{}{fraction}p{exponent:+03}",
        significand >> 60,
        if fraction.is_empty() { "" } else { "." }
    )
}

/// A finite number without its sign.
fn magnitude(value: f64, verb: u8, precision: Option<usize>, bits: usize) -> String {
    let value = if bits == 32 {
        f64::from(value as f32)
    } else {
        value
    }
    .abs();
    let text = match (verb.to_ascii_lowercase(), precision) {
        (b'b', _) => {
            let (significand, scale) = binary(value, bits);
            format!("{significand}p{scale:+}")
        }
        (b'x', _) => hexadecimal(value, precision),
        (b'f', Some(count)) => {
            format!("{value:.0$}", count.min(1100)) + &"0".repeat(count.saturating_sub(1100))
        }
        (b'f', None) => {
            let (digits, exponent) = digits(value, None, bits);
            positional(&digits, exponent)
        }
        (b'e', _) => {
            let (digits, exponent) = digits(value, precision.map(|it| it + 1), bits);
            scientific(&digits, exponent)
        }
        _ => {
            let count = precision.map(|it| it.max(1));
            let (digits, exponent) = digits(value, count, bits);
            let digits = &digits[..digits.trim_end_matches('0').len().max(1)];
            let is_positional = (-4..count.unwrap_or(6) as isize).contains(&exponent);
            if is_positional {
                positional(digits, exponent)
            } else {
                scientific(digits, exponent)
            }
        }
    };
    if verb.is_ascii_uppercase() {
        text.to_ascii_uppercase()
    } else {
        text
    }
}

fn special(value: f64) -> Option<&'static str> {
    match value {
        f64::INFINITY => Some("+Inf"),
        f64::NEG_INFINITY => Some("-Inf"),
        _ => value.is_nan().then_some("NaN"),
    }
}

pub unsafe fn plain(value: f64, verb: u8, precision: isize, bits: usize) {
    if let Some(text) = special(value) {
        return put(text);
    }
    put(if value.is_sign_negative() { "-" } else { "" });
    put(magnitude(value, verb, precision.try_into().ok(), bits));
}

/// With `#`, there is always a point, and `g` keeps its trailing zeros.
fn with_point(text: &str, verb: u8, precision: Option<usize>) -> String {
    let markers = if verb.eq_ignore_ascii_case(&b'x') {
        ['p', 'P']
    } else {
        ['e', 'E']
    };
    let (number, tail) = text.split_at(text.find(markers).unwrap_or(text.len()));
    let wanted = if b"gGx".contains(&verb) {
        precision.unwrap_or(6)
    } else {
        0
    };
    let significant = number
        .replace('.', "")
        .trim_start_matches('0')
        .len()
        .max(usize::from(number == "0"));
    format!(
        "{number}{}{}{tail}",
        if number.contains('.') { "" } else { "." },
        "0".repeat(wanted.saturating_sub(significant))
    )
}

pub unsafe fn format(spec: &Spec, value: f64, bits: usize) {
    let sign = spec.sign(value.is_sign_negative() && !value.is_nan());
    if !value.is_finite() {
        let sign = if sign.is_empty() && !value.is_nan() {
            "+"
        } else {
            sign
        };
        return put_padded(
            &spec.without_zeros(),
            &[sign, if value.is_nan() { "NaN" } else { "Inf" }],
        );
    }
    let verb = if spec.verb == u32::from('v') {
        b'g'
    } else {
        spec.verb as u8
    };
    let precision = usize::try_from(spec.precision)
        .ok()
        .or(b"eEfF".contains(&verb).then_some(6));
    let mut text = magnitude(value, verb, precision, bits);
    if spec.sharp && verb != b'b' {
        text = with_point(&text, verb, precision);
    }
    let missing = if spec.zero && !spec.minus {
        spec.width - (sign.len() + text.len()) as isize
    } else {
        0
    };
    put_padded(spec, &[sign, &"0".repeat(missing.max(0) as usize), &text]);
}

/// As the built-in `print` shows it: seven digits, found by repeated scaling.
pub unsafe fn print(value: f64) {
    if let Some(text) = special(value) {
        return put(text);
    }
    let (mut rest, mut exponent) = (value.abs(), 0);
    if rest != 0.0 {
        while rest >= 10.0 {
            (rest, exponent) = (rest / 10.0, exponent + 1);
        }
        while rest < 1.0 {
            (rest, exponent) = (rest * 10.0, exponent - 1);
        }
        rest += 5e-7;
        if rest >= 10.0 {
            (rest, exponent) = (rest / 10.0, exponent + 1);
        }
    }
    put(if value.is_sign_negative() { "-" } else { "+" });
    for place in 0..7 {
        let digit = rest as u8;
        put(digit.to_string() + if place == 0 { "." } else { "" });
        rest = (rest - f64::from(digit)) * 10.0;
    }
    put(format!("e{exponent:+04}"));
}

pub unsafe fn parse(text: Text, bits: usize) -> Pair<f64, bool> {
    let text = str::from_utf8(text.bytes()).unwrap_or_default();
    let value = if bits == 32 {
        text.parse::<f32>().map(f64::from)
    } else {
        text.parse()
    };
    Pair(*value.as_ref().unwrap_or(&0.0), value.is_ok())
}
