//! Arithmetic on words.

use lindworm_codegen::{Address, Base, Class, SelectInteger, Term, Virtual, WordOperation};
use lindworm_ir::Opcode;

use super::memory::read;
use super::{Emitter, can_use, from_source, immediate, two_address};
use crate::X86;
use crate::form::*;
use crate::registers::{RAX, RCX, RDX};
use crate::table::*;

/// The instructions for a shift or a rotation.
struct Shift {
    by_number: Op,
    by_cl: Op,
    /// The one that takes the amount in any register.
    by_any: Option<Op>,
}

impl Shift {
    const ROTATE_LEFT: &Self = &Self::new(ROL_NUMBER, ROL_CL, None);
    const ROTATE_RIGHT: &Self = &Self::new(ROR_NUMBER, ROR_CL, None);
    const LEFT: &Self = &Self::new(SHL_NUMBER, SHL_CL, Some(SHLX));
    const RIGHT: &Self = &Self::new(SHR_NUMBER, SHR_CL, Some(SHRX));
    const RIGHT_SIGNED: &Self = &Self::new(SAR_NUMBER, SAR_CL, Some(SARX));

    const fn new(by_number: Op, by_cl: Op, by_any: Option<Op>) -> Self {
        Self {
            by_number,
            by_cl,
            by_any,
        }
    }
}

fn shift_by(
    emitter: &mut Emitter,
    shift: &Shift,
    size: Size,
    word: Virtual,
    amount: u8,
) -> Virtual {
    let op = shift.by_number.sized(size);
    emitter.update(
        Form::Single(op, Immediate::byte(amount & 63)),
        &[word.read()],
    )
}

fn shift(emitter: &mut Emitter, shift: &Shift, size: Size, word: Virtual, amount: Term) -> Virtual {
    if let Some(literal) = emitter.immediate(amount) {
        let mask = u64::MAX >> (64 - emitter.bits(amount.ty));
        return shift_by(emitter, shift, size, word, (literal as u64 & mask) as u8);
    }
    // The processor reads six bits of the amount, and a narrower one has undefined bits there.
    let amount = if emitter.bits(amount.ty) < 6 {
        emitter.extend(amount, false)
    } else {
        amount
    };
    if let Some(op) = shift.by_any.filter(|&op| can_use(emitter, op)) {
        let uses = [emitter.register(amount).read(), word.read()];
        return emitter.compute(Class::Int, Form::Three(op.sized(size)), &uses);
    }
    let uses = [word.read(), emitter.register(amount).read().at(RCX)];
    let op = shift.by_cl.sized(size);
    emitter.update(Form::Single(op, Immediate::NONE), &uses)
}

#[inline]
fn arithmetic(emitter: &mut Emitter, alu: Alu, size: Size, [lhs, rhs]: [Term; 2]) -> Virtual {
    let lhs = emitter.register(lhs);
    let movzx = match emitter.immediate(rhs).filter(|_| alu == Alu::And) {
        Some(0xff) => Some(MOVZX_BYTE),
        Some(0xffff) => Some(MOVZX_WORD),
        Some(0xffff_ffff) => Some(MOV),
        _ => None,
    };
    if let Some(op) = movzx {
        return from_source(emitter, Class::Int, op, lhs);
    }
    if let Some(value) = immediate(emitter, rhs) {
        let (op, immediate) = alu.with(size, value);
        return emitter.update(Form::Single(op, immediate), &[lhs.read()]);
    }
    let rhs = emitter.register(rhs);
    two_address(emitter, alu.op(size), [lhs, rhs])
}

fn multiply(emitter: &mut Emitter, size: Size, [lhs, rhs]: [Term; 2]) -> Virtual {
    let lhs = emitter.register(lhs);
    if let Some(factor @ (3 | 5 | 9)) = immediate(emitter, rhs) {
        let (base, index) = (Base::Register(lhs), Some((lhs, factor as u8 - 1)));
        return read(
            emitter,
            Class::Int,
            LEA.sized(size),
            Address {
                index,
                ..Address::new(base, 0)
            },
        );
    }
    if let Some(value) = immediate(emitter, rhs) {
        let form = Form::Registers(IMUL_NUMBER.sized(size), Immediate::sized(size, value));
        return emitter.compute(Class::Int, form, &[lhs.read()]);
    }
    let rhs = emitter.register(rhs);
    two_address(emitter, IMUL.sized(size), [lhs, rhs])
}

