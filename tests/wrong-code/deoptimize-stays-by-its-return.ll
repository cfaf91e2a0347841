; RUN: opt -O2 -S %s | FileCheck %s
; CHECK: call i32 (...) @llvm.experimental.deoptimize
; CHECK-NEXT: ret i32

declare i32 @llvm.experimental.deoptimize.i32(...)

define i32 @leave(i1 %which) {
entry:
  br i1 %which, label %left, label %right
left:
  %a = call i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"() ]
  ret i32 %a
right:
  %b = call i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"() ]
  ret i32 %b
}
