//! Addresses, loads, stores and atomics.

use lindworm_code::{Referent, RelocationKind};
use lindworm_codegen::{Address, Base, Class, Operand, SelectMemory, Term, ThreadAccess, Virtual};
use lindworm_ir::{Global, Opcode, Ordering, RmwOperation, Type};
use lindworm_target::x86::Extensions;

use super::{Selector, immediate};
use crate::X86;
use crate::form::*;
use crate::registers::{CALL_CLOBBERS, RAX, RCX, RDX, RSI, SCRATCH};
use crate::table::*;

/// Emits an instruction with a memory operand, whose registers follow the other uses.
#[inline(always)]
pub fn access<const N: usize>(
    selector: &mut Selector,
    form: impl FnOnce(Memory) -> Form,
    defs: &[Operand],
    uses: [Operand; N],
    mut address: Address,
) {
    if address.index.is_some() && matches!(address.base, Base::Pool | Base::Symbol(_)) {
        address = with_base_in_register(selector, address);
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
    selector.emit_with_address(form(memory), defs, &uses, [base, index]);
}

/// An address relative to the instruction pointer cannot have an index.
#[cold]
fn with_base_in_register(selector: &mut Selector, address: Address) -> Address {
    let base = Base::Register(X86::address_of(selector, Address::new(address.base, 0)));
    Address { base, ..address }
}

fn size(bytes: u32) -> Size {
    Size::exactly(8 * bytes).expect("the size of a word")
}

pub fn load_extended(selector: &mut Selector, op: Op, address: Address) -> Virtual {
    let result = selector.temporary(Class::Memory);
    access(
        selector,
        |memory| Form::X87Load(op, memory),
        &[result.def()],
        [],
        address,
    );
    result
}

pub fn store_extended(selector: &mut Selector, op: Op, source: Virtual, address: Address) {
    access(
        selector,
        |memory| Form::X87Store(op, memory),
        &[],
        [source.read()],
        address,
    );
}

/// `op result, [address]`
#[inline]
pub fn read(selector: &mut Selector, class: Class, op: Op, address: Address) -> Virtual {
    let result = selector.temporary(class);
    access(
        selector,
        |memory| Form::Load(op, memory),
        &[result.def()],
        [],
        address,
    );
    result
}

/// `xchg` or `xadd`, which give the old value in their register.
fn exchange(selector: &mut Selector, op: Op, value: Term, address: Address) -> Term {
    let op = op.sized(size(selector.bits(value.ty) / 8));
    let (new, old) = (selector.register(value), selector.temporary(Class::Int));
    access(
        selector,
        |memory| Form::Store(op, memory),
        &[old.tied()],
        [new.read()],
        address,
    );
    Term::new(value.ty, old)
}

fn compare_exchange_pair(
    selector: &mut Selector,
    [expected, new]: [Term; 2],
    address: Address,
) -> [Term; 2] {
    let (expected, new) = (selector.parts(expected), selector.parts(new));
    let pointer = X86::address_of(selector, address);
    let [low, high, swapped] = [(); 3].map(|()| selector.temporary(Class::Int));
    let defs = [(low, RAX), (high, RDX), (swapped, RCX)].map(|(part, at)| part.def().at(at));
    let uses = [
        (expected[0], RAX),
        (expected[1], RDX),
        (new[0], SCRATCH),
        (new[1], RCX),
        (pointer, RSI),
    ];
    selector.emit(
        Form::CompareExchangePair,
        &defs,
        &uses.map(|(part, at)| part.read().at(at)),
    );
    [
        selector.join_parts(Type::I128, &[low, high]),
        Term::new(Type::I1, swapped),
    ]
}

impl SelectMemory for X86 {
    fn address_of(selector: &mut Selector, address: Address) -> Virtual {
        read(selector, Class::Int, LEA.wide(), address)
    }

    fn symbol(selector: &mut Selector, referent: Referent) -> Virtual {
        let kind = match referent {
            Referent::Label(_) => RelocationKind::Relative32,
            _ => RelocationKind::TableEntry32,
        };
        selector.compute(Class::Int, Form::Symbol(referent, kind), &[])
    }

    fn thread_local(selector: &mut Selector, variable: Global, access: ThreadAccess) -> Virtual {
        let kind = match access {
            ThreadAccess::Offset => RelocationKind::ThreadOffset32,
            ThreadAccess::OffsetEntry => RelocationKind::ThreadOffsetEntry32,
            ThreadAccess::Descriptor => {
                let result = selector.temporary(Class::Int);
                let form = Form::ThreadLocal(variable, RelocationKind::ThreadDescriptor32);
                selector.emit_clobbering(form, &[result.def().at(RAX)], &[], CALL_CLOBBERS);
                return result;
            }
        };
        selector.compute(Class::Int, Form::ThreadLocal(variable, kind), &[])
    }

    #[inline]
    fn load(selector: &mut Selector, class: Class, bytes: u32, address: Address) -> Virtual {
        let op = match (class, bytes) {
            (Class::Int, 8) => MOV.wide(),
            (Class::Int, 4) => MOV,
            (Class::Int, 2) => MOVZX_WORD,
            (Class::Int, _) => MOVZX_BYTE,
            (Class::Memory, _) => return load_extended(selector, FLD_EXTENDED, address),
            (_, 4) => MOVSS,
            (_, 8) => MOVSD,
            (_, 32) => MOVUPS.long(),
            _ => MOVUPS,
        };
        read(selector, class, op, address)
    }

    #[inline]
    fn store(selector: &mut Selector, term: Term, bytes: u32, address: Address) {
        if let Some(value) = immediate(selector, term) {
            let op = MOV_NUMBER.sized(size(bytes));
            let form = |memory| Form::OnMemory(op, memory, Immediate::sized(size(bytes), value));
            return access(selector, form, &[], [], address);
        }
        let source = selector.register(term);
        let op = match (selector.class(source), bytes) {
            (Class::Int, _) => MOV_INTO.sized(size(bytes)),
            (Class::Memory, _) => return store_extended(selector, FSTP_EXTENDED, source, address),
            (_, 4) => MOVSS_INTO,
            (_, 8) => MOVSD_INTO,
            (_, 32) => MOVUPS_INTO.long(),
            _ => MOVUPS_INTO,
        };
        access(
            selector,
            |memory| Form::Store(op, memory),
            &[],
            [source.read()],
            address,
        );
    }

    fn grow_stack(selector: &mut Selector, bytes: Virtual) -> Virtual {
        selector.compute(Class::Int, Form::GrowStack, &[bytes.read()])
    }

    fn atomic_load(selector: &mut Selector, ty: Type, address: Address, _: Ordering) -> Term {
        if ty != Type::I128 {
            return selector.load(ty, address);
        }
        // Intel and AMD make an aligned `movaps` atomic on each processor that has AVX.
        if selector.features.has(Extensions::AVX) {
            let whole = Term::new(Type::FP128, read(selector, Class::Vector, MOVAPS, address));
            return selector.bitcast(whole, ty);
        }
        // Whether or not it finds zero, memory keeps its value.
        compare_exchange_pair(selector, [selector.zero(ty); 2], address)[0]
    }

    fn atomic_store(selector: &mut Selector, value: Term, address: Address, ordering: Ordering) {
        if ordering == Ordering::SequentiallyConsistent {
            Self::atomic_update(selector, RmwOperation::Xchg, value, address);
        } else {
            selector.store(value, address);
        }
    }

    fn atomic_update(
        selector: &mut Selector,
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
                selector.binary(Opcode::Sub, selector.zero(value.ty), value),
            ),
            _ => return None,
        };
        Some(exchange(selector, op, value, address))
    }

    fn compare_exchange(
        selector: &mut Selector,
        expected: Term,
        new: Term,
        address: Address,
    ) -> [Term; 2] {
        let Some(size) = Size::exactly(selector.bits(expected.ty)) else {
            return compare_exchange_pair(selector, [expected, new], address);
        };
        let uses = [
            selector.register(expected).read().at(RAX),
            selector.register(new).read(),
        ];
        let [old, swapped] = [(); 2].map(|()| selector.temporary(Class::Int));
        let form = |memory| Form::CompareExchange(size, memory);
        access(
            selector,
            form,
            &[old.def().at(RAX), swapped.def()],
            uses,
            address,
        );
        [Term::new(expected.ty, old), Term::new(Type::I1, swapped)]
    }

    fn fence(selector: &mut Selector, ordering: Ordering) {
        // The processor keeps every other order by itself.
        if ordering == Ordering::SequentiallyConsistent {
            selector.emit(Form::Alone(MFENCE), &[], &[]);
        }
    }
}
