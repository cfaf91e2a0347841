//! What each processor's ELF supplement decides.

use lindworm_code::{Architecture, RelocationKind};
use object::elf;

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
        RelocationKind::ThreadOffset32 => elf::R_X86_64_TPOFF32,
        RelocationKind::ThreadOffsetEntry32 => elf::R_X86_64_GOTTPOFF,
        RelocationKind::ThreadDescriptor32 => elf::R_X86_64_TLSGD,
    }
}
