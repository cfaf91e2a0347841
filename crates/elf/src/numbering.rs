//! Numbers the file's sections, for the tables that refer to them.

use lindworm_code::Code;

/// The order of the sections: our three tables, the groups (which must precede their members),
/// then each of the code's sections with its relocations after it.
pub struct Numbering {
    sections: Vec<u32>,
}

impl Numbering {
    pub const SECTION_NAMES: u32 = 1;
    pub const SYMBOL_NAMES: u32 = 2;
    pub const SYMBOLS: u32 = 3;
    const FIRST_GROUP: u32 = 4;

    pub fn new(code: &Code) -> Numbering {
        let mut next = Self::FIRST_GROUP + code.groups().len() as u32;
        let numbers = code.sections().iter().map(|section| {
            let number = next;
            next += if section.relocations.is_empty() { 1 } else { 2 };
            number
        });
        Numbering {
            sections: numbers.collect(),
        }
    }

    pub fn group(&self, index: usize) -> u32 {
        Self::FIRST_GROUP + index as u32
    }

    pub fn section(&self, index: usize) -> u32 {
        self.sections[index]
    }
}
