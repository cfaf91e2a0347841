//! Recognises the files that people give in place of IR.

use lindworm_ir::Error;

/// What a file is and what to do with it, by the ways in which it or one of its lines may start.
type Kind = (&'static [&'static [u8]], &'static str, &'static str);

#[rustfmt::skip]
const BY_FIRST_BYTES: &[Kind] = &[
    (&[b"\x7fELF"], "an ELF file, which is already compiled", "give it to the linker"),
    (&[b"\xcf\xfa\xed\xfe"], "a Mach-O file, which is already compiled", "give it to the linker"),
    (&[b"!<arch>\n", b"!<thin>\n"], "an archive", "take its members out with `ar x`"),
    (&[b"\x1f\x8b", b"\x28\xb5\x2f\xfd", b"\xfd7zXZ", b"PK\x03\x04"], "a compressed file", "unpack it"),
];

#[rustfmt::skip]
const BY_LINES: &[Kind] = &[
    (&[b"package "], "Go source", "give it to `lindworm-go`"),
    (&[b"fn ", b"pub ", b"use "], "Rust source", "make IR from it with `rustc --emit=llvm-bc`"),
    (&[b".text", b".globl", b".section"], "assembly", "make an object of it with `cc -c`"),
    (
        &[b"#include", b"#define", b"#pragma", b"typedef ", b"static ", b"int ", b"void "],
        "C or C++ source",
        "make IR from it with `clang -c -emit-llvm`",
    ),
];

/// Says what a file that is no valid IR is, and what to do, if it is a common mistake.
pub fn mistaken_for_ir(bytes: &[u8]) -> Option<Error> {
    let opens = |text: &[u8], starts: &[&[u8]]| starts.iter().any(|it| text.starts_with(it));
    let has_line = |starts: &[&[u8]]| {
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut lines = text.split(|&byte| byte == b'\n');
        lines.any(|line| opens(line.trim_ascii_start(), starts))
    };
    let &(_, what, remedy) = match BY_FIRST_BYTES.iter().find(|kind| opens(bytes, kind.0)) {
        Some(kind) => kind,
        None if matches!(
            bytes,
            [1..=127, 0, 1..=127, 0, ..] | [0, 1..=127, 0, 1..=127, ..]
        ) =>
        {
            let message = "this looks like UTF-16 without a byte order mark; save it as UTF-8";
            return Some(Error::new(message));
        }
        None if has_line(&[b"define ", b"declare ", b"target "]) => return None,
        None => BY_LINES.iter().find(|kind| has_line(kind.0))?,
    };
    Some(Error::new(format!("this is {what}, not LLVM IR; {remedy}")))
}
