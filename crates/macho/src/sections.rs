//! Names the code's sections, joins those of one name, and gives them addresses.

use lindworm_code::{Code, Role, Section, SectionId, SectionKind};
use lindworm_ir::{Error, Result};

const ZEROS: u32 = 0x01;
const THREAD_ZEROS: u32 = 0x12;
const TYPE_MASK: u32 = 0xff;
const HAS_INSTRUCTIONS: u32 = 0x400;
const MOST_SECTIONS: usize = 255;
const MOST_ALIGNED: u64 = 1 << 15;

/// What may follow a section's name: its type, then attributes.
const WORDS: [(&str, u32); 19] = [
    ("regular", 0),
    ("zerofill", ZEROS),
    ("cstring_literals", 0x02),
    ("4byte_literals", 0x03),
    ("8byte_literals", 0x04),
    ("literal_pointers", 0x05),
    ("mod_init_funcs", 0x09),
    ("mod_term_funcs", 0x0a),
    ("coalesced", 0x0b),
    ("16byte_literals", 0x0e),
    ("thread_local_regular", 0x11),
    ("thread_local_zerofill", THREAD_ZEROS),
    ("thread_local_variables", 0x13),
    ("debug", 0x0200_0000),
    ("live_support", 0x0800_0000),
    ("no_dead_strip", 0x1000_0000),
    ("strip_static_syms", 0x2000_0000),
    ("no_toc", 0x4000_0000),
    ("pure_instructions", 0x8000_0000),
];

/// A section of the file.
pub struct Output {
    pub segment: [u8; 16],
    pub name: [u8; 16],
    pub flags: u32,
    pub alignment: u64,
    pub address: u64,
    pub size: u64,
    pub members: Vec<SectionId>,
}

impl Output {
    pub fn is_zeros(&self) -> bool {
        matches!(self.flags & TYPE_MASK, ZEROS | THREAD_ZEROS)
    }
}

/// Where one of the code's sections lies.
#[derive(Clone, Copy, Default)]
pub struct Home {
    /// The number of its output, from 1. It is 0 if it has none.
    pub number: u8,
    pub address: u64,
}

pub struct Layout {
    /// Those of zeros come last.
    pub outputs: Vec<Output>,
    pub homes: Vec<Home>,
    pub size: u64,
    pub stored_bytes: u64,
}

impl Layout {
    pub fn new(code: &Code) -> Result<Self> {
        let mut ids = Vec::from_iter(code.section_ids());
        // The system has no priorities, so they order only the module's own lists.
        ids.sort_by_key(|id| match code.sections()[id.index()].kind {
            SectionKind::Text => 0,
            SectionKind::Constructors(priority) | SectionKind::Destructors(priority) => {
                priority.saturating_add(2)
            }
            _ => 1,
        });
        let mut outputs: Vec<Output> = Vec::new();
        for id in ids {
            let section = &code.sections()[id.index()];
            if matches!(section.kind, SectionKind::Unloaded(_)) && section.role != Role::Stated
                || section.kind == SectionKind::Unwind && section.size == 0
            {
                continue;
            }
            let new = described(&specifier(code, section), section)?;
            let output = match outputs
                .iter()
                .position(|it| (it.segment, it.name) == (new.segment, new.name))
            {
                Some(known) => &mut outputs[known],
                None if outputs.len() == MOST_SECTIONS => {
                    return Err(Error::new(
                        "the module is past Mach-O's limit of 255 sections",
                    ));
                }
                None => outputs.push_mut(new),
            };
            if output.is_zeros() && !section.bytes.is_empty() || section.alignment > MOST_ALIGNED {
                let name = specifier(code, section);
                return Err(Error::new(format!(
                    "the section `{name}` holds only zeros, or is past Mach-O's alignment of 32,768"
                )));
            }
            output.alignment = output.alignment.max(section.alignment);
            output.members.push(id);
        }
        outputs.sort_by_key(Output::is_zeros);

        let (mut homes, mut size, mut stored_bytes) =
            (vec![Home::default(); code.sections().len()], 0_u64, 0);
        for (number, output) in (1..=u8::MAX).zip(&mut outputs) {
            output.address = size.next_multiple_of(output.alignment);
            size = output.address;
            for member in &output.members {
                let section = &code.sections()[member.index()];
                let address = size.next_multiple_of(section.alignment);
                homes[member.index()] = Home { number, address };
                // A symbol needs something to name.
                size = address
                    + section
                        .size
                        .max(u64::from(section.kind != SectionKind::Debug));
            }
            output.size = size - output.address;
            if !output.is_zeros() {
                stored_bytes = size.next_multiple_of(8);
            }
        }
        Ok(Self {
            outputs,
            homes,
            size: size.max(stored_bytes),
            stored_bytes,
        })
    }
}

