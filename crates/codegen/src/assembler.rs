//! The bytes of one function as they are written: labels, the constant pool and what waits for them.

use lindworm_code::{CallSite, CompiledFunction, Fixup, Referent, RelocationKind, UnwindStep};
use lindworm_ir::Inst;

use crate::{CodeLabel, Frame};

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
    /// Where the code of each IR instruction with a source location starts.
    pub sources: Vec<(u32, Inst)>,
    label_offsets: Vec<u32>,
    /// 32-bit fields to which a late number is yet to be added.
    late_fields: Vec<(u32, Late)>,
    pool: Vec<u8>,
    /// Each jump table entry's offset in the pool, its table's, and its label.
    table_entries: Vec<(u32, u32, CodeLabel)>,
}

impl Assembler {
    /// Starts a function, with a label for each of its blocks.
    pub(crate) fn start(&mut self, block_count: usize) {
        let function = &mut self.function;
        function.bytes.clear();
        function.fixups.clear();
        function.labels.clear();
        function.unwind.clear();
        function.exceptions.call_sites.clear();
        function.exceptions.pads.clear();
        function.exceptions.types.clear();
        self.frame = Frame::default();
        self.sources.clear();
        self.label_offsets.clear();
        self.label_offsets.resize(block_count, UNBOUND);
        self.late_fields.clear();
        self.pool.clear();
        self.table_entries.clear();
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
    #[inline]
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

    /// Appends a 32-bit field that the linker fills.
    #[inline]
    pub fn relocated_field(&mut self, kind: RelocationKind, referent: Referent, addend: i32) {
        let offset = self.offset();
        self.function.fixups.push(Fixup {
            offset,
            kind,
            referent,
            addend,
        });
        self.bytes(&[0; 4]);
    }

    /// Notes a change, from here on, in how to unwind.
    #[inline]
    pub fn unwind(&mut self, step: UnwindStep) {
        self.function.unwind.push((self.offset(), step));
    }

    /// Notes that exceptions from the call that began at `start`, and ends here, go to a block.
    pub fn call_site(&mut self, start: u32, block: CodeLabel) {
        // The selector turns the block into its pad's index once all pads are known.
        let (end, pad) = (self.offset(), block.0);
        let sites = &mut self.function.exceptions.call_sites;
        sites.push(CallSite { start, end, pad });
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

    /// Appends the pool and fills every late field.
    pub(crate) fn finish(&mut self, padding: u8) {
        self.function.instruction_bytes = self.offset();
        self.function.alignment = POOL_ALIGN as u32;
        let bytes = &mut self.function.bytes;
        if !self.pool.is_empty() {
            bytes.resize(bytes.len().next_multiple_of(POOL_ALIGN), padding);
        }
        let pool_start = bytes.len() as u32;
        bytes.extend_from_slice(&self.pool);
        let mut add = |field: u32, number: u32| {
            let field = bytes[field as usize..].first_chunk_mut().expect("a field");
            *field = u32::from_le_bytes(*field)
                .wrapping_add(number)
                .to_le_bytes();
        };
        let label_offset = |label: CodeLabel| {
            let offset = self.label_offsets[label.0 as usize];
            assert!(offset != UNBOUND, "every target is bound");
            offset
        };
        for &(field, late) in &self.late_fields {
            let number = match late {
                Late::Label(label) => label_offset(label),
                Late::Pool => pool_start,
                Late::OutgoingBytes => self.frame.outgoing_bytes() as u32,
                Late::StackMask => self.frame.stack_align().wrapping_neg(),
            };
            add(field, number);
        }
        for &(entry, table, label) in &self.table_entries {
            let distance = label_offset(label).wrapping_sub(pool_start + table);
            add(pool_start + entry, distance);
        }
    }
}
