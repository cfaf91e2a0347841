//! What an unwinder needs to know about each function, and the step that encodes it as DWARF.

mod eh_frame;
mod except_table;
mod funclets;
mod windows;

use std::ops::Range;

use crate::{Code, Exceptions, Place, SectionKind, SymbolId, UnwindStep};
use eh_frame::FrameWriter;
pub use except_table::{ExceptionTable, Region};
pub use funclets::{Catch, Funclet, Funclets, NO_STATE, State, Try};

/// A little more than the average function takes in the unwind table.
const USUAL_RECORD_BYTES: usize = 48;

/// A compiled function, as an unwinder sees it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// A private symbol at its first instruction.
    pub start: SymbolId,
    /// How many bytes of instructions it has.
    pub length: u32,
    /// Set if its personality is to see exceptions.
    pub handler: Option<Box<Handler>>,
    /// Whether it signs its return address with AArch64's key B, and not A.
    pub signs_with_second_key: bool,
    /// Its part of the code's steps.
    pub(crate) steps: Range<usize>,
}

/// How exceptions are handled in a function.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Handler {
    /// A pointer to the personality routine. On Windows, and in objects for macOS, the routine itself.
    pub personality: SymbolId,
    /// The symbol for its table. Whoever writes that gives the symbol its offset.
    pub table: SymbolId,
    /// What the table says.
    pub exceptions: Exceptions,
    /// A pointer to each of the types in it. For funclets, the type itself.
    pub types: Vec<Option<SymbolId>>,
}

impl Code {
    /// The functions, in their order, until [`Code::encode_frames`] has run.
    pub fn frames(&self) -> &[Frame] {
        &self.frames
    }

    /// Each of a function's steps, with the offset from which it holds.
    pub fn steps(&self, frame: &Frame) -> &[(u32, UnwindStep)] {
        &self.steps[frame.steps.clone()]
    }

    /// Turns the frames into DWARF's unwind records and the Itanium ABI's exception tables, in the
    /// sections that wait for them.
    pub fn encode_frames(&mut self) {
        let frames = std::mem::take(&mut self.frames);
        self.encode_exception_tables(&frames);
        let home = self
            .sections
            .iter()
            .position(|it| it.kind == SectionKind::Unwind);
        let Some(home) = home.filter(|_| !frames.is_empty()) else {
            return;
        };
        // The assembler's records, if there are any, go last.
        let section = &mut self.sections[home];
        let bytes = std::mem::take(&mut section.bytes);
        let relocations = std::mem::take(&mut section.relocations);
        section.size = 0;
        section
            .bytes
            .reserve(USUAL_RECORD_BYTES * (frames.len() + 1));
        section
            .relocations
            .reserve(frames.len() + frames.iter().filter(|it| it.handler.is_some()).count() + 1);
        let mut writer = FrameWriter::new(self.target.system == lindworm_target::System::Darwin);
        for frame in &frames {
            let steps = &self.steps[frame.steps.clone()];
            writer.add(section, self.target.architecture, frame, steps);
        }
        let moved = section.append(&bytes);
        for mut relocation in relocations {
            relocation.offset += moved;
            section.relocations.push(relocation);
        }
        for symbol in &mut self.symbols {
            if let Place::Section { section, offset } = &mut symbol.place
                && section.index() == home
            {
                *offset += u64::from(moved);
            }
        }
    }

    fn encode_exception_tables(&mut self, frames: &[Frame]) {
        let mut table = ExceptionTable::default();
        for frame in frames {
            if let Some(handler) = &frame.handler
                && let Place::Section { section, offset } =
                    &mut self.symbols[handler.table.index()].place
            {
                table.arrange(&handler.exceptions, frame.length);
                *offset = table
                    .append_to(&mut self.sections[section.index()], &handler.types)
                    .into();
            }
        }
    }
}
