//! The registers, and what each is kept for.
//!
//! `x16`, `x17` and `v31` are scratch. `x18` belongs to the platform and is never touched.

use lindworm_codegen::{Register, RegisterSet};

pub const fn x(number: u8) -> Register {
    Register(number)
}

pub const fn v(number: u8) -> Register {
    Register(32 + number)
}

/// The number of the scratch register that holds an address, if a form needs one.
pub const SCRATCH: u8 = 16;
pub const SECOND_SCRATCH: u8 = 17;
pub const VECTOR_SCRATCH: u8 = 31;
pub const FRAME_POINTER: u8 = 29;
pub const LINK: u8 = 30;
/// Which of these two the number 31 means depends on the instruction and its field.
pub const STACK_POINTER: u8 = 31;
pub const ZERO: u8 = 31;

/// Where the callee of an indirect tail call waits while the frame is popped.
pub const TAIL_CALLEE: Register = x(9);

/// Calls keep only their low 64 bits.
pub const HALF_SAVED: RegisterSet = RegisterSet::range(v(8), v(15));

pub fn dwarf_number(register: Register) -> u8 {
    register.0 / 32 * 64 + register.number()
}
