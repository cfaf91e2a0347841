//! Loads, stores and addresses. Two neighbouring accesses to neighbouring bytes become a pair.

use lindworm_code::{InstructionField, Referent, RelocationKind};
use lindworm_codegen::{Assembler, Late, Location, ThreadAccess};
use lindworm_ir::Global;

use super::{emit, fields, integer, late};
use crate::form::{A, Access, Alu, Anchor, Extension, Memory, Size};
use crate::opcodes::*;
use crate::registers::{SCRATCH, SECOND_SCRATCH, STACK_POINTER};

/// The kinds of address, of which an unscaled offset is the default.
const SCALED_OFFSET: u32 = 1 << 24;
const INDEXED: u32 = 0x0020_0800;
const SCALED_INDEX: u32 = 1 << 12;

pub const WORD: Access = Access {
    log: 3,
    is_vector: false,
    signed: false,
    may_pair: false,
};

/// A load or store with an unscaled offset.
#[inline]
pub fn single(is_load: bool, access: Access) -> u32 {
    let kind = match access.signed {
        true => 2,
        false => u32::from(is_load) | u32::from(access.log) >> 2 << 1,
    };
    0x3800_0000 | u32::from(access.log & 3) << 30 | u32::from(access.is_vector) << 26 | kind << 22
}

/// `ldp` or `stp`, without the bits that say how the offset is used.
pub fn pair(is_load: bool, access: Access, [first, second]: [u8; 2], base: u8, offset: i32) -> u32 {
    let size = u32::from(access.log - 2) << u32::from(!access.is_vector);
    let kind = size << 30 | u32::from(access.is_vector) << 26 | u32::from(is_load) << 22;
    let offset = ((offset >> access.log) as u32 & 0x7f) << 15;
    0x2800_0000 | kind | offset | u32::from(second) << A | fields(first, base, 0)
}

/// The fields for an offset, if one instruction can hold it.
#[inline]
fn offset_fields(access: Access, offset: i32) -> Option<u32> {
    let scaled = (offset as u32).rotate_right(access.log.into());
    match offset {
        _ if scaled < 0x1000 => Some(SCALED_OFFSET | scaled << 10),
        -256..256 => Some((offset as u32 & 0x1ff) << 12),
        _ => None,
    }
}

/// Turns the instruction that ends here into a pair with this access, if there is such a pair.
fn merge(
    code: &mut Assembler,
    is_load: bool,
    access: Access,
    register: u8,
    base: u8,
    offset: i32,
) -> Option<()> {
    let last = code.function.bytes.last_chunk_mut()?;
    let (word, bytes) = (u32::from_le_bytes(*last), 1 << access.log);
    let (other, common) = (
        word as u8 & 31,
        single(is_load, access) | fields(0, base, 0),
    );
    let is_at = |offset| offset_fields(access, offset).is_some_and(|at| word & !31 == common | at);
    let (registers, offset) = match is_at(offset - bytes) {
        true => ([other, register], offset - bytes),
        false => is_at(offset + bytes).then_some(([register, other], offset))?,
    };
    let depends = is_load && (other == register || other == base && !access.is_vector);
    let fits = offset % bytes == 0 && (-64..64).contains(&(offset / bytes));
    (fits && !depends).then(|| {
        *last = (pair(is_load, access, registers, base, offset) | SCALED_OFFSET).to_le_bytes()
    })
}

#[inline]
pub fn based(
    code: &mut Assembler,
    is_load: bool,
    access: Access,
    register: u8,
    base: u8,
    offset: i32,
) {
    let word = single(is_load, access);
    let Some(at) = offset_fields(access, offset) else {
        let low = Some(offset & 0xfff)
            .filter(|&low| offset_fields(access, low).is_some())
            .unwrap_or(0);
        integer::add(code, Size::X, SCRATCH, base, offset - low);
        let at = offset_fields(access, low).expect("it fits");
        return emit(code, word | at | fields(register, SCRATCH, 0));
    };
    let may_pair = access.may_pair && access.log >= 2;
    if may_pair
        && code.mergeable_end == Some(code.offset())
        && merge(code, is_load, access, register, base, offset).is_some()
    {
        code.mergeable_end = None;
        return;
    }
    emit(code, word | at | fields(register, base, 0));
    code.mergeable_end = may_pair.then(|| code.offset());
}

pub fn slot(code: &mut Assembler, is_load: bool, access: Access, register: u8, offset: i32) {
    let anchor = code.frame.anchor;
    based(
        code,
        is_load,
        access,
        register,
        anchor.register.number(),
        anchor.locals + offset,
    );
}

/// The base register and the offset of a place on the stack.
#[inline]
fn on_stack(code: &Assembler, Memory { anchor, offset }: Memory) -> (u8, i32) {
    let frame = code.frame.anchor;
    match anchor {
        Anchor::Locals => (frame.register.number(), frame.locals + offset),
        Anchor::Incoming => (frame.register.number(), frame.incoming + offset),
        _ => (STACK_POINTER, offset),
    }
}

