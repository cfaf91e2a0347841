//! Instructions other than calls and memory accesses.
//!
//! Each leaves its operands in the buffer and returns its operation. Types are checked here only
//! as far as the result's type needs; the verifier does the rest.

use lindworm_ir::verify::field_type;
use lindworm_ir::{Flags, FloatPredicate, IntPredicate, Opcode, Operation, Result, Tail, Type};

use super::body::BodyParser;

/// The flags that an opcode may have.
fn allowed_flags(opcode: Opcode) -> Flags {
    use Opcode::*;
    match opcode {
        Add | Sub | Mul | Shl | Trunc => Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP,
        UDiv | SDiv | LShr | AShr => Flags::EXACT,
        Or => Flags::DISJOINT,
        ZExt | UiToFp => Flags::NON_NEGATIVE,
        ICmp => Flags::SAME_SIGN,
        FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp | FpTrunc | FpExt | Phi | Select => {
            Flags::FAST
        }
        _ => Flags::empty(),
    }
}

impl BodyParser<'_, '_> {
    #[inline(always)]
    pub fn instruction(&mut self) -> Result<Operation> {
        match self.peek() {
            b'l' if self.eat_word("load") => self.load(),
            b's' if self.eat_word("store") => self.store(),
            b'g' if self.eat_word("getelementptr") => self.get_element_pointer(),
            b'b' if self.eat_word("br") => self.branch(),
            b'a' if self.eat_word("alloca") => self.alloca(),
            b'c' if self.eat_word("call") => self.call(Opcode::Call, None),
            _ => self.other_instruction(),
        }
    }

    fn other_instruction(&mut self) -> Result<Operation> {
        let at = self.at;
        let opcode = match self.word() {
            b"icmp" => Opcode::ICmp,
            b"add" => Opcode::Add,
            b"zext" => Opcode::ZExt,
            b"sext" => Opcode::SExt,
            b"phi" => Opcode::Phi,
            word => match (Opcode::from_keyword(word), Tail::from_keyword(word)) {
                (Some(opcode), _) if opcode != Opcode::Argument => opcode,
                (_, Some(tail)) => {
                    self.expect_word("call")?;
                    return self.call(Opcode::Call, Some(tail));
                }
                _ => {
                    self.at = at;
                    return Err(self.expected("an instruction"));
                }
            },
        };
        let flags = self.flags(allowed_flags(opcode));
        let operation = self.computation(opcode)?;
        if matches!(opcode, Opcode::Phi | Opcode::Select) {
            self.check_fast_math(flags, operation.ty, at)?;
        }
        Ok(operation.with_flags(flags))
    }

    #[inline]
    pub fn check_fast_math(&self, flags: Flags, ty: Type, at: usize) -> Result<()> {
        if flags.is_empty() || lindworm_ir::verify::is_floating(&self.module.types, ty) {
            return Ok(());
        }
        Err(self.error_at(at, "fast-math flags need a floating-point result"))
    }

    fn branch(&mut self) -> Result<Operation> {
        if self.eat_word("label") {
            self.operand(Type::LABEL)?;
            return Ok(Operation::new(Opcode::Br, Type::VOID));
        }
        self.typed_operand()?;
        for _ in 0..2 {
            self.expect(b',')?;
            self.block_operand()?;
        }
        Ok(Operation::new(Opcode::CondBr, Type::VOID))
    }

    /// Parses `type left, right`.
    #[inline]
    fn two_operands(&mut self) -> Result<Type> {
        let ty = self.typed_operand()?;
        self.expect(b',')?;
        self.operand(ty).map(|()| ty)
    }

