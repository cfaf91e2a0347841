//! Blocks of constants.

use std::borrow::Cow;

use lindworm_ir::attributes::IntRange;
use lindworm_ir::{
    Constant, ConstantKind, Error, Expression, Global, InlineAsm, MAX_SPELLED_LANES, Module,
    Opcode, Result, Type, sign_extend,
};
use num_bigint::{BigInt, BigUint};

use super::attributes::push_range;
use super::numbering::Numbering;
use super::words;
use crate::codes::{block, constant, encode_flags, encode_signed, opcode_number};
use crate::stream::{Abbreviation, BlockWriter, Encoding::*};

pub const ABBREVIATIONS: &[Abbreviation] = &[
    (constant::SET_TYPE, &[Chunked(6)]),
    (constant::INTEGER, &[Chunked(8)]),
    (constant::NULL, &[]),
    (constant::POISON, &[]),
    (constant::AGGREGATE, &[Array, Chunked(8)]),
    (constant::STRING, &[Array, Fixed(7)]),
    (constant::STRING, &[Array, Fixed(8)]),
];

/// The constants that a constant's record names.
///
/// A splat of a number is that number's record under the vector's type. Any other is spelt out:
/// lane by lane or, if it is scalable or very long, as a shuffle.
pub fn operands(module: &Module, constant: Constant) -> Cow<'_, [Constant]> {
    match module.constant(constant) {
        ConstantKind::Aggregate(operands) | ConstantKind::PtrAuth(operands) => operands.into(),
        ConstantKind::Expression(expression) => expression.operands[..].into(),
        ConstantKind::Splat(lane) if !is_number(module, lane) => {
            let ty = module.constant_type(constant);
            if let Some(count) = spelled_lanes(module, ty) {
                return vec![lane; count as usize].into();
            }
            let insert = [module.poison(ty), lane, module.int(Type::I64, 0)];
            let first = module.expression(ty, &Expression::new(Opcode::InsertElement, &insert));
            let mask = module.zero(module.types.with_scalar(ty, Type::I32));
            vec![first, module.poison(ty), mask].into()
        }
        _ => Cow::default(),
    }
}

fn spelled_lanes(module: &Module, vector: Type) -> Option<u64> {
    let count = module.types.element_count(vector);
    count.filter(|&count| count <= MAX_SPELLED_LANES)
}

fn is_number(module: &Module, constant: Constant) -> bool {
    use ConstantKind::*;
    matches!(module.constant(constant), Int(_) | WideInt(_) | Float(_))
}

/// The block of the constants that are numbered from `first` on.
pub fn block(numbering: &mut Numbering<'_>, first: usize) -> Result<BlockWriter> {
    let mut out = BlockWriter::inheriting(block::CONSTANTS, ABBREVIATIONS);
    let (mut current_type, mut numbers) = (None, Vec::new());
    for index in first..numbering.constants.list().len() {
        let constant = numbering.constants.list()[index];
        let ty = numbering.type_of(constant);
        if current_type.replace(ty) != Some(ty) {
            out.record(constant::SET_TYPE, &[ty]);
        }
        numbers.clear();
        let code = push_constant(numbering, constant, &mut numbers)?;
        out.record(code, &numbers);
    }
    Ok(out)
}

