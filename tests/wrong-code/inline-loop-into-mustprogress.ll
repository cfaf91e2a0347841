; RUN: not lindworm run --interpret -O2 %s 2>&1 | FileCheck %s
; CHECK-NOT: went past
; CHECK: would run for ever

@stuck = global i32 1
@text = private constant [22 x i8] c"went past the barrier\00"
declare i32 @puts(ptr)

; This loop need not end: its function is not mustprogress.
define internal void @wait_for_zero(i32 %state) nounwind {
entry:
  br label %again
again:
  %go = icmp eq i32 %state, 0
  br i1 %go, label %done, label %again
done:
  ret void
}

define i32 @main() mustprogress {
  %state = load i32, ptr @stuck
  call void @wait_for_zero(i32 %state)
  call i32 @puts(ptr @text)
  ret i32 0
}
