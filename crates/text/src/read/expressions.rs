//! Constant expressions. As with other constants, a global in one may be only reserved.

use lindworm_ir::verify::{check_cast, element_pointer_type};
use lindworm_ir::{Constant, ConstantKind, Expression, Flags, Opcode, Result, Type};
use smallvec::SmallVec;

use super::parser::Parser;

use super::constants::Typed;

impl Parser<'_, '_> {
    /// Parses a constant expression, which states its own type.
    pub fn expression(&mut self) -> Result<Typed> {
        let at = self.at;
        if self.eat_word("ptrauth") {
            return self.nested(|parser| parser.pointer_auth(at));
        }
        let opcode = self.expect_known("a value", Opcode::from_keyword)?;
        let (ty, expression) = self.nested(|parser| parser.expression_parts(opcode, at))?;
        let folded = self.folded(ty, &expression);
        Ok((
            ty,
            folded.unwrap_or_else(|| self.module.expression(ty, &expression)),
        ))
    }

    /// The value of arithmetic on literals, or of what typed pointers needed and now does nothing.
    fn folded(&self, ty: Type, expression: &Expression) -> Option<Constant> {
        let (module, (&first, rest)) = (self.module, expression.operands.split_first()?);
        let literal = |constant| module.as_unsigned(constant).filter(|_| ty.is_int());
        let combine = |operation: fn(u128, u128) -> u128| {
            Some(module.int128(ty, operation(literal(first)?, literal(rest[0])?) as i128))
        };
        let is_same_type = || match first.as_global() {
            Some(_) => ty.is_pointer(),
            None => module.constant_type(first) == ty,
        };
        let stays = expression.in_range.is_none() && rest.iter().all(|&it| module.is_zero(it));
        match expression.opcode {
            Opcode::Add => combine(u128::wrapping_add),
            Opcode::Sub => combine(u128::wrapping_sub),
            Opcode::Xor => combine(|left, right| left ^ right),
            Opcode::Trunc => Some(module.int128(ty, literal(first)? as i128)),
            Opcode::PtrToInt | Opcode::IntToPtr => module.is_zero(first).then(|| module.zero(ty)),
            Opcode::BitCast | Opcode::GetElementPtr => (stays && is_same_type()).then_some(first),
            _ => None,
        }
    }

    fn operand_list(&mut self) -> Result<SmallVec<[Typed; 4]>> {
        let mut operands = SmallVec::new();
        self.list(b')', |parser| {
            parser
                .typed_constant()
                .map(|operand| operands.push(operand))
        })?;
        Ok(operands)
    }

    fn expression_parts(&mut self, opcode: Opcode, at: usize) -> Result<(Type, Expression)> {
        use Opcode::*;
        let types = &self.module.types;
        let allowed = match opcode {
            GetElementPtr => return self.element_pointer(at),
            Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast => {
                self.expect(b'(')?;
                let (from, operand) = self.typed_constant()?;
                self.expect_word("to")?;
                let to = self.ty()?;
                self.expect(b')')?;
                self.locate(at, check_cast(types, opcode, from, to))?;
                return Ok((to, Expression::new(opcode, &[operand])));
            }
            Add | Sub => Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP,
            Xor | ExtractElement | InsertElement | ShuffleVector => Flags::empty(),
            _ => {
                let message =
                    format_args!("LLVM 22 has no constant expression `{}`", opcode.keyword());
                return Err(self.error_at(at, message));
            }
        };
        let flags = self.flags(allowed);
        self.expect(b'(')?;
        let (operand_types, operands): (Vec<_>, Vec<_>) = self.operand_list()?.into_iter().unzip();
        let ty = match (opcode, &operand_types[..]) {
            (Add | Sub | Xor, &[left, right]) if left == right && types.scalar(left).is_int() => {
                left
            }
            (ExtractElement, &[vector, index]) if vector.is_vector() && index.is_int() => {
                types.scalar(vector)
            }
            (InsertElement, &[vector, lane, index])
                if vector.is_vector() && types.scalar(vector) == lane && index.is_int() =>
            {
                vector
            }
            (ShuffleVector, &[left, right, mask])
                if left == right
                    && left.is_vector()
                    && mask.is_vector()
                    && types.scalar(mask) == Type::I32 =>
            {
                types.with_scalar(mask, types.scalar(left))
            }
            _ => {
                return Err(self.error_at(
                    at,
                    format_args!("invalid operands for `{}`", opcode.keyword()),
                ));
            }
        };
        Ok((
            ty,
            Expression {
                flags,
                ..Expression::new(opcode, &operands)
            },
        ))
    }

    fn element_pointer(&mut self, at: usize) -> Result<(Type, Expression)> {
        let flags = self.flags(Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP);
        let mut in_range = None;
        if self.eat_word("inrange") {
            self.expect(b'(')?;
            let start = self.signed()?;
            self.expect(b',')?;
            let end = self.signed()?;
            if start >= end {
                return Err(self.error("the end of `inrange` must be past its start"));
            }
            self.expect(b')')?;
            in_range = Some((start, end));
        }
        self.expect(b'(')?;
        let source_type = self.ty()?;
        self.expect(b',')?;
        let mut operands = SmallVec::<[Typed; 4]>::from_elem(self.typed_constant()?, 1);
        while self.more(b')')? {
            // Until LLVM 19 it marked an index. It is only a hint, so it is dropped.
            self.eat_word("inrange");
            operands.push(self.typed_constant()?);
        }
        let indices = operands[1..].iter().map(|&(ty, index)| (ty, Some(index)));
        let ty = self.locate(
            at,
            element_pointer_type(self.module, source_type, operands[0].0, indices),
        )?;
        let operands = operands.iter().map(|operand| operand.1).collect();
        Ok((
            ty,
            Expression {
                opcode: Opcode::GetElementPtr,
                flags,
                operands,
                source_type,
                in_range,
            },
        ))
    }

    fn pointer_auth(&mut self, at: usize) -> Result<Typed> {
        self.expect(b'(')?;
        let mut operands = self.operand_list()?;
        let defaults = [Type::I64, Type::PTR, Type::PTR].map(|ty| (ty, self.module.zero(ty)));
        operands.extend(defaults.into_iter().skip(operands.len().wrapping_sub(2)));
        let is_literal = |constant| self.module.as_unsigned(constant).is_some();
        match operands[..] {
            [
                pointer,
                (Type::I32, key),
                (Type::I64, discriminator),
                address,
                symbol,
            ] if [pointer, address, symbol]
                .iter()
                .all(|it| it.0.is_pointer())
                && is_literal(key)
                && is_literal(discriminator) =>
            {
                let operands = [pointer.1, key, discriminator, address.1, symbol.1];
                Ok((
                    pointer.0,
                    self.module
                        .make_constant(pointer.0, ConstantKind::PtrAuth(&operands)),
                ))
            }
            _ => Err(self.error_at(
                at,
                "`ptrauth` takes a pointer, an i32 key, an i64 and pointers",
            )),
        }
    }
}
