//! The records of instructions, apart from calls. The frequent ones are inlined into the loop.

use lindworm_ir::tally::is_ordinary;
use lindworm_ir::verify::{field_type, usual};
use lindworm_ir::{
    Access, Align, Allocation, Block, Opcode, Operation, Ordering, Result, RmwOperation, Type,
    Value,
};

use super::expressions::comparison;
use super::function::BodyReader;
use super::tables::{alignment, entry, pointer_type, unknown};
use crate::codes::{alloca, binary_opcode, cast_opcode, decode_flags, decode_signed, inst};
use crate::stream::Fields;
use crate::{damaged, invalid};

/// An operation with the flags that may end its record.
#[inline(always)]
fn flagged(opcode: Opcode, ty: Type, mut fields: Fields<'_>) -> Operation {
    Operation::new(opcode, ty).with_flags(decode_flags(opcode, fields.or_zero()))
}

#[inline(always)]
fn void(opcode: Opcode) -> Operation {
    Operation::new(opcode, Type::VOID)
}

/// An access that states its alignment, and is not volatile.
#[inline(always)]
fn plain_access(align: u64, volatile: u64) -> Option<Access> {
    Align::from_log2(align.wrapping_sub(1))
        .filter(|_| volatile == 0)
        .map(Access::plain)
}