/// A section's segment, name, type and attributes, as the IR writes them.
fn specifier(code: &Code, section: &Section) -> String {
    use SectionKind::*;
    let specifier = match (section.role, section.kind) {
        (Role::Stated, _) if code.name(section.name) == b"lindworm_stack_maps" => {
            "__DATA,__lindworm_maps"
        }
        // The assembler of inline assembly always makes these.
        (Role::Stated, _) if !matches!(code.name(section.name), b".text" | b".data" | b".bss") => {
            return String::from_utf8_lossy(code.name(section.name)).into_owned();
        }
        (Role::Dwarf(table), _) => return format!("__DWARF,__debug_{table},regular,debug"),
        (Role::ExceptionTables, _) => "__TEXT,__gcc_except_tab",
        (Role::StackMaps, _) => "__LLVM_STACKMAPS,__llvm_stackmaps",
        (_, Text) => "__TEXT,__text,regular,pure_instructions",
        (_, Unwind) => "__TEXT,__eh_frame,coalesced,no_toc+strip_static_syms+live_support",
        (_, ReadOnly | Note | Debug | Unloaded(_)) => "__TEXT,__const",
        (_, Relocated) => "__DATA,__const",
        (_, Data) => "__DATA,__data",
        (_, Zeros) => "__DATA,__bss,zerofill",
        (_, ThreadData) => "__DATA,__thread_data,thread_local_regular",
        (_, ThreadZeros) => "__DATA,__thread_bss,thread_local_zerofill",
        (_, Constructors(_)) => "__DATA,__mod_init_func,mod_init_funcs",
        (_, Destructors(_)) => "__DATA,__mod_term_func,mod_term_funcs",
    };
    specifier.into()
}

fn described(specifier: &str, section: &Section) -> Result<Output> {
    let refusal = || {
        Error::unsupported(format!(
            "in Mach-O, the section `{specifier}`, which is no `segment,section[,type[,attributes]]`,"
        ))
    };
    let mut words = specifier.split([',', '+']).map(str::trim);
    let mut name = || {
        let (word, mut field) = (words.next().filter(|it| !it.is_empty())?, [0; 16]);
        field
            .get_mut(..word.len())?
            .copy_from_slice(word.as_bytes());
        Some(field)
    };
    let (segment, name) = name().zip(name()).ok_or_else(refusal)?;
    let mut flags = if section.kind == SectionKind::Text {
        HAS_INSTRUCTIONS
    } else {
        0
    };
    for word in words {
        flags |= WORDS.iter().find(|it| it.0 == word).ok_or_else(refusal)?.1;
    }
    // The linker knows these by their types, which front ends leave out.
    for (known, kind) in [(b"__mod_init_func\0", 0x09), (b"__mod_term_func\0", 0x0a)] {
        if name == *known {
            flags |= kind;
        }
    }
    Ok(Output {
        segment,
        name,
        flags,
        alignment: 1,
        address: 0,
        size: 0,
        members: Vec::new(),
    })
}
