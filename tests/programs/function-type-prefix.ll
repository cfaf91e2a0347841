; RUN: lindworm compile -O0 -S %s -o %t.s && cc %t.s -o %t && %t | diff - %S/function-type-prefix.expected
; RUN: lindworm compile -O2 -S %s -o %t.s && cc %t.s -o %t && %t | diff - %S/function-type-prefix.expected
; `!func_sanitize` puts its two words just before the entry point.

@format = private constant [7 x i8] c"%d %d\0A\00"
@pointer = internal global ptr @typed
declare i32 @printf(ptr, ...)

define internal void @typed() !func_sanitize !0 {
  ret void
}

define i32 @main() {
  %entry = load volatile ptr, ptr @pointer
  %first = getelementptr i8, ptr %entry, i64 -8
  %second = getelementptr i8, ptr %entry, i64 -4
  %signature = load i32, ptr %first
  %hash = load i32, ptr %second
  call i32 (ptr, ...) @printf(ptr @format, i32 %signature, i32 %hash)
  ret i32 0
}

!0 = !{i32 -1056584962, i32 42}
