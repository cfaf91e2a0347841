//! A unit's line table (DWARF 5, section 6.2). Each function is one sequence.
//!
//! The rows go straight into bytes. The header lists the files, so it is put before them last.

use gimli::constants::*;
use lindworm_ir::metadata::Field;
use lindworm_ir::{Metadata, Module};
use rustc_hash::FxHashMap;

use super::sections::{ADDRESS_SIZE, VERSION, Written, until_zero};
use crate::SymbolId;
use crate::dwarf::{push_signed, push_unsigned};
use crate::{Listing, SourceLine};

/// A one-byte row moves the line by one of `LINE_RANGE` steps from `LINE_BASE` up.
const LINE_BASE: i64 = -5;
const LINE_RANGE: u64 = 14;
/// The number of operands of each standard opcode. One-byte rows have the opcodes after them.
const OPERAND_COUNTS: [u8; 12] = [0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1];
const OPCODE_BASE: u64 = OPERAND_COUNTS.len() as u64 + 1;

#[derive(Clone, Copy)]
pub(super) struct Row {
    pub offset: u32,
    /// From [`Lines::file`]; `None` keeps the last row's.
    pub file: Option<u32>,
    pub line: u64,
    pub column: u64,
}

/// The reader's registers at the start of a sequence.
const FIRST: Row = Row {
    offset: 0,
    file: Some(1),
    line: 1,
    column: 0,
};

pub(super) struct Lines {
    /// Each `DIFile`. The unit's own is both the first and the second: DWARF 5
    /// counts from zero, and some readers still count from one.
    files: Vec<Option<Metadata>>,
    numbers: FxHashMap<Metadata, u32>,
    program: Vec<u8>,
    /// Where each function's address goes in the program.
    sequences: Vec<(usize, SymbolId)>,
    last: Row,
    is_statement: bool,
    /// The rows, if an assembler is to write the table.
    listed: Option<Vec<SourceLine>>,
}

fn path(module: &Module, file: Option<Metadata>) -> [&[u8]; 2] {
    let file = file.and_then(|file| module.metadata.node(file));
    [(Field::Directory, "."), (Field::Filename, "<unknown>")].map(|(field, otherwise)| {
        let text = file.map(|file| until_zero(module.metadata.text(file, field)));
        text.filter(|it| !it.is_empty())
            .unwrap_or(otherwise.as_bytes())
    })
}

impl Lines {
    pub fn new(file: Option<Metadata>, is_listed: bool) -> Self {
        Self {
            files: vec![file; 2],
            numbers: file.map(|file| (file, 1)).into_iter().collect(),
            program: Vec::new(),
            sequences: Vec::new(),
            last: FIRST,
            is_statement: true,
            listed: is_listed.then(Vec::new),
        }
    }

    /// The number of a `DIFile`.
    pub fn file(&mut self, file: Option<Metadata>) -> Option<u32> {
        Some(*self.numbers.entry(file?).or_insert_with(|| {
            self.files.push(file);
            self.files.len() as u32 - 1
        }))
    }

    pub fn start_function(&mut self, function: SymbolId) {
        let length = 1 + ADDRESS_SIZE;
        self.program.extend([0, length, DW_LNE_set_address.0]);
        self.sequences.push((self.program.len(), function));
        (self.last, self.is_statement) = (FIRST, true);
    }

    pub fn end_function(&mut self, length: u32) {
        self.operation(DW_LNS_advance_pc, (length - self.last.offset).into());
        self.program.extend([0, 1, DW_LNE_end_sequence.0]);
    }

    fn operation(&mut self, opcode: DwLns, operand: u64) {
        self.program.push(opcode.0);
        push_unsigned(&mut self.program, operand);
    }

