//! Writes compiled code as a Mach-O object for macOS on AArch64.
//!
//! The code's sections are joined by name. The linker cuts them apart again at their symbols, to
//! strip what is unused and to keep one copy of each weak definition; that takes the place of comdats.
//! Unwinding is described in `__eh_frame`, from which the linker makes its compact table.

mod relocations;
mod sections;
mod symbols;
mod thread_locals;

use lindworm_code::{Code, Role, SectionKind};
use lindworm_ir::{Error, Result};

use sections::{Layout, Output};
use symbols::SymbolTable;

const MAGIC: u32 = 0xfeed_facf;
const ARM64: u32 = 0x0100_000c;
const OBJECT: u32 = 1;
const DIVIDES_AT_SYMBOLS: u32 = 0x2000;
const HEADER_BYTES: usize = 32;

const LC_SYMTAB: u32 = 0x02;
const LC_DYSYMTAB: u32 = 0x0b;
const LC_SEGMENT_64: u32 = 0x19;
const LC_LINKER_OPTION: u32 = 0x2d;
const LC_BUILD_VERSION: u32 = 0x32;

/// Returns the bytes of an object file, or refuses what Mach-O has no way to say.
pub fn write(mut code: Code) -> Result<Vec<u8>> {
    check(&code)?;
    for id in code.section_ids() {
        // The assembler's records for inline assembly are in ELF's form.
        let section = code.section_mut(id);
        if section.kind == SectionKind::Unwind {
            (section.bytes, section.relocations, section.size) = Default::default();
        }
    }
    code.encode_frames();
    thread_locals::add_descriptors(&mut code);
    let layout = Layout::new(&code)?;
    let mut symbols = SymbolTable::new(&code, &layout);
    let mut contents = vec![0; layout.stored_bytes as usize];
    let relocate =
        |output| relocations::of_section(&code, &layout, output, &mut symbols, &mut contents);
    let relocations: Vec<_> = layout.outputs.iter().map(relocate).collect::<Result<_>>()?;
    let (relocations, symbols) = symbols.finish(relocations);

    // The commands have the same length wherever the rest lies.
    let commands = |start| commands(&code, &layout, &relocations, &symbols, start);
    let start = HEADER_BYTES + commands(0).concat().len();
    let commands = commands(start as u32);
    let flags = if code.directives().is_indivisible {
        0
    } else {
        DIVIDES_AT_SYMBOLS
    };
    let mut file = words(&[
        MAGIC,
        ARM64,
        0,
        OBJECT,
        commands.len() as u32,
        (start - HEADER_BYTES) as u32,
        flags,
        0,
    ]);
    let parts = commands
        .iter()
        .chain([&contents])
        .chain(&relocations)
        .chain([&symbols.entries, &symbols.names]);
    parts.for_each(|part| file.extend_from_slice(part));
    match u32::try_from(file.len()) {
        Ok(_) => Ok(file),
        Err(_) => Err(Error::new("the object is past Mach-O's limit of 4 GiB")),
    }
}

fn check(code: &Code) -> Result<()> {
    if let Some(group) = code.choosy_group() {
        let construct = format!("in Mach-O, `comdat {}`", group.selection.keyword());
        return Err(Error::unsupported(construct).in_function(code.name(group.name)));
    }
    // The table would outlive the copy of the function that it describes.
    let maps = code
        .sections()
        .iter()
        .filter(|it| it.role == Role::StackMaps);
    match maps.filter_map(|it| it.group).next() {
        Some(group) => Err(Error::unsupported("in Mach-O, a safepoint in a comdat")
            .in_function(code.name(code.groups()[group.index()].name))),
        None => Ok(()),
    }
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|it| it.to_le_bytes()).collect()
}

fn command(kind: u32, body: &[u8]) -> Vec<u8> {
    let length = 8 + body.len().next_multiple_of(8);
    let mut command = [&words(&[kind, length as u32]), body].concat();
    command.resize(length, 0);
    command
}

/// The load commands of a file whose contents lie at `start`, then its relocations, then its symbols.
fn commands(
    code: &Code,
    layout: &Layout,
    relocations: &[Vec<u8>],
    symbols: &symbols::Encoded,
    start: u32,
) -> Vec<Vec<u8>> {
    const ALL_RIGHTS: u32 = 7;
    const MACOS: u32 = 1;
    let mut segment = vec![0; 16];
    segment.extend(
        [0, layout.size, start.into(), layout.stored_bytes]
            .map(u64::to_le_bytes)
            .as_flattened(),
    );
    segment.extend(words(&[
        ALL_RIGHTS,
        ALL_RIGHTS,
        layout.outputs.len() as u32,
        0,
    ]));
    let mut next = start.wrapping_add(layout.stored_bytes as u32);
    for (output, relocations) in layout.outputs.iter().zip(relocations) {
        segment.extend(section_header(
            output,
            start,
            next,
            relocations.len() as u32 / 8,
        ));
        next = next.wrapping_add(relocations.len() as u32);
    }
    let mut commands = vec![
        command(LC_SEGMENT_64, &segment),
        command(
            LC_BUILD_VERSION,
            &words(&[MACOS, oldest_version(&code.directives().triple), 0, 0]),
        ),
    ];
    for option in &code.directives().options {
        let body = [words(&[option.len() as u32]), option.join(&0), vec![0]].concat();
        commands.push(command(LC_LINKER_OPTION, &body));
    }
    let [local, defined, undefined] = symbols.counts;
    let names = next.wrapping_add(symbols.entries.len() as u32);
    commands.push(command(
        LC_SYMTAB,
        &words(&[
            next,
            local + defined + undefined,
            names,
            symbols.names.len() as u32,
        ]),
    ));
    let ranges = words(&[0, local, local, defined, local + defined, undefined]);
    commands.push(command(LC_DYSYMTAB, &[ranges, vec![0; 48]].concat()));
    commands
}

fn section_header(output: &Output, start: u32, relocations: u32, count: u32) -> Vec<u8> {
    let offset = if output.is_zeros() {
        0
    } else {
        start.wrapping_add(output.address as u32)
    };
    let place = [output.address, output.size].map(u64::to_le_bytes);
    let rest = words(&[
        offset,
        output.alignment.ilog2(),
        if count > 0 { relocations } else { 0 },
        count,
        output.flags,
        0,
        0,
        0,
    ]);
    [
        &output.name[..],
        &output.segment,
        place.as_flattened(),
        &rest,
    ]
    .concat()
}

/// The version of macOS that a triple names, or the first for this processor.
fn oldest_version(triple: &str) -> u32 {
    const FIRST: u32 = 11 << 16;
    let stated = triple
        .split('-')
        .find_map(|word| word.strip_prefix("macos"))
        .unwrap_or_default();
    let numbers = stated
        .trim_start_matches('x')
        .split('.')
        .map_while(|it| it.parse::<u8>().ok());
    numbers
        .zip([16, 8, 0])
        .map(|(number, shift)| u32::from(number) << shift)
        .sum::<u32>()
        .max(FIRST)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_version_comes_from_the_triple() {
        let triples = [
            "arm64-apple-macosx13.2.1",
            "arm64-apple-macos14",
            "aarch64-apple-darwin",
            "",
        ];
        assert_eq!(
            triples.map(oldest_version),
            [0xd_0201, 0xe_0000, 0xb_0000, 0xb_0000]
        );
    }
}
