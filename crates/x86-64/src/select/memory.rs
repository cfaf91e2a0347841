//! Addresses, loads, stores and atomics.

use lindworm_code::{Referent, RelocationKind};
use lindworm_codegen::{
    Address, Base, Class, Operand, Register, SelectMemory, Term, ThreadAccess, Virtual,
};
use lindworm_ir::{Global, Opcode, Ordering, RmwOperation, Type};
use lindworm_target::x86::Extensions;

use super::{Emitter, immediate};
use crate::X86;
use crate::form::*;
use crate::registers::{RAX, RCX, RDX, RSI, SCRATCH};
use crate::table::*;

/// Emits an instruction with a memory operand, whose registers follow the other uses.
#[inline(always)]
pub fn access<const N: usize>(
    emitter: &mut Emitter,
    form: impl FnOnce(Memory) -> Form,
    defs: &[Operand],
    uses: [Operand; N],
    mut address: Address,
) {
    if address.index.is_some() && matches!(address.base, Base::Pool | Base::Symbol(_)) {
        address = with_base_in_register(emitter, address);
    }
    let (anchor, base) = match address.base {
        Base::Register(base) => (Anchor::Operand, Some(base)),
        Base::Frame => (Anchor::Locals, None),
        Base::Incoming => (Anchor::Incoming, None),
        Base::Outgoing => (Anchor::StackPointer, None),
        Base::Pool => (Anchor::Pool, None),
        Base::Symbol(global) => (Anchor::Symbol(global), None),
    };
    let (index, scale) = address.index.unzip();
    let memory = Memory {
        anchor,
        scale: scale.unwrap_or(0),
        offset: address.offset,
    };
    emitter.emit_with_address(form(memory), defs, &uses, [base, index]);
}

/// An address relative to the instruction pointer cannot have an index.
#[cold]
fn with_base_in_register(emitter: &mut Emitter, address: Address) -> Address {
    let base = Base::Register(X86::address_of(emitter, Address::new(address.base, 0)));
    Address { base, ..address }
}

fn size(bytes: u32) -> Size {
    Size::exactly(8 * bytes).expect("the size of a word")
}

pub fn load_extended(emitter: &mut Emitter, op: Op, address: Address) -> Virtual {
    let result = emitter.temporary(Class::Memory);
    access(
        emitter,
        |memory| Form::X87Load(op, memory),
        &[result.def()],
        [],
        address,
    );
    result
}

pub fn store_extended(emitter: &mut Emitter, op: Op, source: Virtual, address: Address) {
    access(
        emitter,
        |memory| Form::X87Store(op, memory),
        &[],
        [source.read()],
        address,
    );
}

/// `op result, [address]`
#[cfg_attr(not(debug_assertions), inline(always))]
pub fn read(emitter: &mut Emitter, class: Class, op: Op, address: Address) -> Virtual {
    let result = emitter.temporary(class);
    access(
        emitter,
        |memory| Form::Load(op, memory),
        &[result.def()],
        [],
        address,
    );
    result
}

/// `xchg` or `xadd`, which give the old value in their register.
fn exchange(emitter: &mut Emitter, op: Op, value: Term, address: Address) -> Term {
    let op = op.sized(size(emitter.bits(value.ty) / 8));
    let (new, old) = (emitter.register(value), emitter.temporary(Class::Int));
    access(
        emitter,
        |memory| Form::Store(op, memory),
        &[old.tied()],
        [new.read()],
        address,
    );
    Term::new(value.ty, old)
}

fn compare_exchange_pair(
    emitter: &mut Emitter,
    [expected, new]: [Term; 2],
    address: Address,
) -> [Term; 2] {
    let (expected, new) = (emitter.parts(expected), emitter.parts(new));
    let pointer = X86::address_of(emitter, address);
    let [low, high, swapped] = [(); 3].map(|()| emitter.temporary(Class::Int));
    let defs = [(low, RAX), (high, RDX), (swapped, RCX)].map(|(part, at)| part.def().at(at));
    let uses = [
        (expected[0], RAX),
        (expected[1], RDX),
        (new[0], SCRATCH),
        (new[1], RCX),
        (pointer, RSI),
    ];
    let uses = uses.map(|(part, at)| part.read().at(at));
    borrowing(emitter, RSI, |emitter| {
        emitter.emit(Form::CompareExchangePair, &defs, &uses)
    });
    [
        emitter.join_parts(Type::I128, &[low, high]),
        Term::new(Type::I1, swapped),
    ]
}

