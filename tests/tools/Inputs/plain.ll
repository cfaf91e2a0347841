; RUN: opt -S < %s | FileCheck %s

define i32 @count(ptr %from) {
entry:
  %0 = load i32, ptr %from, !tbaa !0
  br label %loop

loop:
  %.n = phi i32 [ %0, %entry ], [ %sum, %loop ]
  %sum = add i32 %.n, 1
  %more = icmp ult i32 %sum, 9
  br i1 %more, label %loop, label %done

done:
  ret i32 %sum
}

!0 = !{!1, !1, i64 0}
!1 = !{!"int", !2, i64 0}
!2 = !{!"root"}
