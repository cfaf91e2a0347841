; RUN: lindworm opt -passes=rewrite-statepoints-for-gc -S %s | FileCheck %s
; Managed words are followed through copies between untyped slots, in whatever order they are met.

declare void @collect()
declare void @read(ptr)

; CHECK: %last = alloca <{ ptr addrspace(1), ptr addrspace(1) }>
define void @f(ptr addrspace(1) %a, ptr addrspace(1) %b) gc "statepoint-example" {
  %before = alloca [16 x i8], align 8
  %middle = alloca [16 x i8], align 8
  %after = alloca [16 x i8], align 8
  %last = alloca [16 x i8], align 8
  %upper = getelementptr i8, ptr %middle, i64 8
  store ptr addrspace(1) %a, ptr %before
  store ptr addrspace(1) %b, ptr %upper
  call void @llvm.memcpy(ptr %after, ptr %before, i64 8, i1 false)
  call void @llvm.memcpy(ptr %middle, ptr %after, i64 8, i1 false)
  call void @llvm.memcpy(ptr %last, ptr %middle, i64 16, i1 false)
  call void @collect()
  call void @read(ptr %last)
  ret void
}
