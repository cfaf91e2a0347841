; RUN: lindworm opt -passes=loop-rotate,licm,loop-deletion,loop-unroll,indvars,instcombine,simplifycfg -S %s | FileCheck %s

declare void @effect(i32) memory(inaccessiblemem: readwrite)

; The total stays in a register, the factor is loaded once, and the counter has 64 bits.
; CHECK-LABEL: @accumulate(
; CHECK-DAG: load i32, ptr %factor
; CHECK-DAG: load i32, ptr %total
; CHECK: phi i64
; CHECK-NOT: {{sext|store}}
; CHECK: br i1
; CHECK: store i32 {{.*}}, ptr %total
define void @accumulate(ptr noalias %total, ptr noalias %factor, ptr %items, i32 %n) {
entry:
  br label %test
test:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %more = icmp slt i32 %i, %n
  br i1 %more, label %body, label %exit
body:
  %index = sext i32 %i to i64
  %at = getelementptr i32, ptr %items, i64 %index
  %item = load i32, ptr %at
  %scale = load i32, ptr %factor
  %product = mul i32 %item, %scale
  %old = load i32, ptr %total
  %new = add i32 %old, %product
  store i32 %new, ptr %total
  %next = add nsw i32 %i, 1
  br label %test
exit:
  ret void
}

; The call may never come back, so neither the load nor the division may come before it.
; CHECK-LABEL: @not_certain(
; CHECK: call void @effect
; CHECK-NEXT: load i32
; CHECK-NEXT: udiv
define void @not_certain(ptr %p, i32 %divisor) {
entry:
  br label %loop
loop:
  %last = phi i32 [ 0, %entry ], [ %sum, %loop ]
  call void @effect(i32 %last)
  %value = load i32, ptr %p
  %quotient = udiv i32 100, %divisor
  %sum = add i32 %value, %quotient
  br label %loop
}

; A store that may never run is not invented.
; CHECK-LABEL: @conditional_store(
; CHECK: write:
; CHECK-NEXT: store i32 %i, ptr %p
define void @conditional_store(ptr %p, i32 %n, i32 %wanted) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %found = icmp eq i32 %i, %wanted
  br i1 %found, label %write, label %latch
write:
  store i32 %i, ptr %p
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @three_times(
; CHECK-NEXT: entry:
; CHECK-NEXT: @effect(i32 0)
; CHECK-NEXT: @effect(i32 2)
; CHECK-NEXT: @effect(i32 4)
; CHECK-NEXT: ret i32 6
define i32 @three_times() {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @effect(i32 %i)
  %next = add i32 %i, 2
  %more = icmp ult i32 %next, 5
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %next
}

; Only the loop that certainly ends goes.
; CHECK-LABEL: @idle(
; CHECK-NOT: %i =
; CHECK: %j = phi
define void @idle(i32 %n) {
entry:
  br label %counts
counts:
  %i = phi i32 [ 0, %entry ], [ %i.next, %counts ]
  %i.next = add i32 %i, 1
  %more = icmp ne i32 %i.next, %n
  br i1 %more, label %counts, label %skips
skips:
  %j = phi i32 [ 0, %counts ], [ %j.next, %skips ]
  %j.next = add i32 %j, 2
  %again = icmp ne i32 %j.next, %n
  br i1 %again, label %skips, label %exit
exit:
  ret void
}
