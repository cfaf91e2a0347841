//! Arithmetic on words.

use lindworm_codegen::{Address, Base, Class, SelectInteger, Term, Virtual, WordOperation};
use lindworm_ir::Opcode;

use super::memory::read;
use super::{Selector, can_use, from_source, immediate, two_address};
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
    selector: &mut Selector,
    shift: &Shift,
    size: Size,
    word: Virtual,
    amount: u8,
) -> Virtual {
    let op = shift.by_number.sized(size);
    selector.update(
        Form::Single(op, Immediate::byte(amount & 63)),
        &[word.read()],
    )
}

fn shift(
    selector: &mut Selector,
    shift: &Shift,
    size: Size,
    word: Virtual,
    amount: Term,
) -> Virtual {
    if let Some(literal) = selector.immediate(amount) {
        let mask = u64::MAX >> (64 - selector.bits(amount.ty));
        return shift_by(selector, shift, size, word, (literal as u64 & mask) as u8);
    }
    // The processor reads six bits of the amount, and a narrower one has undefined bits there.
    let amount = if selector.bits(amount.ty) < 6 {
        selector.extend(amount, false)
    } else {
        amount
    };
    if let Some(op) = shift.by_any.filter(|&op| can_use(selector, op)) {
        let uses = [selector.register(amount).read(), word.read()];
        return selector.compute(Class::Int, Form::Three(op.sized(size)), &uses);
    }
    let uses = [word.read(), selector.register(amount).read().at(RCX)];
    let op = shift.by_cl.sized(size);
    selector.update(Form::Single(op, Immediate::NONE), &uses)
}

#[inline]
fn arithmetic(selector: &mut Selector, alu: Alu, size: Size, [lhs, rhs]: [Term; 2]) -> Virtual {
    let lhs = selector.register(lhs);
    let movzx = match selector.immediate(rhs).filter(|_| alu == Alu::And) {
        Some(0xff) => Some(MOVZX_BYTE),
        Some(0xffff) => Some(MOVZX_WORD),
        Some(0xffff_ffff) => Some(MOV),
        _ => None,
    };
    if let Some(op) = movzx {
        return from_source(selector, Class::Int, op, lhs);
    }
    if let Some(value) = immediate(selector, rhs) {
        let (op, immediate) = alu.with(size, value);
        return selector.update(Form::Single(op, immediate), &[lhs.read()]);
    }
    let rhs = selector.register(rhs);
    two_address(selector, alu.op(size), [lhs, rhs])
}

fn multiply(selector: &mut Selector, size: Size, [lhs, rhs]: [Term; 2]) -> Virtual {
    let lhs = selector.register(lhs);
    if let Some(factor @ (3 | 5 | 9)) = immediate(selector, rhs) {
        let (base, index) = (Base::Register(lhs), Some((lhs, factor as u8 - 1)));
        return read(
            selector,
            Class::Int,
            LEA.sized(size),
            Address {
                base,
                index,
                offset: 0,
            },
        );
    }
    if let Some(value) = immediate(selector, rhs) {
        let form = Form::Registers(IMUL_NUMBER.sized(size), Immediate::sized(size, value));
        return selector.compute(Class::Int, form, &[lhs.read()]);
    }
    let rhs = selector.register(rhs);
    two_address(selector, IMUL.sized(size), [lhs, rhs])
}

/// An instruction that takes its left operand in `rax`, and gives `rax` and `rdx`.
fn accumulate(selector: &mut Selector, form: Form, [lhs, rhs]: [Virtual; 2]) -> [Virtual; 2] {
    let [low, high] = [(); 2].map(|()| selector.temporary(Class::Int));
    let defs = [low.def().at(RAX), high.early().at(RDX)];
    selector.emit(form, &defs, &[lhs.read().at(RAX), rhs.read()]);
    [low, high]
}

fn divide(selector: &mut Selector, signed: bool, bits: u32, operands: [Term; 2]) -> [Virtual; 2] {
    let operands = operands.map(|word| selector.filled(word, signed));
    let size = Size::holding(bits);
    accumulate(selector, Form::Divide { size, signed }, operands)
}

#[inline]
fn binary(selector: &mut Selector, opcode: Opcode, bits: u32, operands: [Term; 2]) -> Virtual {
    let (size, [lhs, rhs]) = (Size::holding(bits), operands);
    let alu = match opcode {
        Opcode::Add => Alu::Add,
        Opcode::Sub => Alu::Sub,
        Opcode::And => Alu::And,
        Opcode::Or => Alu::Or,
        Opcode::Xor => Alu::Xor,
        Opcode::Mul => return multiply(selector, size, operands),
        Opcode::Shl => {
            let word = selector.register(lhs);
            return shift(selector, Shift::LEFT, size, word, rhs);
        }
        Opcode::LShr | Opcode::AShr => {
            let signed = opcode == Opcode::AShr;
            let word = selector.filled(lhs, signed);
            let direction = if signed {
                Shift::RIGHT_SIGNED
            } else {
                Shift::RIGHT
            };
            return shift(selector, direction, size, word, rhs);
        }
        Opcode::UDiv => return divide(selector, false, bits, operands)[0],
        Opcode::URem => return divide(selector, false, bits, operands)[1],
        Opcode::SDiv => return divide(selector, true, bits, operands)[0],
        Opcode::SRem => return divide(selector, true, bits, operands)[1],
        _ => unreachable!("`{}` does not take words", opcode.keyword()),
    };
    arithmetic(selector, alu, size, operands)
}

