//! The names, flags and comdat rules of sections.

use lindworm_code::{Code, Place, Role, Section, SectionId, SectionKind, SymbolId, Unloaded};
use lindworm_ir::{ComdatSelection, Error, Result};
use lindworm_target::System;

const CODE: u32 = 0x20;
const INITIALIZED: u32 = 0x40;
const ZEROS: u32 = 0x80;
const FOR_LINKER: u32 = 0x200;
const REMOVED: u32 = 0x800;
const COMDAT: u32 = 0x1000;
const DISCARDABLE: u32 = 0x0200_0000;
const EXECUTABLE: u32 = 0x2000_0000;
const READABLE: u32 = 0x4000_0000;
const WRITABLE: u32 = 0x8000_0000;
const MOST_ALIGNED: u64 = 8192;

/// Why a linker may discard a section.
#[derive(Clone, Copy)]
pub enum Comdat {
    /// Another object has one with this symbol.
    Leads(SymbolId, ComdatSelection),
    /// Another has one of the same name. GNU's linker drops unwind tables only so.
    ByName,
    /// It has discarded this one.
    Follows(SectionId),
}

/// A section that goes into the file.
pub struct Header {
    pub section: SectionId,
    pub name: Vec<u8>,
    pub flags: u32,
    pub comdat: Option<Comdat>,
}

impl Header {
    pub fn is_zeros(&self) -> bool {
        self.flags & ZEROS != 0
    }
}

/// Chooses the sections, and puts their lists in the order in which the system runs them.
pub fn headers(code: &mut Code) -> Result<Vec<Header>> {
    let is_gnu = code.target().system == System::MinGw;
    let mut headers = Vec::new();
    for id in code.section_ids() {
        let section = code.section_mut(id);
        match (section.kind, section.role) {
            // What the assembler says of inline assembly is DWARF.
            (SectionKind::Unwind, _) | (_, Role::ExceptionTables) => continue,
            (SectionKind::Constructors(_), _) if !is_gnu => {}
            (SectionKind::Constructors(_) | SectionKind::Destructors(_), _) => {
                let last = section.size as u32 - 8;
                section
                    .relocations
                    .iter_mut()
                    .for_each(|it| it.offset = last - it.offset);
                section.relocations.reverse();
            }
            _ => {}
        }
        headers.push(header(code, id, is_gnu)?);
    }
    // A linker must meet a section before those that follow it.
    headers.sort_by_key(|it| matches!(it.comdat, Some(Comdat::Follows(_))));
    Ok(headers)
}

fn header(code: &Code, id: SectionId, is_gnu: bool) -> Result<Header> {
    let section = &code.sections()[id.index()];
    let mut name = name(code, section, is_gnu);
    if section.alignment > MOST_ALIGNED || section.size > u32::MAX.into() {
        let name = String::from_utf8_lossy(&name);
        return Err(Error::new(format!(
            "the section `{name}` is past COFF's limits of 4 GiB and an alignment of 8,192"
        )));
    }
    let mut comdat = None;
    if let Some(group) = section.group.map(|it| &code.groups()[it.index()]) {
        let leader = group.symbol.map(|it| (it, &code.symbols()[it.index()]));
        let Some((leader, symbol, Place::Section { section: home, .. })) =
            leader.map(|(id, it)| (id, it, it.place))
        else {
            return Err(
                Error::unsupported("in COFF, a comdat without a definition of its name")
                    .in_function(code.name(group.name)),
            );
        };
        let place = |symbol: SymbolId| code.symbols()[symbol.index()].place;
        let describes_leader = matches!(section.follows.map(place), Some(Place::Section { section, .. }) if section == home);
        let is_unwinding = matches!(section.role, Role::FunctionTable | Role::UnwindCodes);
        let rule = match () {
            () if home == id => Comdat::Leads(leader, group.selection),
            () if is_gnu && is_unwinding && describes_leader && !symbol.binding.is_local() => {
                Comdat::ByName
            }
            () => Comdat::Follows(home),
        };
        if is_gnu && section.role != Role::Stated && !matches!(rule, Comdat::Follows(_)) {
            name.push(b'$');
            name.extend(code.name(group.name));
        }
        comdat = Some(rule);
    }
    let alignment = (section.alignment.ilog2() + 1) << 20;
    let flags = flags(section, is_gnu) | alignment | comdat.map_or(0, |_| COMDAT);
    Ok(Header {
        section: id,
        name,
        flags,
        comdat,
    })
}

