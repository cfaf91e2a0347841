//! Several words at once: pairs of them, and short runs of bytes.

use lindworm_ir::Type;
use lindworm_ir::tally::Usage;
use smallvec::SmallVec;

use super::{Direct, ONCE, UNKNOWN, near_address, word_of};
use crate::emitter::Place;
use crate::legalize::chunks;
use crate::{Address, Base, Class, Register, RegisterSet, Site, Source, Target, Term, Virtual};

impl<T: Target> Direct<'_, '_, T> {
    fn pair_of(&self, pair: Term) -> Option<[Virtual; 2]> {
        let Place::Parts { first, count: 2 } = pair.place() else {
            return None;
        };
        self.emitter.tables.parts[first as usize..]
            .first_chunk()
            .copied()
    }

    /// One word of a struct of two.
    pub fn extract(&mut self, pair: Term, index: usize, usage: Usage) -> Option<Virtual> {
        let words = self.pair_of(pair)?;
        self.tier.hold(words[index], usage.count - 1);
        self.tier.count_read(words[1 - index]);
        Some(words[index])
    }

    /// Such a struct with one word replaced. Without a `pair`, the other word is zero.
    pub fn insert(
        &mut self,
        ty: Type,
        pair: Option<Term>,
        index: usize,
        word: Term,
        usage: Usage,
    ) -> Option<Term> {
        let word = word_of(word)?;
        let mut words = match pair {
            Some(pair) => {
                let words = self.pair_of(pair)?;
                self.tier.hold(words[1 - index], usage.count - 1);
                self.tier.count_read(words[index]);
                words
            }
            None => [0, 1].map(|position| {
                let usage = if position == index {
                    Usage::default()
                } else {
                    Usage {
                        argument: 0,
                        ..usage
                    }
                };
                let to = self.take(usage);
                self.define(to, usage, UNKNOWN, |code| T::integer_directly(code, to, 0))
            }),
        };
        self.tier.hold(word, usage.count - 1);
        words[index] = word;
        Some(self.emitter.join_parts(ty, &words))
    }

    /// Copies a few bytes, and at least one. It loads them all first.
    pub fn copy(&mut self, to: Term, from: Term, bytes: u32) -> Option<()> {
        let (to, from, pieces) = (near_address(to)?, near_address(from)?, chunks(bytes, 16));
        let reads = Usage {
            count: pieces.clone().count() as u32,
            ..ONCE
        };
        self.pass_on(to.base, reads);
        self.pass_on(from.base, reads);
        let mut loaded = SmallVec::<[Virtual; 8]>::new();
        for (offset, size) in pieces.clone() {
            let class = if size == 16 {
                Class::Vector
            } else {
                Class::Int
            };
            let site = self.near_site(from.plus(offset), RegisterSet::EMPTY);
            let (part, code) = (self.new_virtual(class, UNKNOWN), &mut self.emitter.code);
            let register =
                self.tier
                    .take_register(class, Register::default(), RegisterSet::EMPTY, code);
            T::load_directly(code, register, 8 * size, site);
            self.tier.define(part, class, register, ONCE, code);
            loaded.push(part);
        }
        for ((offset, size), part) in pieces.zip(loaded) {
            let mut read = RegisterSet::EMPTY;
            let register = self.read(part, &mut read);
            let site = self.near_site(to.plus(offset), read);
            T::store_directly(
                &mut self.emitter.code,
                Source::Register(register),
                8 * size,
                site,
            );
        }
        Some(())
    }

    fn near_site(&mut self, address: Address, mut others: RegisterSet) -> Site {
        match address.base {
            Base::Register(word) => Site::new(self.read(word, &mut others), address.offset),
            _ => self.frame_site(address.offset),
        }
    }
}
