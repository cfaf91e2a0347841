//! What the name that a module gives a section means. These are LLVM's rules for Linux.

use crate::SectionKind;

/// The kind that a section's name dictates, whatever is put in it.
pub fn kind_by_name(name: &[u8]) -> Option<SectionKind> {
    let suffix = |stem: &str| match name.strip_prefix(stem.as_bytes())? {
        [] => Some(&[][..]),
        rest => rest.strip_prefix(b"."),
    };
    let priority = |stem| {
        let number = str::from_utf8(suffix(stem)?)
            .ok()
            .and_then(|digits| digits.parse().ok());
        Some(number.unwrap_or(SectionKind::DEFAULT_PRIORITY))
    };
    let zeros = [".bss", ".sbss", ".lbss"].into_iter().find_map(suffix);
    (zeros.map(|_| SectionKind::Zeros))
        .or_else(|| suffix(".tdata").map(|_| SectionKind::ThreadData))
        .or_else(|| suffix(".tbss").map(|_| SectionKind::ThreadZeros))
        .or_else(|| priority(".init_array").map(SectionKind::Constructors))
        .or_else(|| priority(".fini_array").map(SectionKind::Destructors))
        .or_else(|| name.starts_with(b".note").then_some(SectionKind::Note))
}
