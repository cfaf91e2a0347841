//! From forms to bytes.

mod bytes;
mod condition;
mod direct;
mod frame;
#[cfg(test)]
mod table_tests;
#[cfg(test)]
mod tests;
mod windows;

use lindworm_code::{Referent, RelocationKind};
use lindworm_codegen::{Assembler, Class, Encode, Location, Register};
use lindworm_ir::Global;

use self::bytes::{
    Place, alone, binary, grouped, instruction, unary, vex, with_register_in_opcode,
};
use crate::X86;
use crate::form::Arithmetic;
use crate::form::*;
use crate::form::{Anchor, Memory};
use crate::registers::*;
use crate::table::*;

pub use condition::on_flags;

impl From<Register> for Place {
    fn from(register: Register) -> Self {
        Self::Register(register.number())
    }
}

impl Encode for X86 {
    type Form = Form;

    /// `int3`
    const PADDING: u8 = 0xcc;
    const FUNCTION_ALIGN: u32 = 16;
    const LANDING: Form = Form::Alone(ENDBR64);
    const TRACKS_TABLES: bool = false;
    const NO_OPERATION: &[u8] = &[0x90];

    const CALL_BYTES: u16 = 3;

    fn start_function(code: &mut Assembler) {
        frame::prologue(code);
    }

    fn finish_function(code: &mut Assembler) {
        frame::complete_prologue(code);
    }

    #[inline(always)]
    fn encode(code: &mut Assembler, form: &Form, operands: &[Location]) {
        if let Form::Load(op, at) | Form::Store(op, at) = *form
            && let Some((base, offset)) = plain_address(at, operands, code)
            && bytes::is_unprefixed(op)
        {
            return bytes::based(code, op, operands[0].number(), base, offset);
        }
        encode_single(code, form, operands);
    }

    fn encode_move(code: &mut Assembler, class: Class, to: Location, from: Location) {
        if class == Class::Int && move_word(code, to, from).is_some() {
            return;
        }
        let (register, place, is_load) = match (to, from) {
            (Location::Register(register), _) => (register.number(), from.into(), true),
            (_, Location::Register(register)) => (register.number(), to.into(), false),
            _ if code.frame.has_windows_shape => return windows::copy_slot(code, class, to, from),
            _ => {
                let (through, class) = (
                    Location::Register(VECTOR_SCRATCH),
                    if class == Class::Int {
                        Class::Float
                    } else {
                        class
                    },
                );
                Self::encode_move(code, class, through, from);
                return Self::encode_move(code, class, to, through);
            }
        };
        let [store, load] = match class {
            Class::Int => [MOV_INTO.wide(), MOV.wide()],
            Class::WideVector => [MOVUPS_INTO.long(), MOVUPS.long()],
            _ if matches!(place, Place::Register(_)) => [MOVAPS; 2],
            Class::Float => [MOVSD_INTO, MOVSD],
            Class::Vector | Class::Memory => [MOVUPS_INTO, MOVUPS],
        };
        binary(code, if is_load { load } else { store }, register, place);
    }
}

/// The usual moves, of a word that is in a register on one side or both.
#[inline(always)]
fn move_word(code: &mut Assembler, to: Location, from: Location) -> Option<()> {
    let (op, register, offset) = match (to, from) {
        (Location::Register(to), Location::Register(from)) => {
            bytes::between(
                code,
                MOV.wide(),
                to.number(),
                from.number(),
                Immediate::NONE,
            );
            return Some(());
        }
        (Location::Register(to), Location::Slot(offset)) => (MOV, to, offset),
        (Location::Slot(offset), Location::Register(from)) => (MOV_INTO, from, offset),
        _ => return None,
    };
    let frame = code.frame.anchor;
    bytes::based(
        code,
        op.wide(),
        register.number(),
        frame.register.number(),
        offset + frame.locals,
    );
    Some(())
}

