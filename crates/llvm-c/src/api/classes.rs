//! What kind of value something is, in the terms of LLVM's classes.

use crate::prelude::*;

pub fn LLVMGetValueKind(cx: &Context, value: Value) -> LLVMValueKind {
    match value.kind() {
        ValueKind::Inst(_) if cx.instruction(value).is_some() => LLVMInstructionValueKind,
        ValueKind::Inst(_) => LLVMArgumentValueKind,
        ValueKind::Block(_) => LLVMBasicBlockValueKind,
        ValueKind::Metadata(_) | ValueKind::Wrapped(_) => LLVMMetadataAsValueValueKind,
        ValueKind::Constant(constant) => constant_kind(cx, constant),
    }
}

pub(crate) fn is_plain_number(cx: &Context, lane: Constant) -> bool {
    let ty = cx.type_of(lane);
    matches!(
        cx.ir.constant(lane),
        ConstantKind::Int(_) | ConstantKind::Float(_)
    ) && matches!(ty.int_bits().or(ty.float_bits()), Some(8 | 16 | 32 | 64))
}

fn constant_kind(cx: &Context, constant: Constant) -> LLVMValueKind {
    let ty = cx.type_of(constant);
    let vector = |lanes: &[Constant]| match lanes.iter().all(|&it| is_plain_number(cx, it)) {
        true => LLVMConstantDataVectorValueKind,
        false => LLVMConstantVectorValueKind,
    };
    match cx.ir.constant(constant) {
        ConstantKind::Int(_) | ConstantKind::WideInt(_) => LLVMConstantIntValueKind,
        ConstantKind::Float(_) => LLVMConstantFPValueKind,
        ConstantKind::Zero if ty.is_pointer() => LLVMConstantPointerNullValueKind,
        ConstantKind::Zero if ty == Type::TOKEN => LLVMConstantTokenNoneValueKind,
        ConstantKind::Zero if ty.is_target() => LLVMConstantTargetNoneValueKind,
        ConstantKind::Zero => LLVMConstantAggregateZeroValueKind,
        ConstantKind::Undef => LLVMUndefValueValueKind,
        ConstantKind::Poison => LLVMPoisonValueValueKind,
        ConstantKind::Aggregate(_) if ty.is_struct() => LLVMConstantStructValueKind,
        ConstantKind::Aggregate(_) if ty.is_array() => LLVMConstantArrayValueKind,
        ConstantKind::Aggregate(lanes) => vector(lanes),
        ConstantKind::Splat(lane) => vector(&[lane]),
        ConstantKind::Data(_) => LLVMConstantDataArrayValueKind,
        ConstantKind::Global(global) => match Kind::of(&cx.ir.globals[global]) {
            Kind::Variable => LLVMGlobalVariableValueKind,
            Kind::Function => LLVMFunctionValueKind,
            Kind::Alias => LLVMGlobalAliasValueKind,
            Kind::IFunc => LLVMGlobalIFuncValueKind,
        },
        ConstantKind::Expression(_) => LLVMConstantExprValueKind,
        ConstantKind::BlockAddress(..) => LLVMBlockAddressValueKind,
        ConstantKind::PtrAuth(_) => LLVMConstantPtrAuthValueKind,
        ConstantKind::InlineAsm(_) => LLVMInlineAsmValueKind,
        // The API has no number for these, and LLVM answers so.
        ConstantKind::DsoLocalEquivalent(_) | ConstantKind::NoCfi(_) => LLVMInstructionValueKind,
    }
}

