; A result whose constructor may keep its address lies in the frame. The ramp still returns it when it
; has freed that frame, or got none, and sees what was written through the address meanwhile.
; RUN: lindworm run -O0 %s | xargs | grep -x '11 2 11 11'
; RUN: lindworm run -O2 %s | xargs | grep -x '11 2 11 11'

declare i32 @printf(ptr, ...)
@frame = global [64 x i64] zeroinitializer, align 16
@text = constant [4 x i8] c"%d\0A\00"
@kept = global ptr null

define void @construct(ptr %this, i32 %number) noinline {
  store i32 %number, ptr %this
  store ptr %this, ptr @kept
  ret void
}

define void @print(i32 %number) noinline {
  call i32 (ptr, ...) @printf(ptr @text, i32 %number)
  ret void
}

define i32 @constructs(i1 %has_memory, i1 %waits) presplitcoroutine noinline {
  %slot = alloca i32
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  br i1 %has_memory, label %start, label %fail
fail:
  call void @construct(ptr %slot, i32 2)
  br label %leave
start:
  %handle = call ptr @llvm.coro.begin(token %id, ptr @frame)
  ; Asking for the memory does not free it.
  %memory = call ptr @llvm.coro.free(token %id, ptr %handle)
  call void @construct(ptr %slot, i32 1)
  %address = load ptr, ptr @kept
  store i32 11, ptr %address
  br i1 %waits, label %wait, label %free
wait:
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [i8 0, label %body]
body:
  %found = load i32, ptr %address
  call void @print(i32 %found)
  br label %free
free:
  call void @llvm.memset.p0.i64(ptr %memory, i8 -1, i64 512, i1 true)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  br label %leave
leave:
  %result = load i32, ptr %slot
  ret i32 %result
}

define i32 @main() {
  %finished = call i32 @constructs(i1 true, i1 false)
  call void @print(i32 %finished)
  %failed = call i32 @constructs(i1 false, i1 false)
  call void @print(i32 %failed)
  %waiting = call i32 @constructs(i1 true, i1 true)
  call void @print(i32 %waiting)
  call void @llvm.coro.resume(ptr @frame)
  ret i32 0
}
