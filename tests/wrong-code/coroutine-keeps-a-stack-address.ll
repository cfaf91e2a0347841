; No lifetime here spans a suspension, but each slot's address does, so the slots belong in the frame.
; RUN: lindworm run -O0 %s | xargs | grep -x '1 2 3'
; RUN: lindworm run -O2 %s | xargs | grep -x '1 2 3'

declare i32 @printf(ptr, ...)
@frame = global [64 x i64] zeroinitializer, align 16
@text = constant [4 x i8] c"%d\0A\00"
@kept = global ptr null

define void @count() presplitcoroutine {
  %hoisted = alloca [2 x i32]
  %stored = alloca i32
  %numbered = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  br label %prepare
prepare:
  %second = getelementptr i32, ptr %hoisted, i64 1
  store ptr %stored, ptr @kept
  %number = ptrtoint ptr %numbered to i64
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  call void @llvm.lifetime.start.p0(ptr %hoisted)
  store i64 0, ptr %hoisted, align 4
  store i32 1, ptr %second
  %again = getelementptr i32, ptr %hoisted, i64 1
  %one = load i32, ptr %again
  call i32 (ptr, ...) @printf(ptr @text, i32 %one)
  call void @llvm.lifetime.end.p0(ptr %hoisted)

  call void @llvm.lifetime.start.p0(ptr %stored)
  store i32 0, ptr %stored
  %address = load ptr, ptr @kept
  store i32 2, ptr %address
  %two = load i32, ptr %stored
  call i32 (ptr, ...) @printf(ptr @text, i32 %two)
  call void @llvm.lifetime.end.p0(ptr %stored)

  call void @llvm.lifetime.start.p0(ptr %numbered)
  store i32 0, ptr %numbered
  %pointer = inttoptr i64 %number to ptr
  store i32 3, ptr %pointer
  %three = load i32, ptr %numbered
  call i32 (ptr, ...) @printf(ptr @text, i32 %three)
  call void @llvm.lifetime.end.p0(ptr %numbered)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

; The ramp's stack lies far from that of the resumed part.
define void @start() noinline {
  %room = alloca [4096 x i8]
  store volatile i8 0, ptr %room
  call void @count()
  store volatile i8 0, ptr %room
  ret void
}

define i32 @main() {
  call void @start()
  call void @llvm.coro.resume(ptr @frame)
  ret i32 0
}
