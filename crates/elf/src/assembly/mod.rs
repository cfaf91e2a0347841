//! Writes compiled code as assembly, for people to read and for the GNU assembler to build.
//!
//! It is a view of the code that an object would hold: the bytes are disassembled, and addresses
//! and distances become labels. The assembler then writes the unwind records and the line table.

mod aarch64;
mod data;
mod directives;
mod exceptions;
mod function;
mod names;
mod x86_64;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::io::{self, Write};
use std::ops::Range;

use lindworm_code::{
    Code, Distance, IN_POOL, Listing, Place, Point, Relocation, Role, Section, SectionKind,
    SourceLine, SymbolId, SymbolKind,
};
use lindworm_target::Architecture;

use crate::machine::Machine;
use crate::names::section_name;
use names::{quoted, symbol_names};

pub fn write(code: &Code, out: &mut dyn Write) -> io::Result<()> {
    let listing = code.listing().expect("the code was compiled for assembly");
    let mut writer = Writer {
        code,
        listing,
        machine: Machine::new(code.target().architecture),
        names: symbol_names(code)?,
        labels: HashMap::new(),
        lines: HashMap::new(),
        out,
    };
    writer.find_labels();
    writer.preamble()?;
    let mut seen = HashSet::new();
    for (index, mut contents) in Contents::of(code, listing).into_iter().enumerate() {
        let section = contents.section;
        if section.kind == SectionKind::Unwind && section.size == 0 && contents.symbols.is_empty() {
            continue;
        }
        let name = section_name(code, section).concat();
        let is_repeat = !seen.insert(name.clone());
        writer.heading(section, &name, is_repeat.then_some(index))?;
        match section.role {
            Role::ExceptionTables => writer.exception_tables()?,
            _ => writer.contents(&mut contents)?,
        }
    }
    writeln!(writer.out)?;
    for (index, symbol) in code.symbols().iter().enumerate() {
        if !matches!(symbol.place, Place::Section { .. }) {
            writer.describe(index, None)?;
        }
    }
    let flags = if code.runs_stack() { "x" } else { "" };
    writeln!(
        writer.out,
        "\t.section .note.GNU-stack,\"{flags}\",@progbits"
    )
}

struct Writer<'a> {
    code: &'a Code,
    listing: &'a Listing,
    machine: Machine,
    /// Each symbol as the assembler spells it.
    names: Vec<String>,
    /// The offsets that need a label in each function, by the symbol at its start.
    labels: HashMap<SymbolId, BTreeSet<u32>>,
    lines: HashMap<Point, Vec<SourceLine>>,
    out: &'a mut dyn Write,
}

/// What lies in a section, in order of offset.
struct Contents<'a> {
    section: &'a Section,
    /// The offsets and indices of the symbols that are yet to be written. The next one is last.
    symbols: Vec<(u64, usize)>,
    relocations: Vec<Relocation>,
    distances: Vec<Distance>,
    /// Indices of frames.
    functions: Vec<usize>,
    /// Whether the bytes that belong to no compiled function are instructions.
    holds_code: bool,
    /// The end of the function at hand, and its label.
    end: Option<(u64, String)>,
}

impl<'a> Contents<'a> {
    fn of(code: &'a Code, listing: &Listing) -> Vec<Self> {
        let empty = |section: &'a Section| Contents {
            section,
            symbols: Vec::new(),
            relocations: section.relocations.clone(),
            distances: Vec::new(),
            functions: Vec::new(),
            holds_code: section.kind == SectionKind::Text,
            end: None,
        };
        let mut all: Vec<_> = code.sections().iter().map(empty).collect();
        for (index, symbol) in code.symbols().iter().enumerate() {
            if let Place::Section { section, offset } = symbol.place {
                all[section.index()].symbols.push((offset, index));
            }
        }
        for (index, frame) in code.frames().iter().enumerate() {
            if let Place::Section { section, .. } = code.symbols()[frame.start.index()].place {
                all[section.index()].functions.push(index);
            }
        }
        for &(section, distance) in &listing.distances {
            all[section.index()].distances.push(distance);
        }
        for contents in &mut all {
            contents.symbols.sort_unstable_by(|a, b| b.cmp(a));
            contents.relocations.sort_by_key(|it| it.offset);
            contents.distances.sort_by_key(|it| it.offset);
        }
        all
    }

    fn stretch(&self, range: Range<u64>) -> Stretch<'_> {
        let bytes = &self.section.bytes;
        let [start, end] =
            [range.start, range.end].map(|offset| offset.min(bytes.len() as u64) as usize);
        Stretch {
            start: range.start,
            bytes: &bytes[start..end],
            relocations: within(&self.relocations, &range, |it| it.offset),
            distances: within(&self.distances, &range, |it| it.offset),
        }
    }
}