pub enum Class {
    Kinds(&'static [LLVMValueKind]),
    Opcodes(&'static [Opcode]),
    Instructions(fn(Opcode) -> bool),
    /// Calls of the functions whose names start with one of these.
    Calls(&'static [&'static str]),
}

pub fn is_a(cx: &Context, class: Class, value: Option<Value>) -> Option<Value> {
    let inst = cx.instruction(value?);
    let opcode = inst.map(|it| cx.open.opcode(it));
    let is_member = match class {
        Class::Kinds(kinds) => kinds.contains(&LLVMGetValueKind(cx, value?)),
        Class::Opcodes(opcodes) => opcodes.contains(&opcode?),
        Class::Instructions(test) => test(opcode?),
        Class::Calls(starts) => {
            let call = inst.filter(|_| opcode == Some(Opcode::Call))?;
            let name = &cx.node(cx.open.operand(call, 0).as_global()?).name;
            starts.iter().any(|it| name.starts_with(it.as_bytes()))
        }
    };
    value.filter(|_| is_member)
}

family! { is_a:
    LLVMIsAArgument(Class::Kinds(&[LLVMArgumentValueKind]));
    LLVMIsABasicBlock(Class::Kinds(&[LLVMBasicBlockValueKind]));
    LLVMIsAInlineAsm(Class::Kinds(&[LLVMInlineAsmValueKind]));
    LLVMIsABlockAddress(Class::Kinds(&[LLVMBlockAddressValueKind]));
    LLVMIsAConstantAggregateZero(Class::Kinds(&[LLVMConstantAggregateZeroValueKind]));
    LLVMIsAConstantArray(Class::Kinds(&[LLVMConstantArrayValueKind]));
    LLVMIsAConstantDataSequential(
        Class::Kinds(&[LLVMConstantDataArrayValueKind, LLVMConstantDataVectorValueKind])
    );
    LLVMIsAConstantDataArray(Class::Kinds(&[LLVMConstantDataArrayValueKind]));
    LLVMIsAConstantDataVector(Class::Kinds(&[LLVMConstantDataVectorValueKind]));
    LLVMIsAConstantExpr(Class::Kinds(&[LLVMConstantExprValueKind]));
    LLVMIsAConstantFP(Class::Kinds(&[LLVMConstantFPValueKind]));
    LLVMIsAConstantInt(Class::Kinds(&[LLVMConstantIntValueKind]));
    LLVMIsAConstantPointerNull(Class::Kinds(&[LLVMConstantPointerNullValueKind]));
    LLVMIsAConstantStruct(Class::Kinds(&[LLVMConstantStructValueKind]));
    LLVMIsAConstantTokenNone(Class::Kinds(&[LLVMConstantTokenNoneValueKind]));
    LLVMIsAConstantVector(Class::Kinds(&[LLVMConstantVectorValueKind]));
    LLVMIsAConstantPtrAuth(Class::Kinds(&[LLVMConstantPtrAuthValueKind]));
    LLVMIsAGlobalAlias(Class::Kinds(&[LLVMGlobalAliasValueKind]));
    LLVMIsAGlobalObject(
        Class::Kinds(&[LLVMFunctionValueKind, LLVMGlobalVariableValueKind, LLVMGlobalIFuncValueKind])
    );
    LLVMIsAFunction(Class::Kinds(&[LLVMFunctionValueKind]));
    LLVMIsAGlobalVariable(Class::Kinds(&[LLVMGlobalVariableValueKind]));
    LLVMIsAGlobalIFunc(Class::Kinds(&[LLVMGlobalIFuncValueKind]));
    LLVMIsAUndefValue(Class::Kinds(&[LLVMUndefValueValueKind, LLVMPoisonValueValueKind]));
    LLVMIsAPoisonValue(Class::Kinds(&[LLVMPoisonValueValueKind]));
    LLVMIsAInstruction(Class::Instructions(|_| true));
    LLVMIsABinaryOperator(Class::Instructions(Opcode::is_binary));
    LLVMIsACastInst(Class::Instructions(Opcode::is_cast));
    LLVMIsATerminatorInst(Class::Instructions(Opcode::is_terminator));
    LLVMIsAUnaryInstruction(Class::Instructions(api::classes::is_unary));
    LLVMIsAAddrSpaceCastInst(Class::Opcodes(&[Opcode::AddrSpaceCast]));
    LLVMIsAAllocaInst(Class::Opcodes(&[Opcode::Alloca]));
    LLVMIsAAtomicCmpXchgInst(Class::Opcodes(&[Opcode::CmpXchg]));
    LLVMIsAAtomicRMWInst(Class::Opcodes(&[Opcode::AtomicRmw]));
    LLVMIsABitCastInst(Class::Opcodes(&[Opcode::BitCast]));
    LLVMIsABranchInst(Class::Opcodes(&[Opcode::Br, Opcode::CondBr]));
    LLVMIsACallBrInst(Class::Opcodes(&[Opcode::CallBr]));
    LLVMIsACallInst(Class::Opcodes(&[Opcode::Call]));
    LLVMIsACatchPadInst(Class::Opcodes(&[Opcode::CatchPad]));
    LLVMIsACatchReturnInst(Class::Opcodes(&[Opcode::CatchRet]));
    LLVMIsACatchSwitchInst(Class::Opcodes(&[Opcode::CatchSwitch]));
    LLVMIsACleanupPadInst(Class::Opcodes(&[Opcode::CleanupPad]));
    LLVMIsACleanupReturnInst(Class::Opcodes(&[Opcode::CleanupRet]));
    LLVMIsACmpInst(Class::Opcodes(&[Opcode::ICmp, Opcode::FCmp]));
    LLVMIsAExtractElementInst(Class::Opcodes(&[Opcode::ExtractElement]));
    LLVMIsAExtractValueInst(Class::Opcodes(&[Opcode::ExtractValue]));
    LLVMIsAFCmpInst(Class::Opcodes(&[Opcode::FCmp]));
    LLVMIsAFPExtInst(Class::Opcodes(&[Opcode::FpExt]));
    LLVMIsAFPToSIInst(Class::Opcodes(&[Opcode::FpToSi]));
    LLVMIsAFPToUIInst(Class::Opcodes(&[Opcode::FpToUi]));
    LLVMIsAFPTruncInst(Class::Opcodes(&[Opcode::FpTrunc]));
    LLVMIsAFenceInst(Class::Opcodes(&[Opcode::Fence]));
    LLVMIsAFreezeInst(Class::Opcodes(&[Opcode::Freeze]));
    LLVMIsAFuncletPadInst(Class::Opcodes(&[Opcode::CatchPad, Opcode::CleanupPad]));
    LLVMIsAGetElementPtrInst(Class::Opcodes(&[Opcode::GetElementPtr]));
    LLVMIsAICmpInst(Class::Opcodes(&[Opcode::ICmp]));
    LLVMIsAIndirectBrInst(Class::Opcodes(&[Opcode::IndirectBr]));
    LLVMIsAInsertElementInst(Class::Opcodes(&[Opcode::InsertElement]));
    LLVMIsAInsertValueInst(Class::Opcodes(&[Opcode::InsertValue]));
    LLVMIsAIntToPtrInst(Class::Opcodes(&[Opcode::IntToPtr]));
    LLVMIsAInvokeInst(Class::Opcodes(&[Opcode::Invoke]));
    LLVMIsALandingPadInst(Class::Opcodes(&[Opcode::LandingPad]));
    LLVMIsALoadInst(Class::Opcodes(&[Opcode::Load]));
    LLVMIsAPHINode(Class::Opcodes(&[Opcode::Phi]));
    LLVMIsAPtrToIntInst(Class::Opcodes(&[Opcode::PtrToInt]));
    LLVMIsAResumeInst(Class::Opcodes(&[Opcode::Resume]));
    LLVMIsAReturnInst(Class::Opcodes(&[Opcode::Ret]));
    LLVMIsASExtInst(Class::Opcodes(&[Opcode::SExt]));
    LLVMIsASIToFPInst(Class::Opcodes(&[Opcode::SiToFp]));
    LLVMIsASelectInst(Class::Opcodes(&[Opcode::Select]));
    LLVMIsAShuffleVectorInst(Class::Opcodes(&[Opcode::ShuffleVector]));
    LLVMIsAStoreInst(Class::Opcodes(&[Opcode::Store]));
    LLVMIsASwitchInst(Class::Opcodes(&[Opcode::Switch]));
    LLVMIsATruncInst(Class::Opcodes(&[Opcode::Trunc]));
    LLVMIsAUIToFPInst(Class::Opcodes(&[Opcode::UiToFp]));
    LLVMIsAUnaryOperator(Class::Opcodes(&[Opcode::FNeg]));
    LLVMIsAUnreachableInst(Class::Opcodes(&[Opcode::Unreachable]));
    LLVMIsAVAArgInst(Class::Opcodes(&[Opcode::VaArg]));
    LLVMIsAZExtInst(Class::Opcodes(&[Opcode::ZExt]));
    LLVMIsAIntrinsicInst(Class::Calls(&["llvm."]));
    LLVMIsADbgInfoIntrinsic(Class::Calls(&["llvm.dbg."]));
    LLVMIsADbgVariableIntrinsic(Class::Calls(&["llvm.dbg.declare", "llvm.dbg.value"]));
    LLVMIsADbgDeclareInst(Class::Calls(&["llvm.dbg.declare"]));
    LLVMIsADbgLabelInst(Class::Calls(&["llvm.dbg.label"]));
    LLVMIsAMemIntrinsic(Class::Calls(&["llvm.memcpy.", "llvm.memmove.", "llvm.memset."]));
    LLVMIsAMemCpyInst(Class::Calls(&["llvm.memcpy."]));
    LLVMIsAMemMoveInst(Class::Calls(&["llvm.memmove."]));
    LLVMIsAMemSetInst(Class::Calls(&["llvm.memset."]));
}

pub(crate) fn is_unary(opcode: Opcode) -> bool {
    use Opcode::*;
    opcode.is_cast() || matches!(opcode, FNeg | Alloca | Load | VaArg | ExtractValue | Freeze)
}

pub fn LLVMIsConstant(cx: &Context, value: Value) -> bool {
    value
        .as_constant()
        .is_some_and(|it| !matches!(cx.ir.constant(it), ConstantKind::InlineAsm(_)))
}

pub fn LLVMIsAConstant(cx: &Context, value: Option<Value>) -> Option<Value> {
    value.filter(|&it| LLVMIsConstant(cx, it))
}

pub fn LLVMIsAUser(cx: &Context, value: Option<Value>) -> Option<Value> {
    value.filter(|&it| LLVMIsConstant(cx, it) || cx.instruction(it).is_some())
}

pub fn LLVMIsAGlobalValue(value: Option<Value>) -> Option<Value> {
    value.filter(|it| it.as_global().is_some())
}

pub fn LLVMIsUndef(cx: &Context, value: Value) -> bool {
    cx.ir.is_undefined(value)
}

pub fn LLVMIsPoison(cx: &Context, value: Value) -> bool {
    LLVMGetValueKind(cx, value) == LLVMPoisonValueValueKind
}

pub fn LLVMIsNull(cx: &Context, value: Value) -> bool {
    value.as_constant().is_some_and(|it| cx.ir.is_zero(it))
}

pub fn LLVMIsAValueAsMetadata(cx: &Context, value: Option<Value>) -> Option<Value> {
    value.filter(|it| match it.kind() {
        ValueKind::Metadata(id) => cx.ir.metadata.constant(id).is_some(),
        kind => matches!(kind, ValueKind::Wrapped(_)),
    })
}

pub fn LLVMIsAMDString(cx: &Context, value: Option<Value>) -> Option<Value> {
    cx.ir.metadata.string(value?.as_metadata()?).and(value)
}

pub fn LLVMIsAMDNode(cx: &Context, value: Option<Value>) -> Option<Value> {
    value.filter(|&it| cx.type_of(it) == Type::METADATA && LLVMIsAMDString(cx, value).is_none())
}
