//! What looks into frames: some intrinsics, and `va_arg`. On every target the frame pointer points
//! to the caller's frame pointer, and the return address follows that.

use lindworm_ir::{IntPredicate, Intrinsic, Opcode, Type};

use crate::{Address, Base, Class, Emitter, Target, Term};

/// Where the return address lies, from the frame pointer.
const RETURN_ADDRESS: u32 = 8;

impl<T: Target> Emitter<'_, T> {
    pub(crate) fn frame_intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        arguments: &[Term],
        ty: Type,
    ) -> Option<Term> {
        let part = match (intrinsic, arguments) {
            (Intrinsic::StackSave, _) => T::address_of(self, Address::new(Base::Outgoing, 0)),
            (Intrinsic::FrameAddress, &[depth]) => {
                let frame = self.outer_frame(depth)?;
                T::address_of(self, frame)
            }
            (Intrinsic::ReturnAddress, &[depth]) => {
                let frame = self.outer_frame(depth)?;
                let stored = T::load(self, Class::Int, 8, frame.plus(RETURN_ADDRESS));
                T::plain_return_address(self, stored)
            }
            (Intrinsic::AddressOfReturnAddress, _) => {
                T::address_of(self, Address::incoming(0).plus(RETURN_ADDRESS))
            }
            _ => return None,
        };
        self.code.frame.needs_pointer = true;
        Some(Term::new(ty, part))
    }

    /// A `va_arg`, given the fields of a list: an offset, what that is relative to, and a pointer to
    /// the stack arguments. An offset below `end` leads to a saved register of `step` bytes.
    pub fn next_saved_argument(
        &mut self,
        ty: Type,
        [offset_field, area_field, stack_field]: [Address; 3],
        end: i64,
        step: i64,
    ) -> Term {
        let offset = self.load(Type::I32, offset_field);
        let on_stack = self.load(Type::PTR, stack_field);
        let is_saved = self.compare_with(IntPredicate::Slt, offset, end);

        let next_offset = self.binary_with(Opcode::Add, offset, step);
        let next_offset = self.choose(is_saved, next_offset, offset);
        self.store(next_offset, offset_field);
        let next_on_stack = self.binary_with(Opcode::Add, on_stack, 8);
        let next_on_stack = self.choose(is_saved, on_stack, next_on_stack);
        self.store(next_on_stack, stack_field);

        let (area, offset) = (self.load(Type::PTR, area_field), self.extend(offset, true));
        let saved = self.binary(Opcode::Add, area, offset);
        let pointer = self.choose(is_saved, saved, on_stack);
        let address = self.address(pointer);
        self.load(ty, address)
    }

    /// The frame that lies `depth` calls out, by the chain of frame pointers.
    fn outer_frame(&mut self, depth: Term) -> Option<Address> {
        let depth = u8::try_from(self.immediate(depth)?).ok()?;
        let outer = |frame, _| Address::new(Base::Register(T::load(self, Class::Int, 8, frame)), 0);
        Some((0..depth).fold(Address::incoming(0), outer))
    }
}
