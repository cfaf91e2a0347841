; Calls of one intrinsic with operands of different types are not lanes of one vector.
; RUN: opt -passes=slp-vectorizer -verify-each -S %s | FileCheck %s
; CHECK: call i32 @llvm.fptosi.sat.i32.f64(

target triple = "aarch64-unknown-linux-gnu"

define void @convert(ptr %to, float %single, double %double) {
  %x0 = call i32 @llvm.fptosi.sat.i32.f32(float %single)
  %y0 = add i32 %x0, 1
  %z0 = xor i32 %y0, 5
  %w0 = shl i32 %z0, 5
  %v0 = or i32 %w0, 5
  %u0 = sub i32 9, %v0
  %to0 = getelementptr i32, ptr %to, i64 0
  store i32 %u0, ptr %to0
  %x1 = call i32 @llvm.fptosi.sat.i32.f32(float %single)
  %y1 = add i32 %x1, 1
  %z1 = xor i32 %y1, 5
  %w1 = shl i32 %z1, 5
  %v1 = or i32 %w1, 5
  %u1 = sub i32 9, %v1
  %to1 = getelementptr i32, ptr %to, i64 1
  store i32 %u1, ptr %to1
  %x2 = call i32 @llvm.fptosi.sat.i32.f32(float %single)
  %y2 = add i32 %x2, 1
  %z2 = xor i32 %y2, 5
  %w2 = shl i32 %z2, 5
  %v2 = or i32 %w2, 5
  %u2 = sub i32 9, %v2
  %to2 = getelementptr i32, ptr %to, i64 2
  store i32 %u2, ptr %to2
  %x3 = call i32 @llvm.fptosi.sat.i32.f64(double %double)
  %y3 = add i32 %x3, 1
  %z3 = xor i32 %y3, 5
  %w3 = shl i32 %z3, 5
  %v3 = or i32 %w3, 5
  %u3 = sub i32 9, %v3
  %to3 = getelementptr i32, ptr %to, i64 3
  store i32 %u3, ptr %to3
  ret void
}
