//! Spells AArch64 instructions.

use lindworm_code::{Binding, IN_POOL, InstructionField, Relocation, RelocationKind, SymbolId};
use lindworm_target::Architecture;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Operand};

use super::names::suits_an_operand;
use super::{Line, Stretch, Writer};

/// What the assembler must allow, for the processor's intrinsics.
pub const EXTENSIONS: &str = "armv8.6-a+crc+crypto+sha3+sm4+fp16+dotprod";

/// A word's text, and the distance that its last operand gives, if it gives one.
fn disassemble(word: u32) -> Option<(String, Option<i64>)> {
    if word & !0xfe0 == 0xd503_201f {
        let name = match word >> 5 & 0x7f {
            0 => "nop",
            7 => "xpaclri",
            25 => "paciasp",
            27 => "pacibsp",
            29 => "autiasp",
            31 => "autibsp",
            34 => "bti c",
            36 => "bti j",
            38 => "bti jc",
            number => return Some((format!("hint #{number}"), None)),
        };
        return Some((name.into(), None));
    }
    let bytes = word.to_le_bytes();
    let decoded = InstDecoder::default()
        .decode(&mut U8Reader::new(&bytes))
        .ok()?;
    let distance = decoded.operands.iter().find_map(|operand| match *operand {
        Operand::PCOffset(distance) => Some(distance),
        _ => None,
    });
    Some((corrected(word, decoded.to_string())?, distance))
}

/// Mends the texts that an assembler would refuse, or take for another instruction.
fn corrected(word: u32, text: String) -> Option<String> {
    let adds_extended_word = word & 0x9fe0_e000 == 0x8b20_4000;
    let duplicates_lane = word & 0xbfe0_fc00 == 0x0e00_0400;
    Some(match () {
        () if adds_extended_word => {
            let registers = text.split(", lsl").next()?.split(", uxtw").next()?;
            format!("{registers}, uxtw #{}", word >> 10 & 7)
        }
        () if duplicates_lane => text.replacen("mov", "dup", 1),
        () if [" lsr", " asr", " ror"].iter().any(|it| text.ends_with(it)) => text + " #0",
        () if ["msr", "fmlal", "fmlsl", "invalid"]
            .iter()
            .any(|it| text.starts_with(it)) =>
        {
            return None;
        }
        () => text,
    })
}

/// A text up to its last operand, which is a distance.
fn before_distance(text: &str) -> &str {
    text.split('$').next().unwrap_or(text)
}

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

    /// `None` unless the stretch is whole words.
    pub(super) fn aarch64_lines(
        &self,
        stretch: &Stretch,
        function: Option<SymbolId>,
    ) -> Option<Vec<Line>> {
        let (words, rest) = stretch.bytes.as_chunks::<4>();
        (rest.is_empty() && stretch.start.is_multiple_of(4)).then_some(())?;
        let line = |(offset, &bytes): (usize, &[u8; 4])| {
            let (own, word) = (stretch.part(offset..offset + 4), u32::from_le_bytes(bytes));
            let (decoded, mut target) = (disassemble(word), None);
            let spelled = match (&decoded, own.relocations, function) {
                (Some((text, _)), [only], Some(_)) => self.with_symbol(word, text, only),
                (Some((text, Some(distance))), [], Some(function)) => {
                    let address = (offset as i64 + distance) as usize;
                    let is_data = address >= stretch.bytes.len() && text.starts_with(['a', 'l']);
                    let offset = *target.insert(address as u32 + if is_data { IN_POOL } else { 0 });
                    Some(format!(
                        "{}{}",
                        before_distance(text),
                        self.label((function, offset))
                    ))
                }
                (Some((text, None)), [], Some(_)) => Some(text.clone()),
                _ => None,
            };
            let text = spelled.unwrap_or_else(|| {
                let text = decoded.map_or("(unknown)".into(), |it| it.0);
                self.spelled_out(
                    &format!(".inst {word:#010x}"),
                    own.start,
                    own.relocations,
                    &text,
                )
            });
            Line {
                offset: offset as u32,
                text,
                target,
            }
        };
        Some((0..).step_by(4).zip(words).map(line).collect())
    }

    /// The text of an instruction with its relocation as an operand.
    fn with_symbol(&self, word: u32, text: &str, relocation: &Relocation) -> Option<String> {
        use InstructionField::*;
        let RelocationKind::AArch64(field) = relocation.kind else {
            return None;
        };
        suits_an_operand(&self.names[relocation.symbol.index()]).then_some(())?;
        let address = self.address(relocation.symbol, "", relocation.addend);
        let far = |part| format!("{}{part}{address}", before_distance(text));
        let add = |part| format!("add x{}, x{}, {part}{address}", word & 31, word >> 5 & 31);
        let access = |part| Some(format!("{}, {part}{address}]", text.strip_suffix(']')?));
        Some(match field {
            Call | Jump | Page => far(""),
            EntryPage => far(":got:"),
            ThreadEntryPage => far(":gottprel:"),
            DescriptorPage => far(":tlsdesc:"),
            Offset => add(":lo12:"),
            ThreadHigh => add(":tprel_hi12:") + ", lsl #12",
            ThreadLow => add(":tprel_lo12_nc:"),
            DescriptorOffset => add(":tlsdesc_lo12:"),
            AccessOffset(_) => access(":lo12:")?,
            EntryOffset => access(":got_lo12:")?,
            ThreadEntryOffset => access(":gottprel_lo12:")?,
            DescriptorLoad => access(":tlsdesc_lo12:")?,
            DescriptorCall => format!(".tlsdesccall {address}\n\t{text}"),
        })
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_disassembler_is_corrected_where_an_assembler_would_misread_it() {
        for (word, text) in [
            (0x8b30_4cb1, Some("add x17, x5, w16, uxtw #3")),
            (0xeb36_401f, Some("cmp x0, w22, uxtw #0")),
            (0x0e15_0780, Some("dup v0.8b, v28.b[10]")),
            (0x8a57_01ce, Some("and x14, x14, x23, lsr #0")),
            (0xd503_249f, Some("bti j")),
            (0xd511_a5f4, None),
        ] {
            assert_eq!(super::disassemble(word).map(|it| it.0).as_deref(), text);
        }
    }
}
