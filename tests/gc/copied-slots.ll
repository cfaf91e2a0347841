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

; A struct says what it holds, so a copy from some part of a slot with pointers adds none.
; CHECK-LABEL: @believed
; CHECK: "gc-live"(ptr %pairs)
define void @believed(i64 %index) gc "statepoint-example" {
  %pairs = alloca [4 x { ptr addrspace(1), [2 x i64] }]
  %numbers = alloca { [2 x i64] }
  call void @read(ptr %pairs)
  %part = getelementptr [4 x { ptr addrspace(1), [2 x i64] }], ptr %pairs, i64 0, i64 %index, i32 1
  call void @llvm.memcpy(ptr %numbers, ptr %part, i64 16, i1 false)
  call void @read(ptr %numbers)
  ret void
}
