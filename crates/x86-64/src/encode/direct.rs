//! The usual instructions on words, encoded without a form.

use lindworm_code::{Referent, RelocationKind};
use lindworm_codegen::{Assembler, CodeLabel, EncodeDirectly, Register, Site, Source};
use lindworm_ir::{Global, IntPredicate, Opcode};

use super::bytes::{self, Heads, Place, between};
use super::{frame, move_integer};
use crate::X86;
use crate::form::{Flag, Immediate};
use crate::table::*;

static LOADS: [Heads; 4] = [
    Heads::of(MOVZX_BYTE),
    Heads::of(MOVZX_WORD),
    Heads::of(MOV),
    Heads::of(MOV.wide()),
];
static STORES: [Heads; 4] = [
    Heads::of(MOV_INTO.sized(Size::Byte)),
    Heads::of(MOV_INTO.sized(Size::Word)),
    Heads::of(MOV_INTO),
    Heads::of(MOV_INTO.wide()),
];
static ADDRESSES: Heads = Heads::of(LEA.wide());

#[inline(always)]
fn place(
    Site {
        base,
        index,
        offset,
    }: Site,
) -> Place {
    match index {
        None => Place::Based(base.number(), offset),
        Some((index, scale)) => Place::Indexed {
            base: base.number(),
            index: index.number(),
            scale,
            offset,
        },
    }
}

#[inline(always)]
fn access(code: &mut Assembler, heads: &Heads, register: Register, site: Site) {
    match site.index {
        None => heads.encode(code, register.number(), site.base.number(), site.offset),
        Some(_) => heads.encode_at(code, register.number(), place(site)),
    }
}

/// The one for 8, 16, 32 or 64 bits.
#[inline(always)]
fn by_width(heads: &[Heads; 4], bits: u32) -> &Heads {
    &heads[(bits.trailing_zeros() as usize + 1) % 4]
}

/// `op register, immediate`
#[inline(always)]
fn with_number(code: &mut Assembler, (op, immediate): (Op, Immediate), register: Register) {
    between(code, op, op.extension, register.number(), immediate);
}

/// `op first, second`
#[inline(always)]
fn with_register(code: &mut Assembler, op: Op, first: Register, second: Register) {
    between(code, op, first.number(), second.number(), Immediate::NONE);
}

#[inline(always)]
fn size(bits: u32) -> Size {
    Size::exactly(bits).expect("the size of a word")
}

impl EncodeDirectly for X86 {
    const ENCODES_DIRECTLY: bool = true;

    #[inline(always)]
    fn load_directly(code: &mut Assembler, to: Register, bits: u32, from: Site) {
        if bits == 128 {
            return bytes::binary(code, MOVUPS, to.number(), place(from));
        }
        access(code, by_width(&LOADS, bits), to, from);
    }

    #[inline(always)]
    fn store_directly(code: &mut Assembler, from: Source, bits: u32, to: Site) {
        match from {
            Source::Register(from) if bits == 128 => {
                bytes::binary(code, MOVUPS_INTO, from.number(), place(to))
            }
            Source::Register(from) => access(code, by_width(&STORES, bits), from, to),
            Source::Number(number) => {
                let size = size(bits);
                bytes::grouped(
                    code,
                    (MOV_NUMBER.sized(size), Immediate::sized(size, number)),
                    place(to),
                );
            }
        }
    }

    #[inline]
    fn address_directly(code: &mut Assembler, to: Register, site: Site) {
        access(code, &ADDRESSES, to, site);
    }

    fn global_directly(code: &mut Assembler, to: Register, global: Global, is_near: bool) {
        let (op, kind) = if is_near {
            (LEA, RelocationKind::Relative32)
        } else {
            (MOV, RelocationKind::TableEntry32)
        };
        bytes::binary(
            code,
            op.wide(),
            to.number(),
            Place::Symbol(Referent::Global(global), kind, 0),
        );
    }

    #[inline]
    fn integer_directly(code: &mut Assembler, to: Register, bits: u64) {
        match bits {
            0 => with_register(code, Alu::Xor.op(Size::Double), to, to),
            _ => move_integer(code, to.number(), bits),
        }
    }

    #[inline]
    fn extend_directly(
        code: &mut Assembler,
        to: Register,
        from: Register,
        bits: u32,
        signed: bool,
    ) {
        with_register(
            code,
            extension(bits, signed).expect("the size of a word"),
            to,
            from,
        );
    }

