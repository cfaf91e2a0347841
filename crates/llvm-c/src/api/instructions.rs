//! Instructions: their places, flags and accesses to memory.

use lindworm_ir::{Access, Expression, RmwOperation, SyncScope};

use super::build_memory::{scope_number, sync_scope};
use super::opcodes::{
    address_flag_bits, address_flags, alignment, member, opcode_number, ordering, ordering_number,
};
use crate::prelude::*;

fn own(cx: &Context, inst: Inst) -> Inst {
    cx.instruction(inst.into())
        .or_stop("expected an instruction, not a parameter")
}

pub fn LLVMGetInstructionParent(cx: &Context, inst: Inst) -> Option<Block> {
    cx.open.block_of(inst)
}

pub fn LLVMGetNextInstruction(cx: &Context, inst: Inst) -> Option<Inst> {
    cx.open.next(own(cx, inst))
}

pub fn LLVMGetPreviousInstruction(cx: &Context, inst: Inst) -> Option<Inst> {
    cx.open.previous(own(cx, inst))
}

pub fn LLVMInstructionRemoveFromParent(cx: &mut Context, inst: Inst) {
    cx.settle_names();
    cx.open.detach(inst);
}

pub fn LLVMInstructionEraseFromParent(cx: &mut Context, inst: Inst) {
    cx.erase_instruction(own(cx, inst));
}

family! { LLVMInstructionEraseFromParent: LLVMDeleteInstruction(); }

pub fn LLVMInstructionClone(cx: &mut Context, value: Value) -> Option<Inst> {
    cx.instruction(value).map(|it| cx.open.duplicate(it))
}

pub fn LLVMGetInstructionOpcode(cx: &Context, value: Value) -> LLVMOpcode {
    value
        .as_inst()
        .map_or(0, |it| opcode_number(cx.open.opcode(it)))
}

fn of_opcode(cx: &Context, value: Value, opcode: Opcode) -> Option<Inst> {
    value.as_inst().filter(|&it| cx.open.opcode(it) == opcode)
}

pub fn LLVMGetICmpPredicate(cx: &Context, value: Value) -> LLVMIntPredicate {
    of_opcode(cx, value, Opcode::ICmp).map_or(0, |it| LLVMIntEQ + cx.open.int_predicate(it) as u32)
}

pub fn LLVMGetFCmpPredicate(cx: &Context, value: Value) -> LLVMRealPredicate {
    of_opcode(cx, value, Opcode::FCmp).map_or(0, |it| cx.open.float_predicate(it) as u32)
}

fn expression(cx: &Context, value: Value) -> Option<&Expression> {
    match cx.ir.constant(value.as_constant()?) {
        ConstantKind::Expression(expression) => Some(expression),
        _ => None,
    }
}

fn flags(cx: &Context, value: Value) -> Flags {
    match value.as_inst() {
        Some(inst) => cx.open.flags(inst),
        None => expression(cx, value).map_or(Flags::empty(), |it| it.flags),
    }
}

pub fn has_flag(cx: &Context, flag: Flags, value: Value) -> bool {
    flags(cx, value).contains(flag)
}

family! { has_flag:
    LLVMGetNUW(Flags::NO_UNSIGNED_WRAP);
    LLVMGetNSW(Flags::NO_SIGNED_WRAP);
    LLVMGetExact(Flags::EXACT);
    LLVMGetNNeg(Flags::NON_NEGATIVE);
    LLVMGetIsDisjoint(Flags::DISJOINT);
    LLVMGetICmpSameSign(Flags::SAME_SIGN);
    LLVMIsInBounds(Flags::IN_BOUNDS);
}

fn set_flags(cx: &mut Context, inst: Inst, flags: Flags) {
    cx.open
        .set_operation(inst, cx.open.operation(inst).with_flags(flags));
}

fn allowed_flags(opcode: Opcode) -> Flags {
    use Opcode::*;
    match opcode {
        Add | Sub | Mul | Shl | Trunc => Flags::NO_UNSIGNED_WRAP | Flags::NO_SIGNED_WRAP,
        UDiv | SDiv | LShr | AShr => Flags::EXACT,
        ZExt | UiToFp => Flags::NON_NEGATIVE,
        Or => Flags::DISJOINT,
        ICmp => Flags::SAME_SIGN,
        GetElementPtr => Flags::IN_BOUNDS | Flags::NO_UNSIGNED_WRAP,
        _ => Flags::empty(),
    }
}

pub fn set_flag(cx: &mut Context, flag: Flags, inst: Inst, is_set: bool) {
    let (opcode, mut flags) = (cx.open.opcode(inst), cx.open.flags(inst));
    if is_set && !allowed_flags(opcode).contains(flag) {
        stop!("`{}` cannot have this flag", opcode.keyword());
    }
    // Without `inbounds`, `nusw` stays.
    flags.set(
        if is_set {
            flag
        } else {
            flag - Flags::NO_UNSIGNED_SIGNED_WRAP
        },
        is_set,
    );
    set_flags(cx, inst, flags);
}

