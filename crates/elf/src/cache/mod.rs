//! Objects that hold the JIT's code, so that another process can load it without compiling.
//!
//! Each is an ordinary relocatable object with one more note, which has a checksum and what the JIT
//! knows beyond ELF. `docs/jit.md` has the note's layout.

mod note;
mod read;

use lindworm_code::{Code, Role, SectionKind, Unloaded};
use lindworm_ir::Result;
use object::LittleEndian;

use crate::numbering::Numbering;
use crate::symbols::SymbolTable;
use crate::{File, Object};
use note::Note;
pub use read::{read, read_any};

/// The bytes of an object, for code that needs the processor to have some `features`.
pub fn write(code: Code, features: &str) -> Result<Vec<u8>> {
    let Object(mut code) = Object::new(code)?;
    code.encode_frames();
    // A last section without symbols changes no other's number.
    let numbering = Numbering::new(&code);
    let symbols = SymbolTable::new(&code, &numbering);
    let kinds = code.sections().iter().enumerate();
    let interface =
        |(index, &(entry, _)): (usize, &(u32, u64))| Some((entry, code.interface(index)?.clone()));
    let note = Note {
        features: features.to_owned(),
        stack_maps: code
            .stack_maps()
            .map_or(0, |it| numbering.section(it.index())),
        sections: kinds
            .map(|(index, it)| (numbering.section(index), it.kind))
            .collect(),
        interfaces: symbols
            .targets
            .iter()
            .enumerate()
            .filter_map(interface)
            .collect(),
    };
    let name = code.add_name(&[note::SECTION]);
    let id = code.add_section(Role::Stated, name, SectionKind::Unloaded(Unloaded::Note));
    let section = code.section_mut(id);
    section.bytes = note.encode();
    (section.size, section.alignment) = (section.bytes.len() as u64, 4);

    let file = File::new(&code, &[]);
    let header = &file.sections.headers[Numbering::new(&code).section(id.index()) as usize];
    let field = header.sh_offset.get(LittleEndian) as usize + note::CHECKSUM;
    let mut bytes = file.to_bytes();
    let sum = checksum(&bytes, field);
    bytes[field..][..8].copy_from_slice(&sum.to_le_bytes());
    Ok(bytes)
}

/// 64-bit FNV-1a of a file, without the eight bytes at `field`.
fn checksum(file: &[u8], field: usize) -> u64 {
    let step = |hash: u64, &byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    let others = file[..field].iter().chain(&file[field + 8..]);
    others.fold(0xcbf2_9ce4_8422_2325, step)
}
