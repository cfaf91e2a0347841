//! The byte layout of one instruction: prefixes, opcode, ModRM, SIB, displacement, immediate.

use lindworm_code::{Referent, RelocationKind};
use lindworm_codegen::{Assembler, CodeLabel, FrameAnchor, Late, Location};

use crate::form::{Anchor, Flag, Immediate, Memory};
use crate::registers::RSP;
use crate::table::{Op, Traits};

/// Two values of the ModRM byte's second field, which name no base.
const HAS_SIB: u8 = 4;
const RIP_RELATIVE: u8 = 5;

/// What the ModRM byte's second field names. Registers go by their numbers.
#[derive(Clone, Copy, Debug)]
pub enum Place {
    Register(u8),
    /// `[base + offset]`
    Based(u8, i32),
    /// `[base + index * scale + offset]`
    Indexed {
        base: u8,
        index: u8,
        scale: u8,
        offset: i32,
    },
    /// At an offset from the frame's locals.
    Slot(i32),
    /// At an offset in the function's pool.
    Pool(i32),
    /// At an offset from a symbol, or in the table entry for one.
    Symbol(Referent, RelocationKind, i32),
}

impl From<Location> for Place {
    #[inline]
    fn from(location: Location) -> Self {
        match location {
            Location::Slot(offset) => Self::Slot(offset),
            _ => Self::Register(location.number()),
        }
    }
}

impl Place {
    /// A memory operand, whose registers end the list.
    #[inline]
    pub fn memory(memory: Memory, operands: &[Location], frame: FrameAnchor) -> Self {
        let Memory {
            scale, mut offset, ..
        } = memory;
        let from_end = |back: usize| operands[operands.len() - back].number();
        let base = match memory.anchor {
            Anchor::Locals | Anchor::Incoming => {
                offset += if memory.anchor == Anchor::Locals {
                    frame.locals
                } else {
                    frame.incoming
                };
                frame.register.number()
            }
            Anchor::Operand => from_end(1 + usize::from(scale != 0)),
            Anchor::StackPointer => RSP.number(),
            Anchor::Pool => return Self::Pool(offset),
            Anchor::Symbol(global) => {
                return Self::Symbol(Referent::Global(global), RelocationKind::Relative32, offset);
            }
        };
        match scale {
            0 => Self::Based(base, offset),
            _ => Self::Indexed {
                base,
                index: from_end(1),
                scale,
                offset,
            },
        }
    }

    #[inline]
    fn resolved(self, frame: FrameAnchor) -> Self {
        match self {
            Self::Slot(offset) => Self::Based(frame.register.number(), offset + frame.locals),
            _ => self,
        }
    }

    /// The bits that REX.X and REX.B hold.
    #[inline]
    fn high_bits(self) -> u8 {
        match self {
            Self::Register(base) | Self::Based(base, _) => base >> 3,
            Self::Indexed { base, index, .. } => index >> 3 << 1 | base >> 3,
            _ => 0,
        }
    }
}

/// Up to eight bytes, gathered in a register so that one store writes them.
#[derive(Clone, Copy, Default)]
struct Head {
    bytes: u64,
    length: usize,
}

impl Head {
    #[inline]
    fn push(&mut self, byte: u8) {
        self.push_if(true, byte);
    }

    /// Pushes without a branch: prefixes come and go too unevenly to be predicted.
    #[inline]
    fn push_if(&mut self, wanted: bool, byte: u8) {
        self.bytes |= (u64::from(byte) * u64::from(wanted)) << (8 * self.length);
        self.length += usize::from(wanted);
    }
}

/// `op register, place, immediate`
#[inline]
pub fn instruction(code: &mut Assembler, op: Op, register: u8, place: Place, immediate: Immediate) {
    if !is_unprefixed(op) {
        return prefixed(code, op, register, place, immediate);
    }
    unprefixed(code, Head::default(), op, register, place, immediate);
}

#[inline(always)]
pub fn is_unprefixed(op: Op) -> bool {
    op.prefix == 0 && !op.traits.intersects(Traits::VECTOR | Traits::LOCKED)
}

