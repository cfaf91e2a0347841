//! Reading and writing C's bit-fields.

use std::ops::Range;

use lindworm_abi::{CType, inspect};
use lindworm_ir::{self as ir, Access, Align, Error, Opcode, Operation, Result};

use crate::{FunctionBuilder, Value};

/// The bytes that a bit-field touches, as one integer.
struct Unit {
    address: ir::Value,
    loaded: ir::Value,
    /// The field's bits in it.
    bits: Range<u32>,
    /// The field's own type.
    declared: ir::Type,
    is_signed: bool,
}

/// Bit-fields. An access touches only the bytes that hold some of the field's bits.
impl FunctionBuilder<'_> {
    /// Reads a [bit-field](CType::bit_field) of the C struct or union at `base`, as its declared type.
    #[track_caller]
    pub fn load_bit_field(&mut self, ty: &CType, base: impl Into<Value>, index: usize) -> Value {
        self.emit("load_bit_field", |f| {
            let unit = f.load_unit(ty, base.into(), index)?;
            let all = f.width_of(unit.loaded);
            let (lower, extend) = match unit.is_signed {
                true => (Opcode::AShr, Opcode::SExt),
                false => (Opcode::LShr, Opcode::ZExt),
            };
            let top = f.shift_by(Opcode::Shl, unit.loaded, all - unit.bits.end)?;
            let field = f.shift_by(lower, top, all - unit.bits.len() as u32)?;
            f.fit(field, extend, unit.declared)
        })
    }

    /// Writes the low bits of a value of its declared type to such a field, and gives the store.
    #[track_caller]
    pub fn store_bit_field(
        &mut self,
        ty: &CType,
        base: impl Into<Value>,
        index: usize,
        value: Value,
    ) -> Value {
        self.emit("store_bit_field", |f| {
            let (unit, value) = (f.load_unit(ty, base.into(), index)?, f.operand(value)?);
            f.expect_type(f.ty(value), unit.declared)?;
            let (whole, narrow) = (f.ty(unit.loaded), ir::Type::int(unit.bits.len() as u32));
            let [ones, all_ones] = [narrow, whole].map(|ty| f.ir.int(ty, -1).into());
            let mut in_place = |value| {
                let low = f.fit(value, Opcode::ZExt, narrow)?;
                let wide = f.fit(low, Opcode::ZExt, whole)?;
                f.shift_by(Opcode::Shl, wide, unit.bits.start)
            };
            let (field, mask) = (in_place(value)?, in_place(ones)?);
            let others = f.push(Operation::new(Opcode::Xor, whole), &[mask, all_ones])?;
            // The neighbours may not have been written yet.
            let old = f.push(Operation::new(Opcode::Freeze, whole), &[unit.loaded])?;
            let kept = f.push(Operation::new(Opcode::And, whole), &[old, others])?;
            let new = f.push(Operation::new(Opcode::Or, whole), &[kept, field])?;
            let store =
                Operation::new(Opcode::Store, ir::Type::VOID).with(Access::plain(Align::ONE));
            f.push(store, &[new, unit.address])
        })
    }

    fn load_unit(&mut self, ty: &CType, base: Value, index: usize) -> Result<Unit> {
        self.raw_c_type(ty)?;
        let found = ty.field(index).and_then(|(offset, field)| {
            Some((offset, field.bits()?, inspect::declared_type(field)?))
        });
        let missing = || Error::new(format!("field {index} of this type is no bit-field"));
        let ((offset, bits, declared), base) = (found.ok_or_else(missing)?, self.pointer(base)?);
        let address = self.marshal().offset(base, offset);
        let load = Operation::new(Opcode::Load, ir::Type::int(bits.end.next_multiple_of(8)));
        Ok(Unit {
            address,
            loaded: self.push(load.with(Access::plain(Align::ONE)), &[address])?,
            bits,
            declared: self.raw_c_type(&declared)?,
            is_signed: inspect::is_signed(&declared),
        })
    }

    fn width_of(&self, integer: ir::Value) -> u32 {
        self.ty(integer).int_bits().expect("an integer")
    }

    fn shift_by(&mut self, opcode: Opcode, value: ir::Value, amount: u32) -> Result<ir::Value> {
        let ty = self.ty(value);
        match amount {
            0 => Ok(value),
            _ => self.push(
                Operation::new(opcode, ty),
                &[value, self.ir.int(ty, amount.into()).into()],
            ),
        }
    }

    /// An integer truncated or extended to a type.
    fn fit(&mut self, value: ir::Value, extension: Opcode, ty: ir::Type) -> Result<ir::Value> {
        match Some(self.width_of(value)).cmp(&ty.int_bits()) {
            std::cmp::Ordering::Equal => Ok(value),
            std::cmp::Ordering::Less => self.push(Operation::new(extension, ty), &[value]),
            std::cmp::Ordering::Greater => self.push(Operation::new(Opcode::Trunc, ty), &[value]),
        }
    }
}
