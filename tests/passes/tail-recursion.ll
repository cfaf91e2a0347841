; RUN: opt -passes=tailcallelim -S %s | FileCheck %s

; CHECK-LABEL: @factorial(
; CHECK-NOT: call
; CHECK: mul i64
; CHECK-NOT: call
define i64 @factorial(i64 %n) {
  %ends = icmp eq i64 %n, 0
  br i1 %ends, label %done, label %more
more:
  %less = sub i64 %n, 1
  %rest = call i64 @factorial(i64 %less)
  %product = mul nsw i64 %rest, %n
  ret i64 %product
done:
  ret i64 1
}

; A difference cannot be regrouped.
; CHECK-LABEL: @alternating(
; CHECK: call i64 @alternating
define i64 @alternating(i64 %n) {
  %ends = icmp eq i64 %n, 0
  br i1 %ends, label %done, label %more
more:
  %less = sub i64 %n, 1
  %rest = call i64 @alternating(i64 %less)
  %difference = sub i64 %n, %rest
  ret i64 %difference
done:
  ret i64 1
}
