//! The names of a body's values and blocks.
//!
//! A name that is used before its definition gets a stand-in: an instruction id beyond any real
//! one. When the body ends, one sweep over the operands replaces them.

use lindworm_ir::{Body, Inst, Type, Value, ValueKind};

use super::cursor::Name;
use super::tables::Names;

/// The first id that is a stand-in, and so the limit on a body's instructions.
pub const STAND_INS: usize = 1 << 28;

#[derive(Clone, Copy)]
pub struct Local {
    pub value: Value,
    pub ty: Type,
}

/// A name that was used before its definition.
struct Awaited {
    value: Option<Value>,
    /// Where it was first used.
    at: usize,
}

/// Why a name cannot be defined.
pub enum Clash {
    Twice,
    /// It has been used as this other type.
    UsedAs(Type),
    /// Its number is below this one.
    Below(u32),
}

#[derive(Default)]
pub struct Locals<'a> {
    names: Names<'a, Local>,
    awaited: Vec<Awaited>,
    next_number: u32,
}

#[inline(always)]
fn stand_in_index(value: Value) -> Option<usize> {
    value.as_inst()?.index().checked_sub(STAND_INS)
}

impl<'a> Locals<'a> {
    pub fn reset(&mut self, text_length: usize) {
        self.names.reset(text_length);
        self.awaited.clear();
        self.next_number = 0;
    }

    #[inline(always)]
    pub fn get(&self, name: &Name<'_>) -> Option<Local> {
        self.names.get(name)
    }

    /// Makes a stand-in for a name that is not known yet.
    pub fn await_definition(&mut self, name: Name<'a>, ty: Type, at: usize) -> Value {
        let value = Inst::from_index(STAND_INS + self.awaited.len()).into();
        self.awaited.push(Awaited { value: None, at });
        self.names.insert(name, Local { value, ty });
        value
    }

    /// Defines a name or, without one, the next number.
    #[inline(always)]
    pub fn define(&mut self, name: Option<Name<'a>>, local: Local) -> Result<(), Clash> {
        let name = match name {
            Some(Name::Text(text)) if !text.is_empty() => Name::Text(text),
            Some(Name::Number(number)) if number < self.next_number => {
                return Err(Clash::Below(self.next_number));
            }
            other => {
                let number = if let Some(Name::Number(number)) = other {
                    number
                } else {
                    self.next_number
                };
                self.next_number = number.saturating_add(1);
                Name::Number(number)
            }
        };
        let Some(earlier) = self.names.insert(name, local) else {
            return Ok(());
        };
        let index = stand_in_index(earlier.value).ok_or(Clash::Twice)?;
        self.awaited[index].value = Some(local.value);
        if earlier.ty == local.ty {
            Ok(())
        } else {
            Err(Clash::UsedAs(earlier.ty))
        }
    }

    /// Replaces the stand-ins, or returns where a name that was never defined is first used.
    pub fn settle(&self, body: &mut Body) -> Result<(), usize> {
        if let Some(undefined) = self.awaited.iter().find(|it| it.value.is_none()) {
            return Err(undefined.at);
        }
        if self.awaited.is_empty() {
            return Ok(());
        }
        let real = |value| self.awaited[stand_in_index(value)?].value;
        let replace = |value: &mut Value| {
            if let Some(real) = real(*value) {
                *value = real;
            } else if let ValueKind::Wrapped(inst) = value.kind()
                && let Some(inst) = real(inst.into()).and_then(Value::as_inst)
            {
                *value = Value::wrapped(inst);
            }
        };
        body.operand_pool_mut().iter_mut().for_each(replace);
        body.debug_records
            .iter_mut()
            .flat_map(|record| record.values_mut())
            .for_each(replace);
        Ok(())
    }
}
