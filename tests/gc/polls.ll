; RUN: opt -passes=place-safepoints -S %s | FileCheck %s

declare void @poll()
declare void @work()

define void @gc.safepoint_poll() {
  call void @poll()
  ret void
}

; CHECK-LABEL: @loops(
; CHECK: call void @poll()
; CHECK-NEXT: br label %short
; CHECK-NOT: @poll
; CHECK: %long.again = icmp
; CHECK-NEXT: call void @poll()
; CHECK-NOT: @poll
; CHECK: ret void
define void @loops(i32 %few, i64 %many, i1 %flag) gc "statepoint-example" {
entry:
  br label %short
short:
  %i = phi i32 [ 0, %entry ], [ %i.next, %short ]
  %i.next = add i32 %i, 1
  %short.again = icmp slt i32 %i.next, %few
  br i1 %short.again, label %short, label %long
long:
  %j = phi i64 [ 0, %short ], [ %j.next, %long ]
  %j.next = add i64 %j, 1
  %long.again = icmp slt i64 %j.next, %many
  br i1 %long.again, label %long, label %calls
calls:
  call void @work()
  br i1 %flag, label %calls, label %end
end:
  ret void
}
