//! What an object format decides while code is gathered.

use lindworm_ir::Module;

use crate::{RelocationKind, SectionKind};

/// The rules of an object format for one processor. The format's writer supplies them.
#[derive(Clone, Copy, Debug)]
pub struct Format {
    /// The symbols that it puts where instructions start, and where data among them does.
    pub marks: Option<[&'static [u8]; 2]>,
    /// The note that says what protections a module's code is ready for, if it is for any.
    pub properties: fn(&Module) -> Option<Vec<u8>>,
    /// The kind that a section's name dictates, whatever is put in it.
    pub kind_by_name: fn(&[u8]) -> Option<SectionKind>,
    /// The name of the section that lies after all others, for variables of a kind that are far away.
    pub far_section: fn(SectionKind) -> Option<&'static str>,
    /// What a relocation's number means in an object that an assembler wrote.
    pub relocation_kind: fn(u32) -> Option<RelocationKind>,
}
