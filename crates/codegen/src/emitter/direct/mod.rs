//! The usual operations on words, with their registers and their bytes at once.
//!
//! Each gives the code that the emitter and the `-O0` tier would give in one step, and uses up one
//! [hold](super::holds) of each operand. Or else it does nothing, and answers `None`.

mod control;
mod groups;

use lindworm_code::is_near;
use lindworm_ir::tally::Usage;
use lindworm_ir::{Opcode, Type};

use super::constant::word_with;
use super::memory::nearby;
use super::{Emitter, Place, Term, word_bits};
use crate::{
    Address, Assembler, Base, Class, FastTier, Register, RegisterSet, Site, Source, Target,
    Virtual, VirtualData,
};

/// For a word of which no bit is known.
const UNKNOWN: u32 = u8::MAX as u32;

/// The usage of a temporary.
const ONCE: Usage = Usage {
    count: 1,
    escapes: false,
    argument: 0,
    as_number: false,
    by_phi: false,
};

/// An emitter with nothing waiting to be encoded, and its tier.
pub(crate) struct Direct<'d, 'm, T: Target> {
    pub emitter: &'d mut Emitter<'m, T>,
    pub tier: &'d mut FastTier<T>,
}

/// The second operand of an instruction, before it has its register.
#[derive(Clone, Copy)]
pub(crate) enum Second {
    Word(Virtual),
    Number(i32),
}

#[inline(always)]
fn word_of(term: Term) -> Option<Virtual> {
    match term.place() {
        Place::Register(word) => Some(word),
        _ => None,
    }
}

#[inline(always)]
fn second_of(term: Term) -> Option<Second> {
    match term.place() {
        Place::Register(word) => Some(Second::Word(word)),
        Place::Constant(constant) => Some(Second::Number(constant.as_small()?.1)),
        _ => None,
    }
}

/// The address in a pointer that lies in the frame or near a word.
#[inline(always)]
fn near_address(pointer: Term) -> Option<Address> {
    match pointer.place() {
        Place::Frame(offset) => Some(Address::frame(offset)),
        Place::Register(word) => Some(Address::new(Base::Register(word), 0)),
        Place::Offset(word, offset) => Some(Address::new(Base::Register(word), offset)),
        _ => None,
    }
}

impl<T: Target> Direct<'_, '_, T> {
    #[inline(always)]
    fn new_virtual(&mut self, class: Class, zero_from: u32) -> Virtual {
        let virtuals = &mut self.emitter.run.virtuals;
        virtuals.push(VirtualData {
            class,
            outlives_run: false,
            zero_from: zero_from as u8,
        });
        Virtual(virtuals.len() as u32 - 1)
    }

    /// A new word in a register, which `encode` fills.
    #[inline(always)]
    fn define(
        &mut self,
        register: Register,
        usage: Usage,
        zero_from: u32,
        encode: impl FnOnce(&mut Assembler),
    ) -> Virtual {
        encode(&mut self.emitter.code);
        let word = self.new_virtual(Class::Int, zero_from);
        self.tier
            .define(word, Class::Int, register, usage, &mut self.emitter.code);
        word
    }

    /// A register for a result, now that the operands have been read.
    #[inline(always)]
    fn take(&mut self, usage: Usage) -> Register {
        self.tier.take_register(
            Class::Int,
            self.tier.hint(usage),
            RegisterSet::EMPTY,
            &mut self.emitter.code,
        )
    }

    #[inline(always)]
    fn read(&mut self, word: Virtual, others: &mut RegisterSet) -> Register {
        let register = self.tier.read_word(word, *others, &mut self.emitter.code);
        others.insert(register);
        register
    }

    #[inline(always)]
    fn read_second(&mut self, second: Second, others: &mut RegisterSet) -> Source {
        match second {
            Second::Word(word) => Source::Register(self.read(word, others)),
            Second::Number(number) => Source::Number(number),
        }
    }

    /// Whether [`site`](Self::site) takes a pointer.
    #[inline(always)]
    fn has_site(&self, pointer: Term) -> bool {
        match pointer.place() {
            Place::Frame(_) | Place::Register(_) | Place::Offset(..) => true,
            Place::Address(index) => matches!(
                self.emitter.listed_address(index).base,
                Base::Frame | Base::Register(_)
            ),
            _ => false,
        }
    }

