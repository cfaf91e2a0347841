//! Arithmetic, and sums of strings.

use lindworm::{IntPredicate, Type, Value};
use smallvec::smallvec;

use super::Parts;
use super::function::Lowerer;
use crate::tree::{Binary, Expression, Form, Unary};
use crate::types::{Basic, Ty};

impl Lowerer<'_, '_> {
    pub fn unary(&mut self, operator: Unary, operand: &'static Expression) -> Parts {
        let (is_integer, value) = (
            self.types.is(operand.ty, Basic::is_integer),
            self.value(operand),
        );
        let apply = |leaf| match operator {
            Unary::Not => self.not(leaf),
            Unary::Negate if is_integer => self.f.sub(self.f.zero(self.f.type_of(leaf)), leaf),
            Unary::Negate => self.f.fneg(leaf),
        };
        value.into_iter().map(apply).collect()
    }

    pub fn operation(
        &mut self,
        operator: Binary,
        left: &'static Expression,
        right: &'static Expression,
    ) -> Parts {
        if matches!(left.form, Form::Binary(..)) && self.types.is(left.ty, Basic::is_string) {
            return self.concatenate(left, right);
        }
        let (first, second) = (self.value(left), self.value(right));
        self.binary(operator, left.ty, &first, &second, right)
    }

    /// A sum of many strings allocates once.
    fn concatenate(&mut self, mut left: &'static Expression, last: &'static Expression) -> Parts {
        let mut terms = vec![last];
        while let Form::Binary(_, rest, term) = &left.form {
            terms.push(term);
            left = rest;
        }
        terms.push(left);
        let count = terms.len() as u64;
        let array = self.new_object(self.types.array(Ty::STRING, count), true);
        for (index, term) in (0..).zip(terms.into_iter().rev()) {
            let (value, address) = (self.value(term), self.offset(array, 16 * index));
            self.store(Ty::STRING, &value, address);
        }
        let arguments = [self.managed(array), self.word(count), self.word(count)];
        self.runtime("concatenateAll", &arguments)
    }

    /// `source` is the expression that gave the right operand.
    pub fn binary(
        &mut self,
        operator: Binary,
        ty: Ty,
        left: &[Value],
        right: &[Value],
        source: &Expression,
    ) -> Parts {
        let basic = self.types.basic(ty).expect("operands have basic types");
        if basic.is_string() {
            return self.runtime("concatenate", &[left, right].concat());
        }
        if basic.is_complex() && matches!(operator, Binary::Multiply | Binary::Divide) {
            return self.complex_product(operator, left, right);
        }
        let apply = |(&a, &b): (&Value, &Value)| match (operator, basic.is_integer()) {
            (Binary::Add, false) => self.f.fadd(a, b),
            (Binary::Subtract, false) => self.f.fsub(a, b),
            (Binary::Multiply, false) => self.f.fmul(a, b),
            (_, false) => self.f.fdiv(a, b),
            (Binary::Add, _) => self.f.add(a, b),
            (Binary::Subtract, _) => self.f.sub(a, b),
            (Binary::Multiply, _) => self.f.mul(a, b),
            (Binary::And, _) => self.f.and(a, b),
            (Binary::Or, _) => self.f.or(a, b),
            (Binary::Xor, _) => self.f.xor(a, b),
            (Binary::AndNot, _) => {
                let mask = self.not(b);
                self.f.and(a, mask)
            }
            (Binary::Divide | Binary::Remainder, _) => self.divide(operator, basic, a, b, source),
            (Binary::ShiftLeft | Binary::ShiftRight, _) => {
                self.shift(operator, basic, a, b, source)
            }
        };
        left.iter().zip(right).map(apply).collect()
    }

    /// Both widths compute in double precision.
    fn complex_product(&mut self, operator: Binary, left: &[Value], right: &[Value]) -> Parts {
        let ty = self.f.type_of(left[0]);
        let [a, b, c, d] =
            [left[0], left[1], right[0], right[1]].map(|it| self.resize_float(it, Type::DOUBLE));
        let result = if operator == Binary::Divide {
            self.runtime("divideComplex", &[a, b, c, d])
        } else {
            let [ac, bd, ad, bc] = [(a, c), (b, d), (a, d), (b, c)].map(|(x, y)| self.f.fmul(x, y));
            smallvec![self.f.fsub(ac, bd), self.f.fadd(ad, bc)]
        };
        result
            .into_iter()
            .map(|it| self.resize_float(it, ty))
            .collect()
    }

    fn divide(
        &mut self,
        operator: Binary,
        basic: Basic,
        dividend: Value,
        divisor: Value,
        source: &Expression,
    ) -> Value {
        let (ty, known) = (self.f.type_of(dividend), source.as_i128());
        if known.is_none() {
            let is_zero = self.f.icmp(IntPredicate::Eq, divisor, self.f.zero(ty));
            self.fail_when(is_zero, "panicDivide", &[]);
        }
        let divide = |this: &mut Self| match (operator, basic.is_unsigned()) {
            (Binary::Divide, true) => this.f.udiv(dividend, divisor),
            (Binary::Divide, false) => this.f.sdiv(dividend, divisor),
            (_, true) => this.f.urem(dividend, divisor),
            (_, false) => this.f.srem(dividend, divisor),
        };
        if basic.is_unsigned() || known.is_some_and(|it| it != -1) {
            return divide(self);
        }
        // The least number divided by -1 wraps, where the instruction would trap.
        let by_minus_one = if operator == Binary::Divide {
            self.f.sub(self.f.zero(ty), dividend)
        } else {
            self.f.zero(ty)
        };
        let is_other = self.f.icmp(IntPredicate::Ne, divisor, self.f.int(ty, -1));
        self.replaced_when(is_other, &[by_minus_one], |this| smallvec![divide(this)])[0]
    }

    fn shift(
        &mut self,
        operator: Binary,
        basic: Basic,
        value: Value,
        count: Value,
        source: &Expression,
    ) -> Value {
        let (ty, bits, known) = (
            self.f.type_of(value),
            i64::from(basic.bits()),
            source.as_i128(),
        );
        let shift = |this: &mut Self, count| match (operator, basic.is_unsigned()) {
            (Binary::ShiftLeft, _) => this.f.shl(value, count),
            (_, true) => this.f.lshr(value, count),
            (_, false) => this.f.ashr(value, count),
        };
        if let Some(count) = known.filter(|&it| it < bits.into()) {
            return shift(self, self.f.int128(ty, count));
        }
        let count_type = self.f.type_of(count);
        if known.is_none() && !self.types.is(source.ty, Basic::is_unsigned) {
            let is_negative = self
                .f
                .icmp(IntPredicate::Slt, count, self.f.zero(count_type));
            self.fail_when(is_negative, "panicShift", &[]);
        }
        let is_within = self
            .f
            .icmp(IntPredicate::Ult, count, self.f.int(count_type, bits));
        let count = self.resize_integer(count, false, ty);
        let beyond = match operator == Binary::ShiftRight && !basic.is_unsigned() {
            true => shift(self, self.f.int(ty, bits - 1)),
            false => self.f.zero(ty),
        };
        let within = shift(self, count);
        self.f.select(is_within, within, beyond)
    }
}
