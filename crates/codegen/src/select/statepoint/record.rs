//! Lists the locations of each statepoint, and makes the function's stack map of them.

use std::num::NonZeroU32;
use std::ops::Range;

use lindworm_code::{StackLocation, StackRecord};
use lindworm_ir::{Block, ConstantKind, Error, Inst, Label, Opcode, Result, Value, gc};

use super::plan::{Slot, Statepoint};
use crate::select::Selector;
use crate::{Address, Base, STACK_ALIGN, Target};

/// What LLVM records for an undefined deoptimization value.
const UNDEFINED: i64 = 0xfefe_fefe;

/// The records so far. Their offsets are not yet from the frame pointer.
#[derive(Default)]
pub struct Records {
    /// Each one's id and locations.
    pub(super) records: Vec<(u64, Range<usize>)>,
    pub(super) locations: Vec<(Base, StackLocation)>,
    /// The labels that stand for return addresses, with the index of each one's record.
    labels: Vec<(Label, usize)>,
    types: gc::ManagedTypes,
}

impl Records {
    pub(super) fn add_constant(&mut self, number: i64) {
        self.locations
            .push((Base::Frame, StackLocation::Constant(number)));
    }

    pub(super) fn add_slot(&mut self, base: Base, Slot { offset, bytes }: Slot) {
        self.locations
            .push((base, StackLocation::Slot { offset, bytes }));
    }

    /// Makes a label stand for the return address of the latest statepoint.
    pub fn label_latest(&mut self, label: Label) {
        self.labels.push((label, self.records.len() - 1));
    }
}

impl<T: Target> Selector<'_, '_, T> {
    /// The number to record for a deoptimization value that is a literal.
    pub(super) fn literal_state(&self, value: Value) -> Option<i64> {
        let constant = value.as_constant()?;
        match self.module.constant(constant) {
            ConstantKind::Undef | ConstantKind::Poison => Some(UNDEFINED),
            ConstantKind::Zero if self.module.constant_type(constant).is_pointer() => Some(0),
            ConstantKind::Float(bits) => u64::try_from(bits).ok().map(u64::cast_signed),
            _ => i64::try_from(self.module.as_signed(constant)?).ok(),
        }
    }

    /// Whether a value is the address of memory at a fixed distance from the frame pointer.
    pub(super) fn is_static_slot(&self, value: Value) -> bool {
        let (body, Some(inst)) = (self.body, value.as_inst()) else {
            return false;
        };
        gc::slot_type(self.module, self.function, body, inst).is_some()
            && body.block_of(inst) == Block::ENTRY
            && (body.opcode(inst) != Opcode::Alloca
                || body.allocation(inst).align.bytes() <= STACK_ALIGN.into())
    }

    fn slot_address(&mut self, slot: Value) -> Result<Address> {
        let term = self.term(slot);
        let address = self.emitter.address(term);
        match (address.base, address.index) {
            (Base::Frame | Base::Incoming, None) => Ok(address),
            _ => Err(Error::unsupported("a root at no fixed place in the frame")),
        }
    }

    /// Adds a statepoint's record, and gives the number that its call carries.
    pub(super) fn record_statepoint(
        &mut self,
        inst: Inst,
        planned: &Statepoint,
    ) -> Result<NonZeroU32> {
        let (module, body) = (self.module, self.body);
        let number = |position| {
            module
                .as_unsigned(body.operand(inst, position))
                .unwrap_or(0)
        };
        let mut records = std::mem::take(&mut self.managed().records);
        let first = records.locations.len();
        records.add_constant(body.call(inst).convention.0.into());
        records.add_constant(number(5) as i64);
        records.add_constant(planned.state.len() as i64);
        let state = gc::bundle(module, body, inst, "deopt").unwrap_or_default();
        for (&value, &slot) in state.iter().zip(&planned.state) {
            match (slot, self.literal_state(value)) {
                (Some(slot), _) => records.add_slot(Base::Frame, slot),
                (_, Some(number)) => records.add_constant(number),
                _ => self.add_address(value, &mut records)?,
            }
        }
        for &slot in planned.pairs.as_flattened() {
            records.add_slot(Base::Frame, slot);
        }
        let own = module.attributes.function(body.call(inst).attributes);
        let is_typed = module.attributes.string(own, gc::TYPED_SLOTS).is_some();
        for &value in gc::bundle(module, body, inst, "gc-live").unwrap_or_default() {
            match value.as_inst().filter(|_| self.is_static_slot(value)) {
                Some(slot) if is_typed => self.add_words(slot, &mut records)?,
                Some(_) => self.add_address(value, &mut records)?,
                None if value
                    .as_inst()
                    .is_some_and(|it| body.opcode(it) == Opcode::Alloca) =>
                {
                    return Err(Error::unsupported("a root at no fixed place in the frame"));
                }
                None => {}
            }
        }
        if records.locations.len() - first > gc::MAX_LOCATIONS {
            return Err(too_many_locations());
        }
        (records.records).push((number(1) as u64, first..records.locations.len()));
        let safepoint = NonZeroU32::new(records.records.len() as u32).expect("one was just added");
        self.managed().records = records;
        Ok(safepoint)
    }

