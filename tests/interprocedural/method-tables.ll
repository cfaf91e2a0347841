; A method is finished before the function that names its table, so it can be inlined there.
; RUN: opt -O2 -S %s | FileCheck %s

@table = private constant { i64, ptr } { i64 8, ptr @method }

; CHECK-LABEL: @user(
; CHECK-NEXT: ret i32 7
define i32 @user() {
  %result = call i32 @dispatch(ptr @table)
  ret i32 %result
}

define internal i32 @dispatch(ptr %table) {
  %entry = getelementptr i8, ptr %table, i64 8
  %method = load ptr, ptr %entry
  %result = call i32 %method()
  ret i32 %result
}

define internal i32 @method() {
  ret i32 7
}
