//! What the stages around a back end need to know about its processor.

use crate::Architecture;

/// A processor's fillers, its numbers in DWARF, and its assembler.
#[derive(Debug)]
pub struct Facts {
    /// Fills the gaps between functions.
    pub trap: u8,
    /// Fills a gap that is executed.
    pub no_operation: &'static [u8],
    /// The DWARF column of the return address.
    pub return_address: u8,
    /// The DWARF number of the frame pointer.
    pub frame_pointer: u8,
    /// The DWARF number of the stack pointer.
    pub stack_pointer: u8,
    /// How many bytes a call pushes: the return address, or none.
    pub pushed_by_call: u32,
    /// Whether a function may ask to sign its return address.
    pub can_sign_returns: bool,
    /// How to use GNU's assembler.
    pub assembler: Assembler,
}

/// GNU's assembler for a processor.
#[derive(Debug)]
pub struct Assembler {
    /// Its name on a host of another kind.
    pub foreign_name: &'static str,
    /// The option with which it takes every instruction.
    pub option: &'static str,
    /// The directives that bring back its usual syntax.
    pub usual_syntax: &'static str,
    /// The mnemonic of a jump to a symbol.
    pub jump: &'static str,
}

impl Architecture {
    /// What is known of it, apart from its instructions.
    pub fn facts(self) -> &'static Facts {
        match self {
            Self::X86_64 => &Facts {
                trap: 0xcc,
                no_operation: &[0x90],
                return_address: 16,
                frame_pointer: 6,
                stack_pointer: 7,
                pushed_by_call: 8,
                can_sign_returns: false,
                assembler: Assembler {
                    foreign_name: "x86_64-linux-gnu-as",
                    option: "--64",
                    usual_syntax: ".att_syntax\n",
                    jump: "jmp",
                },
            },
            Self::AArch64 => &Facts {
                trap: 0,
                no_operation: &[0x1f, 0x20, 0x03, 0xd5],
                return_address: 30,
                frame_pointer: 29,
                stack_pointer: 31,
                pushed_by_call: 0,
                can_sign_returns: true,
                assembler: Assembler {
                    foreign_name: "aarch64-linux-gnu-as",
                    option: "-march=all",
                    usual_syntax: "",
                    jump: "b",
                },
            },
        }
    }
}
