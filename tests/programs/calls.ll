; RUN: lindworm run -O0 %s | diff - %S/calls.expected
; RUN: lindworm run -O2 %s | diff - %S/calls.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/calls.expected
; Variadic definitions, musttail with stack, byval and unnamed arguments, and empty inline assembly.

@numbers = private constant [32 x i8] c"%d %d %d %d %d %d %d %g %g %s\0A\00\00"
@text = private constant [4 x i8] c"end\00"
@number = private constant [5 x i8] c"%ld\0A\00"

declare i32 @printf(ptr, ...)
declare i32 @vprintf(ptr, ptr)

define void @twice(ptr %format, ...) {
  %list = alloca [4 x i64]
  %copy = alloca [4 x i64]
  call void @llvm.va_start.p0(ptr %list)
  call void @llvm.va_copy.p0(ptr %copy, ptr %list)
  call i32 @vprintf(ptr %format, ptr %list)
  call i32 @vprintf(ptr %format, ptr %copy)
  call void @llvm.va_end.p0(ptr %list)
  ret void
}

define void @forward(ptr %format, ...) "thunk" {
  call i32 (ptr, ...) @printf(ptr @number, i64 1)
  musttail call void (ptr, ...) @twice(ptr %format, ...)
  ret void
}

define i64 @sum(i32 %count, ...) {
entry:
  %list = alloca [4 x i64]
  call void @llvm.va_start.p0(ptr %list)
  br label %loop
loop:
  %left = phi i32 [ %count, %entry ], [ %next, %loop ]
  %so.far = phi i64 [ 0, %entry ], [ %total, %loop ]
  %whole = va_arg ptr %list, i64
  %real = va_arg ptr %list, double
  %rounded = fptosi double %real to i64
  %product = mul i64 %whole, %rounded
  %total = add i64 %so.far, %product
  %next = sub i32 %left, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %total
}

; A million frames would overflow the stack. The two stack arguments change places each time.
define i64 @spin(i64 %left, i64, i64, i64, i64, i64, i64, i64, i64 %a, i64 %b, ptr byval([2 x i64]) %pair) {
  %done = icmp eq i64 %left, 0
  br i1 %done, label %exit, label %again
again:
  %next = sub i64 %left, 1
  %result = musttail call i64 @spin(i64 %next, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 %b, i64 %a, ptr byval([2 x i64]) %pair)
  ret i64 %result
exit:
  %first = load i64, ptr %pair
  %difference = sub i64 %a, %b
  %sum = add i64 %difference, %first
  ret i64 %sum
}

define i32 @main() {
  call void (ptr, ...) @forward(ptr @numbers, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 7, double 0.5, double 3.0, ptr @text)
  %sum = call i64 (i32, ...) @sum(i32 7, i64 1, double 1.0, i64 2, double 2.0, i64 3, double 3.0, i64 4, double 4.0, i64 5, double 5.0, i64 6, double 6.0, i64 7, double 7.0)
  call i32 (ptr, ...) @printf(ptr @number, i64 %sum)

  %pair = alloca [2 x i64]
  store i64 100, ptr %pair
  %spun = call i64 @spin(i64 1000001, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 3, i64 10, ptr byval([2 x i64]) %pair)
  call i32 (ptr, ...) @printf(ptr @number, i64 %spun)

  %both = call { i64, i64 } asm sideeffect "", "=r,={cx},0,{cx},~{memory}"(i64 8, i64 9)
  %eight = extractvalue { i64, i64 } %both, 0
  %nine = extractvalue { i64, i64 } %both, 1
  %product = mul i64 %eight, %nine
  call void asm sideeffect "", "=*r,0"(ptr elementtype(i64) %pair, i64 %product)
  %stored = load i64, ptr %pair
  call i32 (ptr, ...) @printf(ptr @number, i64 %stored)
  ret i32 0
}
