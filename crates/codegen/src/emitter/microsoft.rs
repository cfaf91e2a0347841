//! What Microsoft's convention asks of shared code: copies that go by address, the shadow space of a
//! variadic function, and the runtime's own way with wide numbers.

use lindworm_code::{Referent, SymbolModel};
use lindworm_ir::Type;
use lindworm_target::System;

use super::{Arguments, Outgoing, Treatment};
use crate::{
    Cursor, Emitter, Operand, Passing, Register, RegisterSet, Spot, Target, Term, Virtual,
};

impl<T: Target> Emitter<'_, T> {
    #[cold]
    pub(super) fn shape_frame_for_windows(&mut self) {
        let destroyed = self.runtime_convention().clobbered;
        let frame = &mut self.code.frame;
        frame.has_windows_shape = true;
        frame.saved |= destroyed & frame.callee_saved;
        frame.prober = match self.system {
            _ if self.model == SymbolModel::Jit => None,
            System::Windows => Some("__chkstk"),
            System::MinGw => Some("___chkstk_ms"),
            _ => None,
        };
    }

    /// The address of a copy of a piece, or of what a `byval` pointer points to.
    #[cold]
    pub(super) fn copy_for_callee(&mut self, piece: Term, passing: Passing) -> Term {
        if let Passing::ByValue { bytes, align } = passing {
            let copy = self.stack_slot(bytes.max(1), align.max(16).into());
            let (to, from) = (self.address(copy), self.address(piece));
            self.copy_bytes(to, from, bytes);
            return copy;
        }
        let bytes = self.size(piece.ty).max(16);
        let copy = self.stack_slot(bytes, bytes.next_power_of_two());
        let to = self.address(copy);
        self.store(piece, to);
        copy
    }

    /// Adds a use of each float of a variadic call in the integer register of its position.
    #[cold]
    pub(super) fn shadow_floats(
        &mut self,
        cursor: &Cursor,
        placed: &[(Term, Spot)],
        uses: &mut impl Extend<Operand>,
    ) {
        let registers = cursor.convention.arguments;
        for (&vector, &word) in registers.vectors.iter().zip(registers.integers) {
            if let Some(&(float, _)) = placed.iter().find(|it| it.1 == Spot::Register(vector)) {
                let bits = self.as_integer(float);
                uses.extend([self.register(bits).read().at(word)]);
            }
        }
    }

    /// The registers of both banks at the positions that no named parameter has.
    pub(crate) fn unnamed_positions(named: &Cursor) -> RegisterSet {
        let (registers, used) = (named.convention.arguments, usize::from(named.integers));
        RegisterSet::of(&registers.integers[used..]) | RegisterSet::of(&registers.vectors[used..])
    }

    /// Stores the unnamed words in the shadow space, where they adjoin the stack arguments.
    pub(crate) fn fill_shadow_space(&mut self, held: &[(Register, Virtual)]) {
        for (position, register) in (0_u64..).zip(self.convention.arguments.integers) {
            if let Some(&(_, word)) = held.iter().find(|it| it.0 == *register) {
                self.store(
                    Term::new(Type::I64, word),
                    self.first_argument().plus(8 * position),
                );
            }
        }
    }

    /// The runtime takes an `i128` by address, and gives one in a vector register.
    #[cold]
    pub(super) fn call_microsoft_runtime(
        &mut self,
        outgoing: Outgoing,
        arguments: &[Term],
    ) -> Term {
        let halves = self.module.types.vector(Type::I64, 2);
        let mut passed = Arguments::new();
        for &term in arguments {
            let term = if term.ty == Type::I128 {
                self.bitcast(term, halves)
            } else {
                term
            };
            passed.push((term, Treatment::plain(term.ty)));
        }
        let result = outgoing.result;
        let returned = self.emit_call(
            &Outgoing {
                result: if result == Type::I128 { halves } else { result },
                ..outgoing
            },
            &mut passed,
        );
        if result == Type::I128 {
            self.bitcast(returned, result)
        } else {
            returned
        }
    }

    /// What a function with a stack protector does once its canary is found changed.
    pub(crate) fn report_smashed_stack(&mut self, canary: Term) -> Term {
        match self.system {
            System::Windows => self.call_symbol(
                Referent::Runtime("__security_check_cookie"),
                &[canary],
                Type::VOID,
            ),
            _ => self.call_runtime("__stack_chk_fail", &[], Type::VOID),
        }
    }
}
