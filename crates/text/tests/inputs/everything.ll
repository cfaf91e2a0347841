source_filename = "everything.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm ".text"

%0 = type { i8 }
%pair = type <{ i32, %0 }>
%"no body" = type opaque

$group = comdat any

@0 = private unnamed_addr constant [4 x i8] c"a\\\22\00", section "strings", align 1
@pair = linkonce_odr hidden global %pair <{ i32 -1, %0 undef }>, comdat($group), !note !0
@far = external thread_local(initialexec) addrspace(1) global %"no body"
@floats = global { half, float, double, double, x86_fp80, fp128 } { half 0xH3C00, float 0x7FF8000020000000, double 1.500000e+00, double 0x3FBF9ADBB8F8DA72, x86_fp80 0xK3FFF8000000000000000, fp128 0xL00000000000000014000000000000000 }
@wide = global i200 -170141183460469231731687303715884105729
@shorts = global [2 x i16] [i16 1, i16 -2]
@offset = global i32 trunc (i64 sub (i64 ptrtoint (ptr getelementptr inbounds (i8, ptr @0, i64 1) to i64), i64 ptrtoint (ptr @wide to i64)) to i32)
@label = global ptr blockaddress(@branches, %far)

@other = weak alias i8, ptr @0

@chosen = ifunc void (), ptr @resolve

define internal ptr @resolve() {
  ret ptr null
}

declare i32 @personality(...)

; Function Attrs: allocsize(3) memory(read, argmem: readwrite) uwtable(sync)
declare noundef range(i8 -3, 7) i8 @described(ptr byval(%pair) align 4, ptr captures(address, ret: address, provenance) initializes((0, 4), (8, 12)), float nofpclass(nan pinf), i32 signext) #0

define fastcc <4 x i32> @arithmetic(i32 %a, float %"b c", <4 x i32> %v) align 16 gc "shadow-stack" {
  %1 = add nuw nsw i32 %a, 1
  %2 = or disjoint i32 %1, 2
  %3 = zext nneg i32 %2 to i64
  %4 = icmp samesign ult i64 %3, 4294967296
  %5 = fmul nnan contract float %"b c", 2.000000e+00
  %6 = fcmp fast une float %5, 0.000000e+00
  %7 = select i1 %4, <4 x i32> %v, <4 x i32> splat (i32 7)
  %8 = shufflevector <4 x i32> %7, <4 x i32> poison, <4 x i32> <i32 3, i32 poison, i32 0, i32 0>
  %9 = extractelement <4 x i32> %8, i64 0
  %10 = freeze i32 %9
  %11 = insertelement <4 x i32> %8, i32 %10, i32 1
  %12 = insertvalue { i32, [2 x i1] } zeroinitializer, i1 %6, 1, 0
  %13 = tail call <4 x i32> @llvm.smax.v4i32(<4 x i32> %11, <4 x i32> %v)
  ret <4 x i32> %13
}

define void @memory(ptr %p, i64 %n, ...) !dbg !9 {
  %slot = alloca %pair, i64 %n, align 32
    #dbg_declare(ptr %slot, !12, !DIExpression(DW_OP_plus_uconst, 4), !13)
  %field = getelementptr inbounds nuw %pair, ptr %slot, i64 0, i32 1
  %x = load atomic volatile i32, ptr %p syncscope("singlethread") acquire, align 4, !dbg !13, !range !14
    #dbg_value(!DIArgList(i32 %x, i64 %n), !12, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus, DW_OP_stack_value), !13)
  store i32 %x, ptr %field, align 4
  %swapped = cmpxchg weak ptr %p, i32 %x, i32 0 acq_rel monotonic, align 4
  %old = atomicrmw umax ptr %p, i32 1 seq_cst, align 4
  fence release
  %next = va_arg ptr %p, double
  musttail call void (ptr, i64, ...) %p(ptr %p, i64 %n, ...)
  ret void
}

define i32 @branches(i32 %x, ptr %to) personality ptr @personality {
entry:
  switch i32 %x, label %call [
    i32 1, label %far
    i32 -2, label %far
  ]

call:                                             ; preds = %entry
  %r = invoke i32 %to() #2 [ "deopt"(i32 %x) ]
          to label %jump unwind label %pad

jump:                                             ; preds = %call
  callbr void asm sideeffect "", "r,!i"(i32 %r)
          to label %computed [label %far]

computed:                                         ; preds = %jump
  indirectbr ptr %to, [label %far]

far:                                              ; preds = %computed, %jump, %entry, %entry
  %joined = phi i32 [ 0, %entry ], [ 0, %entry ], [ %r, %jump ], [ %x, %computed ]
  ret i32 %joined

pad:                                              ; preds = %call
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr null
          filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

define void @funclets() personality ptr @personality {
  invoke void @chosen()
          to label %done unwind label %switch

switch:                                           ; preds = %0
  %s = catchswitch within none [label %catch] unwind label %clean

catch:                                            ; preds = %switch
  %c = catchpad within %s [ptr null]
  catchret from %c to label %done

clean:                                            ; preds = %switch
  %k = cleanuppad within none []
  cleanupret from %k unwind to caller

done:                                             ; preds = %catch, %0
  unreachable
}

; Function Attrs: nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none)
declare <4 x i32> @llvm.smax.v4i32(<4 x i32>, <4 x i32>) #1

attributes #0 = { allocsize(3) memory(read, argmem: readwrite) uwtable(sync) "key"="value" }
attributes #1 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #2 = { nounwind }

!llvm.module.flags = !{!1}
!llvm.dbg.cu = !{!2}

!0 = distinct !{!0, !"text", null, ptr @wide}
!1 = !{i32 2, !"Debug Info Version", i32 3}
!2 = distinct !DICompileUnit(language: DW_LANG_C11, file: !3, isOptimized: false, runtimeVersion: 0, emissionKind: FullDebug, enums: !4)
!3 = !DIFile(filename: "everything.c", directory: "")
!4 = !{!5}
!5 = !DICompositeType(tag: DW_TAG_enumeration_type, size: 64, elements: !6)
!6 = !{!7, !8}
!7 = !DIEnumerator(name: "all", value: 18446744073709551615, isUnsigned: true)
!8 = !DIEnumerator(name: "less", value: -1)
!9 = distinct !DISubprogram(name: "memory", scope: null, file: !3, line: 1, type: !10, flags: DIFlagPublic | DIFlagPrototyped, spFlags: DISPFlagDefinition, unit: !2)
!10 = !DISubroutineType(types: !11)
!11 = !{null}
!12 = !DILocalVariable(name: "x", scope: !9, type: !5)
!13 = !DILocation(line: 2, column: 3, scope: !9)
!14 = !{i32 0, i32 9}
