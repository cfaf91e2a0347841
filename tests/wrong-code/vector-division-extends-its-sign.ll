; A quotient or remainder in narrow lanes may use their top bit.
; RUN: opt -passes=loop-vectorize -S %s -o %t.ll
; RUN: lindworm run --interpret %t.ll | FileCheck %s --match-full-lines
; CHECK: 160000
; CHECK-NEXT: 160000

target triple = "x86_64-unknown-linux-gnu"

@format = constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)

@shorts = constant [4 x i16] [i16 40000, i16 40000, i16 40000, i16 40000]

define i64 @remainders(i16 %short) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %from = getelementptr i16, ptr @shorts, i64 %i
  %x = load i16, ptr %from
  %wide = zext i16 %x to i32
  %divisor = zext i16 %short to i32
  %y = srem i32 %wide, %divisor
  %sum = add i32 %old, %y
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 4
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  %result = sext i32 %sum to i64
  ret i64 %result
}

define i64 @quotients(i16 %short) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %sum, %loop ]
  %from = getelementptr i16, ptr @shorts, i64 %i
  %x = load i16, ptr %from
  %wide = zext i16 %x to i32
  %divisor = zext i16 %short to i32
  %y = udiv i32 %wide, %divisor
  %sum = add i32 %old, %y
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, 4
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  %result = sext i32 %sum to i64
  ret i64 %result
}

define i32 @main() {
  %result0 = call i64 @remainders(i16 50000)
  call i32 (ptr, ...) @printf(ptr @format, i64 %result0)
  %result1 = call i64 @quotients(i16 1)
  call i32 (ptr, ...) @printf(ptr @format, i64 %result1)
  ret i32 0
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.width", i32 4}
