//! The intrinsics that need this processor's instructions or this ABI's frames.

use lindworm_code::{flag_number, flag_text};
use lindworm_codegen::{Class, SelectControl, SelectFloat, StackGuard, Term, Virtual};
use lindworm_ir::{Intrinsic, Opcode, Type};

use super::{Emitter, compute, float};
use crate::AArch64;
use crate::encode::bit_field;
use crate::form::{Form, N, Size, Word};
use crate::opcodes::*;
use crate::registers::STACK_POINTER;

pub fn select(
    emitter: &mut Emitter,
    intrinsic: Intrinsic,
    arguments: &[Term],
    ty: Type,
) -> Option<Term> {
    use Intrinsic::*;
    let part = match (intrinsic, arguments) {
        _ if let Some(is_double) = float::is_double(ty) => {
            float::intrinsic(emitter, intrinsic, arguments, is_double)?
        }
        // The conversions saturate by themselves.
        (FpToSiSat | FpToUiSat, &[number]) => {
            AArch64::convert_directly(emitter, number, ty, intrinsic == FpToSiSat)?
        }
        (Ctlz | Cttz | BitReverse | FShl | FShr, _) => on_bits(emitter, intrinsic, arguments)?,
        (ThreadPointer, _) => system_register(emitter, MRS_THREAD),
        (ReadCycleCounter, _) => system_register(emitter, MRS_COUNTER),
        (Intrinsic::StackGuard, _) => return stack_guard(emitter, ty),
        (GetRounding | SetRounding | GetFpMode | SetFpMode | ResetFpMode, _) => {
            return super::system::control(emitter, intrinsic, arguments, ty);
        }
        _ => return effect(emitter, intrinsic, arguments).map(|()| Term::VOID),
    };
    Some(Term::new(ty, part))
}

/// Loads the stack protector's guard, from where the module's flags say, if that is known.
fn stack_guard(emitter: &mut Emitter, ty: Type) -> Option<Term> {
    let module = emitter.module;
    let (read, offset) = match (
        flag_text(module, "stack-protector-guard"),
        emitter.convention.stack_guard,
    ) {
        (Some(b"global"), _) | (None | Some(b""), StackGuard::Global) => {
            return Some(emitter.global_stack_guard(ty));
        }
        (None | Some(b""), StackGuard::ThreadOffset(offset)) => (MRS_THREAD, offset.into()),
        (Some(b"sysreg"), _) => {
            let name = flag_text(module, "stack-protector-guard-reg").unwrap_or_default();
            let read = match &name.to_ascii_lowercase()[..] {
                b"sp_el0" => 0xd538_4100,
                b"tpidr_el0" => MRS_THREAD,
                b"tpidrro_el0" => 0xd53b_d060,
                b"tpidr_el1" => 0xd538_d080,
                b"tpidr_el2" => 0xd53c_d040,
                _ => return None,
            };
            (
                read,
                flag_number(module, "stack-protector-guard-offset").unwrap_or(0),
            )
        }
        _ => return None,
    };
    let base = Term::new(Type::PTR, system_register(emitter, read));
    let guard = emitter.binary_with(Opcode::Add, base, offset);
    let guard = emitter.address(guard);
    Some(emitter.load(ty, guard))
}

/// What takes an instruction or two on a word of 32 or 64 bits.
fn on_bits(emitter: &mut Emitter, intrinsic: Intrinsic, arguments: &[Term]) -> Option<Virtual> {
    let size = Size::exactly(arguments[0].ty.int_bits()?)?;
    if let &[high, low, amount] = arguments {
        let amount = emitter.immediate(amount).filter(|_| high != low)? as u8 % size.bits();
        let dropped = if intrinsic == Intrinsic::FShl {
            size.bits() - amount
        } else {
            amount
        };
        let parts = (amount != 0).then(|| [high, low].map(|word| emitter.register(word)))?;
        return Some(compute(
            emitter,
            Class::Int,
            bit_field(EXTR, size, 0, dropped),
            parts,
        ));
    }
    let mut word = emitter.register(arguments[0]);
    if intrinsic != Intrinsic::Ctlz {
        word = compute(emitter, Class::Int, size.of(RBIT), [word]);
    }
    if intrinsic != Intrinsic::BitReverse {
        word = compute(emitter, Class::Int, size.of(CLZ), [word]);
        emitter.note_zero_from(word, 7);
    }
    Some(word)
}

/// The intrinsics that have no result.
fn effect(emitter: &mut Emitter, intrinsic: Intrinsic, arguments: &[Term]) -> Option<()> {
    use Intrinsic::*;
    match (intrinsic, arguments) {
        (Trap | UbsanTrap, _) => AArch64::trap(emitter),
        (DebugTrap, _) => emitter.emit(Form::Fixed(BRK | 0xf000 << 5), &[], &[]),
        (ClearCache, _) => drop(emitter.call_runtime("__clear_cache", arguments, Type::VOID)),
        (StackRestore, &[saved]) => {
            emitter.code.frame.needs_pointer = true;
            consume(
                emitter,
                Size::X.of(ADD_IMMEDIATE) | u32::from(STACK_POINTER),
                saved,
            );
        }
        (InitTrampoline, &[start, function, chain]) => {
            // ldr x15, chain; ldr x17, function; br x17
            let code = emitter.address(start);
            let words =
                [0x5800_00b1_5800_008f, 0xd61f_0220].map(|word| emitter.int(Type::I64, word));
            for (offset, field) in [0_u32, 8, 16, 24]
                .into_iter()
                .zip([words[0], words[1], chain, function])
            {
                emitter.store(field, code.plus(offset));
            }
            let end = emitter.pointer(code.plus(12_u32));
            emitter.call_runtime("__clear_cache", &[start, end], Type::VOID);
        }
        (Prefetch, &[pointer, writes, locality, is_data]) => {
            let kind = match (emitter.immediate(is_data)?, emitter.immediate(writes)?) {
                (0, _) => 1,
                (_, writes) => 2 * writes as u32,
            };
            // Locality 0 streams through the first cache, and 1 to 3 stay in the third to the first.
            let place = [1, 4, 2, 0][emitter.immediate(locality)? as usize & 3];
            consume(emitter, PRFM | kind << 3 | place, pointer);
        }

        _ => return None,
    }
    Some(())
}

/// An instruction whose only operand is its first source.
fn consume(emitter: &mut Emitter, opcode: u32, word: Term) {
    let word = emitter.register(word);
    emitter.emit(Form::Effect(Word(opcode, [N; 4])), &[], &[word.read()]);
}

fn system_register(emitter: &mut Emitter, opcode: u32) -> Virtual {
    emitter.compute(Class::Int, Form::Effect(Word::new(opcode)), &[])
}
