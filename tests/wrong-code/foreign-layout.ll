; RUN: opt -passes=instcombine -S %s | FileCheck %s
; RUN: opt -passes=instcombine -mtriple=i686-linux-gnu -S %s | FileCheck %s --check-prefix=X86
; RUN: not opt -passes=instcombine -mtriple=sparc-sun-solaris -S %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
; CHECK: getelementptr i8, ptr %pair, i64 8
; X86: target datalayout = "e-m:e-p:32:32
; UNKNOWN: the data layout of `sparc-sun-solaris` is not known

target triple = "riscv64-unknown-linux-gnu"

define ptr @second(ptr %pair) {
  %field = getelementptr { i32, i64 }, ptr %pair, i32 0, i32 1
  ret ptr %field
}
