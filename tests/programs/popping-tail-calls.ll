; Ten million `tailcc` calls between functions with few and with many stack arguments need no stack.
; NO-LLC: its code for x86-64 crashes
; RUN: lindworm run -O0 %s | diff - %S/popping-tail-calls.expected
; RUN: lindworm run -O2 %s | diff - %S/popping-tail-calls.expected

@line = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @line, i64 %number)
  ret void
}

define tailcc i64 @few(i64 %left, i64 %sum) {
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %again
again:
  %result = tail call tailcc i64 @many(i64 %left, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 1, i64 2, i64 %sum)
  ret i64 %result
done:
  ret i64 %sum
}

define tailcc i64 @many(i64 %left, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %one, i64 %two, i64 %sum) {
  %fewer = sub i64 %left, %one
  %more = add i64 %sum, %two
  %result = musttail call tailcc i64 @few(i64 %fewer, i64 %more)
  ret i64 %result
}

define i32 @main() {
  %sum = call tailcc i64 @few(i64 5000000, i64 0)
  call void @show(i64 %sum)
  ret i32 0
}
