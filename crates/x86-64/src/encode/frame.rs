//! The sequences that move the stack pointer: the prologue, calls, returns and dynamic allocas.
//!
//! From the top, a frame holds the return address, the caller's `rbp` if there is a frame pointer,
//! the saved registers, the locals, and the outgoing arguments.

use lindworm_code::{Referent, RelocationKind, UnwindStep};
use lindworm_codegen::{
    Assembler, Frame, FrameAnchor, Late, Location, Register, STACK_ALIGN, Tracking,
};
use smallvec::SmallVec;

use super::bytes::{Place, alone, binary, grouped, jump, unary, with_register_in_opcode};
use super::{move_integer, no_operations};
use crate::form::{Flag, NOTRACK};
use crate::registers::{RAX, RBP, RSP, SCRATCH};
use crate::table::*;

/// The length of the `sub rsp, size` in the prologue of a frame that is not final.
const ADJUSTMENT_BYTES: usize = 7;

fn dwarf_number(register: Register) -> u8 {
    [0, 2, 1, 3, 7, 6, 4, 5]
        .get(usize::from(register.0))
        .copied()
        .unwrap_or(register.0)
}

fn frame_address(code: &mut Assembler, base: Register, offset: i32) {
    let (register, offset) = (dwarf_number(base), offset as u32);
    code.unwind(UnwindStep::FrameAddress { register, offset });
}

/// Saves a register, `depth` bytes below the caller's stack pointer.
fn push(code: &mut Assembler, saved: Register, depth: i32) {
    with_register_in_opcode(code, PUSH, saved.number());
    if code.frame.omits_pointer || saved == RBP {
        frame_address(code, RSP, depth);
    }
    let (register, below) = (dwarf_number(saved), depth as u32);
    code.unwind(UnwindStep::Saved { register, below });
}

/// The bytes of the saved registers, and those that the prologue reserves below them.
fn extent(frame: &Frame) -> (i32, i32) {
    let (saved, bytes) = (8 * frame.saved.count() as i32, frame.bytes() as i32);
    let above = saved + if frame.omits_pointer { 8 } else { 16 };
    let needs_alignment = bytes > 0 || frame.has_calls || !frame.omits_pointer;
    (
        saved,
        if needs_alignment {
            bytes + above % 16
        } else {
            0
        },
    )
}

fn is_plain(frame: &Frame) -> bool {
    let is_probed = frame.probes && frame.bytes() >= frame.probe_interval() as u64;
    frame.stack_align() == STACK_ALIGN && !frame.realigns && !is_probed
}

/// What comes ahead of the frame, for the processor and for tracers.
fn open(code: &mut Assembler) {
    if code.requests.marks_entry {
        alone(code, ENDBR64);
    }
    let patched = code.patchable_entry();
    let redirected = if code.requests.is_redirectable { 2 } else { 0 };
    no_operations(code, patched.max(redirected));
    if code.requests.calls_fentry {
        code.bytes(&[0xe8]);
        code.distance_field(
            RelocationKind::Call32,
            Referent::Runtime("__fentry__"),
            0,
            0,
        );
    }
}

pub fn prologue(code: &mut Assembler) {
    open(code);
    let mut depth = 8;
    if !code.frame.omits_pointer {
        depth += 8;
        push(code, RBP, depth);
        code.bytes(&[0x48, 0x89, 0xe5]); // mov rbp, rsp
        frame_address(code, RBP, depth);
        code.frame.anchor.register = RBP;
    }
    for register in code.frame.saved {
        depth += 8;
        push(code, register, depth);
    }
    let ((saved, reserved), bytes) = (extent(&code.frame), code.frame.bytes() as i32);
    if !code.frame.is_final {
        code.frame.anchor.locals = bytes - reserved - saved;
        code.adjustment = code.offset() as usize;
        return code.bytes(&[0x48, 0x81, 0xec, 0, 0, 0, 0]); // sub rsp, size
    }
    let mut left = reserved;
    if code.frame.omits_pointer {
        // A page is touched only once it lies above the stack pointer, as valgrind and older
        // kernels demand.
        let page = code.frame.probe_interval();
        while code.frame.probes && left >= page {
            (left, depth) = (left - page, depth + page);
            grouped(code, Alu::Sub.with(Size::Quad, page), RSP);
            frame_address(code, RSP, depth);
            touch(code, 0);
        }
        code.frame.anchor = FrameAnchor {
            register: RSP,
            locals: bytes,
            incoming: reserved + saved - 8,
        };
    } else {
        code.frame.anchor.locals = bytes - reserved - saved;
        if !is_plain(&code.frame) {
            binary(
                code,
                LEA.wide(),
                SCRATCH.number(),
                Place::Based(RSP.number(), -reserved),
            );
            return lower_stack_to_scratch(code);
        }
    }
    if left > 0 {
        grouped(code, Alu::Sub.with(Size::Quad, left), RSP);
        if code.frame.omits_pointer {
            frame_address(code, RSP, depth + left);
        }
    }
}