/// An instruction that takes its left operand in `rax`, and gives `rax` and `rdx`.
fn accumulate(emitter: &mut Emitter, form: Form, [lhs, rhs]: [Virtual; 2]) -> [Virtual; 2] {
    let [low, high] = [(); 2].map(|()| emitter.temporary(Class::Int));
    let defs = [low.def().at(RAX), high.early().at(RDX)];
    emitter.emit(form, &defs, &[lhs.read().at(RAX), rhs.read()]);
    [low, high]
}

fn divide(emitter: &mut Emitter, signed: bool, bits: u32, operands: [Term; 2]) -> [Virtual; 2] {
    let operands = operands.map(|word| emitter.filled(word, signed));
    let size = Size::holding(bits);
    accumulate(emitter, Form::Divide { size, signed }, operands)
}

#[inline]
fn binary(emitter: &mut Emitter, opcode: Opcode, bits: u32, operands: [Term; 2]) -> Virtual {
    let (size, [lhs, rhs]) = (Size::holding(bits), operands);
    let alu = match opcode {
        _ if let Some(alu) = Alu::of(opcode) => alu,
        Opcode::Mul => return multiply(emitter, size, operands),
        Opcode::Shl => {
            let word = emitter.register(lhs);
            return shift(emitter, Shift::LEFT, size, word, rhs);
        }
        Opcode::LShr | Opcode::AShr => {
            let signed = opcode == Opcode::AShr;
            let word = emitter.filled(lhs, signed);
            let direction = if signed {
                Shift::RIGHT_SIGNED
            } else {
                Shift::RIGHT
            };
            return shift(emitter, direction, size, word, rhs);
        }
        Opcode::UDiv => return divide(emitter, false, bits, operands)[0],
        Opcode::URem => return divide(emitter, false, bits, operands)[1],
        Opcode::SDiv => return divide(emitter, true, bits, operands)[0],
        Opcode::SRem => return divide(emitter, true, bits, operands)[1],
        _ => unreachable!("`{}` does not take words", opcode.keyword()),
    };
    arithmetic(emitter, alu, size, operands)
}

impl SelectInteger for X86 {
    #[inline]
    fn integer(emitter: &mut Emitter, bits: u64) -> Virtual {
        emitter.compute(Class::Int, Form::Integer(bits), &[])
    }

    fn extend(emitter: &mut Emitter, word: Virtual, bits: u32, signed: bool) -> Virtual {
        if let Some(op) = extension(bits, signed) {
            return from_source(emitter, Class::Int, op, word);
        }
        if bits < 32 && !signed {
            let (op, mask) = Alu::And.with(Size::Double, ((1_u32 << bits) - 1) as i32);
            return emitter.update(Form::Single(op, mask), &[word.read()]);
        }
        let spare = (64 - bits) as u8;
        let raised = shift_by(emitter, Shift::LEFT, Size::Quad, word, spare);
        let down = if signed {
            Shift::RIGHT_SIGNED
        } else {
            Shift::RIGHT
        };
        shift_by(emitter, down, Size::Quad, raised, spare)
    }

    #[inline]
    fn binary(emitter: &mut Emitter, opcode: Opcode, bits: u32, operands: [Term; 2]) -> Virtual {
        let result = binary(emitter, opcode, bits, operands);
        let mut zero_from = emitter.result_zero_from(opcode, bits, operands[1]);
        if emitter.optimizes {
            zero_from = emitter
                .small_result_bits(opcode, operands)
                .map_or(zero_from, |own| own.min(zero_from));
        }
        emitter.note_zero_from(result, zero_from);
        result
    }

    fn counts_ones(emitter: &Emitter) -> bool {
        can_use(emitter, POPCNT)
    }

    fn unary(emitter: &mut Emitter, operation: WordOperation, word: Virtual) -> Virtual {
        let count = match operation {
            WordOperation::ByteSwap => {
                return emitter.update(Form::ByteSwap(Size::Quad), &[word.read()]);
            }
            WordOperation::HalfByteSwap => {
                return emitter.update(Form::ByteSwap(Size::Double), &[word.read()]);
            }
            WordOperation::CountOnes => from_source(emitter, Class::Int, POPCNT.wide(), word),
            WordOperation::LeadingZeros | WordOperation::LeadingZerosOfNonZero
                if can_use(emitter, LZCNT) =>
            {
                from_source(emitter, Class::Int, LZCNT.wide(), word)
            }
            WordOperation::TrailingZeros if can_use(emitter, TZCNT) => {
                Self::unary(emitter, WordOperation::TrailingZerosOfNonZero, word)
            }
            // A processor without `tzcnt` runs it as `bsf`.
            WordOperation::TrailingZerosOfNonZero => {
                from_source(emitter, Class::Int, TZCNT.wide(), word)
            }
            WordOperation::LeadingZerosOfNonZero => {
                let position = from_source(emitter, Class::Int, BSR.wide(), word);
                let (op, mask) = Alu::Xor.with(Size::Double, 63);
                emitter.update(Form::Single(op, mask), &[position.read()])
            }
            WordOperation::LeadingZeros | WordOperation::TrailingZeros => {
                let leading = operation == WordOperation::LeadingZeros;
                emitter.compute(Class::Int, Form::CountZeros { leading }, &[word.read()])
            }
        };
        // For zero, `bsr` and `bsf` leave what the register held, which `freeze` may then keep.
        if matches!(
            operation,
            WordOperation::CountOnes | WordOperation::LeadingZeros | WordOperation::TrailingZeros
        ) {
            emitter.note_zero_from(count, 32);
        }
        count
    }

