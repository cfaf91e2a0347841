; Poison in two bytes of a slot does not reach the others.
; RUN: lindworm compile -O2 %s -o %t.o && cc %t.o -o %t && %t | FileCheck %s
; RUN: lindworm run --interpret -O2 %s | FileCheck %s
; RUN: %if qemu %{ lindworm compile -O2 --target aarch64-linux-gnu %s -o %t.o && %cross %t.o -o %t && %qemu %t | FileCheck %s %}
; CHECK: {{^}}41{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)

define internal i32 @first_lane(<4 x i32> %lanes, i16 %amount) {
  %slot = alloca <4 x i32>
  store <4 x i32> %lanes, ptr %slot
  %bit = shl i16 1, %amount
  %last = getelementptr i8, ptr %slot, i64 14
  store i16 %bit, ptr %last
  %again = load <4 x i32>, ptr %slot
  %first = extractelement <4 x i32> %again, i64 0
  ret i32 %first
}

define i32 @main() {
  %first = call i32 @first_lane(<4 x i32> <i32 41, i32 42, i32 43, i32 44>, i16 20)
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 %first)
  ret i32 0
}
