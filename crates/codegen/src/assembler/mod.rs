//! The bytes of one function as they are written: labels, the constant pool and what waits for them.

mod shortening;

use std::num::NonZeroU32;

use lindworm_code::{
    CallSite, CompiledFunction, Fixup, LandingPad, Outline, PatchSite, Referent, RelocationKind,
    UnwindStep,
};
use lindworm_ir::{Block, Body, Inst, spelling};
use rustc_hash::FxHashMap;

use crate::{CodeLabel, Encode, Frame, Patch, Requests};

const UNBOUND: u32 = u32::MAX;
const POOL_ALIGN: usize = 16;

/// A number that is known only when the function is complete.
#[derive(Clone, Copy, Debug)]
pub enum Late {
    /// The offset of a label.
    Label(CodeLabel),
    /// The offset of the constant pool.
    Pool,
    /// [`Frame::outgoing_bytes`].
    OutgoingBytes,
    /// The mask that rounds down to [`Frame::stack_align`].
    StackMask,
}

/// Collects one function's code, in buffers that the next function reuses.
#[derive(Debug, Default)]
pub struct Assembler {
    /// The function so far.
    pub function: CompiledFunction,
    /// Its frame.
    pub frame: Frame,
    /// What its attributes ask for.
    pub requests: Requests,
    /// Where the prologue of a frame that is not final lowers the stack pointer.
    pub adjustment: usize,
    /// Whether instructions have the target's extended encoding, such as x86's VEX.
    pub is_extended: bool,
    /// Whether the upper halves of wide registers may be in use here. Known only when optimizing.
    pub has_wide_vectors: bool,
    /// Where the code of each IR instruction with a source location starts.
    pub sources: Vec<(u32, Inst)>,
    /// Set if the tier optimizes and the function has debug records.
    pub(crate) variables: Option<Box<crate::variables::Variables>>,
    /// Where each call that is a safepoint returns to.
    pub(crate) safepoints: Vec<(u32, NonZeroU32)>,
    /// A length that the function, with its pool, is taken not to exceed. If it does, and a field is
    /// too small for that, the function is compiled again.
    pub expected_bytes: u32,
    /// Where an instruction ends that the next one may be merged into. A label forbids that.
    pub mergeable_end: Option<u32>,
    /// Instructions that [`Encode::complete`] is yet to give a late number, plus an addend.
    late_instructions: Vec<(u32, Late, i32)>,
    label_offsets: Vec<u32>,
    /// 32-bit fields to which a late number is yet to be added.
    late_fields: Vec<(u32, Late)>,
    pool: Vec<u8>,
    /// Each jump table entry's offset in the pool, its table's, and its label.
    table_entries: Vec<(u32, u32, CodeLabel)>,
    /// The offset in the pool of each constant, by its bits and whether it is wide.
    pooled: FxHashMap<([u128; 2], bool), i32>,
    /// The label of each landing pad.
    pad_labels: Vec<CodeLabel>,
    /// The jumps and the padding, if the frame is final; and the bytes before those were shortened.
    stretches: Vec<shortening::Stretch>,
    long_bytes: Vec<u8>,
    /// One-byte fields for the distance from their end to a label.
    short_fields: Vec<(u32, CodeLabel)>,
}

#[inline]
fn add_to_field(bytes: &mut [u8], field: u32, number: u32) {
    let field = bytes[field as usize..].first_chunk_mut().expect("a field");
    *field = u32::from_le_bytes(*field)
        .wrapping_add(number)
        .to_le_bytes();
}

impl Assembler {
    /// Starts a function, with a label for each of its blocks.
    pub(crate) fn start(&mut self, block_count: usize) {
        self.function.bytes.clear();
        self.function.bytes.reserve(self.expected_bytes as usize);
        self.function.labels.clear();
        self.function.fragments.clear();
        self.function.preamble.clear();
        self.function.warnings.clear();
        self.function.runs_stack = false;
        (
            self.function.patch_site,
            self.function.signs_with_second_key,
        ) = (None, false);
        self.function.exceptions.pads.clear();
        self.function.exceptions.types.clear();
        self.function.exceptions.funclets = None;
        self.frame = Frame::default();
        (self.is_extended, self.has_wide_vectors) = (false, false);
        self.pool.clear();
        self.pooled.clear();
        self.pad_labels.clear();
        self.function.fixups.clear();
        self.function.runtime_calls.clear();
        self.function.unwind.clear();
        self.function.exceptions.call_sites.clear();
        self.sources.clear();
        self.safepoints.clear();
        self.label_offsets.clear();
        self.label_offsets.resize(block_count, UNBOUND);
        self.late_fields.clear();
        self.late_instructions.clear();
        self.mergeable_end = None;
        self.table_entries.clear();
        self.stretches.clear();
        self.short_fields.clear();
    }

