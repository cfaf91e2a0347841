; A `memset` may clear a slot's managed words and fill its other bytes, but not fill those words.
; RUN: sed 's/LENGTH/8/' %s | lindworm opt -passes=rewrite-statepoints-for-gc -S | FileCheck %s
; RUN: sed 's/LENGTH/9/' %s | not lindworm opt -passes=rewrite-statepoints-for-gc -S 2>&1 \
; RUN:   | FileCheck %s --check-prefix=FILLED
; CHECK: "gc-live"(ptr %slot)
; FILLED: `%slot` {{.*}} other values are stored in the same bytes

declare void @show(ptr)

define void @f() gc "statepoint-example" {
  %slot = alloca { i64, ptr addrspace(1) }
  call void @llvm.memset.p0.i64(ptr %slot, i8 0, i64 16, i1 false)
  call void @llvm.memset.p0.i64(ptr %slot, i8 1, i64 LENGTH, i1 false)
  call void @show(ptr %slot)
  ret void
}
