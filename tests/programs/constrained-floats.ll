; RUN: lindworm run -O0 %s | diff - %S/constrained-floats.expected
; RUN: lindworm run -O2 %s | diff - %S/constrained-floats.expected
; Constrained operations follow the rounding mode, and raise their exceptions even when unused.

@line = private constant [5 x i8] c"%lx\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @fesetround(i32)
declare i32 @feclearexcept(i32)
declare i32 @fetestexcept(i32)

define void @show(i64 %bits) {
  call i32 (ptr, ...) @printf(ptr @line, i64 %bits)
  ret void
}

; "Invalid operation" is 1 on both targets.
define void @show_invalid() strictfp {
  %raised = call i32 @fetestexcept(i32 1) strictfp
  call i32 @feclearexcept(i32 1) strictfp
  %wide = zext i32 %raised to i64
  call void @show(i64 %wide) strictfp
  ret void
}

define void @round() strictfp {
  %tenth = call double @llvm.experimental.constrained.fdiv.f64(double 1.0, double 10.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %tenth.bits = bitcast double %tenth to i64
  call void @show(i64 %tenth.bits) strictfp
  %most = call double @llvm.experimental.constrained.uitofp.f64.i64(i64 -1, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %most.bits = bitcast double %most to i64
  call void @show(i64 %most.bits) strictfp
  %roots = call <2 x float> @llvm.experimental.constrained.sqrt.v2f32(<2 x float> <float 5.0, float 4.0>, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  %roots.bits = bitcast <2 x float> %roots to i64
  call void @show(i64 %roots.bits) strictfp
  ret void
}

define i32 @main() strictfp {
  call void @round() strictfp
  ; "Toward zero" is 3 << 10 on x86-64, and 3 << 22 on AArch64. Each refuses the other's.
  call i32 @fesetround(i32 u0xc00) strictfp
  call i32 @fesetround(i32 u0xc00000) strictfp
  call void @round() strictfp
  call i32 @fesetround(i32 0) strictfp

  call i32 @feclearexcept(i32 1) strictfp
  call double @llvm.experimental.constrained.fdiv.f64(double 0.0, double 0.0, metadata !"round.dynamic", metadata !"fpexcept.strict") strictfp
  call void @show_invalid() strictfp
  call i1 @llvm.experimental.constrained.fcmp.f64(double 0x7FF8000000000000, double 0.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  call void @show_invalid() strictfp
  call i1 @llvm.experimental.constrained.fcmps.f64(double 0x7FF8000000000000, double 0.0, metadata !"olt", metadata !"fpexcept.strict") strictfp
  call void @show_invalid() strictfp
  ; 2^63 fits, though not as a signed number.
  %large = call i64 @llvm.experimental.constrained.fptoui.i64.f64(double 0x43E0000000000000, metadata !"fpexcept.strict") strictfp
  call void @show(i64 %large) strictfp
  call void @show_invalid() strictfp
  ret i32 0
}
