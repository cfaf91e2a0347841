//! The note of a cached object. Later releases read it, so its numbers never change their meaning.

use lindworm_code::{Interface, Passed, Prototype, SectionKind};
use lindworm_ir::CallingConvention;

pub const SECTION: &[u8] = b".note.lindworm";
/// The note's type, and its owner's name with padding.
const IDENTITY: &[u8] = b"\x01\0\0\0lindworm\0\0\0\0";
/// Where the checksum lies in the section: after two sizes and the identity.
pub const CHECKSUM: usize = 8 + IDENTITY.len();

/// What the JIT knows of some code, beyond what ELF says. Sections and symbols have ELF's numbers.
pub struct Note {
    /// The names of the features that the processor needs, with commas between.
    pub features: String,
    /// The section with the stack maps, or zero.
    pub stack_maps: u32,
    pub sections: Vec<(u32, SectionKind)>,
    pub interfaces: Vec<(u32, Interface)>,
}

/// The kinds of the JIT's sections, by their numbers in the note. A list's has its priority too.
fn kinds(priority: u32) -> [SectionKind; 12] {
    use SectionKind::*;
    [
        Text,
        ReadOnly,
        Relocated,
        Data,
        Zeros,
        ThreadData,
        ThreadZeros,
        Constructors(priority),
        Destructors(priority),
        Note,
        Unwind,
        Debug,
    ]
}

/// What stands for the convention of an alias or ifunc.
const NO_CONVENTION: u32 = u32::MAX;

impl Note {
    /// The section's bytes, with a checksum of zero.
    pub fn encode(&self) -> Vec<u8> {
        let mut words = vec![self.stack_maps, self.sections.len() as u32];
        for &(index, kind) in &self.sections {
            let priority = match kind {
                SectionKind::Constructors(priority) | SectionKind::Destructors(priority) => {
                    priority
                }
                _ => 0,
            };
            let number = kinds(priority).iter().position(|&it| it == kind);
            words.extend([
                index,
                number.expect("the JIT loads every section") as u32,
                priority,
            ]);
        }
        words.push(self.interfaces.len() as u32);
        for (index, interface) in &self.interfaces {
            words.push(*index);
            match interface {
                Interface::Variable => words.push(0),
                Interface::Function(prototype) => encode_prototype(&mut words, 1, prototype),
                Interface::Runtime(prototype) => encode_prototype(&mut words, 2, prototype),
            }
        }
        let sizes = [9, (8 + 4 * words.len() + self.features.len()) as u32];
        let mut bytes = Vec::from_iter(sizes.into_iter().flat_map(u32::to_le_bytes));
        bytes.extend(IDENTITY.iter().chain(&[0; 8]));
        bytes.extend(words.into_iter().flat_map(u32::to_le_bytes));
        bytes.extend(self.features.bytes());
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes
    }

    pub fn decode(section: &[u8]) -> Option<Self> {
        let mut header = Words(section);
        let [_, size] = [header.next()?, header.next()?];
        let description = header.0.strip_prefix(IDENTITY)?.get(8..size as usize)?;
        let mut words = Words(description);
        let stack_maps = words.next()?;
        let sections = words.list(|words| {
            let [index, number, priority] = [words.next()?, words.next()?, words.next()?];
            Some((index, *kinds(priority).get(number as usize)?))
        })?;
        let interfaces = words.list(|words| {
            let index = words.next()?;
            Some(match words.next()? {
                0 => (index, Interface::Variable),
                1 => (index, Interface::Function(words.prototype()?)),
                2 => (index, Interface::Runtime(words.prototype()?)),
                _ => return None,
            })
        })?;
        let features = str::from_utf8(words.0).ok()?.to_owned();
        Some(Self {
            features,
            stack_maps,
            sections,
            interfaces,
        })
    }
}

fn encode_prototype(words: &mut Vec<u32>, kind: u32, prototype: &Prototype) {
    let passed = |it: &Passed| match *it {
        Passed::Void => 0,
        Passed::Int(size) => 0x100 | u32::from(size),
        Passed::Float(size) => 0x200 | u32::from(size),
        Passed::Vector(size) => 0x300 | u32::from(size),
        Passed::Compound => 0x400,
    };
    let convention = prototype.convention.map_or(NO_CONVENTION, |it| it.0.into());
    words.extend([
        kind,
        convention,
        prototype.is_variadic.into(),
        passed(&prototype.result),
    ]);
    words.push(prototype.parameters.len() as u32);
    words.extend(prototype.parameters.iter().map(passed));
}

/// The bytes that are left to read.
struct Words<'a>(&'a [u8]);

impl Words<'_> {
    fn next(&mut self) -> Option<u32> {
        let (word, rest) = self.0.split_first_chunk()?;
        self.0 = rest;
        Some(u32::from_le_bytes(*word))
    }

    /// A count, and so many items.
    fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.next()?).map(|_| item(self)).collect()
    }

    fn passed(&mut self) -> Option<Passed> {
        Some(match self.next()?.to_le_bytes() {
            [0, 0, 0, 0] => Passed::Void,
            [size, 1, 0, 0] => Passed::Int(size),
            [size, 2, 0, 0] => Passed::Float(size),
            [size, 3, 0, 0] => Passed::Vector(size),
            [0, 4, 0, 0] => Passed::Compound,
            _ => return None,
        })
    }

    fn prototype(&mut self) -> Option<Prototype> {
        let convention = u16::try_from(self.next()?).ok().map(CallingConvention);
        let (is_variadic, result) = (self.next()? != 0, self.passed()?);
        Some(Prototype {
            convention,
            is_variadic,
            ..Prototype::new(result, self.list(Self::passed)?)
        })
    }
}
