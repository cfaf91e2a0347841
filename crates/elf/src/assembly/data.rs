//! Writes data: addresses by name, text as strings, and the rest as bytes.

use std::io;

use lindworm_code::{Distance, RelocationKind};

use super::names::quoted;
use super::{Stretch, Writer, byte_directive};

impl Writer<'_> {
    pub(super) fn data(&mut self, stretch: &Stretch) -> io::Result<()> {
        let mut done = 0;
        for distance in stretch.distances {
            let at = (u64::from(distance.offset) - stretch.start) as usize;
            if at + usize::from(distance.size) > stretch.bytes.len() {
                return Err(io::Error::other(
                    "a symbol lies inside a distance; write an object",
                ));
            }
            self.addresses(&stretch.part(done..at))?;
            self.distance(distance)?;
            done = at + usize::from(distance.size);
        }
        self.addresses(&stretch.part(done..stretch.bytes.len()))
    }

    fn distance(&mut self, distance: &Distance) -> io::Result<()> {
        let mut value = format!("{}-{}", self.label(distance.to), self.label(distance.from));
        if distance.addend != 0 {
            value += &format!("{:+}", distance.addend);
        }
        let directive = match (distance.size, distance.is_packed) {
            (1, _) => ".byte",
            (2, false) => ".short",
            (4, false) => ".long",
            (8, false) => ".quad",
            (size, is_packed) => {
                let bits = if is_packed { 7 } else { 8 };
                let byte = |index: u8| {
                    let more = if is_packed && index + 1 < size {
                        "|128"
                    } else {
                        ""
                    };
                    format!("((({value})>>{})&{}){more}", bits * index, (1 << bits) - 1)
                };
                value = (0..size).map(byte).collect::<Vec<_>>().join(", ");
                ".byte"
            }
        };
        writeln!(self.out, "\t{directive} {value}")
    }

    fn addresses(&mut self, stretch: &Stretch) -> io::Result<()> {
        let mut done = 0;
        for relocation in stretch.relocations {
            let at = (u64::from(relocation.offset) - stretch.start) as usize;
            self.plain_data(&stretch.bytes[done..at])?;
            done = at;
            let form = match relocation.kind {
                RelocationKind::Absolute64 => Some((".quad", 8, "")),
                RelocationKind::Absolute32 => Some((".long", 4, "")),
                RelocationKind::Relative64 => Some((".quad", 8, "-.")),
                RelocationKind::Relative32 => Some((".long", 4, "-.")),
                RelocationKind::ThreadBlockOffset64 => Some((".quad", 8, "@DTPOFF")),
                _ => None,
            };
            // A label may lie inside the field.
            match form.filter(|form| at + form.1 <= stretch.bytes.len()) {
                Some((directive, size, base)) => {
                    let target =
                        self.address(relocation.symbol, "", relocation.addend_from_field());
                    writeln!(self.out, "\t{directive} {target}{base}")?;
                    done += size;
                }
                None => {
                    let request = self.relocation(relocation, relocation.offset.into());
                    writeln!(self.out, "\t{request}")?
                }
            }
        }
        self.plain_data(&stretch.bytes[done..])
    }

    pub(super) fn plain_data(&mut self, bytes: &[u8]) -> io::Result<()> {
        let letters = bytes
            .iter()
            .filter(|&&byte| matches!(byte, b' '..=b'~' | b'\n' | b'\t'));
        if bytes.len() > 1 && 3 * letters.count() >= 2 * bytes.len() {
            for line in bytes.chunks(64) {
                writeln!(self.out, "\t.ascii {}", quoted(line))?;
            }
            return Ok(());
        }
        let is_zeros = |line: &[u8]| line.iter().all(|&byte| byte == 0);
        let lines: Vec<_> = bytes.chunks(16).collect();
        for run in lines.chunk_by(|a, b| is_zeros(a) && is_zeros(b)) {
            if is_zeros(run[0]) {
                let count: usize = run.iter().map(|line| line.len()).sum();
                writeln!(self.out, "\t.zero {count}")?;
            } else {
                writeln!(self.out, "\t{}", byte_directive(run[0]))?;
            }
        }
        Ok(())
    }
}
