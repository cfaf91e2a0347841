; RUN: lindworm opt -mtriple=amdgcn-amd-amdhsa -passes=instcombine -S %s | FileCheck %s
; RUN: lindworm opt -mtriple=x86_64-linux-gnu -passes=instcombine -S %s | FileCheck %s --check-prefix=OTHER

declare void @llvm.amdgcn.exp.f32(i32 immarg, i32 immarg, float, float, float, float, i1 immarg, i1 immarg)
declare void @llvm.amdgcn.exp.compr.v2f16(i32 immarg, i32 immarg, <2 x half>, <2 x half>, i1 immarg, i1 immarg)
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32 immarg, i32 immarg, i32 immarg, i1 immarg)
declare i64 @llvm.amdgcn.icmp.i64.i32(i32, i32, i32 immarg)
declare <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32>, i32, i32, i32 immarg)
declare <4 x float> @llvm.amdgcn.image.load.1d.v4f32.i32.v8i32(i32 immarg, i32, <8 x i32>, i32 immarg, i32 immarg)

; CHECK-LABEL: @exports(
; CHECK-NEXT: i32 5, float %x, float poison, float %x, float poison,
; CHECK-NEXT: i32 4, <2 x half> poison, <2 x half> %h,
; CHECK-NEXT: dpp.i32(i32 poison, i32 %i, i32 1, i32 15, i32 15, i1 true)
; CHECK-NEXT: dpp.i32(i32 %i, i32 %all, i32 1, i32 15, i32 15, i1 false)
; OTHER-NOT: poison
define i32 @exports(float %x, <2 x half> %h, i32 %i) {
  call void @llvm.amdgcn.exp.f32(i32 0, i32 5, float %x, float %x, float %x, float %x, i1 false, i1 false)
  call void @llvm.amdgcn.exp.compr.v2f16(i32 0, i32 4, <2 x half> %h, <2 x half> %h, i1 false, i1 false)
  %all = call i32 @llvm.amdgcn.update.dpp.i32(i32 %i, i32 %i, i32 1, i32 15, i32 15, i1 true)
  %some = call i32 @llvm.amdgcn.update.dpp.i32(i32 %i, i32 %all, i32 1, i32 15, i32 15, i1 false)
  ret i32 %some
}

; CHECK-LABEL: @tests(
; CHECK-NEXT: call i64 @llvm.amdgcn.fcmp.i64.f32(float %x, float %y, i32 11)
; CHECK-NEXT: call i64 @llvm.read_register.i64(metadata
define i64 @tests(float %x, float %y) {
  %less = fcmp olt float %x, %y
  %flag = zext i1 %less to i32
  %others = call i64 @llvm.amdgcn.icmp.i64.i32(i32 %flag, i32 0, i32 32)
  %active = call i64 @llvm.amdgcn.icmp.i64.i32(i32 3, i32 3, i32 32)
  %both = and i64 %others, %active
  ret i64 %both
}

; The wide loads go, though their declarations do not say that they may.
; CHECK-LABEL: @loads(
; CHECK-NEXT: [[MOVED:%.*]] = add i32 %offset, 8
; CHECK-NEXT: call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 [[MOVED]],
; CHECK-NEXT: call float @llvm.amdgcn.image.load.1d.f32.i32.v8i32(i32 4,
; CHECK-NEXT: fadd
define float @loads(<4 x i32> %buffer, <8 x i32> %image, i32 %offset) {
  %four = call <4 x float> @llvm.amdgcn.raw.buffer.load.v4f32(<4 x i32> %buffer, i32 %offset, i32 0, i32 0)
  %third = extractelement <4 x float> %four, i32 2
  %texel = call <4 x float> @llvm.amdgcn.image.load.1d.v4f32.i32.v8i32(i32 13, i32 %offset, <8 x i32> %image, i32 0, i32 0)
  %second = extractelement <4 x float> %texel, i32 1
  %sum = fadd float %third, %second
  ret float %sum
}
