//! Writes x86-64 code, an instruction to a line, with its disassembly beside it.

use std::collections::BTreeSet;
use std::io;

use iced_x86::{Decoder, Formatter, FormatterOutput, FormatterTextKind, GasFormatter};
use iced_x86::{Instruction, OpKind};
use lindworm_code::{Relocation, RelocationKind};

use super::{Stretch, Writer, byte_directive};

/// The text of an instruction, in the pieces that the formatter gives.
#[derive(Default)]
struct Pieces(Vec<(String, FormatterTextKind)>);

impl FormatterOutput for Pieces {
    fn write(&mut self, text: &str, kind: FormatterTextKind) {
        self.0.push((text.into(), kind));
    }
}

fn is_branch(instruction: &Instruction) -> bool {
    instruction.op0_kind() == OpKind::NearBranch64
}

fn formatter() -> GasFormatter {
    let mut formatter = GasFormatter::new();
    let options = formatter.options_mut();
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_rip_relative_addresses(true);
    options.set_show_zero_displacements(true);
    options.set_space_after_operand_separator(true);
    formatter
}

impl Writer<'_> {
    pub(super) fn x86_64_instructions(&mut self, stretch: &Stretch) -> io::Result<()> {
        let decoded: Vec<_> = Decoder::with_ip(64, stretch.bytes, stretch.start, 0)
            .into_iter()
            .collect();
        let branches = decoded.iter().filter(|it| is_branch(it));
        let unrelocated = branches.filter(|it| relocations_in(it, stretch).is_empty());
        let targets: BTreeSet<_> = unrelocated.map(Instruction::near_branch_target).collect();
        let mut formatter = formatter();
        for instruction in &decoded {
            let here = instruction.ip();
            if targets.contains(&here) {
                writeln!(self.out, "{:49}# {here:#x}:", "")?;
            }
            let relocations = relocations_in(instruction, stretch);
            let mut pieces = Pieces::default();
            formatter.format(instruction, &mut pieces);
            let text = self.comment(instruction, pieces, relocations.first());
            let bytes = &stretch.bytes[(here - stretch.start) as usize..][..instruction.len()];
            for relocation in relocations {
                self.relocation(relocation, here)?;
            }
            writeln!(self.out, "\t{:40} #   {text}", byte_directive(bytes))?;
        }
        Ok(())
    }

    /// The disassembly, with the relocation's symbol in place of the number that it fills in.
    fn comment(
        &self,
        instruction: &Instruction,
        pieces: Pieces,
        relocation: Option<&Relocation>,
    ) -> String {
        let mut pieces = pieces.0;
        let Some(relocation) = relocation else {
            return pieces.into_iter().map(|piece| piece.0).collect();
        };
        let is_relative = is_branch(instruction) || instruction.is_ip_rel_memory_operand();
        let rest = (instruction.next_ip() - u64::from(relocation.offset)) as i64;
        let addend = relocation.addend + if is_relative { rest } else { 0 };
        let suffix = match relocation.kind {
            RelocationKind::TableEntry32 | RelocationKind::AnyTableEntry32 => "@GOTPCREL",
            RelocationKind::ThreadOffset32 => "@TPOFF",
            RelocationKind::ThreadOffsetEntry32 => "@GOTTPOFF",
            RelocationKind::ThreadDescriptor32 => "@TLSGD",
            _ => "",
        };
        let is_field = |piece: &&mut (String, FormatterTextKind)| match piece.1 {
            FormatterTextKind::LabelAddress | FormatterTextKind::FunctionAddress => true,
            kind => kind == FormatterTextKind::Number && piece.0 == "0",
        };
        if let Some(piece) = pieces.iter_mut().rfind(is_field) {
            piece.0 = self.target(relocation, addend) + suffix;
        }
        pieces.into_iter().map(|piece| piece.0).collect()
    }
}

fn relocations_in<'a>(instruction: &Instruction, stretch: &Stretch<'a>) -> &'a [Relocation] {
    let before = |end| {
        stretch
            .relocations
            .partition_point(|it| u64::from(it.offset) < end)
    };
    &stretch.relocations[before(instruction.ip())..before(instruction.next_ip())]
}
