//! Blocks of constants.
//!
//! A constant may name one that comes later in its block. Those are set aside, and built at the
//! block's end, operands first.

use std::ops::Range;

use lindworm_ir::verify::check_pointer_auth;
use lindworm_ir::{
    Body, Constant, ConstantKind, Global, InlineAsm, Label, MAX_NESTING, Module, Result, Type,
    TypeKind,
};

use super::expressions::{self, Plan};
use super::tables::{Extent, Tables, Typed, Values, unknown, wide_number};
use crate::codes::{constant, decode_signed};
use crate::stream::{Fields, Record, Span};
use crate::{damaged, invalid};

/// What a constant with operands is.
#[derive(Clone, Copy)]
enum Shape {
    Aggregate,
    PointerAuth,
    Expression(Plan),
}

/// A constant whose operands are not all built yet.
struct Waiting {
    number: usize,
    ty: Type,
    shape: Shape,
    /// Where its operands' numbers are.
    operands: Range<usize>,
    is_entered: bool,
}

/// Reads blocks of constants, reusing its buffers.
#[derive(Default)]
pub struct ConstantReader {
    waiting: Vec<Waiting>,
    operand_numbers: Vec<u64>,
    operands: Vec<Constant>,
    bytes: Vec<u8>,
    /// Holds one expression at a time as an instruction, for the instruction checker.
    checked: Body,
    /// The block addresses read, each with its function.
    pub labels: Vec<(Global, (Label, lindworm_ir::Block))>,
}

#[cold]
fn mismatch() -> lindworm_ir::Error {
    damaged("a constant does not suit its type")
}

fn require(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { Err(mismatch()) }
}

impl ConstantReader {
    /// Appends a block's constants to the values.
    pub fn read(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        values: &mut Values,
        span: Span,
        record: &mut Record,
    ) -> Result<()> {
        self.waiting.clear();
        self.operand_numbers.clear();
        let mut block = tables.open(span);
        let (mut ty, mut type_number) = (Type::I32, u64::MAX);
        while let Some(code) = block.next_record(record)? {
            let mut fields = record.fields();
            let constant = match code {
                constant::SET_TYPE => {
                    type_number = fields.next()?;
                    ty = tables.ty(type_number)?;
                    require(!matches!(ty, Type::VOID | Type::LABEL | Type::METADATA))?;
                    require(!ty.is_function())?;
                    continue;
                }
                constant::INTEGER if module.types.scalar(ty).is_int() => {
                    module.int(ty, decode_signed(fields.next()?))
                }
                constant::NULL => module.zero(ty),
                constant::UNDEF => module.undef(ty),
                constant::POISON => module.poison(ty),
                constant::WIDE_INTEGER => read_wide_int(module, ty, fields)?,
                constant::FLOAT => read_float(module, ty, fields)?,
                constant::STRING | constant::C_STRING | constant::DATA => {
                    self.read_data(module, ty, code, fields)?
                }
                constant::BLOCK_ADDRESS | constant::DSO_LOCAL_EQUIVALENT | constant::NO_CFI => {
                    self.read_address(module, tables, values, ty, code, fields)?
                }
                constant::ASM => read_asm(module, ty, tables.ty(fields.next()?)?, fields)?,
                constant::OLD_ASM | constant::OLDER_ASM => {
                    let pointee = tables.typed_pointers.pointee(type_number);
                    read_asm(module, ty, tables.ty(pointee.unwrap_or(u64::MAX))?, fields)?
                }
                _ => {
                    self.read_compound(module, tables, values, ty, code, fields)?;
                    continue;
                }
            };
            values.list.push(Typed::new(constant, ty));
        }
        if self.waiting.is_empty() {
            return Ok(());
        }
        self.build_waiting(module, tables, values)
    }

