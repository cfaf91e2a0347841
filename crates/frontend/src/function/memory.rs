//! The stack, addresses, loads and stores, atomics.

use lindworm_abi::CType;
use lindworm_ir::verify::element_pointer_type;
use lindworm_ir::{self as ir, Access, Allocation, Error, Flags, Opcode, Operation, Result};

use crate::module::alignment;
use crate::{FunctionBuilder, Ordering, RmwOperation, Type, Value};

/// Memory. An access assumes its type's alignment, and an atomic one its size, unless
/// [`set_align`](Self::set_align) says otherwise.
impl FunctionBuilder<'_> {
    /// Stack space for one value. It is reserved once, at the function's start, even in a loop.
    #[track_caller]
    pub fn alloca(&mut self, ty: Type) -> Value {
        self.edit("alloca", |f| {
            let ty = f.raw_type(ty)?;
            let slot = f.draft.slot(&f.module.ir, ty, f.natural_align(ty)?);
            Ok(f.wrap(slot.into()))
        })
    }

    /// Stack space for one C value, with its C alignment, as [`alloca`](Self::alloca) reserves it.
    #[track_caller]
    pub fn c_alloca(&mut self, ty: &CType) -> Value {
        self.edit("c_alloca", |f| {
            let raw = f.raw_c_type(ty)?;
            f.natural_align(raw)?;
            let slot = f.draft.slot(&f.module.ir, raw, alignment(ty.align())?);
            Ok(f.wrap(slot.into()))
        })
    }

    /// Stack space for `count` values, reserved each time that this runs, until the function returns.
    #[track_caller]
    pub fn dynamic_alloca(&mut self, ty: Type, count: Value) -> Value {
        self.emit("dynamic_alloca", |f| {
            let ty = f.raw_type(ty)?;
            let allocation = Allocation::new(ty, f.natural_align(ty)?);
            let detail = f.draft.open.add_allocation(allocation);
            let operation = Operation::new(Opcode::Alloca, ir::Type::PTR).with(detail);
            f.push(operation, &[f.operand(count)?])
        })
    }

    /// Reads a value of type `ty`.
    #[track_caller]
    pub fn load(&mut self, ty: Type, address: impl Into<Value>) -> Value {
        self.emit("load", |f| {
            let ty = f.raw_type(ty)?;
            let access = Access::plain(f.natural_align(ty)?);
            let operation = Operation::new(Opcode::Load, ty).with(access);
            f.push(operation, &[f.operand(address)?])
        })
    }

    /// Writes a value. The operands are in LLVM's order.
    #[track_caller]
    pub fn store(&mut self, value: impl Into<Value>, address: impl Into<Value>) -> Value {
        self.emit("store", |f| {
            let operands = [f.operand(value)?, f.operand(address)?];
            let access = Access::plain(f.natural_align(f.ty(operands[0]))?);
            let operation = Operation::new(Opcode::Store, ir::Type::VOID).with(access);
            f.push(operation, &operands)
        })
    }

    /// `getelementptr`. The first index counts values of type `ty` from `base`, and each later one
    /// goes into a part. Indices are signed; those of fields are `i32` constants.
    #[track_caller]
    pub fn gep(&mut self, ty: Type, base: impl Into<Value>, indices: &[Value]) -> Value {
        self.emit("gep", |f| {
            let mut operands = f.operands(indices)?;
            operands.insert(0, f.operand(base)?);
            f.element_pointer(f.raw_type(ty)?, &operands, Flags::empty())
        })
    }

    /// The address of a field of the struct of type `ty` at `base`.
    #[track_caller]
    pub fn field(&mut self, ty: Type, base: impl Into<Value>, index: u32) -> Value {
        self.emit("field", |f| {
            let [start, index] = [0, index].map(|it| f.ir.int(ir::Type::I32, it.into()).into());
            let operands = [f.operand(base)?, start, index];
            f.element_pointer(f.raw_type(ty)?, &operands, Flags::IN_BOUNDS)
        })
    }

    /// The address of a field or element of the C aggregate at `base`.
    ///
    /// In a packed struct it may be unaligned: say so with [`set_align`](Self::set_align).
    #[track_caller]
    pub fn c_field(&mut self, ty: &CType, base: impl Into<Value>, index: usize) -> Value {
        self.emit("c_field", |f| {
            f.raw_c_type(ty)?;
            let missing = || Error::new(format!("this type has no field {index}"));
            let ((offset, field), base) = (ty.field(index).ok_or_else(missing)?, f.pointer(base)?);
            ensure!(
                field.bits().is_none(),
                "a bit-field has no address; use `load_bit_field` or `store_bit_field`"
            );
            Ok(f.marshal().offset(base, offset))
        })
    }

    /// Copies `length` bytes between places that are the same or do not overlap.
    #[track_caller]
    pub fn memcpy(&mut self, to: impl Into<Value>, from: impl Into<Value>, length: Value) -> Value {
        self.emit("memcpy", |f| {
            let (to, from, length) = (f.pointer(to)?, f.pointer(from)?, f.operand(length)?);
            ensure!(f.ty(length).is_int(), "the length must be an integer");
            Ok(f.marshal().copy_bytes(to, from, length))
        })
    }

    /// Reads a value atomically.
    #[track_caller]
    pub fn atomic_load(&mut self, ty: Type, address: impl Into<Value>, order: Ordering) -> Value {
        self.emit("atomic_load", |f| {
            let ty = f.raw_type(ty)?;
            let operation = Operation::new(Opcode::Load, ty).with(f.atomic(ty, order)?);
            f.push(operation, &[f.operand(address)?])
        })
    }

    /// Writes a value atomically.
    #[track_caller]
    pub fn atomic_store(
        &mut self,
        value: Value,
        address: impl Into<Value>,
        order: Ordering,
    ) -> Value {
        self.emit("atomic_store", |f| {
            let operands = [f.operand(value)?, f.operand(address)?];
            let access = f.atomic(f.ty(operands[0]), order)?;
            let operation = Operation::new(Opcode::Store, ir::Type::VOID).with(access);
            f.push(operation, &operands)
        })
    }

    /// Combines `value` into memory atomically, and gives what was there before.
    #[track_caller]
    pub fn atomic_rmw(
        &mut self,
        operation: RmwOperation,
        address: impl Into<Value>,
        value: Value,
        order: Ordering,
    ) -> Value {
        self.emit("atomic_rmw", |f| {
            let operands = [f.operand(address)?, f.operand(value)?];
            let (ty, operation) = (f.ty(operands[1]), operation.raw());
            let access = Access {
                operation,
                ..f.atomic(ty, order)?
            };
            f.push(
                Operation::new(Opcode::AtomicRmw, ty).with(access),
                &operands,
            )
        })
    }

    /// Stores `new` if memory holds `expected`. Gives a struct of what it held and an `i1` for
    /// success.
    #[track_caller]
    pub fn cmpxchg(
        &mut self,
        address: impl Into<Value>,
        expected: Value,
        new: Value,
        success: Ordering,
        failure: Ordering,
    ) -> Value {
        self.emit("cmpxchg", |f| {
            let operands = f.operands(&[address.into(), expected, new])?;
            let access = Access {
                failure_ordering: failure.raw(),
                ..f.atomic(f.ty(operands[1]), success)?
            };
            let ty = (f.ir.types).literal_struct(&[f.ty(operands[1]), ir::Type::I1], false);
            f.push(Operation::new(Opcode::CmpXchg, ty).with(access), &operands)
        })
    }

    /// Orders the accesses before it with those after it.
    #[track_caller]
    pub fn fence(&mut self, order: Ordering) -> Value {
        self.emit("fence", |f| {
            let access = f.atomic(ir::Type::I8, order)?;
            let operation = Operation::new(Opcode::Fence, ir::Type::VOID).with(access);
            f.push(operation, &[])
        })
    }

    fn atomic(&self, ty: ir::Type, order: Ordering) -> Result<Access> {
        let size = self.ir.types.layout(ty)?.store_size;
        Ok(Access {
            ordering: order.raw(),
            ..Access::plain(alignment(size.next_power_of_two())?)
        })
    }

    fn element_pointer(
        &mut self,
        source: ir::Type,
        operands: &[ir::Value],
        flags: Flags,
    ) -> Result<ir::Value> {
        let indices = (operands[1..].iter()).map(|&index| (self.ty(index), index.as_constant()));
        let ty = element_pointer_type(&self.ir, source, self.ty(operands[0]), indices)?;
        let operation = Operation::new(Opcode::GetElementPtr, ty).with(source);
        Ok((self.draft.push(operation.with_flags(flags), operands)).into())
    }
}
