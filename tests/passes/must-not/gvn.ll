; RUN: opt -passes='gvn' -S %s | FileCheck %s

declare void @safepoint() memory(none)
declare void @use(ptr)
declare noalias ptr @fresh() memory(read) nounwind willreturn

; The store gives the memory another type.
; CHECK-LABEL: @retyping_store(
; CHECK: store i32 %bits
define void @retyping_store(ptr %cell) {
  %bits = load i32, ptr %cell, !tbaa !3
  store i32 %bits, ptr %cell, !tbaa !4
  ret void
}

; CHECK-LABEL: @promise_of_the_first(
; CHECK-NEXT: %first = load i32, ptr %cell, align 4{{$}}
; CHECK-NEXT: %sum = add i32 %first, 1{{$}}
define i32 @promise_of_the_first(ptr %cell, i1 %which) {
  %first = load i32, ptr %cell, !range !{i32 0, i32 4}, !unheard.of !{}
  %sum = add nsw i32 %first, 1
  %second = load i32, ptr %cell
  %wrapped = add i32 %second, 1
  %either = select i1 %which, i32 %sum, i32 %wrapped
  ret i32 %either
}

; CHECK-LABEL: @managed_addresses(
; CHECK-COUNT-2: addrspacecast
define void @managed_addresses(ptr addrspace(1) %object) gc "statepoint-example" {
  %before = addrspacecast ptr addrspace(1) %object to ptr
  call void @use(ptr %before)
  call void @safepoint()
  %after = addrspacecast ptr addrspace(1) %object to ptr
  call void @use(ptr %after)
  ret void
}

; CHECK-LABEL: @distinct_objects(
; CHECK-COUNT-2: call ptr @fresh()
define i1 @distinct_objects() {
  %first = call ptr @fresh()
  %second = call ptr @fresh()
  %same = icmp eq ptr %first, %second
  ret i1 %same
}

; CHECK-LABEL: @invariant_once_filled(
; CHECK: ret i32 7
define i32 @invariant_once_filled() {
  %slot = alloca i32
  store i32 7, ptr %slot
  %read = load i32, ptr %slot, !invariant.load !{}
  ret i32 %read
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
