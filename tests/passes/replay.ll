; A pass inside -O2 does what it does alone, under the name that its dump shows.
; RUN: opt -O2 -print-after=lower-expect,instcombine -disable-output %s 2>&1 | FileCheck %s
; RUN: opt -passes='lower-expect,sroa,instcombine<prune>' -print-after=lower-expect,instcombine -disable-output %s 2>&1 | FileCheck %s

; CHECK: IR Dump After lower-expect on f
; CHECK: call void @llvm.assume
; CHECK: IR Dump After instcombine<prune> on f
; CHECK-NOT: br i1
; CHECK: ret i32 %x

define i32 @f(i32 %x) {
entry:
  %small = icmp ult i32 %x, 10
  call void @llvm.assume(i1 %small)
  br i1 true, label %yes, label %no
yes:
  ret i32 %x
no:
  ret i32 0
}
