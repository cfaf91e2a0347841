//! Loads and stores of any type. Each touches exactly the bytes that the IR says it does.

use lindworm_ir::{Opcode, Type};

use crate::emitter::{Parts, Terms, scalar_class, word_bits};
use crate::{Address, Class, Emitter, Target, Term, Virtual};

/// Cuts a number of bytes into powers of two of at most `largest`: each one's offset and size.
pub(crate) fn chunks(bytes: u32, largest: u32) -> impl Iterator<Item = (u32, u32)> + Clone {
    let mut offset = 0;
    std::iter::from_fn(move || {
        let size = largest.min(1 << (bytes - offset).checked_ilog2()?);
        offset += size;
        Some((offset - size, size))
    })
}

impl<T: Target> Emitter<'_, T> {
    /// A load that is not atomic.
    #[inline]
    pub fn load(&mut self, ty: Type, address: Address) -> Term {
        match word_bits(ty) {
            Some(bits) => Term::new(ty, self.load_word(bits.div_ceil(8), address)),
            None => self.load_other(ty, address),
        }
    }

    #[inline]
    fn load_word(&mut self, bytes: u32, address: Address) -> Virtual {
        let word = match bytes {
            1 | 2 | 4 | 8 => T::load(self, Class::Int, bytes, address),
            _ => self.load_odd_word(bytes, address),
        };
        self.note_zero_from(word, 8 * bytes);
        word
    }

    fn load_odd_word(&mut self, bytes: u32, address: Address) -> Virtual {
        let mut word = self.zero(Type::I64);
        for (offset, size) in chunks(bytes, 8) {
            let chunk = Term::new(
                Type::I64,
                T::load(self, Class::Int, size, address.plus(offset)),
            );
            let chunk = self.binary_with(Opcode::Shl, chunk, (8 * offset).into());
            word = self.binary(Opcode::Or, word, chunk);
        }
        self.register(word)
    }

    fn load_other(&mut self, ty: Type, address: Address) -> Term {
        if ty.is_aggregate() {
            return self.load_aggregate(ty, address);
        }
        let bytes = self.bits(ty).div_ceil(8);
        let parts: Parts = if ty.is_int() {
            let limb = |offset: u32| self.load_word((bytes - offset).min(8), address.plus(offset));
            (0..bytes).step_by(8).map(limb).collect()
        } else if ty.is_float() && bytes > 2 {
            return Term::new(ty, T::load(self, scalar_class(ty), bytes, address));
        } else if ty.is_vector() && self.packing(ty).is_exact() {
            let class = self.packing(ty).class;
            let part = |offset: u32| {
                self.load_vector_part(
                    class,
                    (bytes - offset).min(class.bytes()),
                    address.plus(offset),
                )
            };
            (0..bytes)
                .step_by(class.bytes() as usize)
                .map(part)
                .collect()
        } else {
            let bits = self.load(Type::int(self.bits(ty)), address);
            return self.bitcast(bits, ty);
        };
        self.join_parts(ty, &parts)
    }

    fn load_vector_part(&mut self, class: Class, bytes: u32, address: Address) -> Virtual {
        if matches!(bytes, 4 | 8 | 16 | 32) {
            return T::load(self, class, bytes, address);
        }
        if bytes < 8 {
            let word = self.load_word(bytes, address);
            return T::transfer(self, word, class);
        }
        if self.optimizes
            && let Some(joined) = self.load_in_two(class, bytes, address)
        {
            return joined;
        }
        let room = self.scratch(class.bytes().into());
        self.copy_bytes(room, address, bytes.into());
        T::load(self, class, class.bytes(), room)
    }

    /// Loads 9 to 31 bytes as a power of two and the rest, and joins those in registers.
    fn load_in_two(&mut self, class: Class, bytes: u32, address: Address) -> Option<Virtual> {
        let first = Some(1 << bytes.ilog2()).filter(|&first| 2 * first == class.bytes())?;
        let low = T::load(self, Class::Vector, first, address);
        let high = self.load_vector_part(Class::Vector, bytes - first, address.plus(first));
        match class {
            Class::WideVector => Some(self.join_part([low, high])),
            _ => T::shuffle(
                self,
                [low, high],
                std::array::from_fn(|at| Some((at + at / 8 * 8) as u8)),
            ),
        }
    }

    /// The reverse.
    fn store_in_two(&mut self, part: Virtual, bytes: u32, address: Address) -> Option<()> {
        let first = 1 << bytes.ilog2();
        let [low, high] = match (self.class(part), first) {
            (Class::WideVector, 16) => self.split_part(part),
            (Class::Vector, 8) => [
                part,
                T::shuffle(
                    self,
                    [part; 2],
                    std::array::from_fn(|at| (at < 8).then_some(at as u8 + 8)),
                )?,
            ],
            _ => return None,
        };
        self.store_vector_part(low, first, address);
        self.store_vector_part(high, bytes - first, address.plus(first));
        Some(())
    }

    /// A store that is not atomic.
    #[inline]
    pub fn store(&mut self, term: Term, address: Address) {
        match word_bits(term.ty) {
            Some(bits @ (8 | 16 | 32 | 64)) => T::store(self, term, bits / 8, address),
            _ => self.store_other(term, address),
        }
    }

    fn store_other(&mut self, term: Term, address: Address) {
        let ty = term.ty;
        if ty.is_aggregate() {
            return self.store_aggregate(term, address);
        }
        let bytes = self.bits(ty).div_ceil(8);
        if ty.is_int() {
            // As `llc` does, and as its loads assume, the rest of the last byte is zero.
            let fills_bytes = self.bits(ty).is_multiple_of(8);
            let limbs: Terms = if fills_bytes {
                self.limbs(term)
            } else {
                self.exact_limbs(term, false)
            };
            for (offset, size) in chunks(bytes, 8) {
                let limb = limbs[offset as usize / 8];
                let chunk = self.binary_with(Opcode::LShr, limb, (offset % 8 * 8).into());
                T::store(self, chunk, size, address.plus(offset));
            }
        } else if ty.is_float() && bytes > 2 {
            T::store(self, term, bytes, address);
        } else if ty.is_vector() && self.packing(ty).is_exact() {
            let each = self.packing(ty).class.bytes();
            for (offset, part) in (0..bytes).step_by(each as usize).zip(self.parts(term)) {
                self.store_vector_part(part, (bytes - offset).min(each), address.plus(offset));
            }
        } else {
            let bits = self.as_integer(term);
            self.store(bits, address);
        }
    }

    /// Stores the low bytes of a vector register.
    pub(super) fn store_vector_part(&mut self, part: Virtual, bytes: u32, address: Address) {
        let term = Term::new(Type::FP128, part);
        if matches!(bytes, 4 | 8 | 16 | 32) {
            return T::store(self, term, bytes, address);
        }
        if bytes < 8 {
            let word = Term::new(Type::int(8 * bytes), T::transfer(self, part, Class::Int));
            return self.store(word, address);
        }
        if self.optimizes && self.store_in_two(part, bytes, address).is_some() {
            return;
        }
        let whole = self.class(part).bytes();
        let room = self.scratch(whole.into());
        T::store(self, term, whole, room);
        self.copy_bytes(address, room, bytes.into());
    }
}
