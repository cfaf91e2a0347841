; A chain of 200 million calls, each of which gives two values through output parameters.

@format = private constant [5 x i8] c"%lu\0A\00"

declare i32 @printf(ptr, ...)

define internal void @step(i64 %x, i64 %y, ptr %low, ptr %high) noinline {
  %sum = add i64 %x, %y
  store i64 %sum, ptr %low
  %turned = call i64 @llvm.fshl.i64(i64 %y, i64 %y, i64 13)
  %mixed = xor i64 %turned, %sum
  store i64 %mixed, ptr %high
  ret void
}

define i32 @main() {
entry:
  %low = alloca i64
  %high = alloca i64
  br label %loop
loop:
  %count = phi i64 [ 0, %entry ], [ %next, %loop ]
  %x = phi i64 [ 1, %entry ], [ %new.x, %loop ]
  %y = phi i64 [ 2, %entry ], [ %new.y, %loop ]
  call void @step(i64 %x, i64 %y, ptr %low, ptr %high)
  %new.x = load i64, ptr %low
  %new.y = load i64, ptr %high
  %next = add i64 %count, 1
  %more = icmp ult i64 %next, 200000000
  br i1 %more, label %loop, label %done
done:
  call i32 (ptr, ...) @printf(ptr @format, i64 %new.y)
  ret i32 0
}
