; A load of whole records needs a later round that reads beyond them. An early exit or an index
; that wraps may leave none.
; RUN: opt -passes=loop-vectorize -S %s -o %t.ll
; RUN: lindworm run --interpret %t.ll | FileCheck %s --match-full-lines
; CHECK: 4
; CHECK-NEXT: 129

target triple = "x86_64-unknown-linux-gnu"

@format = constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)

define i64 @checked(i64 %length) {
entry:
  %array = alloca [7 x i8]
  call void @llvm.memset.p0.i64(ptr %array, i8 1, i64 7, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %body ]
  %old = phi i64 [ 0, %entry ], [ %sum, %body ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %body, label %done
body:
  %from = getelementptr i8, ptr %array, i64 %i
  %x = load i8, ptr %from
  %wide = zext i8 %x to i64
  %sum = add i64 %old, %wide
  %next = add i64 %i, 2
  br label %loop, !llvm.loop !0
done:
  ret i64 %old
}

define i64 @wrapping(i64 %count) {
entry:
  %array = alloca [255 x i8]
  call void @llvm.memset.p0.i64(ptr %array, i8 1, i64 255, i1 false)
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %byte = phi i8 [ 0, %entry ], [ %later, %loop ]
  %old = phi i64 [ 0, %entry ], [ %sum, %loop ]
  %index = zext i8 %byte to i64
  %from = getelementptr i8, ptr %array, i64 %index
  %x = load i8, ptr %from
  %wide = zext i8 %x to i64
  %sum = add i64 %old, %wide
  %later = add i8 %byte, 2
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret i64 %sum
}

define i32 @main() {
  %result0 = call i64 @checked(i64 7)
  call i32 (ptr, ...) @printf(ptr @format, i64 %result0)
  %result1 = call i64 @wrapping(i64 129)
  call i32 (ptr, ...) @printf(ptr @format, i64 %result1)
  ret i32 0
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 4}