/// `op register, [base + offset]` without a prefix: the commonest case, in one store.
#[inline(never)]
pub fn based(code: &mut Assembler, op: Op, register: u8, base: u8, offset: i32) {
    if base & 7 == HAS_SIB || op.map > 1 {
        return binary(code, op, register, Place::Based(base, offset));
    }
    let has_offset = (offset != 0) | (base & 7 == RIP_RELATIVE);
    let mode = u8::from(has_offset) + u8::from(i8::try_from(offset).is_err());
    let fields = mode << 6 | (register & 7) << 3 | base & 7;
    let rest = u64::from(fields) | u64::from(offset as u32) << 8;
    let rex = register >> 3 << 2 | base >> 3;
    with_opcode(code, op, rex, register >= 4, rest, 1 + mode * mode);
}

/// All that comes before the ModRM byte of a short `op register, [base + offset]`, worked out while
/// compiling: by the register's upper two bits and the base's highest.
pub struct Heads {
    op: Op,
    /// Up to three bytes, below their length in bits.
    table: [u32; 8],
}

impl Heads {
    pub const fn of(op: Op) -> Self {
        let (mut table, mut index) = ([0; 8], 0);
        while index < 8 {
            let rex = (op.has(Traits::WIDE) as u8) << 3 | index & 5;
            let has_rex = rex != 0 || op.has(Traits::BYTES) && index >= 2;
            let parts = [
                (op.prefix != 0, op.prefix),
                (has_rex, 0x40 | rex),
                (op.map == 1, 0x0f),
                (true, op.code),
            ];
            let (mut head, mut bits, mut next) = (0, 0, 0);
            while next < parts.len() {
                if let (true, byte) = parts[next] {
                    (head, bits) = (head | (byte as u32) << bits, bits + 8);
                }
                next += 1;
            }
            assert!(bits <= 24 && op.map <= 1 && !op.has(Traits::VECTOR));
            (table[index as usize], index) = (bits << 24 | head, index + 1);
        }
        Self { op, table }
    }

    /// The same bytes as [`binary`] gives.
    #[inline(never)]
    pub fn encode(&self, code: &mut Assembler, register: u8, base: u8, offset: i32) {
        if base & 7 == HAS_SIB {
            return self.encode_at(code, register, Place::Based(base, offset));
        }
        let head = self.table[usize::from(register >> 1 & 6 | base >> 3 & 1)];
        let has_offset = (offset != 0) | (base & 7 == RIP_RELATIVE);
        let mode = u32::from(has_offset) + u32::from(i8::try_from(offset).is_err());
        let fields = mode << 6 | u32::from((register & 7) << 3 | base & 7);
        let (rest, bits) = (
            u64::from(fields) | u64::from(offset as u32) << 8,
            head >> 24,
        );
        code.word(
            u64::from(head & 0xff_ffff) | rest << bits,
            (bits / 8 + 1 + mode * mode) as usize,
        );
    }

    /// For any other place.
    #[inline(never)]
    pub fn encode_at(&self, code: &mut Assembler, register: u8, place: Place) {
        binary(code, self.op, register, place);
    }
}

/// `op register, other, immediate` on words, likewise.
#[inline(never)]
pub fn between(code: &mut Assembler, op: Op, register: u8, other: u8, immediate: Immediate) {
    if !is_unprefixed(op) || op.map > 1 {
        return prefixed(code, op, register, Place::Register(other), immediate);
    }
    let fields = 0xc0 | (register & 7) << 3 | other & 7;
    let rest = u64::from(fields) | u64::from(immediate.value as u32) << 8;
    let rex = register >> 3 << 2 | other >> 3;
    with_opcode(
        code,
        op,
        rex,
        register | other >= 4,
        rest,
        1 + immediate.bytes,
    );
}

/// Writes any REX prefix, an opcode of one or two bytes, and up to five more.
#[inline(always)]
fn with_opcode(
    code: &mut Assembler,
    op: Op,
    high_bits: u8,
    names_high_byte: bool,
    rest: u64,
    length: u8,
) {
    let (mut bytes, mut length) = (rest << 8 | u64::from(op.code), usize::from(length) + 1);
    if op.map != 0 {
        (bytes, length) = (bytes << 8 | 0x0f, length + 1);
    }
    let rex = u8::from(op.has(Traits::WIDE)) << 3 | high_bits;
    let has_rex = (rex != 0) | (op.has(Traits::BYTES) & names_high_byte);
    let bytes = std::hint::select_unpredictable(has_rex, bytes << 8 | u64::from(0x40 | rex), bytes);
    code.word(bytes, length + usize::from(has_rex));
}