/// A thread-local's address on Windows.
fn in_thread_block(emitter: &mut Emitter, variable: Global) -> Virtual {
    /// Where a thread's environment points to the list of its blocks.
    const BLOCKS: i32 = 0x58;
    let index = Form::Symbol(Referent::Runtime("_tls_index"), RelocationKind::Relative32);
    let index = Base::Register(emitter.compute(Class::Int, index, &[]));
    let index = read(emitter, Class::Int, MOV, Address::new(index, 0));
    let blocks = emitter.compute(Class::Int, Form::SegmentWord(Segment::Gs, BLOCKS), &[]);
    let entry = Address {
        index: Some((index, 8)),
        ..Address::new(Base::Register(blocks), 0)
    };
    let block = read(emitter, Class::Int, MOV.wide(), entry);
    emitter.update(
        Form::ThreadLocal(variable, RelocationKind::SectionOffset32),
        &[block.read()],
    )
}

/// Emits an instruction that needs `rsi` or `rdi`, which Microsoft's convention keeps. The `-O0` tier
/// has written its prologue by now.
pub fn borrowing(emitter: &mut Emitter, register: Register, emit: impl FnOnce(&mut Emitter)) {
    if emitter.convention.working.contains(register) {
        return emit(emitter);
    }
    if emitter.optimizes {
        emitter.code.frame.saved.insert(register);
        return emit(emitter);
    }
    let kept = emitter.temporary(Class::Int);
    emitter.emit(Form::Nothing, &[kept.def().at(register)], &[]);
    emit(emitter);
    emitter.emit(Form::Nothing, &[], &[kept.read().at(register)]);
}

impl SelectMemory for X86 {
    fn address_of(emitter: &mut Emitter, address: Address) -> Virtual {
        read(emitter, Class::Int, LEA.wide(), address)
    }

    fn symbol(emitter: &mut Emitter, referent: Referent) -> Virtual {
        let kind = match referent {
            Referent::Label(_) => RelocationKind::Relative32,
            // A linker must not turn the load into a distance.
            Referent::Global(global) if lindworm_code::is_far(emitter.module, global) => {
                RelocationKind::AnyTableEntry32
            }
            _ => RelocationKind::TableEntry32,
        };
        emitter.compute(Class::Int, Form::Symbol(referent, kind), &[])
    }

    fn thread_local(emitter: &mut Emitter, variable: Global, access: ThreadAccess) -> Virtual {
        let kind = match access {
            ThreadAccess::Offset => RelocationKind::ThreadOffset32,
            ThreadAccess::OffsetEntry => RelocationKind::ThreadOffsetEntry32,
            ThreadAccess::Indexed => return in_thread_block(emitter, variable),
            ThreadAccess::Descriptor | ThreadAccess::Getter => {
                let result = emitter.temporary(Class::Int);
                let form = Form::ThreadLocal(variable, RelocationKind::ThreadDescriptor32);
                let clobbered = emitter.runtime_convention().clobbered;
                emitter.emit_clobbering(form, &[result.def().at(RAX)], &[], clobbered);
                return result;
            }
        };
        emitter.compute(Class::Int, Form::ThreadLocal(variable, kind), &[])
    }

