//! x86-64's constraints for inline assembly, and its operands in AT&T's and Intel's syntax.

use lindworm_codegen::Reached;
use lindworm_codegen::{Class, Dialect, Placed, Register, RegisterSet};

use crate::X86;
use crate::form::Form;
use crate::registers::*;

const STEMS: [&str; 8] = ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di"];

/// The name of an integer register's low bits.
fn integer_name(register: Register, bits: u32) -> String {
    let number = register.number();
    match (STEMS.get(usize::from(number)), bits) {
        (Some(stem), ..=8) => format!("{}l", stem.trim_end_matches('x')),
        (Some(stem), ..=16) => stem.to_string(),
        (Some(stem), ..=32) => format!("e{stem}"),
        (Some(stem), _) => format!("r{stem}"),
        (None, ..=8) => format!("r{number}b"),
        (None, ..=16) => format!("r{number}w"),
        (None, ..=32) => format!("r{number}d"),
        (None, _) => format!("r{number}"),
    }
}

/// The name of an integer register's second byte.
fn high_name(register: Register) -> Option<String> {
    let name = ["ah", "ch", "dh", "bh"].get(usize::from(register.0))?;
    Some(name.to_string())
}

fn register_name(register: Register, bits: u32, modifier: Option<u8>) -> Option<String> {
    let number = register.number();
    Some(match (register.whole_class(), modifier) {
        (Class::Int, None) => integer_name(register, bits),
        (Class::Int, Some(b'b')) => integer_name(register, 8),
        (Class::Int, Some(b'w')) => integer_name(register, 16),
        (Class::Int, Some(b'k')) => integer_name(register, 32),
        (Class::Int, Some(b'q' | b'V')) => integer_name(register, 64),
        (Class::Int, Some(b'h')) => high_name(register)?,
        (Class::Int, _) => return None,
        (_, None) if bits > 128 => format!("ymm{number}"),
        (_, None | Some(b'x')) => format!("xmm{number}"),
        (_, Some(b't')) => format!("ymm{number}"),
        (_, Some(b'g')) => format!("zmm{number}"),
        _ => return None,
    })
}

fn memory(reached: &Reached, more: &str, is_intel: bool) -> String {
    let base = reached
        .base
        .map_or("rip".into(), |register| integer_name(register, 64));
    let terms = Vec::from_iter(
        [&*reached.offset, more]
            .into_iter()
            .filter(|it| !it.is_empty()),
    );
    match (is_intel, terms.join("+")) {
        (false, offset) => format!("{offset}(%{base})"),
        (true, offset) if offset.is_empty() => format!("[{base}]"),
        (true, offset) => format!("[{base} + {offset}]"),
    }
}

impl Dialect for X86 {
    const HAS_OFFSETS: bool = true;
    const FRAME_REGISTER: Register = RBP;
    const POINTER_NAMES: [&[&str]; 2] = [&["rsp", "esp"], &["rbp", "ebp"]];
    const SCRATCH_REGISTERS: RegisterSet = RegisterSet::of(&[SCRATCH, VECTOR_SCRATCH]);
    const ALSO_ALLOCATED: RegisterSet = RegisterSet::of(&[SCRATCH]);
    const SPARE_REGISTERS: RegisterSet = RegisterSet::of(&[RBX, R12, R13, R14, R15]);
    const WIDEST_VECTOR: u32 = 256;
    const MEMORY_CONSTRAINTS: &[u8] = b"moVgX";
    const COMMENT: &str = "#";
    const NOTHING: Form = Form::Nothing;

    fn named_register(name: &str) -> Option<Register> {
        if let Some(number) = ["xmm", "ymm", "zmm"]
            .iter()
            .find_map(|stem| name.strip_prefix(stem))
        {
            return number.parse().ok().filter(|&number| number < 16).map(xmm);
        }
        (0..16).map(Register).find(|&register| {
            let mut names = [8, 16, 32, 64]
                .map(|bits| integer_name(register, bits))
                .into_iter()
                .chain(high_name(register));
            names.any(|own| own == name)
        })
    }

    fn is_idle(name: &str) -> bool {
        let stem = name.trim_end_matches(|character: char| {
            character.is_ascii_digit() || "()".contains(character)
        });
        match stem {
            "xmm" | "ymm" | "zmm" | "r" => Self::named_register(name).is_none(),
            "dirflag" | "fpsr" | "fpcr" | "flags" | "eflags" | "mxcsr" | "redzone" => true,
            _ => matches!(stem, "st" | "mm" | "k" | "tmm" | "sp" | "esp" | "rsp"),
        }
    }

