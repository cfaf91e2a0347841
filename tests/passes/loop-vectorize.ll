; RUN: opt -passes=loop-vectorize -S %s | FileCheck %s --check-prefixes=CHECK,SSE2
; RUN: opt -passes=loop-vectorize -mcpu=x86-64-v3 -S %s | FileCheck %s --check-prefixes=CHECK,AVX2

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @apart(
; CHECK-NOT: ptrtoint
; SSE2: store <4 x i32>
; AVX2: store <8 x i32>
define void @apart(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK: ptrtoint ptr %b
; CHECK: store <{{[48]}} x i32>
define void @may_overlap(ptr %a, ptr %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @regrouped(
; CHECK: call reassoc float @llvm.vector.reduce.fadd
define float @regrouped(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi float [ 0.0, %entry ], [ %sum, %loop ]
  %from = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %from
  %sum = fadd reassoc float %old, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret float %sum
}

; Without masked stores, a lane that the loop skips would be written.
; CHECK-LABEL: @conditional(
; SSE2-NOT: store <
; AVX2: call void @llvm.masked.store
define void @conditional(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %from
  %wanted = icmp sgt i32 %x, 0
  br i1 %wanted, label %then, label %latch
then:
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %to
  br label %latch
latch:
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @narrowed(
; CHECK-NOT: x i32>
; CHECK: lshr <{{[0-9]+}} x i16>
define void @narrowed(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %to = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %from
  %wide = zext i8 %x to i32
  %scaled = mul i32 %wide, 77
  %high = lshr i32 %scaled, 8
  %y = trunc i32 %high to i8
  store i8 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @hinted(
; CHECK: store <2 x i32>
define void @hinted(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %a, i64 %i
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  %x = load i32, ptr %from
  %y = add i32 %x, 1
  store i32 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 2}

; CHECK-LABEL: @swap_fields(
; CHECK: [[RECORDS:%.*]] = load <{{[0-9]+}} x i32>
; CHECK: shufflevector <{{[0-9]+}} x i32> [[RECORDS]], {{.*}} <i32 1, i32 0, i32 3, i32 2,
define void @swap_fields(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from.x = getelementptr inbounds [2 x i32], ptr %a, i64 %i, i64 0
  %from.y = getelementptr inbounds [2 x i32], ptr %a, i64 %i, i64 1
  %to.x = getelementptr inbounds [2 x i32], ptr %b, i64 %i, i64 0
  %to.y = getelementptr inbounds [2 x i32], ptr %b, i64 %i, i64 1
  %x = load i32, ptr %from.x
  %y = load i32, ptr %from.y
  store i32 %y, ptr %to.x
  store i32 %x, ptr %to.y
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
