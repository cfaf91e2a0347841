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
use super::{move_integer, no_operations, windows};
use crate::form::Form;
use crate::form::{Flag, NOTRACK};
use crate::registers::{R10, RDI, dwarf_number};
use crate::registers::{RAX, RBP, RSP, SCRATCH};
use crate::table::*;

/// The length of the `sub rsp, size` in the prologue of a frame that is not final.
const ADJUSTMENT_BYTES: usize = 7;

pub(super) fn frame_address(code: &mut Assembler, base: Register, offset: i32) {
    let (register, offset) = (
        dwarf_number(base),
        (offset + code.frame.argument_gap as i32) as u32,
    );
    code.unwind(UnwindStep::FrameAddress { register, offset });
}

/// Saves a register, `depth` bytes below the caller's stack pointer.
fn push(code: &mut Assembler, saved: Register, depth: i32) {
    with_register_in_opcode(code, PUSH, saved.number());
    if code.frame.omits_pointer || saved == RBP {
        frame_address(code, RSP, depth);
    }
    let (register, below) = (dwarf_number(saved), depth as u32 + code.frame.argument_gap);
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

pub(super) fn is_plain(frame: &Frame) -> bool {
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

/// Makes room below the stack arguments. The frame starts with a copy of the return address.
#[cold]
fn leave_gap(code: &mut Assembler) {
    let gap = code.frame.argument_gap as i32;
    grouped(code, Alu::Sub.with(Size::Quad, gap - 8), RSP);
    frame_address(code, RSP, 0);
    unary(code, PUSH_PLACE, Place::Based(RSP.number(), gap - 8));
    frame_address(code, RSP, 8);
}

/// A register that the prologue may overwrite.
pub(super) fn spare(frame: &Frame) -> Register {
    let takes = |register| frame.arguments.contains(register);
    if takes(SCRATCH) && !takes(R10) {
        R10
    } else {
        SCRATCH
    }
}

pub fn prologue(code: &mut Assembler) {
    open(code);
    if code.frame.has_windows_shape && !windows::drop_empty_frame(&mut code.frame) {
        return windows::prologue(code);
    }
    if code.frame.argument_gap > 0 {
        leave_gap(code);
    }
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
            let spare = spare(&code.frame);
            binary(
                code,
                LEA.wide(),
                spare.number(),
                Place::Based(RSP.number(), -reserved),
            );
            return lower_stack_to(code, spare);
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
    let (saved, size) = match code.frame.has_windows_shape {
        true => windows::extent(&code.frame),
        false => extent(&code.frame),
    };
    let adjustment = code.adjustment;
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

    if !windows::reserve_by_prober(code, size) {
        let spare = spare(&code.frame);
        binary(
            code,
            LEA.wide(),
            spare.number(),
            Place::Based(RBP.number(), -saved - size),
        );
        lower_stack_to(code, spare);
    }
    let back = (adjustment + ADJUSTMENT_BYTES) as i32 - (code.offset() as i32 + 5);
    code.bytes(&[0xe9]);
    code.bytes(&back.to_le_bytes());
}

fn touch(code: &mut Assembler, offset: i32) {
    binary(code, TEST, RAX.number(), Place::Based(RSP.number(), offset));
}

/// Aligns `r10` or `r11` and makes it the stack pointer, touching each page if asked.
pub(super) fn lower_stack_to(code: &mut Assembler, new: Register) {
    code.bytes(&[0x49, 0x81, 0xe0 | new.number() & 7]); // and new, mask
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
        binary(code, Alu::Cmp.op(Size::Quad), RSP.number(), new);
        jump(code, Some(Flag::ABOVE), again);
    }
    binary(code, MOV.wide(), RSP.number(), new);
    if code.frame.probes {
        touch(code, 0);
    }
}

/// The new room lies above the area for outgoing arguments, which moves down with the stack pointer.
pub fn grow_stack(code: &mut Assembler, result: u8, bytes: Location) {
    binary(code, MOV.wide(), SCRATCH.number(), RSP);
    binary(code, Alu::Sub.op(Size::Quad), SCRATCH.number(), bytes);
    lower_stack_to(code, SCRATCH);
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
    if code.frame.has_windows_shape && !code.frame.omits_pointer {
        return windows::epilogue(code, last);
    }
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
    epilogue(code, |code| match code.frame.popped {
        0 => alone(code, RET),
        popped => {
            code.bytes(&[0xc2]); // ret popped
            code.bytes(&popped.to_le_bytes());
        }
    });
}

/// Calls a symbol or the last register operand, or jumps there.
fn transfer(
    code: &mut Assembler,
    callee: Option<Referent>,
    operands: &[Location],
    tracking: Tracking,
    is_jump: bool,
) {
    let Some(referent) = callee else {
        if tracking == Tracking::Unchecked {
            code.bytes(&[NOTRACK]);
        }
        let address = operands
            .iter()
            .rfind(|it| matches!(it, Location::Register(_)));
        // By the prefix, Windows' unwinder knows the jump for the end of an epilogue.
        let jump = if code.frame.has_windows_shape {
            JMP.wide()
        } else {
            JMP
        };
        return unary(
            code,
            if is_jump { jump } else { CALL },
            *address.expect("the callee"),
        );
    };
    code.bytes(&[if is_jump { 0xe9 } else { 0xe8 }]);
    code.distance_field(RelocationKind::Call32, referent, 0, 0);
}

/// Notes where exceptions go from a call that began at `start`.
fn note_call_site(code: &mut Assembler, start: u32, operands: &[Location]) {
    if let Some(&Location::Label(pad)) = operands.last() {
        code.call_site(start, pad);
    }
}

fn pop_results(code: &mut Assembler, operands: &[Location]) {
    for result in slots(operands) {
        unary(code, FSTP_EXTENDED, result);
    }
}

/// `nopl 0x6367776c(%rax)`. By it, `lindworm-gc-runtime` knows a managed frame without its map.
const AFTER_SAFEPOINT: &[u8] = b"\x0f\x1f\x80lwgc";

pub fn call(code: &mut Assembler, form: &Form, operands: &[Location]) {
    let Form::Call {
        callee,
        vectors,
        tail,
        popped,
        safepoint,
        tracking,
        ..
    } = *form
    else {
        unreachable!("the form is a call");
    };
    if let Some(count) = vectors {
        move_integer(code, RAX.number(), count.into());
    }
    if tail {
        return epilogue(code, |code| {
            if popped > 0 {
                grouped(code, Alu::Add.with(Size::Quad, popped.into()), RSP);
                frame_address(code, RSP, 8 - code.frame.argument_gap as i32);
            }
            transfer(code, callee, operands, tracking, true);
        });
    }
    let start = code.offset();
    transfer(code, callee, operands, tracking, false);
    code.safepoint(safepoint);
    note_call_site(code, start, operands);
    if tracking == Tracking::ReturnsByJump {
        alone(code, ENDBR64);
    }
    if safepoint.is_some() {
        code.bytes(AFTER_SAFEPOINT);
    }
    if popped > 0 {
        grouped(code, Alu::Sub.with(Size::Quad, popped.into()), RSP);
    }
    pop_results(code, operands);
}

pub fn call_without_frame(code: &mut Assembler, callee: Option<Referent>, operands: &[Location]) {
    let [argument, waiting] = [0, 8].map(|offset| Place::Based(RSP.number(), offset));
    binary(code, MOV_INTO.wide(), RBP.number(), waiting);
    code.unwind(UnwindStep::Remember);
    let (register, offset) = (dwarf_number(RSP), 16 + code.frame.argument_gap as u16);
    code.unwind(UnwindStep::StoredFrameAddress {
        register,
        slot: 8,
        offset,
    });
    binary(code, MOV.wide(), RBP.number(), argument);
    transfer(code, callee, operands, Tracking::Usual, false);
    binary(code, MOV.wide(), RBP.number(), waiting);
    code.unwind(UnwindStep::Restore);
    pop_results(code, operands);
}

pub fn patchable(
    code: &mut Assembler,
    bytes: u16,
    calls: bool,
    safepoint: Option<std::num::NonZeroU32>,
    operands: &[Location],
) {
    let start = code.offset();
    code.safepoint(safepoint);
    if calls {
        transfer(code, None, operands, Tracking::Usual, false);
    }
    no_operations(code, (start + u32::from(bytes) - code.offset()) as usize);
    note_call_site(code, start, operands);
    pop_results(code, operands);
}

/// The buffer's words are the frame pointer, the address to go on at, and the stack pointer.
pub fn set_jump(code: &mut Assembler) {
    let (again, done) = (code.new_label(), code.new_label());
    code.bytes(&[0x48, 0x8d, 0x05]); // lea rax, [rip + again]
    code.late_field(Late::Label(again), -(code.offset() as i32 + 4));
    for (register, offset) in [(RBP, 0), (RAX, 8), (RSP, 16)] {
        binary(
            code,
            MOV_INTO.wide(),
            register.number(),
            Place::Based(RDI.number(), offset),
        );
    }
    move_integer(code, RAX.number(), 0);
    jump(code, None, done);
    code.bind(again);
    if code.requests.marks_targets {
        alone(code, ENDBR64);
    }
    move_integer(code, RAX.number(), 1);
    code.bind(done);
}

pub fn long_jump(code: &mut Assembler) {
    for (register, offset) in [(RBP, 0), (RAX, 8), (RSP, 16)] {
        binary(
            code,
            MOV.wide(),
            register.number(),
            Place::Based(RDI.number(), offset),
        );
    }
    unary(code, JMP, RAX);
}
