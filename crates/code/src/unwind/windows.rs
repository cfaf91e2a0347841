//! Windows' unwind tables for x86-64: a list of functions, and for each the codes that undo its prologue.

use lindworm_ir::{Error, Result};
use rustc_hash::FxHashMap;

use super::{ExceptionTable, Frame};
use crate::RelocationKind::ImageOffset32;
use crate::{Code, Name, Place, Role, Section, SectionId, SectionKind, SymbolId, UnwindStep};

const PUSH: u8 = 0;
const ALLOCATE_LARGE: u8 = 1;
const ALLOCATE_SMALL: u8 = 2;
const SET_FRAME_REGISTER: u8 = 3;
const SAVE: u8 = 4;
const SAVE_VECTOR: u8 = 8;

/// DWARF's numbers.
const FRAME_POINTER: u8 = 6;
const STACK_POINTER: u8 = 7;
const FIRST_VECTOR: u8 = 17;

/// The number by which instructions know a register of DWARF's.
fn encoded(register: u8) -> u8 {
    match register {
        ..8 => [0, 2, 1, 3, 6, 7, 5, 4][usize::from(register)],
        FIRST_VECTOR.. => register - FIRST_VECTOR,
        _ => register,
    }
}

/// The unwind codes of one prologue.
#[derive(Default)]
struct Prologue {
    /// In the order of the instructions: where one ends, its operation, and any further slot.
    codes: Vec<(u8, u8, Option<u16>)>,
    /// The frame register, and above that its distance from the frame's base in units of 16 bytes.
    frame: u8,
}

impl Prologue {
    /// Reads the steps ahead of the first epilogue. They are those of the back end's shape for Windows.
    fn new(steps: &[(u32, UnwindStep)]) -> Option<Self> {
        let (mut prologue, mut depth) = (Self::default(), 8);
        for &(end, step) in steps.iter().take_while(|it| it.1 != UnwindStep::Remember) {
            let (operation, slot) = match step {
                UnwindStep::FrameAddress {
                    register: STACK_POINTER,
                    offset,
                } => match offset - std::mem::replace(&mut depth, offset) {
                    0 => continue,
                    bytes @ ..=128 => (ALLOCATE_SMALL | ((bytes / 8 - 1) as u8) << 4, None),
                    bytes => (ALLOCATE_LARGE, Some(bytes / 8)),
                },
                UnwindStep::FrameAddress { register, offset } => {
                    prologue.frame = encoded(register) | u8::try_from(depth - offset).ok()?;
                    (SET_FRAME_REGISTER, None)
                }
                // This is what the last step made room for.
                UnwindStep::Saved { register, .. } if prologue.frame == 0 => {
                    prologue.codes.pop();
                    (PUSH | encoded(register) << 4, None)
                }
                UnwindStep::Saved {
                    register: register @ FIRST_VECTOR..,
                    below,
                } => (
                    SAVE_VECTOR | encoded(register) << 4,
                    Some((depth - below) / 16),
                ),
                UnwindStep::Saved { register, below } => {
                    (SAVE | encoded(register) << 4, Some((depth - below) / 8))
                }
                _ => return None,
            };
            prologue
                .codes
                .push((end.try_into().ok()?, operation, slot.map(|it| it as u16)));
        }
        Some(prologue)
    }

    fn of_funclet(outgoing_bytes: u32) -> Self {
        let depth = |offset| UnwindStep::FrameAddress {
            register: STACK_POINTER,
            offset,
        };
        let saved = UnwindStep::Saved {
            register: FRAME_POINTER,
            below: 16,
        };
        Self::new(&[(6, depth(16)), (6, saved), (13, depth(16 + outgoing_bytes))])
            .expect("a short prologue")
    }

