//! Writes data: addresses by name, text as strings, and the rest as bytes.

use std::io;

use lindworm_code::RelocationKind;

use super::names::quoted;
use super::{Stretch, Writer, byte_directive};

impl Writer<'_> {
    pub(super) fn data(&mut self, stretch: &Stretch) -> io::Result<()> {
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
                _ => None,
            };
            // A label may lie inside the field.
            match form.filter(|form| at + form.1 <= stretch.bytes.len()) {
                Some((directive, size, base)) => {
                    let target = self.target(relocation, relocation.addend);
                    writeln!(self.out, "\t{directive} {target}{base}")?;
                    done += size;
                }
                None => self.relocation(relocation, relocation.offset.into())?,
            }
        }
        self.plain_data(&stretch.bytes[done..])
    }

    fn plain_data(&mut self, bytes: &[u8]) -> io::Result<()> {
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
