//! Copies and fills that go one element at a time: the atomic ones, and `memset.pattern`.

use lindworm_ir::{Access, Align, IntPredicate, Intrinsic, Opcode, Ordering, Type};

use crate::{Address, Emitter, Target, Term};

impl<T: Target> Emitter<'_, T> {
    /// Visits the offsets of `count` elements, from the last if `is_backward` holds.
    fn for_each_element(
        &mut self,
        count: Term,
        stride: u64,
        is_backward: Term,
        visit: impl FnOnce(&mut Self, Term),
    ) {
        let any = self.compare_with(IntPredicate::Ne, count, 0);
        self.when(any, Term::VOID, |emitter| {
            emitter.do_while([count], |emitter, [left]| {
                let done = emitter.binary(Opcode::Sub, count, left);
                let (left, again) = emitter.count_down(left);
                let index = emitter.choose(is_backward, left, done);
                let offset = emitter.binary_with(Opcode::Mul, index, stride as i64);
                visit(emitter, offset);
                ([left], again)
            });
            Term::VOID
        });
    }

    fn element(&mut self, pointer: Term, offset: Term) -> Address {
        let start = self.address(pointer);
        self.indexed(start, offset, 1)
    }

    pub(super) fn fill_with_pattern(&mut self, to: Term, pattern: Term, count: Term) {
        let count = self.resize(count, Type::I64, false);
        self.for_each_element(
            count,
            self.size(pattern.ty),
            self.zero(Type::I1),
            |emitter, offset| {
                let address = emitter.element(to, offset);
                emitter.store(pattern, address.volatile());
            },
        );
    }

    /// One of the `element.unordered.atomic` intrinsics. It is a loop, and so needs no runtime.
    pub(super) fn transfer_elements(
        &mut self,
        intrinsic: Intrinsic,
        [to, source, length, size]: [Term; 4],
    ) -> Option<()> {
        let size = self
            .immediate(size)
            .filter(|size| (1..=16).contains(size))? as u64;
        let ty = Type::int(8 * size as u32);
        let access = Access {
            ordering: Ordering::Unordered,
            ..Access::plain(Align::new(size)?)
        };
        let length = self.resize(length, Type::I64, false);
        let count = self.binary_with(Opcode::LShr, length, size.ilog2().into());
        let is_backward = match intrinsic {
            Intrinsic::MemMoveElementUnorderedAtomic => self.compare(
                IntPredicate::Ugt,
                to.retyped(Type::I64),
                source.retyped(Type::I64),
            ),
            _ => self.zero(Type::I1),
        };
        let pattern = (intrinsic == Intrinsic::MemSetElementUnorderedAtomic).then(|| {
            (0..size.ilog2()).fold(self.resize(source, ty, false), |low, step| {
                let high = self.binary_with(Opcode::Shl, low, 8 << step);
                self.binary(Opcode::Or, low, high)
            })
        });
        self.for_each_element(count, size, is_backward, |emitter, offset| {
            let value = pattern.unwrap_or_else(|| {
                let from = emitter.element(source, offset);
                emitter.atomic_load(ty, from, access)
            });
            let to = emitter.element(to, offset);
            emitter.atomic_store(value, to, access);
        });
        Some(())
    }
}
