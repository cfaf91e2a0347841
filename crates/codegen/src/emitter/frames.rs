//! What looks into frames, and the guard that protects them. On every target the frame pointer
//! points to the caller's frame pointer, and the return address follows that.

use lindworm_code::Referent;
use lindworm_ir::{Intrinsic, Type};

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

    /// Loads the stack protector's guard from [`StackGuard::Global`](crate::StackGuard::Global).
    pub fn global_stack_guard(&mut self, ty: Type) -> Term {
        let guard = T::symbol(self, Referent::Runtime("__stack_chk_guard"));
        self.load(ty, Address::new(Base::Register(guard), 0))
    }

    /// The frame that lies `depth` calls out, by the chain of frame pointers.
    fn outer_frame(&mut self, depth: Term) -> Option<Address> {
        let depth = u8::try_from(self.immediate(depth)?).ok()?;
        let outer = |frame, _| Address::new(Base::Register(T::load(self, Class::Int, 8, frame)), 0);
        Some((0..depth).fold(Address::incoming(0), outer))
    }
}