family! { set_flag:
    LLVMSetNUW(Flags::NO_UNSIGNED_WRAP);
    LLVMSetNSW(Flags::NO_SIGNED_WRAP);
    LLVMSetExact(Flags::EXACT);
    LLVMSetNNeg(Flags::NON_NEGATIVE);
    LLVMSetIsDisjoint(Flags::DISJOINT);
    LLVMSetICmpSameSign(Flags::SAME_SIGN);
    LLVMSetIsInBounds(Flags::IN_BOUNDS);
}

pub fn LLVMCanValueUseFastMathFlags(cx: &Context, value: Value) -> bool {
    use Opcode::*;
    value
        .as_inst()
        .is_some_and(|inst| match cx.open.opcode(inst) {
            FNeg | FAdd | FSub | FMul | FDiv | FRem | FCmp | FpTrunc | FpExt => true,
            Phi | Select | Call => lindworm_ir::verify::is_floating(&cx.ir.types, cx.open.ty(inst)),
            _ => false,
        })
}

/// The API's fast-math flags are ours, in the same order.
const FAST_MATH_SHIFT: u32 = Flags::FAST.bits().trailing_zeros();

pub fn LLVMGetFastMathFlags(cx: &Context, value: Value) -> LLVMFastMathFlags {
    u32::from((flags(cx, value) & Flags::FAST).bits()) >> FAST_MATH_SHIFT
}

pub fn LLVMSetFastMathFlags(cx: &mut Context, inst: Inst, bits: LLVMFastMathFlags) {
    if !LLVMCanValueUseFastMathFlags(cx, inst.into()) {
        stop!("the instruction cannot have fast-math flags");
    }
    let added = Flags::from_bits_retain(((bits & LLVMFastMathAll) << FAST_MATH_SHIFT) as u16);
    set_flags(cx, inst, cx.open.flags(inst) | added);
}

pub fn LLVMGEPGetNoWrapFlags(cx: &Context, value: Value) -> LLVMGEPNoWrapFlags {
    address_flag_bits(flags(cx, value))
}

pub fn LLVMGEPSetNoWrapFlags(cx: &mut Context, inst: Inst, bits: LLVMGEPNoWrapFlags) {
    cx.expect(inst, &[Opcode::GetElementPtr]);
    set_flags(cx, inst, address_flags(bits));
}

pub fn LLVMGetGEPSourceElementType(cx: &Context, value: Value) -> Type {
    match of_opcode(cx, value, Opcode::GetElementPtr) {
        Some(inst) => cx.open.source_type(inst),
        None => {
            expression(cx, value)
                .or_stop("expected `getelementptr`")
                .source_type
        }
    }
}

pub fn LLVMGetAllocatedType(cx: &Context, inst: Inst) -> Type {
    cx.expect(inst, &[Opcode::Alloca]);
    cx.open.allocation(inst).ty
}

fn indices(cx: &Context, inst: Inst) -> Vec<u32> {
    cx.expect(inst, &[Opcode::ExtractValue, Opcode::InsertValue]);
    let indices = cx.open.operands(inst)[cx.operand_count(inst)..].iter();
    indices
        .filter_map(|&it| Some(cx.ir.as_unsigned(it)? as u32))
        .collect()
}

pub fn LLVMGetNumIndices(cx: &Context, value: Value) -> u32 {
    match value.as_inst() {
        Some(inst) if cx.open.opcode(inst) != Opcode::GetElementPtr => {
            indices(cx, inst).len() as u32
        }
        _ => u32::try_from(super::values::LLVMGetNumOperands(cx, value) - 1)
            .or_stop("the value has no indices"),
    }
}

pub fn LLVMGetIndices(cx: &Context, inst: Inst) -> Numbers {
    cx.keep_numbers(&indices(cx, inst))
}

pub fn LLVMGetNumMaskElements(cx: &Context, inst: Inst) -> u32 {
    cx.expect(inst, &[Opcode::ShuffleVector]);
    super::types::LLVMGetVectorSize(cx, cx.open.ty(inst))
}

pub fn LLVMGetUndefMaskElem() -> i32 {
    -1
}

pub fn LLVMGetMaskValue(cx: &Context, inst: Inst, lane: u32) -> i32 {
    cx.expect(inst, &[Opcode::ShuffleVector]);
    let mask = cx.open.operand(inst, 2).as_constant();
    let source = mask.and_then(|it| cx.ir.as_unsigned(cx.ir.element(it, lane.into())?));
    source.map_or(LLVMGetUndefMaskElem(), |it| it as i32)
}

const ACCESSES: &[Opcode] = &[
    Opcode::Load,
    Opcode::Store,
    Opcode::Fence,
    Opcode::CmpXchg,
    Opcode::AtomicRmw,
];

