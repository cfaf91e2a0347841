//! Constants and constant expressions.

use lindworm_ir::{
    Constant, ConstantKind, Expression, Flags, Global, InlineAsm, MAX_SPELLED_LANES, Opcode, Type,
    TypeKind, sign_extend, spelling,
};
use num_bigint::{BigInt, BigUint};

use super::Printer;
use super::attributes::names_of_bits;
use crate::words;

/// A number of so many bits, read as two's complement.
pub fn signed(number: &BigUint, bits: u32) -> BigInt {
    let wrap = BigInt::from(number.bit(u64::from(bits) - 1)) << bits;
    BigInt::from(number.clone()) - wrap
}

/// A float as a double. A cast could change a NaN's payload.
fn widened(bits: u32) -> u64 {
    match f32::from_bits(bits) {
        float if float.is_nan() => {
            u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29
        }
        float => f64::from(float).to_bits(),
    }
}

/// Whether LLVM arrives at these six digits for a finite double. It first cuts the exact decimal
/// expansion to about 20 bits, so it misses them if that leaves no seventh digit to round up from.
fn llvm_finds(digits: &str, bits: u64) -> bool {
    let (biased, fraction) = ((bits >> 52 & 0x7ff) as i32, bits & ((1 << 52) - 1));
    let significand = fraction | u64::from(biased != 0) << 52;
    let zeros = significand.trailing_zeros() % 64;
    let (odd, exponent) = (
        BigUint::from(significand >> zeros),
        biased.max(1) - 1075 + zeros as i32,
    );
    let exact =
        odd * BigUint::from(if exponent < 0 { 5_u8 } else { 2 }).pow(exponent.unsigned_abs());
    let cut_digits = exact.bits().saturating_sub(20) * 59 / 196;
    let kept = (exact / BigUint::from(10_u8).pow(cut_digits as u32)).to_string();
    kept.len() > 6 || digits.replace(['-', '.'], "").starts_with(&kept)
}

/// Six significant digits if they say all, and otherwise the bits.
fn double_text(bits: u64) -> String {
    let number = f64::from_bits(bits);
    let short = format!("{number:.5e}");
    match short
        .split_once('e')
        .map(|(digits, exponent)| (digits, exponent.parse::<i32>()))
    {
        Some((digits, Ok(exponent))) if short.parse() == Ok(number) && llvm_finds(digits, bits) => {
            format!("{digits}0e{exponent:+03}")
        }
        _ => format!("0x{bits:X}"),
    }
}

