//! Writes AArch64 code, an instruction to a line, with its disassembly beside it.

use std::io;

use lindworm_code::Binding;
use lindworm_target::Architecture;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::InstDecoder;

use super::{Stretch, Writer};

impl Writer<'_> {
    /// If a symbol is one of the mapping symbols, which an assembler makes for itself, whether
    /// instructions follow it.
    pub(super) fn mapping(&self, index: usize) -> Option<bool> {
        let symbol = &self.code.symbols()[index];
        let is_anonymous = symbol.binding == Binding::Local && symbol.size == 0;
        match (self.code.target().architecture, self.code.name(symbol.name)) {
            (Architecture::AArch64, [b'$', kind @ (b'x' | b'd')]) if is_anonymous => {
                Some(*kind == b'x')
            }
            _ => None,
        }
    }

    pub(super) fn aarch64_instructions(&mut self, stretch: &Stretch) -> io::Result<()> {
        let (words, rest) = stretch.bytes.as_chunks::<4>();
        if !rest.is_empty() || !stretch.start.is_multiple_of(4) {
            return self.data(stretch);
        }
        let mut relocations = stretch.relocations.iter().peekable();
        for (here, bytes) in (stretch.start..).step_by(4).zip(words) {
            let decoded = InstDecoder::default().decode(&mut U8Reader::new(bytes));
            let mut text = decoded.map_or("(unknown)".into(), |it| it.to_string());
            while let Some(relocation) = relocations.next_if(|it| u64::from(it.offset) < here + 4) {
                self.relocation(relocation, here)?;
                text += &format!(" <{}>", self.target(relocation, relocation.addend));
            }
            let word = u32::from_le_bytes(*bytes);
            writeln!(self.out, "\t.inst {word:#010x}  // {text}")?;
        }
        Ok(())
    }
}
