//! Each encoding against a disassembler.

use iced_x86::{Decoder, DecoderOptions, Formatter, Instruction, IntelFormatter, Mnemonic, OpKind};
use proptest::prelude::*;

use super::*;

fn decode(code: &Assembler) -> Vec<Instruction> {
    Decoder::new(64, &code.function.bytes, DecoderOptions::NONE)
        .into_iter()
        .collect()
}

fn listing(form: Form, operands: &[Location]) -> String {
    let (mut code, mut formatter) = (Assembler::default(), IntelFormatter::new());
    code.frame.anchor.register = RBP;
    X86::encode(&mut code, &form, operands);
    let line = |instruction: &Instruction| {
        let mut text = String::new();
        formatter.format(instruction, &mut text);
        text
    };
    decode(&code)
        .iter()
        .map(line)
        .collect::<Vec<_>>()
        .join("; ")
}

fn number(register: iced_x86::Register) -> u8 {
    register.full_register().number() as u8
}

fn any_place() -> impl Strategy<Value = Place> {
    let offset = || prop_oneof![Just(0), -130..130, any::<i32>()];
    let index = (0..16_u8).prop_filter("rsp is never an index", |&index| index != 4);
    let scale = prop::sample::select(vec![1, 2, 4, 8]);
    prop_oneof![
        (0..16_u8).prop_map(Place::Register),
        (0..16_u8, offset()).prop_map(|(base, offset)| Place::Based(base, offset)),
        (0..16_u8, index, scale, offset()).prop_map(|(base, index, scale, offset)| {
            Place::Indexed {
                base,
                index,
                scale,
                offset,
            }
        }),
    ]
}

fn any_size() -> impl Strategy<Value = Size> {
    prop::sample::select(vec![Size::Byte, Size::Word, Size::Double, Size::Quad])
}

/// Checks that the code is one instruction whose first operand is a place of this size.
fn one_instruction(code: &Assembler, place: Place, size: Size) -> Instruction {
    let [decoded] = decode(code)[..] else {
        panic!("not one instruction")
    };
    let bytes = match place {
        Place::Register(register) => {
            assert_eq!(number(decoded.op0_register()), register);
            decoded.op0_register().size()
        }
        Place::Based(base, offset) | Place::Indexed { base, offset, .. } => {
            assert_eq!(decoded.op0_kind(), OpKind::Memory);
            assert_eq!(
                (
                    number(decoded.memory_base()),
                    decoded.memory_displacement64() as i32
                ),
                (base, offset)
            );
            decoded.memory_size().size()
        }
        _ => unreachable!(),
    };
    assert_eq!(bytes, 1 << size as u8);
    match place {
        Place::Indexed { index, scale, .. } => {
            assert_eq!(
                (
                    number(decoded.memory_index()),
                    decoded.memory_index_scale() as u8
                ),
                (index, scale)
            );
        }
        _ => assert_eq!(decoded.memory_index(), iced_x86::Register::None),
    }
    decoded
}

proptest! {
    #[test]
    fn any_register_goes_to_any_place(register in 0..16_u8, place in any_place(), size in any_size()) {
        let mut code = Assembler::default();
        binary(&mut code, MOV_INTO.sized(size), register, place);
        let decoded = one_instruction(&code, place, size);
        prop_assert_eq!((decoded.mnemonic(), number(decoded.op1_register())), (Mnemonic::Mov, register));
    }

    #[test]
    fn any_number_is_subtracted_from_any_place(value in prop_oneof![-130..130, any::<i32>()], place in any_place(), size in any_size()) {
        let mut code = Assembler::default();
        grouped(&mut code, Alu::Sub.with(size, value), place);
        let decoded = one_instruction(&code, place, size);
        let mask = u64::MAX >> (64 - (8 << size as u8));
        prop_assert_eq!((decoded.mnemonic(), decoded.immediate(1) & mask), (Mnemonic::Sub, value as u64 & mask));
    }

    #[test]
    fn any_bits_are_moved_to_any_register(register in 0..16_u8, bits: i64, shift in 0..64) {
        let (mut code, bits) = (Assembler::default(), (bits >> shift) as u64);
        move_integer(&mut code, register, bits);
        let [decoded] = decode(&code)[..] else { panic!("not one instruction") };
        prop_assert_eq!((number(decoded.op0_register()), decoded.immediate(1)), (register, bits));
    }
}

#[test]
fn sequences_are_what_their_forms_say() {
    let [rax, rdx, rsi, r9] = [RAX, RDX, RSI, R9].map(Location::Register);
    let [xmm1, xmm9] = [xmm(1), xmm(9)].map(Location::Register);
    let [near, far] = [-16, -256].map(Location::Slot);
    let ucomisd = Comparison::Registers(UCOMISD);
    let (size, signed) = (Size::Quad, true);
    let at_r9 = Memory {
        anchor: Anchor::Operand,
        scale: 0,
        offset: 0,
    };
    let cases: [(Form, &[Location], &str); 11] = [
        (Form::ByteSwap(size), &[r9, r9], "bswap r9"),
        (
            Form::Divide { size, signed },
            &[rax, rdx, rax, r9],
            "cqo; idiv r9",
        ),
        (
            Form::CountZeros { leading: true },
            &[rsi, r9],
            "bsr rsi,r9; mov r11d,7Fh; cmove rsi,r11; xor esi,3Fh",
        ),
        (
            Form::Checked(IMUL, Flag::OVERFLOW),
            &[r9, rsi, r9, rax],
            "imul r9d,eax; seto sil",
        ),
        (
            Form::Set(ucomisd, Outcome::OrderedEqual),
            &[rsi, xmm1, xmm9],
            "ucomisd xmm1,xmm9; sete sil; setnp r11b; and sil,r11b; movzx esi,sil",
        ),
        (
            Form::CompareExchange(Size::Word, at_r9),
            &[rax, rdx, rax, rsi, r9],
            "lock cmpxchg [r9],si; sete dl",
        ),
        (
            Form::SegmentWord(Segment::Fs, 0x28),
            &[r9],
            "mov r9,fs:[28h]",
        ),
        (
            Form::X87Binary(FSUBP),
            &[near, far, near],
            "fld st,tbyte ptr [rbp-100h]; fld st,tbyte ptr [rbp-10h]; fsubp; fstp tbyte ptr [rbp-10h],st",
        ),
        (
            Form::JoinHalves,
            &[xmm9, xmm1, xmm9],
            "vinsertf128 ymm9,ymm1,xmm9,1",
        ),
        (Form::UpperHalf, &[xmm1, xmm9], "vextractf128 xmm1,ymm9,1"),
        (
            Form::Return { is_wide: false },
            &[rax, near],
            "fld st,tbyte ptr [rbp-10h]; leave; ret",
        ),
    ];
    for (form, operands, expected) in cases {
        assert_eq!(listing(form, operands), expected);
    }
}
