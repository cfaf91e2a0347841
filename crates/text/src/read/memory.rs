//! The instructions that reserve, address and access memory.

use lindworm_ir::verify::element_pointer_type;
use lindworm_ir::{
    Access, Align, Allocation, Flags, Layout, LayoutError, Opcode, Operation, Ordering, Result,
    RmwOperation, Type,
};

use super::body::BodyParser;

impl BodyParser<'_, '_> {
    /// Parses `, align N`, if that is next.
    #[inline(always)]
    fn stated_alignment(&mut self) -> Result<Option<Align>> {
        let rest = self
            .text
            .get(self.at..)
            .and_then(|rest| rest.strip_prefix(b", align "));
        if let Some(&[digit @ (b'1' | b'2' | b'4' | b'8'), b'\n' | b',', ..]) = rest {
            let end = self.at + ", align 8".len();
            self.move_to(end);
            return Ok(Align::new((digit - b'0').into()));
        }
        let mut ahead = self.cursor;
        if !(ahead.eat(b',') && ahead.eat_word("align")) {
            return Ok(None);
        }
        self.at = ahead.at;
        self.alignment().map(Some)
    }

    /// Parses `, align N`, or else takes the alignment from the type's layout.
    #[inline(always)]
    fn alignment_or(&mut self, ty: Type, choose: fn(Layout) -> u64) -> Result<Align> {
        match self.stated_alignment()? {
            Some(align) => Ok(align),
            None => self.natural_alignment(ty, choose),
        }
    }

    fn natural_alignment(&self, ty: Type, choose: fn(Layout) -> u64) -> Result<Align> {
        match self.module.types.layout(ty) {
            // The verifier has the better message.
            Err(LayoutError::Unsized) => Ok(Align::ONE),
            layout => Ok(
                Align::new(choose(self.locate(self.at, layout.map_err(Into::into))?))
                    .unwrap_or_default(),
            ),
        }
    }

    pub fn alloca(&mut self) -> Result<Operation> {
        let (in_alloca, swift_error) = (self.eat_word("inalloca"), self.eat_word("swifterror"));
        let ty = self.ty()?;
        let mut ahead = self.cursor;
        if ahead.eat(b',')
            && ahead.peek() != b'!'
            && !ahead.sees("align")
            && !ahead.sees("addrspace")
        {
            self.next_operand()?;
        } else {
            self.buffers
                .operands
                .push(self.parser.module.int(Type::I32, 1).into());
        }
        let align = self.alignment_or(ty, |layout| layout.preferred_align)?;
        let mut space = 0;
        if self.eat_inner_comma() {
            space = self
                .address_space()?
                .ok_or_else(|| self.expected("`addrspace`"))?;
        }
        let detail = self.body.add_allocation(Allocation {
            ty,
            align,
            in_alloca,
            swift_error,
        });
        Ok(Operation::new(Opcode::Alloca, Type::pointer(space)).with(detail))
    }

    /// Parses `atomic` and `volatile`, where they are next.
    #[inline(always)]
    fn access_words(&mut self) -> (bool, bool) {
        (self.eat_word("atomic"), self.eat_word("volatile"))
    }

    /// Parses what follows the operands of a `load` or `store`.
    #[inline(always)]
    fn access(&mut self, ty: Type, (is_atomic, volatile): (bool, bool)) -> Result<Access> {
        let mut access = Access {
            volatile,
            ..Access::plain(Align::ONE)
        };
        access.align = if is_atomic {
            self.synchronization(&mut access)?;
            self.stated_alignment()?
                .ok_or_else(|| self.error("an atomic access needs an alignment"))?
        } else {
            self.alignment_or(ty, |layout| layout.align)?
        };
        Ok(access)
    }

    pub fn load(&mut self) -> Result<Operation> {
        let (words, ty) = (self.access_words(), self.ty()?);
        self.next_operand()?;
        Ok(Operation::new(Opcode::Load, ty).with(self.access(ty, words)?))
    }

    pub fn store(&mut self) -> Result<Operation> {
        let (words, ty) = (self.access_words(), self.typed_operand()?);
        self.next_operand()?;
        Ok(Operation::new(Opcode::Store, Type::VOID).with(self.access(ty, words)?))
    }

    fn ordering(&mut self) -> Result<Ordering> {
        let meaning = |word| Ordering::from_keyword(word).filter(|&it| it != Ordering::NotAtomic);
        self.expect_known("an atomic ordering", meaning)
    }

    fn synchronization(&mut self, access: &mut Access) -> Result<()> {
        if self.eat_word("syncscope") {
            let (at, name) = (self.at, self.in_parentheses(|parser| parser.string())?);
            access.scope = self.locate(at, self.module.sync_scope(&name))?;
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    /// Parses a `fence`, `cmpxchg` or `atomicrmw`.
    pub fn atomic(&mut self, opcode: Opcode) -> Result<Operation> {
        let mut access = Access::plain(Align::ONE);
        if opcode == Opcode::Fence {
            self.synchronization(&mut access)?;
            return Ok(Operation::new(opcode, Type::VOID).with(access));
        }
        let compares = opcode == Opcode::CmpXchg;
        (access.weak, access.volatile) =
            (compares && self.eat_word("weak"), self.eat_word("volatile"));
        if !compares {
            access.operation =
                self.expect_known("an atomic operation", RmwOperation::from_keyword)?;
        }
        self.typed_operand()?;
        let ty = self.next_operand()?;
        if compares {
            self.next_operand()?;
        }
        self.synchronization(&mut access)?;
        if compares {
            access.failure_ordering = self.ordering()?;
        }
        access.align = self.alignment_or(ty, |layout| layout.store_size)?;
        let result = if compares {
            self.module.types.literal_struct(&[ty, Type::I1], false)
        } else {
            ty
        };
        Ok(Operation::new(opcode, result).with(access))
    }

    pub fn get_element_pointer(&mut self) -> Result<Operation> {
        let at = self.at;
        let mut flags = if self.eat_word("inbounds") {
            Flags::IN_BOUNDS
        } else {
            Flags::empty()
        };
        if self.eat_word("nuw") {
            flags |= Flags::NO_UNSIGNED_WRAP;
        }
        flags |= self.flags(Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP);
        let (source, mut ty) = (self.ty()?, self.next_operand()?);
        while self.eat_inner_comma() {
            let index = self.typed_operand()?;
            if index.is_vector() {
                ty = self.locate(
                    at,
                    element_pointer_type(self.module, source, ty, [(index, None)]),
                )?;
            }
        }
        Ok(Operation::new(Opcode::GetElementPtr, ty)
            .with_flags(flags)
            .with(source))
    }
}
