; A generator with a value, an over-aligned slot and a `byval` copy across its suspensions.
; NO-LLC: llc does not split coroutines
; RUN: lindworm run -O0 %s | diff - %S/coroutines.expected
; RUN: lindworm run -O2 %s | diff - %S/coroutines.expected

@line = private constant [5 x i8] c"%ld\0A\00"
declare i32 @printf(ptr, ...)

define internal void @show(i64 %number) {
  call i32 (ptr, ...) @printf(ptr @line, i64 %number)
  ret void
}

declare ptr @malloc(i64)
declare void @free(ptr)

define internal ptr @count(i64 %first, ptr byval(i64) %step) presplitcoroutine {
entry:
  %promise = alloca i64, align 8
  %wide = alloca i64, align 64
  store i64 1000, ptr %wide
  %id = call token @llvm.coro.id(i32 0, ptr %promise, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @malloc(i64 %size)
  %handle = call ptr @llvm.coro.begin(token %id, ptr %memory)
  br label %loop
loop:
  %n = phi i64 [ %first, %entry ], [ %next, %resumed ]
  store i64 %n, ptr %promise
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [ i8 0, label %resumed
                                   i8 1, label %cleanup ]
resumed:
  %by = load i64, ptr %step
  %next = add i64 %n, %by
  %more = icmp slt i64 %next, 20
  br i1 %more, label %loop, label %final
final:
  %last = call i8 @llvm.coro.suspend(token none, i1 true)
  %is_suspended = icmp slt i8 %last, 0
  br i1 %is_suspended, label %end, label %cleanup
cleanup:
  %address = ptrtoint ptr %wide to i64
  %rest = and i64 %address, 63
  %kept = load i64, ptr %wide
  %sum = add i64 %kept, %rest
  %shown = add i64 %sum, %n
  call void @show(i64 %shown)
  %freed = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @free(ptr %freed)
  br label %end
end:
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  ret ptr %handle
}

define i32 @main() {
entry:
  %step = alloca i64
  store i64 7, ptr %step
  %handle = call ptr @count(i64 3, ptr byval(i64) %step)
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 8, i1 false)
  br label %loop
loop:
  %n = load i64, ptr %promise
  call void @show(i64 %n)
  call void @llvm.coro.resume(ptr %handle)
  %done = call i1 @llvm.coro.done(ptr %handle)
  br i1 %done, label %end, label %loop
end:
  call void @llvm.coro.destroy(ptr %handle)
  %unfinished = call ptr @count(i64 5, ptr byval(i64) %step)
  call void @llvm.coro.destroy(ptr %unfinished)
  %idle = call ptr @llvm.coro.noop()
  call void @llvm.coro.resume(ptr %idle)
  ret i32 0
}