/// The base and offset of a memory operand that is in the frame or near a register.
#[inline(always)]
fn plain_address(at: Memory, operands: &[Location], code: &Assembler) -> Option<(u8, i32)> {
    let frame = &code.frame.anchor;
    match (at.anchor, at.scale, operands) {
        (Anchor::Locals, 0, _) => Some((frame.register.number(), at.offset + frame.locals)),
        (Anchor::Operand, 0, [_, base]) => Some((base.number(), at.offset)),
        _ => None,
    }
}

#[inline(never)]
fn encode_single(code: &mut Assembler, form: &Form, operands: &[Location]) {
    let first = || operands[0].number();
    let (last, frame) = (|| operands[operands.len() - 1], code.frame.anchor);
    let memory = |memory| Place::memory(memory, operands, frame);
    // Nearly all instructions share this one copy of the encoder.
    let (op, register, place, immediate) = match *form {
        Form::Load(op, at) | Form::Store(op, at) | Form::Combine(op, at) => {
            (op, first(), memory(at), Immediate::NONE)
        }
        Form::Registers(op, immediate) => (op, first(), last().into(), immediate),
        Form::Single(op, _) if op.has(Traits::VECTOR) && code.is_extended => {
            encode_untied(code, form, operands, first());
            return;
        }
        Form::Single(op, immediate) => (op, op.extension, Place::Register(first()), immediate),
        Form::OnMemory(op, at, immediate) => (op, op.extension, memory(at), immediate),
        Form::Zero => (XORPS, first(), Place::Register(first()), Immediate::NONE),
        Form::Reversed(op) => (
            op,
            last().number(),
            Place::Register(first()),
            Immediate::NONE,
        ),
        _ => return encode_sequence(code, form, operands),
    };
    instruction(code, op, register, place, immediate);
}

