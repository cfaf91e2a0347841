//! Each row of the table against a disassembler.

use iced_x86::{CpuidFeature, Decoder, DecoderOptions, Instruction, OpKind};
use lindworm_target::x86::Extensions;

use super::*;

/// The registers that go in the fields `R`, `V` and `M`.
const FIELDS: [u8; 3] = [1, 2, 3];

const MEMORY: Place = Place::Indexed {
    base: 6,
    index: 7,
    scale: 1,
    offset: 0,
};

/// The instruction that a row gives with an `M` operand, if that is a valid one.
fn decoded(op: Op, operands: Operands, place: Place) -> Option<Instruction> {
    let (mut code, [register, further, _]) = (Assembler::default(), FIELDS);
    let is_extended = op.has(Traits::EXTENDED);
    match operands {
        Operands::ZO => alone(&mut code, op),
        Operands::O => with_register_in_opcode(&mut code, op, register),
        Operands::VM if is_extended => vex(
            &mut code,
            op,
            [op.extension, further],
            place,
            Immediate::NONE,
        ),
        Operands::M | Operands::VM => unary(&mut code, op, place),
        Operands::RVM | Operands::RMV | Operands::MVR if is_extended => {
            vex(&mut code, op, [register, further], place, Immediate::NONE)
        }
        _ => binary(&mut code, op, register, place),
    }
    // Room for any immediate.
    code.bytes(&[0; 8]);
    let instruction = Decoder::new(64, &code.function.bytes, DecoderOptions::NONE).decode();
    let mnemonic = format!("{:?}", instruction.mnemonic()).to_uppercase();
    let expected = op.row().mnemonic();
    (mnemonic == expected || is_extended && mnemonic.strip_prefix('V') == Some(expected))
        .then_some(instruction)
}

fn either(op: Op, operands: Operands) -> Instruction {
    let on_register = || decoded(op, operands, Place::Register(FIELDS[2]));
    decoded(op, operands, MEMORY)
        .or_else(on_register)
        .unwrap_or_else(|| panic!("{op:?} is something else"))
}

/// Each row, and each that may have VEX once more with it.
fn encodings() -> impl Iterator<Item = (Op, Operands)> {
    let extended = ALL.iter().filter(|(op, _)| op.has(Traits::VECTOR));
    ALL.iter()
        .copied()
        .chain(extended.map(|&(op, operands)| (op.extended(), operands)))
}

#[test]
fn each_row_has_its_mnemonic_and_its_operands_in_order() {
    for (op, operands) in encodings() {
        let instruction = either(op, operands);
        let field = |position| match instruction.op_kind(position) {
            OpKind::Memory => Some('M'),
            OpKind::Register => {
                let number = instruction.op_register(position).full_register().number();
                "RVM"
                    .chars()
                    .zip(FIELDS)
                    .find_map(|(field, own)| (usize::from(own) == number).then_some(field))
            }
            _ => None,
        };
        let found: String = (0..instruction.op_count()).filter_map(field).collect();
        let expected = match operands {
            Operands::ZO | Operands::O => continue,
            // These are the same either way round, or have `cl` as well.
            _ if op == TEST || op.row().does == Does::Computes && operands == Operands::M => {
                continue;
            }
            _ if op.has(Traits::EXTENDED) => format!("{operands:?}"),
            _ => format!("{operands:?}").replace('V', ""),
        };
        // `maskmovdqu` starts with memory that it does not name.
        assert!(
            found == expected || op.row().mnemonic() == "MASKMOVDQU",
            "{op:?} has {found}"
        );
    }
}

#[test]
fn each_row_reads_what_it_says() {
    let long = encodings()
        .filter(|(op, _)| op.has(Traits::EXTENDED))
        .map(|(op, operands)| (op.long(), operands));
    let long = long.filter(|&(op, operands)| decoded(op, operands, MEMORY).is_some());
    for (op, operands) in encodings().chain(long) {
        let Some(bytes) = op.bytes_read() else {
            continue;
        };
        let instruction =
            decoded(op, operands, MEMORY).unwrap_or_else(|| panic!("{op:?} takes no memory"));
        assert_eq!(
            instruction.memory_size().size(),
            usize::from(bytes),
            "{op:?}"
        );
        // Without VEX, only a move takes a whole vector from any address.
        assert!(
            bytes < 16 || op.has(Traits::EXTENDED) || op == MOVUPS,
            "{op:?}"
        );
    }
}

#[test]
fn each_row_needs_its_feature() {
    use CpuidFeature as Id;
    for &(op, operands) in ALL {
        let needs = match either(op, operands).cpuid_features()[0] {
            Id::INTEL8086
            | Id::INTEL186
            | Id::INTEL286
            | Id::INTEL386
            | Id::INTEL486
            | Id::X64
            | Id::FPU
            | Id::FPU387
            | Id::CMOV
            | Id::TSC
            | Id::CLFSH
            | Id::SSE
            | Id::SSE2
            | Id::PAUSE => Needs::Nothing,
            // We assume the first, and older processors skip the second.
            Id::CMPXCHG16B | Id::CET_IBT => Needs::Nothing,
            Id::SSSE3 => Needs::Extension(Extensions::SSSE3),
            Id::SSE4_1 => Needs::Extension(Extensions::SSE4_1),
            Id::SSE4_2 => Needs::Extension(Extensions::SSE4_2),
            Id::AVX => Needs::Extension(Extensions::AVX),
            Id::AVX2 => Needs::Extension(Extensions::AVX2),
            Id::FMA => Needs::Extension(Extensions::FMA),
            Id::F16C => Needs::Extension(Extensions::F16C),
            Id::POPCNT => Needs::Extension(Extensions::POPCNT),
            Id::LZCNT => Needs::Extension(Extensions::LZCNT),
            Id::BMI1 => Needs::Extension(Extensions::BMI1),
            Id::BMI2 => Needs::Extension(Extensions::BMI2),
            _ => Needs::Naming,
        };
        assert_eq!(op.row().needs, needs, "{op:?}");
    }
}
