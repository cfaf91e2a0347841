//! The intrinsics that need this processor's instructions or this ABI's frames.

use lindworm_code::{Referent, flag_number, flag_text};
use lindworm_codegen::{Class, SelectControl, SelectFloat, SelectMemory, Term, Virtual};
use lindworm_ir::{Intrinsic, Opcode, Type};

use super::{Selector, compute, float, variadic};
use crate::AArch64;
use crate::encode::bit_field;
use crate::form::{Form, N, Size, Word};
use crate::opcodes::*;
use crate::registers::STACK_POINTER;

pub fn select(
    selector: &mut Selector,
    intrinsic: Intrinsic,
    arguments: &[Term],
    ty: Type,
) -> Option<Term> {
    use Intrinsic::*;
    let part = match (intrinsic, arguments) {
        _ if let Some(is_double) = float::is_double(ty) => {
            float::intrinsic(selector, intrinsic, arguments, is_double)?
        }
        // The conversions saturate by themselves.
        (FpToSiSat | FpToUiSat, &[number]) => {
            AArch64::convert_directly(selector, number, ty, intrinsic == FpToSiSat)?
        }
        (Ctlz | Cttz | BitReverse | FShl | FShr, _) => on_bits(selector, intrinsic, arguments)?,
        (ThreadPointer, _) => system_register(selector, MRS_THREAD),
        (ReadCycleCounter, _) => system_register(selector, MRS_COUNTER),
        (StackGuard, _) => return Some(stack_guard(selector, ty)),
        (GetRounding, _) => return Some(rounding_mode(selector)),
        _ => return effect(selector, intrinsic, arguments).map(|()| Term::VOID),
    };
    Some(Term::new(ty, part))
}

/// Loads the stack protector's guard, from where the module's flags say.
fn stack_guard(selector: &mut Selector, ty: Type) -> Term {
    let module = selector.module;
    let guard = match flag_text(module, "stack-protector-guard") {
        None | Some(b"" | b"global") => {
            let symbol = AArch64::symbol(selector, Referent::Runtime("__stack_chk_guard"));
            Term::new(Type::PTR, symbol)
        }
        Some(b"sysreg") => {
            let name = flag_text(module, "stack-protector-guard-reg").unwrap_or_default();
            let read = match &name.to_ascii_lowercase()[..] {
                b"sp_el0" => 0xd538_4100,
                b"tpidr_el0" => MRS_THREAD,
                b"tpidrro_el0" => 0xd53b_d060,
                b"tpidr_el1" => 0xd538_d080,
                b"tpidr_el2" => 0xd53c_d040,
                _ => return selector.refuse("this `stack-protector-guard-reg`", ty),
            };
            let base = Term::new(Type::PTR, system_register(selector, read));
            let offset = flag_number(module, "stack-protector-guard-offset").unwrap_or(0);
            selector.binary_with(Opcode::Add, base, offset)
        }
        Some(_) => return selector.refuse("this `stack-protector-guard`", ty),
    };
    let guard = selector.address(guard);
    selector.load(ty, guard)
}

/// What takes an instruction or two on a word of 32 or 64 bits.
fn on_bits(selector: &mut Selector, intrinsic: Intrinsic, arguments: &[Term]) -> Option<Virtual> {
    let size = Size::exactly(arguments[0].ty.int_bits()?)?;
    if let &[high, low, amount] = arguments {
        let amount = selector.immediate(amount).filter(|_| high != low)? as u8 % size.bits();
        let dropped = if intrinsic == Intrinsic::FShl {
            size.bits() - amount
        } else {
            amount
        };
        let parts = (amount != 0).then(|| [high, low].map(|word| selector.register(word)))?;
        return Some(compute(
            selector,
            Class::Int,
            bit_field(EXTR, size, 0, dropped),
            parts,
        ));
    }
    let mut word = selector.register(arguments[0]);
    if intrinsic != Intrinsic::Ctlz {
        word = compute(selector, Class::Int, size.of(RBIT), [word]);
    }
    if intrinsic != Intrinsic::BitReverse {
        word = compute(selector, Class::Int, size.of(CLZ), [word]);
        selector.note_zero_from(word, 7);
    }
    Some(word)
}

/// The intrinsics that have no result.
fn effect(selector: &mut Selector, intrinsic: Intrinsic, arguments: &[Term]) -> Option<()> {
    use Intrinsic::*;
    match (intrinsic, arguments) {
        (Trap | UbsanTrap, _) => AArch64::trap(selector),
        (DebugTrap, _) => selector.emit(Form::Fixed(BRK | 0xf000 << 5), &[], &[]),
        (ClearCache, _) => drop(selector.call_runtime("__clear_cache", arguments, Type::VOID)),
        (StackRestore, &[saved]) => {
            selector.code.frame.needs_pointer = true;
            consume(
                selector,
                Size::X.of(ADD_IMMEDIATE) | u32::from(STACK_POINTER),
                saved,
            );
        }
        (Prefetch, &[pointer, writes, locality, is_data]) => {
            let kind = match (selector.immediate(is_data)?, selector.immediate(writes)?) {
                (0, _) => 1,
                (_, writes) => 2 * writes as u32,
            };
            // Locality 0 streams through the first cache, and 1 to 3 stay in the third to the first.
            let place = [1, 4, 2, 0][selector.immediate(locality)? as usize & 3];
            consume(selector, PRFM | kind << 3 | place, pointer);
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

/// An instruction whose only operand is its first source.
fn consume(selector: &mut Selector, opcode: u32, word: Term) {
    let word = selector.register(word);
    selector.emit(Form::Effect(Word(opcode, [N; 4])), &[], &[word.read()]);
}

fn system_register(selector: &mut Selector, opcode: u32) -> Virtual {
    selector.compute(Class::Int, Form::Effect(Word::new(opcode)), &[])
}

/// C's `FLT_ROUNDS` is one more, modulo four, than the two bits of the control register.
fn rounding_mode(selector: &mut Selector) -> Term {
    let control = Term::new(Type::I32, system_register(selector, MRS_FLOAT_CONTROL));
    let mode = selector.binary_with(Opcode::LShr, control, 22);
    let mode = selector.binary_with(Opcode::Add, mode, 1);
    selector.binary_with(Opcode::And, mode, 3)
}
