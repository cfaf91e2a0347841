; A counter that no address depends on may be poison, from its start or once it overflows.
; RUN: opt -passes=loop-reduce -S %s -o %t.ll
; RUN: lindworm run --interpret %t.ll | FileCheck %s --match-full-lines
; CHECK: 10
; CHECK-NEXT: 10

target triple = "x86_64-unknown-linux-gnu"

@format = constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)

@numbers = constant [4 x i64] [i64 1, i64 2, i64 3, i64 4]

define i64 @sum(i64 %start) {
entry:
  br label %loop
loop:
  %idle = phi i64 [ %start, %entry ], [ %later, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %old = phi i64 [ 0, %entry ], [ %sum, %loop ]
  %index = sext i32 %i to i64
  %from = getelementptr i64, ptr @numbers, i64 %index
  %x = load i64, ptr %from
  %sum = add i64 %old, %x
  %later = add nuw i64 %idle, 1
  %next = add nsw i32 %i, 1
  %more = icmp ne i32 %next, 4
  br i1 %more, label %loop, label %done
done:
  ret i64 %sum
}

define i32 @main() {
  %result0 = call i64 @sum(i64 poison)
  call i32 (ptr, ...) @printf(ptr @format, i64 %result0)
  %result1 = call i64 @sum(i64 -1)
  call i32 (ptr, ...) @printf(ptr @format, i64 %result1)
  ret i32 0
}
