//! The table: LLVM 22's target-independent intrinsics, and the target ones that we compile.
//!
//! A row is the variant, the name after `llvm.`, the parameters, the results and the traits. Rows
//! are sorted by name. Variants leave out the word "experimental".

use super::pattern::Pattern::*;
use super::pattern::{DOUBLE, I1, I8, I16, I32, I64, METADATA, PTR, TOKEN};
use super::{Promises, Row, Traits};

macro_rules! intrinsics {
    ($(
        $variant:ident $name:literal ($($parameter:expr $(=> $($promise:ident)|+)?),*)
        -> ($($result:expr),* $(=> $($result_promise:ident)|+)?) $($trait:ident)|*;
    )*) => {
        /// An intrinsic that the table knows.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Intrinsic {
            $(#[doc = concat!("`llvm.", $name, "`")] $variant,)*
        }

        impl Intrinsic {
            /// Every intrinsic, sorted by name.
            pub const ALL: &[Self] = &[$(Self::$variant),*];
        }

        pub(super) static ROWS: &[Row] = &[$(Row {
            name: concat!("llvm.", $name),
            parameters: &[$(($parameter, Promises::empty()$($(.union(Promises::$promise))+)?)),*],
            results: &[$($result),*],
            result_promises: Promises::empty()$($(.union(Promises::$result_promise))+)?,
            traits: Traits::empty()$(.union(Traits::$trait))*,
        }),*];
    };
}