    // Inlined without optimizing, this and `store` would swell the frames that recurse over an aggregate.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load(emitter: &mut Emitter, class: Class, bytes: u32, address: Address) -> Virtual {
        let op = match (class, bytes) {
            (Class::Int, 8) => MOV.wide(),
            (Class::Int, 4) => MOV,
            (Class::Int, 2) => MOVZX_WORD,
            (Class::Int, _) => MOVZX_BYTE,
            (Class::Memory, _) => return load_extended(emitter, FLD_EXTENDED, address),
            (_, 4) => MOVSS,
            (_, 8) => MOVSD,
            (_, 32) => MOVUPS.long(),
            _ => MOVUPS,
        };
        read(emitter, class, op, address)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn store(emitter: &mut Emitter, term: Term, bytes: u32, address: Address) {
        if let Some(value) = immediate(emitter, term) {
            let op = MOV_NUMBER.sized(size(bytes));
            let form = |memory| Form::OnMemory(op, memory, Immediate::sized(size(bytes), value));
            return access(emitter, form, &[], [], address);
        }
        let source = emitter.register(term);
        let op = match (emitter.class(source), bytes) {
            (Class::Int, _) => MOV_INTO.sized(size(bytes)),
            (Class::Memory, _) => return store_extended(emitter, FSTP_EXTENDED, source, address),
            (_, 4) => MOVSS_INTO,
            (_, 8) => MOVSD_INTO,
            (_, 32) => MOVUPS_INTO.long(),
            _ => MOVUPS_INTO,
        };
        access(
            emitter,
            |memory| Form::Store(op, memory),
            &[],
            [source.read()],
            address,
        );
    }

    fn grow_stack(emitter: &mut Emitter, bytes: Virtual) -> Virtual {
        emitter.compute(Class::Int, Form::GrowStack, &[bytes.read()])
    }

    fn atomic_load(emitter: &mut Emitter, ty: Type, address: Address, _: Ordering) -> Term {
        if ty != Type::I128 {
            return emitter.load(ty, address);
        }
        // Intel and AMD make an aligned `movaps` atomic on each processor that has AVX.
        if emitter.features.has(Extensions::AVX) {
            let whole = Term::new(Type::FP128, read(emitter, Class::Vector, MOVAPS, address));
            return emitter.bitcast(whole, ty);
        }
        // Whether or not it finds zero, memory keeps its value.
        compare_exchange_pair(emitter, [emitter.zero(ty); 2], address)[0]
    }

    fn atomic_store(emitter: &mut Emitter, value: Term, address: Address, ordering: Ordering) {
        if ordering == Ordering::SequentiallyConsistent {
            Self::atomic_update(emitter, RmwOperation::Xchg, value, address);
        } else {
            emitter.store(value, address);
        }
    }

    fn atomic_update(
        emitter: &mut Emitter,
        operation: RmwOperation,
        value: Term,
        address: Address,
    ) -> Option<Term> {
        let (op, value) = match operation {
            _ if value.ty == Type::I128 => return None,
            RmwOperation::Xchg => (XCHG, value),
            RmwOperation::Add => (XADD, value),
            RmwOperation::Sub => (
                XADD,
                emitter.binary(Opcode::Sub, emitter.zero(value.ty), value),
            ),
            _ => return None,
        };
        Some(exchange(emitter, op, value, address))
    }

    fn compare_exchange(
        emitter: &mut Emitter,
        expected: Term,
        new: Term,
        address: Address,
    ) -> [Term; 2] {
        let Some(size) = Size::exactly(emitter.bits(expected.ty)) else {
            return compare_exchange_pair(emitter, [expected, new], address);
        };
        let uses = [
            emitter.register(expected).read().at(RAX),
            emitter.register(new).read(),
        ];
        let [old, swapped] = [(); 2].map(|()| emitter.temporary(Class::Int));
        let form = |memory| Form::CompareExchange(size, memory);
        access(
            emitter,
            form,
            &[old.def().at(RAX), swapped.def()],
            uses,
            address,
        );
        [Term::new(expected.ty, old), Term::new(Type::I1, swapped)]
    }

    fn fence(emitter: &mut Emitter, ordering: Ordering) {
        // The processor keeps every other order by itself.
        if ordering == Ordering::SequentiallyConsistent {
            emitter.emit(Form::Alone(MFENCE), &[], &[]);
        }
    }
}
