; RUN: lindworm llc -O2 -mcpu=x86-64-v3 %s -o - | FileCheck %s
; What loops, branches and calls do without on x86-64.

target triple = "x86_64-linux-gnu"

; CHECK-LABEL: {{^}}least:
; CHECK: vpminsd
; CHECK-NOT: {{mov|jmp}}
; CHECK: ret
define <8 x i32> @least(ptr %p, i64 %n, <8 x i32> %first) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi <8 x i32> [ %first, %entry ], [ %new, %loop ]
  %at = getelementptr i32, ptr %p, i64 %i
  %x = load <8 x i32>, ptr %at
  %new = call <8 x i32> @llvm.smin(<8 x i32> %x, <8 x i32> %old)
  %next = add i64 %i, 8
  %again = icmp ne i64 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  ret <8 x i32> %new
}

; The two phis change places, and the branch runs into the moves for that.
; CHECK-LABEL: {{^}}fibonacci:
; CHECK: jne
; CHECK-NOT: jmp
; CHECK: ret
define i64 @fibonacci(i64 %n) {
entry:
  br label %loop
loop:
  %left = phi i64 [ %n, %entry ], [ %fewer, %loop ]
  %a = phi i64 [ 0, %entry ], [ %b, %loop ]
  %b = phi i64 [ 1, %entry ], [ %sum, %loop ]
  %sum = add i64 %a, %b
  %fewer = add i64 %left, -1
  %again = icmp ne i64 %fewer, 0
  br i1 %again, label %loop, label %exit
exit:
  ret i64 %sum
}

; CHECK-LABEL: {{^}}checked:
; CHECK: adc
; CHECK-NEXT: {{jo|jno}}
define i128 @checked(i128 %a, i128 %b) {
  %both = call { i128, i1 } @llvm.sadd.with.overflow(i128 %a, i128 %b)
  %sum = extractvalue { i128, i1 } %both, 0
  %overflowed = extractvalue { i128, i1 } %both, 1
  br i1 %overflowed, label %fail, label %exit
fail:
  unreachable
exit:
  ret i128 %sum
}

; CHECK-LABEL: {{^}}ordered:
; CHECK: cmp
; CHECK-NOT: cmp
; CHECK: ret
define { i64, i64 } @ordered(i64 %a, i64 %b, i64 %x, i64 %y) {
  %is_less = icmp ult i64 %a, %b
  %low = select i1 %is_less, i64 %x, i64 %y
  %high = select i1 %is_less, i64 %y, i64 %x
  %half = insertvalue { i64, i64 } poison, i64 %low, 0
  %both = insertvalue { i64, i64 } %half, i64 %high, 1
  ret { i64, i64 } %both
}

declare void @other()

; CHECK-LABEL: {{^}}between_calls:
; CHECK-NOT: vzeroupper
; CHECK: call
; CHECK: vzeroupper
; CHECK-NEXT: call
; CHECK-NOT: vzeroupper
; CHECK: ret
define void @between_calls(ptr %p) {
  call void @other()
  store <8 x i32> zeroinitializer, ptr %p
  call void @other()
  ret void
}

; CHECK-LABEL: {{^}}passes_on:
; CHECK-NOT: call
; CHECK: jmp
define void @passes_on(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h) {
  tail call void @passes_on(i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %h, i64 %g)
  ret void
}
