//! What a target supplies for inline assembly: its constraints, and how its assembler spells things.

use crate::{Encode, Register, RegisterSet};

/// An operand of a template, once it has its place.
#[derive(Clone, Debug)]
pub enum Placed {
    /// In a register, of which it takes this many bits.
    Register(Register, u32),
    /// In two registers, the low word first.
    Pair([Register; 2]),
    /// On the x87 stack, at this depth.
    Stacked(u8),
    /// In memory.
    Memory(Reached),
    /// A literal.
    Number(i64),
    /// The address of a symbol or label, by its name in the assembler's input.
    Name(String),
}

/// How a template reaches memory.
#[derive(Clone, Debug)]
pub struct Reached {
    /// The register that it lies near. Without one, it lies near the code.
    pub base: Option<Register>,
    /// What is added to that, as the assembler reads it; or nothing.
    pub offset: String,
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
    /// Whether an operand in memory may have any offset, and may lie near the code.
    const HAS_OFFSETS: bool;
    /// The frame pointer.
    const FRAME_REGISTER: Register;
    /// The names of the stack pointer, and those of the frame pointer.
    const POINTER_NAMES: [&[&str]; 2];
    /// What starts a comment.
    const COMMENT: &str;
    /// A form without code, which only has its operands brought to their registers.
    const NOTHING: Self::Form;

    /// The register that has this name, in lower case and without its braces.
    fn named_register(name: &str) -> Option<Register>;

    /// Whether a clobber names something in which no value is ever kept.
    fn is_idle(name: &str) -> bool;

    /// The registers that one code of a constraint allows, such as `r` or `Yz`.
    fn registers_for(code: &str) -> RegisterSet;
    /// The two registers that a code or a name in braces means for a value of two words.
    fn pair_for(code: &str) -> Option<[Register; 2]>;
    /// Whether a code takes a literal of so many bits, which is given with its sign extended.
    fn accepts_number(code: &str, number: i64, bits: u32) -> bool;
    /// The depth in the x87 stack that a name means.
    fn stack_depth(_name: &str) -> Option<u8> {
        None
    }
    /// An instruction that pushes an `x86_fp80` on that stack, or pops one to memory or to nowhere.
    fn move_stacked(_pushes: bool, _memory: Option<&Reached>) -> String {
        unreachable!("this target has no such stack")
    }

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