    /// Gives its offset. The personality's own data is to follow.
    fn append_to(&self, section: &mut Section, personality: Option<SymbolId>) -> u32 {
        const VERSION: u8 = 1;
        /// The personality is called both to search and to unwind.
        const HAS_HANDLER: u8 = 3 << 3;
        let length = self.codes.last().map_or(0, |it| it.0);
        let slots = self
            .codes
            .iter()
            .map(|it| 1 + u8::from(it.2.is_some()))
            .sum();
        section.align(4);
        let start = section.append(&[
            VERSION | personality.map_or(0, |_| HAS_HANDLER),
            length,
            slots,
            self.frame,
        ]);
        for &(end, operation, slot) in self.codes.iter().rev() {
            section.append(&[end, operation]);
            if let Some(slot) = slot {
                section.append(&slot.to_le_bytes());
            }
        }
        section.align(4);
        if let Some(personality) = personality {
            section.append_field(ImageOffset32, personality, 0);
        }
        start
    }
}

/// The tables for the functions of one section.
#[derive(Clone, Copy)]
struct Tables {
    functions: SectionId,
    codes: SectionId,
    start_of_codes: SymbolId,
}

impl Code {
    /// Turns the frames into Windows' unwind tables, in new sections that follow those of their code.
    pub fn encode_windows_frames(&mut self) -> Result<()> {
        let (mut by_text, mut exceptions) = (FxHashMap::default(), ExceptionTable::default());
        for frame in std::mem::take(&mut self.frames) {
            let prologue = Prologue::new(self.steps(&frame));
            let prologue = prologue.ok_or_else(|| {
                Error::unsupported("on Windows, a prologue of more than 255 bytes")
            })?;
            if let Place::Section { section, .. } = self.symbols[frame.start.index()].place
                && !prologue.codes.is_empty()
            {
                let tables = *by_text
                    .entry(section)
                    .or_insert_with(|| self.add_tables(section, frame.start));
                self.describe(tables, &frame, &prologue, &mut exceptions);
            }
        }
        Ok(())
    }

    fn add_tables(&mut self, text: SectionId, function: SymbolId) -> Tables {
        let group = self.sections[text.index()].group;
        let [codes, functions] = [Role::UnwindCodes, Role::FunctionTable].map(|role| {
            let id = self.add_section(role, Name::default(), SectionKind::ReadOnly);
            let section = self.section_mut(id);
            (section.group, section.follows, section.alignment) = (group, Some(function), 4);
            id
        });
        Tables {
            functions,
            codes,
            start_of_codes: self.add_marker(codes, 0),
        }
    }

    fn describe(
        &mut self,
        tables: Tables,
        frame: &Frame,
        prologue: &Prologue,
        exceptions: &mut ExceptionTable,
    ) {
        let (codes, handler) = (self.section_mut(tables.codes), frame.handler.as_deref());
        let personality = handler.map(|it| it.personality);
        // Each part's start, and its codes.
        let mut parts = Vec::new();
        match handler.map(|it| (it, it.exceptions.funclets.as_deref())) {
            None => parts.push((0, prologue.append_to(codes, None))),
            Some((handler, None)) => {
                parts.push((0, prologue.append_to(codes, personality)));
                exceptions.arrange(&handler.exceptions, frame.length);
                exceptions.append_to(codes, &handler.types);
            }
            Some((handler, Some(funclets))) => {
                let head =
                    funclets.append_to(codes, [tables.start_of_codes, frame.start], &handler.types);
                let inner = Prologue::of_funclet(funclets.outgoing_bytes);
                let [own, catch] = [prologue, &inner].map(|prologue| {
                    let start = prologue.append_to(codes, personality);
                    codes.append_field(ImageOffset32, tables.start_of_codes, head);
                    start
                });
                let cleanup = inner.append_to(codes, None);
                parts.push((0, own));
                parts.extend(
                    funclets
                        .parts
                        .iter()
                        .map(|it| (it.offset, if it.is_catch { catch } else { cleanup })),
                );
            }
        }
        let functions = self.section_mut(tables.functions);
        let ends = parts.iter().skip(1).map(|it| it.0).chain([frame.length]);
        for (&(start, codes), end) in parts.iter().zip(ends) {
            functions.append_field(ImageOffset32, frame.start, start);
            functions.append_field(ImageOffset32, frame.start, end);
            functions.append_field(ImageOffset32, tables.start_of_codes, codes);
        }
    }
}
