//! The intrinsics that need this processor's instructions or this ABI's frames.

use lindworm_code::{Referent, flag_number, flag_text, is_flag_set};
use lindworm_codegen::{Class, SelectControl, SelectMemory, StackGuard, Term};

use lindworm_ir::{Intrinsic, Type};

use super::environment;
use super::memory::access;
use super::{Emitter, float, vendor};
use crate::X86;
use crate::form::{Form, Immediate, Segment};
use crate::registers::{RAX, RDI};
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
        (ThreadPointer, _) if !emitter.system.is_windows() => {
            emitter.compute(Class::Int, Form::SegmentWord(Segment::Fs, 0), &[])
        }
        (Intrinsic::StackGuard, _) => return stack_guard(emitter, ty),
        (GetRounding | SetRounding | GetFpEnv | SetFpEnv | ResetFpEnv, _) => {
            return environment::select(emitter, intrinsic, arguments, ty);
        }
        // With a shadow stack, a jump out of frames would have to pop that too.
        (EhSjljSetjmp | EhSjljLongjmp, &[buffer])
            if !is_flag_set(emitter.module, "cf-protection-return")
                && !emitter.code.frame.has_windows_shape =>
        {
            let form = if intrinsic == EhSjljSetjmp {
                Form::SetJump
            } else {
                Form::LongJump
            };
            let (buffer, result) = (emitter.register(buffer), emitter.temporary(Class::Int));
            let clobbered = emitter.runtime_convention().clobbered;
            emitter.emit_clobbering(
                form,
                &[result.def().at(RAX)],
                &[buffer.read().at(RDI)],
                clobbered,
            );
            return Some(if ty == Type::VOID {
                Term::VOID
            } else {
                Term::new(ty, result)
            });
        }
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
        (InitTrampoline, &[code, function, chain]) => {
            // movabs r11, function; movabs r10, chain; jmp r11
            let code = emitter.address(code);
            let word = |bytes| emitter.int(Type::I16, u16::from_le_bytes(bytes).into());
            let last = emitter.int(Type::I8, 0xe3);
            let fields = [
                word([0x49, 0xbb]),
                function,
                word([0x49, 0xba]),
                chain,
                word([0x49, 0xff]),
                last,
            ];
            let mut offset = 0_u32;
            for field in fields {
                emitter.store(field, code.plus(offset));
                offset += emitter.bits(field.ty) / 8;
            }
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
