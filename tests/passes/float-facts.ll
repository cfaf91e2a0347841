; RUN: opt -passes=gvn -S %s | FileCheck %s

declare void @use(i1, i1, i1)

; CHECK-LABEL: @below(
; CHECK: call void @use(i1 false, i1 true, i1 true)
; A NaN gets here too.
; CHECK: call void @use(i1 %at.least, i1 false, i1 true)
define void @below(float %x, float %y) {
  %below = fcmp olt float %x, %y
  br i1 %below, label %yes, label %no
yes:
  %above = fcmp olt float %y, %x
  %differs = fcmp one float %x, %y
  %ordered = fcmp ord float %x, %y
  call void @use(i1 %above, i1 %differs, i1 %ordered)
  ret void
no:
  %at.least = fcmp oge float %x, %y
  %again = fcmp ogt float %y, %x
  %not.below = fcmp uge float %x, %y
  call void @use(i1 %at.least, i1 %again, i1 %not.below)
  ret void
}
