//! The commonest instructions, read in one sweep if they are spelled exactly as LLVM prints them.
//!
//! Each function gives what the general parser would, or else changes nothing and returns `None`.

use lindworm_ir::verify::usual::{self, Object};
use lindworm_ir::{
    Access, Align, Allocation, Block, Constant, Flags, Inst, IntPredicate, Opcode, Operation, Type,
    Value,
};

use super::body::BodyParser;
use super::cursor::{Name, is_name_byte};
use super::locals::Local;
use super::skip::find;

/// The text that is yet to be read.
#[derive(Clone, Copy)]
struct Line<'a>(&'a [u8]);

impl<'a> Line<'a> {
    #[inline(always)]
    fn eat<const N: usize>(&mut self, text: &[u8; N]) -> bool {
        self.expect(text).is_some()
    }

    #[inline(always)]
    fn expect<const N: usize>(&mut self, text: &[u8; N]) -> Option<()> {
        self.0 = self.0.split_first_chunk().filter(|it| it.0 == text)?.1;
        Some(())
    }

    /// The start of a type. What must follow shows whether it is whole.
    #[inline(always)]
    fn word_type(&mut self) -> Option<Type> {
        let (ty, length) = match *self.0.first_chunk()? {
            [b'p', b't', b'r'] => (Type::PTR, 3),
            [b'i', b'3', b'2'] => (Type::I32, 3),
            [b'i', b'6', b'4'] => (Type::I64, 3),
            [b'i', b'1', b'6'] => (Type::I16, 3),
            [b'i', b'8', _] => (Type::I8, 2),
            _ => return None,
        };
        self.0 = &self.0[length..];
        Some(ty)
    }

    /// Up to seven digits, joined without a branch: their count follows no pattern.
    #[inline(always)]
    fn number(&mut self) -> Option<u32> {
        const EACH: u64 = u64::MAX / 255;
        let digits = u64::from_le_bytes(*self.0.first_chunk()?) ^ (EACH * u64::from(b'0'));
        let others = (digits.wrapping_add(EACH * 0x76) | digits) & (EACH * 0x80);
        let length = Some(others.trailing_zeros() / 8).filter(|length| (1..8).contains(length))?;
        let digits = digits << (64 - 8 * length);
        let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
        self.0 = &self.0[length as usize..];
        Some((fours as u32) * 10_000 + (fours >> 32) as u32)
    }

    /// What follows a `%`, if it is no number and has no escapes.
    #[inline(never)]
    fn text_name(self) -> Option<(&'a [u8], Self)> {
        let (name, rest) = match self.0 {
            [b'0'..=b'9', ..] => return None,
            [b'"', rest @ ..] => {
                let length = find(rest, 0, |byte| {
                    (byte == b'"') | (byte == b'\\') | (byte == 0)
                })?;
                (&rest[..length], rest[length..].strip_prefix(b"\"")?)
            }
            text => text.split_at(find(text, 0, |byte| !is_name_byte(byte))?),
        };
        (!name.is_empty()).then_some((name, Self(rest)))
    }

    /// What follows a `%`, if it has no escapes.
    #[inline(always)]
    fn name(&mut self) -> Option<Name<'a>> {
        if let Some(number) = self.number() {
            return Some(Name::Number(number));
        }
        let name;
        (name, *self) = self.text_name()?;
        Some(Name::Text(name.into()))
    }

    #[inline(always)]
    fn alignment(&mut self) -> Option<Align> {
        self.expect(b", align ")?;
        let (&digit, rest) = self.0.split_first()?;
        self.0 = rest;
        matches!(digit, b'1' | b'2' | b'4' | b'8').then(|| Align::new((digit - b'0').into()))?
    }
}

