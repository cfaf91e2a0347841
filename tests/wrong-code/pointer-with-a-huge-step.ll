; A step of any size can be multiplied, although no type can be that large.
; RUN: lindworm compile -O2 %s -o %t.o
; RUN: opt -passes=loop-vectorize -S %s | FileCheck %s
; CHECK: mul i64 %{{.*}}, 9223372036854775807

target triple = "x86_64-unknown-linux-gnu"

define ptr @fill(ptr %array, ptr %start, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %far = phi ptr [ %start, %entry ], [ %further, %loop ]
  %to = getelementptr i32, ptr %array, i64 %i
  store i32 7, ptr %to
  %further = getelementptr i8, ptr %far, i64 9223372036854775807
  %next = add i64 %i, 1
  %more = icmp ne i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret ptr %further
}
