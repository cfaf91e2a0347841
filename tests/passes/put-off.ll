; A small function with one mention is expected to be inlined, and its later passes wait.
; RUN: lindworm opt -O2 -S %s | FileCheck %s

; This one is only passed on, so it stays, and gets them in the end.
; CHECK-LABEL: define internal i32 @stays(
; CHECK: store i32 %x
; CHECK-NOT: load
; CHECK: ret i32 %x
define internal i32 @stays(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %again = load i32, ptr %p
  ret i32 %again
}

; CHECK-NOT: @goes
define internal i32 @goes(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %again = load i32, ptr %p
  ret i32 %again
}

; CHECK-LABEL: define i32 @caller(
; CHECK-NOT: load
; CHECK: ret i32 %x
define i32 @caller(ptr %p, i32 %x) {
  call void @take(ptr @stays)
  %result = call i32 @goes(ptr %p, i32 %x)
  ret i32 %result
}

declare void @take(ptr)