fn access(cx: &Context, inst: Inst) -> Access {
    cx.expect(inst, ACCESSES);
    cx.open.access(inst)
}

fn change_access(cx: &mut Context, inst: Inst, change: impl FnOnce(&mut Access)) {
    let mut access = access(cx, inst);
    change(&mut access);
    cx.open
        .set_operation(inst, cx.open.operation(inst).with(access));
}

pub fn LLVMGetAlignment(cx: &Context, value: Value) -> u32 {
    let align = match (value.as_global(), value.as_inst()) {
        (Some(global), _) => cx.ir.globals[global].align,
        (_, Some(inst)) if cx.open.opcode(inst) == Opcode::Alloca => {
            Some(cx.open.allocation(inst).align)
        }
        (_, Some(inst)) => Some(access(cx, inst).align),
        _ => stop!("the value has no alignment"),
    };
    align.map_or(0, |it| it.bytes() as u32)
}

pub fn LLVMSetAlignment(cx: &mut Context, value: Value, bytes: u32) {
    if let Some(global) = value.as_global() {
        cx.ir.globals[global].align = alignment(bytes);
        return;
    }
    let inst = value.as_inst().or_stop("the value has no alignment");
    let align = alignment(bytes).unwrap_or(Align::ONE);
    match cx.open.opcode(inst) {
        Opcode::Alloca => cx.open.allocation_mut(inst).align = align,
        _ => change_access(cx, inst, |it| it.align = align),
    }
}

pub fn LLVMGetVolatile(cx: &Context, inst: Inst) -> bool {
    ACCESSES.contains(&cx.open.opcode(inst)) && cx.open.access(inst).volatile
}

pub fn LLVMSetVolatile(cx: &mut Context, inst: Inst, is_volatile: bool) {
    change_access(cx, inst, |it| it.volatile = is_volatile);
}

pub fn LLVMGetWeak(cx: &Context, inst: Inst) -> bool {
    access(cx, inst).weak
}

pub fn LLVMSetWeak(cx: &mut Context, inst: Inst, is_weak: bool) {
    cx.expect(inst, &[Opcode::CmpXchg]);
    change_access(cx, inst, |it| it.weak = is_weak);
}

pub fn LLVMGetOrdering(cx: &Context, inst: Inst) -> LLVMAtomicOrdering {
    ordering_number(access(cx, inst).ordering)
}

pub fn LLVMSetOrdering(cx: &mut Context, inst: Inst, number: LLVMAtomicOrdering) {
    change_access(cx, inst, |it| it.ordering = ordering(number));
}

family! { LLVMGetOrdering: LLVMGetCmpXchgSuccessOrdering(); }
family! { LLVMSetOrdering: LLVMSetCmpXchgSuccessOrdering(); }

pub fn LLVMGetCmpXchgFailureOrdering(cx: &Context, inst: Inst) -> LLVMAtomicOrdering {
    ordering_number(access(cx, inst).failure_ordering)
}

pub fn LLVMSetCmpXchgFailureOrdering(cx: &mut Context, inst: Inst, number: LLVMAtomicOrdering) {
    cx.expect(inst, &[Opcode::CmpXchg]);
    change_access(cx, inst, |it| it.failure_ordering = ordering(number));
}

pub fn LLVMGetAtomicRMWBinOp(cx: &Context, inst: Inst) -> LLVMAtomicRMWBinOp {
    access(cx, inst).operation as u32
}

pub fn LLVMSetAtomicRMWBinOp(cx: &mut Context, inst: Inst, operation: LLVMAtomicRMWBinOp) {
    cx.expect(inst, &[Opcode::AtomicRmw]);
    change_access(cx, inst, |it| {
        it.operation = member(RmwOperation::ALL, operation)
    });
}

pub fn LLVMIsAtomic(cx: &Context, inst: Inst) -> bool {
    ACCESSES.contains(&cx.open.opcode(inst)) && cx.open.access(inst).ordering.is_atomic()
}

pub fn LLVMIsAtomicSingleThread(cx: &Context, inst: Inst) -> bool {
    LLVMIsAtomic(cx, inst) && access(cx, inst).scope == SyncScope::SINGLE_THREAD
}

pub fn LLVMSetAtomicSingleThread(cx: &mut Context, inst: Inst, is_single: bool) {
    if LLVMIsAtomic(cx, inst) {
        LLVMSetAtomicSyncScopeID(cx, inst, (!is_single).into());
    }
}

pub fn LLVMGetAtomicSyncScopeID(cx: &Context, inst: Inst) -> u32 {
    scope_number(access(cx, inst).scope)
}

pub fn LLVMSetAtomicSyncScopeID(cx: &mut Context, inst: Inst, number: u32) {
    let scope = sync_scope(cx, number);
    change_access(cx, inst, |it| it.scope = scope);
}