    #[inline]
    fn updates_directly(opcode: Opcode, number: Option<i32>) -> bool {
        match opcode {
            // These masks are extensions.
            Opcode::And => !matches!(number, Some(0xff | 0xffff)),
            Opcode::Shl | Opcode::LShr | Opcode::AShr => number.is_some(),
            Opcode::Mul => number.is_none(),
            _ => Alu::of(opcode).is_some(),
        }
    }

    #[inline]
    fn update_directly(
        code: &mut Assembler,
        opcode: Opcode,
        bits: u32,
        left: Register,
        right: Source,
    ) {
        let size = Size::holding(bits);
        match (Alu::of(opcode), right) {
            (Some(alu), Source::Register(right)) => with_register(code, alu.op(size), left, right),
            (Some(alu), Source::Number(number)) => with_number(code, alu.with(size, number), left),
            (None, Source::Register(right)) => with_register(code, IMUL.sized(size), left, right),
            (None, Source::Number(amount)) => {
                let op = match opcode {
                    Opcode::Shl => SHL_NUMBER,
                    Opcode::LShr => SHR_NUMBER,
                    _ => SAR_NUMBER,
                };
                with_number(
                    code,
                    (op.sized(size), Immediate::byte(amount as u8 & 63)),
                    left,
                );
            }
        }
    }

    #[inline]
    fn multiplies_directly(factor: i32) -> bool {
        // An address does these.
        !matches!(factor, 3 | 5 | 9)
    }

    fn multiply_directly(
        code: &mut Assembler,
        bits: u32,
        to: Register,
        from: Register,
        factor: i32,
    ) {
        let size = Size::holding(bits);
        between(
            code,
            IMUL_NUMBER.sized(size),
            to.number(),
            from.number(),
            Immediate::sized(size, factor),
        );
    }

    fn trap_directly(code: &mut Assembler) {
        bytes::alone(code, UD2);
    }

    #[inline]
    fn jump_directly(code: &mut Assembler, to: CodeLabel) {
        bytes::jump(code, None, to);
    }

    #[inline]
    fn branch_directly(
        code: &mut Assembler,
        predicate: IntPredicate,
        bits: u32,
        left: Register,
        right: Source,
        to: CodeLabel,
    ) {
        let size = size(bits);
        match right {
            Source::Register(right) => with_register(code, Alu::Cmp.op(size), left, right),
            Source::Number(0) => with_register(code, TEST.sized(size), left, left),
            Source::Number(number) => with_number(code, Alu::Cmp.with(size, number), left),
        }
        bytes::jump(code, Some(Flag::of(predicate)), to);
    }

    fn branch_on_bit_directly(code: &mut Assembler, word: Register, bit: bool, to: CodeLabel) {
        with_number(
            code,
            (TEST_NUMBER.sized(Size::Byte), Immediate::byte(1)),
            word,
        );
        bytes::jump(
            code,
            Some(if bit { Flag::NOT_EQUAL } else { Flag::EQUAL }),
            to,
        );
    }

    #[inline]
    fn call_directly(code: &mut Assembler, callee: Referent, unwind: Option<CodeLabel>) {
        let start = code.offset();
        code.bytes(&[0xe8]);
        code.distance_field(RelocationKind::Call32, callee, 0, 0);
        if let Some(pad) = unwind {
            code.call_site(start, pad);
        }
    }

    #[inline]
    fn return_directly(code: &mut Assembler) {
        frame::leave(code, &[]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_encoders_give_the_general_bytes() {
        let [mut short, mut general] = [(); 2].map(|()| Assembler::default());
        for (register, other) in
            (0..16).flat_map(|register| (0..16).map(move |other| (register, other)))
        {
            for offset in [0, 1, -128, 127, 128, -129, i32::MAX, i32::MIN] {
                for heads in LOADS.iter().chain(&STORES).chain([&ADDRESSES]) {
                    heads.encode(&mut short, register, other, offset);
                    heads.encode_at(&mut general, register, Place::Based(other, offset));
                }
                for op in [MOVZX_BYTE, MOV.wide(), MOV_INTO.sized(Size::Byte)] {
                    bytes::based(&mut short, op, register, other, offset);
                    bytes::binary(&mut general, op, register, Place::Based(other, offset));
                }
            }
            for size in [Size::Byte, Size::Word, Size::Double, Size::Quad] {
                for (op, immediate) in [
                    Alu::Cmp.with(size, -5),
                    Alu::Add.with(size, 100),
                    (Alu::Sub.op(size), Immediate::NONE),
                ] {
                    between(&mut short, op, register, other, immediate);
                    bytes::instruction(
                        &mut general,
                        op,
                        register,
                        Place::Register(other),
                        immediate,
                    );
                }
            }
        }
        assert!(short.function.bytes == general.function.bytes);
    }
}
