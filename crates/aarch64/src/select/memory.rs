//! Addresses, loads, stores and atomics.

use lindworm_code::Referent;
use lindworm_codegen::{
    Address, Base, Class, Operand, RegisterSet, SelectMemory, Term, ThreadAccess, Virtual,
};
use lindworm_ir::{Align, Global, Ordering, RmwOperation, Type};

use super::Emitter;
use super::integer::combine;
use super::lse;
use crate::AArch64;
use crate::form::*;
use crate::opcodes::{DMB, DMB_LOADS, LDAR, LDP_X, STLR};
use crate::registers::x;

#[inline]
fn anchor(base: Base) -> (Anchor, Option<Virtual>) {
    match base {
        Base::Register(base) => (Anchor::Operand, Some(base)),
        Base::Frame => (Anchor::Locals, None),
        Base::Incoming => (Anchor::Incoming, None),
        Base::Outgoing => (Anchor::StackPointer, None),
        Base::Pool => (Anchor::Pool, None),
        Base::Symbol(global) => (Anchor::Symbol(global), None),
    }
}

fn without_index(emitter: &mut Emitter, base: Base, offset: i32) -> Virtual {
    match anchor(base) {
        (_, Some(base)) if offset == 0 => base,
        (_, Some(base)) => emitter.compute(
            Class::Int,
            Form::AddImmediate(Size::X, offset),
            &[base.read()],
        ),
        (anchor, None) => {
            emitter.compute(Class::Int, Form::Address(Memory { anchor, offset }), &[])
        }
    }
}

/// An address with an index as a register, the index and its shift, and an offset that is left.
fn with_index(emitter: &mut Emitter, address: Address) -> Option<([Virtual; 2], u8, i32)> {
    let (index, scale) = address.index?;
    let (base, offset) = match address.base {
        Base::Register(base) => (base, address.offset),
        other => (without_index(emitter, other, address.offset), 0),
    };
    Some(([base, index], scale.ilog2() as u8, offset))
}

fn sum(emitter: &mut Emitter, words: [Virtual; 2], shift: u8) -> Base {
    Base::Register(combine(
        emitter,
        Alu::Add,
        Size::X,
        Modifier::Shifted(Shift::Left, shift),
        words,
    ))
}

/// The memory operand for an access of `1 << log` bytes, and its registers.
#[inline(always)]
fn operand(emitter: &mut Emitter, log: u8, address: Address) -> (Memory, [Option<Virtual>; 2]) {
    let (base, offset) = match (with_index(emitter, address), address.base) {
        (Some((words, shift, 0)), _) if shift == 0 || shift == log => {
            let anchor = Anchor::Indexed {
                extension: Extension::NONE,
                is_scaled: shift != 0,
            };
            return (Memory { anchor, offset: 0 }, words.map(Some));
        }
        (Some((words, shift, offset)), _) => (sum(emitter, words, shift), offset),
        (None, Base::Symbol(global)) if !is_aligned(emitter, global, address.offset, log) => (
            Base::Register(without_index(emitter, address.base, 0)),
            address.offset,
        ),
        (None, base) => (base, address.offset),
    };
    let (anchor, base) = anchor(base);
    (Memory { anchor, offset }, [base, None])
}

/// Whether the linker can put the address into a load or store, which scales its offset.
fn is_aligned(emitter: &Emitter, global: Global, offset: i32, log: u8) -> bool {
    let align = emitter.module.globals[global].align.map_or(1, Align::bytes);
    (align | offset as u64).trailing_zeros() >= log.into()
}

#[inline(always)]
fn access(
    emitter: &mut Emitter,
    form: fn(Access, Memory) -> Form,
    class: Class,
    bytes: u32,
    [defs, uses]: [&[Operand]; 2],
    address: Address,
) {
    let access = Access {
        log: bytes.trailing_zeros() as u8,
        is_vector: class != Class::Int,
        signed: false,
        may_pair: !address.is_volatile,
    };
    let (memory, registers) = operand(emitter, access.log, address);
    emitter.emit_with_address(form(access, memory), defs, uses, registers);
}

fn log(emitter: &Emitter, ty: Type) -> u8 {
    (emitter.bits(ty) / 8).ilog2() as u8
}

fn compare_exchange_pair(
    emitter: &mut Emitter,
    [expected, new]: [Term; 2],
    address: Address,
) -> [Term; 2] {
    let (expected, new) = (emitter.parts(expected), emitter.parts(new));
    let pointer = AArch64::address_of(emitter, address);
    let defs = [(); 3].map(|()| emitter.temporary(Class::Int));
    let uses = [pointer, expected[0], expected[1], new[0], new[1]];
    emitter.emit(
        Form::CompareExchangePair,
        &defs.map(Virtual::early),
        &uses.map(Virtual::read),
    );
    [
        emitter.join_parts(Type::I128, &defs[..2]),
        Term::new(Type::I1, defs[2]),
    ]
}

/// An atomic load of 16 bytes that does not write.
fn load_pair(emitter: &mut Emitter, address: Address, ordering: Ordering) -> Term {
    let pointer = AArch64::address_of(emitter, address);
    // Unlike `ldar`, it would not wait for an earlier store that releases.
    if ordering == Ordering::SequentiallyConsistent {
        AArch64::fence(emitter, ordering);
    }
    let halves = [(); 2].map(|()| emitter.temporary(Class::Int));
    let form = Form::Effect(Word(LDP_X, [D, A, N, M]));
    emitter.emit(form, &halves.map(Virtual::def), &[pointer.read()]);
    if !matches!(ordering, Ordering::Unordered | Ordering::Monotonic) {
        AArch64::fence(emitter, Ordering::Acquire);
    }
    emitter.join_parts(Type::I128, &halves)
}

