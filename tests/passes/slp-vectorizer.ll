; RUN: opt -passes=slp-vectorizer -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @apart(
; CHECK: load <4 x float>
; CHECK: fmul <4 x float>
; CHECK: store <4 x float>
define void @apart(ptr noalias %a, ptr noalias %b, float %k) {
  %from0 = getelementptr inbounds float, ptr %a, i64 0
  %to0 = getelementptr inbounds float, ptr %b, i64 0
  %x0 = load float, ptr %from0
  %y0 = fmul float %x0, %k
  store float %y0, ptr %to0
  %from1 = getelementptr inbounds float, ptr %a, i64 1
  %to1 = getelementptr inbounds float, ptr %b, i64 1
  %x1 = load float, ptr %from1
  %y1 = fmul float %x1, %k
  store float %y1, ptr %to1
  %from2 = getelementptr inbounds float, ptr %a, i64 2
  %to2 = getelementptr inbounds float, ptr %b, i64 2
  %x2 = load float, ptr %from2
  %y2 = fmul float %x2, %k
  store float %y2, ptr %to2
  %from3 = getelementptr inbounds float, ptr %a, i64 3
  %to3 = getelementptr inbounds float, ptr %b, i64 3
  %x3 = load float, ptr %from3
  %y3 = fmul float %x3, %k
  store float %y3, ptr %to3
  ret void
}

; CHECK-LABEL: @may_overlap(
; CHECK-NOT: load <
; CHECK: ret void
define void @may_overlap(ptr %a, ptr %b, float %k) {
  %from0 = getelementptr inbounds float, ptr %a, i64 0
  %to0 = getelementptr inbounds float, ptr %b, i64 0
  %x0 = load float, ptr %from0
  %y0 = fmul float %x0, %k
  store float %y0, ptr %to0
  %from1 = getelementptr inbounds float, ptr %a, i64 1
  %to1 = getelementptr inbounds float, ptr %b, i64 1
  %x1 = load float, ptr %from1
  %y1 = fmul float %x1, %k
  store float %y1, ptr %to1
  %from2 = getelementptr inbounds float, ptr %a, i64 2
  %to2 = getelementptr inbounds float, ptr %b, i64 2
  %x2 = load float, ptr %from2
  %y2 = fmul float %x2, %k
  store float %y2, ptr %to2
  %from3 = getelementptr inbounds float, ptr %a, i64 3
  %to3 = getelementptr inbounds float, ptr %b, i64 3
  %x3 = load float, ptr %from3
  %y3 = fmul float %x3, %k
  store float %y3, ptr %to3
  ret void
}

; CHECK-LABEL: @listed(
; CHECK: icmp eq <8 x i32>
; CHECK-NEXT: @llvm.vector.reduce.or.v8i1
define i1 @listed(i32 %x) {
  %any0 = icmp eq i32 %x, 1
  %is1 = icmp eq i32 %x, 9
  %any1 = or i1 %any0, %is1
  %is2 = icmp eq i32 %x, 36
  %any2 = or i1 %any1, %is2
  %is3 = icmp eq i32 %x, 81
  %any3 = or i1 %any2, %is3
  %is4 = icmp eq i32 %x, 144
  %any4 = or i1 %any3, %is4
  %is5 = icmp eq i32 %x, 225
  %any5 = or i1 %any4, %is5
  %is6 = icmp eq i32 %x, 324
  %any6 = or i1 %any5, %is6
  %is7 = icmp eq i32 %x, 441
  %any7 = or i1 %any6, %is7
  ret i1 %any7
}
