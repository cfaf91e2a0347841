; RUN: lindworm opt -passes=tailcallelim -S %s | FileCheck %s

@list = global [3 x ptr] zeroinitializer

declare void @read(ptr)

; CHECK-LABEL: @plain(
; CHECK-NEXT: tail call void @read
define void @plain() {
  call void @read(ptr @list)
  ret void
}

; The list points into the frame, though the function has no slot.
; CHECK-LABEL: @variadic(
; CHECK-NOT: tail call
; CHECK: ret void
define void @variadic(...) {
  call void @llvm.va_start(ptr @list)
  call void @read(ptr @list)
  ret void
}
