//! The sequences that move the stack pointer: the prologue, calls, returns and dynamic allocas.
//!
//! From the top, a frame holds the record of the caller's `x29` and the return address, the saved
//! registers, the locals, and the outgoing arguments. A small function that calls nothing has no
//! record. Locals are reached from `sp` where that stays put, for positive offsets reach farther.

use lindworm_code::{InstructionField, Referent, UnwindStep};
use lindworm_codegen::{
    Assembler, Class, Frame, FrameAnchor, Late, Location, Register, STACK_ALIGN, Signing,
};
use smallvec::SmallVec;

use super::integer::{add, add_second_scratch, extended, modified};
use super::memory::{self, WORD};
use super::{emit, fields, late, move_word};
use crate::form::{Access, Alu, Extension, Flag, Modifier, Size};
use crate::opcodes::*;
use crate::registers::*;

const PAGE: i32 = 4096;

/// One or two registers of a bank, which take 16 bytes of the stack.
type Saved = (Register, Option<Register>);

const RECORD: Saved = (x(FRAME_POINTER), Some(x(LINK)));

/// A call touches no stack, so what frames leave untouched adds up. As in LLVM and GCC, a function
/// with probes leaves at most a quarter of the guard so, and a larger frame starts with a store.
fn is_probed(frame: &Frame) -> bool {
    frame.probes && frame.bytes() > frame.probe_interval() as u64 / 4
}

fn has_record(frame: &Frame) -> bool {
    !frame.omits_pointer || frame.has_calls || frame.bytes() >= PAGE as u64 || is_probed(frame)
}

/// Whether one subtraction makes the frame.
fn is_plain(frame: &Frame) -> bool {
    frame.stack_align() == STACK_ALIGN && frame.bytes() < PAGE as u64 && !is_probed(frame)
}

/// What the prologue pushes, in order.
fn pushed(frame: &Frame) -> SmallVec<[Saved; 10]> {
    let mut pushed = SmallVec::from_iter(has_record(frame).then_some(RECORD));
    for class in [Class::Int, Class::Float] {
        let mut registers = frame.saved & class.bank();
        while let Some(first) = registers.next() {
            pushed.push((first, registers.next()));
        }
    }
    pushed
}

fn frame_address(code: &mut Assembler, register: u8, offset: i32) {
    let offset = (offset + code.frame.argument_gap as i32) as u32;
    code.unwind(UnwindStep::FrameAddress { register, offset });
}

/// A store that first lowers `sp` by 16, or a load that then raises it.
fn push_or_pop(code: &mut Assembler, is_pop: bool, (first, second): Saved) {
    let access = Access {
        is_vector: first.whole_class() != Class::Int,
        ..WORD
    };
    let (offset, when) = if is_pop { (16, 0b01) } else { (-16, 0b11) };
    let word = match second {
        Some(second) => {
            memory::pair(
                is_pop,
                access,
                [first.number(), second.number()],
                STACK_POINTER,
                offset,
            ) | when << 23
        }
        None => {
            let place = (offset as u32 & 0x1ff) << 12 | when << 10;
            memory::single(is_pop, access) | place | fields(first.number(), STACK_POINTER, 0)
        }
    };
    emit(code, word);
}

fn dwarf_numbers((first, second): Saved) -> impl Iterator<Item = u8> {
    std::iter::once(first).chain(second).map(dwarf_number)
}

/// The instructions that sign and authenticate the return address, if the function does that.
fn signature(code: &Assembler) -> Option<[u32; 2]> {
    let signs = match code.requests.signing {
        Signing::Never => false,
        Signing::IfStored => has_record(&code.frame),
        Signing::Always => true,
    };
    signs.then_some(match code.requests.has_second_key {
        false => [PACIASP, AUTIASP],
        true => [PACIBSP, AUTIBSP],
    })
}

/// What comes ahead of the frame, for the processor and for tracers.
fn open(code: &mut Assembler) {
    let signature = signature(code);
    // An instruction that signs also accepts a call.
    if code.requests.marks_entry && (signature.is_none() || code.requests.patch.is_some()) {
        emit(code, BTI_CALLS);
    }
    for _ in 0..code.patchable_entry() {
        emit(code, NOP);
    }
    if let Some([sign, _]) = signature {
        emit(code, sign);
        code.unwind(UnwindStep::ToggleSignature);
        code.function.signs_with_second_key = code.requests.has_second_key;
    }
}