impl Printer<'_> {
    pub(super) fn global_name(&mut self, global: Global) {
        match self.numbering.nameless_globals.get(&global) {
            Some(number) => put!(self, "@{number}"),
            None => put!(
                self,
                "@{}",
                spelling::name(self.module.globals[global].name())
            ),
        }
    }

    /// Writes each flag after a space.
    pub(super) fn flags(&mut self, flags: Flags) {
        if !flags.is_empty() {
            let rows = words::FLAGS.map(|(name, flag)| (name, flag.bits().into()));
            put!(
                self,
                " {}",
                names_of_bits(rows, &mut flags.bits().into()).join(" ")
            );
        }
    }

    pub(super) fn typed_constant(&mut self, constant: Constant) {
        self.ty(self.module.constant_type(constant));
        self.text(" ");
        self.constant(constant);
    }

    pub(super) fn constant(&mut self, constant: Constant) {
        let module = self.module;
        let ty = module.constant_type(constant);
        let bits = ty.int_bits().unwrap_or(0);
        match module.constant(constant) {
            ConstantKind::Int(number) if bits == 1 => put!(self, "{}", number != 0),
            ConstantKind::Int(number) => put!(self, "{}", sign_extend(number, bits)),
            ConstantKind::WideInt(number) => put!(self, "{}", signed(number, bits)),
            ConstantKind::Float(bits) => self.float(ty, bits),
            ConstantKind::Zero if ty.is_pointer() => self.text("null"),
            ConstantKind::Zero if ty == Type::TOKEN => self.text("none"),
            ConstantKind::Zero => self.text("zeroinitializer"),
            ConstantKind::Undef => self.text("undef"),
            ConstantKind::Poison => self.text("poison"),
            ConstantKind::Global(global) => self.global_name(global),
            ConstantKind::Data(bytes) if module.types.element(ty, 0) == Some(Type::I8) => {
                put!(self, "c{}", spelling::quoted(bytes))
            }
            ConstantKind::Splat(lane) if self.is_literal(lane) || !self.is_spelled_out(ty) => {
                self.text("splat (");
                self.typed_constant(lane);
                self.text(")");
            }
            ConstantKind::Aggregate(_) | ConstantKind::Data(_) | ConstantKind::Splat(_) => {
                self.elements(ty, constant)
            }
            ConstantKind::Expression(expression) => self.expression(ty, expression),
            ConstantKind::BlockAddress(function, label) => {
                self.text("blockaddress(");
                self.global_name(function);
                match self.numbering.labels.get(&label) {
                    Some(name) => put!(self, ", %{name})"),
                    None => self.text(", <badref>)"),
                }
            }
            ConstantKind::DsoLocalEquivalent(global) => {
                self.text("dso_local_equivalent ");
                self.global_name(global);
            }
            ConstantKind::NoCfi(global) => {
                self.text("no_cfi ");
                self.global_name(global);
            }
            ConstantKind::PtrAuth(operands) => {
                let last = operands
                    .iter()
                    .rposition(|&it| !module.is_zero(it))
                    .unwrap_or(0)
                    .max(1);
                self.text("ptrauth (");
                self.list(
                    operands.iter().copied().take(last + 1),
                    Self::typed_constant,
                );
                self.text(")");
            }
            ConstantKind::InlineAsm(asm) => self.inline_asm(asm),
        }
    }

    /// Whether a vector is short enough to be written lane by lane.
    pub(super) fn is_spelled_out(&self, ty: Type) -> bool {
        let count = self.module.types.element_count(ty);
        count.is_some_and(|count| count <= MAX_SPELLED_LANES)
    }

    fn is_literal(&self, constant: Constant) -> bool {
        matches!(
            self.module.constant(constant),
            ConstantKind::Int(_) | ConstantKind::WideInt(_) | ConstantKind::Float(_)
        )
    }

    fn float(&mut self, ty: Type, bits: u128) {
        let (high, low) = ((bits >> 64) as u64, bits as u64);
        match ty {
            Type::FLOAT => self.text(&double_text(widened(low as u32))),
            Type::DOUBLE => self.text(&double_text(low)),
            Type::HALF => put!(self, "0xH{low:04X}"),
            Type::BFLOAT => put!(self, "0xR{low:04X}"),
            Type::X86_FP80 => put!(self, "0xK{high:04X}{low:016X}"),
            Type::FP128 => put!(self, "0xL{low:016X}{high:016X}"),
            _ => put!(self, "0xM{low:016X}{high:016X}"),
        }
    }

    /// Writes a struct, array or vector, part by part.
    pub(super) fn elements(&mut self, ty: Type, constant: Constant) {
        let module = self.module;
        let (open, close) = match module.types.kind(ty) {
            TypeKind::Struct(shape) if shape.packed => ("<{ ", " }>"),
            TypeKind::Struct(_) => ("{ ", " }"),
            TypeKind::Vector(_) => ("<", ">"),
            _ => ("[", "]"),
        };
        let indices = 0..module.types.element_count(ty).unwrap_or(0);
        self.text(open);
        self.list(
            indices.filter_map(|index| module.element(constant, index)),
            Self::typed_constant,
        );
        self.text(close);
    }

    fn expression(&mut self, ty: Type, expression: &Expression) {
        self.text(expression.opcode.keyword());
        self.flags(expression.flags);
        if let Some((start, end)) = expression.in_range {
            put!(self, " inrange({start}, {end})");
        }
        self.text(" (");
        if expression.opcode == Opcode::GetElementPtr {
            self.ty(expression.source_type);
            self.text(", ");
        }
        self.list(expression.operands.iter().copied(), Self::typed_constant);
        if expression.opcode.is_cast() {
            self.text(" to ");
            self.ty(ty);
        }
        self.text(")");
    }

    fn inline_asm(&mut self, asm: &InlineAsm) {
        self.text("asm");
        self.word(asm.side_effects.then_some("sideeffect"));
        self.word(asm.align_stack.then_some("alignstack"));
        self.word(asm.intel_dialect.then_some("inteldialect"));
        self.word(asm.can_unwind.then_some("unwind"));
        put!(
            self,
            " {}, {}",
            spelling::quoted(&asm.template),
            spelling::quoted(&asm.constraints)
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn doubles_are_short_exactly_when_llvm_prints_them_so() {
        let text = |number: f64| double_text(number.to_bits());
        assert_eq!(text(-0.0), "-0.000000e+00");
        assert_eq!(text(0.3), "3.000000e-01");
        assert_eq!(text(1e100), "1.000000e+100");
        assert_eq!(text(0.999), "0x3FEFF7CED916872B");
    }
}
