; RUN: opt -passes='inline,function-attrs,tailcallelim' -S %s | FileCheck %s

declare void @use(ptr)
declare void @spin() memory(none) nounwind

define internal void @protected() "probe-stack"="inline-asm" "stack-probe-size"="1024" noimplicitfloat {
  call void @use(ptr null)
  ret void
}

; CHECK-LABEL: define void @takes_restrictions()
; CHECK-SAME: [[TAKEN:#[0-9]+]]
; CHECK-NEXT: call void @use
define void @takes_restrictions() mustprogress "stack-probe-size"="8192" "no-nans-fp-math"="true" {
  call void @protected()
  ret void
}

define internal void @flushing() "denormal-fp-math"="preserve-sign" {
  ret void
}

define weak void @replaceable() {
  ret void
}

; CHECK-LABEL: @keeps_calls(
; CHECK: call void @flushing()
; CHECK-NEXT: call void @replaceable()
; CHECK-NEXT: {{^}}  call void @use(ptr %slot)
define void @keeps_calls() {
  %slot = alloca i8
  call void @flushing()
  call void @replaceable()
  call void @use(ptr %slot)
  ret void
}

; Its promise does not bind its callee.
; CHECK-LABEL: @may_stay()
; CHECK-SAME: [[STAYS:#[0-9]+]]
define void @may_stay() mustprogress {
  call void @spin()
  ret void
}

; CHECK: [[TAKEN]] = { noimplicitfloat memory({{.*}}) "probe-stack"="inline-asm" "stack-probe-size"="1024" }
; CHECK: [[STAYS]] = { mustprogress nofree nounwind memory(none) }
