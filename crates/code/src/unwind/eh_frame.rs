//! Writes `.eh_frame`, as the Linux Standard Base describes it under "Exception Frames".
//!
//! Records go straight into the section, since a function's steps already are its instructions.

use lindworm_target::Architecture;
use rustc_hash::FxHashMap;

use super::Frame;
use crate::dwarf::{self, DISTANCE, DISTANCE_TO_POINTER, WIDE_DISTANCE};
use crate::{RelocationKind, Section, SymbolId, UnwindStep};

const ADVANCE: u8 = 0x40;
const ADVANCE_1: u8 = 0x02;
const ADVANCE_2: u8 = 0x03;
const ADVANCE_4: u8 = 0x04;
const OFFSET: u8 = 0x80;
const OFFSET_EXTENDED: u8 = 0x05;
const RELOAD: u8 = 0xc0;
const RELOAD_EXTENDED: u8 = 0x06;
const REMEMBER_STATE: u8 = 0x0a;
const RESTORE_STATE: u8 = 0x0b;
const DEFINE_FRAME_ADDRESS: u8 = 0x0c;
const NEGATE_RETURN_ADDRESS_STATE: u8 = 0x2d;

/// Registers are saved at multiples of this many bytes below the frame address.
const SLOT_SIZE: u32 = 8;

/// Appends frame descriptions to one section.
pub struct FrameWriter {
    /// The offset of the common entry for each personality and signing key.
    common_entries: FxHashMap<(Option<SymbolId>, bool), u32>,
    /// Whether addresses and lengths take 64 bits. The linkers for macOS read no others.
    is_wide: bool,
}

impl FrameWriter {
    pub fn new(is_wide: bool) -> Self {
        Self {
            common_entries: FxHashMap::default(),
            is_wide,
        }
    }

    pub fn add(
        &mut self,
        section: &mut Section,
        architecture: Architecture,
        frame: &Frame,
        steps: &[(u32, UnwindStep)],
    ) {
        let personality = frame.handler.as_ref().map(|handler| handler.personality);
        let shared = (personality, frame.signs_with_second_key);
        let common_entry = self.common_entry(section, architecture, shared);
        let start = section.append(&[0; 4]);
        section.append(&(start + 4 - common_entry).to_le_bytes());
        if self.is_wide {
            append_wide_fields(section, frame);
        } else {
            section.append_distance(frame.start, 0);
            section.append(&frame.length.to_le_bytes());
            if let Some(handler) = &frame.handler {
                section.append(&[4]);
                section.append_distance(handler.table, 0);
            } else {
                section.append(&[0]);
            }
        }
        let mut reached = 0;
        for &(offset, step) in steps {
            push_advance(&mut section.bytes, offset - reached);
            push_step(&mut section.bytes, step);
            reached = offset;
        }
        close_record(section, start);
    }

    fn common_entry(
        &mut self,
        section: &mut Section,
        architecture: Architecture,
        shared @ (personality, signs_with_second_key): (Option<SymbolId>, bool),
    ) -> u32 {
        if let Some(&offset) = self.common_entries.get(&shared) {
            return offset;
        }
        const VERSION: u8 = 1;
        const CODE_ALIGNMENT: u8 = 1;
        const DATA_ALIGNMENT: u8 = SLOT_SIZE.wrapping_neg() as u8 & 0x7f;
        let facts = architecture.facts();
        let distance = if self.is_wide {
            WIDE_DISTANCE
        } else {
            DISTANCE
        };
        section.bytes.reserve(128);
        section.align(8);
        let start = section.append(&[0; 8]);
        section.append(&[VERSION]);
        section.append(if personality.is_some() {
            b"zPLR"
        } else {
            b"zR"
        });
        section.append(if signs_with_second_key { b"B\0" } else { b"\0" });
        section.append(&[CODE_ALIGNMENT, DATA_ALIGNMENT, facts.return_address]);
        if let Some(personality) = personality {
            section.append(&[7, DISTANCE_TO_POINTER]);
            section.append_distance(personality, 0);
            section.append(&[distance, distance]);
        } else {
            section.append(&[1, distance]);
        }
        let (register, offset) = (facts.stack_pointer, facts.pushed_by_call);
        push_step(
            &mut section.bytes,
            UnwindStep::FrameAddress { register, offset },
        );
        if offset > 0 {
            let (register, below) = (facts.return_address, offset);
            push_step(&mut section.bytes, UnwindStep::Saved { register, below });
        }
        close_record(section, start);
        self.common_entries.insert(shared, start);
        start
    }
}

/// Appends where a function and its exception table are, in 64 bits each.
#[cold]
fn append_wide_fields(section: &mut Section, frame: &Frame) {
    let distance = |section: &mut Section, symbol| {
        section.append_field(RelocationKind::Relative64, symbol, 0);
        section.append(&[0; 4]);
    };
    distance(section, frame.start);
    section.append(&u64::from(frame.length).to_le_bytes());
    section.append(&[8 * u8::from(frame.handler.is_some())]);
    if let Some(handler) = &frame.handler {
        distance(section, handler.table);
    }
}

/// Pads a record with `DW_CFA_nop` and fills in its length.
///
/// Records end at the section's alignment, or the linker's padding would read as a terminator.
fn close_record(section: &mut Section, start: u32) {
    let end = section.bytes.len().next_multiple_of(8);
    section.bytes.resize(end, 0);
    section.size = end as u64;
    let length = end as u32 - start - 4;
    section.bytes[start as usize..][..4].copy_from_slice(&length.to_le_bytes());
}

#[inline(always)]
fn push_advance(bytes: &mut Vec<u8>, distance: u32) {
    let [first, second, third, fourth] = distance.to_le_bytes();
    match distance {
        0 => {}
        1..0x40 => bytes.push(ADVANCE | first),
        0x40..0x100 => bytes.extend([ADVANCE_1, first]),
        0x100..0x1_0000 => bytes.extend([ADVANCE_2, first, second]),
        _ => bytes.extend([ADVANCE_4, first, second, third, fourth]),
    }
}

#[inline(always)]
fn push_step(bytes: &mut Vec<u8>, step: UnwindStep) {
    match step {
        UnwindStep::FrameAddress {
            register: register @ ..0x80,
            offset: offset @ ..0x80,
        } => bytes.extend([DEFINE_FRAME_ADDRESS, register, offset as u8]),
        UnwindStep::FrameAddress { register, offset } => {
            bytes.push(DEFINE_FRAME_ADDRESS);
            dwarf::push_unsigned(bytes, register.into());
            dwarf::push_unsigned(bytes, offset.into());
        }
        UnwindStep::Saved { register, below } => {
            assert!(below.is_multiple_of(SLOT_SIZE), "misaligned save slot");
            if register < 0x40 {
                bytes.push(OFFSET | register);
            } else {
                bytes.push(OFFSET_EXTENDED);
                dwarf::push_unsigned(bytes, register.into());
            }
            dwarf::push_unsigned(bytes, (below / SLOT_SIZE).into());
        }
        UnwindStep::Reloaded(register @ ..0x40) => bytes.push(RELOAD | register),
        UnwindStep::Reloaded(register) => bytes.extend([RELOAD_EXTENDED, register]),
        UnwindStep::StoredFrameAddress {
            register,
            slot,
            offset,
        } => bytes.extend(crate::function::stored_frame_address(
            register, slot, offset,
        )),
        UnwindStep::ToggleSignature => bytes.push(NEGATE_RETURN_ADDRESS_STATE),
        UnwindStep::Remember => bytes.push(REMEMBER_STATE),
        UnwindStep::Restore => bytes.push(RESTORE_STATE),
    }
}
