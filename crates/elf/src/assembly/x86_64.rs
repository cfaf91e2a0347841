//! Spells x86-64 instructions in AT&T's syntax.

use iced_x86::{Decoder, Formatter, GasFormatter, Instruction, Mnemonic, OpKind};
use lindworm_code::{IN_POOL, Relocation, RelocationKind, SymbolId};

use super::names::suits_an_operand;
use super::{Line, Stretch, Writer, byte_directive};

/// Stands in an operand while an instruction is formatted, and then gives way to a name.
const PLACEHOLDER: u32 = 0x7e57_ab1e;

#[derive(Clone, Copy)]
enum Operand {
    Destination,
    Displacement,
    Immediate,
}

fn formatter() -> GasFormatter {
    let mut formatter = GasFormatter::new();
    let options = formatter.options_mut();
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_rip_relative_addresses(true);
    options.set_space_after_operand_separator(true);
    formatter
}

/// The operand that counts from the instruction's end, and the address that it gives.
fn relative_operand(instruction: &Instruction) -> Option<(Operand, u64)> {
    if instruction.op0_kind() == OpKind::NearBranch64 {
        return Some((Operand::Destination, instruction.near_branch_target()));
    }
    let is_relative = instruction.is_ip_rel_memory_operand();
    is_relative.then(|| (Operand::Displacement, instruction.ip_rel_memory_address()))
}

/// An instruction's text, with a name for one of its operands.
fn format(
    formatter: &mut GasFormatter,
    mut instruction: Instruction,
    named: Option<(Operand, String)>,
) -> String {
    let is_relative = instruction.is_ip_rel_memory_operand();
    let base = if is_relative {
        instruction.next_ip()
    } else {
        0
    };
    match named {
        Some((Operand::Destination, _)) => instruction.set_near_branch64(PLACEHOLDER.into()),
        Some((Operand::Displacement, _)) => {
            instruction.set_memory_displacement64(base + u64::from(PLACEHOLDER))
        }
        Some((Operand::Immediate, _)) => instruction.set_immediate32(PLACEHOLDER),
        None => {}
    }
    let mut text = String::new();
    formatter.format(&instruction, &mut text);
    if let Some((operand, name)) = named {
        let placeholder = format!("{PLACEHOLDER:#x}");
        // The other number may be the same. An immediate comes first.
        let found = match operand {
            Operand::Immediate => text.find(&placeholder),
            _ => text.rfind(&placeholder),
        };
        let start = found.expect("the operand is shown");
        text.replace_range(start..start + placeholder.len(), &name);
    }
    text
}

impl Writer<'_> {
    pub(super) fn x86_64_lines(&self, stretch: &Stretch, function: Option<SymbolId>) -> Vec<Line> {
        let (mut decoder, mut formatter) = (Decoder::with_ip(64, stretch.bytes, 0, 0), formatter());
        let mut lines = Vec::new();
        while decoder.can_decode() {
            let instruction = decoder.decode();
            let own = stretch.part(instruction.ip() as usize..decoder.position());
            let mut target = None;
            let named = match (
                own.relocations.first(),
                relative_operand(&instruction),
                function,
            ) {
                (Some(relocation), relative, _) => {
                    let field = (u64::from(relocation.offset) - own.start) as usize;
                    let offsets = decoder.get_constant_offsets(&instruction);
                    let is_in_address =
                        offsets.has_displacement() && field == offsets.displacement_offset();
                    let rest = (own.bytes.len() - field) as i64;
                    match relative {
                        Some((operand @ Operand::Destination, _)) => Some((operand, rest)),
                        Some((operand, _)) if is_in_address => Some((operand, rest)),
                        _ if is_in_address => Some((Operand::Displacement, 0)),
                        _ => (offsets.immediate_size() >= 4).then_some((Operand::Immediate, 0)),
                    }
                    .map(|(operand, rest)| (operand, self.x86_64_address(relocation, rest)))
                }
                (None, Some((operand, address)), Some(function)) => {
                    let is_data = matches!(operand, Operand::Displacement)
                        && address >= stretch.bytes.len() as u64;
                    let offset = *target.insert(address as u32 + if is_data { IN_POOL } else { 0 });
                    Some((operand, self.label((function, offset))))
                }
                _ => None,
            };
            let text = format(&mut formatter, instruction, named);
            let is_spelled = |it: &Relocation| suits_an_operand(&self.names[it.symbol.index()]);
            let text = match own.relocations {
                [] if function.is_some()
                    && instruction.mnemonic() == Mnemonic::Nop
                    && own.bytes.len() > 1 =>
                {
                    format!(".nops {}", own.bytes.len())
                }
                [] if function.is_some() && !instruction.is_invalid() => text,
                [only] if function.is_some() && is_spelled(only) => {
                    padding(only, own.bytes).to_owned() + &text
                }
                all => self.spelled_out(&byte_directive(own.bytes), own.start, all, &text),
            };
            lines.push(Line {
                offset: instruction.ip() as u32,
                text,
                target,
            });
        }
        lines
    }

    /// `rest` is how far past the field's start the operand counts from.
    fn x86_64_address(&self, relocation: &Relocation, rest: i64) -> String {
        let is_local = self.code.symbols()[relocation.symbol.index()]
            .binding
            .is_local();
        let suffix = match relocation.kind {
            RelocationKind::Call32 if !is_local => "@PLT",
            RelocationKind::TableEntry32 | RelocationKind::AnyTableEntry32 => "@GOTPCREL",
            RelocationKind::ThreadOffset32 => "@TPOFF",
            RelocationKind::ThreadOffsetEntry32 => "@GOTTPOFF",
            RelocationKind::ThreadDescriptor32 => "@TLSGD",
            _ => "",
        };
        self.address(
            relocation.symbol,
            suffix,
            relocation.addend_from_field() + rest,
        )
    }
}

/// The idle prefixes by which a linker knows the call for a thread-local's address.
fn padding(relocation: &Relocation, bytes: &[u8]) -> &'static str {
    match (relocation.kind, bytes) {
        (RelocationKind::ThreadDescriptor32, [0x66, ..]) => "data16 ",
        (RelocationKind::Call32, [0x66, 0x66, 0x48, ..]) => ".value 0x6666\n\trex64\n\t",
        _ => "",
    }
}
