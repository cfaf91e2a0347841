; RUN: lindworm opt -passes=mergefunc -S %s | FileCheck %s --implicit-check-not=@copy

%pair = type { i32, i32 }

define internal i32 @original(ptr %p) {
  %at = getelementptr %pair, ptr %p, i64 0, i32 1
  ; CHECK: load i32, ptr %at, align 4{{$}}
  %value = load i32, ptr %at, !tbaa !1
  ret i32 %value
}

define internal i32 @copy(ptr %p) {
  %at = getelementptr i8, ptr %p, i64 4
  %value = load i32, ptr %at
  ret i32 %value
}

; CHECK-LABEL: @first(
; CHECK-NEXT: call i32 @original(
define i32 @first(ptr %p) {
  %value = call i32 @original(ptr %p)
  %bits = call i32 @llvm.ctlz.i32(i32 %value, i1 false)
  ret i32 %bits
}

; It is the same once its callee is merged, and keeps its own address.
; CHECK-LABEL: define i32 @second(
; CHECK-NEXT: tail call i32 @first(
define i32 @second(ptr %p) {
  %value = call i32 @copy(ptr %p)
  %bits = call i32 @llvm.ctlz.i32(i32 %value, i1 false)
  ret i32 %bits
}

; CHECK-LABEL: @other_immediate(
; CHECK: i1 true)
define i32 @other_immediate(ptr %p) {
  %value = call i32 @copy(ptr %p)
  %bits = call i32 @llvm.ctlz.i32(i32 %value, i1 true)
  ret i32 %bits
}

; CHECK-LABEL: @other_metadata(
; CHECK-NEXT: getelementptr
define internal i32 @other_metadata(ptr %p) {
  %at = getelementptr i8, ptr %p, i64 4
  %value = load i32, ptr %at, !range !0
  ret i32 %value
}

; CHECK-LABEL: @interposable(
; CHECK-NEXT: getelementptr
define weak i32 @interposable(ptr %p) {
  %at = getelementptr i8, ptr %p, i64 4
  %value = load i32, ptr %at
  ret i32 %value
}

; Another module may make @z forward to @a, so @a must not forward to @z.
define weak_odr i32 @z(i32 %n) {
  %square = mul i32 %n, %n
  %cube = mul i32 %square, %n
  ret i32 %cube
}

; CHECK-LABEL: @a(
; CHECK-NEXT: mul
define weak_odr i32 @a(i32 %n) {
  %square = mul i32 %n, %n
  %cube = mul i32 %square, %n
  ret i32 %cube
}

!0 = !{i32 0, i32 9}
!1 = !{!2, !2, i64 0}
!2 = !{!"int", !3, i64 0}
!3 = !{!"root"}
