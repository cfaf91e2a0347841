; RUN: opt -passes='dse,dce,adce,globaldce' -S %s | FileCheck %s

declare void @may_unwind() memory(none)
declare void @may_stay() memory(none) nounwind

; CHECK: @named_by_a_kept_function
@named_by_a_kept_function = internal global i32 0

; CHECK-LABEL: @seen_on_unwinding(
; CHECK-COUNT-2: store i32
define void @seen_on_unwinding() {
  store i32 1, ptr @named_by_a_kept_function
  call void @may_unwind()
  store i32 2, ptr @named_by_a_kept_function
  ret void
}

; CHECK-LABEL: @partly_overwritten(
; CHECK-NEXT: store i32
; CHECK-NEXT: store i16
; CHECK-NEXT: call void @may_stay()
; CHECK-NEXT: load volatile
; CHECK-NEXT: load atomic
define void @partly_overwritten(ptr %cell) {
  store i32 1, ptr %cell
  store i16 2, ptr %cell
  call void @may_stay()
  load volatile i8, ptr %cell
  load atomic i8, ptr %cell acquire, align 1
  ret void
}
