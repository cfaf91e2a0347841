//! The instructions that move C values into and out of the form that the oracle prescribes.
//!
//! Whatever changes its type goes through memory. A part may reach past the end of its value, so
//! such a value is first copied to a larger temporary.

use lindworm_abi::{Disposition, Lowering, Part, Passing};
use lindworm_ir::{
    Access, Align, Call, Constant, Flags, Intrinsic, Module, Opcode, Operation, Type, Value,
};
use smallvec::SmallVec;

use crate::draft::Draft;

/// A C value, in one of the two forms that code holds it in.
#[derive(Clone, Copy)]
pub enum Held {
    /// As an IR value of its own type.
    Value(Value),
    /// In memory, at this address.
    At(Value),
}

/// The arguments of a lowered call.
pub type Slots = SmallVec<[Value; 12]>;

/// Appends instructions to a draft.
pub struct Marshal<'a> {
    /// The module that the draft is for.
    pub module: &'a Module,
    /// Where the instructions go.
    pub draft: &'a mut Draft,
}

/// Nothing is assumed of an address that others supply: it may be a field of a packed struct.
const UNALIGNED: Align = Align::ONE;

impl Marshal<'_> {
    /// The arguments for a call, which may start with the place for the result.
    pub fn arguments(&mut self, lowering: &Lowering, arguments: &[Held]) -> Slots {
        let mut slots = Slots::new();
        if lowering.result.disposition == Disposition::ResultPointer {
            slots.push(self.temporary(&lowering.result));
        }
        for (passing, &held) in lowering.parameters.iter().zip(arguments) {
            match passing.disposition {
                Disposition::Ignore => {}
                Disposition::Direct => slots.extend(self.split(passing, held)),
                _ => slots.push(self.copy(passing, held)),
            }
        }
        slots
    }

    /// The result of a call, given its [`arguments`](Self::arguments) and what it returned.
    pub fn result(&mut self, passing: &Passing, slots: &[Value], returned: Value) -> Held {
        match passing.parts[..] {
            _ if passing.is_as_is() => Held::Value(returned),
            _ if passing.disposition == Disposition::ResultPointer => Held::At(slots[0]),
            [low, high] => {
                let pair = [(low, 0), (high, 1)].map(|(part, index)| {
                    let index = self.module.int(Type::I32, index).into();
                    self.push(Opcode::ExtractValue, part.ty, &[returned, index])
                });
                self.join(passing, &pair)
            }
            _ => self.join(passing, &[returned]),
        }
    }

    /// A parameter of the function that is being defined. Memory that holds it is the callee's.
    pub fn parameter(&mut self, passing: &Passing) -> Held {
        let arguments = &self.draft.arguments()[passing.first_slot.unwrap_or(0)..];
        let slots: Slots = arguments.iter().take(2).map(|&it| it.into()).collect();
        match passing.disposition {
            _ if passing.is_as_is() => Held::Value(slots[0]),
            Disposition::Ignore | Disposition::Direct => self.join(passing, &slots),
            _ => Held::At(slots[0]),
        }
    }

    /// Returns from the function that is being defined.
    pub fn ret(&mut self, passing: &Passing, held: Held) -> Value {
        let mut returned = Slots::new();
        match passing.disposition {
            Disposition::Ignore => {}
            Disposition::Direct => returned = self.split(passing, held),
            _ => self.write(passing, held, self.draft.arguments()[0].into()),
        }
        if let [low, high] = passing.parts[..] {
            let ty = self.module.types.literal_struct(&[low.ty, high.ty], false);
            let mut pair = self.module.poison(ty).into();
            for (index, part) in (0..).zip(returned.drain(..)) {
                let index = self.module.int(Type::I32, index).into();
                pair = self.push(Opcode::InsertValue, ty, &[pair, part, index]);
            }
            returned.push(pair);
        }
        self.push(Opcode::Ret, Type::VOID, &returned)
    }

    /// A C value as an IR value.
    pub fn value(&mut self, passing: &Passing, held: Held) -> Value {
        match held {
            Held::Value(value) => value,
            Held::At(address) => self.load(passing.ty, address),
        }
    }

    /// The address of a C value.
    pub fn address(&mut self, passing: &Passing, held: Held) -> Value {
        match held {
            Held::At(address) => address,
            Held::Value(_) => self.copy(passing, held),
        }
    }

    /// An address moved by some bytes.
    pub fn offset(&mut self, address: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return address;
        }
        let ty = self.draft.open.type_of(self.module, address);
        let operation = Operation::new(Opcode::GetElementPtr, ty).with(Type::I8);
        let operation = operation.with_flags(Flags::IN_BOUNDS);
        let bytes = self.module.int(Type::I64, bytes as i64).into();
        self.draft.push(operation, &[address, bytes]).into()
    }

    /// Copies bytes between places that are the same or do not overlap.
    pub fn copy_bytes(&mut self, to: Value, from: Value, length: Value) -> Value {
        let overloads = [to, from, length].map(|it| self.draft.open.type_of(self.module, it));
        let memcpy = (self.module).declare_intrinsic(Intrinsic::MemCpy, &overloads);
        let call = Call::new(self.module.globals[memcpy].value_type, 4);
        let detail = self.draft.open.add_call(call, &[]);
        let operation = Operation::new(Opcode::Call, Type::VOID).with(detail);
        let operands = [memcpy.into(), to, from, length, Constant::FALSE.into()];
        self.draft.push(operation, &operands).into()
    }

    fn split(&mut self, passing: &Passing, held: Held) -> Slots {
        let address = match held {
            _ if passing.is_as_is() => return Slots::from_slice(&[self.value(passing, held)]),
            Held::At(address) if self.reach(passing) <= passing.size => address,
            _ => self.copy(passing, held),
        };
        let load = |part: &Part| {
            let address = self.offset(address, part.offset);
            self.load(part.ty, address)
        };
        passing.parts.iter().map(load).collect()
    }

    fn join(&mut self, passing: &Passing, parts: &[Value]) -> Held {
        let temporary = self.temporary(passing);
        for (part, &value) in passing.parts.iter().zip(parts) {
            let address = self.offset(temporary, part.offset);
            self.store(value, address);
        }
        Held::At(temporary)
    }

    /// How many bytes the parts touch.
    fn reach(&self, passing: &Passing) -> u64 {
        let layout = |ty| self.module.types.layout(ty).expect("a part has a size");
        let end = |part: &Part| part.offset + layout(part.ty).store_size;
        passing.parts.iter().map(end).max().unwrap_or(0)
    }

    fn temporary(&mut self, passing: &Passing) -> Value {
        let ty = match self.reach(passing) {
            reach if reach > passing.size => self.module.types.array(Type::I8, reach),
            _ => passing.ty,
        };
        let align = passing.align.max(passing.stack_align.unwrap_or(1));
        let align = Align::new(align).expect("a C alignment");
        self.draft.slot(self.module, ty, align).into()
    }

    fn copy(&mut self, passing: &Passing, held: Held) -> Value {
        let temporary = self.temporary(passing);
        self.write(passing, held, temporary);
        temporary
    }

    fn write(&mut self, passing: &Passing, held: Held, to: Value) {
        match held {
            Held::Value(value) => self.store(value, to),
            Held::At(from) => {
                let length = self.module.int(Type::I64, passing.size as i64);
                self.copy_bytes(to, from, length.into());
            }
        }
    }

    fn load(&mut self, ty: Type, address: Value) -> Value {
        let operation = Operation::new(Opcode::Load, ty).with(Access::plain(UNALIGNED));
        self.draft.push(operation, &[address]).into()
    }

    /// Stores a value at an address of any alignment.
    pub fn store(&mut self, value: Value, address: Value) {
        let operation = Operation::new(Opcode::Store, Type::VOID).with(Access::plain(UNALIGNED));
        self.draft.push(operation, &[value, address]);
    }

    /// C's default promotion of an extra argument to `ty`, unless it has that type.
    pub fn promote(&mut self, value: Value, is_signed: bool, ty: Type) -> Value {
        let opcode = match self.draft.open.type_of(self.module, value) {
            from if from == ty => return value,
            Type::FLOAT => Opcode::FpExt,
            _ if is_signed => Opcode::SExt,
            _ => Opcode::ZExt,
        };
        self.push(opcode, ty, &[value])
    }

    fn push(&mut self, opcode: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.draft.push(Operation::new(opcode, ty), operands).into()
    }
}