impl SelectInteger for X86 {
    #[inline]
    fn integer(selector: &mut Selector, bits: u64) -> Virtual {
        selector.compute(Class::Int, Form::Integer(bits), &[])
    }

    fn extend(selector: &mut Selector, word: Virtual, bits: u32, signed: bool) -> Virtual {
        let op = match (bits, signed) {
            (32, true) => MOVSXD,
            (32, false) => MOV,
            (16, true) => MOVSX_WORD,
            (16, false) => MOVZX_WORD,
            (8, true) => MOVSX_BYTE,
            (8, false) => MOVZX_BYTE,
            (..32, false) => {
                let (op, mask) = Alu::And.with(Size::Double, ((1_u32 << bits) - 1) as i32);
                return selector.update(Form::Single(op, mask), &[word.read()]);
            }
            _ => {
                let spare = (64 - bits) as u8;
                let raised = shift_by(selector, Shift::LEFT, Size::Quad, word, spare);
                let down = if signed {
                    Shift::RIGHT_SIGNED
                } else {
                    Shift::RIGHT
                };
                return shift_by(selector, down, Size::Quad, raised, spare);
            }
        };
        from_source(selector, Class::Int, op, word)
    }

    #[inline]
    fn binary(selector: &mut Selector, opcode: Opcode, bits: u32, operands: [Term; 2]) -> Virtual {
        let result = binary(selector, opcode, bits, operands);
        selector.note_zero_from(result, selector.result_zero_from(opcode, bits, operands[1]));
        result
    }

    fn counts_ones(selector: &Selector) -> bool {
        can_use(selector, POPCNT)
    }

    fn unary(selector: &mut Selector, operation: WordOperation, word: Virtual) -> Virtual {
        let count = match operation {
            WordOperation::ByteSwap => {
                return selector.update(Form::ByteSwap(Size::Quad), &[word.read()]);
            }
            WordOperation::HalfByteSwap => {
                return selector.update(Form::ByteSwap(Size::Double), &[word.read()]);
            }
            WordOperation::CountOnes => from_source(selector, Class::Int, POPCNT.wide(), word),
            WordOperation::LeadingZeros | WordOperation::LeadingZerosOfNonZero
                if can_use(selector, LZCNT) =>
            {
                from_source(selector, Class::Int, LZCNT.wide(), word)
            }
            WordOperation::TrailingZeros if can_use(selector, TZCNT) => {
                Self::unary(selector, WordOperation::TrailingZerosOfNonZero, word)
            }
            // A processor without `tzcnt` runs it as `bsf`.
            WordOperation::TrailingZerosOfNonZero => {
                from_source(selector, Class::Int, TZCNT.wide(), word)
            }
            WordOperation::LeadingZerosOfNonZero => {
                let position = from_source(selector, Class::Int, BSR.wide(), word);
                let (op, mask) = Alu::Xor.with(Size::Double, 63);
                selector.update(Form::Single(op, mask), &[position.read()])
            }
            WordOperation::LeadingZeros | WordOperation::TrailingZeros => {
                let leading = operation == WordOperation::LeadingZeros;
                selector.compute(Class::Int, Form::CountZeros { leading }, &[word.read()])
            }
        };
        // For zero, `bsr` and `bsf` leave what the register held, which `freeze` may then keep.
        if matches!(
            operation,
            WordOperation::CountOnes | WordOperation::LeadingZeros | WordOperation::TrailingZeros
        ) {
            selector.note_zero_from(count, 32);
        }
        count
    }

    fn rotate(
        selector: &mut Selector,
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
        let word = selector.register(word);
        Some(shift(selector, direction, size, word, amount))
    }

    fn checked(
        selector: &mut Selector,
        opcode: Opcode,
        signed: bool,
        bits: u32,
        operands: [Term; 2],
    ) -> Option<[Virtual; 2]> {
        let size = Size::exactly(bits).filter(|_| opcode != Opcode::Mul || bits > 8)?;
        let [lhs, rhs] = operands.map(|word| selector.register(word));
        let op = match opcode {
            Opcode::Add => Alu::Add.op(size),
            Opcode::Sub => Alu::Sub.op(size),
            _ if signed => IMUL.sized(size),
            _ => {
                return Some(accumulate(
                    selector,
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
        let [result, overflow] = [(); 2].map(|()| selector.temporary(Class::Int));
        selector.emit(
            form,
            &[result.tied(), overflow.def()],
            &[lhs.read(), rhs.read()],
        );
        Some([result, overflow])
    }

    fn add_pairs(
        selector: &mut Selector,
        opcode: Opcode,
        lhs: [Virtual; 2],
        rhs: [Virtual; 2],
    ) -> [Virtual; 2] {
        let form = match opcode {
            Opcode::Add => Form::Carrying(Alu::Add, Alu::Adc),
            _ => Form::Carrying(Alu::Sub, Alu::Sbb),
        };
        let sum = [(); 2].map(|()| selector.temporary(Class::Int));
        let uses = [lhs[0], lhs[1], rhs[0], rhs[1]].map(Virtual::read);
        selector.emit(form, &sum.map(Virtual::tied), &uses);
        sum
    }

    fn multiply_wide(
        selector: &mut Selector,
        signed: bool,
        operands: [Virtual; 2],
    ) -> [Virtual; 2] {
        let (size, checked) = (Size::Quad, false);
        accumulate(
            selector,
            Form::Multiply {
                size,
                signed,
                checked,
            },
            operands,
        )
    }
}
