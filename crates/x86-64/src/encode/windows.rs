//! Frames in the shape that Windows' unwind codes can describe, and funclets.
//!
//! The prologue pushes `rbp`, makes room for the saved registers, points `rbp` at its own old value,
//! and stores them. To the unwinder, the rest of the frame is a dynamic allocation, so its size need
//! not be known yet.
//!
//! The personality routine of funclets reaches only upward from the frame's base, and a base can lie
//! just 240 bytes below `rbp`. So there `rbx` marks the base, below the slots that the routine uses.

use lindworm_code::{Referent, RelocationKind, UnwindStep};
use lindworm_codegen::{
    Assembler, Class, Frame, Late, Location, Register, RegisterSet, STACK_ALIGN,
};

use super::bytes::{Place, alone, binary, grouped, unary, with_register_in_opcode};
use super::frame::{frame_address, is_plain, lower_stack_to, spare};
use super::{move_integer, no_operations};
use crate::registers::{R10, RAX, RBP, RBX, RDX, RSP, SCRATCH, dwarf_number};
use crate::table::*;

/// The bytes above `rbp`: its old value and the return address.
const LINKS: i32 = 16;

/// Each saved register, and how far below `rbp` it lies.
fn save_slots(frame: &Frame) -> impl Iterator<Item = (Register, i32)> + use<> {
    let mut depth = 0_u32;
    frame.saved.map(move |register| {
        let bytes = register.whole_class().bytes();
        depth = (depth + bytes).next_multiple_of(bytes);
        (register, depth as i32)
    })
}

/// How far below `rbp` the locals start.
fn saved_bytes(frame: &Frame) -> i32 {
    let deepest = save_slots(frame).last().map_or(0, |it| it.1 as u32);
    match frame.shared_bytes {
        Some(_) => STACK_ALIGN as i32,
        None => deepest.next_multiple_of(STACK_ALIGN) as i32,
    }
}

/// The bytes below `rbp` that the unwinder knows of, and those that are reserved below them.
pub fn extent(frame: &Frame) -> (i32, i32) {
    let shared = frame.shared_bytes.unwrap_or(0) as i32;
    (saved_bytes(frame) + shared, frame.bytes() as i32 - shared)
}

/// A leaf that keeps nothing on the stack needs no frame, and no unwind codes.
pub fn drop_empty_frame(frame: &mut Frame) -> bool {
    let is_empty = frame.saved == RegisterSet::EMPTY && frame.bytes() == 0 && !frame.has_calls;
    frame.omits_pointer = frame.is_final && is_empty && !frame.needs_pointer;
    frame.omits_pointer
}

fn note_saved(code: &mut Assembler, register: Register, below: i32) {
    code.unwind(UnwindStep::Saved {
        register: dwarf_number(register),
        below: below as u32,
    });
}

fn push(code: &mut Assembler, register: Register, depth: i32) {
    with_register_in_opcode(code, PUSH, register.number());
    frame_address(code, RSP, depth);
    note_saved(code, register, depth);
}

fn point(code: &mut Assembler, register: Register, base: Register, offset: i32) {
    binary(
        code,
        LEA.wide(),
        register.number(),
        Place::Based(base.number(), offset),
    );
}

pub fn prologue(code: &mut Assembler) {
    let (known, rest) = extent(&code.frame);
    push(code, RBP, LINKS);
    if code.frame.shared_bytes.is_some() {
        push(code, RBX, LINKS + 8);
        grouped(code, Alu::Sub.with(Size::Quad, known - 8), RSP);
        frame_address(code, RSP, LINKS + known);
        point(code, RBX, RSP, 0);
        frame_address(code, RBX, LINKS + known);
        point(code, RBP, RSP, known);
    } else {
        if known > 0 {
            grouped(code, Alu::Sub.with(Size::Quad, known), RSP);
            frame_address(code, RSP, LINKS + known);
        }
        point(code, RBP, RSP, known);
        frame_address(code, RBP, LINKS);
    }
    for (register, depth) in save_slots(&code.frame) {
        let op = if register.whole_class() == Class::Int {
            MOV_INTO.wide()
        } else {
            MOVUPS_INTO
        };
        binary(
            code,
            op,
            register.number(),
            Place::Based(RBP.number(), -depth),
        );
        note_saved(code, register, LINKS + depth);
    }
    code.frame.anchor.register = RBP;
    code.frame.anchor.locals = -saved_bytes(&code.frame);

    if !code.frame.is_final {
        code.adjustment = code.offset() as usize;
        code.bytes(&[0x48, 0x81, 0xec, 0, 0, 0, 0]); // sub rsp, size
    } else if is_plain(&code.frame) {
        if rest > 0 {
            grouped(code, Alu::Sub.with(Size::Quad, rest), RSP);
        }
    } else if !reserve_by_prober(code, rest) {
        let spare = spare(&code.frame);
        point(code, spare, RSP, -rest);
        lower_stack_to(code, spare);
    }
}