#[inline(never)]
fn prefixed(code: &mut Assembler, op: Op, register: u8, place: Place, immediate: Immediate) {
    if op.has(Traits::VECTOR)
        && (code.is_extended || op.traits.intersects(Traits::LONG | Traits::EXTENDED))
    {
        let source = if op.has(Traits::MERGES) { register } else { 0 };
        return vex(code, op, [register, source], place, immediate);
    }
    let mut head = Head::default();
    head.push_if(op.has(Traits::LOCKED), 0xf0);
    head.push_if(op.prefix != 0, op.prefix);
    unprefixed(code, head, op, register, place, immediate);
}

/// All that follows the prefixes, which are in `head`.
#[inline(always)]
fn unprefixed(
    code: &mut Assembler,
    mut head: Head,
    op: Op,
    register: u8,
    place: Place,
    immediate: Immediate,
) {
    let place = place.resolved(code.frame.anchor);
    let rex = u8::from(op.has(Traits::WIDE)) << 3 | register >> 3 << 2 | place.high_bits();
    let names_high_byte = register >= 4 || matches!(place, Place::Register(4..));
    head.push_if(
        rex != 0 || op.has(Traits::BYTES) && names_high_byte,
        0x40 | rex,
    );
    head.push_if(op.map != 0, 0x0f);
    if op.map > 1 {
        head.push(0x34 + 2 * op.map);
    }
    head.push(op.code);
    finish(code, head, register, place, immediate);
}

/// `op register, place`
pub fn binary(code: &mut Assembler, op: Op, register: u8, place: impl Into<Place>) {
    instruction(code, op, register, place.into(), Immediate::NONE);
}

/// `op place, immediate`
pub fn grouped(code: &mut Assembler, (op, immediate): (Op, Immediate), place: impl Into<Place>) {
    instruction(code, op, op.extension, place.into(), immediate);
}

/// `op place`
pub fn unary(code: &mut Assembler, op: Op, place: impl Into<Place>) {
    grouped(code, (op, Immediate::NONE), place);
}

/// `op register, second, place, immediate`, with zero for a `second` that the instruction lacks.
pub fn vex(
    code: &mut Assembler,
    op: Op,
    [register, second]: [u8; 2],
    place: Place,
    immediate: Immediate,
) {
    let (place, mut head) = (place.resolved(code.frame.anchor), Head::default());
    vex_head(&mut head, op, [register, second], place.high_bits());
    finish(code, head, register, place, immediate);
}

fn vex_head(head: &mut Head, op: Op, [register, second]: [u8; 2], high_bits: u8) {
    let prefix = [0, 0x66, 0xf3, 0xf2]
        .iter()
        .position(|&each| each == op.prefix)
        .expect("a known prefix") as u8;
    let last = (!second & 15) << 3 | u8::from(op.has(Traits::LONG)) << 2 | prefix;
    let inverted = !(register >> 3 << 2 | high_bits) << 5;
    if op.map == 1 && high_bits == 0 && !op.has(Traits::WIDE) {
        head.push(0xc5);
        head.push(inverted & 0x80 | last);
    } else {
        head.push(0xc4);
        head.push(inverted | op.map);
        head.push(u8::from(op.has(Traits::WIDE)) << 7 | last);
    }
    head.push(op.code);
}

/// `op register, [base + indices * scale], mask`, where the indices are a vector.
pub fn gather(
    code: &mut Assembler,
    op: Op,
    [register, mask, indices]: [u8; 3],
    base_and_scale: Option<(u8, u8)>,
) {
    if let Some((base, scale)) = base_and_scale {
        let place = Place::Indexed {
            base,
            index: indices,
            scale,
            offset: 0,
        };
        return vex(code, op, [register, mask], place, Immediate::NONE);
    }
    let mut head = Head::default();
    vex_head(&mut head, op, [register, mask], indices >> 3 << 1);
    head.push((register & 7) << 3 | 4);
    head.push((indices & 7) << 3 | 5);
    code.word(head.bytes, head.length);
    code.bytes(&[0; 4]);
}

