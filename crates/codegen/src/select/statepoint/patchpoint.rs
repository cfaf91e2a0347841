//! `stackmap`, `patchpoint` and `deoptimize`: places in the code whose live values are recorded.
//!
//! Each value that is neither a literal nor a slot's address is stored, and recorded where it lies.

use std::num::NonZeroU32;

use lindworm_code::{Referent, StackLocation};
use lindworm_ir::{CallingConvention, Error, Inst, Intrinsic, Result, Type, Value, gc};

use super::plan::Slot;
use super::record::{Records, too_many_locations};
use crate::emitter::{Arguments, Outgoing, ResultSpots, is_one_piece};
use crate::select::Selector;
use crate::{
    Address, Base, Callee, CodeLabel, Convention, Cursor, Passing, Spot, Target, Term, Tracking,
};

/// The number that LLVM gives the record of a call with a `"deopt"` bundle.
const DEOPTIMIZATION: u64 = 0xabcd_ef0f;

/// As many as a patchable entry may have.
const MOST_BYTES: u128 = u16::MAX as u128;

impl<T: Target> Selector<'_, '_, T> {
    #[cold]
    pub(in crate::select) fn recorded_point(
        &mut self,
        intrinsic: Intrinsic,
        inst: Inst,
        unwind: Option<CodeLabel>,
    ) -> Result<Term> {
        let (module, body) = (self.module, self.body);
        let (call, own) = (body.call(inst), body.call_parts(inst).arguments);
        let number = |position: usize| module.as_unsigned(own[position]).unwrap_or(0);
        self.emitter.code.frame.needs_pointer = true;
        let mut records = std::mem::take(&mut self.managed().records);
        let first = records.locations.len();

        let (id, skipped, count) = match intrinsic {
            Intrinsic::Deoptimize => (DEOPTIMIZATION, 0, own.len()),
            Intrinsic::StackMap => (number(0) as u64, 2, 0),
            _ => (number(0) as u64, 4, number(3) as usize),
        };
        let (passed, mut live) = own[skipped..]
            .split_at_checked(count)
            .ok_or_else(|| Error::new("a patchpoint has too few arguments"))?;
        let takes_any = call.convention == CallingConvention::ANY_REGISTER;
        let convention = match takes_any {
            true => self.emitter.runtime_convention(),
            false => self.emitter.convention_named(call.convention)?,
        };
        if convention.is_unusual() {
            return Err(Error::unsupported(format!(
                "`{}` in this convention",
                intrinsic.name()
            )));
        }
        let mut arguments = Arguments::new();
        for (position, &value) in (skipped..).zip(passed) {
            let (term, set) = (
                self.term(value),
                module.attributes.parameter(call.attributes, position),
            );
            self.emitter.check_passed(term.ty)?;
            arguments.push((term, self.emitter.treatment(term.ty, [set; 2])?));
        }
        let result = body.ty(inst);
        self.emitter.check_passed(result)?;
        if takes_any {
            let recorded = self.record_registers(convention, &arguments, result, &mut records);
            recorded.ok_or_else(|| {
                Error::unsupported("`anyregcc` with more than fits in C's registers")
            })?;
        }

        let callee = if intrinsic == Intrinsic::Deoptimize {
            live = gc::bundle(module, body, inst, "deopt").unwrap_or_default();
            for number in [call.convention.0.into(), 0, live.len() as i64] {
                records.add_constant(number);
            }
            Callee::Direct(Referent::Runtime("__llvm_deoptimize"))
        } else {
            let calls = intrinsic != Intrinsic::StackMap
                && !own[2].as_constant().is_some_and(|it| module.is_zero(it));
            if number(1) > MOST_BYTES || calls && number(1) < T::CALL_BYTES.into() {
                return Err(Error::new(
                    "a patchpoint must have room for its call, and at most 65,535 bytes",
                ));
            }
            let address = calls.then(|| {
                let address = self.term(own[2]);
                self.emitter.register(address)
            });
            Callee::Patchable(address, number(1) as u16)
        };
        for &value in live {
            self.record_value(value, &mut records)?;
        }
        if records.locations.len() - first > gc::MAX_LOCATIONS {
            return Err(too_many_locations());
        }
        // Whatever a call keeps may hold a value here.
        if matches!(intrinsic, Intrinsic::Patchpoint | Intrinsic::PatchpointVoid) {
            for register in convention.saved {
                let (number, bytes) = (
                    T::dwarf_number(register),
                    register.whole_class().bytes() as u8,
                );
                records
                    .locations
                    .push((Base::Frame, StackLocation::LiveOut { number, bytes }));
            }
        }
        records.records.push((id, first..records.locations.len()));
        let outgoing = Outgoing {
            callee,
            result,
            convention,
            variadic: false,
            unnamed_count: 0,
            unwind,
            safepoint: NonZeroU32::new(records.records.len() as u32),
            tracking: Tracking::Usual,
        };
        self.managed().records = records;
        Ok(self.emitter.emit_call(&outgoing, &mut arguments))
    }

    /// Records the registers of the result and of the arguments, if each has one.
    fn record_registers(
        &mut self,
        convention: &'static Convention,
        arguments: &Arguments,
        result: Type,
        records: &mut Records,
    ) -> Option<()> {
        let mut spots = ResultSpots::new();
        (self.emitter.place_result(result, convention, &mut spots) && spots.len() <= 1)
            .then_some(())?;
        let mut cursor = Cursor::for_arguments(convention, false);
        for &(Term { ty, .. }, _) in arguments {
            is_one_piece(ty).then_some(())?;
            spots.push((
                ty,
                self.emitter.place_argument(&mut cursor, ty, Passing::Plain),
            ));
        }
        for (ty, spot) in spots {
            let Spot::Register(register) = spot else {
                return None;
            };
            let (number, bytes) = (T::dwarf_number(register), self.emitter.size(ty) as u16);
            records
                .locations
                .push((Base::Frame, StackLocation::Register { number, bytes }));
        }
        Some(())
    }

    fn record_value(&mut self, value: Value, records: &mut Records) -> Result<()> {
        if let Some(number) = self.literal_state(value) {
            records.add_constant(number);
            return Ok(());
        }
        if self.is_static_slot(value) {
            return self.add_address(value, records);
        }
        let term = self.term(value);
        let size = self.module.types.layout(term.ty)?.size;
        let bytes =
            u16::try_from(size).map_err(|_| Error::unsupported("recording a value of 64 KiB"))?;
        let offset = self.emitter.code.frame.allocate(size, 8);
        self.emitter.store(term, Address::frame(offset));
        records.add_slot(Base::Frame, Slot { offset, bytes });
        Ok(())
    }
}
