//! The names of sections, and what they mean. They are those of LLVM.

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
        Role::FunctionTable => ".pdata",
        Role::UnwindCodes => ".xdata",
        Role::CodeView => ".debug$S",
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

/// The kind that a section's name dictates, whatever is put in it.
pub fn kind_by_name(name: &[u8]) -> Option<SectionKind> {
    let suffix = |stem: &str| match name.strip_prefix(stem.as_bytes())? {
        [] => Some(&[][..]),
        rest => rest.strip_prefix(b"."),
    };
    let priority = |stem| {
        let number = str::from_utf8(suffix(stem)?)
            .ok()
            .and_then(|digits| digits.parse().ok());
        Some(number.unwrap_or(SectionKind::DEFAULT_PRIORITY))
    };
    let zeros = [".bss", ".sbss", ".lbss"].into_iter().find_map(suffix);
    (zeros.map(|_| SectionKind::Zeros))
        .or_else(|| suffix(".tdata").map(|_| SectionKind::ThreadData))
        .or_else(|| suffix(".tbss").map(|_| SectionKind::ThreadZeros))
        .or_else(|| priority(".init_array").map(SectionKind::Constructors))
        .or_else(|| priority(".fini_array").map(SectionKind::Destructors))
        .or_else(|| name.starts_with(b".note").then_some(SectionKind::Note))
}

/// The section that x86-64's linkers put beyond the reach of 32 bits.
pub fn large_section(kind: SectionKind) -> Option<&'static str> {
    match kind {
        SectionKind::Zeros => Some(".lbss"),
        SectionKind::Data => Some(".ldata"),
        SectionKind::Relocated => Some(".ldata.rel.ro"),
        SectionKind::ReadOnly => Some(".lrodata"),
        _ => None,
    }
}

/// Whether a section's name is one of those, so that on x86-64 it needs `SHF_X86_64_LARGE`.
pub fn is_large(name: &[u8]) -> bool {
    let stem = || name.split(|&byte| byte == b'.').nth(1);
    name.starts_with(b".l") && matches!(stem(), Some(b"lbss" | b"ldata" | b"lrodata"))
}
