//! The names of sections. They are those that LLVM gives.

use lindworm_code::{Code, Role, Section, SectionKind};

/// A section's name, in pieces.
pub fn section_name<'a>(code: &'a Code, section: &Section) -> [&'a [u8]; 2] {
    let (dotted, own) = (dotted_name(section.kind), code.name(section.name));
    let stem = match section.role {
        Role::Single if !own.is_empty() => dotted,
        Role::Shared | Role::Single => &dotted[..dotted.len() - 1],
        Role::Stated => "",
        Role::Fragment => ".text.asm",
        Role::ExceptionTables => ".gcc_except_table",
        Role::StackMaps => ".llvm_stackmaps",
        Role::Properties => ".note.gnu.property",
        Role::Libraries => ".deplibs",
        Role::CommandLine => ".GCC.command.line",
        Role::Dwarf(table) => return [b".debug_", table.as_bytes()],
    };
    [stem.as_bytes(), own]
}

/// The name of a kind's shared section, followed by the dot that comes before a global's name.
fn dotted_name(kind: SectionKind) -> &'static str {
    match kind {
        SectionKind::Text => ".text.",
        SectionKind::ReadOnly => ".rodata.",
        SectionKind::Relocated => ".data.rel.ro.",
        SectionKind::Data => ".data.",
        SectionKind::Zeros => ".bss.",
        SectionKind::ThreadData => ".tdata.",
        SectionKind::ThreadZeros => ".tbss.",
        SectionKind::Constructors(_) => ".init_array.",
        SectionKind::Destructors(_) => ".fini_array.",
        SectionKind::Note => ".note.",
        SectionKind::Unwind => ".eh_frame.",
        SectionKind::Debug | SectionKind::Unloaded(_) => ".debug.",
    }
}
