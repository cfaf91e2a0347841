//! x86-64's constraints for inline assembly, and its operands in AT&T's and Intel's syntax.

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

fn memory(register: Register, offset: &str, is_intel: bool) -> String {
    let base = integer_name(register, 64);
    match (is_intel, offset) {
        (false, _) => format!("{offset}(%{base})"),
        (true, "") => format!("[{base}]"),
        (true, _) => format!("[{base} + {offset}]"),
    }
}

impl Dialect for X86 {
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

    fn registers_for(letter: u8) -> RegisterSet {
        let one = |register| RegisterSet::of(&[register]);
        match letter {
            b'r' | b'q' | b'l' => RegisterSet::range(RAX, R15),
            b'R' => RegisterSet::range(RAX, RDI),
            b'Q' => RegisterSet::range(RAX, RBX),
            b'a' => one(RAX),
            b'b' => one(RBX),
            b'c' => one(RCX),
            b'd' => one(RDX),
            b'S' => one(RSI),
            b'D' => one(RDI),
            b'x' | b'v' => first_vectors(16),
            _ => RegisterSet::EMPTY,
        }
    }

    fn spell(operand: &Placed, modifier: Option<u8>, is_intel: bool) -> Option<String> {
        let mark = |mark| if is_intel { "" } else { mark };
        Some(match (operand, modifier) {
            (&Placed::Register(register, _), Some(b'a')) => memory(register, "", is_intel),
            (&Placed::Register(register, bits), Some(b'V')) => {
                register_name(register, bits, modifier)?
            }
            (&Placed::Register(register, bits), _) => {
                mark("%").to_owned() + &register_name(register, bits, modifier)?
            }
            (&Placed::Memory(register), Some(b'H')) => memory(register, "8", is_intel),
            (&Placed::Memory(register), None | Some(b'b' | b'h' | b'w' | b'k' | b'q' | b'P')) => {
                memory(register, "", is_intel)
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
