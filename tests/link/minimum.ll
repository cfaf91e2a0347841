; A `Min` flag that one module lacks counts as 0.
; RUN: llvm-link -S %s %S/Inputs/without-flag.ll | FileCheck %s
; RUN: llvm-link -S %S/Inputs/without-flag.ll %s | FileCheck %s
; RUN: llvm-link -S %s | FileCheck %s --check-prefix=ALONE
; CHECK: "branch-target-enforcement", i32 0
; ALONE: "branch-target-enforcement", i32 1

define void @marked() "branch-target-enforcement" {
  ret void
}
!llvm.module.flags = !{!0}
!0 = !{i32 8, !"branch-target-enforcement", i32 1}