    fn registers_for(code: &str) -> RegisterSet {
        let one = |register| RegisterSet::of(&[register]);
        match code {
            "r" | "q" | "l" | "jr" | "jR" => RegisterSet::range(RAX, R15),
            "R" => RegisterSet::range(RAX, RDI),
            "Q" => RegisterSet::range(RAX, RBX),
            "a" | "A" => one(RAX),
            "b" => one(RBX),
            "c" => one(RCX),
            "d" => one(RDX),
            "S" => one(RSI),
            "D" => one(RDI),
            "x" | "v" | "Yi" | "Yt" | "Y2" => first_vectors(16),
            "Yz" => one(xmm(0)),
            _ => RegisterSet::EMPTY,
        }
    }

    fn pair_for(code: &str) -> Option<[Register; 2]> {
        (code == "A").then_some([RAX, RDX])
    }

    fn accepts_number(code: &str, number: i64, bits: u32) -> bool {
        let unsigned = number as u64 & u64::MAX >> 64_u32.saturating_sub(bits);
        match code {
            "I" => unsigned < 32,
            "J" => unsigned < 64,
            "K" => i8::try_from(number).is_ok(),
            "L" => matches!(unsigned, 0xff | 0xffff | 0xffff_ffff),
            "M" => unsigned < 4,
            "N" => unsigned < 256,
            "O" => unsigned < 128,
            "Z" => u32::try_from(unsigned).is_ok(),
            "e" | "g" | "i" | "n" => i32::try_from(number).is_ok(),
            _ => false,
        }
    }

    fn stack_depth(name: &str) -> Option<u8> {
        match name.strip_prefix("st")?.as_bytes() {
            [] => Some(0),
            [b'(', digit @ b'0'..=b'7', b')'] => Some(digit - b'0'),
            _ => None,
        }
    }

    fn move_stacked(pushes: bool, reached: Option<&Reached>) -> String {
        match reached.map(|reached| memory(reached, "", false)) {
            Some(place) if pushes => format!("fldt {place}"),
            Some(place) => format!("fstpt {place}"),
            None => "fstp %st(0)".into(),
        }
    }

    fn spell(operand: &Placed, modifier: Option<u8>, is_intel: bool) -> Option<String> {
        let mark = |mark| if is_intel { "" } else { mark };
        Some(match (operand, modifier) {
            (&Placed::Register(register, _), Some(b'a')) => memory(
                &Reached {
                    base: Some(register),
                    offset: String::new(),
                },
                "",
                is_intel,
            ),
            (&Placed::Register(register, _), Some(b'A')) => {
                format!("{}{}", mark("*%"), integer_name(register, 64))
            }
            (&Placed::Pair([low, _]), _) => {
                return Self::spell(&Placed::Register(low, 64), modifier, is_intel);
            }
            (Placed::Stacked(depth), None) => format!("{}st({depth})", mark("%")),
            (Placed::Memory(Reached { base: None, offset }), Some(b'P' | b'p')) if !is_intel => {
                offset.clone()
            }
            (&Placed::Register(register, bits), Some(b'V')) => {
                register_name(register, bits, modifier)?
            }
            (&Placed::Register(register, bits), _) => {
                mark("%").to_owned() + &register_name(register, bits, modifier)?
            }
            (Placed::Memory(reached), Some(b'H')) => memory(reached, "8", is_intel),
            (Placed::Memory(reached), None | Some(b'b' | b'h' | b'w' | b'k' | b'q' | b'P')) => {
                memory(reached, "", is_intel)
            }
            (Placed::Number(number), Some(b'n')) => number.wrapping_neg().to_string(),
            (Placed::Number(number), Some(b'a' | b'c' | b'P' | b'p')) => number.to_string(),
            (Placed::Number(number), None | Some(b'b' | b'w' | b'k' | b'q')) => {
                format!("{}{number}", mark("$"))
            }
            (Placed::Name(name), Some(b'c' | b'P' | b'p' | b'l')) => name.clone(),
            (Placed::Name(name), Some(b'a')) if is_intel => format!("[rip + {name}]"),
            (Placed::Name(name), Some(b'a')) => format!("{name}(%rip)"),
            (Placed::Name(name), None) if is_intel => format!("offset {name}"),
            (Placed::Name(name), None) => format!("${name}"),
            _ => return None,
        })
    }

    fn set_if(condition: &str, register: Register) -> String {
        let [byte, whole] = [8, 32].map(|bits| integer_name(register, bits));
        format!("set{condition} %{byte}\nmovzbl %{byte}, %{whole}")
    }

    fn set_number(register: Register, number: usize) -> String {
        format!("movl ${number}, %{}", integer_name(register, 32))
    }

    fn jump_to(label: &str) -> String {
        format!("jmp {label}")
    }

    fn fragment(index: u32) -> Form {
        Form::Fragment(index)
    }
}