pub fn prologue(code: &mut Assembler) {
    open(code);
    let gap = code.frame.argument_gap;
    if gap > 0 {
        add(code, Size::X, STACK_POINTER, STACK_POINTER, -(gap as i32));
        frame_address(code, STACK_POINTER, 0);
    }
    let (has_record, mut depth) = (has_record(&code.frame), 0);
    for saved in pushed(&code.frame) {
        depth += 16;
        push_or_pop(code, false, saved);
        if saved == RECORD || !has_record {
            frame_address(code, STACK_POINTER, depth);
        }
        for (register, below) in
            dwarf_numbers(saved).zip([gap + depth as u32, gap + depth as u32 - 8])
        {
            code.unwind(UnwindStep::Saved { register, below });
        }
        if saved == RECORD {
            add(code, Size::X, FRAME_POINTER, STACK_POINTER, 0);
            frame_address(code, FRAME_POINTER, depth);
        }
    }
    let bytes = code.frame.bytes() as i32;
    code.frame.anchor = match code.frame.omits_pointer {
        true => FrameAnchor {
            register: x(STACK_POINTER),
            locals: bytes,
            incoming: bytes + depth - 16,
        },
        false => FrameAnchor {
            register: x(FRAME_POINTER),
            locals: 16 - depth,
            incoming: 0,
        },
    };
    if !code.frame.is_final {
        code.adjustment = code.offset() as usize;
        emit(code, 0);
    } else if bytes > 0 {
        reserve(code);
        if !has_record {
            frame_address(code, STACK_POINTER, depth + bytes);
        }
    }
}

/// Lowers the stack pointer past the locals and the outgoing arguments.
fn reserve(code: &mut Assembler) {
    let (frame, bytes) = (&code.frame, code.frame.bytes() as i32);
    if is_plain(frame) || frame.stack_align() == STACK_ALIGN && !frame.probes {
        return add(code, Size::X, STACK_POINTER, STACK_POINTER, -bytes);
    }
    if frame.stack_align() == STACK_ALIGN && bytes <= frame.probe_interval() {
        add(code, Size::X, STACK_POINTER, STACK_POINTER, -bytes);
        return touch(code);
    }
    add(code, Size::X, SCRATCH, STACK_POINTER, -bytes);
    lower_stack_to_scratch(code);
}

/// Fills in the size of a frame that was not final. If more than a subtraction is needed, the
/// prologue takes a detour.
pub fn complete_prologue(code: &mut Assembler) {
    if code.frame.is_final {
        return;
    }
    let adjustment = code.adjustment;
    let jump = |from: usize, to: usize| B | (to.wrapping_sub(from) >> 2) as u32 & 0x3ff_ffff;
    let word = if is_plain(&code.frame) {
        let size = (code.frame.bytes() as u32) << 10;
        Size::X.of(SUB_IMMEDIATE) | size | fields(STACK_POINTER, STACK_POINTER, 0)
    } else {
        let (detour, back) = (code.offset() as usize, code.new_label());
        reserve(code);
        // The way back is as long as the way there, and is checked to be in reach.
        code.bind_at(back, adjustment as u32 + 4);
        late::jump(code, B, back);
        jump(adjustment, detour)
    };
    code.function.bytes[adjustment..][..4].copy_from_slice(&word.to_le_bytes());
}

fn touch(code: &mut Assembler) {
    memory::based(code, true, WORD, ZERO, STACK_POINTER, 0);
}

/// Aligns the scratch register and makes it the stack pointer, touching each page if asked.
fn lower_stack_to_scratch(code: &mut Assembler) {
    late::number(code, Late::StackMask, 0);
    let signed = extended(
        Extension {
            bits: 32,
            signed: true,
        },
        0,
    );
    emit(code, signed | fields(SECOND_SCRATCH, SECOND_SCRATCH, 0));
    emit(
        code,
        Size::X.of(Alu::And as u32) | fields(SCRATCH, SCRATCH, SECOND_SCRATCH),
    );
    if code.frame.probes {
        touch(code);
        add(
            code,
            Size::X,
            STACK_POINTER,
            STACK_POINTER,
            -code.frame.probe_interval(),
        );
        let compare = modified(
            Alu::SubWithFlags,
            Size::X,
            Modifier::Extended(Extension::NONE, 0),
        );
        emit(code, compare | fields(ZERO, STACK_POINTER, SCRATCH));
        emit(code, B_IF | late::skipping(-3) | u32::from(Flag::HIGHER.0));
    }
    add(code, Size::X, STACK_POINTER, SCRATCH, 0);
    if code.frame.probes {
        touch(code);
    }
}

