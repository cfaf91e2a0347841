; RUN: lindworm run --interpret %s | FileCheck %s
; RUN: lindworm run --interpret -O2 %s | FileCheck %s
; RUN: not lindworm run --interpret %s -- overflow 2>&1 | FileCheck %s --check-prefix=POISON
; RUN: not lindworm run --interpret %s -- past the 2>&1 | FileCheck %s --check-prefix=BOUNDS
; RUN: not lindworm run --interpret %s -- calls the host 2>&1 | FileCheck %s --check-prefix=EXTERNAL

; CHECK: sum    42 0.50
; POISON: @main{{.*}}undefined behaviour: a branch's condition is poison
; BOUNDS: undefined behaviour: an access past the end of an object
; EXTERNAL: the external function `getpid`

@format = private constant [13 x i8] c"%s %5d %.2f\0A\00"
@name = private constant [4 x i8] c"sum\00"

declare i32 @printf(ptr, ...)
declare i32 @getpid()

define i32 @main(i32 %count) {
  switch i32 %count, label %print [ i32 2, label %overflow i32 3, label %past i32 4, label %host ]
overflow:
  %large = add nsw i32 %count, 2147483647
  %is_negative = icmp slt i32 %large, 0
  br i1 %is_negative, label %print, label %host
past:
  %word = load i64, ptr @name, align 1
  br label %print
host:
  call i32 @getpid()
  br label %print
print:
  %sum = add i32 %count, 41
  call i32 (ptr, ...) @printf(ptr @format, ptr @name, i32 %sum, double 0.5)
  ret i32 0
}