intrinsics! {
    Abs "abs" (Same(0), I1 => IMMARG) -> (AnyInt) PURE | SPECULATABLE;
    Acos "acos" (Same(0)) -> (AnyFloat) PURE | SPECULATABLE;
    AddressOfReturnAddress "addressofreturnaddress" () -> (AnyPointer) PURE;
    AdjustTrampoline "adjust.trampoline" (PTR) -> (PTR) TAME | ARGUMENTS | READS;
    AllocTokenId "alloc.token.id" (METADATA) -> (AnyInt => NO_UNDEF) PURE;
    AllowRuntimeCheck "allow.runtime.check" (METADATA) -> (I1 => NO_UNDEF) TAME | HIDDEN;
    AllowSanitizeAddress "allow.sanitize.address" () -> (I1 => NO_UNDEF) TAME | HIDDEN;
    AllowSanitizeHwaddress "allow.sanitize.hwaddress" () -> (I1 => NO_UNDEF) TAME | HIDDEN;
    AllowSanitizeMemory "allow.sanitize.memory" () -> (I1 => NO_UNDEF) TAME | HIDDEN;
    AllowSanitizeThread "allow.sanitize.thread" () -> (I1 => NO_UNDEF) TAME | HIDDEN;
    AllowUbsanCheck "allow.ubsan.check" (I8 => IMMARG) -> (I1 => NO_UNDEF) TAME | HIDDEN;
    Annotation "annotation" (Same(0), AnyPointer, Same(1), I32) -> (AnyInt) TAME | HIDDEN;
    ArithmeticFence "arithmetic.fence" (Same(0)) -> (AnyFloat) MATH;
    AsanCheckMemaccess "asan.check.memaccess" (PTR, I32 => IMMARG) -> ();
    Asin "asin" (Same(0)) -> (AnyFloat) PURE | SPECULATABLE;
    Assume "assume" (I1 => NO_UNDEF) -> () TAME | HIDDEN | WRITES;
    Atan "atan" (Same(0)) -> (AnyFloat) PURE | SPECULATABLE;
    Atan2 "atan2" (Same(0), Same(0)) -> (AnyFloat) PURE | SPECULATABLE;
    BitReverse "bitreverse" (Same(0)) -> (AnyInt) MATH;
    BSwap "bswap" (Same(0)) -> (AnyInt) MATH;
    CallPreallocatedArg "call.preallocated.arg" (TOKEN, I32 => IMMARG) -> (PTR) TAME;
    CallPreallocatedSetup "call.preallocated.setup" (I32 => IMMARG) -> (TOKEN) TAME;
    CallPreallocatedTeardown "call.preallocated.teardown" (TOKEN) -> () TAME;
    CallBrLandingPad "callbr.landingpad" (Same(0)) -> (Any) NO_MERGE;
    Canonicalize "canonicalize" (Same(0)) -> (AnyFloat) MATH;
    Ceil "ceil" (Same(0)) -> (AnyFloat) MATH;
    ClearCache "clear_cache" (PTR, PTR) -> ();
    Clmul "clmul" (Same(0), Same(0)) -> (AnyInt) MATH;
    CodeviewAnnotation "codeview.annotation" (METADATA) -> () TAME | HIDDEN | NO_DUPLICATE;
    ConvertFromFp16 "convert.from.fp16" (I16) -> (AnyFloat) PURE;
    ConvertToFp16 "convert.to.fp16" (AnyFloat) -> (I16) PURE;
    CopySign "copysign" (Same(0), Same(0)) -> (AnyFloat) MATH;
    CoroAlign "coro.align" () -> (AnyInt) NO_MEMORY;
    CoroAlloc "coro.alloc" (TOKEN) -> (I1);
    CoroAllocaAlloc "coro.alloca.alloc" (AnyInt, I32) -> (TOKEN);
    CoroAllocaFree "coro.alloca.free" (TOKEN) -> ();
    CoroAllocaGet "coro.alloca.get" (TOKEN) -> (PTR);
    CoroAsyncContextAlloc "coro.async.context.alloc" (PTR, PTR) -> (PTR);
    CoroAsyncContextDealloc "coro.async.context.dealloc" (PTR) -> ();
    CoroAsyncResume "coro.async.resume" () -> (PTR) NO_MERGE;
    CoroAsyncSizeReplace "coro.async.size.replace" (PTR, PTR) -> ();
    CoroAwaitSuspendBool "coro.await.suspend.bool" (PTR, PTR, PTR) -> (I1) THROWS;
    CoroAwaitSuspendHandle "coro.await.suspend.handle" (PTR, PTR, PTR) -> () THROWS;
    CoroAwaitSuspendVoid "coro.await.suspend.void" (PTR, PTR, PTR) -> () THROWS;
    CoroBegin "coro.begin" (TOKEN, PTR => WRITE_ONLY) -> (PTR);
    CoroBeginCustomAbi "coro.begin.custom.abi" (TOKEN, PTR => WRITE_ONLY, I32) -> (PTR);
    CoroDestroy "coro.destroy" (PTR) -> () THROWS;
    CoroDone "coro.done" (PTR => READ_ONLY | NO_CAPTURE) -> (I1) ARGUMENTS;
    CoroEnd "coro.end" (PTR, I1, TOKEN) -> ();
    CoroEndAsync "coro.end.async" (PTR, I1, More) -> ();
    CoroEndResults "coro.end.results" (More) -> (TOKEN);
    CoroFrame "coro.frame" () -> (PTR) NO_MEMORY;
    CoroFree "coro.free" (TOKEN, PTR => READ_ONLY | NO_CAPTURE) -> (PTR) ARGUMENTS | READS;
    CoroId "coro.id" (I32, PTR => READ_NONE, PTR => READ_ONLY | NO_CAPTURE, PTR) -> (TOKEN)
        TAME | ARGUMENTS | READS;
    CoroIdAsync "coro.id.async" (I32, I32, I32, PTR) -> (TOKEN);
    CoroIdRetcon "coro.id.retcon" (I32, I32, PTR, PTR, PTR, PTR) -> (TOKEN);
    CoroIdRetconOnce "coro.id.retcon.once" (I32, I32, PTR, PTR, PTR, PTR) -> (TOKEN);
    CoroIsInRamp "coro.is_in_ramp" () -> (I1) NO_MEMORY;
    CoroNoop "coro.noop" () -> (PTR) NO_MEMORY;
    CoroPrepareAsync "coro.prepare.async" (PTR) -> (PTR) NO_MEMORY;
    CoroPrepareRetcon "coro.prepare.retcon" (PTR) -> (PTR) NO_MEMORY;
    CoroPromise "coro.promise" (PTR => NO_CAPTURE, I32, I1) -> (PTR) NO_MEMORY;
    CoroResume "coro.resume" (PTR) -> () THROWS;
    CoroSave "coro.save" (PTR) -> (TOKEN) NO_MERGE;
    CoroSize "coro.size" () -> (AnyInt) NO_MEMORY;
    CoroSubfnAddr "coro.subfn.addr" (PTR => READ_ONLY | NO_CAPTURE, I8) -> (PTR)
        TAME | ARGUMENTS | READS;
    CoroSuspend "coro.suspend" (TOKEN, I1) -> (I8);
    CoroSuspendAsync "coro.suspend.async" (I32, PTR, PTR, More) -> (Any) NO_MERGE;
    CoroSuspendRetcon "coro.suspend.retcon" (More) -> (Any);
    Cos "cos" (Same(0)) -> (AnyFloat) MATH;
    Cosh "cosh" (Same(0)) -> (AnyFloat) PURE | SPECULATABLE;
    Ctlz "ctlz" (Same(0), I1 => IMMARG) -> (AnyInt) PURE | SPECULATABLE;
    Ctpop "ctpop" (Same(0)) -> (AnyInt) MATH;
    Cttz "cttz" (Same(0), I1 => IMMARG) -> (AnyInt) PURE | SPECULATABLE;
    DbgAssign "dbg.assign" (METADATA, METADATA, METADATA, METADATA, METADATA, METADATA) -> ()
        PURE | SPECULATABLE;
    DbgDeclare "dbg.declare" (METADATA, METADATA, METADATA) -> () PURE | SPECULATABLE;
    DbgLabel "dbg.label" (METADATA) -> () PURE | SPECULATABLE;
    DbgValue "dbg.value" (METADATA, METADATA, METADATA) -> () PURE | SPECULATABLE;
    DebugTrap "debugtrap" () -> ();
    DoNothing "donothing" () -> () PURE;
    EhDwarfCfa "eh.dwarf.cfa" (I32) -> (PTR);
    EhExceptionCode "eh.exceptioncode" (TOKEN) -> (I32) NO_MEMORY;
    EhExceptionPointer "eh.exceptionpointer" (TOKEN) -> (AnyPointer) NO_MEMORY;
    EhRecoverfp "eh.recoverfp" (PTR, PTR) -> (PTR) PURE;
    EhReturnI32 "eh.return.i32" (I32, PTR) -> ();
    EhReturnI64 "eh.return.i64" (I64, PTR) -> ();
    EhSjljCallsite "eh.sjlj.callsite" (I32 => IMMARG) -> () NO_MEMORY;
    EhSjljFunctioncontext "eh.sjlj.functioncontext" (PTR) -> ();
    EhSjljLongjmp "eh.sjlj.longjmp" (PTR) -> () NO_RETURN;
    EhSjljLsda "eh.sjlj.lsda" () -> (PTR) NO_MEMORY;
    EhSjljSetjmp "eh.sjlj.setjmp" (PTR) -> (I32);
    EhSjljSetupDispatch "eh.sjlj.setup.dispatch" () -> ();
    EhTypeIdFor "eh.typeid.for" (AnyPointer) -> (I32) NO_MEMORY;
    EhUnwindInit "eh.unwind.init" () -> ();
    Exp "exp" (Same(0)) -> (AnyFloat) MATH;
    Exp10 "exp10" (Same(0)) -> (AnyFloat) MATH;
    Exp2 "exp2" (Same(0)) -> (AnyFloat) MATH;
    Expect "expect" (Same(0), Same(0)) -> (AnyInt) PURE;
    ExpectWithProbability "expect.with.probability" (Same(0), Same(0), DOUBLE => IMMARG) -> (AnyInt)
        PURE;
    ConstrainedAcos "experimental.constrained.acos" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedAsin "experimental.constrained.asin" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedAtan "experimental.constrained.atan" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedAtan2 "experimental.constrained.atan2" (Same(0), Same(0), METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedCeil "experimental.constrained.ceil" (Same(0), METADATA) -> (AnyFloat) CONSTRAINED;
    ConstrainedCos "experimental.constrained.cos" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedCosh "experimental.constrained.cosh" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedExp "experimental.constrained.exp" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedExp2 "experimental.constrained.exp2" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedFAdd "experimental.constrained.fadd" (Same(0), Same(0), METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedFCmp "experimental.constrained.fcmp" (AnyFloat, Same(0), METADATA, METADATA) ->
        (Mask(0)) CONSTRAINED;
    ConstrainedFCmpSignaling "experimental.constrained.fcmps" (AnyFloat, Same(0), METADATA,
        METADATA) -> (Mask(0)) CONSTRAINED;
    ConstrainedFDiv "experimental.constrained.fdiv" (Same(0), Same(0), METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedFloor "experimental.constrained.floor" (Same(0), METADATA) -> (AnyFloat) CONSTRAINED;
    ConstrainedFma "experimental.constrained.fma" (Same(0), Same(0), Same(0), METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedFMul "experimental.constrained.fmul" (Same(0), Same(0), METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedFMulAdd "experimental.constrained.fmuladd" (Same(0), Same(0), Same(0), METADATA,
        METADATA) -> (AnyFloat) CONSTRAINED;
    ConstrainedFpExt "experimental.constrained.fpext" (AnyFloat, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedFpToSi "experimental.constrained.fptosi" (AnyFloat, METADATA) -> (AnyInt)
        CONSTRAINED;
    ConstrainedFpToUi "experimental.constrained.fptoui" (AnyFloat, METADATA) -> (AnyInt)
        CONSTRAINED;
    ConstrainedFpTrunc "experimental.constrained.fptrunc" (AnyFloat, METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedFRem "experimental.constrained.frem" (Same(0), Same(0), METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedFSub "experimental.constrained.fsub" (Same(0), Same(0), METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedLdexp "experimental.constrained.ldexp" (Same(0), AnyInt, METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedLlRint "experimental.constrained.llrint" (AnyFloat, METADATA, METADATA) -> (AnyInt)
        CONSTRAINED;
    ConstrainedLlRound "experimental.constrained.llround" (AnyFloat, METADATA) -> (AnyInt)
        CONSTRAINED;
    ConstrainedLog "experimental.constrained.log" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedLog10 "experimental.constrained.log10" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedLog2 "experimental.constrained.log2" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedLRint "experimental.constrained.lrint" (AnyFloat, METADATA, METADATA) -> (AnyInt)
        CONSTRAINED;
    ConstrainedLRound "experimental.constrained.lround" (AnyFloat, METADATA) -> (AnyInt)
        CONSTRAINED;
    ConstrainedMaximum "experimental.constrained.maximum" (Same(0), Same(0), METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedMaxNum "experimental.constrained.maxnum" (Same(0), Same(0), METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedMinimum "experimental.constrained.minimum" (Same(0), Same(0), METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedMinNum "experimental.constrained.minnum" (Same(0), Same(0), METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedNearbyInt "experimental.constrained.nearbyint" (Same(0), METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedPow "experimental.constrained.pow" (Same(0), Same(0), METADATA, METADATA) ->
        (AnyFloat) CONSTRAINED;
    ConstrainedPowi "experimental.constrained.powi" (Same(0), I32, METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedRint "experimental.constrained.rint" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedRound "experimental.constrained.round" (Same(0), METADATA) -> (AnyFloat) CONSTRAINED;
    ConstrainedRoundEven "experimental.constrained.roundeven" (Same(0), METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedSin "experimental.constrained.sin" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedSinh "experimental.constrained.sinh" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedSiToFp "experimental.constrained.sitofp" (AnyInt, METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedSqrt "experimental.constrained.sqrt" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedTan "experimental.constrained.tan" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedTanh "experimental.constrained.tanh" (Same(0), METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConstrainedTrunc "experimental.constrained.trunc" (Same(0), METADATA) -> (AnyFloat) CONSTRAINED;
    ConstrainedUiToFp "experimental.constrained.uitofp" (AnyInt, METADATA, METADATA) -> (AnyFloat)
        CONSTRAINED;
    ConvergenceAnchor "experimental.convergence.anchor" () -> (TOKEN) PURE | CONVERGENT;
    ConvergenceEntry "experimental.convergence.entry" () -> (TOKEN) PURE | CONVERGENT;
    ConvergenceLoop "experimental.convergence.loop" () -> (TOKEN) PURE | CONVERGENT;
    CttzElts "experimental.cttz.elts" (AnyVector, I1 => IMMARG) -> (AnyInt) PURE | SPECULATABLE;
    Deoptimize "experimental.deoptimize" (More) -> (Any) THROWS;
    GcGetPointerBase "experimental.gc.get.pointer.base" (AnyPointer => READ_NONE | NO_CAPTURE) ->
        (AnyPointer) PURE;
    GcGetPointerOffset "experimental.gc.get.pointer.offset" (AnyPointer => READ_NONE | NO_CAPTURE)
        -> (I64) PURE;
    GcRelocate "experimental.gc.relocate" (TOKEN, I32 => IMMARG, I32 => IMMARG) -> (Any) PURE;
    GcResult "experimental.gc.result" (TOKEN) -> (Any) PURE;
    GcStatepoint "experimental.gc.statepoint" (I64 => IMMARG, I32 => IMMARG, AnyPointer,
        I32 => IMMARG, I32 => IMMARG, More) -> (TOKEN) THROWS;
    GetVectorLength "experimental.get.vector.length" (AnyInt, I32 => IMMARG, I1 => IMMARG) -> (I32)
        PURE | SPECULATABLE;
    Guard "experimental.guard" (I1, More) -> () THROWS;
    MemSetPattern "experimental.memset.pattern" (AnyPointer => NO_CAPTURE | WRITE_ONLY, Any, AnyInt,
        I1 => IMMARG) -> () ARGUMENTS | NO_CALLBACK | NO_FREE | WILL_RETURN | WRITES;
    NoAliasScopeDecl "experimental.noalias.scope.decl" (METADATA) -> () TAME | HIDDEN;
    Patchpoint "experimental.patchpoint" (I64 => IMMARG, I32 => IMMARG, PTR, I32 => IMMARG, More) ->
        (Any) THROWS;
    PatchpointVoid "experimental.patchpoint.void" (I64 => IMMARG, I32 => IMMARG, PTR, I32 => IMMARG,
        More) -> () THROWS;
    StackMap "experimental.stackmap" (I64 => IMMARG, I32 => IMMARG, More) -> () TAME | THROWS;
    VectorCompress "experimental.vector.compress" (Same(0), Mask(0), Same(0)) -> (AnyVector) PURE;
    VectorExtractLastActive "experimental.vector.extract.last.active" (AnyVector, Mask(0), Lane(0))
        -> (Lane(0)) PURE | SPECULATABLE;
    VectorHistogramAdd "experimental.vector.histogram.add" (AnyVector, AnyInt, Mask(0)) -> ()
        TAME | ARGUMENTS;
    VectorHistogramUAddSat "experimental.vector.histogram.uadd.sat" (AnyVector, AnyInt, Mask(0)) ->
        () TAME | ARGUMENTS;
    VectorHistogramUMax "experimental.vector.histogram.umax" (AnyVector, AnyInt, Mask(0)) -> ()
        TAME | ARGUMENTS;
    VectorHistogramUMin "experimental.vector.histogram.umin" (AnyVector, AnyInt, Mask(0)) -> ()
        TAME | ARGUMENTS;
    VectorMatch "experimental.vector.match" (AnyVector, AnyVector, Mask(0)) -> (Mask(0))
        PURE | SPECULATABLE;
    VpReverse "experimental.vp.reverse" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpSplice "experimental.vp.splice" (Same(0), Same(0), I32 => IMMARG, Mask(0), I32, I32) ->
        (AnyVector) PURE | SPECULATABLE;
    VpStridedLoad "experimental.vp.strided.load" (AnyPointer => NO_CAPTURE, AnyInt, Mask(0), I32) ->
        (AnyVector) TAME | ARGUMENTS | READS;
    VpStridedStore "experimental.vp.strided.store" (AnyVector, AnyPointer => NO_CAPTURE, AnyInt,
        Mask(0), I32) -> () TAME | ARGUMENTS | WRITES;
    WidenableCondition "experimental.widenable.condition" () -> (I1 => NO_UNDEF)
        TAME | HIDDEN | SPECULATABLE;
    FAbs "fabs" (Same(0)) -> (AnyFloat) MATH;
    FakeUse "fake.use" (More) -> () TAME | HIDDEN;
    Floor "floor" (Same(0)) -> (AnyFloat) MATH;
    Fma "fma" (Same(0), Same(0), Same(0)) -> (AnyFloat) MATH;
    FMulAdd "fmuladd" (Same(0), Same(0), Same(0)) -> (AnyFloat) MATH;
    FpToSiSat "fptosi.sat" (AnyFloat) -> (AnyInt) MATH;
    FpToUiSat "fptoui.sat" (AnyFloat) -> (AnyInt) MATH;
    FpTruncRound "fptrunc.round" (AnyFloat, METADATA) -> (AnyFloat) MATH;
    FrameAddress "frameaddress" (I32 => IMMARG) -> (AnyPointer) PURE;
    Frexp "frexp" (Same(0)) -> (AnyFloat, AnyInt) MATH;
    FShl "fshl" (Same(0), Same(0), Same(0)) -> (AnyInt) MATH;
    FShr "fshr" (Same(0), Same(0), Same(0)) -> (AnyInt) MATH;
    GcRead "gcread" (PTR, PTR) -> (PTR) ARGUMENTS | READS;
    GcRoot "gcroot" (PTR, PTR) -> ();
    GcWrite "gcwrite" (PTR, PTR => NO_CAPTURE, PTR => NO_CAPTURE) -> () ARGUMENTS;
    GetActiveLaneMask "get.active.lane.mask" (AnyInt, Same(1)) -> (AnyVector) PURE | SPECULATABLE;
    GetDynamicAreaOffset "get.dynamic.area.offset" () -> (AnyInt) TAME;
    GetFpEnv "get.fpenv" () -> (AnyInt) TAME | HIDDEN;
    GetFpMode "get.fpmode" () -> (AnyInt) TAME | HIDDEN;
    GetRounding "get.rounding" () -> (I32) TAME | HIDDEN;
    HwasanCheckMemaccess "hwasan.check.memaccess" (PTR, PTR, I32 => IMMARG) -> ();
    HwasanCheckMemaccessFixedshadow "hwasan.check.memaccess.fixedshadow" (PTR, I32 => IMMARG,
        I64 => IMMARG) -> ();
    HwasanCheckMemaccessShortgranules "hwasan.check.memaccess.shortgranules" (PTR, PTR,
        I32 => IMMARG) -> ();
    HwasanCheckMemaccessShortgranulesFixedshadow "hwasan.check.memaccess.shortgranules.fixedshadow"
        (PTR, I32 => IMMARG, I64 => IMMARG) -> ();
    IcallBranchFunnel "icall.branch.funnel" (More) -> () TAME;
    InitTrampoline "init.trampoline" (PTR => NO_CAPTURE | WRITE_ONLY, PTR => READ_NONE,
        PTR => READ_NONE) -> () TAME | ARGUMENTS;
    InstrprofCallsite "instrprof.callsite" (PTR, I64, I32, I32, PTR) -> ();
    InstrprofCover "instrprof.cover" (PTR, I64, I32, I32) -> ();
    InstrprofIncrement "instrprof.increment" (PTR, I64, I32, I32) -> ();
    InstrprofIncrementStep "instrprof.increment.step" (PTR, I64, I32, I32, I64) -> ();
    InstrprofMcdcParameters "instrprof.mcdc.parameters" (PTR, I64, I32) -> ();
    InstrprofMcdcTvbitmapUpdate "instrprof.mcdc.tvbitmap.update" (PTR, I64, I32, PTR) -> ();
    InstrprofTimestamp "instrprof.timestamp" (PTR, I64, I32, I32) -> ();
    InstrprofValueProfile "instrprof.value.profile" (PTR, I64, I64, I32, I32) -> ();
    InvariantEnd "invariant.end" (PTR, I64 => IMMARG, AnyPointer => NO_CAPTURE) -> ()
        TAME | ARGUMENTS;
    InvariantStart "invariant.start" (I64 => IMMARG, AnyPointer => NO_CAPTURE) -> (PTR)
        TAME | ARGUMENTS;
    IsConstant "is.constant" (Any) -> (I1) PURE | CONVERGENT;
    IsFpClass "is.fpclass" (AnyFloat, I32 => IMMARG) -> (Mask(0)) MATH;
    LaunderInvariantGroup "launder.invariant.group" (Same(0)) -> (AnyPointer)
        TAME | HIDDEN | SPECULATABLE;
    Ldexp "ldexp" (Same(0), AnyInt) -> (AnyFloat) MATH;
    LifetimeEnd "lifetime.end" (AnyPointer => NO_CAPTURE) -> () TAME | ARGUMENTS;
    LifetimeStart "lifetime.start" (AnyPointer => NO_CAPTURE) -> () TAME | ARGUMENTS;
    LlRint "llrint" (AnyFloat) -> (AnyInt) MATH;
    LlRound "llround" (AnyFloat) -> (AnyInt) MATH;
    LoadRelative "load.relative" (PTR, AnyInt) -> (PTR) TAME | ARGUMENTS | READS;
    LocalAddress "localaddress" () -> (PTR) PURE;
    LocalEscape "localescape" (More) -> () TAME;
    LocalRecover "localrecover" (PTR, PTR, I32 => IMMARG) -> (PTR) PURE;
    Log "log" (Same(0)) -> (AnyFloat) MATH;
    Log10 "log10" (Same(0)) -> (AnyFloat) MATH;
    Log2 "log2" (Same(0)) -> (AnyFloat) MATH;
    LoopDecrement "loop.decrement" (AnyInt) -> (I1) TAME | NO_DUPLICATE;
    LoopDecrementReg "loop.decrement.reg" (Same(0), Same(0)) -> (AnyInt) TAME | NO_DUPLICATE;
    LoopDependenceRawMask "loop.dependence.raw.mask" (PTR, PTR, I64 => IMMARG) -> (AnyVector) PURE;
    LoopDependenceWarMask "loop.dependence.war.mask" (PTR, PTR, I64 => IMMARG) -> (AnyVector) PURE;
    LRint "lrint" (AnyFloat) -> (AnyInt) MATH;
    LRound "lround" (AnyFloat) -> (AnyInt) MATH;
    MaskedCompressStore "masked.compressstore" (AnyVector, PTR => NO_CAPTURE, Mask(0)) -> ()
        TAME | ARGUMENTS | WRITES;
    MaskedExpandLoad "masked.expandload" (PTR => NO_CAPTURE, Mask(0), Same(0)) -> (AnyVector)
        TAME | READS;
    MaskedGather "masked.gather" (AnyPointers(0), Mask(0), Same(0)) -> (AnyVector) TAME | READS;
    MaskedLoad "masked.load" (AnyPointer => NO_CAPTURE, Mask(0), Same(0)) -> (AnyVector)
        TAME | ARGUMENTS | READS;
    MaskedScatter "masked.scatter" (AnyVector, AnyPointers(0), Mask(0)) -> () TAME | WRITES;
    MaskedStore "masked.store" (AnyVector, AnyPointer => NO_CAPTURE, Mask(0)) -> ()
        TAME | ARGUMENTS | WRITES;
    MatrixColumnMajorLoad "matrix.column.major.load" (PTR => NO_CAPTURE, AnyInt, I1 => IMMARG,
        I32 => IMMARG, I32 => IMMARG) -> (AnyVector) TAME | ARGUMENTS | READS;
    MatrixColumnMajorStore "matrix.column.major.store" (AnyVector, PTR => WRITE_ONLY | NO_CAPTURE,
        AnyInt, I1 => IMMARG, I32 => IMMARG, I32 => IMMARG) -> () TAME | ARGUMENTS | WRITES;
    MatrixMultiply "matrix.multiply" (AnyVector, AnyVector, I32 => IMMARG, I32 => IMMARG,
        I32 => IMMARG) -> (AnyVector) PURE | SPECULATABLE;
    MatrixTranspose "matrix.transpose" (Same(0), I32 => IMMARG, I32 => IMMARG) -> (AnyVector)
        PURE | SPECULATABLE;
    Maximum "maximum" (Same(0), Same(0)) -> (AnyFloat) MATH;
    MaximumNum "maximumnum" (Same(0), Same(0)) -> (AnyFloat) MATH;
    MaxNum "maxnum" (Same(0), Same(0)) -> (AnyFloat) MATH;
    MemCpy "memcpy" (AnyPointer => NO_CAPTURE | NO_ALIAS | WRITE_ONLY,
        AnyPointer => NO_CAPTURE | NO_ALIAS | READ_ONLY, AnyInt, I1 => IMMARG) -> ()
        ARGUMENTS | NO_CALLBACK | NO_FREE | WILL_RETURN;
    MemCpyElementUnorderedAtomic "memcpy.element.unordered.atomic"
        (AnyPointer => NO_CAPTURE | WRITE_ONLY, AnyPointer => NO_CAPTURE | READ_ONLY, AnyInt,
        I32 => IMMARG) -> () ARGUMENTS | NO_SYNC | WILL_RETURN;
    MemCpyInline "memcpy.inline" (AnyPointer => NO_CAPTURE | NO_ALIAS | WRITE_ONLY,
        AnyPointer => NO_CAPTURE | NO_ALIAS | READ_ONLY, AnyInt, I1 => IMMARG) -> ()
        ARGUMENTS | NO_CALLBACK | NO_FREE | WILL_RETURN;
    MemMove "memmove" (AnyPointer => NO_CAPTURE | WRITE_ONLY, AnyPointer => NO_CAPTURE | READ_ONLY,
        AnyInt, I1 => IMMARG) -> () ARGUMENTS | NO_CALLBACK | NO_FREE | WILL_RETURN;
    MemMoveElementUnorderedAtomic "memmove.element.unordered.atomic"
        (AnyPointer => NO_CAPTURE | WRITE_ONLY, AnyPointer => NO_CAPTURE | READ_ONLY, AnyInt,
        I32 => IMMARG) -> () ARGUMENTS | NO_SYNC | WILL_RETURN;
    MemSet "memset" (AnyPointer => NO_CAPTURE | WRITE_ONLY, I8, AnyInt, I1 => IMMARG) -> ()
        ARGUMENTS | NO_CALLBACK | NO_FREE | WILL_RETURN | WRITES;
    MemSetElementUnorderedAtomic "memset.element.unordered.atomic"
        (AnyPointer => NO_CAPTURE | WRITE_ONLY, I8, AnyInt, I32 => IMMARG) -> ()
        ARGUMENTS | NO_SYNC | WILL_RETURN | WRITES;
    MemSetInline "memset.inline" (AnyPointer => NO_CAPTURE | WRITE_ONLY, I8, AnyInt, I1 => IMMARG)
        -> () ARGUMENTS | NO_CALLBACK | NO_FREE | WILL_RETURN | WRITES;
    Minimum "minimum" (Same(0), Same(0)) -> (AnyFloat) MATH;
    MinimumNum "minimumnum" (Same(0), Same(0)) -> (AnyFloat) MATH;
    MinNum "minnum" (Same(0), Same(0)) -> (AnyFloat) MATH;
    Modf "modf" (AnyFloat) -> (Same(0), Same(0)) PURE | SPECULATABLE;
    NearbyInt "nearbyint" (Same(0)) -> (AnyFloat) MATH;
    ObjcArcAnnotationBottomupBbend "objc.arc.annotation.bottomup.bbend" (PTR, PTR) -> ();
    ObjcArcAnnotationBottomupBbstart "objc.arc.annotation.bottomup.bbstart" (PTR, PTR) -> ();
    ObjcArcAnnotationTopdownBbend "objc.arc.annotation.topdown.bbend" (PTR, PTR) -> ();
    ObjcArcAnnotationTopdownBbstart "objc.arc.annotation.topdown.bbstart" (PTR, PTR) -> ();
    ObjcAutorelease "objc.autorelease" (PTR => RETURNED) -> (PTR);
    ObjcAutoreleasePoolPop "objc.autoreleasePoolPop" (PTR) -> ();
    ObjcAutoreleasePoolPush "objc.autoreleasePoolPush" () -> (PTR);
    ObjcAutoreleaseReturnValue "objc.autoreleaseReturnValue" (PTR => RETURNED) -> (PTR);
    ObjcClaimAutoreleasedReturnValue "objc.claimAutoreleasedReturnValue" (PTR) -> (PTR);
    ObjcClangArcNoopUse "objc.clang.arc.noop.use" (More) -> () TAME | HIDDEN;
    ObjcClangArcUse "objc.clang.arc.use" (More) -> ();
    ObjcCopyWeak "objc.copyWeak" (PTR, PTR) -> ();
    ObjcDestroyWeak "objc.destroyWeak" (PTR) -> ();
    ObjcInitWeak "objc.initWeak" (PTR, PTR) -> (PTR);
    ObjcLoadWeak "objc.loadWeak" (PTR) -> (PTR);
    ObjcLoadWeakRetained "objc.loadWeakRetained" (PTR) -> (PTR);
    ObjcMoveWeak "objc.moveWeak" (PTR, PTR) -> ();
    ObjcRelease "objc.release" (PTR) -> ();
    ObjcRetain "objc.retain" (PTR => RETURNED) -> (PTR);
    ObjcRetainThenAutorelease "objc.retain.autorelease" (PTR => RETURNED) -> (PTR);
    ObjcRetainAutorelease "objc.retainAutorelease" (PTR => RETURNED) -> (PTR);
    ObjcRetainAutoreleaseReturnValue "objc.retainAutoreleaseReturnValue" (PTR => RETURNED) -> (PTR);
    ObjcRetainAutoreleasedReturnValue "objc.retainAutoreleasedReturnValue" (PTR) -> (PTR);
    ObjcRetainBlock "objc.retainBlock" (PTR) -> (PTR);
    ObjcRetainedObject "objc.retainedObject" (PTR) -> (PTR);
    ObjcStoreStrong "objc.storeStrong" (PTR, PTR) -> ();
    ObjcStoreWeak "objc.storeWeak" (PTR, PTR) -> (PTR);
    ObjcSyncEnter "objc.sync.enter" (PTR) -> (I32);
    ObjcSyncExit "objc.sync.exit" (PTR) -> (I32);
    ObjcUnretainedObject "objc.unretainedObject" (PTR) -> (PTR);
    ObjcUnretainedPointer "objc.unretainedPointer" (PTR) -> (PTR);
    ObjcUnsafeClaimAutoreleasedReturnValue "objc.unsafeClaimAutoreleasedReturnValue" (PTR) -> (PTR);
    ObjectSize "objectsize" (AnyPointer, I1 => IMMARG, I1 => IMMARG, I1 => IMMARG) -> (AnyInt)
        PURE | SPECULATABLE;
    PcMarker "pcmarker" (I32) -> () TAME;
    Pow "pow" (Same(0), Same(0)) -> (AnyFloat) MATH;
    Powi "powi" (Same(0), AnyInt) -> (AnyFloat) MATH;
    Prefetch "prefetch" (AnyPointer => READ_ONLY | NO_CAPTURE, I32 => IMMARG, I32 => IMMARG,
        I32 => IMMARG) -> () TAME | ARGUMENTS | HIDDEN;
    PreserveArrayAccessIndex "preserve.array.access.index" (AnyPointer, I32 => IMMARG,
        I32 => IMMARG) -> (AnyPointer) PURE;
    PreserveStaticOffset "preserve.static.offset" (PTR => READ_NONE) -> (PTR) PURE | SPECULATABLE;
    PreserveStructAccessIndex "preserve.struct.access.index" (AnyPointer, I32 => IMMARG,
        I32 => IMMARG) -> (AnyPointer) PURE;
    PreserveUnionAccessIndex "preserve.union.access.index" (AnyPointer, I32 => IMMARG) ->
        (AnyPointer) PURE;
    ProtectedFieldPtr "protected.field.ptr" (Same(0), I64, I1 => IMMARG) -> (AnyPointer) PURE;
    PseudoProbe "pseudoprobe" (I64, I64, I32, I64) -> () TAME | HIDDEN;
    PtrAnnotation "ptr.annotation" (Same(0), AnyPointer, Same(1), I32, Same(1)) -> (AnyPointer)
        TAME | HIDDEN;
    PtrAuthAuth "ptrauth.auth" (I64, I32 => IMMARG, I64) -> (I64) NO_MEMORY;
    PtrAuthBlend "ptrauth.blend" (I64, I64) -> (I64) PURE;
    PtrAuthResign "ptrauth.resign" (I64, I32 => IMMARG, I64, I32 => IMMARG, I64) -> (I64) NO_MEMORY;
    PtrAuthSign "ptrauth.sign" (I64, I32 => IMMARG, I64) -> (I64) PURE;
    PtrAuthSignGeneric "ptrauth.sign.generic" (I64, I64) -> (I64) PURE;
    PtrAuthStrip "ptrauth.strip" (I64, I32 => IMMARG) -> (I64) PURE;
    PtrMask "ptrmask" (Same(0), AnyInt) -> (Any) MATH;
    PublicTypeTest "public.type.test" (PTR, METADATA) -> (I1) PURE | SPECULATABLE;
    ReadRegister "read_register" (METADATA) -> (AnyInt) TAME | READS;
    ReadVolatileRegister "read_volatile_register" (METADATA) -> (AnyInt);
    ReadCycleCounter "readcyclecounter" () -> (I64) TAME;
    ReadSteadyCounter "readsteadycounter" () -> (I64) TAME;
    RelocNone "reloc.none" (METADATA) -> () TAME;
    ResetFpEnv "reset.fpenv" () -> () TAME | HIDDEN;
    ResetFpMode "reset.fpmode" () -> () TAME | HIDDEN;
    ReturnAddress "returnaddress" (I32 => IMMARG) -> (PTR) PURE;
    Rint "rint" (Same(0)) -> (AnyFloat) MATH;
    Round "round" (Same(0)) -> (AnyFloat) MATH;
    RoundEven "roundeven" (Same(0)) -> (AnyFloat) MATH;
    SAddSat "sadd.sat" (Same(0), Same(0)) -> (AnyInt) MATH;
    SAddWithOverflow "sadd.with.overflow" (Same(0), Same(0)) -> (AnyInt, Mask(0)) MATH;
    SCmp "scmp" (AnyInt, Same(1)) -> (AnyInt => THREE_WAY) MATH;
    SDivFix "sdiv.fix" (Same(0), Same(0), I32 => IMMARG) -> (AnyInt) PURE;
    SDivFixSat "sdiv.fix.sat" (Same(0), Same(0), I32 => IMMARG) -> (AnyInt) PURE;
    SehScopeBegin "seh.scope.begin" () -> () NO_MEMORY;
    SehScopeEnd "seh.scope.end" () -> () NO_MEMORY;
    SehTryBegin "seh.try.begin" () -> () WILL_RETURN | WRITES;
    SehTryEnd "seh.try.end" () -> () WILL_RETURN | WRITES;
    SetFpEnv "set.fpenv" (AnyInt) -> () TAME | HIDDEN;
    SetFpMode "set.fpmode" (AnyInt) -> () TAME | HIDDEN;
    SetLoopIterations "set.loop.iterations" (AnyInt) -> () TAME | NO_DUPLICATE;
    SetRounding "set.rounding" (I32) -> () TAME | HIDDEN;
    SideEffect "sideeffect" () -> () TAME | HIDDEN;
    Sin "sin" (Same(0)) -> (AnyFloat) MATH;
    SinCos "sincos" (AnyFloat) -> (Same(0), Same(0)) PURE | SPECULATABLE;
    SinCosPi "sincospi" (AnyFloat) -> (Same(0), Same(0)) PURE | SPECULATABLE;
    Sinh "sinh" (Same(0)) -> (AnyFloat) PURE | SPECULATABLE;
    SMax "smax" (Same(0), Same(0)) -> (AnyInt) MATH;
    SMin "smin" (Same(0), Same(0)) -> (AnyInt) MATH;
    SMulFix "smul.fix" (Same(0), Same(0), I32 => IMMARG) -> (AnyInt) PURE | SPECULATABLE;
    SMulFixSat "smul.fix.sat" (Same(0), Same(0), I32 => IMMARG) -> (AnyInt) PURE | SPECULATABLE;
    SMulWithOverflow "smul.with.overflow" (Same(0), Same(0)) -> (AnyInt, Mask(0)) MATH;
    SpOnEntry "sponentry" () -> (AnyPointer) PURE;
    Sqrt "sqrt" (Same(0)) -> (AnyFloat) MATH;
    SsaCopy "ssa.copy" (Same(0) => RETURNED) -> (Any) PURE;
    SShlSat "sshl.sat" (Same(0), Same(0)) -> (AnyInt) PURE | SPECULATABLE;
    SSubSat "ssub.sat" (Same(0), Same(0)) -> (AnyInt) MATH;
    SSubWithOverflow "ssub.with.overflow" (Same(0), Same(0)) -> (AnyInt, Mask(0)) MATH;
    StackAddress "stackaddress" () -> (AnyPointer) TAME;
    StackGuard "stackguard" () -> (PTR) TAME;
    StackProtector "stackprotector" (PTR, PTR) -> () TAME;
    StackRestore "stackrestore" (AnyPointer) -> () TAME;
    StackSave "stacksave" () -> (AnyPointer) TAME;
    StartLoopIterations "start.loop.iterations" (Same(0)) -> (AnyInt) TAME | NO_DUPLICATE;
    StepVector "stepvector" () -> (AnyVector) PURE;
    StripInvariantGroup "strip.invariant.group" (Same(0)) -> (AnyPointer) PURE | SPECULATABLE;
    SwiftAsyncContextAddr "swift.async.context.addr" () -> (PTR);
    Tan "tan" (Same(0)) -> (AnyFloat) PURE | SPECULATABLE;
    Tanh "tanh" (Same(0)) -> (AnyFloat) PURE | SPECULATABLE;
    TestSetLoopIterations "test.set.loop.iterations" (AnyInt) -> (I1) TAME | NO_DUPLICATE;
    TestStartLoopIterations "test.start.loop.iterations" (Same(0)) -> (AnyInt, I1)
        TAME | NO_DUPLICATE;
    ThreadPointer "thread.pointer" () -> (AnyPointer) PURE;
    ThreadLocalAddress "threadlocal.address" (Same(0) => NON_NULL) -> (AnyPointer => NON_NULL)
        PURE | SPECULATABLE;
    Trap "trap" () -> () COLD | HIDDEN | NO_RETURN | WRITES;
    Trunc "trunc" (Same(0)) -> (AnyFloat) MATH;
    TypeCheckedLoad "type.checked.load" (PTR, I32, METADATA) -> (PTR, I1) PURE;
    TypeCheckedLoadRelative "type.checked.load.relative" (PTR, I32, METADATA) -> (PTR, I1) PURE;
    TypeTest "type.test" (PTR, METADATA) -> (I1) PURE | SPECULATABLE;
    UAddSat "uadd.sat" (Same(0), Same(0)) -> (AnyInt) MATH;
    UAddWithOverflow "uadd.with.overflow" (Same(0), Same(0)) -> (AnyInt, Mask(0)) MATH;
    UbsanTrap "ubsantrap" (I8 => IMMARG) -> () COLD | HIDDEN | NO_RETURN | WRITES;
    UCmp "ucmp" (AnyInt, Same(1)) -> (AnyInt => THREE_WAY) MATH;
    UDivFix "udiv.fix" (Same(0), Same(0), I32 => IMMARG) -> (AnyInt) PURE;
    UDivFixSat "udiv.fix.sat" (Same(0), Same(0), I32 => IMMARG) -> (AnyInt) PURE;
    UMax "umax" (Same(0), Same(0)) -> (AnyInt) MATH;
    UMin "umin" (Same(0), Same(0)) -> (AnyInt) MATH;
    UMulFix "umul.fix" (Same(0), Same(0), I32 => IMMARG) -> (AnyInt) PURE | SPECULATABLE;
    UMulFixSat "umul.fix.sat" (Same(0), Same(0), I32 => IMMARG) -> (AnyInt) PURE | SPECULATABLE;
    UMulWithOverflow "umul.with.overflow" (Same(0), Same(0)) -> (AnyInt, Mask(0)) MATH;
    UShlSat "ushl.sat" (Same(0), Same(0)) -> (AnyInt) PURE | SPECULATABLE;
    USubSat "usub.sat" (Same(0), Same(0)) -> (AnyInt) MATH;
    USubWithOverflow "usub.with.overflow" (Same(0), Same(0)) -> (AnyInt, Mask(0)) MATH;
    VaCopy "va_copy" (AnyPointer, Same(0)) -> () TAME;
    VaEnd "va_end" (AnyPointer) -> () TAME;
    VaStart "va_start" (AnyPointer) -> () TAME;
    VarAnnotation "var.annotation" (AnyPointer, AnyPointer, Same(1), I32, Same(1)) -> ()
        TAME | HIDDEN;
    VectorDeinterleave2 "vector.deinterleave2" (AnyVector) -> (Part(0, 2), Part(0, 2))
        PURE | SPECULATABLE;
    VectorDeinterleave3 "vector.deinterleave3" (AnyVector) -> (Part(0, 3), Part(0, 3), Part(0, 3))
        PURE | SPECULATABLE;
    VectorDeinterleave4 "vector.deinterleave4" (AnyVector) -> (Part(0, 4), Part(0, 4), Part(0, 4),
        Part(0, 4)) PURE | SPECULATABLE;
    VectorDeinterleave5 "vector.deinterleave5" (AnyVector) -> (Part(0, 5), Part(0, 5), Part(0, 5),
        Part(0, 5), Part(0, 5)) PURE | SPECULATABLE;
    VectorDeinterleave6 "vector.deinterleave6" (AnyVector) -> (Part(0, 6), Part(0, 6), Part(0, 6),
        Part(0, 6), Part(0, 6), Part(0, 6)) PURE | SPECULATABLE;
    VectorDeinterleave7 "vector.deinterleave7" (AnyVector) -> (Part(0, 7), Part(0, 7), Part(0, 7),
        Part(0, 7), Part(0, 7), Part(0, 7), Part(0, 7)) PURE | SPECULATABLE;
    VectorDeinterleave8 "vector.deinterleave8" (AnyVector) -> (Part(0, 8), Part(0, 8), Part(0, 8),
        Part(0, 8), Part(0, 8), Part(0, 8), Part(0, 8), Part(0, 8)) PURE | SPECULATABLE;
    VectorExtract "vector.extract" (AnyVector, I64 => IMMARG) -> (AnyVector) PURE | SPECULATABLE;
    VectorInsert "vector.insert" (Same(0), AnyVector, I64 => IMMARG) -> (AnyVector)
        PURE | SPECULATABLE;
    VectorInterleave2 "vector.interleave2" (Part(0, 2), Part(0, 2)) -> (AnyVector)
        PURE | SPECULATABLE;
    VectorInterleave3 "vector.interleave3" (Part(0, 3), Part(0, 3), Part(0, 3)) -> (AnyVector)
        PURE | SPECULATABLE;
    VectorInterleave4 "vector.interleave4" (Part(0, 4), Part(0, 4), Part(0, 4), Part(0, 4)) ->
        (AnyVector) PURE | SPECULATABLE;
    VectorInterleave5 "vector.interleave5" (Part(0, 5), Part(0, 5), Part(0, 5), Part(0, 5), Part(0,
        5)) -> (AnyVector) PURE | SPECULATABLE;
    VectorInterleave6 "vector.interleave6" (Part(0, 6), Part(0, 6), Part(0, 6), Part(0, 6), Part(0,
        6), Part(0, 6)) -> (AnyVector) PURE | SPECULATABLE;
    VectorInterleave7 "vector.interleave7" (Part(0, 7), Part(0, 7), Part(0, 7), Part(0, 7), Part(0,
        7), Part(0, 7), Part(0, 7)) -> (AnyVector) PURE | SPECULATABLE;
    VectorInterleave8 "vector.interleave8" (Part(0, 8), Part(0, 8), Part(0, 8), Part(0, 8), Part(0,
        8), Part(0, 8), Part(0, 8), Part(0, 8)) -> (AnyVector) PURE | SPECULATABLE;
    VectorPartialReduceAdd "vector.partial.reduce.add" (AnyVector, AnyVector) -> (Same(0))
        PURE | SPECULATABLE;
    VectorPartialReduceFAdd "vector.partial.reduce.fadd" (AnyFloat, AnyFloat) -> (Same(0)) PURE;
    VectorReduceAdd "vector.reduce.add" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceAnd "vector.reduce.and" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceFAdd "vector.reduce.fadd" (Lane(0), AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceFMax "vector.reduce.fmax" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceFMaximum "vector.reduce.fmaximum" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceFMin "vector.reduce.fmin" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceFMinimum "vector.reduce.fminimum" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceFMul "vector.reduce.fmul" (Lane(0), AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceMul "vector.reduce.mul" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceOr "vector.reduce.or" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceSMax "vector.reduce.smax" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceSMin "vector.reduce.smin" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceUMax "vector.reduce.umax" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceUMin "vector.reduce.umin" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReduceXor "vector.reduce.xor" (AnyVector) -> (Lane(0)) PURE | SPECULATABLE;
    VectorReverse "vector.reverse" (Same(0)) -> (AnyVector) PURE | SPECULATABLE;
    VectorSpliceLeft "vector.splice.left" (Same(0), Same(0), I32 => IMMARG) -> (AnyVector)
        PURE | SPECULATABLE;
    VectorSpliceRight "vector.splice.right" (Same(0), Same(0), I32 => IMMARG) -> (AnyVector)
        PURE | SPECULATABLE;
    VpAbs "vp.abs" (Same(0), I1, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpAdd "vp.add" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpAnd "vp.and" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpAShr "vp.ashr" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpBitReverse "vp.bitreverse" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpBSwap "vp.bswap" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpCeil "vp.ceil" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpCopySign "vp.copysign" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpCtlz "vp.ctlz" (Same(0), I1 => IMMARG, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpCtpop "vp.ctpop" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpCttz "vp.cttz" (Same(0), I1 => IMMARG, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpCttzElts "vp.cttz.elts" (AnyVector, I1 => IMMARG, Mask(1), I32) -> (AnyInt)
        PURE | SPECULATABLE;
    VpFAbs "vp.fabs" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFAdd "vp.fadd" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFCmp "vp.fcmp" (AnyVector, Same(0), METADATA, Mask(0), I32) -> (Mask(0)) PURE | SPECULATABLE;
    VpFDiv "vp.fdiv" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFloor "vp.floor" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFma "vp.fma" (Same(0), Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFMul "vp.fmul" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFMulAdd "vp.fmuladd" (Same(0), Same(0), Same(0), Mask(0), I32) -> (AnyVector)
        PURE | SPECULATABLE;
    VpFNeg "vp.fneg" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFpExt "vp.fpext" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFpToSi "vp.fptosi" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFpToUi "vp.fptoui" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFpTrunc "vp.fptrunc" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFRem "vp.frem" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFShl "vp.fshl" (Same(0), Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFShr "vp.fshr" (Same(0), Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpFSub "vp.fsub" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpGather "vp.gather" (AnyPointers(0), Mask(0), I32) -> (AnyVector) TAME | READS;
    VpICmp "vp.icmp" (AnyVector, Same(0), METADATA, Mask(0), I32) -> (Mask(0)) PURE | SPECULATABLE;
    VpIntToPtr "vp.inttoptr" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpIsFpClass "vp.is.fpclass" (AnyVector, I32 => IMMARG, Mask(0), I32) -> (Mask(0))
        PURE | SPECULATABLE;
    VpLlRint "vp.llrint" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpLoad "vp.load" (AnyPointer => NO_CAPTURE, Mask(0), I32) -> (AnyVector)
        TAME | ARGUMENTS | READS;
    VpLoadFf "vp.load.ff" (AnyPointer => NO_CAPTURE, Mask(0), I32) -> (AnyVector, I32)
        TAME | ARGUMENTS | READS;
    VpLRint "vp.lrint" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpLShr "vp.lshr" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpMaximum "vp.maximum" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpMaxNum "vp.maxnum" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpMerge "vp.merge" (Mask(0), Same(0), Same(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpMinimum "vp.minimum" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpMinNum "vp.minnum" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpMul "vp.mul" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpNearbyInt "vp.nearbyint" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpOr "vp.or" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpPtrToInt "vp.ptrtoint" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpReduceAdd "vp.reduce.add" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0)) PURE | SPECULATABLE;
    VpReduceAnd "vp.reduce.and" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0)) PURE | SPECULATABLE;
    VpReduceFAdd "vp.reduce.fadd" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0))
        PURE | SPECULATABLE;
    VpReduceFMax "vp.reduce.fmax" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0))
        PURE | SPECULATABLE;
    VpReduceFMaximum "vp.reduce.fmaximum" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0))
        PURE | SPECULATABLE;
    VpReduceFMin "vp.reduce.fmin" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0))
        PURE | SPECULATABLE;
    VpReduceFMinimum "vp.reduce.fminimum" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0))
        PURE | SPECULATABLE;
    VpReduceFMul "vp.reduce.fmul" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0))
        PURE | SPECULATABLE;
    VpReduceMul "vp.reduce.mul" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0)) PURE | SPECULATABLE;
    VpReduceOr "vp.reduce.or" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0)) PURE | SPECULATABLE;
    VpReduceSMax "vp.reduce.smax" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0))
        PURE | SPECULATABLE;
    VpReduceSMin "vp.reduce.smin" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0))
        PURE | SPECULATABLE;
    VpReduceUMax "vp.reduce.umax" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0))
        PURE | SPECULATABLE;
    VpReduceUMin "vp.reduce.umin" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0))
        PURE | SPECULATABLE;
    VpReduceXor "vp.reduce.xor" (Lane(0), AnyVector, Mask(0), I32) -> (Lane(0)) PURE | SPECULATABLE;
    VpRint "vp.rint" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpRound "vp.round" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpRoundEven "vp.roundeven" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpRoundToZero "vp.roundtozero" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpSAddSat "vp.sadd.sat" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpScatter "vp.scatter" (AnyVector, AnyPointers(0), Mask(0), I32) -> () TAME;
    VpSDiv "vp.sdiv" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE;
    VpSelect "vp.select" (Mask(0), Same(0), Same(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpSExt "vp.sext" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpShl "vp.shl" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpSiToFp "vp.sitofp" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpSMax "vp.smax" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpSMin "vp.smin" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpSqrt "vp.sqrt" (Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpSRem "vp.srem" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE;
    VpSSubSat "vp.ssub.sat" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpStore "vp.store" (AnyVector, AnyPointer => NO_CAPTURE, Mask(0), I32) -> ()
        TAME | ARGUMENTS | WRITES;
    VpSub "vp.sub" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpTrunc "vp.trunc" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpUAddSat "vp.uadd.sat" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpUDiv "vp.udiv" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE;
    VpUiToFp "vp.uitofp" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpUMax "vp.umax" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpUMin "vp.umin" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpURem "vp.urem" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE;
    VpUSubSat "vp.usub.sat" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpXor "vp.xor" (Same(0), Same(0), Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VpZExt "vp.zext" (AnyVector, Mask(0), I32) -> (AnyVector) PURE | SPECULATABLE;
    VScale "vscale" () -> (AnyInt) PURE | SPECULATABLE;
    WriteRegister "write_register" (METADATA, AnyInt) -> () NO_CALLBACK;
    X86Sse2Pause "x86.sse2.pause" () -> ();
    XrayCustomevent "xray.customevent" (PTR => NO_CAPTURE | READ_ONLY, I64) -> () WRITES;
    XrayTypedevent "xray.typedevent" (I64, PTR => NO_CAPTURE | READ_ONLY, I64) -> () WRITES;
}
