; RUN: opt -O2 -S %s | FileCheck %s
; CHECK-LABEL: define {{.*}} @main(
; CHECK-NEXT: call i32 @middle(

target triple = "x86_64-unknown-linux-gnu"
@format = private constant [4 x i8] c"%d\0A\00"
@source = global <8 x i32> <i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, i32 8>
declare i32 @printf(ptr, ...)

; Without AVX the vector travels in two registers, and with AVX in one.
define weak i32 @last(<8 x i32> %lanes) noinline {
  %lane = extractelement <8 x i32> %lanes, i32 7
  ret i32 %lane
}

define internal i32 @middle(ptr %from) {
  %lanes = load <8 x i32>, ptr %from
  %lane = call i32 @last(<8 x i32> %lanes)
  ret i32 %lane
}

define i32 @main() "target-features"="+avx" {
  %lane = call i32 @middle(ptr @source)
  call i32 (ptr, ...) @printf(ptr @format, i32 %lane)
  ret i32 0
}