    fn rotate(
        emitter: &mut Emitter,
        left: bool,
        bits: u32,
        [word, amount]: [Term; 2],
    ) -> Option<Virtual> {
        let size = Size::exactly(bits)?;
        let direction = if left {
            Shift::ROTATE_LEFT
        } else {
            Shift::ROTATE_RIGHT
        };
        let word = emitter.register(word);
        Some(shift(emitter, direction, size, word, amount))
    }

    fn checked(
        emitter: &mut Emitter,
        opcode: Opcode,
        signed: bool,
        bits: u32,
        operands: [Term; 2],
    ) -> Option<[Virtual; 2]> {
        let size = Size::exactly(bits).filter(|_| opcode != Opcode::Mul || bits > 8)?;
        let [lhs, rhs] = operands.map(|word| emitter.register(word));
        let op = match opcode {
            Opcode::Add => Alu::Add.op(size),
            Opcode::Sub => Alu::Sub.op(size),
            _ if signed => IMUL.sized(size),
            // A test of the upper half can become part of a branch, as the fixed registers cannot.
            _ if emitter.optimizes => {
                let form = Form::Multiply {
                    size,
                    signed,
                    checked: false,
                };
                let [low, high] = accumulate(emitter, form, [lhs, rhs]);
                let test = Form::Set(
                    Comparison::Registers(TEST.sized(size)),
                    Outcome::Flag(Flag::NOT_EQUAL),
                );
                return Some([low, emitter.compute(Class::Int, test, &[high.read()])]);
            }
            _ => {
                return Some(accumulate(
                    emitter,
                    Form::Multiply {
                        size,
                        signed,
                        checked: true,
                    },
                    [lhs, rhs],
                ));
            }
        };
        let form = Form::Checked(op, if signed { Flag::OVERFLOW } else { Flag::BELOW });
        let [result, overflow] = [(); 2].map(|()| emitter.temporary(Class::Int));
        emitter.emit(
            form,
            &[result.tied(), overflow.def()],
            &[lhs.read(), rhs.read()],
        );
        Some([result, overflow])
    }

    fn add_pairs(
        emitter: &mut Emitter,
        opcode: Opcode,
        lhs: [Virtual; 2],
        rhs: [Virtual; 2],
    ) -> [Virtual; 2] {
        let form = match opcode {
            Opcode::Add => Form::Carrying(Alu::Add, Alu::Adc),
            _ => Form::Carrying(Alu::Sub, Alu::Sbb),
        };
        let sum = [(); 2].map(|()| emitter.temporary(Class::Int));
        let uses = [lhs[0], lhs[1], rhs[0], rhs[1]].map(Virtual::read);
        emitter.emit(form, &sum.map(Virtual::tied), &uses);
        sum
    }

    fn checked_pairs(
        emitter: &mut Emitter,
        opcode: Opcode,
        signed: bool,
        lhs: [Virtual; 2],
        rhs: [Virtual; 2],
    ) -> [Virtual; 3] {
        let flag = if signed { Flag::OVERFLOW } else { Flag::BELOW };
        let form = match opcode {
            Opcode::Add => Form::CheckedPair(Alu::Add, Alu::Adc, flag),
            _ => Form::CheckedPair(Alu::Sub, Alu::Sbb, flag),
        };
        let [low, high, overflow] = [(); 3].map(|()| emitter.temporary(Class::Int));
        let uses = [lhs[0], lhs[1], rhs[0], rhs[1]].map(Virtual::read);
        emitter.emit(form, &[low.tied(), high.tied(), overflow.def()], &uses);
        [low, high, overflow]
    }

    fn multiply_wide(emitter: &mut Emitter, signed: bool, operands: [Virtual; 2]) -> [Virtual; 2] {
        let (size, checked) = (Size::Quad, false);
        accumulate(
            emitter,
            Form::Multiply {
                size,
                signed,
                checked,
            },
            operands,
        )
    }
}