    /// The offset of the next byte.
    #[inline]
    pub fn offset(&self) -> u32 {
        self.function.bytes.len() as u32
    }

    /// Appends bytes.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.function.bytes.extend_from_slice(bytes);
    }

    /// Appends the low `length` bytes of a word, with one store whatever the length.
    #[inline(always)]
    pub fn word(&mut self, word: u64, length: usize) {
        let bytes = &mut self.function.bytes;
        let end = bytes.len() + length;
        bytes.extend_from_slice(&word.to_le_bytes());
        bytes.truncate(end);
    }

    /// Appends a 32-bit field that will hold `addend` plus a late number.
    #[inline]
    pub fn late_field(&mut self, late: Late, addend: i32) {
        self.late_fields.push((self.offset(), late));
        self.bytes(&addend.to_le_bytes());
    }

    /// Notes that the next instruction is incomplete without `addend` plus a late number.
    #[inline]
    pub fn late_instruction(&mut self, late: Late, addend: i32) {
        self.late_instructions.push((self.offset(), late, addend));
    }

    /// Has the linker fill in what comes next.
    #[inline]
    pub fn relocate(&mut self, kind: RelocationKind, referent: Referent, addend: i32) {
        let offset = self.offset();
        self.function.fixups.push(Fixup {
            offset,
            kind,
            referent,
            addend,
            origin: 0,
        });
    }

    /// Appends a 32-bit field that the linker fills.
    #[inline]
    pub fn relocated_field(&mut self, kind: RelocationKind, referent: Referent, addend: i32) {
        self.relocate(kind, referent, addend);
        self.bytes(&[0; 4]);
    }

    /// The same for a distance from the end of an instruction, which has `rest` more bytes.
    #[inline]
    pub fn distance_field(
        &mut self,
        kind: RelocationKind,
        referent: Referent,
        addend: i32,
        rest: u8,
    ) {
        let (offset, origin) = (self.offset(), 4 + rest);
        self.function.fixups.push(Fixup {
            offset,
            kind,
            referent,
            addend,
            origin,
        });
        self.bytes(&[0; 4]);
    }

    /// Notes that the patchable part of the entry goes here, and gives its number of instructions.
    pub fn patchable_entry(&mut self) -> usize {
        self.requests.patch.map_or(0, |Patch { after, list, .. }| {
            let offset = self.offset() as i32;
            self.function.patch_site = Some(PatchSite { offset, list });
            after as usize
        })
    }

    /// Notes a change, from here on, in how to unwind.
    #[inline]
    pub fn unwind(&mut self, step: UnwindStep) {
        self.function.unwind.push((self.offset(), step));
    }

    /// Notes that exceptions from the call that began at `start`, and ends here, go to a label.
    pub fn call_site(&mut self, start: u32, label: CodeLabel) {
        // The label becomes its pad's index once all pads are known.
        let (end, pad) = (self.offset(), label.0);
        let sites = &mut self.function.exceptions.call_sites;
        sites.push(CallSite { start, end, pad });
    }

    /// Notes that a call with this [`MachineCall::safepoint`](crate::MachineCall::safepoint)
    /// returns to here.
    #[inline]
    pub fn safepoint(&mut self, safepoint: Option<NonZeroU32>) {
        if let Some(safepoint) = safepoint {
            self.safepoints.push((self.offset(), safepoint));
        }
    }

    pub(crate) fn add_landing_pad(&mut self, label: CodeLabel, pad: LandingPad) {
        self.pad_labels.push(label);
        self.function.exceptions.pads.push(pad);
    }

    fn place_landing_pads(&mut self) {
        let indices: FxHashMap<u32, u32> = self
            .pad_labels
            .iter()
            .map(|label| label.0)
            .zip(0..)
            .collect();
        for (pad, label) in self
            .function
            .exceptions
            .pads
            .iter_mut()
            .zip(&self.pad_labels)
        {
            pad.offset = self.label_offsets[label.0 as usize];
        }
        for site in &mut self.function.exceptions.call_sites {
            site.pad = indices[&site.pad];
        }
    }

    /// All the labels so far.
    pub(crate) fn labels(&self) -> impl Iterator<Item = CodeLabel> + use<> {
        (0..self.label_offsets.len() as u32).map(CodeLabel)
    }

    /// Puts a label where another lies.
    pub(crate) fn bind_with(&mut self, label: CodeLabel, other: CodeLabel) {
        self.label_offsets[label.0 as usize] = self.label_offsets[other.0 as usize];
    }

    /// The offset in the pool of a constant of 32 bytes, or of their first 16. It is added only once.
    pub fn pool_constant(&mut self, [low, high]: [u128; 2], is_wide: bool) -> i32 {
        let key = ([low, if is_wide { high } else { 0 }], is_wide);
        let known = self.pooled.get(&key).copied();
        let bytes = [low, high].map(u128::to_le_bytes);
        let offset = known
            .unwrap_or_else(|| self.add_to_pool(bytes[..=usize::from(is_wide)].as_flattened()));
        self.pooled.insert(key, offset);
        offset
    }

    /// A label that lies nowhere yet.
    #[inline]
    pub fn new_label(&mut self) -> CodeLabel {
        self.label_offsets.push(UNBOUND);
        CodeLabel(self.label_offsets.len() as u32 - 1)
    }

    /// Puts a label here.
    #[inline]
    pub fn bind(&mut self, label: CodeLabel) {
        self.label_offsets[label.0 as usize] = self.offset();
        self.mergeable_end = None;
    }

    /// Puts a label at an earlier offset.
    pub fn bind_at(&mut self, label: CodeLabel, offset: u32) {
        self.label_offsets[label.0 as usize] = offset;
    }

    /// Where a label lies, if it has been bound.
    #[inline]
    pub fn label_offset(&self, label: CodeLabel) -> Option<u32> {
        Some(self.label_offsets[label.0 as usize]).filter(|&offset| offset != UNBOUND)
    }

    /// Adds read-only data, aligned to 16 bytes, and gives its offset in the pool.
    pub fn add_to_pool(&mut self, bytes: &[u8]) -> i32 {
        let offset = self.pool.len();
        self.pool.extend_from_slice(bytes);
        self.pool
            .resize(self.pool.len().next_multiple_of(POOL_ALIGN), 0);
        offset as i32
    }

    /// Adds a table of the labels' 32-bit distances from it, and gives its offset in the pool.
    pub fn add_jump_table(&mut self, entries: impl Iterator<Item = CodeLabel>) -> i32 {
        let offset = self.pool.len();
        for label in entries {
            let entry = self.pool.len() as u32;
            self.table_entries.push((entry, offset as u32, label));
            self.pool.extend_from_slice(&[0; 4]);
        }
        self.add_to_pool(&[]);
        offset as i32
    }

    /// What the bytes of the finished function are.
    pub(crate) fn outline(&self, body: &Body) -> Outline {
        let pool = (self.function.bytes.len() - self.pool.len()) as u32;
        let name = |block: Block| match body.block_name(block) {
            [] => format!("block {}", block.index()),
            name => format!("%{}", spelling::name(name)),
        };
        let placed = |block: Block| Some((self.label_offset(block.into())?, name(block)));
        let entry = |&(entry, table, to): &(u32, u32, CodeLabel)| {
            [
                pool + entry,
                pool + table,
                self.label_offsets[to.0 as usize],
            ]
        };
        Outline {
            blocks: body.blocks().filter_map(placed).collect(),
            pool: (!self.pool.is_empty()).then_some((pool, POOL_ALIGN as u32)),
            table_entries: self.table_entries.iter().map(entry).collect(),
        }
    }

    /// Appends the pool and fills in every late number. False if one does not fit.
    pub(crate) fn finish<T: Encode>(&mut self) -> bool {
        if !self.pad_labels.is_empty() {
            self.place_landing_pads();
        }
        for &(field, to) in &self.short_fields {
            let distance = i64::from(self.label_offsets[to.0 as usize]) - i64::from(field + 1);
            self.function.bytes[field as usize] =
                i8::try_from(distance).expect("a short jump is in reach") as u8;
        }
        self.function.instruction_bytes = self.offset();
        self.function.alignment = T::FUNCTION_ALIGN;
        let bytes = &mut self.function.bytes;
        if !self.pool.is_empty() {
            self.function.alignment = T::FUNCTION_ALIGN.max(POOL_ALIGN as u32);
            bytes.resize(bytes.len().next_multiple_of(POOL_ALIGN), T::PADDING);
        }
        let pool_start = bytes.len() as u32;
        bytes.extend_from_slice(&self.pool);
        let label_offset = |label: CodeLabel| {
            let offset = self.label_offsets[label.0 as usize];
            assert!(offset != UNBOUND, "every target is bound");
            offset
        };
        let number = |late| match late {
            Late::Label(label) => label_offset(label),
            Late::Pool => pool_start,
            Late::OutgoingBytes => self.frame.outgoing_bytes() as u32,
            Late::StackMask => self.frame.stack_align().wrapping_neg(),
        };
        for &(field, late) in &self.late_fields {
            add_to_field(bytes, field, number(late));
        }
        for &(entry, table, label) in &self.table_entries {
            let distance = label_offset(label).wrapping_sub(pool_start + table);
            add_to_field(bytes, pool_start + entry, distance);
        }
        self.late_instructions.iter().all(|&(start, late, addend)| {
            let number = (number(late) as i32).wrapping_add(addend);
            T::complete(&mut bytes[start as usize..], number)
        })
    }
}
