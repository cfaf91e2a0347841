; RUN: lindworm run -O0 %s | diff - %S/tail-calls-with-stack-arguments.expected
; RUN: lindworm run -O2 %s | diff - %S/tail-calls-with-stack-arguments.expected
; A tail call overwrites the stack arguments that it also reads, and never the room beyond them.

@nine = private constant [37 x i8] c"%ld %ld %ld %ld %ld %ld %ld %ld %ld\0A\00"
@one = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define i32 @ping(i64 %left, i64 %rounds, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h) noinline {
  %is_done = icmp eq i64 %left, 0
  br i1 %is_done, label %done, label %again
again:
  %fewer = sub i64 %left, 1
  %result = tail call i32 @pong(i64 %fewer, i64 %rounds, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %a)
  ret i32 %result
done:
  %printed = tail call i32 (ptr, ...) @printf(ptr @nine, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %a, i64 %b, i64 %rounds)
  ret i32 %printed
}

define i32 @pong(i64 %left, i64 %rounds, i64 %a, i64 %b, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h) noinline {
  %more = add i64 %rounds, 1
  %result = tail call i32 @ping(i64 %left, i64 %more, i64 %c, i64 %d, i64 %e, i64 %f, i64 %g, i64 %h, i64 %a, i64 %b)
  ret i32 %result
}

define i64 @last(i64, i64, i64, i64, i64, i64, i64, i64, i64 %ninth, i64 %tenth) noinline {
  %product = mul i64 %ninth, %tenth
  ret i64 %product
}

define i64 @without_room(i64 %x) noinline {
  %result = tail call i64 @last(i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 0, i64 %x, i64 %x)
  ret i64 %result
}

define i32 @main() noinline optnone {
  call i32 @ping(i64 1000, i64 0, i64 1, i64 2, i64 3, i64 4, i64 5, i64 6, i64 7, i64 8)
  %square = call i64 @without_room(i64 6)
  call i32 (ptr, ...) @printf(ptr @one, i64 %square)
  ret i32 0
}