impl BodyReader<'_> {
    #[inline(always)]
    pub fn read_record(&mut self, code: u32, fields: Fields<'_>) -> Result<()> {
        match code {
            inst::ALLOCA => self.read_alloca(fields),
            inst::CALL if self.read_usual_call(fields).is_some() => Ok(()),
            inst::CALL => self.read_call(fields),
            inst::LOCATION | inst::SAME_LOCATION => self.read_location(code, fields),
            _ => self.read_unshaped(code, fields),
        }
    }

    #[inline(never)]
    fn read_load(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let (address, ty) = (self.typed(&mut fields)?, self.ty(&mut fields)?);
        let operation = Operation::new(Opcode::Load, ty).with(self.access(ty, &mut fields)?);
        self.push(
            operation,
            &[address.value],
            usual::is_access(ty, address.sure) && is_ordinary(ty),
        );
        Ok(())
    }

    #[inline(never)]
    fn read_store(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let (address, stored) = (self.typed(&mut fields)?, self.typed(&mut fields)?);
        let operation = void(Opcode::Store).with(self.access(stored.ty, &mut fields)?);
        self.push(
            operation,
            &[stored.value, address.value],
            usual::is_access(stored.sure, address.sure),
        );
        Ok(())
    }

    #[inline(always)]
    pub fn read_short_load(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let numbers = fields.array()?;
        match self.read_usual_load(numbers) {
            Some(()) => Ok(()),
            None => self.read_load(Fields(&numbers)),
        }
    }

    #[inline(always)]
    pub fn read_short_store(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let numbers = fields.array()?;
        match self.read_usual_store(numbers) {
            Some(()) => Ok(()),
            None => self.read_store(Fields(&numbers)),
        }
    }

    /// An ordinary `load` from a pointer that is at hand. For any other it does nothing.
    #[inline(always)]
    fn read_usual_load(&mut self, [address, ty, align, volatile]: [u64; 4]) -> Option<()> {
        let address = self.at_hand(address).filter(|it| it.sure == Type::PTR)?;
        let ty = *self
            .tables
            .types
            .get(ty as usize)
            .filter(|&&it| is_ordinary(it) && it != Type::VOID)?;
        let operation = Operation::new(Opcode::Load, ty).with(plain_access(align, volatile)?);
        self.push(operation, &[address.value], true);
        Some(())
    }

    #[inline(always)]
    fn read_usual_store(&mut self, [address, stored, align, volatile]: [u64; 4]) -> Option<()> {
        let address = self.at_hand(address).filter(|it| it.sure == Type::PTR)?;
        let stored = self.at_hand(stored).filter(|it| it.sure != Type::VOID)?;
        let operation = void(Opcode::Store).with(plain_access(align, volatile)?);
        self.push(operation, &[stored.value, address.value], true);
        Some(())
    }

    #[inline(always)]
    pub fn read_branch(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let (taken, entry) = (self.block(&mut fields)?, Value::from(Block::ENTRY));
        if fields.is_empty() {
            self.push(void(Opcode::Br), &[taken], taken != entry);
            return Ok(());
        }
        let (other, condition) = (self.block(&mut fields)?, self.untyped(&mut fields)?);
        let is_usual = condition.sure == Type::I1 && taken != entry && other != entry;
        self.push(
            void(Opcode::CondBr),
            &[condition.value, taken, other],
            is_usual,
        );
        Ok(())
    }

    #[inline(always)]
    pub fn read_binary(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let (left, right) = (self.typed(&mut fields)?, self.untyped(&mut fields)?);
        let opcode = binary_opcode(fields.next()?, self.module.types.scalar(left.ty).is_float());
        let opcode = opcode.ok_or_else(|| unknown("opcode"))?;
        let is_usual = usual::is_binary(opcode, left.sure, right.sure);
        self.push(
            flagged(opcode, left.ty, fields),
            &[left.value, right.value],
            is_usual,
        );
        Ok(())
    }

    #[inline(always)]
    pub fn read_cast(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let (source, ty) = (self.typed(&mut fields)?, self.ty(&mut fields)?);
        let opcode = cast_opcode(fields.next()?).ok_or_else(|| unknown("cast"))?;
        let is_usual =
            is_ordinary(ty) && usual::is_cast(&self.module.types, opcode, source.sure, ty);
        self.push(flagged(opcode, ty, fields), &[source.value], is_usual);
        Ok(())
    }

    #[inline(always)]
    pub fn read_comparison(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let (left, right) = (self.typed(&mut fields)?, self.untyped(&mut fields)?);
        let (opcode, predicate) = comparison(fields.next()?)?;
        let operation = flagged(
            opcode,
            self.module.types.with_scalar(left.ty, Type::I1),
            fields,
        );
        let is_usual = usual::is_comparison(opcode, left.sure, right.sure);
        self.push(
            operation.with(predicate),
            &[left.value, right.value],
            is_usual,
        );
        Ok(())
    }

    /// The records that have none of the [shapes](super::shapes), apart from calls and `alloca`.
    #[inline(never)]
    fn read_unshaped(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        match code {
            inst::LOAD => self.read_load(fields)?,
            inst::STORE => self.read_store(fields)?,
            inst::GEP => self.read_element_pointer(fields)?,
            inst::BR => self.read_branch(fields)?,
            inst::BINARY => self.read_binary(fields)?,
            inst::CAST => self.read_cast(fields)?,
            inst::COMPARE => self.read_comparison(fields)?,
            inst::RET if fields.is_empty() => {
                self.push(void(Opcode::Ret), &[], self.result == Type::VOID)
            }
            inst::RET => {
                let returned = self.typed(&mut fields)?;
                let is_usual = returned.sure == self.result && self.result.is_scalar();
                self.push(void(Opcode::Ret), &[returned.value], is_usual);
            }
            inst::UNREACHABLE => self.push(void(Opcode::Unreachable), &[], true),
            inst::BLOCK_COUNT => {
                if self.block_count != 0 {
                    return Err(damaged("the blocks are declared twice"));
                }
                self.block_count = fields.next()?.min(Value::MAX_INDEX.into());
                self.body.start_block();
            }
            _ => self.read_rarer(code, fields)?,
        }
        Ok(())
    }

    /// The alignment and volatility of a load or store.
    #[inline(always)]
    fn access(&self, ty: Type, fields: &mut Fields<'_>) -> Result<Access> {
        let [align, volatile] = fields.array()?;
        let align = match alignment(align)? {
            Some(align) => align,
            None => self.usual_alignment(ty, |layout| layout.align)?,
        };
        Ok(Access {
            volatile: volatile != 0,
            ..Access::plain(align)
        })
    }

    /// The alignment for a record that states none.
    #[cold]
    fn usual_alignment(&self, ty: Type, pick: fn(lindworm_ir::Layout) -> u64) -> Result<Align> {
        let layout = self.module.types.layout(ty);
        let layout = layout.map_err(|error| invalid(&error.into()))?;
        Align::new(pick(layout)).ok_or_else(|| unknown("alignment"))
    }

    /// A `getelementptr` with one or two indices. It leaves one with a vector, or with an operand that
    /// lies ahead, and returns false.
    #[inline(always)]
    pub fn read_short_element_pointer<const N: usize>(
        &mut self,
        [flags, source]: [u64; 2],
        distances: [u64; N],
    ) -> Result<bool> {
        if distances
            .iter()
            .any(|&it| self.absolute(it) as usize >= self.values.list.len())
        {
            return Ok(false);
        }
        let (source, object) = self.object(source)?;
        let (mut values, mut types) = ([Value::from(Block::ENTRY); N], [Type::VOID; N]);
        for (position, distance) in distances.into_iter().enumerate() {
            let operand = self.numbered(self.absolute(distance))?;
            if operand.ty.is_vector() {
                return Ok(false);
            }
            (values[position], types[position]) = (operand.value, operand.sure);
        }
        let is_usual = object.is_counted_by(types[0], types[1])
            && (N == 2 || object.has_member(values[N - 1], types[N - 1]));
        let ty = self.values.list[self.absolute(distances[0]) as usize].ty;
        let operation = Operation::new(Opcode::GetElementPtr, ty).with(source);
        self.push(
            operation.with_flags(decode_flags(Opcode::GetElementPtr, flags)),
            &values,
            is_usual,
        );
        Ok(true)
    }

    fn read_element_pointer(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let is_read = match *fields.0 {
            [flags, source, base, first] => {
                self.read_short_element_pointer([flags, source], [base, first])?
            }
            [flags, source, base, first, second] => {
                self.read_short_element_pointer([flags, source], [base, first, second])?
            }
            _ => false,
        };
        if is_read {
            return Ok(());
        }
        let fields = &mut fields;
        let flags = decode_flags(Opcode::GetElementPtr, fields.next()?);
        let (source, base) = (self.ty(fields)?, self.typed(fields)?);
        let mut ty = base.ty;
        self.buffers.operands.clear();
        self.buffers.operands.push(base.value);
        while !fields.is_empty() {
            let index = self.typed(fields)?;
            if index.ty.is_vector() && ty.is_pointer() {
                ty = self.module.types.with_scalar(index.ty, ty);
            }
            self.buffers.operands.push(index.value);
        }
        let operation = Operation::new(Opcode::GetElementPtr, ty);
        self.push_buffered(operation.with_flags(flags).with(source));
        Ok(())
    }

    #[inline(always)]
    fn read_alloca(&mut self, mut fields: Fields<'_>) -> Result<()> {
        let [element, _, count, marks] = fields.array()?;
        if marks & alloca::EXPLICIT_TYPE == 0 {
            return Err(damaged("an `alloca` does not state its type"));
        }
        let ((element, object), count) = (self.object(element)?, self.numbered(count)?);
        let allocation = Allocation {
            ty: element,
            align: match alignment(marks & 31 | marks >> 8 << 5)? {
                Some(align) => align,
                None => self.usual_alignment(element, |layout| layout.preferred_align)?,
            },
            in_alloca: marks & alloca::IN_ALLOCA != 0,
            swift_error: marks & alloca::SWIFT_ERROR != 0,
        };
        let usual_space = self.module.types.data_layout().alloca_address_space();
        let ty = pointer_type(fields.optional().unwrap_or(usual_space.into()))?;
        let detail = self.body.add_allocation(allocation);
        let is_usual =
            ty == Type::PTR && object.is_counted_by(ty, count.sure) && !allocation.swift_error;
        self.push(
            Operation::new(Opcode::Alloca, ty).with(detail),
            &[count.value],
            is_usual,
        );
        Ok(())
    }

    #[inline(never)]
    fn read_rarer(&mut self, code: u32, mut fields: Fields<'_>) -> Result<()> {
        self.buffers.operands.clear();
        let operation = match code {
            inst::DEBUG_VALUE..=inst::DEBUG_DECLARE_VALUE => {
                return self.read_debug_record(code, fields);
            }
            inst::INVOKE => return self.read_invoke(fields),
            inst::CALL_BR => return self.read_call_branch(fields),
            inst::BUNDLE => return self.read_bundle(fields),
            inst::BLOCK_ADDRESS_USERS => {
                self.has_shared_labels = true;
                return Ok(());
            }
            inst::PHI => self.read_phi(fields)?,
            inst::ATOMIC_LOAD
            | inst::ATOMIC_STORE
            | inst::FENCE
            | inst::CMPXCHG
            | inst::ATOMIC_RMW
            | inst::OLD_ATOMIC_RMW => self.read_atomic(code, &mut fields)?,
            inst::SWITCH
            | inst::INDIRECT_BR
            | inst::RESUME
            | inst::LANDING_PAD..=inst::CATCH_SWITCH => self.read_control(code, &mut fields)?,
            _ => self.read_computation(code, &mut fields)?,
        };
        self.push_buffered(operation);
        Ok(())
    }

    /// Buffers an operand that is followed by its type if it lies ahead, and returns that type.
    #[inline]
    pub fn add_typed(&mut self, fields: &mut Fields<'_>) -> Result<Type> {
        let operand = self.typed(fields)?;
        self.buffers.operands.push(operand.value);
        Ok(operand.ty)
    }

    #[inline]
    pub fn add_value(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        let value = self.untyped(fields)?.value;
        self.buffers.operands.push(value);
        Ok(())
    }

    #[inline]
    pub fn add_block(&mut self, fields: &mut Fields<'_>) -> Result<()> {
        self.buffers.operands.push(self.block(fields)?);
        Ok(())
    }

    /// Buffers all the remaining fields as blocks.
    pub fn add_blocks(&mut self, mut fields: Fields<'_>) -> Result<()> {
        while !fields.is_empty() {
            self.add_block(&mut fields)?;
        }
        Ok(())
    }

    fn read_phi(&mut self, mut fields: Fields<'_>) -> Result<Operation> {
        let ty = self.ty(&mut fields)?;
        while fields.0.len() >= 2 {
            let distance = decode_signed(fields.next()?);
            let value = self.numbered(self.absolute(distance as u64))?.value;
            self.buffers.operands.push(value);
            self.add_block(&mut fields)?;
        }
        Ok(flagged(Opcode::Phi, ty, fields))
    }

    fn read_computation(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Operation> {
        let types = &self.module.types;
        let (opcode, ty) = match code {
            inst::SELECT => {
                let ty = self.add_typed(fields)?;
                self.add_value(fields)?;
                self.add_typed(fields)?;
                self.buffers.operands.rotate_right(1);
                (Opcode::Select, ty)
            }
            inst::UNARY => match (self.add_typed(fields)?, fields.next()?) {
                (ty, 0) => (Opcode::FNeg, ty),
                _ => return Err(unknown("opcode")),
            },
            inst::FREEZE => (Opcode::Freeze, self.add_typed(fields)?),
            inst::EXTRACT_VALUE => {
                let aggregate = self.add_typed(fields)?;
                self.add_indices(*fields)?;
                let part = field_type(types, aggregate, fields.0.iter().copied());
                (Opcode::ExtractValue, part.map_err(|error| invalid(&error))?)
            }
            inst::INSERT_VALUE => {
                let aggregate = self.add_typed(fields)?;
                self.add_typed(fields)?;
                self.add_indices(*fields)?;
                (Opcode::InsertValue, aggregate)
            }
            inst::EXTRACT_ELEMENT => {
                let vector = self.add_typed(fields)?;
                self.add_typed(fields)?;
                (Opcode::ExtractElement, types.scalar(vector))
            }
            inst::INSERT_ELEMENT => {
                let vector = self.add_typed(fields)?;
                self.add_value(fields)?;
                self.add_typed(fields)?;
                (Opcode::InsertElement, vector)
            }
            inst::SHUFFLE => {
                let vector = types.as_vector(self.add_typed(fields)?);
                let lane = vector
                    .ok_or_else(|| damaged("a shuffle has no vector"))?
                    .element;
                self.add_value(fields)?;
                (
                    Opcode::ShuffleVector,
                    types.with_scalar(self.add_typed(fields)?, lane),
                )
            }
            inst::VA_ARG => {
                fields.next()?;
                self.add_value(fields)?;
                (Opcode::VaArg, self.ty(fields)?)
            }
            _ => return Err(unknown("kind of instruction")),
        };
        Ok(flagged(opcode, ty, *fields))
    }

    fn add_indices(&mut self, fields: Fields<'_>) -> Result<()> {
        for &index in fields.0 {
            let index = u32::try_from(index).map_err(|_| unknown("field"))?;
            self.buffers
                .operands
                .push(self.module.int(Type::I32, index.into()).into());
        }
        Ok(())
    }

    /// Reads the rarer terminators, and the pads.
    fn read_control(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Operation> {
        Ok(match code {
            inst::SWITCH => {
                fields.next()?;
                self.add_value(fields)?;
                self.add_block(fields)?;
                while let Some(case) = fields.optional() {
                    self.buffers
                        .operands
                        .push(self.values.constant(case)?.into());
                    self.add_block(fields)?;
                }
                void(Opcode::Switch)
            }
            inst::RESUME => self.add_typed(fields).map(|_| void(Opcode::Resume))?,
            inst::LANDING_PAD => {
                let (ty, [is_cleanup, count]) = (self.ty(fields)?, fields.array()?);
                for _ in 0..count {
                    fields.next()?;
                    self.add_typed(fields)?;
                }
                Operation::new(Opcode::LandingPad, ty).with(is_cleanup != 0)
            }
            inst::CATCH_SWITCH => {
                self.add_value(fields)?;
                self.add_blocks(fields.counted()?)?;
                let unwinds = !fields.is_empty();
                if unwinds {
                    self.add_block(fields)?;
                }
                Operation::new(Opcode::CatchSwitch, Type::TOKEN).with(unwinds)
            }
            inst::CATCH_PAD | inst::CLEANUP_PAD => {
                self.add_value(fields)?;
                for _ in 0..fields.next()? {
                    self.add_typed(fields)?;
                }
                let is_catch = code == inst::CATCH_PAD;
                let opcode = if is_catch {
                    Opcode::CatchPad
                } else {
                    Opcode::CleanupPad
                };
                Operation::new(opcode, Type::TOKEN)
            }
            _ => {
                let opcode = match code {
                    inst::CATCH_RET => Opcode::CatchRet,
                    inst::CLEANUP_RET => Opcode::CleanupRet,
                    _ => fields.next().map(|_| Opcode::IndirectBr)?,
                };
                self.add_value(fields)?;
                self.add_blocks(*fields)?;
                void(opcode)
            }
        })
    }

    /// Adds an ordering and a scope.
    fn ordered(&self, access: Access, fields: &mut Fields<'_>) -> Result<Access> {
        Ok(Access {
            ordering: entry(Ordering::ALL, fields.next()?, "ordering")?,
            scope: entry(&self.tables.sync_scopes, fields.next()?, "sync scope")?,
            ..access
        })
    }

    fn read_atomic(&mut self, code: u32, fields: &mut Fields<'_>) -> Result<Operation> {
        let mut access = Access::plain(Align::ONE);
        if code == inst::FENCE {
            return Ok(void(Opcode::Fence).with(self.ordered(access, fields)?));
        }
        self.add_typed(fields)?;
        let ty = match code {
            inst::ATOMIC_LOAD => self.ty(fields)?,
            _ => self.add_typed(fields)?,
        };
        let operation = match code {
            inst::ATOMIC_LOAD | inst::ATOMIC_STORE => {
                let access = self.ordered(self.access(ty, fields)?, fields)?;
                if code == inst::ATOMIC_LOAD {
                    return Ok(Operation::new(Opcode::Load, ty).with(access));
                }
                self.buffers.operands.reverse();
                return Ok(void(Opcode::Store).with(access));
            }
            inst::CMPXCHG => {
                self.add_value(fields)?;
                access.volatile = fields.next()? != 0;
                access = self.ordered(access, fields)?;
                access.failure_ordering = entry(Ordering::ALL, fields.next()?, "ordering")?;
                access.weak = fields.next()? != 0;
                if !ty.is_scalar() {
                    return Err(damaged("a `cmpxchg` has no scalar"));
                }
                let result = self.module.types.literal_struct(&[ty, Type::I1], false);
                Operation::new(Opcode::CmpXchg, result)
            }
            _ => {
                access.operation = entry(RmwOperation::ALL, fields.next()?, "atomic operation")?;
                access.volatile = fields.next()? != 0;
                access = self.ordered(access, fields)?;
                Operation::new(Opcode::AtomicRmw, ty)
            }
        };
        access.align = match alignment(fields.or_zero())? {
            Some(align) => align,
            None => self.usual_alignment(ty, |layout| layout.store_size)?,
        };
        Ok(operation.with(access))
    }
}
