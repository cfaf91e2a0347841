//! Writes compiled code as a COFF object for Windows on x86-64, in the form that Microsoft's linker or
//! MinGW's expects. The format is that of Microsoft's "PE Format".

mod directives;
mod indirections;
mod sections;
mod symbols;

use lindworm_code::{Code, Relocation, RelocationKind, Section, SectionKind};
use lindworm_ir::{Error, Result};

use sections::Header;
use symbols::SymbolTable;

const AMD64: u16 = 0x8664;

/// With more sections than this, the object takes the form that has 32 bits for their numbers.
const MOST_SECTIONS: usize = 0xfeff;

/// That form's mark.
const BIG_OBJECT: [u8; 16] = [
    0xc7, 0xa1, 0xba, 0xd1, 0xee, 0xba, 0xa9, 0x4b, 0xaf, 0x20, 0xfa, 0xf6, 0x6a, 0xa4, 0xdc, 0xb8,
];

const SECTION_HEADER_BYTES: usize = 40;

/// Returns the bytes of an object file, or refuses what COFF has no way to say.
pub fn write(mut code: Code) -> Result<Vec<u8>> {
    code.encode_windows_frames()?;
    indirections::add(&mut code);
    directives::add(&mut code)?;
    let headers = sections::headers(&mut code)?;
    let is_big = headers.len() > MOST_SECTIONS;
    let mut symbols = SymbolTable::new(&code, &headers, is_big)?;

    let header_bytes = if is_big { 56 } else { 20 };
    let mut file = vec![0; header_bytes + SECTION_HEADER_BYTES * headers.len()];
    for (index, header) in headers.iter().enumerate() {
        let entry = append_section(&mut file, &code, header, &mut symbols)?;
        file[header_bytes + SECTION_HEADER_BYTES * index..][..SECTION_HEADER_BYTES]
            .copy_from_slice(&entry);
    }
    let counts = [headers.len() as u32, file.len() as u32, symbols.count()].map(u32::to_le_bytes);
    let machine = AMD64.to_le_bytes();
    let head = match is_big {
        true => [
            &[0, 0, 0xff, 0xff, 2, 0][..],
            &machine,
            &[0; 4],
            &BIG_OBJECT,
            &[0; 16],
            counts.as_flattened(),
        ]
        .concat(),
        false => [
            &machine[..],
            &counts[0][..2],
            &[0; 4],
            &counts[1],
            &counts[2],
            &[0; 4],
        ]
        .concat(),
    };
    file[..header_bytes].copy_from_slice(&head);
    symbols.append_to(&mut file);
    match u32::try_from(file.len()) {
        Ok(_) => Ok(file),
        Err(_) => Err(Error::new("the object is past COFF's limit of 4 GiB")),
    }
}

/// Appends a section's bytes and relocations, and gives its header.
fn append_section(
    file: &mut Vec<u8>,
    code: &Code,
    header: &Header,
    symbols: &mut SymbolTable,
) -> Result<Vec<u8>> {
    /// The first relocation holds their number.
    const HAS_MANY_RELOCATIONS: u32 = 0x0100_0000;
    let section = &code.sections()[header.section.index()];
    let start = file.len();
    if !header.is_zeros() {
        file.extend_from_slice(&section.bytes);
        file.resize(start + section.size as usize, 0);
    }
    let (end, count) = (file.len(), section.relocations.len());
    let has_many = count >= usize::from(u16::MAX);
    if has_many {
        file.extend((count as u32 + 1).to_le_bytes().into_iter().chain([0; 6]));
    }
    for relocation in &section.relocations {
        let (symbol, offset) = symbols.target(relocation.symbol);
        let (kind, width, addend) = encode(code, section, relocation)?;
        let addend = addend.wrapping_add_unsigned(offset);
        if width == 4 && i32::try_from(addend).is_err() && u32::try_from(addend).is_err() {
            return Err(refusal(code, relocation, "an offset of more than 32 bits"));
        }
        file[start + relocation.offset as usize..][..width]
            .copy_from_slice(&addend.to_le_bytes()[..width]);
        file.extend(
            [relocation.offset, symbol]
                .map(u32::to_le_bytes)
                .as_flattened(),
        );
        file.extend(kind.to_le_bytes());
    }
    let place = |is_used: bool, offset: usize| if is_used { offset as u32 } else { 0 };
    let words = [
        0,
        0,
        section.size as u32,
        place(end > start, start),
        place(count > 0, end),
        0,
        count.min(u16::MAX.into()) as u32,
        header.flags | if has_many { HAS_MANY_RELOCATIONS } else { 0 },
    ];
    Ok([
        &symbols.section_name(&header.name)[..],
        words.map(u32::to_le_bytes).as_flattened(),
    ]
    .concat())
}

/// A relocation's type, how many bytes of its field hold the addend, and that addend.
fn encode(code: &Code, section: &Section, relocation: &Relocation) -> Result<(u16, usize, i64)> {
    const ADDR64: u16 = 1;
    const ADDR32: u16 = 2;
    const ADDR32NB: u16 = 3;
    const REL32: u16 = 4;
    const SECTION: u16 = 0xa;
    const SECREL: u16 = 0xb;
    use RelocationKind::*;
    let addend = relocation.addend_from_field();
    Ok(match relocation.kind {
        Absolute64 => (ADDR64, 8, addend),
        Absolute32 if section.kind == SectionKind::Debug => (SECREL, 4, addend),
        Absolute32 => (ADDR32, 4, addend),
        ImageOffset32 => (ADDR32NB, 4, addend),
        // COFF counts from the field's end.
        Relative32 | Call32 => (REL32, 4, addend.wrapping_add(4)),
        SectionOffset32 | ThreadBlockOffset64 => (SECREL, 4, addend),
        SectionNumber16 => (SECTION, 0, 0),
        Relative64 => return Err(refusal(code, relocation, "a distance of 64 bits")),
        _ => return Err(refusal(code, relocation, "this kind of reference")),
    })
}

#[cold]
fn refusal(code: &Code, relocation: &Relocation, what: &str) -> Error {
    let name = String::from_utf8_lossy(code.name(code.symbols()[relocation.symbol.index()].name));
    Error::unsupported(format!("in COFF, {what} to `{name}`"))
}