/// Writes the head, and all that follows the opcode.
#[inline(always)]
fn finish(code: &mut Assembler, mut head: Head, register: u8, place: Place, immediate: Immediate) {
    let register = (register & 7) << 3;
    // Most instructions that touch memory have a near offset from a plain base, and nothing more.
    if let (Place::Based(base, offset @ -128..128), 0) = (place, immediate.bytes)
        && base & 7 != HAS_SIB
        && offset != 0
    {
        head.push(0x40 | register | base & 7);
        head.push(offset as u8);
        return code.word(head.bytes, head.length);
    }
    let (base, sib, offset) = match place {
        Place::Register(number) => {
            head.push(0xc0 | register | number & 7);
            code.word(head.bytes, head.length);
            return code.word(immediate.value as u64, immediate.bytes.into());
        }
        Place::Based(base, offset) => (base & 7, (base & 7 == HAS_SIB).then_some(0x20), offset),
        Place::Indexed {
            base,
            index,
            scale,
            offset,
        } => (
            base & 7,
            Some((scale.ilog2() as u8) << 6 | (index & 7) << 3),
            offset,
        ),
        Place::Slot(_) => unreachable!("it has been resolved"),
        Place::Pool(offset) | Place::Symbol(_, _, offset) => {
            head.push(register | RIP_RELATIVE);
            code.word(head.bytes, head.length);
            match place {
                Place::Symbol(referent, kind, _) => {
                    code.distance_field(kind, referent, offset, immediate.bytes)
                }
                _ => {
                    let end = code.offset() as i32 + 4 + i32::from(immediate.bytes);
                    code.late_field(Late::Pool, offset - end)
                }
            }
            return code.word(immediate.value as u64, immediate.bytes.into());
        }
    };
    let is_long = i8::try_from(offset).is_err();
    let has_offset = offset != 0 || base == RIP_RELATIVE;
    let mode = u8::from(has_offset) + u8::from(is_long);
    head.push(mode << 6 | register | if sib.is_some() { HAS_SIB } else { base });
    head.push_if(sib.is_some(), sib.unwrap_or(0) | base);
    code.word(head.bytes, head.length);
    let offset_bytes = usize::from(mode * mode);
    let offset = u64::from(offset as u32) & ((1 << (8 * offset_bytes)) - 1);
    let tail = offset | (immediate.value as u64) << (8 * offset_bytes);
    code.word(tail, offset_bytes + usize::from(immediate.bytes));
}

/// An instruction whose register is the low bits of its last opcode byte.
pub fn with_register_in_opcode(code: &mut Assembler, op: Op, register: u8) {
    let rex = u8::from(op.has(Traits::WIDE)) << 3 | register >> 3;
    let mut head = Head::default();
    head.push_if(rex != 0, 0x40 | rex);
    head.push_if(op.map != 0, 0x0f);
    head.push(op.code | register & 7);
    code.word(head.bytes, head.length);
}

/// An instruction without operands.
#[inline(always)]
pub fn alone(code: &mut Assembler, op: Op) {
    let mut head = Head::default();
    if op.has(Traits::EXTENDED) {
        vex_head(&mut head, op, [0, 0], 0);
    } else {
        head.push_if(op.prefix != 0, op.prefix);
        head.push_if(op.has(Traits::WIDE), 0x48);
        head.push_if(op.map != 0, 0x0f);
        head.push(op.code);
    }
    head.push_if(op.extension != 0, op.extension);
    code.word(head.bytes, head.length);
}

/// A jump, if a flag is set or always. It is short if it is known to go only a little way.
#[inline]
pub fn jump(code: &mut Assembler, flag: Option<Flag>, to: CodeLabel) {
    let short = flag.map_or(0xeb, |flag| 0x70 | flag.0);
    let start = code.offset();
    let behind = code
        .label_offset(to)
        .map(|target| i64::from(target) - i64::from(start + 2));
    if let Some(distance) = behind
        .and_then(|distance| i8::try_from(distance).ok())
        .filter(|_| !code.frame.is_final)
    {
        return code.bytes(&[short, distance as u8]);
    }
    match flag {
        Some(flag) => code.word(u64::from(0x80 | flag.0) << 8 | 0x0f, 2),
        None => code.word(0xe9, 1),
    }
    code.late_field(Late::Label(to), -4 - code.offset() as i32);
    code.note_jump(start, to, short);
}
