//! The kinds of the relocations that an assembler writes.

use lindworm_target::Architecture;
use object::elf;

use crate::{InstructionField, RelocationKind};

pub fn kind(architecture: Architecture, number: elf::RelocationType) -> Option<RelocationKind> {
    match architecture {
        Architecture::X86_64 => x86_64(number),
        Architecture::AArch64 => aarch64(number),
    }
}

fn x86_64(number: elf::RelocationType) -> Option<RelocationKind> {
    Some(match number {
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

fn aarch64(number: elf::RelocationType) -> Option<RelocationKind> {
    use InstructionField::*;
    Some(RelocationKind::AArch64(match number {
        elf::R_AARCH64_ABS64 => return Some(RelocationKind::Absolute64),
        elf::R_AARCH64_ABS32 => return Some(RelocationKind::Absolute32),
        elf::R_AARCH64_PREL64 => return Some(RelocationKind::Relative64),
        elf::R_AARCH64_PREL32 => return Some(RelocationKind::Relative32),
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
