; With this flag, the loader may replace whatever is not `dso_local`.
; RUN: opt -O2 -S %s | FileCheck %s

@limit = constant i32 10
@own_limit = dso_local constant i32 100

define i32 @hook() {
  ret i32 1
}

; CHECK-LABEL: @sum(
; CHECK-NEXT: call i32 @hook()
; CHECK-NEXT: load i32, ptr @limit
; CHECK: add i32 %{{.*}}, 100
define i32 @sum() {
  %hooked = call i32 @hook()
  %limit = load i32, ptr @limit
  %own = load i32, ptr @own_limit
  %both = add i32 %hooked, %limit
  %all = add i32 %both, %own
  ret i32 %all
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