    fn computation(&mut self, opcode: Opcode) -> Result<Operation> {
        let types = &self.module.types;
        let ty = match opcode {
            _ if opcode.is_binary() => self.two_operands()?,
            _ if opcode.is_cast() => {
                self.typed_operand()?;
                self.expect_word("to")?;
                self.ty()?
            }
            Opcode::ICmp => {
                let predicate = self.expect_known("a predicate", IntPredicate::from_keyword)?;
                let ty = types.with_scalar(self.two_operands()?, Type::I1);
                return Ok(Operation::new(opcode, ty).with(predicate));
            }
            Opcode::FCmp => {
                let predicate = self.expect_known("a predicate", FloatPredicate::from_keyword)?;
                let ty = types.with_scalar(self.two_operands()?, Type::I1);
                return Ok(Operation::new(opcode, ty).with(predicate));
            }
            Opcode::Phi => self.phi()?,
            Opcode::Ret => match self.type_or_void()? {
                Type::VOID => Type::VOID,
                ty => self.operand(ty).map(|()| Type::VOID)?,
            },
            Opcode::Unreachable => Type::VOID,
            Opcode::FNeg | Opcode::Freeze => self.typed_operand()?,
            Opcode::Select => {
                self.typed_operand()?;
                self.next_operand()?;
                self.next_operand()?
            }
            Opcode::ExtractElement => {
                let vector = self.typed_operand()?;
                self.next_operand()?;
                types.scalar(vector)
            }
            Opcode::InsertElement | Opcode::ShuffleVector => {
                let (vector, _, last) = (
                    self.typed_operand()?,
                    self.next_operand()?,
                    self.next_operand()?,
                );
                let is_shuffle = opcode == Opcode::ShuffleVector;
                if is_shuffle {
                    types.with_scalar(last, types.scalar(vector))
                } else {
                    vector
                }
            }
            Opcode::ExtractValue => {
                let aggregate = self.typed_operand()?;
                self.field_indices(aggregate)?
            }
            Opcode::InsertValue => {
                let aggregate = self.typed_operand()?;
                self.next_operand()?;
                self.field_indices(aggregate).map(|_| aggregate)?
            }
            Opcode::VaArg => {
                self.typed_operand()?;
                self.expect(b',')?;
                self.ty()?
            }
            Opcode::Switch => self.switch().map(|()| Type::VOID)?,
            Opcode::IndirectBr => {
                self.typed_operand()?;
                self.expect(b',')?;
                self.block_list().map(|()| Type::VOID)?
            }
            Opcode::Invoke | Opcode::CallBr => return self.call(opcode, None),
            Opcode::Fence | Opcode::CmpXchg | Opcode::AtomicRmw => return self.atomic(opcode),
            _ => return self.exception_handling(opcode),
        };
        Ok(Operation::new(opcode, ty))
    }

    fn phi(&mut self) -> Result<Type> {
        let ty = self.ty()?;
        let mut more = self.peek() == b'[';
        while more {
            self.expect(b'[')?;
            self.operand(ty)?;
            self.expect(b',')?;
            self.operand(Type::LABEL)?;
            self.expect(b']')?;
            more = self.eat_inner_comma();
        }
        Ok(ty)
    }

    fn switch(&mut self) -> Result<()> {
        self.typed_operand()?;
        self.expect(b',')?;
        self.block_operand()?;
        self.expect(b'[')?;
        while !self.eat(b']') {
            self.typed_operand()?;
            self.expect(b',')?;
            self.block_operand()?;
        }
        Ok(())
    }

    /// Parses `[label %a, label %b]`.
    pub fn block_list(&mut self) -> Result<()> {
        self.expect(b'[')?;
        let mut more = !self.eat(b']');
        while more {
            self.block_operand()?;
            more = self.more(b']')?;
        }
        Ok(())
    }

    /// Parses the indices of `extractvalue` or `insertvalue`, and returns the type they lead to.
    fn field_indices(&mut self, mut ty: Type) -> Result<Type> {
        self.expect(b',')?;
        loop {
            let (at, index) = (self.at, self.number::<u32>()?);
            ty = self.locate(at, field_type(&self.module.types, ty, [index.into()]))?;
            self.buffers
                .operands
                .push(self.parser.module.int(Type::I32, index.into()).into());
            if !self.eat_inner_comma() {
                return Ok(ty);
            }
        }
    }

    /// Parses `unwind to caller` or `unwind label %block`, and says whether it was a block.
    fn unwind_destination(&mut self) -> Result<bool> {
        self.expect_word("unwind")?;
        match self.eat_word("to") {
            true => self.expect_word("caller").map(|()| false),
            false => self.block_operand().map(|()| true),
        }
    }

    fn exception_handling(&mut self, opcode: Opcode) -> Result<Operation> {
        match opcode {
            Opcode::LandingPad => return self.landing_pad(),
            Opcode::Resume => {
                return self
                    .typed_operand()
                    .map(|_| Operation::new(opcode, Type::VOID));
            }
            Opcode::CatchRet | Opcode::CleanupRet => self.expect_word("from")?,
            _ => self.expect_word("within")?,
        }
        self.operand(Type::TOKEN)?;
        let operation = Operation::new(
            opcode,
            if opcode.is_pad() {
                Type::TOKEN
            } else {
                Type::VOID
            },
        );
        match opcode {
            Opcode::CatchRet => {
                self.expect_word("to")?;
                self.block_operand()?;
            }
            Opcode::CleanupRet => drop(self.unwind_destination()?),
            Opcode::CatchSwitch => {
                self.block_list()?;
                return Ok(operation.with(self.unwind_destination()?));
            }
            _ => {
                self.expect(b'[')?;
                let mut more = !self.eat(b']');
                while more {
                    let ty = self.ty()?;
                    self.argument(ty)?;
                    more = self.more(b']')?;
                }
            }
        }
        Ok(operation)
    }

    fn landing_pad(&mut self) -> Result<Operation> {
        let operation =
            Operation::new(Opcode::LandingPad, self.ty()?).with(self.eat_word("cleanup"));
        while self.sees("catch") || self.sees("filter") {
            let (at, is_filter) = (self.at, self.word() == b"filter");
            if self.typed_operand()?.is_array() != is_filter {
                return Err(self.error_at(at, "a `filter` takes an array, and a `catch` a pointer"));
            }
        }
        Ok(operation)
    }
}