    #[inline(always)]
    fn frame_site(&self, offset: i32) -> Site {
        let anchor = self.emitter.code.frame.anchor;
        Site::new(anchor.register, offset + anchor.locals)
    }

    /// Reads the registers of a pointer.
    #[inline(always)]
    fn site(&mut self, pointer: Term, mut others: RegisterSet) -> Site {
        match pointer.place() {
            Place::Frame(offset) => self.frame_site(offset),
            Place::Register(word) => Site::new(self.read(word, &mut others), 0),
            Place::Offset(word, offset) => Site::new(self.read(word, &mut others), offset),
            _ => self.indexed_site(pointer, others),
        }
    }

    #[inline(never)]
    fn indexed_site(&mut self, pointer: Term, mut others: RegisterSet) -> Site {
        let address = self.emitter.address(pointer);
        let site = match address.base {
            Base::Register(word) => Site::new(self.read(word, &mut others), address.offset),
            _ => self.frame_site(address.offset),
        };
        let index = address
            .index
            .map(|(word, scale)| (self.read(word, &mut others), scale));
        Site { index, ..site }
    }

    #[inline(always)]
    pub fn load(&mut self, bits: u32, pointer: Term, usage: Usage) -> Option<Virtual> {
        let from = match pointer.place() {
            Place::Frame(offset) => self.frame_site(offset),
            _ if self.has_site(pointer) => self.site(pointer, RegisterSet::EMPTY),
            _ => return None,
        };
        let to = self.take(usage);
        Some(self.define(
            to,
            usage,
            bits,
            #[inline(always)]
            |code| T::load_directly(code, to, bits, from),
        ))
    }

    #[inline(always)]
    pub fn store(&mut self, term: Term, bits: u32, pointer: Term) -> Option<()> {
        self.has_site(pointer).then_some(())?;
        let second = match term.place() {
            Place::Frame(_) | Place::Offset(..) => {
                Second::Word(self.materialize(term, Register::default()))
            }
            _ => second_of(term)?,
        };
        let mut read = RegisterSet::EMPTY;
        let from = self.read_second(second, &mut read);
        let to = self.site(pointer, read);
        T::store_directly(&mut self.emitter.code, from, bits, to);
        Some(())
    }

    /// Puts an address or a constant that is [passed directly](Emitter::passed_directly) in a
    /// register, for one read.
    #[inline(never)]
    fn materialize(&mut self, term: Term, hint: Register) -> Virtual {
        let Some(constant) = term.as_constant() else {
            let site = self.site(term, RegisterSet::EMPTY);
            let to = self.tier.take_register(
                Class::Int,
                hint,
                RegisterSet::EMPTY,
                &mut self.emitter.code,
            );
            return self.define(to, ONCE, UNKNOWN, |code| {
                T::address_directly(code, to, site)
            });
        };
        if let Some((_, number)) = constant.as_small() {
            return self.integer(word_with(term.ty, number), hint);
        }
        let to =
            self.tier
                .take_register(Class::Int, hint, RegisterSet::EMPTY, &mut self.emitter.code);
        let global = constant.as_global().expect("a plain constant");
        let is_near = is_near(self.emitter.module, global, self.emitter.model);
        self.define(to, ONCE, UNKNOWN, |code| {
            T::global_directly(code, to, global, is_near)
        })
    }

    #[inline]
    fn integer(&mut self, bits: u64, hint: Register) -> Virtual {
        let to =
            self.tier
                .take_register(Class::Int, hint, RegisterSet::EMPTY, &mut self.emitter.code);
        self.define(to, ONCE, UNKNOWN, |code| {
            T::integer_directly(code, to, bits)
        })
    }

    /// Lets a result that emits no code hold an operand's word for each of its own uses.
    #[inline(always)]
    fn pass_on(&mut self, base: Base, usage: Usage) {
        if let Base::Register(word) = base {
            self.tier.hold(word, usage.count - 1);
        }
    }

