; Prints a greeting and the first Fibonacci numbers: lindworm run examples/hello.ll

@greeting = private constant [21 x i8] c"Hello from lindworm!\00"
@format = private constant [16 x i8] c"fib(%ld) = %ld\0A\00"

declare i32 @puts(ptr)
declare i32 @printf(ptr, ...)

define i32 @main() {
entry:
  call i32 @puts(ptr @greeting)
  br label %loop

loop:
  %n = phi i64 [ 1, %entry ], [ %n.next, %loop ]
  %previous = phi i64 [ 0, %entry ], [ %current, %loop ]
  %current = phi i64 [ 1, %entry ], [ %sum, %loop ]
  call i32 (ptr, ...) @printf(ptr @format, i64 %n, i64 %current)
  %sum = add i64 %previous, %current
  %n.next = add i64 %n, 1
  %more = icmp ule i64 %n.next, 10
  br i1 %more, label %loop, label %exit

exit:
  ret i32 0
}
