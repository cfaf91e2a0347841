//! Checks the unwind records that assembly makes for the JIT.
//!
//! The unwinder reads a loaded module's records whenever anything in the process throws, even if
//! none of its code ever runs. So they must come from `.cfi` directives, and be of a form that it
//! can search. The rules inside a record are read only to leave its own code.

use lindworm_ir::{Error, Result};
use object::read::elf::{ElfFile64, ElfSection64};
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationKind, RelocationTarget};
use rustc_hash::{FxHashMap, FxHashSet};

/// Ends the input. The directives' records come after that, so they must start at this label.
pub const MARK_START: &str = "\n.section .eh_frame\nlindworm.frames:\n";

/// `DW_EH_PE_pcrel | DW_EH_PE_sdata4`
const RELATIVE: u8 = 0x1b;

type File<'a> = ElfFile64<'a, LittleEndian>;

pub fn check(object: &[u8]) -> Result<()> {
    let holds = File::parse(object).ok().is_some_and(|file| {
        let is_frames = |it: &ElfSection64<_>| it.name_bytes() == Ok(b".eh_frame");
        let start = file.symbol_by_name("lindworm.frames");
        start.is_some_and(|it| it.address() == 0)
            && file
                .sections()
                .filter(is_frames)
                .all(|it| is_searchable(&file, &it).is_some())
    });
    holds.then_some(()).ok_or_else(|| {
        Error::new("in the JIT, assembly may add to `.eh_frame` only by `.cfi` directives")
    })
}

fn is_searchable(file: &File, section: &ElfSection64<LittleEndian>) -> Option<()> {
    let bytes = section
        .data()
        .ok()
        .filter(|it| it.len() as u64 == section.size())?;
    let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize);
    let mut relocations: FxHashMap<_, _> = section
        .relocations()
        .map(|(at, it)| (at as usize, it))
        .collect();
    (relocations.len() == section.relocations().count()).then_some(())?;
    let (mut start, mut headers) = (0, FxHashSet::default());
    while start < bytes.len() {
        let end = start + 4 + word(start)?;
        let record = bytes.get(start..end).filter(|it| it.len() >= 16)?;
        // Where the record may have one more address: of a personality, or of an exception table.
        let open = match word(start + 4)? {
            0 => {
                headers.insert(start);
                personality_field(record)?
            }
            distance => {
                headers.get(&(start + 4).checked_sub(distance)?)?;
                covers_own_code(file, &relocations.remove(&(start + 8))?, word(start + 12)?)?;
                17..record.len()
            }
        };
        if let Some(address) = relocations.remove(&(start + open.start)) {
            (usize::from(address.size()) <= 8 * open.len()).then_some(())?;
        }
        start = end;
    }
    relocations.is_empty().then_some(())
}

/// Reads a CIE. The range is empty if it names no personality.
fn personality_field(record: &[u8]) -> Option<std::ops::Range<usize>> {
    let [1, b'z', rest @ ..] = &record[8..] else {
        return None;
    };
    let letters = &rest[..rest.iter().position(|&byte| byte == 0)?];
    // Two factors, the return address's register and a length: each fits a byte.
    let numbers = 11 + letters.len();
    record.get(numbers..numbers + 4)?.is_ascii().then_some(())?;
    let (mut at, mut field) = (numbers + 4, 0..0);
    for letter in letters {
        match (letter, *record.get(at)?) {
            (b'R', RELATIVE) => return Some(field),
            (b'L', _) => at += 1,
            (b'P', encoding) => {
                let width = match encoding & 0x6f {
                    0x00 | 0x04 | 0x0c => 8,
                    0x03 | 0x0b => 4,
                    _ => return None,
                };
                field = at + 1..at + 1 + width;
                at = field.end;
            }
            _ => return None,
        }
    }
    None
}

fn covers_own_code(file: &File, start: &object::Relocation, length: usize) -> Option<()> {
    let (RelocationTarget::Symbol(symbol), RelocationKind::Relative, 32) =
        (start.target(), start.kind(), start.size())
    else {
        return None;
    };
    let symbol = file
        .symbol_by_index(symbol)
        .ok()
        .filter(|it| it.is_local())?;
    let section = file.section_by_index(symbol.section_index()?).ok()?;
    let end = symbol
        .address()
        .checked_add_signed(start.addend())?
        .checked_add(length as u64)?;
    (end <= section.size()).then_some(())
}
