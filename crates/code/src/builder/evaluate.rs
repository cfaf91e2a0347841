//! Folds a constant expression as far as a linker can finish it: to `symbol - symbol + number`.

use super::CodeBuilder;
use crate::SymbolId;
use lindworm_ir::{
    Constant, ConstantKind, Error, Expression, MAX_NESTING, Opcode, Result, Type, TypeKind,
};
use num_bigint::{BigInt, Sign};
use rustc_hash::FxHashMap;

/// A scalar, as `plus - minus + number` in the width of its type.
#[derive(Clone, Default)]
pub struct Sum {
    pub plus: Option<SymbolId>,
    pub minus: Option<SymbolId>,
    /// Never negative, and no wider than the type.
    pub number: BigInt,
    /// Whether a stub that jumps to `plus` will do in its place.
    pub stub_will_do: bool,
}

/// Expressions can share operands, so each is worked out once for each lane.
#[derive(Default)]
pub struct Evaluated {
    sums: FxHashMap<(Constant, u64), Sum>,
    depth: u32,
}

fn low_bits(number: BigInt, width: u64) -> BigInt {
    if number.sign() != Sign::Minus && number.bits() <= width {
        return number;
    }
    number & ((BigInt::from(1) << width) - 1)
}

impl Sum {
    fn number(number: impl Into<BigInt>) -> Sum {
        Sum {
            number: number.into(),
            ..Sum::default()
        }
    }

    fn symbol(symbol: SymbolId, stub_will_do: bool) -> Sum {
        Sum {
            plus: Some(symbol),
            stub_will_do,
            ..Sum::default()
        }
    }

    pub fn is_number(&self) -> bool {
        self.plus.is_none() && self.minus.is_none()
    }

    /// The number as a signed one of `width` bits, cut to 64.
    pub fn addend(&self, width: u64) -> i64 {
        let unused = 64 - width.min(64);
        (self.number.iter_u64_digits().next().unwrap_or(0) << unused) as i64 >> unused
    }

    /// A pointer as a symbol and an offset, if it is no more than that.
    pub fn as_symbol(&self) -> Option<(SymbolId, i64)> {
        Some((self.plus.filter(|_| self.minus.is_none())?, self.addend(64)))
    }

    pub fn into_number(self, user: &str) -> Result<BigInt> {
        if self.is_number() {
            Ok(self.number)
        } else {
            Err(unrepresentable(user))
        }
    }

    fn negated(self) -> Sum {
        Sum {
            plus: self.minus,
            minus: self.plus,
            number: -self.number,
            stub_will_do: false,
        }
    }

    fn add(mut self, mut other: Sum) -> Result<Sum> {
        if self.plus == other.minus {
            (self.plus, other.minus, self.stub_will_do) = (None, None, false);
        }
        if self.minus == other.plus {
            (self.minus, other.plus, other.stub_will_do) = (None, None, false);
        }
        if self
            .plus
            .and(other.plus)
            .or(self.minus.and(other.minus))
            .is_some()
        {
            return Err(unrepresentable("a sum"));
        }
        Ok(Sum {
            plus: self.plus.or(other.plus),
            minus: self.minus.or(other.minus),
            number: self.number + other.number,
            stub_will_do: self.stub_will_do || other.stub_will_do,
        })
    }
}

#[cold]
pub fn unrepresentable(what: &str) -> Error {
    Error::new(format!("no relocation can express {what} of addresses"))
}

