//! The instructions that are neither calls nor terminators, and above all those that touch memory.

use lindworm_ir::{Body, Flags, Inst, MetadataKind, Opcode, Operation, RmwOperation, Type};

use crate::datum::width;
use crate::memory::{Kind, size_of};
use crate::{Datum, Interpreter, Outcome, integer, operations, promises, undefined, unsupported};

impl Interpreter<'_> {
    /// The result of an instruction that is neither a call nor a terminator.
    pub(crate) fn execute(
        &mut self,
        body: &Body,
        inst: Inst,
        operands: &[Datum],
    ) -> Outcome<Datum> {
        let (module, operation) = (self.module, body.operation(inst));
        let type_of = |position| body.type_of(module, body.operand(inst, position));
        match operation.opcode {
            Opcode::Alloca => {
                let count = operands[0].definite("the count of an alloca")? as u64;
                let slot = self.memory.allocate(
                    size_of(module, body.allocation(inst).ty)?.saturating_mul(count),
                    Kind::Stack,
                )?;
                let is_static = body.block_of(inst).index() == 0
                    && body.operand(inst, 0).as_constant().is_some();
                match is_static {
                    true => self.frame().slots.push(slot),
                    false => self.frame().dynamic_slots.push(slot),
                }
                Ok(u128::from(slot).into())
            }
            Opcode::Load | Opcode::Store | Opcode::AtomicRmw | Opcode::CmpXchg => {
                self.access(body, inst, operands)
            }
            Opcode::GetElementPtr => {
                let types: Vec<Type> = (0..operands.len()).map(type_of).collect();
                self.element_address(operation.flags, body.source_type(inst), &types, operands)
            }
            Opcode::Freeze => Ok(self.freeze(&operands[0])),
            Opcode::Fence => Ok(Datum::VOID),
            Opcode::VaArg => self.next_argument(&operands[0], operation.ty),
            opcode if opcode.is_cast() => {
                let number = self.memory.loans.expose(&operands[0]);
                let operand = self.cross_over(body, inst, number)?;
                operations::compute(module, operation, type_of(0), &[operand])
            }
            opcode if opcode.is_terminator() || opcode.is_pad() => {
                unsupported(format!("`{}`", opcode.keyword()))
            }
            opcode => {
                self.has_chosen |= opcode == Opcode::Select
                    && !operands[0].is_definite()
                    && operands[0] != Datum::Poison;
                operations::compute(module, operation, type_of(0), operands)
            }
        }
    }

    fn freeze(&mut self, datum: &Datum) -> Datum {
        self.has_chosen |= !datum.is_definite();
        match datum {
            Datum::Bits { value, .. } => (*value).into(),
            Datum::Lent { .. } => datum.clone(),
            Datum::Poison => 0_u128.into(),
            Datum::Members(members) => {
                Datum::Members(members.iter().map(|member| self.freeze(member)).collect())
            }
        }
    }

    /// Does an access, and checks what its alignment, its tag and `noalias` promise.
    fn access(&mut self, body: &Body, inst: Inst, operands: &[Datum]) -> Outcome<Datum> {
        let (module, opcode, access) = (self.module, body.opcode(inst), body.access(inst));
        let pointer = &operands[usize::from(opcode == Opcode::Store)];
        let address = pointer.definite("an address")? as u64;
        if !address.is_multiple_of(access.align.bytes()) {
            return undefined("an access has less alignment than it states");
        }
        let ty = match opcode {
            Opcode::Load => body.ty(inst),
            _ => body.type_of(
                module,
                body.operand(inst, usize::from(opcode != Opcode::Store)),
            ),
        };
        let size = module.types.layout(ty).map_or(0, |it| it.store_size);
        let tag = body.attachment(inst, MetadataKind::TBAA);
        if let Some(tag) = tag.filter(|_| opcode != Opcode::Store) {
            self.memory.check_tag(module, address, size, tag)?;
        }
        let result = match opcode {
            Opcode::Load => {
                promises::loaded(module, body, inst, self.memory.load(module, address, ty)?)?
            }
            Opcode::Store => self
                .memory
                .store(module, address, ty, &operands[0])
                .map(|()| Datum::VOID)?,
            _ => self.update(body.operation(inst), address, ty, operands)?,
        };
        if let Some(tag) = tag.filter(|_| opcode != Opcode::Load) {
            self.memory.set_tag(address, size, tag)?;
        }
        self.memory.changes += u64::from(!access.is_plain());
        self.memory
            .loans
            .access(pointer, size, opcode != Opcode::Load)?;
        self.frame().scoped.note(
            module,
            (body, inst),
            address..address + size,
            opcode != Opcode::Load,
        )?;
        Ok(result)
    }

    /// `cmpxchg` and `atomicrmw`
    fn update(
        &mut self,
        operation: Operation,
        address: u64,
        ty: Type,
        operands: &[Datum],
    ) -> Outcome<Datum> {
        let (module, opcode, access) = (self.module, operation.opcode, operation.access());
        let old = self.memory.load(module, address, ty)?;
        if opcode == Opcode::CmpXchg {
            let matches = old.definite("what `cmpxchg` finds")?
                == operands[1].definite("what `cmpxchg` expects")?;
            self.memory.store(
                module,
                address,
                ty,
                if matches { &operands[2] } else { &old },
            )?;
            return Ok(Datum::Members(vec![old, matches.into()]));
        }
        let new = match Opcode::from_keyword(access.operation.keyword().as_bytes())
            .filter(|it| it.is_int_binary())
        {
            Some(opcode) => integer::binary(
                opcode,
                Flags::empty(),
                width(module, ty)?,
                &old,
                &operands[1],
            )?,
            None if access.operation == RmwOperation::Xchg => operands[1].clone(),
            None => return unsupported(format!("`atomicrmw {}`", access.operation.keyword())),
        };
        self.memory.store(module, address, ty, &new).map(|()| old)
    }
}
