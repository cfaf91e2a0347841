//! What looks into frames, and the guard that protects them. On every target the frame pointer
//! points to the caller's frame pointer, and the return address follows that.

use lindworm_code::Referent;
use lindworm_ir::Opcode;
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
            (Intrinsic::SpOnEntry, _) => {
                let pushed = T::ARCHITECTURE.facts().pushed_by_call as i32;
                T::address_of(
                    self,
                    Address::incoming(self.first_argument().offset - pushed),
                )
            }
            (Intrinsic::EhDwarfCfa, &[offset]) => {
                let address = self.indexed(self.first_argument(), offset, 1);
                T::address_of(self, address)
            }
            // Dynamic allocas lie above the area for outgoing arguments.
            (Intrinsic::GetDynamicAreaOffset, _) => {
                let nothing = T::integer(self, 0);
                let area = Term::new(Type::I64, T::grow_stack(self, nothing));
                let stack = T::address_of(self, Address::new(Base::Outgoing, 0));
                let offset = self.binary(Opcode::Sub, area, Term::new(Type::I64, stack));
                self.code.frame.needs_pointer = true;
                return Some(self.resize(offset, ty, false));
            }
            (Intrinsic::StackSave | Intrinsic::StackAddress, _) => {
                T::address_of(self, Address::new(Base::Outgoing, 0))
            }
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

    /// Where the stack arguments start.
    pub fn first_argument(&self) -> Address {
        Address::incoming(T::INCOMING_OFFSET).plus(self.code.frame.argument_gap)
    }

    /// Loads the stack protector's guard from [`StackGuard::Global`](crate::StackGuard::Global).
    pub fn global_stack_guard(&mut self, ty: Type) -> Term {
        let name = match self.system {
            lindworm_target::System::Windows => "__security_cookie",
            _ => "__stack_chk_guard",
        };
        let guard = T::symbol(self, Referent::Runtime(name));
        self.load(ty, Address::new(Base::Register(guard), 0))
    }

    /// The frame that lies `depth` calls out, by the chain of frame pointers.
    fn outer_frame(&mut self, depth: Term) -> Option<Address> {
        let depth = u8::try_from(self.immediate(depth)?).ok()?;
        let outer = |frame, _| Address::new(Base::Register(T::load(self, Class::Int, 8, frame)), 0);
        Some((0..depth).fold(Address::incoming(0), outer))
    }
}
