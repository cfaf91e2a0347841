//! AArch64's constraints for inline assembly, and the spelling of its operands.

use lindworm_codegen::Reached;
use lindworm_codegen::{Class, Dialect, Placed, Register, RegisterSet};

use crate::AArch64;
use crate::form::Form;
use crate::registers::FRAME_POINTER;
use crate::registers::*;

impl Dialect for AArch64 {
    const SCRATCH_REGISTERS: RegisterSet =
        RegisterSet::of(&[x(SCRATCH), x(SECOND_SCRATCH), v(VECTOR_SCRATCH)]);
    const ALSO_ALLOCATED: RegisterSet = RegisterSet::EMPTY;
    const SPARE_REGISTERS: RegisterSet = RegisterSet::range(x(19), x(28))
        .union(RegisterSet::of(&[x(LINK)]))
        .union(HALF_SAVED);
    const WIDEST_VECTOR: u32 = 128;
    const MEMORY_CONSTRAINTS: &[u8] = b"mQogX";
    const HAS_OFFSETS: bool = false;
    const FRAME_REGISTER: Register = x(FRAME_POINTER);
    const POINTER_NAMES: [&[&str]; 2] = [&["sp"], &["fp", "x29"]];
    const COMMENT: &str = "//";
    const NOTHING: Form = Form::Nothing;

    fn named_register(name: &str) -> Option<Register> {
        if name == "lr" {
            return Some(x(LINK));
        }
        let (letter, digits) = name.split_at_checked(1)?;
        match (letter, digits.parse().ok()?) {
            ("x" | "w" | "r", number @ ..31) => Some(x(number)),
            ("b" | "h" | "s" | "d" | "q" | "v" | "z", number @ ..32) => Some(v(number)),
            _ => None,
        }
    }

    fn is_idle(name: &str) -> bool {
        let stem = name.trim_end_matches(|character: char| character.is_ascii_digit());
        matches!(stem, "nzcv" | "fpsr" | "fpcr" | "p" | "ffr" | "sp")
            || matches!(name, "x18" | "w18")
    }

    fn registers_for(code: &str) -> RegisterSet {
        match code {
            "r" => RegisterSet::range(x(0), x(LINK)),
            "Uci" => RegisterSet::range(x(8), x(11)),
            "Ucj" => RegisterSet::range(x(12), x(15)),
            "w" => RegisterSet::range(v(0), v(31)),
            "x" => RegisterSet::range(v(0), v(15)),
            "y" => RegisterSet::range(v(0), v(7)),
            _ => RegisterSet::EMPTY,
        }
    }

    fn pair_for(code: &str) -> Option<[Register; 2]> {
        let low = Self::named_register(code).filter(|&low| low.0 < LINK)?;
        Some([low, x(low.0 + 1)])
    }

    fn accepts_number(code: &str, number: i64, _bits: u32) -> bool {
        let is_addend = |number: i64| number & !0xfff == 0 || number & !0xff_f000 == 0;
        match code {
            "I" => is_addend(number),
            "J" => is_addend(number.wrapping_neg()),
            "Z" | "z" => number == 0,
            "g" | "i" | "n" => i32::try_from(number).is_ok(),
            _ => false,
        }
    }

    fn spell(operand: &Placed, modifier: Option<u8>, _is_intel: bool) -> Option<String> {
        Some(match (operand, modifier) {
            (
                &Placed::Memory(Reached {
                    base: Some(register),
                    ..
                }),
                None | Some(b'a'),
            )
            | (&Placed::Register(register, _), Some(b'a')) => {
                format!("[x{}]", register.number())
            }
            (&Placed::Pair([_, high]), Some(b'H' | b'R')) => format!("x{}", high.number()),
            (&Placed::Pair([low, _]), None | Some(b'x' | b'Q')) => format!("x{}", low.number()),
            (&Placed::Register(register, _), _) => {
                let letter = match (register.whole_class(), modifier) {
                    (Class::Int, None) => b'x',
                    (Class::Int, Some(letter @ (b'w' | b'x'))) => letter,
                    (Class::Int, _) => return None,
                    (_, None) => b'v',
                    (_, Some(letter @ (b'b' | b'h' | b's' | b'd' | b'q'))) => letter,
                    _ => return None,
                };
                format!("{}{}", char::from(letter), register.number())
            }
            (Placed::Number(0), Some(letter @ (b'w' | b'x'))) => {
                format!("{}zr", char::from(letter))
            }
            (Placed::Number(number), Some(b'n')) => number.wrapping_neg().to_string(),
            (Placed::Number(number), None | Some(b'c' | b'w' | b'x')) => number.to_string(),
            (Placed::Name(name), None | Some(b'c' | b'l')) => name.clone(),
            _ => return None,
        })
    }

    fn set_if(condition: &str, register: Register) -> String {
        format!("cset w{}, {condition}", register.number())
    }

    fn set_number(register: Register, number: usize) -> String {
        format!("mov w{}, {number}", register.number())
    }

    fn jump_to(label: &str) -> String {
        format!("b {label}")
    }

    fn fragment(index: u32) -> Form {
        Form::Fragment(index)
    }
}
