//! Numbers and other constants without parts.

use lindworm_ir::{InlineAsm, sign_extend};
use num_bigint::{BigInt, BigUint, Sign};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::ppc::DoubleDouble;
use rustc_apfloat::{Float, FloatConvert};

use crate::prelude::*;

pub fn LLVMConstNull(cx: &Context, ty: Type) -> Constant {
    cx.ir.zero(ty)
}

family! { LLVMConstNull: LLVMConstPointerNull(); }

pub fn LLVMConstAllOnes(cx: &Context, ty: Type) -> Constant {
    match cx.ir.types.scalar(ty).is_float() {
        true => cx.ir.float(ty, u128::MAX),
        false => LLVMConstInt(cx, ty, u64::MAX, true),
    }
}

pub fn LLVMGetUndef(cx: &Context, ty: Type) -> Constant {
    cx.ir.undef(ty)
}

pub fn LLVMGetPoison(cx: &Context, ty: Type) -> Constant {
    cx.ir.poison(ty)
}

pub fn LLVMConstInt(cx: &Context, ty: Type, bits: c_ulonglong, extends_sign: bool) -> Constant {
    match cx
        .ir
        .types
        .scalar(ty)
        .int_bits()
        .or_stop("expected an integer type")
    {
        width if width <= 64 || extends_sign => cx.ir.int(ty, bits as i64),
        _ => cx.ir.int128(ty, bits.into()),
    }
}

pub(crate) fn from_words(words: &[u64]) -> BigUint {
    BigUint::from_bytes_le(&Vec::from_iter(
        words.iter().flat_map(|it| it.to_le_bytes()),
    ))
}

fn wide(cx: &Context, ty: Type, number: BigInt) -> Constant {
    let modulus = BigInt::from(1) << ty.int_bits().or_stop("expected an integer type");
    let wrapped: BigInt = (number % &modulus + &modulus) % &modulus;
    cx.ir.wide_int(ty, wrapped.magnitude())
}

pub fn LLVMConstIntOfArbitraryPrecision(
    cx: &Context,
    ty: Type,
    count: u32,
    words: In<u64>,
) -> Constant {
    wide(
        cx,
        ty,
        BigInt::from_biguint(Sign::Plus, from_words(&words.take(count as usize))),
    )
}

pub fn LLVMConstIntOfStringAndSize(
    cx: &Context,
    ty: Type,
    text: ShortBytes,
    radix: u8,
) -> Constant {
    let number = (2..=36)
        .contains(&radix)
        .then(|| BigInt::parse_bytes(text, radix.into()));
    wide(
        cx,
        ty,
        number
            .flatten()
            .or_stop("the text is no integer in that radix"),
    )
}

pub fn LLVMConstIntOfString(cx: &Context, ty: Type, text: Name, radix: u8) -> Constant {
    LLVMConstIntOfStringAndSize(cx, ty, text, radix)
}

/// An integer's low 128 bits, and its width up to that.
fn low_bits(cx: &Context, constant: Constant) -> (u128, u32) {
    let width = cx.type_of(constant).int_bits().unwrap_or(0).min(128);
    match cx.ir.constant(constant) {
        ConstantKind::Int(bits) => (bits, width),
        ConstantKind::WideInt(it) => (it.iter_u64_digits().next().unwrap_or(0).into(), width),
        _ => stop!("expected an integer constant"),
    }
}

pub fn LLVMConstIntGetZExtValue(cx: &Context, constant: Constant) -> c_ulonglong {
    low_bits(cx, constant).0 as u64
}

pub fn LLVMConstIntGetSExtValue(cx: &Context, constant: Constant) -> c_longlong {
    let (bits, width) = low_bits(cx, constant);
    sign_extend(bits, width) as i64
}

/// Calls a generic function for the format of a floating-point type.
macro_rules! in_format {
    ($ty:expr, $function:ident($($argument:expr),*), $for_pairs:expr) => {
        match $ty {
            Type::HALF => $function::<Half>($($argument),*),
            Type::BFLOAT => $function::<BFloat>($($argument),*),
            Type::FLOAT => $function::<Single>($($argument),*),
            Type::DOUBLE => $function::<Double>($($argument),*),
            Type::X86_FP80 => $function::<X87DoubleExtended>($($argument),*),
            Type::FP128 => $function::<Quad>($($argument),*),
            Type::PPC_FP128 => $for_pairs,
            _ => stop!("expected a floating-point type"),
        }
    };
}

pub fn LLVMConstReal(cx: &Context, ty: Type, number: f64) -> Constant {
    fn rounded<F: Float>(bits: u128) -> u128
    where
        Double: FloatConvert<F>,
    {
        Double::from_bits(bits).convert(&mut false).value.to_bits()
    }
    let bits = number.to_bits().into();
    match cx.ir.types.scalar(ty) {
        Type::DOUBLE => cx.ir.float(ty, bits),
        scalar => cx.ir.float(ty, in_format!(scalar, rounded(bits), bits)),
    }
}

