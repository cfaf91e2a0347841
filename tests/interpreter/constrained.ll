; RUN: lindworm run --interpret %s
; RUN: sed s/round.dynamic/round.upward/ %s | not lindworm run --interpret - 2>&1 | FileCheck %s
; CHECK: constrained.fadd` with directed rounding

define i32 @main() strictfp {
  %slot = alloca float
  store float 1.0, ptr %slot
  %sum = call float @llvm.experimental.constrained.fadd.f32(float 40.0, float 2.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  store float %sum, ptr %slot
  %bits = load i32, ptr %slot
  %is_wrong = icmp ne i32 %bits, 1109917696
  %status = select i1 %is_wrong, i32 7, i32 0
  ret i32 %status
}
