//! The intrinsics that need this processor's instructions or this ABI's frames.

use lindworm_code::{Referent, flag_number, flag_text};
use lindworm_codegen::{Class, SelectControl, SelectMemory, Term};
use lindworm_ir::{Intrinsic, Opcode, Type};

use super::memory::access;
use super::{Selector, float, variadic, vendor};
use crate::X86;
use crate::form::{Form, Immediate, Segment};
use crate::table::*;

/// Where glibc and musl keep the stack protector's guard, from the thread pointer.
const STACK_GUARD: i32 = 0x28;

pub fn select(
    selector: &mut Selector,
    intrinsic: Intrinsic,
    arguments: &[Term],
    ty: Type,
) -> Option<Term> {
    use Intrinsic::*;
    let part = match (intrinsic, arguments) {
        _ if matches!(ty, Type::FLOAT | Type::DOUBLE) => {
            float::intrinsic(selector, intrinsic, arguments, ty)?
        }
        (ThreadPointer, _) => selector.compute(Class::Int, Form::SegmentWord(Segment::Fs, 0), &[]),
        (StackGuard, _) => return Some(stack_guard(selector, ty)),
        (GetRounding, _) => return Some(rounding_mode(selector)),
        (ReadCycleCounter, _) => return Some(vendor::counter(selector, RDTSC, None)[0]),
        _ => return effect(selector, intrinsic, arguments).map(|()| Term::VOID),
    };
    Some(Term::new(ty, part))
}

/// Loads the stack protector's guard, from where the module's flags say.
fn stack_guard(selector: &mut Selector, ty: Type) -> Term {
    let module = selector.module;
    match flag_text(module, "stack-protector-guard") {
        None | Some(b"" | b"tls") => {}
        Some(b"global") => {
            let guard = X86::symbol(selector, Referent::Runtime("__stack_chk_guard"));
            let guard = selector.address(Term::new(Type::PTR, guard));
            return selector.load(ty, guard);
        }
        Some(_) => return selector.refuse("this `stack-protector-guard`", ty),
    }
    let segment = match flag_text(module, "stack-protector-guard-reg") {
        None | Some(b"" | b"fs") => Segment::Fs,
        Some(b"gs") => Segment::Gs,
        Some(_) => return selector.refuse("this `stack-protector-guard-reg`", ty),
    };
    let offset =
        flag_number(module, "stack-protector-guard-offset").map_or(STACK_GUARD, |it| it as i32);
    let symbol = flag_text(module, "stack-protector-guard-symbol").filter(|name| !name.is_empty());
    let symbol =
        symbol.map(|name| X86::symbol(selector, Referent::Named(module.intern_text(name))).read());
    let form = Form::SegmentWord(segment, offset);
    Term::new(ty, selector.compute(Class::Int, form, symbol.as_slice()))
}

/// The intrinsics that have no result.
fn effect(selector: &mut Selector, intrinsic: Intrinsic, arguments: &[Term]) -> Option<()> {
    use Intrinsic::*;
    match (intrinsic, arguments) {
        (Trap | UbsanTrap, _) => X86::trap(selector),
        (DebugTrap, _) => selector.emit(Form::Alone(INT3), &[], &[]),
        (X86Sse2Pause, _) => selector.emit(Form::Alone(PAUSE), &[], &[]),
        // The processor keeps its instruction cache coherent by itself.
        (ClearCache, _) => {}
        (StackRestore, &[saved]) => {
            selector.code.frame.needs_pointer = true;
            let saved = selector.register(saved);
            selector.emit(Form::SetStack, &[], &[saved.read()]);
        }
        (Prefetch, &[pointer, _, locality, _]) => {
            let by_locality = [PREFETCHNTA, PREFETCHT2, PREFETCHT1, PREFETCHT0];
            let op = by_locality[selector.immediate(locality)? as usize & 3];
            let address = selector.address(pointer);
            access(
                selector,
                |memory| Form::OnMemory(op, memory, Immediate::NONE),
                &[],
                [],
                address,
            );
        }
        (VaStart, &[list]) => variadic::start(selector, list)?,
        (VaCopy, &[to, from]) => {
            let (to, from) = (selector.address(to), selector.address(from));
            selector.copy_bytes(to, from, variadic::LIST_BYTES);
        }
        _ => return None,
    }
    Some(())
}

/// C's `FLT_ROUNDS`, from the two bits of the x87 control word.
fn rounding_mode(selector: &mut Selector) -> Term {
    /// Two bits for each mode: nearest is 1, down 3, up 2, toward zero 0.
    const MODES: i64 = 0b00_10_11_01;
    let room = selector.scratch(2);
    access(
        selector,
        |memory| Form::OnMemory(FNSTCW, memory, Immediate::NONE),
        &[],
        [],
        room,
    );
    let control = selector.load(Type::I16, room).retyped(Type::I32);
    let position = selector.binary_with(Opcode::LShr, control, 9);
    let position = selector.binary_with(Opcode::And, position, 6);
    let mode = selector.binary(Opcode::LShr, selector.int(Type::I32, MODES), position);
    selector.binary_with(Opcode::And, mode, 3)
}
