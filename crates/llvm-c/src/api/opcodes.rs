//! The API's numbers for opcodes, predicates and orderings.

use lindworm_ir::{IntPredicate, Ordering};

use crate::prelude::*;

const OPCODES: [(LLVMOpcode, Opcode); 67] = [
    (LLVMRet, Opcode::Ret),
    (LLVMBr, Opcode::Br),
    (LLVMBr, Opcode::CondBr),
    (LLVMSwitch, Opcode::Switch),
    (LLVMIndirectBr, Opcode::IndirectBr),
    (LLVMInvoke, Opcode::Invoke),
    (LLVMUnreachable, Opcode::Unreachable),
    (LLVMCallBr, Opcode::CallBr),
    (LLVMFNeg, Opcode::FNeg),
    (LLVMAdd, Opcode::Add),
    (LLVMFAdd, Opcode::FAdd),
    (LLVMSub, Opcode::Sub),
    (LLVMFSub, Opcode::FSub),
    (LLVMMul, Opcode::Mul),
    (LLVMFMul, Opcode::FMul),
    (LLVMUDiv, Opcode::UDiv),
    (LLVMSDiv, Opcode::SDiv),
    (LLVMFDiv, Opcode::FDiv),
    (LLVMURem, Opcode::URem),
    (LLVMSRem, Opcode::SRem),
    (LLVMFRem, Opcode::FRem),
    (LLVMShl, Opcode::Shl),
    (LLVMLShr, Opcode::LShr),
    (LLVMAShr, Opcode::AShr),
    (LLVMAnd, Opcode::And),
    (LLVMOr, Opcode::Or),
    (LLVMXor, Opcode::Xor),
    (LLVMAlloca, Opcode::Alloca),
    (LLVMLoad, Opcode::Load),
    (LLVMStore, Opcode::Store),
    (LLVMGetElementPtr, Opcode::GetElementPtr),
    (LLVMTrunc, Opcode::Trunc),
    (LLVMZExt, Opcode::ZExt),
    (LLVMSExt, Opcode::SExt),
    (LLVMFPToUI, Opcode::FpToUi),
    (LLVMFPToSI, Opcode::FpToSi),
    (LLVMUIToFP, Opcode::UiToFp),
    (LLVMSIToFP, Opcode::SiToFp),
    (LLVMFPTrunc, Opcode::FpTrunc),
    (LLVMFPExt, Opcode::FpExt),
    (LLVMPtrToInt, Opcode::PtrToInt),
    (LLVMPtrToAddr, Opcode::PtrToAddr),
    (LLVMIntToPtr, Opcode::IntToPtr),
    (LLVMBitCast, Opcode::BitCast),
    (LLVMAddrSpaceCast, Opcode::AddrSpaceCast),
    (LLVMICmp, Opcode::ICmp),
    (LLVMFCmp, Opcode::FCmp),
    (LLVMPHI, Opcode::Phi),
    (LLVMCall, Opcode::Call),
    (LLVMSelect, Opcode::Select),
    (LLVMVAArg, Opcode::VaArg),
    (LLVMExtractElement, Opcode::ExtractElement),
    (LLVMInsertElement, Opcode::InsertElement),
    (LLVMShuffleVector, Opcode::ShuffleVector),
    (LLVMExtractValue, Opcode::ExtractValue),
    (LLVMInsertValue, Opcode::InsertValue),
    (LLVMFreeze, Opcode::Freeze),
    (LLVMFence, Opcode::Fence),
    (LLVMAtomicCmpXchg, Opcode::CmpXchg),
    (LLVMAtomicRMW, Opcode::AtomicRmw),
    (LLVMResume, Opcode::Resume),
    (LLVMLandingPad, Opcode::LandingPad),
    (LLVMCleanupRet, Opcode::CleanupRet),
    (LLVMCatchRet, Opcode::CatchRet),
    (LLVMCatchPad, Opcode::CatchPad),
    (LLVMCleanupPad, Opcode::CleanupPad),
    (LLVMCatchSwitch, Opcode::CatchSwitch),
];

pub(crate) fn opcode(number: LLVMOpcode) -> Opcode {
    OPCODES
        .iter()
        .find(|it| it.0 == number)
        .or_stop("there is no such opcode")
        .1
}

pub(crate) fn opcode_number(opcode: Opcode) -> LLVMOpcode {
    OPCODES
        .iter()
        .find(|it| it.1 == opcode)
        .map_or(0, |it| it.0)
}

/// The member of an enumeration whose numbers are ours.
pub(crate) fn member<T: Copy>(all: &[T], number: u32) -> T {
    *all.get(number as usize)
        .unwrap_or_else(|| stop!("{number} is no member of its enumeration"))
}

pub(crate) fn int_predicate(number: LLVMIntPredicate) -> IntPredicate {
    member(IntPredicate::ALL, number.wrapping_sub(LLVMIntEQ))
}

/// The API leaves out the number 3.
pub(crate) fn ordering(number: LLVMAtomicOrdering) -> Ordering {
    member(
        Ordering::ALL,
        number - u32::from(number >= LLVMAtomicOrderingAcquire),
    )
}

pub(crate) fn ordering_number(ordering: Ordering) -> LLVMAtomicOrdering {
    ordering as u32 + u32::from(ordering >= Ordering::Acquire)
}

const ADDRESS_FLAGS: [(LLVMGEPNoWrapFlags, Flags); 3] = [
    (LLVMGEPFlagInBounds, Flags::IN_BOUNDS),
    (LLVMGEPFlagNUSW, Flags::NO_UNSIGNED_SIGNED_WRAP),
    (LLVMGEPFlagNUW, Flags::NO_UNSIGNED_WRAP),
];

pub(crate) fn address_flags(bits: LLVMGEPNoWrapFlags) -> Flags {
    ADDRESS_FLAGS
        .iter()
        .filter(|it| bits & it.0 != 0)
        .map(|it| it.1)
        .collect()
}

pub(crate) fn address_flag_bits(flags: Flags) -> LLVMGEPNoWrapFlags {
    ADDRESS_FLAGS
        .iter()
        .filter(|it| flags.contains(it.1))
        .map(|it| it.0)
        .sum()
}

/// Zero means that none is stated.
pub(crate) fn alignment(bytes: u32) -> Option<Align> {
    (bytes != 0).then(|| Align::new(bytes.into()).or_stop("an alignment must be a power of two"))
}
