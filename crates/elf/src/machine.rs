//! What each processor's ELF supplement decides.

use lindworm_code::{InstructionField, RelocationKind};
use lindworm_target::Architecture;
use object::elf;

pub const R_AARCH64_PLT32: elf::RelocationType = elf::RelocationType(314);

pub struct Machine {
    pub number: elf::Machine,
    pub unwind_section_type: elf::SectionType,
    pub relocation_type: fn(RelocationKind) -> elf::RelocationType,
}

impl Machine {
    pub fn new(architecture: Architecture) -> Machine {
        match architecture {
            Architecture::X86_64 => Machine {
                number: elf::EM_X86_64,
                unwind_section_type: elf::SHT_X86_64_UNWIND,
                relocation_type: x86_64_relocation_type,
            },
            Architecture::AArch64 => Machine {
                number: elf::EM_AARCH64,
                unwind_section_type: elf::SHT_PROGBITS,
                relocation_type: |kind| aarch64_relocation(kind).0,
            },
        }
    }
}

fn x86_64_relocation_type(kind: RelocationKind) -> elf::RelocationType {
    match kind {
        RelocationKind::Absolute64 => elf::R_X86_64_64,
        RelocationKind::Absolute32 => elf::R_X86_64_32,
        RelocationKind::Relative64 => elf::R_X86_64_PC64,
        RelocationKind::Relative32 => elf::R_X86_64_PC32,
        RelocationKind::Call32 => elf::R_X86_64_PLT32,
        RelocationKind::TableEntry32 => elf::R_X86_64_REX_GOTPCRELX,
        RelocationKind::AnyTableEntry32 => elf::R_X86_64_GOTPCREL,
        RelocationKind::ThreadBlockOffset64 => elf::R_X86_64_DTPOFF64,
        RelocationKind::ThreadOffset32 => elf::R_X86_64_TPOFF32,
        RelocationKind::ThreadOffsetEntry32 => elf::R_X86_64_GOTTPOFF,
        RelocationKind::ThreadDescriptor32 => elf::R_X86_64_TLSGD,
        _ => unreachable!("a field of another processor or system"),
    }
}

/// A relocation's number and name.
pub fn aarch64_relocation(kind: RelocationKind) -> (elf::RelocationType, &'static str) {
    use InstructionField::*;
    macro_rules! named {
        ($name:ident) => {
            (elf::$name, stringify!($name))
        };
    }
    let field = match kind {
        RelocationKind::Absolute64 => return named!(R_AARCH64_ABS64),
        RelocationKind::Absolute32 => return named!(R_AARCH64_ABS32),
        RelocationKind::Relative64 => return named!(R_AARCH64_PREL64),
        RelocationKind::Relative32 => return named!(R_AARCH64_PREL32),
        RelocationKind::Call32 => return (R_AARCH64_PLT32, "R_AARCH64_PLT32"),
        RelocationKind::AArch64(field) => field,
        _ => unreachable!("a field of another processor"),
    };
    match field {
        Call => named!(R_AARCH64_CALL26),
        Jump => named!(R_AARCH64_JUMP26),
        Page => named!(R_AARCH64_ADR_PREL_PG_HI21),
        Offset => named!(R_AARCH64_ADD_ABS_LO12_NC),
        AccessOffset(0) => named!(R_AARCH64_LDST8_ABS_LO12_NC),
        AccessOffset(1) => named!(R_AARCH64_LDST16_ABS_LO12_NC),
        AccessOffset(2) => named!(R_AARCH64_LDST32_ABS_LO12_NC),
        AccessOffset(3) => named!(R_AARCH64_LDST64_ABS_LO12_NC),
        AccessOffset(_) => named!(R_AARCH64_LDST128_ABS_LO12_NC),
        EntryPage => named!(R_AARCH64_ADR_GOT_PAGE),
        EntryOffset => named!(R_AARCH64_LD64_GOT_LO12_NC),
        ThreadHigh => named!(R_AARCH64_TLSLE_ADD_TPREL_HI12),
        ThreadLow => named!(R_AARCH64_TLSLE_ADD_TPREL_LO12_NC),
        ThreadEntryPage => named!(R_AARCH64_TLSIE_ADR_GOTTPREL_PAGE21),
        ThreadEntryOffset => named!(R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC),
        DescriptorPage => named!(R_AARCH64_TLSDESC_ADR_PAGE21),
        DescriptorLoad => named!(R_AARCH64_TLSDESC_LD64_LO12),
        DescriptorOffset => named!(R_AARCH64_TLSDESC_ADD_LO12),
        DescriptorCall => named!(R_AARCH64_TLSDESC_CALL),
    }
}
