; RUN: lindworm run -O0 %s | diff - %S/thread-locals.expected
; RUN: lindworm run -O2 %s | diff - %S/thread-locals.expected
; RUN: lindworm compile -S %s -o %t.s && cc %t.s -lm -o %t
; RUN: %t | diff - %S/thread-locals.expected
; RUN: %if qemu %{ lindworm compile -O2 --target aarch64-linux-gnu -S %s -o %t.s && %cross %t.s -lstdc++ -lm -o %t && %qemu %t | diff - %S/thread-locals.expected %}
; Each thread has its own initialized copy, and constructors run before main.

@count = thread_local global i32 5
@cleared = internal thread_local(initialexec) global [4 x i32] zeroinitializer
@line = private constant [7 x i8] c"%d %d\0A\00"
@llvm.global_ctors = appending global [1 x { i32, ptr, ptr }] [{ i32, ptr, ptr } { i32 65535, ptr @bump, ptr null }]

declare i32 @printf(ptr, ...)
declare i32 @pthread_create(ptr, ptr, ptr, ptr)
declare i32 @pthread_join(i64, ptr)

define ptr @bump() {
  %address = call ptr @llvm.threadlocal.address.p0(ptr @count)
  %count = atomicrmw add ptr %address, i32 1 monotonic
  %old = load i32, ptr getelementptr (i32, ptr @cleared, i64 3)
  %new = add i32 %old, 10
  store i32 %new, ptr getelementptr (i32, ptr @cleared, i64 3)
  call i32 (ptr, ...) @printf(ptr @line, i32 %count, i32 %old)
  ret ptr null
}

define i32 @main() {
  %handle = alloca i64
  call i32 @pthread_create(ptr %handle, ptr null, ptr @bump, ptr null)
  %thread = load i64, ptr %handle
  call i32 @pthread_join(i64 %thread, ptr null)
  call ptr @bump()
  ret i32 0
}
