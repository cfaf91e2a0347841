//! Every opcode and every form, against a disassembler.

use lindworm_code::Referent;
use lindworm_codegen::{Assembler, Class, Encode, Location, Register, RegisterSet, ThreadAccess};
use lindworm_ir::Global;
use proptest::prelude::*;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Instruction, Opcode, Operand};

use super::memory::WORD;
use super::*;
use crate::immediate;
use crate::registers::{v, x};

fn decode(word: u32) -> Instruction {
    let decoded = InstDecoder::default().decode(&mut U8Reader::new(&word.to_le_bytes()));
    decoded.unwrap_or_else(|error| panic!("{word:#x}: {error}"))
}

fn decoded(code: &Assembler) -> impl Iterator<Item = Instruction> {
    let (words, _) = code.function.bytes.as_chunks();
    words.iter().map(|&word| decode(u32::from_le_bytes(word)))
}

fn listing(encode: impl FnOnce(&mut Assembler)) -> String {
    let mut code = Assembler::default();
    code.frame.anchor.register = x(29);
    encode(&mut code);
    decoded(&code)
        .map(|it| it.to_string())
        .collect::<Vec<_>>()
        .join("; ")
}

/// The operands are the registers 1, 2, 3 and so on, and then a target if the form has one.
fn encode_form(code: &mut Assembler, form: Form, count: u8) {
    let mut operands: Vec<_> = (1..=count).map(x).map(Location::Register).collect();
    if matches!(
        form,
        Form::Branch(..)
            | Form::BranchAfter(..)
            | Form::BranchAfterPair(..)
            | Form::Jump
            | Form::JumpThroughTable
    ) {
        operands.push(Location::Label(code.new_label()));
    }
    AArch64::encode(code, &form, &operands);
}

