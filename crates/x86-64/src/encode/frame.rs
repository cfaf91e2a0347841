//! The sequences that move the stack pointer: the prologue, calls, returns and dynamic allocas.
//!
//! `rbp` is always the frame pointer, so the unwind rules change only at the very start and end.

use lindworm_code::{Referent, RelocationKind, UnwindStep};
use lindworm_codegen::{Assembler, Late, Location, STACK_ALIGN};

use super::bytes::{Place, binary, grouped, jump, unary};
use super::move_integer;
use crate::form::{
    Alu, FLD_EXTENDED, FSTP_EXTENDED, Flag, Grouped, JUMP_INDIRECT, LEA, LOAD, Op, Size, TEST,
};
use crate::registers::{RAX, RBP, RSP, SCRATCH};

const DWARF_RBP: u8 = 6;
const DWARF_RSP: u8 = 7;
const PAGE: i32 = 4096;

/// Where the prologue's `sub rsp, size` lies, and its length.
const ADJUSTMENT: usize = 4;
const ADJUSTMENT_BYTES: usize = 7;

fn frame_address(code: &mut Assembler, register: u8, offset: u32) {
    code.unwind(UnwindStep::FrameAddress { register, offset });
}

pub fn prologue(code: &mut Assembler) {
    code.bytes(&[0x55]); // push rbp
    frame_address(code, DWARF_RSP, 16);
    code.unwind(UnwindStep::Saved {
        register: DWARF_RBP,
        below: 16,
    });
    code.bytes(&[0x48, 0x89, 0xe5]); // mov rbp, rsp
    frame_address(code, DWARF_RBP, 16);
    code.bytes(&[0x48, 0x81, 0xec, 0, 0, 0, 0]); // sub rsp, size
}

/// Fills in the frame's size. If more than a subtraction is needed, the prologue takes a detour.
pub fn complete_prologue(code: &mut Assembler) {
    let size = code.frame.bytes() as i32;
    if code.frame.stack_align() == STACK_ALIGN && !(code.frame.probes && size >= PAGE) {
        code.function.bytes[ADJUSTMENT + 3..][..4].copy_from_slice(&size.to_le_bytes());
        return;
    }
    let distance = code.offset() as i32 - (ADJUSTMENT as i32 + 5);
    let [a, b, c, d] = distance.to_le_bytes();
    let detour = [0xe9, a, b, c, d, 0x66, 0x90];
    code.function.bytes[ADJUSTMENT..][..ADJUSTMENT_BYTES].copy_from_slice(&detour);

    binary(
        code,
        LEA,
        SCRATCH.number(),
        Place::Based(RBP.number(), -size),
    );
    lower_stack_to_scratch(code);
    let back = (ADJUSTMENT + ADJUSTMENT_BYTES) as i32 - (code.offset() as i32 + 5);
    code.bytes(&[0xe9]);
    code.bytes(&back.to_le_bytes());
}

/// Aligns the scratch register and makes it the stack pointer, touching each page if asked.
fn lower_stack_to_scratch(code: &mut Assembler) {
    code.bytes(&[0x49, 0x81, 0xe3]); // and r11, mask
    code.late_field(Late::StackMask, 0);
    let touch =
        |code: &mut Assembler| binary(code, TEST, RAX.number(), Place::Based(RSP.number(), 0));
    if code.frame.probes {
        let again = code.new_label();
        code.bind(again);
        touch(code);
        grouped(code, Alu::Sub.with(Size::Quad, PAGE), RSP);
        binary(code, Alu::Cmp.op(Size::Quad), RSP.number(), SCRATCH);
        jump(code, Some(Flag::ABOVE), again);
    }
    binary(code, LOAD.wide(), RSP.number(), SCRATCH);
    if code.frame.probes {
        touch(code);
    }
}

/// The new room lies above the area for outgoing arguments, which moves down with the stack pointer.
pub fn grow_stack(code: &mut Assembler, result: u8, bytes: Location) {
    binary(code, LOAD.wide(), SCRATCH.number(), RSP);
    binary(code, Alu::Sub.op(Size::Quad), SCRATCH.number(), bytes);
    lower_stack_to_scratch(code);
    // lea result, [rsp + outgoing]
    code.bytes(&[
        0x48 | result >> 3 << 2,
        0x8d,
        0x84 | (result & 7) << 3,
        0x24,
    ]);
    code.late_field(Late::OutgoingBytes, 0);
}

fn slots(operands: &[Location]) -> impl DoubleEndedIterator<Item = Location> {
    let is_slot = |operand: &Location| matches!(operand, Location::Slot(_));
    operands.iter().copied().filter(is_slot)
}

/// Pops the frame, and goes where `last` says.
fn epilogue(code: &mut Assembler, last: impl FnOnce(&mut Assembler)) {
    code.bytes(&[0xc9]); // leave
    code.unwind(UnwindStep::Remember);
    frame_address(code, DWARF_RSP, 8);
    last(code);
    code.unwind(UnwindStep::Restore);
}

pub fn leave(code: &mut Assembler, results: &[Location]) {
    for result in slots(results).rev() {
        unary(code, FLD_EXTENDED, result);
    }
    epilogue(code, |code| code.bytes(&[0xc3]));
}

fn transfer(code: &mut Assembler, callee: Option<Referent>, direct: u8, indirect: Grouped) {
    let Some(referent) = callee else {
        return unary(code, indirect, SCRATCH);
    };
    code.bytes(&[direct]);
    code.relocated_field(RelocationKind::Call32, referent, -4);
}

pub fn call(
    code: &mut Assembler,
    callee: Option<Referent>,
    vectors: Option<u8>,
    tail: bool,
    operands: &[Location],
) {
    if let Some(count) = vectors {
        move_integer(code, RAX.number(), count.into());
    }
    if tail {
        return epilogue(code, |code| transfer(code, callee, 0xe9, JUMP_INDIRECT));
    }
    let start = code.offset();
    transfer(code, callee, 0xe8, Grouped(Op::plain(0xff), 2));
    if let Some(&Location::Label(pad)) = operands.last() {
        code.call_site(start, pad);
    }
    for result in slots(operands) {
        unary(code, FSTP_EXTENDED, result);
    }
}
