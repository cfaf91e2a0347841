//! What a target supplies for inline assembly: its constraints, and how its assembler spells things.

use crate::{Encode, Register, RegisterSet};

/// An operand of a template, once it has its place.
#[derive(Clone, Debug)]
pub enum Placed {
    /// In a register, of which it takes this many bits.
    Register(Register, u32),
    /// In the memory that a register points to.
    Memory(Register),
    /// A literal.
    Number(i64),
    /// The address of a symbol or label, by its name in the assembler's input.
    Name(String),
}

/// A target's assembly language.
pub trait Dialect: Encode {
    /// The registers that any form may destroy.
    const SCRATCH_REGISTERS: RegisterSet;
    /// The registers, besides the working ones, in which the `-O2` tier can put an operand.
    const ALSO_ALLOCATED: RegisterSet;
    /// The callee-saved registers that a template may use, since they are saved around it.
    const SPARE_REGISTERS: RegisterSet;
    /// The bits of the widest vector that can be an operand.
    const WIDEST_VECTOR: u32;
    /// The constraints that mean memory.
    const MEMORY_CONSTRAINTS: &[u8];
    /// What starts a comment.
    const COMMENT: &str;
    /// A form without code, which only has its operands brought to their registers.
    const NOTHING: Self::Form;

    /// The register that has this name, in lower case and without its braces.
    fn named_register(name: &str) -> Option<Register>;

    /// Whether a clobber names something in which no value is ever kept.
    fn is_idle(name: &str) -> bool;

    /// The registers that a constraint's letter allows.
    fn registers_for(letter: u8) -> RegisterSet;

    /// An operand's text, unless the modifier does not suit it.
    fn spell(operand: &Placed, modifier: Option<u8>, is_intel: bool) -> Option<String>;

    /// Instructions that make a register 1 if a condition code holds, and otherwise 0.
    fn set_if(condition: &str, register: Register) -> String;

    /// An instruction that puts a small number in a register, and leaves the flags alone.
    fn set_number(register: Register, number: usize) -> String;

    /// An instruction that jumps to a label.
    fn jump_to(label: &str) -> String;

    /// The form that jumps to one of the function's fragments, which comes back to what follows.
    fn fragment(index: u32) -> Self::Form;
}