    fn read_data(
        &mut self,
        module: &Module,
        ty: Type,
        code: u32,
        fields: Fields<'_>,
    ) -> Result<Constant> {
        let count = fields.0.len() + usize::from(code == constant::C_STRING);
        require(module.types.element_count(ty) == Some(count as u64) && !ty.is_struct())?;
        let element = module.types.element(ty, 0).ok_or_else(mismatch)?;
        let size = match element.int_bits().or(element.float_bits()) {
            Some(bits @ (8 | 16 | 32 | 64)) => bits as usize / 8,
            _ => return Err(mismatch()),
        };
        if ty.is_vector() {
            require(code == constant::DATA)?;
            let lane = |&bits: &u64| match element.is_int() {
                true => module.int(element, bits as i64),
                false => module.float(element, bits.into()),
            };
            self.operands.clear();
            self.operands.extend(fields.0.iter().map(lane));
            return Ok(module.aggregate(ty, &self.operands));
        }
        self.bytes.clear();
        if size == 1 {
            self.bytes.extend(fields.bytes());
        } else {
            for number in fields.0 {
                self.bytes.extend_from_slice(&number.to_le_bytes()[..size]);
            }
        }
        self.bytes.resize(count * size, 0);
        Ok(module.data(ty, &self.bytes))
    }

    fn read_address(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        values: &Values,
        ty: Type,
        code: u32,
        mut fields: Fields<'_>,
    ) -> Result<Constant> {
        let [_, number] = fields.array()?;
        let global = values.constant(number)?.as_global().ok_or_else(mismatch)?;
        require(ty == module.constant_type(global.into()))?;
        let kind = match code {
            constant::DSO_LOCAL_EQUIVALENT => ConstantKind::DsoLocalEquivalent(global),
            constant::NO_CFI => ConstantKind::NoCfi(global),
            _ => {
                let label = tables.labels.get(module, global, fields.next()?)?;
                require(fields.is_empty())?;
                self.labels.push((global, label));
                ConstantKind::BlockAddress(global, label.0)
            }
        };
        Ok(module.make_constant(ty, kind))
    }

    /// Reads a constant that has operands, and builds it if they are all built.
    fn read_compound(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        values: &mut Values,
        ty: Type,
        code: u32,
        fields: Fields<'_>,
    ) -> Result<()> {
        let numbers = &mut self.operand_numbers;
        let start = numbers.len();
        let shape = match code {
            constant::AGGREGATE => Shape::Aggregate,
            constant::POINTER_AUTH | constant::OLD_POINTER_AUTH => Shape::PointerAuth,
            _ => Shape::Expression(expressions::plan(
                module, tables, ty, code, fields, numbers,
            )?),
        };
        if !matches!(shape, Shape::Expression(_)) {
            numbers.extend_from_slice(fields.0);
        }
        let is_ready = numbers[start..].iter().all(|&it| is_built(values, it));
        self.waiting.push(Waiting {
            number: values.list.len(),
            ty,
            shape,
            operands: start..numbers.len(),
            is_entered: false,
        });
        // A placeholder that is no constant, so that nothing can take it for one.
        values
            .list
            .push(Typed::new(lindworm_ir::Block::ENTRY, Type::VOID));
        if is_ready {
            self.build(module, tables, values, self.waiting.len() - 1)?;
            self.waiting.pop();
            self.operand_numbers.truncate(start);
        }
        Ok(())
    }

    fn build_waiting(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        values: &mut Values,
    ) -> Result<()> {
        let mut path = Vec::new();
        for root in 0..self.waiting.len() {
            if !std::mem::replace(&mut self.waiting[root].is_entered, true) {
                path.push((root, self.waiting[root].operands.clone()));
            }
            while let Some((index, operands)) = path.last_mut() {
                let mut numbers = operands.map(|position| self.operand_numbers[position]);
                let Some(number) = numbers.find(|&number| !is_built(values, number)) else {
                    self.build(module, tables, values, *index)?;
                    path.pop();
                    continue;
                };
                let found = self
                    .waiting
                    .binary_search_by_key(&number, |it| it.number as u64);
                let next = found.map_err(|_| unknown("constant"))?;
                if std::mem::replace(&mut self.waiting[next].is_entered, true) {
                    return Err(damaged("a constant holds itself"));
                }
                path.push((next, self.waiting[next].operands.clone()));
            }
        }
        Ok(())
    }

