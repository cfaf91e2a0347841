//! What ELF decides while code is gathered: mapping symbols, the note of properties, and the meaning
//! of what an assembler writes.

use lindworm_code::{Format, InstructionField, RelocationKind, is_flag_set};
use lindworm_ir::Module;
use lindworm_target::Architecture;
use object::elf;

use crate::names::kind_by_name;

/// ELF's rules for a processor.
pub fn format(architecture: Architecture) -> Format {
    match architecture {
        Architecture::X86_64 => Format {
            marks: None,
            properties: |module| {
                let flags = ["cf-protection-branch", "cf-protection-return"];
                property_note(module, 0xc000_0002, &flags)
            },
            kind_by_name,
            far_section: crate::names::large_section,
            relocation_kind: x86_64_kind,
        },
        Architecture::AArch64 => Format {
            // Disassemblers read them, and so does a linker that works around a processor's errata.
            marks: Some([b"$x", b"$d"]),
            properties: |module| {
                let flags = [
                    "branch-target-enforcement",
                    "sign-return-address",
                    "guarded-control-stack",
                ];
                property_note(module, 0xc000_0000, &flags)
            },
            kind_by_name,
            far_section: |_| None,
            relocation_kind: aarch64_kind,
        },
    }
}

/// The note with a processor's `FEATURE_1_AND` property, which has a bit for each of some module
/// flags. A linker gives its output only the bits that every object has, and the loader turns on no
/// other protections.
fn property_note(module: &Module, property: u32, flags: &[&str]) -> Option<Vec<u8>> {
    /// `NT_GNU_PROPERTY_TYPE_0`
    const NOTE_TYPE: u32 = 5;
    let bit = |(position, flag): (usize, &&str)| u32::from(is_flag_set(module, flag)) << position;
    let bits: u32 = flags.iter().enumerate().map(bit).sum();
    let header = [4, 16, NOTE_TYPE, u32::from_le_bytes(*b"GNU\0")];
    let words = header.into_iter().chain([property, 4, bits, 0]);
    (bits != 0).then(|| words.flat_map(u32::to_le_bytes).collect())
}

fn x86_64_kind(number: u32) -> Option<RelocationKind> {
    Some(match elf::RelocationType(number) {
        elf::R_X86_64_64 => RelocationKind::Absolute64,
        elf::R_X86_64_32 => RelocationKind::Absolute32,
        elf::R_X86_64_PC64 => RelocationKind::Relative64,
        elf::R_X86_64_PC32 => RelocationKind::Relative32,
        elf::R_X86_64_PLT32 => RelocationKind::Call32,
        elf::R_X86_64_REX_GOTPCRELX => RelocationKind::TableEntry32,
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX => RelocationKind::AnyTableEntry32,
        elf::R_X86_64_TPOFF32 => RelocationKind::ThreadOffset32,
        elf::R_X86_64_GOTTPOFF => RelocationKind::ThreadOffsetEntry32,
        elf::R_X86_64_TLSGD => RelocationKind::ThreadDescriptor32,
        _ => return None,
    })
}

fn aarch64_kind(number: u32) -> Option<RelocationKind> {
    use InstructionField::*;
    Some(RelocationKind::AArch64(match elf::RelocationType(number) {
        elf::R_AARCH64_ABS64 => return Some(RelocationKind::Absolute64),
        elf::R_AARCH64_ABS32 => return Some(RelocationKind::Absolute32),
        elf::R_AARCH64_PREL64 => return Some(RelocationKind::Relative64),
        elf::R_AARCH64_PREL32 => return Some(RelocationKind::Relative32),
        crate::machine::R_AARCH64_PLT32 => return Some(RelocationKind::Call32),
        elf::R_AARCH64_CALL26 => Call,
        elf::R_AARCH64_JUMP26 => Jump,
        elf::R_AARCH64_ADR_PREL_PG_HI21 => Page,
        elf::R_AARCH64_ADD_ABS_LO12_NC => Offset,
        elf::R_AARCH64_LDST8_ABS_LO12_NC => AccessOffset(0),
        elf::R_AARCH64_LDST16_ABS_LO12_NC => AccessOffset(1),
        elf::R_AARCH64_LDST32_ABS_LO12_NC => AccessOffset(2),
        elf::R_AARCH64_LDST64_ABS_LO12_NC => AccessOffset(3),
        elf::R_AARCH64_LDST128_ABS_LO12_NC => AccessOffset(4),
        elf::R_AARCH64_ADR_GOT_PAGE => EntryPage,
        elf::R_AARCH64_LD64_GOT_LO12_NC => EntryOffset,
        _ => return None,
    }))
}
