; A call that was no builtin in the callee is none in the caller.
; RUN: lindworm compile -O2 %s -o %t.o && cc %t.o -w %S/Inputs/inline-loses-no-builtin.c -o %t && %t | FileCheck %s
; RUN: %if qemu %{ lindworm compile -O2 --target aarch64-linux-gnu %s -o %t.o && %cross %t.o -w %S/Inputs/inline-loses-no-builtin.c -o %t && %qemu %t | FileCheck %s %}
; CHECK: {{^}}99{{$}}

@format = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)
declare i64 @labs(i64)

define internal i64 @own_magnitude(i64 %n) "no-builtin-labs" {
  %answer = call i64 @labs(i64 %n)
  ret i64 %answer
}

define i32 @main() {
  %answer = call i64 @own_magnitude(i64 -4)
  call i32 (ptr, ...) @printf(ptr @format, i64 %answer)
  ret i32 0
}
