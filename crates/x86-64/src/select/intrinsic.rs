//! The intrinsics that need this processor's instructions or this ABI's frames.

use lindworm_code::{Referent, flag_number, flag_text};
use lindworm_codegen::{Class, SelectControl, SelectMemory, StackGuard, Term};
use lindworm_ir::{Intrinsic, Opcode, Type};

use super::memory::access;
use super::{Emitter, float, vendor};
use crate::X86;
use crate::form::{Form, Immediate, Segment};
use crate::table::*;

pub fn select(
    emitter: &mut Emitter,
    intrinsic: Intrinsic,
    arguments: &[Term],
    ty: Type,
) -> Option<Term> {
    use Intrinsic::*;
    let part = match (intrinsic, arguments) {
        _ if matches!(ty, Type::FLOAT | Type::DOUBLE) => {
            float::intrinsic(emitter, intrinsic, arguments, ty)?
        }
        (ThreadPointer, _) => emitter.compute(Class::Int, Form::SegmentWord(Segment::Fs, 0), &[]),
        (Intrinsic::StackGuard, _) => return stack_guard(emitter, ty),
        (GetRounding, _) => return Some(rounding_mode(emitter)),
        (ReadCycleCounter, _) => return Some(vendor::counter(emitter, RDTSC, None)[0]),
        _ => return effect(emitter, intrinsic, arguments).map(|()| Term::VOID),
    };
    Some(Term::new(ty, part))
}

/// Loads the stack protector's guard, from where the module's flags say, if that is known.
fn stack_guard(emitter: &mut Emitter, ty: Type) -> Option<Term> {
    let module = emitter.module;
    let usual_offset = match (
        flag_text(module, "stack-protector-guard"),
        emitter.convention.stack_guard,
    ) {
        (Some(b"global"), _) | (None | Some(b""), StackGuard::Global) => {
            return Some(emitter.global_stack_guard(ty));
        }
        (None | Some(b"" | b"tls"), StackGuard::ThreadOffset(offset)) => offset,
        _ => return None,
    };
    let segment = match flag_text(module, "stack-protector-guard-reg") {
        None | Some(b"" | b"fs") => Segment::Fs,
        Some(b"gs") => Segment::Gs,
        Some(_) => return None,
    };
    let offset =
        flag_number(module, "stack-protector-guard-offset").map_or(usual_offset, |it| it as i32);
    let symbol = flag_text(module, "stack-protector-guard-symbol").filter(|name| !name.is_empty());
    let symbol =
        symbol.map(|name| X86::symbol(emitter, Referent::Named(module.intern_text(name))).read());
    let form = Form::SegmentWord(segment, offset);
    Some(Term::new(
        ty,
        emitter.compute(Class::Int, form, symbol.as_slice()),
    ))
}

/// The intrinsics that have no result.
fn effect(emitter: &mut Emitter, intrinsic: Intrinsic, arguments: &[Term]) -> Option<()> {
    use Intrinsic::*;
    match (intrinsic, arguments) {
        (Trap | UbsanTrap, _) => X86::trap(emitter),
        (DebugTrap, _) => emitter.emit(Form::Alone(INT3), &[], &[]),
        (X86Sse2Pause, _) => emitter.emit(Form::Alone(PAUSE), &[], &[]),
        // The processor keeps its instruction cache coherent by itself.
        (ClearCache, _) => {}
        (StackRestore, &[saved]) => {
            emitter.code.frame.needs_pointer = true;
            let saved = emitter.register(saved);
            emitter.emit(Form::SetStack, &[], &[saved.read()]);
        }
        (Prefetch, &[pointer, _, locality, _]) => {
            let by_locality = [PREFETCHNTA, PREFETCHT2, PREFETCHT1, PREFETCHT0];
            let op = by_locality[emitter.immediate(locality)? as usize & 3];
            let address = emitter.address(pointer);
            access(
                emitter,
                |memory| Form::OnMemory(op, memory, Immediate::NONE),
                &[],
                [],
                address,
            );
        }

        _ => return None,
    }
    Some(())
}

/// C's `FLT_ROUNDS`, from the two bits of the x87 control word.
fn rounding_mode(emitter: &mut Emitter) -> Term {
    /// Two bits for each mode: nearest is 1, down 3, up 2, toward zero 0.
    const MODES: i64 = 0b00_10_11_01;
    let room = emitter.scratch(2);
    access(
        emitter,
        |memory| Form::OnMemory(FNSTCW, memory, Immediate::NONE),
        &[],
        [],
        room,
    );
    let control = emitter.load(Type::I16, room).retyped(Type::I32);
    let position = emitter.binary_with(Opcode::LShr, control, 9);
    let position = emitter.binary_with(Opcode::And, position, 6);
    let mode = emitter.binary(Opcode::LShr, emitter.int(Type::I32, MODES), position);
    emitter.binary_with(Opcode::And, mode, 3)
}