impl SelectMemory for AArch64 {
    /// A load and a store.
    const MOST_INDEXED_USES: u8 = 2;
    const MOST_DISTANT_USES: u8 = 0;

    fn address_of(emitter: &mut Emitter, address: Address) -> Virtual {
        let (base, offset) = match with_index(emitter, address) {
            Some((words, shift, offset)) => (sum(emitter, words, shift), offset),
            None => (address.base, address.offset),
        };
        without_index(emitter, base, offset)
    }

    fn symbol(emitter: &mut Emitter, referent: Referent) -> Virtual {
        emitter.compute(Class::Int, Form::Symbol(referent), &[])
    }

    fn thread_local(emitter: &mut Emitter, variable: Global, access: ThreadAccess) -> Virtual {
        let form = Form::ThreadLocal(variable, access);
        let clobbered = match access {
            ThreadAccess::Descriptor => RegisterSet::range(x(0), x(1)),
            ThreadAccess::Getter => RegisterSet::of(&[x(0), x(1), x(9), x(15)]),
            _ => return emitter.compute(Class::Int, form, &[]),
        };
        let result = emitter.temporary(Class::Int);
        emitter.emit_clobbering(form, &[result.def().at(x(0))], &[], clobbered);
        result
    }

    #[inline]
    fn load(emitter: &mut Emitter, class: Class, bytes: u32, address: Address) -> Virtual {
        let result = emitter.temporary(class);
        access(
            emitter,
            Form::Load,
            class,
            bytes,
            [&[result.def()], &[]],
            address,
        );
        result
    }

    #[inline]
    fn store(emitter: &mut Emitter, term: Term, bytes: u32, address: Address) {
        if emitter.immediate(term) == Some(0) && bytes <= 8 {
            return access(
                emitter,
                Form::StoreZero,
                Class::Int,
                bytes,
                [&[]; 2],
                address,
            );
        }
        let source = emitter.register(term);
        access(
            emitter,
            Form::Store,
            emitter.class(source),
            bytes,
            [&[], &[source.read()]],
            address,
        );
    }

    fn grow_stack(emitter: &mut Emitter, bytes: Virtual) -> Virtual {
        emitter.compute(Class::Int, Form::GrowStack, &[bytes.read()])
    }

    fn atomic_load(emitter: &mut Emitter, ty: Type, address: Address, ordering: Ordering) -> Term {
        if ty == Type::I128 && emitter.features.loads_pairs_atomically {
            return load_pair(emitter, address, ordering);
        }
        if ty == Type::I128 {
            // Whether or not it finds zero, memory keeps its value.
            return Self::compare_exchange(emitter, emitter.zero(ty), emitter.zero(ty), address)[0];
        }
        if matches!(ordering, Ordering::Unordered | Ordering::Monotonic) {
            return emitter.load(ty, address.volatile());
        }
        let word = Word::new(LDAR | u32::from(log(emitter, ty)) << 30);
        let pointer = Self::address_of(emitter, address);
        Term::new(
            ty,
            emitter.compute(Class::Int, Form::Effect(word), &[pointer.read()]),
        )
    }

    fn atomic_store(emitter: &mut Emitter, value: Term, address: Address, ordering: Ordering) {
        if matches!(ordering, Ordering::Unordered | Ordering::Monotonic) {
            return emitter.store(value, address.volatile());
        }
        let word = Word::new(STLR | u32::from(log(emitter, value.ty)) << 30);
        let uses = [emitter.register(value), Self::address_of(emitter, address)];
        emitter.emit(Form::Effect(word), &[], &uses.map(Virtual::read));
    }

    fn atomic_update(
        emitter: &mut Emitter,
        operation: RmwOperation,
        value: Term,
        address: Address,
    ) -> Option<Term> {
        if emitter.features.updates_atomically && value.ty != Type::I128 {
            return lse::update(emitter, operation, value, address);
        }
        let operation = match operation {
            _ if value.ty == Type::I128 => return None,
            RmwOperation::Xchg => None,
            RmwOperation::Add => Some(Alu::Add),
            RmwOperation::Sub => Some(Alu::Sub),
            RmwOperation::And => Some(Alu::And),
            RmwOperation::Or => Some(Alu::Or),
            RmwOperation::Xor => Some(Alu::Xor),
            _ => return None,
        };
        let uses = [Self::address_of(emitter, address), emitter.register(value)];
        let (log, old) = (log(emitter, value.ty), emitter.temporary(Class::Int));
        emitter.emit(
            Form::AtomicUpdate { log, operation },
            &[old.early()],
            &uses.map(Virtual::read),
        );
        Some(Term::new(value.ty, old))
    }

    fn compare_exchange(
        emitter: &mut Emitter,
        expected: Term,
        new: Term,
        address: Address,
    ) -> [Term; 2] {
        if emitter.features.updates_atomically {
            return lse::compare_exchange(emitter, [expected, new], address);
        }
        if expected.ty == Type::I128 {
            return compare_exchange_pair(emitter, [expected, new], address);
        }
        let uses = [
            Self::address_of(emitter, address),
            emitter.register(expected),
            emitter.register(new),
        ];
        let [old, swapped] = [(); 2].map(|()| emitter.temporary(Class::Int));
        let form = Form::CompareExchange {
            log: log(emitter, expected.ty),
        };
        emitter.emit(
            form,
            &[old.early(), swapped.def()],
            &uses.map(Virtual::read),
        );
        [Term::new(expected.ty, old), Term::new(Type::I1, swapped)]
    }

    fn fence(emitter: &mut Emitter, ordering: Ordering) {
        let barrier = if ordering == Ordering::Acquire {
            DMB_LOADS
        } else {
            DMB
        };
        emitter.emit(Form::Fixed(barrier), &[], &[]);
    }
}
