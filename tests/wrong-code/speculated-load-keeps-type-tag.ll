; RUN: lindworm compile -O2 %s -o %t.o && cc %t.o -o %t && %t | FileCheck %s
; RUN: lindworm run --interpret -O2 %s | FileCheck %s
; RUN: %if qemu %{ lindworm compile -O2 --target aarch64-linux-gnu %s -o %t.o && %cross %t.o -o %t && %qemu %t | FileCheck %s %}
; CHECK: {{^}}42{{$}}

@format = private constant [4 x i8] c"%d\0A\00"
@cell = global i32 40
declare i32 @printf(ptr, ...)

; The cell holds an integer or a float, and each is read only when it is there.
define internal i32 @bits(ptr align 4 dereferenceable(4) %cell, i1 %is_integer) {
entry:
  br i1 %is_integer, label %integer, label %float
integer:
  %whole = load i32, ptr %cell, !tbaa !3
  br label %done
float:
  %number = load float, ptr %cell, !tbaa !4
  %cut = fptosi float %number to i32
  br label %done
done:
  %answer = phi i32 [ %whole, %integer ], [ %cut, %float ]
  ret i32 %answer
}

define internal i32 @forward(ptr %cell, i1 %is_integer) {
  %answer = call i32 @bits(ptr %cell, i1 %is_integer)
  ret i32 %answer
}

define weak i32 @change(ptr %cell, ptr %same, i1 %is_integer) noinline {
  %old = load i32, ptr %cell, !tbaa !3
  store float 2.0, ptr %same, !tbaa !4
  %new = call i32 @forward(ptr %cell, i1 %is_integer)
  %sum = add i32 %old, %new
  ret i32 %sum
}

define i32 @main() {
  %answer = call i32 @change(ptr @cell, ptr @cell, i1 false)
  call i32 (ptr, ...) @printf(ptr @format, i32 %answer)
  ret i32 0
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
