; Bytes that are later copied into a managed word are a root already.
; RUN: lindworm opt -passes=rewrite-statepoints-for-gc -S %s | FileCheck %s

@record = global { i64, ptr addrspace(1), i64 } zeroinitializer
declare void @collect()
declare void @show(ptr) "gc-leaf-function"

; CHECK-LABEL: @to_a_slot(
; CHECK: %bytes = alloca <{ [8 x i8], ptr addrspace(1), [8 x i8] }>
; CHECK: "gc-live"(ptr %bytes)
define void @to_a_slot(ptr %from) gc "statepoint-example" {
  %bytes = alloca [24 x i8], align 8
  %typed = alloca { i64, ptr addrspace(1), i64 }
  call void @llvm.memcpy(ptr %bytes, ptr %from, i64 24, i1 false)
  call void @collect()
  call void @llvm.memcpy(ptr %typed, ptr %bytes, i64 24, i1 false)
  call void @show(ptr %typed)
  ret void
}

; CHECK-LABEL: @to_a_variable(
; CHECK: %bytes = alloca <{ ptr addrspace(1), [8 x i8] }>
; CHECK: "gc-live"(ptr %bytes)
define void @to_a_variable(ptr %from) gc "statepoint-example" {
  %bytes = alloca [16 x i8], align 8
  call void @llvm.memcpy(ptr %bytes, ptr %from, i64 16, i1 false)
  call void @collect()
  call void @llvm.memcpy(ptr getelementptr (i8, ptr @record, i64 8), ptr %bytes, i64 16, i1 false)
  ret void
}
