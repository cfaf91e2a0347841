; The ramp returns a slot of its frame after freeing that through an integer, or by another name than
; the one that `llvm.coro.free` gives.
; RUN: lindworm run -O0 %s | xargs | grep -x '11 12 13'
; RUN: lindworm run -O2 %s | xargs | grep -x '11 12 13'

declare i32 @printf(ptr, ...)
@frame = global [64 x i64] zeroinitializer, align 16
@text = constant [4 x i8] c"%d\0A\00"
@kept = global ptr null

define void @construct(ptr %this, i32 %number) noinline {
  store i32 %number, ptr %this
  store ptr %this, ptr @kept
  ret void
}

define void @release(ptr %memory) noinline {
  call void @llvm.memset.p0.i64(ptr %memory, i8 -1, i64 512, i1 true)
  ret void
}

define i32 @through_an_integer(i1 %waits) presplitcoroutine noinline {
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  call void @construct(ptr %slot, i32 11)
  br i1 %waits, label %wait, label %free
wait:
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %free]
free:
  %memory = call ptr @llvm.coro.free(token %id, ptr %handle)
  %number = ptrtoint ptr %memory to i64
  %pointer = inttoptr i64 %number to ptr
  call void @release(ptr %pointer)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %result = load i32, ptr %slot
  ret i32 %result
}

define i32 @by_its_handle(i1 %waits) presplitcoroutine noinline {
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  call void @construct(ptr %slot, i32 12)
  br i1 %waits, label %wait, label %free
wait:
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %free]
free:
  %memory = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @release(ptr %handle)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %result = load i32, ptr %slot
  ret i32 %result
}

define i32 @after_a_test(i1 %waits) presplitcoroutine noinline {
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  call void @construct(ptr %slot, i32 13)
  br i1 %waits, label %wait, label %free
wait:
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %free]
free:
  %memory = call ptr @llvm.coro.free(token %id, ptr %handle)
  %is_needed = icmp ne ptr %memory, null
  br i1 %is_needed, label %give, label %end
give:
  call void @release(ptr @frame)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  %result = load i32, ptr %slot
  ret i32 %result
}

define i32 @main() {
  %first = call i32 @through_an_integer(i1 false)
  call i32 (ptr, ...) @printf(ptr @text, i32 %first)
  %second = call i32 @by_its_handle(i1 false)
  call i32 (ptr, ...) @printf(ptr @text, i32 %second)
  %third = call i32 @after_a_test(i1 false)
  call i32 (ptr, ...) @printf(ptr @text, i32 %third)
  ret i32 0
}