impl CodeBuilder<'_> {
    /// The value of a scalar constant.
    pub(super) fn evaluate(&mut self, constant: Constant) -> Result<Sum> {
        self.evaluate_lane(constant, 0)
    }

    /// The value of one lane of a vector. A scalar is the same in every lane.
    pub(super) fn evaluate_lane(&mut self, constant: Constant, lane: u64) -> Result<Sum> {
        Ok(match self.module.constant(constant) {
            ConstantKind::Int(bits) | ConstantKind::Float(bits) => Sum::number(bits),
            ConstantKind::WideInt(value) => Sum::number(value.clone()),
            ConstantKind::Zero | ConstantKind::Undef | ConstantKind::Poison => Sum::default(),
            ConstantKind::Splat(element) => self.evaluate(element)?,
            ConstantKind::Aggregate(lanes) => self.evaluate(lanes[lane as usize])?,
            ConstantKind::Global(global) | ConstantKind::NoCfi(global) => {
                Sum::symbol(self.symbol(global), false)
            }
            ConstantKind::DsoLocalEquivalent(global) => Sum::symbol(self.symbol(global), true),
            ConstantKind::BlockAddress(_, label) => Sum::symbol(self.label_symbol(label), false),
            ConstantKind::Expression(expression) => {
                self.evaluate_once(constant, expression, lane)?
            }
            ConstantKind::PtrAuth(_) => return Err(Error::unsupported("`ptrauth`")),
            ConstantKind::Data(_) | ConstantKind::InlineAsm(_) => {
                return Err(Error::new(
                    "an array or inline assembly is used as a number",
                ));
            }
        })
    }

    fn evaluate_once(
        &mut self,
        constant: Constant,
        expression: &Expression,
        lane: u64,
    ) -> Result<Sum> {
        if let Some(known) = self.evaluated.sums.get(&(constant, lane)) {
            return Ok(known.clone());
        }
        if self.evaluated.depth > MAX_NESTING {
            return Err(Error::new(format!(
                "a constant nests past the limit of {MAX_NESTING}"
            )));
        }
        let width = self.lane_width(constant);
        self.evaluated.depth += 1;
        let sum = self.evaluate_expression(expression, lane, width);
        self.evaluated.depth -= 1;
        let mut sum = sum?;
        sum.number = low_bits(sum.number, width);
        self.evaluated.sums.insert((constant, lane), sum.clone());
        Ok(sum)
    }

    fn evaluate_expression(
        &mut self,
        expression: &Expression,
        lane: u64,
        width: u64,
    ) -> Result<Sum> {
        use Opcode::*;
        let keyword = expression.opcode.keyword();
        match (expression.opcode, &*expression.operands) {
            (BitCast, &[source]) if self.lane_width(source) != width => {
                Ok(Sum::number(self.bits_from(source, lane * width, width)?))
            }
            (Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast, &[source]) => {
                let sum = self.evaluate_lane(source, lane)?;
                if !sum.is_number() && self.lane_width(source) < width.min(64) {
                    return Err(unrepresentable("a widening of a part"));
                }
                Ok(sum)
            }
            (Add | Sub, &[left, right]) => {
                let (left, right) = (
                    self.evaluate_lane(left, lane)?,
                    self.evaluate_lane(right, lane)?,
                );
                if width > 64 && !(left.is_number() && right.is_number()) {
                    return Err(unrepresentable("a sum of over 64 bits"));
                }
                left.add(if expression.opcode == Sub {
                    right.negated()
                } else {
                    right
                })
            }
            (Xor, &[left, right]) => {
                let left = self.evaluate_lane(left, lane)?.into_number("an `xor`")?;
                let right = self.evaluate_lane(right, lane)?.into_number("an `xor`")?;
                Ok(Sum::number(left ^ right))
            }
            (GetElementPtr, &[base, ref indices @ ..]) => {
                let base = self.evaluate_lane(base, lane)?;
                base.add(self.evaluate_offset(expression.source_type, indices, lane)?)
            }
            (ExtractElement, &[vector, index]) => {
                let index = self.evaluate_index(index, 0)?;
                self.lane_or_poison(vector, index)
            }
            (InsertElement, &[vector, element, index]) => {
                let is_replaced = self.evaluate_index(index, 0)? == lane;
                self.evaluate_lane(if is_replaced { element } else { vector }, lane)
            }
            (ShuffleVector, &[first, second, mask]) => {
                let index = self.evaluate_index(mask, lane)?;
                match index.checked_sub(self.lane_count(first)) {
                    Some(index) => self.lane_or_poison(second, index),
                    None => self.lane_or_poison(first, index),
                }
            }
            _ => Err(Error::unsupported(format!("`{keyword}` in an initializer"))),
        }
    }

    /// What a `getelementptr` adds to its base.
    fn evaluate_offset(
        &mut self,
        source_type: Type,
        indices: &[Constant],
        lane: u64,
    ) -> Result<Sum> {
        let types = &self.module.types;
        let (mut offset, mut ty) = (Sum::default(), source_type);
        for (position, &index) in indices.iter().enumerate() {
            let (sum, width) = (self.evaluate_lane(index, lane)?, self.lane_width(index));
            let number = sum.addend(width);
            let outer = ty;
            if position > 0 {
                let field = if outer.is_struct() { number as u64 } else { 0 };
                ty = match types.kind(outer) {
                    TypeKind::Array(element, _) => element,
                    _ => types
                        .element(outer, field)
                        .ok_or_else(|| Error::new("a `getelementptr` has an invalid index"))?,
                };
            }
            let layout = types.layout(ty)?;
            let step = if layout.scalable {
                return Err(Error::unsupported("a scalable type in an initializer"));
            } else if position > 0 && outer.is_struct() {
                Sum::number(types.field_offsets(outer)?[number as usize])
            } else if sum.is_number() {
                Sum::number(number.wrapping_mul(layout.size as i64))
            } else if layout.size == 1 && width == 64 {
                sum
            } else {
                return Err(unrepresentable("a multiple"));
            };
            offset = offset.add(step)?;
        }
        Ok(offset)
    }

    /// An index into a vector. One too large for any vector stays so.
    fn evaluate_index(&mut self, index: Constant, lane: u64) -> Result<u64> {
        let number = self
            .evaluate_lane(index, lane)?
            .into_number("an index made")?;
        Ok(u64::try_from(number).unwrap_or(u64::MAX))
    }

    fn lane_or_poison(&mut self, vector: Constant, lane: u64) -> Result<Sum> {
        if lane < self.lane_count(vector) {
            self.evaluate_lane(vector, lane)
        } else {
            Ok(Sum::default())
        }
    }

    /// At least `count` bits of a constant from bit `start` up, where the first lane is lowest.
    fn bits_from(&mut self, constant: Constant, start: u64, count: u64) -> Result<BigInt> {
        let (mut bits, width) = (BigInt::ZERO, self.lane_width(constant));
        for lane in (start / width..(start + count).div_ceil(width)).rev() {
            let sum = self.evaluate_lane(constant, lane)?;
            bits = bits << width | sum.into_number("a `bitcast`")?;
        }
        Ok(bits >> (start % width))
    }

    pub(super) fn lane_count(&self, constant: Constant) -> u64 {
        let vector = self
            .module
            .types
            .as_vector(self.module.constant_type(constant));
        vector.map_or(1, |vector| vector.lanes.into())
    }

    pub(super) fn lane_width(&self, constant: Constant) -> u64 {
        let types = &self.module.types;
        types
            .bit_width(types.scalar(self.module.constant_type(constant)))
            .unwrap_or(64)
    }
}
