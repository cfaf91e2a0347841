; RUN: opt -passes=loop-vectorize,instcombine -mcpu=x86-64-v3 -S %s | FileCheck %s

target triple = "x86_64-unknown-linux-gnu"

; The first store is put off, so the second pair of loads finds what the first did.
; CHECK-LABEL: @butterfly(
; CHECK: load <16 x i32>
; CHECK-NOT: load
; CHECK: store <16 x i32>
define void @butterfly(ptr %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %x.at = getelementptr [2 x i32], ptr %in, i64 %i, i64 0
  %y.at = getelementptr [2 x i32], ptr %in, i64 %i, i64 1
  %sum.at = getelementptr [2 x i32], ptr %out, i64 %i, i64 0
  %difference.at = getelementptr [2 x i32], ptr %out, i64 %i, i64 1
  %x = load i32, ptr %x.at
  %y = load i32, ptr %y.at
  %sum = add i32 %x, %y
  store i32 %sum, ptr %sum.at
  %x.again = load i32, ptr %x.at
  %y.again = load i32, ptr %y.at
  %difference = sub i32 %x.again, %y.again
  store i32 %difference, ptr %difference.at
  %next = add nuw i64 %i, 1
  %goes = icmp ne i64 %next, %n
  br i1 %goes, label %loop, label %exit, !llvm.loop !0
exit:
  ret void
}

; The range does not hold of zero.
; CHECK-LABEL: @zeroed(
; CHECK-NEXT: call <4 x i32> @llvm.masked.load.v4i32.p0(ptr %p, <4 x i1> %m, <4 x i32> zeroinitializer)
; CHECK-NEXT: store i8 0
; CHECK-NEXT: ret
define <4 x i32> @zeroed(ptr %p, <4 x i1> %m) {
  %loaded = call range(i32 1, 9) <4 x i32> @llvm.masked.load(ptr %p, <4 x i1> %m, <4 x i32> poison)
  store i8 0, ptr %p
  %chosen = select <4 x i1> %m, <4 x i32> %loaded, <4 x i32> zeroinitializer
  ret <4 x i32> %chosen
}

; CHECK-LABEL: @another_mask(
; CHECK: select
define <4 x i32> @another_mask(ptr %p, <4 x i1> %m, <4 x i1> %other) {
  %loaded = call <4 x i32> @llvm.masked.load(ptr %p, <4 x i1> %m, <4 x i32> splat (i32 1))
  %chosen = select <4 x i1> %other, <4 x i32> %loaded, <4 x i32> zeroinitializer
  ret <4 x i32> %chosen
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.vectorize.enable", i1 true}