fn flags(section: &Section, is_gnu: bool) -> u32 {
    use SectionKind::*;
    match section.kind {
        Text => CODE | EXECUTABLE | READABLE,
        Zeros => ZEROS | READABLE | WRITABLE,
        Data | ThreadData | ThreadZeros => INITIALIZED | READABLE | WRITABLE,
        Constructors(_) | Destructors(_) if is_gnu => INITIALIZED | READABLE | WRITABLE,
        ReadOnly | Relocated | Constructors(_) | Destructors(_) | Note | Unwind => {
            INITIALIZED | READABLE
        }
        Unloaded(self::Unloaded::Libraries) => FOR_LINKER | REMOVED,
        Unloaded(self::Unloaded::Excluded) => REMOVED | DISCARDABLE,
        Debug | Unloaded(_) => INITIALIZED | READABLE | DISCARDABLE,
    }
}

fn name(code: &Code, section: &Section, is_gnu: bool) -> Vec<u8> {
    use SectionKind::*;
    let name = match (section.role, section.kind) {
        // The linker sorts by what follows the dollar sign, and the runtime has marks at both ends.
        (Role::Stated, _) if code.name(section.name) == b"lindworm_stack_maps" => ".lwmaps$m",
        (Role::Stated, _) => return code.name(section.name).into(),
        (Role::Dwarf(table), _) => return format!(".debug_{table}").into(),
        (Role::CodeView, _) => ".debug$S",
        (Role::FunctionTable, _) => ".pdata",
        (Role::UnwindCodes, _) => ".xdata",
        (Role::StackMaps, _) => ".llvm_stackmaps",
        (Role::Libraries, _) => ".drectve",
        (_, Constructors(priority)) => return list_name(false, priority, is_gnu).into(),
        (_, Destructors(priority)) => return list_name(true, priority, is_gnu).into(),
        (_, Text) => ".text",
        (_, Data) => ".data",
        (_, Zeros) => ".bss",
        (_, ThreadData | ThreadZeros) => ".tls$",
        (_, Debug | Unloaded(_)) => ".comment",
        (_, ReadOnly | Relocated | Note | Unwind) => ".rdata",
    };
    name.into()
}

/// The name by which the linker sorts constructors or destructors of a priority.
fn list_name(destroys: bool, priority: u32, is_gnu: bool) -> String {
    const LAST: u32 = SectionKind::DEFAULT_PRIORITY;
    match (is_gnu, destroys, priority) {
        (true, false, LAST) => ".ctors".into(),
        (true, true, LAST) => ".dtors".into(),
        (true, false, _) => format!(".ctors.{:05}", LAST - priority),
        (true, true, _) => format!(".dtors.{:05}", LAST - priority),
        // Microsoft's runtime has 200 for the compiler's constructors, and 400 for libraries'.
        (false, false, ..200) => format!(".CRT$XCA{priority:05}"),
        (false, false, 200) => ".CRT$XCC".into(),
        (false, false, ..400) => format!(".CRT$XCC{priority:05}"),
        (false, false, 400) => ".CRT$XCL".into(),
        (false, false, LAST) => ".CRT$XCU".into(),
        (false, false, _) => format!(".CRT$XCT{priority:05}"),
        (false, true, LAST) => ".CRT$XTX".into(),
        (false, true, _) => format!(".CRT$XTY{:05}", LAST - priority),
    }
}
