; A counter that misses the bound of its `!=` does not wrap if another exit is taken first.
; RUN: opt -passes='loop-unroll<runtime>' -S %s -o %t.ll
; RUN: lindworm run --interpret %t.ll | FileCheck %s --match-full-lines
; CHECK: 40

target triple = "x86_64-unknown-linux-gnu"

@format = constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)

define i64 @count(i64 %bound, i64 %most) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %fits = icmp ult i64 %i, %most
  br i1 %fits, label %latch, label %early
latch:
  %next = add nuw i64 %i, 2
  %more = icmp ne i64 %next, %bound
  br i1 %more, label %loop, label %done
early:
  ret i64 %i
done:
  ret i64 -1
}

define i32 @main() {
  %result0 = call i64 @count(i64 17, i64 40)
  call i32 (ptr, ...) @printf(ptr @format, i64 %result0)
  ret i32 0
}