/// Encodes the forms that are not one instruction with a ModRM byte.
fn encode_sequence(code: &mut Assembler, form: &Form, operands: &[Location]) {
    let number = |position: usize| operands[position].number();
    let (last, frame) = (|| operands[operands.len() - 1], code.frame.anchor);
    match *form {
        Form::Reclass | Form::Nothing => {}
        Form::Alone(op) => alone(code, op),
        Form::Integer(0) => binary(code, Alu::Xor.op(Size::Double), number(0), operands[0]),
        Form::Integer(bits) => move_integer(code, number(0), bits),
        Form::Symbol(referent, kind) => {
            let op = if kind == RelocationKind::Relative32 {
                LEA.wide()
            } else {
                MOV.wide()
            };
            binary(code, op, number(0), Place::Symbol(referent, kind, 0));
        }
        Form::ByteSwap(size) => with_register_in_opcode(code, BSWAP.sized(size), number(0)),
        Form::CountZeros { leading } => count_zeros(code, leading, operands[0], last()),
        Form::Multiply {
            size,
            signed,
            checked,
        } => {
            unary(
                code,
                if signed { IMUL_PAIR } else { MUL }.sized(size),
                last(),
            );
            if checked {
                condition::set(code, Flag::OVERFLOW, RDX);
            }
        }
        Form::Divide { size, signed } => {
            match (signed, size) {
                (false, _) => binary(code, XOR_INTO, RDX.number(), RDX),
                (true, Size::Quad) => alone(code, CQO),
                (true, _) => alone(code, CDQ),
            }
            unary(code, if signed { IDIV } else { DIV }.sized(size), last());
        }
        Form::Checked(op, flag) => {
            binary(code, op, number(0), last());
            condition::set(code, flag, operands[1]);
        }
        Form::SingleWithFlag(op, flag) => {
            unary(code, op, operands[0]);
            condition::set(code, flag, operands[1]);
        }
        Form::Listed {
            op,
            byte,
            fields,
            flag,
        } => {
            let [register, place] = fields.map(|field| number(field.into()));
            let immediate = byte.map_or(Immediate::NONE, Immediate::byte);
            instruction(code, op, register, Place::Register(place), immediate);
            if let Some(flag) = flag {
                condition::set(code, flag, operands[0]);
            }
        }
        Form::Carrying(low, high) => {
            binary(code, low.op(Size::Quad), number(0), operands[4]);
            binary(code, high.op(Size::Quad), number(1), operands[5]);
        }
        Form::CheckedPair(low, high, flag) => {
            binary(code, low.op(Size::Quad), number(0), operands[5]);
            binary(code, high.op(Size::Quad), number(1), operands[6]);
            condition::set(code, flag, operands[2]);
        }
        Form::Set(comparison, outcome) => {
            condition::materialize(code, comparison, outcome, operands)
        }
        Form::Choose(comparison, outcome) => condition::choose(code, comparison, outcome, operands),
        Form::Branch(comparison, outcome) => condition::branch(code, comparison, outcome, operands),
        Form::BranchAfter(arithmetic, flag) => {
            let (target, operands) = operands.split_last().expect("a target");
            let form = match arithmetic {
                Arithmetic::Registers(op) => Form::Registers(op, Immediate::NONE),
                Arithmetic::Immediate(op, immediate) => Form::Single(op, immediate),
                Arithmetic::Pair(low, high) => Form::Carrying(low, high),
            };
            X86::encode(code, &form, operands);
            bytes::jump(code, Some(flag), target.label());
        }
        Form::Jump => bytes::jump(code, None, operands[0].label()),
        Form::JumpThroughTable => jump_through_table(code, number(0), &operands[2..]),
        Form::Call { is_wide, .. } => {
            clear_upper_halves(code, is_wide);
            frame::call(code, form, operands);
        }
        Form::CallWithoutFrame(callee) => frame::call_without_frame(code, callee, operands),
        Form::Patchable {
            bytes,
            calls,
            safepoint,
        } => frame::patchable(code, bytes, calls, safepoint, operands),
        Form::SetJump => frame::set_jump(code),
        Form::LongJump => frame::long_jump(code),
        Form::JumpToAddress => unary(code, JMP, operands[0]),
        Form::EnterFunclet => windows::enter_funclet(code),
        Form::LeaveFunclet(is_catch) => {
            windows::leave_funclet(code, operands.first().filter(|_| is_catch))
        }
        Form::Fragment(index) => {
            // At a call's return address, Windows would take a jump out of the function for an epilogue.
            if code.frame.has_windows_shape {
                no_operations(code, 1);
            }
            code.bytes(&[0xe9]);
            code.distance_field(RelocationKind::Call32, Referent::Fragment(index), 0, 0);
        }
        Form::Trap => alone(code, UD2),
        Form::SetStack => binary(code, MOV.wide(), RSP.number(), operands[0]),
        Form::Return { is_wide } => {
            clear_upper_halves(code, is_wide);
            frame::leave(code, operands);
        }
        Form::GrowStack => frame::grow_stack(code, number(0), last()),
        Form::CompareExchange(size, memory) => {
            let op = CMPXCHG.sized(size);
            binary(code, op, number(3), Place::memory(memory, operands, frame));
            condition::set(code, Flag::EQUAL, operands[1]);
        }
        Form::CompareExchangePair => {
            let swap = XCHG.wide();
            binary(code, swap, RBX.number(), SCRATCH);
            unary(code, CMPXCHG16B, Place::Based(RSI.number(), 0));
            binary(code, swap, RBX.number(), SCRATCH);
            condition::set(code, Flag::EQUAL, RCX);
        }
        Form::SegmentWord(segment, offset) => match operands {
            [_] => segment_word(code, segment, number(0), offset),
            _ => {
                code.bytes(&[segment as u8]);
                binary(code, MOV.wide(), number(0), Place::Based(number(1), 0));
            }
        },
        Form::ThreadLocal(variable, kind) => thread_local(code, number(0), variable, kind),
        Form::X87Load(op, memory) => {
            unary(code, op, Place::memory(memory, operands, frame));
            unary(code, FSTP_EXTENDED, operands[0]);
        }
        Form::X87Store(op, memory) => {
            unary(code, FLD_EXTENDED, operands[0]);
            unary(code, op, Place::memory(memory, operands, frame));
        }
        Form::X87Binary(op) => {
            unary(code, FLD_EXTENDED, operands[1]);
            unary(code, FLD_EXTENDED, operands[2]);
            alone(code, op);
            unary(code, FSTP_EXTENDED, operands[0]);
        }
        Form::X87Truncate(offset) => truncate_extended(code, operands[0], offset),
        Form::Three(op) => vex(
            code,
            op,
            [number(0), number(operands.len() - 2)],
            last().into(),
            Immediate::NONE,
        ),
        Form::Blend(op) => vex(
            code,
            op,
            [number(0), number(1)],
            operands[2].into(),
            Immediate::byte(number(3) << 4),
        ),
        Form::Untied(op, immediate) => {
            vex(code, op, [number(0), number(1)], last().into(), immediate)
        }
        Form::UntiedSingle(op, immediate) => vex(
            code,
            op,
            [op.extension, number(0)],
            last().into(),
            immediate,
        ),
        Form::Fused(op, memory) => {
            let place = Place::memory(memory, operands, frame);
            vex(code, op, [number(0), number(2)], place, Immediate::NONE);
        }
        Form::UntiedCombine(op, memory) | Form::MaskedMove(op, memory) => vex(
            code,
            op,
            [number(0), number(1)],
            Place::memory(memory, operands, frame),
            Immediate::NONE,
        ),
        Form::Gather(op, scale) => {
            let base = scale.map(|scale| (number(4), scale));
            bytes::gather(code, op, [number(0), number(1), last().number()], base);
        }
        Form::JoinHalves => {
            let registers = [number(0), number(1)];
            vex(
                code,
                VINSERTF128,
                registers,
                last().into(),
                Immediate::byte(1),
            );
        }
        Form::UpperHalf => {
            let (wide, half) = (number(1), operands[0].into());
            vex(code, VEXTRACTF128, [wide, 0], half, Immediate::byte(1));
        }
        Form::Load(..)
        | Form::Store(..)
        | Form::Combine(..)
        | Form::Zero
        | Form::Registers(..)
        | Form::Single(..)
        | Form::OnMemory(..)
        | Form::Reversed(_) => {
            unreachable!("the caller encodes these")
        }
    }
}

