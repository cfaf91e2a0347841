//! What a target supplies so that the `-O0` tier can encode the usual instructions on words without
//! making forms of them.

use lindworm_code::Referent;
use lindworm_ir::{Global, IntPredicate, Opcode};

use crate::{Assembler, CodeLabel, Register};

/// `base + index * scale + offset`, in hardware registers.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// The register that it is relative to.
    pub base: Register,
    /// The index and its scale.
    pub index: Option<(Register, u8)>,
    /// The number that is added.
    pub offset: i32,
}

impl Site {
    #[inline]
    pub(crate) fn new(base: Register, offset: i32) -> Self {
        Self {
            base,
            index: None,
            offset,
        }
    }
}

/// An instruction's last operand.
#[derive(Clone, Copy, Debug)]
pub enum Source {
    /// A word.
    Register(Register),
    /// A number of up to 27 bits, with its sign.
    Number(i32),
}

/// Each function gives the very bytes that the target's selection and encoding give for the same
/// operation. A width is 8, 16, 32 or 64 bits. A target supplies all of them or none.
#[allow(unused_variables, reason = "the names document the functions")]
pub trait EncodeDirectly {
    /// Whether it does.
    const ENCODES_DIRECTLY: bool = false;

    /// Loads a word, zero-extended, or a vector register of 128 bits.
    fn load_directly(code: &mut Assembler, to: Register, bits: u32, from: Site) {
        unsupplied()
    }

    /// Stores either.
    fn store_directly(code: &mut Assembler, from: Source, bits: u32, to: Site) {
        unsupplied()
    }

    /// Computes an address.
    fn address_directly(code: &mut Assembler, to: Register, site: Site) {
        unsupplied()
    }

    /// Computes the address of a global, or else loads it from a table.
    fn global_directly(code: &mut Assembler, to: Register, global: Global, is_near: bool) {
        unsupplied()
    }

    /// Gives a register some bits.
    fn integer_directly(code: &mut Assembler, to: Register, bits: u64) {
        unsupplied()
    }

    /// Extends the low bits of a word to all 64.
    fn extend_directly(
        code: &mut Assembler,
        to: Register,
        from: Register,
        bits: u32,
        signed: bool,
    ) {
        unsupplied()
    }

    /// Whether a binary instruction with a number, or else with a register, is one instruction that
    /// overwrites its left operand.
    fn updates_directly(opcode: Opcode, number: Option<i32>) -> bool {
        unsupplied()
    }

    /// That instruction, on 32 or 64 bits.
    fn update_directly(
        code: &mut Assembler,
        opcode: Opcode,
        bits: u32,
        left: Register,
        right: Source,
    ) {
        unsupplied()
    }

    /// Whether a product with a number that is no power of two is one plain multiplication.
    fn multiplies_directly(factor: i32) -> bool {
        unsupplied()
    }

    /// That instruction, on 32 or 64 bits.
    fn multiply_directly(
        code: &mut Assembler,
        bits: u32,
        to: Register,
        from: Register,
        factor: i32,
    ) {
        unsupplied()
    }

    /// Stops the program.
    fn trap_directly(code: &mut Assembler) {
        unsupplied()
    }

    /// Jumps.
    fn jump_directly(code: &mut Assembler, to: CodeLabel) {
        unsupplied()
    }

    /// Jumps if a predicate holds.
    fn branch_directly(
        code: &mut Assembler,
        predicate: IntPredicate,
        bits: u32,
        left: Register,
        right: Source,
        to: CodeLabel,
    ) {
        unsupplied()
    }

    /// Jumps if a word's lowest bit is this.
    fn branch_on_bit_directly(code: &mut Assembler, word: Register, bit: bool, to: CodeLabel) {
        unsupplied()
    }

    /// Calls a function that is not variadic, whose arguments are in their registers.
    fn call_directly(code: &mut Assembler, callee: Referent, unwind: Option<CodeLabel>) {
        unsupplied()
    }

    /// Returns what is in the registers.
    fn return_directly(code: &mut Assembler) {
        unsupplied()
    }
}

fn unsupplied() -> ! {
    unreachable!("this target encodes only forms")
}