    pub(super) fn add_address(&mut self, slot: Value, records: &mut Records) -> Result<()> {
        let Address { base, offset, .. } = self.slot_address(slot)?;
        records
            .locations
            .push((base, StackLocation::Address(offset)));
        Ok(())
    }

    /// Lists each managed word of a stack object as its own base.
    fn add_words(&mut self, slot: Inst, records: &mut Records) -> Result<()> {
        let address = self.slot_address(slot.into())?;
        let ty = gc::slot_type(self.module, self.function, self.body, slot).expect("a static slot");
        let words = records.types.words(&self.module.types, ty);
        for words in words.ok_or_else(too_many_locations)? {
            let (offset, bytes) = (address.plus(words.offset).offset, 8 * words.count as u16);
            records.add_slot(address.base, Slot { offset, bytes });
            records.add_slot(address.base, Slot { offset, bytes });
        }
        Ok(())
    }

    /// Completes the stack map, now that the frame and the return addresses are known.
    pub(in crate::select) fn finish_stack_map(&mut self) {
        let map = &mut self.emitter.code.function.stack_map;
        map.records.clear();
        map.locations.clear();
        let Some(safepoints) = self.safepoints.take() else {
            return;
        };
        let (records, frame) = (safepoints.records, &self.emitter.code.frame);
        let anchor = frame.anchor;
        let placed = |&(base, location): &(Base, StackLocation)| {
            let shift = if base == Base::Frame {
                anchor.locals
            } else {
                anchor.incoming
            };
            match location {
                StackLocation::Constant(_)
                | StackLocation::Register { .. }
                | StackLocation::LiveOut { .. } => location,
                StackLocation::Address(offset) => StackLocation::Address(offset + shift),
                StackLocation::Slot { offset, bytes } => StackLocation::Slot {
                    offset: offset + shift,
                    bytes,
                },
            }
        };
        map.locations.extend(records.locations.iter().map(placed));

        let body = self.body;
        let grows = |inst: Inst| {
            let count = || self.module.as_unsigned(body.operand(inst, 0));
            body.opcode(inst) == Opcode::Alloca
                && (body.block_of(inst) != Block::ENTRY || count().is_none())
        };
        let is_fixed = frame.stack_align() == STACK_ALIGN && !body.insts().any(grows);
        let above_locals = anchor.incoming + T::INCOMING_OFFSET - anchor.locals;
        map.frame_bytes = is_fixed.then(|| frame.bytes().wrapping_add_signed(above_locals.into()));

        let mut offsets = vec![0; records.records.len()];
        for &(return_offset, safepoint) in &self.emitter.code.safepoints {
            let index = safepoint.get() as usize - 1;
            let (id, locations) = records.records[index].clone();
            offsets[index] = return_offset;
            map.records.push(StackRecord {
                id,
                return_offset,
                locations,
            });
        }
        let labels = records
            .labels
            .iter()
            .map(|&(label, index)| (label, offsets[index]));
        self.emitter.code.function.labels.extend(labels);
    }
}

pub(super) fn too_many_locations() -> Error {
    let limit = gc::MAX_LOCATIONS;
    Error::new(format!(
        "a statepoint is past the limit of {limit} locations"
    ))
}
