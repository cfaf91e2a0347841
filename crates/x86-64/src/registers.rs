//! The registers, and what each is kept for.

use lindworm_codegen::{Register, RegisterSet};

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RBP: Register = Register(5);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const R8: Register = Register(8);
pub const R9: Register = Register(9);
pub const R10: Register = Register(10);

pub const R12: Register = Register(12);
pub const R13: Register = Register(13);
pub const R14: Register = Register(14);
pub const R15: Register = Register(15);

/// Free for the pseudo-instructions that declare it. It also carries the callee of an indirect call.
pub const SCRATCH: Register = Register(11);
/// Free for any pseudo-instruction, and for moves from slot to slot.
pub const VECTOR_SCRATCH: Register = xmm(15);

pub const fn xmm(number: u8) -> Register {
    Register(32 + number)
}

/// `xmm0` up to, but without, this one.
pub const fn first_vectors(count: u8) -> RegisterSet {
    RegisterSet(((1 << count) - 1) << 32)
}

pub fn dwarf_number(register: Register) -> u8 {
    match register.0 {
        number @ ..8 => [0, 2, 1, 3, 7, 6, 4, 5][usize::from(number)],
        number @ ..32 => number,
        _ => 17 + register.number(),
    }
}