/// The new room lies above the area for outgoing arguments, which moves down with the stack pointer.
pub fn grow_stack(code: &mut Assembler, result: u8, bytes: u8) {
    let subtract = modified(Alu::Sub, Size::X, Modifier::Extended(Extension::NONE, 0));
    emit(code, subtract | fields(SCRATCH, STACK_POINTER, bytes));
    lower_stack_to_scratch(code);
    late::number(code, Late::OutgoingBytes, 0);
    add_second_scratch(code, Size::X, result, STACK_POINTER);
}

/// Pops the frame and some bytes above it, and goes where `last` says.
pub fn epilogue(code: &mut Assembler, popped: u16, last: impl FnOnce(&mut Assembler)) {
    let (pushed, bytes) = (pushed(&code.frame), code.frame.bytes() as i32);
    let (has_record, mut depth) = (has_record(&code.frame), 16 * pushed.len() as i32);
    let signature = signature(code);
    if depth + bytes + i32::from(popped) == 0 && signature.is_none() {
        return last(code);
    }
    code.unwind(UnwindStep::Remember);
    if !code.frame.omits_pointer || has_record && bytes > 0 {
        add(code, Size::X, STACK_POINTER, FRAME_POINTER, 16 - depth);
    } else if bytes > 0 {
        add(code, Size::X, STACK_POINTER, STACK_POINTER, bytes);
        frame_address(code, STACK_POINTER, depth);
    }
    for &saved in pushed.iter().rev() {
        depth -= 16;
        push_or_pop(code, true, saved);
        if saved == RECORD || !has_record {
            frame_address(code, STACK_POINTER, depth);
        }
        dwarf_numbers(saved).for_each(|register| code.unwind(UnwindStep::Reloaded(register)));
    }
    if let Some([_, authenticate]) = signature {
        emit(code, authenticate);
        code.unwind(UnwindStep::ToggleSignature);
    }
    if popped > 0 {
        add(code, Size::X, STACK_POINTER, STACK_POINTER, popped.into());
        frame_address(code, STACK_POINTER, -(code.frame.argument_gap as i32));
    }
    last(code);
    code.unwind(UnwindStep::Restore);
}

pub fn call_without_frame(code: &mut Assembler, callee: Option<Referent>, operands: &[Location]) {
    memory::based(code, false, WORD, FRAME_POINTER, STACK_POINTER, 8);
    code.unwind(UnwindStep::Remember);
    let offset = 16 + code.frame.argument_gap as u16;
    code.unwind(UnwindStep::StoredFrameAddress {
        register: STACK_POINTER,
        slot: 8,
        offset,
    });
    call(code, callee, None, operands);
    memory::based(code, true, WORD, FRAME_POINTER, STACK_POINTER, 8);
    code.unwind(UnwindStep::Restore);
}

pub fn patchable(code: &mut Assembler, bytes: u16, calls: bool, operands: &[Location]) {
    let start = code.offset();
    if calls {
        let address = operands
            .iter()
            .rfind(|it| matches!(it, Location::Register(_)));
        emit(
            code,
            BLR | fields(0, address.expect("the callee").number(), 0),
        );
    }
    while code.offset() < start + u32::from(bytes) {
        emit(code, NOP);
    }
    if let Some(&Location::Label(pad)) = operands.last() {
        code.call_site(start, pad);
    }
}

/// A call; or, given what to pop above the frame, a jump.
pub fn call(
    code: &mut Assembler,
    callee: Option<Referent>,
    tail: Option<u16>,
    operands: &[Location],
) {
    let (pad, operands) = match operands {
        [rest @ .., Location::Label(pad)] => (Some(*pad), rest),
        _ => (None, operands),
    };
    let transfer = |code: &mut Assembler, direct, indirect| match callee {
        Some(referent) => memory::relocated(code, referent, 0, [direct]),
        None => {
            let mut address = operands[operands.len() - 1].number();
            // A marked entry accepts a jump only through a scratch register.
            if tail.is_some() && code.requests.marks_targets {
                move_word(code, SCRATCH, std::mem::replace(&mut address, SCRATCH));
            }
            emit(code, indirect | fields(0, address, 0))
        }
    };
    if let Some(popped) = tail {
        return epilogue(code, popped, |code| {
            transfer(code, (InstructionField::Jump, B), BR)
        });
    }
    let start = code.offset();
    transfer(code, (InstructionField::Call, BL), BLR);
    if let Some(pad) = pad {
        code.call_site(start, pad);
    }
}