#[track_caller]
fn assert_listings<'a>(rows: impl IntoIterator<Item = (String, &'a str)>) {
    let wrong: Vec<_> = rows
        .into_iter()
        .filter(|(actual, expected)| actual != expected)
        .collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[track_caller]
fn assert_forms(rows: &[(Form, u8, &str)]) {
    let row = |&(form, count, expected)| (listing(|code| encode_form(code, form, count)), expected);
    assert_listings(rows.iter().map(row));
}

#[test]
#[rustfmt::skip]
fn each_opcode_has_its_name() {
    // The fields that an opcode needs, and the alias that the disassembler then prefers.
    let exceptions = [
        ("ADD_IMMEDIATE", 1 << 10, "add"), ("MOVN", 0, "mov"), ("MOVZ", 0, "mov"), ("SBFM", 0, "sbfx"), ("UBFM", 0, "ubfx"),
        ("EXTR", 1 << 16, "extr"), ("SHIFT_VARIABLE", 0, "lsl"), ("CSINC", 1 << 16, "csinc"), ("CSINV", 1 << 16, "csinv"),
        ("B_IF", 0, "b.eq"), ("FCVT", 1 << 15, "fcvt"), ("ORR", 1 << 16, "orr"), ("NOT", 0, "mvn"),
        ("SHL", 9 << 16, "shl"), ("SSHR", 9 << 16, "sshr"), ("USHR", 9 << 16, "ushr"), ("SSHLL", 9 << 16, "sshll"), ("USHLL", 9 << 16, "ushll"),
        ("DUP_LANE", 1 << 16, "mov"), ("DUP_WORD", 1 << 16, "dup"), ("DUP_SCALAR", 1 << 16, "mov"), ("INS_LANE", 1 << 16, "mov"),
        ("INS_WORD", 1 << 16, "mov"), ("UMOV", 1 << 16, "umov"), ("LDAR", 2 << 30, "ldar"), ("STLR", 2 << 30, "stlr"),
        ("LDAXR", 2 << 30, "ldaxr"), ("STLXR", 2 << 30, "stlxr"), ("BTI_CALLS", 0, "hint"), ("BTI_JUMPS", 0, "hint"),
    ];
    let names: Vec<_> = ALL.iter().chain(neon::ALL).map(|&(name, bits)| {
        let usual = (name, 0, name.split('_').next().unwrap());
        let (_, fields, expected) = exceptions.into_iter().find(|it| it.0 == name).unwrap_or(usual);
        let text = decode(bits | fields).to_string();
        (text.split(' ').next().unwrap().to_owned(), expected.to_lowercase())
    }).collect();
    assert_listings(names.iter().map(|(actual, expected)| (actual.clone(), expected.as_str())));
}

const SIGNED_WORD: Extension = Extension {
    bits: 32,
    signed: true,
};

#[test]
#[rustfmt::skip]
fn arithmetic() {
    use Size::{W, X};
    assert_forms(&[
        (Form::Binary(Alu::Add, X, Modifier::NONE), 3, "add x1, x2, x3"),
        (Form::Binary(Alu::Sub, W, Modifier::Shifted(Shift::RightSigned, 7)), 3, "sub w1, w2, w3, asr #7"),
        (Form::Binary(Alu::Add, X, Modifier::Extended(SIGNED_WORD, 3)), 3, "add x1, x2, w3, sxtw #3"),
        (Form::Binary(Alu::Xor, X, Modifier::Shifted(Shift::Rotate, 40)), 3, "eor x1, x2, x3, ror #40"),
        (Form::Binary(Alu::AndNot, W, Modifier::NONE), 3, "bic w1, w2, w3"),
        (Form::Binary(Alu::OrNot, W, Modifier::NONE), 3, "orn w1, w2, w3"),
        (Form::Binary(Alu::XorNot, W, Modifier::NONE), 3, "eon w1, w2, w3"),
        (Form::AddImmediate(W, -5), 2, "sub w1, w2, #0x5"),
        (Form::AddImmediate(X, 0x12_3456), 2, "add x1, x2, #0x123, lsl #12; add x1, x1, #0x456"),
        (Form::AddImmediate(X, 1 << 24), 2, "mov w17, #0x1000000; add x1, x2, w17, sxtw"),
        (Form::Logical(Alu::Or, W, 0xff0), 2, "orr w1, w2, #0xff0"),
        (Form::Not(X), 2, "mvn x1, x2"),
        (Form::Shift(Shift::Left, W, 3), 2, "lsl w1, w2, #0x3"),
        (Form::Shift(Shift::Right, X, 33), 2, "lsr x1, x2, #0x21"),
        (Form::Shift(Shift::RightSigned, W, 31), 2, "asr w1, w2, #0x1f"),
        (Form::Shift(Shift::Rotate, X, 9), 2, "ror x1, x2, #0x9"),
        (Form::Extend(SIGNED_WORD, 0), 2, "sxtw x1, w2"),
        (Form::Extend(SIGNED_WORD, 4), 2, "sbfiz x1, x2, #0x4, #0x20"),
        (Form::Multiply(W), 3, "mul w1, w2, w3"),
        (Form::Pure(Word(MSUB, [D, A, N, M])), 4, "msub w1, w3, w4, w2"),
        (Form::Pure(Word(neon::BSL, [D, NOWHERE, N, M])), 4, "bsl v1.16b, v3.16b, v4.16b"),
        (Form::Literal(neon::MOVI_64), 1, "movi v1.2d, #0x0"),
        (Form::Reclass, 2, "mov v1.16b, v2.16b"),
        (Form::Checked(Alu::AddWithFlags, W, Flag::OVERFLOW), 4, "adds w1, w3, w4; cset w2, vs"),
        (Form::Carrying(Alu::SubWithFlags), 6, "subs x1, x3, x5; sbc x2, x4, x6"),
    ]);
}

#[test]
#[rustfmt::skip]
fn conditions() {
    use Size::{W, X};
    let registers = Comparison::Registers(Alu::SubWithFlags, W, Modifier::NONE);
    let floats = Comparison::Floats { is_double: true, unordered_is_equal: true };
    let (comparison, flag) = (Comparison::FloatWithZero { is_double: false }, Flag::MINUS);
    let mask = Comparison::Mask(W, immediate::logical(W, 0xf0).unwrap());
    assert_forms(&[
        (Form::Set(registers, Flag::LOWER), 3, "cmp w2, w3; cset w1, lo"),
        (Form::Set(Comparison::Immediate(X, -0x3000), Flag::GREATER), 2, "cmn x2, #0x3, lsl #12; cset w1, gt"),
        (Form::Set(mask, Flag::EQUAL), 2, "tst w2, #0xf0; cset w1, eq"),
        (Form::Set(Comparison::Bit(40), Flag::NOT_EQUAL), 2, "ubfx x1, x2, #0x28, #0x1"),
        (Form::Set(floats, Flag::EQUAL), 3, "fcmp d2, d3; fccmp d2, d3, #0x4, vc; cset w1, eq"),
        (Form::Choose(registers, Flag::LESS, [Arm::Register; 2]), 5, "cmp w4, w5; csel x1, x2, x3, lt"),
        (Form::Choose(registers, Flag::HIGHER, [Arm::Register, Arm::Literal(1)]), 4, "cmp w3, w4; csinc x1, x2, xzr, hi"),
        (Form::Choose(registers, Flag::EQUAL, [Arm::Literal(0), Arm::Literal(-1)]), 3, "cmp w2, w3; csetm x1, ne"),
        (Form::ChooseFloat { comparison, flag, is_vector: false }, 4, "fcmp s4, #0.0; fcsel d1, d2, d3, mi"),
        (Form::ChooseFloat { comparison, flag, is_vector: true }, 4,
         "fcmp s4, #0.0; csetm w16, mi; dup v31.16b, w16; bsl v31.16b, v2.16b, v3.16b; mov v1.16b, v31.16b"),
        (Form::Branch(registers, Flag::LESS_OR_EQUAL), 2, "cmp w1, w2; b.le $+0x0"),
        (Form::Branch(Comparison::Immediate(X, 0), Flag::NOT_EQUAL), 1, "cbnz x1, $+0x0"),
        (Form::Branch(Comparison::Bit(35), Flag::EQUAL), 1, "tbz x1, #0x23, $+0x0"),
        (Form::BranchAfter(Alu::AddWithFlags, W, Flag::OVERFLOW), 3, "adds w1, w2, w3; b.vs $+0x0"),
        (Form::BranchAfterPair(Alu::SubWithFlags, Flag::LOWER), 6, "subs x1, x3, x5; sbcs x2, x4, x6; b.lo $+0x0"),
        (Form::Jump, 0, "b $+0x0"),
        (Form::JumpThroughTable, 1, "adr x16, $+0x0; ldrsw x17, [x16, x1, lsl #2]; add x16, x16, x17; br x16"),
        (Form::JumpToAddress, 1, "br x1"),
        (Form::Trap, 0, "brk #0x1"),
    ]);
}

#[test]
#[rustfmt::skip]
fn accesses() {
    let at = |anchor, offset| Memory { anchor, offset };
    let (byte, vector) = (Access { log: 0, ..WORD }, Access { log: 4, is_vector: true, ..WORD });
    let (global, indexed) = (Global::from_index(0), Anchor::Indexed { extension: SIGNED_WORD, is_scaled: true });
    assert_forms(&[
        (Form::Load(WORD, at(Anchor::Operand, 32760)), 2, "ldr x1, [x2, #0x7ff8]"),
        (Form::Load(WORD, at(Anchor::Operand, 3)), 2, "ldur x1, [x2, #0x3]"),
        (Form::Load(Access { signed: true, ..byte }, at(Anchor::Operand, 0)), 2, "ldrsb x1, [x2]"),
        (Form::Load(WORD, at(indexed, 0)), 3, "ldr x1, [x2, w3, sxtw #3]"),
        (Form::Load(vector, at(Anchor::Pool, 0)), 1, "ldr q1, $+0x0"),
        (Form::Store(vector, at(Anchor::Locals, -0x1010)), 1, "sub x16, x29, #0x2, lsl #12; str q1, [x16, #0xff0]"),
        (Form::Store(WORD, at(Anchor::Symbol(global), 0)), 1, "adrp x16, $+0x0; str x1, [x16]"),
        (Form::StoreZero(byte, at(Anchor::StackPointer, 9)), 0, "strb wzr, [sp, #0x9]"),
        (Form::Address(at(Anchor::Incoming, 16)), 1, "add x1, x29, #0x10"),
        (Form::Address(at(Anchor::Symbol(global), 0)), 1, "adrp x1, $+0x0; add x1, x1, #0x0"),
        (Form::Symbol(Referent::Global(global)), 1, "adrp x1, $+0x0; ldr x1, [x1]"),
        (Form::ThreadLocal(global, ThreadAccess::Offset), 1, "mrs x1, tpidr_el0; add x1, x1, #0x0, lsl #12; add x1, x1, #0x0"),
        (Form::ThreadLocal(global, ThreadAccess::OffsetEntry), 1, "adrp x1, $+0x0; ldr x1, [x1]; mrs x16, tpidr_el0; add x1, x1, x16"),
        (Form::Fixed(DMB_LOADS), 0, "dmb ishld"),
        (Form::AtomicUpdate { log: 1, operation: Some(Alu::Or) }, 3, "ldaxrh w1, [x2]; orr x16, x1, x3; stlxrh w17, w16, [x2]; cbnz w17, $-0xc"),
        (Form::CompareExchange { log: 0 }, 5,
         "ldaxrb w1, [x3]; cmp x1, w4, uxtb; b.ne $+0xc; stlxrb w16, w5, [x3]; cbnz w16, $-0x10; cset w2, eq"),
        (Form::CompareExchangePair, 8,
         "ldaxp x1, x2, [x4]; cmp x1, x5; ccmp x2, x6, #0x0, eq; csel x16, x7, x1, eq; csel x17, x8, x2, eq; \
          stlxp w3, x16, x17, [x4]; cbnz w3, $-0x18; cset w3, eq"),
    ]);
}

#[test]
fn neighbours_become_a_pair_unless_something_forbids_it() {
    let two = |is_load, may_pair, accesses: [(u8, i32); 2], between: fn(&mut Assembler)| {
        listing(|code| {
            for (register, offset) in accesses {
                memory::based(
                    code,
                    is_load,
                    Access { may_pair, ..WORD },
                    register,
                    2,
                    offset,
                );
                between(code);
            }
        })
    };
    let label = |code: &mut Assembler| {
        let label = code.new_label();
        code.bind(label);
    };
    let moves = |class, moves: &[(Location, Location)]| {
        listing(|code| {
            moves
                .iter()
                .for_each(|&(to, from)| AArch64::encode_move(code, class, to, from))
        })
    };
    let [first, second] = [v(1), v(2)].map(Location::Register);
    assert_listings([
        (
            two(true, true, [(1, 8), (2, 16)], |_| {}),
            "ldp x1, x2, [x2, #0x8]",
        ),
        (
            two(false, true, [(1, 0), (3, -8)], |_| {}),
            "stp x3, x1, [x2, #-0x8]",
        ),
        (
            two(true, true, [(2, 0), (1, 8)], |_| {}),
            "ldr x2, [x2]; ldr x1, [x2, #0x8]",
        ),
        (
            two(true, true, [(1, 0), (1, 8)], |_| {}),
            "ldr x1, [x2]; ldr x1, [x2, #0x8]",
        ),
        (
            two(true, false, [(1, 0), (3, 8)], |_| {}),
            "ldr x1, [x2]; ldr x3, [x2, #0x8]",
        ),
        (
            two(true, true, [(1, 0), (3, 8)], label),
            "ldr x1, [x2]; ldr x3, [x2, #0x8]",
        ),
        (
            two(true, true, [(1, 512), (3, 520)], |_| {}),
            "ldr x1, [x2, #0x200]; ldr x3, [x2, #0x208]",
        ),
        (
            moves(
                Class::Vector,
                &[(Location::Slot(-16), first), (Location::Slot(-32), second)],
            ),
            "stp q2, q1, [x29, #-0x20]",
        ),
        (
            moves(Class::Int, &[(Location::Slot(-8), Location::Slot(-16))]),
            "ldur d31, [x29, #-0x10]; stur d31, [x29, #-0x8]",
        ),
    ]);
}

#[test]
#[rustfmt::skip]
fn frames() {
    let function = |saved: &[Register], has_calls, bytes, form, count| listing(|code| {
        let frame = &mut code.frame;
        (frame.is_final, frame.omits_pointer, frame.probes) = (true, true, true);
        (frame.saved, frame.has_calls) = (RegisterSet::of(saved), has_calls);
        frame.allocate(bytes, 16);
        AArch64::start_function(code);
        encode_form(code, form, count);
    });
    let call = |callee, tail| Form::Call { callee, tail, popped: 0, safepoint: None, tracking: lindworm_codegen::Tracking::Usual };
    assert_listings([
        (function(&[], false, 0, Form::Return, 0), "ret"),
        (function(&[x(19), v(8), v(9)], false, 32, Form::Return, 0),
         "str x19, [sp, #-0x10]!; stp d8, d9, [sp, #-0x10]!; sub sp, sp, #0x20; \
          add sp, sp, #0x20; ldp d8, d9, [sp], #0x10; ldr x19, [sp], #0x10; ret"),
        (function(&[], true, 0, call(None, true), 1), "stp x29, x30, [sp, #-0x10]!; mov x29, sp; ldp x29, x30, [sp], #0x10; br x1"),
        (function(&[], true, 8192, call(Some(Referent::Runtime("f")), false), 0),
         "stp x29, x30, [sp, #-0x10]!; mov x29, sp; sub x16, sp, #0x2, lsl #12; \
          mov w17, #0x0; movk w17, #0x0, lsl #16; sxtw x17, w17; and x16, x16, x17; \
          ldr xzr, [sp]; sub sp, sp, #0x1, lsl #12; cmp sp, x16; b.hi $-0xc; mov sp, x16; ldr xzr, [sp]; bl $+0x0"),
    ]);
}

#[test]
fn a_late_distance_fits_or_is_refused() {
    for (word, reach) in [
        (B, 1 << 27),
        (B_IF, 1 << 20),
        (CBZ, 1 << 20),
        (ADR, 1 << 20),
        (TBZ, 1 << 15),
    ] {
        for distance in [reach - 4, -reach, reach, -reach - 4] {
            let mut bytes = word.to_le_bytes();
            let fits = late::complete(&mut bytes, distance);
            let operands = decode(u32::from_le_bytes(bytes)).operands;
            assert_eq!(fits, (-reach..reach).contains(&distance));
            assert_eq!(fits, operands.contains(&Operand::PCOffset(distance.into())));
        }
    }
}

#[test]
fn every_logical_immediate_is_found_and_means_its_mask() {
    for period in [2, 4, 8, 16, 32, 64] {
        for (ones, rotation) in
            (1..period).flat_map(|ones| (0..period).map(move |rotation| (ones, rotation)))
        {
            let mask = (0..64)
                .step_by(period)
                .map(|at| (u64::MAX >> (64 - ones)) << at)
                .sum::<u64>()
                .rotate_left(rotation as u32);
            let operands = decode(integer::masked(Alu::And, Size::X, mask)).operands;
            assert_eq!(operands[2], Operand::Imm64(mask));
        }
    }
}

#[test]
fn every_float_immediate_is_found() {
    for byte in 0..256 {
        let Operand::ImmediateDouble(number) = decode(FMOV_IMMEDIATE | byte << 13).operands[1]
        else {
            panic!("no float");
        };
        assert_eq!(immediate::float(number.to_bits(), true), Some(byte));
        assert_eq!(
            immediate::float((number as f32).to_bits().into(), false),
            Some(byte)
        );
        assert_eq!(immediate::float((number * 1.01).to_bits(), true), None);
        assert_eq!(immediate::float((number * 256.0).to_bits(), true), None);
    }
}

proptest! {
    #[test]
    fn a_constant_is_made_exactly(quarters in prop::array::uniform4(prop_oneof![Just(0), Just(0xffff), Just(0x0ff0), any::<u16>()])) {
        let bits = quarters.iter().fold(0, |bits, &quarter| bits << 16 | u64::from(quarter));
        let (mut code, mut register) = (Assembler::default(), 0_u64);
        integer::load(&mut code, 1, bits);
        for instruction in decoded(&code) {
            register = match (instruction.opcode, instruction.operands) {
                (Opcode::MOVZ, [_, Operand::ImmShift(number, at), ..]) => u64::from(number) << at,
                (Opcode::MOVN, [_, Operand::ImmShift(number, at), ..]) => !(u64::from(number) << at),
                (Opcode::MOVK, [_, Operand::ImmShift(number, at), ..]) => register & !(0xffff << at) | u64::from(number) << at,
                (Opcode::ORR, [_, _, Operand::Imm64(mask), _]) => mask,
                (Opcode::ORR, [_, _, Operand::Immediate(mask), _]) => mask.into(),
                _ => panic!("{instruction}"),
            };
            if instruction.to_string().contains(" w1") {
                register &= 0xffff_ffff;
            }
        }
        prop_assert_eq!(register, bits);
    }
}
