//! `memcpy`, `memmove` and `memset`: in line when short, and otherwise calls.

use lindworm_ir::{IntPredicate, Intrinsic, Opcode, Type};

use super::access::chunks;
use crate::emitter::Terms;
use crate::{Address, Class, Emitter, Target, Term};

/// The longest run of bytes that is copied or filled in line.
pub(crate) const INLINE_BYTES: u64 = 96;

impl<T: Target> Emitter<'_, T> {
    /// Copies bytes between places that are the same or do not overlap.
    pub fn copy_bytes(&mut self, to: Address, from: Address, bytes: u64) {
        let arguments = [
            self.pointer(to),
            self.pointer(from),
            self.int(Type::I64, bytes as i64),
        ];
        self.transfer_bytes(Intrinsic::MemCpy, arguments);
    }

    pub(super) fn fill_bytes(&mut self, to: Address, byte: Term, bytes: u64) {
        let arguments = [self.pointer(to), byte, self.int(Type::I64, bytes as i64)];
        self.transfer_bytes(Intrinsic::MemSet, arguments);
    }

    /// One of the intrinsics, given its destination, its source or byte, and its length.
    pub(super) fn transfer_bytes(&mut self, intrinsic: Intrinsic, [to, source, length]: [Term; 3]) {
        let length = self.resize(length, Type::I64, false);
        let short = self
            .immediate(length)
            .filter(|&bytes| bytes as u64 <= INLINE_BYTES);
        let fills = matches!(intrinsic, Intrinsic::MemSet | Intrinsic::MemSetInline);
        let (name, source) = match (short, intrinsic) {
            (Some(bytes), _) if fills => return self.fill_in_line(to, source, bytes as u32),
            (Some(bytes), _) => return self.copy_in_line(to, source, bytes as u32),
            (_, Intrinsic::MemSet) => ("memset", self.resize(source, Type::I32, false)),
            (_, Intrinsic::MemCpy) => ("memcpy", source),
            (_, Intrinsic::MemMove) => ("memmove", source),
            _ => return self.transfer_in_loop(to, source, length, fills),
        };
        self.call_runtime(name, &[to, source, length], Type::VOID);
    }

    /// Loads everything before it stores anything, so the places may overlap.
    fn copy_in_line(&mut self, to: Term, from: Term, bytes: u32) {
        let (to, from) = (self.address(to), self.address(from));
        let widest = if self.code.requests.avoids_vectors {
            8
        } else {
            16
        };
        let load = |(offset, size)| {
            let (class, ty) = if size == 16 {
                (Class::Vector, Type::FP128)
            } else {
                (Class::Int, Type::I64)
            };
            Term::new(ty, T::load(self, class, size, from.plus(offset)))
        };
        let loaded: Terms = chunks(bytes, widest).map(load).collect();
        for ((offset, size), chunk) in chunks(bytes, widest).zip(loaded) {
            T::store(self, chunk, size, to.plus(offset));
        }
    }

    fn fill_in_line(&mut self, to: Term, byte: Term, bytes: u32) {
        const EACH_BYTE: i64 = 0x0101_0101_0101_0101;
        let (to, byte) = (self.address(to), self.extend(byte, false));
        let pattern = match self.immediate(byte) {
            Some(literal) => self.int(Type::I64, literal.wrapping_mul(EACH_BYTE)),
            None => self.binary_with(Opcode::Mul, byte, EACH_BYTE),
        };
        for (offset, size) in chunks(bytes, 8) {
            T::store(self, pattern, size, to.plus(offset));
        }
    }

    /// The `.inline` forms must never call a function.
    fn transfer_in_loop(&mut self, to: Term, source: Term, length: Term, fills: bool) {
        let any = self.compare_with(IntPredicate::Ne, length, 0);
        self.when(any, Term::VOID, |emitter| {
            emitter.do_while([length], |emitter, [left]| {
                let (index, again) = emitter.count_down(left);
                let at = |emitter: &mut Self, pointer| {
                    let start = emitter.address(pointer);
                    emitter.indexed(start, index, 1)
                };
                let byte = if fills {
                    source
                } else {
                    let from = at(emitter, source);
                    emitter.load(Type::I8, from)
                };
                let to = at(emitter, to);
                emitter.store(byte, to);
                ([index], again)
            });
            Term::VOID
        });
    }
}
