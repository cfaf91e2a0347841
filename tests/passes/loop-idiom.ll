; RUN: opt -passes=loop-idiom -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @fill(
; CHECK: call void @llvm.memset
define void @fill(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 -1, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @copy(
; CHECK: call void @llvm.memcpy
define void @copy(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %to = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %from
  store i8 %x, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; This spreads the first byte.
; CHECK-LABEL: @spread(
; CHECK-NOT: call
; CHECK: ret void
define void @spread(ptr %a, i64 %n) {
entry:
  %b = getelementptr inbounds i8, ptr %a, i64 1
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %to = getelementptr inbounds i8, ptr %b, i64 %i
  %x = load i8, ptr %from
  store i8 %x, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @memset(
; CHECK-NOT: call
; CHECK: ret void
define void @memset(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %to = getelementptr inbounds i8, ptr %a, i64 %i
  store i8 0, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
