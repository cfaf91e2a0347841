//! `va_start`, `va_copy` and `va_arg`, for each form of `va_list`.

use lindworm_ir::{IntPredicate, Opcode, Type};

use super::word_bits;
use crate::{Address, Emitter, Target, Term, Variadic, VariadicList};

/// The bytes of stack that an unnamed word or float takes.
const SLOT_BYTES: u64 = 8;

impl<T: Target> Emitter<'_, T> {
    pub(crate) fn start_variadic(&mut self, list: Term, variadic: Variadic) {
        let list = self.address(list);
        let named = variadic.named;
        let named_bytes = match self.convention.list {
            VariadicList::Record { .. } => return T::start_variadic(self, list, variadic),
            VariadicList::Shadowed if named.stack_bytes == self.convention.shadow_bytes.into() => {
                SLOT_BYTES * u64::from(named.integers)
            }
            _ => named.stack_bytes.next_multiple_of(SLOT_BYTES),
        };
        let first = self.pointer(self.first_argument().plus(named_bytes));
        self.store(first, list);
    }

    pub(crate) fn copy_variadic(&mut self, to: Term, from: Term) {
        let (to, from) = (self.address(to), self.address(from));
        let bytes = match self.convention.list {
            VariadicList::Record { bytes, .. } => bytes,
            VariadicList::Pointer | VariadicList::Shadowed => 8,
        };
        self.copy_bytes(to, from, bytes.into());
    }

    /// A `va_arg`, if there is one for that type.
    pub(crate) fn next_variadic(&mut self, list: Term, ty: Type) -> Option<Term> {
        let is_small = word_bits(ty).is_some() || matches!(ty, Type::FLOAT | Type::DOUBLE);
        let is_in_line = self.convention.list == VariadicList::Pointer
            && !ty.is_aggregate()
            && matches!(self.size(ty), 8 | 16);
        if !is_small && !is_in_line {
            return None;
        }
        let list = self.address(list);
        if let VariadicList::Record { .. } = self.convention.list {
            return Some(T::next_variadic(self, list, ty));
        }
        let (mut pointer, bytes) = (self.load(Type::PTR, list), self.size(ty).max(SLOT_BYTES));
        if bytes > SLOT_BYTES {
            pointer = self.align_up(pointer, bytes);
        }
        let next = self.binary_with(Opcode::Add, pointer, bytes as i64);
        self.store(next, list);
        let address = self.address(pointer);
        Some(self.load(ty, address))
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
        let next_on_stack = self.binary_with(Opcode::Add, on_stack, SLOT_BYTES as i64);
        let next_on_stack = self.choose(is_saved, on_stack, next_on_stack);
        self.store(next_on_stack, stack_field);

        let (area, offset) = (self.load(Type::PTR, area_field), self.extend(offset, true));
        let saved = self.binary(Opcode::Add, area, offset);
        let pointer = self.choose(is_saved, saved, on_stack);
        let address = self.address(pointer);
        self.load(ty, address)
    }
}
