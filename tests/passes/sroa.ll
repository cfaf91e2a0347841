; RUN: lindworm opt -passes=sroa,instsimplify -S %s | FileCheck %s
target datalayout = "e-i64:64"

declare void @use(ptr)

; CHECK-LABEL: @fields(
; CHECK-NOT: alloca
; CHECK: add i32 %x, %y
define i32 @fields(i32 %x, i32 %y) {
  %pair = alloca { i32, i32, ptr }
  %copy = alloca { i32, i32, ptr }
  %second = getelementptr i8, ptr %pair, i64 4
  store i32 %x, ptr %pair
  store i32 %y, ptr %second
  call void @llvm.memcpy(ptr %copy, ptr %pair, i64 16, i1 false)
  %at = getelementptr i8, ptr %copy, i64 4
  %a = load i32, ptr %copy
  %b = load i32, ptr %at
  %sum = add i32 %a, %b
  ret i32 %sum
}

; CHECK-LABEL: @union(
; CHECK-NEXT: bitcast float %x to i32
define i32 @union(float %x) {
  %slot = alloca float
  store float %x, ptr %slot
  %bits = load i32, ptr %slot
  ret i32 %bits
}

; CHECK-LABEL: @chosen(
; CHECK-NOT: alloca
; CHECK: select i1 %c, i32 %x, i32 %y
define i32 @chosen(i1 %c, i32 %x, i32 %y) {
  %a = alloca i32
  %b = alloca i32
  store i32 %x, ptr %a
  store i32 %y, ptr %b
  %least = select i1 %c, ptr %a, ptr %b
  %value = load i32, ptr %least
  ret i32 %value
}

; CHECK-LABEL: @stays_in_memory(
; CHECK-COUNT-3: alloca
define i32 @stays_in_memory(i64 %i) {
  %escapes = alloca i32
  %volatile = alloca i32
  %indexed = alloca [4 x i32]
  call void @use(ptr %escapes)
  store volatile i32 1, ptr %volatile
  %at = getelementptr i32, ptr %indexed, i64 %i
  %value = load i32, ptr %at
  ret i32 %value
}

; A managed pointer is copied as one, and never as an integer.
; CHECK-LABEL: @managed(
; CHECK-NOT: i64
; CHECK: load ptr addrspace(1), ptr %from
; CHECK-NOT: ptrtoint
; CHECK: store ptr addrspace(1)
define void @managed(ptr %to, ptr %from) gc "statepoint-example" {
  %slot = alloca { ptr addrspace(1) }
  call void @llvm.memcpy(ptr %slot, ptr %from, i32 8, i1 false)
  call void @use(ptr null)
  call void @llvm.memcpy(ptr %to, ptr %slot, i32 8, i1 false)
  ret void
}

; CHECK-LABEL: @asks_to_be_left(
; CHECK-NEXT: alloca
define i32 @asks_to_be_left(i32 %x) noinline optnone {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %value = load i32, ptr %slot
  ret i32 %value
}