/// The part of a sorted list that lies in a range.
fn within<'a, T>(sorted: &'a [T], range: &Range<u64>, offset: fn(&T) -> u32) -> &'a [T] {
    let before = |end| sorted.partition_point(|it| u64::from(offset(it)) < end);
    &sorted[before(range.start)..before(range.end)]
}

/// A part of a section.
struct Stretch<'a> {
    start: u64,
    bytes: &'a [u8],
    relocations: &'a [Relocation],
    distances: &'a [Distance],
}

impl Stretch<'_> {
    fn part(&self, bytes: Range<usize>) -> Self {
        let range = self.start + bytes.start as u64..self.start + bytes.end as u64;
        Self {
            start: range.start,
            bytes: &self.bytes[bytes],
            relocations: within(self.relocations, &range, |it| it.offset),
            distances: &[],
        }
    }
}

/// One instruction.
struct Line {
    /// From the start of its stretch.
    offset: u32,
    text: String,
    /// The offset that it names by a label.
    target: Option<u32>,
}

impl Writer<'_> {
    /// Notes the places in functions that tables refer to.
    fn find_labels(&mut self) {
        let mut points = Vec::new();
        for frame in self.code.frames() {
            self.labels
                .insert(frame.start, BTreeSet::from([frame.length]));
            if let Some(handler) = &frame.handler {
                let sites = handler
                    .exceptions
                    .call_sites
                    .iter()
                    .flat_map(|it| [it.start, it.end]);
                let pads = handler.exceptions.pads.iter().map(|it| it.offset);
                points.extend(sites.chain(pads).map(|offset| (frame.start, offset)));
            }
        }
        points.extend(
            self.listing
                .distances
                .iter()
                .flat_map(|(_, it)| [it.from, it.to]),
        );
        let relocations = self.code.sections().iter().flat_map(|it| &it.relocations);
        points.extend(relocations.map(|it| (it.symbol, it.addend as u32)));
        for (symbol, offset) in points {
            self.labels
                .entry(symbol)
                .and_modify(|it| _ = it.insert(offset));
        }
        for line in &self.listing.lines {
            self.lines.entry(line.point).or_default().push(*line);
        }
    }

    fn preamble(&mut self) -> io::Result<()> {
        if self.code.target().architecture == Architecture::AArch64 {
            writeln!(self.out, "\t.arch {}", aarch64::EXTENSIONS)?;
        }
        let source = self.code.name(self.code.source_file());
        if !source.is_empty() {
            writeln!(self.out, "\t.file {}", quoted(source))?;
        }
        for (number, [directory, name]) in self.listing.files.iter().enumerate() {
            writeln!(
                self.out,
                "\t.file {number} {} {}",
                quoted(directory),
                quoted(name)
            )?;
        }
        Ok(())
    }

    fn contents(&mut self, contents: &mut Contents) -> io::Result<()> {
        let (mut done, size) = (0, contents.section.size);
        for function in std::mem::take(&mut contents.functions) {
            done = self.function(contents, function)?;
        }
        self.fixed_bytes(contents, done..size, false)?;
        self.symbols_up_to(contents, size)?;
        // An alias may lie outside its section, where no label can.
        for &(offset, symbol) in contents.symbols.iter().rev() {
            self.describe(symbol, None)?;
            writeln!(
                self.out,
                "\t.set {}, .{:+}",
                self.names[symbol],
                (offset - size) as i64
            )?;
        }
        Ok(())
    }

    /// Writes bytes that the assembler must not change: data, or what came from assembly.
    fn fixed_bytes(
        &mut self,
        contents: &mut Contents,
        mut range: Range<u64>,
        is_data: bool,
    ) -> io::Result<()> {
        while !range.is_empty() {
            self.symbols_up_to(contents, range.start)?;
            let end = contents
                .symbols
                .last()
                .map_or(range.end, |it| it.0.min(range.end));
            let stretch = contents.stretch(range.start..end);
            let is_code = contents.holds_code && !is_data && stretch.distances.is_empty();
            match is_code.then(|| self.disassemble(&stretch, None)).flatten() {
                Some(lines) => lines
                    .iter()
                    .try_for_each(|it| writeln!(self.out, "\t{}", it.text))?,
                None => self.data(&stretch)?,
            }
            let zeros = end - range.start - stretch.bytes.len() as u64;
            if zeros > 0 {
                writeln!(self.out, "\t.zero {zeros}")?;
            }
            range.start = end;
        }
        Ok(())
    }

    /// The instructions of a stretch. Outside a compiled function they are given as bytes.
    fn disassemble(&self, stretch: &Stretch, function: Option<SymbolId>) -> Option<Vec<Line>> {
        match self.code.target().architecture {
            Architecture::X86_64 => Some(self.x86_64_lines(stretch, function)),
            Architecture::AArch64 => self.aarch64_lines(stretch, function),
        }
    }

    fn symbols_up_to(&mut self, contents: &mut Contents, limit: u64) -> io::Result<()> {
        while let Some((offset, index)) = contents.symbols.pop_if(|it| it.0 <= limit) {
            if let Some(starts_code) = self.mapping(index) {
                contents.holds_code = starts_code;
                continue;
            }
            let symbol = &self.code.symbols()[index];
            let end = contents
                .end
                .as_ref()
                .filter(|it| it.0 == offset + symbol.size);
            self.describe(index, end.map(|it| &*it.1))?;
            writeln!(self.out, "{}:", self.names[index])?;
            contents.holds_code =
                contents.section.kind == SectionKind::Text && symbol.kind != SymbolKind::Data;
        }
        Ok(())
    }

    fn label(&self, (symbol, offset): Point) -> String {
        match offset {
            0 => self.names[symbol.index()].clone(),
            IN_POOL.. => format!(".LBB{}_data{}", symbol.index(), offset - IN_POOL),
            _ => format!(".LBB{}_{offset}", symbol.index()),
        }
    }

    /// A symbol with the `suffix` that picks its relocation, plus a number.
    fn address(&self, symbol: SymbolId, suffix: &str, addend: i64) -> String {
        let name = &self.names[symbol.index()];
        match addend {
            0 => format!("{name}{suffix}"),
            1.. if self.labels.contains_key(&symbol) => self.label((symbol, addend as u32)),
            _ => format!("{name}{suffix}{addend:+}"),
        }
    }

    /// An instruction as a directive for its bytes, with its relocations before it.
    fn spelled_out(
        &self,
        directive: &str,
        here: u64,
        relocations: &[Relocation],
        text: &str,
    ) -> String {
        let requests = relocations
            .iter()
            .map(|it| self.relocation(it, here) + "\n\t");
        format!(
            "{}{directive:40} {} {text}",
            requests.collect::<String>(),
            self.comment_mark()
        )
    }

    fn comment_mark(&self) -> &'static str {
        match self.code.target().architecture {
            Architecture::X86_64 => "#",
            Architecture::AArch64 => "//",
        }
    }
}

fn byte_directive(bytes: &[u8]) -> String {
    let numbers: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
    format!(".byte {}", numbers.join(","))
}