/// Fills in the size of a frame that was not final. If more than a subtraction is needed, the
/// prologue takes a detour.
pub fn complete_prologue(code: &mut Assembler) {
    let ((saved, size), adjustment) = (extent(&code.frame), code.adjustment);
    if code.frame.is_final {
        return;
    }
    if is_plain(&code.frame) {
        code.function.bytes[adjustment + 3..][..4].copy_from_slice(&size.to_le_bytes());
        return;
    }
    let distance = code.offset() as i32 - (adjustment as i32 + 5);
    let [a, b, c, d] = distance.to_le_bytes();
    let detour = [0xe9, a, b, c, d, 0x66, 0x90];
    code.function.bytes[adjustment..][..ADJUSTMENT_BYTES].copy_from_slice(&detour);

    binary(
        code,
        LEA.wide(),
        SCRATCH.number(),
        Place::Based(RBP.number(), -saved - size),
    );
    lower_stack_to_scratch(code);
    let back = (adjustment + ADJUSTMENT_BYTES) as i32 - (code.offset() as i32 + 5);
    code.bytes(&[0xe9]);
    code.bytes(&back.to_le_bytes());
}

fn touch(code: &mut Assembler, offset: i32) {
    binary(code, TEST, RAX.number(), Place::Based(RSP.number(), offset));
}

/// Aligns the scratch register and makes it the stack pointer, touching each page if asked.
fn lower_stack_to_scratch(code: &mut Assembler) {
    code.bytes(&[0x49, 0x81, 0xe3]); // and r11, mask
    code.late_field(Late::StackMask, 0);
    if code.frame.probes {
        let again = code.new_label();
        code.bind(again);
        touch(code, 0);
        grouped(
            code,
            Alu::Sub.with(Size::Quad, code.frame.probe_interval()),
            RSP,
        );
        binary(code, Alu::Cmp.op(Size::Quad), RSP.number(), SCRATCH);
        jump(code, Some(Flag::ABOVE), again);
    }
    binary(code, MOV.wide(), RSP.number(), SCRATCH);
    if code.frame.probes {
        touch(code, 0);
    }
}

/// The new room lies above the area for outgoing arguments, which moves down with the stack pointer.
pub fn grow_stack(code: &mut Assembler, result: u8, bytes: Location) {
    binary(code, MOV.wide(), SCRATCH.number(), RSP);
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
    let (omits_pointer, (saved, reserved)) = (code.frame.omits_pointer, extent(&code.frame));
    if omits_pointer && saved + reserved == 0 {
        return last(code);
    }
    code.unwind(UnwindStep::Remember);
    if omits_pointer && reserved > 0 {
        grouped(code, Alu::Add.with(Size::Quad, reserved), RSP);
        frame_address(code, RSP, 8 + saved);
    } else if !omits_pointer && saved > 0 {
        binary(
            code,
            LEA.wide(),
            RSP.number(),
            Place::Based(RBP.number(), -saved),
        );
    }
    let pushed: SmallVec<[_; 8]> = (0..).zip(code.frame.saved).collect();
    for (below, register) in pushed.into_iter().rev() {
        with_register_in_opcode(code, POP, register.number());
        if omits_pointer {
            frame_address(code, RSP, 8 + 8 * below);
        }
    }
    if !omits_pointer {
        alone(code, LEAVE);
        frame_address(code, RSP, 8);
    }
    last(code);
    code.unwind(UnwindStep::Restore);
}

pub fn leave(code: &mut Assembler, results: &[Location]) {
    for result in slots(results).rev() {
        unary(code, FLD_EXTENDED, result);
    }
    epilogue(code, |code| alone(code, RET));
}

fn transfer(
    code: &mut Assembler,
    callee: Option<Referent>,
    tracking: Tracking,
    direct: u8,
    indirect: Op,
) {
    let Some(referent) = callee else {
        if tracking == Tracking::Unchecked {
            code.bytes(&[NOTRACK]);
        }
        return unary(code, indirect, SCRATCH);
    };
    code.bytes(&[direct]);
    code.distance_field(RelocationKind::Call32, referent, 0, 0);
}

/// `nopl 0x6367776c(%rax)`. By it, `lindworm-gc-runtime` knows a managed frame without its map.
const AFTER_SAFEPOINT: &[u8] = b"\x0f\x1f\x80lwgc";

pub fn call(
    code: &mut Assembler,
    callee: Option<Referent>,
    vectors: Option<u8>,
    tail: bool,
    safepoint: Option<std::num::NonZeroU32>,
    tracking: Tracking,
    operands: &[Location],
) {
    if let Some(count) = vectors {
        move_integer(code, RAX.number(), count.into());
    }
    if tail {
        return epilogue(code, |code| transfer(code, callee, tracking, 0xe9, JMP));
    }
    let start = code.offset();
    transfer(code, callee, tracking, 0xe8, CALL);
    code.safepoint(safepoint);
    if let Some(&Location::Label(pad)) = operands.last() {
        code.call_site(start, pad);
    }
    if tracking == Tracking::ReturnsByJump {
        alone(code, ENDBR64);
    }
    if safepoint.is_some() {
        code.bytes(AFTER_SAFEPOINT);
    }
    for result in slots(operands) {
        unary(code, FSTP_EXTENDED, result);
    }
}
