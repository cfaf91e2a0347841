; RUN: opt -passes='simplifycfg<hoist-common-insts;sink-common-insts>' -S %s | FileCheck %s

declare void @once(i32) nomerge
declare void @effect()

; CHECK-LABEL: @speculated(
; CHECK: load i32, ptr %cell, align 4, !range !{{[0-9]+$}}
; CHECK-NEXT: select
define i32 @speculated(ptr align 4 dereferenceable(4) %cell, i1 %which) {
entry:
  br i1 %which, label %read, label %done
read:
  %value = load i32, ptr %cell, !tbaa !3, !noundef !{}, !range !{i32 0, i32 9}, !invariant.load !{}
  br label %done
done:
  %result = phi i32 [ %value, %read ], [ 0, %entry ]
  ret i32 %result
}

; CHECK-LABEL: @joined(
; CHECK: store i32 %value, ptr %cell, align 4{{$}}
; CHECK-COUNT-2: call void @once
define void @joined(ptr %cell, i32 %value, i1 %which) {
entry:
  br i1 %which, label %left, label %right
left:
  store i32 %value, ptr %cell, !tbaa !3
  call void @once(i32 1)
  br label %done
right:
  store i32 %value, ptr %cell, !tbaa !4
  call void @once(i32 1)
  br label %done
done:
  ret void
}

; The outer loop's promise would come to speak of the inner one.
; CHECK-LABEL: @hints(
; CHECK: br i1 %again, label %inner, label %latch{{$}}
define void @hints(i1 %again) {
entry:
  br label %outer
outer:
  call void @effect()
  br label %inner
inner:
  br i1 %again, label %inner, label %latch
latch:
  br label %outer, !llvm.loop !5
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = distinct !{!5, !{!"llvm.loop.mustprogress"}}
