//! What assembly says and an object does not: blocks, source lines, and which numbers are distances.
//!
//! An assembler chooses each instruction's length for itself. So every number that depends on an
//! offset in a function is noted here, and is written as a difference of labels.

use std::ops::Range;

use crate::{Code, SectionId, SymbolId};

/// The notes about one module.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Listing {
    /// One for each of [`Code::frames`].
    pub functions: Vec<ListedFunction>,
    /// The fields that hold distances, each with its section.
    pub distances: Vec<(SectionId, Distance)>,
    /// The directory and the name of each source file. The line table is left to the assembler.
    pub files: Vec<[Vec<u8>; 2]>,
    /// The rows of that table.
    pub lines: Vec<SourceLine>,
}

/// What lies around a function's instructions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ListedFunction {
    /// Its part of its section, with any prefix and constants, but without the padding before it.
    pub extent: Range<u64>,
    /// The alignment of its entry point.
    pub alignment: u64,
    /// What the back end says of its bytes.
    pub outline: Outline,
}

/// What the bytes of a [`CompiledFunction`](crate::CompiledFunction) are.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    /// The offset and the name of each block of the IR that has code.
    pub blocks: Vec<(u32, String)>,
    /// The offset and the alignment of its constants, if it has any.
    pub pool: Option<(u32, u32)>,
    /// For each entry of a jump table: its offset, its table's and its destination's.
    pub table_entries: Vec<[u32; 3]>,
}

/// A symbol's address; or, with an offset, a place in the function that [starts](crate::Frame::start) there.
pub type Point = (SymbolId, u32);

/// Added to the offset of a [`Point`] among a function's constants. They may start where its
/// instructions end, and yet an assembler may put padding between the two.
pub const IN_POOL: u32 = 1 << 31;

/// A field that holds `to - from + addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Distance {
    /// Where the field is in its section.
    pub offset: u32,
    /// How many bytes it has.
    pub size: u8,
    /// Whether it is an unsigned LEB128 number. It must keep its size all the same.
    pub is_packed: bool,
    /// Where the distance starts.
    pub from: Point,
    /// Where it ends.
    pub to: Point,
    /// What is added to it.
    pub addend: i64,
}

impl Distance {
    /// A plain field for the length of a run in a function.
    pub(crate) fn of_run(offset: u32, size: u8, function: SymbolId, run: Range<u32>) -> Self {
        Self {
            offset,
            size,
            is_packed: false,
            from: (function, run.start),
            to: (function, run.end),
            addend: 0,
        }
    }
}

/// Where the instructions from some point on come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SourceLine {
    /// The first of them.
    pub point: Point,
    /// An index into [`Listing::files`].
    pub file: u32,
    /// Counted from 1.
    pub line: u64,
    /// Counted from 1, or zero.
    pub column: u64,
    /// Whether a debugger that steps stops here.
    pub is_statement: bool,
    /// Whether a breakpoint on the function goes here.
    pub ends_prologue: bool,
}

impl Code {
    /// The notes for assembly, if the builder was [asked](crate::CodeBuilder::set_listed) for them.
    pub fn listing(&self) -> Option<&Listing> {
        self.listing.as_deref()
    }

    pub(crate) fn note_distances(
        &mut self,
        section: SectionId,
        distances: impl IntoIterator<Item = Distance>,
    ) {
        if let Some(listing) = &mut self.listing {
            listing
                .distances
                .extend(distances.into_iter().map(|it| (section, it)));
        }
    }
}
