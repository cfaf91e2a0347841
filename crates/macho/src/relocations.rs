//! Copies the sections' bytes, and says how the linker is to fill in their fields.
//!
//! Data holds its addend in place, and an instruction's is a relocation of its own. Debug and unwind
//! records are read with the addresses that things have in the object, so those are filled in here.

use lindworm_code::{
    Code, InstructionField, Place, Relocation, RelocationKind, SectionId, SectionKind,
};
use lindworm_ir::{Error, Result};

use crate::sections::{Layout, Output};
use crate::symbols::SymbolTable;

const UNSIGNED: u32 = 0;
const SUBTRACTOR: u32 = 1;
const BRANCH26: u32 = 2;
const PAGE21: u32 = 3;
const PAGEOFF12: u32 = 4;
const GOT_LOAD_PAGE21: u32 = 5;
const GOT_LOAD_PAGEOFF12: u32 = 6;
const POINTER_TO_GOT: u32 = 7;
const TLVP_LOAD_PAGE21: u32 = 8;
const TLVP_LOAD_PAGEOFF12: u32 = 9;
const ADDEND: u32 = 10;

#[derive(Clone, Copy)]
enum Operand {
    Symbol(u32),
    /// A section's, or an addend.
    Number(u32),
}

/// A relocation whose symbol has not got its final number.
pub struct Entry {
    offset: u32,
    kind: u32,
    bytes: usize,
    operand: Operand,
}

impl Entry {
    pub fn encode(self, numbers: &[u32]) -> [u8; 8] {
        let is_relative = matches!(
            self.kind,
            BRANCH26 | PAGE21 | GOT_LOAD_PAGE21 | TLVP_LOAD_PAGE21 | POINTER_TO_GOT
        );
        let operand = match self.operand {
            Operand::Symbol(entry) => numbers[entry as usize] | 1 << 27,
            Operand::Number(number) => number & 0xff_ffff,
        };
        let word =
            operand | u32::from(is_relative) << 24 | self.bytes.ilog2() << 25 | self.kind << 28;
        (u64::from(word) << 32 | u64::from(self.offset)).to_le_bytes()
    }
}

/// The relocations of a section of the file, whose bytes go into `contents` at their addresses.
pub fn of_section(
    code: &Code,
    layout: &Layout,
    output: &Output,
    symbols: &mut SymbolTable,
    contents: &mut [u8],
) -> Result<Vec<Entry>> {
    let mut writer = Writer {
        code,
        layout,
        symbols,
        entries: Vec::new(),
        offset: 0,
        bytes: 0,
    };
    for &id in output.members.iter().filter(|_| !output.is_zeros()) {
        let (section, start) = (
            &code.sections()[id.index()],
            layout.homes[id.index()].address,
        );
        contents[start as usize..][..section.bytes.len()].copy_from_slice(&section.bytes);
        for relocation in &section.relocations {
            let field = start + u64::from(relocation.offset);
            let is_wide = matches!(
                relocation.kind,
                RelocationKind::Absolute64 | RelocationKind::Relative64
            );
            (writer.offset, writer.bytes) =
                ((field - output.address) as u32, if is_wide { 8 } else { 4 });
            if let Some(value) = writer.add(id, relocation, field)? {
                contents[field as usize..][..writer.bytes]
                    .copy_from_slice(&value.to_le_bytes()[..writer.bytes]);
            }
        }
    }
    Ok(writer.entries)
}

struct Writer<'a> {
    code: &'a Code,
    layout: &'a Layout,
    symbols: &'a mut SymbolTable,
    entries: Vec<Entry>,
    /// The place and the size of the field at hand.
    offset: u32,
    bytes: usize,
}

impl Writer<'_> {
    fn push(&mut self, kind: u32, operand: Operand) {
        self.entries.push(Entry {
            offset: self.offset,
            kind,
            bytes: self.bytes,
            operand,
        });
    }

    /// Adds the entries for the field at an address, and gives what is to stand in it.
    fn add(
        &mut self,
        section: SectionId,
        relocation: &Relocation,
        field: u64,
    ) -> Result<Option<i64>> {
        use RelocationKind::*;
        let (symbol, addend) = (
            &self.code.symbols()[relocation.symbol.index()],
            relocation.addend_from_field(),
        );
        match (
            self.code.sections()[section.index()].kind,
            relocation.kind,
            symbol.place,
        ) {
            (SectionKind::Debug, Absolute32, _) => return Ok(Some(addend)),
            (SectionKind::Debug, Absolute64, Place::Section { section, offset }) => {
                let home = self.layout.homes[section.index()];
                self.push(UNSIGNED, Operand::Number(home.number.into()));
                return Ok(Some(addend.wrapping_add_unsigned(home.address + offset)));
            }
            (SectionKind::Unwind, _, Place::Section { section, offset }) if symbol.is_marker() => {
                let address = self.layout.homes[section.index()].address + offset;
                return Ok(Some(
                    addend.wrapping_add_unsigned(address.wrapping_sub(field)),
                ));
            }
            _ => {}
        }
        let (entry, distance) = self.symbols.target(self.code, relocation.symbol);
        let (target, addend) = (
            Operand::Symbol(entry),
            addend.wrapping_add_unsigned(distance),
        );
        Ok(match relocation.kind {
            // All that is left there is the personality routine.
            _ if self.code.sections()[section.index()].kind == SectionKind::Unwind => {
                self.push(POINTER_TO_GOT, target);
                None
            }
            Absolute64 => {
                self.push(UNSIGNED, target);
                Some(addend)
            }
            Relative32 | Relative64 | Call32 => {
                let (atom, depth) = self.symbols.atom_at(section, relocation.offset.into());
                self.push(SUBTRACTOR, Operand::Symbol(atom));
                self.push(UNSIGNED, target);
                Some(addend.wrapping_sub_unsigned(depth))
            }
            AArch64(part) => self
                .add_to_instruction(relocation, part, target, addend)
                .map(|()| None)?,
            _ => return Err(self.refusal(relocation, "an address of 32 bits")),
        })
    }

    fn add_to_instruction(
        &mut self,
        relocation: &Relocation,
        part: InstructionField,
        target: Operand,
        addend: i64,
    ) -> Result<()> {
        use InstructionField::*;
        let kind = match part {
            Call | Jump => BRANCH26,
            Page => PAGE21,
            Offset | AccessOffset(_) => PAGEOFF12,
            EntryPage if addend == 0 => GOT_LOAD_PAGE21,
            EntryOffset if addend == 0 => GOT_LOAD_PAGEOFF12,
            DescriptorPage if addend == 0 => TLVP_LOAD_PAGE21,
            DescriptorLoad if addend == 0 => TLVP_LOAD_PAGEOFF12,
            _ => return Err(self.refusal(relocation, "this kind of reference")),
        };
        match addend {
            0 => {}
            -0x80_0000..0x80_0000 => self.push(ADDEND, Operand::Number(addend as u32)),
            _ => return Err(self.refusal(relocation, "an offset of more than 8 MiB")),
        }
        self.push(kind, target);
        Ok(())
    }

    #[cold]
    fn refusal(&self, relocation: &Relocation, what: &str) -> Error {
        let name = String::from_utf8_lossy(
            self.code
                .name(self.code.symbols()[relocation.symbol.index()].name),
        );
        Error::unsupported(format!("in Mach-O, {what} for `{name}`"))
    }
}