    fn build(
        &mut self,
        module: &Module,
        tables: &Tables<'_>,
        values: &mut Values,
        index: usize,
    ) -> Result<()> {
        let waiting = &self.waiting[index];
        let (ty, operands, mut extent) = (waiting.ty, &mut self.operands, Extent::default());
        operands.clear();
        for &number in &self.operand_numbers[waiting.operands.clone()] {
            let operand = values.constant(number)?;
            require(operand.interned_index().is_none() || !is_asm(module, operand))?;
            operands.push(operand);
            let inner = values
                .extents
                .get(number as usize)
                .copied()
                .unwrap_or_default();
            extent.depth = extent.depth.max(inner.depth + 1);
            extent.operands = extent
                .operands
                .saturating_add(inner.operands)
                .saturating_add(1);
        }
        tables
            .allowance()
            .spend(extent.operands as usize, "constants")?;
        if extent.depth > MAX_NESTING {
            let message = format_args!("a constant nests past the limit of {MAX_NESTING}");
            return Err(damaged(message));
        }
        let constant = match waiting.shape {
            Shape::Aggregate => {
                require(module.types.element_count(ty) == Some(operands.len() as u64))?;
                for (position, &operand) in (0..).zip(operands.iter()) {
                    let wanted = module.types.element(ty, position);
                    require(wanted == Some(module.constant_type(operand)))?;
                }
                module.aggregate(ty, operands)
            }
            Shape::PointerAuth => {
                if operands.len() == 4 {
                    operands.push(Constant::NULL);
                }
                check_pointer_auth(module, operands).map_err(|error| invalid(&error))?;
                require(ty == module.constant_type(operands[0]))?;
                module.make_constant(ty, ConstantKind::PtrAuth(operands))
            }
            Shape::Expression(plan) => plan.build(module, operands, &mut self.checked)?,
        };
        let retired = &mut values.retired;
        if expressions::is_retired(module, constant)
            || !retired.is_empty() && operands.iter().any(|operand| retired.contains(operand))
        {
            retired.insert(constant);
        }
        values.list[waiting.number] = Typed::new(constant, ty);
        values.extents.resize(values.list.len(), Extent::default());
        values.extents[waiting.number] = extent;
        Ok(())
    }
}

fn is_built(values: &Values, number: u64) -> bool {
    let entry = values.list.get(number as usize);
    entry.is_some_and(|entry| entry.ty != Type::VOID)
}

/// Whether a constant is inline assembly, which can only be called.
pub fn is_asm(module: &Module, constant: Constant) -> bool {
    matches!(module.constant(constant), ConstantKind::InlineAsm(_))
}

fn read_wide_int(module: &Module, ty: Type, fields: Fields<'_>) -> Result<Constant> {
    let lane = module.types.scalar(ty);
    require(lane.is_int())?;
    let number = module.wide_int(lane, &wide_number(fields.0));
    Ok(if lane == ty {
        number
    } else {
        module.splat(ty, number)
    })
}

fn read_float(module: &Module, ty: Type, mut fields: Fields<'_>) -> Result<Constant> {
    let (first, second) = (u128::from(fields.next()?), u128::from(fields.or_zero()));
    let bits = match module.types.scalar(ty) {
        Type::X86_FP80 => first << 16 | second & 0xffff,
        lane if lane.is_float() => second << 64 | first,
        _ => return Err(mismatch()),
    };
    Ok(module.float(ty, bits))
}

fn read_asm(
    module: &Module,
    ty: Type,
    function_type: Type,
    mut fields: Fields<'_>,
) -> Result<Constant> {
    require(ty.is_pointer() && matches!(module.types.kind(function_type), TypeKind::Function(_)))?;
    let flags = fields.next()?;
    let asm = InlineAsm {
        function_type,
        template: fields.counted()?.bytes().collect(),
        constraints: fields.counted()?.bytes().collect(),
        side_effects: flags & 1 != 0,
        align_stack: flags & 2 != 0,
        intel_dialect: flags & 4 != 0,
        can_unwind: flags & 8 != 0,
    };
    Ok(module.make_constant(ty, ConstantKind::InlineAsm(&asm)))
}