    pub fn add_row(&mut self, mut row: Row, ends_prologue: bool) {
        row.file = row.file.or(self.last.file);
        let last = std::mem::replace(&mut self.last, row);
        // A debugger stops once for each visit to a line.
        let is_new = (row.file, row.line) != (last.file, last.line);
        let is_statement = (is_new || ends_prologue || row.offset == 0) && row.line != 0;
        if let (Some(listed), Some(&(_, function))) = (&mut self.listed, self.sequences.last()) {
            listed.push(SourceLine {
                point: (function, row.offset),
                file: row.file.unwrap_or(1),
                line: row.line,
                column: row.column,
                is_statement,
                ends_prologue,
            });
        }
        if std::mem::replace(&mut self.is_statement, is_statement) != is_statement {
            self.program.push(DW_LNS_negate_stmt.0);
        }
        if ends_prologue {
            self.program.push(DW_LNS_set_prologue_end.0);
        }
        if let Some(file) = row.file.filter(|_| row.file != last.file) {
            self.operation(DW_LNS_set_file, file.into());
        }
        if row.column != last.column {
            self.operation(DW_LNS_set_column, row.column);
        }
        let mut lines = row.line as i64 - last.line as i64;
        if !(LINE_BASE..LINE_BASE + LINE_RANGE as i64).contains(&lines) {
            self.program.push(DW_LNS_advance_line.0);
            push_signed(&mut self.program, std::mem::take(&mut lines));
        }
        let in_place = OPCODE_BASE + (lines - LINE_BASE) as u64;
        let bytes = u64::from(row.offset - last.offset);
        let opcode = u8::try_from(in_place + LINE_RANGE * bytes).unwrap_or_else(|_| {
            self.operation(DW_LNS_advance_pc, bytes);
            in_place as u8
        });
        self.program.push(opcode);
    }

    pub fn is_listed(&self) -> bool {
        self.listed.is_some()
    }

    pub fn add_to(self, module: &Module, listing: &mut Listing) {
        listing.files = self
            .files
            .iter()
            .map(|&file| path(module, file).map(Vec::from))
            .collect();
        listing.lines = self.listed.unwrap_or_default();
    }

    pub fn write(&self, module: &Module, output: &mut Written) {
        let table = output.open();
        output.bytes.extend(VERSION.to_le_bytes());
        output.bytes.extend([ADDRESS_SIZE, 0]);
        let header = output.open();
        // Offsets count bytes, an instruction is one operation, and rows start as statements.
        output.bytes.extend([1, 1, 1]);
        let opcodes = [LINE_BASE as u8, LINE_RANGE as u8, OPCODE_BASE as u8];
        output.bytes.extend(opcodes.iter().chain(&OPERAND_COUNTS));
        self.write_paths(module, &mut output.bytes);
        output.close(header);
        let mut done = 0;
        for &(position, function) in &self.sequences {
            output.bytes.extend(&self.program[done..position]);
            output.push_address(function, 0);
            done = position;
        }
        output.bytes.extend(&self.program[done..]);
        output.close(table);
    }

    fn write_paths(&self, module: &Module, bytes: &mut Vec<u8>) {
        let (mut numbers, mut directories) = (FxHashMap::default(), Vec::new());
        let mut files = Vec::new();
        for &file in &self.files {
            let [directory, name] = path(module, file);
            let next = numbers.len() as u64;
            let number = *numbers.entry(directory).or_insert_with(|| {
                directories.extend(directory.iter().chain(&[0]));
                next
            });
            files.extend(name.iter().chain(&[0]));
            push_unsigned(&mut files, number);
        }
        let path = [DW_LNCT_path.0 as u8, DW_FORM_string.0 as u8];
        bytes.push(1);
        bytes.extend(path);
        push_unsigned(bytes, numbers.len() as u64);
        bytes.append(&mut directories);
        bytes.push(2);
        bytes.extend(path);
        bytes.extend([DW_LNCT_directory_index.0 as u8, DW_FORM_udata.0 as u8]);
        push_unsigned(bytes, self.files.len() as u64);
        bytes.append(&mut files);
    }
}
