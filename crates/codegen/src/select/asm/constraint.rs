//! Reads the constraints of inline assembly.

use lindworm_ir::{Error, Result};

use crate::{Dialect, Register, RegisterSet};

/// One alternative of one operand's constraint.
#[derive(Clone, Copy)]
pub struct Constraint<'a> {
    pub is_output: bool,
    /// Whether it is written before all inputs have been read.
    pub is_early: bool,
    /// Whether the operand is the address of the value.
    pub is_indirect: bool,
    pub code: &'a str,
}

impl<'a> Constraint<'a> {
    pub fn has_argument(self) -> bool {
        !self.is_output || self.is_indirect
    }

    /// What stands in braces.
    pub fn name(self) -> Option<&'a str> {
        braced(self.code)
    }

    /// The condition code, if the output is a flag.
    pub fn condition(self) -> Option<&'a str> {
        self.name()?.strip_prefix("@cc")
    }

    pub fn register<T: Dialect>(self) -> Option<Register> {
        T::named_register(&self.name()?.to_ascii_lowercase())
    }

    /// The position of the output that has this input's register.
    pub fn tie(self) -> Option<usize> {
        self.code.parse().ok()
    }

    /// Whether it has one of some letters.
    pub fn allows(self, letters: &[u8]) -> bool {
        self.codes()
            .any(|code| matches!(code.as_bytes(), [letter] if letters.contains(letter)))
    }

    /// Its codes: letters, longer words without the `^` or `@` that marks them, and names in braces.
    pub fn codes(self) -> impl Iterator<Item = &'a str> {
        let mut rest = self.code;
        std::iter::from_fn(move || {
            let (start, end) = match rest.as_bytes() {
                [b'{', ..] => (0, rest.find('}')? + 1),
                [b'^', ..] => (1, 3),
                [b'@', digit @ b'1'..=b'9', ..] => (2, 2 + usize::from(digit - b'0')),
                _ => (0, 1),
            };
            let code = rest.get(start..end)?;
            rest = &rest[end..];
            Some(code)
        })
    }

    /// The names that stand in braces, in lower case.
    pub fn names(self) -> impl Iterator<Item = String> {
        self.codes().filter_map(braced).map(str::to_ascii_lowercase)
    }

    pub fn refusal(self) -> Error {
        Error::unsupported(format!("this use of the constraint `{}`", self.code))
    }
}

fn braced(code: &str) -> Option<&str> {
    code.strip_prefix('{')?.strip_suffix('}')
}

/// The constraints of the operands. Those of a `callbr`'s labels come after them, and are left out.
pub fn operands(list: &str, alternative: usize) -> impl Iterator<Item = Constraint<'_>> {
    list.split(',').filter_map(move |text| {
        let all = text.trim_start_matches(['=', '*', '&', '%']);
        let modifiers = &text[..text.len() - all.len()];
        let code = all.split('|').take(alternative + 1).last()?;
        let is_early = modifiers.contains('&') || code.starts_with('&');
        let code = code.trim_start_matches(['&', '%']);
        (!code.is_empty() && !code.starts_with(['~', '!'])).then(|| Constraint {
            is_output: modifiers.contains('='),
            is_early,
            is_indirect: modifiers.contains('*'),
            code,
        })
    })
}

/// How many alternatives a list of constraints offers.
pub fn alternative_count(list: &str) -> usize {
    list.split(',')
        .map(|text| text.split('|').count())
        .max()
        .unwrap_or(1)
}

/// What the clobbers name, in lower case.
pub fn clobbered_names(list: &str) -> impl Iterator<Item = String> {
    let names = list
        .split(',')
        .filter_map(|text| braced(text.strip_prefix('~')?));
    names.map(str::to_ascii_lowercase)
}

/// The registers among those.
pub fn clobbers<T: Dialect>(list: &str, working: RegisterSet) -> Result<RegisterSet> {
    let mut registers = RegisterSet::EMPTY;
    for name in clobbered_names(list) {
        let usable = working | T::SCRATCH_REGISTERS | T::SPARE_REGISTERS;
        match T::named_register(&name) {
            _ if matches!(&*name, "memory" | "cc") || T::is_idle(&name) => {}
            Some(register) if usable.contains(register) => registers.insert(register),
            _ => {
                return Err(Error::unsupported(format!(
                    "inline assembly that clobbers `{name}`"
                )));
            }
        }
    }
    Ok(registers)
}
