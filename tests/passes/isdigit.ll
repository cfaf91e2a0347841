; RUN: lindworm opt -O2 -S %s | FileCheck %s

; Apple's headers define `isdigit` by a table. A comparison does better.

@table = external global [256 x i32]

define available_externally i32 @isdigit(i32 %c) {
  %entry = getelementptr i32, ptr @table, i32 %c
  %bits = load i32, ptr %entry
  ret i32 %bits
}

; CHECK-LABEL: define {{.*}} @is_digit(
; CHECK: [[DIGIT:%.*]] = add i32 %c, -48
; CHECK: icmp ult i32 [[DIGIT]], 10
define i32 @is_digit(i32 %c) {
  %answer = call i32 @isdigit(i32 %c)
  ret i32 %answer
}