/// Appends the numbers of a constant's record, and returns its code.
fn push_constant(
    numbering: &mut Numbering<'_>,
    constant: Constant,
    numbers: &mut Vec<u64>,
) -> Result<u32> {
    let (module, ty) = (numbering.module, numbering.module.constant_type(constant));
    if module.is_zero(constant) {
        return Ok(constant::NULL);
    }
    let mut push_global = |global: Global| {
        numbers.push(numbering.type_of(global.into()));
        numbers.push(numbering.constant(global.into()));
    };
    Ok(match module.constant(constant) {
        ConstantKind::Zero => constant::NULL,
        ConstantKind::Undef => constant::UNDEF,
        ConstantKind::Poison => constant::POISON,
        ConstantKind::Int(bits) => match ty.int_bits() {
            Some(width @ ..=64) => {
                numbers.push(encode_signed(sign_extend(bits, width) as i64));
                constant::INTEGER
            }
            _ => push_wide(&bits.into(), numbers),
        },
        ConstantKind::WideInt(number) => push_wide(number, numbers),
        ConstantKind::Float(bits) => {
            match ty.float_bits() {
                Some(80) => numbers.extend([(bits >> 16) as u64, bits as u64 & 0xffff]),
                Some(128) => numbers.extend([bits as u64, (bits >> 64) as u64]),
                _ => numbers.push(bits as u64),
            }
            constant::FLOAT
        }
        ConstantKind::Splat(lane) if is_number(module, lane) => {
            push_constant(numbering, lane, numbers)?
        }
        ConstantKind::Data(bytes) => {
            let size = bytes.len() / module.types.element_count(ty).expect("an array") as usize;
            let join =
                |element: &[u8]| element.iter().rfold(0, |sum, &it| sum << 8 | u64::from(it));
            numbers.extend(bytes.chunks(size).map(join));
            if size == 1 {
                constant::STRING
            } else {
                constant::DATA
            }
        }
        kind @ (ConstantKind::Aggregate(_) | ConstantKind::Splat(_) | ConstantKind::PtrAuth(_)) => {
            numbers.extend(
                operands(module, constant)
                    .iter()
                    .map(|&it| numbering.constant(it)),
            );
            match kind {
                ConstantKind::PtrAuth(_) => constant::POINTER_AUTH,
                ConstantKind::Splat(_) if spelled_lanes(module, ty).is_none() => constant::SHUFFLE,
                _ => constant::AGGREGATE,
            }
        }
        ConstantKind::Expression(expression) => {
            push_expression(numbering, ty, expression, numbers)?
        }
        ConstantKind::BlockAddress(function, label) => {
            push_global(function);
            let block = numbering.labels.get(&label);
            let block = block.ok_or_else(|| Error::new("a `blockaddress` names no block"))?;
            numbers.push(block.index() as u64);
            constant::BLOCK_ADDRESS
        }
        ConstantKind::DsoLocalEquivalent(global) => {
            push_global(global);
            constant::DSO_LOCAL_EQUIVALENT
        }
        ConstantKind::NoCfi(global) => {
            push_global(global);
            constant::NO_CFI
        }
        ConstantKind::InlineAsm(asm) => {
            numbers.push(numbering.ty(asm.function_type));
            push_asm(asm, numbers)
        }
        ConstantKind::Global(global) => {
            let name = module.globals[global].name().escape_ascii();
            return Err(Error::new(format!(
                "@{name} is used but is not in the module"
            )));
        }
    })
}

fn push_wide(number: &BigUint, numbers: &mut Vec<u64>) -> u32 {
    numbers.extend(words(number));
    constant::WIDE_INTEGER
}

fn push_asm(asm: &InlineAsm, numbers: &mut Vec<u64>) -> u32 {
    let flags = [
        asm.side_effects,
        asm.align_stack,
        asm.intel_dialect,
        asm.can_unwind,
    ];
    numbers.push(
        flags
            .iter()
            .rfold(0, |bits, &flag| bits << 1 | u64::from(flag)),
    );
    for text in [&asm.template, &asm.constraints] {
        numbers.push(text.len() as u64);
        numbers.extend(text.iter().map(|&byte| u64::from(byte)));
    }
    constant::ASM
}

fn push_expression(
    numbering: &mut Numbering<'_>,
    ty: Type,
    expression: &Expression,
    numbers: &mut Vec<u64>,
) -> Result<u32> {
    let (opcode, types) = (expression.opcode, &numbering.module.types);
    let flags = encode_flags(opcode, expression.flags);
    let typed = |&operand: &Constant| [numbering.type_of(operand), numbering.constant(operand)];
    let operands: Vec<_> = expression.operands.iter().map(typed).collect();
    let (code, own) = match (opcode, &operands[..]) {
        (Opcode::GetElementPtr, _) => {
            numbers.extend([numbering.ty(expression.source_type), flags]);
            let Some((lower, upper)) = expression.in_range else {
                numbers.extend(operands.as_flattened());
                return Ok(constant::GEP);
            };
            let space = types.scalar(ty).address_space().expect("a pointer");
            let bits = types.data_layout().index_bits(space);
            let unsigned = |bound| {
                (BigInt::from(bound) & ((BigInt::from(1) << bits) - 1_u8))
                    .into_parts()
                    .1
            };
            let (lower, upper) = (unsigned(lower), unsigned(upper));
            push_range(&IntRange { bits, lower, upper }, numbers);
            (constant::IN_RANGE_GEP, operands.concat())
        }
        (_, &[[_, left], [_, right]]) if opcode.is_binary() => (
            constant::BINARY,
            vec![opcode_number(opcode), left, right, flags],
        ),
        (_, &[[from, value]]) if opcode.is_cast() => {
            (constant::CAST, vec![opcode_number(opcode), from, value])
        }
        (Opcode::ExtractElement, [_, _]) => (constant::EXTRACT_ELEMENT, operands.concat()),
        (Opcode::InsertElement, &[[_, vector], [_, lane], [index_type, index]]) => (
            constant::INSERT_ELEMENT,
            vec![vector, lane, index_type, index],
        ),
        (Opcode::ShuffleVector, &[[from, left], [_, right], [_, mask]]) => {
            (constant::RESIZING_SHUFFLE, vec![from, left, right, mask])
        }
        _ => {
            return Err(Error::unsupported(format_args!(
                "a constant `{}`",
                opcode.keyword()
            )));
        }
    };
    numbers.extend(own);
    Ok(code)
}