/// SSE code runs slowly while upper halves are in use, so they are cleared before other code runs.
fn clear_upper_halves(code: &mut Assembler, are_needed: bool) {
    if code.has_wide_vectors && !are_needed {
        alone(code, VZEROUPPER);
    }
}

/// Encodes a tied SSE form with VEX, which reads the tied operand from any register.
pub fn encode_untied(code: &mut Assembler, form: &Form, operands: &[Location], source: u8) -> bool {
    let (first, frame) = (operands[0].number(), code.frame.anchor);
    let (op, registers, place, immediate) = match *form {
        Form::Registers(op, immediate) => (op, [first, source], operands[2].into(), immediate),
        Form::Combine(op, memory) => (
            op,
            [first, source],
            Place::memory(memory, operands, frame),
            Immediate::NONE,
        ),
        Form::Single(op, immediate) => (
            op,
            [op.extension, first],
            Place::Register(source),
            immediate,
        ),
        _ => return false,
    };
    let is_possible = code.is_extended && op.has(Traits::VECTOR);
    if is_possible {
        vex(code, op, registers, place, immediate);
    }
    is_possible
}

/// `lea result, [base + index + offset]`
pub fn sum(
    code: &mut Assembler,
    size: Size,
    result: Location,
    base: Register,
    index: Option<Register>,
    offset: i32,
) {
    let place = match index.map(Register::number) {
        None => Place::Based(base.number(), offset),
        // As a base, `rbp` and `r13` need an offset.
        Some(other) if base.number() & 7 == 5 => Place::Indexed {
            base: other,
            index: base.number(),
            scale: 1,
            offset,
        },
        Some(index) => Place::Indexed {
            base: base.number(),
            index,
            scale: 1,
            offset,
        },
    };
    binary(code, LEA.sized(size), result.number(), place);
}

/// The fewest instructions that fill some bytes and do nothing.
pub fn no_operations(code: &mut Assembler, mut bytes: usize) {
    const BY_LENGTH: [&[u8]; 9] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while bytes > 0 {
        let length = bytes.min(BY_LENGTH.len());
        code.bytes(BY_LENGTH[length - 1]);
        bytes -= length;
    }
}