/// Lowers the stack pointer once the system's function has touched the pages, if that can be called.
pub fn reserve_by_prober(code: &mut Assembler, bytes: i32) -> bool {
    let frame = &code.frame;
    let keeps_arguments =
        frame.arguments & RegisterSet::of(&[RAX, R10, SCRATCH]) == RegisterSet::EMPTY;
    let is_usual = frame.stack_align() == STACK_ALIGN && !frame.realigns && keeps_arguments;
    let Some(prober) = frame.prober.filter(|_| is_usual) else {
        return false;
    };
    move_integer(code, RAX.number(), bytes as u64);
    code.bytes(&[0xe8]);
    code.distance_field(RelocationKind::Call32, Referent::Runtime(prober), 0, 0);
    binary(code, Alu::Sub.op(Size::Quad), RSP.number(), RAX);
    true
}

/// The unwinder calls no personality for an address in an epilogue, so no `invoke` may return to one.
fn leave_call_behind(code: &mut Assembler) {
    if code
        .function
        .exceptions
        .call_sites
        .last()
        .is_some_and(|site| code.may_follow(site.end))
    {
        no_operations(code, 1);
    }
}

pub fn epilogue(code: &mut Assembler, last: impl FnOnce(&mut Assembler)) {
    leave_call_behind(code);
    code.unwind(UnwindStep::Remember);
    for (register, depth) in save_slots(&code.frame) {
        let op = if register.whole_class() == Class::Int {
            MOV.wide()
        } else {
            MOVUPS
        };
        binary(
            code,
            op,
            register.number(),
            Place::Based(RBP.number(), -depth),
        );
    }
    if code.frame.shared_bytes.is_some() {
        point(code, RSP, RBX, extent(&code.frame).0 - 8);
        with_register_in_opcode(code, POP, RBX.number());
    } else {
        point(code, RSP, RBP, 0);
    }
    with_register_in_opcode(code, POP, RBP.number());
    frame_address(code, RSP, 8);
    last(code);
    code.unwind(UnwindStep::Restore);
}

/// A funclet gets its function's base in `rdx`. Its first instructions are those that
/// [`Funclet`](lindworm_code::Funclet) describes.
pub fn enter_funclet(code: &mut Assembler) {
    code.bytes(&[0x48, 0x89, 0x54, 0x24, 0x10]); // mov [rsp + 16], rdx
    with_register_in_opcode(code, PUSH, RBP.number());
    code.bytes(&[0x48, 0x81, 0xec]); // sub rsp, outgoing
    code.late_field(Late::OutgoingBytes, 0);
    point(code, RBP, RDX, extent(&code.frame).0);
}

/// A catch handler returns the address at which its function goes on.
pub fn leave_funclet(code: &mut Assembler, continuation: Option<&Location>) {
    leave_call_behind(code);
    if let Some(target) = continuation {
        code.bytes(&[0x48, 0x8d, 0x05]); // lea rax, [rip + target]
        code.late_field(Late::Label(target.label()), -(code.offset() as i32 + 4));
    }
    code.bytes(&[0x48, 0x81, 0xc4]); // add rsp, outgoing
    code.late_field(Late::OutgoingBytes, 0);
    with_register_in_opcode(code, POP, RBP.number());
    alone(code, RET);
}

/// Copies a slot through the stack, since no vector register is free for that.
#[cold]
pub fn copy_slot(code: &mut Assembler, class: Class, to: Location, from: Location) {
    for word in (0..class.bytes() as i32).step_by(8) {
        unary(code, PUSH_PLACE, Location::Slot(from.slot() + word));
        unary(code, POP_PLACE, Location::Slot(to.slot() + word));
    }
}
