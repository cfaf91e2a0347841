; RUN: opt -passes='rewrite-statepoints-for-gc,verify-safepoint-ir' -S %s | FileCheck %s
; RUN: lindworm compile -S --target x86_64-linux-gnu %s -o - | FileCheck %s --check-prefix=MAPS
; MAPS: .section .llvm_stackmaps,"awR"
; MAPS: .weak __LLVM_StackMaps
; MAPS: .section lindworm_stack_maps,"awR"

declare void @collect()
declare void @keep(ptr addrspace(1)) "gc-leaf-function"
declare void @lend(ptr captures(none))
declare double @sqrt(double)

; CHECK-LABEL: @merged(
; CHECK: %either.base = select i1 %which, ptr addrspace(1) %a, ptr addrspace(1) %b, !is_base_value
; CHECK: "gc-live"(ptr addrspace(1) %either, ptr addrspace(1) %either.base)
; CHECK-NEXT: %either.relocated = call coldcc {{.*}}(token %statepoint_token, i32 1, i32 0)
; CHECK: ret ptr addrspace(1) %either.relocated
define ptr addrspace(1) @merged(i1 %which, ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  %either = select i1 %which, ptr addrspace(1) %inside, ptr addrspace(1) %b
  call void @collect()
  ret ptr addrspace(1) %either
}

; CHECK-LABEL: @recomputed(ptr addrspace(1) %a)
; CHECK: i32 0, i32 1, i32 0, i32 0) [ "deopt"(i32 1), "gc-transition"(), "gc-live"(ptr addrspace(1) %a) ]
; CHECK: %inside.remat = getelementptr i8, ptr addrspace(1) %a.relocated, i64 8
; CHECK-NEXT: @keep(ptr addrspace(1) %inside.remat)
define void @recomputed(ptr addrspace(1) noalias dereferenceable(16) %a) gc "statepoint-example" {
  %inside = getelementptr i8, ptr addrspace(1) %a, i64 8
  call void @collect() [ "gc-transition"(), "deopt"(i32 1) ]
  call void @keep(ptr addrspace(1) %inside)
  ret void
}

; A slot is listed only from its first use to its last.
; CHECK-LABEL: @slot(
; CHECK: @llvm.memset.p0.i64(ptr %slot, i8 0, i64 8, i1 false)
; CHECK-NEXT: @collect, i32 0, i32 0, i32 0, i32 0){{$}}
; CHECK-NEXT: @lend, {{.*}} [ "gc-live"(ptr %slot) ]
; CHECK-NEXT: @collect, i32 0, i32 0, i32 0, i32 0){{$}}
define void @slot() gc "statepoint-example" {
  %slot = alloca { ptr addrspace(1), i64 }
  call void @collect()
  call void @lend(ptr %slot)
  call void @collect()
  ret void
}

; CHECK-LABEL: @no_safepoints(
; CHECK-NOT: gc.statepoint
; CHECK: ret double
define double @no_safepoints(double %x) gc "statepoint-example" {
  call void @keep(ptr addrspace(1) null)
  call void asm "", ""()
  %root = call double @sqrt(double %x)
  ret double %root
}
