; Each order reaches its own case or the default, with its own value for the phi.
; RUN: lindworm run -O0 %s | diff - %S/switch-on-order.expected
; RUN: lindworm run -O2 %s | diff - %S/switch-on-order.expected

@format = constant [10 x i8] c"%d %d %d\0A\00"

declare i32 @printf(ptr, ...)

define i32 @signed(i8 %a, i8 %b) noinline {
entry:
  %order = call i2 @llvm.scmp(i8 %a, i8 %b)
  switch i2 %order, label %greater [ i2 -1, label %done  i2 0, label %equal  i2 -2, label %equal ]
equal:
  br label %done
greater:
  br label %done
done:
  %code = phi i32 [ 1, %entry ], [ 2, %equal ], [ 3, %greater ]
  ret i32 %code
}

define i32 @unsigned(i8 %a, i8 %b) noinline {
entry:
  %order = call i8 @llvm.ucmp(i8 %a, i8 %b)
  switch i8 %order, label %never [ i8 -1, label %done  i8 0, label %equal  i8 1, label %greater ]
never:
  unreachable
equal:
  br label %done
greater:
  br label %done
done:
  %code = phi i32 [ 4, %entry ], [ 5, %equal ], [ 6, %greater ]
  ret i32 %code
}

; The last case is taken without a test.
define i32 @complete(i8 %a, i8 %b) noinline {
entry:
  %key = sub i8 %a, %b
  switch i8 %key, label %never [ i8 0, label %equal  i8 4, label %done  i8 -4, label %less ]
never:
  unreachable
equal:
  br label %done
less:
  br label %done
done:
  %code = phi i32 [ 7, %entry ], [ 8, %equal ], [ 9, %less ]
  ret i32 %code
}

define void @show(i8 %a, i8 %b) noinline {
  %first = call i32 @signed(i8 %a, i8 %b)
  %second = call i32 @unsigned(i8 %a, i8 %b)
  %third = call i32 @complete(i8 %a, i8 %b)
  call i32 (ptr, ...) @printf(ptr @format, i32 %first, i32 %second, i32 %third)
  ret void
}

define i32 @main() {
  call void @show(i8 -1, i8 3)
  call void @show(i8 3, i8 3)
  call void @show(i8 3, i8 -1)
  ret i32 0
}