impl<'a> BodyParser<'a, '_> {
    #[inline(never)]
    pub fn usual_instruction(&mut self) -> Option<Inst> {
        let line = &mut Line(self.cursor.text.get(self.at..)?);
        match line.0.first()? {
            b'l' if line.eat(b"load ") => self.usual_load(line),
            b's' if line.eat(b"store ") => self.usual_store(line),
            b'g' if line.eat(b"getelementptr inbounds ") => self.usual_element_pointer(line),
            b'a' if line.eat(b"alloca ") => self.usual_alloca(line),
            b'i' if line.eat(b"icmp ") => self.usual_comparison(line),
            b'b' if line.eat(b"br ") => self.usual_branch(*line),
            b'a' if line.eat(b"add ") => self.usual_binary(Opcode::Add, *line),
            b's' if line.eat(b"sub ") => self.usual_binary(Opcode::Sub, *line),
            b'm' if line.eat(b"mul ") => self.usual_binary(Opcode::Mul, *line),
            b'a' if line.eat(b"and ") => self.usual_binary(Opcode::And, *line),
            b'o' if line.eat(b"or ") => self.usual_binary(Opcode::Or, *line),
            b'x' if line.eat(b"xor ") => self.usual_binary(Opcode::Xor, *line),
            b's' if line.eat(b"shl ") => self.usual_binary(Opcode::Shl, *line),
            b'l' if line.eat(b"lshr ") => self.usual_binary(Opcode::LShr, *line),
            b'z' if line.eat(b"zext ") => self.usual_cast(Opcode::ZExt, *line),
            b's' if line.eat(b"sext ") => self.usual_cast(Opcode::SExt, *line),
            b't' if line.eat(b"trunc ") => self.usual_cast(Opcode::Trunc, *line),
            b'p' if line.eat(b"ptrtoint ") => self.usual_cast(Opcode::PtrToInt, *line),
            _ => None,
        }
    }

    /// `%number = `, straight ahead of an opcode.
    #[inline(always)]
    pub fn usual_result_number(&mut self) -> Option<u32> {
        let line = &mut Line(self.cursor.text.get(self.at..)?);
        line.expect(b"%")?;
        let number = line.number()?;
        line.expect(b" = ")?;
        line.0.first().filter(|byte| byte.is_ascii_lowercase())?;
        self.at = self.position(line);
        Some(number)
    }

    #[inline(always)]
    fn position(&self, line: &Line) -> usize {
        self.text.len() - line.0.len()
    }

    /// Moves past an instruction if only attachments, or another instruction, can follow.
    #[inline(always)]
    fn end(&mut self, line: &Line) -> Option<()> {
        let gap = match *line.0.first_chunk()? {
            [b'\n', b' ', b' ', b'%' | b'a'..=b'z'] => 3,
            [b',', b' ', b'!', _] => 0,
            [b'\n', b' ', b' ', b' '] if line.0.starts_with(b"\n    #") => 5,
            _ => return None,
        };
        self.at = self.position(line) + gap;
        Some(())
    }

    /// A value that has been named before, after its `%`.
    #[inline(always)]
    fn known_local(&self, line: &mut Line<'a>, ty: Type) -> Option<Value> {
        let local = match line.number() {
            Some(number) => self.buffers.locals.get(&Name::Number(number)),
            None => {
                let name;
                (name, *line) = line.text_name()?;
                self.buffers.locals.get(&Name::Text(name.into()))
            }
        };
        local.filter(|it| it.ty == ty).map(|it| it.value)
    }

    /// A space, and such a value or a plain literal.
    #[inline(always)]
    fn usual_value(&self, line: &mut Line<'a>, ty: Type) -> Option<Value> {
        if line.eat(b" %") {
            return self.known_local(line, ty);
        }
        if ty == Type::PTR {
            return line.expect(b" null").map(|()| Constant::NULL.into());
        }
        line.expect(b" ")?;
        Some(self.module.int(ty, line.number()?.into()).into())
    }

    #[inline(always)]
    fn usual_pointer(&self, line: &mut Line<'a>) -> Option<Value> {
        line.expect(b", ptr %")?;
        self.known_local(line, Type::PTR)
    }

    /// A word, an array of them, or a struct by its name.
    #[inline(always)]
    fn usual_type(&mut self, line: &mut Line<'a>) -> Option<Type> {
        if line.eat(b"[") {
            return self.usual_array(line);
        }
        if !line.eat(b"%") {
            return line.word_type();
        }
        let name;
        (name, *line) = line.text_name()?;
        let named = self.symbols.types.get(&Name::Text(name.into()))?;
        (named.ty.is_struct() && named.depth == 0 && named.length == 0).then_some(named.ty)
    }

    /// An array of words, after its `[`.
    #[inline(always)]
    fn usual_array(&mut self, line: &mut Line<'a>) -> Option<Type> {
        let length = line.number()?;
        line.expect(b" x ")?;
        let element = line.word_type()?;
        line.expect(b"]")?;
        Some(self.array_type(element, length.into()))
    }

    #[inline(always)]
    fn usual_load(&mut self, line: &mut Line<'a>) -> Option<Inst> {
        let (ty, pointer, align) = (
            line.word_type()?,
            self.usual_pointer(line)?,
            line.alignment()?,
        );
        self.end(line)?;
        let operation = Operation::new(Opcode::Load, ty).with(Access::plain(align));
        Some(self.push_usual(operation, [pointer], usual::is_access(ty, Type::PTR)))
    }

    #[inline(always)]
    fn usual_store(&mut self, line: &mut Line<'a>) -> Option<Inst> {
        let ty = line.word_type()?;
        let operands = [self.usual_value(line, ty)?, self.usual_pointer(line)?];
        let align = line.alignment()?;
        self.end(line)?;
        let operation = Operation::new(Opcode::Store, Type::VOID).with(Access::plain(align));
        Some(self.push_usual(operation, operands, usual::is_access(ty, Type::PTR)))
    }

    #[inline(always)]
    fn object(&mut self, ty: Type) -> Object {
        self.buffers.objects.of(&self.parser.module.types, ty)
    }

    #[inline(always)]
    fn usual_alloca(&mut self, line: &mut Line<'a>) -> Option<Inst> {
        let allocation = Allocation::new(self.usual_type(line)?, line.alignment()?);
        self.end(line)?;
        let is_valid = self
            .object(allocation.ty)
            .is_counted_by(Type::PTR, Type::I32);
        let operation =
            Operation::new(Opcode::Alloca, Type::PTR).with(self.body.add_allocation(allocation));
        Some(self.push_usual(operation, [self.module.int(Type::I32, 1).into()], is_valid))
    }

    #[inline(always)]
    fn usual_index(&self, line: &mut Line<'a>) -> Option<(Value, Type)> {
        line.expect(b", ")?;
        let ty = line.word_type()?;
        Some((self.usual_value(line, ty)?, ty))
    }

    #[inline(always)]
    fn usual_element_pointer(&mut self, line: &mut Line<'a>) -> Option<Inst> {
        let mut flags = Flags::IN_BOUNDS;
        if line.eat(b"nuw ") {
            flags |= Flags::NO_UNSIGNED_WRAP;
        }
        let source = self.usual_type(line)?;
        let operation = Operation::new(Opcode::GetElementPtr, Type::PTR)
            .with_flags(flags)
            .with(source);
        let (pointer, (first, ty)) = (self.usual_pointer(line)?, self.usual_index(line)?);
        let object = self.object(source);
        let is_valid = object.is_counted_by(Type::PTR, ty);
        if self.end(line).is_some() {
            return Some(self.push_usual(operation, [pointer, first], is_valid));
        }
        let (second, ty) = self.usual_index(line)?;
        self.end(line)?;
        let is_valid = is_valid && object.has_member(second, ty);
        Some(self.push_usual(operation, [pointer, first, second], is_valid))
    }

    /// `type left, right`, to the end of the instruction.
    #[inline(always)]
    fn usual_pair(&mut self, line: &mut Line<'a>) -> Option<(Type, [Value; 2])> {
        let ty = line.word_type()?;
        let left = self.usual_value(line, ty)?;
        line.expect(b",")?;
        let right = self.usual_value(line, ty)?;
        self.end(line).map(|()| (ty, [left, right]))
    }

    #[inline(always)]
    fn usual_comparison(&mut self, line: &mut Line<'a>) -> Option<Inst> {
        let length = 2 + usize::from(line.0.get(2) != Some(&b' '));
        let predicate = IntPredicate::from_keyword(line.0.split_off(..length)?)?;
        line.expect(b" ")?;
        let (ty, operands) = self.usual_pair(line)?;
        let operation = Operation::new(Opcode::ICmp, Type::I1).with(predicate);
        let is_valid = usual::is_comparison(Opcode::ICmp, ty, ty);
        Some(self.push_usual(operation, operands, is_valid))
    }

    #[inline(never)]
    fn usual_binary(&mut self, opcode: Opcode, mut line: Line<'a>) -> Option<Inst> {
        let may_wrap = matches!(opcode, Opcode::Add | Opcode::Sub | Opcode::Mul);
        let flags = match may_wrap && line.eat(b"nsw ") {
            true => Flags::NO_SIGNED_WRAP,
            false => Flags::empty(),
        };
        let (ty, operands) = self.usual_pair(&mut line)?;
        let operation = Operation::new(opcode, ty).with_flags(flags);
        Some(self.push_usual(operation, operands, usual::is_binary(opcode, ty, ty)))
    }

    #[inline(never)]
    fn usual_cast(&mut self, opcode: Opcode, mut line: Line<'a>) -> Option<Inst> {
        let from = line.word_type()?;
        let value = self.usual_value(&mut line, from)?;
        line.expect(b" to ")?;
        let to = line.word_type()?;
        // A word after a type could be `addrspace`.
        if line.0.starts_with(b"\n  a") {
            return None;
        }
        self.end(&line)?;
        let is_valid = usual::is_cast(&self.module.types, opcode, from, to);
        Some(self.push_usual(Operation::new(opcode, to), [value], is_valid))
    }

    /// `label %name`, unless it names the entry block or has another type. Whatever has the type
    /// `label` is a block, since the verifier refuses such arguments and results.
    #[inline(always)]
    fn usual_destination(&self, line: &mut Line<'a>) -> Option<(Name<'a>, usize)> {
        line.expect(b"label ")?;
        let at = self.position(line);
        line.expect(b"%")?;
        let name = line.name()?;
        let is_destination = |it: Local| it.ty == Type::LABEL && it.value != Block::ENTRY.into();
        let known = self.buffers.locals.get(&name);
        known.is_none_or(is_destination).then_some((name, at))
    }

    #[inline(always)]
    fn destination(&mut self, (name, at): (Name<'a>, usize)) -> Value {
        let locals = &mut self.buffers.locals;
        match locals.get(&name) {
            Some(known) => known.value,
            None => locals.await_definition(name, Type::LABEL, at),
        }
    }

    /// Moves past a terminator whose last word is whole.
    #[inline(always)]
    fn end_block(&mut self, line: &Line) -> Option<()> {
        let at = self.position(line);
        match *line.0.first_chunk()? {
            [b'\n', b'\n', b'0'..=b'9' | b'a'..=b'z'] => self.at = at + 2,
            [b'\n', ..] | [b',', b' ', b'!'] => self.move_to(at),
            _ => return None,
        }
        Some(())
    }

    #[inline(never)]
    fn usual_branch(&mut self, mut line: Line<'a>) -> Option<Inst> {
        let line = &mut line;
        if !line.eat(b"i1 %") {
            let only = self.usual_destination(line)?;
            self.end_block(line)?;
            let (operation, only) = (
                Operation::new(Opcode::Br, Type::VOID),
                self.destination(only),
            );
            return Some(self.body.push(operation, &[only]));
        }
        let condition = self.known_local(line, Type::I1)?;
        line.expect(b", ")?;
        let taken = self.usual_destination(line)?;
        line.expect(b", ")?;
        let other = self.usual_destination(line)?;
        self.end_block(line)?;
        let operands = [condition, self.destination(taken), self.destination(other)];
        let operation = Operation::new(Opcode::CondBr, Type::VOID);
        let inst = self.body.push(operation, &operands);
        self.vouch(inst, &[condition], true);
        Some(inst)
    }
}
