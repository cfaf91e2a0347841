; A piece of a slot with a type is known to hold no roots, also when the IR is compiled later.
; RUN: opt -O2 -S %s -o %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: lindworm compile %t.ll -o %t.o

; CHECK: alloca { [344 x i8] }
target triple = "x86_64-unknown-linux-gnu"

declare void @collect()

define i64 @f(ptr %from, ptr %to) gc "statepoint-example" {
  %s = alloca {i64, i32, double, [40 x i64], float}, align 8
  call void @llvm.memcpy(ptr %s, ptr %from, i64 352, i1 false)
  store i64 5, ptr %s
  call void @collect()
  call void @llvm.memcpy(ptr %to, ptr %s, i64 352, i1 false)
  %x = load i64, ptr %s
  ret i64 %x
}