pub fn LLVMConstRealOfStringAndSize(cx: &Context, ty: Type, text: ShortBytes) -> Constant {
    fn parsed<F: Float>(text: &str) -> Option<u128> {
        text.parse().ok().map(F::to_bits)
    }
    let text = &String::from_utf8_lossy(text);
    let bits = in_format!(
        cx.ir.types.scalar(ty),
        parsed(text),
        parsed::<DoubleDouble>(text)
    );
    cx.ir.float(ty, bits.or_stop("the text is no number"))
}

pub fn LLVMConstRealOfString(cx: &Context, ty: Type, text: Name) -> Constant {
    LLVMConstRealOfStringAndSize(cx, ty, text)
}

pub fn LLVMConstFPFromBits(cx: &Context, ty: Type, words: In<u64>) -> Constant {
    let width = cx
        .ir
        .types
        .scalar(ty)
        .float_bits()
        .or_stop("expected a floating-point type");
    let words = words.take(width.div_ceil(64) as usize);
    cx.ir.float(
        ty,
        words
            .iter()
            .rev()
            .fold(0, |high, &low| high << 64 | u128::from(low)),
    )
}

pub fn LLVMConstRealGetDouble(
    cx: &Context,
    constant: Constant,
    loses_information: Out<bool>,
) -> f64 {
    fn widened<F: FloatConvert<Double>>(bits: u128) -> (u128, bool) {
        let mut loses = false;
        (
            F::from_bits(bits).convert(&mut loses).value.to_bits(),
            loses,
        )
    }
    let ConstantKind::Float(bits) = cx.ir.constant(constant) else {
        stop!("expected a floating-point constant");
    };
    let (bits, loses) = in_format!(cx.type_of(constant), widened(bits), (bits, bits >> 64 != 0));
    loses_information.set(loses);
    f64::from_bits(bits as u64)
}

pub fn LLVMBlockAddress(cx: &mut Context, function: Global, block: Block) -> Constant {
    cx.block_address(function, block)
}

fn block_address(cx: &Context, address: Constant) -> (Global, Option<Block>) {
    match cx.ir.constant(address) {
        ConstantKind::BlockAddress(function, label) => (function, cx.labels.get(&label).copied()),
        _ => stop!("expected the address of a block"),
    }
}

pub fn LLVMGetBlockAddressFunction(cx: &Context, address: Constant) -> Global {
    block_address(cx, address).0
}

pub fn LLVMGetBlockAddressBasicBlock(cx: &Context, address: Constant) -> Option<Block> {
    block_address(cx, address).1
}

pub fn LLVMGetInlineAsm(
    cx: &Context,
    function_type: Type,
    text: &[u8],
    constraints: &[u8],
    side_effects: bool,
    align_stack: bool,
    dialect: LLVMInlineAsmDialect,
    can_unwind: bool,
) -> Constant {
    let asm = InlineAsm {
        function_type,
        template: text.into(),
        constraints: constraints.into(),
        side_effects,
        align_stack,
        intel_dialect: dialect == LLVMInlineAsmDialectIntel,
        can_unwind,
    };
    cx.ir
        .make_constant(Type::PTR, ConstantKind::InlineAsm(&asm))
}

pub fn LLVMConstInlineAsm(
    cx: &Context,
    ty: Type,
    text: Name,
    constraints: Name,
    side_effects: bool,
    align_stack: bool,
) -> Constant {
    LLVMGetInlineAsm(
        cx,
        ty,
        text,
        constraints,
        side_effects,
        align_stack,
        LLVMInlineAsmDialectATT,
        false,
    )
}

fn assembly(cx: &Context, constant: Constant) -> &InlineAsm {
    match cx.ir.constant(constant) {
        ConstantKind::InlineAsm(asm) => asm,
        _ => stop!("expected inline assembly"),
    }
}

pub fn LLVMGetInlineAsmAsmString(cx: &Context, value: Constant, length: Out<usize>) -> Chars {
    cx.keep_counted(&assembly(cx, value).template, length)
}

pub fn LLVMGetInlineAsmConstraintString(
    cx: &Context,
    value: Constant,
    length: Out<usize>,
) -> Chars {
    cx.keep_counted(&assembly(cx, value).constraints, length)
}

pub fn LLVMGetInlineAsmDialect(cx: &Context, value: Constant) -> LLVMInlineAsmDialect {
    assembly(cx, value).intel_dialect.into()
}

pub fn LLVMGetInlineAsmFunctionType(cx: &Context, value: Constant) -> Type {
    assembly(cx, value).function_type
}

pub fn LLVMGetInlineAsmHasSideEffects(cx: &Context, value: Constant) -> bool {
    assembly(cx, value).side_effects
}

pub fn LLVMGetInlineAsmNeedsAlignedStack(cx: &Context, value: Constant) -> bool {
    assembly(cx, value).align_stack
}

pub fn LLVMGetInlineAsmCanUnwind(cx: &Context, value: Constant) -> bool {
    assembly(cx, value).can_unwind
}
