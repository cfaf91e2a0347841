; RUN: opt -passes='memcpyopt' -S %s | FileCheck %s

declare void @fill(ptr captures(none)) memory(argmem: write) nounwind willreturn
declare void @compare(ptr captures(address)) memory(argmem: write) nounwind willreturn
declare void @use(ptr)
declare i32 @setjmp(ptr) returns_twice

; The callee can tell the two apart.
; CHECK-LABEL: @compared(
; CHECK: call void @compare(ptr %temporary)
define void @compared() {
  %value = alloca [32 x i8]
  %temporary = alloca [32 x i8]
  call void @compare(ptr %temporary)
  call void @llvm.memcpy(ptr %value, ptr %temporary, i64 32, i1 false)
  ret void
}

; A jump back would see half of the result.
; CHECK-LABEL: @second_return(
; CHECK: call void @fill(ptr %temporary)
define void @second_return() {
  %value = alloca [32 x i8]
  %temporary = alloca [32 x i8]
  call i32 @setjmp(ptr null)
  call void @fill(ptr %temporary)
  call void @llvm.memcpy(ptr %value, ptr %temporary, i64 32, i1 false)
  ret void
}

; The callee may store with another tag than the destination is read with.
; CHECK-LABEL: @tagged(
; CHECK: call void @fill(ptr %temporary)
define void @tagged() {
  %value = alloca [32 x i8]
  %temporary = alloca [32 x i8]
  store i32 0, ptr %value, !tbaa !3
  call void @fill(ptr %temporary)
  call void @llvm.memcpy(ptr %value, ptr %temporary, i64 32, i1 false)
  ret void
}

; CHECK-LABEL: @own_stores(
; CHECK: store float 1.0{{.*}}, ptr %value, align 4{{$}}
define void @own_stores() {
  %value = alloca [32 x i8], align 4
  %temporary = alloca [32 x i8], align 4
  store float 1.0, ptr %temporary, !tbaa !4
  call void @llvm.memcpy(ptr %value, ptr %temporary, i64 32, i1 false)
  call void @use(ptr %value)
  ret void
}

; CHECK-LABEL: @freed(
; CHECK: @llvm.stackrestore
; CHECK-NEXT: @llvm.memcpy{{.*}}(ptr %out, ptr %kept,
define void @freed(ptr noalias %out, i64 %count) {
  %kept = alloca [32 x i8]
  %stack = call ptr @llvm.stacksave()
  %array = alloca i8, i64 %count
  call void @fill(ptr %array)
  call void @llvm.memcpy(ptr %kept, ptr %array, i64 32, i1 false)
  call void @llvm.stackrestore(ptr %stack)
  call void @llvm.memcpy(ptr %out, ptr %kept, i64 32, i1 false)
  ret void
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
