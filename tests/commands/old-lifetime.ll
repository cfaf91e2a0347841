; The declarations are the ones that LLVM 22 makes of an old lifetime marker, in its order.
; RUN: opt -S %s | opt -S | FileCheck %s

; CHECK: call void @llvm.lifetime.start.p0(ptr %slot)
; CHECK: declare void @later()
; CHECK: declare void @llvm.lifetime.start.i64(i64)
; CHECK: declare void @llvm.lifetime.start.p0(ptr captures(none))

declare void @llvm.lifetime.start.p0(i64, ptr)

define void @f() {
  %slot = alloca i8
  call void @llvm.lifetime.start.p0(i64 1, ptr %slot)
  ret void
}

declare void @later()