/// Leaves the flags alone, which `xor` would not.
fn move_integer(code: &mut Assembler, register: u8, bits: u64) {
    if let Ok(low) = u32::try_from(bits) {
        with_register_in_opcode(code, MOV_WHOLE, register);
        code.bytes(&low.to_le_bytes());
    } else if let Ok(signed) = i32::try_from(bits as i64) {
        grouped(
            code,
            (MOV_NUMBER.wide(), Immediate::sized(Size::Quad, signed)),
            Place::Register(register),
        );
    } else {
        with_register_in_opcode(code, MOV_WHOLE.wide(), register);
        code.bytes(&bits.to_le_bytes());
    }
}

/// `bsr` and `bsf` give a bit's position, and set the zero flag if there is no such bit.
fn count_zeros(code: &mut Assembler, leading: bool, result: Location, source: Location) {
    let (scan, for_zero) = if leading { (BSR, 64 ^ 63) } else { (BSF, 64) };
    binary(code, scan.wide(), result.number(), source);
    move_integer(code, SCRATCH.number(), for_zero);
    condition::move_if(code, Flag::EQUAL, result, SCRATCH);
    if leading {
        grouped(code, Alu::Xor.with(Size::Double, 63), result);
    }
}

fn jump_through_table(code: &mut Assembler, index: u8, targets: &[Location]) {
    let table = code.add_jump_table(targets.iter().map(|target| target.label()));
    let base = SCRATCH.number();
    binary(code, LEA.wide(), base, Place::Pool(table));
    binary(
        code,
        MOVSXD,
        index,
        Place::Indexed {
            base,
            index,
            scale: 4,
            offset: 0,
        },
    );
    binary(code, Alu::Add.op(Size::Quad), index, SCRATCH);
    if code.requests.marks_targets {
        code.bytes(&[NOTRACK]);
    }
    unary(code, JMP, Place::Register(index));
}

/// `mov register, segment:[offset]`
fn segment_word(code: &mut Assembler, segment: Segment, register: u8, offset: i32) {
    code.bytes(&[
        segment as u8,
        0x48 | register >> 3 << 2,
        0x8b,
        (register & 7) << 3 | 4,
        0x25,
    ]);
    code.bytes(&offset.to_le_bytes());
}

/// The linker recognises these sequences, byte for byte, and may shorten them.
fn thread_local(code: &mut Assembler, register: u8, variable: Global, kind: RelocationKind) {
    let referent = Referent::Global(variable);
    match kind {
        RelocationKind::ThreadOffset32 | RelocationKind::SectionOffset32 => {
            if kind == RelocationKind::ThreadOffset32 {
                segment_word(code, Segment::Fs, register, 0);
            }
            // add register, offset
            code.bytes(&[0x48 | register >> 3, 0x81, 0xc0 | register & 7]);
            code.relocated_field(kind, referent, 0);
        }
        RelocationKind::ThreadOffsetEntry32 => {
            segment_word(code, Segment::Fs, register, 0);
            binary(
                code,
                Alu::Add.op(Size::Quad),
                register,
                Place::Symbol(referent, kind, 0),
            );
        }
        _ => {
            code.bytes(&[0x66]);
            binary(
                code,
                LEA.wide(),
                RDI.number(),
                Place::Symbol(referent, kind, 0),
            );
            code.bytes(&[0x66, 0x66, 0x48, 0xe8]);
            code.distance_field(
                RelocationKind::Call32,
                Referent::Runtime("__tls_get_addr"),
                0,
                0,
            );
        }
    }
}

/// `fistp` rounds as the control word says, so that is changed around it.
fn truncate_extended(code: &mut Assembler, source: Location, offset: i32) {
    const TOWARD_ZERO: i32 = 0xc00;

    let [result, old, new] = [0, 8, 10].map(|field| Location::Slot(offset + field));
    unary(code, FNSTCW, old);
    unary(code, FNSTCW, new);
    grouped(code, Alu::Or.with(Size::Word, TOWARD_ZERO), new);
    unary(code, FLD_EXTENDED, source);
    unary(code, FLDCW, new);
    unary(code, FISTP, result);
    unary(code, FLDCW, old);
}