    /// `pointer + bytes`
    #[inline(always)]
    pub fn displace(&mut self, pointer: Term, bytes: i64, usage: Usage) -> Option<Term> {
        let address = nearby(near_address(pointer)?, bytes)?;
        self.pass_on(address.base, usage);
        Some(self.emitter.pointer(address))
    }

    /// `pointer + index * stride`, for one user, which takes over what the operands hold.
    #[inline(always)]
    pub fn index(&mut self, pointer: Term, index: Term, stride: u64, usage: Usage) -> Option<Term> {
        let fits = index.ty == Type::I64 && usage.count == 1 && !usage.escapes;
        let address = nearby(near_address(pointer).filter(|_| fits)?, 0)?;
        let index = Some(match stride {
            1 | 2 | 4 | 8 => (word_of(index)?, stride as u8),
            _ => (
                self.multiply(word_of(index)?, 64, i32::try_from(stride).ok()?, ONCE)?,
                1,
            ),
        });
        Some(self.emitter.pointer(Address { index, ..address }))
    }

    /// A word, truncated or extended to another.
    #[inline(always)]
    pub fn resize(&mut self, term: Term, to: Type, signed: bool, usage: Usage) -> Option<Term> {
        let (word, bits) = (word_of(term)?, word_bits(term.ty)?);
        if word_bits(to)? <= bits || self.emitter.is_zero_from(word, bits - u32::from(signed)) {
            self.pass_on(Base::Register(word), usage);
            return Some(Term::new(to, word));
        }
        matches!(bits, 8 | 16 | 32).then_some(())?;
        let from = self.read(word, &mut RegisterSet::default());
        let (register, zero_from) = (self.take(usage), if signed { UNKNOWN } else { bits });
        let extend = |code: &mut _| T::extend_directly(code, register, from, bits, signed);
        Some(Term::new(
            to,
            self.define(register, usage, zero_from, extend),
        ))
    }

    #[inline(always)]
    pub fn binary(&mut self, opcode: Opcode, lhs: Term, rhs: Term, usage: Usage) -> Option<Term> {
        let (first, second) = (word_of(lhs)?, second_of(rhs)?);
        let bits = lhs.ty.int_bits().filter(|bits| matches!(bits, 32 | 64))?;
        let zero_from = self.emitter.result_zero_from(opcode, bits, rhs);
        let is_plain = match second {
            Second::Number(factor) if opcode == Opcode::Mul => {
                return Some(Term::new(
                    lhs.ty,
                    self.multiply(first, bits, factor, usage)?,
                ));
            }
            Second::Number(number) => number != 0 && T::updates_directly(opcode, Some(number)),
            Second::Word(other) => other != first && T::updates_directly(opcode, None),
        };
        is_plain.then_some(())?;
        Some(Term::new(
            lhs.ty,
            self.update(opcode, bits, (first, second), usage, zero_from),
        ))
    }

    #[inline(always)]
    fn update(
        &mut self,
        opcode: Opcode,
        bits: u32,
        (first, second): (Virtual, Second),
        usage: Usage,
        zero_from: u32,
    ) -> Virtual {
        let mut read = RegisterSet::EMPTY;
        let left = self.read(first, &mut read);
        let right = self.read_second(second, &mut read);
        let to = self
            .tier
            .take_tied(left, self.tier.hint(usage), read, &mut self.emitter.code);
        self.define(to, usage, zero_from, |code| {
            T::update_directly(code, opcode, bits, to, right)
        })
    }

    #[inline(never)]
    fn multiply(&mut self, word: Virtual, bits: u32, factor: i32, usage: Usage) -> Option<Virtual> {
        if factor > 1 && factor.count_ones() == 1 {
            let amount = Second::Number(factor.ilog2() as i32);
            return Some(self.update(Opcode::Shl, bits, (word, amount), usage, bits));
        }
        (factor != 1 && T::multiplies_directly(factor)).then_some(())?;
        let from = self.read(word, &mut RegisterSet::default());
        let to = self.take(usage);
        Some(self.define(to, usage, bits, |code| {
            T::multiply_directly(code, bits, to, from, factor)
        }))
    }
}
