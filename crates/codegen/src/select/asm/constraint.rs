//! Reads the constraints of inline assembly.

use lindworm_ir::{Error, Result};

use crate::{Dialect, Register, RegisterSet};

/// One operand's constraint, of which only the first alternative counts.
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
        self.letters().any(|letter| letters.contains(&letter))
    }

    /// Its one-letter codes. Longer ones start with `^` or `@`, and none of them is known.
    pub fn letters(self) -> impl Iterator<Item = u8> {
        let is_letter = |byte: &u8| !b"{^@".contains(byte);
        self.code.bytes().take_while(is_letter)
    }

    pub fn refusal(self) -> Error {
        Error::unsupported(format!("this use of the constraint `{}`", self.code))
    }
}

fn braced(code: &str) -> Option<&str> {
    code.strip_prefix('{')?.strip_suffix('}')
}

/// The constraints of the operands. Those of a `callbr`'s labels come after them, and are left out.
pub fn operands(list: &str) -> impl Iterator<Item = Constraint<'_>> {
    list.split(',').filter_map(|text| {
        let first = text.split('|').next()?;
        let code = first.trim_start_matches(['=', '*', '&', '%']);
        let modifiers = &first[..first.len() - code.len()];
        (!code.is_empty() && !code.starts_with(['~', '!'])).then(|| Constraint {
            is_output: modifiers.contains('='),
            is_early: modifiers.contains('&'),
            is_indirect: modifiers.contains('*'),
            code,
        })
    })
}

/// The registers that the clobbers name.
pub fn clobbers<T: Dialect>(list: &str, working: RegisterSet) -> Result<RegisterSet> {
    let mut registers = RegisterSet::EMPTY;
    for name in list
        .split(',')
        .filter_map(|text| braced(text.strip_prefix('~')?))
    {
        let name = name.to_ascii_lowercase();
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