#[inline]
pub fn transfer(
    code: &mut Assembler,
    is_load: bool,
    access: Access,
    register: u8,
    memory: Memory,
    operands: &[Location],
) {
    let from_end = |position: usize| operands[operands.len() - position].number();
    let (base, offset) = match memory.anchor {
        Anchor::Operand => (from_end(1), memory.offset),
        Anchor::Locals | Anchor::Incoming | Anchor::StackPointer => on_stack(code, memory),
        Anchor::Indexed {
            extension,
            is_scaled,
        } => {
            let index = INDEXED | extension.option() | if is_scaled { SCALED_INDEX } else { 0 };
            return emit(
                code,
                single(is_load, access) | index | fields(register, from_end(2), from_end(1)),
            );
        }
        Anchor::Pool if is_load && access.is_vector && late::is_near(code) => {
            let word =
                LDR_LITERAL_VECTOR | u32::from(access.log - 2) << 30 | fields(register, 0, 0);
            return late::relative(code, word, Late::Pool, memory.offset);
        }
        Anchor::Pool => {
            late::pool_address(code, SCRATCH, memory.offset);
            (SCRATCH, 0)
        }
        Anchor::Symbol(global) => {
            let word = single(is_load, access) | SCALED_OFFSET | fields(register, SCRATCH, 0);
            let words = [
                (InstructionField::Page, ADRP | fields(SCRATCH, 0, 0)),
                (InstructionField::AccessOffset(access.log), word),
            ];
            return relocated(code, Referent::Global(global), memory.offset, words);
        }
    };
    based(code, is_load, access, register, base, offset);
}

/// Instructions that each hold a part of one address.
pub fn relocated<const COUNT: usize>(
    code: &mut Assembler,
    referent: Referent,
    addend: i32,
    words: [(InstructionField, u32); COUNT],
) {
    for (field, word) in words {
        code.relocate(RelocationKind::AArch64(field), referent, addend);
        emit(code, word);
    }
}

fn page(register: u8) -> u32 {
    ADRP | fields(register, 0, 0)
}

fn add_offset(register: u8) -> u32 {
    Size::X.of(ADD_IMMEDIATE) | fields(register, register, 0)
}

fn load_entry(register: u8, base: u8) -> u32 {
    single(true, WORD) | SCALED_OFFSET | fields(register, base, 0)
}

fn near(code: &mut Assembler, register: u8, referent: Referent, addend: i32) {
    let words = [
        (InstructionField::Page, page(register)),
        (InstructionField::Offset, add_offset(register)),
    ];
    relocated(code, referent, addend, words);
}

pub fn address(code: &mut Assembler, register: u8, memory: Memory) {
    match memory.anchor {
        Anchor::Symbol(global) => near(code, register, Referent::Global(global), memory.offset),
        Anchor::Pool => late::pool_address(code, register, memory.offset),
        _ => {
            let (base, offset) = on_stack(code, memory);
            integer::add(code, Size::X, register, base, offset);
        }
    }
}

pub fn symbol(code: &mut Assembler, register: u8, referent: Referent) {
    if let Referent::Label(_) = referent {
        return near(code, register, referent, 0);
    }
    let words = [
        (InstructionField::EntryPage, page(register)),
        (
            InstructionField::EntryOffset,
            load_entry(register, register),
        ),
    ];
    relocated(code, referent, 0, words);
}

/// The linker recognises these sequences, and may shorten them.
pub fn thread_local(code: &mut Assembler, register: u8, variable: Global, access: ThreadAccess) {
    use InstructionField::*;
    let referent = Referent::Global(variable);
    match access {
        ThreadAccess::Offset => {
            emit(code, MRS_THREAD | fields(register, 0, 0));
            let words = [
                (ThreadHigh, add_offset(register) | 1 << 22),
                (ThreadLow, add_offset(register)),
            ];
            return relocated(code, referent, 0, words);
        }
        ThreadAccess::OffsetEntry => {
            let words = [
                (ThreadEntryPage, page(register)),
                (ThreadEntryOffset, load_entry(register, register)),
            ];
            relocated(code, referent, 0, words);
        }
        ThreadAccess::Getter | ThreadAccess::Indexed => {
            relocated(
                code,
                referent,
                0,
                [
                    (DescriptorPage, page(0)),
                    (DescriptorLoad, load_entry(0, 0)),
                ],
            );
            emit(code, load_entry(1, 0));
            return emit(code, BLR | fields(0, 1, 0));
        }
        ThreadAccess::Descriptor => {
            let words = [
                (DescriptorPage, page(0)),
                (DescriptorLoad, load_entry(1, 0)),
                (DescriptorOffset, add_offset(0)),
                (DescriptorCall, BLR | fields(0, 1, 0)),
            ];
            relocated(code, referent, 0, words);
        }
    }
    emit(code, MRS_THREAD | fields(SCRATCH, 0, 0));
    emit(
        code,
        Size::X.of(Alu::Add as u32) | fields(register, register, SCRATCH),
    );
}

pub fn jump_through_table(code: &mut Assembler, index: u8, targets: &[Location]) {
    let table = code.add_jump_table(targets.iter().map(|target| target.label()));
    late::pool_address(code, SCRATCH, table);
    let entry = single(
        true,
        Access {
            log: 2,
            signed: true,
            ..WORD
        },
    );
    let indexed = INDEXED | Extension::NONE.option() | SCALED_INDEX;
    emit(
        code,
        entry | indexed | fields(SECOND_SCRATCH, SCRATCH, index),
    );
    emit(
        code,
        Size::X.of(Alu::Add as u32) | fields(SCRATCH, SCRATCH, SECOND_SCRATCH),
    );
    emit(code, BR | fields(0, SCRATCH, 0));
}
